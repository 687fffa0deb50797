/* Sizes from the command line: one product, or every combination of lists and ranges. */
#include "command/gemm/sweep.h"

#include <string.h>

const char *const gemm_axis_names[AXIS_COUNT] = {"batch", "m", "n", "k"};

/* As strsep, but the x of a step such as 1:8192:x2 separates nothing. */
static char *next_size(char **rest)
{
    char *start = *rest;
    char *end = start ? strpbrk(start, "xX") : NULL;
    while (end && end > start && end[-1] == ':')
        end = strpbrk(end + 1, "xX");
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return start;
}

static gc_status read_sizes(gemm_sweep *sweep, const char *text, gc_error *error)
{
    gc_arena *arena = &sweep->job->call->arena;
    char *rest = gc_arena_copy(arena, text);
    GC_NEED_MEMORY(rest, error);
    sweep->axes[AXIS_BATCH] = sweep->job->batches;
    const char *parts[AXIS_COUNT] = {NULL};
    for (sweep_axis axis = AXIS_M; axis < AXIS_COUNT; axis++)
        parts[axis] = next_size(&rest);
    if (rest || !parts[AXIS_K])
        return GC_FAIL(error, GC_ERR_INPUT, "'%.60s' is not MxNxK, such as 4096x4096x1024", text);
    for (sweep_axis axis = AXIS_M; axis < AXIS_COUNT; axis++) {
        const cmd_number_rule rule = {gemm_axis_names[axis], CMD_WHOLE,
                                      (double)GC_LARGEST_GEMM_SIZE};
        GC_TRY(cmd_parse_sweep(parts[axis], rule, arena, &sweep->axes[axis], error));
    }
    return GC_OK;
}

static gc_status collect_targets(gemm_sweep *sweep, gc_error *error)
{
    const gemm_job *job = sweep->job;
    cmd_skips skips = {0};
    for (size_t i = 0; i < job->gpus.count; i++) {
        gc_gemm_target target;
        cmd_choices choices;
        GC_TRY(cmd_choose_peaks(&job->paths, job->gpus.items[i], &skips, &choices, error));
        for (size_t each = 0; each < choices.count; each++) {
            const gc_status status =
                gemm_target_make(job, job->gpus.items[i], &choices.peaks[each], &target, error);
            GC_TRY(cmd_skips_record(&skips, status, error));
            if (status == GC_OK)
                gc_buffer_add(sweep->targets, &target, sizeof target);
        }
    }
    GC_NEED_MEMORY(!sweep->targets->failed, error);
    skips.answered = GC_ITEM_COUNT(*sweep->targets, gc_gemm_target);
    return cmd_skips_finish(job->call, &skips, error);
}

double gemm_shape_count(const gemm_sweep *sweep)
{
    double count = 1;
    for (sweep_axis axis = 0; axis < AXIS_COUNT; axis++)
        count *= (double)sweep->axes[axis].count;
    return count;
}

sweep_axis gemm_longest_axis(const gemm_sweep *sweep)
{
    sweep_axis longest = AXIS_BATCH;
    for (sweep_axis axis = 0; axis < AXIS_COUNT; axis++)
        if (sweep->axes[axis].count > sweep->axes[longest].count)
            longest = axis;
    return longest;
}

void gemm_sizes_at(const gemm_sweep *sweep, int64_t index, sweep_axis skipped,
                   int64_t sizes[AXIS_COUNT])
{
    for (int axis = AXIS_COUNT - 1; axis >= 0; axis--) {
        if (axis == (int)skipped)
            continue;
        sizes[axis] = (int64_t)cmd_sweep_value(&sweep->axes[axis], index % sweep->axes[axis].count);
        index /= sweep->axes[axis].count;
    }
}

gc_status gemm_answer_for(const gemm_job *job, const gc_gemm_target *target,
                          const int64_t sizes[AXIS_COUNT], gc_gemm_answer *answer, gc_error *error)
{
    const gc_gemm_shape shape = {sizes[AXIS_BATCH], sizes[AXIS_M], sizes[AXIS_N], sizes[AXIS_K],
                                 job->layout};
    return gc_gemm_answer_of(target, shape, job->choices, answer, error);
}

/* Tries the largest shape first, so that an overflow cannot end the output half way. */
static gc_status check_largest(const gemm_sweep *sweep, gc_error *error)
{
    int64_t sizes[AXIS_COUNT] = {0};
    for (sweep_axis axis = 0; axis < AXIS_COUNT; axis++)
        for (int64_t i = 0; i < sweep->axes[axis].count; i++)
            sizes[axis] =
                (int64_t)fmax((double)sizes[axis], cmd_sweep_value(&sweep->axes[axis], i));
    for (size_t i = 0; i < GC_ITEM_COUNT(*sweep->targets, gc_gemm_target); i++) {
        gc_gemm_answer answer;
        GC_TRY(gemm_answer_for(sweep->job, &GC_ITEMS(*sweep->targets, gc_gemm_target)[i], sizes,
                               &answer, error));
    }
    return GC_OK;
}

static gc_status write_answers(const gemm_sweep *sweep, gc_error *error)
{
    cmd_call *call = sweep->job->call;
    const size_t target_count = GC_ITEM_COUNT(*sweep->targets, gc_gemm_target);
    const int64_t shapes = (int64_t)gemm_shape_count(sweep);
    const bool as_card = cmd_wants_prose(call) && target_count == 1 && shapes == 1;
    if (!as_card) {
        GC_TRY(cmd_start_rows(call, error));
        gemm_remark_on_table(sweep->job);
    }
    for (int64_t row = 0; row < (int64_t)target_count * shapes; row++) {
        int64_t sizes[AXIS_COUNT];
        gemm_sizes_at(sweep, row % shapes, AXIS_COUNT, sizes);
        gc_gemm_answer answer;
        GC_TRY(gemm_answer_for(sweep->job, &GC_ITEMS(*sweep->targets, gc_gemm_target)[row / shapes],
                               sizes, &answer, error));
        if (as_card) {
            gemm_write_card(sweep->job, &answer, &call->prose);
            continue;
        }
        row_cell cells[GEMM_COLUMN_COUNT];
        gemm_fill_cells(sweep->job, &answer, cells);
        GC_TRY(cmd_row(call, cells, error));
    }
    return GC_OK;
}

gc_status gemm_run_sweep(const gemm_job *job, const char *sizes, gc_error *error)
{
    GC_SCOPED_BUFFER(targets);
    gemm_sweep *sweep = &(gemm_sweep){.job = job, .targets = &targets};
    GC_TRY(read_sizes(sweep, sizes, error));
    GC_TRY(collect_targets(sweep, error));
    const size_t target_count = GC_ITEM_COUNT(*sweep->targets, gc_gemm_target);
    const double rows = gemm_shape_count(sweep) * (double)target_count;
    double points = 0;
    for (size_t i = 0; i < target_count; i++)
        points +=
            gemm_shape_count(sweep) *
            (gc_machine_is_modelled(&GC_ITEMS(*sweep->targets, gc_gemm_target)[i].machine) ? 3 : 2);
    const double staircases = rows / (double)sweep->axes[gemm_longest_axis(sweep)].count;
    GC_TRY(cmd_expect(sweep->job->call, rows, 3 * staircases, points, error));
    GC_TRY(check_largest(sweep, error));
    const gc_status status = cmd_wants_plot(job->call) ? gemm_plot_sweep(*sweep, error) : GC_OK;
    /* The sizes around the one that was asked for may overflow. */
    job->call->plot.is_overfull |= status == GC_ERR_LIMIT;
    if (status != GC_ERR_LIMIT || !job->call->plot.is_optional)
        GC_TRY(status);
    return write_answers(sweep, error);
}
