/* The columns of a spec sheet that are products of its primitives, and so can never be set. */
#pragma once

#include "spec/gpu.h"

typedef enum {
    GC_DERIVED_BANDWIDTH_GB_S,
    GC_DERIVED_CUDA_CORES,
    GC_DERIVED_TENSOR_CORES,
    GC_DERIVED_L2_GB_S,
    GC_DERIVED_LINK_ONE_WAY_GB_S,
    GC_DERIVED_PCIE_ONE_WAY_GB_S,
    GC_DERIVED_TOTAL_MEMORY_GIB, /* this and the next are of a whole system */
    GC_DERIVED_TOTAL_BANDWIDTH_GB_S,
    GC_DERIVED_SHARED_GB_S,
    GC_DERIVED_COUNT,
} gc_derived;

enum { GC_DERIVED_OF_ONE_GPU = GC_DERIVED_TOTAL_MEMORY_GIB };

typedef struct {
    const char *name;
    const char *unit;
    const char *help;
    const char *formula; /* names its inputs as gc_derive records them */
} gc_derived_info;

const gc_derived_info *gc_derived_describe(gc_derived derived);
/* NAN if an input is not known. */
double gc_derive(const gc_gpu *gpu, gc_derived derived, gc_inputs *inputs);
