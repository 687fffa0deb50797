#include "base/name.h"
#include "command/explain.h"
#include "command/gpus.h"
#include "rows/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLUMN_NAME = 1,
    COLUMN_ARCHITECTURE = 3,
    COLUMN_SMS = 6,
    COLUMN_MEMORY,
    COLUMN_BANDWIDTH,
    COLUMN_SYSTEM = 13
};
enum { TEXT_COLUMN = 2, MOST_INDEXED = 2000 };

static const row_column columns[] = {
    {"gpu", "the GPU's id", "gpu", .role = ROLE_KEY},
    {"name", "product name", "name", .role = ROLE_DETAIL},
    {"vendor", .help = "who makes it"},
    {"architecture", "the design of its SM", "arch", .role = ROLE_OPTIONAL},
    {"generation", .help = "the architecture's market name"},
    {"compute_capability", .help = "compute capability or gfx target"},
    {"sms", "streaming multiprocessors or compute units", .heading = "SMs"},
    {"memory_gib", "capacity on the label", .heading = "GiB"},
    {"bandwidth_gb_s", "memory bandwidth", .heading = "GB/s"},
    {"power_w", .help = "power limit"},
    {"link", .help = "kind of link to other chips"},
    {"form", .help = "laptop, integrated or part (of a card); empty for a whole card"},
    {"die", .help = "the chip's code name"},
    {"system", "with --systems: the machine or cloud instance", "system", .role = ROLE_KEY},
    {"gpus", "in the system", .heading = "GPUs"},
    {"domain_gpus", "GPUs that its fast link joins", .heading = "linked"},
    {"topology", "switched, full-mesh, cube-mesh or pcie", "topology", .role = ROLE_OPTIONAL},
    {"network_gbit_s", "the whole system's network", "network\nGbit/s", .role = ROLE_DETAIL},
    {"power_kw", .help = "the whole system's power"},
    {"total_memory_gib", .help = "of all its GPUs"},
};

static bool contains(const char *text, const gc_name_key *part)
{
    return strstr(gc_name_key_of(text).text, part->text) != NULL;
}

static bool matches_word(const gc_db *db, const gc_gpu *gpu, const char *word)
{
    static const gc_field searched[] = {GC_FIELD_NAME, GC_FIELD_VENDOR, GC_FIELD_GENERATION,
                                        GC_FIELD_COMPUTE_CAPABILITY, GC_FIELD_SYSTEM};
    const gc_name_key part = gc_name_key_of(word);
    if (gc_name_equal(word, "all") || contains(gpu->id, &part) ||
        strncmp(gc_name_key_of(gpu->architecture->id).text, part.text, strlen(part.text)) == 0)
        return true;
    for (size_t i = 0; i < GC_COUNT(searched); i++)
        if (contains(gc_gpu_text(gpu, searched[i]), &part))
            return true;
    const char *aliases = gc_gpu_text(gpu, GC_FIELD_ALIASES);
    for (char alias[GC_LIST_ITEM_BYTES]; gc_list_next(&aliases, alias);)
        if (gc_name_equal(alias, word))
            return true;
    const gc_architecture *architecture;
    gc_error ignored;
    return gc_db_find_architecture(db, word, &architecture, &ignored) == GC_OK &&
           strcmp(architecture->id, gpu->architecture->id) == 0;
}

static bool matches_filter(const cmd_call *call, const gc_gpu *gpu)
{
    for (size_t i = 0; i < call->arguments.word_count; i++)
        if (!matches_word(call->db, gpu, call->arguments.words[i]))
            return false;
    return true;
}

static gc_status write_gpu(cmd_call *call, const gc_gpu *gpu, gc_error *error)
{
    gc_inputs inputs = {0};
    row_cell cells[GC_COUNT(columns)] = {
        cell_text(gpu->id),
        cell_text(gc_gpu_text(gpu, GC_FIELD_NAME)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_VENDOR)),
        cell_text(gpu->architecture->id),
        cell_text(gc_gpu_text(gpu, GC_FIELD_GENERATION)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_COMPUTE_CAPABILITY)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_SMS)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_MEMORY_GIB)),
        cell_real(gc_derive(gpu, GC_DERIVED_BANDWIDTH_GB_S, &inputs)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_POWER_W)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_LINK)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_FORM)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_DIE)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_SYSTEM)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_GPUS)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_DOMAIN_GPUS)),
        cell_text(gc_gpu_text(gpu, GC_FIELD_TOPOLOGY)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_NETWORK_GBIT_S)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_POWER_KW)),
        cell_real(gc_derive(gpu, GC_DERIVED_TOTAL_MEMORY_GIB, &inputs)),
    };
    if (cmd_value(call, OPTION_SYSTEMS)) {
        cells[0] = cells[COLUMN_SYSTEM];
        cells[COLUMN_SYSTEM] = cell_text(gpu->id);
    }
    row_cell *bandwidth = &cells[COLUMN_BANDWIDTH];
    if (cmd_is_table(call))
        bandwidth->real = round(bandwidth->real);
    if (cmd_explain_next(call)) {
        cmd_explain_heading(call, "%s", gpu->id);
        cmd_explain_derived(call, gpu, GC_DERIVED_BANDWIDTH_GB_S);
    }
    return cmd_row(call, cells, error);
}

static gc_status fail_without_match(const cmd_call *call, cmd_gpus gpus, gc_error *error)
{
    const cmd_arguments *arguments = &call->arguments;
    gc_error_set(error, "no GPU matches");
    for (size_t i = 0; i < arguments->word_count; i++)
        gc_error_append(error, "%s '%.60s'", i ? " and" : "", arguments->words[i]);
    gc_suggester suggester =
        gc_suggester_for(arguments->word_count == 1 ? arguments->words[0] : "");
    for (size_t i = 0; i < gpus.count; i++) {
        const gc_gpu *gpu = gpus.items[i];
        const char *const names[] = {gpu->id, gc_gpu_text(gpu, GC_FIELD_GENERATION),
                                     gc_gpu_text(gpu, GC_FIELD_VENDOR)};
        for (size_t each = 0; each < GC_COUNT(names); each++)
            gc_suggester_offer(&suggester, names[each], names[each]);
    }
    gc_suggester_append(&suggester, "", error);
    return GC_ERR_NOT_FOUND;
}

static bool is_same_group(const gc_gpu *a, const gc_gpu *b)
{
    return strcmp(gc_gpu_text(a, GC_FIELD_GENERATION), gc_gpu_text(b, GC_FIELD_GENERATION)) == 0;
}

static int compare_ids(const void *a, const void *b)
{
    return strverscmp((*(const gc_gpu *const *)a)->id, (*(const gc_gpu *const *)b)->id);
}

/* Moves the first GPU's generation to the front, in order, and returns its size. */
static size_t gather_group(const gc_gpu **gpus, size_t count)
{
    size_t size = 1;
    for (size_t i = 1; i < count; i++) {
        const gc_gpu *gpu = gpus[i];
        if (!is_same_group(gpus[0], gpu))
            continue;
        memmove(gpus + size + 1, gpus + size, (i - size) * sizeof(gc_gpu *));
        gpus[size++] = gpu;
    }
    qsort(gpus, size, sizeof(gc_gpu *), compare_ids);
    return size;
}

/* All ids by generation, on two screens instead of ten. */
static void write_index(cmd_call *call, cmd_gpus gpus)
{
    for (size_t start = 0, size; start < gpus.count; start += size) {
        const gc_gpu **group = gpus.items + start;
        size = gather_group(group, gpus.count - start);
        GC_SCOPED_BUFFER(ids);
        for (size_t i = 0; i < size; i++)
            gc_buffer_printf(&ids, "%s ", group[i]->id);
        text_wrapf(&call->prose, "", 0, "%s %s", gc_gpu_text(group[0], GC_FIELD_VENDOR),
                   gc_gpu_text(group[0], GC_FIELD_GENERATION));
        text_wrap(&call->prose, "", TEXT_COLUMN, gc_buffer_text(&ids));
    }
    CMD_REMARK(call,
               "%zu GPUs. For a table with their figures, add a word such as hopper, laptop or "
               "all, or --where. --systems lists machines and cloud instances.",
               gpus.count);
}

/* A system's name changes places with its GPU's id, and a table has room for little more of that.
 */
static gc_status start_system_rows(cmd_call *call, gc_error *error)
{
    static const size_t hidden[] = {COLUMN_NAME, COLUMN_ARCHITECTURE, COLUMN_SMS, COLUMN_MEMORY,
                                    COLUMN_BANDWIDTH};
    row_column *described = gc_arena_alloc(&call->arena, sizeof columns);
    GC_NEED_MEMORY(described, error);
    memcpy(described, columns, sizeof columns);
    for (size_t i = 0; i < GC_COUNT(hidden); i++)
        described[hidden[i]].heading = NULL;
    described[0] = columns[COLUMN_SYSTEM];
    described[COLUMN_SYSTEM] = columns[0];
    return cmd_start_rows_with(call, described, GC_COUNT(columns), error);
}

static gc_status write_matches(cmd_call *call, cmd_gpus gpus, size_t *listed, gc_error *error)
{
    for (size_t i = 0; i < gpus.count; i++) {
        if (!matches_filter(call, gpus.items[i]))
            continue;
        GC_TRY(write_gpu(call, gpus.items[i], error));
        ++*listed;
    }
    return GC_OK;
}

static gc_status run_list(cmd_call *call, gc_error *error)
{
    const cmd_arguments *arguments = &call->arguments;
    const bool of_systems = cmd_value(call, OPTION_SYSTEMS) != NULL;
    GC_SCOPED_BUFFER(known);
    GC_TRY(of_systems ? gc_select_systems(&call->selector, &known, error)
                      : gc_select(&call->selector, "all", &known, error));
    const cmd_gpus gpus = {GC_ITEMS(known, const gc_gpu *), GC_ITEM_COUNT(known, gc_gpu *)};
    if (!of_systems && !arguments->word_count && cmd_wants_prose(call) &&
        !cmd_value(call, OPTION_EXPLAIN) && gpus.count <= MOST_INDEXED) {
        write_index(call, gpus);
        return GC_OK;
    }
    GC_TRY(of_systems ? start_system_rows(call, error) : cmd_start_rows(call, error));
    size_t listed = 0;
    GC_TRY(write_matches(call, gpus, &listed, error));
    if (listed)
        return GC_OK;
    /* The filter may be a label, which is no part of any name. */
    cmd_gpus named;
    if (arguments->word_count != 1 || cmd_require_gpus(call, &named, error) != GC_OK)
        return fail_without_match(call, gpus, error);
    for (size_t i = 0; i < named.count; i++)
        GC_TRY(write_gpu(call, named.items[i], error));
    return GC_OK;
}

const cmd_command cmd_list_command = {
    .name = "list",
    .summary = "the GPUs and systems that are known",
    .usage = CMD_TEXTS("[FILTER...] [--systems] [--where CONDITIONS]"),
    .paragraphs = CMD_TEXTS(
        "Lists the GPUs whose id, name, vendor, architecture, generation or compute capability "
        "contains every FILTER. Without one, it gives all ids by generation.",
        "A system is a machine or a cloud instance with several of one GPU. Its name stands "
        "wherever a GPU's does, and so does a count with a GPU, such as '4x l40s'."),
    .examples = CMD_TEXTS("list hopper", "list rtx ada",
                          "list --where 'memory_gib>=48,vendor=NVIDIA' --sort -bandwidth_gb_s",
                          "list --systems h200"),
    .options = CMD_OPTIONS({OPTION_SYSTEMS, NULL}),
    CMD_COLUMNS(columns),
    .answer.counted = "GPUs or systems",
    .run = run_list,
};
