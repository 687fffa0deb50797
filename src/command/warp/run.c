#include "sim/run.h"
#include "command/explain.h"
#include "command/gpus.h"
#include "rows/text.h"
#include "sim/kernel_file.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_TRACED_STEPS = 5000, TRACED_SOURCE_BYTES = 40, FLOAT_DIGITS = 9 };

static const row_column status_columns[] = {
    {"gpu", "the GPU's id, or the architecture's", "gpu", .role = ROLE_KEY},
    {"kernel", "the function's name", "kernel", .role = ROLE_CONTEXT},
    {"status", "ok, race, deadlock, out-of-range or step-limit; exit status 1 unless ok",
     .heading = "status"},
    {"steps", "statements and conditions that the warp ran", .heading = "steps"},
    {"lane_efficiency_pct", "active lanes over 32, averaged over the steps", "lane\nefficiency %",
     .decimals = 1},
    {"scheduling", "lock-step, or independent from Volta on", .heading = "scheduling"},
    {"findings", .help = "how many, notes on undefined behaviour included"},
    {"line", .help = "of the first one"},
    {"finding", .help = "what happened there"},
};

static const row_column memory_columns[] = {
    {"gpu", "", "gpu", .role = ROLE_CONTEXT},
    {"array", "with --memory: an argument, or a shared array", "array", .role = ROLE_KEY},
    {"index", "with --memory: from 0, row after row", "index", .role = ROLE_KEY},
    {"value", "with --memory: after the run", .heading = "value"},
};

typedef struct {
    cmd_call *call;
    warp_kernel_file kernel;
    int64_t most_steps, traced_steps;
    bool has_several_chips;
} run_job;

static void list_columns(gc_buffer *columns)
{
    gc_buffer_add(columns, status_columns, sizeof status_columns);
    gc_buffer_add(columns, memory_columns + 1, sizeof memory_columns - sizeof memory_columns[0]);
}

static void trace_step(void *context, int32_t line, uint32_t mask)
{
    run_job *job = context;
    gc_buffer *out = &job->call->explanation;
    if (job->traced_steps++ >= MOST_TRACED_STEPS)
        return;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        gc_buffer_add_byte(out, mask >> lane & 1 ? '#' : '.');
    const gc_span source = warp_kernel_file_line(&job->kernel, line);
    const size_t indent = strspn(source.bytes, " \t");
    char text[TRACED_SOURCE_BYTES + 1];
    text_shorten(text, sizeof text, source.bytes + indent, source.size - indent);
    gc_buffer_printf(out, " %5" PRId32 "  ", line);
    text_escape(out, text, TEXT_FOR_TERMINAL);
    gc_buffer_add_byte(out, '\n');
}

/* Under a table for a person, and otherwise on standard error. */
static void tell(const run_job *job, const char *label, const char *text)
{
    const char *prefix = job->has_several_chips ? label : "";
    if (cmd_wants_prose(job->call))
        CMD_REMARK(job->call, "%s%s%s", prefix, prefix[0] ? ": " : "", text);
    else
        CMD_FINDING(job->call, "%s%s%s", prefix, prefix[0] ? ": " : "", text);
}

static void tell_findings(const run_job *job, const char *label, const warp_outcome *outcome)
{
    GC_SCOPED_BUFFER(text);
    for (size_t i = 0; i < outcome->finding_count; i++) {
        const warp_finding *finding = &outcome->findings[i];
        text.size = 0;
        gc_buffer_printf(&text, "%s:%" PRId32 ": %s: %s", job->kernel.program.file, finding->line,
                         finding->status ? warp_status_name(finding->status) : "note",
                         finding->text);
        tell(job, label, gc_buffer_text(&text));
    }
    text.size = 0;
    gc_buffer_printf(&text,
                     "note: the outcome depends on which side of a branch the compiler puts first; "
                     "this is with the %s side first",
                     outcome->order == WARP_THEN_FIRST ? "if" : "else");
    if (outcome->depends_on_order)
        tell(job, label, gc_buffer_text(&text));
}

static void tell_assumptions(const run_job *job)
{
    const warp_program *program = &job->kernel.program;
    GC_SCOPED_BUFFER(text);
    for (size_t i = 0; i < GC_ITEM_COUNT(program->opaque, const char *); i++)
        gc_buffer_printf(&text, "%s%.40s",
                         i ? ", " : "note: opaque work, which changes nothing and returns 0: ",
                         GC_ITEMS(program->opaque, const char *)[i]);
    if (text.size)
        tell(job, "", gc_buffer_text(&text));
    text.size = 0;
    for (size_t i = 0; i < GC_ITEM_COUNT(program->arrays, warp_array); i++) {
        const warp_array *array = &GC_ITEMS(program->arrays, warp_array)[i];
        if (array->is_scalar_argument && !array->initial_count)
            gc_buffer_printf(
                &text, "%s%.40s",
                text.size ? ", " : "note: taken as 0 for want of --arg NAME=VALUE: ", array->name);
    }
    if (text.size)
        tell(job, "", gc_buffer_text(&text));
}

static gc_status write_status(const run_job *job, const char *label, bool independent,
                              const warp_outcome *outcome, gc_error *error)
{
    const warp_finding *first = NULL;
    for (size_t i = outcome->finding_count; i-- > 0;)
        if (outcome->findings[i].status == outcome->status)
            first = &outcome->findings[i];
    const row_cell cells[] = {
        cell_text(label),
        cell_text(job->kernel.program.name),
        cell_text(warp_status_name(outcome->status)),
        cell_whole(outcome->steps),
        cell_real(warp_lane_efficiency_pct(outcome)),
        cell_text(independent ? "independent" : "lock-step"),
        cell_whole((int64_t)outcome->finding_count),
        first ? cell_whole(first->line) : cell_text(""),
        cell_text(first ? first->text : ""),
    };
    return cmd_row(job->call, cells, error);
}

/* A float gets the fewest digits that read back as itself. */
static row_cell word_cell(warp_scalar type, uint32_t word, gc_number_text *scratch)
{
    const double number = warp_number_of(type, word);
    if (type != WARP_FLOAT)
        return cell_whole((int64_t)number);
    if (!isfinite(number))
        return (row_cell){CELL_NON_FINITE, .text = isnan(number) ? "nan"
                                                   : number > 0  ? "inf"
                                                                 : "-inf"};
    double read = NAN;
    for (int digits = 6; digits <= FLOAT_DIGITS && (float)read != number; digits++) {
        *scratch = gc_number_format(number, digits);
        gc_number_parse(scratch->text, &read);
    }
    return cell_numeral(scratch->text);
}

static gc_status write_memory(const run_job *job, const char *label, const warp_outcome *outcome,
                              gc_error *error)
{
    const gc_buffer *arrays = &job->kernel.program.arrays;
    const uint32_t *words = outcome->words;
    for (size_t i = 0; i < GC_ITEM_COUNT(*arrays, warp_array); i++) {
        const warp_array *array = &GC_ITEMS(*arrays, warp_array)[i];
        uint32_t shown = array->length;
        while (cmd_wants_prose(job->call) && shown > 1 && !words[shown - 1])
            shown--;
        if (shown < array->length)
            CMD_REMARK(job->call, "The zeros at the end of an array are left out.");
        for (uint32_t index = 0; index < shown; index++) {
            gc_number_text scratch;
            const row_cell cells[] = {cell_text(label), cell_text(array->name), cell_whole(index),
                                      word_cell(array->type, words[index], &scratch)};
            GC_TRY(cmd_row(job->call, cells, error));
        }
        words += array->length;
    }
    return GC_OK;
}

static gc_status run_on(run_job *job, const gc_gpu *gpu, gc_error *error)
{
    static const gc_field scheduling = GC_FIELD_INDEPENDENT_THREADS;
    cmd_call *call = job->call;
    if (!gc_gpu_knows(gpu, scheduling) || gc_gpu_number(gpu, GC_FIELD_WARP_SIZE) != WARP_LANES)
        return GC_FAIL(error, GC_ERR_UNSUPPORTED, "%s does not run CUDA's warps of 32 threads",
                       gpu->id);
    const bool traces = cmd_value(call, OPTION_TRACE);
    const warp_options options = {gc_gpu_number(gpu, scheduling) != 0, job->most_steps,
                                  traces ? trace_step : NULL, job};
    if (cmd_explain_next(call)) {
        cmd_explain_heading(call, "%s: %s", gpu->id,
                            options.independent_threads
                                ? "each thread has its own program counter; lanes at one place run "
                                  "together, and a spinning group gives way to the others"
                                : "the warp has one program counter; each side of a branch runs to "
                                  "the place where they join, and both orders are tried");
        cmd_explain_fields(call, gpu, &scheduling, 1);
    }
    if (traces)
        cmd_explain_heading(call, "Lanes 0 to 31 on %s, and the line that they run:", gpu->id);
    job->traced_steps = 0;
    GC_SCOPED(warp_outcome_free) warp_outcome outcome = {0};
    GC_TRY(warp_run(&job->kernel.program, &options, &outcome, error));
    if (job->traced_steps > MOST_TRACED_STEPS)
        cmd_explain_heading(call, "And %" PRId64 " more steps.",
                            job->traced_steps - MOST_TRACED_STEPS);
    call->check_failed |= outcome.status != WARP_OK;
    tell_findings(job, gpu->id, &outcome);
    if (cmd_value(call, OPTION_MEMORY) && outcome.status != WARP_OK)
        cmd_answer_condition(&call->answer, "the run on %s failed; see the notes", gpu->id);
    return cmd_value(call, OPTION_MEMORY)
               ? write_memory(job, gpu->id, &outcome, error)
               : write_status(job, gpu->id, options.independent_threads, &outcome, error);
}

static gc_status run_job_on_all(run_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const cmd_arguments *arguments = &call->arguments;

    cmd_gpus chips;
    if (arguments->word_count < 2)
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "name a GPU or an architecture and then a file, as in: warp run volta kernel.cu");
    GC_TRY(cmd_whole_option(call, OPTION_MAX_STEPS, CMD_WHOLE, 1e9, &job->most_steps, error));
    GC_TRY(cmd_select_chips(call, arguments->words, arguments->word_count - 1, &chips, error));
    GC_TRY(warp_kernel_file_load(cmd_source(call, arguments->words[arguments->word_count - 1]),
                                 &job->kernel, error));
    for (size_t i = 0; i < arguments->each_count[OPTION_ARG]; i++)
        GC_TRY(warp_set_argument(&job->kernel.program, arguments->each[OPTION_ARG][i], error));

    job->has_several_chips = chips.count > 1;
    GC_TRY(cmd_value(call, OPTION_MEMORY)
               ? cmd_start_rows_with(call, memory_columns, GC_COUNT(memory_columns), error)
               : cmd_start_rows_with(call, status_columns, GC_COUNT(status_columns), error));
    cmd_skips skips = {0};
    for (size_t i = 0; i < chips.count; i++)
        GC_TRY(cmd_skips_record(&skips, run_on(job, chips.items[i], error), error));
    tell_assumptions(job);
    return cmd_skips_finish(call, &skips, error);
}

static gc_status run_warp(cmd_call *call, gc_error *error)
{
    run_job job = {.call = call, .most_steps = 1000000};
    const gc_status status = run_job_on_all(&job, error);
    warp_kernel_file_free(&job.kernel);
    return status;
}

const cmd_command cmd_warp_run_command = {
    .name = "warp run",
    .summary = "step one warp through a CUDA kernel; find races and deadlocks",
    .usage = CMD_TEXTS("GPU... FILE.cu [--trace] [--memory] [--arg NAME=VALUES]"),
    .paragraphs =
        CMD_TEXTS("Runs one block of 32 threads: in lock-step before Volta, and with a counter per "
                  "thread from Volta on. GPU may also be an architecture. Pointer arguments are "
                  "1024 zeros, and numbers 0, unless --arg says otherwise.",
                  "The file has one __global__ function with int, unsigned, float and bool "
                  "scalars, pointers and __shared__ arrays, const and volatile; C's expressions; "
                  "if, while, do, for, break, continue and return; "
                  "threadIdx, blockIdx, blockDim, gridDim and warpSize; __syncwarp, __syncthreads, "
                  "__shfl_sync and its up, down and xor forms, __ballot_sync, __any_sync, "
                  "__all_sync, __activemask, __popc, __ffs; "
                  "atomicAdd, atomicCAS, atomicExch, __threadfence; min, max, abs, fminf, fmaxf "
                  "and fabsf. Constants and #define without arguments may stand above it. A call "
                  "to an undefined function is opaque work that returns 0."),
    .examples = CMD_TEXTS("warp run pascal volta kernel.cu", "warp run sm_90 kernel.cu --trace",
                          "warp run hopper kernel.cu --arg out=0:31 --memory"),
    .options = CMD_OPTIONS(
        {OPTION_TRACE, "draw the active lanes, lane 0 first, beside each source line as it runs"},
        {OPTION_MEMORY, NULL}, {OPTION_ARG, NULL}, {OPTION_MAX_STEPS, NULL}),
    .list_columns = list_columns,
    .answer = {.rank = "-findings",
               .cases = CMD_CASES({NULL, "{kernel} ends on {gpu} with the status {status}[ (line "
                                         "{line})] after {steps} steps"}),
               .counted = "Words of memory"},
    .page_columns = "finding",
    .run = run_warp,
};
