#include "workload/trace/causes.h"

#include <math.h>

static const struct {
    const char *name, *advice;
} causes[GC_CAUSE_COUNT] = {
    {"", ""},
    {"fp32 without tensor cores",
     "Use bf16 autocast, or torch.set_float32_matmul_precision(\"high\") for tf32."},
    {"a misaligned size", "Pad the sizes, such as a vocabulary, to multiples of 16."},
    {"a poor last wave", "Change a size a little; 'gpucalc gemm --suggest' looks for one."},
    {"changes of layout", "Give the model and its input memory_format=torch.channels_last."},
    {"an explicit attention mask", "If the mask is only causal, pass is_causal=True and no mask."},
    {"strided, broadcast or cast operands",
     "These miss PyTorch's vectorized kernel; torch.compile fuses them."},
    {"pageable host memory", "Copy from pinned memory: pin_memory=True, and non_blocking=True."},
    {"waiting for other ranks", "Look for a slow rank with --by file, and for a slow link."},
    {"communication that no computing hides",
     "Overlap it, as DDP's buckets and FSDP's prefetching do, or compute more for each exchange."},
    {"slower than expected",
     "The cause is not known; see its kernels with --by kernel, or in a kernel profiler."},
    {"many tiny launches", "Fuse them with torch.compile, or use a larger batch."},
    {"the host as the limit", "Use a larger batch or CUDA graphs, and avoid .item() and other "
                              "waits. The profiler slows the host too."},
};

const char *gc_cause_name(gc_cause cause)
{
    return causes[cause].name;
}

const char *gc_cause_advice(gc_cause cause)
{
    return causes[cause].advice;
}

static int64_t padded(int64_t size, int64_t multiple)
{
    return multiple ? (size + multiple - 1) / multiple * multiple : size;
}

/* The same work without the cause; false if it does not have it. */
static bool mend(gc_cause cause, const gc_trace_gpu *gpu, gc_work *work)
{

    if (cause == GC_CAUSE_VECTOR_FP32 && work->dtype == GC_FP32 && gc_kind_multiplies(work->kind) &&
        !(work->traits & GC_TRAIT(DEPTHWISE))) {
        work->dtype = GC_TF32;
        return gpu->machines[GC_TF32].path.dtype == GC_TF32;
    }
    if (cause == GC_CAUSE_MISALIGNED && work->kind == GC_WORK_PRODUCT && work->dtype != GC_FP32) {
        gc_gemm_shape *shape = &work->op.gemm;
        const gc_gemm_misalignment misses = gc_gemm_misalignment_of(shape, work->dtype);
        shape->m = padded(shape->m, misses.m);
        shape->n = padded(shape->n, misses.n);
        shape->k = padded(shape->k, misses.k);
        return misses.m || misses.n || misses.k;
    }
    if (cause == GC_CAUSE_MASK && work->traits & GC_TRAIT(MASKED) &&
        work->op.attention.q_len == work->op.attention.kv_len &&
        !(work->traits & (GC_TRAIT(WIDE) | GC_TRAIT(DROPOUT)))) {
        work->op.attention.is_causal = true;
        work->cost = &gc_plain_cost;
        return true;
    }
    if (cause == GC_CAUSE_STRIDED && work->traits & (GC_TRAIT(STRIDED) | GC_TRAIT(CAST))) {
        work->cost = &gc_plain_cost;
        return true;
    }
    return false;
}

static double last_wave_share(const gc_work *work, const gc_trace_gpu *gpu)
{
    const gc_conditions conditions = {&gpu->machines[work->dtype], &gpu->tuning.constants,
                                      GC_TIMING_KERNEL, 0};
    const gc_problem problem = gc_problem_of(conditions.machine, &work->op.gemm);
    const gc_prediction prediction =
        gc_predict(&problem, &conditions, (gc_library_kernel){.split = 0});
    return prediction.loss_us[GC_LOSS_LAST_WAVE] / prediction.time_us;
}

static void offer(gc_finding *best, gc_cause cause, double avoidable_us)
{
    if (avoidable_us > best->avoidable_us)
        *best = (gc_finding){cause, avoidable_us};
}

gc_finding gc_finding_of(const gc_trace_item *item, const gc_work *work, gc_work_time time,
                         const gc_trace_gpu *gpu)
{
    /* Less than these shares of its time is within the models' error. */
    const double least_share = 0.1;
    const double least_unexplained_share = 0.3;
    gc_finding best = {GC_CAUSE_NONE, least_share * item->time_us};
    const double gap_us = item->time_us - item->calls * time.expected_us;
    offer(&best, GC_CAUSE_RELAYOUT, item->relayout_us);
    offer(&best, GC_CAUSE_TINY,
          item->tiny_launches == item->calls * item->form.launches
              ? item->time_us - fmax(0, item->calls * time.floor_us)
              : 0);
    if (!isnan(gap_us) && best.cause != GC_CAUSE_TINY) {
        for (gc_cause cause = 0; cause < GC_CAUSE_COUNT; cause++) {
            gc_work mended = *work;
            if (mend(cause, gpu, &mended))
                offer(&best, cause,
                      item->time_us - item->calls * gc_work_time_of(&mended, gpu).expected_us);
        }
        if (work->kind == GC_WORK_PRODUCT && time.bound == GC_OP_BOUND_COMPUTE)
            offer(&best, GC_CAUSE_LAST_WAVE, item->time_us * last_wave_share(work, gpu));
    }
    if (!best.cause && gap_us > least_unexplained_share * item->time_us)
        offer(&best,
              work->traits & GC_TRAIT(PAGEABLE)  ? GC_CAUSE_PAGEABLE
              : work->kind == GC_WORK_COLLECTIVE ? GC_CAUSE_WAITING
                                                 : GC_CAUSE_SLOW,
              gap_us);
    return best.cause ? best : (gc_finding){GC_CAUSE_NONE, 0};
}
