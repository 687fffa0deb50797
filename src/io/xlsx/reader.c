#include "io/xlsx/reader.h"

#include "base/name_index.h"

#include <stdlib.h>

enum { MOST_SHEETS = 1000 };

static bool is(const char *element, const char *name)
{
    return strcmp(element, name) == 0;
}

void gc_rich_text_start(gc_rich_text *rich, const char *element, const char **attributes)
{
    rich->is_in_text = is(element, "t") && !rich->is_phonetic;
    rich->is_phonetic |= is(element, "rPh");
    rich->is_raised |=
        is(element, "vertAlign") && is(gc_xml_attribute(attributes, "val"), "superscript");
}

void gc_rich_text_add(gc_rich_text *rich, gc_span text)
{
    if (rich->is_in_text)
        gc_buffer_add(&rich->run, text.bytes, text.size);
}

/* The format spells control characters, and an underscore that looks like such a one, _x00HH_. */
static const char *unspelled(gc_buffer *run)
{
    gc_buffer_text(run);
    size_t size = 0;
    for (size_t at = 0; at < run->size && !run->failed; at++) {
        const char *rest = run->bytes + at;
        const bool is_spelled = strncmp(rest, "_x00", 4) == 0 && rest[4] < '8' &&
                                strspn(rest + 4, "0123456789abcdefABCDEF") == 2 && rest[6] == '_';
        const char byte = (char)(is_spelled ? strtol(rest + 4, NULL, 16) : rest[0]);
        run->bytes[size] = byte;
        size += byte != '\0';
        at += is_spelled ? 6 : 0;
    }
    run->size = size;
    return gc_buffer_text(run);
}

void gc_rich_text_end(gc_rich_text *rich, const char *element)
{
    if (rich->is_in_text)
        (rich->is_raised && rich->add_raised ? rich->add_raised : gc_buffer_add_text)(
            &rich->text, unspelled(&rich->run));
    rich->run.size = 0;
    rich->is_in_text = false;
    rich->is_phonetic &= !is(element, "rPh");
    rich->is_raised &= !is(element, "r");
}

typedef struct {
    gc_workbook *book;
    gc_buffer listed;          /* gc_sheet_entry, with its relation for a part */
    gc_name_index sheet_parts; /* by relation */
    gc_name_index formats;     /* by number */
    const char *strings_part, *styles_part;
    bool is_in_cell_styles;
    size_t item_count;
    bool is_too_large, failed;
} workbook_reader;

static const char *keep(workbook_reader *reader, const char *text)
{
    const char *kept = gc_arena_copy(&reader->book->arena, text);
    reader->failed |= !kept;
    return kept ? kept : "";
}

static void count_item(workbook_reader *reader)
{
    reader->is_too_large |= ++reader->item_count > GC_MOST_SHEET_CELLS;
}

static void put(workbook_reader *reader, gc_name_index *index, const char *name, const void *value)
{
    count_item(reader);
    reader->failed |= !value || !gc_name_index_put(index, keep(reader, name), (void *)value);
}

static void start_in_workbook(void *context, const char *element, const char **attributes)
{
    workbook_reader *reader = context;
    const char *epoch = gc_xml_attribute(attributes, "date1904");
    reader->book->counts_from_1904 |= is(epoch, "1") || is(epoch, "true");
    if (!is(element, "sheet") || GC_ITEM_COUNT(reader->listed, gc_sheet_entry) > MOST_SHEETS)
        return;
    const gc_sheet_entry sheet = {keep(reader, gc_xml_attribute(attributes, "name")),
                                  keep(reader, gc_xml_attribute(attributes, "id")),
                                  strcasestr(gc_xml_attribute(attributes, "state"), "hidden") !=
                                      NULL};
    gc_buffer_add(&reader->listed, &sheet, sizeof sheet);
}

static void start_in_relations(void *context, const char *element, const char **attributes)
{
    workbook_reader *reader = context;
    const char *target = gc_xml_attribute(attributes, "Target");
    const char *type = strrchr(gc_xml_attribute(attributes, "Type"), '/');
    if (!is(element, "Relationship") || !type)
        return;
    const char *part = gc_arena_printf(&reader->book->arena, "%s%s", target[0] == '/' ? "" : "xl/",
                                       target + (target[0] == '/'));
    if (is(type, "/worksheet"))
        put(reader, &reader->sheet_parts, gc_xml_attribute(attributes, "Id"), part);
    reader->strings_part = is(type, "/sharedStrings") ? part : reader->strings_part;
    reader->styles_part = is(type, "/styles") ? part : reader->styles_part;
}

/* The unit is the literal text of a format such as 0.0" TB/s". */
static const gc_number_style *read_format(workbook_reader *reader, const char *format)
{
    GC_SCOPED_BUFFER(unit);
    bool is_quoted = false;
    bool is_bracketed = false;
    bool is_date = false;
    for (const char *at = format; *at && (is_quoted || *at != ';'); at++) {
        const bool is_escaped = !is_quoted && *at == '\\' && at[1];
        at += is_escaped;
        if (*at == '"' && !is_escaped)
            is_quoted = !is_quoted;
        else if (is_quoted || is_escaped || *at == '%')
            gc_buffer_add_byte(&unit, *at);
        else if (*at == '[' || *at == ']')
            is_bracketed = *at == '[';
        else
            is_date |= !is_bracketed && strchr("dyDY", *at);
    }
    gc_number_style *style = gc_arena_alloc(&reader->book->arena, sizeof *style);
    if (style)
        *style = (gc_number_style){keep(reader, gc_buffer_text(&unit)), is_date};
    return style;
}

/* ECMA-376 part 1, 18.8.30. */
static gc_number_style standard_format(long number)
{
    return (gc_number_style){number == 9 || number == 10 ? "%" : "",
                             (number >= 14 && number <= 17) || number == 22};
}

static void start_in_styles(void *context, const char *element, const char **attributes)
{
    workbook_reader *reader = context;
    const char *number = gc_xml_attribute(attributes, "numFmtId");
    if (is(element, "numFmt"))
        put(reader, &reader->formats, number,
            read_format(reader, gc_xml_attribute(attributes, "formatCode")));
    reader->is_in_cell_styles =
        is(element, "cellXfs") || (reader->is_in_cell_styles && !is(element, "cellStyleXfs"));
    if (!reader->is_in_cell_styles || !is(element, "xf"))
        return;
    const gc_number_style *own = gc_name_index_find(&reader->formats, number);
    const gc_number_style style = own ? *own : standard_format(strtol(number, NULL, 10));
    count_item(reader);
    gc_buffer_add(&reader->book->styles, &style, sizeof style);
}

gc_number_style gc_style_of(const gc_workbook *book, const gc_stored_cell *cell)
{
    return cell->style < GC_ITEM_COUNT(book->styles, gc_number_style)
               ? GC_ITEMS(book->styles, gc_number_style)[cell->style]
               : standard_format(0);
}

static void start_in_strings(void *context, const char *element, const char **attributes)
{
    gc_rich_text_start(&((workbook_reader *)context)->book->rich, element, attributes);
}

static void text_in_strings(void *context, gc_span text)
{
    gc_rich_text_add(&((workbook_reader *)context)->book->rich, text);
}

static void end_in_strings(void *context, const char *element)
{
    gc_workbook *book = ((workbook_reader *)context)->book;
    gc_rich_text_end(&book->rich, element);
    if (!is(element, "si"))
        return;
    const char *text = keep(context, gc_buffer_text(&book->rich.text));
    book->rich.text.size = 0;
    count_item(context);
    gc_buffer_add(&book->strings, &text, sizeof text);
}

static gc_status read_shared_parts(workbook_reader *reader, gc_error *error)
{
    gc_package *package = &reader->book->package;
    gc_xml_visitor visitor = {
        .start = start_in_workbook, .context = reader, .must_stop = &reader->is_too_large};
    const gc_status status = gc_package_visit(package, "xl/workbook.xml", visitor, error);
    if (status == GC_ERR_NOT_FOUND)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s is a zip archive but no .xlsx workbook; save it as one, or unpack it",
                       package->name);
    GC_TRY(status);
    if (GC_ITEM_COUNT(reader->listed, gc_sheet_entry) > MOST_SHEETS)
        return GC_FAIL(error, GC_ERR_LIMIT, "%s is over the limit of %d sheets", package->name,
                       MOST_SHEETS);
    visitor.start = start_in_relations;
    GC_TRY(gc_package_visit(package, "xl/_rels/workbook.xml.rels", visitor, error));
    visitor.start = start_in_styles;
    if (reader->styles_part)
        GC_TRY(gc_package_visit(package, reader->styles_part, visitor, error));
    visitor = (gc_xml_visitor){start_in_strings, end_in_strings, text_in_strings, reader,
                               visitor.must_stop};
    if (reader->strings_part)
        GC_TRY(gc_package_visit(package, reader->strings_part, visitor, error));
    return reader->is_too_large
               ? GC_FAIL(error, GC_ERR_LIMIT, "%s is over the limit of %d strings and styles",
                         package->name, GC_MOST_SHEET_CELLS)
               : GC_OK;
}

gc_status gc_workbook_open(gc_workbook *book, const char *name, gc_span bytes, gc_error *error)
{
    GC_TRY(gc_package_open(&book->package, name, bytes, error));
    workbook_reader reader = {.book = book};
    const gc_status status = read_shared_parts(&reader, error);
    for (size_t i = 0; i < GC_ITEM_COUNT(reader.listed, gc_sheet_entry); i++) {
        gc_sheet_entry sheet = GC_ITEMS(reader.listed, gc_sheet_entry)[i];
        sheet.part = gc_name_index_find(&reader.sheet_parts, sheet.part);
        gc_buffer_add(&book->sheets, &sheet, sheet.part ? sizeof sheet : 0);
    }
    const bool failed = reader.failed || reader.listed.failed || book->sheets.failed ||
                        book->strings.failed || book->styles.failed;
    gc_buffer_free(&reader.listed);
    gc_name_index_free(&reader.sheet_parts);
    gc_name_index_free(&reader.formats);
    GC_TRY(status == GC_ERR_NOT_FOUND ? GC_ERR_INPUT : status);
    return failed ? GC_FAIL_MEMORY(error) : GC_OK;
}

void gc_workbook_close(gc_workbook *book)
{
    gc_package_close(&book->package);
    gc_arena_free(&book->arena);
    gc_buffer_free(&book->rich.text);
    gc_buffer_free(&book->rich.run);
    gc_buffer_free(&book->sheets);
    gc_buffer_free(&book->strings);
    gc_buffer_free(&book->styles);
}

bool gc_is_workbook(gc_span start)
{
    return start.size >= 4 && memcmp(start.bytes, "PK\3\4", 4) == 0;
}
