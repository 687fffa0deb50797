#include "workload/trace/tally.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    bool is_known;
    const gc_operator_rule *rule;
} known_name;

/* An item with all that was worked out for it. */
typedef struct {
    const gc_trace_item *item;
    const char *name, *gpu;
    gc_work work;
    gc_work_time time;
    gc_finding finding;
    const gc_kernel_part *longest;
    double *projected_us; /* of one call */
} judged_item;

static gc_trace_sum *sum_at(gc_trace_tally *tally, gc_trace_view view, const char *key)
{
    tally->sums[view].object_size =
        sizeof(gc_trace_sum) + tally->target_count * sizeof(((gc_trace_sum *)NULL)->projected[0]);
    return gc_key_table_get(&tally->sums[view], key, strlen(key));
}

static void add_work(gc_trace_sum *sum, const judged_item *judged)
{
    const double calls = judged->item->calls;
    if (isnan(judged->time.expected_us))
        return;
    sum->modelled_us += judged->item->time_us;
    sum->flops += calls * judged->work.flops;
    sum->bytes += calls * (judged->work.read_bytes + judged->work.written_bytes);
    sum->compute_us += calls * judged->time.compute_us;
    sum->floor_us += calls * judged->time.floor_us;
    sum->expected_us += calls * judged->time.expected_us;
    sum->bound_us[judged->time.bound] += calls * judged->time.floor_us;
}

/* The whole item, or one of its kernels. */
static gc_status add_to(gc_trace_tally *tally, gc_trace_view view, const char *key,
                        const judged_item *judged, const gc_kernel_part *part, gc_error *error)
{
    gc_trace_sum *sum = sum_at(tally, view, key);
    GC_NEED_MEMORY(sum, error);
    const gc_trace_item *item = judged->item;
    const double time_us = part ? part->time_us : item->time_us;
    const double share = item->time_us > 0 ? time_us / item->time_us : 0;
    if (time_us > sum->longest_us || !sum->calls) {
        sum->operator_name = judged->name;
        sum->gpu = judged->gpu;
        sum->kind = judged->work.kind;
        sum->dtype = judged->work.dtype;
        sum->longest_us = time_us;
    }
    sum->calls += part ? part->launches : item->calls;
    sum->launches += part ? part->launches : item->calls * item->form.launches;
    sum->time_us += time_us;
    sum->avoidable_us[judged->finding.cause] += share * judged->finding.avoidable_us;
    for (size_t i = 0; i < tally->target_count; i++)
        sum->projected[i].time_us += share * item->calls * judged->projected_us[i];
    sum->covered_us += isnan(judged->time.expected_us) ? 0 : time_us;
    if (!part || part == judged->longest)
        add_work(sum, judged);
    return GC_OK;
}

static gc_status judge(gc_trace_tally *tally, const gc_trace_rules *rules,
                       const gc_arguments *arguments, const gc_trace_gpu *gpu, judged_item *judged,
                       gc_error *error)
{
    const gc_trace_item *item = judged->item;
    const gc_span name = arguments->lines[GC_SIGNATURE_NAME];
    tally->names.object_size = sizeof(known_name);
    known_name *known = gc_key_table_get(&tally->names, name.bytes, name.size);
    GC_NEED_MEMORY(known, error);
    if (!known->is_known)
        *known = (known_name){true, gc_operator_rule_of(rules, gc_key_of(known))};
    judged->work = gc_work_of(rules, known->rule, &item->form, arguments);
    const gc_span collective = arguments->lines[GC_SIGNATURE_COLLECTIVE];
    judged->longest = item->parts;
    for (const gc_kernel_part *part = item->parts; part; part = part->next)
        judged->longest = part->time_us > judged->longest->time_us ? part : judged->longest;
    judged->name =
        collective.size
            ? gc_arena_printf(&tally->names.arena, "nccl:%.*s",
                              (int)strspn(collective.bytes, "abcdefghijklmnopqrstuvwxyz_"),
                              collective.bytes)
        : name.size ? gc_key_of(known)
                    : gc_arena_printf(&tally->names.arena, "(no operator: %s)",
                                      gc_trace_kind_name(judged->work.kind));
    GC_NEED_MEMORY(judged->name, error);
    judged->time = gpu ? gc_work_time_of(&judged->work, gpu)
                       : (gc_work_time){NAN, NAN, NAN, GC_OP_BOUND_MEMORY};
    judged->finding = gc_finding_of(item, &judged->work, judged->time, gpu);
    for (size_t i = 0; gpu && i < tally->target_count; i++)
        judged->projected_us[i] =
            gc_project_us(&judged->work, item->time_us / item->calls, item->form.launches, gpu,
                          judged->time, &tally->targets[i]);
    tally->dtypes |= gc_kind_multiplies(judged->work.kind) ? UINT32_C(1) << judged->work.dtype : 0;
    tally->has_shapes |= arguments->count > 0;
    return GC_OK;
}

static gc_status add_item(gc_trace_tally *tally, const judged_item *judged,
                          const gc_arguments *arguments, const char *file, gc_error *error)
{
    GC_TRY(add_to(tally, GC_BY_OPERATOR, judged->name, judged, NULL, error));
    GC_TRY(add_to(tally, GC_BY_KIND, gc_trace_kind_name(judged->work.kind), judged, NULL, error));
    GC_TRY(add_to(tally, GC_BY_TOTAL, "", judged, NULL, error));
    GC_TRY(add_to(tally, GC_BY_FILE, file, judged, NULL, error));
    for (const gc_kernel_part *part = judged->item->parts; part && tally->view == GC_BY_KERNEL;
         part = part->next)
        GC_TRY(add_to(tally, GC_BY_KERNEL, part->kernel, judged, part, error));
    if (tally->view != GC_BY_SHAPE)
        return GC_OK;
    GC_SCOPED_BUFFER(key);
    gc_buffer_printf(&key, "%s\n", judged->name);
    gc_arguments_describe(arguments, &key);
    GC_NEED_MEMORY(!key.failed, error);
    return add_to(tally, GC_BY_SHAPE, gc_buffer_text(&key), judged, NULL, error);
}

/* One file's time, apart for computing and for collectives, which run beside it. */
typedef struct {
    double computing_us, exchanging_us;
} split_time;

static void add_split(split_time *sum, const gc_trace_item *item, double time_us)
{
    *(item->form.facts.kind == GC_WORK_COLLECTIVE ? &sum->exchanging_us : &sum->computing_us) +=
        time_us;
}

static double share_of(double part, double whole)
{
    return whole > 0 ? fmin(1, part / whole) : 0;
}

/* As much of the collectives stays hidden as was, while there is computing to hide them. */
static double wall_us(const gc_trace *trace, split_time recorded, split_time projected)
{
    const double computing_us = projected.computing_us *
                                share_of(trace->busy_us - trace->exposed_us, recorded.computing_us);
    const double exposed_us =
        projected.exchanging_us * share_of(trace->exposed_us, recorded.exchanging_us);
    return trace->idle_us +
           fmax(computing_us + exposed_us,
                projected.exchanging_us * share_of(trace->busy_us, recorded.exchanging_us));
}

gc_status gc_trace_tally_add(gc_trace_tally *tally, const gc_trace_rules *rules,
                             const gc_trace *trace, const char *file, const gc_trace_gpu *gpu,
                             gc_error *error)
{
    GC_SCOPED(gc_arena_free) gc_arena arena = {0};
    gc_arguments *arguments = gc_arena_alloc(&arena, sizeof *arguments);
    judged_item judged = {.gpu = gpu ? gpu->gpu->id : "",
                          .projected_us =
                              gc_arena_alloc(&arena, (tally->target_count + 1) * sizeof(double))};
    split_time *projected = gc_arena_alloc(&arena, (tally->target_count + 1) * sizeof *projected);
    GC_NEED_MEMORY(arguments && judged.projected_us && projected, error);
    split_time recorded = {0, 0};
    for (size_t i = 0; i < gc_key_table_count(&trace->items); i++) {
        const gc_trace_item *item = gc_key_table_at(&trace->items, i);
        add_split(&recorded, item, item->time_us);
    }
    double waiting_us = 0;
    for (size_t i = 0; i < gc_key_table_count(&trace->items); i++) {
        judged.item = gc_key_table_at(&trace->items, i);
        gc_arguments_of(judged.item->form.signature ? judged.item->form.signature : "", arguments);
        GC_TRY(judge(tally, rules, arguments, gpu, &judged, error));
        /* What computing hides costs nothing. */
        if (judged.item->form.facts.kind == GC_WORK_COLLECTIVE) {
            judged.finding.avoidable_us *= share_of(trace->exposed_us, recorded.exchanging_us);
            waiting_us += judged.finding.avoidable_us;
        }
        for (size_t target = 0; target < tally->target_count; target++)
            add_split(&projected[target], judged.item,
                      judged.item->calls * judged.projected_us[target]);
        GC_TRY(add_item(tally, &judged, arguments, file, error));
    }
    gc_trace_sum *const wholes[] = {sum_at(tally, GC_BY_TOTAL, ""),
                                    sum_at(tally, GC_BY_FILE, file)};
    for (size_t i = 0; i < GC_COUNT(wholes); i++) {
        GC_NEED_MEMORY(wholes[i], error);
        wholes[i]->busy_us += trace->busy_us;
        wholes[i]->idle_us += trace->idle_us;
        wholes[i]->avoidable_us[GC_CAUSE_HOST] += trace->starved_us;
        wholes[i]->avoidable_us[GC_CAUSE_EXPOSED] +=
            fmin(recorded.computing_us, fmax(0, trace->exposed_us - waiting_us));
        for (size_t target = 0; target < tally->target_count; target++)
            wholes[i]->projected[target].wall_us += wall_us(trace, recorded, projected[target]);
    }
    tally->device_count += trace->device_count;
    tally->has_graphs |= trace->events.has_graphs;
    return GC_OK;
}

static int by_time(const void *left, const void *right)
{
    const gc_trace_sum *a = *(const gc_trace_sum *const *)left;
    const gc_trace_sum *b = *(const gc_trace_sum *const *)right;
    return a->time_us != b->time_us ? (a->time_us < b->time_us) - (a->time_us > b->time_us)
                                    : strcmp(gc_key_of(a), gc_key_of(b));
}

void gc_trace_tally_sort(gc_trace_tally *tally)
{
    for (gc_trace_view view = 0; view < GC_BY_FILE; view++)
        if (tally->sums[view].objects.size)
            qsort(tally->sums[view].objects.bytes, gc_key_table_count(&tally->sums[view]),
                  sizeof(void *), by_time);
}

void gc_trace_tally_free(gc_trace_tally *tally)
{
    for (gc_trace_view view = 0; view < GC_BY_COUNT; view++)
        gc_key_table_free(&tally->sums[view]);
    gc_key_table_free(&tally->names);
}

gc_cause gc_trace_main_cause(const gc_trace_sum *sum)
{
    gc_cause main = GC_CAUSE_NONE;
    for (gc_cause cause = 0; cause < GC_CAUSE_COUNT; cause++)
        main = sum->avoidable_us[cause] > sum->avoidable_us[main] ? cause : main;
    return main;
}
