/* Plots in plain ASCII, which survives any terminal, log and locale. */
#include "report/plot.h"

#include "rows/text.h"

#include <math.h>
#include <string.h>

enum { ROWS = 20, LABEL_WIDTH = 8, COLUMNS = TEXT_WIDTH - LABEL_WIDTH - 3 };

typedef struct {
    plot_frame frame;
    int rows;                  /* fewer where there are several panels */
    char cells[ROWS][COLUMNS]; /* row 0 is the bottom */
} text_canvas;

typedef struct {
    int column, row;
} text_place;

static int nearest_cell(const plot_scale *scale, double value, int count)
{
    return (int)lround(fmin(1, fmax(0, plot_position(scale, value))) * (count - 1));
}

static text_place place_of(const text_canvas *canvas, plot_point point)
{
    return (text_place){nearest_cell(&canvas->frame.x, point.x, COLUMNS),
                        nearest_cell(&canvas->frame.y, point.y, canvas->rows)};
}

static char letter_of(const plot_series *series, const plot_mark *mark)
{
    return (char)((mark->is_kernel ? 'a' : 'A') + series->hue % 26);
}

/* A marked line is known by the letter on its mark, so its strokes can show direction instead. */
static char glyph_of(const plot_figure *plot, size_t index)
{
    static const char glyphs[] = "*o+x#%@&$=~^";
    const plot_series *series = &plot->series[index];
    if (series->marks.size)
        return letter_of(series, GC_ITEMS(series->marks, plot_mark));
    if (series->stroke == PLOT_DASHED)
        return '.';
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += plot->series[i].stroke != PLOT_DASHED;
    return glyphs[earlier % (sizeof glyphs - 1)];
}

static void draw_segment(text_canvas *canvas, text_place from, text_place to, char glyph)
{
    const int across = to.column - from.column;
    const int up = to.row - from.row;
    const int steps = (int)fmax(1, fmax(fabs((double)across), fabs((double)up)));
    for (int step = 0; step <= steps; step++) {
        const double part = (double)step / steps;
        canvas->cells[from.row + lround(part * up)][from.column + lround(part * across)] = glyph;
    }
}

static void draw_series(text_canvas *canvas, const plot_series *series, char glyph)
{
    const plot_point *points = GC_ITEMS(series->points, plot_point);
    for (size_t i = 0; i < GC_ITEM_COUNT(series->points, plot_point); i++) {
        const text_place to = place_of(canvas, points[i]);
        const text_place from =
            i && series->stroke != PLOT_DOTS ? place_of(canvas, points[i - 1]) : to;
        const bool by_direction = series->marks.size && series->stroke != PLOT_DOTS;
        draw_segment(canvas, from, to,
                     (char)(!by_direction              ? glyph
                            : from.row == to.row       ? '-'
                            : from.column == to.column ? '|'
                                                       : '/'));
    }
}

static bool is_free(char cell)
{
    return cell == ' ' || cell == '-' || cell == '/' || cell == '|' || cell == '.';
}

typedef struct {
    text_place place;
    const char *text;
} drawn_mark;

/* Marks that fall on one cell stand side by side. The text goes after the letter if there is room;
 * the legend or the table has it in any case. */
static void draw_marks(text_canvas *canvas, const plot_figure *plot)
{
    GC_SCOPED_BUFFER(drawn);
    for (const plot_series *series = plot->series; series < plot->series + plot->count; series++) {
        for (size_t i = 0; i < GC_ITEM_COUNT(series->marks, plot_mark); i++) {
            const plot_mark *mark = &GC_ITEMS(series->marks, plot_mark)[i];
            text_place place = place_of(canvas, mark->at);
            while (place.column + 1 < COLUMNS && !is_free(canvas->cells[place.row][place.column]))
                place.column++;
            canvas->cells[place.row][place.column] = letter_of(series, mark);
            gc_buffer_add(&drawn, &(drawn_mark){place, mark->text.text}, sizeof(drawn_mark));
        }
    }
    for (size_t i = 0; i < GC_ITEM_COUNT(drawn, drawn_mark); i++) {
        const drawn_mark mark = GC_ITEMS(drawn, drawn_mark)[i];
        GC_SCOPED_BUFFER(safe);
        text_escape(&safe, mark.text, TEXT_FOR_TERMINAL);
        char *start = &canvas->cells[mark.place.row][mark.place.column];
        bool fits = safe.size && (size_t)mark.place.column + safe.size + 2 < COLUMNS;
        for (size_t at = 1; fits && at <= safe.size + 2; at++)
            fits = is_free(start[at]);
        for (size_t at = 0; fits && at < safe.size + 2; at++)
            start[at + 1] = (char)(at == 0 || at > safe.size ? ' ' : safe.bytes[at - 1]);
    }
}

static void add_trimmed_line(gc_buffer *out, const char *line, size_t size)
{
    while (size && line[size - 1] == ' ')
        size--;
    gc_buffer_add(out, line, size);
    gc_buffer_add_byte(out, '\n');
}

static void write_rows(const text_canvas *canvas, gc_buffer *out)
{
    const plot_scale *scale = &canvas->frame.y;
    for (int row = canvas->rows - 1; row >= 0; row--) {
        gc_number_text label = {""};
        for (size_t i = 0; i < scale->tick_count; i++)
            if (nearest_cell(scale, scale->ticks[i], canvas->rows) == row)
                label = plot_tick_text(scale->ticks[i]);
        gc_buffer_printf(out, "%*s %c", LABEL_WIDTH, label.text, label.text[0] ? '+' : '|');
        add_trimmed_line(out, canvas->cells[row], COLUMNS);
    }
}

static void write_x_axis(const plot_scale *scale, gc_buffer *out)
{
    enum { LEFT = LABEL_WIDTH + 2 };
    char rule[COLUMNS];
    char labels[TEXT_WIDTH];
    memset(rule, '-', sizeof rule);
    memset(labels, ' ', sizeof labels);
    size_t free_from = 0;
    for (size_t i = 0; i < scale->tick_count; i++) {
        const size_t column = (size_t)nearest_cell(scale, scale->ticks[i], COLUMNS);
        const gc_number_text label = plot_tick_text(scale->ticks[i]);
        const size_t size = strlen(label.text);
        size_t start = LEFT + column - size / 2;
        if (start + size > TEXT_WIDTH)
            start = TEXT_WIDTH - size;
        if (start < free_from)
            continue;
        rule[column] = '+';
        memcpy(labels + start, label.text, size);
        free_from = start + size + 1;
    }
    gc_buffer_printf(out, "%*s+%.*s\n", LEFT - 1, "", COLUMNS, rule);
    add_trimmed_line(out, labels, sizeof labels);
}

static void write_panel(const plot_figure *plot, int rows, gc_buffer *out)
{
    text_canvas canvas = {.frame = plot_frame_of(plot), .rows = rows};
    memset(canvas.cells, ' ', sizeof canvas.cells);
    /* Dashed lines are references, so they go underneath. */
    for (int dashed = 1; dashed >= 0; dashed--)
        for (size_t i = 0; i < plot->count; i++)
            if ((plot->series[i].stroke == PLOT_DASHED) == dashed &&
                !(plot->series[i].marks.size && plot->series[i].stroke == PLOT_DOTS))
                draw_series(&canvas, &plot->series[i], glyph_of(plot, i));
    draw_marks(&canvas, plot);
    text_wrap(out, "", 2, plot->y.label);
    write_rows(&canvas, out);
    write_x_axis(&canvas.frame.x, out);
    text_wrap(out, "", TEXT_WIDTH / 3, plot->x.label);
}

static void write_bars(const plot_figure *plot, gc_buffer *out)
{
    enum { NAME_WIDTH = 26, LONGEST = 32 };
    const plot_bar *bars = GC_ITEMS(plot->bars, plot_bar);
    double longest = 0;
    for (size_t i = 0; i < GC_ITEM_COUNT(plot->bars, plot_bar); i++) {
        if (!i || bars[i].heading != bars[i - 1].heading) {
            longest = plot_longest_bar(plot, i);
            text_wrap(out, "", 2, bars[i].heading);
        }
        GC_SCOPED_BUFFER(name);
        GC_SCOPED_BUFFER(bar);
        gc_buffer_printf(&name, "    %s", bars[i].name);
        gc_buffer_repeat(
            &bar, '#', isnan(bars[i].value) ? 0 : (size_t)ceil(LONGEST * bars[i].value / longest));
        text_wrapf(out, gc_buffer_text(&name), NAME_WIDTH, "%s %s", gc_buffer_text(&bar),
                   bars[i].text.text);
    }
}

void plot_write_text(plot_figure *plot, gc_buffer *out)
{
    text_wrap(out, "", 0, plot->title);
    write_bars(plot, out);
    for (const plot_figure *panel = plot; panel && !plot->bars.size; panel = panel->below)
        write_panel(panel, plot->below ? ROWS / 2 : ROWS, out);
    for (size_t i = 0; i < plot->count; i++) {
        const char key[] = {' ', ' ', glyph_of(plot, i), '\0'};
        if (plot->series[i].label.size)
            text_wrap(out, key, 5, gc_buffer_text(&plot->series[i].label));
    }
}
