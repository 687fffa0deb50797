#include "op/attention.h"

#include "base/memory.h"

#include <math.h>

enum { RESIDENT_BLOCKS = 2, MOST_SPLITS = 128, WIDEST_LIBRARY_HEAD = 256 };

/* Five products against the forward pass's two. */
static const double backward_work = 2.5;

static double round_up(double size, double unit)
{
    return gc_whole_parts(size, unit) * unit;
}

static double span_of(const gc_attention *work)
{
    return work->window > 0 ? gc_smaller(work->window, work->kv_len) : work->kv_len;
}

/* Of one head. */
static double pairs_of(const gc_attention *work)
{
    if (!work->is_causal)
        return work->q_len * work->kv_len;
    const double span = span_of(work);
    const double short_queries = gc_larger(0, span - (work->kv_len - work->q_len) - 1);
    return work->q_len * span - short_queries * (short_queries + 1) / 2;
}

double gc_attention_flops(const gc_attention *work)
{
    return 2 * work->batch * work->heads * pairs_of(work) * (work->head_dim + work->value_dim) *
           (work->pass == GC_PASS_BACKWARD ? backward_work : 1);
}

static gc_kernels engine_kernels(const gc_attention *work)
{
    return work->q_len == 1 && work->kv_len > 1 ? GC_KERNELS_DECODE : GC_KERNELS_PREFILL;
}

static bool libraries_take(const gc_attention *work, const gc_machine *machine)
{
    return gc_dtype_bits(machine->path.dtype) == 16 && work->head_dim <= WIDEST_LIBRARY_HEAD &&
           work->key_bytes >= 2 * (work->head_dim + work->value_dim);
}

gc_status gc_attention_check(const gc_attention *work, const gc_machine *machine, gc_error *error)
{
    if (fmod(work->heads, work->kv_heads) != 0)
        return GC_FAIL(error, GC_ERR_INPUT, "%.0f heads cannot be shared out over %.0f KV heads",
                       work->heads, work->kv_heads);
    if (work->is_causal && work->q_len > work->kv_len)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "with a causal mask, the %.0f keys must include the %.0f queries",
                       work->kv_len, work->q_len);
    if (gc_dtype_is_integer(machine->path.dtype))
        return GC_FAIL(error, GC_ERR_UNSUPPORTED, "attention needs a floating-point type");
    if (work->kernel != GC_ATTENTION_BY_BEST && !libraries_take(work, machine))
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "flash2 and cudnn are modelled for 16-bit queries and keys, and heads of up "
                       "to %d; the kernel best takes the others",
                       WIDEST_LIBRARY_HEAD);
    return GC_OK;
}

/* A block keeps `rows` queries and walks over the keys; the backward pass does the reverse. */
typedef struct {
    double rows, step;
    double blocks, splits;
    double mean_walk, longest_walk; /* in keys, padded */
} block_plan;

/* FlashAttention-2's rule: the fewest parts that fill the waves nearly as well as any. */
static double splits_of(double blocks, double steps, double sms)
{
    const double slots = RESIDENT_BLOCKS * sms;
    if (blocks >= 0.8 * slots)
        return 1;
    const int32_t most = (int32_t)gc_smaller(gc_smaller(MOST_SPLITS, slots), steps);
    double fills[MOST_SPLITS + 1] = {0};
    double best = 0;
    for (int32_t parts = 1; parts <= most; parts++) {
        if (parts == 1 || gc_whole_parts(steps, parts) != gc_whole_parts(steps, parts - 1))
            fills[parts] = blocks * parts / round_up(blocks * parts, slots);
        best = gc_larger(best, fills[parts]);
    }
    int32_t parts = 1;
    while (fills[parts] < 0.85 * best)
        parts++;
    return parts;
}

static block_plan plan_blocks(const gc_attention *work, const gc_machine *machine,
                              gc_kernels kernels)
{
    const bool is_backward = work->pass == GC_PASS_BACKWARD;
    const bool is_engine = kernels >= GC_KERNELS_PREFILL;
    const bool is_wide = work->head_dim > 128;
    /* Heads that share their keys share a block too, where one query could not fill it. */
    const double packed =
        !is_backward && (work->q_len == 1 || is_engine) ? work->heads / work->kv_heads : 1;
    const double held = is_backward ? work->kv_len : work->q_len * packed;
    const double walked = is_backward ? work->q_len : work->kv_len;
    const double units = work->batch * work->heads / packed;
    block_plan plan = {
        .rows = is_wide ? 64 : 128, .step = work->head_dim <= 64 ? 128 : 64, .splits = 1};
    if (kernels == GC_KERNELS_CUDNN)
        plan = (block_plan){.rows = held > 64 ? 128 : 64, .step = 128, .splits = 1};
    if (is_engine)
        plan.rows = gc_smaller(128, round_up(held, 16));
    const double wide_step = is_wide ? plan.step : 2 * plan.step;
    const double reach =
        work->is_causal
            ? gc_smaller(walked, span_of(work) + gc_smaller(held, plan.rows) / packed - 1)
            : walked;
    if (!is_backward && (kernels != GC_KERNELS_CUDNN || work->q_len == 1)) {
        const block_plan split = is_engine ? plan : (block_plan){.rows = 64, .step = wide_step};
        plan.splits = splits_of(units * gc_whole_parts(held, split.rows),
                                gc_whole_parts(reach, split.step), machine->sms);
        if (plan.splits > 1)
            plan = (block_plan){.rows = split.rows, .step = split.step, .splits = plan.splits};
    }
    plan.blocks = units * gc_whole_parts(held, plan.rows) * plan.splits;
    plan.longest_walk = round_up(reach / plan.splits, plan.step);
    /* A block that the mask's edge crosses works through all of it. */
    const double masked_walk = pairs_of(work) / (is_backward ? work->kv_len : work->q_len) +
                               (gc_smaller(held, plan.rows) / packed + plan.step) / 2;
    plan.mean_walk = work->is_causal ? gc_smaller(masked_walk / plan.splits, plan.longest_walk)
                                     : plan.longest_walk;
    return plan;
}

/* Of one key of one block. */
static double key_clocks(const gc_attention *work, const gc_machine *machine, gc_kernels kernels,
                         const double *own, double rows)
{
    const bool is_flash2 = kernels <= GC_KERNELS_FLASH2_BACKWARD;
    const double unit = is_flash2 ? 32 : 64;
    double mac_per_clock = machine->mac_per_sm_us / machine->clocks_per_us;
    /* An instruction of one warp cannot reach the rate of one that spans four. */
    if (is_flash2 && machine->has_warp_groups)
        mac_per_clock = gc_smaller(mac_per_clock, own[GC_ATTENTION_WARP_MAC_PER_CLOCK]);
    const double macs = (round_up(work->head_dim, unit) + round_up(work->value_dim, unit)) *
                        (work->pass == GC_PASS_BACKWARD ? backward_work : 1);
    const double element_bytes = gc_machine_element_bytes(machine);
    const double widened =
        work->key_bytes < (work->head_dim + work->value_dim) * element_bytes / 1.5
            ? work->head_dim + work->value_dim
            : 0;
    const double pair_clocks = (element_bytes < 2 ? own[GC_ATTENTION_NARROW_COST] : 1) * macs /
                                   (mac_per_clock * own[GC_ATTENTION_MATH_EFFICIENCY]) +
                               own[GC_ATTENTION_SOFTMAX_COST] / machine->exponentials_per_sm_clock;
    return gc_overlapped(rows * pair_clocks + widened * own[GC_ATTENTION_WIDENING_CLOCKS],
                         work->key_bytes / own[GC_ATTENTION_LOAD_BYTES_PER_CLOCK],
                         own[GC_ATTENTION_DRAM_EXPOSED_SHARE]);
}

typedef struct {
    double query, cache; /* the first with the output */
} attention_bytes;

static attention_bytes bytes_of(const gc_attention *work, const gc_machine *machine)
{
    const double passes = work->pass == GC_PASS_BACKWARD ? 2 : 1;
    const double output_bytes = gc_dtype_bits(gc_gemm_output_type(machine->path.dtype)) / 8.0;
    const double keys =
        work->is_causal ? gc_smaller(work->kv_len, span_of(work) + work->q_len - 1) : work->kv_len;
    return (attention_bytes){
        passes * work->batch * work->heads * work->q_len *
            (work->head_dim * gc_machine_element_bytes(machine) + work->value_dim * output_bytes),
        passes * work->batch * work->kv_heads * keys * work->key_bytes};
}

static void time_with(const gc_attention *work, const gc_conditions *conditions, gc_kernels kernels,
                      double product_us_per_flop, gc_op_time *time)
{
    const gc_machine *machine = conditions->machine;
    const attention_bytes bytes = bytes_of(work, machine);
    gc_op_time_start(time, machine, gc_attention_flops(work), bytes.query + bytes.cache);
    const double *own = gc_op_time_use(time, conditions, kernels);
    const block_plan plan = plan_blocks(work, machine, kernels);
    const double clocks = machine->clocks_per_us * machine->boost_factor;
    const double key_us = key_clocks(work, machine, kernels, own, plan.rows) / clocks;
    const double block_us = own[GC_ATTENTION_BLOCK_CLOCKS] / clocks;
    const double longest_us = block_us + plan.longest_walk * key_us;
    const double full_waves = plan.blocks / machine->sms;
    const double waves =
        full_waves + (ceil(full_waves) - full_waves) * (1 - own[GC_ATTENTION_LAST_WAVE_RELIEF]);
    /* Blocks of unequal length leave some SMs waiting for the last long ones. */
    const double tail_us =
        own[GC_ATTENTION_TAIL_SHARE] * (plan.longest_walk - plan.mean_walk) * key_us;
    const double ceiling_us = gc_larger(waves * (block_us + plan.mean_walk * key_us) + tail_us,
                                        longest_us * own[GC_ATTENTION_LONE_BLOCK_COST]);
    const double memory_us =
        gc_memory_us(conditions, time->bytes, 0) / own[GC_ATTENTION_STREAM_SHARE];
    const double clock_share = gc_clock_share(
        conditions, (gc_load){time->flops / 2, 1, time->bytes, gc_larger(ceiling_us, memory_us)});
    const double sm_us = gc_larger(ceiling_us / clock_share, time->flops * product_us_per_flop);
    /* The backward pass sums shared heads' gradients afterwards. */
    const bool sums_heads = work->pass == GC_PASS_BACKWARD && work->heads > work->kv_heads;
    const double beside_bytes =
        own[GC_ATTENTION_EXTRA_PASSES] * bytes.query +
        (sums_heads ? bytes.cache / 2 * (1 + work->heads / work->kv_heads) : 0);
    const double beside_us =
        beside_bytes / gc_dram_bytes_per_us(conditions) +
        (plan.splits > 1 || sums_heads
             ? own[GC_ATTENTION_SPLIT_US] + plan.splits * own[GC_ATTENTION_PART_US]
             : 0);
    double fixed_us = own[GC_ATTENTION_START_US];
    /* Warm times come from engines, which also rotate the new tokens and write them to the cache.
     */
    if (conditions->timing != GC_TIMING_KERNEL && work->pass == GC_PASS_FORWARD) {
        const double *engine = gc_op_time_use(time, conditions, engine_kernels(work));
        const double new_bytes =
            work->batch * work->q_len * work->kv_heads * work->key_bytes + bytes.query / 2;
        fixed_us += engine[GC_ATTENTION_GRAPH_US] + engine[GC_ATTENTION_GRAPH_PASSES] * new_bytes /
                                                        gc_dram_bytes_per_us(conditions);
    }
    time->kernels = kernels;
    time->is_untimed = gc_dtype_bits(machine->path.dtype) > 16 ||
                       (work->pass == GC_PASS_BACKWARD && !libraries_take(work, machine));
    gc_op_time_step(time, "pairs", pairs_of(work), "of a query and a key, in each head");
    gc_op_time_step(time, "exponentials",
                    work->batch * work->heads * pairs_of(work) /
                        (machine->sms * machine->exponentials_per_sm_clock * clocks),
                    "us, at one for each pair");
    gc_op_time_step(time, "tile", plan.rows, "rows in a block");
    gc_op_time_step(time, "split", plan.splits, "parts of the keys");
    gc_op_time_step(time, "waves", full_waves, "blocks for each SM");
    gc_op_time_step(time, "clock", clocks * clock_share, "MHz under this load");
    gc_op_time_step(time, "on the SMs", sm_us, "us of products, softmax and loads");
    gc_op_time_step(time, "in memory", memory_us, "us, which overlap with those");
    gc_op_time_step(time, "beside", beside_us, "us to prepare, and to add up parts");
    gc_op_time_step(time, "fixed cost", fixed_us, "us");
    gc_op_time_finish(time, conditions,
                      fixed_us + beside_us +
                          gc_overlapped(sm_us, memory_us, own[GC_ATTENTION_DRAM_EXPOSED_SHARE]));
}

/* Attention is no faster than the GPU's best plain product, which matters where only that was
 * timed. */
static double product_us_per_flop(const gc_conditions *conditions)
{
    const gc_gemm_shape shape = {1, 8192, 8192, 2048, .layout = GC_LAYOUT_NT};
    const gc_problem problem = gc_problem_of(conditions->machine, &shape);
    const gc_kernel_rates rates = gc_rates_of(&problem, conditions);
    return gc_kernel_time_of(&rates, (gc_library_kernel){{256, 128}, 1}, 1).device_us /
           (2 * rates.m * rates.n * rates.k);
}

static void time_fastest(const gc_attention *work, const gc_conditions *conditions,
                         gc_op_time *time)
{
    const bool is_backward = work->pass == GC_PASS_BACKWARD;
    const bool has_warp_groups = conditions->machine->has_warp_groups;
    const double us_per_flop = product_us_per_flop(conditions);
    const gc_kernels flash2 = is_backward ? GC_KERNELS_FLASH2_BACKWARD : GC_KERNELS_FLASH2;
    const gc_kernels cudnn = !has_warp_groups ? flash2
                             : is_backward    ? GC_KERNELS_CUDNN_BACKWARD
                                              : GC_KERNELS_CUDNN;
    const gc_kernels by_choice[] = {is_backward ? cudnn : engine_kernels(work), flash2, cudnn};
    /* Without warp groups, all three are built as FlashAttention-2 is. */
    const gc_attention_kernel choice = has_warp_groups ? work->kernel : GC_ATTENTION_BY_BEST;
    time_with(work, conditions, by_choice[choice], us_per_flop, time);
    /* Only engines were timed with a window. */
    if (choice != GC_ATTENTION_BY_BEST || (work->window > 0 && !is_backward) ||
        !libraries_take(work, conditions->machine))
        return;
    for (size_t i = 1; i < GC_COUNT(by_choice); i++) {
        gc_op_time other;
        if (by_choice[i] == by_choice[i - 1])
            continue;
        time_with(work, conditions, by_choice[i], us_per_flop, &other);
        if (other.time_us < time->time_us)
            *time = other;
    }
}

void gc_attention_time(const gc_attention *work, const gc_conditions *conditions, gc_op_time *time)
{
    time_fastest(work, conditions, time);
    if (work->kernel != GC_ATTENTION_BY_BEST || work->q_len == 1 || work->q_len >= work->kv_len)
        return;
    /* The families were fitted apart, but more queries are never faster than one. */
    gc_attention single = *work;
    single.q_len = 1;
    gc_op_time decode;
    time_fastest(&single, conditions, &decode);
    if (decode.time_us <= time->time_us)
        return;
    gc_op_time_step(time, "one query", decode.time_us, "us, which more cannot beat");
    time->time_us = decode.time_us;
    time->families |= decode.families;
}
