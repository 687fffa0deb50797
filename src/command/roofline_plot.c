#include "command/roofline_plot.h"

#include "command/paths.h"
#include "rows/text.h"

#include <stdio.h>

enum { MOST_MARKED = 16, MOST_LABELLED = 3, MOST_LABELLED_ROOFS = 6 };

/* Types with one rate on one GPU would hide each other, so they share a line. */
static bool same_line(const cmd_roof *a, const cmd_roof *b)
{
    return a->gpu == b->gpu && a->roofline.level == b->roofline.level &&
           a->roofline.peak.tflops == b->roofline.peak.tflops;
}

static void label_line(const cmd_roof *roofs, size_t count, gc_buffer *label)
{
    const gc_roofline *roofline = &roofs[0].roofline;
    gc_buffer_printf(label, "%s ", gc_gpu_title(roofs[0].gpu));
    for (size_t i = 0; i < count; i++)
        if (same_line(&roofs[0], &roofs[i]))
            gc_buffer_printf(label, "%s%s", i ? ", " : "",
                             gc_dtype_name(roofs[i].roofline.peak.path.dtype));
    gc_buffer_printf(label, ": %s %s %s, %s %.0f GB/s, ridge %s",
                     text_rounded(roofline->peak.tflops, 1).text,
                     gc_rate_unit(roofline->peak.path.dtype),
                     cmd_sparsity_words[roofline->peak.path.sparse], roofs[0].level_name,
                     roofline->bandwidth_gb_s, text_rounded(roofline->ridge_flop_per_byte, 1).text);
}

/* What tells a ridge from the others. */
static cmd_phrase short_name(const cmd_roof *roofs, size_t count, const cmd_roof *roof)
{
    bool types_differ = false;
    for (size_t i = 0; i < count; i++)
        types_differ |= roofs[i].roofline.peak.path.dtype != roof->roofline.peak.path.dtype;
    const bool gpus_differ = roofs[0].gpu != roofs[count - 1].gpu;
    cmd_phrase name;
    snprintf(name.text, sizeof name.text, "%.40s%s%s", gpus_differ ? gc_gpu_title(roof->gpu) : "",
             gpus_differ && types_differ ? " " : "",
             types_differ  ? gc_dtype_name(roof->roofline.peak.path.dtype)
             : gpus_differ ? ""
                           : roof->level_name);
    return name;
}

/* Of a long range, only the two ends. */
static gc_status mark_intensities(const gc_roofline *roofline, const cmd_sweep *intensities,
                                  plot_figure *plot, plot_series *series, gc_error *error)
{
    const int64_t count = intensities->count;
    for (int64_t i = 0; i<count; i += count> MOST_MARKED ? count - 1 : 1) {
        const double intensity = cmd_sweep_value(intensities, i);
        plot_mark mark = {
            {intensity, gc_roofline_attainable_tflops(roofline, intensity)}, true, {""}};
        if (count <= MOST_LABELLED || count > MOST_MARKED)
            snprintf(mark.text.text, sizeof mark.text.text, "%.24s at %.24s",
                     text_rounded(mark.at.y, 1).text, gc_number_format(intensity, 4).text);
        if (count == 1)
            gc_buffer_printf(&series->label, ", attains %s", mark.text.text);
        GC_TRY(plot_add_mark(plot, series, mark, error));
    }
    return GC_OK;
}

static gc_status add_roof(const cmd_roof *roofs, size_t count, const char *name, double left,
                          double right, cmd_kernel kernel, plot_figure *plot, gc_error *error)
{
    const gc_roofline *roofline = &roofs[0].roofline;
    plot_series *series;
    GC_TRY(plot_add_series(plot, PLOT_LINE, plot->count, &series, error));
    label_line(roofs, count, &series->label);
    const double corners[] = {left, roofline->ridge_flop_per_byte, right};
    for (size_t i = 0; i < GC_COUNT(corners); i++)
        GC_TRY(plot_add_point(
            plot, series,
            (plot_point){corners[i], gc_roofline_attainable_tflops(roofline, corners[i])}, error));
    plot_mark ridge = {.at = {roofline->ridge_flop_per_byte, roofline->peak.tflops}};
    char short_text[28];
    text_shorten(short_text, sizeof short_text, name, strlen(name));
    snprintf(ridge.text.text, sizeof ridge.text.text, "%s ridge %.24s", short_text,
             text_rounded(roofline->ridge_flop_per_byte, 1).text);
    GC_TRY(plot_add_mark(plot, series, ridge, error));
    return mark_intensities(roofline, kernel.intensities, plot, series, error);
}

/* A point if both its rate and its intensity are given; otherwise a line through the one that is.
 */
static gc_status add_kernel(cmd_kernel kernel, plot_point low, plot_point high, plot_figure *plot,
                            gc_error *error)
{
    const bool has_intensity = kernel.intensities->count == 1;
    const bool has_rate = !isnan(kernel.achieved_tflops);
    if (!has_intensity && !has_rate)
        return GC_OK;
    plot_series *series;
    GC_TRY(plot_add_series(plot, has_intensity && has_rate ? PLOT_DOTS : PLOT_DASHED, plot->count,
                           &series, error));
    gc_buffer_add_text(&series->label, "your kernel:");
    if (has_rate) {
        low.y = high.y = kernel.achieved_tflops;
        gc_buffer_printf(&series->label, " %s TFLOPS", gc_number_format(low.y, 6).text);
    }
    if (has_intensity) {
        low.x = high.x = cmd_sweep_value(kernel.intensities, 0);
        gc_buffer_printf(&series->label, " at %s FLOP per byte", gc_number_format(low.x, 6).text);
    }
    if (has_intensity && has_rate)
        GC_TRY(plot_add_mark(plot, series, (plot_mark){low, true, {"your kernel"}}, error));
    GC_TRY(plot_add_point(plot, series, low, error));
    return plot_add_point(plot, series, high, error);
}

gc_status cmd_plot_rooflines(const cmd_roof *roofs, size_t count, cmd_kernel kernel,
                             plot_figure *plot, gc_error *error)
{
    plot->title = "Roofline (upper bound), with each ridge in FLOP per byte";
    plot->x = (plot_axis){"Intensity, FLOP per byte", true};
    plot->y = (plot_axis){"TFLOPS", true};
    plot_point low = {INFINITY, INFINITY};
    plot_point high = {0, 0};
    if (!count)
        return GC_OK;
    for (int64_t i = 0; i < kernel.intensities->count; i++) {
        low.x = fmin(low.x, cmd_sweep_value(kernel.intensities, i) / 2);
        high.x = fmax(high.x, cmd_sweep_value(kernel.intensities, i) * 2);
    }
    for (size_t i = 0; i < count; i++) {
        low.x = fmin(low.x, fmin(1, roofs[i].roofline.ridge_flop_per_byte / 4));
        high.x = fmax(high.x, roofs[i].roofline.ridge_flop_per_byte * 8);
    }
    low.x = pow(10, floor(log10(low.x)));
    high.x = pow(10, ceil(log10(high.x)));
    for (size_t i = 0; i < count && !plot->is_overfull; i++) {
        low.y = fmin(low.y, gc_roofline_attainable_tflops(&roofs[i].roofline, low.x));
        high.y = fmax(high.y, roofs[i].roofline.peak.tflops);
        bool drawn = false;
        for (size_t earlier = 0; earlier < i && !drawn; earlier++)
            drawn = same_line(&roofs[earlier], &roofs[i]);
        if (!drawn)
            GC_TRY(add_roof(&roofs[i], count - i, short_name(roofs, count, &roofs[i]).text, low.x,
                            high.x, kernel, plot, error));
    }
    /* Among many roofs, the legend tells the rates better than labels could. */
    for (size_t i = 0; i < plot->count && plot->count > MOST_LABELLED_ROOFS; i++)
        for (size_t mark = 1; mark < GC_ITEM_COUNT(plot->series[i].marks, plot_mark); mark++)
            GC_ITEMS(plot->series[i].marks, plot_mark)[mark].text.text[0] = '\0';
    return add_kernel(kernel, low, high, plot, error);
}
