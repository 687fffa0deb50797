/* Gathers what a page or a workbook tells beside the rows. */
#pragma once

#include "command/call.h"
#include "report/writer.h"

/* Keeps the command line, and from now on the notes, which `shown` still gets. It must last. */
typedef struct {
    report_story *story;
    gc_listener shown;
} cli_recorder;

void cli_start_story(cli_recorder *recorder, cmd_call *call, const char *const *words);
/* After the command has run. */
gc_status cli_finish_story(report_story *story, cmd_call *call, gc_error *error);
