/* The roofline: a kernel runs at the peak, or at bandwidth x intensity, whichever is lower. */
#pragma once

#include "roof/peak.h"
#include "spec/derived.h"

/* Where the data comes from. Links count one direction. */
typedef enum {
    GC_LEVEL_DRAM,
    GC_LEVEL_L2,
    GC_LEVEL_LINK,
    GC_LEVEL_PCIE,
    GC_LEVEL_SHARED,
    GC_LEVEL_COUNT
} gc_level;

typedef enum { GC_BOUND_COMPUTE, GC_BOUND_MEMORY } gc_bound;

typedef struct {
    gc_peak peak;
    gc_level level;
    double bandwidth_gb_s;
    gc_inputs bandwidth_inputs;
    double ridge_flop_per_byte;
    gc_grade evidence;
} gc_roofline;

const char *gc_bound_name(gc_bound bound);
gc_status gc_level_parse(const char *name, gc_level *level, gc_error *error);
gc_derived gc_level_bandwidth(gc_level level);

gc_status gc_roofline_of(const gc_gpu *gpu, const gc_peak *peak, gc_level level,
                         gc_roofline *roofline, gc_error *error);
double gc_roofline_attainable_tflops(const gc_roofline *roofline, double flop_per_byte);
/* The least time of a kernel with this work. */
double gc_roofline_floor_us(const gc_roofline *roofline, double flops, double bytes);
/* A measured rate over a peak or a roof. */
static inline double gc_share_pct(double achieved, double limit)
{
    return 100 * achieved / limit;
}

gc_bound gc_roofline_bound(const gc_roofline *roofline, double flop_per_byte);
