/* The sheet of matrix products, and the roofline chart under it. */
#include "command/workbook/workbook.h"
#include "io/xlsx/chart.h"
#include "roof/waves.h"

enum { PRODUCT_ROWS = 6, CHART_ROW = 10 };

static const gc_gemm_shape usual_shape = {1, 4096, 4096, 4096, .layout = GC_LAYOUT_NT};

/* Those without help are gemm's. */
static const row_column product_columns[] = {
    {"gpu", .help = "choose one"},
    {"dtype", .help = "the inputs' type; choose one"},
    {.name = "batch"},
    {.name = "m"},
    {.name = "n"},
    {.name = "k"},
    {"tile_m", .help = "rows of a tile"},
    {.name = "tile_n"},
    {"blocks_per_sm", .help = "tiles that an SM runs at once"},
    {.name = "floor_us"},
    {.name = "bound"},
    {.name = "quantized_us"},
    {.name = "tiles"},
    {.name = "waves"},
    {.name = "tile_efficiency_pct"},
    {.name = "wave_efficiency_pct"},
    {.name = "last_wave_pct"},
    {.name = "intensity"},
    {.name = "flops"},
    {.name = "bytes"},
    {"tflops", "the dense peak, on the faster engine", .decimals = 1},
    {"bandwidth_gb_s", "of the memory", .decimals = 1},
    {"slots", .help = "tiles that run at once"},
    {"rounds", .help = "tiles on the busiest SM"},
    {"problem", .help = "why the row has no answer"},
    {"gpu_row", .help = "on the sheet GPUs"},
    {"roofline_row", .help = "on the sheet Roofline"},
};

static const row_column chart_columns[] = {
    {"label", .help = "of a row of the sheet GEMM"},
    {"left", .help = "the intensity at which its roof starts"},
    {"ridge", "where it turns", .decimals = 1},
    {"right", .help = "where it ends"},
    {"left_tflops", "the roof at those three", .decimals = 1},
    {"ridge_tflops", .decimals = 1},
    {"right_tflops", .decimals = 1},
    {"intensity", "of the product", .decimals = 1},
    {"tflops", "its flops over its quantized_us", .decimals = 1},
};

typedef struct {
    size_t gpu;
    uint32_t roofline_row;
    bool is_known; /* the memory's bandwidth, and with it all below */
    gc_roofline roofline;
    gc_gemm_floor floor;
    gc_waves waves;
    double quantized_us;
} product;

gc_status workbook_describe_gemm(workbook_job *job, gc_error *error)
{
    row_column *columns = gc_arena_alloc(&job->call->arena, sizeof product_columns);
    GC_NEED_MEMORY(columns, error);
    const live_sheet gemm = {.columns = cmd_gemm_command.columns,
                             .column_count = cmd_gemm_command.column_count};
    for (size_t i = 0; i < GC_COUNT(product_columns); i++)
        columns[i] = product_columns[i].help
                         ? product_columns[i]
                         : gemm.columns[live_column(&gemm, product_columns[i].name)];
    job->sheets[SHEET_GEMM] =
        (live_sheet){"GEMM", "floors, tiles and waves, and the roofline chart", columns,
                     .column_count = GC_COUNT(product_columns)};
    job->sheets[SHEET_CHART] = (live_sheet){"Chart", NULL, WORKBOOK_COLUMNS(chart_columns)};
    return GC_OK;
}

static uint32_t count_types(const gc_gpu *gpu, gc_dtype below)
{
    gc_peaks peaks;
    gc_peaks_of(gpu, &peaks);
    uint32_t count = 0;
    for (gc_dtype dtype = 0; dtype < below; dtype++)
        count += gc_peaks_find(&peaks, (gc_path_query){.path.dtype = dtype}) != NULL;
    return count;
}

/* In the GPU's most usual type, or its second or third. False if it has too few. */
static bool start_product(const workbook_job *job, size_t index, size_t rank, product *chosen)
{
    static const gc_dtype usual_types[] = {GC_BF16, GC_FP8,  GC_TF32, GC_FP16,
                                           GC_FP32, GC_FP64, GC_INT8};
    const gc_gpu *gpu = job->gpus.items[index];
    gc_peak peak;
    gc_error ignored;
    size_t at = 0;
    while (at < GC_COUNT(usual_types) &&
           (gc_peak_select(gpu, (gc_path_query){.path.dtype = usual_types[at]}, &peak, &ignored) !=
                GC_OK ||
            rank--))
        at++;
    if (at == GC_COUNT(usual_types))
        return false;
    *chosen = (product){.gpu = index, .roofline_row = 2 + count_types(gpu, peak.path.dtype)};
    for (size_t i = 0; i < index; i++)
        chosen->roofline_row += count_types(job->gpus.items[i], GC_DTYPE_COUNT);
    chosen->is_known =
        gc_roofline_of(gpu, &peak, GC_LEVEL_DRAM, &chosen->roofline, &ignored) == GC_OK &&
        gc_gemm_floor_of(&chosen->roofline, &usual_shape, &chosen->floor, &ignored) == GC_OK;
    chosen->waves = gc_waves_of(&usual_shape, gc_tile_choose(gpu, peak.path, &usual_shape, 1),
                                (int64_t)gc_gpu_number(gpu, GC_FIELD_SMS));
    chosen->quantized_us =
        gc_tile_bound_of(gpu, peak.path, &usual_shape, &chosen->waves, &chosen->floor).time_us;
    return true;
}

static void put_inputs(workbook_job *job, live_sheet *sheet, const product *row)
{
    const live_sheet *lookup = &job->sheets[SHEET_LOOKUP];
    const live_sheet *roofs = &job->sheets[SHEET_ROOFLINE];
    live_put_input(sheet, "gpu", cell_text(gc_gpu_title(job->gpus.items[row->gpu])));
    live_put_input(sheet, "dtype", cell_text(gc_dtype_name(row->roofline.peak.path.dtype)));
    const int64_t sizes[] = {usual_shape.batch,
                             usual_shape.m,
                             usual_shape.n,
                             usual_shape.k,
                             row->waves.tile.m,
                             row->waves.tile.n,
                             1};
    for (size_t i = 0; i < GC_COUNT(sizes); i++)
        live_put_input(sheet, product_columns[2 + i].name, cell_whole(sizes[i]));
    live_put_formula(sheet, "gpu_row", cell_whole((int64_t)row->gpu + 2),
                     "SUMPRODUCT(MAX((%s=[gpu]&\"\")*%s))",
                     live_range(lookup, "gpu", 1, lookup->row).text,
                     live_range(lookup, "row", 1, lookup->row).text);
    const live_reference names = live_range(roofs, "gpu", 1, roofs->row);
    live_put_formula(sheet, "roofline_row", cell_whole(row->roofline_row),
                     "SUMPRODUCT(MAX((%s=[gpu]&\"\")*(%s=[dtype])*ROW(%s)))", names.text,
                     live_range(roofs, "dtype", 1, roofs->row).text, names.text);
    live_put_formula(
        sheet, "problem", cell_text(row->is_known ? "" : "no bandwidth"),
        "IF([gpu_row]=0,\"no such GPU\",IF([roofline_row]=0,\"no such type\","
        "IF(NOT(ISNUMBER(INDEX(bandwidth_gb_s,[gpu_row]))),\"no bandwidth\","
        "IF(OR(COUNT([batch]:[blocks_per_sm])<%zu,MIN([batch]:[blocks_per_sm])<1),\"needs a size\","
        "IF(AND(ISNUMBER(INDEX(max_blocks,[gpu_row])),[blocks_per_sm]>INDEX(max_blocks,[gpu_row])),"
        "\"fewer blocks\",\"\")))))",
        GC_COUNT(sizes));
}

static void put_results(workbook_job *job, live_sheet *sheet, const product *row)
{
    GC_SCOPED_BUFFER(peak);
    gc_buffer_printf(
        &peak, "INDEX(%s,[roofline_row])",
        live_range(&job->sheets[SHEET_ROOFLINE], "tflops", 0, job->sheets[SHEET_ROOFLINE].row)
            .text);
    const gc_gemm_floor *floor = &row->floor;
    const gc_waves *waves = &row->waves;
    const struct {
        const char *column;
        row_cell value;
        const char *formula;
    } results[] = {
        {"tflops", cell_real(row->roofline.peak.tflops), gc_buffer_text(&peak)},
        {"bandwidth_gb_s", cell_real(row->roofline.bandwidth_gb_s),
         "INDEX(bandwidth_gb_s,[gpu_row])"},
        {"slots", cell_whole(waves->slots), "INDEX(sms,[gpu_row])*[blocks_per_sm]"},
        {"flops", cell_whole(floor->flops), "2*[batch]*[m]*[n]*[k]"},
        {"bytes", cell_whole(floor->bytes),
         "ROUNDUP([batch]*[m]*[k]*VLOOKUP([dtype],type_sizes,2,0)/"
         "8,0)+ROUNDUP([batch]*[k]*[n]*VLOOKUP([dtype],type_sizes,2,0)/8,0)"
         "+[batch]*[m]*[n]*VLOOKUP([dtype],type_sizes,3,0)/8"},
        {"intensity", cell_real(floor->flop_per_byte), "[flops]/[bytes]"},
        {"bound", cell_text(gc_bound_name(floor->bound)),
         "IF([intensity]>=[tflops]*1000/[bandwidth_gb_s],\"compute\",\"memory\")"},
        {"tiles", cell_whole(waves->tiles),
         "[batch]*ROUNDUP([m]/[tile_m],0)*ROUNDUP([n]/[tile_n],0)"},
        {"waves", cell_whole(waves->waves), "ROUNDUP([tiles]/[slots],0)"},
        {"tile_efficiency_pct", cell_real(100 * waves->tile_efficiency),
         "100*[batch]*[m]*[n]/([tiles]*[tile_m]*[tile_n])"},
        {"wave_efficiency_pct", cell_real(100 * waves->wave_efficiency),
         "100*[tiles]/([waves]*[slots])"},
        {"last_wave_pct", cell_real(100 * waves->last_wave_share),
         "100*([tiles]-([waves]-1)*[slots])/[slots]"},
        {"quantized_us", cell_real(row->quantized_us),
         "MAX([flops]/[tflops]/1000000/([tile_efficiency_pct]/100)*[rounds]*INDEX(sms,[gpu_row])/"
         "[tiles],[bytes]/[bandwidth_gb_s]/1000,"
         "IF(ISNUMBER(INDEX(shared_bytes_per_clock,[gpu_row])),[rounds]*([tile_m]+[tile_n])*[k]*"
         "VLOOKUP([dtype],type_sizes,2,0)/8/INDEX(shared_bytes_per_clock,[gpu_row])/"
         "INDEX(boost_mhz,[gpu_row]),0))"},
        {"rounds", cell_whole(waves->waves), "ROUNDUP([tiles]/INDEX(sms,[gpu_row]),0)"},
    };
    for (size_t i = 0; i < GC_COUNT(results); i++)
        live_put_formula(sheet, results[i].column, row->is_known ? results[i].value : cell_text(""),
                         "IF([problem]=\"\",%s,\"\")", results[i].formula);
    live_put_formula(
        sheet, "floor_us", row->is_known ? cell_real(floor->floor_us) : cell_text("no bandwidth"),
        "IF([problem]=\"\",MAX([flops]/[tflops]/1000000,[bytes]/[bandwidth_gb_s]/1000),[problem])");
}

static live_reference product_cell(const workbook_job *job, const char *column)
{
    return live_range(&job->sheets[SHEET_GEMM], column, job->sheets[SHEET_CHART].row,
                      job->sheets[SHEET_CHART].row);
}

/* Charts leave out a point that is #N/A, but draw text as zero. */
static void put_chart_row(workbook_job *job, const product *row, gc_xlsx_chart *chart)
{
    live_sheet *sheet = workbook_next_row(job, SHEET_CHART, row->gpu);
    const gc_roofline *roofline = &row->roofline;
    const double ridge = row->is_known ? roofline->ridge_flop_per_byte : NAN;
    const double intensity = row->is_known ? row->floor.flop_per_byte : NAN;
    const double peak = row->is_known ? roofline->peak.tflops : NAN;
    const double left = row->is_known ? fmin(1, fmin(ridge, intensity) / 2) : NAN;
    const double right = row->is_known ? fmax(10000, fmax(ridge, intensity)) : NAN;
    const char *label =
        gc_arena_printf(&job->call->arena, "%s %s", gc_gpu_title(job->gpus.items[row->gpu]),
                        gc_dtype_name(roofline->peak.path.dtype));
    sheet->formula.failed |= !label;
    label = label ? label : "";
    const gc_xlsx_series roof = {sheet->row,
                                 0,
                                 live_column(sheet, "left"),
                                 3,
                                 sheet->row - 1,
                                 label,
                                 {left, ridge, right},
                                 {left * roofline->bandwidth_gb_s / 1000, peak, peak}};
    const gc_xlsx_series dot = {
        sheet->row,
        0,
        live_column(sheet, "intensity"),
        1,
        sheet->row - 1,
        label,
        {intensity},
        {row->is_known ? gc_gemm_tflops(&row->floor, row->quantized_us) : NAN}};
    const live_reference tflops = product_cell(job, "tflops");
    const live_reference bandwidth = product_cell(job, "bandwidth_gb_s");
    live_put_formula(sheet, "label", cell_text(label), "%s&\" \"&%s", product_cell(job, "gpu").text,
                     product_cell(job, "dtype").text);
    live_put_formula(sheet, "ridge_tflops", cell_real(peak), "IF(ISNUMBER(%s),%s,NA())",
                     tflops.text, tflops.text);
    live_put_formula(sheet, "intensity", cell_real(intensity), "IF(ISNUMBER(%s),%s,NA())",
                     tflops.text, product_cell(job, "intensity").text);
    live_put_formula(sheet, "ridge", cell_real(ridge), "[ridge_tflops]*1000/N(%s)", bandwidth.text);
    live_put_formula(sheet, "left", cell_real(left), "MIN(1,[ridge]/2,[intensity]/2)");
    live_put_formula(sheet, "right", cell_real(right), "MAX(10000,[ridge],[intensity])");
    live_put_formula(sheet, "left_tflops", cell_real(roof.y[0]), "[left]*N(%s)/1000",
                     bandwidth.text);
    live_put_formula(sheet, "right_tflops", cell_real(peak), "[ridge_tflops]");
    live_put_formula(sheet, "tflops", cell_real(dot.y[0]), "IF(ISNUMBER(%s),%s/%s/1000000,NA())",
                     tflops.text, product_cell(job, "flops").text,
                     product_cell(job, "quantized_us").text);
    chart->series[chart->count++] = roof;
    chart->series[chart->count++] = dot;
}

static void restrict_inputs(workbook_job *job, const live_sheet *sheet)
{
    const live_sheet *lookup = &job->sheets[SHEET_LOOKUP];
    const live_sheet *types = &job->sheets[SHEET_TYPES];
    gc_xlsx_restrict(sheet->xlsx, live_column(sheet, "gpu"), 1, sheet->row,
                     (gc_xlsx_rule){.choices = live_range(lookup, "gpu", 1, lookup->row).text});
    gc_xlsx_restrict(sheet->xlsx, live_column(sheet, "dtype"), 1, sheet->row,
                     (gc_xlsx_rule){.choices = live_range(types, "dtype", 1, types->row).text});
    for (size_t i = live_column(sheet, "batch"); i <= live_column(sheet, "blocks_per_sm"); i++)
        live_restrict(sheet, product_columns[i].name, 1, (double)GC_LARGEST_GEMM_SIZE, true);
}

/* A row for each GPU, and then for their other types, until there are enough. */
void workbook_fill_gemm(workbook_job *job)
{
    live_sheet *sheet = &job->sheets[SHEET_GEMM];
    gc_xlsx_chart chart = {"Dense rooflines, with each product at its tile's bound",
                           "Intensity, FLOP per byte", "TFLOPS",
                           .data = job->sheets[SHEET_CHART].xlsx};
    for (size_t i = 0; i < PRODUCT_ROWS * job->gpus.count && sheet->row < PRODUCT_ROWS; i++) {
        product row;
        if (!start_product(job, i % job->gpus.count, i / job->gpus.count, &row))
            continue;
        put_inputs(job, workbook_next_row(job, SHEET_GEMM, row.gpu), &row);
        put_results(job, sheet, &row);
        put_chart_row(job, &row, &chart);
    }
    if (!sheet->row)
        return;
    restrict_inputs(job, sheet);
    gc_xlsx_add_chart(sheet->xlsx, CHART_ROW, 1, &chart);
}
