#include "roof/roofline.h"

#include "base/name.h"

#include "base/units.h"

#include <math.h>

static const double giga_per_tera = GC_TERA / GC_GIGA;

static const struct {
    gc_derived bandwidth;
    const char *name;
    const char *primitives;
} levels[GC_LEVEL_COUNT] = {
    {GC_DERIVED_BANDWIDTH_GB_S, "memory", "bus_bits and memory_mts"},
    {GC_DERIVED_L2_GB_S, "L2", "l2_bytes_per_clock"},
    {GC_DERIVED_LINK_ONE_WAY_GB_S, "link", "link_gb_s"},
    {GC_DERIVED_PCIE_ONE_WAY_GB_S, "PCIe", "pcie_gen and pcie_lanes"},
    {GC_DERIVED_SHARED_GB_S, "shared memory", "shared_bytes_per_clock"},
};

const char *gc_bound_name(gc_bound bound)
{
    return bound == GC_BOUND_COMPUTE ? "compute" : "memory";
}

gc_status gc_level_parse(const char *name, gc_level *level, gc_error *error)
{
    static const char *const choices[] = {"dram",   "l2",   "nvlink", "pcie",
                                          "shared", "xgmi", "link",   "hbm"};
    static const gc_level meant[] = {GC_LEVEL_DRAM,   GC_LEVEL_L2,   GC_LEVEL_LINK, GC_LEVEL_PCIE,
                                     GC_LEVEL_SHARED, GC_LEVEL_LINK, GC_LEVEL_LINK, GC_LEVEL_DRAM};
    size_t choice;
    GC_TRY(gc_name_choose("level", name, choices, GC_COUNT(choices), &choice, error));
    *level = meant[choice];
    return GC_OK;
}

gc_derived gc_level_bandwidth(gc_level level)
{
    return levels[level].bandwidth;
}

gc_status gc_roofline_of(const gc_gpu *gpu, const gc_peak *peak, gc_level level,
                         gc_roofline *roofline, gc_error *error)
{
    *roofline = (gc_roofline){.peak = *peak, .level = level};
    roofline->bandwidth_gb_s = gc_derive(gpu, levels[level].bandwidth, &roofline->bandwidth_inputs);
    if (isnan(roofline->bandwidth_gb_s))
        return GC_FAIL(error, GC_ERR_UNKNOWN, "no %s bandwidth is known for %s; --set can give %s",
                       levels[level].name, gpu->id, levels[level].primitives);
    roofline->ridge_flop_per_byte = peak->tflops * giga_per_tera / roofline->bandwidth_gb_s;
    roofline->evidence =
        gc_grade_weaker(peak->evidence, gc_inputs_grade(&roofline->bandwidth_inputs));
    return GC_OK;
}

double gc_roofline_attainable_tflops(const gc_roofline *roofline, double flop_per_byte)
{
    return fmin(roofline->peak.tflops, flop_per_byte * roofline->bandwidth_gb_s / giga_per_tera);
}

double gc_roofline_floor_us(const gc_roofline *roofline, double flops, double bytes)
{
    return flops / gc_roofline_attainable_tflops(roofline, flops / bytes) / (GC_TERA / GC_US_PER_S);
}

gc_bound gc_roofline_bound(const gc_roofline *roofline, double flop_per_byte)
{
    return flop_per_byte >= roofline->ridge_flop_per_byte ? GC_BOUND_COMPUTE : GC_BOUND_MEMORY;
}
