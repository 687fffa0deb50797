/* The events of a torch.profiler trace that concern the GPU, each in a few bytes. */
#pragma once

#include "base/key_table.h"
#include "io/source.h"

#include <stdint.h>

enum { GC_MOST_TRACE_EVENTS = 100000000, GC_MOST_TRACE_DEVICES = 256 };

/* The lines of a signature. Dims and strides are nested lists, and tabs part the items of the next
 * two. */
typedef enum {
    GC_SIGNATURE_NAME,
    GC_SIGNATURE_DIMS,
    GC_SIGNATURE_STRIDES,
    GC_SIGNATURE_TYPES,
    GC_SIGNATURE_SCALARS,
    GC_SIGNATURE_COLLECTIVE,
    GC_SIGNATURE_ELEMENTS_IN,
    GC_SIGNATURE_ELEMENTS_OUT,
    GC_SIGNATURE_RANKS,
    GC_SIGNATURE_DTYPE,
    GC_SIGNATURE_LINES
} gc_signature_line;

/* Equal texts in the next three have one address. An id is -1 where it is missing. */

/* An operator as the host ran it. */
typedef struct {
    const char *signature;
    double start_us, end_us;
    int64_t id, thread;
} gc_host_call;

typedef struct {
    int64_t correlation, thread;
    double start_us;
} gc_launch;

/* A kernel, a copy or a fill. */
typedef struct {
    const char *name;
    const char *signature; /* a collective's own, or NULL */
    double start_us, time_us;
    double blocks; /* of a kernel */
    double bytes;  /* of the other two */
    int64_t call_id, correlation, device;
} gc_gpu_event;

typedef struct {
    int64_t id;
    const char *name;
    double sms;
} gc_traced_device;

typedef struct {
    gc_buffer calls, launches, gpu_events, devices;
    gc_key_table texts;
    bool has_graphs;
} gc_trace_events;

/* Refuses a file without any GPU event. The events start zeroed, and are to be freed in any case.
 */
gc_status gc_trace_events_read(gc_source source, gc_trace_events *events, gc_error *error);
void gc_trace_events_free(gc_trace_events *events);
