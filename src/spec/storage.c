#include "spec/storage.h"

#include "base/memory.h"
#include "base/name.h"
#include "base/units.h"

/* The first of each type is what the bare type means. */
static const gc_weight_format scaled_formats[] = {
    {"fp8", GC_FP8, 128 * 128, 32}, {"int8", GC_INT8, 0, 16},       {"mxfp6", GC_FP6, 32, 8},
    {"mxfp4", GC_FP4, 32, 8},       {"int4", GC_INT4, 128, 16 + 4}, {"mxfp8", GC_FP8, 32, 8},
    {"nvfp4", GC_FP4, 16, 8},       {"nf4", GC_INT4, 64, 32},
};

gc_weight_format gc_weight_format_of(gc_dtype dtype)
{
    for (size_t i = 0; i < GC_COUNT(scaled_formats); i++)
        if (scaled_formats[i].dtype == dtype)
            return scaled_formats[i];
    return (gc_weight_format){gc_dtype_name(dtype), dtype, 0, 0};
}

gc_status gc_weight_format_parse(const char *name, gc_weight_format *format, gc_error *error)
{
    for (size_t i = 0; i < GC_COUNT(scaled_formats); i++) {
        *format = scaled_formats[i];
        if (gc_name_equal(name, format->name))
            return GC_OK;
    }
    gc_dtype dtype;
    if (gc_name_equal(name, "awq") || gc_name_equal(name, "gptq"))
        name = "int4";
    if (gc_name_equal(name, "fp8-block"))
        name = "fp8";
    if (gc_dtype_parse(name, &dtype, error) != GC_OK) {
        gc_error_append(error, "; or mxfp8, mxfp4, nvfp4 or nf4");
        return GC_ERR_NOT_FOUND;
    }
    if (dtype == GC_INT32)
        return GC_FAIL(error, GC_ERR_UNSUPPORTED, "no model is served in int32");
    *format = gc_weight_format_of(dtype);
    return GC_OK;
}

double gc_weight_format_bytes(gc_weight_format format, double row_length)
{
    return (gc_dtype_bits(format.dtype) +
            format.scale_bits / (format.group > 0 ? format.group : row_length)) /
           GC_BITS_PER_BYTE;
}

const gc_weight_format *gc_block_format_named(const char *name)
{
    for (size_t i = 0; i < GC_COUNT(scaled_formats); i++)
        if (scaled_formats[i].scale_bits == GC_BITS_PER_BYTE &&
            gc_name_equal(name, scaled_formats[i].name))
            return &scaled_formats[i];
    return NULL;
}
