/* One product of a shapes file or a log. */
#pragma once

#include "io/text_reader.h"
#include "roof/gemm.h"

typedef struct {
    gc_gemm_shape shape;
    bool has_dtype;
    gc_dtype dtype;
    bool has_unread_setting; /* such as a narrow accumulator, which only an option can give */
    const char *gpu;         /* or "" */
    double time_us;          /* NAN if the row has none */
} gc_shapes_row;

/* From a library's name for it, such as R_16F or bf16_r. `is_tf32` tells what 32 bits mean. */
gc_status gc_shapes_row_set_type(gc_shapes_row *row, gc_span name, bool is_tf32, gc_error *error);
