/* Filling shared memory while a block works on something else. A `tile` (tile.h) with
 * ATTRIBUTE_ASYNC waits for no other thread, and its writes may land late. So it stands between two
 * `await`s of its arrays:
 *
 *     let free = await panel                       all have read what was there
 *     let filling = tile into (open free) { ... transfer ... } #[async]
 *     let full = await (close filling)             all that was written is there */
#pragma once

#include "ir/build.h"

/* In such a tile: copies from 1 to `run` neighbours along a dimension of an array outside the
 * kernel, to neighbours along the accumulator's last. Those begin at a multiple of `run`, as do its
 * rows. If the array is unit, it writes a whole run of zeros. */
typedef struct {
    Operand accumulator;
    Operands to;
    Operand array;
    Operands from;
    int dimension;
    Operand count;
    int run;
} Transfer;

/* Consumes the arrays, and gives their successors. */
Operands emit_await(Builder *builder, Operands arrays);

extern const OpInfo op_transfer, op_await;
