/* What a series of timings says. */
#pragma once

#include "support/vec.h"

#include <stdint.h>

typedef VEC(int64_t) Timings;

/* The mean, and the half-width of its 95% confidence interval, which one timing leaves infinite. */
typedef struct {
    double mean, margin;
} Estimate;

/* Neighbouring runs share the machine's moods, and so are not independent. The interval is
 * therefore Student's for the means of up to ten consecutive batches. */
Estimate timings_estimate(Timings timings);
