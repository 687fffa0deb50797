#include "command/gemm/gemm.h"

const row_column gemm_columns[GEMM_COLUMN_COUNT] = {
    {CMD_GPU_COLUMN},
    {CMD_DTYPE_COLUMN(ROLE_CONTEXT)},
    {"batch", "independent products", "batch", .role = ROLE_CONTEXT},
    {"m", "rows of A and C", "m", .role = ROLE_CONTEXT},
    {"n", "columns of B and C", "n", .role = ROLE_CONTEXT},
    {"k", "the summed dimension", "k", .role = ROLE_CONTEXT},
    {"layout", "A then B: n as written, t transposed", "lay\nout", .role = ROLE_CONTEXT},
    {"predicted_us", "the time that a library such as cuBLAS takes", "about\nus", .decimals = 1},
    {"predicted_tflops", "the rate that this achieves", "about\nTFLOPS", ROLE_OPTIONAL, 1, NULL},
    {"floor_us", "the plain roofline: a lower bound on time, with no quantization", "floor\nus",
     .decimals = 1},
    {"bound", "compute or memory", .heading = "bound"},
    {"quantized_us", "the floor for this tile, with padding and idle slots paid for",
     "with\ntile us", ROLE_DETAIL, 1, NULL},
    {"tile_m", "rows of the forced or textbook tile", "tile\nm", .role = ROLE_DETAIL},
    {"tile_n", "columns of a tile", "tile\nn", .role = ROLE_DETAIL},
    {"tiles", "in the whole batch", "tiles", .role = ROLE_OPTIONAL},
    {"waves", "rounds of SMs x blocks per SM tiles", "waves", .role = ROLE_DETAIL},
    {"tile_efficiency_pct", "the share of the tiles' area that is not padding", "tile\neff %",
     ROLE_DETAIL, 1, NULL},
    {"wave_efficiency_pct", "the share of the waves' slots that hold a tile", "wave\neff %",
     ROLE_DETAIL, 1, NULL},
    {"last_wave_pct", "how full the last wave is", NULL, ROLE_OPTIONAL, 1, NULL},
    {"misaligned", "contiguous dimensions that are no multiple of 16 bytes",
     .heading = "mis-\naligned"},
    {"intensity", "FLOP per byte", NULL, ROLE_OPTIONAL, 1, NULL},
    {"flops", "2 x batch x m x n x k", .role = ROLE_OPTIONAL},
    {"bytes", "each matrix moved once; fp8 and narrower write bf16, integers int32",
     .role = ROLE_OPTIONAL},
    {"full_m_below", "the nearest m at or below that fills its tiles and the last wave",
     .role = ROLE_OPTIONAL},
    {"full_m_above", "the same, at or above", .role = ROLE_OPTIONAL},
    {"full_n_below", "the nearest such n at or below", .role = ROLE_OPTIONAL},
    {"full_n_above", "the same, at or above", .role = ROLE_OPTIONAL},
    {"error_band_pct",
     "9 in 10 shapes left out of the fit were within this, on the GPU that was timed", NULL,
     ROLE_OPTIONAL, 1, NULL},
    {"kernel_tile_m", "rows of the tile that the prediction uses", .role = ROLE_OPTIONAL},
    {"kernel_tile_n", "its columns", .role = ROLE_OPTIONAL},
    {"split_k", "the parts that it splits k into", .role = ROLE_OPTIONAL},
    {"timing", "kernel, graph, eager or sustained", .role = ROLE_OPTIONAL},
    {"basis",
     "whose timings the constants come from: this gpu, its architecture, or none (generic)",
     "basis", .role = ROLE_SHARED},
    {"suggested_m", "with --suggest, a faster shape nearby: padded if that helps, or else trimmed",
     .heading = "try\nm"},
    {"suggested_n", "likewise", .heading = "try\nn"},
    {"suggested_k", "likewise", .heading = "try\nk"},
    {"suggested_gain_pct", "the share of the time that it saves", "saves\n%", .decimals = 1},
    {"engine", .help = "vector (CUDA cores) or tensor"},
    {"accumulator", .help = "the type that sums are kept in"},
    {"sparse", "yes if the rate needs 2:4 sparsity", .flag_words = cmd_sparsity_words},
    {CMD_EVIDENCE_COLUMN(NULL)},
};

void gemm_fill_cells(const gemm_job *job, const gc_gemm_answer *answer,
                     row_cell cells[GEMM_COLUMN_COUNT])
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_waves *waves = &answer->waves;
    const gc_roofline *roofline = &answer->target->roofline;
    const gc_path path = roofline->peak.path;
    const gc_prediction *prediction = &answer->prediction;
    const gc_suggestion *padded = &answer->suggestions[GC_SUGGEST_PADDED];
    const gc_suggestion *suggestion =
        padded->found ? padded : &answer->suggestions[GC_SUGGEST_TRIMMED];
    const gc_full_sizes full_m = gc_full_sizes_of_m(shape, waves);
    const gc_full_sizes full_n = gc_full_sizes_of_n(shape, waves);
    const row_cell row[GEMM_COLUMN_COUNT] = {
        cell_text(answer->target->gpu->id),
        cell_text(gc_dtype_name(path.dtype)),
        cell_whole(shape->batch),
        cell_whole(shape->m),
        cell_whole(shape->n),
        cell_whole(shape->k),
        cell_text(gc_layout_name(shape->layout)),
        cell_real(prediction->time_us),
        cell_real(gc_gemm_tflops(&answer->floor, prediction->time_us)),
        cell_real(answer->floor.floor_us),
        cell_text(gc_bound_name(answer->floor.bound)),
        cell_real(answer->quantized_us),
        cell_whole(waves->tile.m),
        cell_whole(waves->tile.n),
        cell_whole(waves->tiles),
        cell_whole(waves->waves),
        cell_real(100 * waves->tile_efficiency),
        cell_real(100 * waves->wave_efficiency),
        cell_real(100 * waves->last_wave_share),
        cell_text(gc_gemm_misaligned_names(shape, answer->target->roofline.peak.path.dtype)),
        cell_real(answer->floor.flop_per_byte),
        cell_whole(answer->floor.flops),
        cell_whole(answer->floor.bytes),
        cell_unless_zero(full_m.below),
        cell_unless_zero(full_m.above),
        cell_unless_zero(full_n.below),
        cell_unless_zero(full_n.above),
        cell_real(answer->error_band_pct),
        cell_unless_zero(prediction->kernel.tile.m),
        cell_unless_zero(prediction->kernel.tile.n),
        cell_unless_zero(prediction->kernel.split),
        cell_text(gc_timing_name(job->timing)),
        cell_text(answer->basis),
        cell_unless_zero(suggestion->shape.m),
        cell_unless_zero(suggestion->shape.n),
        cell_unless_zero(suggestion->shape.k),
        cell_real(suggestion->found ? 100 * suggestion->saved_share : NAN),
        cell_text(gc_engine_name(path.engine)),
        cell_text(gc_dtype_name(path.accumulator)),
        cell_flag(path.sparse),
        cell_text(gc_grade_name(roofline->evidence)),
    };
    for (size_t i = 0; i < GEMM_COLUMN_COUNT; i++)
        cells[i] = row[i];
    gemm_explain(job, answer);
}

void gemm_remark_on_table(const gemm_job *job)
{
    const gc_path_query *query = &job->paths.query;
    const bool in_table = cmd_is_table(job->call);
    CMD_REMARK(job->call,
               "%s is a library's %s time. The other times are lower bounds at the %s peak of "
               "the %s engine, with the %s accumulator and the "
               "rated clock. The floor ignores tiles; %s pays for padding and idle SMs.%s",
               in_table ? "'About'" : "predicted_us", gc_timing_name(job->timing),
               query->path.sparse ? "2:4 sparse" : "dense",
               query->has_engine ? gc_engine_name(query->path.engine) : "fastest",
               query->has_accumulator ? gc_dtype_name(query->path.accumulator) : "widest",
               in_table ? "'with tile'" : "quantized_us",
               job->choices.tile.m ? "" : " A tile is chosen for each shape; --tile fixes one.");
}
