#include "mma/matrix_file.h"

#include "io/csv_grid.h"
#include "io/npy.h"
#include "mma/literal.h"

#include <inttypes.h>
#include <string.h>

enum { CHUNK_ITEMS = 8192 };

/* Memory grows with what was really read, never with what a header claims. */
typedef struct {
    const gc_format *format;
    gc_buffer patterns;
    gc_conversion_tally tally;
} matrix_builder;

static void *make_room(matrix_builder *builder, int64_t count)
{
    const size_t size = (size_t)count * (size_t)gc_format_bytes(builder->format);
    void *room = gc_buffer_reserve(&builder->patterns, size);
    builder->patterns.size += room ? size : 0;
    return room;
}

static gc_status add_cell(const char *cell, void *context, gc_error *error)
{
    matrix_builder *builder = context;
    uint64_t pattern;
    gc_fit fit;
    GC_TRY(gc_literal_parse(cell, builder->format, &pattern, &fit, error));
    builder->tally.rounded += fit == GC_FITS_ROUNDED;
    builder->tally.overflowed += fit == GC_OVERFLOWS;
    void *room = make_room(builder, 1);
    GC_NEED_MEMORY(room, error);
    gc_pattern_store(room, builder->format->bits, 0, pattern);
    return GC_OK;
}

/* The format of an array of floating-point numbers, or NULL. ml_dtypes calls e5m2 "f1". */
static const gc_format *float_format(const gc_npy_header *header)
{
    static const gc_format_id by_size[] = {
        [1] = GC_FORMAT_E5M2, [2] = GC_FORMAT_FP16, [4] = GC_FORMAT_FP32, [8] = GC_FORMAT_FP64};
    if (header->kind == 'V' && header->item_bytes == 2)
        return gc_format_of(GC_FORMAT_BF16);
    return header->kind == 'f' ? gc_format_of(by_size[header->item_bytes]) : NULL;
}

static gc_status copy_patterns(const gc_npy_header *header, const void *items,
                               const gc_format *format, void *room, int64_t count, int64_t *done,
                               gc_error *error)
{
    if (8 * header->item_bytes == format->bits) {
        memcpy(room, items, (size_t)(count * header->item_bytes));
        return GC_OK;
    }
    for (*done = 0; *done < count; (*done)++) {
        const uint64_t pattern = gc_pattern_load(items, 8 * header->item_bytes, *done);
        if (!gc_format_holds_pattern(format, pattern))
            return GC_FAIL(error, GC_ERR_INPUT,
                           "an unsigned array holds bit patterns, one per element, and 0x%" PRIx64
                           " is wider than the %d bits of %s",
                           pattern, format->bits, format->name);
        gc_pattern_store(room, format->bits, *done, pattern);
    }
    return GC_OK;
}

static gc_status convert_integers(const gc_npy_header *header, const void *items,
                                  matrix_builder *builder, void *room, int64_t count, int64_t *done,
                                  gc_error *error)
{
    const uint64_t sign = UINT64_C(1) << (8 * header->item_bytes - 1);
    for (*done = 0; *done < count; (*done)++) {
        const uint64_t item = gc_pattern_load(items, 8 * header->item_bytes, *done);
        const gc_term term = {.significand = item & sign ? 2 * sign - item : item,
                              .kind = item ? GC_FINITE : GC_ZERO,
                              .negative = (item & sign) != 0};
        uint64_t pattern;
        const gc_fit fit = gc_format_convert(builder->format, term, &pattern);
        if (fit == GC_DOES_NOT_FIT)
            return gc_fail_to_fit(builder->format, gc_term_value(term), error);
        builder->tally.rounded += fit == GC_FITS_ROUNDED;
        builder->tally.overflowed += fit == GC_OVERFLOWS;
        gc_pattern_store(room, builder->format->bits, *done, pattern);
    }
    return GC_OK;
}

static gc_status convert_chunk(const gc_npy_header *header, const void *items,
                               matrix_builder *builder, int64_t count, int64_t *done,
                               gc_error *error)
{
    void *room = make_room(builder, count);
    GC_NEED_MEMORY(room, error);
    if (float_format(header))
        return gc_convert_patterns(float_format(header), items, builder->format, room, count,
                                   &builder->tally, done, error);
    if (header->kind == 'i')
        return convert_integers(header, items, builder, room, count, done, error);
    return copy_patterns(header, items, builder->format, room, count, done, error);
}

static gc_status read_items(gc_npy_reader *reader, matrix_builder *builder, gc_error *error)
{
    const gc_npy_header *header = &reader->header;
    if (!float_format(header) && header->kind != 'i' &&
        header->item_bytes < gc_format_bytes(builder->format))
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "%s: an unsigned or raw array holds bit patterns, and its %d bits are too few for %s",
            reader->name, 8 * header->item_bytes, builder->format->name);
    if (header->kind == 'V' && header->item_bytes == 2 && builder->format->id == GC_FORMAT_FP16)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s: raw pairs of bytes are how bf16 is saved; for fp16, save float16 "
                       "values or uint16 patterns",
                       reader->name);
    const int64_t total = header->shape[0] * header->shape[1];
    for (int64_t first = 0; first < total; first += CHUNK_ITEMS) {
        uint64_t items[CHUNK_ITEMS];
        const int64_t count = total - first < CHUNK_ITEMS ? total - first : CHUNK_ITEMS;
        int64_t done = 0;
        GC_TRY(gc_npy_read(reader, items, count, error));
        const gc_status status = convert_chunk(header, items, builder, count, &done, error);
        if (status == GC_OK)
            continue;
        const int64_t inner = header->shape[header->fortran_order ? 0 : 1];
        const int64_t place[2] = {(first + done) / inner, (first + done) % inner};
        gc_error_prepend(error, "%s: element [%" PRId64 ", %" PRId64 "]: ", reader->name,
                         place[header->fortran_order], place[!header->fortran_order]);
        return status;
    }
    return GC_OK;
}

static gc_status read_npy(gc_source source, matrix_builder *builder, gc_loaded_matrix *loaded,
                          gc_error *error)
{
    gc_npy_reader reader;
    GC_TRY(gc_npy_open(&reader, source, error));
    const gc_status status = read_items(&reader, builder, error);
    const gc_npy_header header = reader.header;
    gc_npy_close(&reader);
    loaded->is_vector = header.dimensions < 2;
    loaded->held_patterns = !float_format(&header) && header.kind != 'i';
    const gc_matrix as_stored = {builder->format,
                                 header.shape[0],
                                 header.shape[1],
                                 header.fortran_order ? 1 : header.shape[1],
                                 header.fortran_order ? header.shape[0] : 1,
                                 NULL};
    loaded->matrix = loaded->is_vector ? gc_matrix_transposed(as_stored) : as_stored;
    return status;
}

static bool counts_up_from_zero(const gc_matrix *matrix)
{
    for (int64_t column = 0; column < matrix->columns && column < 8; column++)
        if (gc_format_value(matrix->format, gc_matrix_get(matrix, 0, column)) != (double)column)
            return false;
    return matrix->columns > 1 && matrix->rows > 1;
}

static gc_status read_csv(gc_source source, matrix_builder *builder, gc_matrix *matrix,
                          gc_error *error)
{
    gc_grid grid;
    GC_TRY(gc_csv_read_grid(source, add_cell, builder, &grid, error));
    *matrix = (gc_matrix){builder->format, grid.rows, grid.columns,
                          grid.columns,    1,         builder->patterns.bytes};
    if (grid.last_title_line)
        gc_tell(source.listener, GC_NOTE_CAVEAT,
                "%s: the text down to line %" PRId64 " is taken for a heading", source.name,
                grid.last_title_line);
    else if (counts_up_from_zero(matrix))
        gc_tell(source.listener, GC_NOTE_CAVEAT,
                "%s: the first row, 0 1 ..., is taken for data; if it is pandas' header, "
                "save with header=False",
                source.name);
    return GC_OK;
}

gc_status gc_matrix_load(gc_source source, const gc_format *format, gc_loaded_matrix *loaded,
                         gc_error *error)
{
    matrix_builder builder = {.format = format};
    *loaded = (gc_loaded_matrix){.is_vector = false};
    const gc_status status = gc_npy_is_likely(source.name)
                                 ? read_npy(source, &builder, loaded, error)
                                 : read_csv(source, &builder, &loaded->matrix, error);
    loaded->matrix.data = builder.patterns.bytes;
    loaded->tally = builder.tally;
    return status;
}

static gc_status save_csv(const gc_matrix *matrix, gc_csv_style style, gc_output *output,
                          gc_error *error)
{
    for (int64_t row = 0; row < matrix->rows; row++) {
        for (int64_t column = 0; column < matrix->columns; column++) {
            const double value =
                gc_format_value(matrix->format, gc_matrix_get(matrix, row, column));
            gc_csv_write_number(&output->pending, gc_number_format_exact(value).text, style);
            gc_buffer_add_byte(&output->pending,
                               (char)(column + 1 < matrix->columns ? style.delimiter : '\n'));
            GC_TRY(gc_output_drain(output, error));
        }
    }
    return GC_OK;
}

bool gc_matrix_is_text(const char *path)
{
    return gc_has_extension(path, "csv") || gc_has_extension(path, "tsv") ||
           gc_has_extension(path, "txt");
}

gc_status gc_matrix_save(const gc_matrix *matrix, const char *path, gc_csv_style style,
                         gc_output *output, gc_error *error)
{
    if (gc_matrix_is_text(path))
        return save_csv(matrix, style, output, error);
    const gc_format *format = matrix->format;
    gc_npy_header header = {.kind = 'u',
                            .item_bytes = gc_format_bytes(format),
                            .shape = {matrix->rows, matrix->columns}};
    if (format->coding == GC_CODING_INTEGER && format->has_sign)
        header.kind = 'i';
    else if (format->bits >= 32 || format->id == GC_FORMAT_FP16)
        header.kind = 'f';
    gc_npy_write_header(&output->pending, &header);
    return gc_output_write(output, matrix->data,
                           (size_t)(matrix->rows * matrix->columns * header.item_bytes), error);
}
