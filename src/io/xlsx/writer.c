#include "io/xlsx/writer.h"

#include "base/library.h"
#include "base/number.h"
#include "base/unicode.h"
#include "io/xlsx/library.h"

#include <errno.h>
#include <math.h>
#include <unistr.h>

enum { WIDEST_COLUMN = 80, PARAGRAPH_WIDTH = 100, LONGEST_TEXT = 32767, COLUMNS_PER_PAGE = 30 };

/* The library ignores failed writes to its temporary files, which only errno then tells of. */
void gc_xlsx_note(gc_xlsx *book, lxw_error result)
{
    if (book->status != GC_OK)
        return;
    if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT)
        book->status =
            GC_FAIL(&book->error, GC_ERR_IO, "cannot write the workbook's temporary files: %m");
    else if (result != LXW_NO_ERROR)
        book->status = GC_FAIL(&book->error, GC_ERR_IO, "cannot write the workbook: %s",
                               book->call.lxw_strerror(result));
}

gc_status gc_xlsx_open(bool streams, gc_xlsx **opened, gc_error *error)
{
    gc_xlsx *book = *opened = calloc(1, sizeof *book);
    GC_NEED_MEMORY(book, error);
#define SYMBOL(name) {#name, &book->call.name},
    const gc_symbol symbols[] = {GC_XLSX_FUNCTIONS(SYMBOL)};
    GC_TRY_AT(gc_library_load("libxlsxwriter.so." LXW_SOVERSION, symbols, GC_COUNT(symbols), error),
              error, "writing a workbook needs libxlsxwriter: ");
    book->scratch = tmpfile();
    if (!book->scratch)
        return GC_FAIL(error, GC_ERR_IO, "cannot make a temporary file for the workbook: %m");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(book->scratch));
    book->workbook =
        book->call.workbook_new_opt(path, &(lxw_workbook_options){.constant_memory = streams});
    errno = 0;
    return book->workbook ? GC_OK : GC_FAIL_MEMORY(error);
}

gc_xlsx_sheet *gc_xlsx_add_sheet(gc_xlsx *book, const char *name, uint16_t column_count,
                                 bool is_table)
{
    gc_xlsx_sheet *sheet = gc_arena_alloc(&book->arena, sizeof *sheet + column_count);
    lxw_worksheet *worksheet =
        sheet ? book->call.workbook_add_worksheet(book->workbook, name) : NULL;
    gc_xlsx_note(book, worksheet ? LXW_NO_ERROR : LXW_ERROR_CREATING_TMPFILE);
    if (!worksheet)
        return NULL;
    *sheet = (gc_xlsx_sheet){book, book->last_sheet, worksheet, name, 0, column_count, is_table};
    book->last_sheet = sheet;
    book->call.worksheet_set_landscape(worksheet);
    book->call.worksheet_freeze_panes(worksheet, 1, column_count > 1);
    return sheet;
}

static lxw_format *format_of(gc_xlsx *book, const gc_xlsx_cell *cell)
{
    const gc_xlsx_look look = cell->look;
    /* A blank input, or a formula without a result yet, may come to hold a number. */
    const bool is_text = cell->text && cell->text[0] && !cell->digits;
    const gc_xlsx_digits digits = cell->digits;
    static const char *const codes[GC_DIGITS_COUNT] = {"General", "0", "0.0", "0.00",
                                                       "[>=10]0.0;[>=0.1]0.000;0.00E+00"};
    static const struct {
        lxw_color_t ink, paper;
    } colours[GC_LOOK_COUNT] = {[GC_LOOK_HEADER] = {0xffffff, 0x24476b},
                                [GC_LOOK_INPUT] = {0x0000ff, 0xfff9db},
                                [GC_LOOK_DOUBTFUL_INPUT] = {0x0000ff, 0xffd9b3},
                                [GC_LOOK_LINK] = {0x0563c1, 0}};
    lxw_format **kept = &book->formats[look][is_text ? GC_DIGITS_COUNT : digits];
    const gc_xlsx_library *call = &book->call;
    if (*kept || !(*kept = call->workbook_add_format(book->workbook)))
        return *kept;
    lxw_format *format = *kept;
    if (digits != GC_DIGITS_ALL)
        call->format_set_num_format(format, codes[digits]);
    if (colours[look].ink)
        call->format_set_font_color(format, colours[look].ink);
    if (colours[look].paper) {
        call->format_set_bg_color(format, colours[look].paper);
        call->format_set_border(format, LXW_BORDER_THIN);
        call->format_set_border_color(format, 0xd0d0d0);
    }
    if (look == GC_LOOK_HEADER)
        call->format_set_bold(format);
    if (is_text)
        call->format_set_align(format, look == GC_LOOK_HEADER ? LXW_ALIGN_CENTER : LXW_ALIGN_LEFT);
    if (is_text && look != GC_LOOK_HEADER)
        call->format_set_indent(format, 1); /* apart from the number before it */
    if (look == GC_LOOK_LINK)
        call->format_set_underline(format, LXW_UNDERLINE_SINGLE);
    if (look == GC_LOOK_PARAGRAPH) {
        call->format_set_text_wrap(format);
        call->format_set_align(format, LXW_ALIGN_VERTICAL_TOP);
    }
    return format;
}

/* The format spells what XML cannot hold as _xHHHH_, so text that looks like that needs it too.
 * The library does this for control characters alone, and not in a formula's result. */
static const char *spell(gc_buffer *out, const char *text)
{
    const size_t size = strlen(text);
    for (size_t at = 0; at < size;) {
        ucs4_t code;
        const size_t length = (size_t)u8_mbtouc(&code, (const uint8_t *)text + at, size - at);
        const bool looks_spelled = code == '_' && text[at + 1] == 'x' &&
                                   strspn(text + at + 2, "0123456789abcdefABCDEF") == 4 &&
                                   text[at + 6] == '_';
        if (looks_spelled || (code < ' ' && code != '\n' && code != '\t') || code == 0xfffe ||
            code == 0xffff)
            gc_buffer_printf(out, "_x%04X_", (unsigned)code);
        else if (code == 0xfffd) /* which also stands for invalid bytes */
            gc_buffer_add_text(out, "\ufffd");
        else
            gc_buffer_add(out, text + at, length);
        at += length;
    }
    return gc_buffer_text(out);
}

static uint8_t width_of(const gc_xlsx_cell *cell)
{
    const size_t margin = cell->look == GC_LOOK_HEADER ? 5 : 3; /* bold, and the filter's button */
    if (cell->look == GC_LOOK_PARAGRAPH)
        return PARAGRAPH_WIDTH;
    const gc_number_text number = gc_number_format(cell->number, cell->digits ? 4 : 6);
    const char *text = cell->text ? cell->text : number.text;
    /* A number that outgrows its column would show as ####. */
    const bool may_grow = !cell->text && (cell->formula || cell->look == GC_LOOK_INPUT);
    const size_t width = gc_text_width(text, strlen(text)) + margin + (may_grow ? 3 : 0);
    return (uint8_t)(width < WIDEST_COLUMN ? width : WIDEST_COLUMN);
}

static lxw_error put_value(const gc_xlsx_sheet *sheet, uint32_t row, uint16_t column,
                           const gc_xlsx_cell *cell)
{
    const gc_xlsx_library *call = &sheet->book->call;
    lxw_worksheet *worksheet = sheet->worksheet;
    lxw_format *format = format_of(sheet->book, cell);
    if (!cell->text)
        return cell->formula
                   ? call->worksheet_write_formula_num(worksheet, row, column, cell->formula,
                                                       format, cell->number)
                   : call->worksheet_write_number(worksheet, row, column, cell->number, format);
    GC_SCOPED_BUFFER(spelled);
    const char *text = spell(&spelled, cell->text);
    if (spelled.failed)
        return LXW_ERROR_MEMORY_MALLOC_FAILED;
    if (cell->formula)
        return call->worksheet_write_formula_str(worksheet, row, column, cell->formula, format,
                                                 text);
    return text[0] ? call->worksheet_write_string(worksheet, row, column, text, format)
                   : call->worksheet_write_blank(worksheet, row, column, format);
}

static void put_comment(const gc_xlsx_sheet *sheet, uint32_t row, uint16_t column, const char *text)
{
    enum { WIDTH_PX = 280, LINE_PX = 17, LINE_BYTES = 40 };
    lxw_comment_options box = {.width = WIDTH_PX,
                               .height = (uint16_t)(LINE_PX * (2 + strlen(text) / LINE_BYTES)),
                               .font_size = 9};
    gc_xlsx_note(sheet->book, sheet->book->call.worksheet_write_comment_opt(sheet->worksheet, row,
                                                                            column, text, &box));
}

static double paragraph_height_pt(const char *text)
{
    const double line_pt = 15;
    const double highest_pt = 409;
    return fmin(highest_pt,
                line_pt * (0.5 + ceil((double)strlen(text) / (0.85 * PARAGRAPH_WIDTH))));
}

void gc_xlsx_put(gc_xlsx_sheet *sheet, uint32_t row, uint16_t column, gc_xlsx_cell cell)
{
    if (!sheet || sheet->book->status != GC_OK)
        return;
    gc_xlsx *book = sheet->book;
    /* A link comes with a text of its own, which the value then replaces. */
    if (cell.link)
        gc_xlsx_note(
            book, book->call.worksheet_write_url(sheet->worksheet, row, column, cell.link, NULL));
    /* Not every spreadsheet makes a row as high as its text. */
    if (cell.look == GC_LOOK_PARAGRAPH)
        gc_xlsx_note(book, book->call.worksheet_set_row(sheet->worksheet, row,
                                                        paragraph_height_pt(cell.text), NULL));
    const lxw_error result = put_value(sheet, row, column, &cell);
    if (result == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED)
        book->status = GC_FAIL(
            &book->error, GC_ERR_LIMIT,
            "row %u has text over a workbook's limit of %d characters in a cell; write CSV instead",
            row + 1, LONGEST_TEXT);
    gc_xlsx_note(book, result);
    if (cell.comment && cell.comment[0])
        put_comment(sheet, row, column, cell.comment);
    const uint8_t width = width_of(&cell);
    sheet->widths[column] = width > sheet->widths[column] ? width : sheet->widths[column];
    sheet->last_row = row > sheet->last_row ? row : sheet->last_row;
}

void gc_xlsx_define(gc_xlsx *book, const char *name, const char *range)
{
    gc_xlsx_note(book, book->call.workbook_define_name(book->workbook, name, range));
}

void gc_xlsx_restrict(gc_xlsx_sheet *sheet, uint16_t column, uint32_t first_row, uint32_t last_row,
                      gc_xlsx_rule rule)
{
    if (!sheet)
        return;
    lxw_data_validation validation = {.validate = rule.choices    ? LXW_VALIDATION_TYPE_LIST_FORMULA
                                                  : rule.is_whole ? LXW_VALIDATION_TYPE_INTEGER
                                                                  : LXW_VALIDATION_TYPE_DECIMAL,
                                      .criteria = rule.choices ? LXW_VALIDATION_CRITERIA_NONE
                                                               : LXW_VALIDATION_CRITERIA_BETWEEN,
                                      .value_formula = (char *)rule.choices,
                                      .minimum_number = rule.least,
                                      .maximum_number = rule.most,
                                      .error_message = (char *)rule.refusal};
    gc_xlsx_note(sheet->book,
                 sheet->book->call.worksheet_data_validation_range(
                     sheet->worksheet, first_row, column, last_row, column, &validation));
}

gc_status gc_xlsx_check(const gc_xlsx *book, gc_error *error)
{
    if (book->status != GC_OK)
        *error = book->error;
    return book->status;
}

static void finish_sheet(const gc_xlsx_sheet *sheet)
{
    gc_xlsx *book = sheet->book;
    for (uint16_t column = 0; column < sheet->column_count; column++)
        gc_xlsx_note(book, book->call.worksheet_set_column(sheet->worksheet, column, column,
                                                           sheet->widths[column], NULL));
    /* On paper, a wide sheet takes few pages across, and each of them has its first column. */
    book->call.worksheet_fit_to_pages(sheet->worksheet,
                                      (uint16_t)(1 + sheet->column_count / COLUMNS_PER_PAGE), 0);
    if (sheet->column_count >= COLUMNS_PER_PAGE)
        gc_xlsx_note(book, book->call.worksheet_repeat_columns(sheet->worksheet, 0, 0));
    if (!sheet->is_table)
        return;
    gc_xlsx_note(book, book->call.worksheet_repeat_rows(sheet->worksheet, 0, 0));
    gc_xlsx_note(book, book->call.worksheet_autofilter(sheet->worksheet, 0, 0, sheet->last_row,
                                                       (uint16_t)(sheet->column_count - 1)));
}

gc_status gc_xlsx_save(gc_xlsx *book, gc_output *output, gc_error *error)
{
    for (const gc_xlsx_sheet *sheet = book->last_sheet; sheet; sheet = sheet->previous)
        finish_sheet(sheet);
    GC_TRY(gc_xlsx_check(book, error));
    gc_xlsx_note(book, book->call.workbook_close(book->workbook));
    book->workbook = NULL;
    GC_TRY(gc_xlsx_check(book, error));
    char block[65536];
    for (size_t size; (size = fread(block, 1, sizeof block, book->scratch)) > 0;)
        GC_TRY(gc_output_write(output, block, size, error));
    return ferror(book->scratch)
               ? GC_FAIL(error, GC_ERR_IO, "cannot read the workbook's temporary file: %m")
               : GC_OK;
}

void gc_xlsx_close(gc_xlsx **closed)
{
    gc_xlsx *book = *closed;
    if (!book)
        return;
    if (book->workbook)
        book->call.lxw_workbook_free(book->workbook);
    if (book->scratch)
        fclose(book->scratch);
    gc_arena_free(&book->arena);
    free(book);
    *closed = NULL;
}
