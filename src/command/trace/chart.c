#include "command/trace/trace.h"

#include "base/units.h"
#include "rows/text.h"

enum { MOST_DOTS = 12 };

static bool can_show(const gc_trace_sum *sum)
{
    return sum->flops > 0 && sum->bytes > 0 && sum->modelled_us > 0;
}

static gc_status add_roof(const gc_machine *machine, plot_point range, plot_figure *plot,
                          gc_error *error)
{
    const double tflops = gc_machine_flops_per_us(machine) / (GC_TERA / GC_US_PER_S);
    const double tb_s = machine->dram_bytes_per_us / (GC_TERA / GC_US_PER_S);
    plot_series *roof;
    GC_TRY(plot_add_series(plot, PLOT_LINE, plot->count, &roof, error));
    gc_buffer_printf(&roof->label, "%s %s: %s %s", gc_dtype_name(machine->path.dtype),
                     gc_engine_name(machine->path.engine), text_rounded(tflops, 1).text,
                     gc_rate_unit(machine->path.dtype));
    const double corners[] = {fmin(range.x, tflops / tb_s / 2), tflops / tb_s,
                              fmax(range.y, 2 * tflops / tb_s)};
    for (size_t i = 0; i < GC_COUNT(corners); i++)
        GC_TRY(plot_add_point(plot, roof, (plot_point){corners[i], fmin(tflops, corners[i] * tb_s)},
                              error));
    return GC_OK;
}

static gc_status add_dot(const gc_trace_sum *sum, double total_us, size_t number, plot_figure *plot,
                         gc_error *error)
{
    const plot_point at = {sum->flops / sum->bytes,
                           sum->flops / sum->modelled_us / (GC_TERA / GC_US_PER_S)};
    plot_series *dot;
    GC_TRY(plot_add_series(plot, PLOT_DOTS, plot->count, &dot, error));
    char name[56];
    text_shorten(name, sizeof name, sum->operator_name, strlen(sum->operator_name));
    gc_buffer_printf(&dot->label, "%s (%zu): %.1f%% of the time", name, number,
                     gc_share_pct(sum->time_us, total_us));
    dot->weight = sum->time_us / total_us;
    GC_TRY(plot_add_mark(plot, dot, (plot_mark){at, true, gc_number_format_whole((int64_t)number)},
                         error));
    return plot_add_point(plot, dot, at, error);
}

gc_status trace_plot(const trace_job *job, gc_error *error)
{
    plot_figure *plot = &job->call->plot;
    const gc_key_table *operators = &job->tally.sums[GC_BY_OPERATOR];
    const double total_us = trace_total(job)->time_us;
    const gc_trace_sum *shown[MOST_DOTS];
    size_t count = 0;
    uint32_t dtypes = 0;
    double shown_us = 0;
    plot_point range = {1, 1};
    for (size_t i = 0; i < gc_key_table_count(operators) && count < MOST_DOTS; i++) {
        const gc_trace_sum *sum = gc_key_table_at(operators, i);
        if (!can_show(sum))
            continue;
        shown[count++] = sum;
        shown_us += sum->time_us;
        dtypes |= UINT32_C(1) << sum->dtype;
        range = (plot_point){fmin(range.x, sum->flops / sum->bytes / 2),
                             fmax(range.y, 2 * sum->flops / sum->bytes)};
    }
    if (!count || !job->source)
        return plot->is_optional
                   ? GC_OK
                   : GC_FAIL(error, GC_ERR_UNKNOWN,
                             "nothing to plot: that takes a trace with shapes, and a known GPU");
    plot->title =
        gc_arena_printf(&job->call->arena,
                        "The longest operators that compute, sized by time (%.0f%% of it), on %s",
                        gc_share_pct(shown_us, total_us), job->source->gpu->id);
    GC_NEED_MEMORY(plot->title, error);
    plot->x = (plot_axis){"Intensity, FLOP per byte", true};
    plot->y = (plot_axis){"TFLOPS", true};
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++)
        if (dtypes >> dtype & 1)
            GC_TRY(add_roof(&job->source->machines[dtype], range, plot, error));
    for (size_t i = 0; i < count; i++)
        GC_TRY(add_dot(shown[i], total_us, i + 1, plot, error));
    return GC_OK;
}
