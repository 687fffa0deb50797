#include "command/op/kind.h"

enum { BATCH, HEADS, KV_HEADS, Q_LEN, KV_LEN, HEAD_DIM, CAUSAL, WINDOW, KV_DTYPE, PASS, KERNEL };

static const op_input inputs[] = {
    {OPTION_BATCH, "batch", "batch", INPUT_SIZE, false},
    {OPTION_HEADS, "heads", "heads", INPUT_SIZE, true},
    {OPTION_KV_HEADS, "kv_heads", "KV\nheads", INPUT_SIZE, false},
    {OPTION_Q_LEN, "q_len", "queries", INPUT_SIZE, false},
    {OPTION_KV_LEN, "kv_len", "keys", INPUT_SIZE, false},
    {OPTION_HEAD_DIM, "head_dim", "head\nsize", INPUT_SIZE, true},
    {OPTION_CAUSAL, "causal", "causal", INPUT_FLAG, false},
    {OPTION_WINDOW, "window", "window", INPUT_SIZE_OR_ZERO, false},
    {OPTION_KV_DTYPE, "kv_dtype", "cache", INPUT_WORD, false},
    {OPTION_PASS, "pass", "pass", INPUT_WORD, false},
    {OPTION_KERNEL, "kernel", "kernel", INPUT_WORD, false},
};

static const cmd_column_hint hints[] = {
    {"seq_len|seqlen|context|seqlen_k|seq_len_kv", "call it kv_len"},
    {"seqlen_q|seq_len_q", "call it q_len"},
    {"num_kv_heads|num_key_value_heads|nheads_k", "call it kv_heads"},
    {"is_causal|mask", "call it causal"},
    {"sliding_window|window_size", "call it window"},
    {"kv_cache_dtype", "call it kv_dtype"},
    {"direction|mode", "call it pass"},
    {"backend", "call it kernel"},
    {NULL, NULL},
};

static gc_status build(op_case *each, const gc_gpu *gpu, gc_error *error)
{
    (void)gpu;
    op_value *values = each->values;
    size_t pass;
    size_t kernel;
    gc_weight_format cache = {gc_dtype_name(each->dtype), each->dtype, 0, 0};
    GC_TRY(op_choose(&values[PASS], "pass", CMD_TEXTS("forward", "backward"), &pass, error));
    GC_TRY(
        op_choose(&values[KERNEL], "kernel", CMD_TEXTS("best", "flash2", "cudnn"), &kernel, error));
    if (values[KV_DTYPE].word)
        GC_TRY(gc_weight_format_parse(values[KV_DTYPE].word, &cache, error));
    values[KV_DTYPE].word = cache.name;
    /* A cache in 8 bits has one scale for a whole tensor. */
    if (gc_dtype_bits(cache.dtype) >= 8 && !gc_block_format_named(cache.name))
        cache.scale_bits = 0;
    if (isnan(op_number_or(&values[KV_LEN], values[Q_LEN].number)))
        return GC_FAIL(error, GC_ERR_INPUT, "attention needs a length: q_len, kv_len or both");
    const double head_dim = values[HEAD_DIM].number;
    values[CAUSAL].number = op_number_or(&values[WINDOW], 0) > 0 || values[CAUSAL].number == 1;
    each->op = (gc_op){GC_OP_ATTENTION,
                       .attention = {
                           .batch = op_number_or(&values[BATCH], 1),
                           .heads = values[HEADS].number,
                           .kv_heads = op_number_or(&values[KV_HEADS], values[HEADS].number),
                           .q_len = op_number_or(&values[Q_LEN], values[KV_LEN].number),
                           .kv_len = values[KV_LEN].number,
                           .head_dim = head_dim,
                           .value_dim = head_dim,
                           .key_bytes = 2 * head_dim * gc_weight_format_bytes(cache, head_dim),
                           .window = values[WINDOW].number,
                           .is_causal = values[CAUSAL].number != 0,
                           .pass = (gc_pass)pass,
                           .kernel = (gc_attention_kernel)kernel,
                       }};
    return GC_OK;
}

const op_kind op_attention = {
    "attention", &cmd_op_attention_command, inputs, GC_COUNT(inputs), build, hints, false};

OP_KIND_FUNCTIONS(op_attention)

const cmd_command cmd_op_attention_command = {
    .name = "op attention",
    .summary = "the time of fused attention, in prefill, decode or training",
    .usage =
        CMD_TEXTS("GPU... --heads N --head-dim N --kv-len N [--q-len N]", "[GPU...] --shapes FILE"),
    .paragraphs = CMD_TEXTS(
        "Predicts the time of one attention layer without its projections: softmax(Q K^T) V in one "
        "kernel. Each option may be a list or a range, and every combination gets a row.",
        "Warm timings (graph, eager and sustained) include the few microseconds in which a serving "
        "engine writes the new keys."),
    .examples = CMD_TEXTS("op attention h100-sxm --heads 32 --kv-heads 8 --head-dim 128 \\\n      "
                          "--q-len 8K --causal",
                          "op attention h100-sxm b200 --batch 64 --heads 32 --kv-heads 8 \\\n      "
                          "--head-dim 128 --q-len 1 "
                          "--kv-len 1K:64K:x2 --plot"),
    .options = CMD_OPTIONS(
        {OPTION_BATCH, "sequences (default 1)"}, {OPTION_HEADS, NULL}, {OPTION_KV_HEADS, NULL},
        {OPTION_Q_LEN, NULL}, {OPTION_KV_LEN, NULL}, {OPTION_HEAD_DIM, NULL}, {OPTION_CAUSAL, NULL},
        {OPTION_WINDOW, NULL}, {OPTION_KV_DTYPE, "of keys and values (default: --dtype)"},
        {OPTION_PASS, NULL},
        {OPTION_KERNEL, "flash2 (FlashAttention-2), cudnn, or best (the default): the fastest of "
                        "those and a serving engine's"},
        {OPTION_DTYPE, "of the queries and the math (default bf16), or a list"}, OP_COMMON_OPTIONS),
    .list_columns = list_columns,
    .answer = {.rank = "predicted_us",
               .cases = CMD_CASES(
                   {NULL, "The {pass} pass of attention over {batch} x {heads} heads, with {q_len} "
                          "queries and {kv_len} keys in {dtype}, takes about {predicted_us} us and "
                          "at least {floor_us} us on {gpu}"})},
    .run = run,
};
