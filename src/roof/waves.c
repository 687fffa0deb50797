#include "roof/waves.h"

#include <math.h>

enum { SMALLEST_SIDE = 16, LARGEST_SIDE = 256, REGISTER_BITS = 32 };

static int64_t divide_up(int64_t total, int64_t part)
{
    /* Tiles' sides are mostly powers of two, and a shift is far quicker than a division. */
    if (!(part & (part - 1)))
        return ((total - 1) >> __builtin_ctzll((uint64_t)part)) + 1;
    return (total - 1) / part + 1;
}

/* Of one product, or of all its groups. */
static int64_t tiles_down(const gc_gemm_shape *shape, int64_t tile_m)
{
    int64_t tiles = shape->groups.count ? 0 : divide_up(shape->m, tile_m);
    for (size_t i = 0; i < shape->groups.count; i++)
        tiles += (shape->groups.rows[i] + tile_m - 1) / tile_m;
    return tiles;
}

gc_waves gc_waves_of(const gc_gemm_shape *shape, gc_tile tile, int64_t slots)
{
    gc_waves waves = {.tile = tile, .slots = slots};
    waves.tiles_m = tiles_down(shape, tile.m);
    waves.tiles_n = divide_up(shape->n, tile.n);
    waves.tiles = shape->batch * waves.tiles_m * waves.tiles_n;
    waves.waves = divide_up(waves.tiles, slots);
    waves.last_wave_tiles = waves.tiles - (waves.waves - 1) * slots;
    waves.tile_efficiency = (double)shape->m / (double)(waves.tiles_m * tile.m) *
                            ((double)shape->n / (double)(waves.tiles_n * tile.n));
    waves.wave_efficiency = (double)waves.tiles / ((double)waves.waves * (double)slots);
    waves.last_wave_share = (double)waves.last_wave_tiles / (double)slots;
    return waves;
}

gc_tile_bound gc_tile_bound_of(const gc_gpu *gpu, gc_path path, const gc_gemm_shape *shape,
                               const gc_waves *waves, const gc_gemm_floor *floor)
{
    const int64_t sms = (int64_t)gc_gpu_number(gpu, GC_FIELD_SMS);
    const gc_gemm_bytes bytes = gc_gemm_bytes_of(shape, path);
    const double rounds = (double)divide_up(waves->tiles, sms);
    gc_tile_bound bound = {
        .rounds = rounds,
        .tile_bytes =
            (double)waves->tile.m * bytes.a / (double)(shape->batch * shape->m) +
            (double)waves->tile.n * bytes.b / (double)(gc_gemm_weight_count(shape) * shape->n),
        .math_us = floor->compute_us / waves->tile_efficiency * rounds * (double)sms /
                   (double)waves->tiles,
    };
    bound.load_us = rounds * bound.tile_bytes /
                    (gc_gpu_number(gpu, GC_FIELD_SHARED_BYTES_PER_CLOCK) *
                     gc_gpu_number(gpu, GC_FIELD_BOOST_MHZ));
    bound.time_us = fmax(fmax(bound.math_us, bound.load_us), floor->memory_us);
    return bound;
}

/* Accumulators may take half the registers on tensor cores, and a quarter on the vector lanes,
 * which keep their operands in registers too. */
static double largest_tile_area(const gc_gpu *gpu, gc_path path, int64_t blocks_per_sm)
{
    const double registers =
        gc_gpu_number(gpu, GC_FIELD_REGISTERS) * gc_gpu_number(gpu, GC_FIELD_SUBCORES);
    const double share = path.engine == GC_ENGINE_TENSOR ? 0.5 : 0.25;
    const double area =
        registers * share * REGISTER_BITS / fmax(REGISTER_BITS, gc_dtype_bits(path.accumulator));
    const double half_the_largest_square = LARGEST_SIDE * LARGEST_SIDE / 2.0;
    return fmin(area / (double)blocks_per_sm, half_the_largest_square);
}

gc_tile gc_tile_choose(const gc_gpu *gpu, gc_path path, const gc_gemm_shape *shape,
                       int64_t blocks_per_sm)
{
    /* A step of K takes a MAC per output and a load per edge element, which mostly overlap. Pricing
     * a load in MACs keeps small tiles, which always fill waves better, from always winning. */
    const double macs_per_load = path.engine == GC_ENGINE_TENSOR ? 48 : 16;
    const double exposed_share = 0.25;
    const double largest_area = largest_tile_area(gpu, path, blocks_per_sm);
    const int64_t slots = (int64_t)gc_gpu_number(gpu, GC_FIELD_SMS) * blocks_per_sm;
    gc_tile best = {SMALLEST_SIDE, SMALLEST_SIDE};
    double best_cost = INFINITY;
    for (int64_t m = LARGEST_SIDE; m >= SMALLEST_SIDE; m /= 2) {
        const int64_t rows = shape->batch * tiles_down(shape, m);
        for (int64_t n = LARGEST_SIDE; n >= SMALLEST_SIDE; n /= 2) {
            if ((double)(m * n) > largest_area)
                continue;
            const int64_t waves = divide_up(rows * divide_up(shape->n, n), slots);
            const double loads = macs_per_load * (double)(m + n);
            const double cost =
                (double)waves * (fmax((double)(m * n), loads) + exposed_share * loads);
            if (cost < best_cost) {
                best = (gc_tile){m, n};
                best_cost = cost;
            }
        }
    }
    return best;
}

/* The fewest times that `count` must be taken to make a multiple of `slots`. */
static int64_t repeats_to_fill(int64_t count, int64_t slots)
{
    int64_t divisor = slots;
    for (int64_t rest = count % divisor; rest > 0;) {
        const int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return divisor < slots ? slots / divisor : 1;
}

static gc_full_sizes full_sizes(int64_t size, int64_t side, int64_t batch, int64_t tiles_across,
                                int64_t slots)
{
    const int64_t step = side * repeats_to_fill(tiles_across, repeats_to_fill(batch, slots));
    return (gc_full_sizes){size / step * step, divide_up(size, step) * step};
}

gc_full_sizes gc_full_sizes_of_m(const gc_gemm_shape *shape, const gc_waves *waves)
{
    return full_sizes(shape->m, waves->tile.m, shape->batch, waves->tiles_n, waves->slots);
}

gc_full_sizes gc_full_sizes_of_n(const gc_gemm_shape *shape, const gc_waves *waves)
{
    return full_sizes(shape->n, waves->tile.n, shape->batch, waves->tiles_m, waves->slots);
}

static double stretch(int64_t from, int64_t to)
{
    return fabs(log((double)to / (double)from));
}

gc_gemm_shape gc_nearest_full_shape(const gc_gemm_shape *shape, const gc_waves *waves)
{
    enum { REACH_IN_TILES = 256 };
    gc_gemm_shape best = *shape;
    double best_distance = INFINITY;
    const int64_t first = waves->tiles_m > REACH_IN_TILES ? waves->tiles_m - REACH_IN_TILES : 1;
    for (int64_t tiles_m = first; tiles_m <= waves->tiles_m + REACH_IN_TILES; tiles_m++) {
        const gc_full_sizes sizes =
            full_sizes(shape->n, waves->tile.n, shape->batch, tiles_m, waves->slots);
        const int64_t m = tiles_m * waves->tile.m;
        const bool lower =
            sizes.below && stretch(shape->n, sizes.below) <= stretch(shape->n, sizes.above);
        const int64_t n = lower ? sizes.below : sizes.above;
        const double distance = hypot(stretch(shape->m, m), stretch(shape->n, n));
        if (distance < best_distance) {
            best.m = m;
            best.n = n;
            best_distance = distance;
        }
    }
    return best;
}
