/* Draws a plot in the terminal or as SVG. */
#pragma once

#include "rows/plot.h"

enum { PLOT_MOST_TICKS = 12 };

void plot_write_text(plot_figure *plot, gc_buffer *out);
/* A file of its own, or a part of a page: for a wide screen or for a phone. */
typedef enum { SVG_ALONE, SVG_WIDE, SVG_NARROW } svg_use;
void plot_write_svg(plot_figure *plot, svg_use use, gc_buffer *out);

/* For the two writers: the range that an axis covers, and its round values. */
typedef struct {
    bool logarithmic;
    double low, high;
    size_t tick_count;
    double ticks[PLOT_MOST_TICKS];
} plot_scale;

typedef struct {
    plot_scale x, y;
} plot_frame;

plot_frame plot_frame_of(const plot_figure *plot);
/* 0 at the low end and 1 at the high end. */
double plot_position(const plot_scale *scale, double value);
gc_number_text plot_tick_text(double value);
/* The longest bar under the heading of this one, which is the first there. */
double plot_longest_bar(const plot_figure *plot, size_t first);
