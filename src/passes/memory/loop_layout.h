/* The layouts of the arrays that go round a loop.
 *
 * They are row-major as a rule, so that the body is compiled for that layout; what the body gives
 * in another is copied. That is in proportion if the trip has made the array anyway. It is not if
 * the trip only takes a view, so then the strides go round the loop too:
 *
 *     loop (xs @ r + o) { yield (reverse xs) }   =>   loop (r, o, s, xs @ r + o by [s]) {
 *                                                         yield (r, o + (n - 1) * s, -s, ...) } */
#pragma once

#include "ir/copy.h"

/* For each parameter, whether it needs strides. The copier maps what is outside the loop to arrays
 * that have their places. */
Bools loop_strided_params(const Loop *loop, Copier *copier);
