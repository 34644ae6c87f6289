/* What some statements of a host routine mention and do, for those who would move them. */
#pragma once

#include "backends/imp/imp.h"
#include "support/map.h"

typedef struct {
    Term variable;
    int count;
    bool is_declared, is_changed;
    bool is_array; /* an STM_ARRAY declares it, or it may point into such an array */
} Mention;

typedef struct {
    IdMap by_id;
    VEC(Mention *) mentions; /* in order of appearance */
    int cost;                /* as imp_cost gives it */
    int orders;              /* allocations outside nests, forks and launches */
    bool is_busy;            /* has a vector, or a loop that is not a driver */
    bool is_tied;            /* to its routine or its loop, by a parameter or a `break` */
} Census;

/* A driver is a loop or function with so many orders that its own speed does not matter, while the
 * C compiler would take seconds or minutes to optimise it. */
enum { DRIVER_ORDERS = 200 };

Census *census_of(ImpStms stms);

/* With a count of 0 if there is none. */
Mention *census_mention(Census *census, Term variable);

bool imp_is_loop(const ImpStm *stm);

/* In proportion to the time that the C compiler takes over them. */
int imp_cost(ImpStms stms);
