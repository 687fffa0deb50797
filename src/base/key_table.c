#include "base/key_table.h"

#include <search.h>
#include <string.h>

/* Its object follows it. */
typedef struct {
    _Alignas(max_align_t) const char *bytes;
    size_t size;
} entry;

static int compare(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size)
                              : memcmp(a->bytes, b->bytes, a->size);
}

void *gc_key_table_get(gc_key_table *table, const void *key, size_t key_size)
{
    entry *const *found = tfind(&(entry){key, key_size}, &table->tree, compare);
    if (found)
        return *found + 1;
    entry *made = gc_arena_alloc(&table->arena, sizeof *made + table->object_size + key_size + 1);
    if (!made)
        return NULL;
    void *object = made + 1;
    *made = (entry){memcpy((char *)object + table->object_size, key, key_size), key_size};
    if (!tsearch(made, &table->tree, compare))
        return NULL;
    gc_buffer_add(&table->objects, &object, sizeof object);
    return table->objects.failed ? NULL : object;
}

const char *gc_key_of(const void *object)
{
    return ((const entry *)object - 1)->bytes;
}

static void leave_in_arena(void *item)
{
    (void)item;
}

void gc_key_table_free(gc_key_table *table)
{
    tdestroy(table->tree, leave_in_arena);
    gc_arena_free(&table->arena);
    gc_buffer_free(&table->objects);
    table->tree = NULL;
}
