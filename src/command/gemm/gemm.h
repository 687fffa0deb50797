/* What the parts of the gemm command share. */
#pragma once

#include "command/listing.h"
#include "command/targets.h"
#include "op/gemm/answer.h"

enum { GEMM_MOST_TILES = 128 };

typedef struct {
    cmd_call *call;
    cmd_gpus gpus;
    cmd_paths paths;
    cmd_targets *targets;
    cmd_sweep batches;
    gc_gemm_shape usual;                             /* what the options say of every shape */
    const gc_weight_format *formats[GC_DTYPE_COUNT]; /* where --dtype names one with block scales */
    gc_gemm_choices choices;                         /* with the first of the tiles */
    const gc_tile_choice *tiles;
    size_t tile_count; /* at least 1 */
    bool tries_all_tiles;
    bool assumes_dtype;        /* since no option names one */
    const row_column *columns; /* as a table shows them for these options */
    uint32_t *remarked;        /* a bit for each remark that is made only once */
    cmd_listing *listing;      /* or NULL: where the rows go */
} gemm_job;

enum { GEMM_EARLY_COLUMNS = 41, GEMM_COLUMN_COUNT = 55, GEMM_TEXT_COLUMN = 13 };
extern const row_column gemm_columns[GEMM_COLUMN_COUNT];

/* options.c */
gc_status gemm_read_options(cmd_call *call, gemm_job *job, gc_error *error);
/* Gives a shape the scales of its type, unless it has its own, and B those of A. */
void gemm_settle_formats(const gemm_job *job, gc_dtype dtype, gc_gemm_shape *shape);

/* row.c: products, as rows. */
gc_status gemm_choose_columns(gemm_job *job, gc_error *error);
/* A row for each of the job's tiles that fits, the fastest first. */
gc_status gemm_write_rows(const gemm_job *job, const gc_target *target, gc_gemm_shape shape,
                          cmd_listed_times times, gc_error *error);
void gemm_remark_on_table(const gemm_job *job);
void gemm_remark_on_shape(const gemm_job *job, const gc_gemm_answer *answer);

static inline double gemm_l2_bytes(const gc_gemm_answer *answer)
{
    return round((double)answer->waves.tiles * answer->tile_bound.tile_bytes +
                 gc_gemm_bytes_of(&answer->shape, answer->target->machine.path).c);
}

/* card.c: one product, in words. */
void gemm_write_card(const gemm_job *job, const gc_gemm_answer *answer, gc_buffer *out);
void gemm_explain(const gemm_job *job, const gc_gemm_answer *answer);

/* prediction.c: a library's time for it. */
void gemm_write_prediction(const gemm_job *job, const gc_gemm_answer *answer, gc_buffer *out);
void gemm_explain_prediction(cmd_call *call, const gc_gemm_answer *answer);

/* sweep.c and shapes.c: the two ways to give sizes. */
gc_status gemm_run_sweep(const gemm_job *job, const char *sizes, gc_error *error);
gc_status gemm_run_shapes(gemm_job *job, gc_error *error);
