#include "workload/llm/shard.h"

#include "base/units.h"
#include "op/moe.h"

#include <math.h>

static void add_matrix(gc_llm_shard *shard, gc_llm_matrix matrix)
{
    if (matrix.layers > 0 && matrix.outputs > 0 && matrix.inputs > 0)
        shard->matrices[shard->matrix_count++] = matrix;
}

static void add_attention(gc_llm_shard *shard)
{
    const double *sizes = shard->model->sizes;
    const double layers = sizes[GC_LLM_LAYERS];
    const double head_size = sizes[GC_LLM_HEAD_SIZE];
    const double queries = shard->heads * head_size;
    shard->kv_heads = ceil(sizes[GC_LLM_KV_HEADS] / shard->tp);
    shard->kv_elements = 2 * shard->kv_heads * head_size;
    shard->prefill_pair_flops = shard->decode_pair_flops = 2 * GC_FLOP_PER_MAC * queries;
    add_matrix(shard, (gc_llm_matrix){"qkv",
                                      GC_MATRIX_ATTENTION,
                                      layers,
                                      queries + shard->kv_elements,
                                      sizes[GC_LLM_HIDDEN],
                                      sizes[GC_LLM_QKV_BIAS] > 0,
                                      GC_MODULE_Q,
                                      {queries, shard->kv_elements / 2, shard->kv_elements / 2}});
    add_matrix(shard, (gc_llm_matrix){"out",
                                      GC_MATRIX_ATTENTION,
                                      layers,
                                      sizes[GC_LLM_HIDDEN],
                                      queries,
                                      sizes[GC_LLM_OUT_BIAS] > 0,
                                      GC_MODULE_OUT,
                                      {1}});
    shard->vector_parameters +=
        layers * (sizes[GC_LLM_QK_NORM] * 2 * head_size +
                  sizes[GC_LLM_WIDE_QK_NORM] * (queries + shard->kv_elements / 2) +
                  sizes[GC_LLM_SINKS] * shard->heads);
}

/* One latent serves all heads, so every GPU keeps the whole cache. Decode works on it directly. */
static void add_latent_attention(gc_llm_shard *shard)
{
    const double *sizes = shard->model->sizes;
    const double layers = sizes[GC_LLM_LAYERS];
    const double hidden = sizes[GC_LLM_HIDDEN];
    const double q_rank = sizes[GC_LLM_Q_RANK];
    const double query_size = sizes[GC_LLM_NOPE_SIZE] + sizes[GC_LLM_ROPE_SIZE];
    shard->kv_heads = 1;
    shard->kv_elements = sizes[GC_LLM_KV_RANK] + sizes[GC_LLM_ROPE_SIZE];
    shard->prefill_pair_flops =
        GC_FLOP_PER_MAC * shard->heads * (query_size + sizes[GC_LLM_VALUE_SIZE]);
    shard->decode_pair_flops =
        GC_FLOP_PER_MAC * shard->heads * (shard->kv_elements + sizes[GC_LLM_KV_RANK]);
    add_matrix(shard, (gc_llm_matrix){"latents",
                                      GC_MATRIX_ATTENTION,
                                      layers,
                                      q_rank + shard->kv_elements,
                                      hidden,
                                      sizes[GC_LLM_QKV_BIAS] > 0,
                                      GC_MODULE_Q_LATENT,
                                      {q_rank, shard->kv_elements}});
    add_matrix(shard, (gc_llm_matrix){"q up",
                                      GC_MATRIX_ATTENTION,
                                      layers,
                                      shard->heads * query_size,
                                      q_rank > 0 ? q_rank : hidden,
                                      false,
                                      GC_MODULE_Q_UP,
                                      {1}});
    add_matrix(shard,
               (gc_llm_matrix){"kv up",
                               GC_MATRIX_ATTENTION,
                               layers,
                               shard->heads * (sizes[GC_LLM_NOPE_SIZE] + sizes[GC_LLM_VALUE_SIZE]),
                               sizes[GC_LLM_KV_RANK],
                               false,
                               GC_MODULE_KV_UP,
                               {1}});
    add_matrix(shard, (gc_llm_matrix){"out",
                                      GC_MATRIX_ATTENTION,
                                      layers,
                                      hidden,
                                      shard->heads * sizes[GC_LLM_VALUE_SIZE],
                                      sizes[GC_LLM_OUT_BIAS] > 0,
                                      GC_MODULE_OUT,
                                      {1}});
    shard->vector_parameters += layers * (q_rank + sizes[GC_LLM_KV_RANK]);
}

static void add_mlp(gc_llm_shard *shard, const char *up, const char *down, gc_module gate,
                    double layers, double width)
{
    const gc_matrix_role role = gate == GC_MODULE_EXPERT_GATE ? GC_MATRIX_EXPERT : GC_MATRIX_MLP;
    const double *sizes = shard->model->sizes;
    const double own_width = ceil(width / shard->tp);
    const bool has_bias = sizes[GC_LLM_MLP_BIAS] > 0;
    add_matrix(shard, (gc_llm_matrix){up,
                                      role,
                                      layers,
                                      own_width * (1 + sizes[GC_LLM_GATED]),
                                      sizes[GC_LLM_HIDDEN],
                                      has_bias,
                                      gate,
                                      {sizes[GC_LLM_GATED], 1}});
    add_matrix(shard,
               (gc_llm_matrix){
                   down, role, layers, sizes[GC_LLM_HIDDEN], own_width, has_bias, gate + 2, {1}});
}

gc_status gc_llm_shard_of(const gc_llm *model, double tp, gc_llm_shard *shard, gc_error *error)
{
    const double *sizes = model->sizes;
    const double hidden = sizes[GC_LLM_HIDDEN];
    const double expert_layers = model->expert_layers;
    if (fmod(sizes[GC_LLM_HEADS], tp) != 0)
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "the %.0f attention heads of %s cannot be shared out among %.0f GPUs",
                       sizes[GC_LLM_HEADS], model->name, tp);
    *shard = (gc_llm_shard){.model = model, .tp = tp, .heads = sizes[GC_LLM_HEADS] / tp};
    if (sizes[GC_LLM_KV_RANK] > 0)
        add_latent_attention(shard);
    else
        add_attention(shard);
    add_mlp(shard, "mlp up", "mlp down", GC_MODULE_MLP_GATE, sizes[GC_LLM_LAYERS] - expert_layers,
            sizes[GC_LLM_INTERMEDIATE]);
    add_matrix(shard,
               (gc_llm_matrix){"router", GC_MATRIX_ROUTER, expert_layers, sizes[GC_LLM_EXPERTS],
                               hidden, .has_bias = sizes[GC_LLM_ROUTER_BIAS] > 0});
    add_mlp(shard, "experts up", "experts down", GC_MODULE_EXPERT_GATE, expert_layers,
            sizes[GC_LLM_EXPERT_SIZE]);
    add_mlp(shard, "shared up", "shared down", GC_MODULE_SHARED_GATE, expert_layers,
            sizes[GC_LLM_SHARED_EXPERTS] * sizes[GC_LLM_SHARED_SIZE]);
    const double words = ceil(sizes[GC_LLM_VOCABULARY] / tp);
    add_matrix(shard, (gc_llm_matrix){"logits", GC_MATRIX_HEAD, !model->lacks_head, words, hidden,
                                      .has_bias = sizes[GC_LLM_HEAD_BIAS] > 0});
    shard->lookup_parameters = ((model->lacks_head ? 1 : 1 - sizes[GC_LLM_TIED]) * words +
                                sizes[GC_LLM_LEARNED_POSITIONS]) *
                               hidden;
    shard->vector_parameters +=
        hidden * ((sizes[GC_LLM_LAYERS] * sizes[GC_LLM_NORMS] + 1) * (1 + sizes[GC_LLM_NORM_BIAS]) +
                  expert_layers * sizes[GC_LLM_SHARED_GATE]);
    if (gc_llm_shard_parameters(shard, sizes[GC_LLM_EXPERTS]) > 1e15 ||
        shard->decode_pair_flops > 1e9 || shard->prefill_pair_flops > 1e9)
        return GC_FAIL(
            error, GC_ERR_LIMIT,
            "%s is past the limit of 10^15 parameters, or of 10^8 elements in a layer's queries",
            model->name);
    return GC_OK;
}

double gc_llm_shard_parameters(const gc_llm_shard *shard, double experts)
{
    double parameters = shard->lookup_parameters + shard->vector_parameters;
    for (size_t i = 0; i < shard->matrix_count; i++) {
        const gc_llm_matrix *matrix = &shard->matrices[i];
        parameters += matrix->layers * (matrix->role == GC_MATRIX_EXPERT ? experts : 1) *
                      matrix->outputs * (matrix->inputs + matrix->has_bias);
    }
    return parameters;
}

double gc_llm_experts_touched(const gc_llm *model, double tokens)
{
    const double experts = model->sizes[GC_LLM_EXPERTS];
    return experts > 0
               ? gc_moe_experts_reached(experts, model->sizes[GC_LLM_EXPERTS_PER_TOKEN], tokens)
               : 0;
}
