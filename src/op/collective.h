/* Operators that move data between GPUs. */
#pragma once

#include "op/link.h"
#include "op/time.h"

typedef enum {
    GC_ALL_REDUCE,
    GC_ALL_GATHER,
    GC_REDUCE_SCATTER,
    GC_ALL_TO_ALL,
    GC_SEND,
    GC_COLLECTIVE_COUNT
} gc_collective_op;

typedef struct {
    gc_collective_op op;
    double bytes;   /* of the whole buffer on one GPU, as nccl-tests counts them */
    bool by_engine; /* a serving engine's own all-reduce, which falls back to NCCL's */
    gc_link link;
} gc_collective;

void gc_collective_time(const gc_collective *work, const gc_conditions *conditions,
                        gc_op_time *time);
