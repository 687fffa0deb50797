#include "rows/cell.h"

#include <stdio.h>

const char *cell_as_text(const row_cell *cell, int digits, gc_number_text *scratch)
{
    switch (cell->kind) {
    case CELL_TEXT:
    case CELL_NUMERAL:
    case CELL_NON_FINITE:
        return cell->text;
    case CELL_WHOLE:
        *scratch = gc_number_format_whole(cell->whole);
        return scratch->text;
    case CELL_REAL:
        *scratch = gc_number_format(cell->real, digits);
        return scratch->text;
    case CELL_FLAG:
        return cell->flag ? "yes" : "no";
    default:
        return "";
    }
}

gc_number_text text_rounded(double value, int decimals)
{
    if (decimals == TEXT_SCIENTIFIC) {
        gc_number_text number;
        snprintf(number.text, sizeof number.text, value == 0 ? "%.0f" : "%.1e", value);
        return number;
    }
    if (decimals == 0)
        return gc_number_format(value, 6);
    if (fabs(value) < 0.1 && value != 0)
        return gc_number_format(value, 3);
    if (fabs(value) < 1 && decimals < 2)
        return gc_number_format_fixed(value, 3);
    return gc_number_format_fixed(value, fabs(value) < 10 && decimals < 2 ? 2 : decimals);
}

const char *cell_for_people(const row_cell *cell, const row_column *column, gc_number_text *scratch)
{
    if (cell->kind == CELL_FLAG && column->flag_words)
        return column->flag_words[cell->flag];
    if (cell->kind != CELL_REAL)
        return cell_as_text(cell, CELL_DATA_DIGITS, scratch);
    *scratch = text_rounded(cell->real, column->decimals);
    return scratch->text;
}
