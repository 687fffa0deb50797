#include "command/explain.h"
#include "command/gpus.h"
#include "command/paths.h"
#include "command/peak_bars.h"

enum { MOST_GPUS_IN_FULL = 24 };

static const row_column columns[] = {
    {CMD_GPU_COLUMN},
    {CMD_DTYPE_COLUMN(ROLE_KEY)},
    {CMD_ENGINE_COLUMN(ROLE_KEY)},
    {CMD_ACCUMULATOR_COLUMN(ROLE_KEY)},
    {CMD_SPARSE_COLUMN(ROLE_KEY)},
    {"clock_mhz", "the rated clock that the figure assumes", .heading = "MHz"},
    {"tflops", "the peak; TOPS for integer types", "TFLOPS", .decimals = 1},
    {CMD_EVIDENCE_COLUMN("evidence")},
    {"mac_per_clock",
     .help = "multiply-accumulates per clock per sub-core, after the product's limits"},
    {"system", .help = "the machine or instance that was named"},
    {"gpus", .help = "in that system; tflops is for one of them, unless --total is given"},
};

/* For a person, a path is one row with dense and sparse side by side, the answer first. */
static const row_column paired_columns[] = {
    {CMD_GPU_COLUMN},
    {CMD_DTYPE_COLUMN(ROLE_KEY)},
    {CMD_ENGINE_COLUMN(ROLE_KEY)},
    {CMD_ACCUMULATOR_COLUMN(ROLE_KEY)},
    {"dense", "", "dense\nTFLOPS", .decimals = 1},
    {"sparse", "", "sparse\nTFLOPS", .decimals = 1},
    {"clock_mhz", "", .heading = "clock\nMHz"},
    {CMD_EVIDENCE_COLUMN("evidence")},
};

typedef struct {
    cmd_paths paths;
    bool wanted[2]; /* dense, sparse */
    bool paired;
    cmd_skips skips;
} peak_job;

static gc_status write_peak(cmd_call *call, const gc_gpu *gpu, const gc_peak *peak, gc_error *error)
{
    row_cell cells[GC_COUNT(columns)] = {
        cmd_gpu_cell(call, gpu),
        [5] = cell_real(peak->clock_mhz),
        cell_real(peak->tflops * cmd_gpu_multiple(call, gpu)),
        cell_text(gc_grade_name(peak->evidence)),
        cell_real(peak->mac_per_clock),
        cell_text(gc_gpu_text(gpu, GC_FIELD_SYSTEM)),
        cell_real(gc_gpu_number(gpu, GC_FIELD_GPUS)),
    };
    cmd_path_cells(peak->path, &cells[1]);
    return cmd_row(call, cells, error);
}

static gc_status write_pair(cmd_call *call, const gc_gpu *gpu, const gc_peaks *peaks,
                            const gc_peak *dense, gc_error *error)
{
    gc_path_query query = {dense->path, true, true};
    query.path.sparse = true;
    const gc_peak *sparse = gc_peaks_find(peaks, query);
    if (sparse && sparse->evidence > dense->evidence)
        CMD_REMARK(call, "The sparse %s figure of %s is %s.", gc_dtype_name(dense->path.dtype),
                   gpu->id, gc_grade_name(sparse->evidence));
    row_cell cells[GC_COUNT(paired_columns)] = {cmd_gpu_cell(call, gpu)};
    cmd_path_cells(dense->path, &cells[1]);
    cells[4] = cell_real(dense->tflops * cmd_gpu_multiple(call, gpu));
    cells[5] = cell_real(sparse ? sparse->tflops * cmd_gpu_multiple(call, gpu) : NAN);
    cells[6] = cell_real(dense->clock_mhz);
    cells[7] = cell_text(gc_grade_name(dense->evidence));
    return cmd_row(call, cells, error);
}

static bool has_bf16_twin(const gc_peaks *peaks, const gc_peak *peak)
{
    const gc_peak *bf16 = gc_peaks_find(peaks, (gc_path_query){.path.dtype = GC_BF16});
    return peak->path.dtype == GC_FP16 && bf16 && bf16->tflops >= peak->tflops;
}

static gc_status write_type(cmd_call *call, const peak_job *job, const gc_gpu *gpu,
                            const gc_peaks *peaks, gc_dtype dtype, gc_error *error)
{
    gc_path_query query = cmd_paths_query(&job->paths, dtype);
    for (size_t i = 0; i < peaks->count; i++) {
        const gc_peak *peak = &peaks->items[i];
        query.path.sparse = peak->path.sparse;
        if (!job->wanted[peak->path.sparse] || !gc_path_matches(peak->path, query))
            continue;
        if (cmd_explain_next(call))
            cmd_explain_peak(call, gpu, peak);
        call->answer.is_minor_row =
            peak != gc_peaks_find(peaks, query) || has_bf16_twin(peaks, peak);
        if (!job->paired)
            GC_TRY(write_peak(call, gpu, peak, error));
        else if (!peak->path.sparse)
            GC_TRY(write_pair(call, gpu, peaks, peak, error));
    }
    return GC_OK;
}

static gc_status write_gpu(cmd_call *call, peak_job *job, const gc_gpu *gpu, gc_error *error)
{
    cmd_choices choices;
    GC_TRY(cmd_choose_peaks(&job->paths, gpu, &job->skips, &choices, error));
    gc_peaks peaks;
    gc_peaks_of(gpu, &peaks);
    for (size_t i = 0; i < choices.count; i++)
        GC_TRY(write_type(call, job, gpu, &peaks, choices.peaks[i].path.dtype, error));
    return GC_OK;
}

/* One row a GPU, where a row for each path would fill many screens. */
static gc_status write_overview(cmd_call *call, cmd_gpus gpus, gc_error *error)
{
    static const gc_dtype dtypes[] = {GC_FP64, GC_FP32, GC_FP16, GC_BF16, GC_FP8, GC_FP4, GC_INT8};
    row_column *overview = gc_arena_alloc(&call->arena, (1 + GC_COUNT(dtypes)) * sizeof *overview);
    GC_NEED_MEMORY(overview, error);
    overview[0] = columns[0];
    for (size_t i = 0; i < GC_COUNT(dtypes); i++)
        overview[1 + i] = (row_column){
            .name = gc_dtype_name(dtypes[i]), .heading = gc_dtype_name(dtypes[i]), .decimals = 1};
    GC_TRY(cmd_start_rows_with(call, overview, 1 + GC_COUNT(dtypes), error));
    for (size_t each = 0; each < gpus.count; each++) {
        const gc_gpu *gpu = gpus.items[each];
        row_cell cells[1 + GC_COUNT(dtypes)] = {cmd_gpu_cell(call, gpu)};
        gc_peaks peaks;
        gc_peaks_of(gpu, &peaks);
        for (size_t i = 0; i < GC_COUNT(dtypes); i++) {
            const gc_peak *peak = gc_peaks_find(&peaks, (gc_path_query){.path.dtype = dtypes[i]});
            cells[1 + i] = cell_real(peak ? peak->tflops * cmd_gpu_multiple(call, gpu) : NAN);
        }
        GC_TRY(cmd_row(call, cells, error));
    }
    CMD_REMARK(call, "Dense TFLOPS (TOPS for int8) at the rated clocks, on the faster engine and "
                     "with the widest accumulator. A dash means absent or not known. For every "
                     "path and its evidence, name a GPU or a --dtype.");
    return GC_OK;
}

static bool wants_overview(const cmd_call *call, cmd_gpus gpus)
{
    static const cmd_option details[] = {OPTION_DTYPE, OPTION_ENGINE, OPTION_ACC, OPTION_SPARSE,
                                         OPTION_EXPLAIN};
    for (size_t i = 0; i < GC_COUNT(details); i++)
        if (cmd_value(call, details[i]))
            return false;
    return cmd_wants_prose(call) && gpus.count > MOST_GPUS_IN_FULL;
}

static gc_status run_peak(cmd_call *call, gc_error *error)
{
    peak_job job = {.wanted = {!cmd_value(call, OPTION_SPARSE), !cmd_value(call, OPTION_DENSE)}};
    GC_TRY(cmd_read_paths(call, &job.paths, error));
    cmd_gpus gpus;
    GC_TRY(call->arguments.word_count ? cmd_require_gpus(call, &gpus, error)
                                      : cmd_select_gpus(call, CMD_TEXTS("all"), 1, &gpus, error));
    cmd_remark_on_systems(call, gpus);
    if (cmd_wants_plot(call))
        GC_TRY(cmd_plot_peaks(call, gpus, &job.paths, error));
    if (wants_overview(call, gpus))
        return write_overview(call, gpus, error);
    job.paired = cmd_wants_prose(call) && job.wanted[0] && job.wanted[1];
    GC_TRY(job.paired ? cmd_start_rows_with(call, paired_columns, GC_COUNT(paired_columns), error)
                      : cmd_start_rows(call, error));
    CMD_REMARK(call, "Upper bounds at the rated clocks; TOPS for integer types.%s",
               job.wanted[1] ? " Sparse needs weights pruned 2:4, so ordinary work is dense." : "");
    for (size_t i = 0; i < gpus.count; i++)
        GC_TRY(write_gpu(call, &job, gpus.items[i], error));
    if (gpus.count == 1 && gc_gpu_knows(gpus.items[0], GC_FIELD_NOTE))
        CMD_REMARK(call, "%s", gc_gpu_text(gpus.items[0], GC_FIELD_NOTE));
    return cmd_skips_finish(call, &job.skips, error);
}

const cmd_command cmd_peak_command = {
    .name = "peak",
    .summary = "peak TFLOPS by type, engine and accumulator, dense and sparse",
    .usage = CMD_TEXTS("[GPU...] [--dtype TYPES]"),
    .paragraphs =
        CMD_TEXTS("Derives each peak as SMs x sub-cores x MAC per clock x 2 x clock. There is a "
                  "row for every combination, dense and sparse; a type's first row is what other "
                  "commands mean by that type. No GPU means all."),
    .examples =
        CMD_TEXTS("peak h100-sxm", "peak h100-sxm --dtype bf16 --explain", "peak dgx-h100 --total",
                  "peak --dtype fp8 --dense --where 'tflops>1000' --sort -tflops",
                  "peak h100-sxm h100-sxm@boost_mhz=1410 --dtype bf16"),
    .options = CMD_OPTIONS({OPTION_DTYPE, NULL}, {OPTION_ENGINE, "only vector or only tensor"},
                           {OPTION_ACC, "only this accumulator"}, {OPTION_DENSE, NULL},
                           {OPTION_SPARSE, "only rates with 2:4 sparsity"}, {OPTION_TOTAL, NULL},
                           {OPTION_PLOT, NULL}, {OPTION_SVG, NULL}),
    CMD_COLUMNS(columns),
    .answer = {"sparse=no,dtype=bf16|fp16,dtype=fp32", "-tflops",
               .cases =
                   CMD_CASES({NULL, "{gpu} peaks at {tflops} {rate_unit} in {sparse} {dtype}"})},
    .run = run_peak,
};
