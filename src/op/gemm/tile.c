#include "op/gemm/tile.h"

#include "base/units.h"
#include "op/gemm/predict.h"

#include <inttypes.h>
#include <math.h>

enum {
    USUAL_STAGES = 4,
    FEWEST_THREADS = 128,
    MOST_ACCUMULATORS = 192, /* of a thread's 255 registers */
    OTHER_REGISTERS = 40,    /* for addresses and operands */
    REGISTER_BITS = 32,
    MOST_RESIDENT_BLOCKS = 8,
};

static double time_of(const gc_target *target, const gc_problem *problem, gc_tile_choice choice,
                      const gc_tile_cost *cost)
{
    /* Clocks from a load's issue until its data can be used. */
    const double load_latency_clocks = 700;
    const gc_conditions conditions = gc_conditions_of(target);
    gc_kernel_rates rates = gc_rates_of(problem, &conditions);
    const double step_share = (double)choice.k / rates.step_k;
    rates.step_k = (double)choice.k;
    rates.steps = gc_whole_parts(rates.k, rates.step_k);
    rates.load_us_per_row *= step_share;
    /* Without a cluster, no load serves two SMs. */
    rates.l2_us_per_row *=
        step_share * (target->machine.has_warp_groups
                          ? gc_smaller(gc_chip_constant_of(&conditions, GC_K_L2_SHARING), 1.5)
                          : 1);
    rates.step_latency_us = load_latency_clocks / target->machine.clocks_per_us /
                            gc_larger(0.5, (double)cost->stages - 1);
    rates.most_resident = (double)cost->resident_blocks;
    rates.largest_area = INFINITY;
    return gc_predict_at(problem, &conditions, &rates, (gc_library_kernel){choice.tile, 1}).time_us;
}

gc_status gc_tile_cost_of(const gc_target *target, const gc_gemm_shape *shape,
                          gc_tile_choice choice, gc_tile_cost *cost, gc_error *error)
{
    const gc_gpu *gpu = target->gpu;
    const gc_tile tile = choice.tile;
    const gc_problem problem = gc_problem_of(&target->machine, shape);
    const double sm_bytes = GC_KIBI * gc_gpu_number(gpu, GC_FIELD_SHARED_KIB);
    const double block_bytes =
        fmin(sm_bytes, GC_KIBI * gc_gpu_number(gpu, GC_FIELD_SHARED_PER_BLOCK_KIB));
    const double sm_registers =
        gc_gpu_number(gpu, GC_FIELD_REGISTERS) * gc_gpu_number(gpu, GC_FIELD_SUBCORES);
    if (isnan(sm_bytes + sm_registers))
        return GC_FAIL(error, GC_ERR_UNKNOWN,
                       "shared_kib and registers are not known for %s; --set can give them",
                       gpu->id);
    const double stage_bytes = ceil(((double)tile.m + (double)tile.n * problem.b_share) *
                                    (double)choice.k * gc_machine_element_bytes(&target->machine));
    const double stages = choice.stages
                              ? (double)choice.stages
                              : fmax(2, fmin(USUAL_STAGES, floor(block_bytes / stage_bytes)));
    const double accumulators =
        (double)(tile.m * tile.n) * gc_dtype_bits(target->machine.path.accumulator) / REGISTER_BITS;
    const double threads =
        FEWEST_THREADS *
        exp2(ceil(log2(fmax(1, accumulators / FEWEST_THREADS / MOST_ACCUMULATORS))));
    const double registers = ceil(accumulators / threads);
    const double block_registers = threads * (registers + OTHER_REGISTERS);
    const bool is_short_of_shared = stages * stage_bytes > block_bytes;
    if (is_short_of_shared || block_registers > sm_registers) {
        gc_error_set(error, "a %" PRId64 "x%" PRId64 "x%" PRId64 " tile ", tile.m, tile.n,
                     choice.k);
        if (is_short_of_shared)
            gc_error_append(
                error,
                "in %.0f stages needs %.0f bytes of shared memory, and a block on %s has %.0f",
                stages, stages * stage_bytes, gpu->id, block_bytes);
        else
            gc_error_append(
                error,
                "needs %.0f registers for its sums alone, and an SM of %s has %.0f for everything",
                accumulators, gpu->id, sm_registers);
        return GC_ERR_UNSUPPORTED;
    }
    const double reserved_bytes =
        GC_KIBI * fmax(0, gc_gpu_number(gpu, GC_FIELD_SHARED_RESERVED_KIB));
    *cost = (gc_tile_cost){
        (int64_t)stages,
        (int64_t)threads,
        (int64_t)(stages * stage_bytes),
        (int64_t)registers,
        (int64_t)fmin(MOST_RESIDENT_BLOCKS, fmin(sm_bytes / (stages * stage_bytes + reserved_bytes),
                                                 sm_registers / block_registers)),
        NAN};
    cost->time_us = time_of(target, &problem, choice, cost);
    return GC_OK;
}
