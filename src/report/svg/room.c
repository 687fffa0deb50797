#include "report/svg/room.h"

#include <math.h>
#include <stdlib.h>

/* Half the thickest line, and some air. */
static const double clearance = 3;

bool svg_room_open(svg_room *room, svg_box box)
{
    *room = (svg_room){box, (int32_t)(box.right - box.left), (int32_t)(box.bottom - box.top), NULL};
    room->pixels = calloc((size_t)room->columns, (size_t)room->rows);
    return room->pixels != NULL;
}

void svg_room_close(svg_room *room)
{
    free(room->pixels);
}

static uint8_t *pixel_at(const svg_room *room, plot_point at)
{
    const double column = floor(at.x - room->box.left);
    const double row = floor(at.y - room->box.top);
    return column >= 0 && column < room->columns && row >= 0 && row < room->rows
               ? &room->pixels[(size_t)(row * room->columns + column)]
               : NULL;
}

svg_pixel svg_room_at(const svg_room *room, plot_point at)
{
    const uint8_t *pixel = pixel_at(room, at);
    return pixel ? *pixel : ROOM_INK;
}

static plot_point along(plot_point from, plot_point to, int32_t step, int32_t steps)
{
    return (plot_point){from.x + (to.x - from.x) * step / steps,
                        from.y + (to.y - from.y) * step / steps};
}

static int32_t steps_between(plot_point from, plot_point to)
{
    return 1 + (int32_t)hypot(to.x - from.x, to.y - from.y);
}

void svg_room_take_line(svg_room *room, plot_point from, plot_point to)
{
    const int32_t steps = steps_between(from, to);
    for (int32_t step = 0; step <= steps; step++) {
        uint8_t *pixel = pixel_at(room, along(from, to, step, steps));
        if (pixel && *pixel == ROOM_FREE)
            *pixel = ROOM_INK;
    }
}

static void fill(svg_room *room, svg_box box, svg_pixel kind)
{
    for (int32_t y = (int32_t)box.top; y <= (int32_t)box.bottom; y++) {
        for (int32_t x = (int32_t)box.left; x <= (int32_t)box.right; x++) {
            uint8_t *pixel = pixel_at(room, (plot_point){x, y});
            if (pixel)
                *pixel = (uint8_t)kind;
        }
    }
}

void svg_room_take_sign(svg_room *room, plot_point at, double radius)
{
    fill(room, (svg_box){at.x - radius, at.y - radius, at.x + radius, at.y + radius}, ROOM_INK);
}

static bool is_free(const svg_room *room, svg_box box)
{
    for (int32_t y = (int32_t)(box.top - clearance); y <= (int32_t)(box.bottom + clearance); y++)
        for (int32_t x = (int32_t)(box.left - clearance); x <= (int32_t)(box.right + clearance);
             x++)
            if (svg_room_at(room, (plot_point){x, y}) != ROOM_FREE)
                return false;
    return true;
}

static bool crosses_label(const svg_room *room, plot_point from, plot_point to)
{
    const int32_t steps = steps_between(from, to);
    for (int32_t step = 0; step <= steps; step++)
        if (svg_room_at(room, along(from, to, step, steps)) == ROOM_LABEL)
            return true;
    return false;
}

static double clamp(double value, double low, double high)
{
    return fmin(high, fmax(low, value));
}

bool svg_room_place(svg_room *room, plot_point mark, plot_point size, size_t distance,
                    svg_place *place)
{
    static const double pixels[SVG_DISTANCES] = {9, 14, 22, 30, 40, 52, 66, 82, 100};
    /* Clockwise from the right, in 24ths of a turn: those above a line and beside the mark first.
     */
    static const int8_t directions[] = {22, 2, 14, 10, 21, 3, 15, 9, 18, 6, 0,  12,
                                        20, 4, 16, 8,  19, 5, 17, 7, 23, 1, 13, 11};
    const size_t count = GC_COUNT(directions);
    for (size_t i = 0; i < count; i++) {
        const double angle = 2 * M_PI * directions[i] / (double)count;
        const plot_point centre = {
            mark.x + pixels[distance] * cos(angle) + clamp(2 * cos(angle), -1, 1) * size.x / 2,
            mark.y + pixels[distance] * sin(angle) + clamp(2 * sin(angle), -1, 1) * size.y / 2};
        const svg_box box = {centre.x - size.x / 2, centre.y - size.y / 2, centre.x + size.x / 2,
                             centre.y + size.y / 2};
        *place = (svg_place){box,
                             distance > 1,
                             {clamp(mark.x, box.left - 2, box.right + 2),
                              clamp(mark.y, box.top - 2, box.bottom + 2)}};
        if (!is_free(room, box) || crosses_label(room, mark, place->leader_end))
            continue;
        svg_room_take_line(room, mark, place->leader_end);
        fill(room, (svg_box){box.left - 1, box.top - 1, box.right + 1, box.bottom + 1}, ROOM_LABEL);
        return true;
    }
    return false;
}
