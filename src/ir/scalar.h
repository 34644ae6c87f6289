/* Primitive types, their constants, and the operations on them. Integers carry no sign: the
 * operation does. What each operation computes is defined once, in runtime/scalar.h. */
#pragma once

#include "support/vec.h"

#include <stdint.h>

typedef enum {
    PRIM_UNIT,
    PRIM_BOOL,
    PRIM_I8,
    PRIM_I16,
    PRIM_I32,
    PRIM_I64,
    PRIM_F16,
    PRIM_F32,
    PRIM_F64,
} Prim;

/* Indexed by Prim, and ended by a null, as are the other tables of names. */
extern const char *const PRIM_NAMES[];

int prim_bytes(Prim prim);
bool prim_is_integer(Prim prim);
bool prim_is_float(Prim prim);

/* Two constants are the same exactly when `prim` and `integer` are. */
typedef struct {
    Prim prim;
    union {
        int64_t integer; /* sign-extended; 0 or 1 for a bool */
        float single;    /* f16 and f32 */
        double real;
    };
} Scalar;

typedef VEC(Scalar) Scalars;

/* The nearest constant of any type; integers wrap. */
Scalar scalar_of_integer(Prim prim, int64_t value);
Scalar scalar_of_real(Prim prim, double value);
double scalar_real(Scalar scalar);
bool scalar_equal(Scalar a, Scalar b);

/* Between a constant and the prim_bytes that hold it in an array. */
Scalar scalar_load(Prim prim, const void *address);
void scalar_store(Scalar scalar, void *address);

/* X(NAME, name, arity, domain, traits). All arguments have one type, which lies in the domain and
 * is the result's too, except that a test gives a bool and select takes one first. `div` and
 * `mod` of integers round down, `quot` and `rem` towards zero. A `u` marks the unsigned twin.
 * In `mulz` and `divz` zero beats infinity and NaN; no back end sees those (passes/ad/zeros.c).
 * `mad` is `fma` on a machine that has one, and otherwise rounds twice. A `summand` is a product
 * that a sum may take unrounded (passes/multiply_add.c). */
#define SCALAR_OPS(X)                                           \
    X(ADD, add, 2, NUMERIC, TRAIT_COMMUTES)                     \
    X(SUB, sub, 2, NUMERIC, 0)                                  \
    X(MUL, mul, 2, NUMERIC, TRAIT_COMMUTES)                     \
    X(DIV, div, 2, NUMERIC, TRAIT_COSTLY)                       \
    X(MOD, mod, 2, NUMERIC, TRAIT_COSTLY)                       \
    X(POW, pow, 2, NUMERIC, TRAIT_ELEMENTARY)                   \
    X(MIN, min, 2, NUMERIC, TRAIT_COMMUTES | TRAIT_TAME)        \
    X(MAX, max, 2, NUMERIC, TRAIT_COMMUTES | TRAIT_TAME)        \
    X(NEG, neg, 1, NUMERIC, TRAIT_TAME)                         \
    X(ABS, abs, 1, NUMERIC, TRAIT_TAME)                         \
    X(SIGN, sign, 1, NUMERIC, TRAIT_TAME)                       \
    X(UDIV, udiv, 2, INTEGER, TRAIT_COSTLY)                     \
    X(UMOD, umod, 2, INTEGER, TRAIT_COSTLY)                     \
    X(QUOT, quot, 2, INTEGER, TRAIT_COSTLY)                     \
    X(REM, rem, 2, INTEGER, TRAIT_COSTLY)                       \
    X(UMIN, umin, 2, INTEGER, TRAIT_COMMUTES)                   \
    X(UMAX, umax, 2, INTEGER, TRAIT_COMMUTES)                   \
    X(MULHI, mulhi, 2, INTEGER, TRAIT_COMMUTES)                 \
    X(UMULHI, umulhi, 2, INTEGER, TRAIT_COMMUTES)               \
    X(SHL, shl, 2, INTEGER, 0)                                  \
    X(ASHR, ashr, 2, INTEGER, 0)                                \
    X(LSHR, lshr, 2, INTEGER, 0)                                \
    X(POPC, popc, 1, INTEGER, 0)                                \
    X(CLZ, clz, 1, INTEGER, 0)                                  \
    X(CTZ, ctz, 1, INTEGER, 0)                                  \
    X(AND, and, 2, LOGICAL, TRAIT_COMMUTES)                     \
    X(OR, or, 2, LOGICAL, TRAIT_COMMUTES)                       \
    X(XOR, xor, 2, LOGICAL, TRAIT_COMMUTES)                     \
    X(NOT, not, 1, LOGICAL, 0)                                  \
    X(EQ, eq, 2, ANY, TRAIT_TEST | TRAIT_COMMUTES)              \
    X(LT, lt, 2, ANY, TRAIT_TEST)                               \
    X(LE, le, 2, ANY, TRAIT_TEST)                               \
    X(ULT, ult, 2, INTEGER, TRAIT_TEST)                         \
    X(ULE, ule, 2, INTEGER, TRAIT_TEST)                         \
    X(SELECT, select, CHOICE, ANY, TRAIT_TAME)                  \
    X(FLOOR, floor, 1, FLOAT, TRAIT_TAME)                       \
    X(CEIL, ceil, 1, FLOAT, TRAIT_TAME)                         \
    X(TRUNC, trunc, 1, FLOAT, TRAIT_TAME)                       \
    X(ROUND, round, 1, FLOAT, TRAIT_TAME)                       \
    X(COPYSIGN, copysign, 2, FLOAT, TRAIT_TAME)                 \
    X(FMA, fma, 3, FLOAT, TRAIT_OWN_F16)                        \
    X(MAD, mad, 3, FLOAT, 0)                                    \
    X(SUMMAND, summand, 2, FLOAT, TRAIT_COMMUTES)               \
    X(MULZ, mulz, 2, FLOAT, TRAIT_COMMUTES)                     \
    X(DIVZ, divz, 2, FLOAT, TRAIT_COSTLY)                       \
    X(SQRT, sqrt, 1, FLOAT, TRAIT_COSTLY)                       \
    X(CBRT, cbrt, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(EXP, exp, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(LOG, log, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(LOG2, log2, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(LOG10, log10, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(LOG1P, log1p, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(SIN, sin, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(COS, cos, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(TAN, tan, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(SINPI, sinpi, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(COSPI, cospi, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(TANPI, tanpi, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(ASIN, asin, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(ACOS, acos, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(ATAN, atan, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(SINH, sinh, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(COSH, cosh, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(TANH, tanh, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(ASINH, asinh, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(ACOSH, acosh, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(ATANH, atanh, 1, FLOAT, TRAIT_ELEMENTARY)                 \
    X(TGAMMA, tgamma, 1, FLOAT, TRAIT_COSTLY)                   \
    X(LGAMMA, lgamma, 1, FLOAT, TRAIT_COSTLY)                   \
    X(ERF, erf, 1, FLOAT, TRAIT_ELEMENTARY)                     \
    X(ERFC, erfc, 1, FLOAT, TRAIT_ELEMENTARY)                   \
    X(ATAN2, atan2, 2, FLOAT, TRAIT_ELEMENTARY)                 \
    X(HYPOT, hypot, 2, FLOAT, TRAIT_ELEMENTARY)                 \
    X(LDEXP, ldexp, 2, FLOAT, TRAIT_COSTLY)                     \
    X(APPROX_DIV, approx_div, 2, SINGLE, TRAIT_APPROXIMATE)     \
    X(APPROX_SQRT, approx_sqrt, 1, SINGLE, TRAIT_APPROXIMATE)   \
    X(APPROX_RSQRT, approx_rsqrt, 1, SINGLE, TRAIT_APPROXIMATE) \
    X(APPROX_EXP, approx_exp, 1, SINGLE, TRAIT_APPROXIMATE)     \
    X(APPROX_LOG, approx_log, 1, SINGLE, TRAIT_APPROXIMATE)     \
    X(NEXTAFTER, nextafter, 2, FLOAT, TRAIT_COSTLY | TRAIT_OWN_F16)

#define SCALAR_OP_ENUMERATOR(NAME, ...) SCALAR_##NAME,
typedef enum { SCALAR_OPS(SCALAR_OP_ENUMERATOR) } ScalarOp;

typedef enum {
    TRAIT_COMMUTES = 1,
    TRAIT_TEST = 2,
    TRAIT_COSTLY = 4,                      /* not worth computing twice, or on the off chance */
    TRAIT_ELEMENTARY = 8 | TRAIT_COSTLY,   /* on floats, a function of runtime/elementary/ */
    TRAIT_OWN_F16 = 16,                    /* on f16 it is more than that on f32, rounded */
    TRAIT_APPROXIMATE = 32 | TRAIT_COSTLY, /* only a kernel has it (passes/approximate.c) */
    TRAIT_TAME = 64, /* it only passes NaNs and infinities on, and makes none */
} ScalarTrait;

extern const char *const SCALAR_OP_NAMES[];

int scalar_op_arity(ScalarOp op);
bool scalar_op_has(ScalarOp op, ScalarTrait trait);
bool scalar_op_accepts(ScalarOp op, Prim prim);
bool scalar_op_is_elementary(ScalarOp op, Prim prim);

/* What an approximate operation stands for, if that is one operation; else the operation itself. */
ScalarOp scalar_op_exact(ScalarOp op);

/* Whether swapping the arguments keeps every bit. Of two zeros, `min` and `max` give the second. */
bool scalar_op_swaps(ScalarOp op, Prim prim);

/* Whether some constant leaves every other operand exactly as it is, and which. */
bool scalar_op_identity(ScalarOp op, Prim prim, Scalar *identity);
Scalar scalar_apply(ScalarOp op, const Scalar *arguments);

/* How a conversion reads the integer on either side of it, or that it keeps the bits. Whatever is
 * not zero converts to true. */
typedef enum { CONVERT_SIGNED, CONVERT_UNSIGNED, CONVERT_BITS } Conversion;

extern const char *const CONVERSION_NAMES[];

Scalar scalar_convert(Conversion how, Prim to, Scalar scalar);
