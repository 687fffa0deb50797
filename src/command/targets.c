#include "command/targets.h"

#include <string.h>

enum { MOST_CACHED_GPUS = 256, LONGEST_NAME_BYTES = 1024 };

typedef struct {
    const char *name; /* exactly as written: the index alone would take sms=-1 for sms=1 */
    const gc_gpu *gpu;
    gc_target *by_dtype[GC_DTYPE_COUNT];
} cached_gpu;

static gc_status find_gpu(cmd_targets *targets, const char *name, const gc_gpu *gpu,
                          cached_gpu **entry, gc_error *error)
{
    *entry = gc_name_index_find(&targets->gpus, name);
    if (*entry && strcmp((*entry)->name, name) == 0)
        return GC_OK;
    if (strlen(name) > LONGEST_NAME_BYTES)
        return GC_FAIL(error, GC_ERR_LIMIT, "the GPU's name is over the limit of %d bytes",
                       LONGEST_NAME_BYTES);
    if (targets->entries_made++ == MOST_CACHED_GPUS)
        cmd_targets_free(targets);
    gc_selector selector = targets->call->selector;
    selector.arena = &targets->arena;
    if (!gpu)
        GC_TRY(gc_select_one(&selector, name, &gpu, error));
    *entry = gc_arena_alloc(&targets->arena, sizeof **entry);
    const char *key = gc_arena_copy(&targets->arena, name);
    GC_NEED_MEMORY(*entry && key && gc_name_index_put(&targets->gpus, key, *entry), error);
    **entry = (cached_gpu){.name = key, .gpu = gpu};
    return GC_OK;
}

gc_status cmd_target_make(const cmd_targets *targets, const gc_gpu *gpu, const gc_peak *peak,
                          gc_target *target, gc_error *error)
{
    GC_TRY(gc_target_of(gpu, peak, &targets->call->calibration, targets->timing, target, error));
    const char *file = cmd_value(targets->call, OPTION_CALIBRATION);
    if (file && targets->warns_of_unused_calibration &&
        target->tuning.last_file != targets->call->calibration.files)
        CMD_NOTE(targets->call, "%s has no constants for %s", file, target->gpu->id);
    return GC_OK;
}

gc_status cmd_targets_find(cmd_targets *targets, const char *name, const gc_gpu *gpu,
                           gc_dtype dtype, const gc_target **target, gc_error *error)
{
    cached_gpu *entry;
    GC_TRY(find_gpu(targets, name, gpu, &entry, error));
    if (!entry->by_dtype[dtype]) {
        gc_target made;
        gc_peak peak;
        gc_path_query query = targets->query;
        query.path.dtype = dtype;
        GC_TRY(gc_peak_select(entry->gpu, query, &peak, error));
        GC_TRY(cmd_target_make(targets, entry->gpu, &peak, &made, error));
        entry->by_dtype[dtype] = gc_arena_alloc(&targets->arena, sizeof made);
        GC_NEED_MEMORY(entry->by_dtype[dtype], error);
        *entry->by_dtype[dtype] = made;
    }
    *target = entry->by_dtype[dtype];
    return GC_OK;
}

void cmd_targets_free(cmd_targets *targets)
{
    gc_arena_free(&targets->arena);
    gc_name_index_free(&targets->gpus);
    targets->entries_made = 0;
}

gc_status cmd_targets_find_gpu(cmd_targets *targets, const char *name, const gc_gpu **gpu,
                               gc_error *error)
{
    cached_gpu *entry;
    GC_TRY(find_gpu(targets, name, *gpu, &entry, error));
    *gpu = entry->gpu;
    return GC_OK;
}

const char *cmd_timing_text(gc_timing timing)
{
    static const char *const texts[GC_TIMING_COUNT] = {
        [GC_TIMING_KERNEL] = "kernel time with a cold cache",
        [GC_TIMING_GRAPH] = "graph replay with a warm cache",
        [GC_TIMING_EAGER] = "one eager call with its launch cost",
        [GC_TIMING_SUSTAINED] = "back-to-back calls at the power limit",
    };
    return texts[timing];
}

void cmd_describe_basis(const gc_target *target, gc_kernels kernels, double band_pct,
                        gc_buffer *out)
{
    const gc_tuning *tuning = &target->tuning;
    const char *architecture = target->gpu->architecture->id;
    const char *method = gc_timing_name(tuning->fitted_timing[kernels]);
    if (tuning->basis[kernels] == GC_BASIS_GENERIC)
        gc_buffer_printf(out, "no timings of %s kernels on %s; a rough estimate",
                         gc_kernels_name(kernels), architecture);
    else if (tuning->basis[kernels] == GC_BASIS_GPU)
        gc_buffer_printf(out, "%s timings of this GPU", method);
    else
        gc_buffer_printf(out, "the constants of %s GPUs, with no %s timings of this one",
                         architecture, gc_timing_name(target->timing));
    if (tuning->last_file)
        gc_buffer_add_text(out, ", with your calibration");
    const bool is_own_band =
        tuning->last_file || (tuning->basis[kernels] == GC_BASIS_GPU &&
                              tuning->fitted_timing[kernels] == target->timing);
    if (!isnan(band_pct))
        gc_buffer_printf(out, "; 9 in 10 %s were within %.0f%%",
                         is_own_band ? "unseen shapes" : "times of GPUs left out of the fit",
                         band_pct);
}
