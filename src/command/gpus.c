#include "command/gpus.h"

#include "base/name_index.h"
#include "spec/chips.h"
#include "spec/edit.h"

#include <string.h>

/* A comma before "COLUMN=VALUE" continues a what-if, and that of lspci's "Devices, Inc." a name;
 * any other starts the next GPU. */
static size_t reference_size(const char *list)
{
    size_t size = strcspn(list, ",");
    if (strncmp(list + size, ", Inc", strlen(", Inc")) == 0)
        size += 1 + strcspn(list + size + 1, ",");
    if (!memchr(list, '@', size))
        return size;
    while (list[size] == ',') {
        const char *next = list + size + 1;
        if (next[strcspn(next, ",@=")] != '=')
            break;
        size += 1 + strcspn(next, ",");
    }
    return size;
}

typedef gc_status (*selection)(const gc_selector *, const char *text, gc_buffer *gpus, gc_error *);

typedef struct {
    selection select;
    gc_buffer chosen, found; /* const gc_gpu * */
    gc_name_index ids;
} gpu_collector;

static void free_collector(gpu_collector *collector)
{
    gc_buffer_free(&collector->chosen);
    gc_buffer_free(&collector->found);
    gc_name_index_free(&collector->ids);
}

static gc_status collect(cmd_call *call, gpu_collector *collector, const char *reference,
                         gc_error *error)
{
    GC_NEED_MEMORY(reference, error);
    collector->found.size = 0;
    GC_TRY(collector->select(&call->selector, reference, &collector->found, error));
    const size_t count = GC_ITEM_COUNT(collector->found, gc_gpu *);
    for (size_t i = 0; i < count; i++) {
        const gc_gpu *gpu = GC_ITEMS(collector->found, const gc_gpu *)[i];
        if (gc_name_index_find(&collector->ids, gc_gpu_title(gpu)))
            continue;
        GC_NEED_MEMORY(gc_name_index_put(&collector->ids, gc_gpu_title(gpu), collector), error);
        gc_buffer_add(&collector->chosen, &gpu, sizeof(gc_gpu *));
    }
    return collector->chosen.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static gc_status collect_word(cmd_call *call, gpu_collector *collector, const char *word,
                              gc_error *error)
{
    /* A user's own id may hold a comma. */
    if (strchr(word, ',') && !strchr(word, '[') && gc_db_has_specs(call->db) &&
        collect(call, collector, word, error) == GC_OK)
        return GC_OK;
    do {
        const size_t size = reference_size(word);
        GC_TRY(collect(call, collector, gc_arena_copy_span(&call->arena, word, size), error));
        word += size;
    } while (*word++);
    return GC_OK;
}

static bool is_set(const gc_gpu *gpu, gc_field field)
{
    return gc_gpu_knows(gpu, field) && gc_gpu_value(gpu, field)->provenance == &gc_what_if;
}

/* Says so where a what-if does less than it seems to; once is enough. */
static void warn_of_idle_settings(const cmd_call *call, cmd_gpus gpus)
{
    for (size_t i = 0; i < gpus.count; i++) {
        const gc_gpu *gpu = gpus.items[i];
        const double boost_mhz = gc_gpu_number(gpu, GC_FIELD_BOOST_MHZ);
        const double tensor_mhz = gc_gpu_number(gpu, GC_FIELD_TENSOR_MHZ);
        if (is_set(gpu, GC_FIELD_TENSOR_MHZ) && tensor_mhz > boost_mhz)
            CMD_NOTE(call, "the tensor clock of %s is held to its boost_mhz of %g", gpu->id,
                     boost_mhz);
        else if (is_set(gpu, GC_FIELD_BOOST_MHZ) && !is_set(gpu, GC_FIELD_TENSOR_MHZ) &&
                 tensor_mhz < boost_mhz)
            CMD_NOTE(call, "tensor work on %s stays at its own tensor_mhz of %g", gpu->id,
                     tensor_mhz);
        else if (is_set(gpu, GC_FIELD_POWER_W) &&
                 !cmd_command_takes(call->arguments.command, OPTION_CALIBRATION))
            CMD_NOTE(call,
                     "power_w changes no rate here, only the times that gemm, op and llm predict");
        else
            continue;
        return;
    }
}

static gc_status select_words(cmd_call *call, selection select, const char *const *words,
                              size_t count, cmd_gpus *gpus, gc_error *error)
{
    GC_SCOPED(free_collector) gpu_collector collector = {.select = select};
    for (size_t i = 0; i < count; i++)
        GC_TRY(collect_word(call, &collector, words[i], error));
    gpus->count = GC_ITEM_COUNT(collector.chosen, gc_gpu *);
    gpus->items = gc_arena_alloc(&call->arena, collector.chosen.size);
    GC_NEED_MEMORY(gpus->items, error);
    memcpy(gpus->items, gc_buffer_text(&collector.chosen), collector.chosen.size);
    warn_of_idle_settings(call, *gpus);
    return GC_OK;
}

gc_status cmd_select_gpus(cmd_call *call, const char *const *words, size_t count, cmd_gpus *gpus,
                          gc_error *error)
{
    return select_words(call, gc_select, words, count, gpus, error);
}

gc_status cmd_select_chips(cmd_call *call, const char *const *words, size_t count, cmd_gpus *gpus,
                           gc_error *error)
{
    return select_words(call, gc_select_chips, words, count, gpus, error);
}

gc_status cmd_require_gpus(cmd_call *call, cmd_gpus *gpus, gc_error *error)
{
    const cmd_arguments *arguments = &call->arguments;
    if (!arguments->word_count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s needs a GPU, as in 'gpucalc %s'; 'gpucalc list' shows them",
                       arguments->command->name, arguments->command->examples[0]);
    return cmd_select_gpus(call, arguments->words, arguments->word_count, gpus, error);
}

row_cell cmd_gpu_cell(const cmd_call *call, const gc_gpu *gpu)
{
    return cell_text(cmd_is_for_people(call) ? gc_gpu_title(gpu) : gpu->id);
}

double cmd_gpu_multiple(const cmd_call *call, const gc_gpu *gpu)
{
    return cmd_value(call, OPTION_TOTAL) ? gc_gpu_count(gpu) : 1;
}

void cmd_remark_on_systems(cmd_call *call, cmd_gpus gpus)
{
    GC_SCOPED_BUFFER(held);
    for (size_t i = 0; i < gpus.count; i++)
        if (gc_gpu_knows(gpus.items[i], GC_FIELD_SYSTEM))
            gc_buffer_printf(&held, "%s%s has %.0f x %s", held.size ? "; " : "",
                             gc_gpu_title(gpus.items[i]), gc_gpu_count(gpus.items[i]),
                             gpus.items[i]->id);
    const bool adds_up = cmd_value(call, OPTION_TOTAL) != NULL;
    if (held.size)
        cmd_answer_condition(&call->answer, adds_up ? "summed over the system" : "per GPU");
    if (held.size)
        CMD_REMARK(call, "%s. %s", gc_buffer_text(&held),
                   adds_up ? "Rates and sizes are sums over the GPUs."
                   : cmd_command_takes(call->arguments.command, OPTION_TOTAL)
                       ? "The figures are for one GPU; --total adds them up."
                       : "The figures are for one GPU.");
    else if (adds_up)
        CMD_NOTE(call, "--total changes nothing, since no system is named; '8x NAME' is one");
}

gc_status cmd_read_calibration(cmd_call *call, cmd_gpus gpus, bool of_ops, gc_error *error)
{
    const char *file = cmd_value(call, OPTION_CALIBRATION);
    const gc_gpu *gpu = gpus.count == 1 ? gpus.items[0] : NULL;
    gc_calibration *calibration = &call->calibration;
    if (file)
        GC_TRY(gc_calibration_read(calibration, cmd_source(call, file), error));
    const bool wanted[] = {[GC_CONSTANTS_OF_GEMM] = true,
                           [GC_CONSTANTS_OF_OPS] = of_ops,
                           [GC_CONSTANTS_OF_VERSION1] = calibration->has_version1};
    for (gc_constant_set set = 0; set < GC_COUNT(wanted) && !cmd_value(call, OPTION_GENERIC); set++)
        if (wanted[set])
            GC_TRY(gc_calibration_read_builtin(calibration, set, gpu, error));
    return GC_OK;
}

enum { MOST_REASONS = 2 };

gc_status cmd_skips_record(cmd_skips *skips, gc_status status, const gc_error *error)
{
    skips->answered += status == GC_OK;
    if (status != GC_ERR_UNSUPPORTED && status != GC_ERR_UNKNOWN)
        return status;
    if (skips->skipped && strstr(skips->reasons.message, error->message))
        return GC_OK;
    if (!skips->skipped) {
        skips->first_status = status;
        skips->reasons = *error;
    } else if (skips->skipped < MOST_REASONS) {
        gc_error_append(&skips->reasons, ". %s", error->message);
    }
    skips->skipped++;
    return GC_OK;
}

gc_status cmd_skips_finish(const cmd_call *call, const cmd_skips *skips, gc_error *error)
{
    if (!skips->skipped)
        return GC_OK;
    *error = skips->reasons;
    if (skips->skipped > MOST_REASONS)
        gc_error_append(error, ". And %zu more like these", skips->skipped - MOST_REASONS);
    if (!skips->answered)
        return skips->first_status;
    CMD_NOTE(call, "left out: %s", error->message);
    return GC_OK;
}
