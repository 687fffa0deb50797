#include "command/explain.h"
#include "command/paths.h"
#include "command/peak_bars.h"

#include <stdio.h>
#include <string.h>

enum { MOST_COMPARED = 1000, FIXED_COLUMNS = 2 };

static const row_column described_columns[] = {
    {"quantity",
     "a column of 'show'; TYPE_ENGINE_dense or _sparse for a peak, with _fp16acc where that "
     "accumulator is faster; or TYPE_ridge",
     "quantity", .role = ROLE_KEY},
    {"unit", "its unit", "unit", .role = ROLE_KEY},
    {"GPU", .help = "one per GPU, named by its id or its system: the value"},
    {"GPU_ratio", .help = "one per GPU after the first: the value over the first GPU's"},
};

typedef struct {
    cmd_call *call;
    cmd_gpus gpus;
    gc_peaks *peaks;   /* of each GPU */
    gc_grade *weakest; /* among the peaks shown, for each GPU */
    double *values;    /* of the current row, for each GPU */
    row_cell *cells;
    size_t column_count;
} comparison;

/* Data has the values first and the ratios after; a table has each ratio beside its value. */
static size_t value_column(const comparison *table, size_t gpu)
{
    const bool beside = cmd_is_for_people(table->call);
    return FIXED_COLUMNS + (beside && gpu ? 2 * gpu - 1 : gpu);
}

static size_t ratio_column(const comparison *table, size_t gpu)
{
    const bool beside = cmd_is_for_people(table->call);
    return FIXED_COLUMNS + (beside ? 2 * gpu : table->gpus.count + gpu - 1);
}

static gc_status start_comparison(comparison *table, gc_error *error)
{
    gc_arena *arena = &table->call->arena;
    const size_t count = table->gpus.count;
    table->column_count = FIXED_COLUMNS + 2 * count - 1;
    table->peaks = gc_arena_alloc(arena, count * sizeof(gc_peaks));
    table->weakest = gc_arena_alloc(arena, count * sizeof(gc_grade));
    table->values = gc_arena_alloc(arena, count * sizeof(double));
    table->cells = gc_arena_alloc(arena, table->column_count * sizeof(row_cell));
    row_column *columns = gc_arena_alloc(arena, table->column_count * sizeof *columns);
    GC_NEED_MEMORY(table->peaks && table->weakest && table->values && table->cells && columns,
                   error);
    memcpy(columns, described_columns, FIXED_COLUMNS * sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const char *id = gc_gpu_title(table->gpus.items[i]);
        gc_peaks_of(table->gpus.items[i], &table->peaks[i]);
        const char *ratio_name = gc_arena_printf(arena, "%s_ratio", id);
        char *heading = gc_arena_copy(arena, id);
        GC_NEED_MEMORY(ratio_name && heading, error);
        if (strchr(heading, '@'))
            *strchr(heading, '@') = '\n';
        columns[value_column(table, i)] = (row_column){.name = id, .heading = heading};
        if (i)
            columns[ratio_column(table, i)] = (row_column){
                .name = ratio_name, .heading = "ratio", .role = ROLE_COMPANION, .decimals = 2};
    }
    return cmd_start_rows_with(table->call, columns, table->column_count, error);
}

/* A quantity that no GPU has is left out. A table shows `decimals` of it, or with -1 all. */
static gc_status write_values(comparison *table, const char *quantity, const char *unit,
                              int decimals, gc_error *error)
{
    const bool rounds = cmd_is_for_people(table->call) && decimals >= 0;
    bool any = false;
    table->cells[0] = cell_text(quantity);
    table->cells[1] = cell_text(unit);
    for (size_t i = 0; i < table->gpus.count; i++) {
        const double value = table->values[i];
        any |= !isnan(value);
        row_cell cell = cell_real(value);
        if (rounds && !isnan(value))
            cell = cell_numeral(
                gc_arena_copy(&table->call->arena, gc_number_format_fixed(value, decimals).text));
        if (cell.kind == CELL_NUMERAL && !cell.text)
            return GC_FAIL_MEMORY(error);
        table->cells[value_column(table, i)] = cell;
        if (i)
            table->cells[ratio_column(table, i)] = cell_real(value / table->values[0]);
    }
    return any ? cmd_row(table->call, table->cells, error) : GC_OK;
}

static double multiple_of(const comparison *table, size_t gpu, bool adds_up)
{
    return adds_up ? cmd_gpu_multiple(table->call, table->gpus.items[gpu]) : 1;
}

static gc_status write_field(comparison *table, gc_field field, gc_error *error)
{
    const bool adds_up = field == GC_FIELD_MEMORY_GIB || field == GC_FIELD_SMS ||
                         field == GC_FIELD_L2_MIB || field == GC_FIELD_POWER_W;
    for (size_t i = 0; i < table->gpus.count; i++) {
        const gc_value *value = gc_gpu_effective_value(table->gpus.items[i], field);
        table->values[i] = value->provenance ? value->number * multiple_of(table, i, adds_up) : NAN;
    }
    return write_values(table, gc_field_describe(field)->name, gc_field_describe(field)->unit, -1,
                        error);
}

static gc_status write_derived(comparison *table, gc_derived derived, gc_error *error)
{
    for (size_t i = 0; i < table->gpus.count; i++) {
        gc_inputs inputs = {0};
        table->values[i] =
            gc_derive(table->gpus.items[i], derived, &inputs) * multiple_of(table, i, true);
    }
    return write_values(table, gc_derived_describe(derived)->name,
                        gc_derived_describe(derived)->unit, 0, error);
}

static gc_status write_peaks(comparison *table, gc_path_query query, gc_error *error)
{
    gc_path_query widest = query;
    widest.has_accumulator = false;
    bool adds_information = !query.has_accumulator;
    for (size_t i = 0; i < table->gpus.count; i++) {
        const gc_peak *peak = gc_peaks_find(&table->peaks[i], query);
        table->values[i] = peak ? peak->tflops * multiple_of(table, i, true) : NAN;
        adds_information |= peak && peak->tflops != gc_peaks_find(&table->peaks[i], widest)->tflops;
    }
    if (!adds_information)
        return GC_OK;
    for (size_t i = 0; i < table->gpus.count; i++) {
        const gc_peak *peak = gc_peaks_find(&table->peaks[i], query);
        if (peak)
            table->weakest[i] = gc_grade_weaker(table->weakest[i], peak->evidence);
        if (peak && cmd_explain_next(table->call))
            cmd_explain_peak(table->call, table->gpus.items[i], peak);
    }
    char quantity[64];
    snprintf(quantity, sizeof quantity, "%s_%s_%s%s", gc_dtype_name(query.path.dtype),
             gc_engine_name(query.path.engine), cmd_sparsity_words[query.path.sparse],
             query.has_accumulator ? "_fp16acc" : "");
    return write_values(table, quantity, gc_rate_unit(query.path.dtype), 1, error);
}

static gc_status write_all_peaks(comparison *table, const cmd_paths *paths, bool sparse,
                                 gc_error *error)
{
    for (size_t i = 0; i < paths->dtype_count; i++) {
        const gc_dtype dtype = paths->dtypes[i];
        GC_TRY(write_peaks(
            table, (gc_path_query){{dtype, GC_ENGINE_TENSOR, dtype, sparse}, true, false}, error));
        GC_TRY(write_peaks(
            table, (gc_path_query){{dtype, GC_ENGINE_TENSOR, GC_FP16, sparse}, true, true}, error));
        GC_TRY(write_peaks(
            table, (gc_path_query){{dtype, GC_ENGINE_VECTOR, dtype, sparse}, true, false}, error));
    }
    return GC_OK;
}

static gc_status write_ridge(comparison *table, gc_dtype dtype, gc_error *error)
{
    for (size_t i = 0; i < table->gpus.count; i++) {
        const gc_peak *peak = gc_peaks_find(&table->peaks[i], (gc_path_query){.path.dtype = dtype});
        gc_roofline roofline;
        const bool known = peak && gc_roofline_of(table->gpus.items[i], peak, GC_LEVEL_DRAM,
                                                  &roofline, error) == GC_OK;
        table->values[i] = known ? roofline.ridge_flop_per_byte : NAN;
    }
    char quantity[32];
    snprintf(quantity, sizeof quantity, "%s_ridge", gc_dtype_name(dtype));
    return write_values(table, quantity, "FLOP/B", 1, error);
}

static gc_status write_make_up(comparison *table, gc_error *error)
{
    static const gc_field fields[] = {
        GC_FIELD_MEMORY_GIB, GC_FIELD_SMS,         GC_FIELD_BOOST_MHZ,      GC_FIELD_TENSOR_MHZ,
        GC_FIELD_BUS_BITS,   GC_FIELD_MEMORY_MTS,  GC_FIELD_L2_MIB,         GC_FIELD_POWER_W,
        GC_FIELD_GPUS,       GC_FIELD_DOMAIN_GPUS, GC_FIELD_NETWORK_GBIT_S, GC_FIELD_POWER_KW};
    const bool plots = cmd_wants_plot(table->call);
    GC_TRY(write_derived(table, GC_DERIVED_BANDWIDTH_GB_S, error));
    if (plots)
        GC_TRY(cmd_plot_values(table->call, table->gpus, "Memory bandwidth, GB/s", table->values,
                               error));
    for (size_t i = 0; i < GC_COUNT(fields); i++) {
        GC_TRY(write_field(table, fields[i], error));
        if (plots && fields[i] == GC_FIELD_MEMORY_GIB)
            GC_TRY(cmd_plot_values(table->call, table->gpus, "Memory, GiB", table->values, error));
    }
    for (gc_derived derived = GC_DERIVED_BANDWIDTH_GB_S + 1;
         (size_t)derived < GC_DERIVED_OF_ONE_GPU; derived++)
        GC_TRY(write_derived(table, derived, error));
    for (size_t i = 0; i < table->gpus.count && cmd_explain_next(table->call); i++) {
        cmd_explain_heading(table->call, "%s", gc_gpu_title(table->gpus.items[i]));
        for (gc_derived derived = 0; (size_t)derived < GC_DERIVED_OF_ONE_GPU; derived++)
            cmd_explain_derived(table->call, table->gpus.items[i], derived);
    }
    return GC_OK;
}

static void remark_on_evidence(const comparison *table)
{
    GC_SCOPED_BUFFER(grades);
    for (size_t i = 0; i < table->gpus.count; i++)
        gc_buffer_printf(&grades, "%s%s %s", i ? ", " : "", gc_gpu_title(table->gpus.items[i]),
                         gc_grade_name(table->weakest[i]));
    CMD_REMARK(table->call, "Weakest evidence among the peaks: %s.", gc_buffer_text(&grades));
}

/* NAN if it has no such peak. */
static double peak_of(const comparison *table, size_t gpu, gc_path_query query)
{
    const gc_peak *peak = gc_peaks_find(&table->peaks[gpu], query);
    return peak ? peak->tflops * multiple_of(table, gpu, true) : NAN;
}

static double bandwidth_of(const comparison *table, size_t gpu)
{
    gc_inputs inputs = {0};
    return gc_derive(table->gpus.items[gpu], GC_DERIVED_BANDWIDTH_GB_S, &inputs) *
           multiple_of(table, gpu, true);
}

/* The fastest of the others against the first, in the most usual type that all of them have. */
static void answer_comparison(const comparison *table, const cmd_paths *paths)
{
    static const gc_dtype usual[] = {GC_BF16, GC_FP16, GC_FP32};
    const gc_dtype *dtypes = paths->dtypes_named ? paths->dtypes : usual;
    for (size_t each = 0; each < (paths->dtypes_named ? paths->dtype_count : GC_COUNT(usual));
         each++) {
        const gc_path_query query = cmd_paths_query(paths, dtypes[each]);
        size_t best = 1;
        bool all_have = true;
        for (size_t i = 0; i < table->gpus.count; i++) {
            all_have &= !isnan(peak_of(table, i, query));
            best = i && peak_of(table, i, query) > peak_of(table, best, query) ? i : best;
        }
        if (!all_have)
            continue;
        gc_buffer *out = &table->call->answer.sentence;
        const double bandwidths = bandwidth_of(table, best) / bandwidth_of(table, 0);
        gc_buffer_printf(
            out, "%s%s has %s times the %s %s peak of %s", gc_gpu_title(table->gpus.items[best]),
            table->gpus.count > 2 ? ", the fastest of the others," : "",
            text_rounded(peak_of(table, best, query) / peak_of(table, 0, query), 2).text,
            cmd_sparsity_words[query.path.sparse], gc_dtype_name(dtypes[each]),
            gc_gpu_title(table->gpus.items[0]));
        if (!isnan(bandwidths))
            gc_buffer_printf(out, ", and %s times its memory bandwidth",
                             text_rounded(bandwidths, 2).text);
        return;
    }
    gc_buffer_add_text(
        &table->call->answer.sentence,
        "These GPUs have no such type in common, so there is no ratio of their peaks");
}

static gc_status run_compare(cmd_call *call, gc_error *error)
{
    comparison table = {.call = call};
    cmd_paths paths;
    GC_TRY(cmd_read_paths(call, &paths, error));
    GC_TRY(cmd_require_gpus(call, &table.gpus, error));
    if (table.gpus.count < 2 || table.gpus.count > MOST_COMPARED)
        return GC_FAIL(error, GC_ERR_INPUT, "compare takes from 2 to %d different GPUs, not %zu",
                       MOST_COMPARED, table.gpus.count);
    cmd_remark_on_systems(call, table.gpus);
    if (cmd_wants_plot(call))
        GC_TRY(cmd_plot_peaks(call, table.gpus, &paths, error));
    GC_TRY(start_comparison(&table, error));
    answer_comparison(&table, &paths);
    if (!cmd_value(call, OPTION_SPARSE))
        GC_TRY(write_all_peaks(&table, &paths, false, error));
    GC_TRY(write_make_up(&table, error));
    if (!cmd_value(call, OPTION_DENSE))
        GC_TRY(write_all_peaks(&table, &paths, true, error));
    for (size_t i = 0; i < paths.dtype_count; i++)
        if (paths.dtypes_named || paths.dtypes[i] == GC_FP32 || paths.dtypes[i] == GC_FP16)
            GC_TRY(write_ridge(&table, paths.dtypes[i], error));
    CMD_REMARK(
        call,
        "Ratios are to %s. Peaks are upper bounds with the widest accumulator, unless marked "
        "fp16acc; ridges are dense, against memory. A dash means absent or not known.",
        gc_gpu_title(table.gpus.items[0]));
    remark_on_evidence(&table);
    return GC_OK;
}

const cmd_command cmd_compare_command = {
    .name = "compare",
    .summary = "GPUs side by side, with ratios to the first",
    .usage = CMD_TEXTS("GPU GPU..."),
    .paragraphs = CMD_TEXTS("Shows the peak rates, memory and parts of several GPUs side by side. "
                            "Dense peaks come first, and sparse ones stand apart."),
    .examples =
        CMD_TEXTS("compare a100-sxm-80gb h100-sxm b200", "compare h100 --dtype bf16 --dense",
                  "compare dgx-b200 p5.48xlarge --total", "compare l4 l40s --plot",
                  "compare h100-sxm h100-sxm@boost_mhz=1410 -o what-if.csv"),
    .options = CMD_OPTIONS({OPTION_DTYPE, NULL}, {OPTION_DENSE, NULL},
                           {OPTION_SPARSE, "only rates with 2:4 sparsity"}, {OPTION_TOTAL, NULL},
                           {OPTION_PLOT, NULL}, {OPTION_SVG, NULL}),
    CMD_COLUMNS(described_columns),
    .run = run_compare,
};
