/* Outlining: moves loops out of a large host routine into pieces, which can be compiled apart. */
#pragma once

#include "backends/imp/imp.h"

/* Changes a routine that has the frame of routine.c, and may make it cold. Gives its new pieces,
 * each after its own. A routine `runs_once` if it is an entry point or computes the constants. */
Routines routine_outline(Routine *routine, bool runs_once);

/* For statements that are about to become a routine: works out before them where each row with a
 * constant index begins. Routines that differ only in such rows are then equal, as are those for
 * the layers of a network whose weights are one array. */
void imp_hoist_row_starts(Imp *outside, ImpStms stms);
