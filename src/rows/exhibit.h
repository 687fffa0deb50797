/* The tables of a user's document, with the verdict on each cell. */
#pragma once

#include "base/memory.h"

/* The worst of a cell's figures counts. */
typedef enum {
    EXHIBIT_UNCHECKED,
    EXHIBIT_RIGHT,
    EXHIBIT_NOT_UNDERSTOOD,
    EXHIBIT_WRONG
} exhibit_verdict;

typedef struct {
    const char *text;
    const char *remark; /* on a cell that is not right; otherwise NULL */
    exhibit_verdict verdict;
    size_t span; /* columns */
} exhibit_cell;

typedef struct {
    bool starts_table;
    bool is_text; /* a title or a note, across all columns */
    size_t count;
    exhibit_cell *cells;
} exhibit_row;
