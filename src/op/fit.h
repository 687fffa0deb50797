/* Fits the constants of the time models to measured times. */
#pragma once

#include "base/listener.h"
#include "op/op.h"

enum { GC_MOST_SOURCES = 32 };

typedef struct {
    gc_op op;
    const gc_machine *machine;
    gc_timing timing;
    double time_us;
    size_t source; /* from 0: which GPU and method, among those of the fit */
} gc_timed_op;

typedef struct {
    const gc_timed_op *rows;
    size_t count, source_count;
    gc_constants start;              /* what the rows say little about stays near this */
    bool wanted[GC_CONSTANT_COUNT];  /* the others stay as they are */
    bool differs[GC_CONSTANT_COUNT]; /* from source to source; the result is their geometric mean */
    int32_t starts;                  /* of the search */
    gc_listener listener;
} gc_fit_input;

/* A constant that was left alone, or on which too few rows depend, comes back as NAN. */
gc_status gc_fit(const gc_fit_input *input, gc_constants *fitted, gc_error *error);
