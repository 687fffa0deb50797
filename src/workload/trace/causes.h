/* Why a call takes longer than it might, and what to try. */
#pragma once

#include "workload/trace/timing.h"

typedef enum {
    GC_CAUSE_NONE,
    GC_CAUSE_VECTOR_FP32,
    GC_CAUSE_MISALIGNED,
    GC_CAUSE_LAST_WAVE,
    GC_CAUSE_RELAYOUT,
    GC_CAUSE_MASK,
    GC_CAUSE_STRIDED,
    GC_CAUSE_PAGEABLE,
    GC_CAUSE_WAITING,
    GC_CAUSE_EXPOSED,
    GC_CAUSE_SLOW,
    GC_CAUSE_TINY,
    GC_CAUSE_HOST,
    GC_CAUSE_COUNT
} gc_cause;

const char *gc_cause_name(gc_cause cause);
const char *gc_cause_advice(gc_cause cause);

typedef struct {
    gc_cause cause;
    double avoidable_us; /* of all the item's calls */
} gc_finding;

/* The largest of the item's. */
gc_finding gc_finding_of(const gc_trace_item *item, const gc_work *work, gc_work_time time,
                         const gc_trace_gpu *gpu);
