#include "report/report.h"

#include <unistd.h>

static const report_writer_methods *methods_of(const report_writer *writer)
{
    static const report_writer_methods *const methods[FORMAT_COUNT] = {
        &report_table_methods,    &report_csv_methods,  &report_json_methods,
        &report_markdown_methods, &report_xlsx_methods, &report_html_methods};
    return methods[writer->view.format];
}

gc_status report_open(report *opened, const char *path, row_view view, gc_csv_style csv,
                      gc_error *error)
{
    GC_TRY(gc_output_open(&opened->output, path, error));
    report_writer *writer = &opened->writer;
    writer->view = view;
    writer->csv = csv;
    writer->on_terminal = isatty(opened->output.descriptor);
    writer->output = &opened->output;
    writer->out = &opened->output.pending;
    return view.format == FORMAT_XLSX && writer->on_terminal
               ? GC_FAIL(error, GC_ERR_INPUT,
                         "a workbook cannot be shown on a terminal; name a file with -o")
               : GC_OK;
}

static gc_status check(const report_writer *writer, gc_error *error)
{
    if (writer->status != GC_OK)
        *error = writer->error;
    return writer->status;
}

static void take_columns(const row_column *columns, size_t count, void *context)
{
    report_writer *writer = &((report *)context)->writer;
    writer->columns = columns;
    writer->count = count;
    methods_of(writer)->begin(writer);
}

static gc_status take_row(const row_cell *cells, void *context, gc_error *error)
{
    report *open = context;
    GC_TRY(check(&open->writer, error));
    methods_of(&open->writer)->row(&open->writer, cells);
    open->writer.rows_written++;
    return gc_output_drain(&open->output, error);
}

static gc_status take_prose(const char *text, size_t size, void *context, gc_error *error)
{
    report *open = context;
    gc_buffer_add(&open->output.pending, text, size);
    return gc_output_drain(&open->output, error);
}

row_receiver report_receiver(report *open)
{
    return (row_receiver){take_columns, take_row, take_prose, open};
}

gc_status report_end_rows(report *open, gc_error *error)
{
    if (open->writer.columns && open->writer.status == GC_OK)
        methods_of(&open->writer)->end(&open->writer);
    return check(&open->writer, error);
}

void report_close(report *closed)
{
    if (methods_of(&closed->writer)->release)
        methods_of(&closed->writer)->release(&closed->writer);
    gc_buffer_free(&closed->writer.story.question);
    gc_buffer_free(&closed->writer.story.notes);
    gc_buffer_free(&closed->writer.story.sources);
    gc_output_close(&closed->output);
}
