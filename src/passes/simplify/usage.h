/* Usage: what a program does with each variable. It is found by demand from the entry points'
 * results, so dead code is never visited and dead cycles through loops stay dead. */
#pragma once

#include "ir/lore.h"
#include "support/map.h"

/* What is known of a live variable. The zeroed one promises nothing. */
typedef struct {
    bool sole;      /* it is used once */
    bool unclaimed; /* nothing that may alias it is consumed, or returned from its function */
    bool only_indexed;
    bool sizing; /* a size is computed from it */
} Use;

typedef struct {
    IdMap vars;
    StringMap functions;
    bool awaits_adjoints; /* reverse mode has yet to go through some of it */
} Usage;

const Usage *program_usage(const Program *program);

bool usage_needs(const Usage *usage, const Var *var);
bool usage_calls(const Usage *usage, const Function *function);

Use usage_of(const Usage *usage, const Var *var);

/* Whether the statement must stay in its arm of a branch, however cheap and total it is. Outside,
 * reverse mode would go back through it even where the arm is not taken. */
bool usage_confines(const Usage *usage, const Stm *stm);

/* The statement without its dead groups, fit only to be copied; or null if all of it is dead. */
const Stm *usage_prune(const Usage *usage, const Stm *stm);
