#include "workload/llm/recipes.h"

#include "base/name.h"
#include "base/number.h"
#include "spec/field.h"

#include <math.h>

enum { MOST_LAYERS = 10000 };

static const double largest_size = 1e7;

typedef struct {
    const gc_settings *config;
    const char *prefix; /* of the text model's keys */
    const gc_llm_recipe *recipe;
    bool has_experts[MOST_LAYERS];
} reading;

static bool is_switch(gc_llm_dimension dimension)
{
    return (dimension >= GC_LLM_TIED && dimension <= GC_LLM_SINKS && dimension != GC_LLM_NORMS) ||
           dimension == GC_LLM_USES_WINDOW || dimension == GC_LLM_SHARED_GATE ||
           dimension == GC_LLM_ROUTER_BIAS;
}

static bool is_literal(const char *item)
{
    return (item[0] >= '0' && item[0] <= '9') || strcmp(item, "yes") == 0 ||
           strcmp(item, "no") == 0 || strcmp(item, "none") == 0;
}

static gc_status parse_size(const reading *read, gc_llm_dimension dimension, const char *key,
                            const char *text, double *size, gc_error *error)
{
    const double largest = dimension == GC_LLM_LAYERS ? MOST_LAYERS
                           : dimension == GC_LLM_MAX_CONTEXT || dimension == GC_LLM_WINDOW
                               ? 1e12
                               : largest_size;
    bool flag = false;
    if (is_switch(dimension) &&
        (strcmp(text, "none") == 0 || gc_flag_parse(text, &flag, error) == GC_OK)) {
        *size = flag;
        return GC_OK;
    }
    if (is_switch(dimension))
        return GC_FAIL(error, GC_ERR_INPUT, "%s: %s%s must be true or false, not '%.40s'",
                       read->config->file, read->prefix, key, text);
    /* A cell without a default is a size that the model cannot do without. */
    const char *last = strrchr(read->recipe->cells[dimension], '|');
    const bool is_needed = !is_literal(last ? last + 1 : read->recipe->cells[dimension]) ||
                           dimension <= GC_LLM_VOCABULARY;
    const double least = is_needed || dimension <= GC_LLM_HEAD_SIZE;
    *size = 0;
    if (strcmp(text, "none") == 0 ? !is_needed
                                  : gc_number_parse(text, size) && gc_number_is_whole(*size) &&
                                        *size >= least && *size <= largest)
        return GC_OK;
    return GC_FAIL(error, GC_ERR_INPUT,
                   "%s: %s%s must be a whole number from %.0f to %.0f, not '%.40s'",
                   read->config->file, read->prefix, key, least, largest, text);
}

static gc_status read_size(const reading *read, gc_llm_dimension dimension, double *size,
                           gc_error *error)
{
    const char *list = read->recipe->cells[dimension];
    char item[GC_LIST_ITEM_BYTES];
    while (gc_list_next(&list, item)) {
        const char *text =
            is_literal(item) ? item : gc_settings_find(read->config, read->prefix, item);
        const char *outer =
            dimension == GC_LLM_TIED ? gc_settings_find(read->config, "", item) : NULL;
        /* A wrapper's flag overrides its text model's, but in Qwen2-VL either ties. */
        if (outer && !(text && strcmp(text, "yes") == 0 && strstr(read->recipe->names, "qwen2_vl")))
            text = outer;
        if (text)
            return parse_size(read, dimension, item, text, size, error);
    }
    list = read->recipe->cells[dimension];
    gc_list_next(&list, item);
    return GC_FAIL(error, GC_ERR_INPUT, "%s: %s%s is missing, and no size is ever guessed",
                   read->config->file, read->prefix, item);
}

static gc_status count_windowed_layers(const reading *read, gc_llm *model, gc_error *error)
{
    const double *sizes = model->sizes;
    const char *types = gc_settings_find(read->config, read->prefix, "layer_types");
    const bool has_window = sizes[GC_LLM_WINDOW] > 0 && sizes[GC_LLM_USES_WINDOW] > 0;
    if (!types || strcmp(types, "none") == 0) {
        const double full = sizes[GC_LLM_FULL_EVERY] > 0
                                ? floor(sizes[GC_LLM_LAYERS] / sizes[GC_LLM_FULL_EVERY])
                                : sizes[GC_LLM_FULL_FIRST];
        model->windowed_layers = has_window ? fmax(0, sizes[GC_LLM_LAYERS] - full) : 0;
        return GC_OK;
    }
    size_t listed = 0;
    for (char type[GC_LIST_ITEM_BYTES]; gc_list_next(&types, type); listed++) {
        if (strcmp(type, "sliding_attention") == 0 || strcmp(type, "chunked_attention") == 0)
            model->windowed_layers += has_window;
        else if (strcmp(type, "full_attention") != 0)
            return GC_FAIL(error, GC_ERR_UNSUPPORTED, "%s: layers of type '%.40s' are not modelled",
                           read->config->file, type);
    }
    if ((double)listed != sizes[GC_LLM_LAYERS])
        return GC_FAIL(error, GC_ERR_INPUT, "%s: layer_types has %zu entries for %.0f layers",
                       read->config->file, listed, sizes[GC_LLM_LAYERS]);
    return GC_OK;
}

/* Sets the flags of the layers that the key lists; false if there is no such list. */
static bool mark_layers(const reading *read, const char *key, bool *flags, bool value)
{
    const char *list = gc_settings_find(read->config, read->prefix, key);
    if (!list || strcmp(list, "none") == 0)
        return false;
    double layer;
    for (char item[GC_LIST_ITEM_BYTES]; gc_list_next(&list, item);)
        if (gc_number_parse(item, &layer) && layer >= 0 && layer < MOST_LAYERS)
            flags[(size_t)layer] = value;
    return true;
}

static double count_expert_layers(reading *read, const double *sizes)
{
    bool *has_experts = read->has_experts;
    const size_t layers = sizes[GC_LLM_EXPERTS] > 0 ? (size_t)sizes[GC_LLM_LAYERS] : 0;
    if (!mark_layers(read, "moe_layers", has_experts, true))
        for (size_t layer = (size_t)sizes[GC_LLM_DENSE_FIRST]; layer < layers; layer++)
            has_experts[layer] = (layer + 1) % (size_t)fmax(1, sizes[GC_LLM_EXPERTS_EVERY]) == 0;
    mark_layers(read, "mlp_only_layers", has_experts, false);
    double count = 0;
    for (size_t layer = 0; layer < layers; layer++)
        count += has_experts[layer];
    return count;
}

static void unless_given(double *size, double otherwise)
{
    if (*size == 0)
        *size = otherwise;
}

static gc_status resolve(reading *read, gc_llm *model, gc_error *error)
{
    double *sizes = model->sizes;
    for (gc_llm_dimension dimension = 0; dimension < GC_LLM_DIMENSION_COUNT; dimension++)
        GC_TRY(read_size(read, dimension, &sizes[dimension], error));
    unless_given(&sizes[GC_LLM_INTERMEDIATE], 4 * sizes[GC_LLM_HIDDEN]);
    unless_given(&sizes[GC_LLM_KV_HEADS], sizes[GC_LLM_HEADS]);
    unless_given(&sizes[GC_LLM_HEAD_SIZE], floor(sizes[GC_LLM_HIDDEN] / sizes[GC_LLM_HEADS]));
    unless_given(&sizes[GC_LLM_SHARED_SIZE], sizes[GC_LLM_EXPERT_SIZE]);
    const char *fault = NULL;
    if (sizes[GC_LLM_HEAD_SIZE] == 0)
        fault = "more attention heads than hidden_size";
    else if (fmod(sizes[GC_LLM_HEADS], sizes[GC_LLM_KV_HEADS]) != 0)
        fault = "num_attention_heads is no multiple of num_key_value_heads";
    else if (sizes[GC_LLM_EXPERTS_PER_TOKEN] > sizes[GC_LLM_EXPERTS])
        fault = "num_experts_per_tok is more than there are experts";
    if (fault)
        return GC_FAIL(error, GC_ERR_INPUT, "%s: %s", read->config->file, fault);
    model->expert_layers = count_expert_layers(read, sizes);
    return count_windowed_layers(read, model, error);
}

static gc_status find_family(const gc_llm_recipes *recipes, reading *read, gc_llm *model,
                             gc_error *error)
{
    const gc_settings *config = read->config;
    const char *inner = gc_settings_find(config, read->prefix, "model_type");
    model->family = inner ? inner : gc_settings_find(config, "", "model_type");
    if (!model->family)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s: model_type is missing; this is no Hugging Face config.json",
                       config->file);
    read->recipe = gc_llm_recipe_find(recipes, 0, recipes->family_count, model->family);
    if (read->recipe)
        return GC_OK;
    gc_error_set(error, "%s: the architecture '%.60s' is not modelled; these are:", config->file,
                 model->family);
    for (size_t i = 0; i < recipes->family_count; i++)
        gc_error_append(error, " %.*s", (int)strcspn(recipes->items[i].names, "|"),
                        recipes->items[i].names);
    return GC_ERR_UNSUPPORTED;
}

static bool has_object(const gc_settings *config, const char *key)
{
    const char *text = gc_settings_find(config, "", key);
    return text && !text[0];
}

gc_status gc_llm_from_config(const gc_settings *config, const gc_settings *quantization,
                             bool skips_quantization, gc_arena *arena, gc_llm *model,
                             gc_error *error)
{
    gc_llm_recipes recipes;
    GC_TRY(gc_llm_recipes_load(arena, &recipes, error));
    reading read = {config,
                    has_object(config, "text_config")  ? "text_config."
                    : has_object(config, "llm_config") ? "llm_config."
                                                       : "",
                    .recipe = NULL};
    *model = (gc_llm){.name = config->file,
                      .source = "",
                      .has_other_towers = has_object(config, "vision_config") ||
                                          has_object(config, "audio_config")};
    GC_TRY(find_family(&recipes, &read, model, error));
    GC_TRY(resolve(&read, model, error));
    const char *class = gc_settings_find(config, "", "architectures");
    model->lacks_head = class && (strstr(class, "Classification") ||
                                  (strstr(class, "Model") && !strstr(class, "LM") &&
                                   !model->has_other_towers && !read.prefix[0]));
    const size_t layers = (size_t)model->sizes[GC_LLM_LAYERS];
    if (quantization && has_object(quantization, "quantization") && !skips_quantization)
        return gc_checkpoint_of(quantization, "quantization.", read.has_experts, layers,
                                &model->checkpoint, error);
    static const char *const places[][2] = {
        {"quantization_config", "quantization_config."},
        {"text_config.quantization_config", "text_config.quantization_config."},
        {"compression_config", "compression_config."},
        {"quantization", "quantization."}};
    for (size_t i = 0; i < GC_COUNT(places) && !skips_quantization; i++)
        if (has_object(config, places[i][0]))
            return gc_checkpoint_of(config, places[i][1], read.has_experts, layers,
                                    &model->checkpoint, error);
    return GC_OK;
}

static const char *first_name(const gc_llm_recipe *recipe, gc_arena *arena)
{
    return gc_arena_copy_span(arena, recipe->names, strcspn(recipe->names, "|"));
}

static gc_status refuse_name(const gc_llm_recipes *recipes, const char *name, gc_arena *arena,
                             gc_error *error)
{
    gc_suggester suggester = gc_suggester_for(name);
    for (size_t i = recipes->family_count; i < recipes->count; i++) {
        const char *known = first_name(&recipes->items[i], arena);
        if (known)
            gc_suggester_offer(&suggester, known, known);
    }
    gc_error_set(error, "'%.100s' is no built-in model, file or folder", name);
    if (!gc_suggester_append(&suggester, "", error))
        gc_error_append(error, "; 'gpucalc llm --models' lists the built-in ones");
    return GC_ERR_NOT_FOUND;
}

/* A Hub id such as meta-llama/Meta-Llama-3.1-8B-Instruct has the sizes of its base model. */
static gc_name_key plain_name(const char *name)
{
    static const char *const endings[] = {"hf", "instruct", "chat", "it", "base"};
    const char *slash = strchr(name, '/');
    gc_name_key key = gc_name_key_of(slash && name[0] != '.' && slash != name ? slash + 1 : name);
    for (size_t i = 0; i < GC_COUNT(endings); i++) {
        const size_t size = strlen(key.text);
        if (size > strlen(endings[i]) &&
            strcmp(key.text + size - strlen(endings[i]), endings[i]) == 0)
            key.text[size - strlen(endings[i])] = '\0';
    }
    return strncmp(key.text, "meta", strlen("meta")) == 0
               ? gc_name_key_of(key.text + strlen("meta"))
               : key;
}

gc_status gc_llm_builtin(const char *name, gc_arena *arena, gc_llm *model, gc_error *error)
{
    gc_llm_recipes recipes;
    GC_TRY(gc_llm_recipes_load(arena, &recipes, error));
    const gc_settings no_config = {.file = "models.csv"};
    const gc_llm_recipe *recipe =
        gc_llm_recipe_find(&recipes, recipes.family_count, recipes.count, plain_name(name).text);
    if (!recipe)
        return refuse_name(&recipes, name, arena, error);
    *model = (gc_llm){
        .name = first_name(recipe, arena), .family = recipe->like, .source = recipe->source};
    GC_NEED_MEMORY(model->name, error);
    const char *weights = recipe->weights;
    char format[GC_LIST_ITEM_BYTES];
    if (gc_list_next(&weights, format)) {
        model->checkpoint = (gc_checkpoint){.is_quantized = true,
                                            .keeps_attention = strstr(weights, "keeps-attention"),
                                            .narrow_math = strstr(weights, "narrow-math")};
        GC_TRY(gc_weight_format_parse(format, &model->checkpoint.format, error));
    }
    return resolve(&(reading){&no_config, "", .recipe = recipe}, model, error);
}

gc_status gc_llm_builtin_names(gc_arena *arena, gc_buffer *names, gc_error *error)
{
    gc_llm_recipes recipes;
    GC_TRY(gc_llm_recipes_load(arena, &recipes, error));
    for (size_t i = recipes.family_count; i < recipes.count; i++) {
        const char *name = first_name(&recipes.items[i], arena);
        gc_buffer_add(names, &name, sizeof name);
        GC_NEED_MEMORY(name && !names->failed, error);
    }
    return GC_OK;
}
