#include "workload/trace/arguments.h"

#include "base/number.h"

#include <stdlib.h>

/* A million times the largest memory. */
static const double most_elements = 1e17;

static bool has(gc_span text, const char *part)
{
    return text.size && memmem(text.bytes, text.size, part, strlen(part));
}

static const struct {
    const char *mark, *name;
    gc_dtype dtype;
    double bytes;
} types[] = {
    /* The first whose mark is in the name counts. */
    {"omplex", "complex", GC_DTYPE_COUNT, 8},
    {"BFloat16", "bf16", GC_BF16, 2},
    {"Half", "fp16", GC_FP16, 2},
    {"Float8", "fp8", GC_FP8, 1},
    {"Float4", "fp4x2", GC_FP4, 1},
    {"loat", "fp32", GC_FP32, 4},
    {"ouble", "fp64", GC_FP64, 8},
    {"ong", "int64", GC_DTYPE_COUNT, 8},
    {"hort", "int16", GC_DTYPE_COUNT, 2},
    {"ool", "bool", GC_DTYPE_COUNT, 1},
    {"har", "int8", GC_INT8, 1},
    {"Byte", "int8", GC_INT8, 1},
    {"int", "int32", GC_INT32, 4},
    {"Int", "int32", GC_INT32, 4}};

void gc_argument_set_type(gc_argument *argument, gc_span name)
{
    size_t i = 0;
    while (i < GC_COUNT(types) && !has(name, types[i].mark))
        i++;
    argument->is_tensor = i < GC_COUNT(types);
    argument->is_list = has(name, "TensorList");
    argument->type_name = argument->is_tensor ? types[i].name : "";
    argument->dtype = argument->is_tensor ? types[i].dtype : GC_DTYPE_COUNT;
    argument->element_bytes = argument->is_tensor ? types[i].bytes : 0;
}

static gc_span cut(gc_span *rest, char separator)
{
    const char *end = rest->size ? memchr(rest->bytes, separator, rest->size) : NULL;
    const gc_span item = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
    *rest =
        (gc_span){item.bytes + item.size + (end != NULL), rest->size - item.size - (end != NULL)};
    return item;
}

static bool add_size(gc_argument *argument, bool is_stride, size_t depth, size_t place, double size)
{
    if (place == GC_MOST_DIMS || size < 0 || size > most_elements)
        return false;
    (is_stride ? argument->strides : argument->dims)[place] = size;
    argument->rank = is_stride || depth != 2 ? argument->rank : place + 1;
    return true;
}

/* From text such as [[2,3,][[4,][5,]]], in which the second argument is a list of tensors. */
static bool read_sizes(gc_span text, bool are_strides, gc_arguments *arguments)
{
    size_t depth = 0;
    size_t place = 0;
    size_t rank = 0;
    double product = 1;
    for (const char *at = text.bytes; at < text.bytes + text.size && place < GC_MOST_ARGUMENTS;
         at++) {
        gc_argument *argument = &arguments->items[place];
        if (*at == '[') {
            depth++;
            rank = 0;
            product = 1;
        } else if (*at == ']' && depth) {
            if (are_strides)
                argument->has_strides = rank == argument->rank;
            else if (depth == (argument->is_list ? 3 : 2))
                argument->elements += product;
            place += depth-- == 2;
        } else if (*at != ',') {
            const double size = (double)strtoll(at, NULL, 10);
            at += strcspn(at, ",\n") - 1;
            product *= size;
            if (!add_size(argument, are_strides, depth, rank++, size) ||
                (!are_strides && product > most_elements))
                return false;
        }
    }
    return true;
}

void gc_arguments_of(const char *signature, gc_arguments *arguments)
{
    memset(arguments, 0, sizeof *arguments);
    gc_span rest = gc_span_of(signature);
    for (size_t line = 0; line < GC_SIGNATURE_LINES; line++)
        arguments->lines[line] = cut(&rest, '\n');
    gc_span names = arguments->lines[GC_SIGNATURE_TYPES];
    gc_span scalars = arguments->lines[GC_SIGNATURE_SCALARS];
    while (names.size && arguments->count < GC_MOST_ARGUMENTS) {
        gc_argument *argument = &arguments->items[arguments->count++];
        gc_argument_set_type(argument, cut(&names, '\t'));
        argument->scalar = cut(&scalars, '\t');
    }
    if (!arguments->lines[GC_SIGNATURE_DIMS].size ||
        !read_sizes(arguments->lines[GC_SIGNATURE_DIMS], false, arguments) ||
        !read_sizes(arguments->lines[GC_SIGNATURE_STRIDES], true, arguments))
        arguments->count = 0;
}

double gc_scalar_at(gc_span text, size_t place, double usual)
{
    gc_span item = cut(&text, ',');
    for (; place; place--)
        item = cut(&text, ',');
    if (has(item, "True") || has(item, "False"))
        return has(item, "True");
    for (size_t i = 0; i < item.size; i++)
        if (strchr("-0123456789", item.bytes[i]))
            return (double)strtoll(item.bytes + i, NULL, 10);
    return usual;
}

double gc_argument_bytes(const gc_argument *tensor)
{
    double bytes = tensor->elements * tensor->element_bytes;
    for (size_t i = 0; i < tensor->rank && tensor->has_strides && bytes > 0; i++)
        bytes /= tensor->strides[i] == 0 ? tensor->dims[i] : 1;
    return bytes;
}

size_t gc_inner_dim(const gc_argument *tensor)
{
    size_t inner = tensor->rank ? tensor->rank - 1 : 0;
    bool found = false;
    for (size_t i = tensor->has_strides ? tensor->rank : 0; i--;) {
        if (tensor->dims[i] > 1 && tensor->strides[i] > 0 &&
            (!found || tensor->strides[i] < tensor->strides[inner])) {
            inner = i;
            found = true;
        }
    }
    return inner;
}

void gc_arguments_describe(const gc_arguments *arguments, gc_buffer *out)
{
    const size_t start = out->size;
    const gc_span *lines = arguments->lines;
    if (lines[GC_SIGNATURE_COLLECTIVE].size) {
        gc_buffer_printf(out, "%.0f in, %.0f out, %.0f ranks",
                         gc_scalar_at(lines[GC_SIGNATURE_ELEMENTS_IN], 0, 0),
                         gc_scalar_at(lines[GC_SIGNATURE_ELEMENTS_OUT], 0, 0),
                         gc_scalar_at(lines[GC_SIGNATURE_RANKS], 0, 0));
        return;
    }
    for (const gc_argument *each = arguments->items; each < arguments->items + arguments->count;
         each++) {
        if (!each->rank && !(each->is_list && each->elements > 0))
            continue;
        gc_buffer_printf(out, "%s%s ", out->size > start ? ", " : "",
                         each->is_list ? "list of" : each->type_name);
        for (size_t i = 0; i < each->rank; i++)
            gc_buffer_printf(out, "%s%.0f", i ? "x" : "", each->dims[i]);
        if (!each->rank)
            gc_buffer_printf(out, "%.0f", each->elements);
    }
}
