/* The GPUs and types that times are asked of, each looked up once. */
#pragma once

#include "base/name_index.h"
#include "command/paths.h"
#include "op/target.h"

/* The rest starts zeroed. It forgets everything when full, which keeps memory constant. */
typedef struct {
    cmd_call *call;
    gc_timing timing;
    gc_path_query query; /* for any type */
    bool warns_of_unused_calibration;

    gc_arena arena;
    gc_name_index gpus;
    size_t entries_made;
} cmd_targets;

gc_status cmd_target_make(const cmd_targets *targets, const gc_gpu *gpu, const gc_peak *peak,
                          gc_target *target, gc_error *error);
/* These last until the next call that names another GPU. `*gpu` may be NULL, to look `name` up. */
gc_status cmd_targets_find_gpu(cmd_targets *targets, const char *name, const gc_gpu **gpu,
                               gc_error *error);
gc_status cmd_targets_find(cmd_targets *targets, const char *name, const gc_gpu *gpu,
                           gc_dtype dtype, const gc_target **target, gc_error *error);
void cmd_targets_free(cmd_targets *targets);

/* Whose timings stand behind these kernels, and how far they can be trusted. */
void cmd_describe_basis(const gc_target *target, gc_kernels kernels, double band_pct,
                        gc_buffer *out);
const char *cmd_timing_text(gc_timing timing);
