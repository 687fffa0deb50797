/* The part of a model that one GPU holds under tensor parallelism: its matrices and its cache. */
#pragma once

#include "workload/llm/dimensions.h"

typedef enum {
    GC_MATRIX_ATTENTION,
    GC_MATRIX_MLP,
    GC_MATRIX_EXPERT, /* one of many, chosen per token */
    GC_MATRIX_ROUTER, /* this and the head stay unquantized */
    GC_MATRIX_HEAD,
} gc_matrix_role;

typedef struct {
    const char *name;
    gc_matrix_role role;
    double layers;
    double outputs, inputs;
    bool has_bias;
    gc_module module; /* the first of those that it joins */
    double parts[3];  /* in proportion to the outputs of that one and the next two */
} gc_llm_matrix;

enum { GC_MOST_LLM_MATRICES = 16 };

typedef struct {
    const gc_llm *model;
    double tp;
    size_t matrix_count;
    gc_llm_matrix matrices[GC_MOST_LLM_MATRICES];
    double lookup_parameters; /* embeddings that the head does not share */
    double vector_parameters; /* norms and the like */
    double heads, kv_heads;
    double kv_elements; /* per token and layer */
    /* Of one query against one key, over this GPU's heads */
    double prefill_pair_flops, decode_pair_flops;
} gc_llm_shard;

/* Fails unless `tp` divides the heads. KV heads are copied where there are too few to share out. */
gc_status gc_llm_shard_of(const gc_llm *model, double tp, gc_llm_shard *shard, gc_error *error);
/* With this many of each layer's routed experts. */
double gc_llm_shard_parameters(const gc_llm_shard *shard, double experts);
/* How many of a layer's experts these tokens reach, if they spread evenly. */
double gc_llm_experts_touched(const gc_llm *model, double tokens);
