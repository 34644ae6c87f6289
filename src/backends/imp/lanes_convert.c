/* Conversions of vectors. Each gives what runtime/scalar.h gives, lane by lane. */
#include "backends/imp/lanes.h"

#include <math.h>

/* ---- Between floats and integers ---- */

static Lanes single_to_i32(Imp *imp, Lanes x)
{
    ImpType type = piece_type(PRIM_I32, lanes_count(x));
    Lanes size = LANES_APPLY(imp, SCALAR_ABS, x), result = {0};
    Lanes is_finite = LANES_APPLY(imp, SCALAR_LT, size, lanes_constant(PRIM_F32, INFINITY));
    EACH (piece, LANES_APPLY(imp, SCALAR_SELECT, is_finite, x, lanes_constant(PRIM_F32, 0)))
        PUSH(result, imp_let(imp, "whole", INTRINSIC_AT(TO_INTS, type, piece)));
    return result;
}

/* C leaves open what becomes of a float that the integer cannot hold, so none is let through. */
static Lanes real_to_integer(Imp *imp, Conversion how, Prim to, Lanes x)
{
    Prim from = lanes_prim(x),
         wide = how == CONVERT_UNSIGNED || to == PRIM_I64 ? PRIM_I64 : PRIM_I32;
    if (from == PRIM_F32 && wide == PRIM_I32)
        return lanes_cast(imp, single_to_i32(imp, x), to, false);
    double limit = wide == PRIM_I64 ? 0x1p63 : 0x1p31;
    Lanes zero = lanes_constant(from, 0), least = lanes_constant(from, -limit);
    if (how == CONVERT_UNSIGNED) {
        Lanes is_high = LANES_APPLY(imp, SCALAR_LE, lanes_constant(from, limit), x);
        Lanes wrapped = LANES_APPLY(imp, SCALAR_SUB, x, lanes_constant(from, 2 * limit));
        wrapped = LANES_APPLY(imp, SCALAR_MIN, wrapped, zero);
        x = LANES_APPLY(imp, SCALAR_SELECT, is_high, wrapped, x);
    }
    Lanes size = LANES_APPLY(imp, SCALAR_ABS, x);
    Lanes fits = LANES_APPLY(imp, SCALAR_LT, size, lanes_constant(from, limit));
    Lanes is_least = wide == PRIM_I64
                         ? LANES_APPLY(imp, SCALAR_EQ, x, least)
                         : LANES_APPLY(imp, SCALAR_LT, size, lanes_constant(from, INFINITY));
    Lanes excess = LANES_APPLY(imp, SCALAR_SELECT, is_least, least, zero);
    x = LANES_APPLY(imp, SCALAR_SELECT, fits, x, excess);
    return lanes_cast(imp, lanes_cast(imp, x, wide, true), to, false);
}

static Lanes integer_to_real(Imp *imp, Conversion how, Prim to, Lanes x)
{
    Prim from = lanes_prim(x);
    bool is_signed = how == CONVERT_SIGNED;
    if (from < PRIM_I32)
        return lanes_cast(imp, lanes_cast(imp, x, PRIM_I32, is_signed), to, true);
    if (from == PRIM_I64 || is_signed || to == PRIM_F32)
        return lanes_cast(imp, x, to, is_signed);
    Lanes lowered = LANES_APPLY(imp, SCALAR_XOR, x, lanes_constant(from, INT32_MIN));
    lowered = lanes_cast(imp, lowered, to, true);
    return LANES_APPLY(imp, SCALAR_ADD, lowered, lanes_constant(to, 0x1p31));
}

/* ---- By way of i32 ---- */

/* The lanes that an i32 cannot hold, and perhaps some at its ends. */
static Lanes exceed_i32(Imp *imp, Conversion how, Lanes x)
{
    Prim prim = lanes_prim(x);
    if (prim_is_float(prim)) {
        Lanes size = LANES_APPLY(imp, SCALAR_ABS, x);
        Lanes fits = LANES_APPLY(imp, SCALAR_LT, size, lanes_constant(prim, 0x1p31));
        return LANES_APPLY(imp, SCALAR_NOT, fits);
    }
    if (how == CONVERT_SIGNED)
        x = LANES_APPLY(imp, SCALAR_ADD, x, lanes_constant(prim, 0x1p31));
    x = LANES_APPLY(imp, SCALAR_LSHR, x, lanes_constant(prim, how == CONVERT_SIGNED ? 32 : 31));
    return LANES_APPLY(imp, SCALAR_LT, lanes_constant(prim, 0), x);
}

static void assign_pieces(Imp *imp, Lanes targets, Lanes values)
{
    EACH_INDEX (i, targets)
        imp_assign(imp, targets.at[i], values.at[i]);
}

/* Few processors convert between vectors of floats and of i64s, but most such numbers are small. */
static Lanes convert_long(Imp *imp, Conversion how, Prim to, Lanes x)
{
    int count = lanes_count(x);
    Lanes result = {0};
    EACH (piece, lanes_spread_out(imp, lanes_constant(to, 0), count))
        PUSH(result, imp_let(imp, "converted", piece));
    Term is_direct =
        INTRINSIC_AT(CONVERTS_LONGS, prim_is_float(to) ? result.at[0]->type : x.at[0]->type);
    Term is_large = INTRINSIC(UNLIKELY, lanes_any(imp, exceed_i32(imp, how, x)));
    IMP_IF (imp, term_select(is_direct, term_truth(true), is_large))
        assign_pieces(imp, result,
                      (prim_is_float(to) ? integer_to_real : real_to_integer)(imp, how, to, x));
    IMP_ELSE (imp)
        assign_pieces(imp, result, lanes_cast(imp, lanes_cast(imp, x, PRIM_I32, true), to, true));
    return result;
}

/* ---- To and from f16 ---- */

/* An f64 would be rounded twice on its way through f32. */
static Lanes convert_to_half(Imp *imp, Conversion how, Lanes value)
{
    int count = lanes_count(value);
    Terms each = {0};
    while (lanes_prim(value) == PRIM_F64 && each.count < count)
        PUSH(each, term_to_stored(term_convert(how, PRIM_F16, lanes_at(value, each.count))));
    if (each.count > 0)
        return lanes_from_halves(imp, lanes_listed(imp, PRIM_I16, each));
    Lanes result = {0};
    EACH (piece, lanes_convert(imp, how, PRIM_F32, value))
        PUSH(result, piece_to_half(imp, piece));
    return result;
}

/* ---- Any conversion ---- */

static Lanes convert_bits(Imp *imp, Prim to, Lanes value)
{
    if (to == PRIM_F16 || lanes_prim(value) == PRIM_F16)
        return (to == PRIM_F16 ? lanes_from_halves : lanes_to_halves)(imp, value);
    Lanes same = {0};
    EACH (piece, value)
        PUSH(same, imp_let(imp, "bits", term_as(piece_type(to, lanes_count(value)), piece)));
    return same;
}

Lanes lanes_convert(Imp *imp, Conversion how, Prim to, Lanes value)
{
    Prim from = lanes_prim(value);
    int count = lanes_count(value);
    if (count == 0 || from == to)
        return count ? value : LIST(Terms, term_convert(how, to, value.at[0]));
    if (to == PRIM_BOOL)
        return LANES_APPLY(imp, SCALAR_NOT,
                           LANES_APPLY(imp, SCALAR_EQ, value, lanes_constant(from, 0)));
    if (from == PRIM_BOOL)
        return LANES_APPLY(imp, SCALAR_SELECT, value, lanes_constant(to, 1), lanes_constant(to, 0));
    if (how == CONVERT_BITS)
        return convert_bits(imp, to, value);
    if (to == PRIM_F16)
        return convert_to_half(imp, how, value);
    if (from == PRIM_F16)
        return lanes_convert(imp, how, to,
                             lanes_as(imp, value, piece_type(PRIM_F32, count), count));
    if (prim_is_float(from) == prim_is_float(to))
        return lanes_cast(imp, value, to, how == CONVERT_SIGNED);
    bool is_long = prim_is_float(from) ? to == PRIM_I64 || how == CONVERT_UNSIGNED
                                       : from == PRIM_I64 && to == PRIM_F32;
    if (is_long)
        return convert_long(imp, how, to, value);
    return (prim_is_float(to) ? integer_to_real : real_to_integer)(imp, how, to, value);
}
