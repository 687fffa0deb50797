#include "workload/trace/rules.h"

#include "base/name.h"
#include "io/csv_table.h"
#include "spec/builtin.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

static const char *const kind_names[GC_WORK_COUNT] = {
    "other",       "product",    "attention",    "convolution", "norm",    "softmax and loss",
    "elementwise", "reduction",  "copy",         "indexing",    "pooling", "optimizer",
    "fused",       "collective", "host transfer"};

static const char *const reading_names[GC_READ_COUNT] = {
    "product",      "grouped",         "heads-first",   "tokens-first", "padding-first",
    "stride-first", "conv-transposed", "conv-backward", "map",          "compare",
    "copy",         "tensors",         "reduce",        "softmax",      "norm",
    "gather",       "select",          "lists",         "grid",         "fused"};

static const char *const trait_names[GC_TRAIT_COUNT] = {
    "strided",  "cast",        "transposed", "channels-first", "training",  "outer",     "long",
    "short",    "masked",      "dropout",    "wide",           "depthwise", "grouped",   "tf32",
    "relayout", "engine-copy", "fill",       "pageable",       "map",       "vectorized"};

typedef struct {
    const char *marks; /* between | */
    gc_kernel_facts facts;
} kernel_rule;

const gc_operator_cost gc_plain_cost = {"", 0, GC_KERNELS_COUNT, 1, 0};

const char *gc_trace_kind_name(gc_trace_kind kind)
{
    return kind_names[kind];
}

/* An empty cell leaves the index as it is. */
static gc_status read_choice(gc_csv_table *table, size_t field, const char *const *names,
                             size_t count, size_t *index, gc_error *error)
{
    const char *text = gc_csv_text(table, field);
    return text[0] ? gc_csv_locate(table, field,
                                   gc_name_choose("name", text, names, count, index, error), error)
                   : GC_OK;
}

static gc_status read_traits(gc_trace_rules *rules, gc_csv_table *table, size_t field,
                             uint32_t *traits, gc_error *error)
{
    char *rest = gc_arena_copy(&rules->arena, gc_csv_text(table, field));
    GC_NEED_MEMORY(rest, error);
    while (rest && *rest) {
        size_t trait;
        GC_TRY(gc_csv_locate(
            table, field,
            gc_name_choose("trait", strsep(&rest, " "), trait_names, GC_TRAIT_COUNT, &trait, error),
            error));
        *traits |= UINT32_C(1) << trait;
    }
    return GC_OK;
}

static gc_status read_number(gc_csv_table *table, size_t field, double usual, double *value,
                             gc_error *error)
{
    GC_TRY(gc_csv_number(table, field, value, error));
    *value = isnan(*value) ? usual : *value;
    return GC_OK;
}

static gc_status read_operator(gc_csv_table *table, void *context, gc_error *error)
{
    enum { OPERATORS, KIND, READING, FIRST, INPUTS, WRITES, FLOPS, COST };
    gc_trace_rules *rules = context;
    size_t kind = 0;
    size_t reading = 0;
    double first;
    double inputs;
    gc_operator_rule rule = {gc_arena_copy(&rules->arena, gc_csv_text(table, OPERATORS)),
                             .cost = gc_arena_copy(&rules->arena, gc_csv_text(table, COST))};
    GC_TRY(read_choice(table, KIND, kind_names, GC_WORK_COUNT, &kind, error));
    GC_TRY(read_choice(table, READING, reading_names, GC_READ_COUNT, &reading, error));
    GC_TRY(read_number(table, FIRST, 0, &first, error));
    GC_TRY(read_number(table, INPUTS, 1, &inputs, error));
    GC_TRY(read_number(table, WRITES, 1, &rule.writes, error));
    GC_TRY(read_number(table, FLOPS, 0, &rule.flops, error));
    rule.kind = (gc_trace_kind)kind;
    rule.reading = (gc_trace_reading)reading;
    rule.first = (size_t)first;
    rule.inputs = (size_t)inputs;
    gc_buffer_add(&rules->operators, &rule, sizeof rule);
    return rule.operators && rule.cost && !rules->operators.failed ? GC_OK : GC_FAIL_MEMORY(error);
}

static gc_status read_cost(gc_csv_table *table, void *context, gc_error *error)
{
    enum { COST, WHEN, FAMILY, FACTOR, CLOCKS };
    gc_trace_rules *rules = context;
    const char *families[GC_KERNELS_COUNT];
    for (gc_kernels kernels = 0; kernels < GC_KERNELS_COUNT; kernels++)
        families[kernels] = gc_kernels_name(kernels);
    size_t family = GC_KERNELS_COUNT;
    gc_operator_cost cost = {.name = gc_arena_copy(&rules->arena, gc_csv_text(table, COST))};
    GC_TRY(read_traits(rules, table, WHEN, &cost.traits, error));
    GC_TRY(read_choice(table, FAMILY, families, GC_KERNELS_COUNT, &family, error));
    GC_TRY(read_number(table, FACTOR, 1, &cost.factor, error));
    GC_TRY(read_number(table, CLOCKS, 0, &cost.clocks, error));
    cost.family = (gc_kernels)family;
    gc_buffer_add(&rules->costs, &cost, sizeof cost);
    return cost.name && !rules->costs.failed ? GC_OK : GC_FAIL_MEMORY(error);
}

static gc_status read_kernel(gc_csv_table *table, void *context, gc_error *error)
{
    enum { MARKS, KIND, DTYPE, TRAITS };
    gc_trace_rules *rules = context;
    size_t kind = GC_WORK_OTHER;
    kernel_rule rule = {gc_arena_copy(&rules->arena, gc_csv_text(table, MARKS)),
                        {.dtype = GC_DTYPE_COUNT}};
    GC_TRY(read_choice(table, KIND, kind_names, GC_WORK_COUNT, &kind, error));
    if (gc_csv_text(table, DTYPE)[0])
        GC_TRY(gc_dtype_parse(gc_csv_text(table, DTYPE), &rule.facts.dtype, error));
    GC_TRY(read_traits(rules, table, TRAITS, &rule.facts.traits, error));
    rule.facts.kind = (gc_trace_kind)kind;
    gc_buffer_add(&rules->kernels, &rule, sizeof rule);
    return rule.marks && !rules->kernels.failed ? GC_OK : GC_FAIL_MEMORY(error);
}

gc_status gc_trace_rules_load(gc_trace_rules *rules, gc_error *error)
{
    static const gc_csv_field operators[] = {
        {"operators", GC_CSV_TEXT, true}, {"kind", GC_CSV_TEXT, true},
        {"reading", GC_CSV_TEXT, true},   {"first", GC_CSV_WHOLE, true},
        {"inputs", GC_CSV_WHOLE, true},   {"writes", GC_CSV_REAL, true},
        {"flops", GC_CSV_REAL, true},     {"cost", GC_CSV_TEXT, true}};
    static const gc_csv_field costs[] = {{"cost", GC_CSV_TEXT, true},
                                         {"when", GC_CSV_TEXT, true},
                                         {"family", GC_CSV_TEXT, true},
                                         {"factor", GC_CSV_REAL, true},
                                         {"clocks", GC_CSV_REAL, true}};
    static const gc_csv_field kernels[] = {{"marks", GC_CSV_TEXT, true},
                                           {"kind", GC_CSV_TEXT, true},
                                           {"dtype", GC_CSV_TEXT, true},
                                           {"traits", GC_CSV_TEXT, true}};
    GC_TRY(gc_csv_read(gc_builtin_file("trace-operators.csv"), GC_CSV_SCHEMA(operators),
                       read_operator, rules, error));
    GC_TRY(gc_csv_read(gc_builtin_file("trace-costs.csv"), GC_CSV_SCHEMA(costs), read_cost, rules,
                       error));
    return gc_csv_read(gc_builtin_file("trace-kernels.csv"), GC_CSV_SCHEMA(kernels), read_kernel,
                       rules, error);
}

void gc_trace_rules_free(gc_trace_rules *rules)
{
    gc_arena_free(&rules->arena);
    gc_buffer_free(&rules->operators);
    gc_buffer_free(&rules->costs);
    gc_buffer_free(&rules->kernels);
}

typedef struct {
    char text[96];
} list_item;

static bool next_item(const char **list, list_item *item)
{
    const size_t size = strcspn(*list, "|");
    if (!size || size >= sizeof item->text)
        return false;
    *(char *)mempcpy(item->text, *list, size) = '\0';
    *list += size + ((*list)[size] == '|');
    return true;
}

const gc_operator_rule *gc_operator_rule_of(const gc_trace_rules *rules, const char *name)
{
    /* An operator that works in place has an underscore after its name. */
    list_item bare;
    snprintf(bare.text, sizeof bare.text, "%s", strncmp(name, "aten::", 6) == 0 ? name + 6 : name);
    const size_t size = strlen(bare.text);
    if (size && bare.text[size - 1] == '_')
        bare.text[size - 1] = '\0';
    const gc_operator_rule *all = GC_ITEMS(rules->operators, gc_operator_rule);
    for (size_t i = 0; i < GC_ITEM_COUNT(rules->operators, gc_operator_rule); i++) {
        list_item pattern;
        for (const char *list = all[i].operators; next_item(&list, &pattern);)
            if (fnmatch(pattern.text, bare.text, 0) == 0)
                return &all[i];
    }
    return NULL;
}

const gc_operator_cost *gc_operator_cost_of(const gc_trace_rules *rules, const char *name,
                                            uint32_t traits)
{

    const gc_operator_cost *all = GC_ITEMS(rules->costs, gc_operator_cost);
    for (size_t i = 0; i < GC_ITEM_COUNT(rules->costs, gc_operator_cost); i++)
        if (!(all[i].traits & ~traits) && strcmp(all[i].name, name) == 0)
            return &all[i];
    return &gc_plain_cost;
}

gc_kernel_facts gc_kernel_facts_of(const gc_trace_rules *rules, const char *name)
{
    gc_kernel_facts facts = {GC_WORK_OTHER, GC_DTYPE_COUNT, 0};
    const kernel_rule *all = GC_ITEMS(rules->kernels, kernel_rule);
    for (size_t i = 0; i < GC_ITEM_COUNT(rules->kernels, kernel_rule); i++) {
        list_item mark;
        for (const char *list = all[i].marks; next_item(&list, &mark);) {
            if (!strstr(name, mark.text))
                continue;
            facts.kind = facts.kind ? facts.kind : all[i].facts.kind;
            facts.dtype = facts.dtype < GC_DTYPE_COUNT ? facts.dtype : all[i].facts.dtype;
            facts.traits |= all[i].facts.traits;
        }
    }
    return facts;
}
