/* The calibrate command: from a file of timings to a file of constants. */
#include "command/op/kind.h"

#include "base/name.h"
#include "io/xlsx/as_text.h"
#include "op/gemm/shapes_file.h"
#include "op/timings.h"

#include <fnmatch.h>
#include <stdio.h>

static const row_column columns[] = {
    {CMD_GPU_COLUMN},
    {"timing", "how the times were taken", "timing", .role = ROLE_CONTEXT},
    {"kernels",
     "all, or a family such as half (fp16 and bf16); see gpucalc-gemm(7) and gpucalc-op(7)",
     "kernels", .role = ROLE_KEY},
    {"fitted_rows", "rows in the fit", .heading = "rows\nfitted"},
    {"held_out_rows", "rows left out, on which errors are taken", .heading = "rows\nleft out"},
    {"median_error_pct", "of absolute errors, after the fit", "median\nerror %", .decimals = 1},
    {"mean_error_pct", "likewise", "mean\nerror %", .decimals = 1},
    {"error_band_pct", "nine in ten are within this", "9 in 10\nwithin %", .decimals = 1},
    {"mean_error_before_pct", "with the constants that the fit started from", "mean %\nbefore fit",
     .decimals = 1},
};

typedef enum { SCOPE_GPU, SCOPE_ARCHITECTURE, SCOPE_ANY } fit_scope;

typedef struct {
    cmd_call *call;
    const op_kind *kind; /* NULL for GEMM */
    gc_shapes_file shapes;
    gc_csv_table *table; /* of another kind; NULL for GEMM */
    op_fields fields;
    op_case usual;
    gc_layout layout;
    cmd_targets targets;
    gc_timings timings;
    size_t scope;
    bool has_several_gpus;
    gc_buffer architectures; /* of the rows, each between two | */
    size_t rows_without_time;
    gc_name_key sources[GC_MOST_SOURCES];
    size_t source_count;
} calibration_run;

static gc_status pick_gpu(calibration_run *run, const char *name, const gc_gpu **gpu,
                          gc_error *error)
{
    const gc_gpu *first = run->timings.gpu;
    *gpu = name[0] ? NULL : first;
    if (!name[0] && !first)
        return GC_FAIL(error, GC_ERR_INPUT, "the row has no gpu cell; name the GPU with --gpu");
    if (name[0])
        GC_TRY(first ? cmd_targets_find_gpu(&run->targets, name, gpu, error)
                     : gc_select_one(&run->call->selector, name, gpu, error));
    first = run->timings.gpu = first ? first : *gpu;
    const bool is_other = strcmp((*gpu)->id, first->id) != 0;
    if (is_other && cmd_value(run->call, OPTION_GPU)) {
        *gpu = NULL;
        return GC_OK;
    }
    if (is_other && run->scope == SCOPE_GPU)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "a fit is for one GPU; choose %s or %s with --gpu, or widen --scope",
                       first->id, (*gpu)->id);
    run->has_several_gpus |= is_other;
    gc_name_key listed;
    snprintf(listed.text, sizeof listed.text, "|%s|", (*gpu)->architecture->id);
    if (!strstr(gc_buffer_text(&run->architectures), listed.text))
        gc_buffer_add_text(&run->architectures, listed.text + (run->architectures.size > 0));
    return GC_OK;
}

static gc_status find_source(calibration_run *run, const gc_gpu *gpu, gc_timed_op *row,
                             gc_error *error)
{
    gc_name_key key;
    snprintf(key.text, sizeof key.text, "%d %.100s", (int)row->timing,
             gpu->origin[0] ? gpu->origin : gpu->id);
    while (row->source < run->source_count && strcmp(run->sources[row->source].text, key.text) != 0)
        row->source++;
    if (row->source == GC_MOST_SOURCES)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d GPUs and methods in one fit",
                       GC_MOST_SOURCES);
    run->sources[row->source] = key;
    run->source_count += row->source == run->source_count;
    return GC_OK;
}

static gc_status add_timing(calibration_run *run, const char *name, op_case each, double time_us,
                            gc_error *error)
{
    const gc_csv_table *table = run->kind ? run->table : run->shapes.table;
    const gc_gpu *gpu;
    GC_TRY(pick_gpu(run, name, &gpu, error));
    run->rows_without_time += gpu && isnan(time_us);
    if (!gpu || isnan(time_us))
        return GC_OK;
    const gc_target *target;
    name = name[0] ? name : gpu->id;
    if (run->kind) {
        GC_TRY(op_settle(run->kind, &run->targets, name, gpu, &each, &target, error));
    } else {
        gc_gemm_floor floor;
        GC_TRY(cmd_targets_find(&run->targets, name, gpu, each.dtype, &target, error));
        GC_TRY(gc_gemm_floor_of(&target->roofline, &each.op.gemm, &floor, error));
    }
    gc_timed_op row = {each.op, &target->machine, target->timing, time_us, 0};
    const size_t method = table ? gc_csv_column_named(table, "timed_as") : GC_CSV_ABSENT;
    if (method != GC_CSV_ABSENT && gc_csv_column_text(table, method)[0])
        GC_TRY(gc_timing_parse(gc_csv_column_text(table, method), &row.timing, error));
    GC_TRY(find_source(run, gpu, &row, error));
    return gc_timings_add(&run->timings, row, error);
}

static gc_status read_operator(gc_csv_table *table, void *context, gc_error *error)
{
    calibration_run *run = context;
    op_case each = run->usual;
    double time_us;
    if (gc_csv_row_is_total(table))
        return GC_OK;
    GC_TRY(op_read_row(run->kind, table, &each, &time_us, error));
    return gc_csv_locate(table, GC_CSV_ABSENT,
                         add_timing(run, gc_csv_text(table, run->kind->input_count + OP_FIELD_GPU),
                                    each, time_us, error),
                         error);
}

static gc_status read_products(calibration_run *run, gc_error *error)
{
    gc_shapes_file *file = &run->shapes;
    for (;;) {
        bool has_row;
        GC_TRY(gc_shapes_next(file, &has_row, error));
        if (!has_row)
            return GC_OK;
        if (file->table && gc_csv_row_is_total(file->table))
            continue;
        gc_shapes_row row = {
            {.batch = 1, .layout = run->layout}, .dtype = run->usual.dtype, .gpu = ""};
        GC_TRY(gc_shapes_read_row(file, &row, error));
        row.shape.b_format = row.shape.a_format;
        const op_case each = {.dtype = row.dtype, .op = {GC_OP_GEMM, .gemm = row.shape}};
        GC_TRY(gc_shapes_locate(file, add_timing(run, row.gpu, each, row.time_us, error), error));
    }
}

/* The kind whose columns a file has, or NULL. */
static const op_kind *kind_of(gc_span head)
{
    const op_case nothing = op_empty_case();
    for (size_t i = 0; i < OP_KIND_COUNT; i++) {
        op_fields fields;
        gc_csv_layout layout;
        gc_error ignored;
        if (gc_csv_find_layout(head, "", op_schema(op_kinds[i], &nothing, &fields), &layout,
                               &ignored) == GC_OK)
            return op_kinds[i];
    }
    return NULL;
}

static int fit_of_any_kind(gc_span head, const void *context)
{
    return kind_of(head) ? 2 : gc_csv_fit_of(head, context);
}

static gc_status read_timings(calibration_run *run, const char *path, gc_error *error)
{
    const gc_csv_schema products = gc_shapes_schema();
    GC_SCOPED_TEXT(text);
    gc_span head;
    gc_csv_layout layout;
    GC_TRY(gc_text_open_table(&text, cmd_source(run->call, path),
                              (gc_sheet_wish){fit_of_any_kind, &products, NULL}, error));
    GC_TRY(gc_text_head(&text, &head, error));
    run->kind =
        gc_csv_find_layout(head, "", products, &layout, error) == GC_OK ? NULL : kind_of(head);
    GC_TRY(cmd_read_calibration(run->call, (cmd_gpus){0}, run->kind, error));
    if (run->kind)
        GC_TRY(gc_csv_adopt(&text, op_schema(run->kind, &run->usual, &run->fields), &run->table,
                            error));
    else
        GC_TRY(gc_shapes_adopt(&text, &run->shapes, error));
    if (run->kind ? !gc_csv_has_field(run->table, run->kind->input_count + OP_FIELD_TIME_US)
                  : !run->shapes.has_times)
        return GC_FAIL(error, GC_ERR_INPUT, "%s: no column time_us", path);
    GC_TRY(run->kind ? gc_csv_each_row(run->table, read_operator, run, error)
                     : read_products(run, error));
    if (run->rows_without_time)
        CMD_NOTE(run->call, "%zu rows have no time_us and are left out", run->rows_without_time);
    return run->architectures.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static gc_status read_options(calibration_run *run, gc_error *error)
{
    cmd_call *call = run->call;
    cmd_paths paths;
    GC_TRY(cmd_choice(call, OPTION_SCOPE, CMD_TEXTS("gpu", "architecture", "any"), &run->scope,
                      error));
    GC_TRY(
        gc_timing_parse(cmd_value_or(call, OPTION_TIMING, "kernel"), &run->targets.timing, error));
    GC_TRY(gc_layout_parse(cmd_value_or(call, OPTION_LAYOUT, "nt"), &run->layout, error));
    GC_TRY(cmd_read_paths(call, &paths, error));
    run->targets.query = paths.query;
    run->usual = op_empty_case();
    run->usual.has_dtype = cmd_value(call, OPTION_DTYPE);
    if (run->usual.has_dtype && paths.dtype_count != 1)
        return GC_FAIL(error, GC_ERR_INPUT, "--dtype takes one type; a dtype column can vary it");
    run->usual.dtype = run->usual.has_dtype ? paths.dtypes[0] : GC_BF16;
    return cmd_value(call, OPTION_GPU) ? gc_select_one(&call->selector, cmd_value(call, OPTION_GPU),
                                                       &run->timings.gpu, error)
                                       : GC_OK;
}

/* A launch drowns the fixed costs on the device, which would soak it up if they were free. */
static gc_status choose_constants(const calibration_run *run, bool *wanted, gc_error *error)
{
    const char *choice = cmd_value_or(run->call, OPTION_FIT, "all");
    char *rest = gc_arena_copy(
        &run->call->arena,
        gc_name_equal(choice, "all")        ? "*"
        : !gc_name_equal(choice, "product") ? choice
        : run->kind
            ? "*.start_us,*.math_efficiency,*.stream_share,*.read_cost,*.bulk_share"
            : "mac_energy_pj,dram_efficiency,warm_l2_share,*_fixed_us,*launch*,*.math_efficiency");
    GC_NEED_MEMORY(rest, error);
    while (rest) {
        const char *pattern = strsep(&rest, ",");
        bool matches_any = false;
        for (size_t i = 0; i < GC_CONSTANT_COUNT; i++) {
            if (!gc_constant_rule_of(i) || fnmatch(pattern, gc_constant_name_of(i).text, 0) != 0)
                continue;
            const bool is_fixed_cost = i == gc_constant_index(GC_CHIP, GC_K_GRAPH_FIXED_US) ||
                                       strcmp(gc_constant_rule_of(i)->name, "start_us") == 0;
            wanted[i] = run->kind || run->targets.timing != GC_TIMING_EAGER || !is_fixed_cost;
            matches_any = true;
        }
        if (!matches_any)
            return GC_FAIL(
                error, GC_ERR_INPUT,
                "--fit takes all, product or names of constants, and none is called '%.60s'",
                pattern);
    }
    return GC_OK;
}

static gc_status write_scores(const calibration_run *run, const gc_fit_score *scores,
                              gc_error *error)
{
    for (const gc_fit_score *score = scores; score <= scores + GC_KERNELS_COUNT; score++) {
        const row_cell cells[GC_COUNT(columns)] = {
            cell_text(run->has_several_gpus ? "several" : run->timings.gpu->id),
            cell_text(gc_timing_name(run->targets.timing)),
            cell_text(score->kernels),
            cell_whole((int64_t)score->fitted_rows),
            cell_whole((int64_t)score->held_out_rows),
            cell_real(score->after_pct.median),
            cell_real(score->after_pct.mean),
            cell_real(score->after_pct.ninth_decile),
            cell_real(score->before_pct.mean),
        };
        if (score->fitted_rows || score->held_out_rows)
            GC_TRY(cmd_row(run->call, cells, error));
    }
    return GC_OK;
}

static gc_status write_constants(calibration_run *run, const char *path, const gc_constants *fitted,
                                 gc_error *error)
{
    cmd_call *call = run->call;
    run->architectures.size--;
    const char *const scopes[] = {"", gc_buffer_text(&run->architectures) + 1, "any"};
    GC_TRY(gc_output_open(&call->product, path, error));
    gc_calibration_write(&call->product.pending, run->has_several_gpus ? "" : run->timings.gpu->id,
                         scopes[run->scope], run->targets.timing, fitted);
    if (strchr(basename(path), '.') && !gc_has_extension(path, "csv"))
        CMD_NOTE(call, "%s is written as CSV, whatever its extension", path);
    CMD_REMARK(call,
               "Errors are on every fifth row, which the fit did not see. To use the constants, "
               "give %s --timing %s --calibration %s",
               run->kind ? run->kind->command->name : "gemm", gc_timing_name(run->targets.timing),
               path);
    return GC_OK;
}

static gc_status calibrate(calibration_run *run, gc_error *error)
{
    cmd_call *call = run->call;
    const char *output = cmd_value(call, OPTION_OUTPUT);
    if (call->arguments.word_count != 1 || !output || strcmp(output, "-") == 0)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "calibrate needs a file of timings and one to write, as in 'gpucalc "
                       "calibrate timings.csv -o my-gpu.csv'");
    const char *path = call->arguments.words[0];
    gc_fit_input input = {.listener = call->listener};
    GC_TRY(read_options(run, error));
    GC_TRY(read_timings(run, path, error));
    GC_TRY(choose_constants(run, input.wanted, error));
    input.start = run->timings.gpu ? gc_calibration_tuning(&call->calibration, run->timings.gpu,
                                                           run->targets.timing)
                                         .constants
                                   : gc_constants_generic();
    if (input.start.follows_version1)
        CMD_NOTE(
            call,
            "constants of version 1 belong to another model, so the fit does not start from them");
    input.start.follows_version1 = false;
    GC_TRY_AT(gc_timings_check(&run->timings, &input.start, call->listener, error), error,
              "%s: ", path);
    /* A bad name fails before the fit, and a host that exits during it leaves no file. */
    GC_TRY(gc_output_open(&call->product, output, error));
    gc_output_close(&call->product);
    /* Memory, the host and the harness differ more between sources than the kernels do. */
    static const gc_chip_constant differing[] = {GC_K_DRAM_EFFICIENCY, GC_K_WARM_L2_SHARE,
                                                 GC_K_KERNEL_FIXED_US, GC_K_GRAPH_FIXED_US,
                                                 GC_K_HOST_LAUNCH_US};
    for (size_t i = 0; i < GC_COUNT(differing); i++)
        input.differs[gc_constant_index(GC_CHIP, differing[i])] = true;
    int64_t starts = 2;
    GC_TRY(cmd_whole_option(call, OPTION_STARTS, CMD_WHOLE, 100, &starts, error));
    input.starts = (int32_t)starts;
    input.source_count = run->source_count;
    input.rows = GC_ITEMS(run->timings.fitted, gc_timed_op);
    input.count = GC_ITEM_COUNT(run->timings.fitted, gc_timed_op);
    gc_constants fitted;
    gc_fit_score scores[GC_KERNELS_COUNT + 1];
    GC_TRY(cmd_start_rows(call, error));
    GC_TRY(gc_fit(&input, &fitted, error));
    GC_TRY(gc_timings_score(&run->timings, &input.start, &fitted, scores, error));
    GC_TRY(write_scores(run, scores, error));
    return write_constants(run, output, &fitted, error);
}

static gc_status run_calibrate(cmd_call *call, gc_error *error)
{
    calibration_run run = {.call = call, .targets.call = call};
    const gc_status status = calibrate(&run, error);
    gc_shapes_close(&run.shapes);
    gc_csv_close(&run.table);
    cmd_targets_free(&run.targets);
    gc_timings_free(&run.timings);
    gc_buffer_free(&run.architectures);
    return status;
}

const cmd_command cmd_calibrate_command = {
    .name = "calibrate",
    .summary = "fit the time models to your own timings",
    .usage = CMD_TEXTS("TIMINGS -o FILE"),
    .paragraphs = CMD_TEXTS(
        "Fits the constants behind the predicted_us of gemm and op, and writes them for "
        "--calibration. TIMINGS is a file for the --shapes of either, with time_us; its columns "
        "tell which operator it is about. gpucalc-time-gemm makes one with PyTorch. It needs at "
        "least 40 shapes, small and large, and takes up to 100000.",
        "Every fifth row is left out of the fit, and the report gives the error on those. "
        "Outliers have little pull, and the same input gives the same file."),
    .examples = CMD_TEXTS("calibrate timings.csv -o my-gpu.csv"),
    .options = CMD_OPTIONS({OPTION_GPU, "the GPU that was timed; rows of any other are left out"},
                           {OPTION_DTYPE, "the type of rows that name none (default bf16)"},
                           {OPTION_LAYOUT, NULL}, {OPTION_SPARSE, "the products were 2:4 sparse"},
                           {OPTION_TIMING, NULL}, {OPTION_FIT, NULL}, {OPTION_STARTS, NULL},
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
