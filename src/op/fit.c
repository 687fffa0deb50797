/* Levenberg-Marquardt on the normal equations. A row depends on few of the constants, so they are
 * summed here: a library's dense Jacobian would take most of the time. */
#include "op/fit.h"

#include "base/gsl_guard.h"
#include "base/memory.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ITERATIONS = 50,
    MOST_REJECTIONS = 4,
    FEWEST_ROWS = 8,
    MOST_VARIABLES = 1024,
    EVERY_SOURCE = GC_MOST_SOURCES
};

/* Errors above this count in proportion, not squared, so that outliers have little pull. */
static const double typical_error = 0.03;
/* How firmly a constant is held to its start, against one row's error. */
static const double prior_weight = 0.05;

typedef struct {
    gc_library_kernel choices[GC_MOST_OP_PRODUCTS];
    uint64_t families;
    double log_error;
} row_state;

typedef struct {
    const gc_fit_input *input;
    size_t count;
    size_t constants[MOST_VARIABLES];
    size_t sources[MOST_VARIABLES];
    gc_constants *values; /* for each source */
    double start[MOST_VARIABLES];
    row_state *rows, *trial_rows;
    double *normal, *damped; /* count x count */
    double gradient[MOST_VARIABLES];
} fit_state;

/* The solver's variables are unbounded; a logistic curve maps each to its constant's range. */
static double value_at(size_t constant, double variable)
{
    const gc_constant_rule *rule = gc_constant_rule_of(constant);
    return rule->lowest * pow(rule->highest / rule->lowest, 1 / (1 + exp(-variable)));
}

static double variable_at(size_t constant, double value)
{
    const gc_constant_rule *rule = gc_constant_rule_of(constant);
    const double share = log(value / rule->lowest) / log(rule->highest / rule->lowest);
    const double inside = fmin(fmax(share, 0.005), 0.995);
    return log(inside / (1 - inside));
}

static void set_constants(const fit_state *state, const double *variables)
{
    for (size_t i = 0; i < state->count; i++) {
        const double value = value_at(state->constants[i], variables[i]);
        for (size_t source = 0; source < state->input->source_count; source++)
            if (state->sources[i] == source || state->sources[i] == EVERY_SOURCE)
                state->values[source].values[state->constants[i]] = value;
    }
}

static row_state predict_row(const gc_timed_op *row, const gc_constants *constants,
                             const row_state *earlier)
{
    const gc_conditions conditions = {row->machine, constants, row->timing, 0};
    gc_op_time time;
    row_state state = earlier ? *earlier : (row_state){.families = 0};
    memcpy(time.choices, state.choices, sizeof time.choices);
    gc_op_predict_again(&row->op, &conditions, &time);
    memcpy(state.choices, time.choices, sizeof state.choices);
    state.families = time.families;
    state.log_error = log(time.time_us / row->time_us);
    return state;
}

/* The pseudo-Huber loss of the log ratios. */
static double loss_at(const fit_state *state, const double *variables, row_state *rows)
{
    set_constants(state, variables);
    double loss = 0;
    for (size_t row = 0; row < state->input->count; row++) {
        rows[row] = predict_row(&state->input->rows[row],
                                &state->values[state->input->rows[row].source], NULL);
        loss += hypot(rows[row].log_error, typical_error);
    }
    for (size_t i = 0; i < state->count; i++)
        loss += prior_weight / 2 * pow(variables[i] - state->start[i], 2);
    return loss;
}

static bool bears_on(const fit_state *state, size_t variable, size_t row)
{
    return (state->rows[row].families >> gc_constant_family(state->constants[variable]) & 1) &&
           (state->sources[variable] == EVERY_SOURCE ||
            state->sources[variable] == state->input->rows[row].source);
}

/* A small change leaves the best kernel the best, which saves searching again. */
static void sum_normal_equations(fit_state *state, const double *variables)
{
    const double step = 1e-4;
    const size_t count = state->count;
    set_constants(state, variables);
    double stepped[MOST_VARIABLES];
    memset(state->normal, 0, count * count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        stepped[i] = value_at(state->constants[i], variables[i] + step);
        state->normal[i * count + i] = prior_weight;
        state->gradient[i] = prior_weight * (variables[i] - state->start[i]);
    }
    for (size_t row = 0; row < state->input->count; row++) {
        const row_state *now = &state->rows[row];
        gc_constants *constants = &state->values[state->input->rows[row].source];
        const double weight = 1 / hypot(now->log_error, typical_error);
        size_t used[MOST_VARIABLES];
        double slopes[MOST_VARIABLES];
        for (size_t i = 0, found = 0; i < count; i++) {
            if (!bears_on(state, i, row))
                continue;
            double *value = &constants->values[state->constants[i]];
            const double kept = *value;
            *value = stepped[i];
            const double slope =
                (predict_row(&state->input->rows[row], constants, now).log_error - now->log_error) /
                step;
            *value = kept;
            used[found] = i;
            slopes[found++] = slope;
            state->gradient[i] += weight * slope * now->log_error;
            for (size_t other = 0; other < found; other++)
                state->normal[i * count + used[other]] += weight * slope * slopes[other];
        }
    }
}

static bool damped_step(fit_state *state, const double *variables, double damping, double *trial)
{
    const size_t count = state->count;
    memcpy(state->damped, state->normal, count * count * sizeof(double));
    for (size_t i = 0; i < count; i++)
        state->damped[i * count + i] += damping;
    memcpy(trial, state->gradient, count * sizeof(double));
    gsl_matrix_view matrix = gsl_matrix_view_array(state->damped, count, count);
    gsl_vector_view vector = gsl_vector_view_array(trial, count);
    if (gsl_linalg_cholesky_decomp1(&matrix.matrix) != GSL_SUCCESS ||
        gsl_linalg_cholesky_svx(&matrix.matrix, &vector.vector) != GSL_SUCCESS)
        return false;
    for (size_t i = 0; i < count; i++)
        trial[i] = variables[i] - trial[i];
    return true;
}

/* Moves the variables downhill, and returns their loss. */
static double descend(fit_state *state, double *variables, int32_t starts_done)
{
    const double least_gain = 5e-5;
    double loss = loss_at(state, variables, state->rows);
    double damping = 1e-3 * (double)state->input->count;
    for (int32_t iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        gc_tell_progress(state->input->listener,
                         (starts_done + (double)iteration / MOST_ITERATIONS) /
                             state->input->starts);
        sum_normal_equations(state, variables);
        double trial[MOST_VARIABLES];
        double trial_loss = INFINITY;
        for (int32_t tries = 0; !(trial_loss < loss); tries++) {
            if (tries == MOST_REJECTIONS)
                return loss;
            damping *= tries ? 8 : 0.3;
            if (damped_step(state, variables, damping, trial))
                trial_loss = loss_at(state, trial, state->trial_rows);
        }
        memcpy(variables, trial, state->count * sizeof(double));
        memcpy(state->rows, state->trial_rows, state->input->count * sizeof(row_state));
        if (trial_loss > loss * (1 - least_gain))
            return trial_loss;
        loss = trial_loss;
    }
    return loss;
}

static bool rows_depend_on(const fit_state *state, size_t variable)
{
    const size_t constant = state->constants[variable];
    const gc_fit_input *input = state->input;
    gc_constants changed = input->start;
    const gc_constant_rule *rule = gc_constant_rule_of(constant);
    size_t rows = 0;
    for (size_t row = 0; row < input->count && rows < FEWEST_ROWS; row++) {
        if (!bears_on(state, variable, row))
            continue;
        changed.values[constant] = rule->lowest;
        const double low = predict_row(&input->rows[row], &changed, NULL).log_error;
        changed.values[constant] = rule->highest;
        rows += low != predict_row(&input->rows[row], &changed, NULL).log_error ? 1 : 0;
    }
    return rows == FEWEST_ROWS;
}

static void choose_constants(fit_state *state)
{
    const gc_fit_input *input = state->input;
    for (size_t source = 0; source < input->source_count; source++)
        state->values[source] = input->start;
    loss_at(state, state->start, state->rows);
    for (size_t constant = 0; constant < GC_CONSTANT_COUNT; constant++) {
        const size_t copies = !input->wanted[constant] || !gc_constant_is_fitted(constant) ? 0
                              : input->differs[constant] ? input->source_count
                                                         : 1;
        for (size_t source = 0; source < copies && state->count < MOST_VARIABLES; source++) {
            state->constants[state->count] = constant;
            state->sources[state->count] = input->differs[constant] ? source : EVERY_SOURCE;
            state->start[state->count] = variable_at(constant, input->start.values[constant]);
            state->count += rows_depend_on(state, state->count);
        }
    }
}

/* Choosing among kernels leaves local minima, so the search restarts near the best so far. */
static void minimise(fit_state *state, gsl_rng *random, gc_constants *fitted)
{
    double best[MOST_VARIABLES];
    double best_loss = INFINITY;
    const gc_constants generic = gc_constants_generic();
    memcpy(best, state->start, sizeof best);
    for (int32_t start = 0; start < state->input->starts; start++) {
        double variables[MOST_VARIABLES];
        for (size_t i = 0; i < state->count; i++)
            variables[i] =
                start == 1
                    ? variable_at(state->constants[i], generic.values[state->constants[i]])
                    : best[i] * (start ? 0.8 : 1) + (start ? gsl_ran_gaussian(random, 0.4) : 0);
        const double loss = descend(state, variables, start);
        if (loss < best_loss)
            memcpy(best, variables, state->count * sizeof(double));
        best_loss = fmin(loss, best_loss);
    }
    for (size_t i = 0; i < GC_CONSTANT_COUNT; i++)
        fitted->values[i] = NAN;
    for (size_t first = 0, end = 0; first < state->count; first = end) {
        double log_sum = 0;
        for (; end < state->count && state->constants[end] == state->constants[first]; end++)
            log_sum += log(value_at(state->constants[end], best[end]));
        fitted->values[state->constants[first]] = exp(log_sum / (double)(end - first));
    }
}

gc_status gc_fit(const gc_fit_input *input, gc_constants *fitted, gc_error *error)
{
    GC_GUARD_GSL;
    GC_SCOPED(gc_arena_free) gc_arena arena = {0};
    fit_state state = {.input = input,
                       .values = gc_arena_alloc(&arena, input->source_count * sizeof(gc_constants)),
                       .rows = gc_arena_alloc(&arena, input->count * sizeof(row_state)),
                       .trial_rows = gc_arena_alloc(&arena, input->count * sizeof(row_state))};
    GC_NEED_MEMORY(state.values && state.rows && state.trial_rows, error);
    choose_constants(&state);
    if (!state.count)
        return GC_FAIL(error, GC_ERR_INPUT, "too few rows depend on any one constant");
    state.normal = gc_arena_alloc(&arena, state.count * state.count * sizeof(double));
    state.damped = gc_arena_alloc(&arena, state.count * state.count * sizeof(double));
    GC_NEED_MEMORY(state.normal && state.damped, error);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    GC_NEED_MEMORY(random, error);
    minimise(&state, random, fitted);
    gsl_rng_free(random);
    return GC_OK;
}
