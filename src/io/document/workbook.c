/* A workbook as a document, with its numbers as a reader sees them. */
#include "base/number.h"
#include "io/document/readers.h"
#include "io/xlsx/reader.h"

static gc_document_cell shown_cell(gc_document *document, const gc_workbook *book,
                                   const gc_stored_cell *cell)
{
    const size_t longest_cell = 4096;
    const char *text =
        cell->kind == GC_STORED_BARE_FORMULA ? "=a formula without a stored result" : cell->text;
    GC_SCOPED_BUFFER(shown);
    double number;
    if (cell->kind == GC_STORED_NUMBER && gc_number_parse(text, &number)) {
        gc_buffer_printf(&shown, "%s %.40s", gc_number_format(number, 14).text,
                         gc_document_keep(document, gc_span_of(gc_style_of(book, cell).unit)));
        text = gc_buffer_text(&shown);
    }
    size_t size = strnlen(text, longest_cell);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return (gc_document_cell){gc_document_keep(document, (gc_span){text, size}), cell->at.row,
                              cell->at.column, cell->kind == GC_STORED_NUMBER};
}

static void add_rows(gc_document *document, const gc_workbook *book, const gc_stored_cell *cells,
                     size_t count)
{
    /* By column: the last cell that was no copy, which is the one that a merge spreads. */
    gc_document_cell origins[GC_MOST_DOCUMENT_COLUMNS + 1] = {{0}};
    int32_t filled = 0;
    for (size_t i = 0; i < count && !document->is_too_large; i++) {
        const gc_cell_address at = cells[i].at;
        if (at.column > GC_MOST_DOCUMENT_COLUMNS) {
            document->is_too_large = true;
            return;
        }
        gc_document_cell *origin = &origins[cells[i].origin.column];
        if (origin->line != cells[i].origin.row || !origin->text) {
            *origin = shown_cell(document, book, &cells[i]);
            origin->line = cells[i].origin.row;
        }
        while (filled < at.column)
            gc_document_add_cell(document,
                                 ++filled < at.column ? (gc_document_cell){.text = ""} : *origin);
        if (i + 1 < count && cells[i + 1].at.row == at.row)
            continue;
        gc_document_end_row(document, GC_ROW_CELLS, at.row);
        document->next.follows_gap |= i + 1 < count && cells[i + 1].at.row > at.row + 1;
        filled = 0;
    }
}

/* A sheet's name is its title. */
gc_status gc_read_workbook(gc_document *document, gc_span bytes, gc_error *error)
{
    GC_SCOPED(gc_workbook_close) gc_workbook book = {.rich.add_raised = gc_add_superscript};
    GC_TRY(gc_workbook_open(&book, document->name, bytes, error));
    for (size_t i = 0; i < GC_ITEM_COUNT(book.sheets, gc_sheet_entry); i++) {
        const gc_sheet_entry *sheet = &GC_ITEMS(book.sheets, gc_sheet_entry)[i];
        const char *name = gc_document_keep(document, gc_span_of(sheet->name));
        if (sheet->is_hidden)
            gc_tell(document->listener, GC_NOTE_REMARK,
                    "The sheet '%s' is hidden, and is checked like the others.", name);
        document->next = (gc_document_row){.place.sheet = name};
        gc_document_add_cell(document, (gc_document_cell){.text = name});
        gc_document_end_row(document, GC_ROW_TITLE, 0);
        document->next.starts_table = true;
        GC_SCOPED_BUFFER(cells);
        GC_TRY(gc_read_sheet(&book, sheet, &cells, error));
        add_rows(document, &book, GC_ITEMS(cells, gc_stored_cell),
                 GC_ITEM_COUNT(cells, gc_stored_cell));
        GC_TRY(gc_document_check(document, error));
    }
    return GC_OK;
}
