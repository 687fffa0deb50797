#include "device/driver.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdio.h>

/* From the CUDA driver API, whose functions return 0 for success. */
enum {
    ATTRIBUTE_CLOCK_KHZ = 13,
    ATTRIBUTE_SMS = 16,
    ATTRIBUTE_INTEGRATED = 18,
    ATTRIBUTE_MEMORY_CLOCK_KHZ = 36,
    ATTRIBUTE_BUS_BITS = 37,
    ATTRIBUTE_L2_BYTES = 38,
    ATTRIBUTE_CAPABILITY_MAJOR = 75,
    ATTRIBUTE_CAPABILITY_MINOR = 76,
    RESULT_NO_DEVICE = 100,
};

typedef struct {
    int (*init)(unsigned flags);
    int (*get_count)(int *count);
    int (*get)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*total_memory)(size_t *bytes, int device);
} driver_api;

static gc_status load_driver(driver_api *api, gc_error *error)
{
    const gc_symbol symbols[] = {
        {"cuInit", &api->init},
        {"cuDeviceGetCount", &api->get_count},
        {"cuDeviceGet", &api->get},
        {"cuDeviceGetName", &api->get_name},
        {"cuDeviceGetAttribute", &api->get_attribute},
        {"cuDeviceTotalMem_v2", &api->total_memory},
    };
    gc_error cause;
    const gc_status status = gc_library_load(GC_CUDA_LIBRARY, symbols, GC_COUNT(symbols), &cause);
    if (status == GC_ERR_NOT_FOUND)
        return GC_FAIL(error, GC_ERR_IO,
                       "reaching the local card needs NVIDIA's driver, and none was found (%s)",
                       cause.message);
    return status == GC_OK ? GC_OK : GC_FAIL(error, status, "%s", cause.message);
}

static int32_t attribute_of(const driver_api *api, int device, int attribute)
{
    int value = 0;
    return api->get_attribute(&value, attribute, device) == 0 && value > 0 ? value : 0;
}

static gc_status read_card(const driver_api *api, int ordinal, gc_card *card, gc_error *error)
{
    *card = (gc_card){.sms = 0};
    int device = 0;
    size_t bytes = 0;
    if (api->get(&device, ordinal) != 0 ||
        api->get_name(card->name, sizeof card->name - 1, device) != 0)
        return GC_FAIL(error, GC_ERR_IO, "the driver cannot open card %d", ordinal);
    snprintf(card->compute_capability, sizeof card->compute_capability, "%d.%d",
             attribute_of(api, device, ATTRIBUTE_CAPABILITY_MAJOR),
             attribute_of(api, device, ATTRIBUTE_CAPABILITY_MINOR));
    card->sms = attribute_of(api, device, ATTRIBUTE_SMS);
    card->bus_bits = attribute_of(api, device, ATTRIBUTE_BUS_BITS);
    card->boost_mhz = attribute_of(api, device, ATTRIBUTE_CLOCK_KHZ) / 1000.0;
    card->memory_mhz = attribute_of(api, device, ATTRIBUTE_MEMORY_CLOCK_KHZ) / 1000.0;
    card->is_integrated = attribute_of(api, device, ATTRIBUTE_INTEGRATED) != 0;
    card->handle = device;
    card->l2_mib = attribute_of(api, device, ATTRIBUTE_L2_BYTES) / GC_MEBI;
    card->usable_mib = api->total_memory(&bytes, device) == 0 ? (double)(bytes >> 20) : 0;
    return GC_OK;
}

static gc_status fail_to_choose(const driver_api *api, int count, gc_error *error)
{
    gc_error_set(error,
                 "this machine has %d NVIDIA card%s; name one, or set CUDA_VISIBLE_DEVICES:", count,
                 count == 1 ? "" : "s");
    for (int ordinal = 0; ordinal < count && ordinal < 16; ordinal++) {
        gc_card card;
        gc_error ignored;
        gc_error_append(error, "%s local:%d (%.48s)", ordinal ? "," : "", ordinal,
                        read_card(api, ordinal, &card, &ignored) == GC_OK ? card.name
                                                                          : "unreadable");
    }
    return GC_ERR_INPUT;
}

gc_status gc_driver_read_card(int32_t index, gc_card *card, gc_error *error)
{
    driver_api api;
    GC_TRY(load_driver(&api, error));
    int count = 0;
    int result = api.init(0);
    result = result ? result : api.get_count(&count);
    if (result == RESULT_NO_DEVICE || (result == 0 && count < 1))
        return GC_FAIL(error, GC_ERR_IO,
                       "NVIDIA's driver sees no card; check CUDA_VISIBLE_DEVICES");
    if (result)
        return GC_FAIL(error, GC_ERR_IO,
                       "NVIDIA's driver does not start (CUDA error %d); check nvidia-smi", result);
    if (index >= count || (index == GC_ONLY_CARD && count > 1))
        return fail_to_choose(&api, count, error);
    return read_card(&api, index == GC_ONLY_CARD ? 0 : index, card, error);
}
