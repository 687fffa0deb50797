#include "device/session.h"

#include "base/library.h"
#include "base/memory.h"

#include <stdlib.h>
#include <time.h>

/* From cuda.h, whose functions return 0 for success. */
enum { RESULT_UNSUPPORTED_PTX_VERSION = 222, RESULT_NOT_READY = 600 };

struct gc_session {
    int (*create)(void **context, unsigned flags, int device);
    int (*destroy)(void *context);
    int (*describe)(int result, const char **text);
    int (*bus_id)(char *text, int size, int device);
    int (*memory_info)(size_t *free_bytes, size_t *total_bytes);
    int (*allocate)(gc_device_address *address, size_t bytes);
    int (*pin)(void **memory, size_t bytes);
    int (*clear)(gc_device_address address, unsigned char value, size_t bytes);
    int (*upload)(gc_device_address to, const void *from, size_t bytes, void *stream);
    int (*download)(void *to, gc_device_address from, size_t bytes, void *stream);
    int (*load)(void **module, const void *ptx);
    int (*find)(void **kernel, void *module, const char *entry);
    int (*launch)(void *kernel, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                  unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);
    int (*create_event)(void **event, unsigned flags);
    int (*record)(void *event, void *stream);
    int (*query)(void *event);
    int (*elapsed)(float *milliseconds, void *start, void *end);
    void *context, *start, *end;
    gc_monitor monitor;
};

static gc_status check(const gc_session *session, int result, const char *action, gc_error *error)
{
    const char *text = NULL;
    if (result == 0)
        return GC_OK;
    session->describe(result, &text);
    return GC_FAIL(error, result == RESULT_UNSUPPORTED_PTX_VERSION ? GC_ERR_UNSUPPORTED : GC_ERR_IO,
                   "the driver cannot %s: %s (CUDA error %d)", action, text ? text : "no reason",
                   result);
}

static gc_status load_functions(gc_session *session, gc_error *error)
{
    const gc_symbol symbols[] = {
        {"cuCtxCreate_v2", &session->create},       {"cuCtxDestroy_v2", &session->destroy},
        {"cuGetErrorString", &session->describe},   {"cuDeviceGetPCIBusId", &session->bus_id},
        {"cuMemGetInfo_v2", &session->memory_info}, {"cuMemAlloc_v2", &session->allocate},
        {"cuMemAllocHost_v2", &session->pin},       {"cuMemsetD8_v2", &session->clear},
        {"cuMemcpyHtoDAsync_v2", &session->upload}, {"cuMemcpyDtoHAsync_v2", &session->download},
        {"cuModuleLoadData", &session->load},       {"cuModuleGetFunction", &session->find},
        {"cuLaunchKernel", &session->launch},       {"cuEventCreate", &session->create_event},
        {"cuEventRecord", &session->record},        {"cuEventQuery", &session->query},
        {"cuEventElapsedTime", &session->elapsed},
    };
    return gc_library_load(GC_CUDA_LIBRARY, symbols, GC_COUNT(symbols), error);
}

/* A context of its own leaves a host program's alone, and takes everything with it when it goes. */
gc_status gc_session_open(const gc_card *card, gc_session **opened, gc_error *error)
{
    gc_session *session = *opened = calloc(1, sizeof *session);
    GC_NEED_MEMORY(session, error);
    GC_TRY(load_functions(session, error));
    GC_TRY(check(session, session->create(&session->context, 0, card->handle), "open the card",
                 error));
    GC_TRY(check(session, session->create_event(&session->start, 0), "make a timer", error));
    GC_TRY(check(session, session->create_event(&session->end, 0), "make a timer", error));
    char bus_id[32] = "";
    if (session->bus_id(bus_id, sizeof bus_id - 1, card->handle) == 0)
        gc_monitor_open(&session->monitor, bus_id);
    return GC_OK;
}

void gc_session_close(gc_session **session)
{
    if (*session && (*session)->context) {
        gc_monitor_close(&(*session)->monitor);
        (*session)->destroy((*session)->context);
    }
    free(*session);
    *session = NULL;
}

size_t gc_session_free_bytes(gc_session *session)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    return session->memory_info(&free_bytes, &total_bytes) == 0 ? free_bytes : 0;
}

gc_status gc_session_allocate(gc_session *session, size_t bytes, gc_device_address *address,
                              gc_error *error)
{
    return check(session, session->allocate(address, bytes), "allocate memory", error);
}

gc_status gc_session_pin(gc_session *session, size_t bytes, void **memory, gc_error *error)
{
    return check(session, session->pin(memory, bytes), "pin host memory", error);
}

gc_status gc_session_clear(gc_session *session, gc_device_address address, size_t bytes,
                           gc_error *error)
{
    return check(session, session->clear(address, 0, bytes), "clear memory", error);
}

gc_status gc_session_compile(gc_session *session, const char *ptx, const char *entry, void **kernel,
                             gc_error *error)
{
    void *module = NULL;
    GC_TRY(check(session, session->load(&module, ptx), "compile a kernel", error));
    return check(session, session->find(kernel, module, entry), "find a kernel", error);
}

/* `result` is that of queueing the work, after the start was recorded. */
static gc_status await(gc_session *session, int result, const char *action,
                       gc_device_timing *timing, gc_error *error)
{
    const struct timespec between_samples = {.tv_nsec = 2000000};
    *timing = (gc_device_timing){.seconds = 0};
    GC_TRY(check(session, result ? result : session->record(session->end, NULL), action, error));
    do {
        gc_monitor_sample(&session->monitor, &timing->state);
        result = session->query(session->end);
    } while (result == RESULT_NOT_READY && nanosleep(&between_samples, NULL) <= 0);
    float milliseconds = 0;
    result = result ? result : session->elapsed(&milliseconds, session->start, session->end);
    timing->seconds = milliseconds / 1e3;
    return check(session, result, action, error);
}

gc_status gc_session_launch(gc_session *session, gc_kernel_launch launch, gc_device_timing *timing,
                            gc_error *error)
{
    void *arguments[GC_KERNEL_ARGUMENTS];
    for (size_t i = 0; i < GC_KERNEL_ARGUMENTS; i++)
        arguments[i] = &launch.arguments[i];
    int result = session->record(session->start, NULL);
    result = result ? result
                    : session->launch(launch.kernel, launch.blocks, 1, 1, launch.threads, 1, 1, 0,
                                      NULL, arguments, NULL);
    return await(session, result, "run a kernel", timing, error);
}

gc_status gc_session_upload(gc_session *session, gc_device_address to, const void *from,
                            size_t bytes, gc_device_timing *timing, gc_error *error)
{
    const int result = session->record(session->start, NULL);
    return await(session, result ? result : session->upload(to, from, bytes, NULL),
                 "copy to the card", timing, error);
}

gc_status gc_session_download(gc_session *session, void *to, gc_device_address from, size_t bytes,
                              gc_device_timing *timing, gc_error *error)
{
    const int result = session->record(session->start, NULL);
    return await(session, result ? result : session->download(to, from, bytes, NULL),
                 "copy from the card", timing, error);
}
