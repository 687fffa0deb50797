/* The median and mean of a stream of errors, in bounded memory. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

enum { GC_ERROR_BINS = 4096, GC_MOST_EXACT_ERRORS = 250000 };

/* Starts zeroed. */
typedef struct {
    int64_t count;
    double mean_pct;
    int64_t bins[GC_ERROR_BINS];
    gc_buffer errors; /* double: the first of them */
} gc_error_tally;

/* Returns the prediction's signed error in percent, and counts it unless that is NAN. */
double gc_error_tally_add(gc_error_tally *tally, double predicted_us, double measured_us);
/* Of the absolute errors, of which there is at least one. Past the limit it comes from the bins. */
double gc_error_tally_median_pct(gc_error_tally *tally);
bool gc_error_tally_is_exact(const gc_error_tally *tally);
void gc_error_tally_free(gc_error_tally *tally);
