/* Matrices from and to .npy and CSV files. */
#pragma once

#include "io/csv_writer.h"
#include "io/output.h"
#include "io/source.h"
#include "mma/matrix.h"

typedef struct {
    gc_matrix matrix;
    bool is_vector; /* the file had one dimension; it is read as a row */
    bool held_patterns;
    gc_conversion_tally tally;
} gc_loaded_matrix;

/* Numbers are rounded to the format; unsigned and raw arrays are its bit patterns. The caller frees
 * the matrix, even after a failure. */
gc_status gc_matrix_load(gc_source source, const gc_format *format, gc_loaded_matrix *loaded,
                         gc_error *error);

/* A row-major matrix, as CSV if the name ends in .csv, .tsv or .txt and otherwise as .npy. A format
 * that NumPy lacks is written as unsigned bit patterns. */
gc_status gc_matrix_save(const gc_matrix *matrix, const char *path, gc_csv_style style,
                         gc_output *output, gc_error *error);
/* Whether it is saved so under this name. */
bool gc_matrix_is_text(const char *path);
