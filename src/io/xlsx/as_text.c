#include "io/xlsx/as_text.h"

#include "base/number.h"
#include "io/csv_writer.h"
#include "io/xlsx/reader.h"

#include <math.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

static void add_date(gc_buffer *out, double days, bool counts_from_1904)
{
    const double seconds_per_day = 86400;
    const double days_to_1970 = counts_from_1904 ? 24107 : 25569;
    const time_t moment = (time_t)llround((days - days_to_1970) * seconds_per_day);
    struct tm parts;
    char text[32] = "";
    if (gmtime_r(&moment, &parts))
        strftime(text, sizeof text, days == floor(days) ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%S", &parts);
    gc_buffer_add_text(out, text);
}

/* A line break in a cell becomes a space, so that lines count as the sheet's rows do. */
static void add_cell(gc_buffer *out, const gc_workbook *book, const gc_stored_cell *cell)
{
    const double last_day = 2958465;
    const size_t start = out->size;
    double number;
    if (cell->kind != GC_STORED_NUMBER || !gc_number_parse(cell->text, &number))
        gc_csv_write_text(out, cell->text, ',');
    else if (gc_style_of(book, cell).is_date && number >= 0 && number <= last_day)
        add_date(out, number, book->counts_from_1904);
    else
        gc_buffer_add_text(out, gc_number_format_exact(number).text);
    for (size_t at = start; at < out->size; at++)
        if (out->bytes[at] == '\n' || out->bytes[at] == '\r')
            out->bytes[at] = ' ';
}

/* A merged cell holds for each of its rows, but only for its first column. Columns that are empty
 * on the left are dropped. */
static gc_status write_sheet(gc_workbook *book, const gc_sheet_entry *sheet, gc_buffer *text,
                             gc_error *error)
{
    GC_SCOPED_BUFFER(stored);
    GC_TRY(gc_read_sheet(book, sheet, &stored, error));
    const gc_stored_cell *cells = GC_ITEMS(stored, gc_stored_cell);
    const size_t count = GC_ITEM_COUNT(stored, gc_stored_cell);
    int32_t first_column = INT32_MAX;
    for (size_t i = 0; i < count; i++)
        first_column = cells[i].at.column < first_column ? cells[i].at.column : first_column;
    gc_cell_address at = {1, first_column};
    for (size_t i = 0; i < count; i++) {
        if (cells[i].at.column != cells[i].origin.column)
            continue;
        for (; at.row < cells[i].at.row; at = (gc_cell_address){at.row + 1, first_column})
            gc_buffer_add_byte(text, '\n');
        for (; at.column < cells[i].at.column; at.column++)
            gc_buffer_add_byte(text, ',');
        add_cell(text, book, &cells[i]);
        if (text->size > (size_t)GC_MOST_UNPACKED_MIB << 20)
            return GC_FAIL(error, GC_ERR_LIMIT,
                           "%s: the sheet '%.60s' is over the limit of %d MiB of text",
                           book->package.name, sheet->name, GC_MOST_UNPACKED_MIB);
    }
    return text->failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

typedef struct {
    const gc_sheet_entry *sheet;
    int rank;
    gc_buffer text;
    gc_error rivals; /* the names of the sheets of this rank */
    bool is_tied;
} sheet_choice;

static void free_choice(sheet_choice *choice)
{
    gc_buffer_free(&choice->text);
}

/* Among sheets that fit alike, one that is shown is preferred. An empty one ranks last. */
static gc_status consider(gc_workbook *book, const gc_sheet_entry *sheet, gc_sheet_wish wish,
                          sheet_choice *best, gc_error *error)
{
    GC_SCOPED_BUFFER(text);
    GC_TRY(write_sheet(book, sheet, &text, error));
    const char *bytes = gc_buffer_text(&text);
    const char *end =
        strchrnul(bytes + (text.size < GC_TEXT_HEAD_BYTES ? text.size : GC_TEXT_HEAD_BYTES), '\n');
    const int rank = text.size
                         ? 2 * wish.fit_of((gc_span){bytes, (size_t)(end - bytes)}, wish.context) +
                               !sheet->is_hidden
                         : -1;
    if (best->sheet && rank == best->rank) {
        gc_error_append(&best->rivals, ", '%.60s'", sheet->name);
        best->is_tied = true;
    } else if (!best->sheet || rank > best->rank) {
        free_choice(best);
        *best = (sheet_choice){.sheet = sheet, .rank = rank, .text = text};
        text = (gc_buffer){0};
        gc_error_set(&best->rivals, "'%.60s'", sheet->name);
    }
    return GC_OK;
}

static gc_status choose_sheet(gc_workbook *book, const char *name, gc_sheet_wish wish,
                              sheet_choice *best, gc_error *error)
{
    const gc_sheet_entry *sheets = GC_ITEMS(book->sheets, gc_sheet_entry);
    const size_t count = GC_ITEM_COUNT(book->sheets, gc_sheet_entry);
    const char *wanted = name ? name : wish.usual_name;
    for (size_t i = 0; i < count && wanted; i++)
        if (strcasecmp(sheets[i].name, wanted) == 0)
            return consider(book, &sheets[i], wish, best, error);
    if (name || !count) {
        gc_error_set(error, "%s has no sheet '%.60s'; it has:", book->package.name,
                     name ? name : "");
        for (size_t i = 0; i < count; i++)
            gc_error_append(error, "%s '%.60s'", i ? "," : "", sheets[i].name);
        return GC_ERR_INPUT;
    }
    for (size_t i = 0; i < count; i++)
        GC_TRY(consider(book, &sheets[i], wish, best, error));
    if (!best->is_tied || best->rank < 0)
        return GC_OK;
    const bool fits = best->rank >= 2;
    return GC_FAIL(error, fits ? GC_ERR_INPUT : GC_ERR_NOT_FOUND,
                   "%s: %s of the sheets %.600s holds such a table; name one, as in '%s:%.60s'",
                   book->package.name, fits ? "each" : "none", best->rivals.message,
                   book->package.name, best->sheet->name);
}

gc_status gc_text_open_sheet(gc_text_reader *reader, const char *file_name, gc_span bytes,
                             const char *sheet_name, gc_sheet_wish wish, gc_error *error)
{
    GC_SCOPED(gc_workbook_close) gc_workbook book = {.counts_from_1904 = false};
    GC_SCOPED(free_choice) sheet_choice best = {.sheet = NULL};
    GC_TRY(gc_workbook_open(&book, file_name, bytes, error));
    GC_TRY(choose_sheet(&book, sheet_name, wish, &best, error));
    /* The reader's name lies behind its text, so that it lasts as long. */
    const size_t size = best.text.size;
    gc_buffer_add_byte(&best.text, '\0');
    gc_buffer_printf(&best.text, "%s:%s", file_name, best.sheet->name);
    GC_NEED_MEMORY(!best.text.failed, error);
    gc_text_open_memory(reader, gc_buffer_text(&best.text) + size + 1,
                        (gc_span){best.text.bytes, size});
    reader->window = best.text;
    reader->is_sheet = true;
    best.text = (gc_buffer){0};
    return GC_OK;
}

gc_status gc_text_open_table(gc_text_reader *reader, gc_source source, gc_sheet_wish wish,
                             gc_error *error)
{
    if (source.text.bytes)
        return gc_text_open(reader, source, error);
    GC_SCOPED_BUFFER(path);
    const char *suffix = strcasestr(source.name, ".xlsx:");
    const char *sheet_name =
        suffix && access(source.name, F_OK) != 0 ? suffix + strlen(".xlsx:") : NULL;
    if (sheet_name) {
        gc_buffer_add(&path, source.name, (size_t)(sheet_name - 1 - source.name));
        source.name = gc_buffer_text(&path);
    }
    GC_TRY(gc_text_open_raw(reader, source, error));
    if (!sheet_name && !gc_is_workbook(reader->unread))
        return gc_text_begin(reader, source.encoding, error);
    GC_SCOPED(gc_text_close) gc_text_reader raw = *reader;
    gc_text_open_memory(reader, "", gc_span_of(""));
    gc_span bytes;
    GC_TRY(gc_text_raw_whole(&raw, GC_LARGEST_WORKBOOK_MIB, &bytes, error));
    const gc_status status = gc_text_open_sheet(reader, raw.name, bytes, sheet_name, wish, error);
    return status == GC_ERR_NOT_FOUND ? GC_ERR_INPUT : status;
}
