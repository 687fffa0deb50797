#include "command/gemm/gemm.h"

#include "base/units.h"
#include "command/explain.h"
#include "rows/text.h"

#include <inttypes.h>
#include <stdio.h>

static gc_number_text percent(double share)
{
    return gc_number_format_fixed(100 * share, 1);
}

/* "137.4 G", for a unit to follow. */
static cmd_phrase with_prefix(int64_t count)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    double value = (double)count;
    size_t prefix = 0;
    for (; value >= 1000; prefix++)
        value /= 1000;
    cmd_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.20s %s", gc_number_format(value, 4).text,
             prefixes[prefix]);
    return phrase;
}

static void write_floor(const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_gemm_floor *floor = &answer->floor;
    const gc_roofline *roofline = &answer->target->roofline;
    const gc_peak *peak = &roofline->peak;
    gc_buffer_printf(out, "The floor: at least %s us, %s bound\n\n",
                     text_rounded(floor->floor_us, 1).text, gc_bound_name(floor->bound));
    text_wrapf(out, "  Compute", GEMM_TEXT_COLUMN, "%s%s in %s us at %s %s",
               with_prefix(floor->flops).text,
               gc_dtype_is_integer(peak->path.dtype) ? "OP" : "FLOP",
               text_rounded(floor->compute_us, 1).text, text_rounded(peak->tflops, 1).text,
               gc_rate_unit(peak->path.dtype));
    text_wrapf(out, "  Memory", GEMM_TEXT_COLUMN,
               "%sB in %s us at %.0f GB/s, each matrix moved once%s%s%s%s",
               with_prefix(floor->bytes).text, text_rounded(floor->memory_us, 1).text,
               roofline->bandwidth_gb_s, peak->path.sparse ? ", B pruned 2:4" : "",
               shape->b_format ? ", with B in " : "", shape->b_format ? shape->b_format->name : "",
               shape->has_bias ? ", and a bias" : "");
    text_wrapf(out, "  Intensity", GEMM_TEXT_COLUMN, "%s FLOP/B, against a ridge of %s",
               text_rounded(floor->flop_per_byte, 1).text,
               text_rounded(roofline->ridge_flop_per_byte, 1).text);
    text_wrapf(out, "  Assumes", GEMM_TEXT_COLUMN,
               "%s, %s MHz (evidence: %s); batch %" PRId64 ", layout %s",
               cmd_path_text(peak->path).text, gc_number_format(peak->clock_mhz, 6).text,
               gc_grade_name(roofline->evidence), shape->batch, gc_layout_name(shape->layout));
}

static void write_misalignment(const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_gemm_misalignment missed =
        gc_gemm_misalignment_of(shape, answer->target->roofline.peak.path.dtype);
    const struct {
        char name;
        int64_t size, multiple;
    } dimensions[] = {
        {'m', shape->m, missed.m}, {'n', shape->n, missed.n}, {'k', shape->k, missed.k}};
    for (size_t i = 0; i < GC_COUNT(dimensions); i++) {
        const int64_t multiple = dimensions[i].multiple;
        if (multiple)
            text_wrapf(out, "  Misaligned", GEMM_TEXT_COLUMN,
                       "%c = %" PRId64 " is not a multiple of %" PRId64
                       ", so rows miss 16-byte boundaries and a library picks a slower kernel; "
                       "pad to %" PRId64 " or a later multiple",
                       dimensions[i].name, dimensions[i].size, multiple,
                       (dimensions[i].size / multiple + 1) * multiple);
    }
}

static void add_shape(gc_buffer *list, int64_t m, int64_t n, gc_gemm_shape listed)
{
    if (m && n && (m != listed.m || n != listed.n))
        gc_buffer_printf(list, "%s%" PRId64 "x%" PRId64, list->size ? ", " : "", m, n);
}

static void write_full_shapes(const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_waves *waves = &answer->waves;
    const gc_gemm_shape nearest = gc_nearest_full_shape(shape, waves);
    if (nearest.m == shape->m && nearest.n == shape->n) {
        text_wrap(out, "  No waste", GEMM_TEXT_COLUMN,
                  "this shape fills every tile and every wave");
        return;
    }
    const gc_full_sizes full_m = gc_full_sizes_of_m(shape, waves);
    const gc_full_sizes full_n = gc_full_sizes_of_n(shape, waves);
    const int64_t padded_m = waves->tiles_m * waves->tile.m;
    const int64_t padded_n = waves->tiles_n * waves->tile.n;
    GC_SCOPED_BUFFER(others);
    add_shape(&others, padded_m, full_n.below, nearest);
    if (full_n.above != full_n.below)
        add_shape(&others, padded_m, full_n.above, nearest);
    if (full_m.below != padded_m)
        add_shape(&others, full_m.below, padded_n, nearest);
    if (full_m.above != padded_m)
        add_shape(&others, full_m.above, padded_n, nearest);
    text_wrapf(out, "  No waste", GEMM_TEXT_COLUMN,
               "at MxN = %" PRId64 "x%" PRId64 " (the nearest)%s%s", nearest.m, nearest.n,
               others.size ? ", " : "", gc_buffer_text(&others));
}

static void write_own_kernel(const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_tile_cost *cost = &answer->tile_cost;
    if (!answer->forced.k)
        return;
    gc_buffer_printf(out,
                     "\nWith steps of %" PRId64 " along k, in %" PRId64 " stages: about %s us\n\n",
                     answer->forced.k, cost->stages, text_rounded(cost->time_us, 1).text);
    text_wrapf(out, "  Shared", GEMM_TEXT_COLUMN,
               "%" PRId64 " bytes a block; %" PRId64 " fit in an SM", cost->shared_bytes,
               cost->resident_blocks);
    text_wrapf(out, "  Registers", GEMM_TEXT_COLUMN,
               "%" PRId64 " in each of %" PRId64 " threads, for the sums alone", cost->registers,
               cost->threads);
    text_wrapf(out, "  L2 traffic", GEMM_TEXT_COLUMN, "%s MB, %s times the matrices",
               text_rounded(gemm_l2_bytes(answer) / GC_MEGA, 1).text,
               text_rounded(gemm_l2_bytes(answer) / (double)answer->floor.bytes, 1).text);
}

void gemm_write_card(const gemm_job *job, const gc_gemm_answer *answer, gc_buffer *out)
{
    const gc_waves *waves = &answer->waves;
    gemm_write_prediction(job, answer, out);
    write_floor(answer, out);
    write_misalignment(answer, out);
    gc_buffer_printf(out, "\nWith %s %" PRId64 "x%" PRId64 " tile: at least %s us\n\n",
                     job->choices.forced.tile.m ? "a" : "a textbook", waves->tile.m, waves->tile.n,
                     text_rounded(answer->tile_bound.time_us, 1).text);
    text_wrapf(out, "  Tiles", GEMM_TEXT_COLUMN,
               "%" PRId64 " (%" PRId64 " x %" PRId64 "%s); tile efficiency %s%%", waves->tiles,
               waves->tiles_m, waves->tiles_n, answer->shape.batch > 1 ? " per product" : "",
               percent(waves->tile_efficiency).text);
    text_wrapf(out, "  Waves", GEMM_TEXT_COLUMN,
               "%" PRId64 " of up to %" PRId64 " tiles (%" PRId64 " per SM); wave efficiency %s%%",
               waves->waves, waves->slots, job->choices.blocks_per_sm,
               percent(waves->wave_efficiency).text);
    text_wrapf(out, "  Last wave", GEMM_TEXT_COLUMN, "%" PRId64 " of %" PRId64 ", %s%% full",
               waves->last_wave_tiles, waves->slots, percent(waves->last_wave_share).text);
    if (answer->tile_bound.load_us == answer->tile_bound.time_us)
        text_wrap(out, "  Limit", GEMM_TEXT_COLUMN,
                  "shared memory: a small tile loads much for the math that it does");
    write_full_shapes(answer, out);
    write_own_kernel(answer, out);
    gemm_remark_on_shape(job, answer);
    if (waves->tile_efficiency * waves->wave_efficiency < 0.8 &&
        answer->tile_bound.time_us > 1.25 * answer->floor.floor_us)
        CMD_REMARK(job->call,
                   "A library may dodge this loss with another tile, or by splitting k.");
    gemm_explain(job, answer);
}

static void explain_floor(cmd_call *call, const gc_gemm_answer *answer)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_gemm_floor *floor = &answer->floor;
    const gc_roofline *roofline = &answer->target->roofline;
    cmd_explain_step(call, "flops",
                     "2 x batch x m x n x k = 2 x %" PRId64 " x %" PRId64 " x %" PRId64
                     " x %" PRId64 " = %" PRId64,
                     shape->batch, shape->m, shape->n, shape->k, floor->flops);
    const gc_gemm_bytes bytes = gc_gemm_bytes_of(shape, roofline->peak.path);
    cmd_explain_step(call, "bytes", "A + B + C%s = %.0f + %.0f + %.0f = %" PRId64,
                     shape->has_bias ? " with the bias" : "", bytes.a, bytes.b,
                     bytes.c + bytes.bias, floor->bytes);
    cmd_explain_step(call, "intensity", "flops / bytes = %s FLOP/B",
                     text_rounded(floor->flop_per_byte, 1).text);
    cmd_explain_step(call, "floor", "max(flops / peak, bytes / bandwidth) = max(%s, %s) = %s us",
                     text_rounded(floor->compute_us, 1).text,
                     text_rounded(floor->memory_us, 1).text, text_rounded(floor->floor_us, 1).text);
}

static void explain_waves(cmd_call *call, const gc_gemm_answer *answer)
{
    const gc_gemm_shape *shape = &answer->shape;
    const gc_waves *waves = &answer->waves;
    cmd_explain_step(call, "tiles",
                     "%" PRId64 " x ceil(%" PRId64 " / %" PRId64 ") x ceil(%" PRId64 " / %" PRId64
                     ") = %" PRId64,
                     shape->batch, shape->m, waves->tile.m, shape->n, waves->tile.n, waves->tiles);
    cmd_explain_step(call, "waves",
                     "ceil(tiles / slots) = ceil(%" PRId64 " / %" PRId64 ") = %" PRId64,
                     waves->tiles, waves->slots, waves->waves);
    cmd_explain_step(call, "tile efficiency",
                     "%" PRId64 " x %" PRId64 " / (%" PRId64 " x %" PRId64 ") = %s%%", shape->m,
                     shape->n, waves->tiles_m * waves->tile.m, waves->tiles_n * waves->tile.n,
                     percent(waves->tile_efficiency).text);
    cmd_explain_step(call, "wave efficiency", "%" PRId64 " / (%" PRId64 " x %" PRId64 ") = %s%%",
                     waves->tiles, waves->waves, waves->slots,
                     percent(waves->wave_efficiency).text);
    const gc_tile_bound *bound = &answer->tile_bound;
    cmd_explain_step(
        call, "busiest SM",
        "%.0f tiles: %s us of math, and %s us to load %.0f bytes each through shared memory",
        bound->rounds, text_rounded(bound->math_us, 1).text,
        isnan(bound->load_us) ? "unknown" : text_rounded(bound->load_us, 1).text,
        bound->tile_bytes);
    cmd_explain_step(call, "with the tile", "the longest of those and %s us in memory = %s us",
                     text_rounded(answer->floor.memory_us, 1).text,
                     text_rounded(bound->time_us, 1).text);
}

void gemm_explain(const gemm_job *job, const gc_gemm_answer *answer)
{
    cmd_call *call = job->call;
    if (!cmd_explain_next(call))
        return;
    cmd_explain_peak(call, answer->target->gpu, &answer->target->roofline.peak);
    cmd_explain_derived(call, answer->target->gpu, GC_DERIVED_BANDWIDTH_GB_S);
    explain_floor(call, answer);
    explain_waves(call, answer);
    gemm_explain_prediction(call, answer);
}
