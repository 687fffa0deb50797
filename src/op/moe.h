/* One fused layer of gated experts, on the busiest of the GPUs that share it. */
#pragma once

#include "op/time.h"

typedef enum {
    GC_ROUTING_UNIFORM,  /* each token picks its experts at random */
    GC_ROUTING_BALANCED, /* tokens are dealt out in turn */
    GC_ROUTING_POWER_LAW,
} gc_routing;

typedef struct {
    double tokens; /* of all the GPUs */
    double hidden, expert_size, experts, experts_per_token, tp, ep;
    double matrices; /* of an expert: 3 if it is gated */
    gc_weight_format weights;
    bool has_block_scales;
    gc_routing routing;
    double exponent; /* of a power law */
} gc_moe;

gc_status gc_moe_check(const gc_moe *work, gc_error *error);
/* How many experts these tokens reach, if each picks at random. */
double gc_moe_experts_reached(double experts, double experts_per_token, double tokens);
void gc_moe_time(const gc_moe *work, const gc_conditions *conditions, gc_op_time *time);
