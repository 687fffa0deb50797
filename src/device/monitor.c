#include "device/monitor.h"

#include "base/library.h"
#include "base/memory.h"

/* From nvml.h, whose functions return 0 for success. */
enum {
    CLOCK_MEMORY = 2,
    REASON_POWER_CAP = 0x4,
    REASON_SOFTWARE_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
};

void gc_monitor_open(gc_monitor *monitor, const char *bus_id)
{
    int (*init)(void) = NULL;
    int (*find)(const char *bus_id, void **device) = NULL;
    *monitor = (gc_monitor){.device = NULL};
    const gc_symbol symbols[] = {
        {"nvmlInit_v2", &init},
        {"nvmlShutdown", &monitor->shut_down},
        {"nvmlDeviceGetHandleByPciBusId_v2", &find},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", &monitor->clock_reasons},
        {"nvmlDeviceGetEnforcedPowerLimit", &monitor->power_limit},
        {"nvmlDeviceGetCurrPcieLinkGeneration", &monitor->link_generation},
        {"nvmlDeviceGetCurrPcieLinkWidth", &monitor->link_width},
        {"nvmlDeviceGetClockInfo", &monitor->clock},
    };
    gc_error ignored;
    if (gc_library_load("libnvidia-ml.so.1", symbols, GC_COUNT(symbols), &ignored) != GC_OK ||
        init() != 0)
        return;
    if (find(bus_id, &monitor->device) != 0) {
        monitor->shut_down();
        monitor->device = NULL;
    }
}

void gc_monitor_sample(const gc_monitor *monitor, gc_card_state *state)
{
    void *device = monitor->device;
    unsigned long long reasons = 0;
    unsigned number = 0;
    if (!device)
        return;
    if (monitor->clock_reasons(device, &reasons) == 0) {
        state->held_by_power |= (reasons & REASON_POWER_CAP) != 0;
        state->held_by_heat |= (reasons & (REASON_SOFTWARE_THERMAL | REASON_HARDWARE_THERMAL)) != 0;
    }
    if (monitor->power_limit(device, &number) == 0)
        state->power_limit_w = number / 1000.0;
    if (monitor->clock(device, CLOCK_MEMORY, &number) == 0 && number > state->memory_mhz)
        state->memory_mhz = number;
    if (monitor->link_generation(device, &number) == 0 && (int32_t)number > state->pcie_gen)
        state->pcie_gen = (int32_t)number;
    if (monitor->link_width(device, &number) == 0 && (int32_t)number > state->pcie_lanes)
        state->pcie_lanes = (int32_t)number;
}

void gc_monitor_close(gc_monitor *monitor)
{
    if (monitor->device)
        monitor->shut_down();
    monitor->device = NULL;
}
