/* Panels of lines and dots, with their axes, labels and legend. */
#include "report/svg/canvas.h"
#include "report/svg/room.h"

#include <math.h>
#include <string.h>

enum { WHOLE_RADIUS_PX = 36, FEW_DOTS = 40 };

typedef struct {
    svg_canvas *canvas;
    plot_figure *plot;
    plot_frame frame;
    svg_room room;
    size_t lost_labels;
} svg_panel;

static plot_point pixel_of(const svg_panel *panel, plot_point point)
{
    const svg_box *box = &panel->room.box;
    return (plot_point){
        box->left + (box->right - box->left) * plot_position(&panel->frame.x, point.x),
        box->bottom - (box->bottom - box->top) * plot_position(&panel->frame.y, point.y)};
}

static double tick_width(const svg_canvas *canvas, double value)
{
    const gc_number_text text = plot_tick_text(value);
    return svg_text_width(canvas->font, text.text, strlen(text.text));
}

/* From the top or the left edge, with gaps for the labels. */
static void write_grid_line(const svg_panel *panel, plot_point from, bool is_upright,
                            gc_buffer *out)
{
    const int32_t length = is_upright ? panel->room.rows : panel->room.columns;
    gc_buffer_add_text(out, "<path class=\"grid\" d=\"");
    for (int32_t start = 0, end = 0; end <= length; end++) {
        const plot_point at = {from.x + (is_upright ? 0 : end), from.y + (is_upright ? end : 0)};
        if (end < length && svg_room_at(&panel->room, at) != ROOM_LABEL)
            continue;
        if (end > start)
            gc_buffer_printf(out, "M%.1f %.1f%c%d", from.x + (is_upright ? 0 : start),
                             from.y + (is_upright ? start : 0), is_upright ? 'v' : 'h',
                             end - start);
        start = end + 1;
    }
    gc_buffer_add_text(out, "\"/>\n");
}

/* A tick whose number would touch the one before is left out. */
static void write_axes(const svg_panel *panel)
{
    svg_canvas *canvas = panel->canvas;
    const plot_frame *frame = &panel->frame;
    const svg_box box = panel->room.box;
    double free_from = 0;
    for (size_t i = 0; i < frame->x.tick_count; i++) {
        const double x = pixel_of(panel, (plot_point){frame->x.ticks[i], frame->y.low}).x;
        const double half = tick_width(canvas, frame->x.ticks[i]) / 2;
        if (x - half < free_from || x + half > canvas->width)
            continue;
        free_from = x + half + 6;
        write_grid_line(panel, (plot_point){x, box.top}, true, &canvas->body);
        svg_write_text(canvas, (plot_point){x, box.bottom + 21}, canvas->font,
                       "text-anchor=\"middle\"", plot_tick_text(frame->x.ticks[i]).text);
    }
    free_from = INFINITY;
    for (size_t i = 0; i < frame->y.tick_count; i++) {
        const double y = pixel_of(panel, (plot_point){frame->x.low, frame->y.ticks[i]}).y;
        if (y > free_from)
            continue;
        free_from = y - 1.3 * canvas->font.size;
        write_grid_line(panel, (plot_point){box.left, y}, false, &canvas->body);
        svg_write_text(canvas, (plot_point){box.left - 8, y + 4}, canvas->font,
                       "text-anchor=\"end\"", plot_tick_text(frame->y.ticks[i]).text);
    }
    gc_buffer_printf(&canvas->body,
                     "<path fill=\"none\" stroke=\"currentColor\" d=\"M%.0f %.0fV%.0fH%.0f\"/>\n",
                     box.left, box.top, box.bottom, box.right);
    svg_write_text(canvas, (plot_point){(box.left + box.right) / 2, box.bottom + 41}, canvas->font,
                   "text-anchor=\"middle\"", panel->plot->x.label);
    svg_write_text(canvas, (plot_point){-(box.top + box.bottom) / 2, SVG_MARGIN + 6}, canvas->font,
                   "text-anchor=\"middle\" transform=\"rotate(-90)\"", panel->plot->y.label);
}

/* Once the hues run out, a dash pattern tells the lines apart. */
static void start_path(gc_buffer *out, const plot_series *series)
{
    static const char *const dashes_by_round[] = {"none", "7 5", "2 5"};
    static const char *const widths[] = {
        [PLOT_LINE] = "2.2", [PLOT_DASHED] = "1.2", [PLOT_DOTS] = "4"};
    const bool has_few_dots =
        series->stroke == PLOT_DOTS && GC_ITEM_COUNT(series->points, plot_point) <= FEW_DOTS;
    const char *dashes = dashes_by_round[series->hue / SVG_HUES % GC_COUNT(dashes_by_round)];
    gc_buffer_printf(
        out,
        "<path class=\"hue%zu\" fill=\"none\" stroke=\"currentColor\" stroke-linecap=\"round\" "
        "stroke-linejoin=\"round\" stroke-width=\"%s\" stroke-dasharray=\"%s\" d=\"",
        series->hue % SVG_HUES, has_few_dots ? "7" : widths[series->stroke],
        series->stroke == PLOT_DOTS     ? "none"
        : series->stroke == PLOT_DASHED ? "5 5"
                                        : dashes);
}

/* Points too near to tell apart are skipped, but not the foot of a riser. */
static void write_points(svg_panel *panel, const plot_series *series)
{
    const double invisible_px = 0.4;
    gc_buffer *out = &panel->canvas->body;
    const plot_point *points = GC_ITEMS(series->points, plot_point);
    const size_t count = GC_ITEM_COUNT(series->points, plot_point);
    const bool alone = series->stroke == PLOT_DOTS || count == 1;
    plot_point previous = {-1, -1};
    if (!count)
        return;
    start_path(out, series);
    for (size_t i = 0; i < count; i++) {
        const plot_point at = pixel_of(panel, points[i]);
        const bool starts_riser = !alone && i + 1 < count && points[i + 1].x == points[i].x &&
                                  fabs(pixel_of(panel, points[i + 1]).y - at.y) >= invisible_px;
        if (hypot(at.x - previous.x, at.y - previous.y) < invisible_px && !starts_riser)
            continue;
        gc_buffer_printf(out, "%c%.1f %.1f%s", alone || i == 0 ? 'M' : 'L', at.x, at.y,
                         alone ? "h0" : "");
        svg_room_take_line(&panel->room, alone || i == 0 ? at : previous, at);
        previous = at;
    }
    gc_buffer_add_text(out, "\"/>\n");
}

static void write_sign(gc_buffer *out, const plot_series *series, const plot_mark *mark,
                       plot_point at, double weight)
{
    if (weight > 0)
        gc_buffer_printf(out,
                         "<circle class=\"hue%zu\" fill=\"currentColor\" fill-opacity=\"0.35\" "
                         "cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>\n",
                         series->hue % SVG_HUES, at.x, at.y, WHOLE_RADIUS_PX * sqrt(weight));
    else if (mark->is_kernel)
        gc_buffer_printf(
            out,
            "<path class=\"hue%zu\" fill=\"currentColor\" d=\"M%.1f %.1fl6 6l-6 6l-6 -6z\"/>\n",
            series->hue % SVG_HUES, at.x, at.y - 6);
    else
        gc_buffer_printf(
            out,
            "<circle class=\"hue%zu\" fill=\"currentColor\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/>\n",
            series->hue % SVG_HUES, at.x, at.y);
}

static void write_signs(svg_panel *panel, const plot_series *series)
{
    for (size_t i = 0; i < GC_ITEM_COUNT(series->marks, plot_mark); i++) {
        const plot_mark *mark = &GC_ITEMS(series->marks, plot_mark)[i];
        write_sign(&panel->canvas->body, series, mark, pixel_of(panel, mark->at), series->weight);
        svg_room_take_sign(&panel->room, pixel_of(panel, mark->at), 4);
    }
}

typedef struct {
    const char *text; /* NULL once it is written */
    plot_point at;
    size_t hue;
} svg_label;

static bool write_label(svg_panel *panel, const svg_label *label, size_t distance)
{
    svg_canvas *canvas = panel->canvas;
    const svg_font font = {canvas->font.size - 1, true};
    const plot_point at = label->at;
    const plot_point size = {svg_text_width(font, label->text, strlen(label->text)),
                             1.25 * font.size};
    svg_place place;
    if (!svg_room_place(&panel->room, at, size, distance, &place))
        return false;
    gc_buffer_printf(&canvas->body, "<g class=\"hue%zu\">\n", label->hue % SVG_HUES);
    if (place.needs_leader)
        gc_buffer_printf(
            &canvas->body,
            "<path stroke=\"currentColor\" stroke-width=\"0.7\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n",
            at.x, at.y, place.leader_end.x, place.leader_end.y);
    /* A narrower font leaves its slack on the side away from the mark. */
    const bool is_left = place.box.right <= at.x;
    const bool is_right = place.box.left >= at.x;
    svg_write_text(canvas,
                   (plot_point){place.box.left + (is_left    ? size.x
                                                  : is_right ? 0
                                                             : size.x / 2),
                                place.box.top + font.size},
                   font,
                   is_left    ? "text-anchor=\"end\""
                   : is_right ? ""
                              : "text-anchor=\"middle\"",
                   label->text);
    gc_buffer_add_text(&canvas->body, "</g>\n");
    return true;
}

/* Every label tries a near place before any takes a far one. One that repeats another at the same
 * point is left out; one without room is counted. */
static void write_labels(svg_panel *panel)
{
    GC_SCOPED_BUFFER(labels);
    for (size_t each = panel->plot->count; each-- > 0;) {
        const plot_series *series = &panel->plot->series[each];
        for (size_t i = 0; i < GC_ITEM_COUNT(series->marks, plot_mark); i++) {
            const plot_mark *mark = &GC_ITEMS(series->marks, plot_mark)[i];
            const svg_label label = {mark->text.text, pixel_of(panel, mark->at), series->hue};
            bool is_new = label.text[0] != '\0';
            for (size_t other = 0; other < GC_ITEM_COUNT(labels, svg_label) && is_new; other++) {
                const svg_label *earlier = &GC_ITEMS(labels, svg_label)[other];
                is_new = strcmp(earlier->text, label.text) != 0 ||
                         hypot(earlier->at.x - label.at.x, earlier->at.y - label.at.y) > 1;
            }
            gc_buffer_add(&labels, &label, is_new ? sizeof label : 0);
        }
    }
    for (size_t distance = 0; distance < SVG_DISTANCES; distance++) {
        for (size_t i = 0; i < GC_ITEM_COUNT(labels, svg_label); i++) {
            svg_label *label = &GC_ITEMS(labels, svg_label)[i];
            if (label->text && write_label(panel, label, distance))
                label->text = NULL;
        }
    }
    for (size_t i = 0; i < GC_ITEM_COUNT(labels, svg_label); i++)
        panel->lost_labels += GC_ITEMS(labels, svg_label)[i].text != NULL;
    panel->canvas->body.failed |= labels.failed;
}

/* The grid goes underneath, but only the labels tell where it has gaps. Returns how many labels
 * found no room. */
static size_t write_panel(svg_canvas *canvas, plot_figure *plot, double height)
{
    svg_canvas above = {.width = canvas->width, .font = canvas->font};
    svg_panel panel = {&above, plot, .frame = plot_frame_of(plot)};
    double widest_tick = 0;
    for (size_t i = 0; i < panel.frame.y.tick_count; i++)
        widest_tick = fmax(widest_tick, tick_width(canvas, panel.frame.y.ticks[i]));
    const double top = ceil(canvas->bottom) + 14;
    const svg_box box = {ceil(SVG_MARGIN + 24 + fmax(widest_tick, tick_width(canvas, 100))), top,
                         canvas->width - 2.5 * SVG_MARGIN, top + height};
    if (!svg_room_open(&panel.room, box)) {
        canvas->body.failed = true;
        return 0;
    }
    for (size_t i = 0; i < plot->count; i++)
        write_points(&panel, &plot->series[i]);
    for (size_t i = 0; i < plot->count; i++)
        write_signs(&panel, &plot->series[i]);
    write_labels(&panel);
    panel.canvas = canvas;
    write_axes(&panel);
    gc_buffer_add(&canvas->body, above.body.bytes, above.body.size);
    canvas->body.failed |= above.body.failed;
    canvas->bottom = box.bottom + 50;
    gc_buffer_free(&above.body);
    svg_room_close(&panel.room);
    return panel.lost_labels;
}

static void write_legend_entry(svg_canvas *canvas, plot_series *series)
{
    const plot_point middle = {SVG_MARGIN + 16, canvas->bottom + 0.7 * canvas->font.size + 1};
    start_path(&canvas->body, series);
    gc_buffer_printf(&canvas->body,
                     series->stroke == PLOT_DOTS ? "M%.0f %.0fh0\"/>\n"
                                                 : "M%.0f %.0fm-14 0h28\"/>\n",
                     middle.x, middle.y);
    if (series->marks.size && !(series->weight > 0))
        write_sign(&canvas->body, series, GC_ITEMS(series->marks, plot_mark), middle, 0);
    canvas->bottom += 1;
    svg_write_paragraph(canvas, middle.x + 22, canvas->font, gc_buffer_text(&series->label));
}

void plot_write_svg(plot_figure *plot, svg_use use, gc_buffer *out)
{
    const bool is_narrow = use == SVG_NARROW;
    svg_canvas canvas = {
        .width = is_narrow ? 360 : 800, .bottom = SVG_MARGIN, .font.size = is_narrow ? 12 : 13};
    svg_write_paragraph(&canvas, SVG_MARGIN, (svg_font){canvas.font.size + 2, true}, plot->title);
    svg_write_bars(&canvas, plot);
    size_t lost_labels = 0;
    for (plot_figure *panel = plot; panel && !plot->bars.size; panel = panel->below)
        lost_labels += write_panel(&canvas, panel, plot->below ? 170 : is_narrow ? 300 : 380);
    for (size_t i = 0; i < plot->count; i++)
        if (plot->series[i].label.size)
            write_legend_entry(&canvas, &plot->series[i]);
    if (lost_labels)
        svg_write_paragraph(&canvas, SVG_MARGIN, canvas.font,
                            "Some marks have no room for a label; the table has their values.");
    svg_write_paragraph(&canvas, SVG_MARGIN, canvas.font, plot_footnote_of(plot).text);
    svg_finish(&canvas, plot->title, use, out);
}
