/* What a CSV file's head says about the whole: delimiter, header row and decimal mark. */
#pragma once

#include "base/number.h"
#include "io/csv_records.h"

typedef enum { GC_CSV_TEXT, GC_CSV_REAL, GC_CSV_WHOLE } gc_csv_kind;

/* A column that the caller knows by name. */
typedef struct {
    const char *name;
    gc_csv_kind kind;
    bool required;
} gc_csv_field;

typedef struct {
    const gc_csv_field *fields;
    size_t count;
    const char *usual_sheet; /* or NULL: where a workbook has it */
} gc_csv_schema;

#define GC_CSV_SCHEMA(array) ((gc_csv_schema){array, GC_COUNT(array), NULL})
#define GC_CSV_ABSENT SIZE_MAX

typedef struct {
    char delimiter;
    int64_t header_line;
} gc_csv_layout;

/* The field that a header cell names, or GC_CSV_ABSENT. */
size_t gc_csv_schema_find(gc_csv_schema schema, const char *heading);

/* The header is the first row, under any usual delimiter, that names every required field. */
gc_status gc_csv_find_layout(gc_span head, const char *file_name, gc_csv_schema schema,
                             gc_csv_layout *layout, gc_error *error);

/* For a gc_sheet_wish, whose context is the schema. */
int gc_csv_fit_of(gc_span head, const void *schema);

/* A cell read with each decimal mark. */
typedef struct {
    bool with_point, with_comma;
    gc_number_text point, comma;
} gc_csv_readings;

gc_csv_readings gc_csv_readings_of(const char *cell, gc_csv_kind kind, char delimiter);
bool gc_csv_is_ambiguous(const gc_csv_readings *readings);
/* Picks among one or two readings. `mark` is the one that the file shows elsewhere, or 0. */
gc_status gc_csv_settle_reading(const char *cell, const gc_csv_readings *readings, char mark,
                                char delimiter, gc_number_text *plain, gc_error *error);
/* Empty, or a placeholder such as "n/a". */
bool gc_csv_is_blank(const char *cell);
/* Digits such as 007 or +4420, which would lose their first character as a number. */
bool gc_csv_is_label(const char *cell);
/* A row that is no data: a comment, or the header again where files were joined. */
bool gc_csv_is_filler(const gc_csv_records *records, const char *const *headings, size_t count);

/* Reads the rows under the header. `kinds` has an entry per column; a GC_CSV_TEXT column marked in
 * `guess` becomes GC_CSV_REAL if it holds numbers only. Returns the decimal mark that the numbers
 * show, or 0 if they show none or both. */
char gc_csv_survey_numbers(gc_span head, gc_csv_layout layout, const char *const *headings,
                           size_t count, gc_csv_kind *kinds, const bool *guess);
