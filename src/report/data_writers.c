/* The formats that need no layout: CSV, JSON and Markdown. */
#include "report/writer.h"

#include "rows/json.h"
#include "rows/text.h"

enum { MARKDOWN_DIGITS = 6 };

static void write_nothing(report_writer *writer)
{
    (void)writer;
}

static void end_csv_cell(const report_writer *writer, size_t column)
{
    gc_buffer_add_byte(writer->out,
                       (char)(column + 1 < writer->count ? writer->csv.delimiter : '\n'));
}

/* A file keeps the text as it is, but a terminal would obey the escape sequences in it. */
static void write_csv_text(const report_writer *writer, const char *text)
{
    GC_SCOPED_BUFFER(safe);
    if (writer->on_terminal)
        text_escape(&safe, text, TEXT_FOR_TERMINAL);
    gc_csv_write_text(writer->out, writer->on_terminal ? gc_buffer_text(&safe) : text,
                      writer->csv.delimiter);
}

static void begin_csv(report_writer *writer)
{
    for (size_t column = 0; column < writer->count; column++) {
        write_csv_text(writer, writer->columns[column].name);
        end_csv_cell(writer, column);
    }
}

static void write_csv_cell(report_writer *writer, const row_cell *cell)
{
    gc_buffer *out = writer->out;
    gc_number_text scratch;
    /* Most cells are plain numbers, which go straight to their place. */
    if (cell->kind == CELL_WHOLE || (cell->kind == CELL_REAL && !writer->csv.decimal_comma)) {
        char *room = gc_buffer_reserve(out, GC_NUMBER_BYTES);
        if (room)
            out->size += cell->kind == CELL_WHOLE
                             ? gc_number_write_whole(room, cell->whole)
                             : gc_number_write(room, cell->real, CELL_DATA_DIGITS);
    } else if (cell_is_number(cell)) {
        gc_csv_write_number(out, cell_as_text(cell, CELL_DATA_DIGITS, &scratch), writer->csv);
    } else {
        write_csv_text(writer, cell_as_text(cell, CELL_DATA_DIGITS, &scratch));
    }
}

static void write_csv_row(report_writer *writer, const row_cell *cells)
{
    for (size_t column = 0; column < writer->count; column++) {
        if (cells[column].kind != CELL_EMPTY)
            write_csv_cell(writer, &cells[column]);
        else if (writer->count == 1)
            gc_buffer_add_text(writer->out, "\"\""); /* readers skip a blank line */
        end_csv_cell(writer, column);
    }
}

const report_writer_methods report_csv_methods = {begin_csv, write_csv_row, write_nothing, NULL};

static void begin_json(report_writer *writer)
{
    gc_buffer_add_byte(writer->out, '[');
}

static void write_json_row(report_writer *writer, const row_cell *cells)
{
    gc_buffer_add_text(writer->out, writer->rows_written ? ",\n  {" : "\n  {");
    for (size_t column = 0; column < writer->count; column++)
        row_write_json_member(writer->out, column, writer->columns[column].name, cells[column]);
    gc_buffer_add_byte(writer->out, '}');
}

static void end_json(report_writer *writer)
{
    gc_buffer_add_text(writer->out, writer->rows_written ? "\n]\n" : "]\n");
}

const report_writer_methods report_json_methods = {begin_json, write_json_row, end_json, NULL};

static void write_markdown_cell(gc_buffer *out, const char *text)
{
    gc_buffer_add_text(out, "| ");
    text_escape(out, text, TEXT_FOR_MARKDOWN);
    gc_buffer_add_byte(out, ' ');
}

static void begin_markdown(report_writer *writer)
{
    for (size_t column = 0; column < writer->count; column++)
        write_markdown_cell(writer->out, writer->columns[column].name);
    gc_buffer_add_text(writer->out, "|\n");
}

/* The first row, if there is one, tells which columns hold numbers. */
static void write_markdown_rule(const report_writer *writer, const row_cell *cells)
{
    for (size_t column = 0; column < writer->count; column++)
        gc_buffer_add_text(writer->out, cells && cell_is_number(&cells[column]) ? "|---:" : "|---");
    gc_buffer_add_text(writer->out, "|\n");
}

static void write_markdown_row(report_writer *writer, const row_cell *cells)
{
    if (!writer->rows_written)
        write_markdown_rule(writer, cells);
    for (size_t column = 0; column < writer->count; column++) {
        gc_number_text scratch;
        write_markdown_cell(writer->out, cell_as_text(&cells[column], MARKDOWN_DIGITS, &scratch));
    }
    gc_buffer_add_text(writer->out, "|\n");
}

static void end_markdown(report_writer *writer)
{
    if (!writer->rows_written)
        write_markdown_rule(writer, NULL);
}

const report_writer_methods report_markdown_methods = {begin_markdown, write_markdown_row,
                                                       end_markdown, NULL};
