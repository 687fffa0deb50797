/* A reader for each format. Each appends rows to the document. */
#pragma once

#include "io/document/document.h"

bool gc_is_pdf(gc_span start);

bool gc_is_html(const char *name, gc_span text);

/* Runs pdftotext. */
gc_status gc_read_pdf(gc_document *document, gc_span bytes, gc_error *error);
gc_status gc_read_workbook(gc_document *document, gc_span bytes, gc_error *error);
gc_status gc_read_html(gc_document *document, gc_span html, int64_t first_line, gc_error *error);
/* Markdown, tabs, CSV, aligned columns or running text, each line with its newline. */
gc_status gc_read_pasted(gc_document *document, gc_span text, gc_error *error);

/* Keeps a piece of text without its HTML tags and entities. */
const char *gc_keep_html_text(gc_document *document, gc_span html);
/* Appends "^1^2" for "1,2", and other text as it is. */
void gc_add_superscript(gc_buffer *out, const char *text);
