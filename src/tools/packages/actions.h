/* What `kenaz pkg` does in the current directory: it keeps futhark.pkg, and fills lib/ from it. */
#pragma once

#include "tools/packages/repository.h"

/* `operands` are an action's name, such as "add" or "sync", and what that takes. */
void package_action_run(Repositories *store, Strings operands);
