/* Opening the database, and looking a GPU up. */
#include "api/call.h"

#include "spec/derived.h"

#include <stdlib.h>

const char *gpucalc_version(void)
{
    return PACKAGE_VERSION;
}

static void keep_note(gc_note_kind kind, const char *text, void *notes)
{
    (void)kind;
    gc_buffer_printf(notes, "%s\n", text);
}

static gc_status load(gc_source specs, gpucalc_db *db, gc_error *error)
{
    GC_NEED_MEMORY(db, error);
    GC_TRY(gc_db_open(&specs, specs.name != NULL, &db->specs, error));
    /* Read whole, it never changes again, so threads may share it. */
    GC_NEED_MEMORY(gc_db_gpu_count(db->specs), error);
    GC_TRY(gc_calibration_read_builtin(&db->calibration, GC_CONSTANTS_OF_GEMM, NULL, error));
    return gc_mma_rules_load(&db->rules, error);
}

gpucalc_status gpucalc_open(const char *specs_path, gpucalc_db **db, gpucalc_result *result)
{
    gc_status status = api_begin(result, db, NULL);
    gpucalc_db *opened = NULL;
    GC_SCOPED_BUFFER(notes);
    if (status == GC_OK) {
        opened = calloc(1, sizeof *opened);
        status = load((gc_source){.name = specs_path, .listener = {keep_note, NULL, &notes}},
                      opened, &result->error);
    }
    if (status != GC_OK)
        gpucalc_close(opened);
    else
        api_put_text(result, "notes", gc_buffer_text(&notes));
    if (db)
        *db = status == GC_OK ? opened : NULL;
    return api_end(result, status);
}

void gpucalc_close(gpucalc_db *db)
{
    if (!db)
        return;
    gc_db_close(db->specs);
    gc_calibration_free(&db->calibration);
    gc_mma_rules_free(&db->rules);
    free(db);
}

const char *gpucalc_gpu_id(const gpucalc_db *db, size_t index)
{
    return db && index < gc_db_gpu_count(db->specs) ? gc_db_gpu(db->specs, index)->id : NULL;
}

static gc_status look_up(const gpucalc_db *db, const char *name, gpucalc_result *result)
{
    const gc_gpu *gpu;
    GC_TRY(api_begin(result, db && name, NULL));
    GC_TRY(api_find_gpu(db, name, false, result, &gpu));
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        const gc_field_info *info = gc_field_describe(field);
        const gc_value *value = gc_gpu_effective_value(gpu, field);
        if (!value->provenance)
            continue;
        if (gc_field_is_text(field))
            api_put_text(result, info->name, value->text);
        else if (info->kind == GC_KIND_FLAG)
            api_put(result, info->name, cell_flag(value->number != 0));
        else
            api_put_number(result, info->name, value->number);
    }
    for (gc_derived derived = 0; derived < GC_DERIVED_COUNT; derived++)
        api_put_number(result, gc_derived_describe(derived)->name,
                       gc_derive(gpu, derived, &(gc_inputs){0}));
    return GC_OK;
}

gpucalc_status gpucalc_lookup(const gpucalc_db *db, const char *gpu, gpucalc_result *result)
{
    return api_end(result, look_up(db, gpu, result));
}
