#include "command/profile/chart.h"

#include "command/paths.h"

#include <inttypes.h>

enum { MOST_NAMED_DOTS = 10 };

static bool same_pipe(gc_path a, gc_path b)
{
    return a.dtype == b.dtype && a.engine == b.engine && a.sparse == b.sparse;
}

/* Clocks differ between launches; the roof is that of the fastest, so none lies above it. */
static gc_status add_roof(const profile_dot *dots, size_t count, double lowest, double highest,
                          size_t hue, plot_figure *plot, gc_error *error)
{
    double tflops = 0;
    double tb_s = 0;
    for (size_t i = 0; i < count; i++) {
        if (same_pipe(dots[i].path, dots[0].path)) {
            tflops = fmax(tflops, dots[i].peak_tflops);
            tb_s = fmax(tb_s, dots[i].bandwidth_gb_s / 1000);
        }
    }
    plot_series *roof;
    GC_TRY(plot_add_series(plot, PLOT_LINE, hue, &roof, error));
    gc_buffer_printf(&roof->label, "%s %s: %s %s at its highest clock",
                     gc_dtype_name(dots[0].path.dtype), gc_engine_name(dots[0].path.engine),
                     text_rounded(tflops, 1).text, gc_rate_unit(dots[0].path.dtype));
    const double corners[] = {lowest, tflops / tb_s, highest};
    for (size_t i = 0; i < GC_COUNT(corners); i++)
        GC_TRY(plot_add_point(plot, roof, (plot_point){corners[i], fmin(tflops, corners[i] * tb_s)},
                              error));
    return GC_OK;
}

static gc_status add_dots(const profile_dot *dots, size_t count, bool named, size_t hue,
                          plot_figure *plot, gc_error *error)
{
    plot_series *series = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!same_pipe(dots[i].path, dots[0].path))
            continue;
        if (named || !series) {
            GC_TRY(plot_add_series(plot, PLOT_DOTS, hue, &series, error));
            gc_buffer_add_text(&series->label, named ? dots[i].name.text : "its kernels");
            if (named) {
                gc_buffer_printf(&series->label, " (%" PRId64 ")", dots[i].number);
                GC_TRY(plot_add_mark(
                    plot, series,
                    (plot_mark){dots[i].point, true, gc_number_format_whole(dots[i].number)},
                    error));
            }
        }
        GC_TRY(plot_add_point(plot, series, dots[i].point, error));
    }
    return GC_OK;
}

gc_status profile_plot(const profile_dot *dots, size_t count, plot_figure *plot, gc_error *error)
{
    if (!count)
        return plot->is_optional
                   ? GC_OK
                   : GC_FAIL(error, GC_ERR_UNKNOWN,
                             "nothing to plot: that takes FLOP and byte counters, and a known GPU");
    plot->title = "Kernels under the roof of the pipe that they used";
    plot->x = (plot_axis){"Intensity, FLOP per DRAM byte", true};
    plot->y = (plot_axis){"TFLOPS", true};
    double lowest = 1;
    double highest = 1;
    for (size_t i = 0; i < count; i++) {
        const double ridge = 1000 * dots[i].peak_tflops / dots[i].bandwidth_gb_s;
        lowest = fmin(lowest, fmin(ridge, dots[i].point.x) / 2);
        highest = fmax(highest, fmax(ridge, dots[i].point.x) * 2);
    }
    size_t firsts[GC_DTYPE_COUNT * GC_ENGINE_COUNT * 2]; /* the first launch on each pipe */
    size_t pipe_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t pipe = 0;
        while (pipe < pipe_count && !same_pipe(dots[firsts[pipe]].path, dots[i].path))
            pipe++;
        if (pipe == pipe_count)
            firsts[pipe_count++] = i;
    }
    for (size_t pipe = 0; pipe < pipe_count; pipe++)
        GC_TRY(add_roof(dots + firsts[pipe], count - firsts[pipe], lowest, highest, pipe, plot,
                        error));
    for (size_t pipe = 0; pipe < pipe_count; pipe++)
        GC_TRY(add_dots(dots + firsts[pipe], count - firsts[pipe], count <= MOST_NAMED_DOTS, pipe,
                        plot, error));
    return GC_OK;
}
