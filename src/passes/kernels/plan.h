/* Plans for distribution: what becomes of each statement in the body of some maps.
 *
 * A variable is "varying" if it may differ between the maps' points, and "regular" if its shape
 * does not, so that its values at all points fit in one array. An array is "ragged" if only its
 * length varies, and then they fit end to end. */
#pragma once

#include "passes/kernels/extract.h"

typedef enum {
    ROLE_INVARIANT,  /* runs once, on the host */
    ROLE_CHEAP,      /* is repeated by every kernel that needs it */
    ROLE_SEQUENTIAL, /* shares a kernel with its sequential neighbours */
    ROLE_PARALLEL,   /* has the maps moved into it: a nest, loop or branch, or the making, opening
                      * or closing of an accumulator's array */
} Role;

typedef struct {
    const Body *body;
    VEC(Role) roles;
    IdMap last_use;       /* the position of a variable's last user; past the end for a result */
    bool has_parallelism; /* some more parallelism */
    bool perfect;    /* one map and what is cheap or invariant, so distributing costs nothing */
    bool has_ragged; /* a nest whose width varies */
    bool hoists;     /* something invariant, which must not run if there are no points */
} Plan;

/* `varying` holds the varying free variables, and gains those of the body. */
Plan plan_body(const Extractor *extractor, IdMap *varying, const Body *body);

/* Whether a statement from this position on, or a result, needs the variable. */
bool plan_needs(const Plan *plan, const Var *var, int position);

bool operand_varies(const IdMap *varying, Operand operand);
void vars_vary(IdMap *varying, Vars vars);
