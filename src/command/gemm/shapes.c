/* Sizes from a file, streamed. */
#include "command/gemm/gemm.h"

#include "op/gemm/shapes_file.h"

#include <inttypes.h>

static const cmd_column_hint hints[] = {
    {"b", "call it batch"},
    {"a_type|input_type|in_dtype", "call it dtype"},
    {"transa|transb|transposea|transposeb|transpose|trans", "give the layout as nn, nt, tn or tt"},
    {"sparse|sparsity", "use --sparse"},
    {"accumulator|acc", "use --acc"},
    {"engine", "use --engine"},
    {"tile|tile_m|block_m", "use --tile"},
    {"blocks_per_sm", "use --blocks-per-sm"},
    {"bias", "use --bias"},
    {"weight_dtype|w_dtype|b_type", "use --weight-dtype"},
    {"groups|experts|num_groups", "call it batch, or use --grouped with a row for each"},
    {NULL, NULL},
};

typedef struct {
    gemm_job *job;
    gc_shapes_file file;
    cmd_listing listing;
    /* With --grouped, the rows since the last total */
    gc_shapes_row group;
    gc_buffer group_gpu, group_rows;
    int64_t first_unread_line, first_untyped_line; /* or 0 */
} shapes_run;

static gc_status answer_on_each(shapes_run *run, gc_shapes_row row, int64_t line, gc_error *error)
{
    const gemm_job *job = run->job;
    const gc_dtype *dtypes = row.has_dtype ? &row.dtype : job->paths.dtypes;
    const size_t dtype_count = row.has_dtype ? 1 : job->paths.dtype_count;
    const size_t count = (row.gpu[0] ? 1 : job->gpus.count) * dtype_count;
    if (!count)
        return GC_FAIL(error, GC_ERR_INPUT, "%s, and the command line names no GPU",
                       run->file.table ? "the row has no gpu cell"
                                       : "a log does not say where it ran");
    const size_t answered_before = run->listing.skips.answered;
    for (size_t i = 0; i < count; i++) {
        const gc_gpu *gpu = row.gpu[0] ? NULL : job->gpus.items[i / dtype_count];
        const gc_target *target = NULL;
        gc_gemm_shape shape = row.shape;
        if (row.has_dtype)
            shape.b_format = shape.b_format ? shape.b_format : shape.a_format;
        else
            gemm_settle_formats(job, dtypes[i % dtype_count], &shape);
        gc_status status = cmd_targets_find(job->targets, gpu ? gpu->id : row.gpu, gpu,
                                            dtypes[i % dtype_count], &target, error);
        if (status == GC_OK)
            status = gemm_write_rows(job, target, shape,
                                     (cmd_listed_times){.measured_us = row.time_us, .line = line},
                                     error);
        GC_TRY(cmd_listing_record(&run->listing, status,
                                  i + 1 == count && run->listing.skips.answered == answered_before,
                                  error));
    }
    return GC_OK;
}

static gc_status write_total(shapes_run *run, gc_error *error)
{
    gc_shapes_row total = run->group;
    total.shape.groups =
        (gc_groups){GC_ITEMS(run->group_rows, int64_t), GC_ITEM_COUNT(run->group_rows, int64_t)};
    total.gpu = gc_buffer_text(&run->group_gpu);
    total.time_us = NAN;
    run->group_rows.size = 0;
    return total.shape.groups.count && total.shape.m ? answer_on_each(run, total, 0, error) : GC_OK;
}

/* Rows that follow each other and differ only in m are one launch. */
static gc_status join_group(shapes_run *run, const gc_shapes_row *row, gc_error *error)
{
    const gc_shapes_row *group = &run->group;
    const bool joins = run->group_rows.size && row->shape.n == group->shape.n &&
                       row->shape.k == group->shape.k && row->shape.layout == group->shape.layout &&
                       row->has_dtype == group->has_dtype && row->dtype == group->dtype &&
                       strcmp(row->gpu, gc_buffer_text(&run->group_gpu)) == 0;
    if (row->shape.batch != 1)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "with --grouped, each row is one product, so its batch is 1");
    if (!joins) {
        GC_TRY(write_total(run, error));
        cmd_listing_take(&run->listing); /* the total emptied the carried cells */
        run->group = *row;
        run->group.shape.m = 0;
        run->group_gpu.size = 0;
        gc_buffer_add_text(&run->group_gpu, row->gpu);
    }
    if (GC_ITEM_COUNT(run->group_rows, int64_t) == GC_MOST_GROUPS)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d groups", GC_MOST_GROUPS);
    run->group.shape.m += row->shape.m;
    gc_buffer_add(&run->group_rows, &row->shape.m, sizeof row->shape.m);
    return run->group_rows.failed || run->group_gpu.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static gc_status answer_row(shapes_run *run, gc_error *error)
{
    gc_shapes_row row = {run->job->usual, .gpu = ""};
    if (!cmd_listing_take(&run->listing))
        return GC_OK;
    GC_TRY(gc_shapes_read_row(&run->file, &row, error));
    if (row.has_unread_setting && !run->first_unread_line)
        run->first_unread_line = gc_shapes_line(&run->file);
    if (!run->file.table && !row.has_dtype && !run->first_untyped_line)
        run->first_untyped_line = gc_shapes_line(&run->file);
    if (run->file.allows_empty)
        GC_TRY(gc_shapes_locate(&run->file, join_group(run, &row, error), error));
    return gc_shapes_locate(&run->file, answer_on_each(run, row, gc_shapes_line(&run->file), error),
                            error);
}

static void remark_on_log(cmd_call *call, const gc_shapes_log *log)
{
    CMD_REMARK(call, "The file is read as a %s.%s", gc_shapes_log_name(log),
               gc_shapes_log_is_column_major(log) ? " Its products are column-major and these rows "
                                                    "are row-major, so m and n have changed places."
                                                  : "");
    if (log->skipped)
        CMD_NOTE(call, "left out: %" PRId64 " calls that are no single matrix product",
                 log->skipped);
}

static gc_status stream_shapes(shapes_run *run, gc_error *error)
{
    gemm_job *job = run->job;
    gc_shapes_file *file = &run->file;
    GC_TRY(gc_shapes_open(cmd_listing_source(job->call), file, error));
    /* The answer does not hold all of a log, so it must not replace one. */
    const gc_source guarded = cmd_source(job->call, cmd_value(job->call, OPTION_SHAPES));
    if (!file->table)
        GC_TRY(gc_source_check_kept(&guarded, file->log.text.descriptor, error));
    file->allows_empty = cmd_value(job->call, OPTION_GROUPED);
    run->listing = (cmd_listing){job->call,          file->name,
                                 file->table,        file->has_times,
                                 job->columns,       GEMM_COLUMN_COUNT,
                                 GEMM_EARLY_COLUMNS, hints,
                                 file->borrowed,     .used_count = GC_BORROWED_COUNT};
    job->listing = &run->listing;
    GC_TRY(cmd_listing_start(&run->listing, "GFLOP", error));
    if (job->gpus.count && file->has_gpus)
        CMD_NOTE(job->call, "the GPU that you named counts only where the gpu cell is empty");
    gemm_remark_on_table(job);
    for (bool has_row = true; has_row;) {
        GC_TRY(gc_shapes_next(file, &has_row, error));
        GC_TRY(has_row ? answer_row(run, error)
                       : gc_shapes_locate(file, write_total(run, error), error));
    }
    if (!file->table)
        remark_on_log(job->call, &file->log);
    if (run->first_untyped_line && job->assumes_dtype)
        CMD_NOTE(job->call,
                 "line %" PRId64
                 " is the first that names no type, so bf16 is assumed; --dtype gives another",
                 run->first_untyped_line);
    if (run->first_unread_line)
        CMD_NOTE(job->call,
                 "line %" PRId64
                 " is the first with a setting that is not read: sparsity, an engine or an "
                 "accumulator (give --sparse, --engine or --acc), or a wide or added C",
                 run->first_unread_line);
    return cmd_listing_finish(&run->listing, error);
}

gc_status gemm_run_shapes(gemm_job *job, gc_error *error)
{
    if (job->batches.count > 1)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "with --shapes, --batch takes one number; a batch column can vary it");
    shapes_run run = {.job = job};
    const gc_status status = stream_shapes(&run, error);
    job->listing = NULL;
    gc_shapes_close(&run.file);
    cmd_listing_free(&run.listing);
    gc_buffer_free(&run.group_gpu);
    gc_buffer_free(&run.group_rows);
    return status;
}
