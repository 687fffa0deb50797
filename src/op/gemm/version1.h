/* The model that calibration files of version 1 were fitted to. It has the same kernels, but takes
 * the clock under load and the rate of L2 from constants, and not from the GPU's primitives. */
#pragma once

#include "op/gemm/kernel.h"

/* Indexes are those of gc_constants.version1. */
gc_status gc_version1_parse(const char *name, size_t *index, gc_error *error);
const gc_constant_rule *gc_version1_rule(size_t index);
double gc_version1_generic(size_t index);
/* GC_CHIP for a constant that all families share. */
gc_kernels gc_version1_family(size_t index);
/* Of a GC_PRODUCT_* constant up to the start time, or of the band. */
size_t gc_version1_index(gc_kernels kernels, size_t member);

gc_kernel_rates gc_version1_rates(const gc_problem *problem, const gc_conditions *conditions);
double gc_version1_clock_share(const gc_problem *problem, const gc_conditions *conditions);
double gc_version1_launch_us(const gc_conditions *conditions, double device_us);
