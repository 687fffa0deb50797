#include "op/gemm/answer.h"

#include <math.h>

static void predict(gc_gemm_answer *answer, bool suggests)
{
    const gc_target *target = answer->target;
    const gc_conditions conditions = gc_conditions_of(target);
    const gc_problem problem = gc_problem_of(&target->machine, &answer->shape);
    answer->prediction = gc_predict(&problem, &conditions, (gc_library_kernel){.split = 0});
    /* No fit or band has seen narrow weights. */
    const bool is_narrow =
        answer->shape.b_format && answer->shape.b_format->dtype != target->machine.path.dtype;
    answer->error_band_pct = is_narrow ? NAN : target->tuning.band_pct[problem.kernels];
    answer->basis = gc_basis_name(target->tuning.basis[problem.kernels]);
    for (gc_suggest_direction direction = 0; suggests && direction < GC_SUGGEST_COUNT; direction++)
        answer->suggestions[direction] =
            gc_suggest(&answer->shape, &target->roofline, &conditions, direction);
}

gc_status gc_gemm_answer_of(const gc_target *target, gc_gemm_shape shape, gc_gemm_choices choices,
                            gc_gemm_answer *answer, gc_error *error)
{
    const gc_gpu *gpu = target->gpu;
    *answer = (gc_gemm_answer){target,
                               shape,
                               .prediction.time_us = NAN,
                               .error_band_pct = NAN,
                               .basis = "",
                               .forced = choices.forced,
                               .tile_cost.time_us = NAN};
    if (shape.b_format &&
        gc_dtype_bits(shape.b_format->dtype) > gc_dtype_bits(target->machine.path.dtype))
        return GC_FAIL(error, GC_ERR_UNSUPPORTED, "weights in %s are wider than math in %s",
                       shape.b_format->name, gc_dtype_name(target->machine.path.dtype));
    GC_TRY(gc_gemm_floor_of(&target->roofline, &shape, &answer->floor, error));
    const double max_blocks = gc_gpu_number(gpu, GC_FIELD_MAX_BLOCKS);
    if ((double)choices.blocks_per_sm > max_blocks)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--blocks-per-sm: an SM of %s holds at most %.0f blocks", gpu->id,
                       max_blocks);
    const gc_path path = target->machine.path;
    const gc_tile tile = choices.forced.tile.m
                             ? choices.forced.tile
                             : gc_tile_choose(gpu, path, &shape, choices.blocks_per_sm);
    answer->waves = gc_waves_of(&shape, tile, (int64_t)target->machine.sms * choices.blocks_per_sm);
    answer->tile_bound = gc_tile_bound_of(gpu, path, &shape, &answer->waves, &answer->floor);
    if (choices.forced.k)
        GC_TRY(gc_tile_cost_of(target, &shape, choices.forced, &answer->tile_cost, error));
    if (choices.forced.k && choices.blocks_per_sm > answer->tile_cost.resident_blocks)
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "--blocks-per-sm: an SM of %s holds %.0f of these tiles", gpu->id,
                       (double)answer->tile_cost.resident_blocks);
    if (gc_machine_is_modelled(&target->machine))
        predict(answer, choices.suggests && !shape.groups.count);
    return GC_OK;
}
