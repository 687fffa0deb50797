#include "command/audit/findings.h"

#include "audit/published.h"
#include "command/explain.h"
#include "command/paths.h"
#include "rows/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_VERDICT = 7, MOST_MATCHES_SHOWN = 120 };

const row_column audit_columns[AUDIT_COLUMN_COUNT] = {
    {"line", "of the file or the page, or the sheet's row", "line", .role = ROLE_KEY},
    {CMD_GPU_COLUMN},
    {"metric", "as in the long form, or the label if it names none", "metric", .role = ROLE_KEY},
    {"sparse", "for a rate: yes if it is labelled sparse", "sparse", .role = ROLE_DETAIL},
    {"claimed", "the figure", .heading = "claimed"},
    {"derived", "what the primitives give, in the same unit", .heading = "derived"},
    {"unit", "of both", "unit", .role = ROLE_DETAIL},
    {"verdict", "the first that fits", .heading = "verdict"},
    {"also", "the others that fit, between spaces", "also", .role = ROLE_OPTIONAL},
    {"evidence",
     "the weakest grade among the inputs, and 'circular' for a match on an input worked back from "
     "such figures",
     "evidence", .role = ROLE_OPTIONAL},
    {"explanation", "the reason, with the arithmetic", .role = ROLE_OPTIONAL},
    {"finding", "yes unless the verdict is match or skipped", .role = ROLE_OPTIONAL},
    {"gpus", "that the figure is the total of", "GPUs", .role = ROLE_DETAIL},
    {"label", "as written", .role = ROLE_OPTIONAL},
    {"source", "from the long form's column of that name", .role = ROLE_OPTIONAL},
    {"page", "of a PDF", "page", .role = ROLE_CONTEXT},
    {"sheet", "of a workbook", "sheet", .role = ROLE_CONTEXT},
    {"cell", "in that sheet, such as B3", "cell", .role = ROLE_DETAIL},
};

gc_status audit_start(audit_log *log, gc_error *error)
{
    cmd_call *call = log->call;
    log->held.cells_per_row = AUDIT_COLUMN_COUNT;
    log->rulings = malloc(2 * GC_BATCH_CLAIMS * sizeof *log->rulings);
    GC_NEED_MEMORY(log->rulings, error);
    if (cmd_wants_prose(call))
        return GC_OK;
    if (cmd_is_for_people(call) && !call->view.sort)
        call->view.sort = "-finding";
    return cmd_start_rows(call, error);
}

static const char *gpu_text(const gc_claim *claim)
{
    return claim->gpu ? claim->gpu->id : claim->gpu_name;
}

static void write_paragraph(gc_buffer *out, const gc_claim *claim, const gc_ruling *ruling,
                            const char *metric, const char *also)
{
    GC_SCOPED_BUFFER(heading);
    gc_buffer_printf(&heading, "%s: %s %s%s", gc_verdict_name(ruling->verdict), gpu_text(claim),
                     ruling->metric.query.path.sparse ? "sparse " : "", metric);
    if (!isnan(ruling->claimed))
        gc_buffer_printf(&heading, " %s %s", gc_number_format(ruling->claimed, 10).text,
                         claim->figure.unit.name);
    if (claim->place.line)
        gc_buffer_printf(&heading, " (%s)", gc_place_name_of(claim->place).text);
    text_wrap(out, "", 0, gc_buffer_text(&heading));
    text_wrapf(
        out, "", 4, "%s%s%s%s", ruling->explanation.message, also[0] ? ". Also fits: " : "", also,
        ruling->circular ? ". This is circular: an input was worked back from such figures" : "");
}

static void explain_claim(cmd_call *call, const gc_claim *claim, const gc_ruling *ruling,
                          const char *metric)
{
    cmd_explain_heading(call, "%s %s: %s", gpu_text(claim), metric, ruling->explanation.message);
    for (size_t i = 0; i < ruling->inputs.count; i++)
        cmd_explain_source(call, ruling->inputs.items[i].name,
                           gc_number_format(ruling->inputs.items[i].value, 6).text,
                           ruling->inputs.items[i].provenance);
}

static void remark_on_reading(cmd_call *call, const gc_claim *claim, gc_ruling *ruling)
{
    /* Not for the built-in figures, which are about dozens of such cards. */
    if (claim->gpu && call->arguments.word_count)
        gc_tell_of_form(call->selector.listener, claim->gpu);
    if (claim->sparse_by_bare_mark && ruling->metric.query.path.sparse)
        CMD_REMARK(call,
                   "A mark whose footnote was not copied is taken to mean sparse on tensor rows.");
    if (!claim->gpu_is_best_fit || ruling->verdict == GC_VERDICT_SKIPPED)
        return;
    CMD_REMARK(call, "'%s' names a family; it is checked as the variant that fits best.",
               claim->gpu_name);
    gc_error_append(&ruling->explanation, "; of the family '%.40s', this variant fits best",
                    claim->gpu_name);
}

static gc_status write_ruling(audit_log *log, const gc_claim *claim, gc_ruling *ruling,
                              gc_error *error)
{
    cmd_call *call = log->call;
    const gc_metric_name name = gc_metric_name_of(&ruling->metric);
    char metric[GC_LIST_ITEM_BYTES];
    const gc_verdict_list others = gc_verdict_list_of(ruling->also);
    const char *also = others.text;
    char evidence[32];
    const bool is_finding = gc_verdict_is_finding(ruling->verdict);
    const bool shortened = !call->rows && !is_finding;
    const char *label = name.text[0] ? name.text : claim->label;
    text_shorten(metric, shortened && !name.text[0] ? sizeof "memory-bandwidth" : sizeof metric,
                 label, strlen(label));
    snprintf(evidence, sizeof evidence, "%s%s",
             shortened && ruling->circular ? "" : gc_grade_name(gc_inputs_grade(&ruling->inputs)),
             !ruling->circular ? ""
             : shortened       ? "circular"
                               : ", circular");
    remark_on_reading(call, claim, ruling);
    const gc_place_name cell_name = gc_cell_name(claim->place);
    const bool is_rate = ruling->metric.kind == GC_METRIC_RATE && !isnan(ruling->claimed);
    const row_cell cells[AUDIT_COLUMN_COUNT] = {
        cell_unless_zero(claim->place.line),
        cell_text(gpu_text(claim)),
        cell_text(metric),
        is_rate ? cell_flag(ruling->metric.query.path.sparse) : cell_text(""),
        cell_real(ruling->claimed),
        cell_real(ruling->derived),
        cell_text(claim->figure.unit.name),
        cell_text(gc_verdict_name(ruling->verdict)),
        cell_text(also),
        cell_text(ruling->inputs.count ? evidence : ""),
        cell_text(ruling->explanation.message),
        cell_flag(is_finding),
        cell_real(claim->gpu_count > 1 && !isnan(ruling->derived) ? (double)claim->gpu_count : NAN),
        cell_text(claim->label),
        cell_text(claim->source),
        cell_unless_zero(claim->place.page),
        cell_text(claim->place.sheet ? claim->place.sheet : ""),
        cell_text(cell_name.text),
    };
    log->counts[ruling->verdict]++;
    log->checked += ruling->verdict != GC_VERDICT_SKIPPED;
    log->circular += ruling->circular;
    if (ruling->inputs.count && cmd_explain_next(call))
        explain_claim(call, claim, ruling, metric);
    if (cmd_is_page(call))
        audit_mark_cell(log, claim, ruling);
    if (call->rows)
        return cmd_row(call, cells, error);
    /* A claim from the command line has no line, and gets its explanation in any case. */
    if (is_finding || (!claim->place.line && !claim->source[0])) {
        write_paragraph(&call->prose, claim, ruling, metric, also);
        return cmd_flush_prose(call, error);
    }
    if (ruling->noteworthy)
        CMD_REMARK(call, "The figure at %s matches, but: %s %s: %s.",
                   gc_place_name_of(claim->place).text, gpu_text(claim), metric,
                   ruling->explanation.message);
    const bool held = ruling->verdict == GC_VERDICT_SKIPPED ||
                      log->counts[GC_VERDICT_MATCH] <= MOST_MATCHES_SHOWN;
    return held ? row_sorter_add(&log->held, cells, error) : GC_OK;
}

gc_status audit_claims(const gc_claim *claims, size_t count, void *context, gc_error *error)
{
    audit_log *log = context;
    while (count) {
        const size_t batch = count <= 2 * GC_BATCH_CLAIMS ? count : GC_BATCH_CLAIMS;
        for (size_t i = 0; i < batch; i++)
            gc_judge(log->call->db, &claims[i], &log->rulings[i]);
        gc_note_contradictions(claims, log->rulings, batch);
        for (size_t i = 0; i < batch && log->call->arguments.word_count; i++)
            gc_note_published(log->call->db, &claims[i], &log->rulings[i]);
        for (size_t i = 0; i < batch; i++)
            GC_TRY(write_ruling(log, &claims[i], &log->rulings[i], error));
        claims += batch;
        count -= batch;
    }
    return GC_OK;
}

static gc_status write_held_rows(audit_log *log, bool after_findings, gc_error *error)
{
    cmd_call *call = log->call;
    const bool with_matches = log->counts[GC_VERDICT_MATCH] <= MOST_MATCHES_SHOWN;
    for (size_t i = 0; i < GC_ITEM_COUNT(log->held.rows, row_cell *); i++) {
        const row_cell *cells = GC_ITEMS(log->held.rows, row_cell *)[i];
        if (!with_matches && cells[COLUMN_VERDICT].text[0] == gc_verdict_name(GC_VERDICT_MATCH)[0])
            continue;
        if (!call->rows) {
            gc_buffer_add_text(&call->prose, after_findings ? "\n" : "");
            GC_TRY(cmd_start_rows(call, error));
        }
        GC_TRY(cmd_row(call, cells, error));
    }
    if (!with_matches)
        CMD_REMARK(call, "The matches are too many to list; --format csv has every row.");
    return GC_OK;
}

static void write_answer(gc_buffer *out, int64_t checked, int64_t wrong, int64_t unknown)
{
    if (checked > 1 && wrong)
        gc_buffer_printf(out, "%" PRId64 " of the %" PRId64 " figures checked %s wrong", wrong,
                         checked, wrong == 1 ? "is" : "are");
    else if (checked > 1)
        gc_buffer_printf(out, "All %" PRId64 " figures checked match the hardware", checked);
    else
        gc_buffer_add_text(out, !checked ? "No figure could be checked"
                                : wrong  ? "The figure checked is wrong"
                                         : "The figure checked matches the hardware");
    if (unknown)
        gc_buffer_printf(out, "; %" PRId64 " %s not understood", unknown,
                         unknown == 1 ? "was" : "were");
    gc_buffer_add_byte(out, '.');
}

gc_status audit_finish(audit_log *log, gc_error *error)
{
    int64_t findings = 0;
    GC_SCOPED_BUFFER(kinds);
    for (gc_verdict verdict = 0; verdict < GC_VERDICT_COUNT; verdict++) {
        if (!gc_verdict_is_finding(verdict) || !log->counts[verdict])
            continue;
        gc_buffer_printf(&kinds, "%s%" PRId64 " %s", findings ? ", " : " (", log->counts[verdict],
                         gc_verdict_name(verdict));
        findings += log->counts[verdict];
    }
    const gc_status status = log->call->rows ? GC_OK : write_held_rows(log, findings > 0, error);
    const int64_t unknown = log->counts[GC_VERDICT_UNKNOWN];
    CMD_REMARK(log->call,
               "Figures checked: %" PRId64 ", of them wrong: %" PRId64 ". Not understood: %" PRId64
               ". Skipped: %" PRId64 ".",
               log->checked - unknown, findings - unknown, unknown,
               log->counts[GC_VERDICT_SKIPPED]);
    CMD_REMARK(log->call,
               "Findings: %" PRId64 "%s%s. Matches: %" PRId64 ", of them circular: %" PRId64 ".",
               findings, gc_buffer_text(&kinds), findings ? ")" : "", log->counts[GC_VERDICT_MATCH],
               log->circular);
    const int64_t independent = log->checked - log->circular;
    if (log->circular && independent > 1)
        CMD_REMARK(log->call,
                   "A circular match proves nothing, since an input was worked back from such "
                   "figures. Of the other %" PRId64 " figures, %" PRId64 " match (%.0f%%).",
                   independent, independent - findings,
                   100.0 * (double)(independent - findings) / (double)independent);
    if (cmd_is_table(log->call) && (log->circular || log->counts[GC_VERDICT_SKIPPED]))
        CMD_REMARK(log->call, "--format csv gives each row's evidence and reason.");
    write_answer(&log->call->answer.sentence, log->checked - unknown, findings - unknown, unknown);
    log->call->check_failed = findings > 0;
    return status;
}

void audit_free(audit_log *log)
{
    row_sorter_free(&log->held);
    gc_buffer_free(&log->marks);
    free(log->rulings);
}
