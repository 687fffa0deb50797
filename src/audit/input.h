/* What an audit is told, and where its claims go. */
#pragma once

#include "audit/table.h"

enum { GC_BATCH_CLAIMS = 256 };

typedef struct {
    gc_subjects named; /* the GPUs of the hints */
    gc_table_hints hints;
    size_t devices_read;
    bool only_named; /* other GPUs' rows are passed over */
    /* Gets the claims in batches, which last until it returns. */
    gc_status (*take)(const gc_claim *claims, size_t count, void *context, gc_error *error);
    /* Or NULL. Gets a document after its claims. */
    gc_status (*take_document)(const gc_document *document, void *context, gc_error *error);
    void *context;
} gc_audit_input;
