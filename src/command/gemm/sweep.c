/* Sizes from the command line: one product, or every combination of lists and ranges. */
#include "command/gemm/sweep.h"

#include <string.h>

const char *const gemm_axis_names[AXIS_COUNT] = {"batch", "m", "n", "k"};

static bool is_grouped(const gemm_sweep *sweep)
{
    return cmd_value(sweep->job->call, OPTION_GROUPED);
}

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
        const cmd_number_rule rule = {gemm_axis_names[axis],
                                      axis == AXIS_M && is_grouped(sweep) ? CMD_SIZE : CMD_COUNT,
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
        gc_target target;
        cmd_choices choices;
        GC_TRY(cmd_choose_peaks(&job->paths, job->gpus.items[i], &skips, &choices, error));
        for (size_t each = 0; each < choices.count; each++) {
            const gc_status status = cmd_target_make(job->targets, job->gpus.items[i],
                                                     &choices.peaks[each], &target, error);
            GC_TRY(cmd_skips_record(&skips, status, error));
            if (status == GC_OK)
                gc_buffer_add(sweep->targets, &target, sizeof target);
        }
    }
    GC_NEED_MEMORY(!sweep->targets->failed, error);
    skips.answered = GC_ITEM_COUNT(*sweep->targets, gc_target);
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

static gc_gemm_shape shape_of(const gemm_job *job, const gc_target *target,
                              const int64_t sizes[AXIS_COUNT])
{
    gc_gemm_shape shape = job->usual;
    shape.batch = sizes[AXIS_BATCH];
    shape.m = sizes[AXIS_M];
    shape.n = sizes[AXIS_N];
    shape.k = sizes[AXIS_K];
    gemm_settle_formats(job, target->machine.path.dtype, &shape);
    return shape;
}

gc_status gemm_answer_for(const gemm_job *job, const gc_target *target,
                          const int64_t sizes[AXIS_COUNT], gc_gemm_answer *answer, gc_error *error)
{
    return gc_gemm_answer_of(target, shape_of(job, target, sizes), job->choices, answer, error);
}

/* Tries the largest shape first, so that an overflow cannot end the output half way. */
static gc_status check_largest(const gemm_sweep *sweep, gc_error *error)
{
    int64_t sizes[AXIS_COUNT] = {0};
    for (sweep_axis axis = 0; axis < AXIS_COUNT; axis++)
        for (int64_t i = 0; i < sweep->axes[axis].count; i++)
            sizes[axis] =
                (int64_t)fmax((double)sizes[axis], cmd_sweep_value(&sweep->axes[axis], i));
    for (size_t i = 0; i < GC_ITEM_COUNT(*sweep->targets, gc_target); i++) {
        gc_gemm_answer answer;
        const gc_status status = gemm_answer_for(
            sweep->job, &GC_ITEMS(*sweep->targets, gc_target)[i], sizes, &answer, error);
        /* Of several tiles, those that do not fit are left out later. */
        GC_TRY(status == GC_ERR_UNSUPPORTED && sweep->job->tile_count > 1 ? GC_OK : status);
    }
    return GC_OK;
}

static gc_status write_total(const gemm_sweep *sweep, const gc_target *target, gc_error *error)
{
    GC_SCOPED_BUFFER(rows);
    int64_t sizes[AXIS_COUNT];
    gemm_sizes_at(sweep, 0, AXIS_COUNT, sizes);
    sizes[AXIS_M] = 0;
    for (int64_t i = 0; i < sweep->axes[AXIS_M].count; i++) {
        const int64_t m = (int64_t)cmd_sweep_value(&sweep->axes[AXIS_M], i);
        gc_buffer_add(&rows, &m, sizeof m);
        sizes[AXIS_M] += m;
    }
    GC_NEED_MEMORY(!rows.failed, error);
    gc_gemm_shape shape = shape_of(sweep->job, target, sizes);
    shape.groups = (gc_groups){GC_ITEMS(rows, int64_t), GC_ITEM_COUNT(rows, int64_t)};
    return gemm_write_rows(sweep->job, target, shape, (cmd_listed_times){.line = 0}, error);
}

static gc_status write_answers(const gemm_sweep *sweep, gc_error *error)
{
    const gemm_job *job = sweep->job;
    const gc_target *targets = GC_ITEMS(*sweep->targets, gc_target);
    const size_t target_count = GC_ITEM_COUNT(*sweep->targets, gc_target);
    const int64_t shapes = (int64_t)gemm_shape_count(sweep);
    int64_t sizes[AXIS_COUNT];
    if (cmd_wants_prose(job->call) && target_count == 1 && shapes == 1 && job->tile_count == 1 &&
        !is_grouped(sweep)) {
        gc_gemm_answer answer;
        gemm_sizes_at(sweep, 0, AXIS_COUNT, sizes);
        GC_TRY(gemm_answer_for(job, targets, sizes, &answer, error));
        gemm_write_card(job, &answer, &job->call->prose);
        return GC_OK;
    }
    GC_TRY(cmd_start_rows_with(job->call, job->columns, GEMM_COLUMN_COUNT, error));
    gemm_remark_on_table(job);
    for (const gc_target *target = targets; target < targets + target_count; target++) {
        for (int64_t row = 0; row < shapes; row++) {
            gemm_sizes_at(sweep, row, AXIS_COUNT, sizes);
            GC_TRY(gemm_write_rows(job, target, shape_of(job, target, sizes),
                                   (cmd_listed_times){.line = 0}, error));
        }
        if (is_grouped(sweep))
            GC_TRY(write_total(sweep, target, error));
    }
    return GC_OK;
}

static gc_status check_groups(const gemm_sweep *sweep, gc_error *error)
{
    if (gemm_shape_count(sweep) != (double)sweep->axes[AXIS_M].count ||
        sweep->job->usual.batch != 1)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "with --grouped, m lists the rows of each product, and they share one n and "
                       "k, as in 900,0,30x4096x7168");
    if (sweep->axes[AXIS_M].count > GC_MOST_GROUPS)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d groups", GC_MOST_GROUPS);
    return cmd_needs_plot(sweep->job->call)
               ? GC_FAIL(error, GC_ERR_INPUT, "--grouped has no plot, except with --shapes")
               : GC_OK;
}

gc_status gemm_run_sweep(const gemm_job *job, const char *sizes, gc_error *error)
{
    GC_SCOPED_BUFFER(targets);
    gemm_sweep *sweep = &(gemm_sweep){.job = job, .targets = &targets};
    GC_TRY(read_sizes(sweep, sizes, error));
    if (is_grouped(sweep))
        GC_TRY(check_groups(sweep, error));
    GC_TRY(collect_targets(sweep, error));
    const size_t target_count = GC_ITEM_COUNT(*sweep->targets, gc_target);
    const double rows = gemm_shape_count(sweep) * (double)target_count;
    double points = 0;
    for (size_t i = 0; i < target_count; i++)
        points +=
            gemm_shape_count(sweep) *
            (gc_machine_is_modelled(&GC_ITEMS(*sweep->targets, gc_target)[i].machine) ? 3 : 2);
    const double staircases = rows / (double)sweep->axes[gemm_longest_axis(sweep)].count;
    GC_TRY(cmd_expect(sweep->job->call, rows * (double)job->tile_count, 3 * staircases, points,
                      error));
    GC_TRY(check_largest(sweep, error));
    if (job->tile_count > 1 && cmd_needs_plot(job->call))
        return GC_FAIL(error, GC_ERR_INPUT, "a plot shows one tile; name it with --tile");
    const gc_status status = cmd_wants_plot(job->call) && !is_grouped(sweep) && job->tile_count == 1
                                 ? gemm_plot_sweep(*sweep, error)
                                 : GC_OK;
    /* The sizes around the one that was asked for may overflow. */
    job->call->plot.is_overfull |= status == GC_ERR_LIMIT;
    if (status != GC_ERR_LIMIT || !job->call->plot.is_optional)
        GC_TRY(status);
    return write_answers(sweep, error);
}
