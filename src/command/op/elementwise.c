#include "command/op/kind.h"

enum { OP, ROWS, COLUMNS };

static const op_input inputs[] = {
    {OPTION_OP, "op", "op", INPUT_WORD, true},
    {OPTION_ROWS, "rows", "rows", INPUT_SIZE, true},
    {OPTION_COLS, "columns", "columns", INPUT_SIZE, true},
};

static const cmd_column_hint hints[] = {
    {"cols", "call it columns"},
    {NULL, NULL},
};

static gc_status build(op_case *each, const gc_gpu *gpu, gc_error *error)
{
    (void)gpu;
    gc_elementwise_op op;
    GC_TRY(gc_elementwise_parse(each->values[OP].word, &op, error));
    each->values[OP].word = gc_elementwise_name(op);
    /* Narrow types are widened before any arithmetic. */
    each->math = each->dtype == GC_FP64 ? GC_FP64 : GC_FP32;
    each->op = (gc_op){GC_OP_ELEMENTWISE,
                       .elementwise = {op, each->values[ROWS].number, each->values[COLUMNS].number,
                                       gc_dtype_bits(each->dtype) / 8.0}};
    return GC_OK;
}

const op_kind op_elementwise = {
    "elementwise", &cmd_op_elementwise_command, inputs, GC_COUNT(inputs), build, hints, true};

OP_KIND_FUNCTIONS(op_elementwise)

const cmd_command cmd_op_elementwise_command = {
    .name = "op elementwise",
    .summary = "the time of a sum, a norm, a softmax or an activation",
    .usage = CMD_TEXTS("GPU... --op NAME --rows N --cols N", "[GPU...] --shapes FILE"),
    .paragraphs =
        CMD_TEXTS("Predicts the time of one of PyTorch's kernels that stream a tensor through the "
                  "GPU. Each option may be a list or a range, and every combination gets a row."),
    .examples = CMD_TEXTS("op elementwise h100-sxm --op rms-norm --rows 8192 --cols 4096",
                          "op elementwise h100-sxm --op add,softmax,transpose \\\n      --rows "
                          "16:64K:x4 --cols 4096 --plot"),
    .options = CMD_OPTIONS({OPTION_OP,
                            "add or mul (of two tensors), scale, copy, relu, gelu, silu, swiglu, "
                            "transpose; or of each row: sum, softmax, layer-norm or rms-norm"},
                           {OPTION_ROWS, NULL}, {OPTION_COLS, NULL},
                           {OPTION_DTYPE, "the type (default bf16), or a list"}, OP_COMMON_OPTIONS),
    .list_columns = list_columns,
    .answer = {.rank = "predicted_us",
               .cases = CMD_CASES({NULL, "{op} of {rows}x{columns} in {dtype} takes about "
                                         "{predicted_us} us and at least {floor_us} us on {gpu}"})},
    .run = run,
};
