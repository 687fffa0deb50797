/* A spreadsheet's own chart, with two logarithmic axes, that follows the cells that it shows. */
#pragma once

#include "io/xlsx/writer.h"

enum { GC_XLSX_MOST_POINTS = 3, GC_XLSX_MOST_SERIES = 16 };

/* A row of cells: the name, then every x, then every y. The values are what they hold now. */
typedef struct {
    uint32_t row;
    uint16_t name_column, x_column;
    uint16_t count; /* a single point is a dot, which the legend leaves out */
    size_t hue;
    const char *name;
    double x[GC_XLSX_MOST_POINTS], y[GC_XLSX_MOST_POINTS];
} gc_xlsx_series;

typedef struct {
    const char *title, *x_label, *y_label;
    const gc_xlsx_sheet *data;
    size_t count;
    gc_xlsx_series series[GC_XLSX_MOST_SERIES];
} gc_xlsx_chart;

void gc_xlsx_add_chart(gc_xlsx_sheet *sheet, uint32_t row, uint16_t column,
                       const gc_xlsx_chart *data);
