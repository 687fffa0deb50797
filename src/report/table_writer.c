/* The table for a person. Rows are laid out a page at a time, so memory stays constant; the header
 * is repeated only if a later page needs another layout. */
#include "report/writer.h"

#include "base/unicode.h"
#include "rows/text.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 64 * 1024, GAP = 2, WIDEST_CELL = 58 };

typedef struct {
    size_t width;
    size_t first_offset; /* of the page's first cell */
    bool numeric;
    bool filled;
    bool varies;
    bool in_caption;
    bool shown;
    bool left_out;
    bool in_panel;
} column_layout;

typedef struct {
    gc_buffer page; /* escaped cells, each terminated, row after row */
    size_t page_rows;
    gc_buffer header, previous_header;
    column_layout columns[];
} table;

static gc_number_text heading_line(const char *heading, int line)
{
    const char *newline = strchr(heading, '\n');
    const char *start = newline && line == 1 ? newline + 1 : heading;
    size_t size = newline && line == 0 ? (size_t)(newline - heading) : strlen(start);
    if (!newline && line == 0)
        size = 0;
    gc_number_text cut = {""};
    memcpy(cut.text, start, size < WIDEST_CELL ? size : WIDEST_CELL);
    return cut;
}

/* Appends escaped text, cut to WIDEST_CELL, and returns its width. */
static size_t add_fitted(gc_buffer *out, const char *text)
{
    const size_t start = out->size;
    text_escape(out, text, TEXT_FOR_TERMINAL);
    const char *added = gc_buffer_text(out) + start;
    const size_t width = gc_text_width(added, out->size - start);
    if (width <= WIDEST_CELL)
        return width;
    size_t kept = WIDEST_CELL - 3;
    while (((uint8_t)added[kept] & 0xc0) == 0x80)
        kept--;
    out->size = start + kept;
    gc_buffer_add_text(out, "...");
    return gc_text_width(gc_buffer_text(out) + start, out->size - start);
}

static const char *heading_of(const row_column *column)
{
    return column->heading ? column->heading : column->name;
}

static void begin_table(report_writer *writer)
{
    table *state = calloc(1, sizeof *state + writer->count * sizeof(column_layout));
    writer->state = state;
    writer->out->failed |= !state;
    for (size_t column = 0; state && column < writer->count; column++) {
        for (int line = 0; line < 2; line++) {
            const size_t width = add_fitted(
                &state->header, heading_line(heading_of(&writer->columns[column]), line).text);
            if (width > state->columns[column].width)
                state->columns[column].width = width;
            state->header.size = 0;
        }
    }
}

static size_t shown_width(const report_writer *writer, const table *state)
{
    size_t width = 0;
    for (size_t column = 0; column < writer->count; column++)
        if (state->columns[column].shown)
            width += state->columns[column].width + (width ? GAP : 0);
    return width;
}

static void leave_out(const report_writer *writer, table *state, row_role role)
{
    size_t width = shown_width(writer, state);
    for (size_t column = writer->count; column-- > 0 && width > TEXT_WIDTH;) {
        if (state->columns[column].shown && writer->columns[column].role == role) {
            state->columns[column].shown = false;
            state->columns[column].left_out = state->page_rows > 0;
            width -= state->columns[column].width + GAP;
        }
    }
}

/* Columns that the user chose all stay. */
static void choose_columns(const report_writer *writer, table *state)
{
    const bool chosen = writer->view.columns != NULL;
    for (size_t column = 0; column < writer->count; column++) {
        column_layout *layout = &state->columns[column];
        const row_role role = writer->columns[column].role;
        layout->in_caption = !chosen && (role == ROLE_CONTEXT || role == ROLE_SHARED) &&
                             layout->filled && !layout->varies;
        layout->shown = chosen || !state->page_rows || (layout->filled && !layout->in_caption);
    }
    if (!chosen) {
        leave_out(writer, state, ROLE_OPTIONAL);
        leave_out(writer, state, ROLE_DETAIL);
    }
}

static bool is_key(const report_writer *writer, size_t column)
{
    const row_role role = writer->columns[column].role;
    return role == ROLE_KEY || role == ROLE_CONTEXT;
}

/* Marks the keys, and from `next` on the other columns that fit beside them; returns the first
 * column left for the next panel. */
static size_t choose_panel(const report_writer *writer, table *state, size_t next)
{
    size_t width = 0;
    for (size_t column = 0; column < writer->count; column++) {
        column_layout *layout = &state->columns[column];
        layout->in_panel = layout->shown && (is_key(writer, column) || writer->view.columns);
        width += layout->in_panel ? layout->width + GAP : 0;
    }
    for (bool has_own = false; next < writer->count; next++) {
        column_layout *layout = &state->columns[next];
        if (!layout->shown || layout->in_panel)
            continue;
        const bool accompanied =
            next + 1 < writer->count && writer->columns[next + 1].role == ROLE_COMPANION;
        const size_t needed = layout->width + (accompanied ? GAP + layout[1].width : 0);
        if (has_own && width + needed > TEXT_WIDTH)
            break;
        layout->in_panel = has_own = true;
        width += layout->width + GAP;
    }
    return next;
}

static void add_aligned(gc_buffer *out, const char *text, const column_layout *layout)
{
    const size_t width = gc_text_width(text, strlen(text));
    const size_t padding = layout->width > width ? layout->width - width : 0;
    gc_buffer_repeat(out, ' ', layout->numeric ? padding : 0);
    gc_buffer_add_text(out, text);
    gc_buffer_repeat(out, ' ', (layout->numeric ? 0 : padding) + GAP);
}

static void end_line(gc_buffer *out, size_t line_start)
{
    while (out->size > line_start && out->bytes[out->size - 1] == ' ')
        out->size--;
    if (out->size > line_start)
        gc_buffer_add_byte(out, '\n');
}

static void add_caption(const report_writer *writer, table *state)
{
    GC_SCOPED_BUFFER(caption);
    for (size_t column = 0; column < writer->count; column++) {
        const column_layout *layout = &state->columns[column];
        if (!layout->in_caption)
            continue;
        const row_column *described = &writer->columns[column];
        const bool self_explaining = described->flag_words || (column == 0 && !layout->numeric);
        gc_buffer_printf(&caption, "%s%s%s%s", caption.size ? ", " : "",
                         self_explaining ? "" : described->name, self_explaining ? "" : " ",
                         state->page.bytes + layout->first_offset);
    }
    if (caption.size) {
        text_wrap(&state->header, "", 0, gc_buffer_text(&caption));
        gc_buffer_add_byte(&state->header, '\n');
    }
}

static void add_headings(const report_writer *writer, table *state)
{
    GC_SCOPED_BUFFER(safe);
    for (int line = 0; line < 2; line++) {
        const size_t line_start = state->header.size;
        for (size_t column = 0; column < writer->count; column++) {
            if (!state->columns[column].in_panel)
                continue;
            safe.size = 0;
            add_fitted(&safe, heading_line(heading_of(&writer->columns[column]), line).text);
            add_aligned(&state->header, gc_buffer_text(&safe), &state->columns[column]);
        }
        end_line(&state->header, line_start);
    }
}

static void write_header_if_new(const report_writer *writer, table *state)
{
    const char *header = gc_buffer_text(&state->header);
    if (strcmp(header, gc_buffer_text(&state->previous_header)) != 0) {
        gc_buffer_printf(writer->out, "%s%s", state->previous_header.size ? "\n" : "", header);
        state->previous_header.size = 0;
        gc_buffer_add_text(&state->previous_header, header);
    }
    state->header.size = 0;
}

static void write_rows(const report_writer *writer, const table *state)
{
    const char *cell = state->page.bytes;
    for (size_t row = 0; row < state->page_rows; row++) {
        const size_t line_start = writer->out->size;
        for (size_t column = 0; column < writer->count; column++, cell += strlen(cell) + 1)
            if (state->columns[column].in_panel)
                add_aligned(writer->out, cell[0] ? cell : "-", &state->columns[column]);
        end_line(writer->out, line_start);
    }
}

static void write_page(const report_writer *writer, table *state)
{
    choose_columns(writer, state);
    add_caption(writer, state);
    size_t next = 0;
    do {
        next = choose_panel(writer, state, next);
        add_headings(writer, state);
        write_header_if_new(writer, state);
        write_rows(writer, state);
    } while (next < writer->count);
    state->page.size = state->page_rows = 0;
}

static void add_cell(table *state, const row_column *column, const row_cell *cell,
                     column_layout *layout)
{
    gc_number_text number;
    const char *text = cell_for_people(cell, column, &number);
    const size_t offset = state->page.size;
    const size_t width = add_fitted(&state->page, text);
    gc_buffer_add_byte(&state->page, '\0');
    if (state->page.failed)
        return;
    if (!state->page_rows)
        layout->first_offset = offset;
    if (width > layout->width)
        layout->width = width;
    layout->numeric |= cell_is_number(cell);
    layout->filled |= text[0] != '\0';
    layout->varies = layout->varies || strcmp(state->page.bytes + offset,
                                              state->page.bytes + layout->first_offset) != 0;
}

static void add_table_row(report_writer *writer, const row_cell *cells)
{
    table *state = writer->state;
    if (!state)
        return;
    for (size_t column = 0; column < writer->count; column++)
        add_cell(state, &writer->columns[column], &cells[column], &state->columns[column]);
    state->page_rows++;
    writer->out->failed |= state->page.failed;
    if (state->page.size >= PAGE_BYTES && !writer->out->failed)
        write_page(writer, state);
}

static void end_table(report_writer *writer)
{
    table *state = writer->state;
    if (!state || writer->out->failed)
        return;
    if (state->page_rows || !writer->rows_written)
        write_page(writer, state);
    GC_SCOPED_BUFFER(names);
    for (size_t column = 0; column < writer->count; column++)
        if (state->columns[column].left_out)
            gc_buffer_printf(&names, "%s%.60s", names.size ? ", " : "",
                             writer->columns[column].name);
    if (names.size)
        text_wrapf(writer->out, "", 0, "(No room for %s; see --columns.)", gc_buffer_text(&names));
}

static void release_table(report_writer *writer)
{
    table *state = writer->state;
    if (!state)
        return;
    gc_buffer_free(&state->page);
    gc_buffer_free(&state->header);
    gc_buffer_free(&state->previous_header);
    free(state);
}

const report_writer_methods report_table_methods = {begin_table, add_table_row, end_table,
                                                    release_table};
