/* What each format implements. */
#pragma once

#include "io/csv_writer.h"
#include "io/output.h"
#include "rows/plot.h"
#include "rows/stream.h"
#include <string.h>

/* What a page or a workbook tells beside the rows. Lists hold texts, each with its terminator. */
typedef struct {
    const char *command, *summary;
    gc_buffer question; /* the command line */
    const char *answer;
    gc_buffer notes;   /* a list */
    gc_buffer sources; /* a list: each key, then its citation */
    const char *working;
    bool shows_working;       /* at once, since it was asked for */
    plot_figure *plot;        /* or NULL */
    const gc_buffer *exhibit; /* exhibit_row */
} report_story;

/* The text after `item` in such a list, or with NULL the first. NULL after the last. */
static inline const char *report_next_item(const gc_buffer *list, const char *item)
{
    const char *next = item ? item + strlen(item) + 1 : list->bytes;
    return list->size && next < list->bytes + list->size ? next : NULL;
}

typedef struct {
    row_view view;
    gc_csv_style csv;
    bool on_terminal;
    const row_column *columns; /* the chosen ones, in order */
    size_t count;
    gc_buffer *out;
    gc_output *output;  /* whose `pending` is `out` */
    report_story story; /* whole once the rows end */
    gc_status status;   /* of a failure other than of memory */
    gc_error error;
    int64_t rows_written;
    void *state; /* the format's own */
} report_writer;

/* Running out of memory marks `out` as failed. `release` may be NULL. */
typedef struct {
    void (*begin)(report_writer *writer);
    void (*row)(report_writer *writer, const row_cell *cells);
    void (*end)(report_writer *writer);
    void (*release)(report_writer *writer);
} report_writer_methods;

extern const report_writer_methods report_table_methods;
extern const report_writer_methods report_csv_methods;
extern const report_writer_methods report_json_methods;
extern const report_writer_methods report_markdown_methods;
extern const report_writer_methods report_xlsx_methods;
extern const report_writer_methods report_html_methods;
