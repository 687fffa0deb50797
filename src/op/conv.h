/* Two-dimensional convolutions with square filters, on tensors whose channels come last. */
#pragma once

#include "op/time.h"

typedef struct {
    int64_t batch, channels, height, width, filters, size, stride, pad, groups;
    gc_pass pass;        /* backward is the gradients of both the input and the filters */
    bool is_first_layer; /* whose input needs no gradient */
} gc_conv;

gc_status gc_conv_check(const gc_conv *work, gc_error *error);
/* Keeps the kernels in time->choices whose split is not 0. */
void gc_conv_time(const gc_conv *work, const gc_conditions *conditions, gc_op_time *time);
