/* Rooflines as a log-log plot. */
#pragma once

#include "command/sweep.h"
#include "roof/roofline.h"
#include "rows/plot.h"

typedef struct {
    const gc_gpu *gpu;
    const char *level_name;
    gc_roofline roofline;
} cmd_roof;

/* The user's kernel. */
typedef struct {
    const cmd_sweep *intensities; /* may be empty */
    double achieved_tflops;       /* or NAN */
} cmd_kernel;

gc_status cmd_plot_rooflines(const cmd_roof *roofs, size_t count, cmd_kernel kernel,
                             plot_figure *plot, gc_error *error);
