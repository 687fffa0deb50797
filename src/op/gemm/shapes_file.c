#include "op/gemm/shapes_file.h"

#include "base/name.h"
#include "base/units.h"
#include "io/xlsx/as_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    FIELD_M,
    FIELD_N,
    FIELD_K,
    FIELD_BATCH,
    FIELD_GPU,
    FIELD_DTYPE,
    FIELD_LAYOUT,
    FIELD_TIME_US
};

static const gc_csv_field fields[] = {
    {"m", GC_CSV_WHOLE, true},      {"n", GC_CSV_WHOLE, true},       {"k", GC_CSV_WHOLE, true},
    {"batch", GC_CSV_WHOLE, false}, {"gpu", GC_CSV_TEXT, false},     {"dtype", GC_CSV_TEXT, false},
    {"layout", GC_CSV_TEXT, false}, {"time_us", GC_CSV_REAL, false},
};

gc_csv_schema gc_shapes_schema(void)
{
    return GC_CSV_SCHEMA(fields);
}

static void borrow_columns(gc_shapes_file *file)
{
    const gc_csv_table *table = file->table;
    static const char *const names[GC_BORROWED_COUNT] = {"batch_count", "A", "B", "Runtime",
                                                         "group_rows"};
    static const size_t rivals[] = {FIELD_BATCH, FIELD_DTYPE, FIELD_LAYOUT, FIELD_TIME_US};
    const bool is_cutlass = gc_csv_column_named(table, "OperationKind") != GC_CSV_ABSENT;
    for (size_t i = 0; i < GC_BORROWED_COUNT; i++)
        if (i == GC_BORROWED_GROUPS ||
            (!gc_csv_has_field(table, rivals[i]) && (is_cutlass || i == GC_BORROWED_BATCH)))
            file->borrowed[i] = gc_csv_column_named(table, names[i]);
}

gc_status gc_shapes_adopt(gc_text_reader *text, gc_shapes_file *file, gc_error *error)
{
    gc_span head;
    file->name = text->name;
    for (size_t i = 0; i < GC_BORROWED_COUNT; i++)
        file->borrowed[i] = GC_CSV_ABSENT;
    GC_TRY(gc_text_head(text, &head, error));
    if (gc_shapes_log_adopt(text, head, &file->log)) {
        file->has_times = gc_shapes_log_has_times(&file->log);
        return GC_OK;
    }
    GC_TRY(gc_csv_adopt(text, GC_CSV_SCHEMA(fields), &file->table, error));
    borrow_columns(file);
    file->has_times = gc_csv_has_field(file->table, FIELD_TIME_US) ||
                      file->borrowed[GC_BORROWED_RUNTIME] != GC_CSV_ABSENT;
    file->has_gpus = gc_csv_has_field(file->table, FIELD_GPU);
    return GC_OK;
}

gc_status gc_shapes_open(gc_source source, gc_shapes_file *file, gc_error *error)
{
    const gc_csv_schema schema = GC_CSV_SCHEMA(fields);
    GC_SCOPED_TEXT(text);
    GC_TRY(gc_text_open_table(&text, source, (gc_sheet_wish){gc_csv_fit_of, &schema, NULL}, error));
    return gc_shapes_adopt(&text, file, error);
}

gc_status gc_shapes_next(gc_shapes_file *file, bool *has_row, gc_error *error)
{
    return file->table ? gc_csv_next(file->table, has_row, error)
                       : gc_shapes_log_next(&file->log, has_row, error);
}

static gc_status read_size(gc_shapes_file *file, size_t field, int64_t *size, gc_error *error)
{
    if (field == FIELD_BATCH && gc_csv_is_blank(gc_csv_text(file->table, field)))
        return GC_OK;
    *size = -1;
    const gc_status status =
        gc_csv_whole(file->table, field, field != FIELD_M || !file->allows_empty,
                     GC_LARGEST_GEMM_SIZE, size, error);
    if (status != GC_OK && field == FIELD_M && strcmp(gc_csv_text(file->table, field), "0") == 0)
        gc_error_append(error, "; with --grouped, an expert may have no rows");
    GC_TRY(status);
    return *size >= 0 ? GC_OK
                      : gc_csv_locate(file->table, field,
                                      GC_FAIL(error, GC_ERR_INPUT, "the size is missing"), error);
}

static gc_status read_borrowed_number(gc_shapes_file *file, size_t borrowed, double *value,
                                      gc_error *error)
{
    const size_t column = file->borrowed[borrowed];
    const char *text = column == GC_CSV_ABSENT ? "" : gc_csv_column_text(file->table, column);
    gc_number_text plain;
    if (gc_csv_is_blank(text))
        return GC_OK;
    if (gc_number_parse(gc_csv_column_number(file->table, column, &plain) ? plain.text : text,
                        value) &&
        *value >= 0)
        return GC_OK;
    return GC_FAIL(error, GC_ERR_INPUT, "column '%s': '%.40s' is not a number",
                   gc_csv_column_heading(file->table, column), text);
}

static gc_status read_groups(gc_shapes_file *file, gc_gemm_shape *shape, gc_error *error)
{
    const size_t column = file->borrowed[GC_BORROWED_GROUPS];
    const char *text = column == GC_CSV_ABSENT ? "" : gc_csv_column_text(file->table, column);
    int64_t left = shape->m;
    file->groups.size = 0;
    if (gc_csv_is_blank(text))
        return GC_OK;
    for (char *end; *text; text = end + strspn(end, " ")) {
        const int64_t rows = strtoll(text, &end, 10);
        if (end == text || rows < 0 || rows > left ||
            file->groups.size / sizeof rows == GC_MOST_GROUPS)
            break;
        left -= rows;
        gc_buffer_add(&file->groups, &rows, sizeof rows);
    }
    if (*text || left || shape->batch != 1 || file->allows_empty)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "column 'group_rows' takes up to %d sizes between spaces that add up to m, "
                       "without a batch or --grouped",
                       GC_MOST_GROUPS);
    shape->groups =
        (gc_groups){GC_ITEMS(file->groups, int64_t), GC_ITEM_COUNT(file->groups, int64_t)};
    return file->groups.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

static bool cell_has(gc_csv_table *table, const char *heading, const char *text)
{
    const size_t column = gc_csv_column_named(table, heading);
    return column != GC_CSV_ABSENT && strstr(gc_csv_column_text(table, column), text);
}

/* CUTLASS describes an operand as in f16:column, and gives its time in milliseconds. */
static gc_status read_borrowed(gc_shapes_file *file, gc_shapes_row *row, gc_error *error)
{
    double batch = (double)row->shape.batch;
    double time_ms = 0;
    GC_TRY(read_borrowed_number(file, GC_BORROWED_BATCH, &batch, error));
    GC_TRY(read_borrowed_number(file, GC_BORROWED_RUNTIME, &time_ms, error));
    if (batch < 1 || batch > (double)GC_LARGEST_GEMM_SIZE || !gc_number_is_whole(batch))
        return GC_FAIL(error, GC_ERR_INPUT, "column 'batch_count': %g is not a size", batch);
    row->shape.batch = (int64_t)batch;
    GC_TRY(read_groups(file, &row->shape, error));
    row->time_us = time_ms > 0 ? time_ms * GC_US_PER_MS : row->time_us;
    if (file->borrowed[GC_BORROWED_A] == GC_CSV_ABSENT)
        return GC_OK;
    const char *a = gc_csv_column_text(file->table, file->borrowed[GC_BORROWED_A]);
    const bool on_tensor_cores = cell_has(file->table, "op_class", "tensorop");
    GC_TRY(gc_shapes_row_set_type(row, (gc_span){a, strcspn(a, ":")}, on_tensor_cores, error));
    row->has_unread_setting = cell_has(file->table, "OperationKind", "spgemm") ||
                              cell_has(file->table, "accum", "f16") ||
                              (cell_has(file->table, "op_class", "simt") && row->dtype != GC_FP32);
    if (file->borrowed[GC_BORROWED_B] != GC_CSV_ABSENT)
        row->shape.layout = gc_layout_of(
            strstr(a, ":col"),
            strstr(gc_csv_column_text(file->table, file->borrowed[GC_BORROWED_B]), ":col"));
    return GC_OK;
}

gc_status gc_shapes_read_row(gc_shapes_file *file, gc_shapes_row *row, gc_error *error)
{
    gc_csv_table *table = file->table;
    if (!table) {
        gc_shapes_log_read_row(&file->log, row);
        return GC_OK;
    }
    int64_t *const sizes[] = {&row->shape.m, &row->shape.n, &row->shape.k, &row->shape.batch};
    for (size_t field = FIELD_M; field <= FIELD_BATCH; field++)
        GC_TRY(read_size(file, field, sizes[field], error));
    const char *layout = gc_csv_text(table, FIELD_LAYOUT);
    if (!gc_csv_is_blank(layout))
        GC_TRY(gc_csv_locate(table, FIELD_LAYOUT,
                             gc_layout_parse(layout, &row->shape.layout, error), error));
    const char *dtype = gc_csv_text(table, FIELD_DTYPE);
    row->has_dtype = !gc_csv_is_blank(dtype);
    if (row->has_dtype) {
        GC_TRY(gc_csv_locate(table, FIELD_DTYPE, gc_dtype_parse(dtype, &row->dtype, error), error));
        row->shape.a_format = gc_block_format_named(dtype);
    }
    row->gpu = gc_csv_text(table, FIELD_GPU);
    GC_TRY(gc_csv_number(table, FIELD_TIME_US, &row->time_us, error));
    if (row->time_us <= 0)
        return gc_csv_locate(table, FIELD_TIME_US,
                             GC_FAIL(error, GC_ERR_INPUT, "a time must be above zero"), error);
    return gc_shapes_locate(file, read_borrowed(file, row, error), error);
}

int64_t gc_shapes_line(const gc_shapes_file *file)
{
    return file->table ? gc_csv_line(file->table) : file->log.line;
}

gc_status gc_shapes_locate(const gc_shapes_file *file, gc_status status, gc_error *error)
{
    if (status != GC_OK)
        gc_error_prepend(error, "%s:%" PRId64 ": ", file->name, gc_shapes_line(file));
    return status;
}

void gc_shapes_close(gc_shapes_file *file)
{
    gc_csv_close(&file->table);
    gc_buffer_free(&file->groups);
    gc_shapes_log_close(&file->log);
}
