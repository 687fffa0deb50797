#include "op/elementwise.h"

#include "base/name.h"

#include <math.h>

static const char *const names[GC_ELEMENTWISE_COUNT] = {
    "add",    "mul", "scale",   "copy",       "relu",     "gelu",     "silu",
    "swiglu", "sum", "softmax", "layer-norm", "rms-norm", "transpose"};

/* An exponential or an erf counts as one FLOP. */
static const struct {
    gc_kernels kernels;
    double inputs, flops, row_vectors;
} traits[GC_ELEMENTWISE_COUNT] = {
    {GC_KERNELS_MAP, 2, 1, 0},        {GC_KERNELS_MAP, 2, 1, 0},
    {GC_KERNELS_MAP, 1, 1, 0},        {GC_KERNELS_MAP, 1, 0, 0},
    {GC_KERNELS_MAP, 1, 1, 0},        {GC_KERNELS_GELU, 1, 5, 0},
    {GC_KERNELS_SILU, 1, 3, 0},       {GC_KERNELS_SILU, 2, 4, 0},
    {GC_KERNELS_SUM, 1, 1, 0},        {GC_KERNELS_SOFTMAX, 1, 5, 0},
    {GC_KERNELS_LAYER_NORM, 1, 7, 2}, {GC_KERNELS_RMS_NORM, 1, 4, 1},
    {GC_KERNELS_TRANSPOSE, 1, 0, 0},
};

const char *gc_elementwise_name(gc_elementwise_op op)
{
    return names[op];
}

gc_status gc_elementwise_parse(const char *name, gc_elementwise_op *op, gc_error *error)
{
    size_t index;
    GC_TRY(gc_name_choose("operator", name, names, GC_ELEMENTWISE_COUNT, &index, error));
    *op = (gc_elementwise_op)index;
    return GC_OK;
}

void gc_stream_time(const gc_stream *stream, const gc_conditions *conditions, gc_op_time *time)
{
    const gc_machine *machine = conditions->machine;
    const double *own = gc_op_time_use(time, conditions, stream->kernels);
    const double clocks = machine->vector_clocks_per_us * machine->boost_factor;
    /* A kernel ends when its last stores are in L2, not in DRAM. */
    const double kept_bytes = own[GC_STREAM_KEPT_L2_SHARE] * machine->l2_bytes;
    const double drained_share = stream->written_bytes / (stream->written_bytes + kept_bytes);
    const double memory_us =
        gc_memory_us(conditions,
                     own[GC_STREAM_READ_COST] * stream->read_bytes +
                         own[GC_STREAM_REREAD_SHARE] * stream->reread_bytes,
                     own[GC_STREAM_WRITE_COST] * stream->written_bytes * drained_share);
    const double sm_us = (stream->elements * (own[GC_STREAM_ELEMENT_CLOCKS] +
                                              stream->taps * own[GC_STREAM_TAP_CLOCKS]) +
                          stream->rows * own[GC_STREAM_ROW_CLOCKS]) /
                         (machine->sms * clocks);
    const double serial_us = stream->serial_steps * own[GC_STREAM_SERIAL_CLOCKS] / clocks;
    gc_op_time_step(time, "in memory", memory_us, "us, with what is read again");
    gc_op_time_step(time, "on the SMs", sm_us, "us to issue the instructions");
    gc_op_time_step(time, "one block", serial_us, "us; these three overlap");
    gc_op_time_step(time, "fixed cost", own[GC_STREAM_START_US], "us");
    const double exposed = own[GC_STREAM_EXPOSED_SHARE];
    gc_op_time_finish(
        time, conditions,
        own[GC_STREAM_START_US] +
            gc_overlapped(gc_overlapped(memory_us, sm_us, exposed), serial_us, exposed));
}

/* PyTorch gives a row to a warp, to a block's registers, or to a block that stages it. */
static gc_kernels softmax_kernels(const gc_elementwise *work)
{
    enum { LONGEST_FOR_A_WARP = 2048, LONGEST_IN_REGISTERS = 9216 };
    return work->columns <= LONGEST_FOR_A_WARP     ? GC_KERNELS_WARP_SOFTMAX
           : work->columns <= LONGEST_IN_REGISTERS ? GC_KERNELS_SOFTMAX
                                                   : GC_KERNELS_LONG_SOFTMAX;
}

/* The share of data that has left a cache of this size when it is wanted again. */
static double evicted_share(double live_bytes, double cache_bytes)
{
    return live_bytes * live_bytes / (live_bytes * live_bytes + cache_bytes * cache_bytes);
}

void gc_elementwise_time(const gc_elementwise *work, const gc_conditions *conditions,
                         gc_op_time *time)
{
    enum { RESIDENT_ROWS = 16, BLOCK_WARPS = 16, LONG_SUM = 8192, SHARED_SUM = 131072 };
    const gc_machine *machine = conditions->machine;
    const double elements = work->rows * work->columns;
    const double row_bytes = work->columns * work->element_bytes;
    const bool is_by_row = work->op >= GC_ELEMENTWISE_SUM && work->op <= GC_ELEMENTWISE_RMS_NORM;
    gc_stream stream = {
        .kernels =
            work->op == GC_ELEMENTWISE_SOFTMAX ? softmax_kernels(work) : traits[work->op].kernels,
        .read_bytes =
            (traits[work->op].inputs * work->rows + traits[work->op].row_vectors) * row_bytes,
        .written_bytes =
            work->rows * (work->op == GC_ELEMENTWISE_SUM ? work->element_bytes : row_bytes),
        .elements = elements,
        .rows = is_by_row ? work->rows : 0,
        .serial_steps = is_by_row ? work->columns : 1,
    };
    if (stream.kernels == GC_KERNELS_WARP_SOFTMAX) {
        stream.serial_steps = exp2(ceil(log2(work->columns)));
        stream.elements = work->rows * stream.serial_steps;
    }
    /* PyTorch sums a row with one warp, unless it is long or there are too few to fill a block.
     * Many blocks share a very long one. */
    if (work->op == GC_ELEMENTWISE_SUM && work->columns >= SHARED_SUM)
        stream.serial_steps = LONG_SUM * work->element_bytes / BLOCK_WARPS;
    else if (work->op == GC_ELEMENTWISE_SUM)
        stream.serial_steps =
            row_bytes /
            (work->columns >= LONG_SUM
                 ? BLOCK_WARPS
                 : BLOCK_WARPS / exp2(floor(log2(gc_smaller(work->rows, BLOCK_WARPS)))));
    else if (is_by_row)
        stream.reread_bytes =
            stream.read_bytes *
            evicted_share(gc_smaller(work->rows, RESIDENT_ROWS * machine->sms) * row_bytes,
                          machine->l2_bytes);
    /* Each element costs a whole sector, unless its neighbours find it still cached. */
    if (work->op == GC_ELEMENTWISE_TRANSPOSE) {
        stream.reread_bytes =
            stream.read_bytes * evicted_share(work->rows * GC_LINE_BYTES, machine->l2_bytes);
        stream.taps = gc_smaller(work->rows, 32);
    }
    gc_op_time_start(time, machine, traits[work->op].flops * elements,
                     stream.read_bytes + stream.written_bytes);
    gc_stream_time(&stream, conditions, time);
}
