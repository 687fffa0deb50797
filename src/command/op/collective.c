#include "command/op/kind.h"

#include "base/name.h"

enum { OP, GPUS, BYTES, LIBRARY };

static const op_input inputs[] = {
    {OPTION_OP, "op", "op", INPUT_WORD, true},
    {OPTION_GPUS, "gpus", "GPUs", INPUT_SIZE, false},
    {OPTION_BYTES, "bytes", "bytes", INPUT_BYTES, true},
    {OPTION_LIBRARY, "library", "library", INPUT_WORD, false},
};

static const cmd_column_hint hints[] = {
    {"ranks|nranks|num_gpus|world_size", "call it gpus"},
    {"backend|framework", "call it library"},
    {NULL, NULL},
};

static gc_status read_library(op_value *value, bool *by_engine, gc_error *error)
{
    static const char *const names[] = {"nccl", "rccl", "vllm", "sglang", "trtllm", "tensorrt-llm"};
    enum { FIRST_ENGINE = 2 };
    value->word = value->word ? value->word : names[0];
    gc_name_key name = gc_name_key_of(value->word);
    name.text[strcspn(name.text, "0123456789")] = '\0';
    size_t index;
    GC_TRY(gc_name_choose("library", name.text, names, GC_COUNT(names), &index, error));
    *by_engine = index >= FIRST_ENGINE;
    return GC_OK;
}

static gc_status build(op_case *each, const gc_gpu *gpu, gc_error *error)
{
    op_value *values = each->values;
    size_t op;
    GC_TRY(op_choose(&values[OP], "collective",
                     CMD_TEXTS("all_reduce", "all_gather", "reduce_scatter", "all_to_all", "send"),
                     &op, error));
    const double gpus = op_number_or(&values[GPUS], op == GC_SEND ? 2 : gc_gpu_count(gpu));
    if (gpus < 2)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "a collective needs 2 or more gpus; give their number, or name a system");
    if (gc_needs_network(gpu, gpus) && !gc_gpu_knows(gpu, GC_FIELD_NETWORK_GBIT_S))
        return GC_FAIL(
            error, GC_ERR_UNKNOWN,
            "%.0f of %s need several machines, whose network is not known; name a "
            "system such as dgx-h100, or --set network_gbit_s, the sum of a machine's adapters",
            gpus, gc_gpu_title(gpu));
    each->math = GC_FP32;
    each->op = (gc_op){GC_OP_COLLECTIVE,
                       .collective = {(gc_collective_op)op, .bytes = values[BYTES].number}};
    GC_TRY(read_library(&values[LIBRARY], &each->op.collective.by_engine, error));
    return gc_link_of(gpu, gpus, &each->op.collective.link, error);
}

const op_kind op_collective = {
    "collective", &cmd_op_collective_command, inputs, GC_COUNT(inputs), build, hints, true};

OP_KIND_FUNCTIONS(op_collective)

const cmd_command cmd_op_collective_command = {
    .name = "op collective",
    .summary = "the time of an all-reduce or another exchange between GPUs",
    .usage = CMD_TEXTS("GPU... --op NAME --bytes B [--gpus N]", "[GPU...] --shapes FILE"),
    .paragraphs =
        CMD_TEXTS("Predicts the time of a collective over the links of a GPU or a system, and "
                  "across the network where --gpus is more than one machine has. The floor is the "
                  "time of the least bytes on the slowest link. Each option may be a list or a "
                  "range, and every combination gets a row."),
    .examples = CMD_TEXTS("op collective h100-sxm --op all_reduce --gpus 8 --bytes 64M",
                          "op collective dgx-b200 --op all_reduce --bytes 1K:1G:x4 \\\n      "
                          "--library nccl,vllm --plot"),
    .options = CMD_OPTIONS({OPTION_OP, "all_reduce, all_gather, reduce_scatter, all_to_all, or "
                                       "send (from the first GPU to the last)"},
                           {OPTION_GPUS, "that take part (default: all of a system's; 2 for send)"},
                           {OPTION_BYTES, "of the whole buffer on each GPU, as nccl-tests counts "
                                          "them; K, M and G are powers of 1024"},
                           {OPTION_LIBRARY, NULL},
                           {OPTION_DTYPE, "of the data; it changes no time"}, OP_COMMON_OPTIONS),
    .list_columns = list_columns,
    .answer = {.rank = "predicted_us",
               .cases = CMD_CASES(
                   {NULL, "{op} of {bytes} bytes over {gpus} GPUs with {library} takes about "
                          "{predicted_us} us and at least {floor_us} us on {gpu}"})},
    .run = run,
};
