#include "op/timings.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum {
    HELD_OUT_EVERY = 5,
    FEWEST_SHAPES = 40,
    MOST_ROWS = 100000,
    FEWEST_ROWS_FOR_A_BAND = 5,
    WORST_MEDIAN_PCT = 40,
    LEAST_SPREAD = 10, /* of the longest floor over the shortest */
};

gc_status gc_timings_add(gc_timings *timings, gc_timed_op row, gc_error *error)
{
    if (timings->rows == MOST_ROWS)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d timings", MOST_ROWS);
    GC_TRY(gc_op_check(&row.op, row.machine, error));
    gc_machine *kept = gc_arena_alloc(&timings->arena, sizeof *kept);
    GC_NEED_MEMORY(kept, error);
    *kept = *row.machine;
    row.machine = kept;
    gc_groups *groups = &row.op.gemm.groups;
    if (row.op.kind == GC_OP_GEMM && groups->count) {
        int64_t *copy = gc_arena_alloc(&timings->arena, groups->count * sizeof *copy);
        GC_NEED_MEMORY(copy, error);
        groups->rows = memcpy(copy, groups->rows, groups->count * sizeof *copy);
    }
    gc_buffer *rows = ++timings->rows % HELD_OUT_EVERY ? &timings->fitted : &timings->held_out;
    gc_buffer_add(rows, &row, sizeof row);
    return rows->failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static const gc_timed_op *row_at(const gc_timings *timings, size_t index)
{
    const size_t fitted = GC_ITEM_COUNT(timings->fitted, gc_timed_op);
    return index < fitted ? &GC_ITEMS(timings->fitted, gc_timed_op)[index]
                          : &GC_ITEMS(timings->held_out, gc_timed_op)[index - fitted];
}

static gc_op_time time_of(const gc_timed_op *row, const gc_constants *constants)
{
    gc_op_time time;
    gc_op_predict(&row->op, &(gc_conditions){row->machine, constants, row->timing, 0}, &time);
    return time;
}

/* Rows count as one shape if their work and their prediction agree. Counting stops at
 * FEWEST_SHAPES. */
static size_t distinct_shapes(const gc_timings *timings, const gc_constants *constants)
{
    double seen[FEWEST_SHAPES][3];
    size_t count = 0;
    for (size_t i = 0; i < timings->rows && count < FEWEST_SHAPES; i++) {
        const gc_op_time time = time_of(row_at(timings, i), constants);
        seen[count][0] = time.flops;
        seen[count][1] = time.bytes;
        seen[count][2] = time.time_us;
        size_t known = 0;
        while (known < count && (seen[known][0] != time.flops || seen[known][1] != time.bytes ||
                                 seen[known][2] != time.time_us))
            known++;
        count += known == count;
    }
    return count;
}

gc_status gc_timings_check(const gc_timings *timings, const gc_constants *constants,
                           gc_listener listener, gc_error *error)
{
    const size_t shapes = distinct_shapes(timings, constants);
    if (shapes < FEWEST_SHAPES)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "too few timings: a fit needs %d different shapes with a time_us, and there "
                       "are %zu%s%s",
                       FEWEST_SHAPES, shapes, timings->gpu ? " for " : "",
                       timings->gpu ? timings->gpu->id : "");
    double shortest_us = INFINITY;
    double longest_us = 0;
    size_t impossible = 0;
    size_t compute_bound = 0;
    const size_t count = GC_ITEM_COUNT(timings->fitted, gc_timed_op);
    for (size_t i = 0; i < count; i++) {
        const gc_timed_op *row = row_at(timings, i);
        const gc_op_time time = time_of(row, constants);
        shortest_us = fmin(shortest_us, time.floor_us);
        longest_us = fmax(longest_us, time.floor_us);
        compute_bound += time.bound == GC_OP_BOUND_COMPUTE ? 1 : 0;
        impossible += row->time_us < time.flops / gc_machine_flops_per_us(row->machine) / 2 ||
                              row->time_us < time.floor_us / 20
                          ? 1
                          : 0;
    }
    if (2 * impossible > count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "most times would need over twice the peak of %s; check the GPU, the type, "
                       "and that time_us is in microseconds",
                       timings->gpu->id);
    if (longest_us < LEAST_SPREAD * shortest_us)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "the shapes are too uniform to tell fixed costs from rates: their floor "
                       "times differ by less than a factor of %d; add small, large and skinny ones",
                       LEAST_SPREAD);
    const gc_op_kind kind = row_at(timings, 0)->op.kind;
    if ((!compute_bound || compute_bound == count) && kind != GC_OP_ELEMENTWISE &&
        kind != GC_OP_COLLECTIVE)
        gc_tell(listener, GC_NOTE_CAVEAT,
                "no row is %s bound, so the fit and its error say nothing of shapes that are",
                compute_bound ? "memory" : "compute");
    return GC_OK;
}

typedef struct {
    gc_kernels kernels;
    double errors_pct[2]; /* before and after */
} scored_row;

static gc_error_summary summary_of(const scored_row *rows, size_t count, gc_kernels kernels,
                                   size_t when, double *errors)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (kernels == GC_KERNELS_COUNT || rows[i].kernels == kernels)
            errors[found++] = rows[i].errors_pct[when];
    if (!found)
        return (gc_error_summary){NAN, NAN, NAN};
    gsl_sort(errors, 1, found);
    return (gc_error_summary){gsl_stats_median_from_sorted_data(errors, 1, found),
                              gsl_stats_mean(errors, 1, found),
                              gsl_stats_quantile_from_sorted_data(errors, 1, found, 0.9)};
}

gc_status gc_timings_score(const gc_timings *timings, const gc_constants *start,
                           gc_constants *fitted, gc_fit_score scores[GC_KERNELS_COUNT + 1],
                           gc_error *error)
{
    const size_t fitted_count = GC_ITEM_COUNT(timings->fitted, gc_timed_op);
    const size_t held_count = timings->rows - fitted_count;
    GC_SCOPED(gc_arena_free) gc_arena arena = {0};
    scored_row *held = gc_arena_alloc(&arena, held_count * sizeof *held);
    double *errors = gc_arena_alloc(&arena, held_count * sizeof *errors);
    GC_NEED_MEMORY(held && errors, error);
    gc_constants after = *start;
    for (size_t i = 0; i < GC_CONSTANT_COUNT; i++)
        after.values[i] = isnan(fitted->values[i]) ? after.values[i] : fitted->values[i];
    scores[0] = (gc_fit_score){"all", fitted_count, .held_out_rows = held_count};
    for (gc_kernels kernels = 0; kernels < GC_KERNELS_COUNT; kernels++)
        scores[1 + kernels] = (gc_fit_score){.kernels = gc_kernels_name(kernels)};
    for (size_t i = 0; i < timings->rows; i++) {
        const gc_timed_op *row = row_at(timings, i);
        const gc_op_time time = time_of(row, &after);
        gc_fit_score *score = &scores[1 + time.kernels];
        ++*(i < fitted_count ? &score->fitted_rows : &score->held_out_rows);
        if (i >= fitted_count)
            held[i - fitted_count] =
                (scored_row){time.kernels,
                             {100 * fabs(time_of(row, start).time_us / row->time_us - 1),
                              100 * fabs(time.time_us / row->time_us - 1)}};
    }
    for (size_t i = 0; i <= GC_KERNELS_COUNT; i++) {
        const gc_kernels kernels = i ? (gc_kernels)(i - 1) : GC_KERNELS_COUNT;
        const size_t band = gc_constant_index(kernels, GC_K_ERROR_PCT);
        scores[i].before_pct = summary_of(held, held_count, kernels, 0, errors);
        scores[i].after_pct = summary_of(held, held_count, kernels, 1, errors);
        if (i && scores[i].held_out_rows >= FEWEST_ROWS_FOR_A_BAND)
            fitted->values[band] =
                fmin(scores[i].after_pct.ninth_decile, gc_constant_rule_of(band)->highest);
    }
    if (scores[0].after_pct.median > WORST_MEDIAN_PCT)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "the best fit still misses by a median of %.0f%%; check the GPU, the type, "
                       "--timing, and that time_us is in microseconds",
                       scores[0].after_pct.median);
    return GC_OK;
}

void gc_timings_free(gc_timings *timings)
{
    gc_arena_free(&timings->arena);
    gc_buffer_free(&timings->fitted);
    gc_buffer_free(&timings->held_out);
}
