/* Calibration files: fitted constants for an architecture or a GPU, under a timing method. */
#pragma once

#include "base/memory.h"
#include "base/name_index.h"
#include "io/csv_table.h"
#include "op/constants.h"
#include "spec/gpu.h"

enum { GC_CALIBRATION_VERSION = 2, GC_MOST_CALIBRATION_ROWS = 100000 };

/* Starts zeroed. A later file beats an earlier one. */
typedef struct {
    gc_arena arena;
    gc_buffer entries;
    gc_name_index keys;
    bool checks_repeats; /* in a user's file */
    int32_t files;
    bool has_version1;
} gc_calibration;

gc_status gc_calibration_read(gc_calibration *calibration, gc_source source, gc_error *error);
typedef enum {
    GC_CONSTANTS_OF_GEMM,
    GC_CONSTANTS_OF_OPS,
    GC_CONSTANTS_OF_VERSION1
} gc_constant_set;

/* Constants in data/, which any file beats. Those of one GPU alone are quicker to read than all,
 * for NULL. Those of version 1 fill the gaps that such a file leaves. */
gc_status gc_calibration_read_builtin(gc_calibration *calibration, gc_constant_set set,
                                      const gc_gpu *gpu, gc_error *error);
void gc_calibration_free(gc_calibration *calibration);

/* Whose timings a family's constants come from. */
typedef enum { GC_BASIS_GENERIC, GC_BASIS_ARCHITECTURE, GC_BASIS_GPU } gc_basis;

const char *gc_basis_name(gc_basis basis);

typedef struct {
    int32_t last_file; /* that gave a constant, from 1; 0 if only the built-in ones did */
    gc_constants constants;
    gc_basis basis[GC_KERNELS_COUNT];
    gc_timing fitted_timing[GC_KERNELS_COUNT];
    double band_pct[GC_KERNELS_COUNT]; /* or NAN */
} gc_tuning;

gc_tuning gc_calibration_tuning(const gc_calibration *calibration, const gc_gpu *gpu,
                                gc_timing timing);

/* Rows for the constants that are not NAN. They apply to the architectures, between | or "any",
 * unless that is "". */
void gc_calibration_write(gc_buffer *out, const char *gpu, const char *architectures,
                          gc_timing timing, const gc_constants *constants);
