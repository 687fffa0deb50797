#include "spec/edit.h"

#include "base/name.h"
#include "spec/db_private.h"
#include "spec/derived.h"

#include <string.h>

const gc_provenance gc_what_if = {GC_GRADE_UNVERIFIED, true, "set by the user"};

static const gc_value unknown_value = {.provenance = NULL};

/* Architectures are shared, so a GPU gets its own before one of their fields changes. */
static gc_status assign_to_architecture(gc_gpu *gpu, gc_field field, gc_value value,
                                        gc_arena *arena, gc_error *error)
{
    gc_architecture *own = gc_arena_alloc(arena, sizeof *own);
    GC_NEED_MEMORY(own, error);
    *own = *gpu->architecture;
    own->values[(size_t)field - GC_PRODUCT_FIELDS] = value;
    gpu->architecture = own;
    return GC_OK;
}

static gc_status link_pcie(const gc_db *db, gc_gpu *gpu, gc_value generation, gc_error *error)
{
    gpu->pcie = NULL;
    if (!generation.provenance)
        return GC_OK;
    gpu->pcie = gc_db_pcie(db, (size_t)generation.number);
    return gpu->pcie ? GC_OK
                     : GC_FAIL(error, GC_ERR_NOT_FOUND, "no PCIe generation %.0f is known",
                               generation.number);
}

static gc_status link_mig(const gc_db *db, gc_gpu *gpu, gc_value layout, gc_error *error)
{
    gpu->mig_profiles =
        layout.provenance ? gc_name_index_find(&db->mig_layouts, layout.text) : NULL;
    if (layout.provenance && !gpu->mig_profiles)
        return GC_FAIL(error, GC_ERR_NOT_FOUND, "no MIG layout is called '%.60s'", layout.text);
    return GC_OK;
}

static gc_status follow_topology(gc_gpu *gpu, gc_value *topology, gc_error *error)
{
    static const char *const names[] = {"switched", "full-mesh", "cube-mesh", "pcie"};
    size_t index;
    GC_TRY(gc_name_choose("topology", topology->text, names, GC_COUNT(names), &index, error));
    topology->text = names[index];
    const gc_value one = {.number = 1, .provenance = topology->provenance};
    gpu->values[GC_FIELD_LINK_SWITCHED] =
        (gc_value){.number = index == 0, .provenance = one.provenance};
    if (index == GC_COUNT(names) - 1)
        gpu->values[GC_FIELD_DOMAIN_GPUS] = gpu->values[GC_FIELD_LINK_GROUP] = one;
    return GC_OK;
}

static bool is_essential(gc_field field)
{
    return field == GC_FIELD_ARCHITECTURE || field == GC_FIELD_SMS || field == GC_FIELD_BOOST_MHZ ||
           field == GC_FIELD_SUBCORES;
}

gc_status gc_gpu_assign(const gc_db *db, gc_gpu *gpu, gc_field field, gc_value value,
                        gc_arena *arena, gc_error *error)
{
    if (!value.provenance && is_essential(field))
        return GC_FAIL(error, GC_ERR_INPUT, "a GPU cannot do without it");
    if ((size_t)field >= GC_PRODUCT_FIELDS)
        return assign_to_architecture(gpu, field, value, arena, error);
    if (field == GC_FIELD_ARCHITECTURE) {
        GC_TRY(gc_db_find_architecture(db, value.text, &gpu->architecture, error));
        value.text = gpu->architecture->id;
    } else if (field == GC_FIELD_PCIE_GEN) {
        GC_TRY(link_pcie(db, gpu, value, error));
    } else if (field == GC_FIELD_MIG_LAYOUT) {
        GC_TRY(link_mig(db, gpu, value, error));
    } else if (field == GC_FIELD_MEMORY_GIB) {
        gpu->values[GC_FIELD_REPORTED_MIB] = unknown_value;
    } else if (field == GC_FIELD_DOMAIN_GPUS && value.provenance) {
        gpu->values[GC_FIELD_LINK_GROUP] = value;
    } else if (field == GC_FIELD_TOPOLOGY && value.provenance) {
        GC_TRY(follow_topology(gpu, &value, error));
    }
    gpu->values[field] = value;
    return GC_OK;
}

static gc_status find_settable(const char *name, gc_field *field, gc_error *error)
{
    for (*field = 0; *field < GC_FIELD_COUNT; (*field)++)
        if (gc_name_equal(name, gc_field_describe(*field)->name))
            return GC_OK;
    for (gc_derived each = 0; each < GC_DERIVED_COUNT; each++) {
        const gc_derived_info *derived = gc_derived_describe(each);
        if (gc_name_equal(name, derived->name))
            return GC_FAIL(error, GC_ERR_INPUT, "%s is derived, as %s; set one of those instead",
                           derived->name, derived->formula);
    }
    gc_suggester suggester = gc_suggester_for(name);
    for (gc_field each = 0; each < GC_FIELD_COUNT; each++)
        gc_suggester_offer(&suggester, gc_field_describe(each)->name,
                           gc_field_describe(each)->name);
    gc_error_set(error, "no primitive is called '%.60s'", name);
    if (!gc_suggester_append(&suggester, "", error))
        gc_error_append(error,
                        "; the usual ones are sms, boost_mhz, tensor_mhz, bus_bits and memory_mts");
    return GC_ERR_NOT_FOUND;
}

static gc_status parse_setting(gc_field field, const char *text, gc_value *value, gc_error *error)
{
    *value =
        (gc_value){.text = text, .provenance = gc_name_equal(text, "none") ? NULL : &gc_what_if};
    if (!text[0])
        return GC_FAIL(error, GC_ERR_INPUT, "the value is missing ('none' makes it unknown)");
    if (!value->provenance || gc_field_is_text(field))
        return GC_OK;
    if (gc_field_describe(field)->kind == GC_KIND_FLAG) {
        bool flag;
        GC_TRY(gc_flag_parse(text, &flag, error));
        value->number = flag;
        return GC_OK;
    }
    if (!gc_number_parse(text, &value->number))
        return GC_FAIL(error, GC_ERR_INPUT, "'%.60s' is not a plain, finite number", text);
    return gc_field_check_number(field, value->number, error);
}

static gc_status apply_setting(const gc_db *db, gc_gpu *gpu, char *setting, gc_arena *arena,
                               gc_error *error)
{
    char *equals = strchr(setting, '=');
    if (!equals)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "'%.60s' is not COLUMN=VALUE (a comma separates settings, and the decimal "
                       "mark is a point)",
                       setting);
    *equals = '\0';
    gc_field field;
    GC_TRY(find_settable(setting, &field, error));
    gc_value value;
    const char *name = gc_field_describe(field)->name;
    GC_TRY_AT(parse_setting(field, equals + 1, &value, error), error, "cannot set %s: ", name);
    GC_TRY_AT(gc_gpu_assign(db, gpu, field, value, arena, error), error, "cannot set %s: ", name);
    return GC_OK;
}

gc_status gc_gpu_apply_settings(const gc_db *db, gc_gpu *gpu, const char *settings, gc_arena *arena,
                                gc_error *error)
{
    char *rest = gc_arena_copy(arena, settings);
    GC_NEED_MEMORY(rest, error);
    while (rest)
        GC_TRY(apply_setting(db, gpu, strsep(&rest, ",@"), arena, error));
    return GC_OK;
}

void gc_gpu_forget_identity(gc_gpu *gpu)
{
    for (size_t field = 0; field < GC_PRODUCT_FIELDS; field++)
        if (gc_field_describe((gc_field)field)->kind == GC_KIND_IDENTITY ||
            gc_field_is_of_system((gc_field)field))
            gpu->values[field] = unknown_value;
}

static gc_status find_profile(const gc_gpu *gpu, const char *name, const gc_mig_profile **profile,
                              gc_error *error)
{
    for (*profile = gpu->mig_profiles; *profile; *profile = (*profile)->next)
        if (gc_name_equal(name, (*profile)->name))
            return GC_OK;
    if (!gpu->mig_profiles)
        return GC_FAIL(error, GC_ERR_NOT_FOUND, "no MIG profiles are known for %s", gpu->id);
    gc_error_set(error, "%s has no known MIG profile '%.60s'. Choices:", gpu->id, name);
    for (const gc_mig_profile *each = gpu->mig_profiles; each; each = each->next)
        gc_error_append(error, " %s", each->name);
    return GC_ERR_NOT_FOUND;
}

static void take_share(gc_value *value, gc_value share)
{
    if (!value->provenance || !share.provenance) {
        *value = unknown_value;
        return;
    }
    value->number *= share.number;
    if (share.provenance->grade > value->provenance->grade)
        value->provenance = share.provenance;
}

gc_status gc_gpu_slice(gc_gpu *gpu, const char *profile_name, gc_arena *arena, gc_error *error)
{
    /* An instance has no links of its own, and the card's power is not divided. */
    static const gc_field whole_card_fields[] = {
        GC_FIELD_REPORTED_MIB, GC_FIELD_POWER_W,       GC_FIELD_LINK,      GC_FIELD_LINK_GB_S,
        GC_FIELD_LINK_GROUP,   GC_FIELD_LINK_SWITCHED, GC_FIELD_MIG_LAYOUT};
    const gc_mig_profile *profile;
    GC_TRY(find_profile(gpu, profile_name, &profile, error));
    if (profile->sms.number > gc_gpu_number(gpu, GC_FIELD_SMS))
        return GC_FAIL(error, GC_ERR_NOT_FOUND, "%s has too few SMs for the MIG profile %s",
                       gpu->id, profile->name);
    gc_value name = gpu->values[GC_FIELD_NAME];
    name.text = gc_arena_printf(arena, "%s MIG %s", gc_gpu_text(gpu, GC_FIELD_NAME), profile->name);
    gpu->id = gc_arena_printf(arena, "%s:%s", gpu->id, profile->name);
    if (gpu->origin[0])
        gpu->origin = gc_arena_printf(arena, "%s:%s", gpu->origin, profile->name);
    GC_NEED_MEMORY(name.text && gpu->id && gpu->origin, error);
    gc_gpu_forget_identity(gpu);
    gpu->values[GC_FIELD_NAME] = name;
    gpu->values[GC_FIELD_SMS] = profile->sms;
    gpu->values[GC_FIELD_MEMORY_GIB] = profile->memory_gib;
    take_share(&gpu->values[GC_FIELD_BUS_BITS], profile->memory_share);
    take_share(&gpu->values[GC_FIELD_L2_MIB], profile->memory_share);
    take_share(&gpu->values[GC_FIELD_L2_BYTES_PER_CLOCK], profile->memory_share);
    for (size_t i = 0; i < GC_COUNT(whole_card_fields); i++)
        gpu->values[whole_card_fields[i]] = unknown_value;
    gpu->mig_profiles = NULL;
    return GC_OK;
}
