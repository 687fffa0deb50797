/* Objects of one size, each found by the exact bytes of its key, and kept in the order made. */
#pragma once

#include "base/memory.h"

/* Starts zeroed but for `object_size`. */
typedef struct {
    size_t object_size;
    void *tree;
    gc_arena arena;
    gc_buffer objects; /* void * */
} gc_key_table;

/* The key's object, zeroed if it is new; NULL when out of memory. It never moves. */
void *gc_key_table_get(gc_key_table *table, const void *key, size_t key_size);
/* The table's own copy of an object's key, with a zero after it. */
const char *gc_key_of(const void *object);

static inline size_t gc_key_table_count(const gc_key_table *table)
{
    return GC_ITEM_COUNT(table->objects, void *);
}

static inline void *gc_key_table_at(const gc_key_table *table, size_t place)
{
    return GC_ITEMS(table->objects, void *)[place];
}

void gc_key_table_free(gc_key_table *table);
