#include "command/explain.h"

#include "command/paths.h"
#include "rows/text.h"

#include <stdio.h>
#include <string.h>

enum { MOST_EXPLAINED_ROWS = 2000, MOST_SHOWN_UNASKED = 100, SOURCE_INDENT = 54 };

bool cmd_explain_next(cmd_call *call)
{
    const bool is_asked = cmd_value(call, OPTION_EXPLAIN);
    if (!cmd_is_page(call) || is_asked)
        return is_asked && call->explained_rows++ < MOST_EXPLAINED_ROWS;
    /* A page needs every row's sources, but shows the working only while it is short. */
    if (++call->explained_rows > MOST_SHOWN_UNASKED)
        call->explanation.size = 0;
    return true;
}

void cmd_explain_heading(cmd_call *call, const char *format, ...)
{
    if (call->explanation.size)
        gc_buffer_add_byte(&call->explanation, '\n');
    GC_SCOPED_BUFFER(text);
    GC_BUFFER_ADD_ARGUMENTS(&text, format);
    text_wrap(&call->explanation, "", 0, gc_buffer_text(&text));
}

void cmd_explain_step(cmd_call *call, const char *name, const char *format, ...)
{
    char label[TEXT_WIDTH];
    snprintf(label, sizeof label, "  %s = ", name);
    GC_SCOPED_BUFFER(text);
    GC_BUFFER_ADD_ARGUMENTS(&text, format);
    text_wrap(&call->explanation, label, strlen(label), gc_buffer_text(&text));
}

void cmd_explain_cite(cmd_call *call, const char *keys)
{
    while (*(keys += strspn(keys, " "))) {
        const size_t size = strcspn(keys, " ");
        bool known = false;
        for (size_t i = 0; i < GC_ITEM_COUNT(call->cited, const char *) && !known; i++) {
            const char *key = GC_ITEMS(call->cited, const char *)[i];
            known = strncmp(key, keys, size) == 0 && key[size] == '\0';
        }
        const char *key = known ? NULL : gc_arena_copy_span(&call->arena, keys, size);
        if (key)
            gc_buffer_add(&call->cited, &key, sizeof key);
        keys += size;
    }
}

void cmd_explain_source(cmd_call *call, const char *name, const char *value,
                        const gc_provenance *provenance)
{
    char label[2 * TEXT_WIDTH];
    const int name_width = (int)strlen(name);
    snprintf(label, sizeof label, "    %s %*s  %-11s ", name, name_width < 34 ? 34 - name_width : 0,
             value, gc_grade_name(provenance->grade));
    text_wrap(&call->explanation, label, SOURCE_INDENT, provenance->source);
    if (!provenance->from_user)
        cmd_explain_cite(call, provenance->source);
}

static void explain_inputs(cmd_call *call, const gc_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        cmd_explain_source(call, inputs->items[i].name,
                           gc_number_format(inputs->items[i].value, 6).text,
                           inputs->items[i].provenance);
}

void cmd_explain_peak(cmd_call *call, const gc_gpu *gpu, const gc_peak *peak)
{
    GC_SCOPED_BUFFER(names);
    GC_SCOPED_BUFFER(numbers);
    for (size_t i = 0; i < peak->inputs.count; i++) {
        const gc_input *input = &peak->inputs.items[i];
        const char *joint = i == 0 ? "" : i + 1 == peak->inputs.count ? " x 2 x " : " x ";
        gc_buffer_printf(&names, "%s%s", joint, input->name);
        gc_buffer_printf(&numbers, "%s%s", joint, gc_number_format(input->value, 6).text);
    }
    cmd_explain_heading(call, "%s: %s", gpu->id, cmd_path_text(peak->path).text);
    cmd_explain_step(call, "peak", "%s", gc_buffer_text(&names));
    cmd_explain_step(call, "    ", "%s MHz = %s %s", gc_buffer_text(&numbers),
                     text_rounded(peak->tflops, 1).text, gc_rate_unit(peak->path.dtype));
    explain_inputs(call, &peak->inputs);
    if (peak->note[0])
        text_wrap(&call->explanation, "", 4, peak->note);
}

static void add_formula_with_numbers(const char *formula, const gc_inputs *inputs, gc_buffer *out)
{
    while (*(formula += strspn(formula, " "))) {
        const size_t size = strcspn(formula, " ");
        const gc_input *named = NULL;
        for (size_t i = 0; i < inputs->count; i++)
            if (strncmp(inputs->items[i].name, formula, size) == 0 && !inputs->items[i].name[size])
                named = &inputs->items[i];
        if (named)
            gc_buffer_printf(out, "%s ", gc_number_format(named->value, 6).text);
        else
            gc_buffer_printf(out, "%.*s ", (int)size, formula);
        formula += size;
    }
}

void cmd_explain_derived(cmd_call *call, const gc_gpu *gpu, gc_derived derived)
{
    const gc_derived_info *info = gc_derived_describe(derived);
    gc_inputs inputs = {0};
    const double value = gc_derive(gpu, derived, &inputs);
    if (isnan(value))
        return;
    GC_SCOPED_BUFFER(numbers);
    add_formula_with_numbers(info->formula, &inputs, &numbers);
    char blank_name[TEXT_WIDTH];
    snprintf(blank_name, sizeof blank_name, "%*s", (int)strlen(info->name), "");
    cmd_explain_step(call, info->name, "%s", info->formula);
    cmd_explain_step(call, blank_name, "%s= %s %s", gc_buffer_text(&numbers),
                     gc_number_format(value, 6).text, info->unit);
    explain_inputs(call, &inputs);
}

void cmd_explain_finish(cmd_call *call)
{
    if (!cmd_value(call, OPTION_EXPLAIN) && call->explained_rows > MOST_SHOWN_UNASKED)
        call->explanation.size = 0;
    else if (call->explained_rows > MOST_EXPLAINED_ROWS)
        cmd_explain_heading(call, "Only the first %d rows are explained.", MOST_EXPLAINED_ROWS);
    if (cmd_is_page(call))
        return;
    if (call->cited.size)
        cmd_explain_heading(call, "Sources");
    for (size_t i = 0; i < GC_ITEM_COUNT(call->cited, const char *); i++) {
        const char *key = GC_ITEMS(call->cited, const char *)[i];
        const char *citation = gc_db_citation(call->db, key);
        char label[TEXT_WIDTH];
        snprintf(label, sizeof label, "  %s", key);
        text_wrap(&call->explanation, label, 22, citation ? citation : "not listed");
    }
}

void cmd_explain_fields(cmd_call *call, const gc_gpu *gpu, const gc_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const gc_value *value = gc_gpu_value(gpu, fields[i]);
        const gc_field_info *info = gc_field_describe(fields[i]);
        if (!value->provenance)
            continue;
        const gc_number_text number = gc_number_format(value->number, 10);
        const char *flag = value->number != 0 ? "yes" : "no";
        cmd_explain_source(call, info->name, info->kind == GC_KIND_FLAG ? flag : number.text,
                           value->provenance);
    }
}
