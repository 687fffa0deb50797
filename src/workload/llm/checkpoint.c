#include "workload/llm/checkpoint.h"

#include "base/name.h"
#include "base/number.h"
#include "base/units.h"
#include "spec/field.h"

static const char *text_of(const gc_settings *config, const char *prefix, const char *key)
{
    const char *text = gc_settings_find(config, prefix, key);
    return text && strcmp(text, "none") != 0 ? text : "";
}

static const char *either(const char *first, const char *second)
{
    return first[0] ? first : second;
}

/* The name of its weights' format, or "" if that cannot be told. */
static const char *format_name(const gc_settings *config, const char *prefix)
{
    const char *method =
        either(text_of(config, prefix, "quant_algo"), text_of(config, prefix, "quant_method"));
    const char *bits =
        either(text_of(config, prefix, "bits"),
               either(text_of(config, prefix, "w_bit"),
                      text_of(config, prefix, "config_groups.group_0.weights.num_bits")));
    const bool is_float =
        gc_name_equal(text_of(config, prefix, "config_groups.group_0.weights.type"), "float");
    if (gc_name_equal(method, "mxfp4") || gc_name_equal(method, "nvfp4") ||
        gc_name_equal(method, "mxfp8"))
        return method;
    if (strcasestr(method, "fp8"))
        return "fp8";
    if (gc_name_equal(text_of(config, prefix, "load_in_4bit"), "yes"))
        return "nf4";
    if (gc_name_equal(text_of(config, prefix, "load_in_8bit"), "yes") || strcmp(bits, "8") == 0)
        return is_float ? "fp8" : "int8";
    if (strcmp(bits, "4") == 0)
        return is_float ? "nvfp4" : "int4";
    return "";
}

/* Heads, routers, norms and other towers are never counted as quantized anyway. */
static void note_kept_layers(const char *list, gc_checkpoint *checkpoint)
{
    for (char item[GC_LIST_ITEM_BYTES]; gc_list_next(&list, item);) {
        const bool names_matrix = strstr(item, "_proj") || strstr(item, "experts");
        if (strstr(item, "vis") || strstr(item, "norm") || strstr(item, "projector"))
            continue;
        if (strstr(item, "self_attn") && strchr(item, '*') && !names_matrix)
            checkpoint->keeps_attention = true;
        else if (names_matrix || strstr(item, "self_attn"))
            checkpoint->keeps_others = true;
    }
}

gc_status gc_checkpoint_of(const gc_settings *config, const char *prefix, gc_checkpoint *checkpoint,
                           gc_error *error)
{
    const char *name = format_name(config, prefix);
    if (!name[0])
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "%s: the quantization '%.40s' is not modelled at this width; name the "
                       "nearest type with --weight-dtype",
                       config->file, text_of(config, prefix, "quant_method"));
    *checkpoint = (gc_checkpoint){.is_quantized = true};
    GC_TRY(gc_weight_format_parse(name, &checkpoint->format, error));
    double group;
    if (gc_number_parse(either(text_of(config, prefix, "group_size"),
                               text_of(config, prefix, "config_groups.group_0.weights.group_size")),
                        &group))
        checkpoint->format.group = group >= 1 ? group : 0;
    note_kept_layers(either(text_of(config, prefix, "modules_to_not_convert"),
                            either(text_of(config, prefix, "ignore"),
                                   text_of(config, prefix, "exclude_modules"))),
                     checkpoint);
    checkpoint->fp8_cache = gc_name_equal(text_of(config, prefix, "kv_cache_quant_algo"), "fp8") ||
                            strcmp(text_of(config, prefix, "kv_cache_scheme.num_bits"), "8") == 0;
    checkpoint->narrow_math =
        text_of(config, prefix, "config_groups.group_0.weights.num_bits")[0]
            ? text_of(config, prefix, "config_groups.group_0.input_activations.num_bits")[0] != '\0'
            : checkpoint->format.dtype == GC_FP8 || gc_name_equal(name, "nvfp4");
    return GC_OK;
}
