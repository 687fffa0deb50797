/* A row of a calibration file. */
#pragma once

#include "op/calibration.h"

typedef struct {
    const char *gpu;           /* that was timed; "" if several were */
    const char *architectures; /* "" if the constant is for that GPU alone */
    gc_timing timing;
    bool is_version1;
    size_t constant;
    double value;
    int32_t file; /* 0 for a built-in one */
} gc_calibration_entry;
