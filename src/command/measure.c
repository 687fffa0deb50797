#include "command/call.h"
#include "measure/health.h"
#include "rows/text.h"
#include "spec/local.h"

#include <string.h>

static const row_column columns[] = {
    {"metric", "what was measured", "metric", .role = ROLE_KEY},
    {"measured", "by a checked kernel; for sms, memory and power-limit, by the driver", "measured",
     .decimals = 1},
    {"rated", "for the GPU that the card should be, at its rated clock", "rated", .decimals = 1},
    {"expected", "for this card, at the clock or on the link that was observed", "expected",
     .decimals = 1},
    {"unit", "of those three", .heading = "unit"},
    {"verdict", "see above", .heading = "verdict"},
    {"expected_pct", "measured, as a share of expected", "% of\nexpected", ROLE_DETAIL,
     .decimals = 1},
    {"clock_mhz", "of the SMs during the kernel, by their own count", "clock\nMHz",
     .role = ROLE_DETAIL},
    {"finding", .help = "yes if the verdict fails"},
    {"explanation", .help = "the reason for a verdict other than ok"},
    {"gpu", .help = "the GPU that the rated figures are for"},
};

/* --gpu is what the card was sold as. Otherwise it is held against its own name. */
static gc_status choose_rated(cmd_call *call, gc_patient *patient, gc_error *error)
{
    const char *sold_as = cmd_value(call, OPTION_GPU);
    const gc_card *card = patient->card;
    if (sold_as)
        return gc_select_device(&call->selector, sold_as, card->sms, &patient->rated, error);
    patient->rated = gc_row_of_card(call->db, card, &call->arena);
    if (patient->rated)
        return GC_OK;
    CMD_CAVEAT(
        call, "The database has no row for '%s', so the rated figures are what its driver reports.",
        card->name);
    patient->rated = patient->actual;
    return GC_OK;
}

static gc_status write_checkup(cmd_call *call, const gc_gpu *rated, const gc_checkup *checkup,
                               gc_error *error)
{
    const row_cell cells[GC_COUNT(columns)] = {
        cell_text(checkup->metric),
        cell_real(checkup->measured),
        cell_real(checkup->rated),
        cell_real(checkup->expected),
        cell_text(checkup->unit),
        cell_text(gc_health_name(checkup->verdict)),
        cell_real(100 * checkup->measured / checkup->expected),
        cell_real(round(checkup->clock_mhz)),
        cell_flag(gc_health_is_finding(checkup->verdict)),
        cell_text(checkup->explanation.message),
        cell_text(rated->id),
    };
    if (checkup->verdict != GC_HEALTH_OK && cmd_is_table(call))
        CMD_REMARK(call, "%s: %s.", checkup->metric, checkup->explanation.message);
    return cmd_row(call, cells, error);
}

static gc_status write_checkups(cmd_call *call, const gc_patient *patient,
                                const gc_checkup *checkups, size_t count, gc_error *error)
{
    uint32_t findings = 0;
    for (size_t i = 0; i < count; i++)
        findings |= (uint32_t)gc_health_is_finding(checkups[i].verdict) << checkups[i].verdict;
    call->check_failed = findings != 0;
    gc_buffer *sentence = &call->answer.sentence;
    gc_buffer_printf(sentence, "%s %s as %s should", patient->card->name,
                     findings ? "does not perform" : "performs", patient->rated->id);
    const char *joint = ":";
    for (gc_health verdict = 0; verdict < GC_HEALTH_COUNT; verdict++) {
        if (findings >> verdict & 1) {
            gc_buffer_printf(sentence, "%s %s", joint, gc_health_name(verdict));
            joint = ",";
        }
    }
    gc_buffer_add_byte(sentence, '.');
    if (cmd_wants_prose(call)) {
        text_wrap(&call->prose, "", 0, gc_buffer_text(sentence));
        gc_buffer_add_byte(&call->prose, '\n');
    }
    GC_TRY(cmd_start_rows(call, error));
    for (size_t i = 0; i < count; i++)
        GC_TRY(write_checkup(call, patient->rated, &checkups[i], error));
    CMD_REMARK(
        call, "Tensor rates are dense, with the widest accumulator. The kernels multiply ones, "
              "which takes less power than real data, so a real product may run at a lower clock.");
    return GC_OK;
}

static gc_status run_measure(cmd_call *call, gc_error *error)
{
    const char *word = call->arguments.word_count ? call->arguments.words[0] : "local";
    const char *name = gc_arena_copy_span(&call->arena, word, strcspn(word, "@"));
    GC_NEED_MEMORY(name, error);
    int32_t index;
    if (call->arguments.word_count > 1 || !gc_names_local_card(name, &index))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "measure runs on one card in this machine, 'local' or 'local:N'; --gpu "
                       "names the GPU that it should be");
    gc_card card;
    gc_patient patient = {.card = &card, .listener = call->listener};
    GC_TRY(gc_driver_read_card(index, &card, error));
    GC_TRY(gc_select_one(&call->selector, word, &patient.actual, error));
    GC_TRY(choose_rated(call, &patient, error));
    GC_SCOPED_BUFFER(checkups);
    GC_TRY(gc_check_health(&patient, &checkups, error));
    return write_checkups(call, &patient, GC_ITEMS(checkups, gc_checkup),
                          GC_ITEM_COUNT(checkups, gc_checkup), error);
}

const cmd_command cmd_measure_command = {
    .name = "measure",
    .summary = "run short kernels on the card in this machine, and say if it is healthy",
    .usage = CMD_TEXTS("[local:N] [--gpu GPU]"),
    .paragraphs = CMD_TEXTS(
        "Measures memory and L2 bandwidth, host transfers, and the FP32, FP64 and tensor rates of "
        "an NVIDIA card, in about ten seconds and with nothing but its driver. Every kernel's "
        "result is checked. The exit status is 1 if a verdict fails.",
        "These verdicts pass: ok; power-throttled (right per clock, but the power limit lowers the "
        "clock); unrated (nothing to hold it against); skipped (cannot run here).",
        "These fail: wrong-result; wrong-card (not the GPU that it should be); shared (it runs "
        "other work in turns); capped (less memory, or a lower power limit); low-clock (heat, or a "
        "locked clock); narrow-link (fewer PCIe lanes, or an older generation); slow (none of "
        "those explains it)."),
    .examples = CMD_TEXTS("measure", "measure local:0 --gpu h100-sxm --format csv"),
    .options = CMD_OPTIONS(
        {OPTION_GPU,
         "the GPU that the card was sold as; by default, the one that it calls itself"}),
    CMD_COLUMNS(columns),
    .page_columns = "explanation",
    .alarm_column = "finding",
    .run = run_measure,
};
