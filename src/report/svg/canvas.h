/* A drawing that grows downwards, and its text. Lengths are in pixels. */
#pragma once

#include "report/plot.h"

enum { SVG_MARGIN = 12, SVG_HUES = 8 };

typedef struct {
    double size;
    bool is_bold;
} svg_font;

typedef struct {
    gc_buffer body;
    double width;
    double bottom; /* of what is drawn so far */
    svg_font font; /* the usual one */
} svg_canvas;

/* No less than the text takes in the widest of the usual fonts, since the viewer chooses it. */
double svg_text_width(svg_font font, const char *text, size_t size);
/* `at` is on the baseline. */
void svg_write_text(svg_canvas *canvas, plot_point at, svg_font font, const char *attributes,
                    const char *text);
/* Under all else, in as many lines as it needs. */
void svg_write_paragraph(svg_canvas *canvas, double left, svg_font font, const char *text);
/* Wraps the body in an element, with the colours for light and dark. */
void svg_finish(svg_canvas *canvas, const char *title, svg_use use, gc_buffer *out);

void svg_write_bars(svg_canvas *canvas, const plot_figure *plot);
