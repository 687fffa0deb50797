#include "op/moe.h"

#include <math.h>

enum { QUANTILES = 32, ACTIVATION_BYTES = 2 };

gc_status gc_moe_check(const gc_moe *work, gc_error *error)
{
    if (work->experts_per_token > work->experts)
        return GC_FAIL(error, GC_ERR_INPUT, "a token cannot choose %.0f of %.0f experts",
                       work->experts_per_token, work->experts);
    if (fmod(work->experts, work->ep) != 0)
        return GC_FAIL(error, GC_ERR_INPUT, "an ep of %.0f does not divide the %.0f experts",
                       work->ep, work->experts);
    if (fmod(work->expert_size, work->tp) != 0)
        return GC_FAIL(error, GC_ERR_INPUT, "a tp of %.0f does not divide an expert's size of %.0f",
                       work->tp, work->expert_size);
    return GC_OK;
}

double gc_moe_experts_reached(double experts, double experts_per_token, double tokens)
{
    return experts * (1 - pow(1 - experts_per_token / experts, tokens));
}

/* Of one expert's rows. */
typedef struct {
    double reached_share, deviation;
} load_law;

/* Loads follow x^-exponent over a range that grows with the tokens, as in AIConfigurator's timings.
 */
static load_law power_law(const gc_moe *work, double mean)
{
    const double range = mean > 1 ? gc_larger(0.8 * work->tokens, 1) : 200;
    const double power = fabs(1 - work->exponent) < 1e-6 ? 1e-6 : 1 - work->exponent;
    const double top = pow(range, power);
    double loads[QUANTILES];
    double sum = 0;
    for (int32_t i = 0; i < QUANTILES; i++)
        sum += loads[i] = pow(1 + (top - 1) * (i + 0.5) / QUANTILES, 1 / power);
    load_law law = {0, 0};
    for (int32_t i = 0; i < QUANTILES; i++) {
        const double load = gc_smaller(loads[i] * QUANTILES * mean / sum, work->tokens);
        law.reached_share += (load >= 0.5 ? 1.0 : 0) / QUANTILES;
        law.deviation += (load - mean) * (load - mean) / QUANTILES;
    }
    return (load_law){gc_smaller(gc_larger(law.reached_share, gc_smaller(0.7 * mean, 0.3)), mean),
                      sqrt(gc_larger(law.deviation, mean * (1 - mean)))};
}

typedef struct {
    double rows, experts; /* that have any */
} gpu_load;

static gpu_load busiest_load(const gc_moe *work)
{
    const double held = work->experts / work->ep;
    const double choices = work->tokens * work->experts_per_token;
    const double mean = choices / work->experts;
    if (work->routing == GC_ROUTING_BALANCED)
        return (gpu_load){ceil(choices / work->ep), gc_smaller(held, ceil(choices / work->ep))};
    const load_law law =
        work->routing == GC_ROUTING_POWER_LAW
            ? power_law(work, mean)
            : (load_law){
                  gc_moe_experts_reached(work->experts, work->experts_per_token, work->tokens) /
                      work->experts,
                  sqrt(mean * (1 - mean / work->tokens))};
    /* The largest of n normal values lies about this many deviations above their mean. */
    const double lead = log2(work->ep) / sqrt(3 + 0.55 * log2(work->ep));
    const double rows = gc_smaller(held * mean + lead * law.deviation * sqrt(held),
                                   work->tokens * gc_smaller(held, work->experts_per_token));
    const double reached = held * law.reached_share +
                           0.7 * lead * sqrt(held * law.reached_share * (1 - law.reached_share));
    return (gpu_load){gc_larger(rows, 1),
                      gc_larger(gc_smaller(gc_smaller(reached, held), rows), 1)};
}

static gc_kernels kernels_of(const gc_moe *work, const gc_machine *machine)
{
    const int32_t bits = gc_dtype_bits(machine->path.dtype);
    if (bits >= 16)
        return gc_dtype_bits(work->weights.dtype) < bits ? GC_KERNELS_MOE_NARROW : GC_KERNELS_MOE;
    if (bits < 8)
        return GC_KERNELS_MOE_FP4;
    return gc_dtype_bits(work->weights.dtype) < bits ? GC_KERNELS_MOE_MIXED
           : work->has_block_scales                  ? GC_KERNELS_MOE_BLOCK
                                                     : GC_KERNELS_MOE_FP8;
}

void gc_moe_time(const gc_moe *work, const gc_conditions *conditions, gc_op_time *time)
{
    const gc_machine *machine = conditions->machine;
    const gpu_load load = busiest_load(work);
    const double width = work->expert_size / work->tp;
    const double weights = work->matrices * work->hidden * width;
    const double weight_bytes =
        load.experts * weights * gc_weight_format_bytes(work->weights, work->hidden);
    const double token_bytes = work->hidden * ACTIVATION_BYTES;
    gc_op_time_start(time, machine, 2 * load.rows * weights,
                     weight_bytes + 2 * gc_smaller(load.rows, work->tokens) * token_bytes);
    const double *own = gc_op_time_use(time, conditions, kernels_of(work, machine));
    const double ceiling_us = 2 * (load.rows + load.experts * own[GC_EXPERTS_PADDING_ROWS]) *
                              weights /
                              (gc_machine_flops_per_us(machine) * machine->boost_factor *
                               own[GC_EXPERTS_MATH_EFFICIENCY]);
    const double memory_us =
        gc_memory_us(conditions, weight_bytes, 0) / own[GC_EXPERTS_STREAM_SHARE];
    const double clock_share = gc_clock_share(
        conditions, (gc_load){time->flops / 2, 1, weight_bytes, gc_larger(ceiling_us, memory_us)});
    const double math_us = ceiling_us / clock_share;
    /* However few the tiles, each walks the whole depth of its two products. */
    const double depth_us =
        (work->hidden + width) * own[GC_EXPERTS_DEPTH_CLOCKS] / machine->clocks_per_us;
    const double shuffled_bytes =
        token_bytes * (load.rows * own[GC_EXPERTS_ROUTED_PASSES] +
                       work->tokens * (own[GC_EXPERTS_TOKEN_PASSES] +
                                       work->experts_per_token * own[GC_EXPERTS_CHOICE_PASSES])) +
        load.rows * width * ACTIVATION_BYTES * own[GC_EXPERTS_INNER_PASSES];
    const double shuffle_us = shuffled_bytes / gc_dram_bytes_per_us(conditions);
    const double exposed = own[GC_EXPERTS_EXPOSED_SHARE];
    gc_op_time_step(time, "rows", load.rows, "pairs of a token and an expert, on the busiest GPU");
    gc_op_time_step(time, "experts", load.experts, "there have a token, so their weights are read");
    gc_op_time_step(time, "clock", machine->clocks_per_us * machine->boost_factor * clock_share,
                    "MHz under this load");
    gc_op_time_step(time, "on the SMs", math_us, "us, with each expert's rows padded to a tile");
    gc_op_time_step(time, "in memory", memory_us, "us for the weights");
    gc_op_time_step(time, "one tile", depth_us, "us; these three overlap");
    gc_op_time_step(time, "beside", shuffle_us, "us to gather, activate and sum the rows");
    gc_op_time_step(time, "fixed cost", own[GC_EXPERTS_START_US], "us");
    gc_op_time_finish(
        time, conditions,
        own[GC_EXPERTS_START_US] + shuffle_us +
            gc_overlapped(gc_overlapped(math_us, memory_us, exposed), depth_us, exposed));
}
