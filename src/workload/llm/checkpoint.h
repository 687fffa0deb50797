/* What a quantized checkpoint says of its weights. */
#pragma once

#include "io/settings.h"
#include "workload/llm/modules.h"

typedef struct {
    bool is_quantized;
    gc_weight_format format;
    bool has_unread_pattern;
    bool keeps_attention; /* unquantized */
    bool has_storage;     /* a built-in model has only the flag above */
    gc_module_storage storage[GC_MODULE_COUNT];
    bool fp8_cache;
    bool narrow_math; /* activations are quantized too */
} gc_checkpoint;

/* From the keys under `prefix`, such as "quantization_config.". */
gc_status gc_checkpoint_of(const gc_settings *config, const char *prefix, const bool *has_experts,
                           size_t layers, gc_checkpoint *checkpoint, gc_error *error);
