/* Loads a table of products: the built-in one and users' specs files alike. */
#include "spec/db_private.h"

#include "base/name.h"
#include "spec/derived.h"
#include "spec/edit.h"
#include "spec/row_provenance.h"
#include "spec/select.h"
#include "spec/systems.h"

#include <inttypes.h>
#include <math.h>

#include <string.h>
#include <strings.h>

/* The schema: every gc_field, every gc_derived, then these. */
enum {
    COLUMN_FIRST_DERIVED = GC_FIELD_COUNT,
    COLUMN_GPU = COLUMN_FIRST_DERIVED + GC_DERIVED_COUNT,
    COLUMN_LIKE,
    COLUMN_EVIDENCE, /* written by `show`, and not read */
    COLUMN_GRADE,
    COLUMN_COUNT = COLUMN_GRADE + 3,
};

enum { MOST_NOTES = 20, LONGEST_ID_BYTES = GC_NAME_BYTES - 1 };

typedef struct {
    gc_db *db;
    bool from_user;
    bool is_live; /* the sheet is that of `gpucalc workbook` */
    gc_listener listener;
    int32_t note_count;
    gc_csv_field fields[COLUMN_COUNT];
    gc_name_index rows_seen; /* id to the int64_t line that has it */
} gpu_loader;

/* Tells the message in `remark` as a note on the current row. */
static void add_note(gpu_loader *loader, const gc_csv_table *table, gc_error *remark)
{
    if (loader->note_count > MOST_NOTES)
        return;
    gc_csv_locate(table, GC_CSV_ABSENT, GC_ERR_INPUT, remark);
    gc_tell(loader->listener, GC_NOTE_CAVEAT, "%s",
            loader->note_count++ < MOST_NOTES ? remark->message
                                              : "more notes on the specs are left out");
}

/* A near miss is an error, since ignoring "bost_mhz" would silently drop the user's change. */
static gc_status check_headings(gpu_loader *loader, const gc_csv_table *table, gc_error *error)
{
    for (size_t column = 0; column < gc_csv_column_count(table); column++) {
        const char *heading = gc_csv_column_heading(table, column);
        if (gc_csv_column_field(table, column) != GC_CSV_ABSENT || !heading[0])
            continue;
        gc_suggester suggester = gc_suggester_for(heading);
        for (size_t field = 0; field < COLUMN_FIRST_DERIVED; field++)
            if (!gc_field_is_text((gc_field)field) && !gc_csv_has_field(table, field) &&
                (!gc_field_is_of_system((gc_field)field) ||
                 gc_csv_has_field(table, GC_FIELD_SYSTEM)))
                gc_suggester_offer(&suggester, loader->fields[field].name,
                                   loader->fields[field].name);
        gc_error_set(error, "unknown column '%.60s'", heading);
        if (gc_suggester_append(&suggester, "", error))
            return gc_csv_locate(table, GC_CSV_ABSENT, GC_ERR_INPUT, error);
        gc_error_append(error, " is ignored");
        add_note(loader, table, error);
    }
    return GC_OK;
}

static gc_status check_id(gpu_loader *loader, const gc_csv_table *table, const char *id,
                          gc_error *error)
{
    if (!gc_name_key_of(id).text[0])
        return GC_FAIL(error, GC_ERR_INPUT, "every row needs an id");
    if (strlen(id) > LONGEST_ID_BYTES)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d bytes", LONGEST_ID_BYTES);
    if (gc_name_equal(id, "all"))
        return GC_FAIL(error, GC_ERR_INPUT, "'%s' is a reserved name", id);
    if ((loader->db->gpus.size + loader->db->own_systems.size) / sizeof(gc_gpu *) >= GC_MOST_GPUS)
        return GC_FAIL(error, GC_ERR_LIMIT, "over the limit of %d GPUs", GC_MOST_GPUS);
    const int64_t *earlier = gc_name_index_find(&loader->rows_seen, id);
    if (earlier)
        return GC_FAIL(error, GC_ERR_INPUT, "'%s' is also on line %" PRId64, id, *earlier);
    int64_t *line = gc_arena_alloc(&loader->db->arena, sizeof *line);
    GC_NEED_MEMORY(line && gc_name_index_put(&loader->rows_seen, id, line), error);
    *line = gc_csv_line(table);
    return GC_OK;
}

/* The GPU that the row starts from: the one with its id, the one it is like, or none. */
static gc_status find_base(gpu_loader *loader, const gc_csv_table *table, const gc_gpu *existing,
                           const gc_gpu **base, gc_error *error)
{
    const char *like = gc_csv_text(table, COLUMN_LIKE);
    *base = existing;
    if (gc_csv_is_blank(like) || (existing && gc_name_equal(like, existing->origin)))
        return GC_OK;

    const gc_selector selector = {.db = loader->db, .arena = &loader->db->arena};
    return gc_csv_locate(table, COLUMN_LIKE, gc_select_one(&selector, like, base, error), error);
}

static bool same_value(gc_field field, const gc_value *a, const gc_value *b)
{
    if (!a->provenance || !b->provenance)
        return false;
    if (!gc_field_is_text(field))
        return fabs(a->number - b->number) <= 1e-9 * b->number;
    /* A spreadsheet saves the compute capability 9.0 as 9, and 8.9 perhaps as 8,9. */
    gc_number_text plain;
    double saved;
    double original;
    return strcasecmp(a->text, b->text) == 0 ||
           (gc_number_normalize(a->text, strchr(a->text, ',') ? ',' : '.', &plain) &&
            gc_number_parse(plain.text, &saved) && gc_number_parse(b->text, &original) &&
            saved == original);
}

/* A cell that repeats the base's value is no edit. So an exported row keeps its sources, and what
 * it repeats (the tensor clock, the lanes) still follows an edit of the clock or architecture. */
static gc_status apply_cell(gpu_loader *loader, gc_csv_table *table, const gc_gpu *base,
                            gc_field field, const gc_provenance *provenance, gc_gpu *gpu,
                            gc_error *error)
{
    gc_arena *arena = &loader->db->arena;
    gc_value value = {.provenance = NULL};
    /* There a tensor clock follows the boost clock by a formula, so any other number was typed. */
    if (loader->is_live && field == GC_FIELD_TENSOR_MHZ && !gc_gpu_knows(gpu, field))
        base = gpu;
    if (!gc_name_equal(gc_csv_text(table, field), "none")) {
        GC_TRY(gc_field_read(table, field, field, provenance, arena, &value, error));
        if (!value.provenance ||
            (base && same_value(field, &value, gc_gpu_effective_value(base, field))))
            return GC_OK;
    }
    if ((size_t)field >= GC_PRODUCT_FIELDS && value.provenance &&
        same_value(field, &value, gc_gpu_value(gpu, field)))
        return GC_OK;
    return gc_csv_locate(table, field, gc_gpu_assign(loader->db, gpu, field, value, arena, error),
                         error);
}

static gc_status check_definition(const gpu_loader *loader, const gc_csv_table *table,
                                  const char *id, gc_error *error)
{
    static const gc_field needed[] = {GC_FIELD_ARCHITECTURE, GC_FIELD_SMS, GC_FIELD_BOOST_MHZ,
                                      GC_FIELD_BUS_BITS, GC_FIELD_MEMORY_MTS};
    /* A built-in row may admit that its memory is not known yet. */
    const size_t count = loader->from_user ? GC_COUNT(needed) : 3;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        const char *cell = gc_csv_text(table, needed[i]);
        if (!gc_csv_is_blank(cell) && !gc_name_equal(cell, "none"))
            continue;
        if (complete)
            gc_error_set(error, "'%s' is a new GPU, so it needs a 'like' cell or values for:", id);
        gc_error_append(error, " %s", loader->fields[needed[i]].name);
        complete = false;
    }
    if (complete)
        return GC_OK;
    gc_suggester suggester = gc_suggester_for(id);
    for (size_t i = 0; i < gc_db_gpu_count(loader->db); i++)
        gc_suggester_offer(&suggester, gc_db_gpu(loader->db, i)->id, gc_db_gpu(loader->db, i)->id);
    gc_suggester_append(&suggester, "", error);
    return gc_csv_locate(table, GC_CSV_ABSENT, GC_ERR_INPUT, error);
}

static gc_status note_stale_cells(gpu_loader *loader, gc_csv_table *table, const gc_gpu *gpu,
                                  gc_error *error)
{
    const double tolerance = 0.005;
    for (gc_derived each = 0; each < GC_DERIVED_COUNT; each++) {
        const size_t column = COLUMN_FIRST_DERIVED + (size_t)each;
        double given = NAN;
        if (!gc_csv_is_bare_formula(table, gc_csv_text(table, column)))
            GC_TRY(gc_csv_number(table, column, &given, error));
        gc_inputs inputs = {0};
        const double derived = gc_derive(gpu, each, &inputs);
        if (isnan(given) || fabs(given - derived) <= tolerance * derived)
            continue;
        const gc_derived_info *info = gc_derived_describe(each);
        gc_error_set(error, "%s is derived: %s gives %s, so the file's %s is ignored", info->name,
                     info->formula, isnan(derived) ? "no value" : gc_number_format(derived, 6).text,
                     gc_number_format(given, 6).text);
        add_note(loader, table, error);
    }
    if (gc_gpu_number(gpu, GC_FIELD_BOOST_MHZ) < 50 ||
        gc_gpu_number(gpu, GC_FIELD_MEMORY_MTS) < 50) {
        gc_error_set(error, "%s has a very low clock: boost_mhz is in MHz, memory_mts in MT/s",
                     gpu->id);
        add_note(loader, table, error);
    }
    return GC_OK;
}

static gc_status add_gpu(const gpu_loader *loader, int64_t line, const gc_gpu *gpu, gc_error *error)
{
    gc_db *db = loader->db;
    gc_gpu *stored = gc_arena_alloc(&db->arena, sizeof *stored);
    GC_NEED_MEMORY(stored && gc_name_index_put(&db->gpu_ids, gpu->id, stored), error);
    *stored = *gpu;
    if (loader->from_user)
        gc_buffer_add(&db->gpus, &stored, sizeof(gc_gpu *));
    else
        GC_ITEMS(db->gpus, gc_gpu *)[line - 2] = stored;
    return db->gpus.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

/* A row that defines nothing may name the GPU to overlay as its driver does. */
static gc_gpu *find_existing(gpu_loader *loader, const gc_csv_table *table, const char *id)
{
    gc_db *db = loader->db;
    gc_gpu *existing = gc_name_index_find(&db->gpu_ids, id);
    if (existing || gc_csv_text(table, COLUMN_LIKE)[0] ||
        gc_csv_text(table, GC_FIELD_ARCHITECTURE)[0])
        return existing;
    const gc_selector selector = {.db = db, .arena = &db->arena};
    const gc_gpu *named;
    gc_error ignored;
    if (gc_select_one(&selector, id, &named, &ignored) != GC_OK)
        return NULL;
    return gc_name_index_find(&db->gpu_ids, named->id);
}

static bool may_need_half_rate(const gc_gpu *gpu)
{
    for (const gc_tensor_rate *rate = gpu->architecture->tensor_rates; rate; rate = rate->next)
        if (rate->fp32_acc_limited)
            return !gc_gpu_knows(gpu, GC_FIELD_FP32_ACC_FACTOR);
    return false;
}

static bool defines_system(const gc_csv_table *table)
{
    return !gc_csv_is_blank(gc_csv_text(table, GC_FIELD_SYSTEM)) &&
           !gc_csv_is_blank(gc_csv_text(table, GC_FIELD_GPUS));
}

/* A live workbook calculates without a value that was deleted, so its figures would differ. */
static void note_emptied_cell(gpu_loader *loader, const gc_csv_table *table, const gc_gpu *gpu,
                              gc_field field, gc_error *remark)
{
    if (!loader->is_live || !gc_csv_has_field(table, field) || gc_csv_text(table, field)[0] ||
        gc_field_is_text(field) || !gc_gpu_knows(gpu, field))
        return;
    gc_error_set(remark, "%s is empty, so it stays %s; 'none' would make it unknown",
                 loader->fields[field].name, gc_number_format(gc_gpu_number(gpu, field), 6).text);
    add_note(loader, table, remark);
}

static gc_status apply_cells(gpu_loader *loader, gc_csv_table *table, const gc_gpu *base,
                             gc_gpu *gpu, gc_error *error)
{
    const gc_provenance *provenance[COLUMN_COUNT];
    GC_TRY(gc_row_provenance_read(table, GC_CSV_SCHEMA(loader->fields), COLUMN_GRADE,
                                  loader->from_user, &loader->db->arena, provenance, error));
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++) {
        if (gc_csv_text(table, field)[0] &&
            (!gc_field_is_of_system(field) || defines_system(table)))
            GC_TRY(apply_cell(loader, table, base, field, provenance[field], gpu, error));
        note_emptied_cell(loader, table, gpu, field, error);
    }
    if (!gc_gpu_knows(gpu, GC_FIELD_NAME))
        gpu->values[GC_FIELD_NAME] =
            (gc_value){.text = gpu->id, .provenance = provenance[GC_FIELD_NAME]};
    if (loader->from_user && !base && !gc_gpu_knows(gpu, GC_FIELD_NOTE) && may_need_half_rate(gpu))
        gpu->values[GC_FIELD_NOTE] =
            (gc_value){.text = "Taken to run at full rate with FP32 accumulation; a GeForce card "
                               "needs an fp32_acc_factor of 0.5.",
                       .provenance = provenance[GC_FIELD_NOTE]};
    return loader->from_user ? note_stale_cells(loader, table, gpu, error) : GC_OK;
}

/* The row's other cells change the GPU in this system alone. */
static gc_status read_system(gpu_loader *loader, gc_csv_table *table, gc_error *error)
{
    gc_db *db = loader->db;
    const char *name = gc_arena_copy(&db->arena, gc_csv_text(table, GC_FIELD_SYSTEM));
    gc_gpu *system = gc_arena_alloc(&db->arena, sizeof *system);
    GC_NEED_MEMORY(name && system, error);
    GC_TRY(gc_csv_locate(table, GC_FIELD_SYSTEM, check_id(loader, table, name, error), error));
    if (gc_db_find_id(db, name))
        return gc_csv_locate(table, GC_FIELD_SYSTEM,
                             GC_FAIL(error, GC_ERR_INPUT, "'%s' is the id of a GPU", name), error);
    const gc_selector selector = {.db = db, .arena = &db->arena, .listener = loader->listener};
    const gc_gpu *named;
    const gc_status status =
        gc_select_one(&selector, gc_csv_text(table, COLUMN_GPU), &named, error);
    if (status != GC_OK && gc_csv_is_blank(gc_csv_text(table, COLUMN_LIKE)))
        return gc_csv_locate(table, COLUMN_GPU, status, error);
    if (status != GC_OK)
        GC_TRY(find_base(loader, table, NULL, &named, error));
    if (!named)
        return gc_csv_locate(table, COLUMN_GPU, status, error);
    if (gc_gpu_count(named) > 1 && !gc_name_equal(name, gc_gpu_title(named)))
        return gc_csv_locate(
            table, COLUMN_GPU,
            GC_FAIL(error, GC_ERR_INPUT,
                    "that is a system; name its GPU, %s, and count them all in 'gpus'", named->id),
            error);
    gc_gpu card = *named;
    for (gc_field field = GC_FIELD_SYSTEM; gc_field_is_of_system(field); field++)
        card.values[field].provenance = NULL;
    *system = card;
    GC_TRY(apply_cells(loader, table, &card, system, error));
    if (!gc_gpu_knows(system, GC_FIELD_SYSTEM) || !gc_gpu_knows(system, GC_FIELD_GPUS))
        return gc_csv_locate(
            table, GC_CSV_ABSENT,
            GC_FAIL(error, GC_ERR_INPUT, "a system needs its name and its count of gpus"), error);
    gc_system_assume_domain(system);
    const bool has_aliases = gc_gpu_value(system, GC_FIELD_ALIASES)->provenance !=
                             card.values[GC_FIELD_ALIASES].provenance;
    return gc_db_add_system(db, system, has_aliases ? gc_gpu_text(system, GC_FIELD_ALIASES) : "",
                            error);
}

static void note_system_cells(gpu_loader *loader, const gc_csv_table *table, gc_error *remark)
{
    for (gc_field field = GC_FIELD_SYSTEM; gc_field_is_of_system(field); field++) {
        if (gc_csv_is_blank(gc_csv_text(table, field)))
            continue;
        gc_error_set(remark,
                     "%s is ignored, since a system needs both a 'system' and a 'gpus' cell",
                     loader->fields[field].name);
        add_note(loader, table, remark);
        return;
    }
}

static gc_status read_gpu(gc_csv_table *table, void *context, gc_error *error)
{
    gpu_loader *loader = context;
    if (defines_system(table))
        return read_system(loader, table, error);
    note_system_cells(loader, table, error);
    const char *id = gc_arena_copy(&loader->db->arena, gc_csv_text(table, COLUMN_GPU));
    GC_NEED_MEMORY(id, error);
    GC_TRY(gc_csv_locate(table, COLUMN_GPU, check_id(loader, table, id, error), error));
    gc_gpu *existing = find_existing(loader, table, id);
    const gc_gpu *base;
    GC_TRY(find_base(loader, table, existing, &base, error));
    if (!base)
        GC_TRY(check_definition(loader, table, id, error));

    gc_gpu gpu = base ? *base : (gc_gpu){.origin = ""};
    if (base != existing && (!base || !gc_name_equal(base->id, id)))
        gc_gpu_forget_identity(&gpu);
    gpu.id = existing ? existing->id : id;
    if (!loader->from_user)
        gpu.origin = id;
    GC_TRY(apply_cells(loader, table, base, &gpu, error));
    if (!existing)
        return add_gpu(loader, gc_csv_line(table), &gpu, error);
    *existing = gpu;
    return GC_OK;
}

gc_status gc_db_load_gpus(gc_db *db, gc_source source, bool from_user, gc_error *error)
{
    gpu_loader loader = {
        .db = db,
        .from_user = from_user,
        .listener = source.listener,
        .fields = {[COLUMN_GPU] = {"gpu", GC_CSV_TEXT, true},
                   {"like", GC_CSV_TEXT, false},
                   {"evidence", GC_CSV_TEXT, false},
                   GC_PROVENANCE_FIELDS},
    };
    for (gc_field field = 0; field < GC_FIELD_COUNT; field++)
        loader.fields[field] = gc_field_as_csv(field);
    for (gc_derived each = 0; each < GC_DERIVED_COUNT; each++) {
        const gc_derived_info *info = gc_derived_describe(each);
        loader.fields[COLUMN_FIRST_DERIVED + (size_t)each] =
            (gc_csv_field){info->name, GC_CSV_REAL, false};
    }
    GC_SCOPED_TABLE(table);
    GC_TRY(gc_csv_open(source, (gc_csv_schema){loader.fields, COLUMN_COUNT, GC_SPECS_SHEET}, &table,
                       error));
    loader.is_live = gc_csv_is_sheet(table) && gc_csv_has_field(table, COLUMN_EVIDENCE) &&
                     strcmp(strrchr(gc_csv_file_name(table), ':') + 1, GC_SPECS_SHEET) == 0;
    GC_TRY(check_headings(&loader, table, error));
    const gc_status status = gc_csv_each_row(table, read_gpu, &loader, error);
    gc_name_index_free(&loader.rows_seen);
    return status;
}
