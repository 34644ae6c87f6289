/* What a block of threads can do, and which rows it should keep at hand. */
#pragma once

#include "ir/nest.h"
#include "ir/query.h"

/* Whether the body can be that of a segblock. `known` holds the variables that the host has. */
bool block_can_run(const VarSet *known, const Body *body);

/* Whether the load is a[i, _], if the kernel has the one counter i; and likewise with more. */
bool block_reads_own_row(const Nest *kernel, const Stm *load);

/* The arrays from outside of which a segblock's points read their rows more than once. */
Vars block_reread_arrays(const Stm *kernel);

/* The row at these indices, copied by a map that a block can share. */
Operand emit_row_copy(Builder *builder, Operand array, Operands point);
