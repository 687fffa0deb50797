#include "cli/run.h"

#include "cli/complete.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/process.h"
#include "cli/story.h"
#include "command/run.h"
#include "report/plot.h"
#include "report/report.h"

#include <stdio.h>
#include <string.h>

enum { EXIT_DONE, EXIT_CHECK_FAILED, EXIT_TROUBLE };

typedef struct {
    cmd_call call;
    cli_messages messages;
    report report;
    cli_recorder recorder;
    gc_output svg;
} program;

static gc_status print_help_or_version(const cmd_call *call, gc_output *output, gc_error *error)
{
    GC_TRY(gc_output_open(output, NULL, error));
    if (cmd_value(call, OPTION_VERSION))
        gc_buffer_add_text(&output->pending, "gpucalc " PACKAGE_VERSION "\n");
    else if (call->arguments.command)
        cli_help_command(call->arguments.command, &output->pending);
    else
        cli_help_overview(call->arguments.group, &output->pending);
    return gc_output_commit(output, error);
}

static gc_status open_outputs(program *self, gc_error *error)
{
    const char *path = self->call.report_path;
    const char *plot_path = self->call.plot_path;
    const bool plot_alone = plot_path && strcmp(plot_path, "-") == 0 && !path;
    GC_TRY(report_open(&self->report, plot_alone ? "/dev/null" : path, self->call.view,
                       self->call.csv, error));
    if (!plot_path)
        return GC_OK;
    GC_TRY(gc_output_open(&self->svg, plot_path, error));
    if ((path && strcmp(path, plot_path) == 0) ||
        (self->svg.final_path[0] &&
         strcmp(self->svg.final_path, self->report.output.final_path) == 0))
        return GC_FAIL(error, GC_ERR_INPUT, "-o and --svg name the same file");
    return GC_OK;
}

/* Under a table; beside other formats, on standard error. */
static void write_appendix(cmd_call *call, gc_buffer *out)
{
    GC_SCOPED_BUFFER(appendix);
    if (cmd_holds_remarks(call) && call->remarks.size)
        gc_buffer_printf(&appendix, "\n%s", gc_buffer_text(&call->remarks));
    if (cmd_value(call, OPTION_PLOT)) {
        gc_buffer_add_byte(&appendix, '\n');
        plot_write_text(&call->plot, &appendix);
    }
    if (call->explanation.size)
        gc_buffer_printf(&appendix, "\n%s", gc_buffer_text(&call->explanation));
    if (cmd_is_table(call))
        gc_buffer_add(out, appendix.bytes, appendix.size);
    else if (appendix.size)
        fputs(gc_buffer_text(&appendix) + 1, stderr);
    out->failed |= appendix.failed;
}

/* No file moves into place before all of them are written. */
static gc_status run_command(program *self, const char *const *words, gc_error *error)
{
    self->recorder.story = &self->report.writer.story;
    cli_start_story(&self->recorder, &self->call, words);
    GC_TRY(cmd_prepare(&self->call, error));
    GC_TRY(open_outputs(self, error));
    GC_TRY(cmd_run(&self->call, error));
    cli_erase_bar(&self->messages);
    GC_TRY(cli_finish_story(self->recorder.story, &self->call, error));
    GC_TRY(report_end_rows(&self->report, error));
    if (!cmd_is_page(&self->call))
        write_appendix(&self->call, &self->report.output.pending);
    if (self->svg.is_open)
        plot_write_svg(&self->call.plot, SVG_ALONE, &self->svg.pending);
    GC_TRY(gc_output_flush(&self->svg, error));
    GC_TRY(gc_output_commit(&self->report.output, error));
    GC_TRY(gc_output_commit(&self->call.product, error));
    return gc_output_commit(&self->svg, error);
}

static int run(program *self, const char *const *words)
{
    cmd_call *call = &self->call;
    const cmd_arguments *arguments = &call->arguments;
    gc_output *output = &self->report.output;
    gc_error error;
    if (words[0] && words[1] && strcmp(words[0], "--complete") == 0)
        return cli_complete(call, words + 1, output, &error) == GC_OK ? EXIT_DONE : EXIT_TROUBLE;
    if (cmd_arguments_parse(words, &call->arena, &call->arguments, &error) != GC_OK) {
        const char *topic = arguments->command ? arguments->command->name : arguments->group;
        cli_say(&self->messages, error.message);
        fprintf(stderr, "Try 'gpucalc %s%s--help'.\n", topic ? topic : "", topic ? " " : "");
        return EXIT_TROUBLE;
    }
    const bool informs = cmd_value(call, OPTION_HELP) || cmd_value(call, OPTION_VERSION);
    if (!informs && !arguments->command) {
        cli_help_overview(arguments->group, &call->prose);
        fputs(gc_buffer_text(&call->prose), stderr);
        return EXIT_TROUBLE;
    }
    if ((informs ? print_help_or_version(call, output, &error)
                 : run_command(self, words, &error)) != GC_OK) {
        cli_say(&self->messages, error.message);
        return EXIT_TROUBLE;
    }
    return call->check_failed ? EXIT_CHECK_FAILED : EXIT_DONE;
}

int cli_run(const char *const *words, const gc_db *db)
{
    program self = {.call.db = db, .messages = cli_messages_start()};
    self.call.receiver = report_receiver(&self.report);
    self.call.listener = cli_listener(&self.messages);
    cli_remove_on_signal((const gc_output *[]){&self.report.output, &self.svg, &self.call.product});
    const int exit_status = run(&self, words);
    report_close(&self.report);
    gc_output_close(&self.svg);
    cmd_close(&self.call);
    cli_remove_on_signal(NULL);
    return exit_status;
}
