#include "rows/plot.h"

#include <math.h>
#include <stdio.h>

gc_status plot_check_size(plot_figure *plot, double lines, double points, gc_error *error)
{
    plot->is_overfull |= lines > PLOT_MOST_SERIES || points > PLOT_MOST_POINTS;
    if (!plot->is_overfull || plot->is_optional)
        return GC_OK;
    if (lines > PLOT_MOST_SERIES)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "a plot holds at most %d lines; name fewer GPUs, types or sizes",
                       PLOT_MOST_SERIES);
    return GC_FAIL(error, GC_ERR_LIMIT, "a plot holds at most %d points; use a larger step",
                   PLOT_MOST_POINTS);
}

gc_status plot_add_series(plot_figure *plot, plot_stroke stroke, size_t hue, plot_series **series,
                          gc_error *error)
{
    GC_TRY(plot_check_size(plot, (double)plot->count + 1, 0, error));
    *series = &plot->series[plot->is_overfull ? PLOT_MOST_SERIES : plot->count++];
    (*series)->label.size = 0;
    (*series)->stroke = stroke;
    (*series)->hue = hue;
    return GC_OK;
}

static bool can_show(plot_axis axis, double value)
{
    return isfinite(value) && (!axis.logarithmic || value > 0);
}

static bool admits(plot_figure *plot, plot_point point)
{
    const bool shows = can_show(plot->x, point.x) && can_show(plot->y, point.y);
    plot->lost_points += !shows && !isnan(point.x) && !isnan(point.y);
    return shows && !plot->is_overfull;
}

gc_status plot_add_point(plot_figure *plot, plot_series *series, plot_point point, gc_error *error)
{
    if (!admits(plot, point))
        return GC_OK;
    GC_TRY(plot_check_size(plot, 0, (double)++plot->point_count, error));
    gc_buffer_add(&series->points, &point, sizeof point);
    return series->points.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

gc_status plot_add_step(plot_figure *plot, plot_series *series, plot_point point, gc_error *error)
{
    const size_t count = GC_ITEM_COUNT(series->points, plot_point);
    if (count && can_show(plot->y, point.y) && !plot->is_overfull) {
        const plot_point last = GC_ITEMS(series->points, plot_point)[count - 1];
        gc_buffer_add(&series->points, &(plot_point){last.x, point.y},
                      last.y != point.y ? sizeof point : 0);
    }
    return plot_add_point(plot, series, point, error);
}

gc_status plot_add_mark(plot_figure *plot, plot_series *series, plot_mark mark, gc_error *error)
{
    gc_buffer_add(&series->marks, &mark, admits(plot, mark.at) ? sizeof mark : 0);
    return series->marks.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

bool plot_is_empty(const plot_figure *plot)
{
    return !plot->point_count && !plot->bars.size;
}

plot_footnote plot_footnote_of(const plot_figure *plot)
{
    plot_footnote note = {""};
    const bool is_one = plot->lost_points == 1;
    if (plot->lost_points)
        snprintf(note.text, sizeof note.text,
                 "%zu point%s not drawn, since a logarithmic axis cannot show a value that is "
                 "zero, infinite or not known.",
                 plot->lost_points, is_one ? " is" : "s are");
    return note;
}

void plot_free(plot_figure *plot)
{
    for (; plot; plot = plot->below) {
        for (size_t i = 0; i < GC_COUNT(plot->series); i++) {
            gc_buffer_free(&plot->series[i].label);
            gc_buffer_free(&plot->series[i].points);
            gc_buffer_free(&plot->series[i].marks);
        }
        gc_buffer_free(&plot->bars);
        plot->count = 0;
    }
}
