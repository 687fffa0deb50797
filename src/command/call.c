#include "command/call.h"

#include "base/name.h"
#include "rows/sorter.h"
#include "rows/text.h"

#include <string.h>

enum { MOST_REMARK_BYTES = 8192 };

gc_status cmd_choice(const cmd_call *call, cmd_option option, const char *const *names,
                     size_t *index, gc_error *error)
{
    size_t count = 0;
    while (names[count])
        count++;
    const char *name = cmd_value(call, option);
    return name ? gc_name_choose(cmd_option_label(option).text, name, names, count, index, error)
                : GC_OK;
}

gc_status cmd_number_option(const cmd_call *call, cmd_option option, cmd_number_kind kind,
                            double largest, double *value, gc_error *error)
{
    const cmd_label label = cmd_option_label(option);
    const char *text = cmd_value(call, option);
    return text ? cmd_parse_number(text, (cmd_number_rule){label.text, kind, largest}, value, error)
                : GC_OK;
}

gc_status cmd_whole_option(const cmd_call *call, cmd_option option, cmd_number_kind kind,
                           double largest, int64_t *value, gc_error *error)
{
    double number = (double)*value;
    GC_TRY(cmd_number_option(call, option, kind, largest, &number, error));
    *value = (int64_t)number;
    return GC_OK;
}

gc_status cmd_sweep_option(cmd_call *call, cmd_option option, cmd_number_kind kind, double largest,
                           cmd_sweep *sweep, gc_error *error)
{
    const cmd_label label = cmd_option_label(option);
    const char *text = cmd_value(call, option);
    return text ? cmd_parse_sweep(text, (cmd_number_rule){label.text, kind, largest}, &call->arena,
                                  sweep, error)
                : GC_OK;
}

gc_source cmd_source(const cmd_call *call, const char *path)
{
    return (gc_source){.name = path,
                       .encoding = cmd_value(call, OPTION_ENCODING),
                       .output_path = cmd_value(call, OPTION_OUTPUT),
                       .plot_path = call->plot_path,
                       .listener = call->listener};
}

gc_status cmd_expect(cmd_call *call, double rows, double plot_lines, double plot_points,
                     gc_error *error)
{
    call->expected_rows = rows;
    GC_TRY(cmd_check_sweep_size(rows, error));
    if (!call->view.where)
        GC_TRY(row_format_check(call->view.format, rows, error));
    if (call->view.sort && !call->view.where)
        GC_TRY(row_sorter_check(rows, call->arguments.command->column_count, error));
    return cmd_wants_plot(call) ? plot_check_size(&call->plot, plot_lines, plot_points, error)
                                : GC_OK;
}

gc_status cmd_start_rows_with(cmd_call *call, const row_column *columns, size_t count,
                              gc_error *error)
{
    call->answer.columns = columns;
    call->answer.column_count = count;
    return row_stream_open(call->view, columns, count, call->receiver, &call->rows, error);
}

gc_status cmd_start_rows(cmd_call *call, gc_error *error)
{
    const cmd_command *command = call->arguments.command;
    return cmd_start_rows_with(call, command->columns, command->column_count, error);
}

gc_status cmd_row(cmd_call *call, const row_cell *cells, gc_error *error)
{
    GC_TRY(cmd_flush_prose(call, error));
    /* Rows that go straight to standard output show their own progress. */
    if (call->added_rows++ < call->expected_rows &&
        (call->view.sort || call->view.where || call->report_path ||
         call->view.format >= FORMAT_XLSX))
        gc_tell_progress(call->listener, call->added_rows / call->expected_rows);
    const size_t kept = row_stream_kept(call->rows);
    GC_TRY(row_stream_add(call->rows, cells, error));
    if (cmd_is_page(call) && row_stream_kept(call->rows) > kept)
        cmd_answer_add(&call->answer, &call->arguments.command->answer, cells);
    return GC_OK;
}

bool cmd_wants_prose(const cmd_call *call)
{
    return cmd_holds_remarks(call) && !call->view.sort && !call->view.where;
}

gc_status cmd_flush_prose(cmd_call *call, gc_error *error)
{
    const size_t size = call->prose.size;
    call->prose.size = 0;
    GC_NEED_MEMORY(!call->prose.failed, error);
    return size ? call->receiver.on_prose(call->prose.bytes, size, call->receiver.context, error)
                : GC_OK;
}

bool cmd_needs_plot(const cmd_call *call)
{
    return cmd_value(call, OPTION_PLOT) || call->plot_path;
}

bool cmd_wants_plot(const cmd_call *call)
{
    return cmd_needs_plot(call) || (cmd_is_page(call) && !call->plot.is_overfull);
}

bool cmd_holds_remarks(const cmd_call *call)
{
    return cmd_is_table(call) && !call->view.columns;
}

void cmd_note_once(cmd_call *call, gc_note_kind kind, const char *format, ...)
{
    GC_SCOPED_BUFFER(note);
    GC_SCOPED_BUFFER(paragraph);
    GC_BUFFER_ADD_ARGUMENTS(&note, format);
    const char *text = gc_buffer_text(&note);
    text_wrap(&paragraph, "", 0, text);
    if (call->remarks.size >= MOST_REMARK_BYTES ||
        strstr(gc_buffer_text(&call->remarks), gc_buffer_text(&paragraph)))
        return;
    gc_buffer_add(&call->remarks, paragraph.bytes, paragraph.size);
    if (!cmd_holds_remarks(call))
        gc_tell(call->listener, kind, "%s", text);
}
