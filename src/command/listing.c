#include "command/listing.h"

#include "base/name.h"
#include "base/name_index.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

static const row_column time_columns[] = {
    {"time_us", "", "your\ntime us", .decimals = 1},
    {"measured_tflops", "", "your\nTFLOPS", ROLE_OPTIONAL, 1, NULL},
    {"error_pct", "", "error\n%", .decimals = 1},
};

typedef struct carried_cell {
    size_t column; /* in the file */
    gc_number_text number;
} carried_cell;

static size_t first_carried(const cmd_listing *listing)
{
    return listing->early_count + (listing->has_times ? GC_COUNT(time_columns) : 0);
}

/* A column gets a new name if it has none, or one that is taken. */
static const char *free_name(gc_arena *arena, gc_name_index *taken, const char *heading,
                             const char *prefix, size_t column)
{
    const char *name = heading[0] ? gc_arena_copy(arena, heading)
                                  : gc_arena_printf(arena, "column_%zu", column + 1);
    if (name && gc_name_index_find(taken, name))
        name = gc_arena_printf(arena, "%s%s", prefix, name);
    while (name && gc_name_index_find(taken, name))
        name = gc_arena_printf(arena, "%s_%zu", name, column + 1);
    return name && gc_name_index_put(taken, name, taken) ? name : NULL;
}

static const char *advice_on(const cmd_listing *listing, const char *heading)
{
    static const char *const usual[][2] = {
        {"batch_size|batches|batch_count|bs", "call it batch"},
        {"type|precision|data_type|datatype", "call it dtype"},
        {"device|gpu_name|card", "call it gpu"},
        {"time|us|usec|latency|latency_us|duration|duration_us|runtime|runtime_us|time (µs)",
         "call it time_us"},
        {"ms|time_ms|latency_ms|duration_ms|runtime_ms|time_s|time_ns",
         "give microseconds as time_us"},
    };
    const size_t count = GC_COUNT(usual);
    for (size_t i = 0; i < count || listing->hints[i - count].heading; i++) {
        const cmd_column_hint hint =
            i < count ? (cmd_column_hint){usual[i][0], usual[i][1]} : listing->hints[i - count];
        char names[256];
        snprintf(names, sizeof names, "%s", hint.heading);
        for (char *rest = names; rest;)
            if (gc_name_equal(heading, strsep(&rest, "|")))
                return hint.advice;
    }
    return NULL;
}

static void warn_if_meant_as_input(const cmd_listing *listing, size_t column)
{
    const char *heading = gc_csv_column_heading(listing->table, column);
    const char *advice = advice_on(listing, heading);
    for (size_t i = 0; i < listing->used_count; i++)
        advice = listing->used_columns[i] == column ? NULL : advice;
    if (advice)
        CMD_NOTE(listing->call, "column '%s' is only carried through; to apply it, %s", heading,
                 advice);
}

static gc_status add_carried_columns(cmd_listing *listing, row_column *columns,
                                     gc_name_index *taken, gc_error *error)
{
    const gc_csv_table *table = listing->table;
    const bool is_markdown = table && gc_csv_delimiter(table) == '|';
    for (size_t column = 0; table && column < gc_csv_column_count(table); column++) {
        const char *heading = gc_csv_column_heading(table, column);
        if (gc_csv_column_field(table, column) != GC_CSV_ABSENT || (is_markdown && !heading[0]))
            continue;
        const char *name = free_name(&listing->call->arena, taken, heading, "input_", column);
        GC_NEED_MEMORY(name, error);
        warn_if_meant_as_input(listing, column);
        /* A file's first column usually names the row. */
        const bool is_first = column == 0 || (is_markdown && column == 1);
        columns[listing->carried_count] = (row_column){
            .name = name, .heading = name, .role = is_first ? ROLE_ESSENTIAL : ROLE_OPTIONAL};
        listing->carried[listing->carried_count++].column = column;
    }
    return GC_OK;
}

static gc_status start_report(cmd_listing *listing, gc_error *error)
{
    cmd_call *call = listing->call;
    const size_t most = listing->column_count + GC_COUNT(time_columns) +
                        (listing->table ? gc_csv_column_count(listing->table) : 0);
    row_column *columns = gc_arena_alloc(&call->arena, most * sizeof *columns);
    listing->cells = gc_arena_alloc(&call->arena, most * sizeof *listing->cells);
    listing->carried = gc_arena_alloc(&call->arena, most * sizeof *listing->carried);
    GC_NEED_MEMORY(columns && listing->cells && listing->carried, error);
    GC_SCOPED(gc_name_index_free) gc_name_index taken = {0};
    size_t count = 0;
    for (; count < first_carried(listing); count++) {
        columns[count] = count < listing->early_count ? listing->columns[count]
                                                      : time_columns[count - listing->early_count];
        GC_NEED_MEMORY(gc_name_index_put(&taken, columns[count].name, &taken), error);
    }
    GC_TRY(add_carried_columns(listing, &columns[count], &taken, error));
    count += listing->carried_count;
    /* Columns that a later release added take neither the place nor the name of the file's. */
    for (size_t i = listing->early_count; i < listing->column_count; i++, count++) {
        columns[count] = listing->columns[i];
        columns[count].name =
            free_name(&call->arena, &taken, columns[count].name, "output_", count);
        GC_NEED_MEMORY(columns[count].name, error);
    }
    return cmd_start_rows_with(call, columns, count, error);
}

static gc_status start_plot(cmd_listing *listing, const char *work_label, gc_error *error)
{
    plot_figure *plot = &listing->call->plot;
    plot->title = gc_arena_printf(&listing->call->arena, "Time against work, for the rows of %s",
                                  basename(listing->file_name));
    GC_NEED_MEMORY(plot->title, error);
    plot->x = (plot_axis){work_label, true};
    plot->y = (plot_axis){"Time, us", true};
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 0, &listing->floors, error));
    gc_buffer_add_text(&listing->floors->label, "floor");
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 2, &listing->predictions, error));
    gc_buffer_add_text(&listing->predictions->label, "predicted");
    if (!listing->has_times)
        return GC_OK;
    GC_TRY(plot_add_series(plot, PLOT_DOTS, 1, &listing->times, error));
    gc_buffer_add_text(&listing->times->label, "time_us of the file");
    return GC_OK;
}

gc_status cmd_listing_start(cmd_listing *listing, const char *work_label, gc_error *error)
{
    GC_TRY(start_report(listing, error));
    return cmd_wants_plot(listing->call) ? start_plot(listing, work_label, error) : GC_OK;
}

bool cmd_listing_take(cmd_listing *listing)
{
    if (listing->table && gc_csv_row_is_total(listing->table)) {
        listing->total_rows++;
        return false;
    }
    for (size_t i = 0; i < listing->carried_count; i++) {
        carried_cell *carried = &listing->carried[i];
        listing->cells[first_carried(listing) + i] =
            gc_csv_column_number(listing->table, carried->column, &carried->number)
                ? cell_numeral(carried->number.text)
                : cell_text(gc_csv_column_text(listing->table, carried->column));
    }
    return true;
}

static gc_status plot_times(cmd_listing *listing, cmd_listed_times times, gc_error *error)
{
    plot_series *const series[] = {listing->floors, listing->predictions, listing->times};
    const double values[] = {times.floor_us, times.predicted_us, times.measured_us};
    for (size_t i = 0; i < GC_COUNT(series) && series[i]; i++)
        GC_TRY(plot_add_point(&listing->call->plot, series[i], (plot_point){times.work, values[i]},
                              error));
    return GC_OK;
}

gc_status cmd_listing_add(cmd_listing *listing, const row_cell *cells, cmd_listed_times times,
                          gc_error *error)
{
    const size_t early = listing->early_count;
    row_cell *carried = &listing->cells[first_carried(listing)];
    GC_TRY(plot_times(listing, times, error));
    if (times.measured_us < times.floor_us && !listing->rows_under_floor++)
        listing->first_line_under_floor = times.line;
    memcpy(listing->cells, cells, early * sizeof *cells);
    if (listing->has_times) {
        listing->cells[early] = cell_real(times.measured_us);
        listing->cells[early + 1] = cell_real(
            times.flops > 0 ? times.flops / times.measured_us / (GC_TERA / GC_US_PER_S) : NAN);
        listing->cells[early + 2] =
            cell_real(gc_error_tally_add(&listing->errors, times.predicted_us, times.measured_us));
    }
    for (size_t i = 0; i < listing->carried_count && !times.line; i++)
        carried[i] = cell_text("");
    memcpy(carried + listing->carried_count, cells + early,
           (listing->column_count - early) * sizeof *cells);
    return cmd_row(listing->call, listing->cells, error);
}

gc_status cmd_listing_record(cmd_listing *listing, gc_status status, bool is_last_chance,
                             gc_error *error)
{
    return is_last_chance && status != GC_OK ? status
                                             : cmd_skips_record(&listing->skips, status, error);
}

gc_status cmd_listing_finish(cmd_listing *listing, gc_error *error)
{
    cmd_call *call = listing->call;
    gc_error_tally *errors = &listing->errors;
    if (errors->count) {
        const char *accuracy = gc_error_tally_is_exact(errors) ? "" : "about ";
        const double median_pct = gc_error_tally_median_pct(errors);
        cmd_note_once(call, GC_NOTE_FINDING,
                      "Absolute error of the prediction over %" PRId64
                      " row%s: median %s%.1f%%, mean %.1f%%.",
                      errors->count, errors->count == 1 ? "" : "s", accuracy, median_pct,
                      errors->mean_pct);
        if (errors->count > 1 && cmd_is_page(call))
            gc_buffer_printf(&call->answer.sentence,
                             "The predictions miss the %" PRId64
                             " times in the file by a median of %s%.1f%%",
                             errors->count, accuracy, median_pct);
    }
    if (listing->total_rows)
        CMD_NOTE(call, "left out: %" PRId64 " row%s of totals", listing->total_rows,
                 listing->total_rows == 1 ? "" : "s");
    if (!listing->skips.answered)
        CMD_NOTE(call, "%s has no rows under its header", listing->file_name);
    if (listing->rows_under_floor)
        CMD_NOTE(call,
                 "time_us is below floor_us in %" PRId64 " of the rows, first on line %" PRId64
                 ": a warm cache, a higher clock, or another GPU, type or unit",
                 listing->rows_under_floor, listing->first_line_under_floor);
    return cmd_skips_finish(call, &listing->skips, error);
}

void cmd_listing_free(cmd_listing *listing)
{
    gc_error_tally_free(&listing->errors);
}

gc_source cmd_listing_source(const cmd_call *call)
{
    const char *path = cmd_value(call, OPTION_SHAPES);
    gc_source source = cmd_source(call, path);
    if (call->view.format == FORMAT_CSV && !call->view.columns && !call->view.where &&
        !strcasestr(path, ".xlsx"))
        source.output_path = NULL;
    return source;
}
