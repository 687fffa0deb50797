#include "op/constants.h"

#include "base/memory.h"
#include "base/name.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const timing_names[GC_TIMING_COUNT] = {"eager", "sustained", "graph", "kernel"};

static const char *const kernels_names[GC_KERNELS_COUNT] = {"half",
                                                            "fp8",
                                                            "int8",
                                                            "tf32",
                                                            "fp32",
                                                            "fp64",
                                                            "align4",
                                                            "align2",
                                                            "sparse",
                                                            "grouped",
                                                            "conv",
                                                            "dgrad",
                                                            "strided_dgrad",
                                                            "wgrad",
                                                            "thin_conv",
                                                            "thin_bf16",
                                                            "thin_grad",
                                                            "flash2",
                                                            "flash2_backward",
                                                            "cudnn",
                                                            "cudnn_backward",
                                                            "prefill",
                                                            "decode",
                                                            "depthwise",
                                                            "depthwise_backward",
                                                            "map",
                                                            "gelu",
                                                            "silu",
                                                            "sum",
                                                            "warp_softmax",
                                                            "softmax",
                                                            "long_softmax",
                                                            "layer_norm",
                                                            "rms_norm",
                                                            "transpose",
                                                            "moe",
                                                            "moe_fp8",
                                                            "moe_block",
                                                            "moe_mixed",
                                                            "moe_fp4",
                                                            "moe_narrow",
                                                            "ring",
                                                            "ring_reduce",
                                                            "direct",
                                                            "engine_reduce",
                                                            "pcie",
                                                            "network"};

/* clang-format off */
#define RULE(id, ...) {__VA_ARGS__},
#define BAND {"error_pct", NAN, 0, 1e6}
static const gc_constant_rule chip_rules[] = {
#define CHIP RULE
#include "op/constants.def"
};
static const gc_constant_rule product_rules[] = {
    BAND,
#define PRODUCT RULE
#include "op/constants.def"
};
static const gc_constant_rule attention_rules[] = {
    BAND,
#define ATTENTION RULE
#include "op/constants.def"
};
static const gc_constant_rule stream_rules[] = {
    BAND,
#define STREAM RULE
#include "op/constants.def"
};
static const gc_constant_rule experts_rules[] = {
    BAND,
#define EXPERTS RULE
#include "op/constants.def"
};
static const gc_constant_rule link_rules[] = {
    BAND,
#define LINK RULE
#include "op/constants.def"
};
/* clang-format on */

typedef struct {
    gc_kernels first;
    const gc_constant_rule *rules;
    size_t count;
} family_group;

static const family_group groups[] = {
    {GC_CHIP, chip_rules, GC_COUNT(chip_rules)},
    {GC_KERNELS_RING, link_rules, GC_COUNT(link_rules)},
    {GC_KERNELS_MOE, experts_rules, GC_COUNT(experts_rules)},
    {GC_KERNELS_DEPTHWISE, stream_rules, GC_COUNT(stream_rules)},
    {GC_KERNELS_FLASH2, attention_rules, GC_COUNT(attention_rules)},
    {GC_KERNELS_HALF, product_rules, GC_COUNT(product_rules)},
};

/* Where a family differs from its group before anything is timed. */
static const struct {
    gc_kernels kernels;
    size_t member;
    double value;
} exceptions[] = {
    /* Narrow loads: a quarter and an eighth as many bytes per instruction. */
    {GC_KERNELS_ALIGN4, GC_PRODUCT_MATH_EFFICIENCY, 0.6},
    {GC_KERNELS_ALIGN4, GC_PRODUCT_LOAD_BYTES_PER_CLOCK, 18},
    {GC_KERNELS_ALIGN2, GC_PRODUCT_MATH_EFFICIENCY, 0.4},
    {GC_KERNELS_ALIGN2, GC_PRODUCT_LOAD_BYTES_PER_CLOCK, 10},
    /* Vector lanes read each operand from a register for every MAC. */
    {GC_KERNELS_FP32, GC_PRODUCT_ENERGY_FACTOR, 3},
    /* NCCL's own figures for a step between machines. */
    {GC_KERNELS_NETWORK, GC_LINK_HOP_US, 2.7},
    {GC_KERNELS_NETWORK, GC_LINK_BULK_HOP_US, 14},
    {GC_KERNELS_NETWORK, GC_LINK_BULK_SHARE, 0.92},
};

const char *gc_timing_name(gc_timing timing)
{
    return timing_names[timing];
}

gc_status gc_timing_parse(const char *name, gc_timing *timing, gc_error *error)
{
    size_t index;
    GC_TRY(gc_name_choose("timing", name, timing_names, GC_TIMING_COUNT, &index, error));
    *timing = (gc_timing)index;
    return GC_OK;
}

const char *gc_kernels_name(gc_kernels kernels)
{
    return kernels_names[kernels];
}

static const family_group *group_of(gc_kernels kernels)
{
    const family_group *group = groups;
    while (group->first > kernels)
        group++;
    return group;
}

size_t gc_constant_count_of(gc_kernels kernels)
{
    return group_of(kernels)->count;
}

gc_kernels gc_constant_family(size_t index)
{
    return index < gc_constant_index(GC_CHIP, 0) ? (gc_kernels)(index / GC_FAMILY_CONSTANTS)
                                                 : GC_CHIP;
}

const gc_constant_rule *gc_constant_rule_of(size_t index)
{
    const gc_kernels kernels = gc_constant_family(index);
    const size_t member = index - gc_constant_index(kernels, 0);
    return member < group_of(kernels)->count ? &group_of(kernels)->rules[member] : NULL;
}

bool gc_constant_is_fitted(size_t index)
{
    const gc_constant_rule *rule = gc_constant_rule_of(index);
    return rule && !isnan(rule->generic) &&
           (gc_constant_family(index) != GC_KERNELS_HALF || index < GC_PRODUCT_ENERGY_FACTOR);
}

gc_kernels gc_kernels_model(gc_kernels kernels)
{
    if (kernels <= GC_KERNELS_TF32 || (kernels >= GC_KERNELS_SPARSE && kernels <= GC_KERNELS_WGRAD))
        return GC_KERNELS_HALF;
    return kernels;
}

gc_constants gc_constants_generic(void)
{
    gc_constants constants = {.follows_version1 = false};
    for (gc_kernels kernels = 0; kernels <= GC_CHIP; kernels++) {
        const family_group *group = group_of(kernels);
        for (size_t member = 0; member < group->count; member++)
            constants.values[gc_constant_index(kernels, member)] = group->rules[member].generic;
    }
    for (size_t i = 0; i < GC_COUNT(exceptions); i++)
        constants.values[gc_constant_index(exceptions[i].kernels, exceptions[i].member)] =
            exceptions[i].value;
    return constants;
}

gc_constant_name gc_constant_name_of(size_t index)
{
    const gc_kernels kernels = gc_constant_family(index);
    gc_constant_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s",
             kernels == GC_CHIP ? "" : kernels_names[kernels], kernels == GC_CHIP ? "" : ".",
             gc_constant_rule_of(index)->name);
    return name;
}

gc_status gc_constant_parse(const char *name, size_t *index, gc_error *error)
{
    const char *dot = strchr(name, '.');
    size_t kernels = GC_CHIP;
    if (dot) {
        gc_constant_name family;
        snprintf(family.text, sizeof family.text, "%.*s", (int)(dot - name), name);
        GC_TRY(gc_name_choose("family of kernels", family.text, kernels_names, GC_KERNELS_COUNT,
                              &kernels, error));
    }
    const family_group *group = group_of((gc_kernels)kernels);
    const char *names[GC_CHIP_CONSTANTS];
    for (size_t i = 0; i < group->count; i++)
        names[i] = group->rules[i].name;
    GC_TRY(gc_name_choose("constant", dot ? dot + 1 : name, names, group->count, index, error));
    *index = gc_constant_index((gc_kernels)kernels, *index);
    return GC_OK;
}
