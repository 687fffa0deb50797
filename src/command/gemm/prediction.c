/* A library's predicted time, in words. */
#include "command/gemm/gemm.h"

#include "command/explain.h"
#include "rows/text.h"

#include <inttypes.h>

static void write_suggestions(const gc_gemm_answer *answer, gc_buffer *out)
{
    static const char *const labels[GC_SUGGEST_COUNT] = {"  Pad to", "  Trim to"};
    bool found = false;
    for (size_t i = 0; i < GC_SUGGEST_COUNT; i++) {
        const gc_suggestion *suggestion = &answer->suggestions[i];
        found = found || suggestion->found;
        if (suggestion->found)
            text_wrapf(out, labels[i], GEMM_TEXT_COLUMN,
                       "%" PRId64 "x%" PRId64 "x%" PRId64 ": %s us, %.0f%% less time",
                       suggestion->shape.m, suggestion->shape.n, suggestion->shape.k,
                       text_rounded(suggestion->time_us, 1).text, 100 * suggestion->saved_share);
    }
    if (!found)
        text_wrap(out, "  Nearby", GEMM_TEXT_COLUMN, "no shape within 5% is clearly faster");
}

void gemm_write_prediction(const gemm_job *job, const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_prediction *prediction = &answer->prediction;
    const gc_gemm_shape *shape = &answer->shape;
    const gc_dtype dtype = answer->target->machine.path.dtype;
    GC_SCOPED_BUFFER(text);
    gc_buffer_printf(&text, "%" PRId64 "x%" PRId64 "x%" PRId64 " %s on %s: ", shape->m, shape->n,
                     shape->k, gc_dtype_name(dtype), answer->target->gpu->id);
    if (isnan(prediction->time_us))
        gc_buffer_add_text(&text, "no prediction for such kernels");
    else
        gc_buffer_printf(&text, "about %s us, %s %s", text_rounded(prediction->time_us, 1).text,
                         text_rounded(gc_gemm_tflops(&answer->floor, prediction->time_us), 1).text,
                         gc_rate_unit(dtype));
    text_wrap(out, "", 0, gc_buffer_text(&text));
    gc_buffer_add_byte(out, '\n');
    if (isnan(prediction->time_us))
        return;
    text_wrap(out, "  Timed as", GEMM_TEXT_COLUMN, cmd_timing_text(answer->target->timing));
    text_wrapf(out, "  Kernel", GEMM_TEXT_COLUMN,
               "%" PRId64 "x%" PRId64 " tiles, k in %" PRId64 " part%s: the fastest in the model",
               prediction->kernel.tile.m, prediction->kernel.tile.n, prediction->kernel.split,
               prediction->kernel.split == 1 ? "" : "s");
    text_wrapf(out, "  Clock", GEMM_TEXT_COLUMN, "about %.0f MHz under this load",
               prediction->clock_mhz);
    text.size = 0;
    cmd_describe_basis(answer->target, prediction->kernels, answer->error_band_pct, &text);
    text_wrap(out, "  Based on", GEMM_TEXT_COLUMN, gc_buffer_text(&text));
    if (cmd_value(job->call, OPTION_SUGGEST))
        write_suggestions(answer, out);
    gc_buffer_add_byte(out, '\n');
}

void gemm_explain_prediction(cmd_call *call, const gc_gemm_answer *answer)
{
    static const char *const losses[GC_LOSS_COUNT][2] = {
        [GC_LOSS_CLOCK] = {"clock", "the clock under load, against the rated one"},
        [GC_LOSS_PIPELINE] = {"pipeline", "math units wait for their operands"},
        [GC_LOSS_PADDING] = {"tile padding", "work past the edges of m, n and k"},
        [GC_LOSS_LAST_WAVE] = {"last wave", "SMs without a tile"},
        [GC_LOSS_MEMORY] = {"memory", "loads and stores that math does not hide"},
        [GC_LOSS_SPLIT] = {"split k", "adding up the parts"},
        [GC_LOSS_FIXED] = {"fixed cost", "launch and start-up"},
    };
    const gc_prediction *prediction = &answer->prediction;
    if (isnan(prediction->time_us))
        return;

    cmd_explain_step(call, "kernel",
                     "%" PRId64 "x%" PRId64 " tiles, k split %" PRId64
                     "; family %s, at %.0f MHz; see gpucalc-gemm(7)",
                     prediction->kernel.tile.m, prediction->kernel.tile.n, prediction->kernel.split,
                     gc_kernels_name(prediction->kernels), prediction->clock_mhz);
    cmd_explain_step(call, "at peak", "%.2f us", answer->floor.compute_us);
    for (gc_loss loss = 0; loss < GC_LOSS_COUNT; loss++)
        cmd_explain_step(
            call, losses[loss][0], "%+.2f us: %s", prediction->loss_us[loss],
            loss == GC_LOSS_PIPELINE && (prediction->kernels == GC_KERNELS_ALIGN4 ||
                                         prediction->kernels == GC_KERNELS_ALIGN2)
                ? "misaligned rows force a slower kernel, whose math waits for its operands"
                : losses[loss][1]);
    cmd_explain_step(call, "predicted", "%.2f us", prediction->time_us);
}
