#include "op/target.h"

gc_status gc_target_of(const gc_gpu *gpu, const gc_peak *peak, const gc_calibration *calibration,
                       gc_timing timing, gc_target *target, gc_error *error)
{
    *target = (gc_target){
        .gpu = gpu, .timing = timing, .tuning = gc_calibration_tuning(calibration, gpu, timing)};
    GC_TRY(gc_roofline_of(gpu, peak, GC_LEVEL_DRAM, &target->roofline, error));
    target->machine = gc_machine_of(gpu, &target->roofline);
    return GC_OK;
}
