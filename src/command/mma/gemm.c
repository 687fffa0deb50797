#include "mma/gemm.h"
#include "command/mma/session.h"
#include "mma/matrix_file.h"
#include "rows/text.h"

#include <inttypes.h>
#include <string.h>

static const row_column columns[] = {
    {"gpu", "the GPU or architecture", "gpu", .role = ROLE_KEY},
    MMA_INSTRUCTION_COLUMN(ROLE_KEY),
    {"input", "A's format", "input", .role = ROLE_KEY},
    {CMD_ACCUMULATOR_COLUMN(ROLE_KEY)},
    {"m", "rows of A and D", "m", .role = ROLE_KEY},
    {"n", "columns of B and D", "n", .role = ROLE_KEY},
    {"k", "the summed dimension", "k", .role = ROLE_KEY},
    {"promote", .help = "--promote"},
    {"kernel", "the one that ran", "kernel", .role = ROLE_OPTIONAL},
    MMA_EVIDENCE_COLUMN,
    {"mismatches", "with --expect: elements that differ", .heading = "mismatches"},
    {"first_row", .help = "of the first that does, from 0"},
    {"first_column", .help = "likewise"},
};

enum {
    MATRIX_A,
    MATRIX_B,
    MATRIX_C,
    MATRIX_A_SCALES,
    MATRIX_B_SCALES,
    MATRIX_EXPECTED,
    MATRIX_COUNT
};

typedef struct {
    cmd_call *call;
    mma_target target;
    const gc_format *result_format;
    gc_loaded_matrix inputs[MATRIX_COUNT];
    gc_mma_product product;
    gc_matrix d;
    gc_mismatches wrong;
} product_job;

static gc_status read_options(product_job *job, gc_error *error)
{
    const cmd_call *call = job->call;
    const gc_mma_operation *operation = &job->target.operation;
    const char *out = cmd_value(call, OPTION_OUT);
    job->product.operation = operation;
    job->result_format = operation->accumulator;
    if (out)
        GC_TRY(gc_format_parse(out, &job->result_format, error));
    if (cmd_value(call, OPTION_KERNEL))
        GC_TRY(gc_kernel_parse(cmd_value(call, OPTION_KERNEL), &job->product.kernel, error));
    int64_t jobs = 0;
    GC_TRY(cmd_whole_option(call, OPTION_JOBS, CMD_WHOLE, GC_MOST_JOBS, &jobs, error));
    job->product.jobs = (int32_t)jobs;
    const int scale_files =
        (cmd_value(call, OPTION_SCALE_A) != NULL) + (cmd_value(call, OPTION_SCALE_B) != NULL);
    if (scale_files != (operation->scale_k ? 2 : 0))
        return GC_FAIL(error, GC_ERR_INPUT,
                       operation->scale_k
                           ? "a block-scaled form needs --scale-a and --scale-b"
                           : "scales need a block-scaled form: see --kind and --scale");
    return gc_mma_choose_kernel(&job->product, &job->product.kernel, error);
}

static void remark_on_input(cmd_call *call, const char *path, const gc_loaded_matrix *input)
{
    const gc_matrix *matrix = &input->matrix;
    const int64_t total = matrix->rows * matrix->columns;
    if (input->tally.overflowed)
        CMD_NOTE(call, "%s overflows %s in %" PRId64 " of %" PRId64 " elements", path,
                 matrix->format->name, input->tally.overflowed, total);
    if (input->tally.rounded)
        CMD_REMARK(call,
                   "%s was rounded to %s first, which changed %" PRId64 " of %" PRId64 " elements.",
                   path, matrix->format->name, input->tally.rounded, total);
    if (input->held_patterns && matrix->format->id != GC_FORMAT_UINT8)
        CMD_REMARK(call, "%s was read as %s bit patterns.", path, matrix->format->name);
}

static gc_status load_inputs(product_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const gc_mma_operation *operation = &job->target.operation;
    const char *const paths[MATRIX_COUNT] = {
        call->arguments.words[1],        call->arguments.words[2],
        cmd_value(call, OPTION_C),       cmd_value(call, OPTION_SCALE_A),
        cmd_value(call, OPTION_SCALE_B), cmd_value(call, OPTION_EXPECT)};
    const gc_format *const formats[MATRIX_COUNT] = {operation->a,           operation->b,
                                                    operation->accumulator, operation->rule->scale,
                                                    operation->rule->scale, job->result_format};
    for (size_t i = 0; i < MATRIX_COUNT; i++) {
        gc_loaded_matrix *input = &job->inputs[i];
        if (!paths[i])
            continue;
        gc_source source = cmd_source(call, paths[i]);
        if (i == MATRIX_C)
            source.output_path = NULL; /* D may take the place of C, as in BLAS */
        GC_TRY(gc_matrix_load(source, formats[i], input, error));
        /* As in NumPy, a vector on the right is a column, and so is the result then. */
        if (input->is_vector && i != MATRIX_A && i != MATRIX_A_SCALES &&
            (i == MATRIX_B || job->inputs[MATRIX_B].matrix.columns == 1))
            input->matrix = gc_matrix_transposed(input->matrix);
        remark_on_input(call, paths[i], input);
    }
    job->product.a = job->inputs[MATRIX_A].matrix;
    job->product.b = job->inputs[MATRIX_B].matrix;
    job->product.c = job->inputs[MATRIX_C].matrix;
    job->product.a_scales = job->inputs[MATRIX_A_SCALES].matrix;
    job->product.b_scales = job->inputs[MATRIX_B_SCALES].matrix;
    const gc_matrix *expected = &job->inputs[MATRIX_EXPECTED].matrix;
    if (expected->data && job->product.a.columns == job->product.b.rows &&
        (expected->rows != job->product.a.rows || expected->columns != job->product.b.columns))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s is %" PRId64 " x %" PRId64 ", but D is %" PRId64 " x %" PRId64,
                       paths[MATRIX_EXPECTED], expected->rows, expected->columns,
                       job->product.a.rows, job->product.b.columns);
    return GC_OK;
}

static gc_status compute(product_job *job, gc_error *error)
{
    job->product.listener = job->call->listener;
    GC_TRY(gc_mma_gemm(&job->product, &job->d, error));
    if (job->result_format == job->d.format)
        return GC_OK;
    GC_SCOPED(gc_matrix_free) gc_matrix wide = job->d;
    gc_conversion_tally tally = {0, 0};
    int64_t done;
    job->d.data = NULL;
    GC_TRY(gc_matrix_create(job->result_format, wide.rows, wide.columns, &job->d, error));
    return gc_convert_patterns(wide.format, wide.data, job->result_format, job->d.data,
                               wide.rows * wide.columns, &tally, &done, error);
}

static void describe_comparison(const product_job *job, gc_buffer *out)
{
    const char *path = cmd_value(job->call, OPTION_EXPECT);
    const gc_format *format = job->d.format;
    const int64_t total = job->d.rows * job->d.columns;
    if (!job->wrong.count) {
        gc_buffer_printf(out, "All %" PRId64 " elements equal %s %s.", total, path,
                         job->inputs[MATRIX_EXPECTED].tally.rounded
                             ? "once that is rounded to D's format"
                             : "bit for bit");
        return;
    }
    const uint64_t computed = gc_matrix_get(&job->d, job->wrong.first_row, job->wrong.first_column);
    const uint64_t expected = gc_matrix_get(&job->inputs[MATRIX_EXPECTED].matrix,
                                            job->wrong.first_row, job->wrong.first_column);
    gc_buffer_printf(out,
                     "%" PRId64 " of %" PRId64
                     " elements differ from %s. The first is at row %" PRId64 ", column %" PRId64
                     ": computed %s (%s), expected %s (%s).",
                     job->wrong.count, total, path, job->wrong.first_row, job->wrong.first_column,
                     gc_number_format_exact(gc_format_value(format, computed)).text,
                     gc_pattern_text(format, computed).text,
                     gc_number_format_exact(gc_format_value(format, expected)).text,
                     gc_pattern_text(format, expected).text);
    if (2 * job->wrong.count > total)
        gc_buffer_printf(
            out,
            " The largest difference is %.2g of the largest value. A library may %spromote "
            "(--promote), round its result (--out), or split k, which is not modelled.",
            job->wrong.relative_difference, job->target.operation.promote ? "not " : "");
}

static void write_summary(const product_job *job, gc_buffer *out)
{
    const gc_mma_operation *operation = &job->target.operation;
    const char *path = cmd_value(job->call, OPTION_OUTPUT);
    GC_SCOPED_BUFFER(formats);
    mma_describe_formats(operation, &formats);
    text_wrapf(out, "", 0,
               "%s%s%s %" PRId64 " x %" PRId64 " %s, with k = %" PRId64
               ", as %s %s computes %s (evidence: %s; %s kernel).",
               path ? "Wrote " : "D is", path ? path : "", path ? ":" : "", job->d.rows,
               job->d.columns, job->d.format->name, job->product.a.columns, job->target.label,
               gc_instruction_name(operation->instruction), gc_buffer_text(&formats),
               gc_mma_evidence_name(operation->rule->evidence),
               gc_kernel_name(job->product.kernel));
}

static gc_status write_row(const product_job *job, bool compared, gc_error *error)
{
    const gc_mma_operation *operation = &job->target.operation;
    const row_cell cells[GC_COUNT(columns)] = {
        cell_text(job->target.label),
        cell_text(gc_instruction_name(operation->instruction)),
        cell_text(operation->a->name),
        cell_text(operation->accumulator->name),
        cell_whole(job->d.rows),
        cell_whole(job->d.columns),
        cell_whole(job->product.a.columns),
        cell_unless_zero(operation->promote),
        cell_text(gc_kernel_name(job->product.kernel)),
        cell_text(gc_mma_evidence_name(operation->rule->evidence)),
        cell_real(compared ? (double)job->wrong.count : NAN),
        cell_real(job->wrong.count ? (double)job->wrong.first_row : NAN),
        cell_real(job->wrong.count ? (double)job->wrong.first_column : NAN),
    };
    return cmd_row(job->call, cells, error);
}

static gc_status report_product(product_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const bool compared = cmd_value(call, OPTION_EXPECT) != NULL;
    GC_SCOPED_BUFFER(verdict);
    if (compared) {
        job->wrong =
            gc_mma_compare(&job->target.operation, &job->d, &job->inputs[MATRIX_EXPECTED].matrix);
        call->check_failed = job->wrong.count > 0;
        describe_comparison(job, &verdict);
    }
    if (!call->rows && compared)
        text_wrap(&call->prose, "", 0, gc_buffer_text(&verdict));
    else if (job->wrong.count)
        CMD_FINDING(call, "%s", gc_buffer_text(&verdict));
    mma_explain(call, &job->target);
    if (call->rows)
        return write_row(job, compared, error);
    write_summary(job, &call->prose);
    return GC_OK;
}

static gc_status run_job(mma_session *session, product_job *job, gc_error *error)
{
    cmd_call *call = session->call;
    const char *path = cmd_value(call, OPTION_OUTPUT);
    if (call->arguments.word_count != 3 || (!path && !cmd_value(call, OPTION_EXPECT)))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "mma gemm needs a GPU, A, B, and -o or --expect, as in 'gpucalc %s'",
                       call->arguments.command->examples[0]);
    if (path && strcmp(path, "-") == 0)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "-o needs a file's name here, since the report goes to standard output");
    if (gc_has_extension(path, "json") || gc_has_extension(path, "md") ||
        gc_has_extension(path, "npz"))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "D is written as .npy, or as text in .csv, .tsv or .txt");
    gc_mma_request request;
    GC_TRY(mma_read_request(call, (const cmd_option[]){OPTION_NONE}, &request, error));
    GC_TRY(mma_single_target(session, call->arguments.words[0], &request, &job->target, error));
    GC_TRY(read_options(job, error));
    /* What can fail at once does, before the long work. */
    if (!cmd_wants_prose(call))
        GC_TRY(cmd_start_rows(call, error));
    if (path)
        GC_TRY(gc_output_open(&call->product, path, error));
    GC_TRY(load_inputs(job, error));
    GC_TRY(compute(job, error));
    if (path)
        GC_TRY(gc_matrix_save(&job->d, path, call->csv, &call->product, error));
    if (path && strchr(basename(path), '.') && !gc_has_extension(path, "npy") &&
        !gc_matrix_is_text(path))
        CMD_NOTE(call, "%s is written as a NumPy .npy file; .csv, .tsv and .txt give text", path);
    return report_product(job, error);
}

static gc_status multiply(mma_session *session, gc_error *error)
{
    product_job job = {.call = session->call};
    const gc_status status = run_job(session, &job, error);
    for (size_t i = 0; i < MATRIX_COUNT; i++)
        gc_matrix_free(&job.inputs[i].matrix);
    gc_matrix_free(&job.d);
    return status;
}

static gc_status run_gemm(cmd_call *call, gc_error *error)
{
    return mma_run_in_session(call, multiply, error);
}

const cmd_command cmd_mma_gemm_command = {
    .name = "mma gemm",
    .summary = "a whole matrix product, bit for bit as a GPU gives it",
    .usage = CMD_TEXTS("GPU A B --in FORMAT -o D [-c C] [--expect FILE]"),
    .paragraphs =
        CMD_TEXTS("Computes D = A x B + C, with A m x k and B k x n, as one chain of the GPU's "
                  "instructions along k. -o names D, and the report goes to standard output.",
                  "Matrices are .npy or CSV files. Floats and signed integers are rounded to the "
                  "format, to nearest even, as a library does. Unsigned arrays, and ml_dtypes' raw "
                  "bytes, are bit patterns, one per element. D has the accumulator's format."),
    .examples = CMD_TEXTS("mma gemm h100-sxm a.npy b.npy --in bf16 -o d.npy",
                          "mma gemm h100-sxm a.npy b.npy --in bf16 --expect d.npy",
                          "mma gemm hopper a.npy b.npy --in e4m3 --promote 128 -o d.csv"),
    .options = CMD_OPTIONS({OPTION_C, "a file with the matrix to add (default: zeros)"},
                           {OPTION_EXPECT, NULL}, {OPTION_OUT, NULL}, MMA_OPERATION_OPTIONS,
                           {OPTION_SCALE_A, "a file with A's block scales: m x ceil(k / block)"},
                           {OPTION_SCALE_B, "a file with B's: ceil(k / block) x n"},
                           {OPTION_JOBS, NULL}, {OPTION_KERNEL, NULL}),
    CMD_COLUMNS(columns),
    .output_is_product = true,
    .answer.cases =
        CMD_CASES({"mismatches=0", "Every element of the {m}x{n} result is as {gpu} gives it"},
                  {NULL, "The {m}x{n} result of {gpu} differs from the expected one in "
                         "{mismatches} of its elements"},
                  {NULL, "The {m}x{n} result of {gpu} is written, bit for bit"}),
    .run = run_gemm,
};
