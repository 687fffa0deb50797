/* Tile and wave quantization: the work lost to padding and to a last wave that is not full. */
#pragma once

#include "roof/gemm.h"

enum { GC_LARGEST_TILE_SIDE = 65536, GC_MOST_BLOCKS_PER_SM = 1024 };

typedef struct {
    int64_t m, n;
} gc_tile;

typedef struct {
    gc_tile tile;
    int64_t tiles_m, tiles_n; /* of one product */
    int64_t tiles;            /* of the whole batch */
    int64_t slots;            /* tiles that run at once */
    int64_t waves;
    int64_t last_wave_tiles;
    double tile_efficiency; /* 0 to 1 */
    double wave_efficiency;
    double last_wave_share;
} gc_waves;

/* The shape is one that gc_gemm_floor_of accepts. */
gc_waves gc_waves_of(const gc_gemm_shape *shape, gc_tile tile, int64_t slots);

/* The floor on the busiest SM, which pays for padding and takes each tile's operands through its
 * shared memory. Blocks that share an SM share its rates, so an empty slot costs nothing. */
typedef struct {
    double rounds;     /* tiles on that SM */
    double tile_bytes; /* of A and B, that one tile loads */
    double math_us;
    double load_us; /* NAN if the rate of shared memory is not known */
    double time_us; /* the longest of these and the memory's floor */
} gc_tile_bound;

gc_tile_bound gc_tile_bound_of(const gc_gpu *gpu, gc_path path, const gc_gemm_shape *shape,
                               const gc_waves *waves, const gc_gemm_floor *floor);

/* The power-of-two tile that finishes soonest, among those whose accumulators fit in registers. */
gc_tile gc_tile_choose(const gc_gpu *gpu, gc_path path, const gc_gemm_shape *shape,
                       int64_t blocks_per_sm);

/* Nearest sizes of one dimension that fill its tiles and the last wave; `below` may be 0. */
typedef struct {
    int64_t below, above;
} gc_full_sizes;

gc_full_sizes gc_full_sizes_of_m(const gc_gemm_shape *shape, const gc_waves *waves);
gc_full_sizes gc_full_sizes_of_n(const gc_gemm_shape *shape, const gc_waves *waves);

/* The m and n that waste nothing and are nearest when both may change. */
gc_gemm_shape gc_nearest_full_shape(const gc_gemm_shape *shape, const gc_waves *waves);
