#include "command/run.h"

#include "base/name.h"
#include "command/explain.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* For the report; where -o names a product, the dialect is first that file's. */
static bool names_csv_dialect(const cmd_call *call)
{
    return (cmd_value(call, OPTION_DELIMITER) || cmd_value(call, OPTION_DECIMAL_COMMA)) &&
           !call->arguments.command->output_is_product;
}

static const char *const format_names[FORMAT_COUNT] = {"table",    "csv",  "json",
                                                       "markdown", "xlsx", "html"};

/* FORMAT_COUNT for an extension that names none. */
static row_format format_of_path(const char *path)
{
    static const struct {
        const char *extension;
        row_format format;
    } known[] = {{"txt", FORMAT_TABLE}, {"csv", FORMAT_CSV},     {"tsv", FORMAT_CSV},
                 {"json", FORMAT_JSON}, {"md", FORMAT_MARKDOWN}, {"markdown", FORMAT_MARKDOWN},
                 {"xlsx", FORMAT_XLSX}, {"html", FORMAT_HTML},   {"htm", FORMAT_HTML}};
    for (size_t i = 0; i < GC_COUNT(known); i++)
        if (gc_has_extension(path, known[i].extension))
            return known[i].format;
    return FORMAT_COUNT;
}

static gc_status read_format(cmd_call *call, const char *path, gc_error *error)
{
    const char *name = cmd_value(call, OPTION_FORMAT);
    size_t format = format_of_path(path);
    if (name)
        GC_TRY(gc_name_choose("format", strcmp(name, "md") == 0 ? "markdown" : name, format_names,
                              FORMAT_COUNT, &format, error));
    else if ((format == FORMAT_COUNT || format == FORMAT_TABLE) && names_csv_dialect(call))
        format = FORMAT_CSV;
    else if (gc_has_extension(path, "xls") || gc_has_extension(path, "ods"))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "workbooks are written as .xlsx only, which every spreadsheet opens");
    /* Where -o names a workbook of the command's own, that is the one meant. */
    const bool is_of_product = format == FORMAT_XLSX && !path &&
                               format_of_path(cmd_value(call, OPTION_OUTPUT)) == FORMAT_XLSX;
    call->view.format = format == FORMAT_COUNT || is_of_product ? FORMAT_TABLE : (row_format)format;
    return GC_OK;
}

static void note_on_extension(const cmd_call *call)
{
    const char *path = call->report_path;
    const row_format named = format_of_path(path);
    const bool has_extension = path && strchr(basename(path) + (basename(path)[0] == '.'), '.');
    if (has_extension && named == FORMAT_COUNT && !cmd_value(call, OPTION_FORMAT))
        CMD_NOTE(call,
                 "%s is written as %s, since its extension names no format; .csv, .json, .md, "
                 ".xlsx and .html do",
                 path, cmd_is_table(call) ? "a plain text table" : "CSV");
    else if (named != FORMAT_COUNT && named != FORMAT_TABLE && named != call->view.format)
        CMD_NOTE(call, "%s is written as %s, as --format asks, whatever its extension", path,
                 format_names[call->view.format]);
}

static gc_status read_csv_dialect(cmd_call *call, const char *path, gc_error *error)
{
    gc_csv_style *style = &call->csv;
    const char *delimiter = cmd_value(call, OPTION_DELIMITER);
    style->decimal_comma = cmd_value(call, OPTION_DECIMAL_COMMA) != NULL;
    if (names_csv_dialect(call) && call->view.format != FORMAT_CSV)
        return GC_FAIL(error, GC_ERR_INPUT, "--delimiter and --decimal-comma apply to CSV only");
    if (!delimiter)
        delimiter = gc_has_extension(path, "tsv") ? "\t" : style->decimal_comma ? ";" : ",";
    if (strcasecmp(delimiter, "tab") == 0 || strcmp(delimiter, "\\t") == 0)
        delimiter = "\t";
    if (strlen(delimiter) != 1 || !strchr(",;\t|:/ !#$%&*^~", delimiter[0]))
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "'%.20s' cannot separate cells; use a character such as , ; | or the word tab",
            delimiter);
    style->delimiter = delimiter[0];
    return GC_OK;
}

static gc_status read_paths(cmd_call *call, gc_error *error)
{
    const cmd_command *command = call->arguments.command;
    call->report_path = command->output_is_product ? NULL : cmd_value(call, OPTION_OUTPUT);
    call->plot_path = cmd_value(call, OPTION_SVG);
    if (gc_has_extension(call->plot_path, "png") || gc_has_extension(call->plot_path, "pdf") ||
        gc_has_extension(call->plot_path, "jpg"))
        return GC_FAIL(error, GC_ERR_INPUT, "plots are written as SVG only; name a .svg file");
    if (!gc_has_extension(call->report_path, "svg") || call->plot_path ||
        cmd_value(call, OPTION_FORMAT))
        return GC_OK;
    if (!cmd_command_takes(command, OPTION_SVG))
        return GC_FAIL(error, GC_ERR_INPUT, "%s draws no plot to write as SVG", command->name);
    call->plot_path = call->report_path;
    call->report_path = NULL;
    return GC_OK;
}

/* NULL if the user keeps no GPUs of their own. */
static const char *personal_specs_path(gc_arena *arena)
{
    const char *config_home = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    const char *path = NULL;
    if (config_home && config_home[0])
        path = gc_arena_printf(arena, "%s/gpucalc/gpus.csv", config_home);
    else if (home)
        path = gc_arena_printf(arena, "%s/.config/gpucalc/gpus.csv", home);
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static void note_on_name(gc_note_kind kind, const char *text, void *call)
{
    cmd_note_once(call, kind, "%s", text);
}

gc_status cmd_open_database(cmd_call *call, gc_error *error)
{
    const cmd_arguments *arguments = &call->arguments;
    const char *personal = call->db ? NULL : personal_specs_path(&call->arena);
    GC_SCOPED_BUFFER(specs);
    for (size_t i = personal ? 0 : 1; i <= arguments->each_count[OPTION_SPECS]; i++) {
        const gc_source file =
            cmd_source(call, i ? arguments->each[OPTION_SPECS][i - 1] : personal);
        gc_buffer_add(&specs, &file, sizeof file);
    }
    if (personal && specs.size)
        GC_ITEMS(specs, gc_source)->encoding = NULL; /* that is for the files named with it */
    GC_NEED_MEMORY(!specs.failed, error);
    if (call->db && specs.size)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--specs cannot change a database that is open already");
    if (!call->db) {
        GC_TRY(gc_db_open(GC_ITEMS(specs, gc_source), GC_ITEM_COUNT(specs, gc_source),
                          &call->own_db, error));
        call->db = call->own_db;
    }
    call->selector = (gc_selector){.db = call->db,
                                   .settings = arguments->each[OPTION_SET],
                                   .setting_count = arguments->each_count[OPTION_SET],
                                   .arena = &call->arena,
                                   .listener = {note_on_name, NULL, call}};
    return GC_OK;
}

gc_status cmd_prepare(cmd_call *call, gc_error *error)
{
    call->view.columns = cmd_value(call, OPTION_COLUMNS);
    call->view.sort = cmd_value(call, OPTION_SORT);
    call->view.where = cmd_value(call, OPTION_WHERE);
    GC_TRY(read_paths(call, error));
    GC_TRY(read_format(call, call->report_path, error));
    GC_TRY(read_csv_dialect(call, cmd_value(call, OPTION_OUTPUT), error));
    call->view.page_columns = call->arguments.command->page_columns;
    call->view.alarm_column = call->arguments.command->alarm_column;
    call->plot.is_optional = !cmd_needs_plot(call);
    return cmd_open_database(call, error);
}

static void note_on_conditions(const cmd_call *call)
{
    if (!call->rows)
        CMD_NOTE(call, "--where is ignored, since this answer has no rows");
    else if (!row_stream_kept(call->rows))
        CMD_NOTE(call, "none of the %.0f rows meets --where '%.200s'", call->added_rows,
                 call->view.where);
    if (cmd_wants_plot(call) && !plot_is_empty(&call->plot) && !call->plot_follows_where)
        CMD_NOTE(call, "--where chooses rows only; the plot shows them all");
}

static void note_on_plot(const cmd_call *call)
{
    const plot_figure *plot = &call->plot;
    if (plot->is_overfull)
        gc_tell(
            call->listener, GC_NOTE_REMARK,
            "There is no plot, since it would be too full; fewer GPUs, types or sizes give one.");
    else if (plot->lost_points && (cmd_needs_plot(call) || !plot_is_empty(plot)))
        CMD_NOTE(call, "%s", plot_footnote_of(plot).text);
}

static gc_status state_conditions(cmd_call *call, gc_error *error)
{
    static const cmd_option telling[] = {OPTION_ENGINE, OPTION_ACC, OPTION_WEIGHT_DTYPE,
                                         OPTION_KV_DTYPE, OPTION_SM_SHARE};
    for (size_t i = 0; i < call->arguments.each_count[OPTION_SET]; i++)
        cmd_answer_condition(&call->answer, "if %s", call->arguments.each[OPTION_SET][i]);
    for (size_t i = 0; i < GC_COUNT(telling); i++)
        if (cmd_value(call, telling[i]))
            cmd_answer_condition(&call->answer, "--%s %s", cmd_option_describe(telling[i])->name,
                                 cmd_value(call, telling[i]));
    if (!call->plot.title || !call->answer.conditions.size)
        return GC_OK;
    call->plot.title = gc_arena_printf(&call->arena, "%s (%s)", call->plot.title,
                                       gc_buffer_text(&call->answer.conditions));
    return call->plot.title ? GC_OK : GC_FAIL_MEMORY(error);
}

gc_status cmd_run(cmd_call *call, gc_error *error)
{
    GC_TRY(call->arguments.command->run(call, error));
    GC_TRY(cmd_flush_prose(call, error));
    if (call->rows)
        GC_TRY(row_stream_finish(call->rows, error));
    if (call->view.where)
        note_on_conditions(call);
    note_on_plot(call);
    note_on_extension(call);
    cmd_explain_finish(call);
    GC_TRY(state_conditions(call, error));
    if (cmd_is_page(call))
        cmd_answer_finish(&call->answer, &call->arguments.command->answer,
                          call->rows ? row_stream_kept(call->rows) : 0);
    GC_NEED_MEMORY(!call->remarks.failed && !call->explanation.failed && !gc_db_failed(call->db),
                   error);
    return gc_output_flush(&call->product, error);
}

void cmd_close(cmd_call *call)
{
    row_stream_close(call->rows);
    gc_output_close(&call->product);
    plot_free(&call->plot);
    gc_buffer_free(&call->prose);
    gc_buffer_free(&call->remarks);
    gc_buffer_free(&call->explanation);
    gc_buffer_free(&call->cited);
    gc_buffer_free(&call->exhibit);
    cmd_answer_free(&call->answer);
    gc_calibration_free(&call->calibration);
    gc_db_close(call->own_db);
    gc_arena_free(&call->arena);
}
