/* Operators that stream their tensors through the SMs, and use no tensor cores. */
#pragma once

#include "op/time.h"

typedef enum {
    GC_ELEMENTWISE_ADD,
    GC_ELEMENTWISE_MUL,
    GC_ELEMENTWISE_SCALE,
    GC_ELEMENTWISE_COPY,
    GC_ELEMENTWISE_RELU,
    GC_ELEMENTWISE_GELU,
    GC_ELEMENTWISE_SILU,
    GC_ELEMENTWISE_SWIGLU, /* silu(gate) x up */
    GC_ELEMENTWISE_SUM,    /* of each row, as are the next three */
    GC_ELEMENTWISE_SOFTMAX,
    GC_ELEMENTWISE_LAYER_NORM,
    GC_ELEMENTWISE_RMS_NORM,
    GC_ELEMENTWISE_TRANSPOSE,
    GC_ELEMENTWISE_COUNT
} gc_elementwise_op;

typedef struct {
    gc_elementwise_op op;
    double rows, columns, element_bytes;
} gc_elementwise;

const char *gc_elementwise_name(gc_elementwise_op op);
gc_status gc_elementwise_parse(const char *name, gc_elementwise_op *op, gc_error *error);
void gc_elementwise_time(const gc_elementwise *work, const gc_conditions *conditions,
                         gc_op_time *time);

/* Any such kernel, as its SMs and its memory see it. */
typedef struct {
    gc_kernels kernels;
    double read_bytes, written_bytes;
    double reread_bytes; /* that a later pass finds gone from the caches, at the most */
    double elements, taps, rows;
    double serial_steps; /* that one block takes, one after the other */
} gc_stream;

/* Finishes a time that was started. */
void gc_stream_time(const gc_stream *stream, const gc_conditions *conditions, gc_op_time *time);
