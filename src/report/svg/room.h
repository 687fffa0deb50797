/* Which pixels of a panel are taken, so that labels can go where nothing else is. */
#pragma once

#include "rows/plot.h"

typedef struct {
    double left, top, right, bottom;
} svg_box;

typedef enum { ROOM_FREE, ROOM_INK, ROOM_LABEL } svg_pixel;

typedef struct {
    svg_box box;
    int32_t columns, rows;
    uint8_t *pixels; /* svg_pixel */
} svg_room;

/* False without memory. */
bool svg_room_open(svg_room *room, svg_box box);
void svg_room_close(svg_room *room);
/* Ink outside the panel. */
svg_pixel svg_room_at(const svg_room *room, plot_point at);
void svg_room_take_line(svg_room *room, plot_point from, plot_point to);
void svg_room_take_sign(svg_room *room, plot_point at, double radius);

typedef struct {
    svg_box box;
    bool needs_leader; /* it is too far from its mark to do without a line */
    plot_point leader_end;
} svg_place;

enum { SVG_DISTANCES = 9 };

/* Takes a free place for a label of this size, if there is one at that distance from its mark. The
 * distances count from 0, the nearest. */
bool svg_room_place(svg_room *room, plot_point mark, plot_point size, size_t distance,
                    svg_place *place);
