/* What is known of one operator on one GPU. */
#pragma once

#include "op/gemm/predict.h"

typedef enum { GC_PASS_FORWARD, GC_PASS_BACKWARD } gc_pass;

typedef enum { GC_OP_BOUND_COMPUTE, GC_OP_BOUND_MEMORY, GC_OP_BOUND_LINK } gc_op_bound;

const char *gc_op_bound_name(gc_op_bound bound);

/* A line of the working. */
typedef struct {
    const char *name;
    double value;
    const char *words; /* that follow the value */
} gc_op_step;

enum { GC_MOST_OP_STEPS = 12, GC_MOST_OP_PRODUCTS = 2 };

typedef struct {
    double flops, bytes; /* that no kernel avoids */
    double floor_us;
    gc_op_bound bound;
    double time_us;
    gc_kernels kernels; /* the family that takes most of it */
    uint64_t families;  /* a bit for each whose constants it uses */
    bool is_untimed;    /* no such case was timed on any GPU, whatever its family */
    gc_library_kernel choices[GC_MOST_OP_PRODUCTS];
    size_t step_count;
    gc_op_step steps[GC_MOST_OP_STEPS];
} gc_op_time;

/* Starts a time with its floor. */
void gc_op_time_start(gc_op_time *time, const gc_machine *machine, double flops, double bytes);
/* Notes that the family is used, and returns its constants. */
const double *gc_op_time_use(gc_op_time *time, const gc_conditions *conditions, gc_kernels kernels);
void gc_op_time_step(gc_op_time *time, const char *name, double value, const char *words);
/* Holds the time on the device to the floor, of which a warm cache may beat the bytes alone, and
 * adds the host's. */
void gc_op_time_finish(gc_op_time *time, const gc_conditions *conditions, double device_us);
