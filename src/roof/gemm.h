/* The work and the roofline floor of C[m,n] = A[m,k] * B[k,n]. */
#pragma once

#include "roof/roofline.h"
#include "spec/storage.h"

enum { GC_MOST_GROUPS = 65536 };

#define GC_LARGEST_GEMM_SIZE INT64_C(1000000000000)

/* A then B, row-major: n as written, t stored transposed. */
typedef enum { GC_LAYOUT_NN, GC_LAYOUT_NT, GC_LAYOUT_TN, GC_LAYOUT_TT, GC_LAYOUT_COUNT } gc_layout;

static inline gc_layout gc_layout_of(bool a_transposed, bool b_transposed)
{
    return (gc_layout)(2 * a_transposed + b_transposed);
}

const char *gc_layout_name(gc_layout layout);
gc_status gc_layout_parse(const char *name, gc_layout *layout, gc_error *error);

/* Products that share n and k, and each have their own B, as experts do. Some may have no rows. */
typedef struct {
    const int64_t *rows;
    size_t count;
} gc_groups;

typedef struct {
    int64_t batch, m, n, k; /* with groups, the batch is 1 and m is the sum of their rows */
    gc_layout layout;
    const gc_weight_format *a_format, *b_format; /* NULL for the type of the math, without scales */
    bool has_bias;
    gc_groups groups;
} gc_gemm_shape;

/* The length of the rows that lie contiguous in memory. */
static inline int64_t gc_gemm_a_row(const gc_gemm_shape *shape)
{
    return shape->layout == GC_LAYOUT_TN || shape->layout == GC_LAYOUT_TT ? shape->m : shape->k;
}

static inline int64_t gc_gemm_b_row(const gc_gemm_shape *shape)
{
    return shape->layout == GC_LAYOUT_NT || shape->layout == GC_LAYOUT_TT ? shape->k : shape->n;
}

int64_t gc_groups_filled(gc_groups groups);
/* How many matrices B are read. */
int64_t gc_gemm_weight_count(const gc_gemm_shape *shape);

/* With scales. On a sparse path, B holds half of its elements and their positions. */
typedef struct {
    double a, b, c, bias;
} gc_gemm_bytes;

gc_gemm_bytes gc_gemm_bytes_of(const gc_gemm_shape *shape, gc_path path);

typedef struct {
    int64_t flops;
    int64_t bytes; /* each matrix moved once */
    double flop_per_byte;
    double compute_us;
    double memory_us;
    double floor_us;
    gc_bound bound;
} gc_gemm_floor;

gc_dtype gc_gemm_output_type(gc_dtype input);

/* Refuses sizes below 1, and products whose FLOPs or bytes overflow 63 bits. */
gc_status gc_gemm_floor_of(const gc_roofline *roofline, const gc_gemm_shape *shape,
                           gc_gemm_floor *floor, gc_error *error);

double gc_gemm_tflops(const gc_gemm_floor *floor, double time_us);

/* For each of m, n and k: 0, or the multiple that it misses as a matrix's contiguous dimension. */
typedef struct {
    int64_t m, n, k;
} gc_gemm_misalignment;

gc_gemm_misalignment gc_gemm_misalignment_of(const gc_gemm_shape *shape, gc_dtype dtype);

/* Those of m, n and k, between spaces. */
const char *gc_gemm_misaligned_names(const gc_gemm_shape *shape, gc_dtype dtype);
