/* The divisions in lanes for which no processor has an instruction: `%` of floats, and of integers
 *
 *     by a number    a multiplication (passes/division.h), in the narrowest lanes that hold it
 *     by a vector    a division of floats, which is exact while they have bits to spare
 *
 * Tests come first where they save much: most i64s are small, and most divisors positive. */
#include "passes/division.h"

#include "ir/tables/ranges.h"
#include "passes/vectorise/vectorise.h"

#include <math.h>

static int lanes_of(Operand vector)
{
    return operand_type(vector).lanes;
}

static Conversion reading_of(ScalarOp op)
{
    return division_is_unsigned(op) ? CONVERT_UNSIGNED : CONVERT_SIGNED;
}

/* A plain bool: whether all lanes lie in a range of 2^bits, from zero or with a sign around it. */
static Operand emit_all_within(Builder *b, Operand value, int bits, Conversion how)
{
    Interval values = operand_interval(value);
    int64_t below = how == CONVERT_SIGNED ? (int64_t)1 << (bits - 1) : 0;
    if (values.min >= -below && values.max < ((int64_t)1 << bits) - below)
        return operand_bool(true);
    value = emit_binary(b, SCALAR_ADD, value, operand_size(below));
    value = emit_binary(b, SCALAR_LSHR, value, operand_size(bits));
    Operand exceeds = emit_binary(b, SCALAR_LT, operand_size(0), value);
    return emit_unary(b, SCALAR_NOT, operand_is_vector(value) ? emit_any(b, exceeds) : exceeds);
}

typedef Operand Division(Builder *b, ScalarOp op, Operand x, Operand d);

static const Body *body_dividing(Builder *b, Division *way, ScalarOp op, Operand x, Operand d)
{
    Stms outer = body_open(b);
    Operand result = way(b, op, x, d);
    return body_close(b, outer, LIST(Operands, result));
}

static Operand emit_either(Builder *b, Operand is_quick, Division *quick, Division *general,
                           const Apply *division)
{
    ScalarOp op = division->op;
    const Operand *x = division->arguments.at;
    if (!is_quick.var)
        return (operand_is(is_quick, true) ? quick : general)(b, op, x[0], x[1]);
    const Body *first = body_dividing(b, quick, op, x[0], x[1]);
    return emit_shortcut(b, is_quick, first, body_dividing(b, general, op, x[0], x[1])).at[0];
}

/* ---- By a vector ---- */

/* Adding this puts an integer of 22 or 51 bits, with its sign, in the low bits of a float. */
static Operand pivot(Prim real)
{
    return operand_constant(scalar_of_real(real, real == PRIM_F32 ? 0x1.8p23 : 0x1.8p52));
}

static Operand pivot_bits(Prim real)
{
    Prim bits = real == PRIM_F32 ? PRIM_I32 : PRIM_I64;
    return operand_constant(scalar_convert(CONVERT_BITS, bits, pivot(real).constant));
}

static Operand emit_to_real(Builder *b, Operand integer, Conversion how, Prim real)
{
    if (operand_prim(integer) != PRIM_I64)
        return emit_convert(b, operand_interval(integer).min >= 0 ? CONVERT_SIGNED : how, real,
                            integer);
    Operand bits = emit_binary(b, SCALAR_ADD, integer, pivot_bits(real));
    return emit_binary(b, SCALAR_SUB, emit_convert(b, CONVERT_BITS, real, bits), pivot(real));
}

/* The pivot's bits are zero where a narrower integer lies. */
static Operand emit_to_integer(Builder *b, Operand whole, Prim prim)
{
    Prim real = operand_prim(whole);
    Operand bits = emit_convert(b, CONVERT_BITS, operand_prim(pivot_bits(real)),
                                emit_binary(b, SCALAR_ADD, whole, pivot(real)));
    return prim == PRIM_I64 ? emit_binary(b, SCALAR_SUB, bits, pivot_bits(real))
                            : emit_convert(b, CONVERT_SIGNED, prim, bits);
}

/* A quotient that is no integer is at least 1 / d from one, which is more than rounding moves it.
 */
static Operand emit_by_floats(Builder *b, ScalarOp op, Operand x, Operand d)
{
    Prim prim = operand_prim(x), real = prim < PRIM_I32 ? PRIM_F32 : PRIM_F64;
    Operand dividend = emit_to_real(b, x, reading_of(op), real);
    Operand divisor = emit_to_real(b, d, reading_of(op), real);
    Operand result =
        emit_unary(b, op == SCALAR_DIV || op == SCALAR_MOD ? SCALAR_FLOOR : SCALAR_TRUNC,
                   emit_binary(b, SCALAR_DIV, dividend, divisor));
    if (division_gives_remainder(op))
        result = emit_binary(b, SCALAR_SUB, dividend, emit_binary(b, SCALAR_MUL, result, divisor));
    return emit_to_integer(b, result, prim);
}

static Operand emit_by_vector(Builder *b, const Apply *division)
{
    enum { SPARE_BITS = 50 };
    Operand is_small = operand_bool(true);
    EACH (value, operand_prim(division->arguments.at[0]) == PRIM_I64 ? division->arguments
                                                                     : (Operands){0}) {
        Operand own = emit_all_within(b, value, SPARE_BITS, reading_of(division->op));
        is_small = emit_binary(b, SCALAR_AND, is_small, own);
    }
    return emit_either(b, is_small, emit_by_floats, emit_binary, division);
}

/* ---- By a number ---- */

/* Without signs a divisor may be too large for the type, and then becomes zero. */
static Operand emit_at(Builder *b, Prim prim, ScalarOp op, Operand x, Operand d)
{
    Prim own = operand_prim(x);
    Conversion how = reading_of(op);
    Operand divisor = emit_convert(b, how, prim, d);
    if (how == CONVERT_UNSIGNED && prim < own) {
        Operand fits = emit_binary(b, SCALAR_EQ, emit_convert(b, how, own, divisor), d);
        divisor = emit_select(b, fits, divisor, operand_integer(prim, 0));
    }
    x = emit_convert(b, how, prim, x);
    return emit_convert(b, how, own, emit_division_by_multiplying(b, op, x, divisor));
}

/* The mask changes nothing, but tells `ranges` that the divisor has no sign. */
static Operand emit_by_positive(Builder *b, ScalarOp op, Operand x, Operand d)
{
    if (!division_is_unsigned(op))
        d = emit_binary(b, SCALAR_AND, d, operand_integer(operand_prim(d), INT32_MAX));
    return emit_at(b, PRIM_I32, op, x, d);
}

/* The least integer over -1 is too large for its type. */
static bool is_held_by(Prim prim, ScalarOp op, Operand x, Operand d)
{
    if (division_is_unsigned(op))
        return operand_is_within(x, prim, CONVERT_UNSIGNED);
    return operand_is_within(x, prim, CONVERT_SIGNED) &&
           operand_is_within(d, prim, CONVERT_SIGNED) &&
           (operand_interval(d).min >= 0 || operand_interval(x).min > prim_interval(prim).min);
}

static Operand emit_by_number(Builder *b, const Apply *division)
{
    enum { LARGE_DIVISOR = 1 << 24 }; /* whose dividends are seldom small */
    ScalarOp op = division->op;
    Operand x = division->arguments.at[0], d = division->arguments.at[1];
    Prim own = operand_prim(x),
         prim = 2 * lanes_of(x) < PORTABLE_VECTOR_BYTES ? PRIM_I32 : PRIM_I16;
    while (prim < own && !is_held_by(prim, op, x, d))
        prim++;
    if (own == PRIM_I32 && d.var && !division_is_unsigned(op) && operand_interval(d).min < 0)
        return emit_either(b, emit_binary(b, SCALAR_LT, operand_integer(own, 0), d),
                           emit_by_positive, emit_binary, division);
    if (prim != PRIM_I64)
        return emit_at(b, prim, op, x, d);
    if (!d.var && d.constant.integer > LARGE_DIVISOR &&
        !operand_is_within(x, PRIM_I32, CONVERT_SIGNED))
        return emit_division_by_multiplying(b, op, x, d);
    Operand is_small = emit_all_within(b, x, 32, reading_of(op));
    Division *general = operand_is(is_small, true) ? emit_binary : emit_division_by_multiplying;
    if (!division_is_unsigned(op))
        is_small =
            emit_binary(b, SCALAR_AND, is_small, emit_all_within(b, d, 31, CONVERT_UNSIGNED));
    return emit_either(b, is_small, emit_by_positive, general, division);
}

/* ---- Remainders of floats ---- */

static Operand like(Operand model, double value)
{
    return operand_constant(scalar_of_real(operand_prim(model), value));
}

/* The quotient, rounded, is right or 1 too large. Either way a multiply-add is exact. */
static Operand emit_float_remainder(Builder *b, Operand x, Operand d)
{
    Operand size = emit_unary(b, SCALAR_ABS, x), period = emit_unary(b, SCALAR_ABS, d);
    Operand turns = emit_unary(b, SCALAR_TRUNC, emit_binary(b, SCALAR_DIV, size, period));
    Operand limit = like(x, operand_prim(x) == PRIM_F32 ? 0x1p23 : 0x1p52);
    Operand is_plain = emit_binary(b, SCALAR_LT, turns, limit);
    is_plain =
        emit_binary(b, SCALAR_AND, is_plain, emit_binary(b, SCALAR_LT, period, like(x, INFINITY)));
    Operand is_quick = emit_unary(b, SCALAR_NOT, emit_any(b, emit_unary(b, SCALAR_NOT, is_plain)));
    Stms outer = body_open(b);
    Apply exactly = {SCALAR_FMA, LIST(Operands, turns, emit_unary(b, SCALAR_NEG, period), size)};
    Operand rest = emit_value(b, (Exp){EXP_APPLY, .apply = exactly});
    Operand overshot = emit_binary(b, SCALAR_LT, rest, like(x, 0));
    rest = emit_select(b, overshot, emit_binary(b, SCALAR_ADD, rest, period), rest);
    rest = emit_binary(b, SCALAR_COPYSIGN, rest, x);
    const Body *quick = body_close(b, outer, LIST(Operands, rest));
    return emit_shortcut(b, is_quick, quick, body_dividing(b, emit_binary, SCALAR_MOD, x, d)).at[0];
}

/* ---- Any division ---- */

bool is_division_in_lanes(const Apply *apply)
{
    return apply_divides_integers(apply) ||
           (apply->op == SCALAR_MOD && operand_prim(apply->arguments.at[0]) != PRIM_F16);
}

Operand emit_division_in_lanes(Builder *b, const Apply *division)
{
    const Operand *x = division->arguments.at;
    if (prim_is_float(operand_prim(x[0])))
        return emit_float_remainder(b, x[0], x[1]);
    Apply simplest = {division_simplest(division->op, x[0], x[1]), division->arguments};
    return (operand_is_vector(x[1]) ? emit_by_vector : emit_by_number)(b, &simplest);
}
