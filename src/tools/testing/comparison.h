/* Compares two files of timings, as `kenaz bench --json` and Futhark's own tool write them. */
#pragma once

#include "support/text.h"

typedef enum {
    RANK_BY_NAME,
    RANK_BY_REGRESSIONS,      /* how many are significant */
    RANK_BY_SIGNIFICANT_MEAN, /* the geometric mean of the speedups that are significant, */
    RANK_BY_MEAN,             /* or of all */
} BenchRanking;

typedef struct {
    BenchRanking ranking;
    bool best_first;
} BenchOrder;

/* Prints the speedup of each case from the first file to the second, and which cases only one of
 * them has or has timed. */
void bench_compare(const char *baseline, const char *candidate, BenchOrder order);
