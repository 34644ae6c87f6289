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
} Census;

/* A driver is a loop or function with so many orders that its own speed does not matter, while the
 * C compiler would take seconds or minutes to optimise it. */
enum { DRIVER_ORDERS = 200 };

Census *census_of(ImpStms stms);

/* With a count of 0 if there is none. */
Mention *census_mention(Census *census, Term variable);

/* The like for one statement, and for each of those inside it. It is made once, from the bottom up,
 * since a census at every level of a long `match` would take quadratic time. */
typedef struct Survey Survey;
typedef VEC(Survey *) Surveys;

struct Survey {
    ImpStm *stm;
    Surveys body, otherwise;
    int cost, orders;
    bool is_busy;
    bool names_a_parameter; /* that a piece cannot be given */
    bool breaks;            /* out of a loop around it */
    VEC(Mention) open; /* of vectors and addresses that others may mention; one may be repeated */
};

/* `whole` is of the routine. */
Surveys surveys_of(ImpStms stms, Census *whole);

/* Has only the open mentions. */
Census *census_of_surveys(Surveys surveys);

bool imp_is_loop(const ImpStm *stm);

/* In proportion to the time that the C compiler takes over them. */
int imp_cost(ImpStms stms);
