#include "command/trace/trace.h"

#include "base/units.h"
#include "rows/text.h"

enum { MOST_FINDINGS = 4, FINDING_INDENT = 14 };

/* A finding of less than this share of the run is not worth a line. */
static const double least_share = 0.02;

static gc_number_text in_ms(double time_us)
{
    return text_rounded(time_us / GC_US_PER_MS, 1);
}

static void write_sentence(const trace_job *job, gc_buffer *out)
{
    const gc_trace_sum *total = trace_total(job);
    if (job->tally.device_count > 1)
        gc_buffer_printf(out, "Together, the %.0f GPUs", job->tally.device_count);
    else
        gc_buffer_printf(out, "The %s", job->source ? job->source->gpu->id : "GPU");
    gc_buffer_printf(
        out, " worked for %s ms and idled for %s ms (%.0f%% of the run).",
        in_ms(total->time_us).text, in_ms(total->idle_us).text,
        total->idle_us > 0 ? gc_share_pct(total->idle_us, total->idle_us + total->busy_us) : 0);
    if (total->time_us > 1.02 * total->busy_us)
        gc_buffer_printf(out, " Streams overlapped for %s ms of that work.",
                         in_ms(total->time_us - total->busy_us).text);
    if (total->modelled_us > total->time_us / 2)
        gc_buffer_printf(out,
                         " The work ran at %.0f%% of the peak and %.0f%% of the roof; %s ms was "
                         "expected for the %.0f%% of it that is modelled.",
                         gc_share_pct(total->compute_us, total->time_us),
                         gc_share_pct(total->floor_us, total->modelled_us),
                         in_ms(total->expected_us).text,
                         floor(gc_share_pct(total->modelled_us, total->time_us) + 1e-6));
    if (!job->tally.target_count)
        return;
    const size_t best = job->ranking[0];
    gc_buffer_printf(
        out, " On %s%s that would be about %s ms, and the whole run %.2f times as fast.",
        job->tally.targets[best].gpu->id,
        job->tally.target_count == 1          ? ""
        : isnan(trace_cost(job, total, best)) ? ", the fastest,"
                                              : ", the cheapest,",
        in_ms(total->projected[best].time_us).text,
        total->busy_us > 0 ? (total->busy_us + total->idle_us) / total->projected[best].wall_us
                           : 1);
}

static void write_kinds(const trace_job *job, gc_buffer *out)
{
    const gc_key_table *kinds = &job->tally.sums[GC_BY_KIND];
    const double total_us = trace_total(job)->time_us;
    double rest_us = 0;
    gc_buffer_add_text(out, "Time by kind:");
    for (size_t i = 0; i < gc_key_table_count(kinds); i++) {
        const gc_trace_sum *sum = gc_key_table_at(kinds, i);
        if (sum->time_us >= 0.01 * total_us && total_us > 0)
            gc_buffer_printf(out, "%s %s %.0f%%", i ? "," : "", gc_key_of(sum),
                             gc_share_pct(sum->time_us, total_us));
        else
            rest_us += sum->time_us;
    }
    if (rest_us > 0.005 * total_us)
        gc_buffer_printf(out, ", the rest %.0f%%", gc_share_pct(rest_us, total_us));
    gc_buffer_add_byte(out, '.');
}

static void describe_finding(const trace_job *job, gc_cause cause, gc_buffer *out)
{
    const gc_key_table *operators = &job->tally.sums[GC_BY_OPERATOR];
    const gc_trace_sum *worst = gc_key_table_at(operators, 0);
    for (size_t i = 1; i < gc_key_table_count(operators); i++) {
        const gc_trace_sum *sum = gc_key_table_at(operators, i);
        worst = sum->avoidable_us[cause] > worst->avoidable_us[cause] ? sum : worst;
    }
    gc_buffer_add_text(out, gc_cause_name(cause));
    if (worst->avoidable_us[cause] > 0) {
        char name[60];
        text_shorten(name, sizeof name, worst->operator_name, strlen(worst->operator_name));
        gc_buffer_add_text(out, worst->avoidable_us[cause] < trace_total(job)->avoidable_us[cause]
                                    ? ", most in "
                                    : ", in ");
        text_escape(out, name, TEXT_FOR_TERMINAL);
    }
    gc_buffer_printf(out, ". %s", gc_cause_advice(cause));
}

static void write_findings(const trace_job *job, bool in_prose)
{
    const gc_trace_sum *total = trace_total(job);
    gc_trace_sum left = *total;
    for (int32_t count = 0; count < MOST_FINDINGS; count++) {
        const gc_cause cause = gc_trace_main_cause(&left);
        if (!cause || left.avoidable_us[cause] < least_share * (total->busy_us + total->idle_us))
            break;
        GC_SCOPED_BUFFER(label);
        GC_SCOPED_BUFFER(text);
        gc_buffer_printf(&label, "%8s ms", in_ms(left.avoidable_us[cause]).text);
        describe_finding(job, cause, &text);
        if (in_prose && !count)
            gc_buffer_add_text(&job->call->prose, "\nWhat might be saved:\n");
        if (in_prose)
            text_wrap(&job->call->prose, gc_buffer_text(&label), FINDING_INDENT,
                      gc_buffer_text(&text));
        else
            cmd_note_once(job->call, GC_NOTE_FINDING, "About %s ms might be saved: %s",
                          in_ms(left.avoidable_us[cause]).text, gc_buffer_text(&text));
        left.avoidable_us[cause] = 0;
    }
}

void trace_write_lead(const trace_job *job)
{
    cmd_call *call = job->call;
    GC_SCOPED_BUFFER(kinds);
    write_kinds(job, &kinds);
    write_sentence(job, &call->answer.sentence);
    if (cmd_wants_prose(call)) {
        text_wrap(&call->prose, "", 0, gc_buffer_text(&call->answer.sentence));
        gc_buffer_add_byte(&call->prose, '\n');
        text_wrap(&call->prose, "", 0, gc_buffer_text(&kinds));
        write_findings(job, true);
        gc_buffer_add_byte(&call->prose, '\n');
    } else if (cmd_is_page(call)) {
        gc_buffer_printf(&call->answer.sentence, "\n%s", gc_buffer_text(&kinds));
        write_findings(job, false);
    }
}

static void remark_on_types(const trace_job *job)
{
    enum { MOST_NAMED = 6 };
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++) {
        GC_SCOPED_BUFFER(names);
        size_t count = 0;
        for (size_t i = 0; i < job->tally.target_count && job->tally.dtypes >> dtype & 1; i++) {
            const gc_trace_gpu *target = &job->tally.targets[job->ranking[i]];
            const gc_dtype used = target->machines[dtype].path.dtype;
            if (used != dtype && count++ < MOST_NAMED)
                gc_buffer_printf(&names, "%s %s on %s", count > 1 ? "," : "", gc_dtype_name(used),
                                 target->gpu->id);
        }
        if (count)
            CMD_CAVEAT(job->call, "Where a GPU lacks %s, another type stands in:%s%s.",
                       gc_dtype_name(dtype), gc_buffer_text(&names),
                       count > MOST_NAMED ? " and more" : "");
    }
}

void trace_remark(const trace_job *job)
{
    const gc_trace_sum *total = trace_total(job);
    const double unmodelled_pct = 100 - gc_share_pct(total->modelled_us, total->time_us);
    const gc_key_table *kinds = &job->tally.sums[GC_BY_KIND];
    for (size_t i = 0; i < gc_key_table_count(kinds); i++) {
        const gc_trace_sum *sum = gc_key_table_at(kinds, i);
        if (sum->kind == GC_WORK_COLLECTIVE && sum->covered_us < sum->time_us / 2)
            CMD_CAVEAT(job->call,
                       "Collectives keep their recorded time where their sizes or links are not "
                       "known. For a run on several machines, name systems, as in --gpu dgx-h100.");
    }
    if (job->tally.view == GC_BY_KERNEL)
        CMD_REMARK(job->call,
                   "An operator's work and expected time stand with its longest kernel.");
    if (unmodelled_pct >= 1 && (!job->tally.has_shapes || job->tally.has_graphs))
        CMD_CAVEAT(job->call,
                   "%s Record a better trace%s with: "
                   "torch.profiler.profile(activities=[ProfilerActivity.CPU, "
                   "ProfilerActivity.CUDA], record_shapes=True)",
                   job->tally.has_graphs
                       ? "Kernels in CUDA graphs have no shapes, and so no expected time."
                       : "The trace has no shapes, and so no expected times.",
                   job->tally.has_graphs ? " without graphs," : "");
    else if (job->source && unmodelled_pct >= 1)
        CMD_REMARK(job->call,
                   "%.0f%% of the time is in calls that have no rule or too few shapes; --where "
                   "'modelled_pct<100' lists them.",
                   unmodelled_pct);
    if (!job->tally.target_count)
        return;
    if (unmodelled_pct >= 0.5)
        CMD_CAVEAT(job->call,
                   "%.0f%% of the time is projected by scaling alone: by the rate of products or "
                   "of memory, as its kernels' names suggest.",
                   unmodelled_pct);
    CMD_REMARK(job->call, "The host's time does not shrink on a faster GPU, so idle time stays, "
                          "and may grow. Whether the run fits in memory is not checked.");
    remark_on_types(job);
}
