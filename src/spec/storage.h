/* How weights or cached keys are stored: a type, and the scales that go with it. */
#pragma once

#include "spec/dtype.h"

typedef struct {
    const char *name;
    gc_dtype dtype;
    double group;      /* elements under one scale; 0 for a whole row */
    double scale_bits; /* with any zero point */
} gc_weight_format;

gc_weight_format gc_weight_format_of(gc_dtype dtype);
/* A type, or mxfp8, mxfp4, nvfp4 or nf4. */
gc_status gc_weight_format_parse(const char *name, gc_weight_format *format, gc_error *error);
/* Of one element. */
double gc_weight_format_bytes(gc_weight_format format, double row_length);
/* The block-scaled format of this name, such as nvfp4; NULL for a bare type. */
const gc_weight_format *gc_block_format_named(const char *name);
