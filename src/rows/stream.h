/* Rows on their way from a command to whoever asked, through --where, --sort and --columns. */
#pragma once

#include "base/error.h"
#include "rows/cell.h"

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_XLSX,
    FORMAT_HTML,
    FORMAT_COUNT
} row_format;

/* Refuses more rows than the format holds. */
gc_status row_format_check(row_format format, double rows, gc_error *error);

typedef struct {
    row_format format;   /* a table has only the columns with a heading, unless they are named */
    const char *columns; /* "A,B", or NULL for the usual ones */
    const char *sort;    /* "A,-B", or NULL */
    const char *where;   /* "A>1,B=x", or NULL */
    const char
        *page_columns; /* "A,B" that a page shows at first, though a table does not; or NULL */
    const char *alarm_column; /* a flag that makes a page mark its row, or NULL */
} row_view;

/* The columns last as long as the stream, and the cells until the function returns. */
typedef struct {
    void (*on_columns)(const row_column *columns, size_t count, void *context);
    gc_status (*on_row)(const row_cell *cells, void *context, gc_error *error);
    /* Text that a command laid out for a person; only a table has any. */
    gc_status (*on_prose)(const char *text, size_t size, void *context, gc_error *error);
    void *context;
} row_receiver;

typedef struct row_stream row_stream;

/* The columns must outlive the stream, which is to be closed even if this fails. */
gc_status row_stream_open(row_view view, const row_column *columns, size_t count,
                          row_receiver receiver, row_stream **stream, gc_error *error);
/* A cell per column of row_stream_open; nothing is kept that the caller owns. */
gc_status row_stream_add(row_stream *stream, const row_cell *cells, gc_error *error);
/* How many rows have met the conditions so far. */
size_t row_stream_kept(const row_stream *stream);
/* Hands on the rows that a sort held back. */
gc_status row_stream_finish(row_stream *stream, gc_error *error);
void row_stream_close(row_stream *stream);
