/* The sheets of peaks and of ridge points. Both work from the primitives, so either may be sorted.
 */
#include "command/workbook/workbook.h"
#include "roof/roofline.h"

#include <stdio.h>

typedef struct {
    char text[640];
} expression;

void workbook_describe_rates(live_sheet sheets[SHEET_COUNT])
{
    sheets[SHEET_PEAKS] =
        (live_sheet){"Peaks", "TFLOPS of every path, dense and sparse", cmd_peak_command.columns,
                     .column_count = cmd_peak_command.column_count};
    sheets[SHEET_ROOFLINE] =
        (live_sheet){"Roofline", "ridge points, and shares of peak", cmd_roofline_command.columns,
                     .column_count = cmd_roofline_command.column_count};
}

/* An emptied cell keeps the value that was written, as it does for --specs. */
static expression optional_cell(const gc_gpu *gpu, gc_field field, const char *before,
                                const char *otherwise)
{
    const char *name = gc_field_describe(field)->name;
    const gc_number_text written = gc_number_format(gc_gpu_number(gpu, field), 15);
    expression cell;
    char unless_number[128];
    snprintf(unless_number, sizeof unless_number, "IF({%s}=\"\",%.24s,%s)", name, written.text,
             otherwise);
    snprintf(cell.text, sizeof cell.text, "%sIF(ISNUMBER({%s}),{%s},%s)", before, name, name,
             gc_gpu_knows(gpu, field) ? unless_number : otherwise);
    return cell;
}

static expression mac_per_clock(const gc_gpu *gpu, const gc_peak *peak)
{
    const gc_tensor_rate *tensor = peak->tensor;
    char rate[128];
    if (tensor)
        snprintf(rate, sizeof rate, "VLOOKUP(\"%s\",tensor_rates,%d,0)",
                 workbook_rate_key(gpu->architecture, tensor).text, peak->path.sparse ? 3 : 2);
    else
        snprintf(rate, sizeof rate, "{%s}",
                 gc_field_describe(gc_lanes_field(peak->path.dtype))->name);
    const bool is_capped = peak->path.dtype == GC_FP64;
    expression mac;
    snprintf(mac.text, sizeof mac.text, "%s%s%.125s%s%.125s%.125s", is_capped ? "MIN(" : "", rate,
             is_capped ? optional_cell(gpu, GC_FIELD_FP64_MAC_CAP, ",", "1E+9").text : "",
             is_capped ? ")" : "",
             tensor && !is_capped ? optional_cell(gpu, GC_FIELD_TENSOR_FACTOR, "*", "1").text : "",
             tensor && tensor->fp32_acc_limited
                 ? optional_cell(gpu, GC_FIELD_FP32_ACC_FACTOR, "*", "1").text
                 : "");
    return mac;
}

static expression clock_mhz(const gc_gpu *gpu, const gc_peak *peak)
{
    expression clock = {"{boost_mhz}"};
    if (peak->tensor && !peak->tensor->at_boost_clock)
        snprintf(clock.text, sizeof clock.text, "MIN({boost_mhz}%.125s)",
                 optional_cell(gpu, GC_FIELD_TENSOR_MHZ, ",", "{boost_mhz}").text);
    return clock;
}

static void put_path(live_sheet *sheet, gc_path path)
{
    static const char *const names[] = {"dtype", "engine", "accumulator", "sparse"};
    row_cell cells[GC_COUNT(names)];
    cmd_path_cells(path, cells);
    for (size_t i = 0; i < GC_COUNT(names); i++)
        live_put(sheet, names[i], cells[i]);
}

static void put_peak(workbook_job *job, size_t index, const gc_peak *peak)
{
    const gc_gpu *gpu = job->gpus.items[index];
    live_sheet *sheet = workbook_next_row(job, SHEET_PEAKS, index);
    live_put_formula(sheet, "gpu", cell_text(gpu->id), "{gpu}");
    put_path(sheet, peak->path);
    live_put_formula(sheet, "clock_mhz", cell_real(peak->clock_mhz), "%s",
                     clock_mhz(gpu, peak).text);
    live_put_formula(sheet, "mac_per_clock", cell_real(peak->mac_per_clock), "%s",
                     mac_per_clock(gpu, peak).text);
    live_put_formula(sheet, "tflops", cell_real(peak->tflops),
                     "{sms}*{subcores}*[mac_per_clock]*2*[clock_mhz]/1000000");
    workbook_put_evidence(job, sheet, peak->evidence, "ROUND([tflops]/%.15G,9)=1", peak->tflops);
    if (!gc_gpu_knows(gpu, GC_FIELD_SYSTEM))
        return;
    live_put_formula(sheet, "system", cell_text(gc_gpu_title(gpu)), "{system}");
    live_put_formula(sheet, "gpus", cell_real(gc_gpu_count(gpu)), "{gpus}");
}

/* Where both engines have the type, an edit can change which of them is the faster. */
static void put_faster_peak(live_sheet *sheet, const gc_gpu *gpu, const gc_peaks *peaks,
                            const gc_peak *peak)
{
    const gc_dtype dtype = peak->path.dtype;
    const gc_peak *vector =
        gc_peaks_find(peaks, (gc_path_query){{dtype, GC_ENGINE_VECTOR, dtype, false}, true, false});
    const gc_peak *tensor =
        gc_peaks_find(peaks, (gc_path_query){{dtype, GC_ENGINE_TENSOR, dtype, false}, true, false});
    put_path(sheet, peak->path);
    if (!vector || !tensor) {
        live_put_formula(sheet, "clock_mhz", cell_real(peak->clock_mhz), "%s",
                         clock_mhz(gpu, peak).text);
        live_put_formula(sheet, "tflops", cell_real(peak->tflops),
                         "{sms}*{subcores}*%s*2*[clock_mhz]/1000000",
                         mac_per_clock(gpu, peak).text);
        return;
    }
    const expression vector_mac = mac_per_clock(gpu, vector);
    const expression tensor_mac = mac_per_clock(gpu, tensor);
    live_put_formula(sheet, "engine", cell_text(gc_engine_name(peak->path.engine)),
                     "IF(%s*%s>=%s*%s,\"vector\",\"tensor\")", vector_mac.text,
                     clock_mhz(gpu, vector).text, tensor_mac.text, clock_mhz(gpu, tensor).text);
    live_put_formula(sheet, "accumulator", cell_text(gc_dtype_name(peak->path.accumulator)),
                     "IF([engine]=\"vector\",\"%s\",\"%s\")",
                     gc_dtype_name(vector->path.accumulator),
                     gc_dtype_name(tensor->path.accumulator));
    live_put_formula(sheet, "clock_mhz", cell_real(peak->clock_mhz),
                     "IF([engine]=\"vector\",%s,%s)", clock_mhz(gpu, vector).text,
                     clock_mhz(gpu, tensor).text);
    live_put_formula(sheet, "tflops", cell_real(peak->tflops),
                     "{sms}*{subcores}*IF([engine]=\"vector\",%s,%s)*2*[clock_mhz]/1000000",
                     vector_mac.text, tensor_mac.text);
}

static void put_kernel_cells(live_sheet *sheet)
{
    const row_cell nothing = cell_text("");
    live_put_input(sheet, "intensity", nothing);
    live_put_input(sheet, "achieved_tflops", nothing);
    live_put_input(sheet, "flops", nothing);
    live_put_input(sheet, "bytes", nothing);
    live_put_formula(sheet, "floor_us", nothing,
                     "IF(COUNT([flops],[bytes],[bandwidth_gb_s])=3,MAX([flops]/[tflops]/"
                     "1000000,[bytes]/[bandwidth_gb_s]/1000),\"\")");
    live_put_formula(sheet, "attainable_tflops", nothing,
                     "IF(COUNT([intensity],[bandwidth_gb_s])=2,MIN([tflops],[intensity]*[bandwidth_"
                     "gb_s]/1000),\"\")");
    live_put_formula(sheet, "bound", nothing,
                     "IF(ISNUMBER([attainable_tflops]),IF([intensity]>=[ridge_flop_per_byte],"
                     "\"compute\",\"memory\"),\"\")");
    live_put_formula(sheet, "peak_pct", nothing,
                     "IF(ISNUMBER([achieved_tflops]),100*[achieved_tflops]/[tflops],\"\")");
    live_put_formula(sheet, "roof_pct", nothing,
                     "IF(COUNT([achieved_tflops],[attainable_tflops])=2,100*[achieved_tflops]/"
                     "[attainable_tflops],\"\")");
    live_put_formula(
        sheet, "likely_cause", nothing,
        "IF(MAX([peak_pct]:[roof_pct])>100,\"ask 'gpucalc roofline --achieved'\",\"\")");
}

/* A GPU whose memory is not known has its rows too, which fill once that is typed. */
static void put_roof(workbook_job *job, size_t index, const gc_peaks *peaks, const gc_peak *peak)
{
    const gc_gpu *gpu = job->gpus.items[index];
    live_sheet *sheet = workbook_next_row(job, SHEET_ROOFLINE, index);
    gc_roofline roofline;
    gc_error unknown;
    const bool is_known = gc_roofline_of(gpu, peak, GC_LEVEL_DRAM, &roofline, &unknown) == GC_OK;
    live_put_formula(sheet, "gpu", cell_text(gc_gpu_title(gpu)), "%s",
                     gc_gpu_knows(gpu, GC_FIELD_SYSTEM) ? "{system}" : "{gpu}");
    put_faster_peak(sheet, gpu, peaks, peak);
    live_put(sheet, "level", cell_text("dram"));
    live_put_formula(sheet, "bandwidth_gb_s", cell_real(roofline.bandwidth_gb_s),
                     "{bandwidth_gb_s}");
    live_put_formula(sheet, "ridge_flop_per_byte",
                     cell_real(is_known ? roofline.ridge_flop_per_byte : NAN),
                     "IF(ISNUMBER([bandwidth_gb_s]),[tflops]*1000/[bandwidth_gb_s],\"\")");
    put_kernel_cells(sheet);
    if (is_known)
        workbook_put_evidence(job, sheet, roofline.evidence,
                              "AND(ROUND([tflops]/%.15G,9)=1,ROUND(N([bandwidth_gb_s])/%.15G,9)=1)",
                              peak->tflops, roofline.bandwidth_gb_s);
    else
        live_put(sheet, "evidence", cell_text(gc_grade_name(GC_GRADE_UNVERIFIED)));
}

void workbook_fill_rates(workbook_job *job)
{
    for (size_t index = 0; index < job->gpus.count; index++) {
        gc_peaks peaks;
        gc_peaks_of(job->gpus.items[index], &peaks);
        for (size_t i = 0; i < peaks.count; i++) {
            const gc_peak *peak = &peaks.items[i];
            put_peak(job, index, peak);
            if (peak == gc_peaks_find(&peaks, (gc_path_query){.path.dtype = peak->path.dtype}))
                put_roof(job, index, &peaks, peak);
        }
    }
    live_restrict(&job->sheets[SHEET_ROOFLINE], "intensity", GC_SMALLEST_PRIMITIVE,
                  GC_LARGEST_PRIMITIVE, false);
    live_restrict(&job->sheets[SHEET_ROOFLINE], "achieved_tflops", GC_SMALLEST_PRIMITIVE,
                  GC_LARGEST_PRIMITIVE, false);
}
