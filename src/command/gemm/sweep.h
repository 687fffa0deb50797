/* Every combination of the sizes on the command line. */
#pragma once

#include "command/gemm/gemm.h"

typedef enum { AXIS_BATCH, AXIS_M, AXIS_N, AXIS_K, AXIS_COUNT } sweep_axis;

extern const char *const gemm_axis_names[AXIS_COUNT];

typedef struct {
    const gemm_job *job;
    cmd_sweep axes[AXIS_COUNT];
    gc_buffer *targets; /* gc_target */
} gemm_sweep;

double gemm_shape_count(const gemm_sweep *sweep);
sweep_axis gemm_longest_axis(const gemm_sweep *sweep);
/* The sizes of shape `index`, with k changing fastest. Axis `skipped` is left as it is. */
void gemm_sizes_at(const gemm_sweep *sweep, int64_t index, sweep_axis skipped,
                   int64_t sizes[AXIS_COUNT]);
gc_status gemm_answer_for(const gemm_job *job, const gc_target *target,
                          const int64_t sizes[AXIS_COUNT], gc_gemm_answer *answer, gc_error *error);

/* staircase.c */
gc_status gemm_plot_sweep(gemm_sweep sweep, gc_error *error);
