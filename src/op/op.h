/* Any operator. */
#pragma once

#include "op/attention.h"
#include "op/collective.h"
#include "op/conv.h"
#include "op/elementwise.h"
#include "op/moe.h"

typedef enum {
    GC_OP_GEMM,
    GC_OP_ATTENTION,
    GC_OP_CONV,
    GC_OP_ELEMENTWISE,
    GC_OP_MOE,
    GC_OP_COLLECTIVE
} gc_op_kind;

typedef struct {
    gc_op_kind kind;
    union {
        gc_gemm_shape gemm;
        gc_attention attention;
        gc_conv conv;
        gc_elementwise elementwise;
        gc_moe moe;
        gc_collective collective;
    };
} gc_op;

/* Refuses sizes that contradict each other. */
gc_status gc_op_check(const gc_op *op, const gc_machine *machine, gc_error *error);
void gc_op_predict(const gc_op *op, const gc_conditions *conditions, gc_op_time *time);
/* With the kernels that `time` chose before, which saves the search. */
void gc_op_predict_again(const gc_op *op, const gc_conditions *conditions, gc_op_time *time);
