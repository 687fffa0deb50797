#include "roof/gemm.h"

#include "base/name.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>

/* The widest load and store that a thread can issue. */
enum { VECTOR_ACCESS_BITS = 128 };

static const char *const layout_names[GC_LAYOUT_COUNT] = {"nn", "nt", "tn", "tt"};

const char *gc_layout_name(gc_layout layout)
{
    return layout_names[layout];
}

gc_status gc_layout_parse(const char *name, gc_layout *layout, gc_error *error)
{
    size_t index;
    GC_TRY(gc_name_choose("layout", name, layout_names, GC_LAYOUT_COUNT, &index, error));
    *layout = (gc_layout)index;
    return GC_OK;
}

gc_dtype gc_gemm_output_type(gc_dtype input)
{
    if (gc_dtype_is_integer(input))
        return GC_INT32;
    return gc_dtype_bits(input) <= 8 ? GC_BF16 : input;
}

static bool is_size(int64_t size)
{
    return size >= 1 && size <= GC_LARGEST_GEMM_SIZE;
}

int64_t gc_groups_filled(gc_groups groups)
{
    int64_t filled = 0;
    for (size_t i = 0; i < groups.count; i++)
        filled += groups.rows[i] > 0;
    return filled;
}

int64_t gc_gemm_weight_count(const gc_gemm_shape *shape)
{
    return shape->groups.count ? gc_groups_filled(shape->groups) : shape->batch;
}

static double matrix_bytes(double rows, double k, const gc_weight_format *format, gc_dtype math,
                           bool is_pruned)
{
    double bits = gc_dtype_bits(format ? format->dtype : math);
    /* Four bits name the kept half of four elements; of two in tf32, and of eight in 4 bits. */
    if (is_pruned)
        bits = bits / 2 + (bits == 32 ? 2 : bits == 4 ? 0.5 : 1);
    double scale_bits = 0;
    if (format && format->scale_bits > 0)
        scale_bits = format->scale_bits * (format->group > k   ? k / format->group
                                           : format->group > 0 ? ceil(k / format->group)
                                                               : 1);
    return ceil(rows * (k * bits + scale_bits) / GC_BITS_PER_BYTE);
}

gc_gemm_bytes gc_gemm_bytes_of(const gc_gemm_shape *shape, gc_path path)
{
    const double a_rows = (double)shape->batch * (double)shape->m;
    const double b_rows = (double)gc_gemm_weight_count(shape) * (double)shape->n;
    const double output_bytes =
        (double)gc_dtype_bits(gc_gemm_output_type(path.dtype)) / GC_BITS_PER_BYTE;
    return (gc_gemm_bytes){
        .a = matrix_bytes(a_rows, (double)shape->k, shape->a_format, path.dtype, false),
        .b = matrix_bytes(b_rows, (double)shape->k, shape->b_format, path.dtype, path.sparse),
        .c = a_rows * (double)shape->n * output_bytes,
        .bias = shape->has_bias ? b_rows * output_bytes : 0,
    };
}

static bool count_work(const gc_gemm_shape *shape, gc_path path, gc_gemm_floor *floor)
{
    const gc_gemm_bytes each = gc_gemm_bytes_of(shape, path);
    const double bytes = each.a + each.b + each.c + each.bias;
    floor->bytes = bytes < 0x1p63 ? (int64_t)bytes : 0;
    return floor->bytes &&
           !__builtin_mul_overflow(GC_FLOP_PER_MAC * shape->batch, shape->m, &floor->flops) &&
           !__builtin_mul_overflow(floor->flops, shape->n, &floor->flops) &&
           !__builtin_mul_overflow(floor->flops, shape->k, &floor->flops);
}

gc_status gc_gemm_floor_of(const gc_roofline *roofline, const gc_gemm_shape *shape,
                           gc_gemm_floor *floor, gc_error *error)
{
    if (!is_size(shape->batch) || !is_size(shape->m) || !is_size(shape->n) || !is_size(shape->k))
        return GC_FAIL(error, GC_ERR_INPUT, "batch, m, n and k must be from 1 to %" PRId64,
                       GC_LARGEST_GEMM_SIZE);
    if (!count_work(shape, roofline->peak.path, floor))
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "%" PRId64 "x%" PRId64 "x%" PRId64 " with batch %" PRId64
                       " is too large: its FLOPs or bytes overflow the limit of 2^63",
                       shape->m, shape->n, shape->k, shape->batch);
    floor->flop_per_byte = (double)floor->flops / (double)floor->bytes;
    floor->compute_us = (double)floor->flops / (roofline->peak.tflops * (GC_TERA / GC_US_PER_S));
    floor->memory_us = (double)floor->bytes / (roofline->bandwidth_gb_s * (GC_GIGA / GC_US_PER_S));
    floor->floor_us = fmax(floor->compute_us, floor->memory_us);
    floor->bound = gc_roofline_bound(roofline, floor->flop_per_byte);
    return GC_OK;
}

/* A dimension of one makes a vector, which is contiguous along its other side. */
static void check_rows(int64_t row_length, gc_dtype dtype, int64_t *missed_multiple)
{
    const int64_t bits = gc_dtype_bits(dtype);
    const int64_t multiple = VECTOR_ACCESS_BITS / (bits & -bits);
    if (row_length > 1 && row_length % multiple != 0 && multiple > *missed_multiple)
        *missed_multiple = multiple;
}

gc_gemm_misalignment gc_gemm_misalignment_of(const gc_gemm_shape *shape, gc_dtype dtype)
{
    gc_gemm_misalignment missed = {0};
    if (shape->layout == GC_LAYOUT_TN || shape->layout == GC_LAYOUT_TT)
        check_rows(shape->m, dtype, &missed.m);
    else
        check_rows(shape->k, dtype, &missed.k);
    if (shape->layout == GC_LAYOUT_NT || shape->layout == GC_LAYOUT_TT)
        check_rows(shape->k, dtype, &missed.k);
    else
        check_rows(shape->n, dtype, &missed.n);
    check_rows(shape->n, gc_gemm_output_type(dtype), &missed.n);
    return missed;
}

const char *gc_gemm_misaligned_names(const gc_gemm_shape *shape, gc_dtype dtype)
{
    static const char *const by_bits[] = {"", "m", "n", "m n", "k", "m k", "n k", "m n k"};
    const gc_gemm_misalignment missed = gc_gemm_misalignment_of(shape, dtype);
    return by_bits[(missed.m ? 1 : 0) | (missed.n ? 2 : 0) | (missed.k ? 4 : 0)];
}

double gc_gemm_tflops(const gc_gemm_floor *floor, double time_us)
{
    return (double)floor->flops / time_us / (GC_TERA / GC_US_PER_S);
}
