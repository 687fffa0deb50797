/* An operator's arguments, from its signature. */
#pragma once

#include "spec/dtype.h"
#include "workload/trace/events.h"

enum { GC_MOST_ARGUMENTS = 64, GC_MOST_DIMS = 12 };

/* A list of tensors is one with the sum of their elements, and a rank of 0. */
typedef struct {
    bool is_tensor, is_list, has_strides;
    size_t rank;
    double dims[GC_MOST_DIMS], strides[GC_MOST_DIMS];
    double elements;
    const char *type_name;
    gc_dtype dtype; /* or GC_DTYPE_COUNT where gpucalc has no such type */
    double element_bytes;
    gc_span scalar; /* its value as text, if it was recorded */
} gc_argument;

typedef struct {
    gc_span lines[GC_SIGNATURE_LINES];
    size_t count; /* 0 if shapes were not recorded, or are past any real size */
    gc_argument items[GC_MOST_ARGUMENTS]; /* zeroed after the last */
} gc_arguments;

void gc_arguments_of(const char *signature, gc_arguments *arguments);

/* From PyTorch's name for a type. The bytes are 0 if it is none. */
void gc_argument_set_type(gc_argument *argument, gc_span name);
/* The whole number at this place of a scalar or a list such as [2, 2], where True is 1; or `usual`.
 */
double gc_scalar_at(gc_span text, size_t place, double usual);
/* Without what a stride of 0 repeats. */
double gc_argument_bytes(const gc_argument *tensor);
/* The dimension that lies contiguous, among those longer than 1; without strides, the last. */
size_t gc_inner_dim(const gc_argument *tensor);
/* The tensors, as in "bf16 8x64, bf16 64". */
void gc_arguments_describe(const gc_arguments *arguments, gc_buffer *out);
