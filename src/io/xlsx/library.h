/* libxlsxwriter, loaded when a workbook is written: it would triple the time of a query. */
#pragma once

#include "io/xlsx/writer.h"

#include <xlsxwriter.h>

/* clang-format off */
#define GC_XLSX_FUNCTIONS(EACH) \
    EACH(workbook_new_opt) EACH(workbook_add_worksheet) EACH(workbook_add_format) \
    EACH(workbook_add_chart) EACH(workbook_define_name) EACH(workbook_close) \
    EACH(lxw_workbook_free) EACH(lxw_strerror) EACH(worksheet_write_number) \
    EACH(worksheet_write_string) EACH(worksheet_write_blank) EACH(worksheet_write_formula_num) \
    EACH(worksheet_write_formula_str) EACH(worksheet_write_url) \
    EACH(worksheet_write_comment_opt) EACH(worksheet_set_row) EACH(worksheet_set_column) \
    EACH(worksheet_freeze_panes) EACH(worksheet_autofilter) \
    EACH(worksheet_data_validation_range) EACH(worksheet_insert_chart_opt) \
    EACH(worksheet_set_landscape) EACH(worksheet_repeat_rows) EACH(format_set_bold) \
    EACH(format_set_font_color) EACH(format_set_bg_color) EACH(format_set_underline) \
    EACH(format_set_border) EACH(format_set_border_color) EACH(format_set_text_wrap) \
    EACH(format_set_indent) EACH(format_set_align) EACH(format_set_num_format) \
    EACH(chart_add_series) EACH(chart_series_set_categories) EACH(chart_series_set_values) \
    EACH(chart_series_set_name_range) EACH(chart_series_set_line) \
    EACH(chart_series_set_marker_type) EACH(chart_series_set_marker_size) \
    EACH(chart_series_set_marker_fill) EACH(chart_series_set_marker_line) \
    EACH(chart_title_set_name) EACH(chart_title_set_name_font) EACH(chart_axis_set_name) \
    EACH(chart_axis_set_log_base) EACH(chart_axis_set_label_position) \
    EACH(chart_axis_set_crossing_min) EACH(chart_axis_set_num_format) \
    EACH(chart_axis_major_gridlines_set_visible) EACH(chart_axis_major_gridlines_set_line) \
    EACH(chart_legend_delete_series) EACH(worksheet_fit_to_pages) EACH(worksheet_repeat_columns)
/* clang-format on */

typedef struct {
#define GC_XLSX_POINTER(name) __typeof__(name) *(name);
    GC_XLSX_FUNCTIONS(GC_XLSX_POINTER)
#undef GC_XLSX_POINTER
} gc_xlsx_library;

struct gc_xlsx {
    gc_xlsx_library call;
    gc_arena arena;
    FILE *scratch; /* the library writes only to a file that it can seek in */
    lxw_workbook *workbook;
    lxw_format *formats[GC_LOOK_COUNT][GC_DIGITS_COUNT + 1]; /* the last is for text */
    gc_xlsx_sheet *last_sheet;
    gc_status status;
    gc_error error;
};

struct gc_xlsx_sheet {
    gc_xlsx *book;
    gc_xlsx_sheet *previous;
    lxw_worksheet *worksheet;
    const char *name;
    uint32_t last_row;
    uint16_t column_count;
    bool is_table;
    uint8_t widths[]; /* in characters */
};

/* Keeps the first failure. */
void gc_xlsx_note(gc_xlsx *book, lxw_error result);
