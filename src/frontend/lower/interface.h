/* How entry points and their values look from outside. Module types hide nothing there. */
#pragma once

#include "frontend/lower/lower.h"

Interface interface_of(const AstLowering *l, const char *name, Ty *ty, const Ownership *ownership);

/* All of an entry point but its parameters and result. */
Entry entry_heading(const Definition *definition);
