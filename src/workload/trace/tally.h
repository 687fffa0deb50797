/* Sums of traced calls, from one trace or several. */
#pragma once

#include "workload/trace/causes.h"

typedef enum {
    GC_BY_OPERATOR,
    GC_BY_SHAPE,
    GC_BY_KERNEL,
    GC_BY_TOTAL,
    GC_BY_KIND,
    GC_BY_FILE,
    GC_BY_COUNT
} gc_trace_view;

/* Its key is the operator's name, a newline and the shapes; or the kernel, kind or file. */
typedef struct {
    const char *operator_name, *gpu; /* these four are of its longest item */
    gc_trace_kind kind;
    gc_dtype dtype;
    double longest_us;
    double calls, launches, time_us;
    double modelled_us; /* the part of the time that the next ones cover */
    double flops, bytes, compute_us, floor_us, expected_us;
    double bound_us[GC_OP_BOUND_LINK + 1];
    double covered_us; /* of its own time; a kernel has the work of operators whose longest it is */
    double avoidable_us[GC_CAUSE_COUNT];
    double busy_us, idle_us; /* of a total or a file */
    struct {
        double time_us;
        double wall_us; /* of a total or a file: from first kernel to last, summed over its GPUs */
    } projected[];      /* on each target */
} gc_trace_sum;

/* Starts zeroed but for the first three. */
typedef struct {
    gc_trace_view view; /* kept beside those by operator, by kind and in total */
    const gc_trace_gpu *targets;
    size_t target_count;
    gc_key_table sums[GC_BY_COUNT];
    gc_key_table names; /* each with its operator's rule */
    uint32_t dtypes;    /* a bit for each that is multiplied in */
    double device_count;
    bool has_shapes, has_graphs;
} gc_trace_tally;

/* `gpu` is NULL if it is not known; there are then no targets. */
gc_status gc_trace_tally_add(gc_trace_tally *tally, const gc_trace_rules *rules,
                             const gc_trace *trace, const char *file, const gc_trace_gpu *gpu,
                             gc_error *error);
/* Orders each view by time, the longest first. */
void gc_trace_tally_sort(gc_trace_tally *tally);
void gc_trace_tally_free(gc_trace_tally *tally);

/* The cause with the most avoidable time. */
gc_cause gc_trace_main_cause(const gc_trace_sum *sum);
