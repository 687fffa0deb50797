/* A document's own tables, with the verdicts in their cells. */
#include "rows/exhibit.h"
#include "command/audit/findings.h"

#include <stdlib.h>

enum { LINES_BEFORE = 1, LINES_AFTER = 3 };

typedef struct {
    uintptr_t cell;
    size_t order;
    exhibit_verdict verdict;
    const char *remark;
} cell_mark;

void audit_mark_cell(audit_log *log, const gc_claim *claim, const gc_ruling *ruling)
{
    if (!claim->place.line && !claim->source[0])
        cmd_answer_condition(&log->call->answer, "%s", ruling->explanation.message);
    if (!claim->place.cell || !claim->place.cell[0] || ruling->verdict == GC_VERDICT_SKIPPED)
        return;
    cell_mark mark = {(uintptr_t)claim->place.cell, log->marks.size, EXHIBIT_RIGHT, NULL};
    if (gc_verdict_is_finding(ruling->verdict)) {
        mark.verdict =
            ruling->verdict == GC_VERDICT_UNKNOWN ? EXHIBIT_NOT_UNDERSTOOD : EXHIBIT_WRONG;
        mark.remark = gc_arena_printf(&log->call->arena, "%s: %s", gc_verdict_name(ruling->verdict),
                                      ruling->explanation.message);
        log->marks.failed |= !mark.remark;
    }
    gc_buffer_add(&log->marks, &mark, sizeof mark);
}

static int compare_cells(const void *left, const void *right)
{
    const cell_mark *a = left;
    const cell_mark *b = right;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

/* A cell's worst comes first. */
static int compare_marks(const void *left, const void *right)
{
    const cell_mark *a = left;
    const cell_mark *b = right;
    return a->cell != b->cell         ? compare_cells(a, b)
           : a->verdict != b->verdict ? (int)b->verdict - (int)a->verdict
           : a->order < b->order      ? -1
                                      : 1;
}

/* Leaves one mark a cell, with the remarks of all. */
static void merge_marks(audit_log *log)
{
    cell_mark *marks = GC_ITEMS(log->marks, cell_mark);
    const size_t count = GC_ITEM_COUNT(log->marks, cell_mark);
    qsort(marks, count, sizeof *marks, compare_marks);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        cell_mark *last = kept ? &marks[kept - 1] : NULL;
        if (!last || last->cell != marks[i].cell)
            marks[kept++] = marks[i];
        else if (marks[i].remark && last->remark && strlen(last->remark) < GC_MESSAGE_BYTES &&
                 !strstr(last->remark, marks[i].remark))
            last->remark =
                gc_arena_printf(&log->call->arena, "%s. %s", last->remark, marks[i].remark);
    }
    log->marks.size = kept * sizeof *marks;
}

static const cell_mark *mark_of(const audit_log *log, const char *text)
{
    return bsearch(&(cell_mark){.cell = (uintptr_t)text}, log->marks.bytes,
                   GC_ITEM_COUNT(log->marks, cell_mark), sizeof(cell_mark), compare_cells);
}

static bool is_text(const gc_document_row *row)
{
    return row->kind == GC_ROW_TITLE || row->kind == GC_ROW_PROSE;
}

static gc_status copy_row(audit_log *log, const gc_document_row *row, bool starts_table,
                          gc_error *error)
{
    gc_arena *arena = &log->call->arena;
    exhibit_row copy = {starts_table, is_text(row), 0,
                        gc_arena_alloc(arena, row->count * sizeof(exhibit_cell))};
    GC_NEED_MEMORY(copy.cells, error);
    for (size_t i = 0; i < row->count; i++) {
        const char *text = row->cells[i].text;
        if (i && text[0] && text == row->cells[i - 1].text) {
            copy.cells[copy.count - 1].span++;
            continue;
        }
        const cell_mark *mark = mark_of(log, text);
        copy.cells[copy.count] =
            (exhibit_cell){gc_arena_copy(arena, text), mark ? mark->remark : NULL,
                           mark ? mark->verdict : EXHIBIT_UNCHECKED, 1};
        GC_NEED_MEMORY(copy.cells[copy.count++].text, error);
    }
    gc_buffer_add(&log->call->exhibit, &copy, sizeof copy);
    return log->call->exhibit.failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

/* The row after the last one with cells in the table that starts here. */
static size_t table_end(const gc_document_row *rows, size_t count, size_t start)
{
    size_t end = start + 1;
    for (size_t i = end; i < count && i <= end + LINES_AFTER && !rows[i].starts_table &&
                         rows[i].place.page == rows[start].place.page;
         i++)
        end = is_text(&rows[i]) ? end : i + 1;
    return end;
}

static bool has_mark(const audit_log *log, const gc_document_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < rows[i].count; column++)
            if (mark_of(log, rows[i].cells[column].text))
                return true;
    return false;
}

/* A table comes with the line above it, which may name its GPU, and the notes below. */
gc_status audit_exhibit(const gc_document *document, void *context, gc_error *error)
{
    audit_log *log = context;
    GC_NEED_MEMORY(!log->marks.failed, error);
    if (!log->marks.size)
        return GC_OK;
    merge_marks(log);
    const gc_document_row *rows = GC_ITEMS(document->rows, gc_document_row);
    const size_t count = GC_ITEM_COUNT(document->rows, gc_document_row);
    for (size_t start = 0, shown = 0; start < count;) {
        size_t end = is_text(&rows[start]) ? start + 1 : table_end(rows, count, start);
        if (has_mark(log, rows + start, end - start)) {
            const size_t first =
                start >= shown + LINES_BEFORE && is_text(&rows[start - LINES_BEFORE])
                    ? start - LINES_BEFORE
                    : start;
            for (const size_t last = end + LINES_AFTER;
                 end < count && end < last && rows[end].kind == GC_ROW_PROSE;)
                end++;
            for (size_t i = first; i < end; i++)
                GC_TRY(copy_row(log, &rows[i], i == first, error));
            shown = end;
        }
        start = end;
    }
    return GC_OK;
}
