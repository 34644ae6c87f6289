/* The derived table `ranges`: bounds on integers, read as signed, that follow from their
 * definitions and so hold wherever they are in scope. What holds only in some places is for the
 * prover (prove.h). Those of a vector hold in each of its lanes.
 *
 * Wrapping is accounted for. Three things are taken on trust: a divisor is not zero, a size is not
 * negative, and nothing counts or stores as many as 2^62 things. */
#pragma once

#include "ir/lore.h"
#include "ir/tables/sum.h"

extern const Table table_ranges;

typedef enum { SIDE_LOWER, SIDE_UPPER } Side;

typedef struct {
    Exact min, max;
} Interval;

/* An inclusive bound in older variables. It holds if `premise`, a value or unit, is not negative.
 */
typedef struct {
    Sum limit;
    Operand premise;
} Bound;

typedef struct {
    Interval interval;
    /* If `linear`, the value is `ideal` once wrapped. If `exact` too, it never does wrap. */
    bool linear, exact;
    Sum ideal;
    VEC(Bound) bounds[2]; /* by Side */
    Operands choices;     /* if there are any, the value is one of them */
} Range;

Interval prim_interval(Prim prim);

/* Of any integer variable, with a note or without. */
Range var_range(const Var *var);
Interval operand_interval(Operand operand);
Interval sum_interval(Sum sum);

/* Whether its interval lies within that of a type no wider, which is read with a sign or without.
 */
bool operand_is_within(Operand operand, Prim prim, Conversion how);

/* The operand's value, in the oldest variables that give it exactly. */
Sum operand_sum(Operand operand);
