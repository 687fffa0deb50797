#pragma once

#include "rows/cell.h"
#include "spec/gpu.h"

/* A primitive as `show` gives it. */
row_cell cmd_field_cell(const gc_gpu *gpu, gc_field field);
