/* Writes an .xlsx workbook. A failure sticks, and gc_xlsx_check or gc_xlsx_save reports it. */
#pragma once

#include "io/output.h"

#include <stdint.h>

enum { GC_XLSX_MOST_ROWS = 1 << 20, GC_XLSX_MOST_COLUMNS = 1 << 14 };

typedef struct gc_xlsx gc_xlsx;
typedef struct gc_xlsx_sheet gc_xlsx_sheet;

typedef enum {
    GC_LOOK_PLAIN,
    GC_LOOK_HEADER,
    GC_LOOK_INPUT,
    GC_LOOK_DOUBTFUL_INPUT,
    GC_LOOK_LINK,
    GC_LOOK_PARAGRAPH,
    GC_LOOK_COUNT,
} gc_xlsx_look;

/* How a number shows; the cell keeps all its digits. */
typedef enum {
    GC_DIGITS_ALL,
    GC_DIGITS_WHOLE,
    GC_DIGITS_TENTHS,
    GC_DIGITS_HUNDREDTHS,
    GC_DIGITS_BY_SIZE, /* three significant ones or more, for a positive result that may change */
    GC_DIGITS_COUNT,
} gc_xlsx_digits;

typedef struct {
    const char *text; /* never read as a formula; NULL for a number, and "" for nothing */
    double number;
    const char *formula; /* or NULL; the text or number is its result */
    const char *link;    /* a URL, "internal:SHEET!A1", or NULL */
    const char *comment; /* or NULL */
    gc_xlsx_look look;
    gc_xlsx_digits digits;
} gc_xlsx_cell;

/* One that streams takes constant memory, and each sheet's rows in order. The book is to be closed
 * even if this fails. */
gc_status gc_xlsx_open(bool streams, gc_xlsx **opened, gc_error *error);
/* A table has its header frozen and with filters. NULL after a failure, which the others accept. */
gc_xlsx_sheet *gc_xlsx_add_sheet(gc_xlsx *book, const char *name, uint16_t column_count,
                                 bool is_table);
/* Rows and columns count from 0. */
void gc_xlsx_put(gc_xlsx_sheet *sheet, uint32_t row, uint16_t column, gc_xlsx_cell cell);
void gc_xlsx_define(gc_xlsx *book, const char *name, const char *range);

/* What may be typed into a cell. */
typedef struct {
    const char *choices; /* a range for a drop-down list; or NULL for a number between these */
    double least, most;
    bool is_whole;
    const char *refusal;
} gc_xlsx_rule;

void gc_xlsx_restrict(gc_xlsx_sheet *sheet, uint16_t column, uint32_t first_row, uint32_t last_row,
                      gc_xlsx_rule rule);

gc_status gc_xlsx_check(const gc_xlsx *book, gc_error *error);
gc_status gc_xlsx_save(gc_xlsx *book, gc_output *output, gc_error *error);
void gc_xlsx_close(gc_xlsx **closed);
