#include "tools/testing/statistics.h"

#include <math.h>

static double mean_of(Timings timings)
{
    double sum = 0;
    EACH (timing, timings)
        sum += (double)timing;
    return sum / timings.count;
}

Estimate timings_estimate(Timings timings)
{
    /* The 0.975 quantile of Student's t, by degrees of freedom. */
    static const double T[] = {0, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    int64_t batches = timings.count < COUNT_OF(T) ? timings.count : COUNT_OF(T);
    double mean = mean_of(timings), squares = 0;
    if (batches < 2)
        return (Estimate){mean, INFINITY};
    for (int64_t i = 0; i < batches; i++) {
        Timings batch =
            SLICE(timings, timings.count * i / batches, timings.count * (i + 1) / batches);
        squares += batch.count * pow(mean_of(batch) - mean, 2);
    }
    return (Estimate){mean, T[batches - 1] * sqrt(squares / (double)(batches - 1) / timings.count)};
}
