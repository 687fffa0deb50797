/* The types that a GPU computes in. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    GC_FP64,
    GC_FP32,
    GC_TF32,
    GC_FP16,
    GC_BF16,
    GC_FP8,
    GC_FP6,
    GC_FP4,
    GC_INT32,
    GC_INT8,
    GC_INT4,
    GC_DTYPE_COUNT,
} gc_dtype;

const char *gc_dtype_name(gc_dtype dtype);
/* Bits that an element takes in memory: 32 for TF32. */
int32_t gc_dtype_bits(gc_dtype dtype);
bool gc_dtype_is_integer(gc_dtype dtype);
static inline const char *gc_rate_unit(gc_dtype dtype)
{
    return gc_dtype_is_integer(dtype) ? "TOPS" : "TFLOPS";
}

/* Also takes PyTorch's spellings. */
gc_status gc_dtype_parse(const char *name, gc_dtype *dtype, gc_error *error);
