/* The calibrate command: from a file of timings to a file of constants. */
#include "command/gemm/targets.h"

#include "op/gemm/timings.h"

#include <string.h>

static const row_column columns[] = {
    {CMD_GPU_COLUMN},
    {"timing", "how the times were taken", "timing", .role = ROLE_CONTEXT},
    {"kernels",
     "all, or a family: half (fp16 and bf16), another type, or align4 and align2 for misaligned "
     "sizes",
     "kernels", .role = ROLE_KEY},
    {"fitted_rows", "rows in the fit", .heading = "rows\nfitted"},
    {"held_out_rows", "rows left out, on which errors are taken", .heading = "rows\nleft out"},
    {"median_error_pct", "of absolute errors, after the fit", "median\nerror %", .decimals = 1},
    {"mean_error_pct", "likewise", "mean\nerror %", .decimals = 1},
    {"error_band_pct", "nine in ten are within this", "9 in 10\nwithin %", .decimals = 1},
    {"mean_error_before_pct", "with the constants that the fit started from", "mean %\nbefore fit",
     .decimals = 1},
};

typedef struct {
    gemm_job job;
    gemm_target_cache cache;
    gc_timings timings;
    bool gpu_was_named;
    size_t rows_without_time;
} calibration_run;

static gc_status pick_gpu(calibration_run *run, const char *name, bool *is_wanted, gc_error *error)
{
    *is_wanted = true;
    if (!name[0] && !run->timings.gpu)
        return GC_FAIL(error, GC_ERR_INPUT, "the row has no gpu cell; name the GPU with --gpu");
    if (!name[0] || (run->timings.gpu && strcmp(name, run->timings.gpu->id) == 0))
        return GC_OK;
    const gc_gpu *gpu;
    GC_TRY(gc_select_one(&run->job.call->selector, name, &gpu, error));
    run->timings.gpu = run->timings.gpu ? run->timings.gpu : gpu;
    *is_wanted = strcmp(gpu->id, run->timings.gpu->id) == 0;
    if (*is_wanted || run->gpu_was_named)
        return GC_OK;
    return GC_FAIL(error, GC_ERR_INPUT, "a fit is for one GPU; choose %s or %s with --gpu",
                   run->timings.gpu->id, gpu->id);
}

static gc_status read_timing(gc_csv_table *table, void *context, gc_error *error)
{
    calibration_run *run = context;
    gc_shapes_row row = gemm_usual_row(&run->job);
    GC_TRY(gc_shapes_read_row(table, &row, error));
    bool is_wanted;
    GC_TRY(gc_csv_locate(table, GC_CSV_ABSENT,
                         pick_gpu(run, gc_csv_text(table, GC_SHAPE_GPU), &is_wanted, error),
                         error));
    if (!is_wanted)
        return GC_OK;
    if (isnan(row.time_us)) {
        run->rows_without_time++;
        return GC_OK;
    }
    const gc_gpu *gpu = run->timings.gpu;
    const gc_gemm_target *target;
    gc_status status =
        gemm_target_find(&run->cache, &run->job, gpu->id, gpu, row.dtype, &target, error);
    if (status == GC_OK)
        status = gc_timings_add(&run->timings, target, row.shape, row.time_us, error);
    return gc_csv_locate(table, GC_CSV_ABSENT, status, error);
}

static gc_status write_scores(const calibration_run *run, const gc_fit_score *scores,
                              gc_error *error)
{
    for (const gc_fit_score *score = scores; score <= scores + GC_KERNELS_COUNT; score++) {
        const row_cell cells[GC_COUNT(columns)] = {
            cell_text(run->timings.gpu->id),
            cell_text(gc_timing_name(run->job.timing)),
            cell_text(score->kernels),
            cell_whole((int64_t)score->fitted_rows),
            cell_whole((int64_t)score->held_out_rows),
            cell_real(score->after_pct.median),
            cell_real(score->after_pct.mean),
            cell_real(score->after_pct.ninth_decile),
            cell_real(score->before_pct.mean),
        };
        if (score->fitted_rows || score->held_out_rows)
            GC_TRY(cmd_row(run->job.call, cells, error));
    }
    return GC_OK;
}

static gc_status read_timings(calibration_run *run, const char *path, gc_error *error)
{
    cmd_call *call = run->job.call;
    GC_TRY(gemm_read_options(call, &run->job, error));
    if (run->job.paths.dtype_count != 1)
        return GC_FAIL(error, GC_ERR_INPUT, "--dtype takes one type; a dtype column can vary it");
    run->gpu_was_named = cmd_value(call, OPTION_GPU) != NULL;
    if (run->gpu_was_named)
        GC_TRY(
            gc_select_one(&call->selector, cmd_value(call, OPTION_GPU), &run->timings.gpu, error));
    GC_SCOPED_TABLE(table);
    GC_TRY(gc_shapes_open(cmd_source(call, path), &table, error));
    if (!gc_csv_has_field(table, GC_SHAPE_TIME_US))
        return GC_FAIL(error, GC_ERR_INPUT, "%s: no column time_us", path);
    GC_TRY(gc_csv_each_row(table, read_timing, run, error));
    if (run->rows_without_time)
        CMD_NOTE(run->job.call, "%zu rows have no time_us and are left out",
                 run->rows_without_time);
    GC_TRY_AT(gc_timings_check(&run->timings, call->listener, error), error, "%s: ", path);
    return GC_OK;
}

static gc_status calibrate(calibration_run *run, gc_error *error)
{
    cmd_call *call = run->job.call;
    const char *output = cmd_value(call, OPTION_OUTPUT);
    if (call->arguments.word_count != 1 || !output || strcmp(output, "-") == 0)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "calibrate needs a file of timings and one to write, as in "
                       "'gpucalc calibrate timings.csv -o my-gpu.csv'");

    gc_gemm_fit_input input = {.listener = call->listener};
    size_t product_only = 0;
    size_t for_architecture = 0;
    GC_TRY(cmd_choice(call, OPTION_FIT, CMD_TEXTS("all", "product"), &product_only, error));
    GC_TRY(
        cmd_choice(call, OPTION_SCOPE, CMD_TEXTS("gpu", "architecture"), &for_architecture, error));
    input.product_only = product_only;
    GC_TRY(read_timings(run, call->arguments.words[0], error));
    /* A bad name fails before the fit, and a host that exits during it leaves no file. */
    GC_TRY(gc_output_open(&call->product, output, error));
    gc_output_close(&call->product);
    input.rows = GC_ITEMS(run->timings.fitted, gc_timed_problem);
    input.count = GC_ITEM_COUNT(run->timings.fitted, gc_timed_problem);
    input.start =
        gc_calibration_tuning(&run->job.call->calibration, run->timings.gpu, run->job.timing)
            .constants;
    gc_constants fitted;
    gc_fit_score scores[GC_KERNELS_COUNT + 1];
    GC_TRY(cmd_start_rows(call, error));
    GC_TRY(gc_gemm_fit(&input, &fitted, error));
    GC_TRY(gc_timings_score(&run->timings, &input.start, &fitted, scores, error));
    GC_TRY(write_scores(run, scores, error));
    GC_TRY(gc_output_open(&call->product, output, error));
    gc_calibration_write(&call->product.pending, run->timings.gpu->id,
                         for_architecture ? run->timings.gpu->architecture->id : NULL,
                         run->job.timing, &fitted);
    if (strchr(basename(output), '.') && !gc_has_extension(output, "csv"))
        CMD_NOTE(call, "%s is written as CSV, whatever its extension", output);
    CMD_REMARK(call,
               "Errors are on every fifth row, which the fit did not see. To use the constants, "
               "give gemm --timing %s --calibration %s",
               gc_timing_name(run->job.timing), output);
    return GC_OK;
}

static gc_status run_calibrate(cmd_call *call, gc_error *error)
{
    calibration_run run = {.job.call = call};
    const gc_status status = calibrate(&run, error);
    gemm_target_cache_free(&run.cache);
    gc_timings_free(&run.timings);
    return status;
}

const cmd_command cmd_calibrate_command = {
    .name = "calibrate",
    .summary = "fit the GEMM time model to your own timings",
    .usage = CMD_TEXTS("TIMINGS -o FILE"),
    .paragraphs = CMD_TEXTS(
        "Fits the constants behind gemm's predicted_us, and writes them for gemm --calibration. "
        "TIMINGS is a shapes file with m, n, k and time_us, and optionally gpu, dtype, batch and "
        "layout; gpucalc-time-gemm makes one with PyTorch. It needs at least 40 shapes, small and "
        "large, and takes up to 100000.",
        "Every fifth row is left out of the fit, and the report gives the error on those. "
        "Outliers have little pull, and the same input gives the same file."),
    .examples = CMD_TEXTS("calibrate timings.csv -o my-gpu.csv"),
    .options = CMD_OPTIONS({OPTION_GPU, "the GPU that was timed; rows of any other are left out"},
                           {OPTION_DTYPE, "the type of rows that name none (default bf16)"},
                           {OPTION_LAYOUT, NULL}, {OPTION_TIMING, NULL}, {OPTION_FIT, NULL},
                           {OPTION_SCOPE, NULL}, {OPTION_CALIBRATION, "start from these constants"},
                           {OPTION_GENERIC, NULL}),
    CMD_COLUMNS(columns),
    .output_is_product = true,
    .answer = {"kernels=all",
               .cases =
                   CMD_CASES({NULL, "On rows that the fit did not see, the mean error on {gpu} "
                                    "goes from {mean_error_before_pct}% to {mean_error_pct}%"})},
    .run = run_calibrate,
};
