/* Nearby shapes that a library runs faster. */
#pragma once

#include "op/gemm/predict.h"

typedef enum { GC_SUGGEST_PADDED, GC_SUGGEST_TRIMMED, GC_SUGGEST_COUNT } gc_suggest_direction;

typedef struct {
    bool found;
    gc_gemm_shape shape;
    double time_us;
    double saved_share; /* of the given shape's time */
} gc_suggestion;

/* Rounds sizes by at most 5%, or to the next multiple of 16. A trimmed shape must save more than
 * the work that it drops. */
gc_suggestion gc_suggest(const gc_gemm_shape *given, const gc_roofline *roofline,
                         const gc_conditions *conditions, gc_suggest_direction direction);
