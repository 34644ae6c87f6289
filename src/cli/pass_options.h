/* The options by which every command that runs passes controls and watches them. */
#pragma once

#include "backends/backend.h"
#include "passes/debug/debug.h"
#include "runtime/options.h"

extern const KzOption PASS_OPTIONS[];

/* Whether they ask for remarks or times. */
bool pass_options_report(void);

/* Loads the program, and sets up a compilation of it as the options say. The passes are whatever
 * of `standard` is left to do for a program in its lore, and then `extra`. */
Compilation passes_prepare(const char *path, Strings entry_points, Pipeline standard,
                           Pipeline extra);

/* Closes a row of --time-passes for work that follows the passes. */
void passes_time_phase(const char *label);

/* Gives the results for each instruction set after the first, of which nothing is reported; or
 * none, if the options name a width of vector. */
Clones passes_run_wider(Compilation compilation);

/* Runs the compilation, and prints the remarks and the times. */
void passes_run(Compilation compilation);
