#include "op/collective.h"

#include <math.h>

typedef struct {
    const char *name;
    double latency_us, transfer_us;
    gc_kernels kernels;
} method;

static void try_method(method *best, method other)
{
    if (other.latency_us + other.transfer_us < best->latency_us + best->transfer_us)
        *best = other;
}

/* How often a ring sends the buffer over each link. */
static double ring_passes(gc_collective_op op, double gpus)
{
    return op == GC_SEND ? 1 : (op == GC_ALL_REDUCE ? 2 : 1) * (gpus - 1) / gpus;
}

/* What one machine must send to the others, in buffers. A single GPU has only its own adapter. */
static double network_passes(const gc_collective *work)
{
    const double local_gpus = work->link.gpus / work->link.machines;
    const double remote_share = 1 - 1 / work->link.machines;
    return work->op == GC_SEND         ? local_gpus
           : work->op == GC_ALL_TO_ALL ? local_gpus * remote_share
           : work->op == GC_ALL_REDUCE ? 2 * remote_share
                                       : remote_share;
}

/* Of the slower of the links within a machine and the network. */
static double wire_us(const gc_collective *work)
{
    const gc_link *link = &work->link;
    if (!(link->network_gb_s > 0))
        return gc_link_us(link, ring_passes(work->op, link->gpus) * work->bytes);
    return fmax(gc_transfer_us(link->local_gb_s, ring_passes(work->op, link->gpus) * work->bytes),
                gc_transfer_us(link->network_gb_s, network_passes(work) * work->bytes));
}

static gc_kernels kernels_of(const gc_collective *work)
{
    if (work->link.is_pcie)
        return GC_KERNELS_PCIE;
    return work->op >= GC_ALL_TO_ALL   ? GC_KERNELS_DIRECT
           : work->op == GC_ALL_REDUCE ? GC_KERNELS_RING_REDUCE
                                       : GC_KERNELS_RING;
}

/* NCCL sends small messages with flags in the data, and large ones in bulk between fences. */
static method nccl_method(const gc_collective *work, const gc_conditions *conditions)
{
    const gc_link *link = &work->link;
    const gc_kernels kernels = kernels_of(work);
    const double *own = gc_constants_of(conditions->constants, kernels);
    const bool crosses = link->machines > 1;
    const double *far = crosses ? gc_constants_of(conditions->constants, GC_KERNELS_NETWORK) : own;
    const double *slowest = link->one_way_gb_s == link->network_gb_s ? far : own;
    const bool reduces = work->op == GC_ALL_REDUCE;
    /* Between machines an all-reduce runs as a tree, which has fewer steps than a ring. */
    const double far_steps = work->op >= GC_ALL_TO_ALL ? crosses
                             : reduces                 ? 2 * ceil(log2(link->machines))
                                                       : link->machines - 1;
    const double near_steps = reduces               ? 2 * (ceil(link->gpus / link->machines) - 1)
                              : work->op == GC_SEND ? 1
                                                    : link->gpus - link->machines;
    const gc_kernels named = crosses ? GC_KERNELS_NETWORK : kernels;
    method best = {"us of latency, as small messages",
                   own[GC_LINK_START_US] + near_steps * own[GC_LINK_HOP_US] +
                       far_steps * far[GC_LINK_HOP_US],
                   wire_us(work) / slowest[GC_LINK_SMALL_SHARE], named};
    try_method(&best, (method){"us of latency, in bulk",
                               own[GC_LINK_BULK_START_US] + near_steps * own[GC_LINK_BULK_HOP_US] +
                                   far_steps * far[GC_LINK_BULK_HOP_US],
                               wire_us(work) / slowest[GC_LINK_BULK_SHARE], named});
    if (reduces && link->switch_reduces)
        try_method(&best,
                   (method){"us of latency, with the switch adding", own[GC_LINK_SWITCH_START_US],
                            gc_link_us(link, work->bytes * (1 + 1 / link->gpus)) /
                                own[GC_LINK_SWITCH_SHARE],
                            named});
    return best;
}

/* An engine has each GPU read all of its peers' buffers, or else scatter and then gather. */
static void try_engine(const gc_collective *work, const gc_conditions *conditions, method *best)
{
    const double *own = gc_constants_of(conditions->constants, GC_KERNELS_ENGINE_REDUCE);
    const double peers = work->link.gpus - 1;
    try_method(best,
               (method){"us of latency, in one shot",
                        own[GC_LINK_START_US] + peers * own[GC_LINK_HOP_US],
                        gc_link_us(&work->link, peers * work->bytes) / own[GC_LINK_SMALL_SHARE],
                        GC_KERNELS_ENGINE_REDUCE});
    try_method(best, (method){"us of latency, in two shots",
                              own[GC_LINK_BULK_START_US] + peers * own[GC_LINK_BULK_HOP_US],
                              wire_us(work) / own[GC_LINK_BULK_SHARE], GC_KERNELS_ENGINE_REDUCE});
}

void gc_collective_time(const gc_collective *work, const gc_conditions *conditions,
                        gc_op_time *time)
{
    const gc_link *link = &work->link;
    /* Switches that add, in a machine or in its network, need the buffer only once. */
    const bool switch_adds =
        work->op == GC_ALL_REDUCE && (link->switch_reduces || link->network_gb_s > 0);
    gc_op_time_start(time, conditions->machine, 0, work->bytes);
    time->floor_us = switch_adds ? gc_link_us(link, work->bytes) : wire_us(work);
    time->bound = GC_OP_BOUND_LINK;
    time->is_untimed = work->op == GC_SEND;
    method best = nccl_method(work, conditions);
    if (work->by_engine && work->op == GC_ALL_REDUCE && !link->is_pcie && link->machines == 1)
        try_engine(work, conditions, &best);
    gc_op_time_use(time, conditions, kernels_of(work));
    gc_op_time_use(time, conditions, best.kernels);
    gc_op_time_step(time, "link", link->one_way_gb_s, "GB/s in one direction");
    gc_op_time_step(time, "ring", ring_passes(work->op, link->gpus),
                    "times the buffer would cross each link");
    gc_op_time_step(time, "latency", best.latency_us, best.name);
    gc_op_time_step(time, "transfer", best.transfer_us, "us");
    gc_op_time_finish(time, conditions, best.latency_us + best.transfer_us);
}
