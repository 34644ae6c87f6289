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

/* ---- widen.c ---- */

/* The nest with a point in each lane. `lore` carries aliases. */
Version nest_widened(const Lore *lore, const Stm *stm, int lanes);

/* ---- cost.c ---- */

/* About how many cycles a point takes, if every size that is not known is `trips`. */
double nest_point_time(const Nest *nest, double trips);
