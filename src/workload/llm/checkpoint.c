#include "workload/llm/checkpoint.h"

#include "base/name.h"
#include "base/number.h"
#include "base/units.h"

#include <stdio.h>

static const char *text_of(const gc_settings *config, const char *prefix, const char *key)
{
    const char *text = gc_settings_find(config, prefix, key);
    return text && strcmp(text, "none") != 0 ? text : "";
}

static const char *either(const char *first, const char *second)
{
    return first[0] ? first : second;
}

/* Of the weights that the keys under `prefix` describe; "" if it cannot be told. */
static const char *format_name(const gc_settings *config, const char *prefix)
{
    const char *method =
        either(text_of(config, prefix, "quant_algo"), text_of(config, prefix, "quant_method"));
    const char *bits =
        either(text_of(config, prefix, "bits"),
               either(text_of(config, prefix, "w_bit"), text_of(config, prefix, "num_bits")));
    const bool is_float = gc_name_equal(text_of(config, prefix, "type"), "float");
    static const char *const named[] = {"mxfp4", "nvfp4", "mxfp8", "fp8"};
    for (size_t i = 0; i < GC_COUNT(named); i++)
        if (strcasestr(method, named[i]))
            return named[i];
    if (gc_name_equal(text_of(config, prefix, "load_in_4bit"), "yes"))
        return "nf4";
    if (gc_name_equal(text_of(config, prefix, "load_in_8bit"), "yes") || strcmp(bits, "8") == 0)
        return is_float ? "fp8" : "int8";
    if (strcmp(bits, "4") == 0 || strcasestr(method, "_awq"))
        return is_float ? "nvfp4" : "int4";
    return "";
}

static gc_status read_format(const gc_settings *config, const char *prefix,
                             gc_weight_format *format, gc_error *error)
{
    enum { SCALE_BITS = 16 };
    const char *name = format_name(config, prefix);
    if (!name[0])
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "%s: the quantization '%.40s' is not modelled at this width; name the "
                       "nearest type with --weight-dtype",
                       config->file,
                       either(text_of(config, prefix, "quant_method"),
                              either(text_of(config, prefix, "quant_algo"), prefix)));
    GC_TRY(gc_weight_format_parse(name, format, error));
    double group;
    if (gc_number_parse(text_of(config, prefix, "group_size"), &group))
        format->group = group >= 1 ? group : 0;
    if (format->dtype == GC_INT4 && gc_name_equal(text_of(config, prefix, "symmetric"), "yes"))
        format->scale_bits = SCALE_BITS;
    /* Each scale has 8 bits, and 256 of them share one of 32. */
    if (gc_name_equal(text_of(config, prefix, "bnb_4bit_use_double_quant"), "yes") &&
        gc_name_equal(name, "nf4"))
        format->scale_bits = 8 + 32.0 / 256;
    return GC_OK;
}

typedef struct {
    char text[256];
} key_text;

/* If the key is PREFIX MIDDLE NAME ENDING, `name` gets NAME and `stem` all before the ending, with
 * a dot. */
static bool split_key(const char *key, const char *prefix, const char *middle, const char *ending,
                      key_text *name, key_text *stem)
{
    const size_t start = strlen(prefix) + strlen(middle);
    const size_t size = strlen(key);
    if (size <= start + strlen(ending) || strncmp(key, prefix, strlen(prefix)) != 0 ||
        strncmp(key + strlen(prefix), middle, strlen(middle)) != 0 ||
        strcmp(key + size - strlen(ending), ending) != 0)
        return false;
    snprintf(name->text, sizeof name->text, "%.*s", (int)(size - strlen(ending) - start),
             key + start);
    snprintf(stem->text, sizeof stem->text, "%.*s.", (int)(size - strlen(ending)), key);
    return true;
}

/* compressed-tensors' groups and ModelOpt's lists of layers each give some modules a format. */
static gc_status read_parts(const gc_settings *config, const char *prefix, gc_module_table *table,
                            gc_checkpoint *checkpoint, gc_error *error)
{
    enum { MOST_GROUPS = 256 };
    size_t groups = 0;
    for (const gc_setting *each = config->items; each < config->items + config->count; each++) {
        key_text name;
        key_text stem;
        if (split_key(each->key, prefix, "quantized_layers.", ".quant_algo", &name, &stem)) {
            /* Its own keys follow it, and searching all for each layer would take too long. */
            const size_t left = (size_t)(config->items + config->count - each);
            const gc_settings own = {config->file, each, left < 2 ? left : 2};
            GC_TRY(read_format(&own, stem.text, &checkpoint->format, error));
            GC_TRY(gc_modules_set(table, name.text, checkpoint->format, error));
        } else if (split_key(each->key, prefix, "config_groups.", ".weights.num_bits", &name,
                             &stem)) {
            if (++groups > MOST_GROUPS)
                return GC_FAIL(error, GC_ERR_LIMIT, "%s: over the limit of %d config_groups",
                               config->file, MOST_GROUPS);
            key_text weights;
            snprintf(weights.text, sizeof weights.text, "%.240sweights.", stem.text);
            GC_TRY(read_format(config, weights.text, &checkpoint->format, error));
            GC_TRY(gc_modules_set(table, either(text_of(config, stem.text, "targets"), "Linear"),
                                  checkpoint->format, error));
            checkpoint->narrow_math = text_of(config, stem.text, "input_activations.num_bits")[0];
        }
    }
    return GC_OK;
}

static gc_status read_whole(const gc_settings *config, const char *prefix, gc_module_table *table,
                            gc_checkpoint *checkpoint, gc_error *error)
{
    GC_TRY(read_format(config, prefix, &checkpoint->format, error));
    GC_TRY(gc_modules_set(table, "Linear", checkpoint->format, error));
    checkpoint->narrow_math =
        checkpoint->format.dtype == GC_FP8 || gc_name_equal(checkpoint->format.name, "nvfp4");
    return gc_name_equal(text_of(config, prefix, "quant_method"), "w4afp8")
               ? gc_modules_set(table, "experts", (gc_weight_format){"int4", GC_INT4, 128, 16},
                                error)
               : GC_OK;
}

gc_status gc_checkpoint_of(const gc_settings *config, const char *prefix, const bool *has_experts,
                           size_t layers, gc_checkpoint *checkpoint, gc_error *error)
{
    static const char *const exclusions[] = {"modules_to_not_convert", "ignore", "exclude_modules",
                                             "ignored_layers", "llm_int8_skip_modules"};
    GC_SCOPED(gc_arena_free) gc_arena arena = {0};
    gc_module_table table = {gc_arena_alloc(&arena, layers * sizeof *table.formats),
                             .layers = layers};
    GC_NEED_MEMORY(table.formats, error);
    *checkpoint = (gc_checkpoint){.is_quantized = true, .has_storage = true};
    GC_TRY(read_parts(config, prefix, &table, checkpoint, error));
    if (!checkpoint->format.name)
        GC_TRY(read_whole(config, prefix, &table, checkpoint, error));
    for (size_t i = 0; i < GC_COUNT(exclusions); i++)
        GC_TRY(gc_modules_set(&table, text_of(config, prefix, exclusions[i]),
                              (gc_weight_format){.name = NULL}, error));
    gc_modules_average(&table, has_experts, checkpoint->storage);
    checkpoint->has_unread_pattern = table.has_unread_pattern;
    checkpoint->keeps_attention = checkpoint->storage[GC_MODULE_OUT].wide_share == 1 &&
                                  checkpoint->storage[GC_MODULE_V].wide_share == 1;
    checkpoint->fp8_cache = gc_name_equal(text_of(config, prefix, "kv_cache_quant_algo"), "fp8") ||
                            gc_name_equal(text_of(config, prefix, "kv_cache_scheme"), "fp8") ||
                            strcmp(text_of(config, prefix, "kv_cache_scheme.num_bits"), "8") == 0;
    return GC_OK;
}
