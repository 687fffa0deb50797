#include "command/trace/trace.h"

#include "command/explain.h"

#include <stdlib.h>

static gc_status read_targets(trace_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const char *names = cmd_value(call, OPTION_ON);
    const char *prices = cmd_value(call, OPTION_PRICES);
    if (!names)
        return prices ? GC_FAIL(error, GC_ERR_INPUT,
                                "--prices needs --on, which names the GPUs to price")
                      : GC_OK;
    cmd_gpus gpus;
    GC_TRY(cmd_select_gpus(call, &names, 1, &gpus, error));
    gc_trace_gpu *targets = gc_arena_alloc(&call->arena, gpus.count * sizeof *targets);
    job->ranking = gc_arena_alloc(&call->arena, gpus.count * sizeof *job->ranking);
    GC_NEED_MEMORY(targets && job->ranking, error);
    cmd_skips skips = {0};
    for (size_t i = 0; i < gpus.count; i++) {
        const gc_status status = gc_trace_gpu_of(gpus.items[i], &call->calibration,
                                                 &targets[job->tally.target_count], error);
        GC_TRY(cmd_skips_record(&skips, status, error));
        job->tally.target_count += status == GC_OK;
    }
    job->tally.targets = targets;
    GC_TRY(cmd_skips_finish(call, &skips, error));
    return prices ? gc_prices_read(&job->prices, cmd_source(call, prices), error) : GC_OK;
}

/* Leaves `gpu` NULL if the trace names none that is known. */
static gc_status recognise(cmd_call *call, const gc_trace *trace, const char *file,
                           const gc_gpu **gpu, gc_error *error)
{
    const char *named = cmd_value(call, OPTION_GPU);
    const gc_traced_device *device = trace->device;
    const double sms = device ? device->sms : NAN;
    if (trace->has_unlike_devices)
        CMD_NOTE(call, "%s ran on unlike GPUs, and all are taken as the busiest", file);
    if (named)
        GC_TRY(gc_select_one(&call->selector, named, gpu, error));
    else if (!device || gc_select_device(&call->selector, device->name, sms, gpu, error) != GC_OK)
        *gpu = NULL;
    if (*gpu && sms > 0 && sms != gc_gpu_number(*gpu, GC_FIELD_SMS))
        CMD_NOTE(call, "%s has %.0f SMs, and the GPU of %s had %.0f", (*gpu)->id,
                 gc_gpu_number(*gpu, GC_FIELD_SMS), file, sms);
    if (*gpu)
        return GC_OK;
    if (device)
        gc_error_prepend(error, "the GPU of %s: ", file);
    else
        gc_error_set(error, "%s names no GPU", file);
    gc_error_append(error, ". Name it with --gpu");
    if (cmd_value(call, OPTION_ON))
        return GC_ERR_NOT_FOUND;
    CMD_NOTE(call, "%s for floors and expected times", error->message);
    return GC_OK;
}

static gc_status add_file(trace_job *job, const char *path, gc_error *error)
{
    cmd_call *call = job->call;
    const gc_source source = cmd_source(call, path);
    GC_SCOPED(gc_trace_free) gc_trace trace = {0};
    GC_TRY(gc_trace_read(source, &job->rules, &trace, error));
    const gc_gpu *gpu;
    GC_TRY(recognise(call, &trace, gc_source_name(&source), &gpu, error));
    if (gpu && job->source && strcmp(gpu->id, job->source->gpu->id) != 0)
        CMD_NOTE(call, "%s is from another GPU than the file before it; --by file keeps them apart",
                 path);
    if (gpu && (!job->source || gpu != job->source->gpu)) {
        job->source = gc_arena_alloc(&call->arena, sizeof *job->source);
        GC_NEED_MEMORY(job->source, error);
        GC_TRY(gc_trace_gpu_of(gpu, &call->calibration, job->source, error));
    }
    return gc_trace_tally_add(&job->tally, &job->rules, &trace, path, gpu ? job->source : NULL,
                              error);
}

/* Those with a price come first, by cost, and the others by time. */
static int by_merit(const void *left, const void *right, void *context)
{
    const trace_job *job = context;
    const gc_trace_sum *total = trace_total(job);
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    const double costs[] = {fmin(trace_cost(job, total, a), INFINITY),
                            fmin(trace_cost(job, total, b), INFINITY)};
    const double lead = costs[0] != costs[1]
                            ? costs[0] - costs[1]
                            : total->projected[a].time_us - total->projected[b].time_us;
    return lead != 0 ? (lead > 0) - (lead < 0) : (a > b) - (a < b);
}

static gc_status answer(trace_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    GC_TRY(cmd_read_calibration(call, (cmd_gpus){0}, true, error));
    GC_TRY(read_targets(job, error));
    size_t view =
        job->tally.target_count > 1 && cmd_is_for_people(call) ? GC_BY_TOTAL : GC_BY_OPERATOR;
    GC_TRY(cmd_choice(call, OPTION_BY,
                      CMD_TEXTS("operator", "shape", "kernel", "total", "kind", "file"), &view,
                      error));
    job->tally.view = (gc_trace_view)view;
    GC_TRY(gc_trace_rules_load(&job->rules, error));
    for (size_t i = 0; i < call->arguments.word_count; i++)
        GC_TRY(add_file(job, call->arguments.words[i], error));
    gc_trace_tally_sort(&job->tally);
    for (size_t i = 0; i < job->tally.target_count; i++)
        job->ranking[i] = i;
    if (job->tally.target_count)
        qsort_r(job->ranking, job->tally.target_count, sizeof *job->ranking, by_merit, job);
    if (cmd_wants_plot(call))
        GC_TRY(trace_plot(job, error));
    if (job->source && cmd_explain_next(call))
        cmd_explain_derived(call, job->source->gpu, GC_DERIVED_BANDWIDTH_GB_S);
    trace_write_lead(job);
    GC_TRY(trace_write_rows(job, error));
    trace_remark(job);
    return GC_OK;
}

static gc_status run_trace(cmd_call *call, gc_error *error)
{
    if (!call->arguments.word_count)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "name a trace that torch.profiler wrote, or - for standard input");
    trace_job job = {call, .prices = {.db = call->db, .listener = call->listener}};
    const gc_status status = answer(&job, error);
    gc_trace_rules_free(&job.rules);
    gc_trace_tally_free(&job.tally);
    gc_prices_free(&job.prices);
    return status;
}

const cmd_command cmd_trace_command = {
    .name = "trace",
    .summary = "where a PyTorch run's time goes, and what other GPUs would take",
    .usage = CMD_TEXTS("FILE... [--on GPU,...] [--by VIEW]"),
    .paragraphs = CMD_TEXTS(
        "FILE is a Chrome trace of torch.profiler, plain or gzipped, or - for standard input. "
        "Several files, such as the ranks of one run, are summed. Each operator gets its FLOPs, "
        "bytes, floor and expected time, and the largest avoidable losses are named.",
        "Record a step with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], "
        "record_shapes=True), and then export_chrome_trace(\"trace.json\")."),
    .examples = CMD_TEXTS("trace trace.json.gz", "trace trace.json.gz --on h200-sxm,b200,l40s",
                          "trace trace.json.gz --by shape -o report.html"),
    .options = CMD_OPTIONS(
        {OPTION_BY, "a row for each operator (the default), shape, kernel, kind or file, or the "
                    "total. A table for several --on shows the total"},
        {OPTION_ON, NULL},
        {OPTION_PRICES, "a CSV or workbook with gpu and price_per_hour: ranks --on by cost"},
        {OPTION_GPU, "the GPU that ran it (default: recognised from the trace)"},
        {OPTION_CALIBRATION, NULL}, {OPTION_PLOT, "draw the operators on the roofline"},
        {OPTION_SVG, NULL}),
    CMD_COLUMNS(trace_columns),
    .run = run_trace,
};
