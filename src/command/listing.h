/* Answers to the rows of a file: its other columns are carried through, and its measured times are
 * held against the predictions. */
#pragma once

#include "command/gpus.h"
#include "op/error_tally.h"

/* Headings, between |, that look like an input but are none, and what to do instead. */
typedef struct {
    const char *heading, *advice;
} cmd_column_hint;

/* The rest starts zeroed. */
typedef struct {
    cmd_call *call;
    const char *file_name;
    gc_csv_table *table; /* NULL for a log, which has nothing to carry */
    bool has_times;
    const row_column *columns;
    size_t column_count;
    size_t early_count;           /* of those, which stand before the file's */
    const cmd_column_hint *hints; /* ends with a NULL heading */
    const size_t *used_columns;   /* of the file, which are read as well as carried */
    size_t used_count;

    cmd_skips skips;
    struct carried_cell *carried;
    size_t carried_count;
    row_cell *cells;
    int64_t rows_under_floor, first_line_under_floor, total_rows;
    plot_series *floors, *predictions, *times;
    gc_error_tally errors;
} cmd_listing;

typedef struct {
    double work; /* for the plot's x axis */
    double flops, floor_us, predicted_us, measured_us;
    int64_t line; /* 0 for a row that the file does not have */
} cmd_listed_times;

gc_status cmd_listing_start(cmd_listing *listing, const char *work_label, gc_error *error);
/* Takes the file's current row. False if that is a total, which is no operator. */
bool cmd_listing_take(cmd_listing *listing);
gc_status cmd_listing_add(cmd_listing *listing, const row_cell *cells, cmd_listed_times times,
                          gc_error *error);
/* Counts one of a row's answers. Some may drop out, but every row of the file gets one. */
gc_status cmd_listing_record(cmd_listing *listing, gc_status status, bool is_last_chance,
                             gc_error *error);
gc_status cmd_listing_finish(cmd_listing *listing, gc_error *error);
void cmd_listing_free(cmd_listing *listing);

/* The file of --shapes, which CSV with all its rows and columns may replace. */
gc_source cmd_listing_source(const cmd_call *call);
