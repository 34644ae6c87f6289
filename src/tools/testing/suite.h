/* What `kenaz test`, `bench` and `autotune` share: which programs and cases to run, and how to
 * compile and start them. */
#pragma once

#include "tools/script/recipe.h"
#include "tools/testing/block.h"

typedef struct {
    ServerRecipe recipe;
    const char *runner;
    const char *tuning_extension, *cache_extension; /* or null */
    const char *only_entry, *only_dataset;          /* or null */
    Strings excluded;                               /* tags */
    int64_t timeout;                                /* in seconds; none unless positive */
    int64_t concurrency;
    /* Of those that measure: */
    const char *spec_file; /* or null */
    int64_t runs;          /* 0 if unset */
} Suite;

/* The files themselves, and the programs at any depth under the directories. */
Strings suite_programs(Strings paths);

TestSpec suite_spec(const Suite *suite, const char *program);

/* Whether a program or a case with these tags is left out. */
bool suite_excludes(const Suite *suite, Strings tags);

/* The cases that are left in. */
TestCases suite_cases(const Suite *suite, TestSpec spec);

/* Those of them that can be timed: they do not expect an error. */
TestCases suite_benchmarks(const Suite *suite, const char *program);

/* How many things to do at once. */
int suite_concurrency(const Suite *suite);

/* The path of the program's tuning file, if it has one that is to be used, or else null. */
const char *suite_tuning_file(const Suite *suite, const char *program);
