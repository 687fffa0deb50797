/* A decoder-only language model, as the sizes and switches that decide its cost. */
#pragma once

#include "workload/llm/checkpoint.h"

/* The columns of data/model-families.csv. Switches are 0 or 1, and "none" is 0. */
typedef enum {
    GC_LLM_LAYERS,
    GC_LLM_HIDDEN,
    GC_LLM_HEADS,
    GC_LLM_VOCABULARY,
    GC_LLM_INTERMEDIATE, /* none: four times the hidden size */
    GC_LLM_KV_HEADS,     /* none: as many as heads */
    GC_LLM_HEAD_SIZE,    /* none: hidden over heads */
    GC_LLM_MAX_CONTEXT,
    GC_LLM_LEARNED_POSITIONS,
    GC_LLM_TIED,
    GC_LLM_GATED,
    GC_LLM_QKV_BIAS,
    GC_LLM_OUT_BIAS,
    GC_LLM_MLP_BIAS,
    GC_LLM_HEAD_BIAS,
    GC_LLM_NORMS,
    GC_LLM_NORM_BIAS,
    GC_LLM_QK_NORM,      /* one weight for all heads */
    GC_LLM_WIDE_QK_NORM, /* one for each */
    GC_LLM_SINKS,
    GC_LLM_WINDOW,
    GC_LLM_USES_WINDOW,
    GC_LLM_FULL_EVERY, /* every so many layers, one has no window */
    GC_LLM_FULL_FIRST, /* nor have so many at the start */
    GC_LLM_EXPERTS,
    GC_LLM_EXPERTS_PER_TOKEN,
    GC_LLM_EXPERT_SIZE,
    GC_LLM_SHARED_EXPERTS,
    GC_LLM_SHARED_SIZE, /* none: that of an expert */
    GC_LLM_SHARED_GATE,
    GC_LLM_ROUTER_BIAS,
    GC_LLM_DENSE_FIRST,
    GC_LLM_EXPERTS_EVERY,
    /* Latent attention (MLA) */
    GC_LLM_KV_RANK,
    GC_LLM_Q_RANK,
    GC_LLM_ROPE_SIZE,
    GC_LLM_NOPE_SIZE,
    GC_LLM_VALUE_SIZE,
    GC_LLM_DIMENSION_COUNT,
} gc_llm_dimension;

typedef struct {
    const char *name;
    const char *family;
    const char *source; /* keys of sources.csv, for a built-in model */
    double sizes[GC_LLM_DIMENSION_COUNT];
    double windowed_layers, expert_layers;
    gc_checkpoint checkpoint;
    bool lacks_head;       /* as a model for embeddings does */
    bool has_other_towers; /* for images or sound, which are not counted */
} gc_llm;
