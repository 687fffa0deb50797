#include "op/gemm/shapes_log.h"

#include "op/gemm/log_formats.h"

#include <inttypes.h>
#include <stdio.h>

bool gc_shapes_log_adopt(gc_text_reader *text, gc_span head, gc_shapes_log *log)
{
    for (const gc_log_format *format = gc_log_formats; format->name && head.size && !text->is_sheet;
         format++) {
        for (size_t i = 0; i < GC_COUNT(format->marks) && format->marks[i]; i++) {
            if (!memmem(head.bytes, head.size, format->marks[i], strlen(format->marks[i])))
                continue;
            *log = (gc_shapes_log){format, .text = *text};
            gc_text_open_memory(text, text->name, (gc_span){"", 0});
            return true;
        }
    }
    return false;
}

const char *gc_shapes_log_name(const gc_shapes_log *log)
{
    return log->format->name;
}

bool gc_shapes_log_has_times(const gc_shapes_log *log)
{
    return log->format->has_times;
}

bool gc_shapes_log_is_column_major(const gc_shapes_log *log)
{
    return log->format->is_column_major;
}

gc_status gc_shapes_log_next(gc_shapes_log *log, bool *has_row, gc_error *error)
{
    for (*has_row = false; !*has_row;) {
        gc_span line = {"", 0};
        if (!log->repeats_line) {
            GC_TRY(gc_text_next(&log->text, &line, error));
            log->current.size = 0;
            gc_buffer_add(&log->current, line.bytes ? line.bytes : "", line.bytes ? line.size : 0);
        }
        log->repeats_line = false;
        const char *text = gc_buffer_text(&log->current);
        GC_NEED_MEMORY(!log->current.failed && !log->header.failed, error);
        GC_TRY_AT(log->format->read_line(log, line.bytes ? text : NULL, has_row, error), error,
                  "%s:%" PRId64 ": in a %s: ", log->text.name, log->text.line, log->format->name);
        if (!line.bytes)
            break;
    }
    return GC_OK;
}

void gc_shapes_log_read_row(const gc_shapes_log *log, gc_shapes_row *row)
{
    const gc_gemm_shape *shape = &log->row.shape;
    row->shape.batch = shape->batch;
    row->shape.m = shape->m;
    row->shape.n = shape->n;
    row->shape.k = shape->k;
    row->shape.layout = shape->layout == GC_LAYOUT_COUNT ? row->shape.layout : shape->layout;
    row->shape.has_bias |= shape->has_bias;
    row->has_dtype = log->row.has_dtype;
    row->has_unread_setting = log->row.has_unread_setting;
    row->dtype = row->has_dtype ? log->row.dtype : row->dtype;
    row->time_us = log->row.time_us;
}

void gc_shapes_log_close(gc_shapes_log *log)
{
    if (log->format)
        gc_text_close(&log->text);
    gc_buffer_free(&log->current);
    gc_buffer_free(&log->header);
}
