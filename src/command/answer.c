#include "command/answer.h"

#include "rows/filter.h"
#include "spec/dtype.h"

#include <string.h>

/* `column_count` if there is none. */
static size_t find_column(const cmd_answer *answer, const char *name, size_t size)
{
    size_t i = 0;
    while (i < answer->column_count &&
           (strncmp(answer->columns[i].name, name, size) != 0 || answer->columns[i].name[size]))
        i++;
    return i;
}

static bool is_met(const cmd_answer *answer, const row_cell *cells, const char *text, size_t size)
{
    GC_SCOPED(gc_arena_free) gc_arena arena = {0};
    char *copy = gc_arena_copy_span(&arena, text, size);
    row_condition condition;
    gc_error ignored;
    if (!copy || row_condition_parse(copy, &arena, &condition, &ignored) != GC_OK)
        return false;
    const size_t column = find_column(answer, condition.name, strlen(condition.name));
    bool met = false;
    return column < answer->column_count &&
           row_condition_test(&condition, &cells[column], &met, &ignored) == GC_OK && met;
}

static const char *next_item(const char *list)
{
    return strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
}

/* Lower comes first. */
static double rank_of(const cmd_answer *answer, const char *list, const row_cell *cells)
{
    for (; list; list = next_item(list)) {
        const char *name = list + (list[0] == '-');
        const size_t column = find_column(answer, name, strcspn(name, ","));
        const row_cell cell = column < answer->column_count ? cells[column] : cell_text("");
        if (cell.kind == CELL_REAL || cell.kind == CELL_WHOLE)
            return (list[0] == '-' ? -1 : 1) *
                   (cell.kind == CELL_REAL ? cell.real : (double)cell.whole);
    }
    return NAN;
}

static bool add_cell(const cmd_answer *answer, const row_cell *cells, const char *name, size_t size,
                     gc_buffer *out)
{
    const bool is_unit = strncmp(name, "rate_unit}", size + 1) == 0;
    const size_t column =
        is_unit ? find_column(answer, "dtype", strlen("dtype")) : find_column(answer, name, size);
    if (column == answer->column_count || cells[column].kind == CELL_EMPTY)
        return false;
    gc_number_text scratch;
    const char *text = cell_for_people(&cells[column], &answer->columns[column], &scratch);
    gc_dtype dtype;
    gc_error ignored;
    gc_buffer_add_text(out, is_unit && gc_dtype_parse(text, &dtype, &ignored) == GC_OK
                                ? gc_rate_unit(dtype)
                                : text);
    return true;
}

static bool fill_text(const cmd_answer *answer, const row_cell *cells, const char *text,
                      gc_buffer *out)
{
    size_t part_start = SIZE_MAX;
    for (out->size = 0; *text; text++) {
        if (*text == '[' || *text == ']') {
            part_start = *text == '[' ? out->size : SIZE_MAX;
        } else if (*text != '{') {
            gc_buffer_add_byte(out, *text);
        } else if (add_cell(answer, cells, text + 1, strcspn(text + 1, "}"), out)) {
            text = strchr(text, '}');
        } else if (part_start == SIZE_MAX) {
            return false;
        } else {
            out->size = part_start;
            text = strchr(text, ']') - 1;
        }
    }
    return true;
}

static void write_clause(const cmd_answer *answer, const cmd_wording *wording,
                         const row_cell *cells, gc_buffer *out)
{
    for (const cmd_answer_case *each = wording->cases; each->text; each++)
        if ((!each->when || is_met(answer, cells, each->when, strlen(each->when))) &&
            fill_text(answer, cells, each->text, out))
            return;
    out->size = 0;
}

void cmd_answer_add(cmd_answer *answer, const cmd_wording *wording, const row_cell *cells)
{
    if (!wording->cases)
        return;
    uint32_t preference = answer->is_minor_row ? 2 : 3;
    for (const char *item = wording->prefer; item; item = next_item(item))
        preference = 2 * preference + is_met(answer, cells, item, strcspn(item, ","));
    const double rank = rank_of(answer, wording->rank, cells);
    preference = 2 * preference + (isnan(rank) ? 0U : 1U);
    if (preference < answer->preference)
        return;
    answer->rival_count = preference > answer->preference ? 1 : answer->rival_count + 1;
    answer->preference = preference;
    for (size_t end = 0; end < 2; end++) {
        if (answer->rival_count > 1 &&
            !(end ? rank >= answer->ranks[end] : rank < answer->ranks[end]))
            continue;
        answer->ranks[end] = rank;
        write_clause(answer, wording, cells, &answer->clauses[end]);
    }
}

void cmd_answer_condition(cmd_answer *answer, const char *format, ...)
{
    gc_buffer_add_text(&answer->conditions, answer->conditions.size ? "; " : "");
    GC_BUFFER_ADD_ARGUMENTS(&answer->conditions, format);
}

void cmd_answer_finish(cmd_answer *answer, const cmd_wording *wording, size_t row_count)
{
    gc_buffer *out = &answer->sentence;
    const char *first = gc_buffer_text(&answer->clauses[0]);
    const char *last = gc_buffer_text(&answer->clauses[1]);
    const bool is_tie = answer->ranks[0] == answer->ranks[1];
    const bool has_last = !out->size && first[0] && last[0] && strcmp(first, last) != 0;
    const bool is_range = has_last && answer->rival_count > 2 && !is_tie;
    if (!out->size && !first[0])
        gc_buffer_printf(out, "%s found: %zu", wording->counted ? wording->counted : "Rows",
                         row_count);
    else if (!out->size)
        gc_buffer_add_text(out, first);
    else if (out->bytes[out->size - 1] == '.')
        out->size--;
    if (has_last && !is_range)
        gc_buffer_printf(out, ", %s %s", is_tie ? "and" : "whereas", last);
    if (answer->conditions.size)
        gc_buffer_printf(out, " (%s)", gc_buffer_text(&answer->conditions));
    gc_buffer_add_byte(out, '.');
    if (is_range)
        gc_buffer_printf(out, "\nAt the other end, %s.", last);
}

void cmd_answer_free(cmd_answer *answer)
{
    gc_buffer_free(&answer->sentence);
    gc_buffer_free(&answer->conditions);
    gc_buffer_free(&answer->clauses[0]);
    gc_buffer_free(&answer->clauses[1]);
}
