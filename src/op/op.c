#include "op/op.h"

#include <string.h>

gc_status gc_op_check(const gc_op *op, const gc_machine *machine, gc_error *error)
{
    switch (op->kind) {
    case GC_OP_ATTENTION:
        return gc_attention_check(&op->attention, machine, error);
    case GC_OP_CONV:
        return gc_conv_check(&op->conv, error);
    case GC_OP_MOE:
        return gc_moe_check(&op->moe, error);
    case GC_OP_GEMM:
        return gc_machine_is_modelled(machine)
                   ? GC_OK
                   : GC_FAIL(error, GC_ERR_UNSUPPORTED, "the model has no kernels for this type");
    default:
        return GC_OK;
    }
}

static void gemm_time(const gc_gemm_shape *shape, const gc_conditions *conditions, gc_op_time *time)
{
    const gc_problem problem = gc_problem_of(conditions->machine, shape);
    const gc_prediction prediction = gc_predict(&problem, conditions, time->choices[0]);
    gc_op_time_start(time, conditions->machine,
                     problem.compute_us * gc_machine_flops_per_us(conditions->machine),
                     problem.read_bytes + problem.written_bytes);
    gc_op_time_use(time, conditions, problem.kernels);
    time->families |= UINT64_C(1) << GC_CHIP;
    time->choices[0] = prediction.kernel;
    time->time_us = prediction.time_us;
}

void gc_op_predict_again(const gc_op *op, const gc_conditions *conditions, gc_op_time *time)
{
    switch (op->kind) {
    case GC_OP_GEMM:
        gemm_time(&op->gemm, conditions, time);
        break;
    case GC_OP_ATTENTION:
        gc_attention_time(&op->attention, conditions, time);
        break;
    case GC_OP_CONV:
        gc_conv_time(&op->conv, conditions, time);
        break;
    case GC_OP_ELEMENTWISE:
        gc_elementwise_time(&op->elementwise, conditions, time);
        break;
    case GC_OP_MOE:
        gc_moe_time(&op->moe, conditions, time);
        break;
    case GC_OP_COLLECTIVE:
        gc_collective_time(&op->collective, conditions, time);
        break;
    }
}

void gc_op_predict(const gc_op *op, const gc_conditions *conditions, gc_op_time *time)
{
    memset(time->choices, 0, sizeof time->choices);
    gc_op_predict_again(op, conditions, time);
}
