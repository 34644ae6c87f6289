/* Live groups: the parts of a compound statement that live or die together. One result of a loop,
 * say, goes with its parameter, its initial value and what the body gives for it. */
#pragma once

#include "ir/lore.h"

typedef struct {
    Vars binders; /* the first stands for the group */
    Operands operands;
    bool passes_storage; /* the binders may alias the operands */
    Var *accumulator;    /* what a nest's body calls the value: while it lives, so does the group */
} LiveGroup;

typedef struct {
    VEC(LiveGroup) each;
    Operands shared; /* needed as long as any group is; counters are among them */
} LiveGroups;

/* False for a statement that can only be kept or dropped whole. */
bool stm_live_groups(const Stm *stm, LiveGroups *groups);

/* The statement with only the groups whose first binder passes the test. It binds the same
 * variables as the original, and so is fit only to be copied. */
const Stm *stm_narrow(const Stm *stm, bool (*keeps)(const Var *, const void *),
                      const void *context);
