/* The time that a library takes for a product: that of the fastest kernel it could pick. */
#pragma once

#include "op/gemm/kernel.h"

/* Libraries have no int32 product. */
static inline bool gc_machine_is_modelled(const gc_machine *machine)
{
    return machine->path.dtype != GC_INT32;
}

gc_problem gc_problem_of(const gc_machine *machine, const gc_gemm_shape *shape);

/* The time at peak and these losses add up to the prediction. */
typedef enum {
    GC_LOSS_CLOCK,
    GC_LOSS_PIPELINE,
    GC_LOSS_PADDING,
    GC_LOSS_LAST_WAVE,
    GC_LOSS_MEMORY,
    GC_LOSS_SPLIT,
    GC_LOSS_FIXED,
    GC_LOSS_COUNT
} gc_loss;

typedef struct {
    gc_kernels kernels;
    gc_library_kernel kernel;
    double clock_mhz;
    double tiles;
    double time_us, launch_us; /* the first includes the second */
    double loss_us[GC_LOSS_COUNT];
} gc_prediction;

/* With this kernel, or with the fastest if its split is 0. */
gc_prediction gc_predict(const gc_problem *problem, const gc_conditions *conditions,
                         gc_library_kernel kernel);

/* For a kernel that is no library's, whose rates its caller changes in between. */
gc_kernel_rates gc_rates_of(const gc_problem *problem, const gc_conditions *conditions);
gc_prediction gc_predict_at(const gc_problem *problem, const gc_conditions *conditions,
                            const gc_kernel_rates *rates, gc_library_kernel kernel);
