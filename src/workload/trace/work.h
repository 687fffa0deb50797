/* The work of one call, from its shapes and the names of its kernels, for any GPU. */
#pragma once

#include "op/op.h"
#include "workload/trace/arguments.h"
#include "workload/trace/join.h"

typedef enum {
    GC_METHOD_NONE,   /* it is not modelled */
    GC_METHOD_OP,     /* as `op` */
    GC_METHOD_STREAM, /* as its bytes and elements */
    GC_METHOD_HOST,   /* over PCIe */
} gc_work_method;

typedef struct {
    gc_trace_kind kind;
    gc_work_method method;
    uint32_t traits;
    gc_dtype dtype; /* whose peak limits it */
    double flops, read_bytes, written_bytes;
    double elements, launches;
    double blocks; /* of a streaming kernel, or 0 */
    gc_op op;

    double relayout_bytes; /* read and written again to change a layout */
    const gc_operator_cost *cost;
} gc_work;

/* `arguments` are those of the form's signature, or empty. `rule` may be NULL. */
gc_work gc_work_of(const gc_trace_rules *rules, const gc_operator_rule *rule,
                   const gc_call_form *form, const gc_arguments *arguments);

static inline bool gc_kind_multiplies(gc_trace_kind kind)
{
    return kind == GC_WORK_PRODUCT || kind == GC_WORK_ATTENTION || kind == GC_WORK_CONVOLUTION;
}
