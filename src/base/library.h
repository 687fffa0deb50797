/* A library loaded at run time: a driver that may be absent, or one too slow to start with. */
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef struct {
    const char *name;
    void *slot; /* the address of a pointer to a function */
} gc_symbol;

/* GC_ERR_NOT_FOUND if there is no such library. It stays loaded, since it may start threads. */
gc_status gc_library_load(const char *name, const gc_symbol *symbols, size_t count,
                          gc_error *error);
