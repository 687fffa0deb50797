#include "base/key_table.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>

/* Its object follows it. */
typedef struct {
    _Alignas(max_align_t) const char *bytes;
    size_t size;
} entry;

static hashval_t hash_of(const void *item)
{
    const entry *key = item;
    return iterative_hash(key->bytes, key->size, 0);
}

static int are_equal(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

void *gc_key_table_get(gc_key_table *table, const void *key, size_t key_size)
{
    if (!table->index)
        table->index = htab_create_alloc(64, hash_of, are_equal, NULL, calloc, free);
    void **slot =
        table->index ? htab_find_slot(table->index, &(entry){key, key_size}, INSERT) : NULL;
    if (!slot || *slot)
        return slot ? (entry *)*slot + 1 : NULL;
    entry *made = gc_arena_alloc(&table->arena, sizeof *made + table->object_size + key_size + 1);
    if (!made)
        return NULL;
    void *object = made + 1;
    *made = (entry){memcpy((char *)object + table->object_size, key, key_size), key_size};
    *slot = made;
    gc_buffer_add(&table->objects, &object, sizeof object);
    return table->objects.failed ? NULL : object;
}

const char *gc_key_of(const void *object)
{
    return ((const entry *)object - 1)->bytes;
}

void gc_key_table_free(gc_key_table *table)
{
    if (table->index)
        htab_delete(table->index);
    gc_arena_free(&table->arena);
    gc_buffer_free(&table->objects);
    table->index = NULL;
}
