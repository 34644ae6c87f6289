/* The derivatives of the scalar operations. Each is a number, so one rule serves both modes. Where
 * an operation chooses between its arguments, the seed is selected rather than multiplied by zero,
 * and a tie goes to the first. */
#include "passes/ad/ad.h"

#include <math.h>

bool apply_varies(const Apply *apply, int argument)
{
    Prim prim = operand_prim(LAST(apply->arguments));
    switch (apply->op) {
    case SCALAR_ADD:
    case SCALAR_SUB:
    case SCALAR_MUL:
    case SCALAR_NEG:
    case SCALAR_ABS:
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_UMIN:
    case SCALAR_UMAX:
        return true;
    case SCALAR_NOT:
        return prim == PRIM_BOOL;
    case SCALAR_SELECT:
        return argument > 0;
    case SCALAR_POW:
        return argument == 0 || prim_is_float(prim);
    case SCALAR_COPYSIGN:
    case SCALAR_LDEXP:
    case SCALAR_NEXTAFTER:
        return argument == 0;
    case SCALAR_SIGN:
    case SCALAR_FLOOR:
    case SCALAR_CEIL:
    case SCALAR_TRUNC:
    case SCALAR_ROUND:
        return false;
    default:
        return prim_is_float(prim) && !scalar_op_has(apply->op, TRAIT_TEST);
    }
}

bool convert_varies(const Convert *convert)
{
    return convert->to != PRIM_BOOL && operand_prim(convert->value) != PRIM_BOOL;
}

/* ---- Notation, for numbers of the type of the operand at hand ---- */

static Operand like(Operand model, double value)
{
    return operand_constant(scalar_of_real(operand_prim(model), value));
}

static Operand times(Builder *b, Operand x, Operand y)
{
    return emit_binary(b, SCALAR_MUL, x, y);
}

static Operand over(Builder *b, Operand x, Operand y)
{
    return emit_binary(b, SCALAR_DIV, x, y);
}

static Operand negated(Builder *b, Operand x)
{
    return emit_unary(b, SCALAR_NEG, x);
}

static Operand scaled(Builder *b, Operand x, double factor)
{
    return times(b, x, like(x, factor));
}

static Operand shifted(Builder *b, Operand x, double term)
{
    return emit_binary(b, SCALAR_ADD, x, like(x, term));
}

/* 1 - x * x */
static Operand complement(Builder *b, Operand x)
{
    return emit_binary(b, SCALAR_SUB, like(x, 1), times(b, x, x));
}

static Operand root(Builder *b, Operand x)
{
    return emit_unary(b, SCALAR_SQRT, x);
}

/* The derivative of lgamma: reflected to the right of 1/2, moved on by the recurrence, and there
 * given by its asymptotic series. */
static Operand emit_digamma(Builder *b, Operand x)
{
    enum { STEPS = 8 };
    static const double SERIES[] = {691.0 / 32760, -1.0 / 132, 1.0 / 240,
                                    -1.0 / 252,    1.0 / 120,  -1.0 / 12};
    Operand reflects = emit_binary(b, SCALAR_LT, x, like(x, 0.5));
    Operand angle = scaled(b, emit_select(b, reflects, x, like(x, 0.25)), M_PI);
    Operand cotangent = over(b, like(x, -M_PI), emit_unary(b, SCALAR_TAN, angle));
    Operand total = emit_select(b, reflects, cotangent, like(x, 0));
    Operand z = emit_select(b, reflects, emit_binary(b, SCALAR_SUB, like(x, 1), x), x);
    for (int i = 0; i < STEPS; i++) {
        total = emit_plus(b, total, over(b, like(x, -1), z));
        z = shifted(b, z, 1);
    }
    Operand w = over(b, like(x, 1), times(b, z, z)), series = like(x, 0);
    for (int i = 0; i < COUNT_OF(SERIES); i++)
        series = times(b, shifted(b, series, SERIES[i]), w);
    total = emit_plus(b, total, emit_unary(b, SCALAR_LOG, z));
    total = emit_plus(b, total, over(b, like(x, -0.5), z));
    return emit_plus(b, total, series);
}

/* ---- The rules, for r = op(x, y) and the seed d ---- */

static Operand unary_partial(Builder *b, ScalarOp op, Operand x, Operand r, Operand d)
{
    switch (op) {
    case SCALAR_NOT:
        return d;
    case SCALAR_NEG:
        return negated(b, d);
    case SCALAR_ABS:
        return times(b, d, emit_unary(b, SCALAR_SIGN, x));
    case SCALAR_SQRT:
        return over(b, d, scaled(b, r, 2));
    case SCALAR_CBRT:
        return over(b, d, scaled(b, times(b, r, r), 3));
    case SCALAR_EXP:
        return times(b, d, r);
    case SCALAR_LOG:
        return over(b, d, x);
    case SCALAR_LOG2:
    case SCALAR_LOG10:
        return over(b, d, scaled(b, x, op == SCALAR_LOG2 ? M_LN2 : M_LN10));
    case SCALAR_LOG1P:
        return over(b, d, shifted(b, x, 1));
    case SCALAR_SIN:
        return times(b, d, emit_unary(b, SCALAR_COS, x));
    case SCALAR_COS:
        return negated(b, times(b, d, emit_unary(b, SCALAR_SIN, x)));
    case SCALAR_TAN:
        return times(b, d, shifted(b, times(b, r, r), 1));
    case SCALAR_SINPI:
        return times(b, d, times(b, like(x, M_PI), emit_unary(b, SCALAR_COSPI, x)));
    case SCALAR_COSPI:
        return times(b, d, times(b, like(x, -M_PI), emit_unary(b, SCALAR_SINPI, x)));
    case SCALAR_TANPI:
        return times(b, d, times(b, like(x, M_PI), shifted(b, times(b, r, r), 1)));
    case SCALAR_ASIN:
        return over(b, d, root(b, complement(b, x)));
    case SCALAR_ACOS:
        return negated(b, over(b, d, root(b, complement(b, x))));
    case SCALAR_ATAN:
        return over(b, d, shifted(b, times(b, x, x), 1));
    case SCALAR_SINH:
        return times(b, d, emit_unary(b, SCALAR_COSH, x));
    case SCALAR_COSH:
        return times(b, d, emit_unary(b, SCALAR_SINH, x));
    case SCALAR_TANH:
        return times(b, d, complement(b, r));
    case SCALAR_ASINH:
    case SCALAR_ACOSH:
        return over(b, d, root(b, shifted(b, times(b, x, x), op == SCALAR_ASINH ? 1 : -1)));
    case SCALAR_ATANH:
        return over(b, d, complement(b, x));
    case SCALAR_TGAMMA:
        return times(b, d, times(b, r, emit_digamma(b, x)));
    case SCALAR_LGAMMA:
        return times(b, d, emit_digamma(b, x));
    case SCALAR_ERF:
    case SCALAR_ERFC: {
        Operand bell = emit_unary(b, SCALAR_EXP, negated(b, times(b, x, x)));
        return times(b, d, scaled(b, bell, op == SCALAR_ERF ? M_2_SQRTPI : -M_2_SQRTPI));
    }
    default:
        internal_error("%s has no derivative", SCALAR_OP_NAMES[op]);
    }
}

/* x ** 0 is flat even at zero, and so is 0 ** y. */
static Operand power_slope(Builder *b, Operand x, Operand y, Operand r, bool in_base)
{
    Operand zero = like(x, 0), one = like(x, 1);
    if (!in_base) {
        Operand base = emit_select(b, emit_binary(b, SCALAR_LE, x, zero), one, x);
        return times(b, r, emit_unary(b, SCALAR_LOG, base));
    }
    Operand exponent = emit_select(b, emit_binary(b, SCALAR_EQ, y, zero), one, y);
    return times(b, y, emit_binary(b, SCALAR_POW, x, shifted(b, exponent, -1)));
}

static Operand chosen(Builder *b, Operand condition, bool if_true, Operand d)
{
    return emit_select(b, condition, if_true ? d : like(d, 0), if_true ? like(d, 0) : d);
}

static Operand binary_partial(Builder *b, const Apply *apply, Operand r, bool first, Operand d)
{
    Operand x = apply->arguments.at[0], y = apply->arguments.at[1];
    switch (apply->op) {
    case SCALAR_ADD:
    case SCALAR_NEXTAFTER:
        return d;
    case SCALAR_SUB:
        return first ? d : negated(b, d);
    case SCALAR_MUL:
    case SCALAR_FMA:
    case SCALAR_MAD:
        return times(b, d, first ? y : x);
    case SCALAR_DIV:
        return first ? over(b, d, y) : negated(b, times(b, over(b, d, y), r));
    case SCALAR_MOD:
        return first ? d : times(b, d, over(b, emit_binary(b, SCALAR_SUB, r, x), y));
    case SCALAR_POW:
        return times(b, d, power_slope(b, x, y, r, first));
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_UMIN:
    case SCALAR_UMAX:
        return chosen(b, emit_binary(b, SCALAR_EQ, x, r), first, d);
    case SCALAR_COPYSIGN:
        return times(b, d, emit_binary(b, SCALAR_COPYSIGN, like(x, 1), times(b, x, r)));
    case SCALAR_LDEXP:
        return emit_binary(b, SCALAR_LDEXP, d, y);
    case SCALAR_HYPOT:
        return times(b, d, over(b, first ? x : y, r));
    case SCALAR_ATAN2: {
        Operand square = times(b, x, x);
        square = emit_plus(b, square, times(b, y, y));
        return times(b, d, over(b, first ? y : negated(b, x), square));
    }
    default:
        internal_error("%s has no derivative", SCALAR_OP_NAMES[apply->op]);
    }
}

Operand emit_partial(Builder *b, const Apply *apply, Operand result, int argument, Operand seed)
{
    if (apply->op == SCALAR_SELECT)
        return chosen(b, apply->arguments.at[0], argument == 1, seed);
    if (apply->arguments.count == 1)
        return unary_partial(b, apply->op, apply->arguments.at[0], result, seed);
    return argument == 2 ? seed : binary_partial(b, apply, result, argument == 0, seed);
}
