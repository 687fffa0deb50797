/* The answer in one sentence, which leads a page. It is made from the rows by a command's wording,
 * unless the command writes it itself. */
#pragma once

#include "base/memory.h"
#include "rows/cell.h"

/* In the text, {COLUMN} is that cell, and {rate_unit} the unit of the row's type. A part between
 * [ and ] is left out if one of its cells is empty; an empty cell elsewhere rules the case out. */
typedef struct {
    const char *when; /* a condition as for --where, or NULL */
    const char *text;
} cmd_answer_case;

/* The sentence is about the first and the last by rank among the rows that are most preferred. */
typedef struct {
    const char *prefer;           /* conditions between commas, the weightiest first; or NULL */
    const char *rank;             /* "A,-B": the first that is not empty counts; or NULL */
    const cmd_answer_case *cases; /* the first that fits is taken; or NULL */
    const char *counted;          /* what the rows are, if no case fits; or NULL */
} cmd_wording;

#define CMD_CASES(...) ((const cmd_answer_case[]){__VA_ARGS__, {NULL, NULL}})

/* Starts zeroed. */
typedef struct {
    gc_buffer sentence;   /* a second line, if any, is less prominent */
    gc_buffer conditions; /* that the sentence and the plot would otherwise leave unsaid */
    bool is_minor_row;    /* set before a row that counts only if all are such */
    const row_column *columns;
    size_t column_count;
    uint32_t preference;
    size_t rival_count;
    double ranks[2];
    gc_buffer clauses[2]; /* of the first and the last */
} cmd_answer;

void cmd_answer_condition(cmd_answer *answer, const char *format, ...) GC_PRINTF(2);
void cmd_answer_add(cmd_answer *answer, const cmd_wording *wording, const row_cell *cells);
void cmd_answer_finish(cmd_answer *answer, const cmd_wording *wording, size_t row_count);
void cmd_answer_free(cmd_answer *answer);
