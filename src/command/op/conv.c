#include "command/op/kind.h"

enum { BATCH, CHANNELS, HEIGHT, WIDTH, FILTERS, SIZE, STRIDE, PAD, GROUPS, PASS };

static const op_input inputs[] = {
    {OPTION_BATCH, "batch", "batch", INPUT_SIZE, false},
    {OPTION_CHANNELS, "channels", "chan-\nnels", INPUT_SIZE, true},
    {OPTION_HEIGHT, "height", "height", INPUT_SIZE, true},
    {OPTION_WIDTH, "width", "width", INPUT_SIZE, false},
    {OPTION_FILTERS, "filters", "filters", INPUT_SIZE, true},
    {OPTION_SIZE, "size", "size", INPUT_SIZE, true},
    {OPTION_STRIDE, "stride", "stride", INPUT_SIZE, false},
    {OPTION_PAD, "pad", "pad", INPUT_SIZE_OR_ZERO, false},
    {OPTION_GROUPS, "groups", "groups", INPUT_SIZE, false},
    {OPTION_PASS, "pass", "pass", INPUT_WORD, false},
};

static const cmd_column_hint hints[] = {
    {"n", "call it batch"},
    {"w", "call it width"},
    {"padding", "call it pad"},
    {"strides", "call it stride"},
    {"group", "call it groups"},
    {"direction|mode", "call it pass"},
    {"dilation", "enlarge pad instead; the work of a dilated filter is otherwise the same"},
    {NULL, NULL},
};

static gc_status build(op_case *each, const gc_gpu *gpu, gc_error *error)
{
    (void)gpu;
    op_value *values = each->values;
    size_t pass;
    GC_TRY(op_choose(&values[PASS], "pass", CMD_TEXTS("forward", "backward"), &pass, error));
    each->op = (gc_op){GC_OP_CONV,
                       .conv = {
                           .batch = (int64_t)op_number_or(&values[BATCH], 1),
                           .channels = (int64_t)values[CHANNELS].number,
                           .height = (int64_t)values[HEIGHT].number,
                           .width = (int64_t)op_number_or(&values[WIDTH], values[HEIGHT].number),
                           .filters = (int64_t)values[FILTERS].number,
                           .size = (int64_t)values[SIZE].number,
                           .stride = (int64_t)op_number_or(&values[STRIDE], 1),
                           .pad = (int64_t)op_number_or(&values[PAD], 0),
                           .groups = (int64_t)op_number_or(&values[GROUPS], 1),
                           .pass = (gc_pass)pass,
                       }};
    return GC_OK;
}

const op_kind op_conv = {"conv", &cmd_op_conv_command, inputs, GC_COUNT(inputs), build, hints,
                         false};

OP_KIND_FUNCTIONS(op_conv)

const cmd_command cmd_op_conv_command = {
    .name = "op conv",
    .summary = "the time of a two-dimensional convolution",
    .usage =
        CMD_TEXTS("GPU... --channels N --height N --filters N --size N", "[GPU...] --shapes FILE"),
    .paragraphs = CMD_TEXTS("Predicts the time that cuDNN takes for a convolution with square "
                            "filters, on tensors whose channels come last. Each option may be a "
                            "list or a range, and every combination gets a row."),
    .examples = CMD_TEXTS("op conv h100-sxm --batch 32 --channels 256 --height 56 \\\n      "
                          "--filters 256 --size 3 --pad 1",
                          "op conv l40s --batch 1:256:x2 --channels 64 --height 112 \\\n      "
                          "--filters 64 --size 3 --pass "
                          "forward,backward --plot"),
    .options = CMD_OPTIONS({OPTION_BATCH, "images (default 1)"}, {OPTION_CHANNELS, NULL},
                           {OPTION_HEIGHT, NULL}, {OPTION_WIDTH, NULL}, {OPTION_FILTERS, NULL},
                           {OPTION_SIZE, NULL}, {OPTION_STRIDE, NULL}, {OPTION_PAD, NULL},
                           {OPTION_GROUPS, NULL}, {OPTION_PASS, NULL},
                           {OPTION_DTYPE, "the type (default bf16), or a list"}, OP_COMMON_OPTIONS),
    .list_columns = list_columns,
    .answer = {.rank = "predicted_us",
               .cases = CMD_CASES(
                   {NULL, "The {pass} pass of {filters} filters of size {size} over {batch} images "
                          "of {channels}x{height}x{width} in {dtype} takes about {predicted_us} us "
                          "and at least {floor_us} us on {gpu}"})},
    .run = run,
};
