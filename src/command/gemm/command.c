#include "command/gemm/gemm.h"

#include <string.h>

/* Names such as mi300x and rtx-4090 have an x too, but do not start with a size. */
static bool looks_like_sizes(const char *word)
{
    const size_t digits = strspn(word, "0123456789,:.+eEkKM");
    return word[0] >= '0' && word[0] <= '9' && (word[digits] == 'x' || word[digits] == 'X');
}

/* Sizes pasted from a paper have multiplication signs. */
static const char *with_plain_times(gc_arena *arena, const char *word)
{
    char *plain = strstr(word, "\u00d7") ? gc_arena_copy(arena, word) : NULL;
    for (char *sign; plain && (sign = strstr(plain, "\u00d7")) != NULL;) {
        *sign = 'x';
        memmove(sign + 1, sign + 2, strlen(sign + 1));
    }
    return plain ? plain : word;
}

static gc_status run_gemm(cmd_call *call, gc_error *error)
{
    GC_SCOPED(cmd_targets_free) cmd_targets targets = {call, .warns_of_unused_calibration = true};
    gemm_job job = {.call = call, .targets = &targets, .remarked = &(uint32_t){0}};
    const char **words = call->arguments.words;
    const char *sizes = NULL;
    size_t gpu_words = 0;
    for (size_t i = 0; i < call->arguments.word_count; i++) {
        words[i] = with_plain_times(&call->arena, words[i]);
        if (!looks_like_sizes(words[i]))
            words[gpu_words++] = words[i];
        else if (sizes)
            return GC_FAIL(error, GC_ERR_INPUT,
                           "give one MxNxK; each size may be a list, as in 1024,2048x4096x4096");
        else
            sizes = words[i];
    }
    const char *shapes = cmd_value(call, OPTION_SHAPES);
    if (shapes && sizes)
        return GC_FAIL(error, GC_ERR_INPUT, "give either MxNxK or --shapes, not both");
    if (!shapes && (!sizes || !gpu_words))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "gemm needs a GPU and MxNxK, as in 'gpucalc gemm h100-sxm 4096x4096x1024', "
                       "or --shapes FILE");
    GC_TRY(cmd_select_gpus(call, words, gpu_words, &job.gpus, error));
    cmd_remark_on_systems(call, job.gpus);
    GC_TRY(gemm_read_options(call, &job, error));
    return shapes ? gemm_run_shapes(&job, error) : gemm_run_sweep(&job, sizes, error);
}

#define TIMES                                                                                      \
    "[about {predicted_us} us and ]at least {floor_us} us on {gpu}[, against your {time_us} us][ " \
    "(misaligned: {misaligned})][; {suggested_m}x{suggested_n}x{suggested_k} would save "          \
    "{suggested_gain_pct}%]"

const cmd_command cmd_gemm_command = {
    .name = "gemm",
    .summary = "a matrix product's predicted time, floor, tiles and waves",
    .usage = CMD_TEXTS("GPU... MxNxK", "[GPU...] --shapes FILE"),
    .paragraphs = CMD_TEXTS(
        "For C[m,n] = A[m,k] * B[k,n], predicts the time that a library such as cuBLAS takes, and "
        "gives the floor, which no kernel can beat. C is cut into tiles, which run in waves of one "
        "per SM; padded tiles and a last wave that is not full waste time. Each size may be a list "
        "(1024,2048) or a range (START:STOP[:STEP]).",
        "A shapes file is CSV with the columns m, n and k, and optionally gpu, dtype, batch, "
        "layout and time_us (your measurement, which adds error_pct and a summary). A cell "
        "overrides an option. Other columns are copied, with input_ before a name that is taken. "
        "It may also be a log: that of CUBLASLT_LOG_LEVEL=2 or HIPBLASLT_LOG_MASK=32, the output "
        "of hipblaslt-bench, rocblas-bench or cutlass_profiler, a TunableOp file, or "
        "torch.compile's AUTOTUNE lines."),
    .examples = CMD_TEXTS("gemm h100-sxm 4096x4096x4096", "gemm h100-sxm 8192x50257x768 --suggest",
                          "gemm a100-sxm-80gb 2304x1544x4096 --dtype fp16 --tile 256x128",
                          "gemm h100-sxm 4096x128:4096:128x4096 --tile 128x256 --plot",
                          "gemm h100-sxm 4096x4096x4096 --tile all",
                          "gemm h100-sxm 16x8192x8192 --weight-dtype int4",
                          "gemm h100-sxm 900,0,30,70x4096x7168 --grouped",
                          "gemm h100-sxm --shapes layers.csv -o floors.csv"),
    .options = CMD_OPTIONS(
        {OPTION_DTYPE,
         "the inputs' type (default bf16), or a list: fp64 fp32 tf32 fp16 bf16 fp8 "
         "fp6 fp4 int8 int4, or PyTorch's names; mxfp8, mxfp4 and nvfp4 add their block scales"},
        {OPTION_WEIGHT_DTYPE,
         "B's type, if it is narrower than the math, as int4 is in W4A16; with its usual scales"},
        {OPTION_BIAS, NULL}, {OPTION_GROUPED, NULL}, {OPTION_ENGINE, NULL}, {OPTION_ACC, NULL},
        {OPTION_SPARSE,
         "B is pruned 2:4: the sparse rate, and half of its elements with their positions"},
        {OPTION_BATCH, NULL}, {OPTION_LAYOUT, NULL}, {OPTION_TILE, NULL}, {OPTION_STAGES, NULL},
        {OPTION_BLOCKS_PER_SM, NULL}, {OPTION_SHAPES, NULL}, {OPTION_TIMING, NULL},
        {OPTION_CALIBRATION, NULL}, {OPTION_GENERIC, NULL}, {OPTION_SUGGEST, NULL},
        {OPTION_PLOT, NULL}, {OPTION_SVG, NULL}),
    CMD_COLUMNS(gemm_columns),
    .answer = {"groups>0", "tile_us,predicted_us,floor_us",
               .cases = CMD_CASES(
                   {"groups>0", "{groups} products with {m} rows in all take " TIMES},
                   {"tile_us>0", "{m}x{n}x{k} in {sparse} {dtype} takes about {tile_us} us on "
                                 "{gpu} with a {tile_m}x{tile_n}x{tile_k} tile in {stages} stages"},
                   {"batch>1", "{batch} products of {m}x{n}x{k} in {sparse} {dtype} take " TIMES},
                   {NULL, "{m}x{n}x{k} in {sparse} {dtype} takes " TIMES})},
    .page_columns = "error_band_pct",
    .run = run_gemm,
};
