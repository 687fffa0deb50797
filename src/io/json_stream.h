/* JSON of any size, plain or gzipped, as a stream of tokens. */
#pragma once

#include "io/source.h"

enum { GC_JSON_STREAM_DEPTH = 64, GC_JSON_STREAM_TOKEN_MIB = 16 };

typedef enum {
    GC_JSON_OPEN_OBJECT,
    GC_JSON_OPEN_ARRAY,
    GC_JSON_CLOSE,
    GC_JSON_KEY,
    GC_JSON_VALUE, /* a string, a number as written, true, false, or nothing for null */
} gc_json_token;

/* `depth` counts the containers around the token; a bracket lies outside its own. */
typedef gc_status (*gc_json_visitor)(gc_json_token token, gc_span text, size_t depth, void *context,
                                     gc_error *error);

/* A failure, the visitor's too, gets the file and the line. */
gc_status gc_json_stream(gc_source source, gc_json_visitor visit, void *context, gc_error *error);
