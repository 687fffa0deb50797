#include "op/machine.h"

#include "base/units.h"

#include <math.h>

static double known_or(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

static double rate_share_of(const gc_gpu *gpu, const gc_peak *peak)
{
    if (peak->path.engine == GC_ENGINE_VECTOR)
        return 1;
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next)
        if (rate->dtype == peak->path.dtype && rate->accumulator == peak->path.accumulator)
            return fmin(peak->mac_per_clock / rate->dense.number, 1);
    return 1;
}

gc_machine gc_machine_of(const gc_gpu *gpu, const gc_roofline *roofline)
{
    const gc_peak *peak = &roofline->peak;
    const double sms = gc_gpu_number(gpu, GC_FIELD_SMS);
    const bool warp_groups = gc_gpu_number(gpu, GC_FIELD_WARP_GROUP_MMA) == 1;
    const bool fine = warp_groups && gc_dtype_bits(peak->path.dtype) <= 16 &&
                      !gc_dtype_is_integer(peak->path.dtype);
    /* Accumulators take half of 64 Ki registers, or five eighths beside a producer warp. */
    const double registers = fine ? 40960 : 32768;
    /* A GPU whose cache is not known is taken to have a small one. */
    const double cache_mib = fmax(known_or(gc_gpu_number(gpu, GC_FIELD_L2_MIB), 4),
                                  known_or(gc_gpu_number(gpu, GC_FIELD_L3_MIB), 0));
    /* Such ECC keeps a sixteenth of the capacity from the driver. */
    const double reported_share = gc_gpu_number(gpu, GC_FIELD_REPORTED_MIB) / GC_KIBI /
                                  gc_gpu_number(gpu, GC_FIELD_MEMORY_GIB);
    return (gc_machine){
        .has_inline_ecc = fabs(reported_share - 15.0 / 16) < 0.005 && !gc_gpu_is_integrated(gpu),
        .path = peak->path,
        .sms = sms,
        .clocks_per_us = peak->clock_mhz,
        .mac_per_sm_us = peak->tflops * 1e6 / 2 / sms,
        .boost_factor = known_or(gc_gpu_number(gpu, GC_FIELD_BOOST_FACTOR), 1),
        .vector_clocks_per_us = gc_gpu_number(gpu, GC_FIELD_BOOST_MHZ),
        .exponentials_per_sm_clock = gc_gpu_number(gpu, GC_FIELD_SUBCORES) *
                                     known_or(gc_gpu_number(gpu, GC_FIELD_SFU_UNITS), 4),
        .l2_bytes_per_clock = gc_gpu_number(gpu, GC_FIELD_L2_BYTES_PER_CLOCK),
        .power_w = known_or(gc_gpu_number(gpu, GC_FIELD_POWER_W), INFINITY),
        .has_warp_groups = warp_groups,
        .rate_share = rate_share_of(gpu, peak),
        .dram_bytes_per_us = roofline->bandwidth_gb_s * 1e3,
        .l2_bytes = cache_mib * GC_MEBI,
        .largest_tile_area = peak->path.dtype == GC_FP64 ? registers / 2 : registers,
        .fine_tiles = fine,
    };
}

double gc_missed_share(const gc_conditions *conditions, double read_bytes, double written_bytes)
{
    if (conditions->timing == GC_TIMING_KERNEL)
        return 1;
    const double footprint =
        read_bytes + written_bytes * gc_chip_constant_of(conditions, GC_K_WARM_OUTPUT_WEIGHT);
    const double held =
        conditions->machine->l2_bytes * gc_chip_constant_of(conditions, GC_K_WARM_L2_SHARE);
    return 1 / (1 + pow(held / footprint, gc_chip_constant_of(conditions, GC_K_WARM_L2_STEEPNESS)));
}

double gc_dram_bytes_per_us(const gc_conditions *conditions)
{
    return conditions->machine->dram_bytes_per_us *
           gc_chip_constant_of(conditions, GC_K_DRAM_EFFICIENCY) *
           gc_ecc_share(conditions->machine);
}

double gc_l2_bytes_per_clock(const gc_conditions *conditions)
{
    return known_or(conditions->machine->l2_bytes_per_clock,
                    conditions->machine->sms *
                        gc_chip_constant_of(conditions, GC_K_L2_BYTES_PER_SM_CLOCK));
}

double gc_memory_us(const gc_conditions *conditions, double read_bytes, double written_bytes)
{
    const double bytes = read_bytes + written_bytes;
    return gc_larger(
        gc_missed_share(conditions, read_bytes, written_bytes) * bytes /
            gc_dram_bytes_per_us(conditions),
        bytes / (gc_l2_bytes_per_clock(conditions) * conditions->machine->vector_clocks_per_us));
}

double gc_dram_share(const gc_conditions *conditions, double sm_share)
{
    /* Seen on one GPU, and taken for all. */
    const double bytes_per_sm_clock = 48;
    const gc_machine *machine = conditions->machine;
    return gc_smaller(1, machine->sms * sm_share * machine->vector_clocks_per_us *
                             bytes_per_sm_clock / machine->dram_bytes_per_us);
}

/* The limit binds the mean power over some tens of milliseconds, so a short run may draw more. */
static double allowed_w(const gc_conditions *conditions, double time_us)
{
    static const double calls[GC_TIMING_COUNT] = {[GC_TIMING_EAGER] = 25,
                                                  [GC_TIMING_SUSTAINED] = INFINITY,
                                                  [GC_TIMING_GRAPH] = 40,
                                                  [GC_TIMING_KERNEL] = 1};
    const double burst_us = gc_chip_constant_of(conditions, GC_K_BURST_US);
    return conditions->machine->power_w *
           (1 + gc_chip_constant_of(conditions, GC_K_BURST_SHARE) * burst_us /
                    (burst_us + conditions->busy_us + calls[conditions->timing] * time_us));
}

double gc_clock_share(const gc_conditions *conditions, gc_load load)
{
    const double reference_mhz = 1500;
    const double reference_bits = 16;
    const gc_machine *machine = conditions->machine;
    const double exponent = gc_chip_constant_of(conditions, GC_K_POWER_EXPONENT);
    /* A higher clock needs a higher voltage, so each MAC costs more. */
    const double mac_pj =
        gc_chip_constant_of(conditions, GC_K_MAC_ENERGY_PJ) * load.energy_factor *
        gc_dtype_bits(machine->path.dtype) / reference_bits *
        pow(machine->clocks_per_us * machine->boost_factor / reference_mhz, exponent - 1);

    const double ramp_us = conditions->timing == GC_TIMING_SUSTAINED
                               ? 0
                               : gc_chip_constant_of(conditions, GC_K_POWER_RAMP_US);
    const double drawn_w =
        1e-6 *
        (load.macs * mac_pj +
         load.dram_bytes * gc_chip_constant_of(conditions, GC_K_DRAM_ENERGY_PJ)) /
        (load.time_us + ramp_us);
    /* A smooth form of min(1, (allowed / drawn) ^ (1 / exponent)). */
    const double excess = drawn_w / allowed_w(conditions, load.time_us);
    const double squared = excess * excess;
    return pow(1 + squared * squared * squared, -1 / (6 * exponent));
}

double gc_launch_us(const gc_conditions *conditions, double device_us)
{
    const double host_us = gc_chip_constant_of(conditions, GC_K_HOST_LAUNCH_US);
    return conditions->timing == GC_TIMING_EAGER
               ? host_us - gc_chip_constant_of(conditions, GC_K_LAUNCH_HIDDEN_SHARE) *
                               gc_smaller(host_us, device_us)
               : 0;
}
