#include "command/op/kind.h"

#include "base/units.h"
#include "command/explain.h"

static const row_column results[] = {
    {"predicted_us", "the time that a library takes", "about\nus", .decimals = 1},
    {"error_band_pct",
     "9 in 10 unseen cases were within this; where this GPU was not timed, on GPUs left out of the "
     "fit",
     "band\n%", ROLE_DETAIL, 1, NULL},
    {"floor_us", "at the peak and the full bandwidth: no kernel is faster from a cold cache",
     "floor\nus", .decimals = 1},
    {"bound", "what sets the floor: compute, memory or link", .heading = "bound"},
    {"predicted_tflops", "flops over the predicted time", "TFLOPS", ROLE_OPTIONAL, 1, NULL},
    {"predicted_gb_s", "bytes over it", "GB/s", ROLE_OPTIONAL, 1, NULL},
    {"flops", "that no kernel avoids", .role = ROLE_OPTIONAL},
    {"bytes", "each tensor moved once; of a collective, the buffer", .role = ROLE_OPTIONAL},
    {"intensity", "FLOP per byte", NULL, ROLE_OPTIONAL, 1, NULL},
    {"kernel_family", "the kernels that the prediction uses; see gpucalc-op(7)",
     .role = ROLE_OPTIONAL},
    {"timing", "kernel, graph, eager or sustained", "timing", .role = ROLE_SHARED},
    {"basis",
     "whose timings the constants come from: this gpu, its architecture, or others (generic)",
     "basis", .role = ROLE_SHARED},
    {CMD_EVIDENCE_COLUMN(NULL)},
};

/* A collective's bytes are an input, and are not repeated. */
static bool is_shown(const op_kind *kind, const row_column *result)
{
    for (size_t i = 0; i < kind->input_count; i++)
        if (strcmp(kind->inputs[i].column, result->name) == 0)
            return false;
    return true;
}

void op_list_columns(const op_kind *kind, gc_buffer *columns)
{
    const row_column leading[] = {{CMD_GPU_COLUMN}, {CMD_DTYPE_COLUMN(ROLE_CONTEXT)}};
    gc_buffer_add(columns, leading, sizeof leading);
    for (const op_input *input = kind->inputs; input < kind->inputs + kind->input_count; input++)
        gc_buffer_add(
            columns,
            &(row_column){input->column, "as its option", input->heading, .role = ROLE_CONTEXT},
            sizeof(row_column));
    for (size_t i = 0; i < GC_COUNT(results); i++)
        gc_buffer_add(columns, &results[i], is_shown(kind, &results[i]) ? sizeof(row_column) : 0);
}

static void explain(cmd_call *call, const op_kind *kind, const gc_target *target,
                    const gc_op_time *time)
{
    const bool is_link = time->bound == GC_OP_BOUND_LINK;
    if (is_link) {
        cmd_explain_derived(call, target->gpu,
                            gc_gpu_knows(target->gpu, GC_FIELD_LINK_GB_S)
                                ? GC_DERIVED_LINK_ONE_WAY_GB_S
                                : GC_DERIVED_PCIE_ONE_WAY_GB_S);
    } else {
        cmd_explain_peak(call, target->gpu, &target->roofline.peak);
        cmd_explain_derived(call, target->gpu, GC_DERIVED_BANDWIDTH_GB_S);
    }
    cmd_explain_heading(call, "%s on %s, by the family %s; see gpucalc-op(7)", kind->name,
                        target->gpu->id, gc_kernels_name(time->kernels));
    if (is_link)
        cmd_explain_step(call, "floor", "the least bytes over the slowest link: %s us",
                         text_rounded(time->floor_us, 1).text);
    else
        cmd_explain_step(call, "floor", "max(%s GFLOP / peak, %s MB / bandwidth) = %s us",
                         text_rounded(time->flops / GC_GIGA, 1).text,
                         text_rounded(time->bytes / GC_MEGA, 1).text,
                         text_rounded(time->floor_us, 1).text);
    for (const gc_op_step *step = time->steps; step < time->steps + time->step_count; step++)
        cmd_explain_step(call, step->name, "%s %s", gc_number_format(step->value, 3).text,
                         step->words);
    GC_SCOPED_BUFFER(basis);
    if (time->is_untimed)
        gc_buffer_add_text(&basis, "no timings of such a case; a rough estimate");
    else
        cmd_describe_basis(target, time->kernels, target->tuning.band_pct[time->kernels], &basis);
    cmd_explain_step(call, "predicted", "%s us as %s, based on %s",
                     text_rounded(time->time_us, 1).text, cmd_timing_text(target->timing),
                     gc_buffer_text(&basis));
}

void op_fill_cells(cmd_call *call, const op_kind *kind, const op_case *each,
                   const gc_target *target, const gc_op_time *time, row_cell *cells)
{
    *cells++ = cmd_gpu_cell(call, target->gpu);
    *cells++ = cell_text(gc_dtype_name(each->dtype));
    for (size_t i = 0; i < kind->input_count; i++) {
        const op_value value = each->values[i];
        const op_input_type type = kind->inputs[i].type;
        *cells++ = type == INPUT_WORD   ? cell_text(value.word)
                   : type == INPUT_FLAG ? cell_flag(value.number != 0)
                                        : cell_whole((int64_t)value.number);
    }
    const row_cell answers[GC_COUNT(results)] = {
        cell_real(time->time_us),
        cell_real(time->is_untimed ? NAN : target->tuning.band_pct[time->kernels]),
        cell_real(time->floor_us),
        cell_text(gc_op_bound_name(time->bound)),
        cell_real(time->flops > 0 ? time->flops / time->time_us / (GC_TERA / GC_US_PER_S) : NAN),
        cell_real(time->bytes / time->time_us / (GC_GIGA / GC_US_PER_S)),
        cell_real(round(time->flops)),
        cell_real(round(time->bytes)),
        cell_real(time->flops / time->bytes),
        cell_text(gc_kernels_name(time->kernels)),
        cell_text(gc_timing_name(target->timing)),
        cell_text(gc_basis_name(time->is_untimed ? GC_BASIS_GENERIC
                                                 : target->tuning.basis[time->kernels])),
        cell_text(gc_grade_name(target->roofline.evidence)),
    };
    for (size_t i = 0; i < GC_COUNT(results); i++)
        if (is_shown(kind, &results[i]))
            *cells++ = answers[i];
    if (time->bytes > gc_gpu_number(target->gpu, GC_FIELD_MEMORY_GIB) * GC_GIBI)
        CMD_NOTE(call, "some of these tensors would not fit in the memory of %s", target->gpu->id);
    if (cmd_explain_next(call))
        explain(call, kind, target, time);
}
