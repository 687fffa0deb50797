#include "command/paths.h"

#include "base/name.h"

#include <stdio.h>
#include <string.h>

const char *const cmd_sparsity_words[2] = {"dense", "sparse"};

static gc_status read_dtypes(cmd_call *call, const char *list, cmd_paths *paths, gc_error *error)
{
    char *rest = gc_arena_copy(&call->arena, list);
    GC_NEED_MEMORY(rest, error);
    bool seen[GC_DTYPE_COUNT] = {false};
    while (rest) {
        gc_dtype dtype;
        GC_TRY(gc_dtype_parse(strsep(&rest, ","), &dtype, error));
        if (!seen[dtype])
            paths->dtypes[paths->dtype_count++] = dtype;
        seen[dtype] = true;
    }
    return GC_OK;
}

gc_status cmd_read_paths(cmd_call *call, cmd_paths *paths, gc_error *error)
{
    const char *dtypes = cmd_value(call, OPTION_DTYPE);
    const char *engine = cmd_value(call, OPTION_ENGINE);
    const char *accumulator = cmd_value(call, OPTION_ACC);
    *paths = (cmd_paths){
        .query = {.path.sparse = cmd_value(call, OPTION_SPARSE) != NULL,
                  .has_engine = engine != NULL,
                  .has_accumulator = accumulator != NULL},
        .dtypes_named = dtypes && !gc_name_equal(dtypes, "all"),
    };
    if (paths->query.path.sparse && cmd_value(call, OPTION_DENSE))
        return GC_FAIL(error, GC_ERR_INPUT, "--sparse and --dense exclude each other");
    if (engine)
        GC_TRY(gc_engine_parse(engine, &paths->query.path.engine, error));
    if (accumulator)
        GC_TRY(gc_dtype_parse(accumulator, &paths->query.path.accumulator, error));
    if (paths->dtypes_named)
        return read_dtypes(call, dtypes, paths, error);
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++)
        paths->dtypes[paths->dtype_count++] = dtype;
    return GC_OK;
}

gc_path_query cmd_paths_query(const cmd_paths *paths, gc_dtype dtype)
{
    gc_path_query query = paths->query;
    query.path.dtype = dtype;
    return query;
}

gc_status cmd_choose_peaks(const cmd_paths *paths, const gc_gpu *gpu, cmd_skips *skips,
                           cmd_choices *choices, gc_error *error)
{
    choices->count = 0;
    for (size_t i = 0; i < paths->dtype_count; i++) {
        const gc_status status = gc_peak_select(gpu, cmd_paths_query(paths, paths->dtypes[i]),
                                                &choices->peaks[choices->count], error);
        choices->count += status == GC_OK;
        if (status == GC_OK || paths->dtypes_named)
            GC_TRY(cmd_skips_record(skips, status, error));
    }
    if (choices->count || paths->dtypes_named)
        return GC_OK;
    return cmd_skips_record(skips,
                            GC_FAIL(error, GC_ERR_UNSUPPORTED,
                                    "%s has no known path that fits --engine, --acc and --sparse",
                                    gpu->id),
                            error);
}

cmd_phrase cmd_path_text(gc_path path)
{
    cmd_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %s, %s accumulator, %s",
             gc_dtype_name(path.dtype), gc_engine_name(path.engine),
             gc_dtype_name(path.accumulator), path.sparse ? "2:4 sparse" : "dense");
    return phrase;
}

void cmd_path_cells(gc_path path, row_cell cells[4])
{
    cells[0] = cell_text(gc_dtype_name(path.dtype));
    cells[1] = cell_text(gc_engine_name(path.engine));
    cells[2] = cell_text(gc_dtype_name(path.accumulator));
    cells[3] = cell_flag(path.sparse);
}
