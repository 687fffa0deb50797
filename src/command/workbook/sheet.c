#include "command/workbook/sheet.h"

#include "io/document/document.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void live_start(live_sheet *sheet, gc_xlsx *book, bool has_filters)
{
    sheet->xlsx = gc_xlsx_add_sheet(book, sheet->name, (uint16_t)sheet->column_count, has_filters);
    for (size_t i = 0; i < sheet->column_count; i++)
        gc_xlsx_put(sheet->xlsx, 0, (uint16_t)i,
                    (gc_xlsx_cell){sheet->columns[i].name, .comment = sheet->columns[i].help,
                                   .look = GC_LOOK_HEADER});
}

uint16_t live_column(const live_sheet *sheet, const char *name)
{
    uint16_t column = 0;
    while (column < sheet->column_count && strcmp(sheet->columns[column].name, name) != 0)
        column++;
    return column;
}

live_reference live_letters(const live_sheet *sheet, const char *column)
{
    const gc_place_name cell =
        gc_cell_name((gc_place){.column = live_column(sheet, column) + 1, .sheet = ""});
    live_reference letters = {""};
    memcpy(letters.text, cell.text, strcspn(cell.text, "0"));
    return letters;
}

live_reference live_range(const live_sheet *sheet, const char *column, uint32_t first_row,
                          uint32_t last_row)
{
    const live_reference letters = live_letters(sheet, column);
    live_reference range;
    const int size = snprintf(range.text, sizeof range.text, "%.16s!$%.3s$%" PRIu32, sheet->name,
                              letters.text, first_row + 1);
    if (last_row != first_row)
        snprintf(range.text + size, sizeof range.text - (size_t)size, ":$%.3s$%" PRIu32,
                 letters.text, last_row + 1);
    return range;
}

static const char *expand(live_sheet *sheet, const char *text)
{
    gc_buffer *out = &sheet->formula;
    out->size = 0;
    for (; *text; text++) {
        if (*text != '[' && *text != '{') {
            gc_buffer_add_byte(out, *text);
            continue;
        }
        char name[64];
        const int size = (int)strcspn(text + 1, "]}");
        snprintf(name, sizeof name, "%.*s", size, text + 1);
        if (*text == '[')
            gc_buffer_printf(out, "%s%" PRIu32, live_letters(sheet, name).text, sheet->row + 1);
        else
            gc_buffer_printf(out, "INDEX(%s,gpu_%zu)", name, sheet->gpu_number);
        text += size + 1;
    }
    return gc_buffer_text(out);
}

void live_put_cell(live_sheet *sheet, const char *column, row_cell value, gc_xlsx_cell cell)
{
    const uint16_t index = live_column(sheet, column);
    if (index == sheet->column_count)
        return;
    gc_number_text scratch;
    if (value.kind == CELL_REAL || value.kind == CELL_WHOLE)
        cell.number = value.kind == CELL_REAL ? value.real : (double)value.whole;
    else
        cell.text = cell_as_text(&value, CELL_DATA_DIGITS, &scratch);
    if (cell.formula)
        cell.formula = expand(sheet, cell.formula);
    if (cell.formula && sheet->columns[index].decimals > 0)
        cell.digits = GC_DIGITS_BY_SIZE;
    else if (value.kind == CELL_WHOLE)
        cell.digits = GC_DIGITS_WHOLE;
    gc_xlsx_put(sheet->xlsx, sheet->row, index, cell);
}

void live_put_formula(live_sheet *sheet, const char *column, row_cell value, const char *format,
                      ...)
{
    GC_SCOPED_BUFFER(formula);
    GC_BUFFER_ADD_ARGUMENTS(&formula, format);
    live_put_cell(sheet, column, value, (gc_xlsx_cell){.formula = gc_buffer_text(&formula)});
    sheet->formula.failed |= formula.failed;
}

void live_restrict(const live_sheet *sheet, const char *column, double least, double most,
                   bool is_whole)
{
    char refusal[256];
    snprintf(refusal, sizeof refusal, "%.40s is a %snumber from %s to %s.", column,
             is_whole ? "whole " : "", gc_number_format(least, 6).text,
             gc_number_format(most, 6).text);
    gc_xlsx_restrict(sheet->xlsx, live_column(sheet, column), 1, sheet->row,
                     (gc_xlsx_rule){NULL, least, most, is_whole, refusal});
}
