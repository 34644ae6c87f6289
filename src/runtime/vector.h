/* What generated code computes in lanes with: the vector extensions of gcc and clang, and macros
 * for what those lack. Each macro is right for any processor, and uses an instruction of x86 or
 * NEON if the C compiler's flags allow one. They are macros because a function's convention would
 * depend on those flags.
 *
 * In their parameters B is the bytes of a vector, W those of a lane, and V its type. A mask is a
 * vector of integers that are 0 or all ones, with lanes as wide as those it goes with. Arguments
 * may be evaluated more than once. One named `plainly` is the same result by other means. */
#ifndef KZ_VECTOR_H
#define KZ_VECTOR_H

#include "race.h"

/* to[i * to_stride + j] = from[j * from_stride + i], for elements of 1, 2, 4 or 8 bytes. */
KZ_API void kz_transpose(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                         int64_t rows, int64_t columns, int bytes);

/* clang-format off */
#include "vector/sets.h"
#include "vector/moves.h"
#include "vector/integers.h"
#include "vector/reals.h"
/* clang-format on */

#endif
