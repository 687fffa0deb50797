/* Any command, for a caller in C. */
#include "api/call.h"

#include "command/run.h"

typedef struct {
    gpucalc_row_handler on_row;
    gpucalc_note_handler on_note;
    void *context;
    locale_t host_locale; /* commands run in the C locale, and handlers in the caller's */
    gpucalc_result *row;
    const row_column *columns;
    size_t column_count;
    int64_t row_count;
} caller;

static void take_columns(const row_column *columns, size_t count, void *context)
{
    caller *host = context;
    host->columns = columns;
    host->column_count = count;
}

static gc_status hand_row(const row_cell *cells, void *context, gc_error *error)
{
    caller *host = context;
    host->row_count++;
    if (!host->on_row)
        return GC_OK;
    api_begin(host->row, true, NULL);
    for (size_t i = 0; i < host->column_count; i++)
        api_put(host->row, host->columns[i].name, cells[i]);
    GC_NEED_MEMORY(!host->row->values.failed, error);
    uselocale(host->host_locale);
    const bool stops = host->on_row(host->row, host->context);
    uselocale(gc_plain_locale());
    return stops ? GC_FAIL(error, GC_ERR_STOPPED, "the row handler stopped the command") : GC_OK;
}

static void hand_text(const caller *host, gpucalc_note_kind kind, const char *text)
{
    uselocale(host->host_locale);
    if (host->on_note && text[0])
        host->on_note(kind, text, host->context);
    uselocale(gc_plain_locale());
}

static void hand_note(gc_note_kind kind, const char *text, void *host)
{
    static const gpucalc_note_kind kinds[] = {[GC_NOTE_CAVEAT] = GPUCALC_CAVEAT,
                                              [GC_NOTE_FINDING] = GPUCALC_FINDING,
                                              [GC_NOTE_REMARK] = GPUCALC_REMARK};
    hand_text(host, kinds[kind], text);
}

static gc_status run(cmd_call *call, const char *const *words, gc_error *error)
{
    GC_TRY(cmd_arguments_parse(words, &call->arena, &call->arguments, error));
    if (!call->arguments.command || cmd_value(call, OPTION_HELP) || cmd_value(call, OPTION_VERSION))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "the words must be a command that gives rows, such as peak or mma dot; the "
                       "program has their help: gpucalc --help");
    GC_TRY(cmd_prepare(call, error));
    if (call->report_path || cmd_needs_plot(call))
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "the library hands over rows; only the program writes them to a file or plots them");
    call->view.format = FORMAT_JSON;
    GC_TRY(cmd_run(call, error));
    return gc_output_commit(&call->product, error);
}

gpucalc_status gpucalc_run(const gpucalc_db *db, const char *const *words,
                           gpucalc_row_handler on_row, gpucalc_note_handler on_note, void *context,
                           gpucalc_result *result)
{
    gc_status status = api_begin(result, words, NULL);
    if (status != GC_OK)
        return api_end(result, status);
    caller host = {on_row, on_note, context, uselocale(gc_plain_locale()),
                   .row = gpucalc_result_new()};
    cmd_call call = {.receiver = {take_columns, hand_row, NULL, &host},
                     .listener = {hand_note, NULL, &host},
                     .db = db ? db->specs : NULL};
    status = host.row ? run(&call, words, &result->error) : GC_FAIL_MEMORY(&result->error);
    hand_text(&host, GPUCALC_EXPLANATION, status == GC_OK ? gc_buffer_text(&call.explanation) : "");
    api_put(result, "rows", cell_whole(host.row_count));
    api_put(result, "check_failed", cell_flag(call.check_failed));
    cmd_close(&call);
    gpucalc_result_free(host.row);
    uselocale(host.host_locale);
    return api_end(result, status);
}
