/* One operator, from options and cells. */
#include "command/op/kind.h"

#include "base/name.h"

const op_kind *const op_kinds[OP_KIND_COUNT] = {&op_attention, &op_conv, &op_elementwise, &op_moe,
                                                &op_collective};

gc_status op_choose(op_value *value, const char *what, const char *const *names, size_t *index,
                    gc_error *error)
{
    size_t count = 0;
    while (names[count])
        count++;
    GC_TRY(gc_name_choose(what, value->word ? value->word : names[0], names, count, index, error));
    value->word = names[*index];
    return GC_OK;
}

op_case op_empty_case(void)
{
    op_case each = {.dtype = GC_BF16};
    for (size_t i = 0; i < OP_MOST_INPUTS; i++)
        each.values[i].number = NAN;
    return each;
}

static bool is_given(op_value value)
{
    return value.word || !isnan(value.number);
}

gc_csv_schema op_schema(const op_kind *kind, const op_case *usual, op_fields *fields)
{
    static const gc_csv_field common[OP_FIELD_COUNT] = {{"gpu", GC_CSV_TEXT, false},
                                                        {"dtype", GC_CSV_TEXT, false},
                                                        {"time_us", GC_CSV_REAL, false}};
    for (size_t i = 0; i < kind->input_count; i++) {
        const op_input *input = &kind->inputs[i];
        fields->fields[i] =
            (gc_csv_field){input->column, input->type >= INPUT_FLAG ? GC_CSV_TEXT : GC_CSV_WHOLE,
                           input->is_required && !is_given(usual->values[i])};
    }
    memcpy(&fields->fields[kind->input_count], common, sizeof common);
    return (gc_csv_schema){fields->fields, kind->input_count + OP_FIELD_COUNT, NULL};
}

static gc_status read_cell(gc_csv_table *table, size_t field, op_input_type type, op_value *value,
                           gc_error *error)
{
    static const char *const flags[] = {"no", "yes", "0", "1", "false", "true"};
    const char *text = gc_csv_text(table, field);
    if (gc_csv_is_blank(text))
        return GC_OK;
    size_t flag = 0;
    int64_t size = 0;
    if (type == INPUT_WORD) {
        value->word = text;
    } else if (type == INPUT_FLAG) {
        GC_TRY(gc_csv_locate(table, field,
                             gc_name_choose("flag", text, flags, GC_COUNT(flags), &flag, error),
                             error));
        value->number = (double)(flag % 2);
    } else {
        GC_TRY(gc_csv_whole(table, field, type != INPUT_SIZE_OR_ZERO,
                            type == INPUT_BYTES ? GC_LARGEST_GEMM_SIZE : OP_LARGEST_SIZE, &size,
                            error));
        value->number = (double)size;
    }
    return GC_OK;
}

gc_status op_read_row(const op_kind *kind, gc_csv_table *table, op_case *each, double *time_us,
                      gc_error *error)
{
    for (size_t i = 0; i < kind->input_count; i++) {
        GC_TRY(read_cell(table, i, kind->inputs[i].type, &each->values[i], error));
        if (kind->inputs[i].is_required && !is_given(each->values[i]))
            return gc_csv_locate(table, i, GC_FAIL(error, GC_ERR_INPUT, "the value is missing"),
                                 error);
    }
    const size_t dtype = kind->input_count + OP_FIELD_DTYPE;
    const size_t time = kind->input_count + OP_FIELD_TIME_US;
    if (!gc_csv_is_blank(gc_csv_text(table, dtype))) {
        GC_TRY(gc_csv_locate(
            table, dtype, gc_dtype_parse(gc_csv_text(table, dtype), &each->dtype, error), error));
        each->has_dtype = true;
    }
    GC_TRY(gc_csv_number(table, time, time_us, error));
    return *time_us <= 0
               ? gc_csv_locate(table, time,
                               GC_FAIL(error, GC_ERR_INPUT, "a time must be above zero"), error)
               : GC_OK;
}

gc_status op_settle(const op_kind *kind, cmd_targets *targets, const char *name, const gc_gpu *gpu,
                    op_case *each, const gc_target **target, gc_error *error)
{
    GC_TRY(cmd_targets_find_gpu(targets, name, &gpu, error));
    each->math = each->dtype;
    GC_TRY(kind->build(each, gpu, error));
    targets->query =
        (gc_path_query){.path.engine = GC_ENGINE_VECTOR, .has_engine = kind->uses_vector_lanes};
    GC_TRY(cmd_targets_find(targets, name, gpu, each->math, target, error));
    return gc_op_check(&each->op, &(*target)->machine, error);
}
