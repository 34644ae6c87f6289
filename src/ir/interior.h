/* The interior of a nest: a box of its points at which the body has a quicker form.
 *
 *     let inside: bool = interior [i, j] take 1i64 from [0i64, 1i64] to [n, last]
 *     let x: f32 = branch inside case true { ... } case _ { ... } #[shortcut]
 *
 * Since it only selects a shortcut, false is always a correct answer. */
#pragma once

#include "ir/nest.h"

/* Whether lower <= index < upper in each dimension, for `count` neighbours along the last. No bound
 * is negative. */
typedef struct {
    Operands indices;
    Operand count;
    Operands lower, upper;
} InteriorBox;

extern const OpInfo op_interior;

/* A nest's body as it is within its interior, and as it is anywhere. Neither has the test. */
typedef struct {
    const InteriorBox *box; /* null if the nest has none over its own counters */
    const Body *inside, *edge;
} InteriorSplit;

InteriorSplit nest_interior(const Nest *nest);
