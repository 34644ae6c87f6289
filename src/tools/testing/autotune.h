/* The tuner looks for the thresholds and tile sizes under which a program's cases run
 * fastest.
 *
 * A run logs each size that it compares with a threshold. So one measurement stands for all the
 * settings under which those comparisons come out the same, and few runs cover a large search. A
 * nest's versions hang on two thresholds that are compared one after the other, and so the search
 * moves neighbours together. A run logs the tile sizes that it takes, too, and each is tried at
 * a few multiples of its default. */
#pragma once

#include "tools/testing/suite.h"

/* Writes what it finds to the program's tuning file. A case has a minute unless the suite says. */
void autotune_program(Suite suite, const char *path);
