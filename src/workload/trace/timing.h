/* The time of a call's work on a GPU, and of a traced call on another one. */
#pragma once

#include "op/target.h"
#include "workload/trace/work.h"

typedef struct {
    const gc_gpu *gpu;
    gc_tuning tuning;
    gc_machine machines[GC_DTYPE_COUNT]; /* for a type that it lacks, that of the nearest one */
    gc_machine lanes;                    /* fp32 on the vector engine */
    double host_bytes_per_us;            /* or NAN */
} gc_trace_gpu;

gc_status gc_trace_gpu_of(const gc_gpu *gpu, const gc_calibration *calibration, gc_trace_gpu *made,
                          gc_error *error);

/* All are NAN for work that is not modelled, or for whose link nothing is known. */
typedef struct {
    double compute_us, floor_us, expected_us;
    gc_op_bound bound;
} gc_work_time;

gc_work_time gc_work_time_of(const gc_work *work, const gc_trace_gpu *gpu);

/* A call that took `time_us` in so many launches. */
double gc_project_us(const gc_work *work, double time_us, double launches, const gc_trace_gpu *from,
                     gc_work_time there, const gc_trace_gpu *onto);
