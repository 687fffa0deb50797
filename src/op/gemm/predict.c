#include "op/gemm/predict.h"

#include "op/gemm/rates.h"
#include "op/gemm/version1.h"

/* The largest power of two, up to 16, that divides the bytes of every matrix's rows. */
static int64_t alignment_bytes(const gc_gemm_shape *shape, gc_dtype dtype)
{
    const int64_t lengths[] = {gc_gemm_a_row(shape), gc_gemm_b_row(shape), shape->n};
    const int64_t bits[] = {gc_dtype_bits(dtype), gc_dtype_bits(dtype),
                            gc_dtype_bits(gc_gemm_output_type(dtype))};
    int64_t all_bits = 128;
    for (size_t i = 0; i < 3; i++)
        if (lengths[i] > 1) /* A vector has no rows to align. */
            all_bits |= lengths[i] * bits[i];
    return (all_bits & -all_bits) / 8;
}

static gc_kernels kernels_of(gc_path path, const gc_gemm_shape *shape)
{
    if (path.sparse)
        return GC_KERNELS_SPARSE;
    if (path.dtype == GC_FP64)
        return GC_KERNELS_FP64;
    if (path.dtype == GC_TF32)
        return GC_KERNELS_TF32;
    if (path.dtype == GC_FP32 || path.engine == GC_ENGINE_VECTOR)
        return GC_KERNELS_FP32;
    const int64_t alignment = alignment_bytes(shape, path.dtype);
    if (alignment == 16 && shape->groups.count)
        return GC_KERNELS_GROUPED;
    if (alignment < 16)
        return alignment >= 4 ? GC_KERNELS_ALIGN4 : GC_KERNELS_ALIGN2;
    if (gc_dtype_is_integer(path.dtype))
        return GC_KERNELS_INT8;
    return gc_dtype_bits(path.dtype) == 16 ? GC_KERNELS_HALF : GC_KERNELS_FP8;
}

gc_problem gc_problem_of(const gc_machine *machine, const gc_gemm_shape *shape)
{
    const gc_gemm_bytes bytes = gc_gemm_bytes_of(shape, machine->path);
    const double b_elements =
        (double)gc_gemm_weight_count(shape) * (double)shape->n * (double)shape->k;
    return (gc_problem){
        .shape = *shape,
        .kernels = kernels_of(machine->path, shape),
        .read_bytes = bytes.a + bytes.b + bytes.bias,
        .written_bytes = bytes.c,
        .b_share = bytes.b / (b_elements * gc_machine_element_bytes(machine)),
        .compute_us = (double)shape->batch * (double)shape->m * (double)shape->n *
                      (double)shape->k / (machine->sms * machine->mac_per_sm_us),
    };
}

static bool follows_version1(const gc_problem *problem, const gc_conditions *conditions)
{
    return conditions->constants->follows_version1 && problem->kernels <= GC_KERNELS_ALIGN2;
}

gc_kernel_rates gc_rates_of(const gc_problem *problem, const gc_conditions *conditions)
{
    if (follows_version1(problem, conditions))
        return gc_version1_rates(problem, conditions);
    const gc_rate_inputs inputs = {
        .chip = gc_constants_of(conditions->constants, GC_CHIP),
        .family = gc_constants_of(conditions->constants, problem->kernels),
        .clock_factor = conditions->machine->boost_factor,
        .math_share = 1,
        .l2_bytes_per_sm_clock = gc_l2_bytes_per_clock(conditions) / conditions->machine->sms *
                                 gc_chip_constant_of(conditions, GC_K_L2_SHARING),
        .missed_share = gc_missed_share(conditions, problem->read_bytes, problem->written_bytes),
    };
    return gc_rates_from(problem, conditions, &inputs);
}

gc_prediction gc_predict_at(const gc_problem *problem, const gc_conditions *conditions,
                            const gc_kernel_rates *rates, gc_library_kernel kernel)
{
    const gc_machine *machine = conditions->machine;
    const double split = (double)kernel.split;
    const double macs = rates->batch * rates->m * rates->n * rates->k;
    gc_kernel_time time = gc_kernel_time_of(rates, kernel, 1);
    const double padded_macs = time.tiles * (double)kernel.tile.m * (double)kernel.tile.n *
                               gc_whole_parts(rates->steps, split) * split * rates->step_k;
    const bool is_version1 = follows_version1(problem, conditions);
    double clock_factor;
    if (is_version1) {
        clock_factor = gc_version1_clock_share(problem, conditions);
    } else {
        /* Padding and pruned weights are zeros, which switch nothing. */
        const gc_load load = {
            macs / (machine->path.sparse ? 2 : 1),
            gc_constants_of(conditions->constants, problem->kernels)[GC_PRODUCT_ENERGY_FACTOR],
            time.dram_us * gc_dram_bytes_per_us(conditions), time.device_us};
        const double share = gc_clock_share(conditions, load);
        time = gc_kernel_time_of(rates, kernel, share);
        clock_factor = machine->boost_factor * share;
    }
    const bool is_cold = conditions->timing == GC_TIMING_KERNEL;
    double device_us = time.device_us;
    if (is_cold)
        device_us = gc_larger(device_us, (problem->read_bytes + problem->written_bytes) /
                                             machine->dram_bytes_per_us);
    if (is_cold || !is_version1)
        device_us = gc_larger(device_us, problem->compute_us);
    const double launch_us = is_version1 ? gc_version1_launch_us(conditions, device_us)
                                         : gc_launch_us(conditions, device_us);
    const double clocked_us = problem->compute_us / clock_factor;
    const double padded_us = time.math_us * time.full_waves / time.waves;
    const double unpadded_us = padded_us * macs / padded_macs;
    return (gc_prediction){
        .kernels = problem->kernels,
        .kernel = kernel,
        .clock_mhz = machine->clocks_per_us * clock_factor,
        .tiles = time.tiles,
        .time_us = device_us + launch_us,
        .launch_us = launch_us,
        .loss_us =
            {
                [GC_LOSS_CLOCK] = clocked_us - problem->compute_us,
                [GC_LOSS_PIPELINE] = unpadded_us - clocked_us,
                [GC_LOSS_PADDING] = padded_us - unpadded_us,
                [GC_LOSS_LAST_WAVE] = time.math_us - padded_us,
                [GC_LOSS_MEMORY] = device_us - time.math_us - time.split_us - rates->fixed_us,
                [GC_LOSS_SPLIT] = time.split_us,
                [GC_LOSS_FIXED] = rates->fixed_us + launch_us,
            },
    };
}

gc_prediction gc_predict(const gc_problem *problem, const gc_conditions *conditions,
                         gc_library_kernel kernel)
{
    const gc_kernel_rates rates = gc_rates_of(problem, conditions);
    return gc_predict_at(problem, conditions, &rates,
                         kernel.split ? kernel : gc_fastest_kernel(&rates));
}
