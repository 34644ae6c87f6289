/* Times programs on the cases of their test blocks. All are compiled first, so that nothing else
 * runs while one is timed. */
#pragma once

#include "tools/testing/suite.h"

typedef struct {
    const Suite *suite;
    const char *json_path; /* or null */
    Strings ignored_patterns;
    bool profiling, skip_convergence;
    int64_t convergence_seconds;
} BenchOptions;

/* Prints each case's time, or why it failed. */
Status bench_run(const BenchOptions *options, Strings paths);
