/* Occupancy against each size of a launch, the others staying as they are. */
#include "command/occupancy/occupancy.h"

#include "base/units.h"

#include <stdio.h>

enum { MOST_STEPS = 2048, MOST_MARKS = 32 };

static gc_status plot_curve(plot_figure *plot, const char *label, const gc_sm_limits *limits,
                            gc_launch launch, occupancy_axis axis, const cmd_sweep *sweep,
                            gc_error *error)
{
    const int64_t lasts[AXIS_COUNT] = {limits->max_threads, limits->max_registers,
                                       limits->block_shared_bytes};
    const int64_t units[AXIS_COUNT] = {limits->warp_size, 1, limits->shared_unit_bytes};
    const int64_t step = units[axis] * (1 + lasts[axis] / units[axis] / MOST_STEPS);
    const double scale = axis == AXIS_SHARED ? GC_KIBI : 1;
    plot_series *series;
    GC_TRY(plot_add_series(plot, PLOT_LINE, plot->count, &series, error));
    gc_buffer_printf(&series->label, "%s, marked at %.0f threads, %.0f registers and %s KiB", label,
                     (double)launch.threads, (double)launch.registers,
                     gc_number_format((double)launch.shared_bytes / GC_KIBI, 4).text);
    int64_t *size = occupancy_size(&launch, axis);
    plot_mark mark = {.at = {(double)*size / scale, gc_occupancy_of(limits, launch).occupancy_pct}};
    snprintf(mark.text.text, sizeof mark.text.text, "%.4g%%", mark.at.y);
    GC_TRY(plot_add_mark(plot, series, mark, error));
    for (int64_t i = 1; i < sweep->count && sweep->count <= MOST_MARKS; i++) {
        *size = (int64_t)cmd_sweep_value(sweep, i);
        mark = (plot_mark){
            .at = {(double)*size / scale, gc_occupancy_of(limits, launch).occupancy_pct}};
        GC_TRY(plot_add_mark(plot, series, mark, error));
    }
    for (*size = axis == AXIS_THREADS ? step : 0; *size <= lasts[axis]; *size += step)
        GC_TRY(plot_add_step(
            plot, series,
            (plot_point){(double)*size / scale, gc_occupancy_of(limits, launch).occupancy_pct},
            error));
    return GC_OK;
}

static gc_status plot_panel(const occupancy_job *job, occupancy_axis axis, plot_figure *plot,
                            gc_error *error)
{
    static const char *const labels[AXIS_COUNT] = {"Threads per block", "Registers per thread",
                                                   "Shared memory per block, KiB"};
    plot->title = "Occupancy as one size of the launch changes";
    plot->x = (plot_axis){labels[axis], false};
    plot->y = (plot_axis){"Occupancy, %", false};
    for (size_t i = 0; i < job->chips.count && !plot->is_overfull; i++) {
        gc_sm_limits limits;
        gc_launch launch = job->given.launch;
        if (gc_sm_limits_of(job->chips.items[i], &limits, error) != GC_OK)
            continue;
        if (!launch.threads)
            launch.threads = gc_occupancy_best_threads(&limits, launch);
        if (!launch.threads)
            launch.threads = limits.warp_size;
        GC_TRY(plot_curve(plot, job->chips.items[i]->id, &limits, launch, axis, &job->sweeps[axis],
                          error));
    }
    return GC_OK;
}

gc_status occupancy_plot(occupancy_job *job, gc_error *error)
{
    size_t chosen = AXIS_COUNT;
    GC_TRY(cmd_choice(job->call, OPTION_BY, CMD_TEXTS("threads", "regs", "smem"), &chosen, error));
    plot_figure *plot = &job->call->plot;
    if (chosen != AXIS_COUNT)
        return plot_panel(job, (occupancy_axis)chosen, plot, error);
    for (occupancy_axis axis = 0;; plot = plot->below) {
        GC_TRY(plot_panel(job, axis, plot, error));
        if (++axis == AXIS_COUNT || plot->is_overfull)
            return GC_OK;
        plot->below = gc_arena_alloc(&job->call->arena, sizeof *plot);
        GC_NEED_MEMORY(plot->below, error);
    }
}
