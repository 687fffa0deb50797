#include "io/csv_grid.h"

#include "io/csv_dialect.h"
#include "io/xlsx/as_text.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef struct {
    char delimiter;
    bool shows_point, shows_comma;
    int64_t first_line; /* of numbers */
} grid_dialect;

/* Broad, since the visitor has the last word: digits, a hex form, inf or nan. */
static bool looks_numeric(const char *cell)
{
    const char *magnitude = cell + (cell[0] == '-' || cell[0] == '+');
    const gc_csv_readings readings = gc_csv_readings_of(cell, GC_CSV_REAL, ';');
    return readings.with_point || readings.with_comma || strncasecmp(magnitude, "0x", 2) == 0 ||
           strcasecmp(magnitude, "nan") == 0 || strcasecmp(magnitude, "inf") == 0 ||
           strcasecmp(magnitude, "infinity") == 0;
}

/* A spreadsheet's #DIV/0! or #N/A is a bad cell, not a comment. */
static bool starts_comment(const char *cell)
{
    return cell[0] == '#' && (strchr(cell, ' ') || !strpbrk(cell, "/!?"));
}

/* A run of spaces is one separator. */
static bool is_gap(const char *cell, char delimiter)
{
    return delimiter == ' ' && cell[0] == '\0';
}

/* How many numbers the head has under this delimiter, from the first row that is mostly numbers. */
static size_t try_delimiter(gc_span head, grid_dialect *dialect)
{
    GC_SCOPED_TEXT(text);
    gc_text_open_memory(&text, "", head);
    GC_SCOPED_RECORDS(records, &text, dialect->delimiter);
    size_t numbers = 0;
    for (gc_error ignored;;) {
        if (gc_csv_records_next(&records, &ignored) != GC_OK) {
            gc_csv_records_skip_broken(&records);
            continue;
        }
        if (!records.count)
            break;
        size_t in_row = 0;
        for (size_t column = 0; column < records.count && !starts_comment(gc_csv_cell(&records, 0));
             column++)
            in_row += looks_numeric(gc_csv_cell(&records, column));
        const bool is_title = dialect->delimiter == ' ' ? in_row < records.filled_count
                                                        : 2 * in_row < records.filled_count;
        if (is_title)
            continue;
        dialect->first_line = numbers ? dialect->first_line : records.line;
        numbers += in_row;
        for (size_t column = 0; column < records.count; column++) {
            const gc_csv_readings readings =
                gc_csv_readings_of(gc_csv_cell(&records, column), GC_CSV_REAL, ';');
            dialect->shows_point |= readings.with_point && !readings.with_comma;
            dialect->shows_comma |= readings.with_comma && !readings.with_point;
        }
    }
    return numbers;
}

/* "1,5;2,5" splits at commas too, so a semicolon or tab that finds numbers wins outright. */
static grid_dialect find_dialect(gc_span head)
{
    grid_dialect best = {.delimiter = ','};
    size_t most = 0;
    for (const char *delimiter = ";\t, "; *delimiter; delimiter++) {
        if (*delimiter != ',' && !memchr(head.bytes, *delimiter, head.size))
            continue;
        grid_dialect dialect = {.delimiter = *delimiter};
        const size_t numbers = try_delimiter(head, &dialect);
        if (numbers > most) {
            best = dialect;
            most = numbers;
        }
        if (most && (*delimiter == ';' || *delimiter == '\t'))
            break;
    }
    return best;
}

static gc_status visit_cell(const char *cell, grid_dialect dialect, gc_grid_visitor visit,
                            void *context, gc_error *error)
{
    if (!cell[0])
        return GC_FAIL(error, GC_ERR_INPUT,
                       "the cell is empty; a matrix has neither gaps nor row labels");
    const gc_csv_readings readings = gc_csv_readings_of(cell, GC_CSV_REAL, dialect.delimiter);
    if (!readings.with_point && !readings.with_comma)
        return visit(cell, context, error);
    char mark = '\0';
    if (dialect.shows_point != dialect.shows_comma)
        mark = dialect.shows_point ? '.' : ',';
    gc_number_text plain;
    GC_TRY(gc_csv_settle_reading(cell, &readings, mark, dialect.delimiter, &plain, error));
    return visit(plain.text, context, error);
}

static gc_status read_row(const gc_csv_records *records, grid_dialect dialect,
                          gc_grid_visitor visit, void *context, int64_t *columns, gc_error *error)
{
    int64_t count = 0;
    for (size_t column = 0; column < records->count; column++) {
        const char *cell = gc_csv_cell(records, column);
        if (is_gap(cell, dialect.delimiter))
            continue;
        count++;
        GC_TRY_AT(visit_cell(cell, dialect, visit, context, error), error, "column %" PRId64 ": ",
                  count);
    }
    if (*columns && count != *columns)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%" PRId64 " numbers, where the rows above have %" PRId64, count, *columns);
    *columns = count;
    return GC_OK;
}

static gc_status read_rows(gc_csv_records *records, grid_dialect dialect, gc_grid_visitor visit,
                           void *context, gc_grid *grid, gc_error *error)
{
    *grid = (gc_grid){0, 0, 0};
    for (gc_span title; records->text->line + 1 < dialect.first_line;) {
        GC_TRY(gc_text_next(records->text, &title, error));
        if (title.size && title.bytes[0] != '#')
            grid->last_title_line = records->text->line;
    }
    for (;;) {
        GC_TRY(gc_csv_records_next(records, error));
        if (!records->count)
            return grid->rows
                       ? GC_OK
                       : GC_FAIL(error, GC_ERR_INPUT, "%s has no numbers", records->text->name);
        if (starts_comment(gc_csv_cell(records, 0)))
            continue;
        GC_TRY_AT(read_row(records, dialect, visit, context, &grid->columns, error), error,
                  "%s:%" PRId64 ": ", records->text->name, records->line);
        grid->rows++;
    }
}

static int fit_of(gc_span head, const void *context)
{
    (void)context;
    return try_delimiter(head, &(grid_dialect){.delimiter = ','}) ? 2 : 0;
}

gc_status gc_csv_read_grid(gc_source source, gc_grid_visitor visit, void *context, gc_grid *grid,
                           gc_error *error)
{
    GC_SCOPED_TEXT(text);
    GC_TRY(gc_text_open_table(&text, source, (gc_sheet_wish){.fit_of = fit_of}, error));
    gc_span head;
    GC_TRY(gc_text_head(&text, &head, error));
    grid_dialect dialect = text.is_sheet ? (grid_dialect){.delimiter = ','} : find_dialect(head);
    if (text.is_sheet) {
        try_delimiter(head, &dialect);
        dialect.shows_point = dialect.shows_comma = false;
    }
    GC_SCOPED_RECORDS(records, &text, dialect.delimiter);
    return read_rows(&records, dialect, visit, context, grid, error);
}
