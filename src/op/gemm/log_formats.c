#include "op/gemm/log_formats.h"

#include "base/name.h"
#include "base/number.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>

static const gc_span nothing = {"", 0};

static gc_span word_at(const char *text, const char *ends)
{
    text += strspn(text, " \t");
    return (gc_span){text, strcspn(text, ends)};
}

/* The word after `key`, up to one of `ends`. */
static gc_span word_after(const char *text, const char *key, const char *ends)
{
    const char *found = text ? strstr(text, key) : NULL;
    return found ? word_at(found + strlen(key), ends) : nothing;
}

static bool has(gc_span word, const char *part)
{
    return memmem(word.bytes, word.size, part, strlen(part)) != NULL;
}

/* NAN if it is none. */
static double number_in(gc_span word)
{
    gc_number_text text;
    double value;
    snprintf(text.text, sizeof text.text, "%.*s", (int)word.size, word.bytes);
    return gc_number_parse(text.text, &value) ? value : NAN;
}

/* An empty word leaves a size that is not 0 as it is. */
static gc_status read_size(gc_span word, const char *name, int64_t *size, gc_error *error)
{
    const double value = word.size || !*size ? number_in(word) : (double)*size;
    if (!word.size && !*size)
        return GC_FAIL(error, GC_ERR_INPUT, "%s is missing; the line may be cut off", name);
    if (!(value >= 1 && value <= (double)GC_LARGEST_GEMM_SIZE) || !gc_number_is_whole(value))
        return GC_FAIL(error, GC_ERR_INPUT, "%s is '%.*s', which is no size", name,
                       (int)(word.size < 40 ? word.size : 40), word.bytes);
    *size = (int64_t)value;
    return GC_OK;
}

static void start_row(gc_shapes_log *log)
{
    log->row = (gc_shapes_row){.shape = {.batch = 1, .layout = GC_LAYOUT_COUNT}, .time_us = NAN};
    log->line = log->text.line;
}

/* A product as BLAS has it. */
typedef struct {
    gc_span m, n, k, batch, type;
    bool transposes_a, transposes_b, is_tf32, has_bias;
    double time_us;
} blas_call;

/* A column-major C is a row-major C^T = B^T A^T, so the operands change places. */
static gc_status take_call(gc_shapes_log *log, blas_call call, bool *has_row, gc_error *error)
{
    gc_gemm_shape *shape = &log->row.shape;
    start_row(log);
    GC_TRY(read_size(call.m, "m", &shape->n, error));
    GC_TRY(read_size(call.n, "n", &shape->m, error));
    GC_TRY(read_size(call.k, "k", &shape->k, error));
    GC_TRY(read_size(call.batch, "the batch", &shape->batch, error));
    shape->layout = gc_layout_of(call.transposes_b, call.transposes_a);
    shape->has_bias = call.has_bias;
    log->row.time_us = call.time_us > 0 ? call.time_us : NAN;
    *has_row = true;
    return call.type.size ? gc_shapes_row_set_type(&log->row, call.type, call.is_tf32, error)
                          : GC_OK;
}

static bool is_transposed(gc_span word)
{
    return word.size && strchr("TtCc", word.bytes[word.size - 1]);
}

static gc_span either(gc_span first, gc_span second)
{
    return first.size ? first : second;
}

/* Of a descriptor such as Adesc=[type=R_16F rows=768 cols=3072 ld=768]. */
static gc_span described(const char *line, const char *descriptor, const char *key)
{
    const gc_span whole = word_after(line, descriptor, "]");
    const gc_span word = word_after(whole.bytes, key, " ]");
    return word.size && word.bytes < whole.bytes + whole.size ? word : nothing;
}

static gc_status read_cublaslt(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error)
{
    /* At higher levels the same call is also logged under [Api], and queries have descriptors too.
     */
    if (!line || !strstr(line, "[Trace]") || !strstr(line, "Matmul]") || !strstr(line, "desc=["))
        return GC_OK;
    const bool transposes_a = is_transposed(word_after(line, "transa=", " ]"));
    const char *result = strstr(line, "Ddesc=[") ? "Ddesc=[" : "Cdesc=[";
    const blas_call call = {described(line, result, "rows="),
                            described(line, result, "cols="),
                            described(line, "Adesc=[", transposes_a ? "rows=" : "cols="),
                            described(line, result, "batchCount="),
                            described(line, "Adesc=[", "type="),
                            transposes_a,
                            is_transposed(word_after(line, "transb=", " ]")),
                            strstr(line, "FAST_TF32"),
                            has(word_after(line, "epilogue=", " ]"), "BIAS"),
                            NAN};
    GC_TRY(take_call(log, call, has_row, error));
    log->row.has_unread_setting =
        strstr(line, "=COMPUTE_16F") || number_in(word_after(line, " beta=", " ")) > 0 ||
        (has(described(line, result, "type="), "32F") && !has(call.type, "32F"));
    return GC_OK;
}

static gc_span option_of(const char *line, const char *name, const char *other_name)
{
    return either(word_after(line, name, " \t,"), word_after(line, other_name, " \t,"));
}

static gc_status read_command(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error)
{
    if (!line || !strstr(line, "-bench ") || !strstr(line, " -"))
        return GC_OK;
    const gc_span function = option_of(line, " -f ", " --function ");
    if (function.size && !has(function, "gemm") && !has(function, "matmul")) {
        log->skipped++;
        return GC_OK;
    }
    const blas_call call = {
        option_of(line, " -m ", " --sizem "),
        option_of(line, " -n ", " --sizen "),
        option_of(line, " -k ", " --sizek "),
        option_of(line, " --batch_count ", " --batch "),
        either(option_of(line, " --a_type ", " -r "), word_after(line, " --precision ", " ")),
        is_transposed(option_of(line, " --transA ", " --transposeA ")),
        is_transposed(option_of(line, " --transB ", " --transposeB ")),
        strstr(line, "xf32"),
        strstr(line, " --bias_vector"),
        NAN};
    return take_call(log, call, has_row, error);
}

/* Of the line under a header of names. */
static gc_span cell_under(gc_shapes_log *log, const char *line, const char *name)
{
    for (const char *heading = gc_buffer_text(&log->header); heading && line;) {
        const gc_span word = word_at(heading, ", ");
        if (word.size == strlen(name) && strncasecmp(word.bytes, name, word.size) == 0)
            return word_at(line, ", ");
        heading = strchr(heading, ',') ? strchr(heading, ',') + 1 : NULL;
        line = strchr(line, ',') ? strchr(line, ',') + 1 : NULL;
    }
    return nothing;
}

static gc_status read_results(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error)
{
    const char *header = line ? strstr(line, "transA,transB,") : NULL;
    if (header) {
        log->header.size = 0;
        gc_buffer_add_text(&log->header, header);
    }
    const gc_span first = line ? word_at(line, ",") : nothing;
    if (header || !log->header.size || first.size != 1 || !strchr("NTC", first.bytes[0]))
        return GC_OK;
    const blas_call call = {cell_under(log, line, "m"),
                            cell_under(log, line, "n"),
                            cell_under(log, line, "k"),
                            cell_under(log, line, "batch_count"),
                            cell_under(log, line, "a_type"),
                            is_transposed(first),
                            is_transposed(cell_under(log, line, "transB")),
                            strstr(line, "xf32"),
                            has(cell_under(log, line, "bias_vector"), "1"),
                            number_in(cell_under(log, line, "us"))};
    return take_call(log, call, has_row, error);
}

static gc_span word_past(gc_span word, const char *ends)
{
    return word.bytes[word.size] == ends[0] ? word_at(word.bytes + word.size + 1, ends) : nothing;
}

/* GemmTunableOp_Half_TN,tn_3072_512_768_ld_768_768_3072,Gemm_Hipblaslt_48117,0.0163 */
static gc_status read_tunable(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error)
{
    if (!line || !strstr(line, "TunableOp_"))
        return GC_OK;
    const gc_span layout = word_after(line, ",", "_,");
    const gc_span m = word_past(layout, "_,");
    const gc_span n = word_past(m, "_,");
    const gc_span time = word_past(word_past(word_after(line, ",", ","), ","), ",");
    const blas_call call = {m,
                            n,
                            word_past(n, "_,"),
                            word_after(line, "_B_", "_,"),
                            word_after(line, "TunableOp_", "_,"),
                            layout.bytes[0] == 't',
                            is_transposed(layout),
                            false,
                            strstr(line, "AndBias"),
                            number_in(time) * GC_US_PER_MS};
    return take_call(log, call, has_row, error);
}

/* The sizes of the operand at this place, as in 32x1024x128. */
static gc_status read_operand(const char *list, size_t place, int64_t sizes[3], size_t *count,
                              gc_error *error)
{
    for (; place && list; place--)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    gc_span word = list ? word_at(list, "x,)") : nothing;
    for (*count = 0; *count < 3 && (word.size || *count < 2); word = word_past(word, "x,)")) {
        sizes[*count] = 0;
        GC_TRY(read_size(word, "an operand's side", &sizes[(*count)++], error));
    }
    return GC_OK;
}

static gc_status start_autotune(gc_shapes_log *log, const char *call, gc_error *error)
{
    const gc_span name = word_at(call, "(");
    const bool adds = has(name, "addmm") || has(name, "baddbmm");
    if (name.size < 2 || strncmp(name.bytes + name.size - 2, "mm(", 3) != 0 || has(name, "plus") ||
        has(name, "grouped")) {
        log->skipped++;
        return GC_OK;
    }
    int64_t a[3];
    int64_t b[3];
    size_t counts[2];
    GC_TRY(read_operand(name.bytes + name.size + 1, adds, a, &counts[0], error));
    GC_TRY(read_operand(name.bytes + name.size + 1, adds + 1U, b, &counts[1], error));
    start_row(log);
    log->row.shape = (gc_gemm_shape){counts[0] == 3 ? a[0] : 1, a[counts[0] - 2], b[counts[1] - 1],
                                     a[counts[0] - 1],          GC_LAYOUT_COUNT,  .has_bias = adds};
    if (b[counts[1] - 2] != log->row.shape.k)
        return GC_FAIL(error, GC_ERR_INPUT, "the operands' inner sizes differ");
    gc_buffer_add_text(&log->header, call);
    log->row.has_dtype = has(name, "int_mm") || has(name, "scaled_mm");
    log->row.dtype = has(name, "int_mm") ? GC_INT8 : GC_FP8;
    return GC_OK;
}

/* An operand is stored as written if its last stride is 1. */
static void read_strides(const char *list, gc_gemm_shape *shape)
{
    bool transposed[3] = {false};
    const char *end = list;
    for (size_t i = 0; i < GC_COUNT(transposed) && end && (end = strchr(end + 1, ']')) != NULL; i++)
        transposed[i] = end[-1] != '1' || end[-2] != ' ';
    shape->layout = gc_layout_of(transposed[shape->has_bias], transposed[shape->has_bias + 1]);
}

/* A line names the operands, and those under it their strides, types and times, the best first. */
static gc_status read_autotune(gc_shapes_log *log, const char *line, bool *has_row, gc_error *error)
{
    const gc_span call = word_after(line, "AUTOTUNE ", " (");
    const bool starts = call.size && call.bytes[call.size] == '(';
    const char *unit = line ? strstr(line, " ms ") : NULL;
    if (!log->header.size)
        return starts ? start_autotune(log, call.bytes, error) : GC_OK;
    if (line && strstr(line, "strides: ["))
        read_strides(strstr(line, "strides: ["), &log->row.shape);
    const gc_span type = word_after(line, "dtypes: torch.", " ,");
    if (type.size)
        GC_TRY(gc_shapes_row_set_type(&log->row, type, false, error));
    if (line && strstr(line, "ALLOW_TF32=True") && log->row.dtype == GC_FP32)
        log->row.dtype = GC_TF32;
    if (unit && isnan(log->row.time_us)) {
        const char *start = unit;
        while (start > line && start[-1] != ' ')
            start--;
        const double time_ms = number_in((gc_span){start, (size_t)(unit - start)});
        log->row.time_us = time_ms > 0 ? time_ms * GC_US_PER_MS : NAN;
    }
    /* Only Triton's lines tell whether fp32 means tf32, and a library's may come first. */
    const bool waits = unit && log->row.dtype == GC_FP32 && !strstr(line, "ALLOW_TF32");
    *has_row = !line || (unit && !waits) || starts;
    log->repeats_line = starts;
    log->header.size = *has_row ? 0 : log->header.size;
    return GC_OK;
}

const gc_log_format gc_log_formats[] = {
    {"cuBLASLt log", {"][cublasLt]["}, false, true, read_cublaslt},
    {"benchmark's output", {"hipblaslt-Gflops", "rocblas-Gflops"}, true, true, read_results},
    {"log of benchmark commands",
     {"hipblaslt-bench -", "rocblas-bench -"},
     false,
     true,
     read_command},
    {"TunableOp file", {"TunableOp_", "Validator,PT_VERSION"}, true, true, read_tunable},
    {"torch.compile log", {"AUTOTUNE "}, true, false, read_autotune},
    {.name = NULL},
};
