/* Writes the rows that it receives in one of the formats. */
#pragma once

#include "io/output.h"
#include "report/writer.h"

/* Starts zeroed. */
typedef struct {
    gc_output output;
    report_writer writer;
} report;

gc_status report_open(report *opened, const char *path, row_view view, gc_csv_style csv,
                      gc_error *error);
row_receiver report_receiver(report *open);
/* Ends the rows, if there were any columns; what follows them is left in the output. */
gc_status report_end_rows(report *open, gc_error *error);
void report_close(report *closed);
