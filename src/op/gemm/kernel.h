/* The time of one tiled kernel, and the search for the fastest that a library could pick. */
#pragma once

#include "op/machine.h"
#include "roof/waves.h"

/* A product, or other work that runs as one. */
typedef struct {
    gc_gemm_shape shape;
    gc_kernels kernels;
    double read_bytes, written_bytes; /* each tensor once */
    double b_share;                   /* of B's bytes in the type of the math */
    double compute_us;                /* at the rated peak */
} gc_problem;

enum { GC_LINE_BYTES = 128 };

/* A problem's rates, worked out once for all of its candidate kernels. */
typedef struct {
    gc_kernels kernels;
    double batch, m, n, k, sms;
    gc_groups groups;
    double b_share; /* of its bytes in the type of the math */
    double step_k, steps;
    double us_per_mac, fetch_rows;
    double load_us_per_row, l2_us_per_row; /* one row of a tile's operand, for one step */
    double step_latency_us, latency_hidden_share, load_exposed_share, load_clash_share;
    bool fine_tiles;
    double largest_area, most_resident, last_wave_relief;
    double store_us_per_element, l2_store_us_per_element, last_store_us_per_element;
    double dram_us, reread_us_per_row, dram_half_rate_sm_share, dram_exposed_share;

    double split_us, split_us_per_part;
    double fixed_us;
} gc_kernel_rates;

typedef struct {
    gc_tile tile;
    int64_t split; /* parts of k, each summed by a block of its own */
} gc_library_kernel;

typedef struct {
    double tiles, full_waves, waves;
    double math_us; /* on the busiest SM */
    double dram_us;
    double split_us;
    double device_us;
} gc_kernel_time;

/* The SMs run at `clock_share` of the clock that the rates assume. */
gc_kernel_time gc_kernel_time_of(const gc_kernel_rates *rates, gc_library_kernel kernel,
                                 double clock_share);
gc_library_kernel gc_fastest_kernel(const gc_kernel_rates *rates);
