/* The test runner finds the programs, and gives each to a copy of this process, several at a time.
 * That is `kenaz test --worker PROGRAM`, which holds one trial. */
#pragma once

#include "tools/testing/suite.h"

/* Prints the failures and a tally. `options` are for the workers. Progress is one line that
 * changes, if the output is a terminal and not `plain`. */
Status runner_run(const Suite *suite, Strings paths, Strings options, bool plain);
