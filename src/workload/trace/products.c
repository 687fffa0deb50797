/* Operators that multiply matrices. */
#include "workload/trace/readings.h"

#include <math.h>

enum { MOST_USUAL_LAUNCHES = 8 };

static const double largest_size = 1e9;

/* Counted from the end, where 0 is the last; 1 if there is none. */
static double side(const gc_argument *tensor, size_t place)
{
    return place < tensor->rank ? tensor->dims[tensor->rank - 1 - place] : 1;
}

static bool is_usable(const gc_argument *tensor, size_t least_rank, size_t most_rank)
{
    bool fits = tensor->is_tensor && tensor->dtype < GC_DTYPE_COUNT && tensor->dtype != GC_INT32 &&
                tensor->rank >= least_rank && tensor->rank <= most_rank;
    for (size_t i = 0; i < tensor->rank; i++)
        fits &= tensor->dims[i] >= 1 && tensor->dims[i] <= largest_size;
    return fits;
}

static bool is_transposed(const gc_argument *matrix)
{
    return matrix->has_strides && matrix->rank > 1 && matrix->strides[matrix->rank - 1] != 1 &&
           matrix->strides[matrix->rank - 2] == 1;
}

static void start_work(const gc_argument *main, gc_work *work)
{
    work->method = GC_METHOD_OP;
    work->dtype = main->dtype == GC_FP32 && work->traits & GC_TRAIT(TF32) ? GC_TF32 : main->dtype;
    work->traits |= main->element_bytes > 2 ? GC_TRAIT(WIDE) : 0;
}

void gc_read_product(const gc_call *call, gc_work *work)
{
    const gc_argument *a = call->main;
    const gc_argument *b = a + 1;
    if (!is_usable(a, 1, 3) || !is_usable(b, 1, 3) || side(a, 0) != side(b, b->rank > 1))
        return;
    double batch = side(a, 2);
    double m = side(a, 1);
    double n = b->rank > 1 ? side(b, 0) : 1;
    double k = side(a, 0) * (a->dtype == GC_FP4 ? 2 : 1);
    work->flops = 2 * batch * m * n * k;
    work->read_bytes = gc_argument_bytes(a) + gc_argument_bytes(b) +
                       (call->rule->inputs > 2 ? gc_argument_bytes(a - 1) : 0);
    double outputs = batch * m * n;
    /* The offsets are on the GPU, so the groups are taken to be even. They cut the side that no
     * third dimension has. */
    if (call->rule->reading == GC_READ_GROUPED && (a->rank == 2 || b->rank == 2)) {
        double *cut = b->rank == 3 ? &m : a->rank == 3 ? &n : &k;
        const double groups = a->rank == b->rank ? fmax(1, b[1].elements) : side(a, 2) * side(b, 2);
        work->flops /= batch;
        outputs = m * n * (cut == &k ? groups : 1);
        batch = fmin(groups, *cut);
        *cut = cut == &k ? 16 * ceil(k / batch / 16) : ceil(*cut / batch);
        work->read_bytes -= b->rank == 3 ? gc_argument_bytes(b) * (1 - batch / groups) : 0;
    }
    start_work(a, work);
    work->written_bytes = outputs * gc_dtype_bits(gc_gemm_output_type(work->dtype)) / 8;
    work->op = (gc_op){
        GC_OP_GEMM,
        .gemm = {(int64_t)batch, (int64_t)m, (int64_t)n, (int64_t)k,
                 .layout = gc_layout_of(is_transposed(a), is_transposed(b) || b->rank == 1)}};
}

/* The places differ between versions, but the dropout is always the first fraction, and the next
 * scalar that is none tells of the causal mask. */
static bool read_attention_flags(const gc_call *call, const gc_attention *sizes, gc_work *work)
{
    bool has_passed_dropout = false;
    for (const gc_argument *each = call->main + 3;
         each < call->arguments->items + call->arguments->count; each++) {
        const gc_span text = each->scalar;
        const bool is_fraction = text.size && memchr(text.bytes, '.', text.size);
        if (each->rank == 4 && side(each, 0) >= sizes->kv_len &&
            side(each, 0) < sizes->kv_len + 16 && side(each, 0) != sizes->value_dim &&
            side(each, 1) == sizes->q_len && sizes->kv_len > 1) {
            work->traits |= GC_TRAIT(MASKED);
            work->read_bytes += gc_argument_bytes(each);
        }
        if (is_fraction && !has_passed_dropout && strspn(text.bytes, "0.") < text.size)
            work->traits |= GC_TRAIT(DROPOUT);
        if (has_passed_dropout && text.size && !is_fraction)
            return gc_scalar_at(text, 0, 0) > 0;
        has_passed_dropout |= is_fraction;
    }
    return false;
}

void gc_read_attention(const gc_call *call, gc_work *work)
{
    const gc_argument *q = call->main;
    const gc_argument *k = q + 1;
    const gc_argument *v = q + 2;
    if (!is_usable(q, 4, 4) || !is_usable(k, 4, 4) || !is_usable(v, 4, 4) || q->element_bytes < 2 ||
        q->dtype == GC_FP64)
        return;
    const size_t heads = call->rule->reading == GC_READ_HEADS_FIRST ? 1 : 2;
    const size_t tokens = 3 - heads;
    const bool is_backward = call->rule->first > 0;
    /* Wide inputs are timed as 16-bit ones, and their cost has a factor for it. */
    gc_attention sizes = {q->dims[0],
                          q->dims[heads],
                          k->dims[heads],
                          q->dims[tokens],
                          k->dims[tokens],
                          q->dims[3],
                          v->dims[3],
                          .key_bytes = 2 * (k->dims[3] + v->dims[3]),
                          .pass = is_backward ? GC_PASS_BACKWARD : GC_PASS_FORWARD};
    if (fmod(sizes.heads, sizes.kv_heads) != 0)
        return;
    sizes.is_causal = read_attention_flags(call, &sizes, work) && sizes.q_len <= sizes.kv_len;
    start_work(q, work);
    work->dtype = work->dtype == GC_FP32 ? GC_TF32 : work->dtype;
    const double inputs = gc_argument_bytes(q) + gc_argument_bytes(k) + gc_argument_bytes(v);
    const double output = q->elements / sizes.head_dim * sizes.value_dim * q->element_bytes;
    work->flops = gc_attention_flops(&sizes);
    work->read_bytes += inputs + (is_backward ? 2 * output : 0);
    work->written_bytes = is_backward ? inputs : output;
    work->op = (gc_op){GC_OP_ATTENTION, .attention = sizes};
}

/* As a plain convolution; a transposed one is that with its input and output exchanged. */
typedef struct {
    double in_pixels, out_pixels, taps;
    double stride, pad;
    bool is_square;
} conv_geometry;

/* The lists follow the filters and any bias. cuDNN's operators give the padding first, and others
 * the stride. */
static conv_geometry geometry_of(const gc_call *call, bool is_transposed_conv)
{
    const gc_argument *input = call->main;
    const gc_argument *filters = input + 1;
    const gc_argument *lists = input + call->rule->inputs;
    const bool pads_first = call->rule->reading == GC_READ_PADDING_FIRST ||
                            call->rule->reading == GC_READ_CONV_TRANSPOSED;
    const gc_argument *pads = &lists[pads_first ? 0 : 1];
    const gc_argument *strides = &lists[!pads_first ? 0 : is_transposed_conv ? 2 : 1];
    const gc_argument *dilations = (pads_first ? strides : pads) + 1;
    conv_geometry found = {1, 1, 1, .is_square = input->rank == 4 && !is_transposed_conv};
    for (size_t i = 0; i + 2 < input->rank; i++) {
        const double size = filters->dims[i + 2];
        const double stride = fmax(1, gc_scalar_at(strides->scalar, i, fmax(1, found.stride)));
        const double pad = gc_scalar_at(pads->scalar, i, floor(size / 2));
        const double reach = gc_scalar_at(dilations->scalar, i, 1) * (size - 1) + 1;
        const double given = input->dims[i + 2];
        const double other = is_transposed_conv ? (given - 1) * stride + reach - 2 * pad
                                                : floor((given + 2 * pad - reach) / stride) + 1;
        found.is_square &=
            reach == size &&
            (!i || (size == found.taps && stride == found.stride && pad == found.pad));
        found = (conv_geometry){found.in_pixels * (is_transposed_conv ? other : given),
                                found.out_pixels * fmax(0, is_transposed_conv ? given : other),
                                found.taps * size,
                                stride,
                                pad,
                                found.is_square};
    }
    return found;
}

/* One that is not square is timed as a square one with as many pixels and taps. */
static gc_conv nearest_conv(const gc_argument *input, conv_geometry found, double channels,
                            double filters, double groups)
{
    gc_conv conv = {(int64_t)input->dims[0], (int64_t)channels, .filters = (int64_t)filters,
                    .size = llround(sqrt(found.taps)), .groups = (int64_t)groups};
    conv.stride =
        (int64_t)(found.is_square ? found.stride
                                  : fmax(1, round(sqrt(found.in_pixels / found.out_pixels))));
    conv.pad = found.is_square ? (int64_t)found.pad : conv.size / 2;
    conv.height = (int64_t)(found.is_square ? input->dims[2] : ceil(sqrt(found.in_pixels)));
    conv.width = found.is_square ? (int64_t)input->dims[3] : conv.height;
    return conv;
}

void gc_read_convolution(const gc_call *call, gc_work *work)
{
    const gc_argument *input = call->main;
    const gc_argument *weights = input + 1;
    if (!is_usable(input, 3, 5) || !is_usable(weights, input->rank, input->rank) ||
        input->element_bytes < 2)
        return;
    const bool is_backward = call->rule->reading == GC_READ_CONV_BACKWARD;
    const bool is_transposed_conv = call->rule->reading == GC_READ_CONV_TRANSPOSED ||
                                    (is_backward && gc_scalar_at(input[6].scalar, 0, 0) > 0);
    const conv_geometry found = geometry_of(call, is_transposed_conv);
    const double groups = is_transposed_conv ? 1 : floor(input->dims[1] / weights->dims[1]);
    if (!(found.in_pixels >= 1 && found.out_pixels >= 1 && groups >= 1 && found.pad >= 0 &&
          fmax(fmax(found.in_pixels, found.taps), fmax(found.pad, found.stride)) < largest_size))
        return;
    gc_conv conv = nearest_conv(input, found, weights->dims[1] * groups, weights->dims[0], groups);
    conv.pass = is_backward ? GC_PASS_BACKWARD : GC_PASS_FORWARD;
    conv.is_first_layer = is_backward && gc_scalar_at(input[9].scalar, 0, 1) == 0;
    gc_error ignored;
    if (gc_conv_check(&conv, &ignored) != GC_OK)
        return;
    start_work(input, work);
    const double products =
        is_backward
            ? fmax(1, gc_scalar_at(input[9].scalar, 0, 1) + gc_scalar_at(input[9].scalar, 1, 1))
            : 1;
    const double given_bytes = gc_argument_bytes(input);
    const double other_bytes = input->dims[0] * input->element_bytes *
                               (is_transposed_conv ? found.in_pixels * weights->dims[1]
                                                   : found.out_pixels * weights->dims[0]);
    const double operand_bytes = given_bytes + gc_argument_bytes(weights);
    work->flops = 2 * products * input->dims[0] * found.out_pixels * weights->elements;
    work->read_bytes = operand_bytes + (is_backward ? other_bytes : 0);
    work->written_bytes = is_backward ? (products - 1) * operand_bytes : other_bytes;
    work->elements = work->flops / (2 * found.taps * weights->dims[1]);
    work->traits |= groups == 1 && weights->dims[1] < 8 ? GC_TRAIT(SHORT) : 0;
    work->traits |= found.stride > 1 ? GC_TRAIT(STRIDED) : 0;
    /* For some widths cuDNN launches kernels for each group. */
    if (groups > 1 && call->form->launches > MOST_USUAL_LAUNCHES) {
        work->traits |= GC_TRAIT(LONG);
        work->launches = call->form->launches;
    }
    work->relayout_bytes =
        work->traits & GC_TRAIT(RELAYOUT) ? products * (operand_bytes + other_bytes) : 0;
    work->traits |= (groups == 1             ? 0
                     : weights->dims[1] == 1 ? GC_TRAIT(DEPTHWISE)
                                             : GC_TRAIT(GROUPED)) |
                    (input->dims[1] > 1 && gc_inner_dim(input) != 1 ? GC_TRAIT(CHANNELS_FIRST) : 0);
    work->op = (gc_op){GC_OP_CONV, .conv = conv};
}
