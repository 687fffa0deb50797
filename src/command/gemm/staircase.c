/* Time against the longest list or range of a sweep. */
#include "command/gemm/sweep.h"

#include <inttypes.h>
#include <stdio.h>

static void label_staircase(const gc_target *target, sweep_axis swept,
                            const int64_t sizes[AXIS_COUNT], gc_buffer *label)
{
    gc_buffer_printf(label, "%s %s", target->gpu->id,
                     gc_dtype_name(target->roofline.peak.path.dtype));
    for (sweep_axis axis = 0; axis < AXIS_COUNT; axis++)
        if (axis != swept && (axis != AXIS_BATCH || sizes[axis] > 1))
            gc_buffer_printf(label, ", %s %" PRId64, gemm_axis_names[axis], sizes[axis]);
}

enum { MOST_RISERS = 2000 };

typedef struct {
    const gemm_job *job;
    const gc_target *target;
    sweep_axis swept;
    int64_t sizes[AXIS_COUNT];
    plot_series *steps;
    int32_t risers;
} staircase;

static gc_status answer_at(staircase *stairs, int64_t size, gc_gemm_answer *answer, gc_error *error)
{
    stairs->sizes[stairs->swept] = size;
    return gemm_answer_for(stairs->job, stairs->target, stairs->sizes, answer, error);
}

static bool on_one_tread(const gc_waves *a, const gc_waves *b)
{
    return a->waves == b->waves && a->tile.m == b->tile.m && a->tile.n == b->tile.n;
}

/* A riser stands where a further wave begins, which is seldom at a size of the sweep. */
static gc_status add_risers(staircase *stairs, int64_t from, int64_t to, const gc_waves *end,
                            gc_error *error)
{
    plot_figure *plot = &stairs->job->call->plot;
    gc_gemm_answer low;
    GC_TRY(answer_at(stairs, from, &low, error));
    while (from < to && !on_one_tread(&low.waves, end) && stairs->risers++ < MOST_RISERS) {
        gc_gemm_answer probe;
        for (int64_t above = to; above - from > 1;) {
            const int64_t middle = from + (above - from) / 2;
            GC_TRY(answer_at(stairs, middle, &probe, error));
            if (on_one_tread(&probe.waves, &low.waves)) {
                from = middle;
                low = probe;
            } else {
                above = middle;
            }
        }
        GC_TRY(answer_at(stairs, from + 1, &probe, error));
        GC_TRY(plot_add_point(plot, stairs->steps,
                              (plot_point){(double)from, low.tile_bound.time_us}, error));
        GC_TRY(plot_add_point(plot, stairs->steps,
                              (plot_point){(double)from++, probe.tile_bound.time_us}, error));
        low = probe;
    }
    return GC_OK;
}

static void label_bounds(const gemm_job *job, bool is_alone, plot_series *steps, plot_series *floor)
{
    const char *colours = is_alone ? "" : ", in the colour of its dots";
    if (job->choices.forced.tile.m && is_alone)
        gc_buffer_printf(&steps->label, "textbook time with a %" PRId64 "x%" PRId64 " tile",
                         job->choices.forced.tile.m, job->choices.forced.tile.n);
    else
        gc_buffer_printf(&steps->label, "textbook time with %s%s",
                         job->choices.forced.tile.m ? "one tile" : "a tile chosen for each size",
                         colours);
    gc_buffer_printf(&floor->label, "its floor, without quantization%s", colours);
}

static gc_status plot_staircase(const gemm_sweep *sweep, staircase stairs, gc_error *error)
{
    const gemm_job *job = stairs.job;
    plot_figure *plot = &job->call->plot;
    const cmd_sweep *values = &sweep->axes[stairs.swept];
    const size_t hue = plot->count / 3;
    const bool is_alone = gemm_shape_count(sweep) == (double)values->count &&
                          GC_ITEM_COUNT(*sweep->targets, gc_target) == 1;
    plot_series *predicted;
    plot_series *floor;
    /* Between two sizes a library's time may do anything, so no line joins them. */
    GC_TRY(plot_add_series(plot, PLOT_DOTS, hue, &predicted, error));
    GC_TRY(plot_add_series(plot, PLOT_LINE, hue + is_alone, &stairs.steps, error));
    GC_TRY(plot_add_series(plot, PLOT_DASHED, hue, &floor, error));
    label_staircase(stairs.target, stairs.swept, stairs.sizes, &predicted->label);
    gc_buffer_add_text(&predicted->label, gc_machine_is_modelled(&stairs.target->machine)
                                              ? ", predicted"
                                              : ", with no prediction");
    if (!hue)
        label_bounds(job, is_alone, stairs.steps, floor);
    for (int64_t i = 0; i < values->count; i++) {
        const double size = cmd_sweep_value(values, i);
        gc_gemm_answer answer;
        GC_TRY(answer_at(&stairs, (int64_t)size, &answer, error));
        if (i)
            GC_TRY(add_risers(&stairs, (int64_t)cmd_sweep_value(values, i - 1), (int64_t)size,
                              &answer.waves, error));
        GC_TRY(
            plot_add_point(plot, predicted, (plot_point){size, answer.prediction.time_us}, error));
        GC_TRY(plot_add_point(plot, stairs.steps, (plot_point){size, answer.tile_bound.time_us},
                              error));
        GC_TRY(plot_add_point(plot, floor, (plot_point){size, answer.floor.floor_us}, error));
    }
    return GC_OK;
}

static gc_status mark_shape(plot_figure *plot, const gc_gemm_answer *answer, gc_error *error)
{
    const bool is_predicted = !isnan(answer->prediction.time_us);
    plot_mark mark = {{(double)answer->shape.n,
                       is_predicted ? answer->prediction.time_us : answer->tile_bound.time_us},
                      true,
                      {""}};
    snprintf(mark.text.text, sizeof mark.text.text, "%.24s us", text_rounded(mark.at.y, 1).text);
    return plot->is_overfull
               ? GC_OK
               : plot_add_mark(plot, &plot->series[plot->count - (is_predicted ? 3 : 2)], mark,
                               error);
}

/* One shape has no staircase of its own, so the plot shows the steps around its n. */
static gc_status widen_around_n(gemm_sweep *sweep, gc_error *error)
{
    enum { STEPS = 64, ALIGNED = 16 };
    gc_arena *arena = &sweep->job->call->arena;
    const int64_t n = (int64_t)cmd_sweep_value(&sweep->axes[AXIS_N], 0);
    /* Sizes that are aligned show the steps, and not the cost of misalignment. */
    const int64_t step = n < ALIGNED ? 1 : ALIGNED * (n / ALIGNED / STEPS + 1);
    const char *range =
        gc_arena_printf(arena, "%" PRId64 ":%" PRId64 ":%" PRId64, (n / 4 / step + 1) * step,
                        2 * n < GC_LARGEST_GEMM_SIZE ? 2 * n : GC_LARGEST_GEMM_SIZE, step);
    GC_NEED_MEMORY(range, error);
    return cmd_parse_sweep(range, (cmd_number_rule){"n", CMD_WHOLE, (double)GC_LARGEST_GEMM_SIZE},
                           arena, &sweep->axes[AXIS_N], error);
}

gc_status gemm_plot_sweep(gemm_sweep sweep, gc_error *error)
{
    const bool single = gemm_shape_count(&sweep) == 1;
    int64_t given[AXIS_COUNT];
    gemm_sizes_at(&sweep, 0, AXIS_COUNT, given);
    if (single)
        GC_TRY(widen_around_n(&sweep, error));
    const sweep_axis swept = gemm_longest_axis(&sweep);
    plot_figure *plot = &sweep.job->call->plot;
    plot->title = "GEMM time: a library's, which may change its tile, and a textbook kernel's";
    /* On a linear axis, 1,2,4,...,4096 would crowd into a corner. */
    const cmd_sweep *values = &sweep.axes[swept];
    const bool geometric = values->count > 2 && 8 * cmd_sweep_value(values, values->count / 2) <=
                                                    cmd_sweep_value(values, values->count - 1);
    plot->x = (plot_axis){gemm_axis_names[swept], geometric};
    plot->y = (plot_axis){"Time, us", geometric};
    const int64_t lines = (int64_t)gemm_shape_count(&sweep) / sweep.axes[swept].count;
    for (size_t i = 0; i < GC_ITEM_COUNT(*sweep.targets, gc_target); i++) {
        const gc_target *target = &GC_ITEMS(*sweep.targets, gc_target)[i];
        gemm_job job = *sweep.job;
        gc_gemm_answer answer;
        GC_TRY(gemm_answer_for(&job, target, given, &answer, error));
        job.choices.forced.tile = single ? answer.waves.tile : job.choices.forced.tile;
        for (int64_t line = 0; line < lines; line++) {
            staircase stairs = {&job, target, swept, .risers = 0};
            gemm_sizes_at(&sweep, line, swept, stairs.sizes);
            GC_TRY(plot_staircase(&sweep, stairs, error));
        }
        if (single)
            GC_TRY(mark_shape(plot, &answer, error));
    }
    return GC_OK;
}
