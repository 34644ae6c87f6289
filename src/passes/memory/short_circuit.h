/* Short-circuiting, or building in place: an array whose only use is to be copied into another, by
 * a `concat` or an `update`, is made right there instead.
 *
 *     let b @ B = map f x                  let c @ C = replicate n 0
 *     let c @ C = replicate n 0      =>    let b @ C + i = map f x
 *     let d @ C = update c[i:j] = b        let d @ C = update c[i:j] = b      copies nothing
 *
 * Its statement waits until that place is known. The parts of a `concat` that waits wait just as
 * long, so each is judged against the statement that ends the chain. That is legal if nothing that
 * it reads is consumed in between, and none of it lies where that statement writes (overlap.h). */
#pragma once

#include "ir/query.h"

/* The arrays whose statements may wait for their one use: fresh ones, and coercions of those. The
 * program carries the tables `aliases` and `ranges`. */
VarSet program_short_circuits(const Program *program);
