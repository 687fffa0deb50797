/* Judges claims and writes the rulings: as rows, or for a person findings first. */
#pragma once

#include "audit/file.h"
#include "audit/verdict.h"
#include "command/call.h"
#include "rows/sorter.h"

enum { AUDIT_COLUMN_COUNT = 18 };
extern const row_column audit_columns[AUDIT_COLUMN_COUNT];

/* Starts zeroed but for `call`. */
typedef struct {
    cmd_call *call;
    int64_t counts[GC_VERDICT_COUNT];
    int64_t checked, circular;
    row_sorter held; /* for a person: the rows that follow the findings */
    gc_ruling *rulings;
    gc_buffer marks; /* for a page: the verdicts on a document's cells */
} audit_log;

gc_status audit_start(audit_log *log, gc_error *error);
/* Contradictions are looked for among up to twice GC_BATCH_CLAIMS neighbours. */
gc_status audit_claims(const gc_claim *claims, size_t count, void *context, gc_error *error);
gc_status audit_finish(audit_log *log, gc_error *error);
void audit_free(audit_log *log);

/* exhibit.c: keeps a ruling for its cell, and then copies the tables that had any for the page. */
void audit_mark_cell(audit_log *log, const gc_claim *claim, const gc_ruling *ruling);
gc_status audit_exhibit(const gc_document *document, void *context, gc_error *error);
