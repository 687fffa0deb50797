/* Rows as a workbook: the typed cells on one sheet, and the question and the notes on another. */
#include "io/xlsx/writer.h"
#include "report/writer.h"
#include "rows/text.h"

#include <stdlib.h>

/* A spreadsheet keeps no more, and a longer whole number is rather a label. */
enum { MOST_DIGITS = 15 };

typedef struct {
    gc_xlsx *book;
    gc_xlsx_sheet *sheet;
} workbook;

static void begin_workbook(report_writer *writer)
{
    workbook *state = writer->state = calloc(1, sizeof *state);
    if (!state)
        writer->status = GC_FAIL_MEMORY(&writer->error);
    else if (writer->count > GC_XLSX_MOST_COLUMNS)
        writer->status = GC_FAIL(&writer->error, GC_ERR_LIMIT,
                                 "a workbook holds at most %d columns", GC_XLSX_MOST_COLUMNS);
    else
        writer->status = gc_xlsx_open(true, &state->book, &writer->error);
    if (!state || writer->status != GC_OK)
        return;
    state->sheet =
        gc_xlsx_add_sheet(state->book, writer->story.command, (uint16_t)writer->count, true);
    for (size_t i = 0; i < writer->count; i++)
        gc_xlsx_put(state->sheet, 0, (uint16_t)i,
                    (gc_xlsx_cell){writer->columns[i].name, .comment = writer->columns[i].help,
                                   .look = GC_LOOK_HEADER});
}

static gc_xlsx_cell typed_cell(const row_cell *cell, const row_column *column,
                               gc_number_text *scratch)
{
    gc_xlsx_cell typed = {.text = NULL};
    if (cell->kind == CELL_REAL || cell->kind == CELL_WHOLE)
        typed.number = cell->kind == CELL_REAL ? cell->real : (double)cell->whole;
    else if (cell->kind != CELL_NUMERAL || !gc_number_parse(cell->text, &typed.number) ||
             (!strpbrk(cell->text, ".eE") &&
              strlen(cell->text) > MOST_DIGITS + (cell->text[0] == '-')))
        typed.text = cell_as_text(cell, CELL_DATA_DIGITS, scratch);
    const double size = fabs(typed.number);
    if (cell->kind == CELL_REAL && column->decimals > 0 && size >= 1)
        typed.digits =
            column->decimals == 1 && size >= 10 ? GC_DIGITS_TENTHS : GC_DIGITS_HUNDREDTHS;
    else if (!typed.text && size >= 1e9 && gc_number_is_whole(size))
        typed.digits = GC_DIGITS_WHOLE; /* or it would show with an exponent */
    return typed;
}

static void write_workbook_row(report_writer *writer, const row_cell *cells)
{
    const workbook *state = writer->state;
    for (size_t i = 0; i < writer->count; i++) {
        gc_number_text scratch;
        if (cells[i].kind != CELL_EMPTY)
            gc_xlsx_put(state->sheet, (uint32_t)writer->rows_written + 1, (uint16_t)i,
                        typed_cell(&cells[i], &writer->columns[i], &scratch));
    }
    writer->status = gc_xlsx_check(state->book, &writer->error);
}

static void end_workbook(report_writer *writer)
{
    enum { LONGEST_NOTE_BYTES = 8192 };
    const workbook *state = writer->state;
    gc_xlsx_sheet *sheet = gc_xlsx_add_sheet(state->book, "Notes", 1, false);
    gc_xlsx_put(sheet, 0, 0,
                (gc_xlsx_cell){"The question, and notes on the answer", .look = GC_LOOK_HEADER});
    const char *text = gc_buffer_text(&writer->story.question);
    for (uint32_t row = 1; text;
         text = report_next_item(&writer->story.notes, row++ > 1 ? text : NULL)) {
        char paragraph[LONGEST_NOTE_BYTES];
        text_shorten(paragraph, sizeof paragraph, text, strlen(text));
        gc_xlsx_put(sheet, row, 0, (gc_xlsx_cell){paragraph, .look = GC_LOOK_PARAGRAPH});
    }
    writer->status = gc_xlsx_save(state->book, writer->output, &writer->error);
}

static void release_workbook(report_writer *writer)
{
    workbook *state = writer->state;
    if (state)
        gc_xlsx_close(&state->book);
    free(state);
}

const report_writer_methods report_xlsx_methods = {begin_workbook, write_workbook_row, end_workbook,
                                                   release_workbook};
