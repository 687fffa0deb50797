/* Which of a calibration's constants apply to a GPU. */
#include "base/name.h"
#include "op/calibration_entry.h"
#include "op/gemm/version1.h"

#include <math.h>
#include <string.h>

typedef enum { SCOPE_NONE, SCOPE_ANY, SCOPE_KIN, SCOPE_ARCHITECTURE, SCOPE_GPU, SCOPE_COUNT } scope;

typedef struct {
    const gc_calibration_entry *entry; /* or NULL */
    int32_t precedence;
} held_entry;

const char *gc_basis_name(gc_basis basis)
{
    static const char *const names[] = {"generic", "architecture", "gpu"};
    return names[basis];
}

static bool was_timed(const gc_calibration_entry *entry, const gc_gpu *gpu)
{
    return gc_name_equal(entry->gpu, gpu->id);
}

static bool lists(const char *list, const char *name)
{
    const size_t size = strlen(name);
    for (const char *at = list; (at = strstr(at, name)) != NULL; at++)
        if ((at == list || at[-1] == '|') && (!at[size] || at[size] == '|'))
            return true;
    return false;
}

/* A what-if or a look-alike keeps the constants of the GPU that it comes from. */
static scope scope_of(const gc_calibration_entry *entry, const gc_gpu *gpu)
{
    if (!entry->architectures[0])
        return was_timed(entry, gpu) || (gpu->origin[0] && gc_name_equal(entry->gpu, gpu->origin))
                   ? SCOPE_GPU
                   : SCOPE_NONE;
    if (gc_name_equal(entry->architectures, gpu->architecture->id))
        return SCOPE_ARCHITECTURE;
    if (strcmp(entry->architectures, "any") == 0)
        return SCOPE_ANY;
    return lists(entry->architectures, gpu->architecture->id) ? SCOPE_KIN : SCOPE_NONE;
}

/* By file, then the narrower scope, then the nearer method; in version 1 the method came first. */
static int32_t precedence(const gc_calibration_entry *entry, scope reach, gc_timing timing)
{
    enum { NEAREST = GC_TIMING_COUNT, SAME, METHODS };
    int32_t method = entry->timing == timing ? SAME : (int32_t)entry->timing;
    /* Version 1 took a sustained run for a replay that goes on. */
    if (entry->is_version1 && timing == GC_TIMING_SUSTAINED && entry->timing == GC_TIMING_GRAPH)
        method = NEAREST;
    return entry->file * METHODS * SCOPE_COUNT + (entry->is_version1
                                                      ? method * SCOPE_COUNT + (int32_t)reach
                                                      : (int32_t)reach * METHODS + method);
}

static bool is_band(const gc_calibration_entry *entry)
{
    return gc_constant_family(entry->constant) != GC_CHIP &&
           entry->constant % GC_FAMILY_CONSTANTS == GC_K_ERROR_PCT;
}

static void choose_entries(const gc_calibration *calibration, const gc_gpu *gpu, gc_timing timing,
                           bool is_version1, held_entry *best)
{
    const gc_calibration_entry *entries = GC_ITEMS(calibration->entries, gc_calibration_entry);
    for (size_t i = 0; i < GC_ITEM_COUNT(calibration->entries, gc_calibration_entry); i++) {
        const gc_calibration_entry *entry = &entries[i];
        const scope reach = entry->is_version1 == is_version1 ? scope_of(entry, gpu) : SCOPE_NONE;
        /* A GPU's own band says nothing of a what-if, or of another method. */
        const bool is_stray_band = reach == SCOPE_GPU && !entry->file && !is_version1 &&
                                   is_band(entry) &&
                                   (entry->timing != timing || !was_timed(entry, gpu));
        if (reach != SCOPE_NONE && !is_stray_band &&
            precedence(entry, reach, timing) >= best[entry->constant].precedence)
            best[entry->constant] = (held_entry){entry, precedence(entry, reach, timing)};
    }
}

/* A user's band holds only for the method and the constants that it was measured with. */
static double band_of(const gc_calibration_entry *band, gc_timing timing, int32_t last_file)
{
    return band && band->file == last_file && (!last_file || band->timing == timing) ? band->value
                                                                                     : NAN;
}

static void note_basis(const gc_calibration_entry *entry, const gc_gpu *gpu, gc_kernels kernels,
                       gc_tuning *tuning)
{
    if (!entry)
        return;
    const gc_basis basis = was_timed(entry, gpu)                        ? GC_BASIS_GPU
                           : scope_of(entry, gpu) >= SCOPE_ARCHITECTURE ? GC_BASIS_ARCHITECTURE
                                                                        : GC_BASIS_GENERIC;
    if (basis > tuning->basis[kernels]) {
        tuning->basis[kernels] = basis;
        tuning->fitted_timing[kernels] = entry->timing;
    }
}

static int32_t last_file_of(const held_entry *best, size_t count)
{
    int32_t last = 0;
    for (size_t i = 0; i < count; i++)
        last = best[i].entry && best[i].entry->file > last ? best[i].entry->file : last;
    return last;
}

/* A family that was timed only on distant GPUs is built more like its model on this one. */
static void tune_family(const held_entry *best, const gc_gpu *gpu, gc_kernels kernels,
                        gc_tuning *tuning)
{
    const gc_kernels model = kernels == GC_CHIP ? kernels : gc_kernels_model(kernels);
    for (size_t member = 0; member < gc_constant_count_of(kernels); member++) {
        const size_t index = gc_constant_index(kernels, member);
        const gc_calibration_entry *entry =
            best[index].entry ? best[index].entry : best[gc_constant_index(model, member)].entry;
        if (entry)
            tuning->constants.values[index] = entry->value;
        if (kernels != GC_CHIP)
            note_basis(best[index].entry, gpu, kernels, tuning);
    }
}

static void tune_version1(const gc_calibration *calibration, const gc_gpu *gpu, gc_timing timing,
                          gc_tuning *tuning)
{
    held_entry best[GC_VERSION1_CONSTANTS] = {{NULL, 0}};
    choose_entries(calibration, gpu, timing, true, best);
    const int32_t last_file = last_file_of(best, GC_VERSION1_CONSTANTS);
    if (last_file <= tuning->last_file)
        return;
    tuning->last_file = last_file;
    tuning->constants.follows_version1 = true;
    for (size_t i = 0; i < GC_VERSION1_CONSTANTS; i++) {
        const gc_kernels kernels = gc_version1_family(i);
        const gc_calibration_entry *entry = best[i].entry;
        if (!entry && kernels != GC_CHIP)
            entry = best[gc_version1_index(gc_kernels_model(kernels),
                                           i - gc_version1_index(kernels, 0))]
                        .entry;
        tuning->constants.version1[i] = entry ? entry->value : gc_version1_generic(i);
    }
    for (gc_kernels kernels = 0; kernels <= GC_KERNELS_ALIGN2; kernels++) {
        tuning->basis[kernels] = GC_BASIS_GENERIC;
        note_basis(best[gc_version1_index(kernels, GC_PRODUCT_MATH_EFFICIENCY)].entry, gpu, kernels,
                   tuning);
        tuning->band_pct[kernels] =
            band_of(best[gc_version1_index(kernels, GC_K_ERROR_PCT)].entry, timing, last_file);
    }
}

gc_tuning gc_calibration_tuning(const gc_calibration *calibration, const gc_gpu *gpu,
                                gc_timing timing)
{
    held_entry best[GC_CONSTANT_COUNT] = {{NULL, 0}};
    choose_entries(calibration, gpu, timing, false, best);
    gc_tuning tuning = {.last_file = last_file_of(best, GC_CONSTANT_COUNT),
                        .constants = gc_constants_generic()};
    for (gc_kernels kernels = 0; kernels <= GC_CHIP; kernels++)
        tune_family(best, gpu, kernels, &tuning);
    const int32_t chip_file = last_file_of(&best[gc_constant_index(GC_CHIP, 0)], GC_CHIP_CONSTANTS);
    for (gc_kernels kernels = 0; kernels < GC_KERNELS_COUNT; kernels++) {
        const held_entry *own = &best[gc_constant_index(kernels, 0)];
        const int32_t own_file = last_file_of(own, GC_FAMILY_CONSTANTS);
        tuning.band_pct[kernels] =
            band_of(own[GC_K_ERROR_PCT].entry, timing, own_file > chip_file ? own_file : chip_file);
    }
    if (calibration->has_version1)
        tune_version1(calibration, gpu, timing, &tuning);
    return tuning;
}
