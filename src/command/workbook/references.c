/* The sheets without formulas: sources, and the tables that formulas look things up in. */
#include "command/show.h"
#include "command/workbook/workbook.h"
#include "roof/gemm.h"

#include <inttypes.h>
#include <stdio.h>

static const row_column source_columns[] = {
    {"gpu", .help = "the GPU's id, or its system"},
    {"primitive", .help = "a column of the sheet GPUs, or a tensor rate"},
    {"value", .help = "as it was written, whatever you type elsewhere"},
    {"unit", .help = "of the value"},
    {"grade",
     .help = "measured, vendor, third-party, inferred (worked back from a headline) or unverified"},
    {"source", .help = "where the value was found; a link, if the source has an address"},
};

static const row_column rate_columns[] = {
    {"path", .help = "the architecture, the inputs' type and the accumulator"},
    {"mac_per_clock", .help = "multiply-accumulates per clock per sub-core, on tensor cores"},
    {"sparse_mac_per_clock", .help = "the same with 2:4 sparsity"},
};

static const row_column pcie_columns[] = {
    {"pcie_gen", .help = "the generation"},
    {"pcie_gt_s", .help = "billion transfers per second per lane"},
    {"pcie_coding", .help = "payload bits per line bit"},
};

static const row_column type_columns[] = {
    {"dtype", .help = "the inputs' type"},
    {"bits", .help = "of an element of A or B"},
    {"output_bits", .help = "of an element of C"},
};

static const row_column about_columns[] = {{"How to use this workbook", .help = NULL}};

static const char *const about_paragraphs[] = {
    "Coloured cells with blue text are inputs, and plain cells follow from them. Change a clock, a "
    "count of SMs or a bus on the sheet GPUs, and the sheets Peaks, Roofline and GEMM are "
    "calculated "
    "again. Each heading has its meaning as a comment.",
    "A yellow input is measured, or comes from the vendor or a third party. An orange one is "
    "inferred or unverified. The column evidence has the weakest grade among a figure's inputs, "
    "and "
    "turns to unverified when your edit changes the figure. Click it, or a GPU's id, for the "
    "sources.",
    "Peaks are upper bounds at the rated clocks, in TFLOPS, or TOPS for integer types. Sparse "
    "rates "
    "need weights pruned 2:4, so ordinary work is dense. Tensor work runs at the lower of "
    "tensor_mhz "
    "and boost_mhz. Figures are for one GPU, even where it was named by its system.",
    "Roofline has each type's dense rate on the faster engine, against memory. Type an intensity "
    "or "
    "an achieved rate there for the attainable rate and the share of peak.",
    "On the sheet GEMM, choose a GPU and a type, and type the sizes and the tile. Its times are "
    "lower "
    "bounds, not predictions. The chart shows the rows that were there at first; copy a row for "
    "more.",
    "To use your edits in the program, give this file to --specs, which reads the sheet GPUs "
    "alone. "
    "An emptied cell keeps its old value. With this file after both --shapes and --specs, 'gpucalc "
    "gemm' predicts a library's time for each row of the sheet GEMM; it does not read the tile.",
    "You may sort and filter the tables. A GPU that you add, another architecture, or a type that "
    "a "
    "GPU did not have needs new rows: 'gpucalc workbook GPU --specs THIS.xlsx -o NEW.xlsx' writes "
    "them.",
    "Written by gpucalc " PACKAGE_VERSION ".",
};

void workbook_describe_references(live_sheet sheets[SHEET_COUNT])
{
    sheets[SHEET_SOURCES] = (live_sheet){"Sources", "each primitive's grade and source",
                                         WORKBOOK_COLUMNS(source_columns)};
    sheets[SHEET_ABOUT] =
        (live_sheet){"About", "how to use the workbook", WORKBOOK_COLUMNS(about_columns)};
    sheets[SHEET_RATES] = (live_sheet){"Rates", NULL, WORKBOOK_COLUMNS(rate_columns)};
    sheets[SHEET_PCIE] = (live_sheet){"PCIe", NULL, WORKBOOK_COLUMNS(pcie_columns)};
    sheets[SHEET_TYPES] = (live_sheet){"Types", NULL, WORKBOOK_COLUMNS(type_columns)};
}

static void cite(const gc_db *db, const char *keys, gc_buffer *out)
{
    while (*(keys += strspn(keys, " "))) {
        char key[GC_LIST_ITEM_BYTES];
        const size_t size = strcspn(keys, " ");
        snprintf(key, sizeof key, "%.*s", (int)size, keys);
        const char *citation = gc_db_citation(db, key);
        gc_buffer_printf(out, "%s%s", out->size ? "; " : "", citation ? citation : key);
        keys += size;
    }
}

/* A user's own source is never made a link. */
static void put_source(workbook_job *job, size_t gpu, const char *name, row_cell value,
                       const char *unit, const gc_provenance *provenance)
{
    if (!provenance)
        return;
    live_sheet *sheet = workbook_next_row(job, SHEET_SOURCES, gpu);
    live_put(sheet, "gpu", cell_text(gc_gpu_title(job->gpus.items[gpu])));
    live_put(sheet, "primitive", cell_text(name));
    live_put(sheet, "value", value);
    live_put(sheet, "unit", cell_text(unit));
    live_put(sheet, "grade", cell_text(gc_grade_name(provenance->grade)));
    GC_SCOPED_BUFFER(text);
    if (!provenance->from_user)
        cite(job->call->db, provenance->source, &text);
    const char *start = strstr(gc_buffer_text(&text), "https://");
    char address[GC_LIST_ITEM_BYTES];
    snprintf(address, sizeof address, "%.*s", start ? (int)strcspn(start, " ,;") : 0,
             start ? start : "");
    live_put_cell(sheet, "source",
                  cell_text(provenance->from_user ? provenance->source : gc_buffer_text(&text)),
                  (gc_xlsx_cell){.link = start ? address : NULL,
                                 .look = start ? GC_LOOK_LINK : GC_LOOK_PLAIN});
    sheet->formula.failed |= text.failed;
}

static void put_sources(workbook_job *job, size_t index)
{
    const gc_gpu *gpu = job->gpus.items[index];
    snprintf(job->source_links[index].text, sizeof(live_reference), "internal:Sources!A%" PRIu32,
             job->sheets[SHEET_SOURCES].row + 2);
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const gc_value *value = gc_gpu_value(gpu, field);
        const gc_field_info *info = gc_field_describe(field);
        if (!gc_field_is_text(field))
            put_source(job, index, info->name,
                       info->kind == GC_KIND_FLAG ? cmd_field_cell(gpu, field)
                                                  : cell_real(value->number),
                       info->unit, value->provenance);
    }
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next) {
        for (int sparse = 0; sparse < 2; sparse++) {
            const gc_value *value = sparse ? &rate->sparse : &rate->dense;
            put_source(
                job, index,
                cmd_path_text((gc_path){rate->dtype, GC_ENGINE_TENSOR, rate->accumulator, sparse})
                    .text,
                cell_real(value->number), "MAC/clock", value->provenance);
        }
    }
}

static void put_rates(workbook_job *job, size_t index)
{
    const gc_architecture *architecture = job->gpus.items[index]->architecture;
    for (size_t i = 0; i < index; i++)
        if (strcmp(job->gpus.items[i]->architecture->id, architecture->id) == 0)
            return;
    for (const gc_tensor_rate *rate = architecture->tensor_rates; rate; rate = rate->next) {
        live_sheet *sheet = workbook_next_row(job, SHEET_RATES, 0);
        live_put(sheet, "path", cell_text(workbook_rate_key(architecture, rate).text));
        live_put(sheet, "mac_per_clock",
                 cell_real(rate->dense.provenance ? rate->dense.number : NAN));
        live_put(sheet, "sparse_mac_per_clock",
                 cell_real(rate->sparse.provenance ? rate->sparse.number : NAN));
    }
}

live_reference workbook_rate_key(const gc_architecture *architecture, const gc_tensor_rate *rate)
{
    live_reference key;
    snprintf(key.text, sizeof key.text, "%.40s %.8s %.8s", architecture->id,
             gc_dtype_name(rate->dtype), gc_dtype_name(rate->accumulator));
    return key;
}

void workbook_fill_references(workbook_job *job)
{
    for (size_t i = 0; i < job->gpus.count; i++) {
        put_sources(job, i);
        put_rates(job, i);
    }
    for (size_t i = 0; i < GC_COUNT(about_paragraphs); i++)
        live_put_cell(workbook_next_row(job, SHEET_ABOUT, 0), about_columns[0].name,
                      cell_text(about_paragraphs[i]), (gc_xlsx_cell){.look = GC_LOOK_PARAGRAPH});
    for (size_t number = 0; number < GC_MOST_PCIE_GENERATIONS; number++) {
        const gc_pcie_generation *pcie = gc_db_pcie(job->call->db, number);
        if (!pcie)
            continue;
        live_sheet *sheet = workbook_next_row(job, SHEET_PCIE, 0);
        live_put(sheet, "pcie_gen", cell_whole((int64_t)number));
        live_put(sheet, "pcie_gt_s", cell_real(pcie->gt_s.number));
        live_put(sheet, "pcie_coding", cell_real(pcie->efficiency));
    }
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++) {
        live_sheet *sheet = workbook_next_row(job, SHEET_TYPES, 0);
        live_put(sheet, "dtype", cell_text(gc_dtype_name(dtype)));
        live_put(sheet, "bits", cell_whole(gc_dtype_bits(dtype)));
        live_put(sheet, "output_bits", cell_whole(gc_dtype_bits(gc_gemm_output_type(dtype))));
    }
    gc_xlsx_define(job->book, "tensor_rates", "=Rates!$A:$C");
    gc_xlsx_define(job->book, "pcie_rates", "=PCIe!$A:$C");
    gc_xlsx_define(job->book, "type_sizes", "=Types!$A:$C");
}

void workbook_put_evidence(workbook_job *job, live_sheet *sheet, gc_grade grade, const char *format,
                           ...)
{
    GC_SCOPED_BUFFER(formula);
    gc_buffer_add_text(&formula, "IF(");
    GC_BUFFER_ADD_ARGUMENTS(&formula, format);
    gc_buffer_printf(&formula, ",\"%s\",\"%s\")", gc_grade_name(grade),
                     gc_grade_name(GC_GRADE_UNVERIFIED));
    live_put_cell(sheet, "evidence", cell_text(gc_grade_name(grade)),
                  (gc_xlsx_cell){.formula = gc_buffer_text(&formula),
                                 .link = job->source_links[sheet->gpu_number - 1].text,
                                 .look = GC_LOOK_LINK});
    sheet->formula.failed |= formula.failed;
}
