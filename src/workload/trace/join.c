#include "workload/trace/join.h"

#include <math.h>
#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum { NO_CALL = -1 };

typedef struct {
    int64_t id, place;
} call_id;

/* The calls in order of thread and time, and for each the one around it. */
typedef struct {
    const gc_host_call *calls;
    size_t count;
    gc_buffer parents; /* int64_t */
    gc_buffer ids;     /* call_id, sorted */
} call_index;

typedef struct {
    bool is_known;
    gc_kernel_facts facts;
} known_kernel;

static int by_thread_and_time(const void *left, const void *right)
{
    const gc_host_call *a = left;
    const gc_host_call *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->start_us != b->start_us)
        return COMPARE(a->start_us, b->start_us);
    return a->end_us != b->end_us ? COMPARE(b->end_us, a->end_us) : COMPARE(a->id, b->id);
}

/* For a struct that begins with its number. */
static int by_number(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int by_device_and_time(const void *left, const void *right)
{
    const gc_gpu_event *a = left;
    const gc_gpu_event *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device)
                                  : COMPARE(a->start_us, b->start_us);
}

static int by_call(const void *left, const void *right)
{
    const gc_gpu_event *a = left;
    const gc_gpu_event *b = right;
    return a->call_id != b->call_id ? COMPARE(a->call_id, b->call_id)
                                    : COMPARE(a->correlation, b->correlation);
}

static void sort(gc_buffer *list, size_t size, int (*compare)(const void *, const void *))
{
    if (list->size)
        qsort(list->bytes, list->size / size, size, compare);
}

static const void *find(const gc_buffer *list, size_t size, int64_t number)
{
    return list->size && number >= 0
               ? bsearch(&number, list->bytes, list->size / size, size, by_number)
               : NULL;
}

static bool spans(const gc_host_call *call, double time_us)
{
    return call->start_us <= time_us && time_us <= call->end_us;
}

/* Going outwards from `place`, the first call on the thread that is running at that time. */
static int64_t running_call(const call_index *index, int64_t place, int64_t thread, double time_us)
{
    enum { DEEPEST_NESTING = 256 };
    for (int32_t depth = 0;
         place >= 0 && index->calls[place].thread == thread && depth < DEEPEST_NESTING; depth++) {
        if (spans(&index->calls[place], time_us))
            return place;
        place = GC_ITEMS(index->parents, int64_t)[place];
    }
    return NO_CALL;
}

static int64_t call_around(const call_index *index, const gc_launch *launch)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const gc_host_call *call = &index->calls[middle];
        if (call->thread < launch->thread ||
            (call->thread == launch->thread && call->start_us <= launch->start_us))
            low = middle + 1;
        else
            high = middle;
    }
    return running_call(index, (int64_t)low - 1, launch->thread, launch->start_us);
}

/* Some versions give a kernel an id that is not its operator's, so the launch must confirm it. */
static int64_t call_of(const call_index *index, const gc_buffer *launches,
                       const gc_gpu_event *event)
{
    const call_id *named = find(&index->ids, sizeof *named, event->call_id);
    const gc_launch *launch = find(launches, sizeof *launch, event->correlation);
    if (named && (!launch || spans(&index->calls[named->place], launch->start_us)))
        return named->place;
    return launch ? call_around(index, launch) : NO_CALL;
}

/* Replaces each event's call_id by the place of its call. */
static gc_status find_calls(gc_trace_events *events, gc_error *error)
{
    sort(&events->calls, sizeof(gc_host_call), by_thread_and_time);
    sort(&events->launches, sizeof(gc_launch), by_number);
    call_index index = {.calls = GC_ITEMS(events->calls, gc_host_call),
                        .count = GC_ITEM_COUNT(events->calls, gc_host_call)};
    for (int64_t i = 0; i < (int64_t)index.count && !index.parents.failed; i++) {
        const gc_host_call *call = &index.calls[i];
        const int64_t parent =
            running_call(&index, i - 1, call->thread, (call->start_us + call->end_us) / 2);
        gc_buffer_add(&index.parents, &parent, sizeof parent);
        gc_buffer_add(&index.ids, &(call_id){call->id, i}, sizeof(call_id));
    }
    const bool failed = index.parents.failed || index.ids.failed;
    sort(&index.ids, sizeof(call_id), by_number);
    gc_gpu_event *all = GC_ITEMS(events->gpu_events, gc_gpu_event);
    for (size_t i = 0; i < GC_ITEM_COUNT(events->gpu_events, gc_gpu_event) && !failed; i++)
        all[i].call_id = all[i].signature ? NO_CALL : call_of(&index, &events->launches, &all[i]);
    gc_buffer_free(&index.parents);
    gc_buffer_free(&index.ids);
    return failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static const gc_traced_device *device_of(const gc_trace_events *events, int64_t id)
{
    const gc_traced_device *devices = GC_ITEMS(events->devices, gc_traced_device);
    const size_t count = GC_ITEM_COUNT(events->devices, gc_traced_device);
    for (size_t i = 0; i < count; i++)
        if (devices[i].id == id)
            return &devices[i];
    return count ? devices : NULL;
}

static const gc_kernel_facts *facts_of(gc_trace *trace, const gc_trace_rules *rules,
                                       const char *name)
{
    known_kernel *kernel = gc_key_table_get(&trace->kernels, &name, sizeof name);
    if (kernel && !kernel->is_known)
        *kernel = (known_kernel){true, gc_kernel_facts_of(rules, name)};
    return kernel ? &kernel->facts : NULL;
}

/* Of events in the order of their starts. */
typedef struct {
    double busy_us, reached_us;
} time_union;

static void cover(time_union *covered, double start_us, double time_us)
{
    covered->busy_us += fmax(0, start_us + time_us - fmax(start_us, covered->reached_us));
    covered->reached_us = fmax(covered->reached_us, start_us + time_us);
}

/* Streams overlap, so a device is busy for the union of its events. */
static gc_status measure_devices(gc_trace *trace, const gc_trace_rules *rules, gc_error *error)
{
    sort(&trace->events.gpu_events, sizeof(gc_gpu_event), by_device_and_time);
    const gc_gpu_event *all = GC_ITEMS(trace->events.gpu_events, gc_gpu_event);
    const size_t count = GC_ITEM_COUNT(trace->events.gpu_events, gc_gpu_event);
    double origin_us = INFINITY;
    for (size_t i = 0; i < count; i++)
        origin_us = fmin(origin_us, all[i].start_us);
    double most_busy_us = -1;
    double span_us = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        time_union any = {0, all[first].start_us - origin_us};
        time_union computing = any;
        for (; end < count && all[end].device == all[first].device; end++) {
            const gc_kernel_facts *facts = facts_of(trace, rules, all[end].name);
            GC_NEED_MEMORY(facts, error);
            const double start_us = all[end].start_us - origin_us;
            trace->starved_us +=
                start_us - any.reached_us > GC_TINY_KERNEL_US ? start_us - any.reached_us : 0;
            cover(&any, start_us, all[end].time_us);
            if (facts->kind != GC_WORK_COLLECTIVE)
                cover(&computing, start_us, all[end].time_us);
        }
        const gc_traced_device *device = device_of(&trace->events, all[first].device);
        trace->has_unlike_devices |= device && trace->device && device->name != trace->device->name;
        trace->device = any.busy_us > most_busy_us ? device : trace->device;
        most_busy_us = fmax(most_busy_us, any.busy_us);
        span_us = fmax(span_us, any.reached_us);
        trace->busy_us += any.busy_us;
        trace->exposed_us += fmax(0, any.busy_us - computing.busy_us);
        trace->device_count++;
    }
    trace->idle_us = fmax(0, trace->device_count * span_us - trace->busy_us);
    return GC_OK;
}

static gc_status add_part(gc_trace *trace, gc_trace_item *item, const gc_gpu_event *event,
                          gc_error *error)
{
    const void *const key[] = {item, event->name};
    gc_kernel_part *part = gc_key_table_get(&trace->parts, key, sizeof key);
    GC_NEED_MEMORY(part, error);
    if (!part->kernel) {
        *part = (gc_kernel_part){event->name, .next = item->parts};
        item->parts = part;
    }
    part->launches++;
    part->time_us += event->time_us;
    item->time_us += event->time_us;
    item->tiny_launches += event->time_us < GC_TINY_KERNEL_US;

    return GC_OK;
}

static gc_status add_call(gc_trace *trace, const gc_trace_rules *rules, const char *signature,
                          const gc_gpu_event *events, size_t count, gc_error *error)
{
    const uint32_t of_helpers = GC_TRAIT(FILL) | GC_TRAIT(RELAYOUT) | GC_TRAIT(ENGINE_COPY);
    gc_call_form form = {.signature = signature, .launches = (uint32_t)count};
    uint32_t traits = 0;
    double relayout_us = 0;
    for (const gc_gpu_event *event = events; event < events + count; event++) {
        const gc_kernel_facts *facts = facts_of(trace, rules, event->name);
        GC_NEED_MEMORY(facts, error);
        if (!form.kernel || (form.facts.traits & of_helpers && !(facts->traits & of_helpers))) {
            form.kernel = event->name;
            form.facts = *facts;
        }
        traits |= facts->traits & ~(GC_TRAIT(FILL) | GC_TRAIT(ENGINE_COPY));
        form.blocks += event->blocks;
        form.moved_bytes += fmax(0, event->bytes);
        relayout_us += facts->traits & GC_TRAIT(RELAYOUT) ? event->time_us : 0;
    }
    form.facts.traits |= traits;
    const double key[] = {(double)(uintptr_t)signature,
                          (double)(uintptr_t)form.kernel,
                          form.facts.traits,
                          form.launches,
                          form.blocks,
                          form.moved_bytes};
    gc_trace_item *item = gc_key_table_get(&trace->items, key, sizeof key);
    GC_NEED_MEMORY(item, error);
    item->form = form;
    item->calls++;
    item->relayout_us += relayout_us;
    for (size_t i = 0; i < count; i++)
        GC_TRY(add_part(trace, item, &events[i], error));
    return GC_OK;
}

gc_status gc_trace_read(gc_source source, const gc_trace_rules *rules, gc_trace *trace,
                        gc_error *error)
{
    trace->items.object_size = sizeof(gc_trace_item);
    trace->parts.object_size = sizeof(gc_kernel_part);
    trace->kernels.object_size = sizeof(known_kernel);
    gc_trace_events *events = &trace->events;
    GC_TRY(gc_trace_events_read(source, events, error));
    GC_TRY(measure_devices(trace, rules, error));
    GC_TRY(find_calls(events, error));
    sort(&events->gpu_events, sizeof(gc_gpu_event), by_call);
    const gc_gpu_event *all = GC_ITEMS(events->gpu_events, gc_gpu_event);
    const size_t count = GC_ITEM_COUNT(events->gpu_events, gc_gpu_event);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        const int64_t call = all[first].call_id;
        while (end < count && call != NO_CALL && all[end].call_id == call)
            end++;
        GC_TRY(add_call(trace, rules,
                        call == NO_CALL ? all[first].signature
                                        : GC_ITEMS(events->calls, gc_host_call)[call].signature,
                        &all[first], end - first, error));
    }
    return GC_OK;
}

void gc_trace_free(gc_trace *trace)
{
    gc_trace_events_free(&trace->events);
    gc_key_table_free(&trace->items);
    gc_key_table_free(&trace->parts);
    gc_key_table_free(&trace->kernels);
}
