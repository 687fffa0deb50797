#include "op/error_tally.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stddef.h>

/* Bins are even in log(1 + error), so each is a quarter of a percent wider than the last. */
static const double bins_per_log = 400;

double gc_error_tally_add(gc_error_tally *tally, double predicted_us, double measured_us)
{
    const double error_pct = 100 * (predicted_us / measured_us - 1);
    if (isnan(error_pct))
        return NAN;
    tally->mean_pct += (fabs(error_pct) - tally->mean_pct) / (double)++tally->count;
    tally->bins[(size_t)fmin(bins_per_log * log1p(fabs(error_pct)), GC_ERROR_BINS - 1)]++;
    if (tally->count <= GC_MOST_EXACT_ERRORS)
        gc_buffer_add(&tally->errors, &(double){fabs(error_pct)}, sizeof(double));
    return error_pct;
}

static double error_of_rank(const gc_error_tally *tally, int64_t rank)
{
    size_t bin = 0;
    for (int64_t seen = tally->bins[0]; seen <= rank; seen += tally->bins[bin])
        bin++;
    return expm1(((double)bin + 0.5) / bins_per_log);
}

bool gc_error_tally_is_exact(const gc_error_tally *tally)
{
    return (int64_t)GC_ITEM_COUNT(tally->errors, double) == tally->count;
}

double gc_error_tally_median_pct(gc_error_tally *tally)
{
    if (gc_error_tally_is_exact(tally))
        return gsl_stats_median(GC_ITEMS(tally->errors, double), 1, (size_t)tally->count);
    return (error_of_rank(tally, (tally->count - 1) / 2) + error_of_rank(tally, tally->count / 2)) /
           2;
}

void gc_error_tally_free(gc_error_tally *tally)
{
    gc_buffer_free(&tally->errors);
}
