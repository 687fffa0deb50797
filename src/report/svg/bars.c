/* Bars that lie, each between its name and its value, so that they need no axis or legend. */
#include "report/svg/canvas.h"

#include <math.h>
#include <string.h>

enum { GAP = 8, THICKNESS = 13, STEP = 19 };

static double width_of(const svg_canvas *canvas, const char *text)
{
    return svg_text_width(canvas->font, text, strlen(text));
}

void svg_write_bars(svg_canvas *canvas, const plot_figure *plot)
{
    const plot_bar *bars = GC_ITEMS(plot->bars, plot_bar);
    const size_t count = GC_ITEM_COUNT(plot->bars, plot_bar);
    double name_width = 0;
    double value_width = 0;
    for (size_t i = 0; i < count; i++) {
        name_width = fmax(name_width, width_of(canvas, bars[i].name));
        value_width = fmax(value_width, width_of(canvas, bars[i].text.text));
    }
    const bool names_above = name_width > canvas->width / 3;
    const double left = SVG_MARGIN + (names_above ? 0 : name_width + GAP);
    const double room = canvas->width - SVG_MARGIN - value_width - GAP - left;
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || bars[i].heading != bars[i - 1].heading) {
            longest = plot_longest_bar(plot, i);
            canvas->bottom += GAP;
            svg_write_paragraph(canvas, SVG_MARGIN, (svg_font){canvas->font.size, true},
                                bars[i].heading);
        }
        if (names_above)
            svg_write_paragraph(canvas, left, canvas->font, bars[i].name);
        canvas->bottom += STEP;
        const double baseline = canvas->bottom - 5;
        const double length = isnan(bars[i].value) ? 0 : fmax(1, room * bars[i].value / longest);
        if (!names_above)
            svg_write_text(canvas, (plot_point){left - GAP, baseline}, canvas->font,
                           "text-anchor=\"end\"", bars[i].name);
        gc_buffer_printf(&canvas->body,
                         "<rect class=\"hue%zu\" fill=\"currentColor\" x=\"%.1f\" y=\"%.1f\" "
                         "width=\"%.1f\" height=\"%d\"/>\n",
                         bars[i].hue % SVG_HUES, left, canvas->bottom - THICKNESS - 3, length,
                         THICKNESS);
        svg_write_text(canvas, (plot_point){left + length + (length > 0 ? GAP / 2.0 : 0), baseline},
                       canvas->font, "", bars[i].text.text);
    }
}
