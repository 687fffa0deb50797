#include "cli/story.h"

enum { MOST_NOTE_BYTES = 1 << 20 };

static void record_note(gc_note_kind kind, const char *text, void *context)
{
    const cli_recorder *recorder = context;
    if (recorder->story->notes.size < MOST_NOTE_BYTES)
        gc_buffer_add(&recorder->story->notes, text, strlen(text) + 1);
    recorder->shown.on_note(kind, text, recorder->shown.context);
}

static void pass_progress(double share_done, void *context)
{
    gc_tell_progress(((const cli_recorder *)context)->shown, share_done);
}

/* So that the line can be pasted into a shell. */
static void add_quoted(gc_buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    const char *quote = word[0] && !word[strspn(word, plain)] ? "" : "'";
    gc_buffer_printf(out, " %s", quote);
    for (; *word; word++)
        gc_buffer_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? strlen("'\\''") : 1);
    gc_buffer_add_text(out, quote);
}

void cli_start_story(cli_recorder *recorder, cmd_call *call, const char *const *words)
{
    report_story *story = recorder->story;
    story->command = call->arguments.command->name;
    story->summary = call->arguments.command->summary;
    gc_buffer_add_text(&story->question, "gpucalc");
    for (; *words; words++)
        add_quoted(&story->question, *words);
    recorder->shown = call->listener;
    call->listener =
        (gc_listener){record_note, call->listener.on_progress ? pass_progress : NULL, recorder};
}

gc_status cli_finish_story(report_story *story, cmd_call *call, gc_error *error)
{
    story->answer = gc_buffer_text(&call->answer.sentence);
    story->working = gc_buffer_text(&call->explanation);
    story->shows_working = cmd_value(call, OPTION_EXPLAIN) || cmd_value(call, OPTION_TRACE);
    story->plot = plot_is_empty(&call->plot) || call->plot.is_overfull ? NULL : &call->plot;
    story->exhibit = &call->exhibit;
    for (size_t i = 0; i < GC_ITEM_COUNT(call->cited, const char *); i++) {
        const char *key = GC_ITEMS(call->cited, const char *)[i];
        const char *citation = gc_db_citation(call->db, key);
        gc_buffer_printf(&story->sources, "%s%c%s%c", key, '\0', citation ? citation : "not listed",
                         '\0');
    }
    const bool failed = story->question.failed || story->notes.failed || story->sources.failed ||
                        call->answer.sentence.failed;
    return failed ? GC_FAIL_MEMORY(error) : GC_OK;
}
