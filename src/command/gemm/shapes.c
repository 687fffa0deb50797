/* Sizes from a CSV file, streamed; its other columns are carried through. */
#include "command/gemm/targets.h"

#include "base/name.h"
#include "base/units.h"
#include "op/error_tally.h"

#include <inttypes.h>

static const row_column time_columns[] = {
    {"time_us", "", "your\ntime us", .decimals = 1},
    {"measured_tflops", "", "your\nTFLOPS", ROLE_OPTIONAL, 1, NULL},
    {"error_pct", "", "error\n%", .decimals = 1},
};

typedef struct {
    size_t column; /* in the file */
    gc_number_text number;
} carried_cell;

typedef struct {
    const gemm_job *job;
    gemm_target_cache cache;
    cmd_skips skips;
    carried_cell *carried;
    size_t carried_count;
    size_t own_count; /* the gemm columns, and any time_columns */
    row_cell *cells;
    int64_t rows_under_floor, first_line_under_floor;
    plot_series *floors, *predictions, *times;
    gc_error_tally errors;
} shapes_run;

/* A carried column gets a new name if it has none, or one that is taken. */
static const char *free_name(gc_arena *arena, gc_name_index *taken, const char *heading,
                             size_t column)
{
    const char *name = heading[0] ? gc_arena_copy(arena, heading)
                                  : gc_arena_printf(arena, "column_%zu", column + 1);
    if (name && gc_name_index_find(taken, name))
        name = gc_arena_printf(arena, "input_%s", name);
    while (name && gc_name_index_find(taken, name))
        name = gc_arena_printf(arena, "%s_%zu", name, column + 1);
    return name && gc_name_index_put(taken, name, taken) ? name : NULL;
}

static void warn_if_meant_as_input(const shapes_run *run, const char *heading)
{
    static const char *const instead[][2] = {
        {"batch_size", "call it batch"},
        {"batches", "call it batch"},
        {"b", "call it batch"},
        {"type", "call it dtype"},
        {"precision", "call it dtype"},
        {"data_type", "call it dtype"},
        {"device", "call it gpu"},
        {"sparse", "use --sparse"},
        {"accumulator", "use --acc"},
        {"engine", "use --engine"},
        {"tile", "use --tile"},
        {"tile_m", "use --tile"},
        {"blocks_per_sm", "use --blocks-per-sm"},
    };
    for (size_t i = 0; i < GC_COUNT(instead); i++)
        if (gc_name_equal(heading, instead[i][0]))
            CMD_NOTE(run->job->call, "column '%s' is only carried through; to apply it, %s",
                     heading, instead[i][1]);
}

static gc_status add_carried_columns(shapes_run *run, const gc_csv_table *table,
                                     row_column *columns, gc_name_index *taken, gc_error *error)
{
    for (size_t i = 0; i < run->own_count; i++)
        GC_NEED_MEMORY(gc_name_index_put(taken, columns[i].name, taken), error);
    for (size_t column = 0; column < gc_csv_column_count(table); column++) {
        if (gc_csv_column_field(table, column) != GC_CSV_ABSENT)
            continue;
        const char *name =
            free_name(&run->job->call->arena, taken, gc_csv_column_heading(table, column), column);
        GC_NEED_MEMORY(name, error);
        warn_if_meant_as_input(run, gc_csv_column_heading(table, column));
        /* A file's first column usually names the row. */
        columns[run->own_count + run->carried_count] = (row_column){
            .name = name, .heading = name, .role = column == 0 ? ROLE_ESSENTIAL : ROLE_OPTIONAL};
        run->carried[run->carried_count++].column = column;
    }
    return GC_OK;
}

static gc_status start_report(shapes_run *run, const gc_csv_table *table, gc_error *error)
{
    cmd_call *call = run->job->call;
    const size_t most = GEMM_COLUMN_COUNT + GC_COUNT(time_columns) + gc_csv_column_count(table);
    row_column *columns = gc_arena_alloc(&call->arena, most * sizeof *columns);
    run->cells = gc_arena_alloc(&call->arena, most * sizeof *run->cells);
    run->carried = gc_arena_alloc(&call->arena, most * sizeof *run->carried);
    GC_NEED_MEMORY(columns && run->cells && run->carried, error);
    for (; run->own_count < GEMM_COLUMN_COUNT; run->own_count++)
        columns[run->own_count] = gemm_columns[run->own_count];
    for (size_t i = 0; i < GC_COUNT(time_columns) && gc_csv_has_field(table, GC_SHAPE_TIME_US); i++)
        columns[run->own_count++] = time_columns[i];
    GC_SCOPED(gc_name_index_free) gc_name_index taken = {0};
    GC_TRY(add_carried_columns(run, table, columns, &taken, error));
    return cmd_start_rows_with(call, columns, run->own_count + run->carried_count, error);
}

static gc_status start_plot(shapes_run *run, const gc_csv_table *table, gc_error *error)
{
    plot_figure *plot = &run->job->call->plot;
    const cmd_gpus gpus = run->job->gpus;
    plot->title = gc_arena_printf(&run->job->call->arena, "GEMM time against work, for %s%s%s",
                                  basename(gc_csv_file_name(table)), gpus.count == 1 ? " on " : "",
                                  gpus.count == 1 ? gpus.items[0]->id : "");
    plot->x = (plot_axis){"GFLOP", true};
    plot->y = (plot_axis){"Time, us", true};
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 0, &run->floors, error));
    gc_buffer_add_text(&run->floors->label, "floor");
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 2, &run->predictions, error));
    gc_buffer_add_text(&run->predictions->label, "predicted");
    if (!gc_csv_has_field(table, GC_SHAPE_TIME_US))
        return GC_OK;
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 1, &run->times, error));
    gc_buffer_add_text(&run->times->label, "time_us of the file");
    return GC_OK;
}

static void carry_cells(shapes_run *run, gc_csv_table *table)
{
    for (size_t i = 0; i < run->carried_count; i++) {
        carried_cell *carried = &run->carried[i];
        run->cells[run->own_count + i] =
            gc_csv_column_number(table, carried->column, &carried->number)
                ? cell_numeral(carried->number.text)
                : cell_text(gc_csv_column_text(table, carried->column));
    }
}

static gc_status write_answer(shapes_run *run, const gc_gemm_answer *answer, double time_us,
                              int64_t line, gc_error *error)
{
    cmd_call *call = run->job->call;
    const double gflop = (double)answer->floor.flops / GC_GIGA;
    if (run->floors)
        GC_TRY(plot_add_point(&call->plot, run->floors, (plot_point){gflop, answer->floor.floor_us},
                              error));
    if (run->predictions)
        GC_TRY(plot_add_point(&call->plot, run->predictions,
                              (plot_point){gflop, answer->prediction.time_us}, error));
    if (run->times)
        GC_TRY(plot_add_point(&call->plot, run->times, (plot_point){gflop, time_us}, error));
    if (time_us < answer->floor.floor_us && !run->rows_under_floor++)
        run->first_line_under_floor = line;
    if (run->own_count > GEMM_COLUMN_COUNT) {
        run->cells[GEMM_COLUMN_COUNT] = cell_real(time_us);
        run->cells[GEMM_COLUMN_COUNT + 1] = cell_real(gc_gemm_tflops(&answer->floor, time_us));
        run->cells[GEMM_COLUMN_COUNT + 2] =
            cell_real(gc_error_tally_add(&run->errors, answer->prediction.time_us, time_us));
    }
    gemm_fill_cells(run->job, answer, run->cells);
    return cmd_row(call, run->cells, error);
}

static gc_status answer_row(gc_csv_table *table, void *context, gc_error *error)
{
    shapes_run *run = context;
    const gemm_job *job = run->job;
    gc_shapes_row row = gemm_usual_row(job);
    GC_TRY(gc_shapes_read_row(table, &row, error));
    const gc_dtype *dtypes = row.has_dtype ? &row.dtype : job->paths.dtypes;
    const size_t dtype_count = row.has_dtype ? 1 : job->paths.dtype_count;
    carry_cells(run, table);
    const char *named = gc_csv_text(table, GC_SHAPE_GPU);
    const size_t count = (named[0] ? 1 : job->gpus.count) * dtype_count;
    if (!count)
        return gc_csv_locate(table, GC_CSV_ABSENT,
                             GC_FAIL(error, GC_ERR_INPUT,
                                     "the row has no gpu cell, and the command line names no GPU"),
                             error);
    const size_t answered_before = run->skips.answered;
    for (size_t i = 0; i < count; i++) {
        const gc_gpu *gpu = named[0] ? NULL : job->gpus.items[i / dtype_count];
        const gc_gemm_target *target = NULL;
        gc_gemm_answer answer;
        gc_status status = gemm_target_find(&run->cache, job, gpu ? gpu->id : named, gpu,
                                            dtypes[i % dtype_count], &target, error);
        if (status == GC_OK)
            status = gc_gemm_answer_of(target, row.shape, job->choices, &answer, error);
        /* One of several GPUs may drop out, but every row of the file gets an answer. */
        const bool last_chance = i + 1 == count && run->skips.answered == answered_before;
        GC_TRY(gc_csv_locate(
            table, GC_CSV_ABSENT,
            last_chance && status != GC_OK ? status : cmd_skips_record(&run->skips, status, error),
            error));
        if (status == GC_OK)
            GC_TRY(write_answer(run, &answer, row.time_us, gc_csv_line(table), error));
    }
    return GC_OK;
}

static gc_status stream_shapes(shapes_run *run, gc_csv_table *table, gc_error *error)
{
    GC_TRY(start_report(run, table, error));
    if (run->job->gpus.count && gc_csv_has_field(table, GC_SHAPE_GPU))
        CMD_NOTE(run->job->call, "the GPU that you named counts only where the gpu cell is empty");
    if (cmd_wants_plot(run->job->call))
        GC_TRY(start_plot(run, table, error));
    gemm_remark_on_table(run->job);
    GC_TRY(gc_csv_each_row(table, answer_row, run, error));
    if (run->errors.count)
        cmd_note_once(run->job->call, GC_NOTE_FINDING,
                      "Absolute error of the prediction over %" PRId64
                      " row%s: median %.1f%%, mean %.1f%%.",
                      run->errors.count, run->errors.count == 1 ? "" : "s",
                      gc_error_tally_median_pct(&run->errors), run->errors.mean_pct);
    if (!run->skips.answered)
        CMD_NOTE(run->job->call, "%s has no rows under its header", gc_csv_file_name(table));
    if (run->rows_under_floor)
        CMD_NOTE(run->job->call,
                 "time_us is below floor_us in %" PRId64 " of the rows, first on line %" PRId64
                 ": a warm cache, a higher clock, or another GPU, type or unit",
                 run->rows_under_floor, run->first_line_under_floor);
    return cmd_skips_finish(run->job->call, &run->skips, error);
}

gc_status gemm_run_shapes(const gemm_job *job, const char *path, gc_error *error)
{
    if (job->batches.count > 1)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "with --shapes, --batch takes one number; a batch column can vary it");
    GC_SCOPED_TABLE(table);
    gc_source source = cmd_source(job->call, path);
    /* CSV with all rows and columns carries the file's own through, so it may replace the file. */
    if (job->call->view.format == FORMAT_CSV && !job->call->view.columns &&
        !job->call->view.where && !strcasestr(path, ".xlsx"))
        source.output_path = NULL;
    GC_TRY(gc_shapes_open(source, &table, error));
    shapes_run run = {.job = job};
    const gc_status status = stream_shapes(&run, table, error);
    gemm_target_cache_free(&run.cache);
    return status;
}
