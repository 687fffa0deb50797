/* The cells of one sheet. */
#include "base/number.h"
#include "io/xlsx/reader.h"

#include <stdlib.h>

enum { LAST_ROW = 1 << 20, LAST_COLUMN = 1 << 14 };

typedef struct {
    gc_workbook *book;
    gc_buffer *cells; /* gc_stored_cell */
    gc_buffer merges; /* gc_cell_address, in pairs */
    gc_cell_address at;
    char type[12];
    uint32_t style;
    gc_buffer value, formula;
    gc_buffer *filling; /* one of those two, or NULL */
    bool is_too_large;
} sheet_reader;

/* What the text leaves out is as in `usual`. */
static gc_cell_address address_of(const char *text, gc_cell_address usual)
{
    int32_t column = 0;
    for (; *text >= 'A' && *text <= 'Z' && column <= LAST_COLUMN; text++)
        column = 26 * column + *text - 'A' + 1;
    const long row = strtol(text, NULL, 10);
    return (gc_cell_address){row > 0 && row <= LAST_ROW ? (int32_t)row : usual.row,
                             column ? column : usual.column};
}

static void on_start(void *context, const char *element, const char **attributes)
{
    sheet_reader *reader = context;
    gc_rich_text_start(&reader->book->rich, element, attributes);
    reader->filling = strcmp(element, "v") == 0 ? &reader->value : NULL;
    if (strcmp(element, "f") == 0) {
        reader->filling = &reader->formula;
        gc_buffer_add_byte(&reader->formula, '=');
    } else if (strcmp(element, "row") == 0) {
        reader->at =
            address_of(gc_xml_attribute(attributes, "r"), (gc_cell_address){reader->at.row + 1, 0});
    } else if (strcmp(element, "c") == 0) {
        reader->at = address_of(gc_xml_attribute(attributes, "r"),
                                (gc_cell_address){reader->at.row, reader->at.column + 1});
        strncpy(reader->type, gc_xml_attribute(attributes, "t"), sizeof reader->type - 1);
        reader->style = (uint32_t)strtoul(gc_xml_attribute(attributes, "s"), NULL, 10);
        reader->value.size = reader->formula.size = reader->book->rich.text.size = 0;
    } else if (strcmp(element, "mergeCell") == 0) {
        const char *range = gc_xml_attribute(attributes, "ref");
        const gc_cell_address first = address_of(range, (gc_cell_address){0, 0});
        const gc_cell_address corners[] = {
            first, address_of(strchr(range, ':') ? strchr(range, ':') + 1 : "", first)};
        gc_buffer_add(&reader->merges, corners, sizeof corners);
    }
}

static void on_text(void *context, gc_span text)
{
    sheet_reader *reader = context;
    gc_rich_text_add(&reader->book->rich, text);
    if (reader->filling)
        gc_buffer_add(reader->filling, text.bytes, text.size);
}

static int compare_addresses(gc_cell_address a, gc_cell_address b)
{
    return a.row != b.row ? a.row - b.row : a.column - b.column;
}

/* A merged cell comes before what it hides. */
static int compare_cells(const void *left, const void *right)
{
    const gc_stored_cell *a = left;
    const gc_stored_cell *b = right;
    const int order = compare_addresses(a->at, b->at);
    return order ? order : compare_addresses(a->origin, b->origin);
}

static const gc_stored_cell *find_cell(const gc_buffer *cells, size_t count, gc_cell_address at)
{
    return count ? bsearch(&(gc_stored_cell){.at = at, .origin = at}, cells->bytes, count,
                           sizeof(gc_stored_cell), compare_cells)
                 : NULL;
}

/* A formula that only names an earlier cell is followed, since its result may be missing or old. */
static const gc_stored_cell *referred_cell(sheet_reader *reader)
{
    const char *name = reader->formula.size ? gc_buffer_text(&reader->formula) + 1 : "";
    const size_t letters = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!letters || name[letters + strspn(name + letters, "0123456789")])
        return NULL;
    return find_cell(reader->cells, GC_ITEM_COUNT(*reader->cells, gc_stored_cell),
                     address_of(name, (gc_cell_address){0, 0}));
}

static gc_stored_cell read_cell(sheet_reader *reader)
{
    gc_workbook *book = reader->book;
    const char *text = gc_buffer_text(&reader->value);
    gc_stored_cell cell = {reader->at, reader->at, "", reader->style, GC_STORED_TEXT};
    const gc_stored_cell *referred = referred_cell(reader);
    if (referred)
        return (gc_stored_cell){cell.at, cell.at, referred->text, cell.style, referred->kind};
    double number;
    if (strcmp(reader->type, "s") == 0) {
        const size_t index = text[0] ? strtoul(text, NULL, 10) : SIZE_MAX;
        if (index < GC_ITEM_COUNT(book->strings, const char *))
            cell.text = GC_ITEMS(book->strings, const char *)[index];
        return cell;
    }
    if ((!reader->type[0] || strcmp(reader->type, "n") == 0) && gc_number_parse(text, &number)) {
        cell.kind = GC_STORED_NUMBER;
    } else if (strcmp(reader->type, "inlineStr") == 0) {
        text = gc_buffer_text(&book->rich.text);
    } else if (strcmp(reader->type, "b") == 0) {
        text = text[0] == '1' ? "yes" : "no";
    } else if (reader->formula.size && !text[0] && strcmp(reader->type, "str") != 0) {
        cell.kind = GC_STORED_BARE_FORMULA;
        text = gc_buffer_text(&reader->formula);
    }
    const char *kept = text[0] ? gc_arena_copy(&book->arena, text) : "";
    reader->cells->failed |= !kept;
    cell.text = kept ? kept : "";
    return cell;
}

static void add_cell(sheet_reader *reader, gc_stored_cell cell)
{
    gc_buffer_add(reader->cells, &cell, sizeof cell);
    reader->is_too_large |= GC_ITEM_COUNT(*reader->cells, gc_stored_cell) > GC_MOST_SHEET_CELLS ||
                            cell.at.column > LAST_COLUMN || cell.at.row > LAST_ROW;
}

static void on_end(void *context, const char *element)
{
    sheet_reader *reader = context;
    gc_rich_text_end(&reader->book->rich, element);
    reader->filling = NULL;
    if (strcmp(element, "c") != 0)
        return;
    const gc_stored_cell cell = read_cell(reader);
    if (cell.text[0])
        add_cell(reader, cell);
}

static void sort_cells(gc_buffer *cells)
{
    gc_stored_cell *items = GC_ITEMS(*cells, gc_stored_cell);
    const size_t count = GC_ITEM_COUNT(*cells, gc_stored_cell);
    if (count)
        qsort(items, count, sizeof *items, compare_cells);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || compare_addresses(items[kept - 1].at, items[i].at) != 0)
            items[kept++] = items[i];
    cells->size = kept * sizeof *items;
}

/* A merge may span whole rows or columns, so it ends where the sheet's text does. */
static void spread_merged_cells(sheet_reader *reader)
{
    const size_t count = GC_ITEM_COUNT(*reader->cells, gc_stored_cell);
    gc_cell_address last = {0, 0};
    for (size_t i = 0; i < count; i++) {
        const gc_cell_address at = GC_ITEMS(*reader->cells, gc_stored_cell)[i].at;
        last = (gc_cell_address){at.row, at.column > last.column ? at.column : last.column};
    }
    for (size_t i = 0; count && i + 1 < GC_ITEM_COUNT(reader->merges, gc_cell_address); i += 2) {
        const gc_cell_address *corners = &GC_ITEMS(reader->merges, gc_cell_address)[i];
        const gc_stored_cell *origin = find_cell(reader->cells, count, corners[0]);
        if (!origin || corners[0].column > corners[1].column)
            continue;
        gc_stored_cell cell = *origin;
        for (; cell.at.row <= corners[1].row && cell.at.row <= last.row && !reader->is_too_large;
             cell.at.row++)
            for (cell.at.column = corners[0].column;
                 cell.at.column <= corners[1].column && cell.at.column <= last.column;
                 cell.at.column++)
                add_cell(reader, cell);
    }
}

gc_status gc_read_sheet(gc_workbook *book, const gc_sheet_entry *sheet, gc_buffer *cells,
                        gc_error *error)
{
    sheet_reader reader = {.book = book, .cells = cells};
    const gc_status status = gc_package_visit(
        &book->package, sheet->part,
        (gc_xml_visitor){on_start, on_end, on_text, &reader, &reader.is_too_large}, error);
    if (status == GC_OK && !reader.is_too_large)
        sort_cells(cells);
    if (status == GC_OK && !reader.is_too_large && reader.merges.size) {
        spread_merged_cells(&reader);
        sort_cells(cells);
    }
    const bool failed = cells->failed || reader.merges.failed || reader.value.failed ||
                        reader.formula.failed || book->rich.text.failed || book->rich.run.failed;
    gc_buffer_free(&reader.merges);
    gc_buffer_free(&reader.value);
    gc_buffer_free(&reader.formula);
    GC_TRY(status == GC_ERR_NOT_FOUND ? GC_ERR_INPUT : status);
    if (reader.is_too_large)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "%s: the sheet '%.60s' is over the limit of %d columns or %d cells",
                       book->package.name, sheet->name, LAST_COLUMN, GC_MOST_SHEET_CELLS);
    return failed ? GC_FAIL_MEMORY(error) : GC_OK;
}
