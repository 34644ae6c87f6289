/* The elementary functions: one text for the constant folder, the evaluator, every device and every
 * width of vector, so that all give the same bits. Each is made of operations that IEEE 754 rounds
 * once, and its result is one of the two floats nearest to the true value.
 *
 * This is a template. Include it after scalar.h with KZ_REAL_BITS as 32 or 64 and KZ_VECTOR_BYTES
 * as 0, and it defines kz_exp_f32 and so on. Include it again after vector.h with the bytes of a
 * vector, and it defines kz_exp_v64_f32 and so on. Generated code gets only the functions that it
 * needs, which backends/c/elementary.c finds by their layout. */
/* clang-format off */
#include "generic.h"
#include "coefficients.h"
#include "scaling.h"
#include "wide.h"
#include "exponential.h"
#include "logarithm.h"
#include "power.h"
#include "circular.h"
#include "arc.h"
/* clang-format on */

#undef KZ_REAL_BITS
#undef KZ_VECTOR_BYTES
#undef KZ_LANE_BYTES
#undef KZ_HAS_SCALING
#undef BY_FORMAT
#undef F
#undef SCALAR
#undef BASIC
#undef Number
#undef Real
#undef Bits
#undef Mask
#undef Wide
#undef LANES
#undef LANE
#undef ALL
#undef ANY
#undef NOT
#undef CHOOSE
#undef FRACTION_BITS
#undef ROUNDER
#undef TINY
#undef SIGN_BIT
