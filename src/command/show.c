#include "command/show.h"
#include "command/explain.h"
#include "command/paths.h"
#include "command/show_card.h"

/* The columns of the first release come first: gpu, the fields up to the memory's size, one GPU's
 * derived figures, the other fields, like and evidence. Then follow the late fields, the totals,
 * and the late fields of the architecture.
 */
enum {
    LEADING_FIELDS = GC_FIELD_MEMORY_GIB + 1,
    FIRST_LATE_FIELD = GC_FIELD_DIE,
    LATE_FIELDS = GC_PRODUCT_FIELDS - FIRST_LATE_FIELD,
    FIRST_LAST_FIELD = GC_FIELD_SHARED_BYTES_PER_CLOCK,
    LAST_FIELDS = GC_FIELD_COUNT - FIRST_LAST_FIELD,
    COLUMN_LIKE = 1 + FIRST_LAST_FIELD - LATE_FIELDS + GC_DERIVED_OF_ONE_GPU,
    COLUMN_EVIDENCE,
    COLUMN_COUNT = GC_FIELD_COUNT + GC_DERIVED_COUNT + 3
};

static size_t column_of_field(gc_field field)
{
    const size_t index = field;
    if (index >= FIRST_LAST_FIELD)
        return COLUMN_COUNT - GC_FIELD_COUNT + index;
    if (index >= GC_PRODUCT_FIELDS)
        return 1 + GC_DERIVED_OF_ONE_GPU + index - LATE_FIELDS;
    if (index >= FIRST_LATE_FIELD)
        return COLUMN_EVIDENCE + 1 + index - FIRST_LATE_FIELD;
    return 1 + index + (index < LEADING_FIELDS ? 0 : GC_DERIVED_OF_ONE_GPU);
}

static size_t column_of_derived(gc_derived derived)
{
    const size_t index = derived;
    return index < GC_DERIVED_OF_ONE_GPU ? 1 + LEADING_FIELDS + index
                                         : COLUMN_COUNT - LAST_FIELDS - GC_DERIVED_COUNT + index;
}

static void describe_columns(row_column columns[COLUMN_COUNT])
{
    columns[0] = (row_column){"gpu", "the GPU's id", "gpu", .role = ROLE_KEY};
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const gc_field_info *info = gc_field_describe(field);
        const bool in_table = field != GC_FIELD_NAME && (size_t)field < LEADING_FIELDS;
        columns[column_of_field(field)] = (row_column){.name = info->name,
                                                       .help = info->help,
                                                       .heading = in_table ? info->name : NULL,
                                                       .role = ROLE_OPTIONAL};
    }
    for (gc_derived derived = 0; derived < GC_DERIVED_COUNT; derived++)
        columns[column_of_derived(derived)] = (row_column){
            .name = gc_derived_describe(derived)->name, .help = gc_derived_describe(derived)->help};
    columns[COLUMN_LIKE] =
        (row_column){.name = "like", .help = "the built-in GPU that the row starts from"};
    columns[COLUMN_EVIDENCE] = (row_column){CMD_EVIDENCE_COLUMN(NULL)};
    columns[COLUMN_EVIDENCE].help = "the weakest grade among SMs, clocks, bus and pin rate";
}

static void list_columns(gc_buffer *list)
{
    row_column columns[COLUMN_COUNT];
    describe_columns(columns);
    gc_buffer_add(list, columns, sizeof columns);
}

row_cell cmd_field_cell(const gc_gpu *gpu, gc_field field)
{
    const gc_value *value = gc_gpu_effective_value(gpu, field);
    if (!value->provenance)
        return cell_text("");
    if (gc_field_is_text(field))
        return cell_text(value->text);
    return gc_field_describe(field)->kind == GC_KIND_FLAG ? cell_flag(value->number != 0)
                                                          : cell_real(value->number);
}

static gc_status write_row(cmd_call *call, const gc_gpu *gpu, gc_error *error)
{
    row_cell cells[COLUMN_COUNT] = {cmd_gpu_cell(call, gpu)};
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++)
        cells[column_of_field(field)] = cmd_field_cell(gpu, field);
    for (gc_derived derived = 0; derived < GC_DERIVED_COUNT; derived++) {
        gc_inputs inputs = {0};
        cells[column_of_derived(derived)] = cell_real(gc_derive(gpu, derived, &inputs));
    }

    cells[COLUMN_LIKE] = cell_text(gpu->origin);
    cells[COLUMN_EVIDENCE] = cell_text(gc_grade_name(gc_gpu_evidence(gpu)));
    return cmd_row(call, cells, error);
}

static void explain_gpu(cmd_call *call, const gc_gpu *gpu)
{
    cmd_explain_heading(call, "%s: derived figures", gpu->id);
    for (gc_derived derived = 0; derived < GC_DERIVED_COUNT; derived++)
        if ((size_t)derived < GC_DERIVED_OF_ONE_GPU || gc_gpu_knows(gpu, GC_FIELD_GPUS))
            cmd_explain_derived(call, gpu, derived);
    cmd_explain_heading(call, "%s: primitives", gpu->id);
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const row_cell cell = cmd_field_cell(gpu, field);
        gc_number_text scratch;
        if (gc_gpu_knows(gpu, field) && !gc_field_is_text(field))
            cmd_explain_source(call, gc_field_describe(field)->name,
                               cell_as_text(&cell, 6, &scratch),
                               gc_gpu_effective_value(gpu, field)->provenance);
    }
    if (gpu->mig_profiles)
        cmd_explain_heading(call, "%s: SMs of each MIG profile", gpu->id);
    for (const gc_mig_profile *profile = gpu->mig_profiles; profile; profile = profile->next)
        cmd_explain_source(call, profile->name, gc_number_format(profile->sms.number, 6).text,
                           profile->sms.provenance);
}

static gc_status run_show(cmd_call *call, gc_error *error)
{
    cmd_gpus gpus;
    GC_TRY(cmd_require_gpus(call, &gpus, error));
    if (!cmd_wants_prose(call)) {
        row_column *columns = gc_arena_alloc(&call->arena, COLUMN_COUNT * sizeof *columns);
        GC_NEED_MEMORY(columns, error);
        describe_columns(columns);
        GC_TRY(cmd_start_rows_with(call, columns, COLUMN_COUNT, error));
    }
    for (size_t i = 0; i < gpus.count; i++) {
        if (cmd_explain_next(call))
            explain_gpu(call, gpus.items[i]);
        if (call->rows) {
            GC_TRY(write_row(call, gpus.items[i], error));
            continue;
        }
        gc_buffer_add_text(&call->prose, i ? "\n\n" : "");
        cmd_write_spec_card(gpus.items[i], &call->prose);
        GC_TRY(cmd_flush_prose(call, error));
    }
    return GC_OK;
}

const cmd_command cmd_show_command = {
    .name = "show",
    .summary = "a GPU's primitives, down to the make-up of its SM",
    .usage = CMD_TEXTS("GPU..."),
    .paragraphs = CMD_TEXTS(
        "Shows what a GPU is made of. What is not known stays empty.",
        "The CSV is valid input for --specs: edit a cell and every figure that follows from it "
        "changes; change the id too and you have a new GPU beside the old. A file of your own "
        "needs gpu, architecture, sms, boost_mhz, bus_bits and memory_mts, or gpu and like, which "
        "names a GPU to inherit from. A known id overlays the cells given, and 'none' clears one. "
        "Your values count as unverified unless you add grade and source columns. "
        "$XDG_CONFIG_HOME/gpucalc/gpus.csv is always read.",
        "A row with the cells system and gpus defines a system: a machine with so many of that "
        "gpu. It may add domain_gpus, topology, network_gbit_s and power_kw.",
        "--set takes the same columns, except those derived from others: bandwidth_gb_s to "
        "pcie_one_way_gb_s, and the totals."),
    .examples =
        CMD_TEXTS("show h100-sxm", "show \"NVIDIA H200\" --explain", "show h100-sxm:3g.40gb",
                  "show p5.48xlarge", "show a100 -o mine.csv", "peak a100 --specs mine.csv"),
    .list_columns = list_columns,
    .answer = {.rank = "-bandwidth_gb_s",
               .cases =
                   CMD_CASES({NULL, "{name} has {sms} SMs at {boost_mhz} MHz[, and {memory_gib} "
                                    "GiB of memory][ at {bandwidth_gb_s} GB/s]"})},
    .page_columns = "bandwidth_gb_s,l2_mib,power_w,evidence",
    .run = run_show,
};
