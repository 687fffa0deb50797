/* From a problem and a model's constants to the rates of its kernels. */
#pragma once

#include "op/gemm/kernel.h"

/* Whichever version of the model they belong to. */
typedef struct {
    const double *chip;   /* by gc_chip_constant */
    const double *family; /* by GC_PRODUCT_* */
    double clock_factor;  /* of the rated clock */
    double math_share;    /* of the rate at that clock, besides the family's efficiency */
    double l2_bytes_per_sm_clock;
    double missed_share;
    bool is_version1;
} gc_rate_inputs;

gc_kernel_rates gc_rates_from(const gc_problem *problem, const gc_conditions *conditions,
                              const gc_rate_inputs *inputs);
