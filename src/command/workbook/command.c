#include "command/workbook/workbook.h"

enum { MOST_GPUS = 1000 };

static const row_column columns[] = {
    {"sheet", "its name", "sheet", .role = ROLE_KEY},
    {"rows", "under its header", .heading = "rows"},
    {"contents", "what it holds", .heading = "contents"},
};

static gc_status fill_sheets(workbook_job *job, gc_error *error)
{
    job->source_links =
        gc_arena_alloc(&job->call->arena, job->gpus.count * sizeof *job->source_links);
    GC_NEED_MEMORY(job->source_links, error);
    workbook_describe_references(job->sheets);
    workbook_describe_rates(job->sheets);
    GC_TRY(workbook_describe_gpus(job, error));
    GC_TRY(workbook_describe_gemm(job, error));
    GC_TRY(gc_xlsx_open(false, &job->book, error));
    for (workbook_sheet sheet = 0; sheet < SHEET_COUNT; sheet++)
        live_start(&job->sheets[sheet], job->book,
                   sheet <= SHEET_ROOFLINE || sheet == SHEET_SOURCES);
    workbook_fill_references(job);
    workbook_fill_gpus(job);
    workbook_fill_rates(job);
    workbook_fill_gemm(job);
    for (workbook_sheet sheet = 0; sheet < SHEET_COUNT; sheet++)
        GC_NEED_MEMORY(!job->sheets[sheet].formula.failed, error);
    return GC_OK;
}

static gc_status write_workbook(workbook_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const char *path = cmd_value(call, OPTION_OUTPUT);
    if (!gc_has_extension(path, "xlsx"))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "workbook needs -o with a name that ends in .xlsx, as in 'gpucalc %s'",
                       call->arguments.command->examples[0]);
    GC_TRY(call->arguments.word_count
               ? cmd_require_gpus(call, &job->gpus, error)
               : cmd_select_gpus(call, CMD_TEXTS("all"), 1, &job->gpus, error));
    if (job->gpus.count > MOST_GPUS)
        return GC_FAIL(error, GC_ERR_LIMIT,
                       "a workbook holds at most %d GPUs, not %zu; name those that you need",
                       MOST_GPUS, job->gpus.count);
    GC_TRY(cmd_start_rows(call, error));
    GC_TRY(gc_output_open(&call->product, path, error));
    GC_TRY(fill_sheets(job, error));
    GC_TRY(gc_xlsx_save(job->book, &call->product, error));
    for (const live_sheet *sheet = job->sheets; sheet->contents; sheet++)
        GC_TRY(cmd_row(call,
                       (row_cell[]){cell_text(sheet->name), cell_whole(sheet->row),
                                    cell_text(sheet->contents)},
                       error));
    cmd_remark_on_systems(call, job->gpus);
    CMD_REMARK(call,
               "Edit the coloured cells, and the rest follows. --specs %s then gives the edited "
               "GPUs to any command.",
               path);
    return GC_OK;
}

static gc_status run_workbook(cmd_call *call, gc_error *error)
{
    workbook_job job = {.call = call};
    const gc_status status = write_workbook(&job, error);
    for (workbook_sheet sheet = 0; sheet < SHEET_COUNT; sheet++)
        gc_buffer_free(&job.sheets[sheet].formula);
    gc_xlsx_close(&job.book);
    return status;
}

const cmd_command cmd_workbook_command = {
    .name = "workbook",
    .summary = "a spreadsheet whose peaks, ridges and waves follow your edits",
    .usage = CMD_TEXTS("[GPU...] -o FILE.xlsx"),
    .paragraphs = CMD_TEXTS("Writes the GPUs' primitives as cells to edit, and their peaks, ridge "
                            "points and matrix products as "
                            "formulas over them, with a roofline chart. It has no macros, and "
                            "needs only functions that Excel, "
                            "LibreOffice and Google Sheets share. No GPU means all. -o names the "
                            "workbook, and a list of its "
                            "sheets goes to standard output.",
                            "--specs reads the edited sheet GPUs back. For the plain rows of any "
                            "command as a workbook, give that "
                            "command -o FILE.xlsx."),
    .examples = CMD_TEXTS("workbook a100-sxm-80gb h100-sxm b200 -o gpus.xlsx",
                          "peak h100-sxm --specs gpus.xlsx"),
    CMD_COLUMNS(columns),
    .output_is_product = true,
    .answer.counted = "Sheets",
    .run = run_workbook,
};
