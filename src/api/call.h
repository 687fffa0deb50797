/* What the public functions share: the handles, and the steps of a call. */
#pragma once

#include "api/gpucalc.h"
#include "mma/rules.h"
#include "op/calibration.h"
#include "rows/cell.h"
#include "spec/db.h"

enum { API_MOST_OPTIONS = 16 };

struct gpucalc_db {
    gc_db *specs;
    gc_calibration calibration;
    gc_mma_rules rules;
};

typedef struct {
    const char *name, *text; /* the text is NULL if the cell is empty */
    row_cell cell;
} api_value;

typedef struct {
    const char *key, *value;
    bool is_taken;
} api_option;

struct gpucalc_result {
    gc_arena arena;
    gc_arena previous; /* kept through one more call, whose arguments may lie in it */
    gc_error error;
    gc_buffer values; /* api_value */
    gc_buffer json;
    size_t key_count;
    const char *keys[API_MOST_OPTIONS]; /* that the question asked for */
    size_t option_count;
    api_option options[API_MOST_OPTIONS];
};

/* Empties the result, and fails unless the caller's pointers were all there. */
gc_status api_begin(gpucalc_result *result, bool has_arguments, const char *options);
/* An option that nobody took is an error; api_end checks this too. */
gc_status api_check_options(gpucalc_result *result);
gpucalc_status api_end(gpucalc_result *result, gc_status status);

/* Its value, "yes" for a bare key, or NULL. */
const char *api_take(gpucalc_result *result, const char *key);
/* These leave the value as it is if the option was not given. */
gc_status api_take_whole(gpucalc_result *result, const char *key, int64_t least, int64_t most,
                         int64_t *value);
gc_status api_take_flag(gpucalc_result *result, const char *key, bool *flag);

gc_status api_find_gpu(const gpucalc_db *db, const char *name, bool architecture_will_do,
                       gpucalc_result *result, const gc_gpu **gpu);

/* The name must outlive the value. */
void api_put(gpucalc_result *result, const char *name, row_cell cell);
/* Empty text and NAN are left out. */
void api_put_text(gpucalc_result *result, const char *name, const char *text);
void api_put_number(gpucalc_result *result, const char *name, double number);
