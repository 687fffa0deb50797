#include "op/gemm/rates.h"

#include <math.h>

enum { PARTIAL_SUM_BYTES = 4, MOST_RESIDENT_BLOCKS = 4 };

/* Rows that do not start on a cache line touch one line more for each step. */
static double part_line_cost(const gc_gemm_shape *shape, double element_bytes, double worst_cost)
{
    const int64_t line_elements = (int64_t)(GC_LINE_BYTES / element_bytes);
    const int64_t rows[] = {gc_gemm_a_row(shape), gc_gemm_b_row(shape)};
    const double extra = (worst_cost - 1) / 2;
    double cost = 1;
    /* Off a 32-byte sector as well, it is twice as bad. */
    for (size_t i = 0; i < 2; i++)
        cost += (rows[i] % line_elements ? extra : 0) + (rows[i] % (line_elements / 4) ? extra : 0);
    return cost;
}

static void set_dram_rates(const gc_problem *problem, const gc_machine *machine,
                           const gc_rate_inputs *inputs, gc_kernel_rates *rates)
{
    const double *chip = inputs->chip;
    const double in_bytes = gc_machine_element_bytes(machine);
    const double us_per_byte = 1 / (machine->dram_bytes_per_us * chip[GC_K_DRAM_EFFICIENCY] *
                                    inputs->family[GC_PRODUCT_STREAM_SHARE] *
                                    (inputs->is_version1 ? 1 : gc_ecc_share(machine)));
    rates->dram_us =
        inputs->missed_share * us_per_byte *
        (problem->read_bytes +
         problem->written_bytes * chip[GC_K_DRAM_WRITE_COST] * problem->written_bytes /
             (problem->written_bytes + chip[GC_K_DRAM_KEPT_L2_SHARE] * machine->l2_bytes));
    /* If the smaller operand stays in L2, the other streams past it once. */
    const double kept = gc_smaller(rates->m, rates->n) * rates->k * in_bytes;
    /* A convolution's patches overlap, so its operands are smaller than its matrices. */
    const double distinct_share = gc_smaller(
        1, problem->read_bytes / (rates->batch * (rates->m + rates->n) * rates->k * in_bytes));
    rates->reread_us_per_row = chip[GC_K_DRAM_REREAD_SHARE] * kept / (kept + machine->l2_bytes) *
                               rates->k * in_bytes * us_per_byte * distinct_share;
    rates->dram_half_rate_sm_share = chip[GC_K_DRAM_HALF_RATE_SM_SHARE];
    rates->dram_exposed_share = chip[GC_K_DRAM_EXPOSED_SHARE];
}

gc_kernel_rates gc_rates_from(const gc_problem *problem, const gc_conditions *conditions,
                              const gc_rate_inputs *inputs)
{
    const gc_machine *machine = conditions->machine;
    const gc_gemm_shape *shape = &problem->shape;
    const gc_kernels kernels = problem->kernels;
    const double *chip = inputs->chip;
    const double *own = inputs->family;
    const double in_bytes = gc_machine_element_bytes(machine);
    const double out_bytes = gc_dtype_bits(gc_gemm_output_type(machine->path.dtype)) / 8.0;
    const double fetch_rows = own[GC_PRODUCT_OPERAND_FETCH_ROWS] * machine->rate_share;
    /* The efficiency is that of the largest square tile, which hides its fetches best. */
    const double hidden_fetches =
        inputs->is_version1 ? 1 : 1 + 2 * fetch_rows / sqrt(machine->largest_tile_area);
    const double clocks = machine->clocks_per_us * inputs->clock_factor;
    const double step_bytes =
        GC_LINE_BYTES * part_line_cost(shape, in_bytes, chip[GC_K_PART_LINE_LOAD_COST]);
    /* Tensor cores transpose only 16-bit operands as they load them. */
    const bool transposes = machine->path.dtype == GC_TF32 && shape->layout != GC_LAYOUT_NT;
    gc_kernel_rates rates = {
        .kernels = kernels,
        .batch = (double)shape->batch,
        .m = (double)shape->m,
        .n = (double)shape->n,
        .k = (double)shape->k,
        .sms = machine->sms,
        .groups = shape->groups,
        .b_share = problem->b_share,
        .step_k = GC_LINE_BYTES / in_bytes,
        .us_per_mac = (transposes ? chip[GC_K_TRANSPOSED_MATH_COST] : 1) /
                      (machine->mac_per_sm_us * inputs->clock_factor * inputs->math_share *
                       hidden_fetches * own[GC_PRODUCT_MATH_EFFICIENCY]),
        .fetch_rows = fetch_rows,
        .load_us_per_row = step_bytes / (own[GC_PRODUCT_LOAD_BYTES_PER_CLOCK] * clocks),
        .l2_us_per_row = step_bytes / (inputs->l2_bytes_per_sm_clock * clocks),
        .step_latency_us = chip[GC_K_STEP_LATENCY_CLOCKS] * own[GC_PRODUCT_LATENCY_FACTOR] *
                           (1 - chip[GC_K_STEP_WARM_RELIEF] * (1 - inputs->missed_share)) / clocks,
        .load_exposed_share = chip[GC_K_LOAD_EXPOSED_SHARE],
        .fine_tiles =
            machine->fine_tiles && (kernels == GC_KERNELS_HALF || kernels == GC_KERNELS_FP8),
        .load_clash_share = chip[GC_K_LOAD_CLASH_SHARE],
        .l2_store_us_per_element = inputs->is_version1 ? 0
                                                       : out_bytes * chip[GC_K_L2_SHARING] /
                                                             (inputs->l2_bytes_per_sm_clock *
                                                              chip[GC_K_L2_WRITE_SHARE] * clocks),

        .latency_hidden_share = chip[GC_K_STEP_HIDDEN_SHARE],
        .largest_area = machine->largest_tile_area,
        .last_wave_relief = chip[GC_K_LAST_WAVE_RELIEF],
        .store_us_per_element = out_bytes / (own[GC_PRODUCT_STORE_BYTES_PER_CLOCK] * clocks),
        .last_store_us_per_element = out_bytes / (chip[GC_K_LAST_STORE_BYTES_PER_CLOCK] * clocks),
        .split_us = chip[GC_K_SPLIT_US] * own[GC_PRODUCT_SPLIT_FACTOR],
        .fixed_us = own[GC_PRODUCT_START_US] +
                    chip[conditions->timing == GC_TIMING_KERNEL ? GC_K_KERNEL_FIXED_US
                                                                : GC_K_GRAPH_FIXED_US],
    };
    if (shape->groups.count) {
        rates.batch = (double)gc_groups_filled(shape->groups);
        rates.m /= rates.batch;
    }
    /* Kernels with fine tiles take a whole SM's shared memory. */
    rates.most_resident = rates.fine_tiles ? 1 : MOST_RESIDENT_BLOCKS;
    rates.steps = gc_whole_parts(rates.k, rates.step_k);
    rates.split_us_per_part = 2 * rates.batch * rates.m * rates.n * PARTIAL_SUM_BYTES /
                              (chip[GC_K_SPLIT_BYTES_PER_SM_CLOCK] * clocks * rates.sms);
    set_dram_rates(problem, machine, inputs, &rates);
    return rates;
}
