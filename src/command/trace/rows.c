#include "command/trace/trace.h"

#include "base/units.h"
#include "command/explain.h"
#include "rows/text.h"
#include "sm/kernel_name.h"

enum {
    COLUMN_OPERATOR,
    COLUMN_SHAPES,
    COLUMN_KERNEL,
    COLUMN_FILE,
    COLUMN_KIND,
    COLUMN_ON,
    COLUMN_CALLS,
    COLUMN_TIME,
    COLUMN_TIME_PCT,
    COLUMN_FLOPS,
    COLUMN_BYTES,
    COLUMN_FLOOR,
    COLUMN_EXPECTED,
    COLUMN_ROOF_PCT,
    COLUMN_BOUND,
    COLUMN_PROJECTED,
    COLUMN_SPEEDUP,
    COLUMN_WALL,
    COLUMN_COST,
    COLUMN_MODELLED_PCT,
    COLUMN_IDLE,
    COLUMN_PEAK_PCT,
    COLUMN_TFLOPS,
    COLUMN_LAUNCHES,
    COLUMN_CAUSE,
    COLUMN_AVOIDABLE,
    COLUMN_ADVICE,
    COLUMN_DTYPE,
    COLUMN_GPU
};

enum {
    MOST_ROWS_FOR_PEOPLE = 15,
    WIDEST_NAME = 34,
    WIDEST_NAME_BY_SHAPES = 22,
    WIDEST_SHAPES = 43
};

const row_column trace_columns[TRACE_COLUMN_COUNT] = {
    {"operator", "the innermost that launched the work; of a kernel, its main one", "operator",
     .role = ROLE_KEY},
    {"shapes", "with --by shape: the operator's tensors", "shapes", .role = ROLE_KEY},
    {"kernel", "with --by kernel: its name", "kernel", .role = ROLE_KEY},
    {"file", "with --by file: its name", "file", .role = ROLE_KEY},
    {"kind", "such as product, attention or elementwise", "kind", .role = ROLE_KEY},
    {"on", "with --on: the GPU that is projected onto", "on", .role = ROLE_CONTEXT},
    {"calls", "that launched work on the GPU", "calls", .role = ROLE_DETAIL},
    {"time_us", "the GPU's time in kernels, copies and fills", "time\nus", .decimals = 1},
    {"time_pct", "its share of the total", "\n%", ROLE_DETAIL, 1, NULL},
    {"flops", "of the modelled calls, as are the next five", .role = ROLE_OPTIONAL},
    {"bytes", "each tensor moved once", .role = ROLE_OPTIONAL},
    {"floor_us", "at the peak and the full bandwidth", NULL, ROLE_OPTIONAL, 1, NULL},
    {"expected_us", "what such calls usually take; no recorded time enters it", "expected\nus",
     .decimals = 1},
    {"roof_pct", "the floor over the time; a warm cache can pass 100", "% of\nroof", ROLE_DETAIL, 1,
     NULL},
    {"bound", "what sets most of the floor: compute, memory or link", "bound",
     .role = ROLE_OPTIONAL},
    {"projected_us", "time_us on that GPU", "projected\nus", .decimals = 1},
    {"speedup", "time_us over it", "kernels'\nspeedup", ROLE_DETAIL, 2, NULL},
    {"projected_wall_us",
     "of a total or a file: from first kernel to last, with the same idle time; summed over its "
     "GPUs",
     "whole run\nus", .decimals = 1},
    {"cost_per_1000_runs", "with --prices: of that time", "cost of\n1000 runs", .decimals = 2},
    {"modelled_pct", "the share of time_us that has an expected time", "model-\nled %",
     ROLE_OPTIONAL, 1, NULL},
    {"idle_us", "of a total or a file: the gaps between its first kernel and its last", "idle\nus",
     ROLE_DETAIL, 1, NULL},
    {"peak_pct", "the time at each type's dense peak, over time_us", NULL, ROLE_OPTIONAL, 1, NULL},
    {"tflops", "flops over the modelled time", NULL, ROLE_OPTIONAL, 1, NULL},
    {"launches", "kernels, copies and fills", .role = ROLE_OPTIONAL},
    {"cause", "of the most avoidable time", .role = ROLE_OPTIONAL},
    {"avoidable_us", "about what mending that cause would save", NULL, ROLE_OPTIONAL, 1, NULL},
    {"advice", "what to try", .role = ROLE_OPTIONAL},
    {"dtype", "whose peak limits its longest calls", .role = ROLE_OPTIONAL},
    {"gpu", "that ran them", .role = ROLE_OPTIONAL},
};

static double wall_us(const gc_trace_sum *sum, size_t target)
{
    return sum->busy_us > 0 ? sum->projected[target].wall_us : NAN;
}

double trace_cost(const trace_job *job, const gc_trace_sum *sum, size_t target)
{
    return 1000 * gc_price_of(&job->prices, job->tally.targets[target].gpu) * wall_us(sum, target) /
           GC_US_PER_S / GC_S_PER_HOUR;
}

static void fill_work(const gc_trace_sum *sum, row_cell *cells)
{
    gc_op_bound bound = GC_OP_BOUND_COMPUTE;
    for (gc_op_bound other = 0; other <= GC_OP_BOUND_LINK; other++)
        bound = sum->bound_us[other] > sum->bound_us[bound] ? other : bound;
    cells[COLUMN_MODELLED_PCT] = cell_real(gc_share_pct(sum->covered_us, sum->time_us));
    if (!(sum->expected_us > 0))
        return;
    cells[COLUMN_FLOPS] = cell_real(round(sum->flops));
    cells[COLUMN_BYTES] = cell_real(round(sum->bytes));
    cells[COLUMN_FLOOR] = cell_real(sum->floor_us);
    cells[COLUMN_EXPECTED] = cell_real(sum->expected_us);
    cells[COLUMN_ROOF_PCT] = cell_real(gc_share_pct(sum->floor_us, sum->modelled_us));
    cells[COLUMN_BOUND] = cell_text(gc_op_bound_name(bound));
    cells[COLUMN_PEAK_PCT] = cell_real(gc_share_pct(sum->compute_us, sum->time_us));
    cells[COLUMN_TFLOPS] = cell_real(sum->flops / sum->modelled_us / (GC_TERA / GC_US_PER_S));
}

static void explain(const trace_job *job, const char *name, const gc_trace_sum *sum)
{
    cmd_call *call = job->call;
    cmd_explain_heading(call, "%s", name);
    if (job->tally.target_count) {
        const gc_trace_gpu *best = &job->tally.targets[job->ranking[0]];
        cmd_explain_step(
            call, "projected",
            "%s us on %s, each call scaled by its expected times; that GPU has %s times the "
            "memory's rate, and %s times the peak in %s",
            text_rounded(sum->projected[job->ranking[0]].time_us, 1).text, best->gpu->id,
            text_rounded(best->lanes.dram_bytes_per_us / job->source->lanes.dram_bytes_per_us, 2)
                .text,
            text_rounded(gc_machine_flops_per_us(&best->machines[sum->dtype]) /
                             gc_machine_flops_per_us(&job->source->machines[sum->dtype]),
                         2)
                .text,
            gc_dtype_name(sum->dtype));
    }
    if (!(sum->expected_us > 0)) {
        cmd_explain_step(
            call, "expected",
            "none: it has no rule or too few shapes, or is a lesser kernel of its operator");
        return;
    }
    cmd_explain_step(call, "floor",
                     "the sum over its calls of max(FLOPs / peak, bytes / the rate of memory or "
                     "link), for %s GFLOP "
                     "and %s MB in all: %s us",
                     text_rounded(sum->flops / GC_GIGA, 1).text,
                     text_rounded(sum->bytes / GC_MEGA, 1).text,
                     text_rounded(sum->floor_us, 1).text);
    cmd_explain_step(
        call, "expected",
        "%s us by the models of gpucalc-trace(7), against the %s us that those calls took",
        text_rounded(sum->expected_us, 1).text, text_rounded(sum->modelled_us, 1).text);
}

static gc_status write_for_targets(trace_job *job, const gc_trace_sum *sum, row_cell *cells,
                                   gc_error *error)
{
    cmd_call *call = job->call;
    for (size_t i = 0; i < job->tally.target_count; i++) {
        const size_t target = job->ranking[i];
        cells[COLUMN_ON] = cmd_gpu_cell(call, job->tally.targets[target].gpu);
        cells[COLUMN_PROJECTED] = cell_real(sum->projected[target].time_us);
        cells[COLUMN_SPEEDUP] = cell_real(sum->time_us / sum->projected[target].time_us);
        cells[COLUMN_WALL] = cell_real(wall_us(sum, target));
        cells[COLUMN_COST] = cell_real(trace_cost(job, sum, target));
        GC_TRY(cmd_row(call, cells, error));
    }
    return job->tally.target_count ? GC_OK : cmd_row(call, cells, error);
}

static const char *name_of(gc_trace_view view, const gc_trace_sum *sum)
{
    return view <= GC_BY_KERNEL ? sum->operator_name : view == GC_BY_TOTAL ? "total" : "";
}

static gc_status write_sum(trace_job *job, const gc_trace_sum *sum, const char *key,
                           gc_error *error)
{
    cmd_call *call = job->call;
    const gc_trace_view view = job->tally.view;
    const bool is_whole = view == GC_BY_TOTAL || view == GC_BY_FILE;
    const gc_cause cause = gc_trace_main_cause(sum);
    const char *name = name_of(view, sum);
    char short_name[WIDEST_NAME + 1];
    text_shorten(short_name, view == GC_BY_SHAPE ? WIDEST_NAME_BY_SHAPES + 1 : sizeof short_name,
                 name, strlen(name));
    const char *shapes = view == GC_BY_SHAPE ? strchr(key, '\n') + 1 : "";
    char short_shapes[WIDEST_SHAPES + 1];
    text_shorten(short_shapes, sizeof short_shapes, shapes, strlen(shapes));
    const bool is_brief = cmd_wants_prose(call);
    const gc_kernel_name_text kernel = gc_short_kernel_name(view == GC_BY_KERNEL ? key : "");
    row_cell cells[TRACE_COLUMN_COUNT] = {
        [COLUMN_OPERATOR] = cell_text(is_brief ? short_name : name),
        [COLUMN_SHAPES] = cell_text(is_brief ? short_shapes : shapes),
        [COLUMN_KERNEL] = cell_text(view == GC_BY_KERNEL && !is_brief ? key : kernel.text),
        [COLUMN_FILE] = cell_text(view == GC_BY_FILE ? key : ""),
        [COLUMN_KIND] = cell_text(
            is_whole || (view != GC_BY_KIND && is_brief) ? "" : gc_trace_kind_name(sum->kind)),
        [COLUMN_CALLS] = cell_whole((int64_t)sum->calls),
        [COLUMN_TIME] = cell_real(sum->time_us),
        [COLUMN_TIME_PCT] = cell_real(
            view == GC_BY_TOTAL ? NAN : gc_share_pct(sum->time_us, trace_total(job)->time_us)),
        [COLUMN_IDLE] = cell_real(is_whole ? sum->idle_us : NAN),
        [COLUMN_LAUNCHES] = cell_whole((int64_t)sum->launches),
        [COLUMN_CAUSE] = cell_text(gc_cause_name(cause)),
        [COLUMN_AVOIDABLE] = cell_real(cause ? sum->avoidable_us[cause] : NAN),
        [COLUMN_ADVICE] = cell_text(gc_cause_advice(cause)),
        [COLUMN_DTYPE] = cell_text(
            view <= GC_BY_KERNEL && gc_kind_multiplies(sum->kind) ? gc_dtype_name(sum->dtype) : ""),
        [COLUMN_GPU] = cell_text(sum->gpu),
    };
    fill_work(sum, cells);
    if (cmd_value(call, OPTION_EXPLAIN) && cmd_explain_next(call))
        explain(job, name[0] ? name : key, sum);
    /* The lead has said the rest. */
    if (view == GC_BY_TOTAL && job->tally.target_count && is_brief)
        memset(cells, 0, sizeof cells);
    return write_for_targets(job, sum, cells, error);
}

gc_status trace_write_rows(trace_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const gc_key_table *sums = &job->tally.sums[job->tally.view];
    const size_t count = gc_key_table_count(sums);
    const size_t shown =
        cmd_wants_prose(call) && !cmd_value(call, OPTION_BY) && count > MOST_ROWS_FOR_PEOPLE
            ? MOST_ROWS_FOR_PEOPLE
            : count;
    GC_TRY(cmd_start_rows(call, error));
    double rest_us = 0;
    for (size_t i = 0; i < count; i++) {
        const gc_trace_sum *sum = gc_key_table_at(sums, i);
        if (i < shown)
            GC_TRY(write_sum(job, sum, gc_key_of(sum), error));
        else
            rest_us += sum->time_us;
    }
    if (shown < count)
        CMD_REMARK(call, "The other operators take %s us; --by operator lists all %zu.",
                   text_rounded(rest_us, 1).text, count);
    return GC_OK;
}
