/* A kernel of one's own, with its tile and its pipeline: what it needs of an SM, and its time. */
#pragma once

#include "op/target.h"
#include "roof/waves.h"

typedef struct {
    gc_tile tile;   /* zero unless forced */
    int64_t k;      /* of one step; zero for a tile with two sides */
    int64_t stages; /* steps that are loaded ahead; zero for as many as fit, up to four */
} gc_tile_choice;

typedef struct {
    int64_t stages, threads;
    int64_t shared_bytes; /* of a block */
    int64_t registers;    /* of a thread, for the accumulators alone */
    int64_t resident_blocks;
    double time_us;
} gc_tile_cost;

/* GC_ERR_UNSUPPORTED if it does not fit in an SM. */
gc_status gc_tile_cost_of(const gc_target *target, const gc_gemm_shape *shape,
                          gc_tile_choice choice, gc_tile_cost *cost, gc_error *error);
