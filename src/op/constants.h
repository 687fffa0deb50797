/* The named constants of the time models. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* How a time is taken. A fit for one method stands in for another, the later ones by preference. */
typedef enum {
    GC_TIMING_EAGER,
    GC_TIMING_SUSTAINED,
    GC_TIMING_GRAPH,
    GC_TIMING_KERNEL,
    GC_TIMING_COUNT
} gc_timing;

const char *gc_timing_name(gc_timing timing);
gc_status gc_timing_parse(const char *name, gc_timing *timing, gc_error *error);

/* A library has a separate family of kernels for each of these, and each has its own constants. */
typedef enum {
    GC_KERNELS_HALF,
    GC_KERNELS_FP8,
    GC_KERNELS_INT8,
    GC_KERNELS_TF32,
    GC_KERNELS_FP32,
    GC_KERNELS_FP64,
    GC_KERNELS_ALIGN4, /* 16-bit or narrower, with rows aligned to 4 or 8 bytes */
    GC_KERNELS_ALIGN2, /* the same, aligned to less */
    GC_KERNELS_SPARSE,
    GC_KERNELS_GROUPED,
    GC_KERNELS_CONV,
    GC_KERNELS_DGRAD,
    GC_KERNELS_STRIDED_DGRAD,
    GC_KERNELS_WGRAD,
    GC_KERNELS_THIN_CONV, /* with channels that are no multiple of 16 bytes */
    GC_KERNELS_THIN_BF16, /* for which cuDNN has no kernel of its own */
    GC_KERNELS_THIN_GRAD,
    GC_KERNELS_FLASH2,
    GC_KERNELS_FLASH2_BACKWARD,
    GC_KERNELS_CUDNN,
    GC_KERNELS_CUDNN_BACKWARD,
    GC_KERNELS_PREFILL,
    GC_KERNELS_DECODE,
    GC_KERNELS_DEPTHWISE,
    GC_KERNELS_DEPTHWISE_BACKWARD,
    GC_KERNELS_MAP,
    GC_KERNELS_GELU,
    GC_KERNELS_SILU,
    GC_KERNELS_SUM,
    GC_KERNELS_WARP_SOFTMAX,
    GC_KERNELS_SOFTMAX,
    GC_KERNELS_LONG_SOFTMAX,
    GC_KERNELS_LAYER_NORM,
    GC_KERNELS_RMS_NORM,
    GC_KERNELS_TRANSPOSE,
    GC_KERNELS_MOE,
    GC_KERNELS_MOE_FP8,
    GC_KERNELS_MOE_BLOCK, /* fp8 with a scale for each block */
    GC_KERNELS_MOE_MIXED, /* fp8 on 4-bit weights */
    GC_KERNELS_MOE_FP4,
    GC_KERNELS_MOE_NARROW, /* weights narrower than the math */
    GC_KERNELS_RING,
    GC_KERNELS_RING_REDUCE,
    GC_KERNELS_DIRECT,
    GC_KERNELS_ENGINE_REDUCE,
    GC_KERNELS_PCIE,
    GC_KERNELS_NETWORK,
    GC_KERNELS_COUNT,
    GC_CHIP = GC_KERNELS_COUNT, /* in place of a family: the constants that all share */
} gc_kernels;

const char *gc_kernels_name(gc_kernels kernels);

/* clang-format off */
typedef enum {
#define CHIP(id, ...) GC_K_##id,
#include "op/constants.def"
    GC_CHIP_CONSTANTS
} gc_chip_constant;

/* Every family begins with its error band, which is not fitted. */
enum { GC_K_ERROR_PCT, GC_FAMILY_CONSTANTS = 19 };
enum {
    GC_PRODUCT_BAND,
#define PRODUCT(id, ...) GC_PRODUCT_##id,
#include "op/constants.def"
};
enum {
    GC_ATTENTION_BAND,
#define ATTENTION(id, ...) GC_ATTENTION_##id,
#include "op/constants.def"
};
enum {
    GC_STREAM_BAND,
#define STREAM(id, ...) GC_STREAM_##id,
#include "op/constants.def"
};
enum {
    GC_EXPERTS_BAND,
#define EXPERTS(id, ...) GC_EXPERTS_##id,
#include "op/constants.def"
};
enum {
    GC_LINK_BAND,
#define LINK(id, ...) GC_LINK_##id,
#include "op/constants.def"
};
/* clang-format on */

enum {
    GC_CONSTANT_COUNT = GC_KERNELS_COUNT * GC_FAMILY_CONSTANTS + GC_CHIP_CONSTANTS,
    GC_VERSION1_CONSTANTS = 72
};

typedef struct {
    double values[GC_CONSTANT_COUNT];
    bool follows_version1; /* for the products that op/gemm/version1.h covers */
    double version1[GC_VERSION1_CONSTANTS];
} gc_constants;

static inline size_t gc_constant_index(gc_kernels kernels, size_t member)
{
    return (size_t)kernels * GC_FAMILY_CONSTANTS + member;
}

static inline const double *gc_constants_of(const gc_constants *constants, gc_kernels kernels)
{
    return &constants->values[gc_constant_index(kernels, 0)];
}

typedef struct {
    const char *name;
    double generic; /* where a fit starts */
    double lowest, highest;
} gc_constant_rule;

size_t gc_constant_count_of(gc_kernels kernels);
gc_kernels gc_constant_family(size_t index);
/* NULL for an index that no constant has. */
const gc_constant_rule *gc_constant_rule_of(size_t index);
/* Not a band, nor one of the factors that the 16-bit products define as 1. */
bool gc_constant_is_fitted(size_t index);
/* The family whose constants stand in where this one was not timed, or itself. */
gc_kernels gc_kernels_model(gc_kernels kernels);
gc_constants gc_constants_generic(void);

/* A family's constant is called FAMILY.NAME. */
typedef struct {
    char text[64];
} gc_constant_name;

gc_constant_name gc_constant_name_of(size_t index);
gc_status gc_constant_parse(const char *name, size_t *index, gc_error *error);
