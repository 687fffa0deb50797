#include "op/time.h"

const char *gc_op_bound_name(gc_op_bound bound)
{
    static const char *const names[] = {"compute", "memory", "link"};
    return names[bound];
}

void gc_op_time_start(gc_op_time *time, const gc_machine *machine, double flops, double bytes)
{
    const double compute_us = flops / gc_machine_flops_per_us(machine);
    const double memory_us = bytes / machine->dram_bytes_per_us;
    time->flops = flops;
    time->bytes = bytes;
    time->floor_us = gc_larger(compute_us, memory_us);
    time->bound = compute_us >= memory_us ? GC_OP_BOUND_COMPUTE : GC_OP_BOUND_MEMORY;
    time->families = 0;
    time->is_untimed = false;
    time->step_count = 0;
}

const double *gc_op_time_use(gc_op_time *time, const gc_conditions *conditions, gc_kernels kernels)
{
    time->kernels = kernels;
    time->families |= UINT64_C(1) << kernels;
    return gc_constants_of(conditions->constants, kernels);
}

void gc_op_time_step(gc_op_time *time, const char *name, double value, const char *words)
{
    if (time->step_count < GC_MOST_OP_STEPS)
        time->steps[time->step_count++] = (gc_op_step){name, value, words};
}

void gc_op_time_finish(gc_op_time *time, const gc_conditions *conditions, double device_us)
{
    const bool may_be_cached =
        conditions->timing != GC_TIMING_KERNEL && time->bound == GC_OP_BOUND_MEMORY;
    const double cached_us = gc_larger(time->flops / gc_machine_flops_per_us(conditions->machine),
                                       (time->bytes - conditions->machine->l2_bytes) /
                                           conditions->machine->dram_bytes_per_us);
    device_us = gc_larger(device_us, may_be_cached ? cached_us : time->floor_us);
    const double launch_us = gc_launch_us(conditions, device_us);
    if (launch_us > 0)
        gc_op_time_step(time, "launch", launch_us, "us on the host");
    time->time_us = device_us + launch_us;
}
