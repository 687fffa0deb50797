#include "io/csv_table.h"

#include "base/name.h"
#include "io/xlsx/as_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct gc_csv_table {
    gc_arena arena;
    gc_text_reader text;
    gc_csv_records records;
    gc_csv_schema schema;
    gc_csv_layout layout;
    gc_span head;
    size_t column_count;
    const char **headings;
    size_t *column_of_field;
    size_t *field_of_column;
    gc_csv_kind *kinds;
    bool *undeclared;
    bool surveyed; /* most files need no second look at their head */
    char decimal_mark;
};

gc_status gc_csv_locate(const gc_csv_table *table, size_t field, gc_status status, gc_error *error)
{
    if (status == GC_OK)
        return GC_OK;
    if (field != GC_CSV_ABSENT)
        gc_error_prepend(error, "column '%s': ", table->schema.fields[field].name);
    gc_error_prepend(error, "%s:%" PRId64 ": ", table->text.name, table->records.line);
    return status;
}

static gc_status map_column(gc_csv_table *table, size_t column, gc_error *error)
{
    const char *heading = gc_csv_cell(&table->records, column);
    if (column == 0 && heading[0] == '#' &&
        gc_csv_schema_find(table->schema, heading + 1) != GC_CSV_ABSENT)
        heading++;
    table->headings[column] = gc_arena_copy(&table->arena, heading);
    GC_NEED_MEMORY(table->headings[column], error);
    const size_t field = gc_csv_schema_find(table->schema, heading);
    table->field_of_column[column] = field;
    table->undeclared[column] = field == GC_CSV_ABSENT;
    if (field == GC_CSV_ABSENT)
        return GC_OK;
    if (table->column_of_field[field] != GC_CSV_ABSENT)
        return gc_csv_locate(table, field, GC_FAIL(error, GC_ERR_INPUT, "named twice"), error);
    table->column_of_field[field] = column;
    table->kinds[column] = table->schema.fields[field].kind;
    return GC_OK;
}

static gc_status map_columns(gc_csv_table *table, gc_error *error)
{
    gc_arena *arena = &table->arena;
    const size_t count = table->column_count = table->records.count;
    table->headings = gc_arena_alloc(arena, count * sizeof(char *));
    table->field_of_column = gc_arena_alloc(arena, count * sizeof(size_t));
    table->kinds = gc_arena_alloc(arena, count * sizeof(gc_csv_kind));
    table->undeclared = gc_arena_alloc(arena, count * sizeof(bool));
    table->column_of_field = gc_arena_alloc(arena, table->schema.count * sizeof(size_t));
    GC_NEED_MEMORY(table->headings && table->field_of_column && table->kinds && table->undeclared &&
                       table->column_of_field,
                   error);
    for (size_t field = 0; field < table->schema.count; field++)
        table->column_of_field[field] = GC_CSV_ABSENT;
    for (size_t column = 0; column < count; column++)
        GC_TRY(map_column(table, column, error));
    return GC_OK;
}

static gc_status read_header(gc_csv_table *table, gc_error *error)
{
    GC_TRY(gc_text_head(&table->text, &table->head, error));
    if (table->text.descriptor >= 0 && table->head.size) {
        table->head.bytes = gc_arena_copy_span(&table->arena, table->head.bytes, table->head.size);
        GC_NEED_MEMORY(table->head.bytes, error);
    }
    GC_TRY(gc_csv_find_layout(table->head, table->text.name, table->schema, &table->layout, error));
    for (int64_t line = 1; line < table->layout.header_line; line++) {
        gc_span title;
        GC_TRY(gc_text_next(&table->text, &title, error));
    }
    gc_csv_records_open(&table->records, &table->text, table->layout.delimiter);
    GC_TRY(gc_csv_records_next(&table->records, error));
    return map_columns(table, error);
}

gc_status gc_csv_adopt(gc_text_reader *text, gc_csv_schema schema, gc_csv_table **table,
                       gc_error *error)
{
    *table = calloc(1, sizeof **table);
    GC_NEED_MEMORY(*table, error);
    **table = (gc_csv_table){.schema = schema, .text = *text};
    gc_text_open_memory(text, text->name, (gc_span){"", 0});
    return read_header(*table, error);
}

gc_status gc_csv_open(gc_source source, gc_csv_schema schema, gc_csv_table **table, gc_error *error)
{
    GC_SCOPED_TEXT(text);
    GC_TRY(gc_text_open_table(&text, source,
                              (gc_sheet_wish){gc_csv_fit_of, &schema, schema.usual_sheet}, error));
    GC_TRY(gc_csv_adopt(&text, schema, table, error));
    (*table)->decimal_mark = source.decimal_mark;
    return GC_OK;
}

void gc_csv_close(gc_csv_table **table)
{
    if (!*table)
        return;
    if ((*table)->records.text)
        gc_csv_records_close(&(*table)->records);
    gc_text_close(&(*table)->text);
    gc_arena_free(&(*table)->arena);
    free(*table);
}

gc_status gc_csv_next(gc_csv_table *table, bool *has_row, gc_error *error)
{
    gc_csv_records *records = &table->records;
    do {
        GC_TRY(gc_csv_records_next(records, error));
        *has_row = records->count > 0;
    } while (*has_row && gc_csv_is_filler(records, table->headings, table->column_count));
    if (records->count <= table->column_count)
        return GC_OK;
    gc_error_set(error, "%zu cells under a header of %zu; a cell that holds '%c' needs quotes",
                 records->count, table->column_count, table->layout.delimiter);
    return gc_csv_locate(table, GC_CSV_ABSENT, GC_ERR_INPUT, error);
}

gc_status gc_csv_each_row(gc_csv_table *table, gc_csv_visitor visit, void *context, gc_error *error)
{
    for (;;) {
        bool has_row;
        GC_TRY(gc_csv_next(table, &has_row, error));
        if (!has_row)
            return GC_OK;
        GC_TRY(visit(table, context, error));
    }
}

gc_status gc_csv_read(gc_source source, gc_csv_schema schema, gc_csv_visitor visit, void *context,
                      gc_error *error)
{
    GC_SCOPED_TABLE(table);
    GC_TRY(gc_csv_open(source, schema, &table, error));
    return gc_csv_each_row(table, visit, context, error);
}

bool gc_csv_has_field(const gc_csv_table *table, size_t field)
{
    return table->column_of_field[field] != GC_CSV_ABSENT;
}

const char *gc_csv_text(const gc_csv_table *table, size_t field)
{
    return gc_csv_cell(&table->records, table->column_of_field[field]);
}

bool gc_csv_row_is_total(const gc_csv_table *table)
{
    static const char *const labels[] = {"total",       "totals", "subtotal",
                                         "grand total", "sum",    "average"};
    enum { ALWAYS = 4 };
    size_t column = 0;
    while (column < table->records.count && !gc_csv_cell(&table->records, column)[0])
        column++;
    const char *label = gc_csv_cell(&table->records, column);
    label += strspn(label, "*");
    if (!label[0] || !strchr("tsga", gc_lower_case(label[0])))
        return false;
    gc_name_key word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(label, "*:"), label);
    /* An operator may be called sum, but then its row has all that an operator needs. */
    bool is_partial = false;
    for (size_t field = 0; field < table->schema.count; field++)
        is_partial |= table->schema.fields[field].required &&
                      table->schema.fields[field].kind == GC_CSV_WHOLE &&
                      !gc_csv_text(table, field)[0];
    const bool names_operator =
        column < table->column_count && table->field_of_column[column] != GC_CSV_ABSENT;
    for (size_t i = 0; i < (is_partial && !names_operator ? GC_COUNT(labels) : ALWAYS); i++)
        if (gc_name_equal(word.text, labels[i]))
            return true;
    return false;
}

gc_status gc_csv_whole(gc_csv_table *table, size_t field, int64_t least, int64_t most,
                       int64_t *value, gc_error *error)
{
    double number;
    GC_TRY(gc_csv_number(table, field, &number, error));
    if (number < (double)least || number > (double)most)
        return gc_csv_locate(table, field,
                             GC_FAIL(error, GC_ERR_INPUT,
                                     "%.0f is not a size from %" PRId64 " to %" PRId64, number,
                                     least, most),
                             error);
    *value = isnan(number) ? *value : (int64_t)number;
    return GC_OK;
}

char gc_csv_delimiter(const gc_csv_table *table)
{
    return table->layout.delimiter;
}

bool gc_csv_is_sheet(const gc_csv_table *table)
{
    return table->text.is_sheet;
}

static void survey(gc_csv_table *table)
{
    if (table->surveyed)
        return;
    const char shown = gc_csv_survey_numbers(table->head, table->layout, table->headings,
                                             table->column_count, table->kinds, table->undeclared);
    /* A sheet's stored numbers say nothing of those that were typed as text. */
    if (!table->decimal_mark && !table->text.is_sheet)
        table->decimal_mark = shown;
    table->surveyed = true;
}

static gc_status read_plain(gc_csv_table *table, size_t column, gc_number_text *plain,
                            gc_error *error)
{
    const char *cell = gc_csv_cell(&table->records, column);
    const gc_csv_readings readings =
        gc_csv_readings_of(cell, table->kinds[column], table->layout.delimiter);
    if (!readings.with_point && !readings.with_comma)
        return GC_FAIL(error, GC_ERR_INPUT, "'%.60s' is not a number%s", cell,
                       gc_csv_is_bare_formula(table, cell)
                           ? "; a formula has no result until a spreadsheet has saved the file"
                           : "");
    if (!table->decimal_mark && gc_csv_is_ambiguous(&readings))
        survey(table);
    return gc_csv_settle_reading(cell, &readings, table->decimal_mark, table->layout.delimiter,
                                 plain, error);
}

gc_status gc_csv_number(gc_csv_table *table, size_t field, double *value, gc_error *error)
{
    const char *cell = gc_csv_text(table, field);
    *value = NAN;
    if (gc_csv_is_blank(cell))
        return GC_OK;
    /* Most cells are plain whole numbers. */
    size_t digits = 0;
    int64_t whole = 0;
    for (; digits < 15 && cell[digits] >= '0' && cell[digits] <= '9'; digits++)
        whole = 10 * whole + (cell[digits] - '0');
    if (!cell[digits]) {
        *value = (double)whole;
        return GC_OK;
    }
    gc_number_text plain;
    gc_status status = read_plain(table, table->column_of_field[field], &plain, error);
    if (status == GC_OK && !gc_number_parse(plain.text, value))
        status = GC_FAIL(error, GC_ERR_INPUT, "'%s' is too large", cell);
    if (status == GC_OK && table->schema.fields[field].kind == GC_CSV_WHOLE &&
        !gc_number_is_whole(*value))
        status = GC_FAIL(error, GC_ERR_INPUT, "'%s' is %s", cell,
                         fabs(*value) > 1e15 ? "too large" : "not a whole number");
    return gc_csv_locate(table, field, status, error);
}

size_t gc_csv_column_count(const gc_csv_table *table)
{
    return table->column_count;
}

const char *gc_csv_column_heading(const gc_csv_table *table, size_t column)
{
    return table->headings[column];
}

size_t gc_csv_column_named(const gc_csv_table *table, const char *heading)
{
    for (size_t column = 0; column < table->column_count; column++)
        if (gc_name_equal(table->headings[column], heading))
            return column;
    return GC_CSV_ABSENT;
}

size_t gc_csv_column_field(const gc_csv_table *table, size_t column)
{
    return table->field_of_column[column];
}

const char *gc_csv_column_text(const gc_csv_table *table, size_t column)
{
    return gc_csv_cell(&table->records, column);
}

bool gc_csv_column_number(gc_csv_table *table, size_t column, gc_number_text *plain)
{
    survey(table);
    gc_error ignored;
    return table->kinds[column] != GC_CSV_TEXT &&
           !gc_csv_is_label(gc_csv_column_text(table, column)) &&
           read_plain(table, column, plain, &ignored) == GC_OK;
}

const char *gc_csv_file_name(const gc_csv_table *table)
{
    return table->text.name;
}

int64_t gc_csv_line(const gc_csv_table *table)
{
    return table->records.line;
}
