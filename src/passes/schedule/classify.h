/* What the policies know of a nest: which of its counters are parallel and which are folded, and
 * along which of them what it reads is used again. It goes by accesses and not by syntax, so that
 * products, convolutions, distances and their gradients are one case. */
#pragma once

#include "ir/tables/access.h"
#include "passes/schedule/axis.h"

/* Perfectly nested maps, around folds or loops of numbers that are perfectly nested in turn. All
 * limits are known outside. */
typedef struct {
    const Accesses *accesses;
    Vars parallel; /* outermost first */
    const Body *point;
    Vars folded;        /* likewise; none if `point` has no such fold, or several */
    Operands totals;    /* their first values */
    const Body *term;   /* innermost of all */
    Stms loads;         /* of the term: those that move with a folded counter, if there is any */
    bool reduces;       /* the outermost fold is a nest, and so may be regrouped */
    const Stm *summand; /* what the innermost fold adds, if it is one sum that may be reordered */
} LoopNest;

/* Those that are more than plain, not counting fallbacks. A perfect nest has one at each level. */
Stms costly_stms(Stms stms);

/* Of a nest. Unless that is a map, it is the only parallel one. `around` are counters outside it
 * that will be asked about. */
LoopNest classify_nest(const Stm *stm, Vars around);

/* Whether it folds a term that is plain and short, for more than a few steps. */
bool nest_contracts(const LoopNest *nest);

/* The loads that move with a counter. */
Stms loads_along(const LoopNest *nest, const Var *counter);

/* Of some counters, those that none of the loads moves with. */
Vars counters_reusing(const LoopNest *nest, Stms loads, Vars counters);

/* Whether any of the loads reads neighbouring elements as the counter steps on. */
bool loads_run_along(const LoopNest *nest, Stms loads, const Var *counter);

/* A matrix product in all but name. What moves with the columns is the same along the rows, and the
 * reverse; both may move with the batch. */
typedef struct {
    Vars batch, rows, columns;
    Stms row_loads, column_loads;
} Contraction;

/* The last parallel counter is among the columns. */
bool find_contraction(const LoopNest *nest, Contraction *contraction);

/* The same with the rows for columns. */
Contraction contraction_transposed(Contraction contraction);

/* Whether a nest in the body of a map makes a contraction with it: the map's points are the rows.
 * The accesses are those of that body. */
bool nest_contracts_with(const Accesses *accesses, const Stm *stm, const Var *row);

/* How a map's rows go through such contractions: the last of these that holds for any. */
typedef enum {
    ROWS_PLAIN,
    ROWS_FOLDED,    /* its results are folded at once */
    ROWS_IN_LOOP,   /* it gives a row on each trip of a loop, as in an online fold */
    ROWS_IN_LAYERS, /* it gives a whole row, of any length, as a network's layers do */
} RowWork;

RowWork classify_rows(const Body *body, Var *row);

/* A parallel counter along which something lies that the last one reads at a distance; or null. */
Var *find_transposition(const LoopNest *nest);
