/* A plot as data: lines and dots between two axes, or bars. */
#pragma once

#include "base/memory.h"
#include "base/number.h"

enum { PLOT_MOST_SERIES = 24, PLOT_MOST_POINTS = 1000000 };

typedef struct {
    double x, y;
} plot_point;

typedef enum { PLOT_LINE, PLOT_DASHED, PLOT_DOTS } plot_stroke;

/* A point that deserves a sign and perhaps a word. */
typedef struct {
    plot_point at;
    bool is_kernel; /* the user's own, and no corner of the line such as a ridge */
    gc_number_text text;
} plot_mark;

typedef struct {
    gc_buffer label;
    plot_stroke stroke;
    size_t hue;       /* series that belong together share one */
    double weight;    /* of dots: a share of some whole that their area shows, or 0 */
    gc_buffer points; /* plot_point */
    gc_buffer marks;  /* plot_mark */
} plot_series;

typedef struct {
    const char *label;
    bool logarithmic;
} plot_axis;

/* Bars that follow each other under one heading, by its address, share a scale. */
typedef struct {
    const char *heading, *name;
    size_t hue;
    double value; /* NAN has no bar */
    gc_number_text text;
} plot_bar;

/* Starts zeroed. */
typedef struct plot_figure {
    const char *title;
    plot_axis x, y;
    size_t count;
    size_t point_count;
    size_t lost_points;                       /* that the axes cannot show */
    plot_series series[PLOT_MOST_SERIES + 1]; /* the last takes what is too much */
    gc_buffer bars;                           /* plot_bar */
    struct plot_figure *below;                /* a further panel, with the same title and legend */
    bool is_optional;                         /* then too much is no error, and only sets: */
    bool is_overfull;
} plot_figure;

/* Refuses more than a plot holds. */
gc_status plot_check_size(plot_figure *plot, double lines, double points, gc_error *error);
gc_status plot_add_series(plot_figure *plot, plot_stroke stroke, size_t hue, plot_series **series,
                          gc_error *error);
/* NAN is no point. One that the axes cannot show, such as zero on a logarithmic one, is counted. */
gc_status plot_add_point(plot_figure *plot, plot_series *series, plot_point point, gc_error *error);
/* The line rises or falls at once after its last point, and then runs level up to this one. */
gc_status plot_add_step(plot_figure *plot, plot_series *series, plot_point point, gc_error *error);
gc_status plot_add_mark(plot_figure *plot, plot_series *series, plot_mark mark, gc_error *error);
bool plot_is_empty(const plot_figure *plot);

typedef struct {
    char text[160];
} plot_footnote;

/* Tells of lost points; empty if there are none. */
plot_footnote plot_footnote_of(const plot_figure *plot);
void plot_free(plot_figure *plot);
