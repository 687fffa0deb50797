/* The database: the built-in tables and the user's GPUs. A built-in GPU is read when it is first
 * needed, which keeps a query quick. After gc_db_gpu_count all are, and threads may share it. */
#pragma once

#include "io/csv_table.h"
#include "spec/gpu.h"

enum { GC_MOST_GPUS = 100000, GC_MOST_PCIE_GENERATIONS = 16 };

/* Where a workbook keeps its specs. */
#define GC_SPECS_SHEET "GPUs"

typedef struct gc_db gc_db;

/* Later specs files overlay earlier ones. What is ignored in one is told to its listener. The
 * database is to be closed even if this fails. */
gc_status gc_db_open(const gc_source *specs, size_t specs_count, gc_db **db, gc_error *error);
void gc_db_close(gc_db *db);

/* Whether memory ran out while a GPU was being read, so that an answer may lack it. */
bool gc_db_failed(const gc_db *db);

size_t gc_db_gpu_count(const gc_db *db);
/* Whether a specs file was read. */
bool gc_db_has_specs(const gc_db *db);
/* The built-in GPUs come first. */
size_t gc_db_builtin_count(const gc_db *db);
const gc_gpu *gc_db_gpu(const gc_db *db, size_t index);
/* The first of a linked list. */
const gc_architecture *gc_db_architectures(const gc_db *db);
/* By id, compute capability (9.0, sm_90) or a generation that has only one. */
gc_status gc_db_find_architecture(const gc_db *db, const char *name,
                                  const gc_architecture **architecture, gc_error *error);
/* Whether the name is its compute capability or its generation. */
bool gc_architecture_answers_to(const gc_architecture *architecture, const char *name);
/* NULL if there is none of that number. */
const gc_pcie_generation *gc_db_pcie(const gc_db *db, size_t generation);
/* What a source key stands for, or NULL. */
const char *gc_db_citation(const gc_db *db, const char *key);
