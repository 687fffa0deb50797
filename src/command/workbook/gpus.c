/* The sheet of primitives, and the one that finds each GPU's row in it however it is sorted. */
#include "command/show.h"
#include "command/workbook/workbook.h"
#include "spec/derived.h"

#include <inttypes.h>
#include <stdio.h>

/* Sorting may move a GPU down among rows that the user added. */
enum { SPARE_ROWS = 200 };

static const row_column lookup_columns[] = {
    {"gpu", .help = "the GPU's id as it is now, or its system"},
    {"written_id", .help = "its id when the workbook was written"},
    {"written_system", .help = "likewise"},
    {"written_architecture", .help = "likewise"},
    {"found_row", .help = "of the sheet GPUs, or 0 if it was renamed"},
    {"row", .help = "which formulas call gpu_1, gpu_2 and so on; an error if the architecture was "
                    "changed, or the row both renamed and moved"},
};

gc_status workbook_describe_gpus(workbook_job *job, gc_error *error)
{
    GC_SCOPED_BUFFER(list);
    cmd_command_columns(&cmd_show_command, &list);
    row_column *columns = gc_arena_alloc(&job->call->arena, list.size);
    GC_NEED_MEMORY(columns && !list.failed, error);
    memcpy(columns, list.bytes, list.size);
    live_sheet *sheet = &job->sheets[SHEET_GPUS];
    *sheet = (live_sheet){GC_SPECS_SHEET, "primitives to edit", columns,
                          .column_count = GC_ITEM_COUNT(list, row_column)};
    columns[0].help =
        "the GPU's id; click it for the sources. Coloured cells are inputs: see the sheet About";
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const gc_field_info *info = gc_field_describe(field);
        if (info->unit[0])
            columns[live_column(sheet, info->name)].help =
                gc_arena_printf(&job->call->arena, "%s, in %s", info->help, info->unit);
    }
    for (gc_derived each = 0; each < GC_DERIVED_COUNT; each++)
        columns[live_column(sheet, gc_derived_describe(each)->name)].decimals =
            gc_derived_describe(each)->unit[0] != '\0';
    job->sheets[SHEET_LOOKUP] = (live_sheet){"Lookup", NULL, WORKBOOK_COLUMNS(lookup_columns)};
    return GC_OK;
}

static void put_primitive(live_sheet *sheet, const gc_gpu *gpu, gc_field field)
{
    const gc_value *value = gc_gpu_value(gpu, field);
    const bool is_doubtful = value->provenance && value->provenance->grade >= GC_GRADE_INFERRED;
    const bool is_fixed = gc_field_is_text(field) ||
                          (gc_field_is_of_system(field) && !gc_gpu_knows(gpu, GC_FIELD_SYSTEM));
    const bool is_tensor_clock = field == GC_FIELD_TENSOR_MHZ;
    /* `show` gives the tensor clock in effect, but its own one counts again if the boost rises. */
    live_put_cell(
        sheet, gc_field_describe(field)->name,
        is_tensor_clock && value->provenance ? cell_real(value->number)
                                             : cmd_field_cell(gpu, field),
        (gc_xlsx_cell){.formula = is_tensor_clock && !value->provenance ? "[boost_mhz]" : NULL,
                       .look = is_fixed      ? GC_LOOK_PLAIN
                               : is_doubtful ? GC_LOOK_DOUBTFUL_INPUT
                                             : GC_LOOK_INPUT});
}

/* From the formula that --explain prints. It is empty unless every input is a number. */
static void put_derived(live_sheet *sheet, const gc_gpu *gpu, gc_derived derived)
{
    const gc_derived_info *info = gc_derived_describe(derived);
    GC_SCOPED_BUFFER(product);
    GC_SCOPED_BUFFER(inputs);
    int input_count = 0;
    for (const char *word = info->formula; *(word += strspn(word, " "));
         word += strcspn(word, " ")) {
        const int size = (int)strcspn(word, " ");
        if (word[0] < 'a' || size == 1) {
            gc_buffer_printf(&product, "%.*s", size, word[0] == 'x' ? "*" : word);
            continue;
        }
        const bool is_speed = strncmp(word, "pcie_gt_s", (size_t)size) == 0;
        const bool is_looked_up = is_speed || strncmp(word, "pcie_coding", (size_t)size) == 0;
        const size_t start = product.size;
        if (is_looked_up)
            gc_buffer_printf(&product, "VLOOKUP([pcie_gen],pcie_rates,%d,0)", is_speed ? 2 : 3);
        else
            gc_buffer_printf(&product, "[%.*s]", size, word);
        gc_buffer_printf(&inputs, "%s%s", input_count++ ? "," : "",
                         is_looked_up ? "[pcie_gen]" : gc_buffer_text(&product) + start);
    }
    gc_inputs used = {0};
    live_put_formula(sheet, info->name, cell_real(gc_derive(gpu, derived, &used)),
                     "IF(COUNT(%s)=%d,%s,\"\")", gc_buffer_text(&inputs), input_count,
                     gc_buffer_text(&product));
    sheet->formula.failed |= product.failed || inputs.failed;
}

static void put_gpu(workbook_job *job, size_t index)
{
    const gc_gpu *gpu = job->gpus.items[index];
    live_sheet *sheet = workbook_next_row(job, SHEET_GPUS, index);
    live_put_cell(sheet, "gpu", cell_text(gpu->id),
                  (gc_xlsx_cell){.link = job->source_links[index].text, .look = GC_LOOK_LINK});
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++)
        put_primitive(sheet, gpu, field);
    for (gc_derived derived = 0; derived < GC_DERIVED_COUNT; derived++)
        put_derived(sheet, gpu, derived);
    live_put(sheet, "like", cell_text(gpu->origin));
    GC_SCOPED_BUFFER(unchanged);
    for (gc_field field = GC_FIELD_SMS; field <= GC_FIELD_MEMORY_MTS; field++)
        if (gc_gpu_knows(gpu, field) || field != GC_FIELD_TENSOR_MHZ)
            gc_buffer_printf(&unchanged, "[%s]=%.15g,", gc_field_describe(field)->name,
                             fmax(0, gc_gpu_number(gpu, field)));
    workbook_put_evidence(job, sheet, gc_gpu_evidence(gpu), "AND(%s%s)", gc_buffer_text(&unchanged),
                          gc_gpu_knows(gpu, GC_FIELD_TENSOR_MHZ) ? "TRUE"
                                                                 : "[tensor_mhz]=[boost_mhz]");
}

static void put_lookup(workbook_job *job, size_t index)
{
    const gc_gpu *gpu = job->gpus.items[index];
    const live_sheet *gpus = &job->sheets[SHEET_GPUS];
    live_sheet *sheet = workbook_next_row(job, SHEET_LOOKUP, index);
    const live_reference ids = live_range(gpus, "gpu", 1, gpus->row + SPARE_ROWS);
    const row_cell row = cell_whole(sheet->row + 1);
    live_put_formula(sheet, "gpu", cell_text(gc_gpu_title(gpu)),
                     "IF([written_system]=\"\",{gpu},{system})");
    live_put(sheet, "written_id", cell_text(gpu->id));
    live_put(sheet, "written_system", cell_text(gc_gpu_text(gpu, GC_FIELD_SYSTEM)));
    live_put(sheet, "written_architecture", cell_text(gpu->architecture->id));
    /* MATCH would take a * in an id for a wildcard. */
    live_put_formula(sheet, "found_row", row,
                     "SUMPRODUCT(MAX((%s=[written_id])*(%s&\"\"=[written_system]&\"\")*ROW(%s)))",
                     ids.text, live_range(gpus, "system", 1, gpus->row + SPARE_ROWS).text,
                     ids.text);
    const live_reference first_place = live_range(gpus, "gpu", sheet->row, sheet->row);
    /* A renamed GPU is taken to be where it was, unless sorting has put another there. */
    live_put_formula(
        sheet, "row", row,
        "IF(OR(INDEX(architecture,IF([found_row]>0,[found_row],ROW(%s)))<>[written_architecture],"
        "AND([found_row]=0,COUNTIF(%s,ROW(%s))>0)),NA(),IF([found_row]>0,[found_row],ROW(%s)))",
        first_place.text, live_range(sheet, "found_row", 1, gpus->row).text, first_place.text,
        first_place.text);
    char name[32];
    snprintf(name, sizeof name, "gpu_%zu", index + 1);
    gc_xlsx_define(job->book, name, live_range(sheet, "row", sheet->row, sheet->row).text);
}

static void name_column(workbook_job *job, const char *name)
{
    const live_reference letters = live_letters(&job->sheets[SHEET_GPUS], name);
    char range[64];
    snprintf(range, sizeof range, GC_SPECS_SHEET "!$%.3s:$%.3s", letters.text, letters.text);
    gc_xlsx_define(job->book, name, range);
}

void workbook_fill_gpus(workbook_job *job)
{
    static const char *const named[] = {
        "gpu",          "system",         "gpus",       "architecture",          "sms",
        "subcores",     "boost_mhz",      "tensor_mhz", "tensor_factor",         "fp32_acc_factor",
        "fp64_mac_cap", "bandwidth_gb_s", "max_blocks", "shared_bytes_per_clock"};
    live_sheet *sheet = &job->sheets[SHEET_GPUS];
    for (size_t i = 0; i < job->gpus.count; i++)
        put_gpu(job, i);
    for (size_t i = 0; i < job->gpus.count; i++)
        put_lookup(job, i);
    for (size_t i = 0; i < GC_COUNT(named); i++)
        name_column(job, named[i]);
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++)
        if (gc_lanes_field(dtype) != GC_FIELD_COUNT)
            name_column(job, gc_field_describe(gc_lanes_field(dtype))->name);
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const gc_field_kind kind = gc_field_describe(field)->kind;
        if (kind >= GC_KIND_REAL)
            live_restrict(sheet, gc_field_describe(field)->name,
                          kind == GC_KIND_REAL ? GC_SMALLEST_PRIMITIVE : kind == GC_KIND_COUNT,
                          GC_LARGEST_PRIMITIVE, kind != GC_KIND_REAL);
    }
    gc_xlsx_restrict(
        sheet->xlsx, live_column(sheet, "architecture"), 1, sheet->row,
        (gc_xlsx_rule){.refusal =
                           "Another architecture has other types and lanes. Write the workbook "
                           "again, as in: gpucalc workbook GPU@architecture=NAME -o FILE.xlsx",
                       .least = -1,
                       .most = -1});
}
