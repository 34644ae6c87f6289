/* Vectorising: gives nests a step, so that each run of a body does a vector's worth of points. The
 * parts of the pass share what is declared here. They work in the lore aliases(kernels), on nests
 * whose free variables stand for themselves. */
#pragma once

#include "ir/nest.h"
#include "ir/query.h"
#include "ir/vector.h"

/* Another form of a nest, and a test that tells when it is worth running. */
typedef struct {
    const char *refusal; /* why there is none, in the user's terms; or null */
    Nest nest;
    Stms test;
    Operand suits;
} Version;

/* ---- division.c ---- */

/* A division of integers, one of which is a vector, by other means. The builder has `ranges`. */
Operand emit_division_in_lanes(Builder *builder, const Apply *division);

/* ---- narrow.c ---- */

/* For vectors of integers, their low bits as narrower ones. A zeroed table is empty. */
typedef IdMap LowBits;

/* Emits and records those of a new statement's result, if they are as cheap to come by. */
void low_bits_add(LowBits *table, Builder *builder, const Stm *stm);

/* Emits a narrower form of a new statement with a vector for its result; or gives unit. */
Operand emit_narrowly(LowBits *table, Builder *builder, const Stm *stm);

/* ---- refine.c ---- */

/* A nest that has just been given a step, in the place of `stm`, with cheaper vector arithmetic. */
Nest nest_refined(const Lore *lore, const Stm *stm, Nest nest);

/* ---- widen.c ---- */

/* The nest with a point in each lane. `lore` carries aliases. */
Version nest_widened(const Lore *lore, const Stm *stm, int lanes);

/* ---- cost.c ---- */

/* About how many cycles a point takes, if every size that is not known is `trips`. */
double nest_point_time(const Nest *nest, double trips);
