/* A GPU in one type, with the constants that predict for it. */
#pragma once

#include "op/calibration.h"
#include "op/machine.h"

typedef struct {
    const gc_gpu *gpu;
    gc_roofline roofline;
    gc_machine machine;
    gc_timing timing;
    gc_tuning tuning;
} gc_target;

gc_status gc_target_of(const gc_gpu *gpu, const gc_peak *peak, const gc_calibration *calibration,
                       gc_timing timing, gc_target *target, gc_error *error);

static inline gc_conditions gc_conditions_of(const gc_target *target)
{
    return (gc_conditions){&target->machine, &target->tuning.constants, target->timing, 0};
}
