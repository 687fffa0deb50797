#include "report/svg/canvas.h"

#include "rows/text.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *light, *dark;
} hues[SVG_HUES] = {
    {"#0b62c4", "#6cb2ff"}, {"#c44e00", "#ffa45c"}, {"#147a3d", "#5fd68a"}, {"#a8329e", "#f08be6"},
    {"#c4202f", "#ff7f88"}, {"#00777f", "#4fd5dd"}, {"#7a6400", "#e3cb52"}, {"#5b4bc4", "#b0a5ff"},
};

/* In ems, after DejaVu Sans and Verdana. A character of several bytes counts at its first. */
static double width_of_byte(char byte)
{
    if ((uint8_t)byte >= 0x80)
        return (uint8_t)byte >= 0xc0 ? 1.05 : 0;
    if (byte < ' ' || byte == 0x7f)
        return 2.4; /* it shows as \x1b */
    if (strchr(" ijlI.,:;|'", byte))
        return 0.36;
    if (strchr("frt()-/[]", byte))
        return 0.45;
    if (strchr("mwMW@%", byte))
        return 1;
    return (byte >= 'A' && byte <= 'Z') || strchr("#&+<=>^~", byte) ? 0.82 : 0.64;
}

double svg_text_width(svg_font font, const char *text, size_t size)
{
    double ems = 0;
    for (size_t i = 0; i < size; i++)
        ems += width_of_byte(text[i]);
    return ems * font.size * (font.is_bold ? 1.12 : 1);
}

void svg_write_text(svg_canvas *canvas, plot_point at, svg_font font, const char *attributes,
                    const char *text)
{
    gc_buffer *out = &canvas->body;
    gc_buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\"%s%s%s", at.x, at.y, attributes[0] ? " " : "",
                     attributes, font.is_bold ? " font-weight=\"bold\"" : "");
    if (font.size != canvas->font.size)
        gc_buffer_printf(out, " font-size=\"%g\"", font.size);
    gc_buffer_add_byte(out, '>');
    text_escape(out, text, TEXT_FOR_XML);
    gc_buffer_add_text(out, "</text>\n");
}

/* Up to the last space that fits, or else within a word. */
static size_t line_size(svg_font font, const char *text, double room)
{
    size_t size = 0;
    size_t last_space = 0;
    for (double used = 0; text[size]; size++) {
        used += svg_text_width(font, text + size, 1);
        last_space = text[size] == ' ' ? size : last_space;
        if (used > room && size && (text[size] & 0xc0) != 0x80)
            return last_space ? last_space : size;
    }
    return size;
}

void svg_write_paragraph(svg_canvas *canvas, double left, svg_font font, const char *text)
{
    GC_SCOPED_BUFFER(line);
    for (; *(text += strspn(text, " ")); text += line.size) {
        line.size = 0;
        gc_buffer_add(&line, text, line_size(font, text, canvas->width - left - SVG_MARGIN));
        canvas->body.failed |= line.failed;
        if (line.failed)
            return;
        canvas->bottom += round(1.4 * font.size);
        svg_write_text(canvas, (plot_point){left, canvas->bottom - 0.35 * font.size}, font, "",
                       gc_buffer_text(&line));
    }
}

/* The figure paints its own background, so it is legible on any page. */
void svg_finish(svg_canvas *canvas, const char *title, svg_use use, gc_buffer *out)
{
    static const char *const openings[] = {"xmlns=\"http://www.w3.org/2000/svg\"", "class=\"wide\"",
                                           "class=\"narrow\""};
    const double height = ceil(canvas->bottom) + SVG_MARGIN;
    gc_buffer_printf(
        out,
        "<svg %s width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" role=\"img\" "
        "font-family=\"sans-serif\" font-size=\"%g\">\n<title>",
        openings[use], canvas->width, height, canvas->width, height, canvas->font.size);
    text_escape(out, title, TEXT_FOR_XML);
    gc_buffer_add_text(out,
                       "</title>\n<style>\n"
                       "text { fill: currentColor }\n"
                       ".ink { color: #1f2328 } .paper { fill: #fff } .grid { stroke: #dde1e6 }\n");
    for (size_t i = 0; i < SVG_HUES; i++)
        gc_buffer_printf(out, ".hue%zu { color: %s }\n", i, hues[i].light);
    gc_buffer_add_text(
        out, "@media screen and (prefers-color-scheme: dark) {\n"
             ".ink { color: #e6edf3 } .paper { fill: #14181d } .grid { stroke: #333b45 }\n");
    for (size_t i = 0; i < SVG_HUES; i++)
        gc_buffer_printf(out, ".hue%zu { color: %s }\n", i, hues[i].dark);
    gc_buffer_add_text(
        out, "}\n</style>\n<rect class=\"paper\" fill=\"#fff\" width=\"100%\" height=\"100%\"/>\n"
             "<g class=\"ink\">\n");
    gc_buffer_add(out, canvas->body.bytes, canvas->body.size);
    gc_buffer_add_text(out, "</g>\n</svg>\n");
    out->failed |= canvas->body.failed;
    gc_buffer_free(&canvas->body);
}
