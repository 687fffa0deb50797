/* Operators that stream their tensors through the SMs. */
#include "workload/trace/readings.h"

#include "base/units.h"

#include <math.h>

enum { SHORT_ROW = 256 };

/* Whether its elements lie without gaps or repeats, in any order. */
static bool is_dense(const gc_argument *tensor)
{
    double reach = 1;
    for (size_t i = 0; i < tensor->rank; i++)
        reach += (tensor->dims[i] - 1) * tensor->strides[i];
    return !tensor->has_strides || reach == tensor->elements;
}

/* Only such tensors get PyTorch's vectorized kernel. */
static bool lie_alike(const gc_argument *a, const gc_argument *b)
{
    if (a->elements != b->elements || !is_dense(b))
        return false;
    for (size_t i = 0; i < a->rank && a->rank == b->rank && a->has_strides && b->has_strides; i++)
        if (a->dims[i] > 1 && a->strides[i] != b->strides[i])
            return false;
    return true;
}

static uint32_t layout_traits(const gc_argument *first, const gc_argument *other)
{
    const bool crosses = first->rank == other->rank && first->elements == other->elements &&
                         gc_argument_bytes(other) == other->elements * other->element_bytes &&
                         gc_inner_dim(first) != gc_inner_dim(other);
    return (lie_alike(first, other) ? 0 : GC_TRAIT(STRIDED)) |
           (crosses ? GC_TRAIT(TRANSPOSED) : 0) |
           (first->dtype != other->dtype && other->element_bytes > 1 && first->element_bytes > 1
                ? GC_TRAIT(CAST)
                : 0);
}

/* The inputs are broadcast against each other, and the result has the widest of their types. */
static void read_map(const gc_call *call, gc_work *work)
{
    double dims[GC_MOST_DIMS] = {0};
    double result_bytes = 0;
    const gc_argument *first = NULL;
    for (const gc_argument *each = call->arguments->items;
         each < call->arguments->items + call->rule->inputs; each++) {
        if (!each->is_tensor || !each->rank)
            continue;
        first = first ? first : each;
        for (size_t i = 0; i < each->rank; i++)
            dims[i] = fmax(dims[i], each->dims[each->rank - 1 - i]);
        result_bytes = fmax(result_bytes, each->element_bytes);
        work->read_bytes += gc_argument_bytes(each);
        work->traits |= layout_traits(first, each);
    }
    work->elements = 1;
    for (size_t i = 0; i < GC_MOST_DIMS; i++)
        work->elements *= fmax(1, dims[i]);
    if (call->rule->reading == GC_READ_COMPARE)
        result_bytes = 1;
    else if (!first || call->is_in_place)
        result_bytes = call->main->element_bytes;
    work->written_bytes = call->rule->writes * work->elements * result_bytes;
    work->traits |= first && first->dims[first->rank - 1] * first->element_bytes > 64 * GC_KIBI &&
                            work->kind == GC_WORK_SOFTMAX
                        ? GC_TRAIT(LONG)
                        : 0;
}

static void read_copy(const gc_call *call, gc_work *work)
{
    const gc_argument *source = call->main + 1;
    work->read_bytes = gc_argument_bytes(source);
    work->traits |=
        layout_traits(call->main, source) | (is_dense(call->main) ? 0 : GC_TRAIT(STRIDED));
}

/* The first tensors are read whole, and the result is in proportion to the main one. */
static void read_tensors(const gc_call *call, gc_work *work)
{
    const gc_arguments *arguments = call->arguments;
    for (size_t i = 0; i < call->rule->inputs; i++)
        work->read_bytes += gc_argument_bytes(&arguments->items[i]);
    work->traits |=
        call->main->rank > 2 && gc_inner_dim(call->main) != 1 ? GC_TRAIT(CHANNELS_FIRST) : 0;
    work->traits |= call->main->rank == 4 && call->main->dims[2] * call->main->dims[3] < SHORT_ROW
                        ? GC_TRAIT(SHORT)
                        : 0;
    for (size_t i = 0; i < arguments->count; i++)
        work->traits |=
            arguments->items[i].scalar.size == 4 && arguments->items[i].scalar.bytes[0] == 'T'
                ? GC_TRAIT(TRAINING)
                : 0;
}

static size_t dim_at(const gc_argument *tensor, double place)
{
    return (size_t)fmin(fmax(0, place < 0 ? place + (double)tensor->rank : place),
                        GC_MOST_DIMS - 1);
}

static void use_rows(gc_elementwise_op op, double columns, const gc_argument *tensor, gc_work *work)
{
    work->method = GC_METHOD_OP;
    work->op =
        (gc_op){GC_OP_ELEMENTWISE, .elementwise = {op, fmax(1, work->elements / fmax(1, columns)),
                                                   fmax(1, columns), tensor->element_bytes}};
}

/* The dimensions are the first list or number after the tensor; none means all. */
static void read_reduction(const gc_call *call, gc_work *work)
{
    const gc_argument *input = call->main;
    const gc_span dims = input[call->rule->inputs].scalar;
    double length = isnan(gc_scalar_at(dims, 0, NAN)) ? input->elements : 1;
    bool has_inner = length == input->elements;
    for (size_t i = 0; i < input->rank && !isnan(gc_scalar_at(dims, i, NAN)); i++) {
        const size_t dim = dim_at(input, gc_scalar_at(dims, i, 0));
        length *= fmax(1, input->dims[dim]);
        has_inner |= dim == gc_inner_dim(input);
    }
    work->read_bytes = gc_argument_bytes(input);
    work->written_bytes /= fmax(1, length);
    if (has_inner)
        use_rows(GC_ELEMENTWISE_SUM, length, input, work);
    else
        work->traits |= GC_TRAIT(OUTER);
}

static void read_softmax(const gc_call *call, gc_work *work)
{
    const gc_argument *input = call->main;
    work->read_bytes = gc_argument_bytes(input);
    if (gc_scalar_at(input[2].scalar, 0, 0) > 0)
        work->written_bytes = input->elements * (double)sizeof(float);
    use_rows(GC_ELEMENTWISE_SOFTMAX,
             input->dims[dim_at(input, gc_scalar_at(input[1].scalar, 0, -1))], input, work);
}

/* The normalised sizes follow the tensors. */
static void read_norm(const gc_call *call, gc_work *work)
{
    const gc_argument *input = call->main;
    const gc_span sizes = input[call->rule->inputs].scalar;
    double columns = gc_scalar_at(sizes, 0, input->dims[dim_at(input, -1)]);
    for (size_t i = 1; i < input->rank; i++)
        columns *= gc_scalar_at(sizes, i, 1);
    work->read_bytes = (double)call->rule->inputs * gc_argument_bytes(input);
    work->traits |= columns < SHORT_ROW ? GC_TRAIT(SHORT) : 0;
    use_rows(GC_ELEMENTWISE_LAYER_NORM, fmin(columns, work->elements), input, work);
}

/* The main argument is the index, into the first. */
static void read_gather(const gc_call *call, gc_work *work)
{
    const gc_argument *table = call->arguments->items;
    if (call->rule->reading == GC_READ_SELECT)
        work->elements *= table->elements /
                          fmax(1, table->dims[dim_at(table, gc_scalar_at(table[1].scalar, 0, 0))]);
    work->written_bytes = work->elements * table->element_bytes;
    work->read_bytes = work->written_bytes + gc_argument_bytes(call->main);
}

/* The trace has no type for a list, and no sizes for a long one; the kernel's name and grid do. */
static void read_lists(const gc_call *call, gc_work *work)
{
    enum { ELEMENTS_OF_A_LIST_BLOCK = 65536, ELEMENTS_OF_A_BLOCK = 512 };
    const gc_call_form *form = call->form;
    const bool is_list = call->rule->reading == GC_READ_LISTS;
    const double element_bytes = call->main->is_tensor ? call->main->element_bytes
                                 : form->facts.dtype < GC_DTYPE_COUNT
                                     ? gc_dtype_bits(form->facts.dtype) / 8.0
                                     : 0;
    if (!is_list)
        work->elements = form->blocks * ELEMENTS_OF_A_BLOCK;
    else if (!(work->elements > 0) && work->kind == GC_WORK_OPTIMIZER)
        work->elements = form->blocks * ELEMENTS_OF_A_LIST_BLOCK;
    const bool has_second_list = is_list && call->rule->inputs == 1 && call->main[1].is_list;
    work->read_bytes =
        (double)(call->rule->inputs + has_second_list) * work->elements * element_bytes;
    work->written_bytes = call->rule->writes * work->elements * element_bytes;

    work->method = work->read_bytes + work->written_bytes > 0 ? work->method : GC_METHOD_NONE;
}

/* Its arguments are its inputs and outputs, and then the sides of the range that it covers. */
static void read_fused(const gc_call *call, gc_work *work)
{
    const gc_argument *items = call->arguments->items;
    const gc_argument *end = items + call->arguments->count;
    work->elements = 1;
    for (const gc_argument *each = items; each < end; each++)
        work->elements *= each->is_tensor ? 1 : fmax(1, gc_scalar_at(each->scalar, 0, 1));
    double largest = 0;
    double bytes = 0;
    for (const gc_argument *each = items; each < end; each++) {
        bytes += work->elements > 1
                     ? fmin(gc_argument_bytes(each), 2 * work->elements * each->element_bytes)
                     : gc_argument_bytes(each);
        largest = fmax(largest, each->is_tensor ? each->elements : 0);
    }
    work->elements = work->elements > 1 ? fmin(work->elements, largest) : largest;
    work->written_bytes = bytes / 3;
    work->read_bytes = bytes - work->written_bytes;
}

void gc_read_stream(const gc_call *call, gc_work *work)
{
    static void (*const readers[GC_READ_COUNT])(const gc_call *, gc_work *) = {
        [GC_READ_MAP] = read_map,          [GC_READ_COMPARE] = read_map,
        [GC_READ_COPY] = read_copy,        [GC_READ_TENSORS] = read_tensors,
        [GC_READ_REDUCE] = read_reduction, [GC_READ_SOFTMAX] = read_softmax,
        [GC_READ_NORM] = read_norm,        [GC_READ_GATHER] = read_gather,
        [GC_READ_SELECT] = read_gather,    [GC_READ_LISTS] = read_lists,
        [GC_READ_GRID] = read_lists,       [GC_READ_FUSED] = read_fused};
    const gc_argument *main = call->main;
    if (!main->is_tensor && call->rule->reading < GC_READ_LISTS &&
        call->rule->reading != GC_READ_MAP)
        return;
    work->method = GC_METHOD_STREAM;
    work->dtype = main->is_tensor && main->dtype == GC_FP64 ? GC_FP64 : GC_FP32;
    work->elements = main->elements;
    work->launches = call->form->launches;
    work->blocks = call->form->blocks / work->launches;
    work->written_bytes = call->rule->writes * main->elements * main->element_bytes;
    work->traits |= main->element_bytes > 2 ? GC_TRAIT(WIDE) : 0;
    readers[call->rule->reading](call, work);
    work->flops = call->rule->flops * work->elements;
}
