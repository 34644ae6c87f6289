/* Keeps elementary functions from being expanded where that gains nothing. */
#pragma once

#include "backends/imp/imp.h"

/* Changes a host routine, and gives the pieces that it now calls. */
Routines routine_call_out(Routine *routine, bool runs_once);
