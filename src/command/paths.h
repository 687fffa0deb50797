/* --dtype, --engine, --acc and --sparse, and the columns and words that name a path. */
#pragma once

#include "command/gpus.h"
#include "roof/peak.h"

typedef struct {
    gc_path_query query; /* for any of the types */
    gc_dtype dtypes[GC_DTYPE_COUNT];
    size_t dtype_count;
    bool dtypes_named; /* if not, `dtypes` holds them all */
} cmd_paths;

gc_status cmd_read_paths(cmd_call *call, cmd_paths *paths, gc_error *error);
gc_path_query cmd_paths_query(const cmd_paths *paths, gc_dtype dtype);

typedef struct {
    size_t count;
    gc_peak peaks[GC_DTYPE_COUNT];
} cmd_choices;

/* The peak that each type means on this GPU. A named type that it lacks goes into `skips`. */
gc_status cmd_choose_peaks(const cmd_paths *paths, const gc_gpu *gpu, cmd_skips *skips,
                           cmd_choices *choices, gc_error *error);

typedef struct {
    char text[64];
} cmd_phrase;

/* "bf16 tensor, fp32 accumulator, dense" */
cmd_phrase cmd_path_text(gc_path path);

extern const char *const cmd_sparsity_words[2];

/* Each of these goes between braces, as a row_column. */
#define CMD_GPU_COLUMN "gpu", "the GPU's id", "gpu", ROLE_CONTEXT, 0, NULL
#define CMD_DTYPE_COLUMN(role) "dtype", "the inputs' type", "type", role, 0, NULL
#define CMD_ENGINE_COLUMN(role) "engine", "vector (CUDA cores) or tensor", "engine", role, 0, NULL
#define CMD_ACCUMULATOR_COLUMN(role)                                                               \
    "accumulator", "the type that sums are kept in", "acc", role, 0, NULL
#define CMD_SPARSE_COLUMN(role)                                                                    \
    "sparse", "yes if the rate needs 2:4 sparsity", "sparsity", role, 0, cmd_sparsity_words
#define CMD_EVIDENCE_COLUMN(heading)                                                               \
    "evidence",                                                                                    \
        "the weakest grade among the inputs: measured, vendor, third-party, inferred (worked "     \
        "back from a headline) or unverified",                                                     \
        heading, ROLE_OPTIONAL, 0, NULL

/* Fills dtype, engine, accumulator and sparse. */
void cmd_path_cells(gc_path path, row_cell cells[4]);
