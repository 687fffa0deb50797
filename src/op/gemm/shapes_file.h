/* The products of a shapes file: a table, or a library's log. */
#pragma once

#include "io/csv_table.h"
#include "op/gemm/shapes_log.h"

/* Columns that are read, and carried through as well. */
enum {
    GC_BORROWED_BATCH,
    GC_BORROWED_A,
    GC_BORROWED_B,
    GC_BORROWED_RUNTIME,
    GC_BORROWED_GROUPS,
    GC_BORROWED_COUNT
};

typedef struct {
    gc_csv_table *table;                /* NULL for a log */
    size_t borrowed[GC_BORROWED_COUNT]; /* or GC_CSV_ABSENT */
    gc_shapes_log log;
    gc_buffer groups; /* int64_t: of the current row */
    const char *name;
    bool has_times, has_gpus;
    bool allows_empty; /* a product without rows; the caller sets this */
} gc_shapes_file;

gc_csv_schema gc_shapes_schema(void);

/* Takes the reader over. The file starts zeroed, and is to be closed even if this fails. */
gc_status gc_shapes_adopt(gc_text_reader *text, gc_shapes_file *file, gc_error *error);
gc_status gc_shapes_open(gc_source source, gc_shapes_file *file, gc_error *error);
gc_status gc_shapes_next(gc_shapes_file *file, bool *has_row, gc_error *error);
/* What the file's row leaves out stays as it is in `row`. */
gc_status gc_shapes_read_row(gc_shapes_file *file, gc_shapes_row *row, gc_error *error);
int64_t gc_shapes_line(const gc_shapes_file *file);
/* Puts the file and line before a failure's message. */
gc_status gc_shapes_locate(const gc_shapes_file *file, gc_status status, gc_error *error);
void gc_shapes_close(gc_shapes_file *file);
