/* The products in what cuBLASLt, hipBLASLt, rocBLAS and PyTorch write as they run. */
#pragma once

#include "op/gemm/log_formats.h"

/* Takes the reader over if its head is that of a log. */
bool gc_shapes_log_adopt(gc_text_reader *text, gc_span head, gc_shapes_log *log);
const char *gc_shapes_log_name(const gc_shapes_log *log);
bool gc_shapes_log_has_times(const gc_shapes_log *log);
/* BLAS is column-major, so its m and n are exchanged as they are read. */
bool gc_shapes_log_is_column_major(const gc_shapes_log *log);
gc_status gc_shapes_log_next(gc_shapes_log *log, bool *has_row, gc_error *error);
void gc_shapes_log_read_row(const gc_shapes_log *log, gc_shapes_row *row);
void gc_shapes_log_close(gc_shapes_log *log);
