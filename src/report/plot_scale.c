#include "report/plot.h"

#include <math.h>
#include <stdio.h>

static void add_tick(plot_scale *scale, double value)
{
    const double position = plot_position(scale, value);
    if (position > -1e-9 && position < 1 + 1e-9 && scale->tick_count < PLOT_MOST_TICKS)
        scale->ticks[scale->tick_count++] = value;
}

static plot_scale logarithmic_scale(double low, double high)
{
    const bool narrow = high < 10 * low;
    plot_scale scale = {true, narrow ? low / 2 : low, narrow ? high * 2 : high, 0, {0}};
    const int first = (int)floor(log10(scale.low));
    const int last = (int)ceil(log10(scale.high));
    const int stride = 1 + (last - first) / 9;
    for (int decade = first; decade <= last; decade += stride) {
        add_tick(&scale, pow(10, decade));
        if (scale.high < 200 * scale.low) {
            add_tick(&scale, 2 * pow(10, decade));
            add_tick(&scale, 5 * pow(10, decade));
        }
    }
    return scale;
}

static plot_scale linear_scale(double low, double high)
{
    plot_scale scale = {false, high > low ? low : low - 1, high > low ? high : high + 1, 0, {0}};
    const double rough_step = (scale.high - scale.low) / 6;
    const double power = pow(10, floor(log10(rough_step)));
    const double ratio = rough_step / power;
    const double step = power * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1);
    for (int i = 0; i < PLOT_MOST_TICKS; i++)
        add_tick(&scale, (floor(scale.low / step) + i) * step);
    return scale;
}

plot_frame plot_frame_of(const plot_figure *plot)
{
    plot_point low = {INFINITY, INFINITY};
    plot_point high = {-INFINITY, -INFINITY};
    for (size_t s = 0; s < plot->count; s++) {
        const plot_series *series = &plot->series[s];
        const size_t count = GC_ITEM_COUNT(series->points, plot_point);
        for (size_t i = 0; i < count + GC_ITEM_COUNT(series->marks, plot_mark); i++) {
            const plot_point point = i < count ? GC_ITEMS(series->points, plot_point)[i]
                                               : GC_ITEMS(series->marks, plot_mark)[i - count].at;
            low = (plot_point){fmin(low.x, point.x), fmin(low.y, point.y)};
            high = (plot_point){fmax(high.x, point.x), fmax(high.y, point.y)};
        }
    }
    if (low.x > high.x)
        low = high = (plot_point){1, 1};
    /* Headroom keeps the top line and its label inside; a linear y axis starts at zero. */
    const double headroom = plot->y.logarithmic ? pow(high.y / low.y, 0.08) : 1.12;
    return (plot_frame){
        plot->x.logarithmic ? logarithmic_scale(low.x, high.x) : linear_scale(low.x, high.x),
        plot->y.logarithmic ? logarithmic_scale(low.y, high.y * headroom)
                            : linear_scale(fmin(0, low.y), high.y * headroom),
    };
}

double plot_position(const plot_scale *scale, double value)
{
    if (scale->logarithmic)
        return (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low));
    return (value - scale->low) / (scale->high - scale->low);
}

gc_number_text plot_tick_text(double value)
{
    gc_number_text text = gc_number_format(value, 6);
    if (value != 0 && (fabs(value) >= 1e7 || fabs(value) < 1e-4))
        snprintf(text.text, sizeof text.text, "%.3g", value);
    return text;
}

double plot_longest_bar(const plot_figure *plot, size_t first)
{
    const plot_bar *bars = GC_ITEMS(plot->bars, plot_bar);
    double longest = 0;
    for (size_t i = first;
         i < GC_ITEM_COUNT(plot->bars, plot_bar) && bars[i].heading == bars[first].heading; i++)
        longest = fmax(longest, bars[i].value);
    return longest;
}
