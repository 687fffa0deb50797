/* GPUs' peaks and other figures as bars, with ratios to the first GPU's. */
#pragma once

#include "command/paths.h"

/* Adds a heading with a bar for each GPU's value, unless all are NAN. */
gc_status cmd_plot_values(cmd_call *call, cmd_gpus gpus, const char *heading, const double *values,
                          gc_error *error);
/* Each type's peak; for one GPU, on one scale. Refuses too many GPUs, so it comes first. */
gc_status cmd_plot_peaks(cmd_call *call, cmd_gpus gpus, const cmd_paths *paths, gc_error *error);
