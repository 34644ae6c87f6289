/* Program slicing: the part of a body that some of its values need, to be run apart from the rest
 * or a second time. */
#pragma once

#include "ir/ir.h"

/* Whether all that it does is to compute, check and read, a bounded number of times. */
bool stm_is_plain(const Stm *stm);
bool body_is_plain(const Body *body);

/* Whether it is a shortcut whose quick way only gives values that are at hand. */
bool stm_is_fallback(const Stm *stm);

/* The statements of a body that some of its variables depend on, in order. Returns whether they
 * can be run on their own, or twice: they only compute, check and read what the body leaves be. */
bool body_slice(const Body *body, Vars wanted, Stms *slice);

/* The statements, less those that may be dropped and that neither the rest nor the results use. */
Stms stms_without_dead(Stms stms, Operands results, bool (*may_drop)(const Stm *stm));

/* The body without the statements that define these variables. */
const Body *body_without(const Body *body, Vars given);
