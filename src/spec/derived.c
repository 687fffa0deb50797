#include "spec/derived.h"

#include "base/units.h"

#include <math.h>

static const double mega_per_giga = GC_GIGA / GC_MEGA;

static const gc_derived_info infos[GC_DERIVED_COUNT] = {
    {"bandwidth_gb_s", "GB/s", "memory bandwidth", "bus_bits / 8 x memory_mts / 1000"},
    {"cuda_cores", "", "physical FP32 lanes (AMD: stream processors)",
     "sms x subcores x fp32_lanes / fp32_packing"},
    {"tensor_cores", "", "tensor or matrix cores", "sms x subcores x tensor_units"},
    {"l2_gb_s", "GB/s", "L2 read bandwidth", "l2_bytes_per_clock x boost_mhz / 1000"},
    {"link_one_way_gb_s", "GB/s", "link bandwidth in one direction", "link_gb_s / 2"},
    {"pcie_one_way_gb_s", "GB/s", "PCIe bandwidth in one direction",
     "pcie_lanes x pcie_gt_s x pcie_coding / 8"},
    {"total_memory_gib", "GiB", "memory of all the system's GPUs", "gpus x memory_gib"},
    {"total_bandwidth_gb_s", "GB/s", "memory bandwidth of all the system's GPUs",
     "gpus x bus_bits / 8 x memory_mts / 1000"},
    {"shared_gb_s", "GB/s", "shared memory bandwidth of all SMs",
     "sms x shared_bytes_per_clock x boost_mhz / 1000"},
};

const gc_derived_info *gc_derived_describe(gc_derived derived)
{
    return &infos[derived];
}

static double product_of(const gc_gpu *gpu, gc_field a, gc_field b, gc_inputs *inputs)
{
    const double first = gc_gpu_use(gpu, a, inputs);
    return first * gc_gpu_use(gpu, b, inputs);
}

static double bandwidth_gb_s(const gc_gpu *gpu, gc_inputs *inputs)
{
    return product_of(gpu, GC_FIELD_BUS_BITS, GC_FIELD_MEMORY_MTS, inputs) / GC_BITS_PER_BYTE /
           mega_per_giga;
}

static double total_bandwidth_gb_s(const gc_gpu *gpu, gc_inputs *inputs)
{
    const double gpus = gc_gpu_use(gpu, GC_FIELD_GPUS, inputs);
    return gpus * bandwidth_gb_s(gpu, inputs);
}

static double chip_total(const gc_gpu *gpu, gc_field per_subcore, gc_inputs *inputs)
{
    const double subcores = product_of(gpu, GC_FIELD_SMS, GC_FIELD_SUBCORES, inputs);
    return subcores * gc_gpu_use(gpu, per_subcore, inputs);
}

static double shared_gb_s(const gc_gpu *gpu, gc_inputs *inputs)
{
    const double bytes_per_clock =
        product_of(gpu, GC_FIELD_SMS, GC_FIELD_SHARED_BYTES_PER_CLOCK, inputs);
    return bytes_per_clock * gc_gpu_use(gpu, GC_FIELD_BOOST_MHZ, inputs) / mega_per_giga;
}

static double cuda_cores(const gc_gpu *gpu, gc_inputs *inputs)
{
    const double fma_per_clock = chip_total(gpu, GC_FIELD_FP32_LANES, inputs);
    return fma_per_clock / gc_gpu_use(gpu, GC_FIELD_FP32_PACKING, inputs);
}

static double pcie_one_way_gb_s(const gc_gpu *gpu, gc_inputs *inputs)
{
    const gc_pcie_generation *pcie = gpu->pcie;
    if (!pcie)
        return NAN;
    gc_gpu_use(gpu, GC_FIELD_PCIE_GEN, inputs);
    const double lanes = gc_gpu_use(gpu, GC_FIELD_PCIE_LANES, inputs);
    gc_inputs_add(inputs, (gc_input){"pcie_gt_s", pcie->gt_s.number, pcie->gt_s.provenance});
    gc_inputs_add(inputs, (gc_input){"pcie_coding", pcie->efficiency, pcie->gt_s.provenance});
    return lanes * pcie->gt_s.number * pcie->efficiency / GC_BITS_PER_BYTE;
}

double gc_derive(const gc_gpu *gpu, gc_derived derived, gc_inputs *inputs)
{
    switch (derived) {
    case GC_DERIVED_BANDWIDTH_GB_S:
        return bandwidth_gb_s(gpu, inputs);
    case GC_DERIVED_CUDA_CORES:
        return cuda_cores(gpu, inputs);
    case GC_DERIVED_TENSOR_CORES:
        return chip_total(gpu, GC_FIELD_TENSOR_UNITS, inputs);
    case GC_DERIVED_L2_GB_S:
        return product_of(gpu, GC_FIELD_L2_BYTES_PER_CLOCK, GC_FIELD_BOOST_MHZ, inputs) /
               mega_per_giga;
    case GC_DERIVED_SHARED_GB_S:
        return shared_gb_s(gpu, inputs);
    case GC_DERIVED_LINK_ONE_WAY_GB_S:
        return gc_gpu_use(gpu, GC_FIELD_LINK_GB_S, inputs) / 2;
    case GC_DERIVED_PCIE_ONE_WAY_GB_S:
        return pcie_one_way_gb_s(gpu, inputs);
    case GC_DERIVED_TOTAL_MEMORY_GIB:
        return product_of(gpu, GC_FIELD_GPUS, GC_FIELD_MEMORY_GIB, inputs);
    case GC_DERIVED_TOTAL_BANDWIDTH_GB_S:
        return total_bandwidth_gb_s(gpu, inputs);
    default:
        return NAN;
    }
}
