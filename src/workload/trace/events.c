#include "workload/trace/events.h"

#include "base/name.h"
#include "base/number.h"
#include "io/json_stream.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistr.h>

/* A signature's lines come first. */
enum {
    FIELD_CATEGORY = GC_SIGNATURE_LINES,
    FIELD_PHASE,
    FIELD_START,
    FIELD_DURATION,
    FIELD_PROCESS,
    FIELD_THREAD,
    FIELD_ID,
    FIELD_SMS,
    FIELD_CALL_ID,
    FIELD_CORRELATION,
    FIELD_DEVICE,
    FIELD_GRID,
    FIELD_BYTES,
    FIELD_COUNT,
    FIELD_ARGUMENTS,
    FIELD_NONE
};

enum { LONGEST_FIELD_BYTES = 1 << 20 };

typedef struct {
    const char *name;
    size_t size, field;
} key;

#define KEY(name, field)                                                                           \
    {                                                                                              \
        name, sizeof(name) - 1, field                                                              \
    }

static const key event_keys[] = {
    KEY("ph", FIELD_PHASE),     KEY("cat", FIELD_CATEGORY),   KEY("name", GC_SIGNATURE_NAME),
    KEY("pid", FIELD_PROCESS),  KEY("tid", FIELD_THREAD),     KEY("ts", FIELD_START),
    KEY("dur", FIELD_DURATION), KEY("args", FIELD_ARGUMENTS), KEY("id", FIELD_ID),
    KEY("numSms", FIELD_SMS),   {NULL, 0, FIELD_NONE}};

static const key argument_keys[] = {KEY("External id", FIELD_CALL_ID),
                                    KEY("correlation", FIELD_CORRELATION),
                                    KEY("device", FIELD_DEVICE),
                                    KEY("grid", FIELD_GRID),
                                    KEY("bytes", FIELD_BYTES),
                                    KEY("Input Dims", GC_SIGNATURE_DIMS),
                                    KEY("Input Strides", GC_SIGNATURE_STRIDES),
                                    KEY("Input type", GC_SIGNATURE_TYPES),
                                    KEY("Concrete Inputs", GC_SIGNATURE_SCALARS),
                                    KEY("Collective name", GC_SIGNATURE_COLLECTIVE),
                                    KEY("In msg nelems", GC_SIGNATURE_ELEMENTS_IN),
                                    KEY("Out msg nelems", GC_SIGNATURE_ELEMENTS_OUT),
                                    KEY("Group size", GC_SIGNATURE_RANKS),
                                    KEY("dtype", GC_SIGNATURE_DTYPE),
                                    {NULL, 0, FIELD_NONE}};

typedef enum { LIST_NONE, LIST_EVENTS, LIST_DEVICES } list_kind;

typedef struct {
    gc_trace_events *events;
    list_kind list;
    bool has_events;
    size_t item_depth; /* of the list's items */
    bool in_arguments;
    size_t field; /* that values go to */
    gc_buffer fields[FIELD_COUNT];
    gc_buffer signature;
    size_t kept;
} reader;

/* Old versions spell some keys in lower case. */
static bool spells(gc_span text, const char *name, size_t size)
{
    return text.size == size && gc_lower_case(text.bytes[0]) == gc_lower_case(name[0]) &&
           (memcmp(text.bytes, name, size) == 0 || strncasecmp(text.bytes, name, size) == 0);
}

static size_t field_of(const key *keys, gc_span text)
{
    while (keys->name && !spells(text, keys->name, keys->size))
        keys++;
    return keys->field;
}

static bool field_is(const reader *trace, size_t field, const char *text)
{
    return spells((gc_span){trace->fields[field].bytes, trace->fields[field].size}, text,
                  strlen(text));
}

static double number_of(reader *trace, size_t field)
{
    double value;
    return trace->fields[field].size &&
                   gc_number_parse(gc_buffer_text(&trace->fields[field]), &value)
               ? value
               : NAN;
}

static int64_t id_of(reader *trace, size_t field)
{
    const double value = number_of(trace, field);
    return value >= 0 && value < 0x1p63 ? (int64_t)value : -1;
}

/* Only a name is ever shown, so only a name must be valid text. */
static const char *keep_text(reader *trace, size_t lines)
{
    gc_buffer *text = &trace->signature;
    text->size = 0;
    for (size_t line = 0; line < lines; line++) {
        const gc_buffer *field = &trace->fields[line];
        const size_t start = text->size;
        gc_buffer_add(text, field->size ? field->bytes : "", field->size);
        const bool is_valid =
            line || text->failed || !u8_check((const uint8_t *)text->bytes, text->size);
        for (size_t i = start; i < text->size; i++)
            if (text->bytes[i] == '\n' || !text->bytes[i] || (!is_valid && text->bytes[i] & 0x80))
                text->bytes[i] = '?';
        if (lines > 1)
            gc_buffer_add_byte(text, '\n');
    }
    const void *kept =
        text->failed ? NULL
                     : gc_key_table_get(&trace->events->texts, gc_buffer_text(text), text->size);
    return kept ? gc_key_of(kept) : NULL;
}

static gc_status keep(reader *trace, gc_buffer *list, const void *item, size_t size,
                      gc_error *error)
{
    if (trace->kept++ == GC_MOST_TRACE_EVENTS)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d events", GC_MOST_TRACE_EVENTS);
    gc_buffer_add(list, item, size);
    return list->failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static double blocks_of(gc_buffer *grid)
{
    double blocks = grid->size ? 1 : 0;
    for (const char *at = gc_buffer_text(grid); *(at += strcspn(at, "0123456789"));
         at += strspn(at, "0123456789"))
        blocks *= (double)strtoul(at, NULL, 10);
    return blocks < GC_LARGEST_EXACT_WHOLE ? blocks : 0;
}

static gc_status keep_gpu_event(reader *trace, gc_error *error)
{
    const double longest_us = 1e13;
    const bool is_collective = trace->fields[GC_SIGNATURE_COLLECTIVE].size;
    const gc_gpu_event event = {
        keep_text(trace, 1),
        is_collective ? keep_text(trace, GC_SIGNATURE_LINES) : NULL,
        number_of(trace, FIELD_START),
        number_of(trace, FIELD_DURATION),
        blocks_of(&trace->fields[FIELD_GRID]),
        (double)id_of(trace, FIELD_BYTES),
        id_of(trace, FIELD_CALL_ID),
        id_of(trace, FIELD_CORRELATION),
        id_of(trace, trace->fields[FIELD_DEVICE].size ? FIELD_DEVICE : FIELD_PROCESS)};
    GC_NEED_MEMORY(event.name && (event.signature || !is_collective), error);
    if (!(fabs(event.start_us) < 0x1p63 && event.time_us >= 0 && event.time_us < longest_us))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "the GPU's event that ends here has no valid ts or dur");
    /* The profiler leaves these where it lost an event's times. */
    if (event.start_us == 0 && event.time_us == 0)
        return GC_OK;
    return keep(trace, &trace->events->gpu_events, &event, sizeof event, error);
}

/* The categories with a capital are those of PyTorch before 1.13. */
static gc_status finish_event(reader *trace, gc_error *error)
{
    if (!field_is(trace, FIELD_PHASE, "X"))
        return GC_OK;
    static const char *const on_gpu[] = {"kernel", "gpu_memcpy", "gpu_memset", "Memcpy", "Memset"};
    for (size_t i = 0; i < GC_COUNT(on_gpu); i++)
        if (field_is(trace, FIELD_CATEGORY, on_gpu[i]))
            return keep_gpu_event(trace, error);
    if (field_is(trace, FIELD_CATEGORY, "cpu_op") || field_is(trace, FIELD_CATEGORY, "Operator")) {
        const double start_us = number_of(trace, FIELD_START);
        const gc_host_call call = {keep_text(trace, GC_SIGNATURE_LINES), start_us,
                                   start_us + number_of(trace, FIELD_DURATION),
                                   id_of(trace, FIELD_CALL_ID), id_of(trace, FIELD_THREAD)};
        GC_NEED_MEMORY(call.signature, error);
        return isfinite(call.end_us) ? keep(trace, &trace->events->calls, &call, sizeof call, error)
                                     : GC_OK;
    }
    if (!field_is(trace, FIELD_CATEGORY, "cuda_runtime") &&
        !field_is(trace, FIELD_CATEGORY, "cuda_driver") &&
        !field_is(trace, FIELD_CATEGORY, "Runtime"))
        return GC_OK;
    trace->events->has_graphs |=
        strstr(gc_buffer_text(&trace->fields[GC_SIGNATURE_NAME]), "GraphLaunch") != NULL;
    const gc_launch launch = {id_of(trace, FIELD_CORRELATION), id_of(trace, FIELD_THREAD),
                              number_of(trace, FIELD_START)};
    return launch.correlation >= 0 && !isnan(launch.start_us)
               ? keep(trace, &trace->events->launches, &launch, sizeof launch, error)
               : GC_OK;
}

static gc_status finish_device(reader *trace, gc_error *error)
{
    const gc_traced_device device = {id_of(trace, FIELD_ID), keep_text(trace, 1),
                                     number_of(trace, FIELD_SMS)};
    GC_NEED_MEMORY(device.name, error);
    if (GC_ITEM_COUNT(trace->events->devices, gc_traced_device) == GC_MOST_TRACE_DEVICES)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d devices", GC_MOST_TRACE_DEVICES);
    return keep(trace, &trace->events->devices, &device, sizeof device, error);
}

static gc_status add_to_field(reader *trace, gc_json_token token, gc_span text, bool is_in_list,
                              gc_error *error)
{
    gc_buffer *field = &trace->fields[trace->field];
    const bool is_nested =
        trace->field == GC_SIGNATURE_DIMS || trace->field == GC_SIGNATURE_STRIDES;
    if (token == GC_JSON_VALUE) {
        gc_buffer_add(field, text.bytes, text.size);
        if (is_in_list)
            gc_buffer_add_byte(field, is_nested ? ',' : '\t');
    } else if (is_nested && token != GC_JSON_KEY) {
        gc_buffer_add_byte(field, token == GC_JSON_CLOSE ? ']' : '[');
    }
    if (field->size > LONGEST_FIELD_BYTES)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "a name or a list of shapes is over the limit of 1 MiB");
    return field->failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

/* The file is a list of events, or an object that holds one. */
static void visit_top(reader *trace, gc_json_token token, gc_span text, size_t depth)
{
    if (token == GC_JSON_KEY) {
        trace->list = spells(text, "traceEvents", 11)        ? LIST_EVENTS
                      : spells(text, "deviceProperties", 16) ? LIST_DEVICES
                                                             : LIST_NONE;
    } else if (!depth && token == GC_JSON_OPEN_ARRAY) {
        trace->list = LIST_EVENTS;
        trace->item_depth = 1;
    }
}

static gc_status visit(gc_json_token token, gc_span text, size_t depth, void *context,
                       gc_error *error)
{
    reader *trace = context;
    if (depth < trace->item_depth)
        visit_top(trace, token, text, depth);
    if (depth < trace->item_depth || trace->list == LIST_NONE)
        return GC_OK;
    const size_t level = depth - trace->item_depth;
    if (!level && token == GC_JSON_CLOSE) {
        trace->has_events |= trace->fields[FIELD_PHASE].size > 0;
        return trace->list == LIST_EVENTS ? finish_event(trace, error)
                                          : finish_device(trace, error);
    }
    if (!level) {
        for (size_t i = 0; i < FIELD_COUNT; i++)
            trace->fields[i].size = 0;
        trace->field = FIELD_NONE;
    } else if (token == GC_JSON_KEY && level == 1) {
        trace->field = field_of(event_keys, text);
        trace->in_arguments = trace->field == FIELD_ARGUMENTS;
    } else if (token == GC_JSON_KEY && level == 2 && trace->in_arguments) {
        trace->field = field_of(argument_keys, text);
    } else if (trace->field < FIELD_COUNT && level > trace->in_arguments) {
        return add_to_field(trace, token, text, level > 1U + trace->in_arguments, error);
    }
    return GC_OK;
}

gc_status gc_trace_events_read(gc_source source, gc_trace_events *events, gc_error *error)
{
    reader trace = {events, .item_depth = 2, .field = FIELD_NONE};
    const gc_status status = gc_json_stream(source, visit, &trace, error);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        gc_buffer_free(&trace.fields[i]);
    gc_buffer_free(&trace.signature);
    GC_TRY(status);
    if (!trace.has_events)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s is JSON, but no trace: it has no traceEvents. torch.profiler's "
                       "export_chrome_trace() writes one",
                       gc_source_name(&source));
    if (!events->gpu_events.size)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s has no GPU kernels; record with "
                       "torch.profiler.profile(activities=[ProfilerActivity.CPU, "
                       "ProfilerActivity.CUDA], record_shapes=True)",
                       gc_source_name(&source));
    return GC_OK;
}

void gc_trace_events_free(gc_trace_events *events)
{
    gc_buffer_free(&events->calls);
    gc_buffer_free(&events->launches);
    gc_buffer_free(&events->gpu_events);
    gc_buffer_free(&events->devices);
    gc_key_table_free(&events->texts);
}
