/* The GPUs that a command line names. */
#pragma once

#include "command/call.h"

typedef struct {
    const gc_gpu **items;
    size_t count;
} cmd_gpus;

/* Each word is a GPU or a comma-separated list of them. A GPU named twice is kept once. */
gc_status cmd_select_gpus(cmd_call *call, const char *const *words, size_t count, cmd_gpus *gpus,
                          gc_error *error);
/* The same where an architecture will do. */
gc_status cmd_select_chips(cmd_call *call, const char *const *words, size_t count, cmd_gpus *gpus,
                           gc_error *error);
/* All the command's words, of which there must be one. */
gc_status cmd_require_gpus(cmd_call *call, cmd_gpus *gpus, gc_error *error);

/* The GPU's id; for people, the name of its system if it has one. */
row_cell cmd_gpu_cell(const cmd_call *call, const gc_gpu *gpu);
/* What the figures of one GPU are multiplied by: with --total, the count of its system. */
double cmd_gpu_multiple(const cmd_call *call, const gc_gpu *gpu);
/* Says what each system holds, and whether the figures are for one GPU or for all. */
void cmd_remark_on_systems(cmd_call *call, cmd_gpus gpus);

/* --calibration, and the built-in constants for these GPUs (for any, if there are none): those of
 * GEMM, and perhaps of the other operators. */
gc_status cmd_read_calibration(cmd_call *call, cmd_gpus gpus, bool of_ops, gc_error *error);

/* Asked of several GPUs or types, a question that some cannot answer leaves those out. */
typedef struct {
    size_t answered;
    size_t skipped;
    gc_status first_status;
    gc_error reasons;
} cmd_skips;

/* Counts an outcome. Returns GC_OK for success, and for a missing path or primitive. */
gc_status cmd_skips_record(cmd_skips *skips, gc_status status, const gc_error *error);
/* Fails if nothing was answered; otherwise notes what was left out. */
gc_status cmd_skips_finish(const cmd_call *call, const cmd_skips *skips, gc_error *error);
