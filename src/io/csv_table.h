/* A CSV file with named columns, read row by row as spreadsheets and people save it. */
#pragma once

#include "io/csv_dialect.h"

typedef struct gc_csv_table gc_csv_table;

/* The source and the schema's fields must outlive the table, which is to be closed even if this
 * fails. */
gc_status gc_csv_open(gc_source source, gc_csv_schema schema, gc_csv_table **table,
                      gc_error *error);
/* The same from an open reader, after a look at its head. The table takes the reader over. */
gc_status gc_csv_adopt(gc_text_reader *text, gc_csv_schema schema, gc_csv_table **table,
                       gc_error *error);
gc_status gc_csv_next(gc_csv_table *table, bool *has_row, gc_error *error);
void gc_csv_close(gc_csv_table **table);
#define GC_SCOPED_TABLE(name) GC_SCOPED(gc_csv_close) gc_csv_table(*(name)) = NULL

/* Calls `visit` on every remaining row, and stops at the first failure. */
typedef gc_status (*gc_csv_visitor)(gc_csv_table *table, void *context, gc_error *error);
gc_status gc_csv_each_row(gc_csv_table *table, gc_csv_visitor visit, void *context,
                          gc_error *error);

/* Opens, visits and closes. */
gc_status gc_csv_read(gc_source source, gc_csv_schema schema, gc_csv_visitor visit, void *context,
                      gc_error *error);

/* Cells of the current row, by index into the schema. An absent column reads as empty. */
bool gc_csv_has_field(const gc_csv_table *table, size_t field);
const char *gc_csv_text(const gc_csv_table *table, size_t field);
/* NAN for an empty cell or a placeholder such as "n/a". */
gc_status gc_csv_number(gc_csv_table *table, size_t field, double *value, gc_error *error);

/* Whether the current row is labelled as a sum of others, as under a spreadsheet's table. */
bool gc_csv_row_is_total(const gc_csv_table *table);
/* A whole number from `least` to `most`; an empty cell leaves it as it is. */
gc_status gc_csv_whole(gc_csv_table *table, size_t field, int64_t least, int64_t most,
                       int64_t *value, gc_error *error);

char gc_csv_delimiter(const gc_csv_table *table);
bool gc_csv_is_sheet(const gc_csv_table *table);

/* Scripts that edit a workbook save its formulas without their results. */
static inline bool gc_csv_is_bare_formula(const gc_csv_table *table, const char *cell)
{
    return cell[0] == '=' && gc_csv_is_sheet(table);
}

/* Columns in the file's order, for those that the schema does not name. */
size_t gc_csv_column_count(const gc_csv_table *table);
const char *gc_csv_column_heading(const gc_csv_table *table, size_t column);
/* GC_CSV_ABSENT if there is none. */
size_t gc_csv_column_named(const gc_csv_table *table, const char *heading);
size_t gc_csv_column_field(const gc_csv_table *table, size_t column);
const char *gc_csv_column_text(const gc_csv_table *table, size_t column);
/* True if the column holds numbers and this cell has one clear reading. */
bool gc_csv_column_number(gc_csv_table *table, size_t column, gc_number_text *plain);

const char *gc_csv_file_name(const gc_csv_table *table);
int64_t gc_csv_line(const gc_csv_table *table);
/* Puts "FILE:LINE: column 'NAME': " before a failure's message; GC_CSV_ABSENT names no column. */
gc_status gc_csv_locate(const gc_csv_table *table, size_t field, gc_status status, gc_error *error);
