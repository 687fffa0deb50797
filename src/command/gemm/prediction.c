/* A library's predicted time, in words. */
#include "command/gemm/gemm.h"

#include "command/explain.h"
#include "rows/text.h"

#include <inttypes.h>

static const char *const timing_texts[GC_TIMING_COUNT] = {
    [GC_TIMING_KERNEL] = "kernel time with a cold cache",
    [GC_TIMING_GRAPH] = "graph replay with a warm cache",
    [GC_TIMING_EAGER] = "one eager call with its launch cost",
    [GC_TIMING_SUSTAINED] = "back-to-back calls at the power limit",
};

static void write_basis(const gemm_job *job, const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_tuning *tuning = &answer->target->tuning;
    const gc_kernels kernels = answer->prediction.kernels;
    GC_SCOPED_BUFFER(text);
    if (tuning->basis[kernels] == GC_BASIS_GENERIC)
        gc_buffer_printf(&text, "no timings of %s kernels on %s; a rough estimate",
                         gc_kernels_name(kernels), answer->target->gpu->architecture->id);
    else if (tuning->basis[kernels] == GC_BASIS_GPU)
        gc_buffer_printf(&text, "%s timings of this GPU",
                         gc_timing_name(tuning->fitted_timing[kernels]));
    else
        gc_buffer_printf(&text, "the architecture's constants, from %s timings of another %s GPU",
                         gc_timing_name(tuning->fitted_timing[kernels]),
                         answer->target->gpu->architecture->id);
    if (cmd_value(job->call, OPTION_CALIBRATION) &&
        tuning->last_file == job->call->calibration.files)
        gc_buffer_add_text(&text, ", with your calibration");
    if (!isnan(answer->error_band_pct))
        gc_buffer_printf(&text, "; there, 9 in 10 unseen shapes were within %.0f%%",
                         answer->error_band_pct);
    text_wrap(out, "  Based on", GEMM_TEXT_COLUMN, gc_buffer_text(&text));
}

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
    text_wrap(out, "  Timed as", GEMM_TEXT_COLUMN, timing_texts[job->timing]);
    text_wrapf(out, "  Kernel", GEMM_TEXT_COLUMN,
               "%" PRId64 "x%" PRId64 " tiles, k in %" PRId64 " part%s: the fastest in the model",
               prediction->kernel.tile.m, prediction->kernel.tile.n, prediction->kernel.split,
               prediction->kernel.split == 1 ? "" : "s");
    write_basis(job, answer, out);
    if (cmd_value(job->call, OPTION_SUGGEST))
        write_suggestions(answer, out);
    gc_buffer_add_byte(out, '\n');
}

void gemm_explain_prediction(cmd_call *call, const gc_gemm_answer *answer)
{
    static const char *const losses[GC_LOSS_COUNT][2] = {
        [GC_LOSS_CLOCK] = {"clock", "the power limit lowers it"},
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
    const gc_constants *constants = &answer->target->tuning.constants;
    cmd_explain_step(call, "kernel",
                     "%" PRId64 "x%" PRId64 " tiles, k split %" PRId64
                     "; family %s, power_droop %.2f, dram_efficiency %.2f; see gpucalc-gemm(7)",
                     prediction->kernel.tile.m, prediction->kernel.tile.n, prediction->kernel.split,
                     gc_kernels_name(prediction->kernels), constants->values[GC_K_POWER_DROOP],
                     constants->values[GC_K_DRAM_EFFICIENCY]);
    cmd_explain_step(call, "at peak", "%.2f us", answer->floor.compute_us);
    for (gc_loss loss = 0; loss < GC_LOSS_COUNT; loss++)
        cmd_explain_step(
            call, losses[loss][0], "%+.2f us: %s", prediction->loss_us[loss],
            loss == GC_LOSS_PIPELINE && prediction->kernels >= GC_KERNELS_ALIGN4
                ? "misaligned rows force a slower kernel, whose math waits for its operands"
                : losses[loss][1]);
    cmd_explain_step(call, "predicted", "%.2f us", prediction->time_us);
}
