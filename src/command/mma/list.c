#include "command/mma/session.h"
#include "spec/chips.h"

static const row_column columns[] = {
    {"architecture", "the design of the SM", "arch", .role = ROLE_KEY},
    {"instruction", "one instruction; the first listed for a format is the native one", "instr",
     .role = ROLE_KEY},
    {"input", "A's format", "input", .role = ROLE_KEY},
    {CMD_ACCUMULATOR_COLUMN(ROLE_KEY)},
    {"mixed", .help = "yes if B may have another format of the same instruction and width"},
    {"saturate", .help = "yes if integer sums are clamped"},
    {"sparse", .help = "yes if A is sparse"},
    {"kind", .help = "of a block-scaled form"},
    {"scale", .help = "its scales' format"},
    {"scale_block", .help = "products under one scale"},
    {"method", "how a block is added; --explain says it in words", "method", .role = ROLE_OPTIONAL},
    {"block", "products added at once", .heading = "block"},
    {"kept_bits", "fraction bits that survive alignment", .heading = "kept\nbits"},
    MMA_EVIDENCE_COLUMN,
};

/* For a person, a rule is one row under its architecture's name. */
static void write_rule_line(const gc_mma_rule *rule, gc_buffer *out)
{
    gc_buffer parts[4] = {{0}};
    gc_list_instructions(rule->instructions, &parts[0]);
    gc_list_formats(rule->inputs, &parts[1]);
    gc_list_formats(rule->accumulators, &parts[2]);
    if (rule->kept_bits)
        gc_buffer_printf(&parts[3], "%d", rule->kept_bits);
    gc_buffer_printf(out, "  %-15s%-25s%-10s%5d%6s  %s\n", gc_buffer_text(&parts[0]),
                     gc_buffer_text(&parts[1]), gc_buffer_text(&parts[2]), rule->block,
                     rule->kept_bits ? gc_buffer_text(&parts[3]) : "-",
                     gc_mma_evidence_name(rule->evidence));
    if (rule->sparse || rule->saturates || rule->scale) {
        gc_buffer_printf(out, "%18s%s%s", "", rule->sparse ? " sparse" : "",
                         rule->saturates ? " saturating" : "");
        if (rule->scale)
            gc_buffer_printf(out, " %s, %s per %d", rule->kind, rule->scale->name,
                             rule->scale_block);
        gc_buffer_add_byte(out, '\n');
    }
    for (size_t i = 0; i < GC_COUNT(parts); i++)
        gc_buffer_free(&parts[i]);
}

static gc_status write_form(cmd_call *call, const gc_architecture *architecture,
                            const gc_mma_operation *form, gc_error *error)
{
    const gc_mma_rule *rule = form->rule;
    const row_cell cells[GC_COUNT(columns)] = {
        cell_text(architecture->id),
        cell_text(gc_instruction_name(form->instruction)),
        cell_text(form->a->name),
        cell_text(form->accumulator->name),
        cell_flag(rule->mixes_inputs),
        cell_flag(rule->saturates),
        cell_flag(rule->sparse),
        cell_text(rule->kind),
        cell_text(rule->scale ? rule->scale->name : ""),
        cell_real(rule->scale ? (double)rule->scale_block : NAN),
        cell_text(gc_method_name(rule->method)),
        cell_whole(rule->block),
        cell_real(rule->kept_bits ? (double)rule->kept_bits : NAN),
        cell_text(gc_mma_evidence_name(rule->evidence)),
    };
    return cmd_row(call, cells, error);
}

static gc_status write_rule(cmd_call *call, const gc_architecture *architecture,
                            const gc_mma_rule *rule, gc_error *error)
{
    enum { PAIRS = GC_FORMAT_COUNT * GC_FORMAT_COUNT };
    if (!call->rows)
        write_rule_line(rule, &call->prose);
    bool explained = false;
    for (uint32_t i = 0; i < GC_INSTRUCTION_COUNT * PAIRS; i++) {
        const gc_format *input = gc_format_of((gc_format_id)(i % PAIRS / GC_FORMAT_COUNT));
        const gc_mma_operation form = {rule,
                                       (gc_instruction)(i / PAIRS),
                                       input,
                                       input,
                                       gc_format_of((gc_format_id)(i % GC_FORMAT_COUNT)),
                                       .block_k = rule->sparse ? 2 * rule->block : rule->block};
        if (!gc_set_has(rule->instructions, form.instruction) ||
            !gc_set_has(rule->inputs, input->id) ||
            !gc_set_has(rule->accumulators, form.accumulator->id))
            continue;
        if (!explained)
            mma_explain(call, &(mma_target){architecture->id, form});
        explained = true;
        if (call->rows)
            GC_TRY(write_form(call, architecture, &form, error));
    }
    return GC_OK;
}

static bool is_named(const gc_buffer *chips, const gc_architecture *architecture)
{
    for (size_t i = 0; i < GC_ITEM_COUNT(*chips, gc_gpu *); i++)
        if (GC_ITEMS(*chips, const gc_gpu *)[i]->architecture->id == architecture->id)
            return true;
    return false;
}

static gc_status write_architectures(mma_session *session, const gc_buffer *chips,
                                     gc_buffer *unmodelled, gc_error *error)
{
    cmd_call *call = session->call;
    size_t written = 0;
    for (const gc_architecture *each = gc_db_architectures(call->db); each; each = each->next) {
        const size_t before = written;
        for (size_t i = 0;
             i < GC_ITEM_COUNT(session->rules.rules, gc_mma_rule) && is_named(chips, each); i++) {
            const gc_mma_rule *rule = &GC_ITEMS(session->rules.rules, gc_mma_rule)[i];
            if (!gc_mma_rule_covers(rule, each))
                continue;
            if (!call->rows && written == before)
                gc_buffer_printf(&call->prose, "%s%-17s%-25s%-10s%5s%6s  %s\n", written ? "\n" : "",
                                 each->id, "inputs", "acc", "block", "bits", "evidence");
            GC_TRY(write_rule(call, each, rule, error));
            written++;
        }
        if (written == before && is_named(chips, each) && each->tensor_rates)
            gc_buffer_printf(unmodelled, " %s", each->id);
    }
    if (!written)
        return GC_FAIL(error, GC_ERR_UNKNOWN,
                       unmodelled->size ? "no rule is known for:%s"
                                        : "that GPU has no matrix instructions%s",
                       gc_buffer_text(unmodelled));
    CMD_REMARK(
        call,
        "A block of products is added at once, keeping so many fraction bits. Evidence: 'vectors' "
        "are thousands of hardware results, 'probes' a few, and 'source' a publication's word.");
    if (unmodelled->size)
        CMD_REMARK(call, "No rule is known for:%s.", gc_buffer_text(unmodelled));
    return GC_OK;
}

static gc_status list_rules(mma_session *session, gc_error *error)
{
    cmd_call *call = session->call;
    GC_SCOPED_BUFFER(chips);
    GC_SCOPED_BUFFER(unmodelled);
    if (!call->arguments.word_count)
        GC_TRY(gc_select_chips(&call->selector, "all", &chips, error));
    for (size_t i = 0; i < call->arguments.word_count; i++)
        GC_TRY(gc_select_chips(&call->selector, call->arguments.words[i], &chips, error));
    if (!cmd_wants_prose(call))
        GC_TRY(cmd_start_rows(call, error));
    return write_architectures(session, &chips, &unmodelled, error);
}

static gc_status run_list(cmd_call *call, gc_error *error)
{
    return mma_run_in_session(call, list_rules, error);
}

const cmd_command cmd_mma_list_command = {
    .name = "mma list",
    .summary = "which instructions are modelled, and on what evidence",
    .usage = CMD_TEXTS("[GPU...]"),
    .paragraphs = CMD_TEXTS("Lists the rules by architecture. What is not listed is refused, not "
                            "borrowed from another GPU."),
    .examples = CMD_TEXTS("mma list hopper", "mma list cdna3 --explain"),
    CMD_COLUMNS(columns),
    .answer.counted = "Forms of matrix instructions",
    .run = run_list,
};
