/* Sums of multiples of variables, over the mathematical integers: nothing here wraps. */
#pragma once

#include "ir/ir.h"

typedef __int128 Exact;

typedef struct {
    Var *var;
    int factor; /* never zero */
} Summand;

typedef struct {
    VEC(Summand) terms; /* by increasing id */
    Exact constant;
} Sum;

Sum sum_constant(Exact constant);

/* The operand as it stands, whatever defines it. */
Sum sum_atom(Operand operand);

Sum sum_plus(Sum sum, Exact constant);

/* a * p + b * q, or false if that is too long or too large to be worth keeping. */
bool sum_combine(Sum a, int64_t p, Sum b, int64_t q, Sum *result);
