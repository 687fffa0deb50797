/* All that is known of one product on one GPU: its floor, its waves and a library's time. */
#pragma once

#include "op/gemm/suggest.h"
#include "op/gemm/tile.h"
#include "op/target.h"

typedef struct {
    gc_tile_choice forced;
    int64_t blocks_per_sm;
    bool suggests;
} gc_gemm_choices;

typedef struct {
    const gc_target *target;
    gc_gemm_shape shape;
    gc_gemm_floor floor;
    gc_waves waves;
    gc_tile_bound tile_bound;
    gc_tile_choice forced;
    gc_tile_cost tile_cost;   /* if the forced tile has a k; else its time is NAN */
    gc_prediction prediction; /* its time and band are NAN where the model has no kernels */
    double error_band_pct;
    const char *basis; /* or "" */
    gc_suggestion suggestions[GC_SUGGEST_COUNT];
} gc_gemm_answer;

gc_status gc_gemm_answer_of(const gc_target *target, gc_gemm_shape shape, gc_gemm_choices choices,
                            gc_gemm_answer *answer, gc_error *error);
