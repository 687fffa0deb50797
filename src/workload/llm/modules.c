#include "workload/llm/modules.h"

#include "base/units.h"

#include <fnmatch.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATTERN_BYTES = 200, MOST_LAYERS_SEARCHED = 20000, MOST_SPELLINGS = 4 };

static const char *const spellings[GC_MODULE_COUNT][MOST_SPELLINGS] = {
    {"self_attn.q_proj", "self_attn.qkv_proj"},
    {"self_attn.k_proj", "self_attn.qkv_proj"},
    {"self_attn.v_proj", "self_attn.qkv_proj"},
    {"self_attn.o_proj"},
    {"self_attn.q_a_proj"},
    {"self_attn.kv_a_proj_with_mqa"},
    {"self_attn.q_b_proj", "self_attn.q_proj"},
    {"self_attn.kv_b_proj"},
    {"mlp.gate_proj", "mlp.gate_up_proj", "feed_forward.gate_proj"},
    {"mlp.up_proj", "mlp.gate_up_proj", "feed_forward.up_proj"},
    {"mlp.down_proj", "feed_forward.down_proj"},
    {"mlp.experts.0.gate_proj", "mlp.experts.gate_up_proj", "feed_forward.experts.0.gate_proj",
     "block_sparse_moe.experts.0.w1"},
    {"mlp.experts.0.up_proj", "mlp.experts.gate_up_proj", "feed_forward.experts.0.up_proj",
     "block_sparse_moe.experts.0.w3"},
    {"mlp.experts.0.down_proj", "mlp.experts.down_proj", "feed_forward.experts.0.down_proj",
     "block_sparse_moe.experts.0.w2"},
    {"mlp.shared_experts.gate_proj", "mlp.shared_expert.gate_proj",
     "feed_forward.shared_expert.gate_proj"},
    {"mlp.shared_experts.up_proj", "mlp.shared_expert.up_proj",
     "feed_forward.shared_expert.up_proj"},
    {"mlp.shared_experts.down_proj", "mlp.shared_expert.down_proj",
     "feed_forward.shared_expert.down_proj"}};

typedef struct {
    regex_t expression;
    bool is_expression;
    char globs[2][LONGEST_PATTERN_BYTES + 8]; /* for the module itself, and for what holds it */
} matcher;

static bool matches(const matcher *pattern, size_t layer, const char *spelling)
{
    static const char *const roots[] = {"model", "language_model.model", "model.language_model"};
    for (size_t i = 0; i < (pattern->is_expression ? GC_COUNT(roots) : 1); i++) {
        char name[128];
        snprintf(name, sizeof name, "%s.layers.%zu.%s", roots[i], layer, spelling);
        if (pattern->is_expression ? regexec(&pattern->expression, name, 0, NULL, 0) == 0
                                   : fnmatch(pattern->globs[0], name, 0) == 0 ||
                                         fnmatch(pattern->globs[1], name, 0) == 0)
            return true;
    }
    return false;
}

static void set_matching(gc_module_table *table, const matcher *pattern, size_t layer,
                         gc_weight_format format)
{
    for (gc_module module = 0; module < GC_MODULE_COUNT; module++)
        for (size_t i = 0; i < MOST_SPELLINGS && spellings[module][i]; i++)
            if (matches(pattern, layer, spellings[module][i]))
                table->formats[layer][module] = format;
}

/* From Python's dialect. Counted repeats and references can take for ever, and are not taken. */
static bool compile(const char *python, regex_t *expression)
{
    GC_SCOPED_BUFFER(posix);
    gc_buffer_add_text(&posix, "^(");
    for (const char *at = python; *at; at++) {
        if (strncmp(at, "(?:", 3) == 0) {
            gc_buffer_add_byte(&posix, '(');
            at += 2;
        } else if (strncmp(at, "\\d", 2) == 0) {
            gc_buffer_add_text(&posix, "[0-9]");
            at++;
        } else if (*at == '{' || strncmp(at, "(?", 2) == 0 ||
                   (*at == '\\' && (!at[1] || !strchr(".w", at[1]))) ||
                   (*at == '+' && at[1] && strchr("+*", at[1]))) {
            return false;
        } else {
            gc_buffer_add_byte(&posix, *at);
        }
    }
    gc_buffer_add_byte(&posix, ')');
    return !posix.failed &&
           regcomp(expression, gc_buffer_text(&posix), REG_EXTENDED | REG_NOSUB) == 0;
}

static gc_status set_by_pattern(gc_module_table *table, const char *text, gc_weight_format format,
                                gc_error *error)
{
    matcher pattern = {.is_expression = strncmp(text, "re:", 3) == 0};
    const char *layers = pattern.is_expression ? NULL : strstr(text, "layers.");
    /* Other towers and the module for speculation have layers too. */
    if (layers && (strstr(text, "vis") || strstr(text, "audio") || strstr(text, "mtp")))
        return GC_OK;
    const char *name = layers ? layers : strcmp(text, "Linear") == 0 ? "*" : text;
    snprintf(pattern.globs[0], sizeof pattern.globs[0], "%s%s", name[0] == '*' ? "" : "*.", name);
    snprintf(pattern.globs[1], sizeof pattern.globs[1], "%s%s.*", name[0] == '*' ? "" : "*.", name);
    char *end = NULL;
    const size_t named = layers ? strtoul(layers + strlen("layers."), &end, 10) : 0;
    if (layers && end > layers + strlen("layers.") && (*end == '.' || !*end)) {
        if (named < table->layers)
            set_matching(table, &pattern, named, format);
        return GC_OK;
    }
    if (!layers && (strncmp(text, "vis", 3) == 0 || strstr(text, ".vis")))
        return GC_OK;
    table->layers_searched += table->layers;
    if (table->layers_searched > MOST_LAYERS_SEARCHED)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "the quantization's patterns times the layers are over the limit of %d; "
                       "--weight-dtype skips them",
                       MOST_LAYERS_SEARCHED);
    if (pattern.is_expression && !compile(text + 3, &pattern.expression)) {
        table->has_unread_pattern = true;
        return GC_OK;
    }
    for (size_t layer = 0; layer < table->layers; layer++)
        set_matching(table, &pattern, layer, format);
    if (pattern.is_expression)
        regfree(&pattern.expression);
    return GC_OK;
}

gc_status gc_modules_set(gc_module_table *table, const char *patterns, gc_weight_format format,
                         gc_error *error)
{
    while (*patterns) {
        /* A bar between brackets belongs to an expression. */
        size_t size = 0;
        for (int32_t depth = 0; patterns[size] && (patterns[size] != '|' || depth > 0); size++)
            depth += (patterns[size] == '(') - (patterns[size] == ')');
        char text[LONGEST_PATTERN_BYTES + 1];
        table->has_unread_pattern |= size > LONGEST_PATTERN_BYTES;
        if (size && size <= LONGEST_PATTERN_BYTES) {
            *(char *)mempcpy(text, patterns, size) = '\0';
            GC_TRY(set_by_pattern(table, text, format, error));
        }
        patterns += size + (patterns[size] == '|');
    }
    return GC_OK;
}

static bool layer_has(gc_module module, bool has_experts)
{
    return module < GC_MODULE_MLP_GATE || has_experts == (module >= GC_MODULE_EXPERT_GATE);
}

void gc_modules_average(const gc_module_table *table, const bool *has_experts,
                        gc_module_storage storage[GC_MODULE_COUNT])
{
    for (gc_module module = 0; module < GC_MODULE_COUNT; module++) {
        gc_module_storage sum = {.wide_share = 0};
        double layers = 0;
        for (size_t layer = 0; layer < table->layers; layer++) {
            const gc_weight_format format = table->formats[layer][module];
            if (!layer_has(module, has_experts[layer]))
                continue;
            layers++;
            sum.wide_share += !format.name;
            if (!format.name)
                continue;
            sum.format = format;
            sum.weight_bytes += gc_weight_format_bytes(format, INFINITY);
            sum.row_bytes += format.group > 0 ? 0 : format.scale_bits / GC_BITS_PER_BYTE;
        }
        storage[module] =
            layers > 0 ? (gc_module_storage){sum.format, sum.wide_share / layers,
                                             sum.weight_bytes / layers, sum.row_bytes / layers}
                       : (gc_module_storage){.wide_share = 1};
    }
}
