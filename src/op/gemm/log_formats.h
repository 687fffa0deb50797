/* How each kind of log is told from the others, and read. */
#pragma once

#include "op/gemm/shapes_row.h"

/* Starts zeroed. */
typedef struct {
    const struct gc_log_format *format; /* NULL unless it is open */
    gc_text_reader text;
    gc_buffer current;
    gc_buffer header; /* the line that the next ones belong to, where a product takes several */
    bool repeats_line;
    gc_shapes_row row;
    int64_t line;
    int64_t skipped; /* products of a kind that cannot be read */
} gc_shapes_log;

typedef struct gc_log_format {
    const char *name;
    const char *marks[3]; /* of which its head has one */
    bool has_times, is_column_major;
    /* Takes a line, or NULL after the last, and sets `has_row` once log->row is complete. */
    gc_status (*read_line)(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error);
} gc_log_format;

/* Ends with one that has no name. */
extern const gc_log_format gc_log_formats[];
