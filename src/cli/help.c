#include "cli/help.h"

#include "command/arguments.h"
#include "rows/text.h"

#include <stdio.h>

enum { OPTION_INDENT = 24, COMMAND_INDENT = 18 };

static const char gpu_help[] =
    "A GPU is an id from 'gpucalc list' (h100-sxm), a driver's or datasheet's name (\"NVIDIA "
    "H200\"), a family (h100, for all its variants), a MIG slice (h100-sxm:3g.40gb), a what-if "
    "(h100-sxm@boost_mhz=1410,sms=120), local (the NVIDIA card in this machine) or all. Case, "
    "spaces and hyphens do not matter.";

static void add_entry(gc_buffer *out, const char *name, size_t indent, const char *help)
{
    char label[TEXT_WIDTH];
    snprintf(label, sizeof label, "  %s", name);
    text_wrap(out, label, indent, help);
}

static void add_option(gc_buffer *out, cmd_option option, const char *help)
{
    const cmd_option_info *info = cmd_option_describe(option);
    const char letter[] = {'-', info->letter, ',', ' ', '\0'};
    char name[TEXT_WIDTH - 2];
    const bool letter_alone = info->name[1] == '\0';
    snprintf(name, sizeof name, "%s%s%s%s%s", info->letter && !letter_alone ? letter : "",
             letter_alone ? "-" : "--", info->name, info->value ? " " : "",
             info->value ? info->value : "");
    add_entry(out, name, OPTION_INDENT, help ? help : info->help);
}

static void add_common_options(gc_buffer *out)
{
    gc_buffer_add_text(out, "\nOptions of every command:\n");
    for (cmd_option option = OPTION_NONE + 1; (int)option <= OPTION_LAST_COMMON; option++)
        add_option(out, option, NULL);
    gc_buffer_add_byte(out, '\n');
    text_wrap(out, "", 0, gpu_help);
    text_wrap(out, "", 0,
              "A list is 1,8,32. A range is START:STOP[:STEP], and a step of x2 doubles.");
}

void cli_help_overview(const char *group, gc_buffer *out)
{
    gc_buffer_add_text(out,
                       "Usage: gpucalc COMMAND [ARGUMENTS] [OPTIONS]\n\n"
                       "Derives what a GPU can do from what it is made of, and shows its work.\n\n"
                       "Commands:\n");
    for (const cmd_command *const *each = cmd_commands; *each; each++)
        if (!group || cmd_command_in_group(*each, group))
            add_entry(out, (*each)->name, COMMAND_INDENT, (*each)->summary);
    gc_buffer_add_text(out, "\nExamples:\n");
    for (const cmd_command *const *each = cmd_commands; *each; each++)
        if (!group || cmd_command_in_group(*each, group))
            gc_buffer_printf(out, "  gpucalc %s\n", (*each)->examples[0]);
    add_common_options(out);
    gc_buffer_add_text(
        out, "\nExit status: 0 done; 1 done, and a check failed; 2 bad usage, input or write.\n"
             "'gpucalc COMMAND --help' has a command's options, columns and examples.\n");
}

static void add_columns(const cmd_command *command, gc_buffer *out)
{
    GC_SCOPED_BUFFER(columns);
    cmd_command_columns(command, &columns);
    gc_buffer_add_text(out, "\nColumns:\n");
    for (size_t i = 0; i < GC_ITEM_COUNT(columns, row_column); i++)
        add_entry(out, GC_ITEMS(columns, row_column)[i].name, OPTION_INDENT,
                  GC_ITEMS(columns, row_column)[i].help);
}

void cli_help_command(const cmd_command *command, gc_buffer *out)
{
    for (const char *const *usage = command->usage; *usage; usage++)
        gc_buffer_printf(out, "%s gpucalc %s %s\n",
                         usage == command->usage ? "Usage:" : "   or:", command->name, *usage);
    for (const char *const *paragraph = command->paragraphs; *paragraph; paragraph++) {
        gc_buffer_add_byte(out, '\n');
        text_wrap(out, "", 0, *paragraph);
    }
    gc_buffer_add_text(out, "\nExamples:\n");
    for (const char *const *example = command->examples; *example; example++)
        gc_buffer_printf(out, "  gpucalc %s\n", *example);
    if (command->options)
        gc_buffer_add_text(out, "\nOptions:\n");
    for (const cmd_option_use *use = command->options; use && use->option; use++)
        add_option(out, use->option, use->help);
    add_columns(command, out);
    gc_buffer_add_text(out, "\n'gpucalc --help' explains GPU names, lists and ranges, and the "
                            "options of every\ncommand, such as --format, -o and --explain.\n");
}
