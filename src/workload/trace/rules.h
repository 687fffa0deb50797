/* What PyTorch's operators and kernels are, from the tables data/trace-*.csv. */
#pragma once

#include "base/memory.h"
#include "op/constants.h"
#include "spec/dtype.h"

#include <stdint.h>

typedef enum {
    GC_WORK_OTHER,
    GC_WORK_PRODUCT,
    GC_WORK_ATTENTION,
    GC_WORK_CONVOLUTION,
    GC_WORK_NORM,
    GC_WORK_SOFTMAX,
    GC_WORK_ELEMENTWISE,
    GC_WORK_REDUCTION,
    GC_WORK_COPY,
    GC_WORK_INDEXING,
    GC_WORK_POOLING,
    GC_WORK_OPTIMIZER,
    GC_WORK_FUSED,
    GC_WORK_COLLECTIVE,
    GC_WORK_TRANSFER,
    GC_WORK_COUNT
} gc_trace_kind;

const char *gc_trace_kind_name(gc_trace_kind kind);

/* How an operator's arguments give its work; see gpucalc-trace(7). */
typedef enum {
    GC_READ_PRODUCT,
    GC_READ_GROUPED,
    GC_READ_HEADS_FIRST,
    GC_READ_TOKENS_FIRST,
    GC_READ_PADDING_FIRST,
    GC_READ_STRIDE_FIRST,
    GC_READ_CONV_TRANSPOSED,
    GC_READ_CONV_BACKWARD,
    GC_READ_MAP,
    GC_READ_COMPARE,
    GC_READ_COPY,
    GC_READ_TENSORS,
    GC_READ_REDUCE,
    GC_READ_SOFTMAX,
    GC_READ_NORM,
    GC_READ_GATHER,
    GC_READ_SELECT,
    GC_READ_LISTS,
    GC_READ_GRID,
    GC_READ_FUSED,
    GC_READ_COUNT
} gc_trace_reading;

/* What makes PyTorch pick another kernel. Each is a bit of a set. */
typedef enum {
    GC_TRAIT_STRIDED,
    GC_TRAIT_CAST,
    GC_TRAIT_TRANSPOSED,
    GC_TRAIT_CHANNELS_FIRST,
    GC_TRAIT_TRAINING,
    GC_TRAIT_OUTER,
    GC_TRAIT_LONG,
    GC_TRAIT_SHORT,
    GC_TRAIT_MASKED,
    GC_TRAIT_DROPOUT,
    GC_TRAIT_WIDE,
    GC_TRAIT_DEPTHWISE,
    GC_TRAIT_GROUPED,
    /* These come from the names of kernels. */
    GC_TRAIT_TF32,
    GC_TRAIT_RELAYOUT,
    GC_TRAIT_ENGINE_COPY,
    GC_TRAIT_FILL,
    GC_TRAIT_PAGEABLE,
    GC_TRAIT_MAP,
    GC_TRAIT_VECTORIZED,
    GC_TRAIT_COUNT
} gc_trace_trait;

#define GC_TRAIT(name) (UINT32_C(1) << GC_TRAIT_##name)

typedef struct {
    const char *operators; /* patterns between | */
    gc_trace_kind kind;
    gc_trace_reading reading;
    size_t first, inputs; /* the place of the main argument, and how many are read */
    double writes;        /* tensors like the main one */
    double flops;         /* for each element */
    const char *cost;
} gc_operator_rule;

typedef struct {
    const char *name;
    uint32_t traits;   /* that it needs */
    gc_kernels family; /* or GC_KERNELS_COUNT */
    double factor;     /* on the family's time */
    double clocks;     /* of an SM, for each element */
} gc_operator_cost;

/* Leaves a model's time as it is. */
extern const gc_operator_cost gc_plain_cost;

typedef struct {
    gc_trace_kind kind;
    gc_dtype dtype; /* or GC_DTYPE_COUNT */
    uint32_t traits;
} gc_kernel_facts;

/* Starts zeroed. */
typedef struct {
    gc_arena arena;
    gc_buffer operators, costs, kernels;
} gc_trace_rules;

gc_status gc_trace_rules_load(gc_trace_rules *rules, gc_error *error);
void gc_trace_rules_free(gc_trace_rules *rules);

/* NULL if the operator is not known. */
const gc_operator_rule *gc_operator_rule_of(const gc_trace_rules *rules, const char *name);
/* The first of that name whose traits are all present. */
const gc_operator_cost *gc_operator_cost_of(const gc_trace_rules *rules, const char *name,
                                            uint32_t traits);
gc_kernel_facts gc_kernel_facts_of(const gc_trace_rules *rules, const char *name);
