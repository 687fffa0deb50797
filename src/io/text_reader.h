/* Lines of a text file as UTF-8, with any kind of line end. */
#pragma once

#include "base/memory.h"
#include "io/source.h"

#include <iconv.h>
#include <stdint.h>

enum { GC_TEXT_HEAD_BYTES = 64 * 1024, GC_LONGEST_LINE_BYTES = 4 * 1024 * 1024 };

typedef struct {
    const char *name; /* for messages */
    int64_t line;     /* of the line last returned, from 1 */
    int descriptor;   /* -1 for memory */
    bool exhausted;
    bool after_carriage_return;
    bool is_sheet;        /* a workbook's, as CSV with commas and decimal points */
    const char *encoding; /* if it was named, or is UTF-16 */
    gc_listener listener;
    iconv_t converter; /* from that encoding, or else for stray bytes; NULL until needed */
    gc_span unread;
    gc_buffer window;    /* what `unread` points into, for a file */
    gc_buffer undecoded; /* not yet converted into the window */
    gc_buffer recoded;   /* the current line, if it had stray bytes */
} gc_text_reader;

/* The reader is to be closed whether this succeeds or not. */
gc_status gc_text_open(gc_text_reader *reader, gc_source source, gc_error *error);
#define GC_SCOPED_TEXT(name) GC_SCOPED(gc_text_close) gc_text_reader name = {.descriptor = -1}
void gc_text_open_memory(gc_text_reader *reader, const char *name, gc_span text);

/* For a file that may not be text: after opening it, `unread` has its first bytes as they are. Then
 * either begin to read it as text, or take it whole. */
gc_status gc_text_open_raw(gc_text_reader *reader, gc_source source, gc_error *error);
gc_status gc_text_begin(gc_text_reader *reader, const char *encoding, gc_error *error);
gc_status gc_text_raw_whole(gc_text_reader *reader, size_t most_mib, gc_span *bytes,
                            gc_error *error);

/* The whole lines that cover the first 64 KiB, to learn a file's habits from. Call it before the
 * first gc_text_next; the span lasts until then. */
gc_status gc_text_head(gc_text_reader *reader, gc_span *head, gc_error *error);

/* The next line without its end; `line->bytes` is NULL after the last. */
gc_status gc_text_next(gc_text_reader *reader, gc_span *line, gc_error *error);
/* Appends the lines that remain, each with a newline. */
gc_status gc_text_rest(gc_text_reader *reader, size_t most_mib, gc_buffer *text, gc_error *error);
void gc_text_close(gc_text_reader *reader);

/* A place to come back to, in text that is in memory. */
typedef struct {
    gc_span unread;
    int64_t line;
    bool after_carriage_return;
} gc_text_position;

static inline gc_text_position gc_text_tell(const gc_text_reader *reader)
{
    return (gc_text_position){reader->unread, reader->line, reader->after_carriage_return};
}

static inline void gc_text_seek(gc_text_reader *reader, gc_text_position position)
{
    reader->unread = position.unread;
    reader->line = position.line;
    reader->after_carriage_return = position.after_carriage_return;
}
