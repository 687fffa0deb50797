/* What a running command works with, and how it hands over its answer. */
#pragma once

#include "command/arguments.h"
#include "command/sweep.h"
#include "io/csv_writer.h"
#include "io/output.h"
#include "op/calibration.h"
#include "rows/plot.h"
#include "rows/stream.h"
#include "spec/select.h"

struct cmd_call {
    /* Whoever asks sets these; the rest starts zeroed. */
    row_receiver receiver;
    gc_listener listener;
    const gc_db *db; /* NULL opens the built-in GPUs, the user's own and --specs */

    gc_arena arena;
    cmd_arguments arguments;
    gc_db *own_db;
    gc_selector selector;
    gc_calibration calibration; /* filled by cmd_read_calibration */
    row_view view;
    gc_csv_style csv;
    const char *report_path, *plot_path; /* or NULL */
    row_stream *rows;
    double expected_rows, added_rows;
    gc_output product; /* opened by a command whose -o names one */
    plot_figure plot;
    bool plot_follows_where;
    gc_buffer prose;       /* stands in for rows, or above them; see cmd_wants_prose */
    gc_buffer remarks;     /* paragraphs for under a table */
    gc_buffer explanation; /* of --explain and --trace */
    gc_buffer cited;       /* const char *: the source keys that the explanation used */
    size_t explained_rows;
    cmd_answer answer; /* these two are filled for a page alone */
    gc_buffer exhibit; /* exhibit_row */
    bool check_failed; /* exit status 1 */
};

/* The option's value, "" for a switch, or NULL. */
static inline const char *cmd_value(const cmd_call *call, cmd_option option)
{
    return call->arguments.values[option];
}

static inline const char *cmd_value_or(const cmd_call *call, cmd_option option, const char *usual)
{
    return cmd_value(call, option) ? cmd_value(call, option) : usual;
}

/* Which of `names`, which end with NULL, the option gives; if it was not given, `index` stays. */
gc_status cmd_choice(const cmd_call *call, cmd_option option, const char *const *names,
                     size_t *index, gc_error *error);
/* These likewise leave the number or the sweep as it is if the option was not given. */
gc_status cmd_number_option(const cmd_call *call, cmd_option option, cmd_number_kind kind,
                            double largest, double *value, gc_error *error);
gc_status cmd_whole_option(const cmd_call *call, cmd_option option, cmd_number_kind kind,
                           double largest, int64_t *value, gc_error *error);
gc_status cmd_sweep_option(cmd_call *call, cmd_option option, cmd_number_kind kind, double largest,
                           cmd_sweep *sweep, gc_error *error);
/* A file that the user named. It fails to open if the command is about to replace it. */
gc_source cmd_source(const cmd_call *call, const char *path);

/* For a command that knows its size beforehand: refuses at once what a sweep, --sort or a plot
 * cannot hold, and lets the rows show progress. */
gc_status cmd_expect(cmd_call *call, double rows, double plot_lines, double plot_points,
                     gc_error *error);
/* With the command's own columns, or with these, which must outlive the call. */
gc_status cmd_start_rows(cmd_call *call, gc_error *error);
gc_status cmd_start_rows_with(cmd_call *call, const row_column *columns, size_t count,
                              gc_error *error);
gc_status cmd_row(cmd_call *call, const row_cell *cells, gc_error *error);

static inline bool cmd_is_table(const cmd_call *call)
{
    return call->view.format == FORMAT_TABLE;
}

static inline bool cmd_is_page(const cmd_call *call)
{
    return call->view.format == FORMAT_HTML;
}

static inline bool cmd_is_for_people(const cmd_call *call)
{
    return cmd_is_table(call) || cmd_is_page(call);
}

/* Whether a command may lay out its answer freely in `prose` instead of as rows. */
bool cmd_wants_prose(const cmd_call *call);
/* Hands `prose` over. A row and the end of the command do so too. */
gc_status cmd_flush_prose(cmd_call *call, gc_error *error);
/* A page wants a plot where there can be one; --plot and --svg need one. */
bool cmd_wants_plot(const cmd_call *call);
bool cmd_needs_plot(const cmd_call *call);

/* Under a table, `remarks` has the notes; otherwise the listener gets them. */
bool cmd_holds_remarks(const cmd_call *call);
/* Leaves out a paragraph that was made before. */
void cmd_note_once(cmd_call *call, gc_note_kind kind, const char *format, ...) GC_PRINTF(3);
#define CMD_REMARK(call, ...) cmd_note_once(call, GC_NOTE_REMARK, __VA_ARGS__)
#define CMD_CAVEAT(call, ...) cmd_note_once(call, GC_NOTE_CAVEAT, __VA_ARGS__)
/* These two go to the listener in any case. */
#define CMD_NOTE(call, ...) gc_tell((call)->listener, GC_NOTE_CAVEAT, __VA_ARGS__)
#define CMD_FINDING(call, ...) gc_tell((call)->listener, GC_NOTE_FINDING, __VA_ARGS__)
