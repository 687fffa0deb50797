/* Every combination of the options' values, or the rows of a file. */
#include "command/op/kind.h"

#include "base/units.h"

/* The values that an option lists. */
typedef struct {
    cmd_sweep numbers;
    const char **words;
    int64_t count; /* 0 if it was not given */
} op_axis;

typedef struct {
    const op_kind *kind;
    cmd_call *call;
    cmd_gpus gpus;
    cmd_paths paths;
    cmd_targets targets;
    op_axis axes[OP_MOST_INPUTS];
    double case_count;
    size_t swept; /* the longest list of numbers, which a plot runs along */
    const row_column *columns;
    size_t column_count;
    cmd_listing listing;
} op_job;

static gc_status read_axis(cmd_call *call, const op_input *input, op_axis *axis, gc_error *error)
{
    const char *text = cmd_value(call, input->option);
    if (!text || input->type == INPUT_FLAG) {
        axis->count = text != NULL;
        return GC_OK;
    }
    if (input->type != INPUT_WORD) {
        GC_TRY(cmd_sweep_option(
            call, input->option,
            input->type == INPUT_SIZE_OR_ZERO ? CMD_SIZE
            : input->type == INPUT_BYTES      ? CMD_BYTES
                                              : CMD_COUNT,
            (double)(input->type == INPUT_BYTES ? GC_LARGEST_GEMM_SIZE : OP_LARGEST_SIZE),
            &axis->numbers, error));
        axis->count = axis->numbers.count;
        return GC_OK;
    }
    char *rest = gc_arena_copy(&call->arena, text);
    axis->words = gc_arena_alloc(&call->arena, (strlen(text) + 1) * sizeof *axis->words);
    GC_NEED_MEMORY(rest && axis->words, error);
    while (rest)
        axis->words[axis->count++] = strsep(&rest, ",");
    return GC_OK;
}

static gc_status read_options(op_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const bool has_file = cmd_value(call, OPTION_SHAPES);
    GC_TRY(has_file ? cmd_select_gpus(call, call->arguments.words, call->arguments.word_count,
                                      &job->gpus, error)
                    : cmd_require_gpus(call, &job->gpus, error));
    GC_TRY(
        gc_timing_parse(cmd_value_or(call, OPTION_TIMING, "kernel"), &job->targets.timing, error));
    GC_TRY(cmd_read_calibration(call, has_file ? (cmd_gpus){0} : job->gpus, true, error));
    GC_TRY(cmd_read_paths(call, &job->paths, error));
    job->case_count = 1;
    for (size_t i = 0; i < job->kind->input_count; i++) {
        const op_input *input = &job->kind->inputs[i];
        const op_axis *axis = &job->axes[i];
        GC_TRY(read_axis(call, input, &job->axes[i], error));
        if (!axis->count && input->is_required && !has_file)
            return GC_FAIL(error, GC_ERR_INPUT, "op %s needs --%s, as in 'gpucalc %s'",
                           job->kind->name, cmd_option_describe(input->option)->name,
                           job->kind->command->examples[0]);
        if (axis->count > 1 && has_file)
            return GC_FAIL(error, GC_ERR_INPUT,
                           "with --shapes, --%s takes one value; the column %s can vary it",
                           cmd_option_describe(input->option)->name, input->column);
        job->case_count *= fmax(1, (double)axis->count);
        job->swept = axis->numbers.count > job->axes[job->swept].numbers.count ? i : job->swept;
    }
    if (!cmd_value(call, OPTION_DTYPE))
        job->paths = (cmd_paths){.dtypes = {GC_BF16}, .dtype_count = 1};
    return GC_OK;
}

static void take_value(const op_job *job, size_t input, int64_t *index, op_value *value)
{
    const op_axis *axis = &job->axes[input];
    if (!axis->count)
        return;
    const int64_t place = *index % axis->count;
    *index /= axis->count;
    *value =
        axis->words
            ? (op_value){NAN, axis->words[place]}
            : (op_value){axis->numbers.count ? cmd_sweep_value(&axis->numbers, place) : 1, NULL};
}

/* The swept input changes fastest, so that each run of rows is a line of the plot. */
static op_case case_at(const op_job *job, gc_dtype dtype, int64_t index)
{
    op_case each = op_empty_case();
    each.dtype = dtype;
    each.has_dtype = cmd_value(job->call, OPTION_DTYPE);
    take_value(job, job->swept, &index, &each.values[job->swept]);
    for (size_t i = job->kind->input_count; i-- > 0;)
        if (i != job->swept)
            take_value(job, i, &index, &each.values[i]);
    return each;
}

static gc_status start_line(op_job *job, const op_case *each, const gc_target *target,
                            gc_error *error)
{
    plot_figure *plot = &job->call->plot;
    plot_series *predicted;
    plot_series *floor;
    const size_t hue = plot->count / 2;
    GC_TRY(plot_add_series(plot, PLOT_LINE, hue, &predicted, error));
    GC_TRY(plot_add_series(plot, PLOT_DASHED, hue, &floor, error));
    gc_buffer_printf(&predicted->label, "%s %s", gc_gpu_title(target->gpu),
                     gc_dtype_name(each->dtype));
    for (size_t i = 0; i < job->kind->input_count; i++)
        if (i != job->swept && job->axes[i].count > 1)
            gc_buffer_printf(&predicted->label, ", %s %s", job->kind->inputs[i].column,
                             each->values[i].word
                                 ? each->values[i].word
                                 : gc_number_format(each->values[i].number, 12).text);
    gc_buffer_add_text(&floor->label, hue ? "" : "the floor, in the colour of its prediction");
    return GC_OK;
}

static gc_status plot_case(op_job *job, int64_t index, const op_case *each, const gc_target *target,
                           const gc_op_time *time, gc_error *error)
{
    plot_figure *plot = &job->call->plot;
    if (index % job->axes[job->swept].count == 0 || !plot->count)
        GC_TRY(start_line(job, each, target, error));
    if (plot->is_overfull)
        return GC_OK;
    const double x = each->values[job->swept].number;
    GC_TRY(plot_add_point(plot, &plot->series[plot->count - 2], (plot_point){x, time->time_us},
                          error));
    return plot_add_point(plot, &plot->series[plot->count - 1], (plot_point){x, time->floor_us},
                          error);
}

static gc_status start_plot(op_job *job, double rows, gc_error *error)
{
    cmd_call *call = job->call;
    const cmd_sweep *values = &job->axes[job->swept].numbers;
    if (values->count < 2 && cmd_needs_plot(call))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "a plot needs a list or a range for one of the sizes, such as 128:8192:x2");
    GC_TRY(cmd_expect(call, rows, values->count < 2 ? 0 : 2 * rows / (double)values->count,
                      2 * rows, error));
    if (values->count < 2 || !cmd_wants_plot(call))
        return GC_OK;
    const double first = cmd_sweep_value(values, 0);
    const bool is_wide = first > 0 && cmd_sweep_value(values, values->count - 1) >= 32 * first;
    call->plot.title = gc_arena_printf(&call->arena, "Predicted time of %s", job->kind->name);
    call->plot.x = (plot_axis){job->kind->inputs[job->swept].column, is_wide};
    call->plot.y = (plot_axis){"Time, us", is_wide};
    return call->plot.title ? GC_OK : GC_FAIL_MEMORY(error);
}

/* Without `writes`, only tries the cases, so that a bad one cannot end the output half way. */
static gc_status sweep_on(op_job *job, const gc_gpu *gpu, gc_dtype dtype, bool writes,
                          gc_error *error)
{
    for (int64_t index = 0; index < (int64_t)job->case_count; index++) {
        op_case each = case_at(job, dtype, index);
        const gc_target *target;
        const gc_status status =
            op_settle(job->kind, &job->targets, gc_gpu_title(gpu), gpu, &each, &target, error);
        if (!writes)
            GC_TRY(cmd_skips_record(&job->listing.skips, status, error));
        if (!writes || status != GC_OK)
            continue;
        const gc_conditions conditions = gc_conditions_of(target);
        gc_op_time time;
        row_cell cells[OP_MOST_COLUMNS];
        gc_op_predict(&each.op, &conditions, &time);
        op_fill_cells(job->call, job->kind, &each, target, &time, cells);
        if (job->call->plot.title)
            GC_TRY(plot_case(job, index, &each, target, &time, error));
        GC_TRY(cmd_row(job->call, cells, error));
    }
    return GC_OK;
}

static gc_status run_sweep(op_job *job, gc_error *error)
{
    const size_t dtype_count = job->paths.dtype_count;
    GC_TRY(start_plot(job, job->case_count * (double)(job->gpus.count * dtype_count), error));
    for (size_t i = 0; i < job->gpus.count * dtype_count; i++)
        GC_TRY(sweep_on(job, job->gpus.items[i / dtype_count], job->paths.dtypes[i % dtype_count],
                        false, error));
    GC_TRY(cmd_skips_finish(job->call, &job->listing.skips, error));
    GC_TRY(cmd_start_rows_with(job->call, job->columns, job->column_count, error));
    for (size_t i = 0; i < job->gpus.count * dtype_count; i++)
        GC_TRY(sweep_on(job, job->gpus.items[i / dtype_count], job->paths.dtypes[i % dtype_count],
                        true, error));
    return GC_OK;
}

static gc_status list_case(op_job *job, op_case each, const gc_gpu *gpu, double time_us,
                           gc_error *error)
{
    gc_csv_table *table = job->listing.table;
    const gc_target *target;
    GC_TRY(op_settle(job->kind, &job->targets,
                     gpu ? gc_gpu_title(gpu)
                         : gc_csv_text(table, job->kind->input_count + OP_FIELD_GPU),
                     gpu, &each, &target, error));
    const gc_conditions conditions = gc_conditions_of(target);
    gc_op_time time;
    row_cell cells[OP_MOST_COLUMNS];
    gc_op_predict(&each.op, &conditions, &time);
    op_fill_cells(job->call, job->kind, &each, target, &time, cells);
    const double work = job->kind->uses_vector_lanes ? time.bytes / GC_MEGA : time.flops / GC_GIGA;
    return cmd_listing_add(&job->listing, cells,
                           (cmd_listed_times){work, time.flops, time.floor_us, time.time_us,
                                              time_us, gc_csv_line(table)},
                           error);
}

static gc_status answer_row(gc_csv_table *table, void *context, gc_error *error)
{
    op_job *job = context;
    if (!cmd_listing_take(&job->listing))
        return GC_OK;
    op_case each = case_at(job, job->paths.dtypes[0], 0);
    double time_us;
    GC_TRY(op_read_row(job->kind, table, &each, &time_us, error));
    const bool names_gpu = gc_csv_text(table, job->kind->input_count + OP_FIELD_GPU)[0];
    const size_t dtype_count =
        gc_csv_is_blank(gc_csv_text(table, job->kind->input_count + OP_FIELD_DTYPE))
            ? job->paths.dtype_count
            : 1;
    const size_t count = (names_gpu ? 1 : job->gpus.count) * dtype_count;
    const size_t answered_before = job->listing.skips.answered;
    gc_status status = count
                           ? GC_OK
                           : GC_FAIL(error, GC_ERR_INPUT,
                                     "the row has no gpu cell, and the command line names no GPU");
    for (size_t i = 0; i < count && status == GC_OK; i++) {
        each.dtype = dtype_count > 1 ? job->paths.dtypes[i % dtype_count] : each.dtype;
        status = list_case(job, each, names_gpu ? NULL : job->gpus.items[i / dtype_count], time_us,
                           error);
        status = cmd_listing_record(
            &job->listing, status, i + 1 == count && job->listing.skips.answered == answered_before,
            error);
    }
    return gc_csv_locate(table, GC_CSV_ABSENT, status, error);
}

static gc_status run_file(op_job *job, gc_error *error)
{
    const op_kind *kind = job->kind;
    const op_case usual = case_at(job, GC_BF16, 0);
    op_fields fields;
    GC_SCOPED_TABLE(table);
    GC_TRY(gc_csv_open(cmd_listing_source(job->call), op_schema(kind, &usual, &fields), &table,
                       error));
    job->listing = (cmd_listing){job->call,
                                 gc_csv_file_name(table),
                                 table,
                                 gc_csv_has_field(table, kind->input_count + OP_FIELD_TIME_US),
                                 job->columns,
                                 job->column_count,
                                 job->column_count,
                                 .hints = kind->hints};
    GC_TRY(cmd_listing_start(&job->listing, kind->uses_vector_lanes ? "MB" : "GFLOP", error));
    if (job->gpus.count && gc_csv_has_field(table, kind->input_count + OP_FIELD_GPU))
        CMD_NOTE(job->call, "the GPU that you named counts only where the gpu cell is empty");
    GC_TRY(gc_csv_each_row(table, answer_row, job, error));
    return cmd_listing_finish(&job->listing, error);
}

static gc_status run_job(op_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    GC_SCOPED_BUFFER(list);
    op_list_columns(job->kind, &list);
    row_column *columns = gc_arena_alloc(&call->arena, list.size);
    GC_NEED_MEMORY(columns && !list.failed, error);
    job->columns = memcpy(columns, list.bytes, list.size);
    job->column_count = GC_ITEM_COUNT(list, row_column);
    GC_TRY(read_options(job, error));
    CMD_REMARK(call,
               "%s is an estimate of %s; %s is a lower bound, at the full rate of what limits it.",
               cmd_is_table(call) ? "'About'" : "predicted_us",
               cmd_timing_text(job->targets.timing), cmd_is_table(call) ? "the floor" : "floor_us");
    return cmd_value(call, OPTION_SHAPES) ? run_file(job, error) : run_sweep(job, error);
}

gc_status op_run(const op_kind *kind, cmd_call *call, gc_error *error)
{
    op_job job = {
        .kind = kind, .call = call, .targets = {call, .warns_of_unused_calibration = true}};
    const gc_status status = run_job(&job, error);
    cmd_targets_free(&job.targets);
    cmd_listing_free(&job.listing);
    return status;
}
