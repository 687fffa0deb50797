/* --explain: formulas with their numbers put in, and where each input comes from. */
#pragma once

#include "command/call.h"
#include "roof/roofline.h"

/* Whether to explain one more row: for a page, or for --explain up to its limit. */
bool cmd_explain_next(cmd_call *call);

void cmd_explain_heading(cmd_call *call, const char *format, ...) GC_PRINTF(2);
/* "  NAME = TEXT", wrapped under the text. */
void cmd_explain_step(cmd_call *call, const char *name, const char *format, ...) GC_PRINTF(3);
void cmd_explain_source(cmd_call *call, const char *name, const char *value,
                        const gc_provenance *provenance);

/* The source of each of these primitives that is known. */
void cmd_explain_fields(cmd_call *call, const gc_gpu *gpu, const gc_field *fields, size_t count);

/* Has these source keys, between spaces, cited at the end. */
void cmd_explain_cite(cmd_call *call, const char *keys);

void cmd_explain_peak(cmd_call *call, const gc_gpu *gpu, const gc_peak *peak);
void cmd_explain_derived(cmd_call *call, const gc_gpu *gpu, gc_derived derived);

/* Adds the citations of the sources that were named, which a page lists itself. */
void cmd_explain_finish(cmd_call *call);
