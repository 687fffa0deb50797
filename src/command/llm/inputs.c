/* The llm command's words and options. */
#include "command/llm/llm.h"

#include "base/name.h"
#include "base/units.h"

enum { DEFAULT_CONTEXT = 4096, LONGEST_CONTEXT = 100000000, DEFAULT_RESERVE_PCT = 10 };

static gc_status read_format(const cmd_call *call, cmd_option option, gc_weight_format *format,
                             gc_error *error)
{
    const char *name = cmd_value(call, option);
    if (!name || gc_weight_format_parse(name, format, error) == GC_OK)
        return GC_OK;
    gc_error_prepend(error, "--%s: ", cmd_option_describe(option)->name);
    return GC_ERR_INPUT;
}

/* `math` is NULL without --dtype. */
static gc_status add_types(llm_job *job, const gc_weight_format *math, gc_error *error)
{
    const cmd_call *call = job->call;
    if (job->type_count == LLM_MOST_TYPES)
        return GC_FAIL(error, GC_ERR_LIMIT, "--dtype takes at most %d types", LLM_MOST_TYPES);
    gc_llm_types *types = &job->types[job->type_count++];
    *types = gc_llm_types_of(&job->model.checkpoint,
                             !cmd_value(call, OPTION_WEIGHT_DTYPE) && !job->phases[GC_PHASE_TRAIN],
                             math);
    types->reserves_full_kv = cmd_value(call, OPTION_FULL_KV) != NULL;
    GC_TRY(read_format(call, OPTION_WEIGHT_DTYPE, &types->weights, error));
    if (!math && gc_dtype_bits(types->weights.dtype) >= 16)
        types->math = types->wide = types->weights.dtype;
    return read_format(call, OPTION_KV_DTYPE, &types->kv, error);
}

static gc_status read_types(llm_job *job, gc_error *error)
{
    if (!cmd_value(job->call, OPTION_DTYPE))
        return add_types(job, NULL, error);
    char *rest = gc_arena_copy(&job->call->arena, cmd_value(job->call, OPTION_DTYPE));
    GC_NEED_MEMORY(rest, error);
    while (rest) {
        gc_weight_format math;
        GC_TRY_AT(gc_weight_format_parse(strsep(&rest, ","), &math, error), error, "--dtype: ");
        GC_TRY(add_types(job, &math, error));
    }
    return GC_OK;
}

static gc_status read_axis(llm_job *job, llm_axis axis, cmd_option option, double largest,
                           gc_error *error)
{
    const char *text = cmd_value(job->call, option);
    double *size = llm_request_size(&job->request, axis);
    if (!text)
        return GC_OK;
    if (axis != LLM_AXIS_CONTEXT &&
        (gc_name_equal(text, "auto") || (axis == LLM_AXIS_BATCH && gc_name_equal(text, "max")))) {
        *size = GC_LLM_CHOOSE;
        return GC_OK;
    }
    GC_TRY(cmd_sweep_option(job->call, option, axis == LLM_AXIS_CONTEXT ? CMD_COUNT : CMD_WHOLE,
                            largest, &job->sweeps[axis], error));
    *size = cmd_sweep_value(&job->sweeps[axis], 0);
    return GC_OK;
}

static gc_status read_reserve(llm_job *job, gc_error *error)
{
    const char *text = cmd_value(job->call, OPTION_RESERVE);
    if (!text)
        return GC_OK;
    const size_t size = strspn(text, "0123456789.");
    const bool is_share = strcmp(text + size, "%") == 0;
    const char *digits = gc_arena_copy_span(&job->call->arena, text, size);
    double amount = 0;
    if (!digits || !(is_share || gc_name_equal(text + size, "GiB") || strcmp(text, "0") == 0))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--reserve takes a share or a size, such as 5%% or 2GiB");
    GC_TRY(cmd_parse_number(
        digits, (cmd_number_rule){"--reserve", CMD_AMOUNT, is_share ? 100 : 1e6}, &amount, error));
    job->request.reserve_share = is_share ? amount / 100 : 0;
    job->request.reserve_bytes = is_share ? 0 : amount * GC_GIBI;
    return GC_OK;
}

static gc_status read_request(llm_job *job, gc_error *error)
{
    const cmd_call *call = job->call;
    const double longest = job->model.sizes[GC_LLM_MAX_CONTEXT];
    const char *context = cmd_value(call, OPTION_CONTEXT);
    const char *prompt = cmd_value(call, OPTION_PROMPT);
    gc_llm_request *request = &job->request;
    if (context ? prompt || cmd_value(call, OPTION_OUTPUT_TOKENS)
                : !prompt && cmd_value(call, OPTION_OUTPUT_TOKENS))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "give --context for one step, or --prompt and --output for a whole request; "
                       "-o names a file");
    *request =
        (gc_llm_request){.batch = 1,
                         .tp = 1,
                         .prompt = longest > 0 ? fmin(longest, DEFAULT_CONTEXT) : DEFAULT_CONTEXT,
                         .reserve_share = DEFAULT_RESERVE_PCT / 100.0,
                         .most_ttft_ms = INFINITY,
                         .most_tpot_ms = INFINITY};
    GC_TRY(read_axis(job, LLM_AXIS_BATCH, OPTION_BATCH, GC_LARGEST_LLM_BATCH, error));
    GC_TRY(read_axis(job, LLM_AXIS_TP, OPTION_TP, GC_LARGEST_TP, error));
    GC_TRY(read_axis(job, LLM_AXIS_CONTEXT, prompt ? OPTION_PROMPT : OPTION_CONTEXT,
                     LONGEST_CONTEXT, error));
    GC_TRY(cmd_number_option(call, OPTION_OUTPUT_TOKENS, CMD_COUNT, LONGEST_CONTEXT,
                             &request->output, error));
    GC_TRY(cmd_number_option(call, OPTION_TTFT, CMD_REAL, 1e12, &request->most_ttft_ms, error));
    GC_TRY(cmd_number_option(call, OPTION_TPOT, CMD_REAL, 1e12, &request->most_tpot_ms, error));
    return read_reserve(job, error);
}

static gc_status read_phase(llm_job *job, gc_error *error)
{
    const cmd_call *call = job->call;
    const char *name = cmd_value(call, OPTION_PHASE);
    size_t phase = GC_PHASE_DECODE;
    if (name)
        GC_TRY(gc_name_choose("phase", name, llm_phase_names, GC_PHASE_COUNT, &phase, error));
    job->achieved_phase = (gc_phase)phase;
    job->phases[phase] = true;
    job->phases[GC_PHASE_PREFILL] |= !name;
    job->achieved_tokens_per_s = job->achieving_gpus = NAN;
    if (cmd_value(call, OPTION_ACHIEVED))
        GC_TRY(
            cmd_parse_number(cmd_value(call, OPTION_ACHIEVED),
                             (cmd_number_rule){"--achieved (in tokens per second)", CMD_REAL, 1e12},
                             &job->achieved_tokens_per_s, error));
    GC_TRY(cmd_number_option(call, OPTION_GPUS, CMD_WHOLE, 1e7, &job->achieving_gpus, error));
    if (cmd_value(call, OPTION_GPUS) && !cmd_value(call, OPTION_ACHIEVED))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "--gpus goes with --achieved; --tp spreads one model over several GPUs");
    if (phase == GC_PHASE_TRAIN && (cmd_value(call, OPTION_TTFT) || cmd_value(call, OPTION_TPOT) ||
                                    cmd_value(call, OPTION_PRICES) || cmd_needs_plot(call)))
        return GC_FAIL(error, GC_ERR_INPUT,
                       "training has no predicted time, so no --ttft, --tpot, --prices or plot");
    return GC_OK;
}

static gc_status read_ranking(llm_job *job, gc_error *error)
{
    const char *path = cmd_value(job->call, OPTION_PRICES);

    size_t chosen = path != NULL;
    GC_TRY(cmd_choice(job->call, OPTION_BY, CMD_TEXTS("throughput", "cost"), &chosen, error));
    job->ranks_by_cost = chosen;
    if (chosen && !path)
        return GC_FAIL(error, GC_ERR_INPUT, "ranking by cost needs --prices");
    if (chosen) {
        gc_llm_request *request = &job->request;
        request->priced_decodes =
            request->output > 0 ? request->output - 1 : job->phases[GC_PHASE_DECODE];
        request->priced_prefills = request->output > 0 || !job->phases[GC_PHASE_DECODE];
    }
    job->prices.db = job->call->db;
    return path ? gc_prices_read(&job->prices, cmd_source(job->call, path), error) : GC_OK;
}

gc_status llm_read_inputs(llm_job *job, gc_error *error)
{
    cmd_call *call = job->call;
    const cmd_arguments *arguments = &call->arguments;

    double sm_pct = 100;
    if (arguments->word_count < 2)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "name a GPU and then a model, as in: llm h100-sxm llama-3.1-8b; --models "
                       "lists the built-in ones");
    GC_TRY(cmd_select_gpus(call, arguments->words, arguments->word_count - 1, &job->gpus, error));
    GC_TRY(llm_load_model(call, arguments->words[arguments->word_count - 1], &job->model, error));
    GC_TRY(gc_llm_shard_of(&job->model, 1, &job->whole, error));
    GC_TRY(read_phase(job, error));
    GC_TRY(read_types(job, error));
    GC_TRY(read_request(job, error));
    if (job->achieving_gpus < job->request.tp)
        return GC_FAIL(error, GC_ERR_INPUT, "--gpus is less than --tp");
    GC_TRY(read_ranking(job, error));
    GC_TRY(cmd_number_option(call, OPTION_SM_SHARE, CMD_REAL, 100, &sm_pct, error));
    job->sm_share = sm_pct / 100;

    return cmd_read_calibration(call, job->gpus, true, error);
}
