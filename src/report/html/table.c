/* Every column is in the page, but it first shows those of the terminal's table, and fewer on a
 * phone. A box to tick shows all. */
#include "report/html/html.h"
#include "rows/text.h"

#include <stdlib.h>

enum { WIDEST_UNWRAPPED = 28 };

typedef struct {
    gc_buffer first; /* the first row's text */
    bool is_numeric, is_filled, varies, wraps;
} column_facts;

typedef struct {
    gc_buffer body;
    size_t alarm_column;
    column_facts columns[];
} page_table;

void html_write(gc_buffer *out, const char *before, const char *text, const char *after)
{
    gc_buffer_add_text(out, before);
    text_escape(out, text, TEXT_FOR_XML);
    gc_buffer_add_text(out, after);
}

void html_begin_table(report_writer *writer)
{
    page_table *table = writer->state =
        calloc(1, sizeof *table + writer->count * sizeof(column_facts));
    if (!table) {
        writer->status = GC_FAIL_MEMORY(&writer->error);
        return;
    }
    const char *alarm = writer->view.alarm_column;
    while (table->alarm_column < writer->count &&
           (!alarm || strcmp(writer->columns[table->alarm_column].name, alarm) != 0))
        table->alarm_column++;
}

void html_add_row(report_writer *writer, const row_cell *cells)
{
    page_table *table = writer->state;
    const bool alarms = table->alarm_column < writer->count &&
                        cells[table->alarm_column].kind == CELL_FLAG &&
                        cells[table->alarm_column].flag;
    gc_buffer_add_text(&table->body, alarms ? "<tr class=\"wrong\">" : "<tr>");
    for (size_t i = 0; i < writer->count; i++) {
        column_facts *facts = &table->columns[i];
        gc_number_text scratch;
        const char *text = cell_for_people(&cells[i], &writer->columns[i], &scratch);
        if (cells[i].kind == CELL_REAL && !gc_number_is_whole(cells[i].real))
            gc_buffer_printf(&table->body, "<td data-value=\"%s\">",
                             gc_number_format(cells[i].real, CELL_DATA_DIGITS).text);
        else
            gc_buffer_add_text(&table->body, "<td>");
        html_write(&table->body, "", text, "</td>");
        if (!writer->rows_written)
            gc_buffer_add_text(&facts->first, text);
        facts->is_numeric |= cell_is_number(&cells[i]);
        facts->is_filled |= text[0] != '\0';
        facts->wraps |= strlen(text) > WIDEST_UNWRAPPED;
        facts->varies = facts->varies || strcmp(text, gc_buffer_text(&facts->first)) != 0;
    }
    gc_buffer_add_text(&table->body, "</tr>\n");
}

static bool is_in_caption(const report_writer *writer, size_t column)
{
    const column_facts *facts = &((const page_table *)writer->state)->columns[column];
    const row_column *described = &writer->columns[column];
    return !writer->view.columns && writer->rows_written > 1 && described->heading &&
           facts->is_filled && !facts->varies &&
           (described->role == ROLE_CONTEXT || described->role == ROLE_SHARED);
}

/* One row stands upright, and so has room for all that it holds. */
static bool is_shown(const report_writer *writer, size_t column)
{
    const bool is_filled =
        ((const page_table *)writer->state)->columns[column].is_filled || !writer->rows_written;
    return writer->view.columns || (is_filled && !is_in_caption(writer, column) &&
                                    (writer->columns[column].heading || writer->rows_written == 1));
}

/* Returns whether any column can be hidden. */
static bool write_column_styles(const report_writer *writer)
{
    const page_table *table = writer->state;
    gc_buffer *out = writer->out;
    bool hides = false;
    bool has_first = false;
    gc_buffer_add_text(out, "<style>\n");
    for (size_t i = 0; i < writer->count; i++) {
        const bool is_upright = writer->rows_written == 1;
        const bool shows = is_shown(writer, i);
        const bool gives_way = !writer->view.columns && !is_upright &&
                               writer->columns[i].role == ROLE_OPTIONAL && has_first;
        if (!shows || gives_way)
            gc_buffer_printf(
                out, "%s#all:not(:checked) ~ * #rows tr > :nth-child(%zu) { display: none }%s\n",
                shows ? "@media screen and (max-width: 600px) { " : "", i + 1, shows ? " }" : "");
        hides |= !shows || gives_way;
        if (is_upright)
            continue;
        const char *style = table->columns[i].wraps
                                ? "white-space: normal; min-width: 16em; overflow-wrap: anywhere"
                            : table->columns[i].is_numeric ? "text-align: right"
                                                           : NULL;
        if (style)
            gc_buffer_printf(out, "#rows tr > :nth-child(%zu) { %s }\n", i + 1, style);
        if (shows && !has_first && !table->columns[i].wraps)
            gc_buffer_printf(out, "#rows tr > :nth-child(%zu) { position: sticky; left: 0 }\n",
                             i + 1);
        has_first |= shows;
    }
    gc_buffer_add_text(out, "</style>\n");
    return hides;
}

static void write_caption(const report_writer *writer)
{
    page_table *table = writer->state;
    bool has_any = false;
    for (size_t i = 0; i < writer->count; i++) {
        if (!is_in_caption(writer, i))
            continue;
        const bool is_named = !writer->columns[i].flag_words;
        html_write(writer->out, has_any ? ", " : "<p class=\"quiet\">In every row: ",
                   is_named ? writer->columns[i].name : "", is_named ? " " : "");
        html_write(writer->out, "<b>", gc_buffer_text(&table->columns[i].first), "</b>");
        has_any = true;
    }
    gc_buffer_add_text(writer->out, has_any ? ".</p>\n" : "");
}

/* A name may break after each underscore. */
static void write_heading(gc_buffer *out, const row_column *column, bool is_numeric)
{
    html_write(
        out, is_numeric ? "<th scope=\"col\" data-numeric title=\"" : "<th scope=\"col\" title=\"",
        column->help ? column->help : "", "\"><button>");
    GC_SCOPED_BUFFER(safe);
    text_escape(&safe, column->name, TEXT_FOR_XML);
    for (size_t at = 0; at < safe.size; at++) {
        gc_buffer_add_byte(out, safe.bytes[at]);
        gc_buffer_add_text(out, safe.bytes[at] == '_' ? "<wbr>" : "");
    }
    gc_buffer_add_text(out, "</button></th>");
}

static void write_meanings(const report_writer *writer)
{
    gc_buffer_add_text(
        writer->out, "<details class=\"screen\"><summary>What the columns mean</summary>\n<dl>\n");
    for (const row_column *column = writer->columns; column < writer->columns + writer->count;
         column++) {
        if (!column->help || !column->help[0])
            continue;
        html_write(writer->out, "<dt>", column->name, "</dt>");
        html_write(writer->out, "<dd>", column->help, "</dd>\n");
    }
    gc_buffer_add_text(writer->out, "</dl></details>\n");
}

void html_write_table(const report_writer *writer)
{
    const page_table *table = writer->state;
    gc_buffer *out = writer->out;
    const bool hides = write_column_styles(writer);
    write_caption(writer);
    if (hides)
        gc_buffer_printf(out,
                         "<input class=\"screen\" type=\"checkbox\" id=\"all\"><label "
                         "class=\"screen\" for=\"all\">Show all %zu columns</label>\n",
                         writer->count);
    gc_buffer_printf(out, "<div class=\"scroll\" tabindex=\"0\"><table id=\"rows\"%s>\n<thead><tr>",
                     writer->rows_written == 1 ? " class=\"upright\"" : "");
    for (size_t i = 0; i < writer->count; i++)
        write_heading(out, &writer->columns[i], table->columns[i].is_numeric);
    gc_buffer_add_text(out, "</tr></thead>\n<tbody>\n");
    gc_buffer_add(out, table->body.bytes, table->body.size);
    out->failed |= table->body.failed;
    gc_buffer_add_text(out, "</tbody></table></div>\n");
    write_meanings(writer);
}

void html_release_table(report_writer *writer)
{
    page_table *table = writer->state;
    if (!table)
        return;
    for (size_t i = 0; i < writer->count; i++)
        gc_buffer_free(&table->columns[i].first);
    gc_buffer_free(&table->body);
    free(table);
}
