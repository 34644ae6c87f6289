/* The derivative of a product in one factor is the product of the others. To divide that factor
 * out again, the whole must neither overflow nor underflow, and must not be zero. So each factor,
 * and each product of some, is three numbers:
 *
 *     significand * 2 ** exponent * 0 ** zeros,  where 1 <= |significand| < 2 */
#include "passes/ad/reverse.h"

#include <math.h>

/* A seeded product also has its value, if that is a normal number, and otherwise zero. */
enum { SIGNIFICAND, EXPONENT, ZEROS, VALUE };

/* The exponent that stands for an infinity. */
enum { INFINITE = 1 << 30 };

static Operand emit_count(Builder *b, Operand truth)
{
    return emit_convert(b, CONVERT_UNSIGNED, PRIM_I64, truth);
}

/* As frexp, but in operations that every back end has in vectors. NaN is its own significand. */
Operands emit_factor(Builder *b, Operand x)
{
    FloatFormat format = float_format(operand_prim(x));
    Operand zero = emit_binary(b, SCALAR_EQ, x, constant_like(x, 0));
    x = emit_select(b, zero, constant_like(x, 1), x);
    Operand size = emit_unary(b, SCALAR_ABS, x);
    Operand subnormal =
        emit_binary(b, SCALAR_LT, size, constant_like(x, ldexp(1, 1 - format.bias)));
    Operand boost = emit_select(b, subnormal, constant_like(x, ldexp(1, format.fraction_bits)),
                                constant_like(x, 1));
    Operand bits =
        emit_convert(b, CONVERT_BITS, format.bits, emit_binary(b, SCALAR_MUL, size, boost));

    Operand width = operand_integer(format.bits, format.fraction_bits);
    Operand exponent =
        emit_convert(b, CONVERT_SIGNED, PRIM_I64, emit_binary(b, SCALAR_LSHR, bits, width));
    Operand bias = emit_select(b, subnormal, operand_size(format.bias + format.fraction_bits),
                               operand_size(format.bias));
    exponent = emit_binary(b, SCALAR_SUB, exponent, bias);
    exponent = emit_select(b, emit_binary(b, SCALAR_EQ, size, constant_like(x, INFINITY)),
                           operand_size(INFINITE), exponent);

    int64_t unit = INT64_C(1) << format.fraction_bits;
    bits = emit_binary(b, SCALAR_AND, bits, operand_integer(format.bits, unit - 1));
    bits = emit_binary(b, SCALAR_OR, bits, operand_integer(format.bits, unit * format.bias));
    Operand significand = emit_convert(b, CONVERT_BITS, operand_prim(x), bits);
    significand = emit_binary(b, SCALAR_COPYSIGN, significand, x);
    significand = emit_select(b, emit_binary(b, SCALAR_EQ, x, x), significand, x);
    return LIST(Operands, significand, exponent, emit_count(b, zero));
}

Fold fold_of_factors(Builder *b, Operand neutral)
{
    Fold fold = {.neutral = emit_factor(b, neutral), .commutative = true};
    fold.op.params = vars_like(CONCAT(fold.neutral, fold.neutral));
    const Operand *x = operands_of(fold.op.params).at, *y = x + fold.neutral.count;
    Stms outer = body_open(b);
    Operand product = emit_binary(b, SCALAR_MUL, x[SIGNIFICAND], y[SIGNIFICAND]);
    Operand carries =
        emit_binary(b, SCALAR_LE, constant_like(product, 2), emit_unary(b, SCALAR_ABS, product));
    /* Nobody can foresee a carry, so it is not selected on. */
    Operand carry = emit_convert(b, CONVERT_UNSIGNED, operand_prim(product), carries);
    Operand scale = emit_binary(b, SCALAR_MUL, carry, constant_like(carry, -0.5));
    scale = emit_plus(b, scale, constant_like(carry, 1));
    Operands results = LIST(Operands, emit_binary(b, SCALAR_MUL, product, scale));
    Operand exponent = emit_plus(b, x[EXPONENT], y[EXPONENT]);
    PUSH(results, emit_plus(b, exponent, emit_count(b, carries)));
    PUSH(results, emit_plus(b, x[ZEROS], y[ZEROS]));
    fold.op.body = body_close(b, outer, results);
    return fold;
}

/* x * 2 ** exponent, for an x near 1. Two normal powers reach from zero to infinity. */
static Operand emit_scaled(Builder *b, Operand x, Operand exponent)
{
    FloatFormat format = float_format(operand_prim(x));
    Operand reach = operand_size(2 * (int64_t)(format.bias - 1));
    exponent = emit_binary(b, SCALAR_MIN, exponent, reach);
    exponent = emit_binary(b, SCALAR_MAX, exponent, emit_unary(b, SCALAR_NEG, reach));
    exponent = emit_convert(b, CONVERT_SIGNED, format.bits, exponent);
    Operand half = emit_binary(b, SCALAR_ASHR, exponent, operand_integer(format.bits, 1));
    EACH (part, LIST(Operands, half, emit_binary(b, SCALAR_SUB, exponent, half))) {
        Operand bits = emit_plus(b, part, operand_integer(format.bits, format.bias));
        bits = emit_binary(b, SCALAR_SHL, bits, operand_integer(format.bits, format.fraction_bits));
        x = emit_binary(b, SCALAR_MUL, x, emit_convert(b, CONVERT_BITS, operand_prim(x), bits));
    }
    return x;
}

Operands emit_seeded_product(Builder *b, Operands product, Operand seed)
{
    Lambda times = fold_of_factors(b, constant_like(seed, 1)).op;
    Operands seeded = emit_apply(b, times, CONCAT(product, emit_factor(b, seed)));
    Operand value = emit_scaled(b, seeded.at[SIGNIFICAND], seeded.at[EXPONENT]);
    Operand plain = emit_binary(b, SCALAR_EQ, seeded.at[ZEROS], operand_size(0));
    plain = emit_binary(b, SCALAR_AND, plain, emit_is_normal(b, value));
    return CONCAT(seeded, LIST(Operands, emit_select(b, plain, value, constant_like(value, 0))));
}

Operand emit_cofactor(Builder *b, Operands seeded, Operand x)
{
    const Operand *whole = seeded.at;
    Operand zero = constant_like(x, 0);
    Operand usual = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, whole[VALUE], zero));
    Stms outer = body_open(b);
    RuleCheck check = rule_check_open_named(b, "a product");
    Operand quotient = rule_check_close(b, check, emit_binary(b, SCALAR_DIV, whole[VALUE], x));
    const Body *quick = body_close(b, outer, LIST(Operands, quotient));

    outer = body_open(b);
    check = rule_check_open_named(b, "a product");
    const Operand *own = emit_factor(b, x).at;
    Operand share = emit_binary(b, SCALAR_DIV, whole[SIGNIFICAND], own[SIGNIFICAND]);
    Operand exponent = emit_binary(b, SCALAR_SUB, whole[EXPONENT], own[EXPONENT]);
    share = emit_scaled(b, share, exponent);
    if (check.subject) /* another factor may have been infinite already */
        check.applies = emit_binary(b, SCALAR_LT, exponent, operand_size(INFINITE / 2));
    share = emit_select(b, emit_binary(b, SCALAR_EQ, whole[ZEROS], own[ZEROS]), share, zero);
    share = rule_check_close(b, check, share);
    return emit_if(b, usual, quick, body_close(b, outer, LIST(Operands, share))).at[0];
}
