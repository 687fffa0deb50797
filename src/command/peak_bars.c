#include "command/peak_bars.h"

#include <stdio.h>

static gc_status add_bar(plot_figure *plot, plot_bar bar, double ratio, gc_error *error)
{
    const gc_number_text value = text_rounded(bar.value, gc_number_is_whole(bar.value) ? 0 : 1);
    if (isnan(ratio))
        snprintf(bar.text.text, sizeof bar.text.text, "%.30s",
                 isnan(bar.value) ? "none known" : value.text);
    else
        snprintf(bar.text.text, sizeof bar.text.text, "%.30s (%.20sx)", value.text,
                 text_rounded(ratio, 2).text);
    gc_buffer_add(&plot->bars, &bar, sizeof bar);
    return bar.heading && !plot->bars.failed ? GC_OK : GC_FAIL_MEMORY(error);
}

gc_status cmd_plot_values(cmd_call *call, cmd_gpus gpus, const char *heading, const double *values,
                          gc_error *error)
{
    bool any = false;
    for (size_t i = 0; i < gpus.count; i++)
        any |= !isnan(values[i]);
    for (size_t i = 0; i < gpus.count && any; i++)
        GC_TRY(add_bar(&call->plot,
                       (plot_bar){heading, gc_gpu_title(gpus.items[i]), i, .value = values[i]},
                       i ? values[i] / values[0] : NAN, error));
    return GC_OK;
}

gc_status cmd_plot_peaks(cmd_call *call, cmd_gpus gpus, const cmd_paths *paths, gc_error *error)
{
    plot_figure *plot = &call->plot;
    GC_TRY(plot_check_size(plot, (double)gpus.count, 0, error));
    if (plot->is_overfull)
        return GC_OK;
    const char *sparsity = cmd_sparsity_words[paths->query.path.sparse];
    plot->title = gc_arena_printf(&call->arena,
                                  gpus.count > 1 ? "Peaks and their ratios to %s" : "Peaks of %s",
                                  gc_gpu_title(gpus.items[0]));
    const char *shared_heading =
        gc_arena_printf(&call->arena, "TFLOPS, %s (TOPS for integers)", sparsity);
    GC_NEED_MEMORY(plot->title, error);
    for (size_t each = 0; each < paths->dtype_count; each++) {
        const gc_dtype dtype = paths->dtypes[each];
        double values[PLOT_MOST_SERIES] = {0};
        for (size_t i = 0; i < gpus.count; i++) {
            gc_peak peak;
            const bool has_peak =
                gc_peak_select(gpus.items[i], cmd_paths_query(paths, dtype), &peak, error) == GC_OK;
            values[i] = has_peak ? peak.tflops * cmd_gpu_multiple(call, gpus.items[i]) : NAN;
        }
        if (gpus.count > 1)
            GC_TRY(cmd_plot_values(call, gpus,
                                   gc_arena_printf(&call->arena, "%s, %s %s", gc_dtype_name(dtype),
                                                   sparsity, gc_rate_unit(dtype)),
                                   values, error));
        else if (!isnan(values[0]))
            GC_TRY(add_bar(plot,
                           (plot_bar){shared_heading, gc_dtype_name(dtype), .value = values[0]},
                           NAN, error));
    }
    return GC_OK;
}
