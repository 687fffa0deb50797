/* Joins the GPU's events to the operators that launched them, and gathers those that are alike. */
#pragma once

#include "workload/trace/events.h"
#include "workload/trace/rules.h"

/* All that is known of a call without its times. */
typedef struct {
    const char *signature; /* NULL for a kernel that no operator launched */
    const char *kernel;    /* its first, but for fills and changes of layout */
    gc_kernel_facts facts; /* that kernel's, with the traits of all */
    uint32_t launches;
    double blocks, moved_bytes; /* of its kernels, and of its copies and fills */
} gc_call_form;

typedef struct gc_kernel_part {
    const char *kernel;
    double launches, time_us;
    struct gc_kernel_part *next;
} gc_kernel_part;

/* The calls of one form. */
typedef struct {
    gc_call_form form;
    double calls, time_us;
    double tiny_launches, relayout_us;
    gc_kernel_part *parts;
} gc_trace_item;

enum { GC_TINY_KERNEL_US = 5 };

typedef struct {
    gc_trace_events events;
    gc_key_table items, parts, kernels;
    const gc_traced_device
        *device; /* that was busiest, or NULL if the trace does not describe it */
    bool has_unlike_devices;
    double device_count;
    double busy_us, idle_us; /* between the first event and the last, summed over the devices */
    double exposed_us;       /* of the busy time, with nothing but collectives */
    double starved_us;       /* of the idle time, in gaps longer than queued kernels leave */
} gc_trace;

/* The trace starts zeroed, and is to be freed in any case. */
gc_status gc_trace_read(gc_source source, const gc_trace_rules *rules, gc_trace *trace,
                        gc_error *error);
void gc_trace_free(gc_trace *trace);
