/* What the parts of the workbook command share. Every formula repeats one of spec/ or roof/, and is
 * stored with the result that the C function gives; test_workbook.py holds the two together. */
#pragma once

#include "command/paths.h"
#include "command/workbook/sheet.h"

typedef enum {
    SHEET_GPUS,
    SHEET_PEAKS,
    SHEET_ROOFLINE,
    SHEET_GEMM,
    SHEET_SOURCES,
    SHEET_ABOUT,
    SHEET_RATES,
    SHEET_PCIE,
    SHEET_TYPES,
    SHEET_LOOKUP,
    SHEET_CHART,
    SHEET_COUNT,
} workbook_sheet;

typedef struct {
    cmd_call *call;
    cmd_gpus gpus;
    gc_xlsx *book;
    live_sheet sheets[SHEET_COUNT];
    live_reference *source_links; /* for each GPU, to its first row among the sources */
} workbook_job;

#define WORKBOOK_COLUMNS(array) .columns = (array), .column_count = GC_COUNT(array)

/* Each describes its sheets, and fills them once all are started. */
void workbook_describe_references(live_sheet sheets[SHEET_COUNT]);
void workbook_fill_references(workbook_job *job);
gc_status workbook_describe_gpus(workbook_job *job, gc_error *error);
void workbook_fill_gpus(workbook_job *job);
void workbook_describe_rates(live_sheet sheets[SHEET_COUNT]);
void workbook_fill_rates(workbook_job *job);
gc_status workbook_describe_gemm(workbook_job *job, gc_error *error);
void workbook_fill_gemm(workbook_job *job);

/* The next row of a sheet, about the GPU of this index. */
static inline live_sheet *workbook_next_row(workbook_job *job, workbook_sheet sheet, size_t gpu)
{
    job->sheets[sheet].row++;
    job->sheets[sheet].gpu_number = gpu + 1;
    return &job->sheets[sheet];
}

/* What a rate is looked up by. */
live_reference workbook_rate_key(const gc_architecture *architecture, const gc_tensor_rate *rate);
/* A grade that links to the sources, and turns unverified unless the condition holds. */
void workbook_put_evidence(workbook_job *job, live_sheet *sheet, gc_grade grade, const char *format,
                           ...) GC_PRINTF(4);
