#include "roof/peak.h"

#include "base/name.h"
#include "base/units.h"

static const char *const engine_names[GC_ENGINE_COUNT] = {"vector", "tensor"};

const char *gc_engine_name(gc_engine engine)
{
    return engine_names[engine];
}

gc_status gc_engine_parse(const char *name, gc_engine *engine, gc_error *error)
{
    size_t index = GC_ENGINE_TENSOR;
    if (!gc_name_equal(name, "matrix"))
        GC_TRY(gc_name_choose("engine", name, engine_names, GC_ENGINE_COUNT, &index, error));
    *engine = (gc_engine)index;
    return GC_OK;
}

static double factor_of(const gc_gpu *gpu, gc_field field, gc_inputs *inputs)
{
    return gc_gpu_knows(gpu, field) ? gc_gpu_use(gpu, field, inputs) : 1;
}

/* `tensor` is NULL for the vector engine. */
static void add_peak(const gc_gpu *gpu, gc_path path, gc_input rate, const gc_tensor_rate *tensor,
                     gc_peaks *peaks)
{
    if (!rate.provenance || peaks->count == GC_MOST_PEAKS)
        return;
    gc_peak *peak = &peaks->items[peaks->count++];
    *peak = (gc_peak){.path = path,
                      .mac_per_clock = rate.value,
                      .note = tensor ? tensor->note : "",
                      .tensor = tensor};
    gc_inputs *inputs = &peak->inputs;
    const double sms = gc_gpu_use(gpu, GC_FIELD_SMS, inputs);
    const double subcores = gc_gpu_use(gpu, GC_FIELD_SUBCORES, inputs);

    if (path.dtype == GC_FP64 && gc_gpu_number(gpu, GC_FIELD_FP64_MAC_CAP) < rate.value)
        peak->mac_per_clock = gc_gpu_use(gpu, GC_FIELD_FP64_MAC_CAP, inputs);
    else
        gc_inputs_add(inputs, rate);
    if (tensor && path.dtype != GC_FP64)
        peak->mac_per_clock *= factor_of(gpu, GC_FIELD_TENSOR_FACTOR, inputs);
    if (tensor && tensor->fp32_acc_limited)
        peak->mac_per_clock *= factor_of(gpu, GC_FIELD_FP32_ACC_FACTOR, inputs);

    const bool at_boost = !tensor || tensor->at_boost_clock;
    peak->clock_mhz =
        gc_gpu_use(gpu, at_boost ? GC_FIELD_BOOST_MHZ : gc_gpu_tensor_clock(gpu), inputs);
    peak->tflops = sms * subcores * peak->mac_per_clock * GC_FLOP_PER_MAC * peak->clock_mhz /
                   (GC_TERA / GC_MEGA);
    peak->evidence = gc_inputs_grade(inputs);
}

gc_field gc_lanes_field(gc_dtype dtype)
{
    switch (dtype) {
    case GC_FP64:
        return GC_FIELD_FP64_LANES;
    case GC_FP32:
        return GC_FIELD_FP32_LANES;
    case GC_FP16:
        return GC_FIELD_FP16_LANES;
    case GC_BF16:
        return GC_FIELD_BF16_LANES;
    case GC_INT32:
        return GC_FIELD_INT32_LANES;
    default:
        return GC_FIELD_COUNT;
    }
}

static void add_vector_peak(const gc_gpu *gpu, gc_dtype dtype, gc_peaks *peaks)
{
    const gc_field field = gc_lanes_field(dtype);
    if (field == GC_FIELD_COUNT)
        return;
    const gc_value *lanes = gc_gpu_value(gpu, field);
    const gc_input rate = {gc_field_describe(field)->name, lanes->number, lanes->provenance};
    add_peak(gpu, (gc_path){dtype, GC_ENGINE_VECTOR, dtype, false}, rate, NULL, peaks);
}

static void add_tensor_peaks(const gc_gpu *gpu, gc_dtype dtype, gc_peaks *peaks)
{
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next) {
        if (rate->dtype != dtype)
            continue;
        gc_path path = {dtype, GC_ENGINE_TENSOR, rate->accumulator, false};
        add_peak(gpu, path, (gc_input){"mac_per_clock", rate->dense.number, rate->dense.provenance},
                 rate, peaks);
        path.sparse = true;
        add_peak(gpu, path,
                 (gc_input){"sparse_mac_per_clock", rate->sparse.number, rate->sparse.provenance},
                 rate, peaks);
    }
}

bool gc_path_matches(gc_path path, gc_path_query query)
{
    return path.dtype == query.path.dtype && path.sparse == query.path.sparse &&
           (!query.has_engine || path.engine == query.path.engine) &&
           (!query.has_accumulator || path.accumulator == query.path.accumulator);
}

const gc_peak *gc_peaks_find(const gc_peaks *peaks, gc_path_query query)
{
    const gc_peak *widest[GC_ENGINE_COUNT] = {NULL};
    for (size_t i = 0; i < peaks->count; i++) {
        const gc_peak *peak = &peaks->items[i];
        const gc_peak **best = &widest[peak->path.engine];
        if (gc_path_matches(peak->path, query) &&
            (!*best ||
             gc_dtype_bits(peak->path.accumulator) > gc_dtype_bits((*best)->path.accumulator)))
            *best = peak;
    }
    const gc_peak *vector = widest[GC_ENGINE_VECTOR];
    const gc_peak *tensor = widest[GC_ENGINE_TENSOR];
    return !tensor || (vector && vector->tflops >= tensor->tflops) ? vector : tensor;
}

void gc_peaks_of(const gc_gpu *gpu, gc_peaks *peaks)
{
    peaks->count = 0;
    for (gc_dtype dtype = 0; dtype < GC_DTYPE_COUNT; dtype++) {
        const size_t first = peaks->count;
        add_tensor_peaks(gpu, dtype, peaks);
        add_vector_peak(gpu, dtype, peaks);
        const gc_peak *meant = gc_peaks_find(peaks, (gc_path_query){.path.dtype = dtype});
        if (!meant)
            continue;
        const gc_peak moved = *meant;
        for (size_t at = (size_t)(meant - peaks->items); at > first; at--)
            peaks->items[at] = peaks->items[at - 1];
        peaks->items[first] = moved;
    }
}

static gc_status fail_without_type(const gc_gpu *gpu, const gc_peaks *peaks, gc_dtype dtype,
                                   gc_error *error)
{
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next)
        if (rate->dtype == dtype)
            return GC_FAIL(error, GC_ERR_UNKNOWN, "%s can compute in %s, but no rate is known",
                           gpu->id, gc_dtype_name(dtype));
    gc_error_set(error, "%s has no known %s path; its types are:", gpu->id, gc_dtype_name(dtype));
    for (size_t i = 0; i < peaks->count; i++)
        if (i == 0 || peaks->items[i].path.dtype != peaks->items[i - 1].path.dtype)
            gc_error_append(error, " %s", gc_dtype_name(peaks->items[i].path.dtype));
    return GC_ERR_UNSUPPORTED;
}

static gc_status fail_without_path(const gc_gpu *gpu, const gc_peaks *peaks, gc_path_query query,
                                   gc_error *error)
{
    gc_error_set(error, "%s has no known %s%s%s%s path", gpu->id,
                 query.path.sparse ? "sparse " : "", gc_dtype_name(query.path.dtype),
                 query.has_engine ? " " : "",
                 query.has_engine ? gc_engine_name(query.path.engine) : "");
    if (query.has_accumulator)
        gc_error_append(error, " that accumulates in %s", gc_dtype_name(query.path.accumulator));
    const char *lead = "; it has";
    for (size_t i = 0; i < peaks->count; i++) {
        const gc_path path = peaks->items[i].path;
        if (path.dtype != query.path.dtype || path.sparse)
            continue;
        const gc_path_query sparse = {
            {path.dtype, path.engine, path.accumulator, true}, true, true};
        gc_error_append(error, "%s %s into %s (%s)", lead, gc_engine_name(path.engine),
                        gc_dtype_name(path.accumulator),
                        gc_peaks_find(peaks, sparse) ? "dense or sparse" : "dense");
        lead = ",";
    }
    return GC_ERR_UNSUPPORTED;
}

gc_status gc_peak_select(const gc_gpu *gpu, gc_path_query query, gc_peak *peak, gc_error *error)
{
    gc_peaks peaks;
    gc_peaks_of(gpu, &peaks);
    const gc_peak *found = gc_peaks_find(&peaks, query);
    if (found) {
        *peak = *found;
        return GC_OK;
    }
    if (gc_peaks_find(&peaks, (gc_path_query){.path.dtype = query.path.dtype}))
        return fail_without_path(gpu, &peaks, query, error);
    return fail_without_type(gpu, &peaks, query.path.dtype, error);
}
