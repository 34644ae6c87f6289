/* The derivatives of the scalar operations. Each is a number, so one rule serves both modes. Where
 * an operation chooses between its arguments the seed is selected, and a tie goes to the first.
 *
 *     y = a * b    =>  seed * b in a, and seed * a in b
 *     y = max a b  =>  select(y == a, seed, 0) in a
 *
 * The seed is multiplied and divided so that zero wins (zeros.c). It meets the factors of a
 * derivative one at a time, since their product may be out of range while the result is not. A rule
 * may be differentiated in its turn, so each of its forms must be right all around the point. */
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
    return constant_like(model, value);
}

static Operand times(Builder *b, Operand x, Operand y)
{
    return emit_binary(b, SCALAR_MUL, x, y);
}

static Operand over(Builder *b, Operand x, Operand y)
{
    return emit_binary(b, SCALAR_DIV, x, y);
}

static Operand minus(Builder *b, Operand x, Operand y)
{
    return emit_binary(b, SCALAR_SUB, x, y);
}

static Operand magnitude(Builder *b, Operand x)
{
    return emit_unary(b, SCALAR_ABS, x);
}

/* |x| < bound */
static Operand is_under(Builder *b, Operand x, double bound)
{
    return emit_binary(b, SCALAR_LT, magnitude(b, x), like(x, bound));
}

/* Whether 1 still counts for something beside x * x. */
static Operand is_moderate(Builder *b, Operand x)
{
    return is_under(b, x, ldexp(1, float_format(operand_prim(x)).fraction_bits / 2 + 2));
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

/* 1 - x * x, which near 1 keeps its digits only as a product. */
static Operand complement(Builder *b, Operand x)
{
    Operand plain = minus(b, like(x, 1), times(b, x, x)), gap = minus(b, like(x, 1), x);
    Operand product = times(b, gap, shifted(b, x, 1));
    return emit_select(b, is_under(b, x, 0.5), plain, product);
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
    Operand angle = scaled(b, minus(b, x, emit_unary(b, SCALAR_ROUND, x)), M_PI);
    Operand cotangent = over(b, like(x, -M_PI), emit_unary(b, SCALAR_TAN, angle));
    Operand total = emit_select(b, reflects, cotangent, like(x, 0));
    Operand z = emit_select(b, reflects, minus(b, like(x, 1), x), x);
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

/* d / (1 + x * x) */
static Operand atan_partial(Builder *b, Operand x, Operand d)
{
    Operand moderate = is_moderate(b, x);
    d = emit_divz(b, d, emit_select(b, moderate, like(x, 1), x));
    return emit_divz(b, d, emit_select(b, moderate, shifted(b, times(b, x, x), 1), x));
}

/* d / sqrt(square), where that is x * x give or take 1. */
static Operand over_root(Builder *b, Operand x, Operand square, Operand d)
{
    Operand moderate = is_moderate(b, x), exact = root(b, square);
    return emit_divz(b, d, emit_select(b, moderate, exact, magnitude(b, x)));
}

/* d * (1 - r * r). Once that would lose a quarter of its digits, it is d * sech x * sech x. */
static Operand tanh_partial(Builder *b, Operand x, Operand r, Operand d)
{
    Operand small = is_under(b, x, float_format(operand_prim(x)).fraction_bits / 8.0);
    Stms outer = body_open(b);
    Operand slope = minus(b, like(x, 1), times(b, r, r));
    Operands product = LIST(Operands, times(b, d, slope));
    const Body *plain = body_close(b, outer, product);

    outer = body_open(b);
    Operand decay = emit_unary(b, SCALAR_EXP, negated(b, magnitude(b, x)));
    Operand divisor = shifted(b, times(b, decay, decay), 1);
    Operand sech = over(b, scaled(b, decay, 2), divisor);
    Operands tail = LIST(Operands, emit_mulz(b, emit_mulz(b, d, sech), sech));
    return emit_if(b, small, plain, body_close(b, outer, tail)).at[0];
}

static Operand unary_partial(Builder *b, ScalarOp op, Operand x, Operand r, Operand d)
{
    switch (scalar_op_exact(op)) {
    case SCALAR_NOT:
        return d;
    case SCALAR_NEG:
        return negated(b, d);
    case SCALAR_ABS:
        return emit_mulz(b, d, emit_unary(b, SCALAR_SIGN, x));
    case SCALAR_SQRT:
        return emit_divz(b, d, scaled(b, r, 2));
    case SCALAR_APPROX_RSQRT:
        return emit_divz(b, emit_mulz(b, d, r), scaled(b, x, -2));
    case SCALAR_CBRT:
        return emit_divz(b, d, scaled(b, times(b, r, r), 3));
    case SCALAR_EXP:
        return emit_mulz(b, d, r);
    case SCALAR_LOG:
        return emit_divz(b, d, x);
    case SCALAR_LOG2:
        return scaled(b, emit_divz(b, d, x), M_LOG2E);
    case SCALAR_LOG10:
        return emit_divz(b, scaled(b, d, M_LOG10E), x);
    case SCALAR_LOG1P:
        return emit_divz(b, d, shifted(b, x, 1));
    case SCALAR_SIN:
        return emit_mulz(b, d, emit_unary(b, SCALAR_COS, x));
    case SCALAR_COS:
        return negated(b, emit_mulz(b, d, emit_unary(b, SCALAR_SIN, x)));
    case SCALAR_TAN:
        return emit_plus(b, d, emit_mulz(b, emit_mulz(b, d, r), r));
    case SCALAR_SINPI:
        return emit_mulz(b, d, scaled(b, emit_unary(b, SCALAR_COSPI, x), M_PI));
    case SCALAR_COSPI:
        return emit_mulz(b, d, scaled(b, emit_unary(b, SCALAR_SINPI, x), -M_PI));
    case SCALAR_TANPI:
        return scaled(b, unary_partial(b, SCALAR_TAN, x, r, d), M_PI);
    case SCALAR_ASIN:
        return emit_divz(b, d, root(b, complement(b, x)));
    case SCALAR_ACOS:
        return negated(b, emit_divz(b, d, root(b, complement(b, x))));
    case SCALAR_ATAN:
        return atan_partial(b, x, d);
    case SCALAR_SINH:
        return emit_mulz(b, d, emit_unary(b, SCALAR_COSH, x));
    case SCALAR_COSH:
        return emit_mulz(b, d, emit_unary(b, SCALAR_SINH, x));
    case SCALAR_TANH:
        return tanh_partial(b, x, r, d);
    case SCALAR_ASINH:
        return over_root(b, x, shifted(b, times(b, x, x), 1), d);
    case SCALAR_ACOSH:
        return over_root(b, x, minus(b, like(x, 0), complement(b, x)), d);
    case SCALAR_ATANH:
        return emit_divz(b, d, complement(b, x));
    case SCALAR_TGAMMA:
        d = emit_mulz(b, d, r);
        return emit_mulz(b, d, emit_digamma(b, x));
    case SCALAR_LGAMMA:
        return emit_mulz(b, d, emit_digamma(b, x));
    case SCALAR_ERF:
    case SCALAR_ERFC: {
        Operand bell = emit_unary(b, SCALAR_EXP, negated(b, times(b, x, x)));
        return emit_mulz(b, d, scaled(b, bell, op == SCALAR_ERF ? M_2_SQRTPI : -M_2_SQRTPI));
    }
    default:
        internal_error("%s has no derivative", SCALAR_OP_NAMES[op]);
    }
}

/* d * y * x ** (y - 1). If y is under 1/2, that power may be out of range while r is not. */
static Operand base_partial(Builder *b, Operand x, Operand y, Operand r, Operand d)
{
    Operand power = emit_binary(b, SCALAR_POW, x, shifted(b, y, -1));
    Operand direct = emit_mulz(b, emit_mulz(b, d, power), y);
    if (!prim_is_float(operand_prim(x)))
        return direct;
    Operand by_ratio = emit_mulz(b, emit_mulz(b, emit_divz(b, d, x), r), y);
    Operand strays = emit_binary(b, SCALAR_LT, y, like(y, 0.5));
    strays = emit_binary(b, SCALAR_AND, strays, emit_is_normal(b, r));
    strays =
        emit_binary(b, SCALAR_AND, strays, emit_unary(b, SCALAR_NOT, emit_is_normal(b, power)));
    return emit_select(b, strays, by_ratio, direct);
}

/* d * r * log x, but 0 ** y is flat. */
static Operand exponent_partial(Builder *b, Operand x, Operand r, Operand d)
{
    Operand base = emit_select(b, emit_binary(b, SCALAR_LE, x, like(x, 0)), like(x, 1), x);
    d = emit_mulz(b, d, r);
    return emit_mulz(b, d, emit_unary(b, SCALAR_LOG, base));
}

/* A point of the plane as `scale` times (x, y), whose squares then add up to between 1 and 2. */
typedef struct {
    Operand scale, x, y, square;
} Direction;

static Operand coordinate(Builder *b, Operand x, Operand scale)
{
    Operand infinite = emit_binary(b, SCALAR_EQ, magnitude(b, x), like(x, INFINITY));
    Operand sign = emit_unary(b, SCALAR_SIGN, x);
    return emit_select(b, infinite, sign, emit_divz(b, x, scale));
}

static Direction direction_of(Builder *b, Operand x, Operand y)
{
    Direction to = {magnitude(b, x)};
    to.scale = emit_binary(b, SCALAR_MAX, to.scale, magnitude(b, y));
    to.x = coordinate(b, x, to.scale);
    to.y = coordinate(b, y, to.scale);
    to.square = times(b, to.x, to.x);
    to.square = emit_plus(b, to.square, times(b, to.y, to.y));
    return to;
}

/* d * x / hypot(x, y) */
static Operand hypot_partial(Builder *b, Direction to, bool first, Operand d)
{
    return emit_mulz(b, d, emit_divz(b, first ? to.x : to.y, root(b, to.square)));
}

/* d * y / (x * x + y * y), or the same with -x on top. */
static Operand atan2_partial(Builder *b, Direction to, bool first, Operand d)
{
    Operand share = emit_divz(b, first ? to.y : negated(b, to.x), to.square);
    return emit_divz(b, emit_mulz(b, d, share), to.scale);
}

static Operand chosen(Builder *b, Operand condition, bool if_true, Operand d)
{
    return emit_select(b, condition, if_true ? d : like(d, 0), if_true ? like(d, 0) : d);
}

static Operand binary_partial(Builder *b, const Apply *apply, Operand r, bool first, Operand d)
{
    Operand x = apply->arguments.at[0], y = apply->arguments.at[1];
    switch (scalar_op_exact(apply->op)) {
    case SCALAR_ADD:
    case SCALAR_NEXTAFTER:
        return d;
    case SCALAR_SUB:
        return first ? d : negated(b, d);
    case SCALAR_MUL:
    case SCALAR_MULZ:
    case SCALAR_FMA:
    case SCALAR_MAD:
        return emit_mulz(b, d, first ? y : x);
    case SCALAR_DIV:
    case SCALAR_DIVZ:
        return first ? emit_divz(b, d, y) : negated(b, emit_mulz(b, emit_divz(b, d, y), r));
    case SCALAR_MOD:
        return first ? d : emit_mulz(b, d, over(b, minus(b, r, x), y));
    case SCALAR_POW:
        return first ? base_partial(b, x, y, r, d) : exponent_partial(b, x, r, d);
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_UMIN:
    case SCALAR_UMAX:
        return chosen(b, emit_binary(b, SCALAR_EQ, x, r), first, d);
    case SCALAR_COPYSIGN:
        d = times(b, d, emit_binary(b, SCALAR_COPYSIGN, like(x, 1), x));
        return times(b, d, emit_binary(b, SCALAR_COPYSIGN, like(x, 1), y));
    case SCALAR_LDEXP:
        return emit_binary(b, SCALAR_LDEXP, d, y);
    case SCALAR_HYPOT:
        return hypot_partial(b, direction_of(b, x, y), first, d);
    case SCALAR_ATAN2:
        return atan2_partial(b, direction_of(b, x, y), first, d);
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
