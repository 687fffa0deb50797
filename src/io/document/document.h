/* A document of any format as rows: its titles, its prose, and the cells of its tables. */
#pragma once

#include "base/memory.h"
#include "io/source.h"

#include <stdint.h>

enum {
    GC_LARGEST_DOCUMENT_MIB = 64,
    GC_MOST_DOCUMENT_COLUMNS = 1024,
    GC_MOST_DOCUMENT_CELLS = 4 << 20,
    GC_TITLE_LEVELS = 8,
};

/* What does not apply to a format is 0 or NULL. */
typedef struct {
    int64_t line; /* of the file or the page, or a sheet's row */
    int32_t page;
    int32_t column; /* of a sheet, from 1 */
    const char *sheet;
    const char *cell; /* the text of a document's cell, which its address identifies */
} gc_place;

/* The cells that a merged one covers share its text, by address. A superscript reads as "^2". */
typedef struct {
    const char *text;
    int32_t line, column; /* where they are not the row's */
    bool is_number;       /* stored as one, so its point is a decimal point */
} gc_document_cell;

typedef enum {
    GC_ROW_CELLS,
    GC_ROW_RUNNING, /* single spaces are all that is left of its columns: a label, and the rest */
    GC_ROW_TITLE,
    GC_ROW_PROSE,
} gc_row_kind;

typedef struct {
    gc_row_kind kind;
    gc_place place;
    int32_t level;     /* of a title; lower ones head more */
    bool follows_gap;  /* an empty line or row */
    bool starts_table; /* its columns have nothing to do with those above */
    size_t count;      /* up to the last cell that is not empty; at least 1 */
    gc_document_cell *cells;
} gc_document_row;

/* Starts zeroed but for the name. */
typedef struct {
    const char *name;
    gc_listener listener;
    gc_arena arena;
    gc_buffer rows;       /* gc_document_row */
    gc_buffer pending;    /* gc_document_cell: of the row being built */
    gc_document_row next; /* its other fields; the readers set them */
    size_t cell_count;
    bool is_too_large;
} gc_document;

/* For the readers. Failures stick, and gc_document_check reports them. */
const char *gc_document_keep(gc_document *document, gc_span text);
void gc_document_add_cell(gc_document *document, gc_document_cell cell);
void gc_document_add_text(gc_document *document, gc_span text);
/* A row of empty cells is a gap. */
void gc_document_end_row(gc_document *document, gc_row_kind kind, int64_t line);
gc_status gc_document_check(const gc_document *document, gc_error *error);
void gc_document_free(gc_document *document);

static inline const char *gc_row_text(const gc_document_row *row, size_t column)
{
    return column < row->count ? row->cells[column].text : "";
}

gc_place gc_place_of(const gc_document_row *row, size_t column);

typedef struct {
    char text[192];
} gc_place_name;

/* "B3", or "" outside a workbook. */
gc_place_name gc_cell_name(gc_place place);
/* "line 3", "page 2, line 3" or "sheet 'GPUs', cell B3"; "" if it is nowhere. */
gc_place_name gc_place_name_of(gc_place place);
