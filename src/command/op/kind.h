/* The kinds of operator, each described once for options, files, columns and calibration. */
#pragma once

#include "command/listing.h"
#include "command/targets.h"
#include "op/op.h"

enum { OP_MOST_INPUTS = 12 };

#define OP_LARGEST_SIZE INT64_C(1000000000)

typedef enum { INPUT_SIZE, INPUT_SIZE_OR_ZERO, INPUT_BYTES, INPUT_FLAG, INPUT_WORD } op_input_type;

typedef struct {
    cmd_option option;
    const char *column;
    const char *heading;
    op_input_type type;
    bool is_required;
} op_input;

/* NAN or NULL where it was not given. */
typedef struct {
    double number; /* 0 or 1 for a flag */
    const char *word;
} op_value;

typedef struct {
    op_value values[OP_MOST_INPUTS];
    gc_dtype dtype;
    bool has_dtype; /* it was asked for, and is not just the usual one */
    gc_op op;
    gc_dtype math; /* whose peak counts */
} op_case;

typedef struct {
    const char *name;
    const cmd_command *command;
    const op_input *inputs;
    size_t input_count;
    /* Fills in the values that were left out, and sets `op` and perhaps `math` from them all. */
    gc_status (*build)(op_case *each, const gc_gpu *gpu, gc_error *error);
    const cmd_column_hint *hints;
    bool uses_vector_lanes;
} op_kind;

enum { OP_KIND_COUNT = 5 };
extern const op_kind *const op_kinds[OP_KIND_COUNT];

/* case.c */
/* The columns of a file: the inputs, then these. */
enum { OP_FIELD_GPU, OP_FIELD_DTYPE, OP_FIELD_TIME_US, OP_FIELD_COUNT };
typedef struct {
    gc_csv_field fields[OP_MOST_INPUTS + OP_FIELD_COUNT];
} op_fields;

/* An input that `usual` has needs no column. */
gc_csv_schema op_schema(const op_kind *kind, const op_case *usual, op_fields *fields);
op_case op_empty_case(void);
/* A cell beats what the case has already. */
gc_status op_read_row(const op_kind *kind, gc_csv_table *table, op_case *each, double *time_us,
                      gc_error *error);
/* Builds the operator, and finds where it runs. `gpu` may be NULL, to look `name` up. */
gc_status op_settle(const op_kind *kind, cmd_targets *targets, const char *name, const gc_gpu *gpu,
                    op_case *each, const gc_target **target, gc_error *error);

/* rows.c */
enum { OP_MOST_COLUMNS = OP_MOST_INPUTS + 16 };
void op_list_columns(const op_kind *kind, gc_buffer *columns);
void op_fill_cells(cmd_call *call, const op_kind *kind, const op_case *each,
                   const gc_target *target, const gc_op_time *time, row_cell *cells);

/* run.c */
gc_status op_run(const op_kind *kind, cmd_call *call, gc_error *error);

/* For the file of each kind. */
static inline double op_number_or(op_value *value, double usual)
{
    value->number = isnan(value->number) ? usual : value->number;
    return value->number;
}

/* Which of `names`, which end with NULL, the word is; the first if it was left out. */
gc_status op_choose(op_value *value, const char *what, const char *const *names, size_t *index,
                    gc_error *error);

#define OP_COMMON_OPTIONS                                                                          \
    {OPTION_SHAPES,                                                                                \
     "a CSV or workbook with a row for each operator, or - for standard input. Its columns are "   \
     "the options with _ for -, and optionally gpu, dtype and time_us"},                           \
        {OPTION_TIMING, NULL}, {OPTION_CALIBRATION, NULL}, {OPTION_GENERIC, NULL},                 \
        {OPTION_PLOT, "draw the time against the longest list or range"},                          \
    {                                                                                              \
        OPTION_SVG, NULL                                                                           \
    }

/* Defines what ties a kind to its command. */
#define OP_KIND_FUNCTIONS(kind)                                                                    \
    static void list_columns(gc_buffer *columns)                                                   \
    {                                                                                              \
        op_list_columns(&(kind), columns);                                                         \
    }                                                                                              \
    static gc_status run(cmd_call *call, gc_error *error)                                          \
    {                                                                                              \
        return op_run(&(kind), call, error);                                                       \
    }

extern const op_kind op_attention, op_conv, op_elementwise, op_moe, op_collective;
