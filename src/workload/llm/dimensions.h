/* Reads a model from its config.json, or from the built-in table. */
#pragma once

#include "workload/llm/model.h"

/* `quantization` is hf_quant_config.json, or NULL. The weights' type is not read if
 * `skips_quantization`. Text lies in the arena. */
gc_status gc_llm_from_config(const gc_settings *config, const gc_settings *quantization,
                             bool skips_quantization, gc_arena *arena, gc_llm *model,
                             gc_error *error);
gc_status gc_llm_builtin(const char *name, gc_arena *arena, gc_llm *model, gc_error *error);
/* Appends the `const char *` names of the built-in models. */
gc_status gc_llm_builtin_names(gc_arena *arena, gc_buffer *names, gc_error *error);
