#include "command/gemm/gemm.h"

#include "base/name.h"

enum { MOST_STAGES = 64 };

static gc_status read_tile(char *text, gc_tile_choice *choice, gc_error *error)
{
    const cmd_number_rule rule = {"--tile", CMD_WHOLE, GC_LARGEST_TILE_SIDE};
    int64_t *const sides[] = {&choice->tile.m, &choice->tile.n, &choice->k};
    size_t count = 1;
    for (const char *at = text; (at = strpbrk(at, "xX")) != NULL; at++)
        count++;
    if (count < 2 || count > GC_COUNT(sides))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--tile: '%.60s' is not TMxTN or TMxTNxTK, such as 128x256x64", text);
    for (size_t i = 0; i < count; i++) {
        double side;
        GC_TRY(cmd_parse_number(strsep(&text, "xX"), rule, &side, error));
        *sides[i] = (int64_t)side;
    }
    return GC_OK;
}

/* Those that Triton's tuners try. */
static size_t list_usual_tiles(gc_tile_choice *tiles)
{
    size_t count = 0;
    for (int64_t m = 256; m >= 16; m /= 2)
        for (int64_t n = 256; n >= 16; n /= 2)
            for (int64_t k = 64; k >= 32; k /= 2)
                tiles[count++] = (gc_tile_choice){{m, n}, .k = k};
    return count;
}

static gc_status read_tiles(cmd_call *call, gemm_job *job, gc_error *error)
{
    gc_tile_choice *tiles = gc_arena_alloc(&call->arena, GEMM_MOST_TILES * sizeof *tiles);
    char *rest = gc_arena_copy(&call->arena, cmd_value_or(call, OPTION_TILE, ""));
    GC_NEED_MEMORY(tiles && rest, error);
    job->tiles = tiles;
    job->tries_all_tiles = gc_name_equal(rest, "all");
    job->tile_count = job->tries_all_tiles ? list_usual_tiles(tiles) : !rest[0];
    for (rest = job->tile_count ? NULL : rest; rest; job->tile_count++) {
        if (job->tile_count == GEMM_MOST_TILES)
            return GC_FAIL(error, GC_ERR_LIMIT, "--tile takes at most %d tiles", GEMM_MOST_TILES);
        GC_TRY(read_tile(strsep(&rest, ","), &tiles[job->tile_count], error));
    }
    for (size_t i = 0; i < job->tile_count; i++) {
        GC_TRY(
            cmd_whole_option(call, OPTION_STAGES, CMD_WHOLE, MOST_STAGES, &tiles[i].stages, error));
        if (!tiles[i].k && (tiles[i].stages || tiles[0].k))
            return GC_FAIL(error, GC_ERR_INPUT,
                           "with --stages, or beside such tiles, each tile needs three sides, as "
                           "in --tile 128x256x64");
    }
    job->choices.forced = tiles[0];
    return GC_OK;
}

static gc_status read_formats(cmd_call *call, gemm_job *job, gc_error *error)
{
    char *rest = gc_arena_copy(&call->arena, cmd_value(call, OPTION_DTYPE));
    gc_weight_format *weights = gc_arena_alloc(&call->arena, sizeof *weights);
    GC_NEED_MEMORY(rest && weights, error);
    bool seen[GC_DTYPE_COUNT] = {false};
    while (rest && job->paths.dtypes_named) {
        const char *name = strsep(&rest, ",");
        gc_dtype dtype;
        GC_TRY(gc_dtype_parse(name, &dtype, error));
        if (!seen[dtype])
            job->formats[dtype] = gc_block_format_named(name);
        else if (job->formats[dtype] != gc_block_format_named(name))
            CMD_NOTE(call, "left out: %s, since a list takes one format of each type", name);
        seen[dtype] = true;
    }
    if (!cmd_value(call, OPTION_WEIGHT_DTYPE))
        return GC_OK;
    job->usual.b_format = weights;
    return gc_weight_format_parse(cmd_value(call, OPTION_WEIGHT_DTYPE), weights, error);
}

void gemm_settle_formats(const gemm_job *job, gc_dtype dtype, gc_gemm_shape *shape)
{
    shape->a_format = shape->a_format ? shape->a_format : job->formats[dtype];
    shape->b_format = shape->b_format ? shape->b_format : shape->a_format;
}

gc_status gemm_read_options(cmd_call *call, gemm_job *job, gc_error *error)
{
    GC_TRY(
        gc_timing_parse(cmd_value_or(call, OPTION_TIMING, "kernel"), &job->targets->timing, error));
    GC_TRY(cmd_read_calibration(call, cmd_value(call, OPTION_SHAPES) ? (cmd_gpus){0} : job->gpus,
                                false, error));
    job->assumes_dtype = !cmd_value(call, OPTION_DTYPE);
    if (job->assumes_dtype)
        call->arguments.values[OPTION_DTYPE] = gc_dtype_name(GC_BF16);
    GC_TRY(cmd_read_paths(call, &job->paths, error));
    job->targets->query = job->paths.query;
    GC_TRY(read_formats(call, job, error));
    GC_TRY(cmd_parse_sweep(cmd_value_or(call, OPTION_BATCH, "1"),
                           (cmd_number_rule){"--batch", CMD_WHOLE, (double)GC_LARGEST_GEMM_SIZE},
                           &call->arena, &job->batches, error));
    job->usual.batch = (int64_t)cmd_sweep_value(&job->batches, 0);
    job->usual.has_bias = cmd_value(call, OPTION_BIAS);
    GC_TRY(gc_layout_parse(cmd_value_or(call, OPTION_LAYOUT, "nt"), &job->usual.layout, error));
    job->choices =
        (gc_gemm_choices){.blocks_per_sm = 1, .suggests = cmd_value(call, OPTION_SUGGEST)};
    GC_TRY(cmd_whole_option(call, OPTION_BLOCKS_PER_SM, CMD_WHOLE, GC_MOST_BLOCKS_PER_SM,
                            &job->choices.blocks_per_sm, error));
    GC_TRY(read_tiles(call, job, error));
    return gemm_choose_columns(job, error);
}
