/* Peak rates: SMs x sub-cores x MAC per clock x 2 x clock. */
#pragma once

#include "spec/gpu.h"

typedef enum { GC_ENGINE_VECTOR, GC_ENGINE_TENSOR, GC_ENGINE_COUNT } gc_engine;

const char *gc_engine_name(gc_engine engine);
gc_status gc_engine_parse(const char *name, gc_engine *engine, gc_error *error);

/* One way of computing in a type. */
typedef struct {
    gc_dtype dtype;
    gc_engine engine;
    gc_dtype accumulator;
    bool sparse;
} gc_path;

typedef struct {
    gc_path path;
    double mac_per_clock; /* per sub-core, after the product's limits */
    double clock_mhz;
    double tflops; /* TOPS for integers */
    gc_grade evidence;
    gc_inputs inputs; /* in the order of the formula; their product x 2 is the rate in MFLOPS */
    const char *note;
    const gc_tensor_rate *tensor; /* NULL on the vector engine */
} gc_peak;

/* The primitive that gives the type's vector rate, or GC_FIELD_COUNT. */
gc_field gc_lanes_field(gc_dtype dtype);

enum { GC_MOST_PEAKS = 48 };

/* In the order of gc_dtype; within a type, the path that the bare type stands for is first. */
typedef struct {
    size_t count;
    gc_peak items[GC_MOST_PEAKS];
} gc_peaks;

void gc_peaks_of(const gc_gpu *gpu, gc_peaks *peaks);

/* A path of which the engine and the accumulator may be left open. */
typedef struct {
    gc_path path;
    bool has_engine;
    bool has_accumulator;
} gc_path_query;

bool gc_path_matches(gc_path path, gc_path_query query);

/* What is left open becomes the fastest engine, with its widest accumulator. NULL if none fits. */
const gc_peak *gc_peaks_find(const gc_peaks *peaks, gc_path_query query);

/* As gc_peaks_find, but a miss is an error that names what the GPU has instead. */
gc_status gc_peak_select(const gc_gpu *gpu, gc_path_query query, gc_peak *peak, gc_error *error);
