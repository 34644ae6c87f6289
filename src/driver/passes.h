/* Running passes as a workspace's settings say. */
#pragma once

#include "backends/backend.h"
#include "driver/workspace.h"
#include "passes/debug/debug.h"

/* Whether they ask for remarks or times. */
bool passes_report(PassSettings settings);

/* Refuses the files that they name, if those will not do for this input. */
void passes_check_outputs(PassSettings settings, const char *input);

/* Describes the machine, and starts the clock and the log of remarks. Comes before the program is
 * loaded. A CPU's vectors have this many bytes, unless the settings say otherwise. */
void passes_begin(Workspace *workspace, Backend backend, int vector_bytes);

/* The pipeline that makes a program ready for the back end. */
Pipeline backend_pipeline(Backend backend);

/* The passes are whatever of `standard` is left to do for a program in its lore, and then
 * `extra`. */
Compilation passes_prepare(Workspace *workspace, const Program *program, Pipeline standard,
                           Pipeline extra);

/* Closes a row of --time-passes for work that follows the passes. */
void passes_time_phase(Workspace *workspace, const char *label);

/* Gives the results for each instruction set after the first, of which nothing is reported; or
 * none, if the settings name a width of vector. */
Clones passes_run_wider(Workspace *workspace, Compilation compilation);

/* Runs the compilation, and reports the remarks and the times. */
void passes_run(Workspace *workspace, Compilation compilation);
