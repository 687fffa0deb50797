/* The format of each of a model's weight matrices, set by the names that checkpoints use. */
#pragma once

#include "base/memory.h"
#include "spec/storage.h"

typedef enum {
    GC_MODULE_Q,
    GC_MODULE_K,
    GC_MODULE_V,
    GC_MODULE_OUT,
    GC_MODULE_Q_LATENT,
    GC_MODULE_KV_LATENT,
    GC_MODULE_Q_UP,
    GC_MODULE_KV_UP,
    GC_MODULE_MLP_GATE,
    GC_MODULE_MLP_UP,
    GC_MODULE_MLP_DOWN,
    GC_MODULE_EXPERT_GATE,
    GC_MODULE_EXPERT_UP,
    GC_MODULE_EXPERT_DOWN,
    GC_MODULE_SHARED_GATE,
    GC_MODULE_SHARED_UP,
    GC_MODULE_SHARED_DOWN,
    GC_MODULE_COUNT
} gc_module;

/* Starts zeroed but for the first two. A format without a name is unquantized. */
typedef struct {
    gc_weight_format (*formats)[GC_MODULE_COUNT];
    size_t layers;
    size_t layers_searched;
    bool has_unread_pattern;
} gc_module_table;

/* `patterns` are names, globs or re: expressions between |; Linear stands for every module. */
gc_status gc_modules_set(gc_module_table *table, const char *patterns, gc_weight_format format,
                         gc_error *error);

/* A module's mean over the layers that have it. */
typedef struct {
    gc_weight_format format; /* of its last quantized layer */
    double wide_share;       /* of the layers, unquantized */
    double weight_bytes;     /* that the others add for each weight, and for each row */
    double row_bytes;
} gc_module_storage;

void gc_modules_average(const gc_module_table *table, const bool *has_experts,
                        gc_module_storage storage[GC_MODULE_COUNT]);
