/* Integer division without a divide instruction, for numbers and vectors alike. */
#pragma once

#include "ir/build.h"

/* `div`, `mod`, `quot`, `rem`, `udiv` or `umod`, on integers. */
bool apply_divides_integers(const Apply *apply);
bool division_gives_remainder(ScalarOp op);
bool division_is_unsigned(ScalarOp op);

/* The operation, or its unsigned twin if `ranges` shows that neither operand is negative. */
ScalarOp division_simplest(ScalarOp op, Operand dividend, Operand divisor);

/* The divisor is a number. What depends on it alone, at most one division, can be hoisted. An
 * unsigned divisor of zero acts as one that is too large for the type. */
Operand emit_division_by_multiplying(Builder *builder, ScalarOp op, Operand dividend,
                                     Operand divisor);
