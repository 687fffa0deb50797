#include "workload/trace/readings.h"

#include "base/name.h"

#include <math.h>
#include <stdio.h>

static void read_collective(const gc_arguments *arguments, gc_work *work)
{
    static const struct {
        const char *mark;
        gc_collective_op op;
    } kinds[] = {{"allreduce", GC_ALL_REDUCE},
                 {"allgather", GC_ALL_GATHER},
                 {"reducescatter", GC_REDUCE_SCATTER},
                 {"alltoall", GC_ALL_TO_ALL},
                 {"send", GC_SEND},
                 {"recv", GC_SEND},
                 {"broadcast", GC_SEND}};
    const gc_span *lines = arguments->lines;
    gc_name_key name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)lines[GC_SIGNATURE_COLLECTIVE].size,
             lines[GC_SIGNATURE_COLLECTIVE].bytes);
    name = gc_name_key_of(name.text);
    size_t i = 0;
    while (i < GC_COUNT(kinds) && !strstr(name.text, kinds[i].mark))
        i++;
    gc_argument data;
    gc_argument_set_type(&data, lines[GC_SIGNATURE_DTYPE]);
    const double gpus = gc_scalar_at(lines[GC_SIGNATURE_RANKS], 0, 0);
    const double bytes =
        data.element_bytes * fmax(gc_scalar_at(lines[GC_SIGNATURE_ELEMENTS_IN], 0, 0),
                                  gc_scalar_at(lines[GC_SIGNATURE_ELEMENTS_OUT], 0, 0));
    work->kind = GC_WORK_COLLECTIVE;
    if (i == GC_COUNT(kinds) || gpus < 2 || gpus > 1e6 || !(bytes > 0))
        return;
    work->method = GC_METHOD_OP;
    work->read_bytes = bytes;
    work->op =
        (gc_op){GC_OP_COLLECTIVE,
                .collective = {kinds[i].op, bytes, .link.gpus = kinds[i].op == GC_SEND ? 2 : gpus}};
}

/* Copies and fills that need no kernel tell their own size. */
static void read_moved_bytes(const gc_call_form *form, gc_work *work)
{
    const bool is_transfer = form->facts.kind == GC_WORK_TRANSFER;
    work->kind = is_transfer ? GC_WORK_TRANSFER : GC_WORK_COPY;
    work->method = is_transfer ? GC_METHOD_HOST : GC_METHOD_STREAM;
    work->read_bytes = is_transfer || form->facts.traits & GC_TRAIT(FILL) ? 0 : form->moved_bytes;
    work->written_bytes = form->moved_bytes;
    work->launches = form->launches;
}

static void read_by_rule(const gc_call *call, gc_work *work)
{
    const gc_trace_reading reading = call->rule->reading;
    /* Before PyTorch 2.1 a trace has no scalars, and so no strides of filters or causal flags. */
    if (reading > GC_READ_GROUPED && reading <= GC_READ_CONV_BACKWARD &&
        !call->arguments->lines[GC_SIGNATURE_SCALARS].size)
        return;
    if (reading <= GC_READ_GROUPED)
        gc_read_product(call, work);
    else if (reading <= GC_READ_TOKENS_FIRST)
        gc_read_attention(call, work);
    else if (reading <= GC_READ_CONV_BACKWARD)
        gc_read_convolution(call, work);
    else
        gc_read_stream(call, work);
}

gc_work gc_work_of(const gc_trace_rules *rules, const gc_operator_rule *rule,
                   const gc_call_form *form, const gc_arguments *arguments)
{
    const gc_span name = arguments->lines[GC_SIGNATURE_NAME];
    /* One of PyTorch's own that runs its elementwise kernel needs no rule. */
    if (!rule && form->facts.traits & GC_TRAIT(MAP) && name.size > 6 &&
        strncmp(name.bytes, "aten::", 6) == 0)
        rule = gc_operator_rule_of(rules, "elementwise");
    gc_work work = {rule ? rule->kind : form->facts.kind, .traits = form->facts.traits,
                    .dtype = GC_FP32, .launches = 1};
    const bool has_only_moves = form->facts.traits & (GC_TRAIT(FILL) | GC_TRAIT(ENGINE_COPY));
    const char *cost = rule ? rule->cost : "";
    if (has_only_moves && form->moved_bytes > 0) {
        read_moved_bytes(form, &work);
        cost = "engine";
    } else if (arguments->lines[GC_SIGNATURE_COLLECTIVE].size) {
        read_collective(arguments, &work);
    } else if (form->facts.kind == GC_WORK_TRANSFER) {
        work.kind = GC_WORK_TRANSFER;
    } else if (rule && arguments->count) {
        read_by_rule(&(gc_call){rule, form, arguments, &arguments->items[rule->first],
                                name.size && name.bytes[name.size - 1] == '_'},
                     &work);
    }
    if (!(work.flops + work.read_bytes + work.written_bytes < 1e24))
        work.method = GC_METHOD_NONE;
    if (work.method == GC_METHOD_NONE && gc_kind_multiplies(work.kind))
        work.dtype = work.traits & GC_TRAIT(TF32)         ? GC_TF32
                     : form->facts.dtype < GC_DTYPE_COUNT ? form->facts.dtype
                                                          : GC_FP16;
    work.cost = gc_operator_cost_of(rules, cost, work.traits);
    return work;
}
