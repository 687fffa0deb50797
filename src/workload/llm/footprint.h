/* The memory that a shard takes in given types. */
#pragma once

#include "workload/llm/shard.h"

typedef struct {
    gc_dtype math; /* of products with quantized weights; the rest use `wide` */
    gc_dtype wide; /* of activations, embeddings, norms, routers and the head */
    gc_weight_format weights, kv;
    const gc_module_storage *storage; /* if a checkpoint decides for each module, or NULL */
    bool keeps_attention;             /* its weights stay `wide` */
    bool reserves_full_kv;            /* also in layers with a window */
} gc_llm_types;

/* With `keeps_weights`, a quantized checkpoint keeps its own, unless the math is narrower still.
 * `math` may be NULL, for the usual. */
gc_llm_types gc_llm_types_of(const gc_checkpoint *checkpoint, bool keeps_weights,
                             const gc_weight_format *math);
/* NULL if most of it is unquantized. */
const gc_weight_format *gc_llm_format_of(const gc_llm_types *types, const gc_llm_matrix *matrix);
bool gc_llm_is_quantized(const gc_llm_types *types, const gc_llm_matrix *matrix);
/* Of one layer's, or one expert's. */
double gc_llm_matrix_bytes(const gc_llm_types *types, const gc_llm_matrix *matrix);
double gc_llm_weight_bytes(const gc_llm_shard *shard, const gc_llm_types *types);
/* Per token and layer. */
double gc_llm_kv_layer_bytes(const gc_llm_shard *shard, const gc_llm_types *types);
/* Per token, before any window. */
double gc_llm_kv_token_bytes(const gc_llm_shard *shard, const gc_llm_types *types);
/* Of one sequence. */
double gc_llm_kv_bytes(const gc_llm_shard *shard, const gc_llm_types *types, double context);
/* The longest sequence whose cache fits; INFINITY if the windows always do. */
double gc_llm_longest_context(const gc_llm_shard *shard, const gc_llm_types *types, double bytes);
