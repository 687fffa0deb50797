/* Measured times of operators: whether they can carry a fit, and how well it does. */
#pragma once

#include "op/fit.h"
#include "op/target.h"

/* Starts zeroed. */
typedef struct {
    const gc_gpu *gpu; /* the first */
    gc_arena arena;

    gc_buffer fitted, held_out; /* gc_timed_op */
    size_t rows;
} gc_timings;

typedef struct {
    double median, mean, ninth_decile;
} gc_error_summary;

typedef struct {
    const char *kernels; /* a family, or "all" */
    size_t fitted_rows, held_out_rows;
    gc_error_summary before_pct, after_pct; /* on the rows held out */
} gc_fit_score;

/* Every fifth row is held out. */
gc_status gc_timings_add(gc_timings *timings, gc_timed_op row, gc_error *error);
/* Refuses rows that are too few, too alike or impossible. */
gc_status gc_timings_check(const gc_timings *timings, const gc_constants *constants,
                           gc_listener listener, gc_error *error);
/* Scores all rows and then each family, and puts the error bands into `fitted`. */
gc_status gc_timings_score(const gc_timings *timings, const gc_constants *start,
                           gc_constants *fitted, gc_fit_score scores[GC_KERNELS_COUNT + 1],
                           gc_error *error);
void gc_timings_free(gc_timings *timings);
