/* The parts of a page. */
#pragma once

#include "report/writer.h"

extern const char html_style[];
extern const char html_script[];

/* Writes `before`, the text escaped, and `after`. */
void html_write(gc_buffer *out, const char *before, const char *text, const char *after);

/* table.c: the rows wait in the writer's state, since what leads the page is known last. */
void html_begin_table(report_writer *writer);
void html_add_row(report_writer *writer, const row_cell *cells);
void html_write_table(const report_writer *writer);
void html_release_table(report_writer *writer);
