#include "io/document/document.h"

#include "base/unicode.h"

#include <inttypes.h>
#include <stdio.h>

const char *gc_document_keep(gc_document *document, gc_span text)
{
    GC_SCOPED_BUFFER(plain);
    gc_add_with_plain_spaces(&plain, text.bytes, text.size);
    while (plain.size && strchr(" \t\n", plain.bytes[plain.size - 1]))
        plain.size--;
    const char *start = gc_buffer_text(&plain);
    const char *kept =
        plain.size ? gc_arena_copy(&document->arena, start + strspn(start, " \t\n")) : "";
    document->rows.failed |= !kept || plain.failed;
    return kept ? kept : "";
}

void gc_document_add_cell(gc_document *document, gc_document_cell cell)
{
    const size_t column = GC_ITEM_COUNT(document->pending, gc_document_cell);
    /* Spreadsheets save empty cells far to the right. */
    if (column >= GC_MOST_DOCUMENT_COLUMNS)
        document->is_too_large |= cell.text[0] != '\0';
    else
        gc_buffer_add(&document->pending, &cell, sizeof cell);
}

void gc_document_add_text(gc_document *document, gc_span text)
{
    gc_document_add_cell(document, (gc_document_cell){.text = gc_document_keep(document, text)});
}

void gc_document_end_row(gc_document *document, gc_row_kind kind, int64_t line)
{
    const gc_document_cell *cells = GC_ITEMS(document->pending, gc_document_cell);
    gc_document_row row = document->next;
    row.kind = kind;
    row.place.line = line;
    row.count = GC_ITEM_COUNT(document->pending, gc_document_cell);
    while (row.count && !cells[row.count - 1].text[0])
        row.count--;
    document->pending.size = 0;
    document->next.follows_gap = !row.count;
    document->cell_count += row.count;
    document->is_too_large |= document->cell_count > GC_MOST_DOCUMENT_CELLS;
    if (!row.count || document->is_too_large)
        return;
    document->next.starts_table = false;
    row.cells = gc_arena_alloc(&document->arena, row.count * sizeof *cells);
    document->rows.failed |= !row.cells || document->pending.failed;
    if (!row.cells)
        return;
    memcpy(row.cells, cells, row.count * sizeof *cells);
    gc_buffer_add(&document->rows, &row, sizeof row);
}

gc_status gc_document_check(const gc_document *document, gc_error *error)
{
    if (document->is_too_large)
        return GC_FAIL(error, GC_ERR_LIMIT, "%s is over the limit of %d columns or %d cells",
                       document->name, GC_MOST_DOCUMENT_COLUMNS, GC_MOST_DOCUMENT_CELLS);
    return document->rows.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

void gc_document_free(gc_document *document)
{
    gc_arena_free(&document->arena);
    gc_buffer_free(&document->rows);
    gc_buffer_free(&document->pending);
}

gc_place gc_place_of(const gc_document_row *row, size_t column)
{
    const gc_document_cell cell =
        column < row->count ? row->cells[column] : (gc_document_cell){.line = 0};
    gc_place place = row->place;
    place.line = cell.line ? cell.line : place.line;
    place.column = cell.column ? cell.column : (int32_t)column + 1;
    place.cell = cell.text;
    return place;
}

gc_place_name gc_cell_name(gc_place place)
{
    gc_place_name name = {""};
    char letters[8] = "";
    size_t start = sizeof letters - 1;
    for (int32_t rest = place.column; rest > 0 && start; rest = (rest - 1) / 26)
        letters[--start] = (char)('A' + (rest - 1) % 26);
    if (place.sheet)
        snprintf(name.text, sizeof name.text, "%s%" PRId64, letters + start, place.line);
    return name;
}

gc_place_name gc_place_name_of(gc_place place)
{
    gc_place_name name = {""};
    if (place.sheet)
        snprintf(name.text, sizeof name.text, "sheet '%.124s', cell %.32s", place.sheet,
                 gc_cell_name(place).text);
    else if (place.page)
        snprintf(name.text, sizeof name.text, "page %" PRId32 ", line %" PRId64, place.page,
                 place.line);
    else if (place.line)
        snprintf(name.text, sizeof name.text, "line %" PRId64, place.line);
    return name;
}
