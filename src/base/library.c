#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

gc_status gc_library_load(const char *name, const gc_symbol *symbols, size_t count, gc_error *error)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return GC_FAIL(error, GC_ERR_NOT_FOUND, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return GC_FAIL(error, GC_ERR_IO, "%s has no %s; is it installed in full?", name,
                           symbols[i].name);
        memcpy(symbols[i].slot, &function, sizeof function);
    }
    return GC_OK;
}
