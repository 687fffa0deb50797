#include "io/package.h"

#include <expat.h>
#include <minizip/unzip.h>
#include <stdio.h>

enum { DEEPEST_NESTING = 64, MOST_PARTS = 10000, ANY_LETTER_CASE = 2 };

static void *open_bytes(void *opaque, const void *bytes, int mode)
{
    const gc_span *span = bytes;
    (void)opaque;
    (void)mode;
    return fmemopen((void *)span->bytes, span->size, "r");
}

gc_status gc_package_open(gc_package *package, const char *name, gc_span bytes, gc_error *error)
{
    zlib_filefunc64_def functions;
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = open_bytes;
    *package = (gc_package){name, unzOpen2_64(&bytes, &functions), 0};
    unz_global_info64 contents;
    if (!package->archive || unzGetGlobalInfo64(package->archive, &contents) != UNZ_OK)
        return GC_FAIL(error, GC_ERR_INPUT,
                       "%s is a workbook or zip archive that is damaged or cut short", name);
    return contents.number_entry <= MOST_PARTS
               ? GC_OK
               : GC_FAIL(error, GC_ERR_LIMIT, "%s is over the limit of %d parts", name, MOST_PARTS);
}

void gc_package_close(gc_package *package)
{
    if (package->archive)
        unzClose(package->archive);
    package->archive = NULL;
}

static const char *without_prefix(const char *name)
{
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

const char *gc_xml_attribute(const char **attributes, const char *name)
{
    for (; attributes[0]; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

typedef struct {
    gc_xml_visitor visitor;
    XML_Parser parser;
    int depth;
    const char *refusal;
} xml_visit;

static void refuse(xml_visit *visit, const char *reason)
{
    visit->refusal = reason;
    XML_StopParser(visit->parser, XML_FALSE);
}

static void on_start(void *context, const char *element, const char **attributes)
{
    xml_visit *visit = context;
    if (++visit->depth > DEEPEST_NESTING)
        refuse(visit, "it nests deeper than the limit of 64");
    visit->visitor.start(visit->visitor.context, without_prefix(element), attributes);
}

static void on_end(void *context, const char *element)
{
    xml_visit *visit = context;
    visit->depth--;
    if (visit->visitor.end)
        visit->visitor.end(visit->visitor.context, without_prefix(element));
}

static void on_text(void *context, const char *text, int size)
{
    const xml_visit *visit = context;
    if (visit->visitor.text)
        visit->visitor.text(visit->visitor.context, (gc_span){text, (size_t)size});
}

/* Office documents have none, and its entities could expand without end. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(context, "it has a document type");
}

/* The archive's own sizes may lie, so the limit counts what comes out. */
static gc_status parse_part(gc_package *package, const char *part, xml_visit *visit,
                            gc_error *error)
{
    unz_file_info64 entry = {.uncompressed_size = 0};
    unzGetCurrentFileInfo64(package->archive, &entry, NULL, 0, NULL, 0, NULL, 0);
    const size_t most_bytes = (size_t)GC_MOST_UNPACKED_MIB << 20;
    for (int size = 1; size > 0 && !(visit->visitor.must_stop && *visit->visitor.must_stop);) {
        char block[65536];
        size = unzReadCurrentFile(package->archive, block, sizeof block);
        if (size < 0)
            return GC_FAIL(error, GC_ERR_INPUT, "%s is damaged: %.100s cannot be unpacked",
                           package->name, part);
        package->unpacked_bytes += (size_t)size;
        if (package->unpacked_bytes > most_bytes || entry.uncompressed_size > most_bytes)
            return GC_FAIL(error, GC_ERR_LIMIT, "%s unpacks to more than the limit of %d MiB",
                           package->name, GC_MOST_UNPACKED_MIB);
        if (XML_Parse(visit->parser, block, size, size == 0) != XML_STATUS_OK)
            return GC_FAIL(error, GC_ERR_INPUT, "%s is damaged: %.100s:%lu: %s", package->name,
                           part, XML_GetCurrentLineNumber(visit->parser),
                           visit->refusal ? visit->refusal
                                          : XML_ErrorString(XML_GetErrorCode(visit->parser)));
    }
    return GC_OK;
}

gc_status gc_package_visit(gc_package *package, const char *part, gc_xml_visitor visitor,
                           gc_error *error)
{
    if (unzLocateFile(package->archive, part, ANY_LETTER_CASE) != UNZ_OK)
        return GC_FAIL(error, GC_ERR_NOT_FOUND, "%s is damaged: it has no part %.100s",
                       package->name, part);
    if (unzOpenCurrentFile(package->archive) != UNZ_OK)
        return GC_FAIL(error, GC_ERR_INPUT, "%s is damaged: %.100s cannot be unpacked",
                       package->name, part);
    xml_visit visit = {visitor, XML_ParserCreate(NULL), 0, NULL};
    GC_NEED_MEMORY(visit.parser, error);
    XML_SetUserData(visit.parser, &visit);
    XML_SetElementHandler(visit.parser, on_start, on_end);
    XML_SetCharacterDataHandler(visit.parser, on_text);
    XML_SetStartDoctypeDeclHandler(visit.parser, on_doctype);
    const gc_status status = parse_part(package, part, &visit, error);
    XML_ParserFree(visit.parser);
    if (unzCloseCurrentFile(package->archive) == UNZ_CRCERROR && status == GC_OK)
        return GC_FAIL(error, GC_ERR_INPUT, "%s is damaged: %.100s fails its checksum",
                       package->name, part);
    return status;
}
