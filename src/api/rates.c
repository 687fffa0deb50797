/* Peaks, rooflines and GEMM times. */
#include "api/call.h"

#include "op/gemm/answer.h"

typedef struct {
    const gpucalc_db *db;
    const char *gpu_name, *dtype, *options;
    gpucalc_result *result;
    const gc_gpu *gpu;
    gc_roofline roofline;
} rate_question;

static gc_status read_query(const rate_question *asked, gc_path_query *query)
{
    gpucalc_result *result = asked->result;
    const char *engine = api_take(result, "engine");
    const char *accumulator = api_take(result, "acc");
    *query = (gc_path_query){.has_engine = engine, .has_accumulator = accumulator};
    GC_TRY(gc_dtype_parse(asked->dtype, &query->path.dtype, &result->error));
    if (engine)
        GC_TRY(gc_engine_parse(engine, &query->path.engine, &result->error));
    if (accumulator)
        GC_TRY(gc_dtype_parse(accumulator, &query->path.accumulator, &result->error));
    return api_take_flag(result, "sparse", &query->path.sparse);
}

static gc_status find_peak(rate_question *asked)
{
    gpucalc_result *result = asked->result;
    gc_peak *peak = &asked->roofline.peak;
    gc_path_query query;
    GC_TRY(api_begin(result, asked->db && asked->gpu_name && asked->dtype, asked->options));
    GC_TRY(api_find_gpu(asked->db, asked->gpu_name, false, result, &asked->gpu));
    GC_TRY(read_query(asked, &query));
    GC_TRY(gc_peak_select(asked->gpu, query, peak, &result->error));
    api_put_text(result, "dtype", gc_dtype_name(peak->path.dtype));
    api_put_text(result, "engine", gc_engine_name(peak->path.engine));
    api_put_text(result, "accumulator", gc_dtype_name(peak->path.accumulator));
    api_put(result, "sparse", cell_flag(peak->path.sparse));
    api_put_number(result, "clock_mhz", peak->clock_mhz);
    api_put_number(result, "tflops", peak->tflops);
    return GC_OK;
}

gpucalc_status gpucalc_peak(const gpucalc_db *db, const char *gpu, const char *dtype,
                            const char *options, gpucalc_result *result)
{
    rate_question asked = {db, gpu, dtype, options, .result = result};
    const gc_status status = find_peak(&asked);
    if (status == GC_OK)
        api_put_text(result, "evidence", gc_grade_name(asked.roofline.peak.evidence));
    return api_end(result, status);
}

static gc_status find_roof(rate_question *asked, gc_level level)
{
    const gc_peak peak = asked->roofline.peak;
    GC_TRY(gc_roofline_of(asked->gpu, &peak, level, &asked->roofline, &asked->result->error));
    api_put_number(asked->result, "bandwidth_gb_s", asked->roofline.bandwidth_gb_s);
    api_put_number(asked->result, "ridge_flop_per_byte", asked->roofline.ridge_flop_per_byte);
    api_put_text(asked->result, "evidence", gc_grade_name(asked->roofline.evidence));
    return GC_OK;
}

static gc_status answer_roofline(rate_question *asked, double flop_per_byte)
{
    gpucalc_result *result = asked->result;
    GC_TRY(find_peak(asked));
    const char *name = api_take(result, "level");
    gc_level level = GC_LEVEL_DRAM;
    if (name)
        GC_TRY(gc_level_parse(name, &level, &result->error));
    if (!(flop_per_byte >= 0))
        return GC_FAIL(&result->error, GC_ERR_INPUT, "the intensity must be 0, for none, or more");
    GC_TRY(find_roof(asked, level));
    if (flop_per_byte > 0) {
        api_put_number(result, "attainable_tflops",
                       gc_roofline_attainable_tflops(&asked->roofline, flop_per_byte));
        api_put_text(result, "bound",
                     gc_bound_name(gc_roofline_bound(&asked->roofline, flop_per_byte)));
    }
    return GC_OK;
}

gpucalc_status gpucalc_roofline(const gpucalc_db *db, const char *gpu, const char *dtype,
                                double flop_per_byte, const char *options, gpucalc_result *result)
{
    return api_end(result,
                   answer_roofline(&(rate_question){db, gpu, dtype, options, .result = result},
                                   flop_per_byte));
}

static void put_gemm(gpucalc_result *result, const gc_gemm_answer *answer)
{
    api_put_number(result, "intensity", answer->floor.flop_per_byte);
    api_put_text(result, "bound", gc_bound_name(answer->floor.bound));
    api_put_number(result, "floor_us", answer->floor.floor_us);
    api_put_text(result, "misaligned",
                 gc_gemm_misaligned_names(&answer->shape, answer->target->machine.path.dtype));
    api_put(result, "tile_m", cell_whole(answer->waves.tile.m));
    api_put(result, "tile_n", cell_whole(answer->waves.tile.n));
    api_put(result, "tiles", cell_whole(answer->waves.tiles));
    api_put(result, "waves", cell_whole(answer->waves.waves));
    api_put_number(result, "tile_efficiency_pct", 100 * answer->waves.tile_efficiency);
    api_put_number(result, "wave_efficiency_pct", 100 * answer->waves.wave_efficiency);
    api_put_number(result, "predicted_us", answer->prediction.time_us);
    api_put_number(result, "error_band_pct", answer->error_band_pct);
    api_put_text(result, "basis", answer->basis);
}

static gc_status answer_gemm(rate_question *asked, gc_gemm_shape shape)
{
    gpucalc_result *result = asked->result;
    gc_error *error = &result->error;
    GC_TRY(find_peak(asked));
    GC_TRY(find_roof(asked, GC_LEVEL_DRAM));
    const char *layout = api_take(result, "layout");
    const char *method = api_take(result, "timing");
    gc_timing timing;
    gc_target target;
    gc_gemm_answer answer;
    GC_TRY(gc_layout_parse(layout ? layout : "nt", &shape.layout, error));
    GC_TRY(gc_timing_parse(method ? method : "kernel", &timing, error));
    GC_TRY(api_take_whole(result, "batch", 1, GC_LARGEST_GEMM_SIZE, &shape.batch));
    GC_TRY(gc_target_of(asked->gpu, &asked->roofline.peak, &asked->db->calibration, timing, &target,
                        error));
    GC_TRY(
        gc_gemm_answer_of(&target, shape, (gc_gemm_choices){.blocks_per_sm = 1}, &answer, error));
    put_gemm(result, &answer);
    return GC_OK;
}

gpucalc_status gpucalc_gemm(const gpucalc_db *db, const char *gpu, const char *dtype, int64_t m,
                            int64_t n, int64_t k, const char *options, gpucalc_result *result)
{
    return api_end(result, answer_gemm(&(rate_question){db, gpu, dtype, options, .result = result},
                                       (gc_gemm_shape){1, m, n, k, .layout = GC_LAYOUT_NT}));
}
