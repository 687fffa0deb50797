/* The products in what cuBLASLt, hipBLASLt, rocBLAS and PyTorch write as they run. */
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

/* Takes the reader over if its head is that of a log. */
bool gc_shapes_log_adopt(gc_text_reader *text, gc_span head, gc_shapes_log *log);
const char *gc_shapes_log_name(const gc_shapes_log *log);
bool gc_shapes_log_has_times(const gc_shapes_log *log);
/* BLAS is column-major, so its m and n are exchanged as they are read. */
bool gc_shapes_log_is_column_major(const gc_shapes_log *log);
gc_status gc_shapes_log_next(gc_shapes_log *log, bool *has_row, gc_error *error);
void gc_shapes_log_read_row(const gc_shapes_log *log, gc_shapes_row *row);
void gc_shapes_log_close(gc_shapes_log *log);
