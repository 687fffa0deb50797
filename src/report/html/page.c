/* One page that needs no other file: the question, the answer, the plot, the rows and the sources.
 */
#include "report/html/html.h"
#include "report/plot.h"
#include "rows/exhibit.h"

/* The policy forbids the browser to load anything, whatever a user's text might hold. */
static void write_head(report_story *story, gc_buffer *out)
{
    gc_buffer_add_text(out,
                       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                       "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    html_write(out, "<title>", gc_buffer_text(&story->question), "</title>\n");
    gc_buffer_printf(out, "<style>\n%s</style>\n</head>\n<body>\n<main>\n", html_style);
    html_write(out, "<p class=\"quiet\">gpucalc ", story->command, ": ");
    html_write(out, "", story->summary, "</p>\n");
    GC_SCOPED_BUFFER(lead);
    gc_buffer_add(&lead, story->answer, strcspn(story->answer, "\n"));
    html_write(out, "<h1>", gc_buffer_text(&lead), "</h1>\n");
    if (story->answer[lead.size])
        html_write(out, "<p>", story->answer + lead.size + 1, "</p>\n");
    html_write(out, "<p class=\"quiet\">Asked as <code>", gc_buffer_text(&story->question),
               "</code></p>\n");
}

static size_t table_width(const exhibit_row *rows, size_t count)
{
    size_t widest = 1;
    for (size_t i = 0; i < count && (!i || !rows[i].starts_table); i++) {
        size_t width = 0;
        for (size_t column = 0; column < rows[i].count; column++)
            width += rows[i].cells[column].span;
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void write_exhibit_row(const exhibit_row *row, size_t width, gc_buffer *out)
{
    static const char *const classes[] = {[EXHIBIT_UNCHECKED] = "",
                                          [EXHIBIT_RIGHT] = " class=\"right\"",
                                          [EXHIBIT_NOT_UNDERSTOOD] = " class=\"unknown\"",
                                          [EXHIBIT_WRONG] = " class=\"wrong\""};
    gc_buffer_add_text(out, row->is_text ? "<tr class=\"quiet\">" : "<tr>");
    for (const exhibit_cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        const size_t span = row->is_text && row->count == 1 ? width : cell->span;
        gc_buffer_printf(out, "<td%s", classes[cell->verdict]);
        if (span > 1)
            gc_buffer_printf(out, " colspan=\"%zu\"", span);
        html_write(out, cell->remark ? "><mark>" : ">", cell->text, cell->remark ? "</mark>" : "");
        if (cell->remark)
            html_write(out, "<small>", cell->remark, "</small>");
        gc_buffer_add_text(out, "</td>");
    }
    gc_buffer_add_text(out, "</tr>\n");
}

static void write_exhibit(const gc_buffer *exhibit, gc_buffer *out)
{
    const exhibit_row *rows = GC_ITEMS(*exhibit, exhibit_row);
    const size_t count = GC_ITEM_COUNT(*exhibit, exhibit_row);
    if (!count)
        return;
    gc_buffer_add_text(
        out, "<h2>The document</h2>\n<p class=\"quiet\">A wrong figure has \u2717 and the reason, "
             "one that was not understood "
             "has ?, and one that matches has \u2713. Other cells are not checked.</p>\n");
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].starts_table) {
            width = table_width(rows + i, count - i);
            gc_buffer_add_text(out,
                               "<div class=\"scroll\" tabindex=\"0\"><table class=\"document\">\n");
        }
        write_exhibit_row(&rows[i], width, out);
        if (i + 1 == count || rows[i + 1].starts_table)
            gc_buffer_add_text(out, "</table></div>\n");
    }
    gc_buffer_add_text(out, "<h2>Every figure</h2>\n");
}

static void write_notes(const gc_buffer *notes, gc_buffer *out)
{
    gc_buffer_add_text(out, notes->size ? "<h2>Notes</h2>\n<ul>\n" : "");
    for (const char *note = NULL; (note = report_next_item(notes, note)) != NULL;)
        html_write(out, "<li>", note, "</li>\n");
    gc_buffer_add_text(out, notes->size ? "</ul>\n" : "");
}

static void write_working(const char *working, bool is_open, gc_buffer *out)
{
    if (!working[0])
        return;
    gc_buffer_printf(out,
                     "<details%s><summary>How it was worked out</summary>\n<pre class=\"scroll\" "
                     "tabindex=\"0\">",
                     is_open ? " open" : "");
    GC_SCOPED_BUFFER(line);
    for (; *working; working += line.size + (working[line.size] == '\n')) {
        line.size = 0;
        gc_buffer_add(&line, working, strcspn(working, "\n"));
        out->failed |= line.failed;
        if (line.failed)
            return;
        html_write(out, "", gc_buffer_text(&line), "\n");
    }
    gc_buffer_add_text(out, "</pre></details>\n");
}

static void write_sources(const gc_buffer *sources, gc_buffer *out)
{
    gc_buffer_add_text(out, sources->size ? "<h2>Sources</h2>\n<dl>\n" : "");
    bool is_key = true;
    for (const char *text = NULL; (text = report_next_item(sources, text)) != NULL;
         is_key = !is_key)
        html_write(out, is_key ? "<dt>" : "<dd>", text, is_key ? "</dt>" : "</dd>\n");
    gc_buffer_add_text(out, sources->size ? "</dl>\n" : "");
}

static void end_page(report_writer *writer)
{
    report_story *story = &writer->story;
    gc_buffer *out = writer->out;
    write_head(story, out);
    if (story->plot) {
        gc_buffer_add_text(out, "<figure>\n");
        plot_write_svg(story->plot, SVG_WIDE, out);
        plot_write_svg(story->plot, SVG_NARROW, out);
        gc_buffer_add_text(out, "</figure>\n");
    }
    write_exhibit(story->exhibit, out);
    html_write_table(writer);
    write_working(story->working, story->shows_working, out);
    write_notes(&story->notes, out);
    write_sources(&story->sources, out);
    gc_buffer_printf(out,
                     "<p class=\"quiet\">Written by gpucalc " PACKAGE_VERSION
                     ".</p>\n</main>\n<script>\n%s</script>\n</body>\n</html>\n",
                     html_script);
}

const report_writer_methods report_html_methods = {html_begin_table, html_add_row, end_page,
                                                   html_release_table};
