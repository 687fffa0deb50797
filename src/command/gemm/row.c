#include "command/gemm/gemm.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>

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
    {"quantized_us",
     "the floor for this tile: padding, idle SMs and loads through shared memory are paid for",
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
    {"bytes",
     "each matrix moved once, with its scales; fp8 and narrower write bf16, integers int32",
     .role = ROLE_OPTIONAL},
    {"full_m_below", "the nearest m at or below that fills its tiles and the last wave",
     .role = ROLE_OPTIONAL},
    {"full_m_above", "the same, at or above", .role = ROLE_OPTIONAL},
    {"full_n_below", "the nearest such n at or below", .role = ROLE_OPTIONAL},
    {"full_n_above", "the same, at or above", .role = ROLE_OPTIONAL},
    {"error_band_pct",
     "9 in 10 unseen shapes were within this; where this GPU was not timed, on GPUs left out of "
     "the fit",
     NULL, ROLE_OPTIONAL, 1, NULL},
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
    {"load_clock_mhz", "the clock that the power limit leaves", .role = ROLE_OPTIONAL},
    {"kernel_family", "of the kernels that the prediction uses; see gpucalc-gemm(7)",
     .role = ROLE_OPTIONAL},
    {"weight_dtype", "B's format, where it has scales or is narrower", "weights",
     .role = ROLE_CONTEXT},
    {"bias", "yes if one is added as C is stored", .role = ROLE_OPTIONAL},
    {"groups", "with --grouped, in the row of the total: the products that it holds", "total\nof",
     .role = ROLE_ESSENTIAL},
    {"tile_rank", "among several tiles, the fastest first", "rank", .role = ROLE_KEY},
    {"tile_k", "with a tile of three sides: its step along k", .heading = "tile\nk"},
    {"stages", "steps that it holds in shared memory", "stages", .role = ROLE_SHARED},
    {"tile_us", "about the time of a kernel with that tile", "own\ntile us", .decimals = 1},
    {"shared_bytes", "of one block", "shared\nbytes", .role = ROLE_DETAIL},
    {"threads", "of one block", .role = ROLE_OPTIONAL},
    {"registers", "that a thread needs for its sums alone", "regs", .role = ROLE_DETAIL},
    {"resident_blocks", "that fit in an SM", .role = ROLE_OPTIONAL},
    {"l2_bytes", "with a forced tile: what all its blocks load and store", .role = ROLE_OPTIONAL},
};

/* A ranking of tiles leads with the tiles, and leaves out what they all share. */
gc_status gemm_choose_columns(gemm_job *job, gc_error *error)
{
    row_column *columns = gc_arena_alloc(&job->call->arena, sizeof gemm_columns);
    GC_NEED_MEMORY(columns, error);
    job->columns = memcpy(columns, gemm_columns, sizeof gemm_columns);
    for (size_t i = 0; i < GEMM_COLUMN_COUNT && (job->tile_count > 1 || job->tiles[0].k); i++) {
        const char *name = columns[i].name;
        if (strcmp(name, "tile_m") == 0 || strcmp(name, "tile_n") == 0)
            columns[i].role = ROLE_KEY;
        else if (strncmp(name, "predicted", strlen("predicted")) == 0 ||
                 strcmp(name, "floor_us") == 0 || strcmp(name, "bound") == 0)
            columns[i].role = ROLE_SHARED;
    }
    return GC_OK;
}

static gc_status write_cells(const gemm_job *job, const row_cell *cells, cmd_listed_times times,
                             gc_error *error)
{
    return job->listing ? cmd_listing_add(job->listing, cells, times, error)
                        : cmd_row(job->call, cells, error);
}

static gc_status write_answer(const gemm_job *job, const gc_gemm_answer *answer, int64_t rank,
                              cmd_listed_times times, gc_error *error)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_waves *waves = &answer->waves;
    const gc_roofline *roofline = &answer->target->roofline;
    const gc_path path = roofline->peak.path;
    const gc_prediction *prediction = &answer->prediction;
    const gc_suggestion *padded = &answer->suggestions[GC_SUGGEST_PADDED];
    const gc_suggestion *suggestion =
        padded->found ? padded : &answer->suggestions[GC_SUGGEST_TRIMMED];
    const gc_full_sizes full_m =
        shape->groups.count ? (gc_full_sizes){0, 0} : gc_full_sizes_of_m(shape, waves);
    const gc_tile_cost *cost = &answer->tile_cost;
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
        cell_real(answer->tile_bound.time_us),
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
        cell_text(gc_timing_name(answer->target->timing)),
        cell_text(answer->basis),
        cell_unless_zero(suggestion->shape.m),
        cell_unless_zero(suggestion->shape.n),
        cell_unless_zero(suggestion->shape.k),
        cell_real(suggestion->found ? 100 * suggestion->saved_share : NAN),
        cell_text(gc_engine_name(path.engine)),
        cell_text(gc_dtype_name(path.accumulator)),
        cell_flag(path.sparse),
        cell_text(gc_grade_name(roofline->evidence)),
        cell_unless_zero((int64_t)(prediction->clock_mhz + 0.5)),
        cell_text(prediction->kernel.split ? gc_kernels_name(prediction->kernels) : ""),
        cell_text(shape->b_format ? shape->b_format->name : ""),
        cell_flag(shape->has_bias),
        cell_unless_zero((int64_t)shape->groups.count),
        cell_unless_zero(rank),
        cell_unless_zero(answer->forced.k),
        cell_unless_zero(cost->stages),
        cell_real(cost->time_us),
        cell_unless_zero(cost->shared_bytes),
        cell_unless_zero(cost->threads),
        cell_unless_zero(cost->registers),
        cell_unless_zero(cost->resident_blocks),
        cell_real(answer->forced.tile.m ? gemm_l2_bytes(answer) : NAN),
    };
    gemm_explain(job, answer);
    gemm_remark_on_shape(job, answer);
    times.flops = (double)answer->floor.flops;
    times.work = times.flops / GC_GIGA;
    times.floor_us = answer->floor.floor_us;
    times.predicted_us = prediction->time_us;
    return write_cells(job, row, times, error);
}

static gc_status write_empty_group(const gemm_job *job, const gc_target *target,
                                   const gc_gemm_shape *shape, int64_t line, gc_error *error)
{
    enum { FLOPS_COLUMN = 21 }; /* which bytes follows */
    const row_cell cells[GEMM_COLUMN_COUNT] = {cell_text(target->gpu->id),
                                               cell_text(gc_dtype_name(target->machine.path.dtype)),
                                               cell_whole(shape->batch),
                                               cell_whole(0),
                                               cell_whole(shape->n),
                                               cell_whole(shape->k),
                                               cell_text(gc_layout_name(shape->layout)),
                                               cell_real(0),
                                               cell_text(""),
                                               cell_real(0),
                                               [FLOPS_COLUMN] = cell_whole(0),
                                               cell_whole(0)};
    return write_cells(job, cells, (cmd_listed_times){NAN, NAN, NAN, NAN, NAN, line}, error);
}

static double tile_time_us(const gc_gemm_answer *answer)
{
    return answer->forced.k ? answer->tile_cost.time_us : answer->tile_bound.time_us;
}

static int compare_tiles(const void *left, const void *right)
{
    const gc_gemm_answer *a = left;
    const gc_gemm_answer *b = right;
    const double lead = tile_time_us(a) != tile_time_us(b) ? tile_time_us(a) - tile_time_us(b)
                                                           : gemm_l2_bytes(a) - gemm_l2_bytes(b);
    return (lead > 0) - (lead < 0);
}

static gc_status write_ranking(const gemm_job *job, const gc_target *target, gc_gemm_shape shape,
                               cmd_listed_times times, gc_error *error)
{
    GC_SCOPED_BUFFER(answers);
    gc_gemm_choices choices = job->choices;
    for (size_t i = 0; i < job->tile_count; i++) {
        gc_gemm_answer answer;
        choices.forced = job->tiles[i];
        const gc_status status = gc_gemm_answer_of(target, shape, choices, &answer, error);
        if (status == GC_OK)
            gc_buffer_add(&answers, &answer, sizeof answer);
        else if (status != GC_ERR_UNSUPPORTED || (i + 1 == job->tile_count && !answers.size))
            return status;
        else if (!job->tries_all_tiles)
            CMD_CAVEAT(job->call, "Left out: %s.", error->message);
    }
    GC_NEED_MEMORY(!answers.failed, error);
    const size_t count = GC_ITEM_COUNT(answers, gc_gemm_answer);
    qsort(answers.bytes, count, sizeof(gc_gemm_answer), compare_tiles);
    for (size_t i = 0; i < count; i++)
        GC_TRY(
            write_answer(job, &GC_ITEMS(answers, gc_gemm_answer)[i], (int64_t)i + 1, times, error));
    return GC_OK;
}

gc_status gemm_write_rows(const gemm_job *job, const gc_target *target, gc_gemm_shape shape,
                          cmd_listed_times times, gc_error *error)
{
    if (!shape.m)
        return write_empty_group(job, target, &shape, times.line, error);
    if (job->tile_count > 1)
        return write_ranking(job, target, shape, times, error);
    gc_gemm_answer answer;
    GC_TRY(gc_gemm_answer_of(target, shape, job->choices, &answer, error));
    return write_answer(job, &answer, 0, times, error);
}

void gemm_remark_on_shape(const gemm_job *job, const gc_gemm_answer *answer)
{
    enum { FP8_MULTIPLE = 16, REMARKED_NARROW = 4, REMARKED_GROUPS = 8 };
    const gc_gemm_shape *shape = &answer->shape;
    const gc_path path = answer->target->machine.path;
    if (shape->b_format && shape->b_format->dtype != path.dtype &&
        !(*job->remarked & REMARKED_NARROW)) {
        *job->remarked |= REMARKED_NARROW;
        CMD_CAVEAT(job->call,
                   "Narrow weights are taken to be widened at no cost, as the best kernels nearly "
                   "do; PyTorch's own int4 kernel is slower. No timings back this.");
    }
    if (shape->groups.count && !(*job->remarked & REMARKED_GROUPS)) {
        *job->remarked |= REMARKED_GROUPS;
        CMD_CAVEAT(job->call, "A total is one launch of PyTorch's grouped kernel, which beats "
                              "separate calls on many small experts, but not on a few large ones.");
    }
    const bool is_ragged = shape->k % FP8_MULTIPLE || shape->n % FP8_MULTIPLE;
    if (path.dtype == GC_FP8 && (is_ragged || shape->layout != GC_LAYOUT_NT) &&
        !(*job->remarked >> is_ragged & 1) &&
        strcmp(gc_gpu_text(answer->target->gpu, GC_FIELD_VENDOR), "NVIDIA") == 0) {
        *job->remarked |= 1U << is_ragged;
        CMD_CAVEAT(job->call,
                   "cuBLASLt, as PyTorch calls it, would refuse fp8 with n = %" PRId64
                   ", k = %" PRId64
                   " and layout %s: it needs %s. The time is that of a kernel that takes it.",
                   shape->n, shape->k, gc_layout_name(shape->layout),
                   is_ragged ? "n and k to be multiples of 16" : "the layout nt");
    }
}

void gemm_remark_on_table(const gemm_job *job)
{
    const gc_path_query *query = &job->paths.query;
    const bool in_table = cmd_is_table(job->call);
    CMD_REMARK(
        job->call,
        "%s is a library's %s time. The other times are lower bounds at the %s peak of "
        "the %s engine, with the %s accumulator and the "
        "rated clock. The floor ignores tiles; %s pays for padding and idle SMs.%s",
        in_table ? "'About'" : "predicted_us", gc_timing_name(job->targets->timing),
        query->path.sparse ? "2:4 sparse" : "dense",
        query->has_engine ? gc_engine_name(query->path.engine) : "fastest",
        query->has_accumulator ? gc_dtype_name(query->path.accumulator) : "widest",
        in_table ? "'with tile'" : "quantized_us",
        job->choices.forced.k ? " A tile's own time, tile_us, is an estimate, and decides its rank."
        : job->choices.forced.tile.m ? ""
                                     : " A tile is chosen for each shape; --tile fixes one.");
}
