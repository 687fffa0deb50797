#include "rows/stream.h"

#include "base/name.h"
#include "rows/filter.h"
#include "rows/sorter.h"

#include <stdlib.h>
#include <string.h>

struct row_stream {
    gc_arena arena;
    const row_column *columns;
    size_t count;
    row_receiver receiver;
    size_t chosen_count;
    size_t *chosen; /* indices into `columns` */
    row_cell *chosen_cells;
    row_sorter sorter;
    gc_buffer conditions; /* row_condition */
    size_t kept_rows;
    row_format format;
};

gc_status row_format_check(row_format format, double rows, gc_error *error)
{
    static const int32_t most_rows[FORMAT_COUNT] = {
        [FORMAT_XLSX] = (1 << 20) - 1, [FORMAT_HTML] = 100000};
    if (!most_rows[format] || rows <= most_rows[format])
        return GC_OK;
    return GC_FAIL(error, GC_ERR_LIMIT,
                   "a %s holds at most %d rows; choose some with --where, or write CSV",
                   format == FORMAT_HTML ? "page" : "workbook", most_rows[format]);
}

static gc_status find_column(row_stream *stream, const char *name, size_t *index, gc_error *error)
{
    const char **names = gc_arena_alloc(&stream->arena, stream->count * sizeof *names);
    GC_NEED_MEMORY(names, error);
    for (size_t i = 0; i < stream->count; i++)
        names[i] = stream->columns[i].name;
    return gc_name_choose("column", name, names, stream->count, index, error);
}

static bool is_chosen(const row_stream *stream, size_t index)
{
    for (size_t i = 0; i < stream->chosen_count; i++)
        if (stream->chosen[i] == index)
            return true;
    return false;
}

static gc_status read_sort_keys(row_stream *stream, const char *list, gc_error *error)
{
    char *rest = gc_arena_copy(&stream->arena, list);
    while (rest) {
        const char *name = strsep(&rest, ",");
        row_sort_key key = {.descending = name[0] == '-'};
        GC_TRY(find_column(stream, key.descending ? name + 1 : name, &key.column, error));
        gc_buffer_add(&stream->sorter.keys, &key, sizeof key);
    }
    return stream->sorter.keys.size ? GC_OK : GC_FAIL_MEMORY(error);
}

static gc_status read_conditions(row_stream *stream, const char *list, gc_error *error)
{
    char *rest = gc_arena_copy(&stream->arena, list);
    while (rest) {
        row_condition condition;
        GC_TRY(row_condition_parse(strsep(&rest, ","), &stream->arena, &condition, error));
        GC_TRY_AT(find_column(stream, condition.name, &condition.column, error), error,
                  "--where: ");
        gc_buffer_add(&stream->conditions, &condition, sizeof condition);
    }
    return stream->conditions.size && !stream->conditions.failed ? GC_OK : GC_FAIL_MEMORY(error);
}

static gc_status choose_named(row_stream *stream, const char *list, gc_error *error)
{
    char *rest = gc_arena_copy(&stream->arena, list);
    GC_NEED_MEMORY(rest, error);
    while (rest) {
        size_t index;
        GC_TRY(find_column(stream, strsep(&rest, ","), &index, error));
        if (is_chosen(stream, index))
            return GC_FAIL(error, GC_ERR_INPUT, "--columns names %s twice",
                           stream->columns[index].name);
        stream->chosen[stream->chosen_count++] = index;
    }
    return GC_OK;
}

/* A table shows what the rows were sorted or chosen by. */
static bool is_asked_about(const row_stream *stream, size_t index)
{
    for (size_t i = 0; i < GC_ITEM_COUNT(stream->conditions, row_condition); i++)
        if (GC_ITEMS(stream->conditions, row_condition)[i].column == index)
            return true;
    for (size_t i = 0; i < GC_ITEM_COUNT(stream->sorter.keys, row_sort_key); i++)
        if (GC_ITEMS(stream->sorter.keys, row_sort_key)[i].column == index)
            return true;
    return false;
}

static bool is_listed(const char *list, const char *name)
{
    for (; list && *list; list += strcspn(list, ","), list += *list == ',')
        if (strcspn(list, ",") == strlen(name) && strncmp(list, name, strlen(name)) == 0)
            return true;
    return false;
}

static gc_status choose_columns(row_stream *stream, row_view view, gc_error *error)
{
    stream->chosen = gc_arena_alloc(&stream->arena, stream->count * sizeof(size_t));
    stream->chosen_cells = gc_arena_alloc(&stream->arena, stream->count * sizeof(row_cell));
    row_column *described = gc_arena_alloc(&stream->arena, stream->count * sizeof *described);
    GC_NEED_MEMORY(stream->chosen && stream->chosen_cells && described, error);
    if (view.sort)
        GC_TRY(read_sort_keys(stream, view.sort, error));
    if (view.where)
        GC_TRY(read_conditions(stream, view.where, error));
    if (view.columns)
        GC_TRY(choose_named(stream, view.columns, error));
    for (size_t i = 0; i < stream->count && !view.columns; i++)
        if (view.format != FORMAT_TABLE || stream->columns[i].heading || is_asked_about(stream, i))
            stream->chosen[stream->chosen_count++] = i;
    for (size_t i = 0; i < stream->chosen_count; i++) {
        described[i] = stream->columns[stream->chosen[i]];
        if (described[i].role >= ROLE_OPTIONAL && is_asked_about(stream, stream->chosen[i]))
            described[i].role = ROLE_ESSENTIAL;
        if (view.format == FORMAT_HTML && !described[i].heading &&
            (is_listed(view.page_columns, described[i].name) ||
             (is_asked_about(stream, stream->chosen[i]) &&
              !is_listed(view.alarm_column, described[i].name))))
            described[i].heading = described[i].name;
    }
    stream->receiver.on_columns(described, stream->chosen_count, stream->receiver.context);
    return GC_OK;
}

gc_status row_stream_open(row_view view, const row_column *columns, size_t count,
                          row_receiver receiver, row_stream **stream, gc_error *error)
{
    *stream = malloc(sizeof **stream);
    GC_NEED_MEMORY(*stream, error);
    **stream = (row_stream){.columns = columns,
                            .count = count,
                            .receiver = receiver,
                            .sorter.cells_per_row = count,
                            .format = view.format};
    return choose_columns(*stream, view, error);
}

static gc_status write_row(row_stream *stream, const row_cell *cells, gc_error *error)
{
    for (size_t i = 0; i < stream->chosen_count; i++)
        stream->chosen_cells[i] = cells[stream->chosen[i]];
    return stream->receiver.on_row(stream->chosen_cells, stream->receiver.context, error);
}

gc_status row_stream_add(row_stream *stream, const row_cell *cells, gc_error *error)
{
    for (size_t i = 0; i < GC_ITEM_COUNT(stream->conditions, row_condition); i++) {
        const row_condition *condition = &GC_ITEMS(stream->conditions, row_condition)[i];
        bool is_met;
        GC_TRY(row_condition_test(condition, &cells[condition->column], &is_met, error));
        if (!is_met)
            return GC_OK;
    }
    GC_TRY(row_format_check(stream->format, (double)++stream->kept_rows, error));
    if (stream->sorter.keys.size)
        return row_sorter_add(&stream->sorter, cells, error);
    return write_row(stream, cells, error);
}

size_t row_stream_kept(const row_stream *stream)
{
    return stream->kept_rows;
}

gc_status row_stream_finish(row_stream *stream, gc_error *error)
{
    row_sorter_sort(&stream->sorter);
    for (size_t i = 0; i < GC_ITEM_COUNT(stream->sorter.rows, row_cell *); i++)
        GC_TRY(write_row(stream, GC_ITEMS(stream->sorter.rows, row_cell *)[i], error));
    return GC_OK;
}

void row_stream_close(row_stream *stream)
{
    if (!stream)
        return;
    row_sorter_free(&stream->sorter);
    gc_buffer_free(&stream->conditions);
    gc_arena_free(&stream->arena);
    free(stream);
}
