#include "audit/file.h"

#include "audit/device.h"
#include "audit/document.h"
#include "audit/dumps.h"
#include "audit/long_form.h"
#include "io/document/lines.h"
#include "io/document/readers.h"
#include "io/xlsx/reader.h"

/* An audit that checked nothing must not pass. */
static gc_status check_readable(const char *name, const gc_claim *claims, size_t count,
                                gc_error *error)
{
    bool has_figure = false;
    bool has_name = false;
    for (size_t i = 0; i < count; i++) {
        has_figure |= claims[i].figure.reading_count > 0 || claims[i].is_unread;
        has_name |= claims[i].gpu_name[0] != '\0';
    }
    if (!has_figure)
        return GC_FAIL(
            error, GC_ERR_INPUT,
            "%s has no figure to check; it should be a table of metrics and GPUs, or "
            "CSV with the columns gpu, metric and value; nvidia-smi's CSV needs its header",
            name);
    return has_name ? GC_OK
                    : GC_FAIL(error, GC_ERR_INPUT, "%s names no GPU; say which with --gpu", name);
}

static gc_status hand_over(gc_audit_input *input, const gc_document *document,
                           const gc_buffer *claims, gc_error *error)
{
    GC_TRY(input->take(GC_ITEMS(*claims, gc_claim), GC_ITEM_COUNT(*claims, gc_claim),
                       input->context, error));
    return input->take_document ? input->take_document(document, input->context, error) : GC_OK;
}

static gc_status audit_document(gc_audit_input *input, gc_document *document, gc_error *error)
{
    GC_SCOPED_BUFFER(claims);
    GC_TRY(gc_claims_of_document(document, &input->named, input->hints, &claims, error));
    const size_t count = GC_ITEM_COUNT(claims, gc_claim);
    GC_TRY(check_readable(document->name, GC_ITEMS(claims, gc_claim), count, error));
    return hand_over(input, document, &claims, error);
}

/* Empties the lines of code blocks, and of boxes such as nvidia-smi draws. */
static void keep_markdown(gc_span text, gc_buffer *rest)
{
    bool is_fenced = false;
    bool is_boxed = false;
    gc_lines lines = {text, 0};
    for (gc_span line; gc_next_line(&lines, &line); gc_buffer_add_byte(rest, '\n')) {
        const char *start = gc_trimmed(line).bytes;
        is_fenced ^= strncmp(start, "```", 3) == 0;
        is_boxed = start[0] == '+' || (start[0] == '|' && is_boxed);
        gc_buffer_add(rest, line.bytes, is_fenced || is_boxed ? 0 : line.size);
    }
}

static gc_status audit_text(gc_audit_input *input, gc_document *document, gc_span text,
                            gc_error *error)
{
    GC_SCOPED_BUFFER(devices);
    const bool is_html = gc_is_html(document->name, text);
    if (!is_html)
        gc_find_devices(text, &devices);
    GC_NEED_MEMORY(!devices.failed, error);
    if (!devices.size) {
        GC_TRY(is_html ? gc_read_html(document, text, 1, error)
                       : gc_read_pasted(document, text, error));
        return audit_document(input, document, error);
    }
    const gc_device *first = GC_ITEMS(devices, gc_device);
    const size_t count = GC_ITEM_COUNT(devices, gc_device);
    gc_tell(document->listener, GC_NOTE_REMARK,
            "Of the output of %s, the ratings are checked, and not the card's present state.",
            first->source);
    for (size_t i = 0; i < count; i++)
        GC_TRY(gc_audit_device(input, &first[i], error));
    GC_SCOPED_BUFFER(rest);
    keep_markdown(text, &rest);
    GC_NEED_MEMORY(!rest.failed, error);
    if (!strstr(gc_buffer_text(&rest), "-|") && !strstr(gc_buffer_text(&rest), "- |"))
        return GC_OK;
    GC_SCOPED_BUFFER(claims);
    GC_TRY(gc_read_pasted(document, (gc_span){rest.bytes, rest.size}, error));
    GC_TRY(gc_claims_of_document(document, &input->named, input->hints, &claims, error));
    return hand_over(input, document, &claims, error);
}

gc_status gc_audit_file(gc_audit_input *input, gc_source source, gc_error *error)
{
    GC_SCOPED_TEXT(text);
    GC_TRY(gc_text_open_raw(&text, source, error));
    GC_SCOPED(gc_document_free)
    gc_document document = {.name = text.name, .listener = source.listener};
    gc_span start = text.unread;
    if (gc_is_pdf(start) || gc_is_workbook(start)) {
        GC_TRY(gc_text_raw_whole(&text, GC_LARGEST_DOCUMENT_MIB, &start, error));
        GC_TRY((gc_is_pdf(start) ? gc_read_pdf : gc_read_workbook)(&document, start, error));
        return audit_document(input, &document, error);
    }
    if (!source.text.bytes)
        GC_TRY(gc_text_begin(&text, source.encoding, error));
    GC_TRY(gc_text_head(&text, &start, error));
    char delimiter;
    if (gc_is_long_form(input, start, text.name, &delimiter))
        return gc_audit_long_form(input, &text, delimiter, error);
    GC_SCOPED_BUFFER(content);
    GC_TRY(gc_text_rest(&text, GC_LARGEST_DOCUMENT_MIB, &content, error));
    return audit_text(input, &document, (gc_span){gc_buffer_text(&content), content.size}, error);
}
