/* A sheet of the live workbook, filled row by row and by the names of its columns. */
#pragma once

#include "io/xlsx/writer.h"
#include "rows/cell.h"

typedef struct {
    const char *name;
    const char *contents;
    const row_column *columns;
    size_t column_count;
    gc_xlsx_sheet *xlsx;
    uint32_t row;      /* being filled; the header is 0 */
    size_t gpu_number; /* from 1: the GPU that this row is about */
    gc_buffer formula; /* the last one; `failed` sticks */
} live_sheet;

/* Adds the sheet and its header, with each column's meaning as a comment. */
void live_start(live_sheet *sheet, gc_xlsx *book, bool has_filters);
/* `column_count` if there is no such column. */
uint16_t live_column(const live_sheet *sheet, const char *name);

typedef struct {
    char text[64];
} live_reference;

/* "BC" */
live_reference live_letters(const live_sheet *sheet, const char *column);
/* "GPUs!$D$2:$D$9"; rows count as in live_sheet. */
live_reference live_range(const live_sheet *sheet, const char *column, uint32_t first_row,
                          uint32_t last_row);

/* In the cell's formula, [NAME] is this row's cell in that column, and {NAME} is that column of
 * the sheet of GPUs, for this row's GPU. Users' text must never be part of a formula. */
void live_put_cell(live_sheet *sheet, const char *column, row_cell value, gc_xlsx_cell cell);
/* The value is the result that the formula has now. */
void live_put_formula(live_sheet *sheet, const char *column, row_cell value, const char *format,
                      ...) GC_PRINTF(4);

static inline void live_put(live_sheet *sheet, const char *column, row_cell value)
{
    live_put_cell(sheet, column, value, (gc_xlsx_cell){.look = GC_LOOK_PLAIN});
}

static inline void live_put_input(live_sheet *sheet, const char *column, row_cell value)
{
    live_put_cell(sheet, column, value, (gc_xlsx_cell){.look = GC_LOOK_INPUT});
}

/* Lets the rows written so far take only a number in this range. */
void live_restrict(const live_sheet *sheet, const char *column, double least, double most,
                   bool is_whole);
