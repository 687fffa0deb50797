/* The path between a number of GPUs. */
#pragma once

#include "spec/gpu.h"

typedef struct {
    const char *name; /* of the slowest part; "" for one GPU */
    double one_way_gb_s;
    double gpus, machines;
    double network_gb_s; /* of one machine, where there are several */
    double local_gb_s;   /* within one, likewise */
    bool is_pcie;        /* within a machine */
    bool switch_reduces; /* so each GPU sends its data only once */
} gc_link;

/* The GPUs in its system, or in the usual machine if it was named without one. */
double gc_machine_gpus(const gc_gpu *gpu);
/* Whether so many are more than one machine or its fast link holds. */
bool gc_needs_network(const gc_gpu *gpu, double gpus);
/* Between machines whose network is not known, this is PCIe. */
gc_status gc_link_of(const gc_gpu *gpu, double gpus, gc_link *link, gc_error *error);
/* To send the bytes once. */
double gc_transfer_us(double gb_s, double bytes);
double gc_link_us(const gc_link *link, double bytes);
