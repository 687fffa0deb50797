#include "op/gemm/version1.h"

#include "base/name.h"
#include "op/gemm/rates.h"

#include <math.h>
#include <string.h>

enum { POWER_DROOP = GC_CHIP_CONSTANTS, SUSTAINED_CLOCK_SHARE, SHARED_PLACES };
enum { SHARED_COUNT = 24, FAMILY_COUNT = GC_PRODUCT_START_US + 1 };

/* Each with its place among today's constants, or after them. */
static const struct {
    gc_constant_rule rule;
    size_t place;
} shared_rules[SHARED_COUNT] = {
    {{"power_droop", 0.15, 0.001, 0.7}, POWER_DROOP},
    {{"power_ramp_us", 50, 0.1, 20000}, GC_K_POWER_RAMP_US},
    {{"sustained_clock_share", 0.91, 0.2, 1}, SUSTAINED_CLOCK_SHARE},
    {{"dram_efficiency", 0.88, 0.2, 1}, GC_K_DRAM_EFFICIENCY},
    {{"warm_l2_share", 0.2, 0.005, 2}, GC_K_WARM_L2_SHARE},
    {{"kernel_fixed_us", 2, 0.05, 100}, GC_K_KERNEL_FIXED_US},
    {{"graph_fixed_us", 1.7, 0.05, 100}, GC_K_GRAPH_FIXED_US},
    {{"host_launch_us", 22, 0.5, 1000}, GC_K_HOST_LAUNCH_US},
    {{"launch_hidden_share", 0.2, 0.001, 1}, GC_K_LAUNCH_HIDDEN_SHARE},
    {{"warm_l2_steepness", 4, 0.5, 30}, GC_K_WARM_L2_STEEPNESS},
    {{"warm_output_weight", 0.7, 0.02, 3}, GC_K_WARM_OUTPUT_WEIGHT},
    {{"dram_write_cost", 1, 0.1, 4}, GC_K_DRAM_WRITE_COST},
    {{"dram_half_rate_sm_share", 0.1, 0.001, 2}, GC_K_DRAM_HALF_RATE_SM_SHARE},
    {{"dram_reread_share", 0.5, 0.01, 8}, GC_K_DRAM_REREAD_SHARE},
    {{"dram_exposed_share", 0.2, 0.005, 1}, GC_K_DRAM_EXPOSED_SHARE},
    {{"l2_bytes_per_sm_clock", 50, 4, 512}, GC_K_L2_BYTES_PER_SM_CLOCK},
    {{"load_exposed_share", 0.1, 0.005, 1}, GC_K_LOAD_EXPOSED_SHARE},
    {{"step_latency_clocks", 60, 1, 2000}, GC_K_STEP_LATENCY_CLOCKS},
    {{"last_wave_relief", 0.2, 0.005, 1}, GC_K_LAST_WAVE_RELIEF},
    {{"last_store_bytes_per_clock", 40, 1, 2000}, GC_K_LAST_STORE_BYTES_PER_CLOCK},
    {{"split_us", 2, 0.05, 100}, GC_K_SPLIT_US},
    {{"split_bytes_per_sm_clock", 10, 0.1, 200}, GC_K_SPLIT_BYTES_PER_SM_CLOCK},
    {{"part_line_load_cost", 1.2, 0.99, 4}, GC_K_PART_LINE_LOAD_COST},
    {{"transposed_math_cost", 1.1, 0.7, 4}, GC_K_TRANSPOSED_MATH_COST},
};

static const gc_constant_rule family_rules[FAMILY_COUNT] = {
    {"error_pct", NAN, 0, 1e6},
    {"math_efficiency", 0.9, 0.05, 1.3},
    {"operand_fetch_rows", 6, 0.05, 200},
    {"load_bytes_per_clock", 50, 1, 512},
    {"store_bytes_per_clock", 40, 0.5, 2000},
    {"start_us", 0.3, 0.01, 50},
};

size_t gc_version1_index(gc_kernels kernels, size_t member)
{
    return SHARED_COUNT + (size_t)kernels * FAMILY_COUNT + member;
}

gc_kernels gc_version1_family(size_t index)
{
    return index < SHARED_COUNT ? GC_CHIP : (gc_kernels)((index - SHARED_COUNT) / FAMILY_COUNT);
}

const gc_constant_rule *gc_version1_rule(size_t index)
{
    return index < SHARED_COUNT ? &shared_rules[index].rule
                                : &family_rules[(index - SHARED_COUNT) % FAMILY_COUNT];
}

double gc_version1_generic(size_t index)
{
    static const double misaligned[][2] = {{0.6, 18}, {0.4, 10}};
    for (gc_kernels kernels = GC_KERNELS_ALIGN4; kernels <= GC_KERNELS_ALIGN2; kernels++) {
        if (index == gc_version1_index(kernels, GC_PRODUCT_MATH_EFFICIENCY))
            return misaligned[kernels - GC_KERNELS_ALIGN4][0];
        if (index == gc_version1_index(kernels, GC_PRODUCT_LOAD_BYTES_PER_CLOCK))
            return misaligned[kernels - GC_KERNELS_ALIGN4][1];
    }
    return gc_version1_rule(index)->generic;
}

gc_status gc_version1_parse(const char *name, size_t *index, gc_error *error)
{
    const char *dot = strchr(name, '.');
    size_t first = 0;
    if (dot) {
        /* The families and their constants still have the same names. */
        size_t today;
        GC_TRY(gc_constant_parse(name, &today, error));
        if (gc_constant_family(today) > GC_KERNELS_ALIGN2)
            return GC_FAIL(error, GC_ERR_INPUT, "%.60s needs version 2", name);
        first = gc_version1_index(gc_constant_family(today), 0);
    }
    const size_t count = dot ? (size_t)FAMILY_COUNT : (size_t)SHARED_COUNT;
    const char *names[SHARED_COUNT];
    for (size_t i = 0; i < count; i++)
        names[i] = gc_version1_rule(first + i)->name;
    GC_TRY(gc_name_choose("constant", dot ? dot + 1 : name, names, count, index, error));
    *index += first;
    return GC_OK;
}

static double shared_value(const gc_conditions *conditions, size_t place)
{
    size_t index = 0;
    while (shared_rules[index].place != place)
        index++;
    return conditions->constants->version1[index];
}

double gc_version1_clock_share(const gc_problem *problem, const gc_conditions *conditions)
{
    if (problem->kernels == GC_KERNELS_FP32 || problem->kernels == GC_KERNELS_FP64)
        return 1;
    const double droop = shared_value(conditions, POWER_DROOP) * conditions->machine->rate_share;
    if (conditions->timing == GC_TIMING_SUSTAINED)
        return (1 - droop) * shared_value(conditions, SUSTAINED_CLOCK_SHARE);
    return 1 - droop * problem->compute_us /
                   (problem->compute_us + shared_value(conditions, GC_K_POWER_RAMP_US));
}

double gc_version1_launch_us(const gc_conditions *conditions, double device_us)
{
    const double host_us = shared_value(conditions, GC_K_HOST_LAUNCH_US);
    return conditions->timing == GC_TIMING_EAGER
               ? host_us - shared_value(conditions, GC_K_LAUNCH_HIDDEN_SHARE) *
                               gc_smaller(host_us, device_us)
               : 0;
}

gc_kernel_rates gc_version1_rates(const gc_problem *problem, const gc_conditions *conditions)
{
    const double *values = conditions->constants->version1;
    double chip[SHARED_PLACES] = {0};
    double family[GC_FAMILY_CONSTANTS] = {[GC_PRODUCT_LATENCY_FACTOR] = 1,
                                          [GC_PRODUCT_STREAM_SHARE] = 1,
                                          [GC_PRODUCT_SPLIT_FACTOR] = 1};
    for (size_t i = 0; i < SHARED_COUNT; i++)
        chip[shared_rules[i].place] = values[i];
    for (size_t member = 0; member < FAMILY_COUNT; member++)
        family[member] = values[gc_version1_index(problem->kernels, member)];
    const double footprint =
        problem->read_bytes + problem->written_bytes * chip[GC_K_WARM_OUTPUT_WEIGHT];
    const double hits_per_miss =
        conditions->timing == GC_TIMING_KERNEL
            ? 0
            : pow(conditions->machine->l2_bytes * chip[GC_K_WARM_L2_SHARE] / footprint,
                  chip[GC_K_WARM_L2_STEEPNESS]);
    const gc_rate_inputs inputs = {
        .chip = chip,
        .family = family,
        .clock_factor = 1,
        .is_version1 = true,
        .math_share = gc_version1_clock_share(problem, conditions),
        .l2_bytes_per_sm_clock = chip[GC_K_L2_BYTES_PER_SM_CLOCK],
        .missed_share = 1 / (1 + hits_per_miss),
    };
    return gc_rates_from(problem, conditions, &inputs);
}
