#include "workload/llm/step.h"

#include "base/units.h"

#include <math.h>

enum {
    CHUNK_TOKENS = 65536, /* engines cut a longer prefill into pieces */
    LARGEST_SEARCHED_BATCH = 1 << 24,
    TRAINING_PASSES = 3, /* the backward pass is twice the forward one */
    ALL_REDUCES_PER_LAYER = 2,
    STEPS_BEFORE = 4, /* whose math has drawn power already */
};

typedef struct {
    const gc_llm_server *server;
    const gc_llm_hardware *hardware;
    const gc_llm *model;
    double busy_us;
    gc_llm_pass pass;
    bool predicts;
    double activation_bytes;
    double bytes_per_us; /* that the SMs can draw */
    gc_llm_step *step;
} stepper;

static void add_operator(const stepper *walk, gc_llm_operator added)
{
    walk->step->operators[walk->step->operator_count++] = added;
    walk->step->predicted_us += added.layers * added.time_us;
}

/* In a graph, weights and cache come cold from DRAM, and each kernel follows a short gap. */
static double op_us(const stepper *walk, const gc_pipe *pipe, gc_op op)
{
    const gc_conditions conditions = {&pipe->machine, &walk->hardware->tuning.constants,
                                      GC_TIMING_KERNEL, walk->busy_us};
    gc_op_time time;
    gc_op_predict(&op, &conditions, &time);
    return time.time_us +
           (op.kind == GC_OP_COLLECTIVE ? 0 : gc_chip_constant_of(&conditions, GC_K_GAP_US));
}

static double product_us(const stepper *walk, const gc_pipe *pipe, const gc_llm_matrix *matrix,
                         double rows)
{
    const double chunks = ceil(rows / CHUNK_TOKENS);
    gc_gemm_shape shape = {1,
                           (int64_t)ceil(rows / chunks),
                           (int64_t)matrix->outputs,
                           (int64_t)matrix->inputs,
                           GC_LAYOUT_NT,
                           .b_format = gc_llm_format_of(&walk->hardware->types, matrix)};
    /* Engines pad a vocabulary rather than fall back to slow kernels. */
    if (matrix->role >= GC_MATRIX_ROUTER)
        shape.n += -shape.n & 7;
    return chunks * op_us(walk, pipe, (gc_op){GC_OP_GEMM, .gemm = shape});
}

/* The layer is one fused operator, whose time is shared out over its matrices by their size. */
static double experts_us(const stepper *walk, const gc_pipe *pipe, const gc_llm_matrix *matrix)
{
    const double *sizes = walk->model->sizes;
    const gc_weight_format wide = gc_weight_format_of(walk->hardware->types.wide);
    const gc_weight_format *format = gc_llm_format_of(&walk->hardware->types, matrix);
    const gc_moe work = {.tokens = walk->step->tokens,
                         .hidden = sizes[GC_LLM_HIDDEN],
                         .expert_size = sizes[GC_LLM_EXPERT_SIZE],
                         .experts = sizes[GC_LLM_EXPERTS],
                         .experts_per_token = sizes[GC_LLM_EXPERTS_PER_TOKEN],
                         .tp = walk->server->shard.tp,
                         .ep = 1,
                         .matrices = 2 + sizes[GC_LLM_GATED],
                         .weights = format ? *format : wide,
                         .routing = GC_ROUTING_UNIFORM};
    return op_us(walk, pipe, (gc_op){GC_OP_MOE, .moe = work}) * matrix->outputs * matrix->inputs /
           (work.matrices * work.hidden * work.expert_size / work.tp);
}

static void add_product(const stepper *walk, const gc_llm_matrix *matrix)
{
    gc_llm_step *step = walk->step;
    const gc_llm_types *types = &walk->hardware->types;
    const gc_pipe *pipe =
        gc_llm_is_quantized(types, matrix) ? &walk->hardware->math : &walk->hardware->wide;
    double rows = step->tokens;
    double copies = 1;
    if (matrix->role == GC_MATRIX_EXPERT) {
        copies = gc_llm_experts_touched(walk->model, step->tokens);
        rows *= walk->model->sizes[GC_LLM_EXPERTS_PER_TOKEN];
    } else if (matrix->role == GC_MATRIX_HEAD && walk->pass.phase != GC_PHASE_TRAIN) {
        rows = walk->pass.batch; /* only each sequence's last token needs logits */
    }
    const double flops = GC_FLOP_PER_MAC * rows * matrix->outputs * matrix->inputs;
    const double bytes = copies * gc_llm_matrix_bytes(types, matrix);
    step->flops += matrix->layers * flops;
    step->bytes += matrix->layers * bytes;
    step->compute_us += matrix->layers * flops / gc_machine_flops_per_us(&pipe->machine);
    if (walk->predicts)
        add_operator(walk,
                     (gc_llm_operator){
                         matrix->name, matrix->layers, flops,
                         bytes + rows * (matrix->outputs + matrix->inputs) * walk->activation_bytes,
                         matrix->role == GC_MATRIX_EXPERT ? experts_us(walk, pipe, matrix)
                                                          : product_us(walk, pipe, matrix, rows)});
}

/* A query sees itself and the `span` - 1 tokens before it. */
static void add_attention(const stepper *walk, const char *name, double layers, double span)
{
    if (layers == 0)
        return;
    const gc_llm_shard *shard = &walk->server->shard;
    const gc_llm_hardware *hardware = walk->hardware;
    const bool decodes = walk->pass.phase == GC_PHASE_DECODE;
    const double pairs = decodes ? span : span * (walk->pass.context - (span - 1) / 2);
    const double flops =
        walk->pass.batch * pairs * (decodes ? shard->decode_pair_flops : shard->prefill_pair_flops);
    const double bytes = walk->pass.batch * span * gc_llm_kv_layer_bytes(shard, &hardware->types);
    const double pair_elements = (decodes ? shard->decode_pair_flops : shard->prefill_pair_flops) /
                                 (GC_FLOP_PER_MAC * shard->heads);
    const bool is_latent = walk->model->sizes[GC_LLM_KV_RANK] > 0;
    /* Prefill expands a latent into keys and values for every head. */
    const double kv_heads = is_latent && !decodes ? shard->heads : shard->kv_heads;
    const gc_attention work = {.batch = walk->pass.batch,
                               .heads = shard->heads,
                               .kv_heads = kv_heads,
                               .q_len = decodes ? 1 : walk->pass.context,
                               .kv_len = walk->pass.context,
                               .head_dim = pair_elements / 2,
                               .value_dim = pair_elements / 2,
                               .key_bytes =
                                   is_latent && !decodes
                                       ? pair_elements * walk->activation_bytes
                                       : gc_llm_kv_layer_bytes(shard, &hardware->types) / kv_heads,
                               .window = span < walk->pass.context ? span : 0,
                               .is_causal = true};
    gc_llm_step *step = walk->step;
    step->flops += layers * flops;
    step->attention_flops += layers * flops;
    step->bytes += layers * bytes;
    step->compute_us += layers * flops /
                        fmax(gc_machine_flops_per_us(&hardware->math.machine),
                             gc_machine_flops_per_us(&hardware->wide.machine));
    if (walk->predicts)
        add_operator(walk, (gc_llm_operator){name, layers, flops, bytes,
                                             op_us(walk, &hardware->wide,
                                                   (gc_op){GC_OP_ATTENTION, .attention = work})});
}

/* Norms, the rotation, the cache write and the activation. */
static void add_small_kernels(const stepper *walk)
{
    const gc_llm_shard *shard = &walk->server->shard;
    const double *sizes = walk->model->sizes;
    const double routed_share = walk->model->expert_layers / sizes[GC_LLM_LAYERS];
    const gc_elementwise_op activation =
        sizes[GC_LLM_GATED] > 0 ? GC_ELEMENTWISE_SWIGLU : GC_ELEMENTWISE_GELU;
    const struct {
        gc_elementwise_op op;
        double count, columns, passes;
    } kernels[] = {
        {GC_ELEMENTWISE_RMS_NORM, sizes[GC_LLM_NORMS], sizes[GC_LLM_HIDDEN], 2},
        {GC_ELEMENTWISE_SCALE, 1, shard->heads * sizes[GC_LLM_HEAD_SIZE] + shard->kv_elements / 2,
         2},
        {GC_ELEMENTWISE_COPY, 1, shard->kv_elements, 2},
        {activation, 1 - routed_share, sizes[GC_LLM_INTERMEDIATE] / shard->tp,
         2 + sizes[GC_LLM_GATED]},
        {activation, routed_share,
         sizes[GC_LLM_SHARED_EXPERTS] * sizes[GC_LLM_SHARED_SIZE] / shard->tp,
         2 + sizes[GC_LLM_GATED]},
    };
    gc_llm_operator all = {"small kernels", sizes[GC_LLM_LAYERS], 0, 0, 0};
    for (size_t i = 0; i < GC_COUNT(kernels); i++) {
        const gc_elementwise work = {kernels[i].op, walk->step->tokens, kernels[i].columns,
                                     walk->activation_bytes};
        if (!(kernels[i].count * work.columns > 0))
            continue;
        all.bytes +=
            kernels[i].count * kernels[i].passes * work.rows * work.columns * work.element_bytes;
        all.time_us += kernels[i].count * op_us(walk, &walk->hardware->wide,
                                                (gc_op){GC_OP_ELEMENTWISE, .elementwise = work});
    }
    add_operator(walk, all);
}

static void add_all_reduces(const stepper *walk)
{
    const gc_link *link = &walk->server->link;
    const double layers = walk->model->sizes[GC_LLM_LAYERS];
    const double bytes = ALL_REDUCES_PER_LAYER * walk->step->tokens *
                         walk->model->sizes[GC_LLM_HIDDEN] * walk->activation_bytes;
    const gc_collective work = {GC_ALL_REDUCE, bytes / ALL_REDUCES_PER_LAYER, true, *link};
    walk->step->link_us = layers * gc_link_us(link, bytes);
    if (walk->predicts)
        add_operator(walk,
                     (gc_llm_operator){"all-reduces", layers, 0, bytes,
                                       ALL_REDUCES_PER_LAYER *
                                           op_us(walk, &walk->hardware->wide,
                                                 (gc_op){GC_OP_COLLECTIVE, .collective = work})});
}

/* To predict, the step must hold its floor. */
static void take_step(const gc_llm_server *server, gc_llm_pass pass, bool predicts,
                      gc_llm_step *step)
{
    const gc_llm_hardware *hardware = server->hardware;
    const gc_llm *model = server->shard.model;
    const stepper walk = {server,
                          hardware,
                          model,
                          predicts ? STEPS_BEFORE * step->compute_us : 0,
                          pass,
                          predicts,
                          (double)gc_dtype_bits(hardware->types.wide) / GC_BITS_PER_BYTE,
                          hardware->wide.machine.dram_bytes_per_us,
                          step};
    *step =
        (gc_llm_step){.tokens = pass.batch * (pass.phase == GC_PHASE_DECODE ? 1 : pass.context)};
    for (size_t i = 0; i < server->shard.matrix_count; i++)
        add_product(&walk, &server->shard.matrices[i]);
    add_attention(&walk, "attention", model->sizes[GC_LLM_LAYERS] - model->windowed_layers,
                  pass.context);
    add_attention(&walk, "window attention", model->windowed_layers,
                  fmin(pass.context, model->sizes[GC_LLM_WINDOW]));
    if (predicts)
        add_small_kernels(&walk);
    if (server->shard.tp > 1)
        add_all_reduces(&walk);
    if (pass.phase == GC_PHASE_TRAIN) {
        step->flops *= TRAINING_PASSES;
        step->attention_flops *= TRAINING_PASSES;
        step->compute_us *= TRAINING_PASSES;
    }
    step->memory_us = step->bytes / (walk.bytes_per_us / hardware->bandwidth_share);
    step->floor_us = fmax(fmax(step->compute_us, step->memory_us), step->link_us);
    step->bound = step->floor_us == step->compute_us  ? GC_LLM_BOUND_COMPUTE
                  : step->floor_us == step->memory_us ? GC_LLM_BOUND_MEMORY
                                                      : GC_LLM_BOUND_LINK;
    step->predicted_us = predicts ? fmax(step->predicted_us, step->floor_us) : NAN;
}

void gc_llm_floor(const gc_llm_server *server, gc_llm_pass pass, gc_llm_step *step)
{
    take_step(server, pass, false, step);
}

void gc_llm_predict(const gc_llm_server *server, gc_llm_pass pass, gc_llm_step *step)
{
    take_step(server, pass, false, step);
    if (pass.phase != GC_PHASE_TRAIN)
        take_step(server, pass, true, step);
}

double gc_llm_compute_bound_batch(const gc_llm_server *server, double context)
{
    int32_t below = 0;
    int32_t reached = LARGEST_SEARCHED_BATCH;
    while (reached - below > 1) {
        const int32_t batch = (below + reached) / 2;
        gc_llm_step step;
        gc_llm_floor(server, (gc_llm_pass){GC_PHASE_DECODE, batch, context}, &step);
        *(step.compute_us >= step.memory_us ? &reached : &below) = batch;
    }
    return reached < LARGEST_SEARCHED_BATCH ? (double)reached : NAN;
}
