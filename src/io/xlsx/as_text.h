/* Lets every reader of CSV take a workbook, by handing it the one sheet that it is after as CSV. */
#pragma once

#include "io/text_reader.h"

typedef struct {
    /* Whether CSV that starts so is such a table: 0 if not, 1 if only just, and 2 if clearly. */
    int (*fit_of)(gc_span head, const void *context);
    const void *context;
    const char *usual_name; /* or NULL: a sheet so called is preferred */
} gc_sheet_wish;

/* As gc_text_open. Line numbers are the sheet's rows, and "FILE.xlsx:NAME" names a sheet. */
gc_status gc_text_open_table(gc_text_reader *reader, gc_source source, gc_sheet_wish wish,
                             gc_error *error);
/* The same from a workbook's bytes. GC_ERR_NOT_FOUND if it has several sheets and none fits. */
gc_status gc_text_open_sheet(gc_text_reader *reader, const char *file_name, gc_span bytes,
                             const char *sheet_name, gc_sheet_wish wish, gc_error *error);
