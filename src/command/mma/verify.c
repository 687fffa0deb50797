#include "command/mma/session.h"

#include "base/name.h"
#include "mma/vector_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_MISMATCHES = 5 };

static const row_column columns[] = {
    {"file", "as named", "file", .role = ROLE_KEY},
    {"cases", "dot products in it", .heading = "cases"},
    {"mismatches", "those whose d the model does not give", .heading = "mis-\nmatches"},
    {"first_line", "of the first mismatch", "first\nline", .role = ROLE_OPTIONAL},
};

static const cmd_option key_options[] = {OPTION_IN,          OPTION_IN_B,     OPTION_ACC,
                                         OPTION_INSTRUCTION, OPTION_KIND,     OPTION_SCALE,
                                         OPTION_SCALE_BLOCK, OPTION_SATURATE, OPTION_SPARSE,
                                         OPTION_PROMOTE,     OPTION_K};

/* What a file's keys say. Keys after a case start a new set, as in files joined end to end. */
typedef struct {
    gc_mma_request request;
    char gpu[GC_NAME_BYTES];
    char kind[GC_NAME_BYTES];
    bool resolved;
    int64_t k;
    mma_target target;
} vector_set;

typedef struct {
    mma_session *session;
    gc_text_reader text;
    gc_vector_line line;
    vector_set set;

    int64_t cases, mismatches, first_line;
} file_check;

static gc_status read_key(vector_set *set, const char *key, const char *value, gc_error *error)
{
    const bool is_gpu = gc_name_equal(key, "gpu");
    cmd_option option = OPTION_NONE;
    for (size_t i = 0; i < GC_COUNT(key_options); i++) {
        const cmd_option_info *info = cmd_option_describe(key_options[i]);
        if (gc_name_equal(key, info->alias ? info->alias : info->name))
            option = key_options[i];
    }
    if (!is_gpu && !option)
        return GC_OK;
    if (set->resolved)
        *set = (vector_set){.resolved = false};
    char *kept = is_gpu ? set->gpu : option == OPTION_KIND ? set->kind : NULL;
    if (kept)
        snprintf(kept, GC_NAME_BYTES, "%s", value);
    return is_gpu ? GC_OK : mma_request_set(&set->request, option, kept ? kept : value, error);
}

static gc_status resolve_set(file_check *check, gc_error *error)
{
    vector_set *set = &check->set;
    const char *missing = !set->gpu[0]                  ? "gpu"
                          : !set->request.a             ? "input"
                          : !set->request.instruction_k ? "k"
                                                        : NULL;
    if (missing)
        return GC_FAIL(error, GC_ERR_INPUT, "a line '# %s: ...' must come before the first case",
                       missing);
    /* A file's k is its cases' length, which the rule cuts into blocks by itself. */
    set->k = set->request.instruction_k;
    set->request.instruction_k = 0;
    GC_TRY(mma_single_target(check->session, set->gpu, &set->request, &set->target, error));
    GC_TRY(gc_mma_check_length(&set->target.operation, set->k, error));
    set->resolved = true;
    mma_explain(check->session->call, &set->target);
    return GC_OK;
}

static gc_status check_case(file_check *check, gc_error *error)
{
    if (!check->set.resolved)
        GC_TRY(resolve_set(check, error));
    const gc_mma_operation *operation = &check->set.target.operation;

    gc_dot dot;
    uint64_t expected;
    GC_TRY(gc_vector_case_of(&check->line, operation, check->set.k, &dot, &expected, error));
    const gc_format *format = operation->accumulator;
    const uint64_t computed = gc_mma_dot(operation, &dot, NULL);

    check->cases++;
    if (gc_mma_results_agree(operation, format, computed, expected))
        return GC_OK;
    if (!check->mismatches)
        check->first_line = check->text.line;
    if (check->mismatches++ < SHOWN_MISMATCHES)
        CMD_FINDING(check->session->call,
                    "%s:%" PRId64 ": the file has %s (%s), the model gives %s (%s)",
                    check->text.name, check->text.line, gc_pattern_text(format, expected).text,
                    gc_number_format_exact(gc_format_value(format, expected)).text,
                    gc_pattern_text(format, computed).text,
                    gc_number_format_exact(gc_format_value(format, computed)).text);
    return GC_OK;
}

static gc_status check_lines(file_check *check, gc_error *error)
{
    for (;;) {
        GC_TRY(gc_vector_line_next(&check->text, &check->line, error));
        if (!check->line.key && !check->line.word_count)
            return check->cases ? GC_OK
                                : GC_FAIL(error, GC_ERR_INPUT, "%s has no cases", check->text.name);
        GC_TRY_AT(check->line.key ? read_key(&check->set, check->line.key, check->line.value, error)
                                  : check_case(check, error),
                  error, "%s:%" PRId64 ": ", check->text.name, check->text.line);
    }
}

/* A table cuts long cells at their end, where a path has its name. */
static const char *shown_path(const cmd_call *call, const char *path)
{
    enum { WIDEST_PATH = 56 };
    while (cmd_is_table(call) && strlen(path) > WIDEST_PATH && strchr(path, '/'))
        path = strchr(path, '/') + 1;
    return path;
}

static gc_status verify_files(mma_session *session, gc_error *error)
{
    cmd_call *call = session->call;
    if (!call->arguments.word_count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "mma verify needs a vector file, or - for standard input");
    GC_TRY(cmd_start_rows(call, error));
    int64_t cases = 0;
    int64_t mismatches = 0;
    for (size_t i = 0; i < call->arguments.word_count; i++) {
        file_check check = {.session = session};
        gc_status status =
            gc_text_open(&check.text, cmd_source(call, call->arguments.words[i]), error);
        if (status == GC_OK)
            status = check_lines(&check, error);
        gc_text_close(&check.text);
        gc_vector_line_free(&check.line);

        GC_TRY(status);
        const row_cell cells[] = {cell_text(shown_path(call, call->arguments.words[i])),
                                  cell_whole(check.cases), cell_whole(check.mismatches),
                                  cell_real(check.mismatches ? (double)check.first_line : NAN)};
        GC_TRY(cmd_row(call, cells, error));
        cases += check.cases;
        mismatches += check.mismatches;
    }
    CMD_REMARK(call, "%" PRId64 " of %" PRId64 " cases match.", cases - mismatches, cases);
    call->check_failed = mismatches > 0;
    return GC_OK;
}

static gc_status run_verify(cmd_call *call, gc_error *error)
{
    return mma_run_in_session(call, verify_files, error);
}

const cmd_command cmd_mma_verify_command = {
    .name = "mma verify",
    .summary = "check the model against results captured on a GPU",
    .usage = CMD_TEXTS("FILE..."),
    .paragraphs =
        CMD_TEXTS("Recomputes each case, and names the first five mismatches of a file with their "
                  "lines. The exit status is 1 if there is any.",
                  "A file starts with lines such as '# gpu: h100-sxm', for the keys gpu, "
                  "instruction, input, accumulator and k; where they apply also input-b, saturate, "
                  "sparse, kind, scale and scale-block. Then each line is a case, in hexadecimal "
                  "bit patterns: k of a, k of b, any scales of a and of b, c, and the hardware's "
                  "d. A sparse case has only the kept half of a, and before c a metadata digit per "
                  "group of four: the first kept position plus four times the second."),
    .examples = CMD_TEXTS("mma verify captured.txt"),
    CMD_COLUMNS(columns),
    .answer = {.rank = "-mismatches",
               .cases =
                   CMD_CASES({NULL, "{file} has mismatches in {mismatches} of {cases} cases"})},
    .run = run_verify,
};
