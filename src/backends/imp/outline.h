/* Outlining: moves loops out of a large host routine into pieces, which can be compiled apart. */
#pragma once

#include "backends/imp/imp.h"

/* Changes a routine that has the frame of routine.c. Gives its new
 * pieces, each after its own. If the routine `runs_once` in a call of an entry point, every loop
 * goes that can, and it is cold if none is left. */
Routines routine_outline(Routine *routine, bool runs_once);

/* In proportion to the time that the C compiler takes over them. */
int imp_cost(ImpStms stms);
