/* Fused attention: softmax(Q K^T) V, without the scores ever reaching memory. */
#pragma once

#include "op/time.h"

typedef enum {
    GC_ATTENTION_BY_BEST,
    GC_ATTENTION_BY_FLASH2,
    GC_ATTENTION_BY_CUDNN
} gc_attention_kernel;

/* With a mask, the queries are the last of the keys. */
typedef struct {
    double batch, heads, kv_heads, q_len, kv_len;
    double head_dim, value_dim;
    double key_bytes; /* of one token's key and value, in one KV head */
    double window;    /* keys that a query sees at most; 0 for all */
    bool is_causal;
    gc_pass pass;
    gc_attention_kernel kernel;
} gc_attention;

gc_status gc_attention_check(const gc_attention *work, const gc_machine *machine, gc_error *error);
double gc_attention_flops(const gc_attention *work);
void gc_attention_time(const gc_attention *work, const gc_conditions *conditions, gc_op_time *time);
