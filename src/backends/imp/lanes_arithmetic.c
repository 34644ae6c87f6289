/* The scalar operations on vectors. Each gives what runtime/scalar.h gives, lane by lane. */
#include "backends/imp/lanes.h"

#include <math.h>

static Term splat(ImpType type, double value)
{
    Scalar number = prim_is_float(type.prim) ? scalar_of_real(type.prim, value)
                                             : scalar_of_integer(PRIM_I64, (int64_t)value);
    return INTRINSIC_AT(SPLAT, type, term_constant(number));
}

static Term infix(Term a, const char *text, Term b)
{
    return term_infix(a->type, a, text, b);
}

static Term bits_of(Term piece)
{
    return term_as(mask_type(piece->type, piece->type.lanes), piece);
}

static Term compare(Term a, const char *test, Term b, bool is_signed)
{
    return bits_of(is_signed && prim_is_integer(a->type.prim)
                       ? infix(term_signed(a), test, term_signed(b))
                       : infix(a, test, b));
}

static Term blend(Imp *imp, Term mask, Term a, Term b)
{
    return INTRINSIC_AT(BLEND, a->type, imp_name(imp, "mask", mask), a, b);
}

/* ---- One piece ---- */

static Term by_lanes(ScalarOp op, Terms x)
{
    ImpType type = x.at[0]->type;
    const char *c_type = prim_is_float(type.prim) ? (type.prim == PRIM_F32 ? "float" : "double")
                                                  : format("int%d_t", 8 * prim_bytes(type.prim));
    Terms lanes = {0};
    EACH (piece, x)
        PUSH(lanes, INTRINSIC_AT(IN_LANE, type, term_word(c_type), piece));
    return INTRINSIC_AT(BY_LANES, type, term_apply(op, lanes));
}

static Term extreme(Imp *imp, ScalarOp op, Term a, Term b)
{
    bool least = op == SCALAR_MIN || op == SCALAR_UMIN,
         is_signed = op == SCALAR_MIN || op == SCALAR_MAX;
    bool is_real = prim_is_float(a->type.prim);
    Term plainly = blend(imp, compare(a, least ? "<" : ">", b, is_signed), a, b);
    Term which = term_word(format("\"%s%s\"", least ? "min" : "max",
                                  is_real     ? ""
                                  : is_signed ? "s"
                                              : "u"));
    Term chosen = term_intrinsic(is_real ? INTRINSIC_REAL_EXTREME : INTRINSIC_EXTREME, a->type,
                                 LIST(Terms, which, a, b, plainly));
    return is_real ? blend(imp, compare(b, "!=", b, true), a, imp_let(imp, "chosen", chosen))
                   : chosen;
}

/* A narrow integer is shifted as an i32 would be, so it may lose all its bits. */
static Term shift(Imp *imp, ScalarOp op, Term a, Term count)
{
    int bits = 8 * prim_bytes(a->type.prim);
    Term amount = imp_let(imp, "amount", infix(count, "&", splat(a->type, bits - 1)));
    Term shifted = op == SCALAR_ASHR
                       ? term_as(a->type, infix(term_signed(a), ">>", term_signed(amount)))
                       : infix(a, op == SCALAR_SHL ? "<<" : ">>", amount);
    if (bits >= 32)
        return shifted;
    Term within = compare(infix(count, "&", splat(a->type, 31)), "==", amount, false);
    Term emptied = op == SCALAR_ASHR ? compare(a, "<", splat(a->type, 0), true) : splat(a->type, 0);
    return blend(imp, within, shifted, emptied);
}

/* As by_lanes, but written out, so that a C compiler sees which arguments are constants. */
static Term each_lane(Imp *imp, ScalarOp op, Terms x)
{
    Terms results = {0};
    while (results.count < x.at[0]->type.lanes) {
        Terms own = {0};
        EACH (piece, x)
            PUSH(own, lanes_at(LIST(Terms, piece), results.count));
        PUSH(results, term_apply(op, own));
    }
    return lanes_listed(imp, x.at[0]->type.prim, results).at[0];
}

static Term integer_piece(Imp *imp, ScalarOp op, Terms arguments)
{
    const Term *x = arguments.at;
    Term zero = splat(x[0]->type, 0);
    switch (op) {
    case SCALAR_NEG:
        return infix(zero, "-", x[0]);
    case SCALAR_NOT:
        return infix(x[0], "^", splat(x[0]->type, -1));
    case SCALAR_ABS:
        return extreme(imp, SCALAR_MAX, x[0], imp_let(imp, "negated", infix(zero, "-", x[0])));
    case SCALAR_SIGN:
        return term_infix(x[0]->type, compare(x[0], "<", zero, true), "-",
                          compare(x[0], ">", zero, true));
    case SCALAR_SHL:
    case SCALAR_ASHR:
    case SCALAR_LSHR:
        return shift(imp, op, x[0], x[1]);
    case SCALAR_POPC:
        return INTRINSIC_AT(COUNT_BITS, x[0]->type, x[0], by_lanes(op, arguments));
    default:
        return each_lane(imp, op, arguments);
    }
}

static Term real_piece(Imp *imp, ScalarOp op, Terms arguments)
{
    const Term *x = arguments.at;
    ImpType type = x[0]->type;
    Term sign = bits_of(splat(type, -0.0)), plainly = by_lanes(op, arguments);
    switch (op) {
    case SCALAR_DIV:
        return infix(x[0], "/", x[1]);
    case SCALAR_NEG:
        return term_as(type, infix(bits_of(x[0]), "^", sign));
    case SCALAR_ABS:
        return blend(imp, sign, splat(type, 0), x[0]);
    case SCALAR_COPYSIGN:
        return blend(imp, sign, x[1], x[0]);
    case SCALAR_SQRT:
        return INTRINSIC_AT(SQRT, type, x[0], plainly);
    case SCALAR_FMA:
        return term_intrinsic(INTRINSIC_FMA, type, CONCAT(arguments, LIST(Terms, plainly)));
    case SCALAR_MAD:
        return term_intrinsic(INTRINSIC_MAD, type, arguments);
    case SCALAR_SUMMAND:
        return term_apply(op, arguments);
    case SCALAR_ROUND:
    case SCALAR_FLOOR:
    case SCALAR_CEIL:
    case SCALAR_TRUNC: {
        int mode = op == SCALAR_ROUND ? 8 : op == SCALAR_FLOOR ? 9 : op == SCALAR_CEIL ? 10 : 11;
        return INTRINSIC_AT(ROUND, type, term_size(mode), x[0], plainly);
    }
    default:
        return scalar_op_is_elementary(op, type.prim) ? term_apply(op, arguments) : plainly;
    }
}

/* As unsigned numbers, masks are in the order of the bools that they stand for. */
static Term apply_to_piece(Imp *imp, ScalarOp op, Terms arguments)
{
    static const char *const OPERATORS[] = {
        [SCALAR_ADD] = "+", [SCALAR_SUB] = "-", [SCALAR_MUL] = "*", [SCALAR_AND] = "&",
        [SCALAR_OR] = "|",  [SCALAR_XOR] = "^", [SCALAR_EQ] = "==", [SCALAR_LT] = "<",
        [SCALAR_LE] = "<=", [SCALAR_ULT] = "<", [SCALAR_ULE] = "<="};
    const Term *x = arguments.at;
    if (scalar_op_has(op, TRAIT_TEST))
        return compare(x[0], OPERATORS[op], x[1],
                       (op == SCALAR_LT || op == SCALAR_LE) && !x[0]->type.is_mask);
    if ((int)op < COUNT_OF(OPERATORS) && OPERATORS[op])
        return infix(x[0], OPERATORS[op], x[1]);
    if (op == SCALAR_SELECT)
        return blend(imp, x[0], x[1], x[2]);
    if (op == SCALAR_MIN || op == SCALAR_MAX || op == SCALAR_UMIN || op == SCALAR_UMAX)
        return extreme(imp, op, x[0], x[1]);
    return (prim_is_float(x[0]->type.prim) ? real_piece : integer_piece)(imp, op, arguments);
}

/* ---- Whole vectors ---- */

/* What a mask that is known to be full leaves to do. */
static bool fold_full_mask(ScalarOp op, const Lanes *x, Lanes *result)
{
    if (op != SCALAR_SELECT && (op != SCALAR_AND || lanes_prim(x[0]) != PRIM_BOOL))
        return false;
    bool is_first = term_is(x[0].at[0], true);
    *result = x[is_first];
    return is_first || (op == SCALAR_AND && term_is(x[1].at[0], true));
}

Lanes lanes_apply(Imp *imp, ScalarOp op, LanesList arguments)
{
    Lanes result = {0}, model = {0};
    if (fold_full_mask(op, arguments.at, &result))
        return result;
    Terms pieces = {0};
    EACH (argument, arguments) {
        model = lanes_count(argument) > 0 ? argument : model;
        PUSH(pieces, argument.at[0]);
    }
    if (model.count == 0)
        return LIST(Terms, imp_let(imp, NULL, term_apply(op, pieces)));

    int count = lanes_count(model);
    Prim prim = lanes_prim(LAST(arguments));
    ImpType type = prim == PRIM_BOOL ? model.at[0]->type : piece_type(prim, count);
    arguments = CLONE(arguments);
    EACH_INDEX (i, arguments)
        arguments.at[i] =
            lanes_as(imp, arguments.at[i],
                     op == SCALAR_SELECT && i == 0 ? mask_type(type, count) : type, count);
    result = (Lanes){0};
    EACH_INDEX (i, arguments.at[0]) {
        pieces = (Terms){0};
        EACH (argument, arguments)
            PUSH(pieces, argument.at[i]);
        PUSH(result, imp_let(imp, "v", apply_to_piece(imp, op, pieces)));
    }
    return result;
}

static Lanes number(Prim prim, double value)
{
    return LIST(Terms, term_constant(scalar_of_real(prim, value)));
}

/* C leaves open what becomes of a float that the integer cannot hold, so none is let through. */
static Lanes real_to_integer(Imp *imp, Conversion how, Prim to, Lanes x)
{
    Prim from = lanes_prim(x),
         wide = how == CONVERT_UNSIGNED || to == PRIM_I64 ? PRIM_I64 : PRIM_I32;
    double limit = wide == PRIM_I64 ? 0x1p63 : 0x1p31;
    if (how == CONVERT_UNSIGNED) {
        Lanes is_high = LANES_APPLY(imp, SCALAR_LE, number(from, limit), x);
        Lanes wrapped = LANES_APPLY(imp, SCALAR_SUB, x, number(from, 2 * limit));
        wrapped = LANES_APPLY(imp, SCALAR_MIN, wrapped, number(from, 0));
        x = LANES_APPLY(imp, SCALAR_SELECT, is_high, wrapped, x);
    }
    Lanes size = LANES_APPLY(imp, SCALAR_ABS, x);
    Lanes fits = LANES_APPLY(imp, SCALAR_LT, size, number(from, limit));
    Lanes is_least = wide == PRIM_I64 ? LANES_APPLY(imp, SCALAR_EQ, x, number(from, -limit))
                                      : LANES_APPLY(imp, SCALAR_LT, size, number(from, INFINITY));
    Lanes excess = LANES_APPLY(imp, SCALAR_SELECT, is_least, number(from, -limit), number(from, 0));
    x = LANES_APPLY(imp, SCALAR_SELECT, fits, x, excess);
    return lanes_cast(imp, lanes_cast(imp, x, wide, true), to, false);
}

Lanes lanes_convert(Imp *imp, Conversion how, Prim to, Lanes value)
{
    Prim from = lanes_prim(value);
    int count = lanes_count(value);
    if (count == 0 || from == to)
        return count ? value : LIST(Terms, term_convert(how, to, value.at[0]));
    if (to == PRIM_BOOL)
        return LANES_APPLY(imp, SCALAR_NOT, LANES_APPLY(imp, SCALAR_EQ, value, number(from, 0)));
    if (from == PRIM_BOOL)
        return LANES_APPLY(imp, SCALAR_SELECT, value, number(to, 1), number(to, 0));
    if (how == CONVERT_BITS && to == PRIM_F16)
        return lanes_from_halves(imp, value);
    if (how == CONVERT_BITS) {
        Lanes same = {0};
        EACH (piece, value)
            PUSH(same, imp_let(imp, "bits", term_as(piece_type(to, count), piece)));
        return same;
    }
    if (prim_is_float(from) && prim_is_integer(to))
        return real_to_integer(imp, how, to, value);
    if (prim_is_float(to) && prim_bytes(from) < 4)
        return lanes_cast(imp, lanes_cast(imp, value, PRIM_I32, how == CONVERT_SIGNED), to, true);
    return lanes_cast(imp, value, to, how == CONVERT_SIGNED);
}
