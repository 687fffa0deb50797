#include "workload/trace/timing.h"

#include "base/units.h"
#include "spec/derived.h"

#include <math.h>

/* The share of PCIe's rate that copies from pinned memory reach, as seen on an H100. */
static const double pcie_share = 0.75;
static const double best_roof_share = 0.92;
/* Of a change of layout, against a plain copy. */
static const double relayout_cost = 1.2;
/* The products before one, which have used up the headroom of the power limit. */
static const double busy_us = 20000;

static gc_dtype nearest_type(gc_dtype dtype)
{
    return dtype == GC_FP4 || dtype == GC_FP6                         ? GC_FP8
           : dtype == GC_FP8                                          ? GC_BF16
           : dtype == GC_BF16 || dtype == GC_INT8 || dtype == GC_INT4 ? GC_FP16
                                                                      : GC_FP32;
}

static gc_status machine_of(const gc_gpu *gpu, gc_path_query query, gc_machine *machine,
                            gc_error *error)
{
    gc_peak peak;
    gc_roofline roofline;
    GC_TRY(gc_peak_select(gpu, query, &peak, error));
    GC_TRY(gc_roofline_of(gpu, &peak, GC_LEVEL_DRAM, &roofline, error));
    *machine = gc_machine_of(gpu, &roofline);
    return GC_OK;
}

gc_status gc_trace_gpu_of(const gc_gpu *gpu, const gc_calibration *calibration, gc_trace_gpu *made,
                          gc_error *error)
{
    gc_inputs inputs = {0};
    made->gpu = gpu;
    GC_TRY(machine_of(
        gpu, (gc_path_query){{.dtype = GC_FP32, .engine = GC_ENGINE_VECTOR}, .has_engine = true},
        &made->lanes, error));
    made->tuning = gc_calibration_tuning(calibration, gpu, GC_TIMING_KERNEL);
    made->host_bytes_per_us =
        gc_derive(gpu, GC_DERIVED_PCIE_ONE_WAY_GB_S, &inputs) * GC_GIGA / GC_US_PER_S;
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++) {
        gc_path_query query = {.path.dtype = dtype};
        made->machines[dtype] = made->lanes;
        while (machine_of(gpu, query, &made->machines[dtype], error) != GC_OK &&
               query.path.dtype != GC_FP32)
            query.path.dtype = nearest_type(query.path.dtype);
        /* Some cards have a narrow type only so that code runs at all. */
        if (dtype != GC_FP64 && made->machines[dtype].mac_per_sm_us < made->lanes.mac_per_sm_us / 2)
            made->machines[dtype] = made->lanes;
    }
    return GC_OK;
}

static gc_conditions conditions_of(const gc_trace_gpu *gpu, const gc_machine *machine)
{
    return (gc_conditions){machine, &gpu->tuning.constants, GC_TIMING_KERNEL, busy_us};
}

static double start_us(const gc_trace_gpu *gpu)
{
    return gc_constants_of(&gpu->tuning.constants, GC_KERNELS_MAP)[GC_STREAM_START_US];
}

static double clocks_per_us(const gc_trace_gpu *gpu)
{
    return gpu->lanes.sms * gpu->lanes.vector_clocks_per_us * gpu->lanes.boost_factor;
}

static double stream_us(const gc_trace_gpu *gpu, gc_stream stream)
{
    const gc_conditions conditions = conditions_of(gpu, &gpu->lanes);
    gc_op_time time;
    gc_op_time_start(&time, &gpu->lanes, 0, 1);
    gc_stream_time(&stream, &conditions, &time);
    return time.time_us;
}

/* NAN if the GPU has no link for it. */
static double op_us(const gc_work *work, const gc_trace_gpu *gpu, gc_op_time *time)
{
    gc_op op = work->op;
    const gc_machine *machine =
        gc_kind_multiplies(work->kind) ? &gpu->machines[work->dtype] : &gpu->lanes;
    gc_error ignored;
    if (op.kind == GC_OP_COLLECTIVE && gc_needs_network(gpu->gpu, op.collective.link.gpus) &&
        !gc_gpu_knows(gpu->gpu, GC_FIELD_NETWORK_GBIT_S))
        return NAN;
    if (op.kind == GC_OP_COLLECTIVE &&
        gc_link_of(gpu->gpu, work->op.collective.link.gpus, &op.collective.link, &ignored) != GC_OK)
        return NAN;
    if (op.kind == GC_OP_ATTENTION) {
        machine = work->dtype == GC_TF32 ? &gpu->machines[GC_FP16] : machine;
        op.attention.kernel =
            work->cost->family == GC_KERNELS_CUDNN ? GC_ATTENTION_BY_CUDNN : GC_ATTENTION_BY_FLASH2;
    }
    if (op.kind == GC_OP_ELEMENTWISE && work->cost->family == GC_KERNELS_RMS_NORM)
        op.elementwise.op = GC_ELEMENTWISE_RMS_NORM;
    const gc_conditions conditions = conditions_of(gpu, machine);
    gc_op_predict(&op, &conditions, time);
    /* A convolution stands in for one of about its size, or for both gradients. */
    return time->time_us * (op.kind == GC_OP_CONV ? work->flops / time->flops : 1);
}

/* A cost scales all but the start, and may find the SMs slower than the memory. */
static double with_cost(const gc_work *work, const gc_trace_gpu *gpu, double plain_us)
{
    const double fixed_us = fmin(plain_us, start_us(gpu));
    const double busy_share = work->blocks > 0 ? fmin(1, work->blocks / gpu->lanes.sms) : 1;
    const double issue_us = work->elements * work->cost->clocks / (clocks_per_us(gpu) * busy_share);
    const double scaled_us = (plain_us - fixed_us) * work->cost->factor;
    /* A smooth form of the larger of the two. */
    return work->launches * fixed_us + sqrt(hypot(scaled_us * scaled_us, issue_us * issue_us));
}

gc_work_time gc_work_time_of(const gc_work *work, const gc_trace_gpu *gpu)
{
    const double bytes = work->read_bytes + work->written_bytes;
    const gc_machine *machine = gc_kind_multiplies(work->kind) || work->dtype == GC_FP64
                                    ? &gpu->machines[work->dtype]
                                    : &gpu->lanes;
    gc_work_time time = {work->flops / gc_machine_flops_per_us(machine),
                         .bound = GC_OP_BOUND_MEMORY};
    time.floor_us = fmax(time.compute_us, bytes / machine->dram_bytes_per_us);
    time.bound =
        time.floor_us == time.compute_us && work->flops > 0 ? GC_OP_BOUND_COMPUTE : time.bound;
    gc_op_time op = {.bound = GC_OP_BOUND_MEMORY};
    if (work->method == GC_METHOD_HOST) {
        time = (gc_work_time){0, bytes / gpu->host_bytes_per_us, .bound = GC_OP_BOUND_LINK};
        time.expected_us = work->launches * start_us(gpu) + time.floor_us / pcie_share;
    } else if (work->method == GC_METHOD_OP) {
        const double plain_us = op_us(work, gpu, &op);
        time.expected_us = isnan(plain_us) ? NAN : with_cost(work, gpu, plain_us);
    } else if (work->method == GC_METHOD_STREAM) {
        const gc_stream stream = {
            work->cost->family < GC_KERNELS_COUNT ? work->cost->family : GC_KERNELS_MAP,
            work->read_bytes, work->written_bytes, .elements = work->elements, .serial_steps = 1};
        time.expected_us = with_cost(work, gpu, stream_us(gpu, stream));
    }
    if (op.bound == GC_OP_BOUND_LINK)
        time = (gc_work_time){0, op.floor_us, time.expected_us, op.bound};
    if (work->relayout_bytes > 0)
        time.expected_us +=
            2 * start_us(gpu) +
            relayout_cost * stream_us(gpu, (gc_stream){GC_KERNELS_MAP, work->relayout_bytes,
                                                       work->relayout_bytes, .serial_steps = 1});
    if (work->method == GC_METHOD_NONE || isnan(time.expected_us))
        return (gc_work_time){NAN, NAN, NAN, GC_OP_BOUND_MEMORY};
    time.expected_us = fmax(time.expected_us, time.floor_us);
    return time;
}

/* Of a large product in the work's type, for a kernel whose sizes are not known. */
static double product_us(const gc_work *work, const gc_trace_gpu *gpu)
{
    const gc_conditions conditions = conditions_of(gpu, &gpu->machines[work->dtype]);
    gc_op_time time;
    gc_op_predict(&(gc_op){GC_OP_GEMM, .gemm = {1, 8192, 4096, 1024, .layout = GC_LAYOUT_NT}},
                  &conditions, &time);
    return time.time_us;
}

/* By what most likely limits such a kernel. */
static double slowdown_of(const gc_work *work, const gc_trace_gpu *from, const gc_trace_gpu *onto)
{
    if (work->kind == GC_WORK_COLLECTIVE || work->kind == GC_WORK_TRANSFER)
        return 1;
    if (gc_kind_multiplies(work->kind))
        return product_us(work, onto) / product_us(work, from);
    const gc_conditions before = conditions_of(from, &from->lanes);
    const gc_conditions after = conditions_of(onto, &onto->lanes);
    const double by_memory = gc_dram_bytes_per_us(&before) / gc_dram_bytes_per_us(&after);
    const double by_sms = clocks_per_us(from) / clocks_per_us(onto);
    /* Most unknown kernels stream data, while what a known one loses is seldom in DRAM. */
    const double memory_share = work->method == GC_METHOD_NONE ? 0.6 : 0.3;
    return memory_share * by_memory + (1 - memory_share) * by_sms;
}

double gc_project_us(const gc_work *work, double time_us, double launches, const gc_trace_gpu *from,
                     gc_work_time there, const gc_trace_gpu *onto)
{
    const gc_work_time here = gc_work_time_of(work, onto);
    const bool is_modelled = !isnan(here.expected_us + there.expected_us);
    const double explained_us =
        fmin(time_us, is_modelled ? there.expected_us : launches * start_us(from));
    const double ratio =
        is_modelled ? here.expected_us / there.expected_us : start_us(onto) / start_us(from);
    const double scaled_us =
        is_modelled && gc_kind_multiplies(work->kind)
            ? time_us * ratio
            : explained_us * ratio + (time_us - explained_us) * slowdown_of(work, from, onto);
    /* It comes no nearer its floor than it did, or than the best kernels do. */
    return fmax(scaled_us, here.floor_us * fmin(time_us / there.floor_us, 1 / best_roof_share));
}
