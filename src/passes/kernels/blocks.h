/* What a block of threads can do. */
#pragma once

#include "ir/query.h"

/* Whether the body can be that of a segblock. `known` holds the variables that the host has. */
bool block_can_run(const VarSet *known, const Body *body);
