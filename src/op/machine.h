/* What every time model needs of a GPU: its rates, its caches, and its clock under load. */
#pragma once

#include "op/constants.h"
#include "roof/roofline.h"

/* A GPU in one type. */
typedef struct {
    gc_path path;
    double sms;
    double clocks_per_us; /* rated, for this path */
    double mac_per_sm_us; /* at that clock */
    double boost_factor;  /* the clock's ceiling over the rated one */
    double vector_clocks_per_us;
    double exponentials_per_sm_clock;
    double rate_share; /* of the full tensor rate: a limited product waits less for its operands */
    double dram_bytes_per_us;
    bool has_inline_ecc; /* check bits lie in the memory itself, and take some of its rate */
    double l2_bytes;
    double l2_bytes_per_clock; /* or NAN */
    double power_w;            /* or INFINITY */
    double largest_tile_area;
    bool has_warp_groups;
    bool fine_tiles; /* a side in steps of 8, as warp-group instructions allow */
} gc_machine;

gc_machine gc_machine_of(const gc_gpu *gpu, const gc_roofline *roofline);

static inline double gc_machine_flops_per_us(const gc_machine *machine)
{
    return 2 * machine->sms * machine->mac_per_sm_us;
}

/* The L40S and the A40, against the RTX 4090 and 3090. */
static inline double gc_ecc_share(const gc_machine *machine)
{
    return machine->has_inline_ecc ? 0.85 : 1;
}

static inline double gc_machine_element_bytes(const gc_machine *machine)
{
    return gc_dtype_bits(machine->path.dtype) / 8.0;
}

/* Where, and how, an operator is timed. */
typedef struct {
    const gc_machine *machine;
    const gc_constants *constants;
    gc_timing timing;
    double busy_us; /* of work before it, which has used up some of the power's headroom */
} gc_conditions;

static inline double gc_chip_constant_of(const gc_conditions *conditions, gc_chip_constant constant)
{
    return gc_constants_of(conditions->constants, GC_CHIP)[constant];
}

/* Unlike fmax, fmin and ceil, these need no call. */
static inline double gc_larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double gc_smaller(double a, double b)
{
    return a < b ? a : b;
}

static inline double gc_whole_parts(double size, double part)
{
    /* Adding 2^52 and taking it away rounds to a whole number, and larger ones are whole. */
    const double parts = size / part;
    const double nearest = parts + 0x1p52 - 0x1p52;
    return nearest + (nearest < parts ? 1 : 0);
}

/* Two things that run side by side get in each other's way the more, the nearer their times. */
static inline double gc_overlapped(double a_us, double b_us, double exposed_share)
{
    const double longer = gc_larger(a_us, b_us);
    const double shorter = gc_smaller(a_us, b_us);
    return longer + exposed_share * shorter * shorter / longer;
}

/* Of a run's bytes, the share that L2 does not hold from the run before. */
double gc_missed_share(const gc_conditions *conditions, double read_bytes, double written_bytes);
double gc_dram_bytes_per_us(const gc_conditions *conditions);
double gc_l2_bytes_per_clock(const gc_conditions *conditions);
/* To move these bytes once, from DRAM or from a warm L2. */
double gc_memory_us(const gc_conditions *conditions, double read_bytes, double written_bytes);

/* The share of DRAM's rate that this share of the SMs can draw. */
double gc_dram_share(const gc_conditions *conditions, double sm_share);

/* What a kernel would do at the clock's ceiling. */
typedef struct {
    double macs; /* padding included */
    double energy_factor;
    double dram_bytes;
    double time_us;
} gc_load;

/* The share of the clock's ceiling that the power limit leaves. */
double gc_clock_share(const gc_conditions *conditions, gc_load load);
/* What the host adds to a time on the device. */
double gc_launch_us(const gc_conditions *conditions, double device_us);
