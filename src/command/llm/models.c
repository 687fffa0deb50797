/* The model that the command line names, and the list of built-in ones. */
#include "command/llm/llm.h"

#include "io/json_settings.h"

#include <sys/stat.h>
#include <unistd.h>

static gc_status read_config(cmd_call *call, const char *path, gc_llm *model, gc_error *error)
{
    gc_settings config;
    GC_TRY(gc_json_settings_read(cmd_source(call, path), &call->arena, &config, error));
    /* ModelOpt keeps the quantization in a file beside the config. */
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *beside =
        gc_arena_printf(&call->arena, "%.*shf_quant_config.json", (int)(name - path), path);
    GC_NEED_MEMORY(beside, error);
    gc_settings quantization;
    const bool is_beside = strcmp(name, "config.json") == 0 && access(beside, F_OK) == 0;
    if (is_beside)
        GC_TRY(gc_json_settings_read(cmd_source(call, beside), &call->arena, &quantization, error));
    return gc_llm_from_config(&config, is_beside ? &quantization : NULL,
                              cmd_value(call, OPTION_WEIGHT_DTYPE) != NULL, &call->arena, model,
                              error);
}

gc_status llm_load_model(cmd_call *call, const char *name, gc_llm *model, gc_error *error)
{
    struct stat found;
    const bool exists = stat(name, &found) == 0;
    if (exists && S_ISDIR(found.st_mode)) {
        const char *path = gc_arena_printf(&call->arena, "%s/config.json", name);
        GC_TRY(path ? read_config(call, path, model, error) : GC_FAIL_MEMORY(error));
        model->name = name;
        return GC_OK;
    }
    if (exists || strcmp(name, "-") == 0 || gc_has_extension(name, "json"))
        return read_config(call, name, model, error);
    return gc_llm_builtin(name, &call->arena, model, error);
}

static gc_status write_model(cmd_call *call, const char *name, gc_error *error)
{
    gc_llm model;
    gc_llm_shard whole;
    GC_TRY(gc_llm_builtin(name, &call->arena, &model, error));
    GC_TRY(gc_llm_shard_of(&model, 1, &whole, error));
    const double *sizes = model.sizes;
    const gc_llm_types types = {.kv = gc_weight_format_of(GC_BF16)};
    const row_cell cells[] = {
        cell_text(model.name),
        cell_real(gc_llm_shard_parameters(&whole, sizes[GC_LLM_EXPERTS])),
        cell_real(gc_llm_shard_parameters(&whole, sizes[GC_LLM_EXPERTS_PER_TOKEN])),
        cell_real(gc_llm_kv_token_bytes(&whole, &types)),
        cell_text(model.checkpoint.is_quantized ? model.checkpoint.format.name : "bf16"),
        cell_text(model.family),
    };
    return cmd_row(call, cells, error);
}

gc_status llm_list_models(cmd_call *call, gc_error *error)
{
    static const row_column columns[] = {
        {"model", "", "model", .role = ROLE_KEY},
        {"parameters", "", .heading = "parameters"},
        {"active_parameters", "", .heading = "active"},
        {"kv_bytes_per_token", "", .heading = "KV bytes\nper token"},
        {"weight_dtype", "", .heading = "weights"},
        {"family", "", "family", .role = ROLE_OPTIONAL},
    };
    if (call->arguments.word_count)
        return GC_FAIL(error, GC_ERR_INPUT, "--models takes no GPU or model");
    GC_TRY(cmd_start_rows_with(call, columns, GC_COUNT(columns), error));
    GC_SCOPED_BUFFER(names);
    GC_TRY(gc_llm_builtin_names(&call->arena, &names, error));
    for (size_t i = 0; i < GC_ITEM_COUNT(names, const char *); i++)
        GC_TRY(write_model(call, GC_ITEMS(names, const char *)[i], error));
    return GC_OK;
}
