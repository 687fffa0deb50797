/* What a quantized checkpoint says of its weights. */
#pragma once

#include "io/settings.h"
#include "spec/storage.h"

typedef struct {
    bool is_quantized;
    gc_weight_format format;
    bool keeps_attention; /* unquantized */
    bool keeps_others;    /* it lists further layers as unquantized, which is not counted */
    bool fp8_cache;
    bool narrow_math; /* activations are quantized too */
} gc_checkpoint;

/* From the keys under `prefix`, such as "quantization_config.". */
gc_status gc_checkpoint_of(const gc_settings *config, const char *prefix, gc_checkpoint *checkpoint,
                           gc_error *error);
