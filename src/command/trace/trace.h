/* What the parts of the trace command share. */
#pragma once

#include "command/gpus.h"
#include "workload/prices.h"
#include "workload/trace/tally.h"

typedef struct {
    cmd_call *call;
    gc_trace_rules rules;
    gc_trace_tally tally;
    gc_trace_gpu *source; /* of the last file; NULL if that is not known */
    gc_prices prices;
    size_t *ranking; /* of the targets, the best first */
} trace_job;

static inline const gc_trace_sum *trace_total(const trace_job *job)
{
    return gc_key_table_at(&job->tally.sums[GC_BY_TOTAL], 0);
}

/* rows.c */
enum { TRACE_COLUMN_COUNT = 29 };
extern const row_column trace_columns[TRACE_COLUMN_COUNT];
/* Of a thousand runs; NAN without a price. */
double trace_cost(const trace_job *job, const gc_trace_sum *sum, size_t target);
gc_status trace_write_rows(trace_job *job, gc_error *error);

/* lead.c: the answer in words, and what it rests on. */
void trace_write_lead(const trace_job *job);
void trace_remark(const trace_job *job);

/* chart.c */
gc_status trace_plot(const trace_job *job, gc_error *error);
