#include "op/gemm/shapes_row.h"

#include "base/name.h"

#include <stdio.h>
#include <string.h>

gc_status gc_shapes_row_set_type(gc_shapes_row *row, gc_span name, bool is_tf32, gc_error *error)
{
    /* The first that starts the name counts. */
    static const struct {
        const char *start;
        gc_dtype dtype;
    } types[] = {
        {"r16bf", GC_BF16}, {"r16f", GC_FP16},  {"r32f", GC_FP32},  {"r64f", GC_FP64},
        {"r8f", GC_FP8},    {"r8i", GC_INT8},   {"r6f", GC_FP6},    {"r4f", GC_FP4},
        {"bf16", GC_BF16},  {"f16", GC_FP16},   {"f32", GC_FP32},   {"f64", GC_FP64},
        {"xf32", GC_TF32},  {"f8", GC_FP8},     {"bf8", GC_FP8},    {"fe4m3", GC_FP8},
        {"fe5m2", GC_FP8},  {"f6", GC_FP6},     {"f4", GC_FP4},     {"fe2m1", GC_FP4},
        {"i8", GC_INT8},    {"s8", GC_INT8},    {"u8", GC_INT8},    {"s4", GC_INT4},
        {"u4", GC_INT4},    {"float8", GC_FP8}, {"float4", GC_FP4},
    };
    gc_name_key text;
    snprintf(text.text, sizeof text.text, "%.*s", (int)name.size, name.bytes);
    const gc_name_key key = gc_name_key_of(text.text);
    size_t i = 0;
    while (i < GC_COUNT(types) && strncmp(key.text, types[i].start, strlen(types[i].start)) != 0)
        i++;
    const char *letter = name.size == 1 ? strchr("dsh", name.bytes[0]) : NULL;
    if (letter)
        row->dtype = *letter == 'd' ? GC_FP64 : *letter == 's' ? GC_FP32 : GC_FP16;
    else if (i < GC_COUNT(types) && !strstr(text.text, "_c"))
        row->dtype = types[i].dtype;
    else
        GC_TRY(gc_dtype_parse(text.text, &row->dtype, error));
    row->dtype = row->dtype == GC_FP32 && is_tf32 ? GC_TF32 : row->dtype;
    row->has_dtype = true;
    return GC_OK;
}
