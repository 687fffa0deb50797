#include "op/gemm/suggest.h"

#include <math.h>

enum { CHOICES = 5, COMBINATIONS = CHOICES * CHOICES * CHOICES, SMALL_MULTIPLE = 16 };

static const int64_t multiples[CHOICES] = {1, 8, 16, 64, 128};
static const double most_change = 0.05;
static const double least_gain = 0.03;
/* Times this near are a tie to the model, and the rounder size is the safer bet. */
static const double tie_share = 0.005;

/* 0 if that rounding is too far off. */
static int64_t rounded(int64_t size, int64_t multiple, gc_suggest_direction direction)
{
    const bool pads = direction == GC_SUGGEST_PADDED;
    const int64_t result = (size + (pads ? multiple - 1 : 0)) / multiple * multiple;
    const bool near = fabs((double)(result - size)) <= most_change * (double)size;
    return near || (pads && multiple <= SMALL_MULTIPLE) ? result : 0;
}

typedef struct {
    gc_suggestion suggestion;
    double cost_us; /* for the given shape's work */
    int32_t changed_sizes;
} candidate;

static candidate candidate_of(const gc_gemm_shape *given, const gc_roofline *roofline,
                              const gc_conditions *conditions, gc_suggest_direction direction,
                              size_t combination)
{
    gc_gemm_shape shape = *given;
    int64_t *const sizes[] = {&shape.m, &shape.n, &shape.k};
    int32_t changed_sizes = 0;
    for (size_t i = 0; i < 3; i++, combination /= CHOICES) {
        const int64_t size = rounded(*sizes[i], multiples[combination % CHOICES], direction);
        changed_sizes += size != *sizes[i] ? 1 : 0;
        *sizes[i] = size;
    }
    gc_error refusal;
    gc_gemm_floor floor;
    if (gc_gemm_floor_of(roofline, &shape, &floor, &refusal) != GC_OK)
        return (candidate){.cost_us = INFINITY};
    const gc_problem problem = gc_problem_of(conditions->machine, &shape);
    const double time_us =
        gc_predict(&problem, conditions, (gc_library_kernel){.split = 0}).time_us;
    return (candidate){
        .suggestion = {.found = true, .shape = shape, .time_us = time_us},
        .cost_us = time_us * fmax(1, gc_problem_of(conditions->machine, given).compute_us /
                                         problem.compute_us),
        .changed_sizes = changed_sizes,
    };
}

gc_suggestion gc_suggest(const gc_gemm_shape *given, const gc_roofline *roofline,
                         const gc_conditions *conditions, gc_suggest_direction direction)
{
    candidate candidates[COMBINATIONS];
    double least_us = INFINITY;
    for (size_t i = 0; i < COMBINATIONS; i++) {
        candidates[i] = candidate_of(given, roofline, conditions, direction, i);
        least_us = fmin(least_us, candidates[i].cost_us);
    }
    const double given_us = candidates[0].cost_us;
    if (least_us > given_us * (1 - least_gain))
        return (gc_suggestion){.found = false};
    candidate best = {.changed_sizes = 3};
    for (size_t i = 0; i < COMBINATIONS; i++)
        if (candidates[i].cost_us <= least_us * (1 + tie_share) &&
            candidates[i].changed_sizes <= best.changed_sizes)
            best = candidates[i];
    best.suggestion.saved_share = 1 - best.suggestion.time_us / given_us;
    return best.suggestion;
}
