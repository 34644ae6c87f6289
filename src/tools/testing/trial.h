/* Holds one program to its test blocks. It drives the compiler and the compiled program as a user
 * does, in processes of their own, so that nothing they do can disturb the verdict. */
#pragma once

#include "tools/testing/property.h"

typedef enum {
    TRIAL_COMPILED,
    TRIAL_EVALUATED,
    /* These run nothing: */
    TRIAL_CHECK,
    TRIAL_LOWER,
    TRIAL_COMPILE,
    TRIAL_STRUCTURE,
} TrialMode;

typedef struct {
    TrialMode mode;
    const char *oracle; /* for `auto output`: "c" or "evaluator" */
    int64_t seed;       /* for properties */
} TrialOptions;

/* These are exit statuses too. */
typedef enum { VERDICT_PASSED = 0, VERDICT_FAILED = 1, VERDICT_SKIPPED = 77 } Verdict;

/* Says on standard output what failed. */
Verdict trial_run(const Suite *suite, const char *path, TrialOptions options);
