#include "command/op/kind.h"

#include "base/name.h"

enum { TOKENS, HIDDEN, EXPERT_SIZE, EXPERTS, EXPERTS_PER_TOKEN, WEIGHT_DTYPE, TP, EP, ROUTING };

static const op_input inputs[] = {
    {OPTION_TOKENS, "tokens", "tokens", INPUT_SIZE, true},
    {OPTION_HIDDEN, "hidden", "hidden", INPUT_SIZE, true},
    {OPTION_EXPERT_SIZE, "expert_size", "expert\nsize", INPUT_SIZE, true},
    {OPTION_EXPERTS, "experts", "experts", INPUT_SIZE, true},
    {OPTION_EXPERTS_PER_TOKEN, "experts_per_token", "per\ntoken", INPUT_SIZE, true},
    {OPTION_WEIGHT_DTYPE, "weight_dtype", "weights", INPUT_WORD, false},
    {OPTION_TP, "tp", "tp", INPUT_SIZE, false},
    {OPTION_EP, "ep", "ep", INPUT_SIZE, false},
    {OPTION_ROUTING, "routing", "routing", INPUT_WORD, false},
};

static const cmd_column_hint hints[] = {
    {"moe_tp_size|tp_size", "call it tp"},
    {"moe_ep_size|ep_size", "call it ep"},
    {"moe_dtype|quantization", "call it weight_dtype"},
    {"distribution", "call it routing"},
    {NULL, NULL},
};

static bool has_tensor_path(const gc_gpu *gpu, gc_dtype dtype)
{
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next)
        if (rate->dtype == dtype && rate->dense.provenance)
            return true;
    return false;
}

/* An ending of -a16 or -a8 gives the activations' width. Without one, or a type that was asked for,
 * they are as narrow as the weights where the GPU can do that. */
static gc_status read_weights(op_case *each, const gc_gpu *gpu, gc_weight_format *weights,
                              gc_error *error)
{
    op_value *value = &each->values[WEIGHT_DTYPE];
    value->word = value->word ? value->word : gc_dtype_name(each->dtype);
    gc_name_key name = gc_name_key_of(value->word);
    const size_t size = strlen(name.text);
    const bool is_a16 = size > 3 && strcmp(name.text + size - 3, "a16") == 0;
    const bool is_a8 = size > 2 && strcmp(name.text + size - 2, "a8") == 0;
    name.text[size - (is_a16 ? 3 : is_a8 ? 2 : 0)] = '\0';
    GC_TRY(gc_weight_format_parse(name.text, weights, error));
    each->op.moe.has_block_scales = strstr(name.text, "block") || gc_block_format_named(name.text);
    const gc_dtype wish = is_a8 ? GC_FP8 : weights->dtype;
    if (!is_a16 && (is_a8 || !each->has_dtype) && wish != GC_INT4 && has_tensor_path(gpu, wish))
        each->dtype = each->math = wish;
    return GC_OK;
}

static gc_status read_routing(op_value *value, gc_moe *work, gc_error *error)
{
    static const char power_law[] = "power-law-";
    size_t routing = GC_ROUTING_POWER_LAW;
    if (!value->word || strncasecmp(value->word, power_law, strlen(power_law)) != 0) {
        const gc_status status =
            op_choose(value, "routing", CMD_TEXTS("uniform", "balanced"), &routing, error);
        if (status != GC_OK)
            gc_error_append(error, "; or power-law-1.2");
        GC_TRY(status);
    } else {
        GC_TRY(cmd_parse_number(value->word + strlen(power_law),
                                (cmd_number_rule){"the power law's exponent", CMD_REAL, 10},
                                &work->exponent, error));
    }
    work->routing = (gc_routing)routing;
    return GC_OK;
}

static gc_status build(op_case *each, const gc_gpu *gpu, gc_error *error)
{
    op_value *values = each->values;
    each->op = (gc_op){GC_OP_MOE, .moe = {
                                      .tokens = values[TOKENS].number,
                                      .hidden = values[HIDDEN].number,
                                      .expert_size = values[EXPERT_SIZE].number,
                                      .experts = values[EXPERTS].number,
                                      .experts_per_token = values[EXPERTS_PER_TOKEN].number,
                                      .tp = op_number_or(&values[TP], 1),
                                      .ep = op_number_or(&values[EP], 1),
                                      .matrices = 3,
                                  }};
    GC_TRY(read_weights(each, gpu, &each->op.moe.weights, error));
    return read_routing(&values[ROUTING], &each->op.moe, error);
}

const op_kind op_moe = {"moe", &cmd_op_moe_command, inputs, GC_COUNT(inputs), build, hints, false};

OP_KIND_FUNCTIONS(op_moe)

const cmd_command cmd_op_moe_command = {
    .name = "op moe",
    .summary = "the time of a layer of experts, on one GPU's share",
    .usage = CMD_TEXTS("GPU... --tokens N --hidden N --expert-size N\n           --experts N "
                       "--experts-per-token N",
                       "[GPU...] --shapes FILE"),
    .paragraphs =
        CMD_TEXTS("Predicts the time of a fused layer of gated experts on the busiest GPU: sorting "
                  "the tokens, three products for each expert, and the weighted sum. The router, "
                  "shared experts and all communication are left out; op collective has the last. "
                  "Each option may be a list or a range, and every combination gets a row."),
    .examples = CMD_TEXTS(
        "op moe h100-sxm --tokens 256 --hidden 4096 --expert-size 14336 \\\n      --experts 8 "
        "--experts-per-token 2",
        "op moe b200 --tokens 1:16K:x2 --hidden 7168 --expert-size 2048 \\\n      --experts 256 "
        "--experts-per-token 8 --ep 8 \\\n      --weight-dtype fp8,nvfp4 --plot"),
    .options = CMD_OPTIONS(
        {OPTION_TOKENS, NULL}, {OPTION_HIDDEN, NULL}, {OPTION_EXPERT_SIZE, NULL},
        {OPTION_EXPERTS, NULL}, {OPTION_EXPERTS_PER_TOKEN, NULL},
        {OPTION_WEIGHT_DTYPE, "a type, or fp8-block, mxfp4 or nvfp4; the math is as narrow where "
                              "the GPU allows, unless -a16 or -a8 follows, as in mxfp4-a16"},
        {OPTION_TP, "GPUs that each hold a slice of every expert (default 1)"}, {OPTION_EP, NULL},
        {OPTION_ROUTING, NULL},
        {OPTION_DTYPE, "of the math (default: see --weight-dtype, or else bf16)"},
        OP_COMMON_OPTIONS),
    .list_columns = list_columns,
    .answer = {.rank = "predicted_us",
               .cases =
                   CMD_CASES({NULL, "A layer of {experts} experts with {weight_dtype} weights, for "
                                    "{tokens} tokens at tp {tp} and ep {ep}, takes about "
                                    "{predicted_us} us and at least {floor_us} us on {gpu}"})},
    .run = run,
};
