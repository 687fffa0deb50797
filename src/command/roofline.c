#include "base/name.h"
#include "command/explain.h"
#include "command/paths.h"
#include "command/roofline_plot.h"
#include "roof/excess.h"

#include <string.h>

enum {
    COLUMN_GPU,
    COLUMN_DTYPE,
    COLUMN_ENGINE,
    COLUMN_ACCUMULATOR,
    COLUMN_SPARSE,
    COLUMN_LEVEL,
    COLUMN_TFLOPS,
    COLUMN_BANDWIDTH,
    COLUMN_RIDGE,
    COLUMN_INTENSITY,
    COLUMN_ATTAINABLE,
    COLUMN_BOUND,
    COLUMN_ACHIEVED,
    COLUMN_PEAK_PCT,
    COLUMN_ROOF_PCT,
    COLUMN_CAUSE,
    COLUMN_CLOCK,
    COLUMN_EVIDENCE,
    COLUMN_FLOPS,
    COLUMN_BYTES,
    COLUMN_FLOOR,
    COLUMN_COUNT,
};

static const row_column columns[COLUMN_COUNT] = {
    {CMD_GPU_COLUMN},
    {CMD_DTYPE_COLUMN(ROLE_CONTEXT)},
    {CMD_ENGINE_COLUMN(ROLE_CONTEXT)},
    {CMD_ACCUMULATOR_COLUMN(ROLE_CONTEXT)},
    {CMD_SPARSE_COLUMN(ROLE_CONTEXT)},
    {"level", "dram, l2, shared, pcie, or the link: nvlink, xgmi, ...", "level",
     .role = ROLE_CONTEXT},
    {"tflops", "the peak; TOPS for integer types", "peak\nTFLOPS", .decimals = 1},
    {"bandwidth_gb_s", "of the level; one direction for a link", "GB/s", ROLE_OPTIONAL, 1, NULL},
    {"ridge_flop_per_byte", "the intensity from which compute is the limit", "ridge\nFLOP/B",
     .decimals = 1},
    {"intensity", "--intensity, in FLOP per byte", "intensity\nFLOP/B", .role = ROLE_CONTEXT},
    {"attainable_tflops", "the roof at that intensity", "attainable\nTFLOPS", .decimals = 1},
    {"bound", "compute or memory", .heading = "bound"},
    {"achieved_tflops", "--achieved", "achieved", .role = ROLE_CONTEXT},
    {"peak_pct", "achieved over peak (MFU)", "% of\npeak", .decimals = 1},
    {"roof_pct", "achieved over attainable", "% of\nroof", .decimals = 1},
    {"likely_cause", .help = "why either share is above 100"},
    {"clock_mhz", "the rated clock that the peak assumes", "clock\nMHz", .role = ROLE_OPTIONAL},
    {CMD_EVIDENCE_COLUMN("evidence")},
    {"flops", "--flops", .role = ROLE_OPTIONAL},
    {"bytes", "--bytes", .role = ROLE_OPTIONAL},
    {"floor_us", "the least time of that work", "floor\nus", .decimals = 1},
};

static const char *const level_names[GC_LEVEL_COUNT] = {"dram", "l2", "nvlink", "pcie", "shared"};

typedef struct {
    cmd_paths paths;
    bool levels[GC_LEVEL_COUNT];
    bool all_levels; /* whichever are known */
    cmd_sweep intensities;
    double achieved_tflops;
    double flops, bytes; /* or NAN */
    gc_buffer roofs;     /* cmd_roof */
    gc_buffer cause;
} roofline_job;

static gc_status read_levels(cmd_call *call, roofline_job *job, gc_error *error)
{
    char *rest = gc_arena_copy(&call->arena, cmd_value_or(call, OPTION_LEVEL, "dram"));
    GC_NEED_MEMORY(rest, error);
    while (rest) {
        const char *name = strsep(&rest, ",");
        gc_level level;
        if (gc_name_equal(name, "all")) {
            job->all_levels = true;
            continue;
        }
        GC_TRY(gc_level_parse(name, &level, error));
        job->levels[level] = true;
    }
    return GC_OK;
}

static gc_status read_work(cmd_call *call, roofline_job *job, gc_error *error)
{
    job->flops = job->bytes = NAN;
    GC_TRY(cmd_number_option(call, OPTION_FLOPS, CMD_REAL, 1e30, &job->flops, error));
    GC_TRY(cmd_number_option(call, OPTION_BYTES, CMD_BYTES, 0x1p53, &job->bytes, error));
    if (isnan(job->flops) && isnan(job->bytes))
        return GC_OK;
    if (isnan(job->flops + job->bytes) || cmd_value(call, OPTION_INTENSITY))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--flops and --bytes go together, and take the place of --intensity");
    return cmd_parse_sweep(gc_number_format(job->flops / job->bytes, 15).text,
                           (cmd_number_rule){"--flops over --bytes", CMD_REAL, 1e12}, &call->arena,
                           &job->intensities, error);
}

static gc_status read_options(cmd_call *call, roofline_job *job, gc_error *error)
{
    const char *achieved = cmd_value(call, OPTION_ACHIEVED);
    GC_TRY(cmd_read_paths(call, &job->paths, error));
    GC_TRY(read_levels(call, job, error));
    GC_TRY(cmd_sweep_option(call, OPTION_INTENSITY, CMD_REAL, 1e12, &job->intensities, error));
    GC_TRY(read_work(call, job, error));
    job->achieved_tflops = NAN;
    return achieved ? cmd_parse_number(achieved,
                                       (cmd_number_rule){"--achieved (in TFLOPS)", CMD_REAL, 1e9},
                                       &job->achieved_tflops, error)
                    : GC_OK;
}

static const char *name_level(gc_arena *arena, const gc_gpu *gpu, gc_level level)
{
    if (level != GC_LEVEL_LINK || !gc_gpu_knows(gpu, GC_FIELD_LINK))
        return level_names[level];
    char *name = gc_arena_copy(arena, gc_gpu_text(gpu, GC_FIELD_LINK));
    for (char *letter = name; letter && *letter; letter++)
        *letter = gc_lower_case(*letter);
    return name ? name : level_names[level];
}

static gc_status collect_roofs(cmd_call *call, roofline_job *job, const gc_gpu *gpu,
                               cmd_skips *skips, gc_error *error)
{
    cmd_choices choices;
    GC_TRY(cmd_choose_peaks(&job->paths, gpu, skips, &choices, error));
    for (size_t i = 0; i < choices.count; i++) {
        for (gc_level level = 0; level < GC_LEVEL_COUNT; level++) {
            if (!job->levels[level] && (!job->all_levels || level == GC_LEVEL_SHARED))
                continue;
            cmd_roof roof = {.gpu = gpu, .level_name = name_level(&call->arena, gpu, level)};
            const gc_status status =
                gc_roofline_of(gpu, &choices.peaks[i], level, &roof.roofline, error);
            if (status == GC_OK)
                gc_buffer_add(&job->roofs, &roof, sizeof roof);
            else if (job->levels[level] || level == GC_LEVEL_DRAM)
                GC_TRY(cmd_skips_record(skips, status, error));
            else
                CMD_REMARK(call, "Levels whose bandwidth is not known are left out.");
        }
    }
    skips->answered = GC_ITEM_COUNT(job->roofs, cmd_roof);
    return job->roofs.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static const char *find_cause(cmd_call *call, roofline_job *job, const cmd_roof *roof,
                              double attainable_tflops)
{
    const gc_peak *peak = &roof->roofline.peak;
    const bool above_peak = job->achieved_tflops > peak->tflops;
    job->cause.size = 0;
    if (above_peak)
        gc_explain_excess(call->db, roof->gpu, peak, job->achieved_tflops, &job->cause);
    else if (job->achieved_tflops > attainable_tflops)
        gc_buffer_add_text(&job->cause,
                           "the intensity is higher than given: a cache served part of the bytes");
    const char *cause = gc_buffer_text(&job->cause);
    if (cause[0] && (job->paths.dtypes_named || !cmd_is_table(call)))
        CMD_REMARK(call, "Above the %s %s of %s. Likely cause: %s.",
                   gc_dtype_name(peak->path.dtype), above_peak ? "peak" : "roof", roof->gpu->id,
                   cause);
    else if (cause[0])
        CMD_REMARK(
            call,
            "Name the kernel's type with --dtype for the likely cause of a share above 100%%.");
    return cause;
}

static void explain_row(cmd_call *call, const roofline_job *job, const cmd_roof *roof,
                        double intensity)
{
    const double achieved_tflops = job->achieved_tflops;
    const gc_roofline *roofline = &roof->roofline;
    const gc_number_text peak = gc_number_format(roofline->peak.tflops, 6);
    const gc_number_text bandwidth = gc_number_format(roofline->bandwidth_gb_s, 6);
    cmd_explain_peak(call, roof->gpu, &roofline->peak);
    cmd_explain_derived(call, roof->gpu, gc_level_bandwidth(roofline->level));
    cmd_explain_step(call, "ridge", "peak / bandwidth = %s x 1000 / %s = %s FLOP/B", peak.text,
                     bandwidth.text, text_rounded(roofline->ridge_flop_per_byte, 1).text);
    if (!isnan(intensity))
        cmd_explain_step(call, "attainable", "min(%s, %s x %s / 1000) = %s TFLOPS", peak.text,
                         gc_number_format(intensity, 6).text, bandwidth.text,
                         text_rounded(gc_roofline_attainable_tflops(roofline, intensity), 1).text);
    if (!isnan(job->flops))
        cmd_explain_step(
            call, "floor", "flops / attainable = %s us",
            text_rounded(gc_roofline_floor_us(roofline, job->flops, job->bytes), 1).text);
    if (!isnan(achieved_tflops))
        cmd_explain_step(
            call, "share of peak", "%s / %s = %s%%", gc_number_format(achieved_tflops, 6).text,
            peak.text, text_rounded(gc_share_pct(achieved_tflops, roofline->peak.tflops), 1).text);
}

static gc_status write_row(cmd_call *call, roofline_job *job, const cmd_roof *roof,
                           double intensity, gc_error *error)
{
    const gc_roofline *roofline = &roof->roofline;
    const double attainable_tflops =
        isnan(intensity) ? NAN : gc_roofline_attainable_tflops(roofline, intensity);
    row_cell cells[COLUMN_COUNT] = {
        [COLUMN_GPU] = cmd_gpu_cell(call, roof->gpu),
        [COLUMN_LEVEL] = cell_text(roof->level_name),
        [COLUMN_TFLOPS] = cell_real(roofline->peak.tflops),
        [COLUMN_BANDWIDTH] = cell_real(roofline->bandwidth_gb_s),
        [COLUMN_RIDGE] = cell_real(roofline->ridge_flop_per_byte),
        [COLUMN_INTENSITY] = cell_real(intensity),
        [COLUMN_ATTAINABLE] = cell_real(attainable_tflops),
        [COLUMN_BOUND] = cell_text(
            isnan(intensity) ? "" : gc_bound_name(gc_roofline_bound(roofline, intensity))),
        [COLUMN_ACHIEVED] = cell_real(job->achieved_tflops),
        [COLUMN_PEAK_PCT] = cell_real(gc_share_pct(job->achieved_tflops, roofline->peak.tflops)),
        [COLUMN_ROOF_PCT] = cell_real(gc_share_pct(job->achieved_tflops, attainable_tflops)),
        [COLUMN_CAUSE] = cell_text(find_cause(call, job, roof, attainable_tflops)),
        [COLUMN_CLOCK] = cell_real(roofline->peak.clock_mhz),
        [COLUMN_EVIDENCE] = cell_text(gc_grade_name(roofline->evidence)),
        [COLUMN_FLOPS] = cell_real(job->flops),
        [COLUMN_BYTES] = cell_real(job->bytes),
        [COLUMN_FLOOR] = cell_real(gc_roofline_floor_us(roofline, job->flops, job->bytes)),
    };
    cmd_path_cells(roofline->peak.path, &cells[COLUMN_DTYPE]);
    if (cmd_explain_next(call))
        explain_row(call, job, roof, intensity);
    return cmd_row(call, cells, error);
}

static gc_status plot_roofs(cmd_call *call, const roofline_job *job, gc_error *error)
{
    return cmd_plot_rooflines(GC_ITEMS(job->roofs, cmd_roof), GC_ITEM_COUNT(job->roofs, cmd_roof),
                              (cmd_kernel){&job->intensities, job->achieved_tflops}, &call->plot,
                              error);
}

/* Keeps the roofs of the rows that --where lets through. */
static gc_status write_rows(cmd_call *call, roofline_job *job, gc_error *error)
{
    cmd_roof *roofs = GC_ITEMS(job->roofs, cmd_roof);
    size_t kept = 0;
    GC_TRY(cmd_start_rows(call, error));
    for (size_t i = 0; i < GC_ITEM_COUNT(job->roofs, cmd_roof); i++) {
        const size_t rows_before = row_stream_kept(call->rows);
        if (!job->intensities.count)
            GC_TRY(write_row(call, job, &roofs[i], NAN, error));
        for (int64_t each = 0; each < job->intensities.count; each++)
            GC_TRY(
                write_row(call, job, &roofs[i], cmd_sweep_value(&job->intensities, each), error));
        if (row_stream_kept(call->rows) > rows_before)
            roofs[kept++] = roofs[i];
    }
    job->roofs.size = kept * sizeof *roofs;
    CMD_REMARK(call,
               "Upper bounds. Below the ridge the bandwidth is the limit; above it, the peak.");
    if (job->all_levels || job->levels[GC_LEVEL_LINK] || job->levels[GC_LEVEL_PCIE])
        CMD_REMARK(call, "Links count one direction; vendors' NVLink figures sum both.");
    return GC_OK;
}

static gc_status run_job(cmd_call *call, roofline_job *job, gc_error *error)
{
    cmd_gpus gpus;
    GC_TRY(read_options(call, job, error));
    GC_TRY(cmd_require_gpus(call, &gpus, error));
    cmd_skips skips = {0};
    for (size_t i = 0; i < gpus.count; i++)
        GC_TRY(collect_roofs(call, job, gpus.items[i], &skips, error));
    GC_TRY(cmd_skips_finish(call, &skips, error));
    GC_TRY(cmd_expect(call, (double)skips.answered * (double)job->intensities.count, 0, 0, error));
    cmd_remark_on_systems(call, gpus);
    /* A plot that is too large fails before any row is written, unless the rows decide. */
    call->plot_follows_where = call->view.where != NULL;
    if (cmd_wants_plot(call) && !call->plot_follows_where)
        GC_TRY(plot_roofs(call, job, error));
    GC_TRY(write_rows(call, job, error));
    if (!cmd_wants_plot(call) || !call->plot_follows_where)
        return GC_OK;
    return job->roofs.size || call->plot.is_optional
               ? plot_roofs(call, job, error)
               : GC_FAIL(error, GC_ERR_INPUT, "no row meets --where, so there is nothing to plot");
}

static gc_status run_roofline(cmd_call *call, gc_error *error)
{
    roofline_job job = {0};
    const gc_status status = run_job(call, &job, error);
    gc_buffer_free(&job.roofs);
    gc_buffer_free(&job.cause);
    return status;
}

const cmd_command cmd_roofline_command = {
    .name = "roofline",
    .summary = "ridge points, attainable rates and share of peak, with plots",
    .usage = CMD_TEXTS("GPU... [--dtype T] [--intensity I] [--achieved TFLOPS]",
                       "GPU... [--dtype T] --flops F --bytes B"),
    .paragraphs = CMD_TEXTS("A kernel's intensity is its FLOPs per byte moved. It runs no faster "
                            "than the peak, nor than bandwidth x intensity; the two limits meet at "
                            "the ridge. Without --dtype, every type is shown."),
    .examples = CMD_TEXTS("roofline h100-sxm --plot", "roofline h100-sxm --dtype bf16 --level all",
                          "roofline h200-sxm --dtype bf16 --intensity 120 --achieved 420",
                          "roofline a100 h100-sxm b200 --dtype bf16 --svg roofs.svg"),
    .options = CMD_OPTIONS(
        {OPTION_DTYPE, NULL}, {OPTION_ENGINE, NULL}, {OPTION_ACC, NULL}, {OPTION_SPARSE, NULL},
        {OPTION_LEVEL, NULL}, {OPTION_INTENSITY, NULL}, {OPTION_FLOPS, NULL},
        {OPTION_BYTES, "that it moves at the level; K, M and G are powers of 1024"},
        {OPTION_ACHIEVED, NULL}, {OPTION_PLOT, NULL}, {OPTION_SVG, NULL}),
    CMD_COLUMNS(columns),
    .answer = {"dtype=bf16,dtype=fp16,dtype=fp32,level=dram", "-attainable_tflops,-tflops",
               .cases = CMD_CASES(
                   {NULL,
                    "{achieved_tflops} {rate_unit} is {peak_pct}% of the {sparse} {dtype} peak of "
                    "{gpu}[ and {roof_pct}% of its roof at {intensity} FLOP per byte]"},
                   {NULL, "{flops} FLOP on {bytes} bytes take at least {floor_us} us in {sparse} "
                          "{dtype} on {gpu}, {bound} bound"},
                   {NULL, "{gpu} reaches at most {attainable_tflops} {rate_unit} in {sparse} "
                          "{dtype} at {intensity} FLOP per byte"},
                   {NULL, "{gpu} needs {ridge_flop_per_byte} FLOP per byte of {level} to reach its "
                          "{sparse} {dtype} peak of {tflops} {rate_unit}"})},
    .page_columns = "likely_cause",
    .run = run_roofline,
};
