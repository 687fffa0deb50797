#include "io/xlsx/chart.h"

#include "io/xlsx/library.h"
#include <math.h>

/* The library would store 0 for each formula, and a viewer that does not calculate would draw that.
 */
static void store_values(gc_xlsx *book, lxw_series_range *range, const double *numbers,
                         uint16_t count, const char *text)
{
    range->ignore_cache = LXW_TRUE;
    range->has_string_cache = text != NULL;
    for (; range->num_data_points < count; range->num_data_points++) {
        lxw_series_data_point *point = calloc(1, sizeof *point);
        if (!point) {
            gc_xlsx_note(book, LXW_ERROR_MEMORY_MALLOC_FAILED);
            return;
        }
        point->string = text ? strdup(text) : NULL;
        point->is_string = point->string != NULL;
        point->number = numbers ? numbers[range->num_data_points] : 0;
        if (isnan(point->number))
            point->no_data = LXW_TRUE;
        STAILQ_INSERT_TAIL(range->data_cache, point, list_pointers);
    }
}

static void add_series(gc_xlsx *book, lxw_chart *chart, const char *sheet,
                       const gc_xlsx_series *data)
{
    static const lxw_color_t hues[] = {0x0b62c4, 0xc44e00, 0x147a3d, 0xa8329e, 0x00777f, 0x7a6400};
    const lxw_color_t hue = hues[data->hue % GC_COUNT(hues)];
    const gc_xlsx_library *call = &book->call;
    lxw_chart_series *series = call->chart_add_series(chart, NULL, NULL);
    if (!series) {
        gc_xlsx_note(book, LXW_ERROR_MEMORY_MALLOC_FAILED);
        return;
    }
    const uint16_t y_column = (uint16_t)(data->x_column + data->count);
    call->chart_series_set_name_range(series, sheet, data->row, data->name_column);
    call->chart_series_set_categories(series, sheet, data->row, data->x_column, data->row,
                                      (uint16_t)(y_column - 1));
    call->chart_series_set_values(series, sheet, data->row, y_column, data->row,
                                  (uint16_t)(y_column + data->count - 1));
    store_values(book, series->title.range, NULL, 1, data->name);
    store_values(book, series->categories, data->x, data->count, NULL);
    store_values(book, series->values, data->y, data->count, NULL);
    call->chart_series_set_line(series, &(lxw_chart_line){.color = hue, .width = 2});
    if (data->count > 1)
        return;
    call->chart_series_set_marker_type(series, LXW_CHART_MARKER_DIAMOND);
    call->chart_series_set_marker_size(series, 10);
    call->chart_series_set_marker_fill(series, &(lxw_chart_fill){.color = hue});
    call->chart_series_set_marker_line(series, &(lxw_chart_line){.color = hue});
}

static void set_axis(const gc_xlsx_library *call, lxw_chart_axis *axis, const char *label)
{
    call->chart_axis_set_name(axis, label);
    call->chart_axis_set_log_base(axis, 10);
    call->chart_axis_set_num_format(axis, "General");
    call->chart_axis_set_crossing_min(axis);
    call->chart_axis_set_label_position(axis, LXW_CHART_AXIS_LABEL_POSITION_LOW);
    call->chart_axis_major_gridlines_set_visible(axis, LXW_TRUE);
    call->chart_axis_major_gridlines_set_line(axis, &(lxw_chart_line){.color = 0xdde1e6});
}

void gc_xlsx_add_chart(gc_xlsx_sheet *sheet, uint32_t row, uint16_t column,
                       const gc_xlsx_chart *data)
{
    if (!sheet || !data->data)
        return;
    gc_xlsx *book = sheet->book;
    const gc_xlsx_library *call = &book->call;
    lxw_chart *chart = call->workbook_add_chart(book->workbook, LXW_CHART_SCATTER_STRAIGHT);
    if (!chart) {
        gc_xlsx_note(book, LXW_ERROR_MEMORY_MALLOC_FAILED);
        return;
    }
    int16_t dots[GC_XLSX_MOST_SERIES + 1];
    size_t dot_count = 0;
    for (size_t i = 0; i < data->count; i++) {
        add_series(book, chart, data->data->name, &data->series[i]);
        if (data->series[i].count == 1)
            dots[dot_count++] = (int16_t)i;
    }
    dots[dot_count] = -1;
    if (dot_count)
        gc_xlsx_note(book, call->chart_legend_delete_series(chart, dots));
    call->chart_title_set_name(chart, data->title);
    call->chart_title_set_name_font(chart, &(lxw_chart_font){.size = 12, .bold = LXW_TRUE});
    set_axis(call, chart->x_axis, data->x_label);
    set_axis(call, chart->y_axis, data->y_label);
    gc_xlsx_note(book, call->worksheet_insert_chart_opt(
                           sheet->worksheet, row, column, chart,
                           &(lxw_chart_options){.x_scale = 1.8, .y_scale = 1.5}));
}
