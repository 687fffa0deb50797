#include "spec/select.h"

#include "base/name.h"
#include "spec/db_private.h"
#include "spec/edit.h"
#include "spec/local.h"
#include "spec/resolve.h"
#include "spec/systems.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 12 };

static gc_status apply_settings(const gc_selector *selector, const char *own_settings,
                                gc_matches *found, gc_error *error)
{
    for (size_t i = 0; i < gc_match_count(found) && (own_settings || selector->setting_count);
         i++) {
        gc_gpu *gpu = gc_arena_alloc(selector->arena, sizeof *gpu);
        GC_NEED_MEMORY(gpu, error);
        *gpu = *gc_matched(found)[i];
        gc_matched(found)[i] = gpu;
        for (size_t each = 0; each < selector->setting_count; each++)
            GC_TRY(gc_gpu_apply_settings(selector->db, gpu, selector->settings[each],
                                         selector->arena, error));
        if (!own_settings)
            continue;
        GC_TRY(gc_gpu_apply_settings(selector->db, gpu, own_settings, selector->arena, error));
        gc_value *system = &gpu->values[GC_FIELD_SYSTEM];
        gpu->id = gc_arena_printf(selector->arena, "%s@%s", gpu->id, own_settings);
        if (system->provenance)
            system->text = gc_arena_printf(selector->arena, "%s@%s", system->text, own_settings);
        GC_NEED_MEMORY(gpu->id && (!system->provenance || system->text), error);
    }
    return GC_OK;
}

static gc_status add_local_card(const gc_selector *selector, const char *name, int32_t index,
                                gc_matches *found, gc_error *error)
{
    gc_card card;
    GC_TRY(gc_driver_read_card(index, &card, error));
    gc_gpu *gpu = gc_arena_alloc(selector->arena, sizeof *gpu);
    GC_NEED_MEMORY(gpu, error);
    gc_matches_add(found, gpu);
    return gc_card_as_gpu(selector->db, &card, name, selector->arena, gpu, error);
}

/* A specs file may hold a stored "local", which then stands in for the card. */
static gc_status find_named(const gc_selector *selector, char *name, gc_matches *found,
                            bool *is_all, gc_error *error)
{
    const gc_db *db = selector->db;
    int32_t index;
    char *colon = gc_names_local_card(name, &index) ? NULL : strchr(name, ':');
    const char *head =
        colon ? gc_arena_copy_span(selector->arena, name, (size_t)(colon - name)) : name;
    GC_NEED_MEMORY(head, error);
    *is_all = gc_name_equal(head, "all");
    if (*is_all && gc_db_gpu_count(db))
        gc_buffer_add(&found->gpus, db->gpus.bytes, db->gpus.size);
    else if (gc_names_local_card(head, &index) && !gc_name_index_find(&db->gpu_ids, head) &&
             !gc_name_index_find(&db->gpu_ids, name))
        GC_TRY(add_local_card(selector, head, index, found, error));
    else
        return gc_resolve(db, name, selector->arena, found, error);
    GC_NEED_MEMORY(!found->gpus.failed, error);
    return colon ? gc_slice_matches(found, colon + 1, selector->arena, error) : GC_OK;
}

static gc_status find(const gc_selector *selector, const char *text, gc_matches *found,
                      bool *is_all, gc_error *error)
{
    char *settings = gc_arena_copy(selector->arena, text);
    GC_NEED_MEMORY(settings, error);
    /* A stored what-if has the sign in its id. */
    const bool is_stored = gc_name_index_find(&selector->db->gpu_ids, text) ||
                           gc_name_index_find(&selector->db->own_system_names, text);
    char *name = strsep(&settings, is_stored ? "" : "@");
    GC_TRY(find_named(selector, name, found, is_all, error));
    if (found->is_partial)
        gc_tell(selector->listener, GC_NOTE_CAVEAT,
                "'%.160s' also covers a card that is not known.", name);
    return apply_settings(selector, settings, found, error);
}

static void list_titles(const gc_matches *found, size_t first, gc_error *list)
{
    for (size_t i = first; i < gc_match_count(found) && i < MOST_LISTED; i++)
        gc_error_append(list, " %s", gc_gpu_title(gc_matched(found)[i]));
    gc_error_append(list, "%s", gc_match_count(found) > MOST_LISTED ? " ..." : "");
}

static void keep_first(const gc_selector *selector, const char *text, gc_matches *found)
{
    gc_error others = {""};
    list_titles(found, 1, &others);
    gc_tell(selector->listener, GC_NOTE_CAVEAT,
            "'%.160s' is taken as %s; it is also the name of%s.", text,
            gc_gpu_title(gc_matched(found)[0]), others.message);
    found->gpus.size = sizeof(gc_gpu *);
}

static bool agree_in(const gc_gpu *a, const gc_gpu *b, gc_field field)
{
    return gc_gpu_number(a, field) == gc_gpu_number(b, field);
}

static bool are_twins(const gc_matches *found)
{
    const gc_gpu *first = gc_matched(found)[0];
    for (size_t i = 1; i < gc_match_count(found); i++) {
        const gc_gpu *other = gc_matched(found)[i];
        const bool is_same_kind = gc_gpu_is_builtin(other) == gc_gpu_is_builtin(first) &&
                                  gc_gpu_count(other) == gc_gpu_count(first);
        /* The members of a family, and slices of several cards, are each meant. */
        const bool is_meant = gc_gpu_shares_family(first, other) ||
                              (strchr(other->origin, ':') && !found->first_is_usual);
        if (!is_same_kind || is_meant || !agree_in(first, other, GC_FIELD_SMS) ||
            !agree_in(first, other, GC_FIELD_MEMORY_GIB))
            return false;
    }
    return gc_match_count(found) > 1 && !found->lists_several;
}

void gc_tell_of_form(gc_listener listener, const gc_gpu *gpu)
{
    const char *form = gc_gpu_text(gpu, GC_FIELD_FORM);
    const double devices = gc_gpu_number(gpu, GC_FIELD_DEVICES);
    if (gc_gpu_is_laptop(gpu))
        gc_tell(listener, GC_NOTE_CAVEAT,
                "A laptop's GPU has the clock and power that the machine allows it; "
                "add @boost_mhz=N to its name for yours.");
    else if (gc_name_equal(form, "shared"))
        gc_tell(listener, GC_NOTE_CAVEAT,
                "%s shares its card with others in time. The rates are the whole card's, which it "
                "gets only while they are idle.",
                gpu->id);
    else if (gc_name_equal(form, "part"))
        gc_tell(listener, GC_NOTE_CAVEAT,
                "%s is one die of several on its card; the figures are for that one.", gpu->id);
    if (devices > 1 && gc_gpu_is_builtin(gpu))
        gc_tell(listener, GC_NOTE_CAVEAT,
                "%s has %.0f dies, which software sees as separate GPUs; the figures are for all "
                "of them.",
                gpu->id, devices);
}

gc_status gc_select(const gc_selector *selector, const char *text, gc_buffer *gpus, gc_error *error)
{
    GC_SCOPED(gc_matches_free) gc_matches found = {0};
    bool is_all;
    GC_TRY(find(selector, text, &found, &is_all, error));
    if (!is_all && !selector->keeps_twins && are_twins(&found))
        keep_first(selector, text, &found);
    for (size_t i = 0; i < gc_match_count(&found) && !is_all; i++)
        gc_tell_of_form(selector->listener, gc_matched(&found)[i]);
    gc_buffer_add(gpus, found.gpus.bytes, found.gpus.size);
    return gpus->failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static gc_status take_one(const gc_selector *selector, const char *text, gc_matches *found,
                          const gc_gpu **gpu, gc_error *error)
{
    const size_t count = gc_match_count(found);
    if (count > 1 && !found->first_is_usual && !are_twins(found)) {
        gc_error_set(error, "'%.160s' stands for %zu GPUs; name one of:", text, count);
        list_titles(found, 0, error);
        return GC_ERR_INPUT;
    }
    if (count > 1)
        keep_first(selector, text, found);
    *gpu = gc_matched(found)[0];
    gc_tell_of_form(selector->listener, *gpu);
    return GC_OK;
}

gc_status gc_select_one(const gc_selector *selector, const char *text, const gc_gpu **gpu,
                        gc_error *error)
{
    return gc_select_device(selector, text, NAN, gpu, error);
}

static bool is_as_close_as(const gc_gpu *gpu, const void *closest)
{
    return agree_in(gpu, closest, GC_FIELD_SMS) && agree_in(gpu, closest, GC_FIELD_MEMORY_MTS);
}

gc_status gc_select_device(const gc_selector *selector, const char *name, double sms,
                           const gc_gpu **gpu, gc_error *error)
{
    GC_SCOPED(gc_matches_free) gc_matches found = {0};
    bool is_all;
    GC_TRY(find(selector, name, &found, &is_all, error));
    const gc_gpu *closest = isnan(sms) ? NULL : gc_closest_match(&found, sms, NAN, NAN);
    if (closest && (found.first_is_usual || gc_gpu_number(closest, GC_FIELD_SMS) == sms))
        gc_matches_prefer(&found, is_as_close_as, closest);
    return take_one(selector, name, &found, gpu, error);
}

gc_status gc_select_systems(const gc_selector *selector, gc_buffer *gpus, gc_error *error)
{
    GC_SCOPED(gc_matches_free) gc_matches found = {0};
    GC_TRY(gc_find_systems(selector->db, NULL, selector->arena, &found, error));
    GC_TRY(apply_settings(selector, NULL, &found, error));
    gc_buffer_add(gpus, found.gpus.bytes, found.gpus.size);
    return gpus->failed || found.gpus.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}
