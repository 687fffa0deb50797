#include "spec/gpu.h"
#include "base/name.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const gc_value *gc_gpu_value(const gc_gpu *gpu, gc_field field)
{
    if ((size_t)field < GC_PRODUCT_FIELDS)
        return &gpu->values[field];
    return &gpu->architecture->values[(size_t)field - GC_PRODUCT_FIELDS];
}

bool gc_gpu_knows(const gc_gpu *gpu, gc_field field)
{
    return gc_gpu_value(gpu, field)->provenance != NULL;
}

double gc_gpu_number(const gc_gpu *gpu, gc_field field)
{
    return gc_gpu_knows(gpu, field) ? gc_gpu_value(gpu, field)->number : NAN;
}

const char *gc_gpu_text(const gc_gpu *gpu, gc_field field)
{
    return gc_gpu_knows(gpu, field) ? gc_gpu_value(gpu, field)->text : "";
}

const char *gc_gpu_title(const gc_gpu *gpu)
{
    return gc_gpu_knows(gpu, GC_FIELD_SYSTEM) ? gc_gpu_text(gpu, GC_FIELD_SYSTEM) : gpu->id;
}

double gc_gpu_count(const gc_gpu *gpu)
{
    return fmax(1, gc_gpu_number(gpu, GC_FIELD_GPUS));
}

bool gc_gpu_is_builtin(const gc_gpu *gpu)
{
    return strcmp(gpu->id, gpu->origin) == 0;
}

bool gc_gpu_is_laptop(const gc_gpu *gpu)
{
    return strcasecmp(gc_gpu_text(gpu, GC_FIELD_FORM), "laptop") == 0;
}

bool gc_gpu_has_capability_of(const gc_gpu *gpu, const gc_architecture *architecture)
{
    const gc_gpu bare = {.architecture = architecture};
    return strcmp(architecture->id, gpu->architecture->id) == 0 ||
           strcmp(gc_gpu_text(&bare, GC_FIELD_COMPUTE_CAPABILITY),
                  gc_gpu_text(gpu, GC_FIELD_COMPUTE_CAPABILITY)) == 0;
}

gc_field gc_gpu_tensor_clock(const gc_gpu *gpu)
{
    const double tensor_mhz = gc_gpu_number(gpu, GC_FIELD_TENSOR_MHZ);
    return tensor_mhz <= gc_gpu_number(gpu, GC_FIELD_BOOST_MHZ) ? GC_FIELD_TENSOR_MHZ
                                                                : GC_FIELD_BOOST_MHZ;
}

const gc_value *gc_gpu_effective_value(const gc_gpu *gpu, gc_field field)
{
    return gc_gpu_value(gpu, field == GC_FIELD_TENSOR_MHZ ? gc_gpu_tensor_clock(gpu) : field);
}

double gc_gpu_use(const gc_gpu *gpu, gc_field field, gc_inputs *inputs)
{
    const gc_value *value = gc_gpu_value(gpu, field);
    if (!value->provenance)
        return NAN;
    gc_inputs_add(inputs,
                  (gc_input){gc_field_describe(field)->name, value->number, value->provenance});
    return value->number;
}

gc_grade gc_gpu_evidence(const gc_gpu *gpu)
{
    gc_inputs core = {0};
    for (gc_field field = GC_FIELD_SMS; field <= GC_FIELD_MEMORY_MTS; field++)
        gc_gpu_use(gpu, field, &core);
    return gc_inputs_grade(&core);
}

bool gc_gpu_is_integrated(const gc_gpu *gpu)
{
    return gc_name_equal(gc_gpu_text(gpu, GC_FIELD_FORM), "integrated");
}

bool gc_gpu_is_module_of(const gc_gpu *module, const gc_gpu *part)
{
    return gc_gpu_number(module, GC_FIELD_SMS) ==
           gc_gpu_number(module, GC_FIELD_DEVICES) * gc_gpu_number(part, GC_FIELD_SMS);
}

double gc_gpu_machines(const gc_gpu *gpu)
{
    return gc_gpu_knows(gpu, GC_FIELD_MACHINES) ? gc_gpu_number(gpu, GC_FIELD_MACHINES) : 1;
}
