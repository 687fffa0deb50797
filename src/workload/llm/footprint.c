#include "workload/llm/footprint.h"

#include "base/units.h"

#include <math.h>

static double wide_bytes(const gc_llm_types *types)
{
    return (double)gc_dtype_bits(types->wide) / GC_BITS_PER_BYTE;
}

const gc_weight_format *gc_llm_format_of(const gc_llm_types *types, const gc_llm_matrix *matrix)
{
    if (matrix->role >= GC_MATRIX_ROUTER)
        return NULL;
    if (!types->storage)
        return matrix->role == GC_MATRIX_ATTENTION && types->keeps_attention ? NULL
                                                                             : &types->weights;
    const gc_module_storage *largest =
        &types->storage[matrix->module + (matrix->parts[1] > matrix->parts[0])];
    return largest->wide_share < 0.5 ? &largest->format : NULL;
}

bool gc_llm_is_quantized(const gc_llm_types *types, const gc_llm_matrix *matrix)
{
    return gc_llm_format_of(types, matrix) != NULL;
}

static double stored_row_bytes(const gc_llm_types *types, const gc_llm_matrix *matrix)
{
    double bytes = 0;
    double whole = 0;
    for (size_t i = 0; i < GC_COUNT(matrix->parts); i++) {
        if (!(matrix->parts[i] > 0))
            continue;
        const gc_module_storage *storage = &types->storage[matrix->module + i];
        bytes +=
            matrix->parts[i] *
            (matrix->inputs * (storage->weight_bytes + storage->wide_share * wide_bytes(types)) +
             storage->row_bytes);
        whole += matrix->parts[i];
    }
    return bytes / whole;
}

double gc_llm_matrix_bytes(const gc_llm_types *types, const gc_llm_matrix *matrix)
{
    if (types->storage && matrix->role < GC_MATRIX_ROUTER)
        return matrix->outputs *
               (stored_row_bytes(types, matrix) + matrix->has_bias * wide_bytes(types));
    const double each = gc_llm_is_quantized(types, matrix)
                            ? gc_weight_format_bytes(types->weights, matrix->inputs)
                            : wide_bytes(types);
    return matrix->outputs * (matrix->inputs * each + matrix->has_bias * wide_bytes(types));
}

double gc_llm_weight_bytes(const gc_llm_shard *shard, const gc_llm_types *types)
{
    double bytes = (shard->lookup_parameters + shard->vector_parameters) * wide_bytes(types);
    for (size_t i = 0; i < shard->matrix_count; i++) {
        const gc_llm_matrix *matrix = &shard->matrices[i];
        bytes += matrix->layers *
                 (matrix->role == GC_MATRIX_EXPERT ? shard->model->sizes[GC_LLM_EXPERTS] : 1) *
                 gc_llm_matrix_bytes(types, matrix);
    }
    return round(bytes);
}

/* An 8-bit cache has one scale for a whole layer; narrower ones keep their groups. */
double gc_llm_kv_layer_bytes(const gc_llm_shard *shard, const gc_llm_types *types)
{
    gc_weight_format format = types->kv;
    if (gc_dtype_bits(format.dtype) >= GC_BITS_PER_BYTE &&
        (format.group == 0 || format.group > shard->kv_elements))
        format.scale_bits = 0;
    return shard->kv_elements * gc_weight_format_bytes(format, shard->kv_elements);
}

static double capped_layers(const gc_llm_shard *shard, const gc_llm_types *types)
{
    return types->reserves_full_kv ? 0 : shard->model->windowed_layers;
}

double gc_llm_kv_bytes(const gc_llm_shard *shard, const gc_llm_types *types, double context)
{
    const double *sizes = shard->model->sizes;
    const double capped = capped_layers(shard, types);
    return gc_llm_kv_layer_bytes(shard, types) * ((sizes[GC_LLM_LAYERS] - capped) * context +
                                                  capped * fmin(context, sizes[GC_LLM_WINDOW]));
}

double gc_llm_longest_context(const gc_llm_shard *shard, const gc_llm_types *types, double bytes)
{
    const double *sizes = shard->model->sizes;
    const double capped = capped_layers(shard, types);
    const double entries = fmax(0, bytes) / gc_llm_kv_layer_bytes(shard, types);
    if (capped == 0 || entries < sizes[GC_LLM_LAYERS] * sizes[GC_LLM_WINDOW])
        return floor(entries / sizes[GC_LLM_LAYERS]);
    if (capped == sizes[GC_LLM_LAYERS])
        return INFINITY;
    return floor((entries - capped * sizes[GC_LLM_WINDOW]) / (sizes[GC_LLM_LAYERS] - capped));
}

double gc_llm_kv_token_bytes(const gc_llm_shard *shard, const gc_llm_types *types)
{
    return shard->model->sizes[GC_LLM_LAYERS] * gc_llm_kv_layer_bytes(shard, types);
}

gc_llm_types gc_llm_types_of(const gc_checkpoint *checkpoint, bool keeps_weights,
                             const gc_weight_format *math)
{
    const bool keeps = keeps_weights && checkpoint->is_quantized;
    const gc_weight_format usual =
        keeps && checkpoint->narrow_math ? checkpoint->format : gc_weight_format_of(GC_BF16);
    math = math ? math : &usual;
    const gc_dtype wide = gc_dtype_bits(math->dtype) >= 16 ? math->dtype : GC_BF16;
    const bool narrows = gc_dtype_bits(math->dtype) < gc_dtype_bits(checkpoint->format.dtype);
    return (gc_llm_types){
        math->dtype,
        wide,
        keeps && !narrows ? checkpoint->format : *math,
        gc_weight_format_of(checkpoint->fp8_cache ? GC_FP8 : wide),
        .storage = keeps && !narrows && checkpoint->has_storage ? checkpoint->storage : NULL,
        .keeps_attention = keeps && checkpoint->keeps_attention};
}
