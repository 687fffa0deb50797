#include "op/link.h"

#include "base/units.h"
#include "spec/derived.h"

#include <math.h>
#include <string.h>

double gc_machine_gpus(const gc_gpu *gpu)
{
    const double usual_gpus = 8;
    return gc_gpu_knows(gpu, GC_FIELD_GPUS)
               ? gc_gpu_count(gpu) / gc_gpu_machines(gpu)
               : fmax(usual_gpus, gc_gpu_number(gpu, GC_FIELD_LINK_GROUP));
}

bool gc_needs_network(const gc_gpu *gpu, double gpus)
{
    return gpus > fmax(gc_machine_gpus(gpu), gc_gpu_number(gpu, GC_FIELD_LINK_GROUP));
}

gc_status gc_link_of(const gc_gpu *gpu, double gpus, gc_link *link, gc_error *error)
{
    const double group = gc_gpu_number(gpu, GC_FIELD_LINK_GROUP);
    const double network_gb_s =
        gc_gpu_number(gpu, GC_FIELD_NETWORK_GBIT_S) / GC_BITS_PER_BYTE / gc_gpu_machines(gpu);
    const bool uses_network = gc_needs_network(gpu, gpus) && !isnan(network_gb_s);
    const double local_gpus = uses_network ? gc_machine_gpus(gpu) : gpus;
    const bool is_switched = gc_gpu_number(gpu, GC_FIELD_LINK_SWITCHED) != 0;
    gc_inputs inputs = {0};
    *link = (gc_link){"", INFINITY, gpus, .machines = ceil(gpus / local_gpus)};
    if (gpus == 1)
        return GC_OK;
    if (strchr(gpu->origin, ':'))
        return GC_FAIL(error, GC_ERR_UNSUPPORTED,
                       "%s is a MIG slice, and slices cannot share a model", gpu->id);
    link->name = gc_gpu_knows(gpu, GC_FIELD_LINK) ? gc_gpu_text(gpu, GC_FIELD_LINK) : "link";
    link->one_way_gb_s = gc_derive(gpu, GC_DERIVED_LINK_ONE_WAY_GB_S, &inputs);
    link->is_pcie = isnan(link->one_way_gb_s) || local_gpus > group;
    link->switch_reduces = !link->is_pcie && !uses_network && is_switched &&
                           gc_gpu_number(gpu, GC_FIELD_SWITCH_REDUCES) == 1;
    if (link->is_pcie) {
        link->name = "PCIe";
        link->one_way_gb_s = gc_derive(gpu, GC_DERIVED_PCIE_ONE_WAY_GB_S, &inputs);
    } else if (!is_switched && local_gpus > 1 && !isnan(group)) {
        link->one_way_gb_s *= (local_gpus - 1) / (group - 1); /* the other links lie idle */
    }
    /* Rings enter a machine through all its adapters at once, and go on over its own links. */
    if (uses_network) {
        link->name = "network";
        link->local_gb_s = link->one_way_gb_s;
        link->one_way_gb_s = fmin(network_gb_s, link->one_way_gb_s);
        link->network_gb_s = network_gb_s;
    }
    if (isnan(link->one_way_gb_s))
        return GC_FAIL(
            error, GC_ERR_UNKNOWN,
            "no link between %.0f of %s is known; give one, as in %s@pcie_gen=5,pcie_lanes=16",
            gpus, gpu->id, gpu->id);
    return GC_OK;
}

double gc_transfer_us(double gb_s, double bytes)
{
    return bytes / (gb_s * GC_GIGA / GC_US_PER_S);
}

double gc_link_us(const gc_link *link, double bytes)
{
    return gc_transfer_us(link->one_way_gb_s, bytes);
}
