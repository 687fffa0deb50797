/* The sheets and cells of an .xlsx workbook, as they are stored. */
#pragma once

#include "base/memory.h"
#include "io/package.h"

#include <stdint.h>

enum { GC_LARGEST_WORKBOOK_MIB = 64, GC_MOST_SHEET_CELLS = 4 << 20 };

typedef struct {
    const char *name;
    const char *part;
    bool is_hidden;
} gc_sheet_entry;

/* What a style's number format makes of a number. */
typedef struct {
    const char *unit; /* written after it */
    bool is_date;
} gc_number_style;

/* Gathers a string's runs, in a cell or in the shared table. */
typedef struct {
    gc_buffer text, run;
    bool is_in_text, is_raised, is_phonetic;
    void (*add_raised)(gc_buffer *out, const char *text);
} gc_rich_text;

void gc_rich_text_start(gc_rich_text *rich, const char *element, const char **attributes);
void gc_rich_text_end(gc_rich_text *rich, const char *element);
void gc_rich_text_add(gc_rich_text *rich, gc_span text);

/* Starts zeroed, but for how `rich` is to add a superscript. */
typedef struct {
    gc_package package;
    gc_arena arena;
    gc_rich_text rich;
    gc_buffer sheets;  /* gc_sheet_entry, without those that are charts */
    gc_buffer strings; /* const char * */
    gc_buffer styles;  /* gc_number_style */
    bool counts_from_1904;
} gc_workbook;

bool gc_is_workbook(gc_span start);
/* The bytes must outlive the workbook, which is to be closed even if this fails. */
gc_status gc_workbook_open(gc_workbook *book, const char *name, gc_span bytes, gc_error *error);
void gc_workbook_close(gc_workbook *book);

typedef struct {
    int32_t row, column; /* from 1 */
} gc_cell_address;

typedef enum { GC_STORED_TEXT, GC_STORED_NUMBER, GC_STORED_BARE_FORMULA } gc_stored_kind;

typedef struct {
    gc_cell_address at;
    gc_cell_address origin; /* differs where a merged cell covers it */
    const char *text;       /* of a formula without a stored result, "=" and the formula */
    uint32_t style;
    gc_stored_kind kind;
} gc_stored_cell;

gc_number_style gc_style_of(const gc_workbook *book, const gc_stored_cell *cell);

/* Appends the gc_stored_cell entries that are not empty, row by row. Their text is the book's. */
gc_status gc_read_sheet(gc_workbook *book, const gc_sheet_entry *sheet, gc_buffer *cells,
                        gc_error *error);
