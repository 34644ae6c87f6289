/* The scalar operations on vectors. Each gives what runtime/scalar.h gives, lane by lane. */
#include "backends/imp/lanes.h"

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

/* The mask comes from a comparison. */
static Term choose(Imp *imp, Term mask, Term a, Term b)
{
    return INTRINSIC_AT(SELECT, a->type, imp_name(imp, "mask", mask), a, b);
}

/* ---- One piece ---- */

static Term by_lanes(ScalarOp op, Terms x)
{
    ImpType type = x.at[0]->type;
    const char *c_type = prim_is_float(type.prim) ? (type.prim == PRIM_F32 ? "float" : "double")
                                                  : format("int%d_t", 8 * prim_bytes(type.prim));
    Prim prim = scalar_op_has(op, TRAIT_OWN_F16) ? lanes_prim(x) : type.prim;
    Terms lanes = {0};
    EACH (piece, x)
        PUSH(lanes, term_convert(CONVERT_SIGNED, prim,
                                 INTRINSIC_AT(IN_LANE, type, term_word(c_type), piece)));
    return INTRINSIC_AT(BY_LANES, type,
                        term_convert(CONVERT_SIGNED, type.prim, term_apply(op, lanes)));
}

static Term extreme(Imp *imp, ScalarOp op, Term a, Term b)
{
    bool least = op == SCALAR_MIN || op == SCALAR_UMIN,
         is_signed = op == SCALAR_MIN || op == SCALAR_MAX;
    Term which = term_word(least ? "\"min\"" : "\"max\"");
    Term plainly = choose(imp, compare(a, least ? "<" : ">", b, is_signed), a, b);
    if (!prim_is_float(a->type.prim))
        return INTRINSIC_AT(EXTREME, a->type, which, term_word(is_signed ? "\"s\"" : "\"u\""), a, b,
                            plainly);
    Term chosen = imp_let(imp, "chosen", INTRINSIC_AT(REAL_EXTREME, a->type, which, a, b, plainly));
    return blend(imp, compare(b, "!=", b, true), a, chosen);
}

static Term shifted_right(Term piece, int bits)
{
    return infix(piece, ">>", splat(piece->type, bits));
}

/* Long multiplication, with digits of 32 bits. */
static Term high_product_of_longs(Imp *imp, Term a, Term b)
{
    ImpType type = a->type;
    Term a_high = imp_let(imp, "high", shifted_right(a, 32));
    Term b_high = imp_let(imp, "high", shifted_right(b, 32));
    Term carry = shifted_right(INTRINSIC_AT(UMUL_HALVES, type, a, b), 32);
    Term first = imp_let(imp, "row", infix(INTRINSIC_AT(UMUL_HALVES, type, a_high, b), "+", carry));
    Term second = infix(INTRINSIC_AT(UMUL_HALVES, type, a, b_high), "+",
                        infix(first, "&", splat(type, UINT32_MAX)));
    return infix(INTRINSIC_AT(UMUL_HALVES, type, a_high, b_high), "+",
                 infix(shifted_right(first, 32), "+", shifted_right(second, 32)));
}

/* Read without its sign, a negative factor is too large by just enough to add the other one. */
static Term high_product(Imp *imp, ScalarOp op, Term a, Term b)
{
    Term zero = splat(a->type, 0);
    Term high = a->type.prim == PRIM_I64 ? high_product_of_longs(imp, a, b)
                                         : INTRINSIC_AT(UMULHI, a->type, a, b);
    Term excess = infix(infix(a, "&", compare(b, "<", zero, true)), "+",
                        infix(b, "&", compare(a, "<", zero, true)));
    return op == SCALAR_UMULHI ? high : infix(high, "-", excess);
}

/* Those of an i64's low half count if its high half has nothing else. */
static Term leading_zeros(Imp *imp, Term a)
{
    if (a->type.prim == PRIM_I32)
        return INTRINSIC_AT(COUNT_ZEROS, a->type, a);
    Term halves = imp_let(imp, "halves", term_as(piece_type(PRIM_I32, 2 * a->type.lanes), a));
    Term both = imp_let(imp, "zeros", term_as(a->type, leading_zeros(imp, halves)));
    Term high = imp_let(imp, "high", shifted_right(both, 32));
    Term low = infix(both, "&", splat(a->type, UINT32_MAX));
    return infix(high, "+", infix(low, "&", compare(high, "==", splat(a->type, 32), false)));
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
    case SCALAR_LSHR:
        return infix(x[0], op == SCALAR_SHL ? "<<" : ">>", x[1]);
    case SCALAR_ASHR:
        return term_as(x[0]->type, infix(term_signed(x[0]), ">>", term_signed(x[1])));
    case SCALAR_MULHI:
    case SCALAR_UMULHI:
        return high_product(imp, op, x[0], x[1]);
    case SCALAR_POPC:
        return INTRINSIC_AT(COUNT_BITS, x[0]->type, x[0]);
    case SCALAR_CLZ:
        return leading_zeros(imp, x[0]);
    case SCALAR_CTZ: {
        Term ones = splat(x[0]->type, -1);
        Term below = infix(infix(x[0], "^", ones), "&", infix(x[0], "+", ones));
        return INTRINSIC_AT(COUNT_BITS, x[0]->type, imp_let(imp, "below", below));
    }
    default:
        return by_lanes(op, arguments);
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
        return type.is_half
                   ? plainly
                   : term_intrinsic(INTRINSIC_FMA, type, CONCAT(arguments, LIST(Terms, plainly)));
    case SCALAR_MAD:
        return term_intrinsic(INTRINSIC_MAD, type, arguments);
    case SCALAR_SUMMAND:
        return term_apply(op, arguments);
    case SCALAR_ROUND:
    case SCALAR_FLOOR:
    case SCALAR_CEIL:
    case SCALAR_TRUNC: {
        int mode = op == SCALAR_ROUND ? 8 : op == SCALAR_FLOOR ? 9 : op == SCALAR_CEIL ? 10 : 11;
        return INTRINSIC_AT(ROUND, type, term_size(mode), x[0]);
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
        return choose(imp, x[0], x[1], x[2]);
    if (op == SCALAR_MIN || op == SCALAR_MAX || op == SCALAR_UMIN || op == SCALAR_UMAX)
        return extreme(imp, op, x[0], x[1]);
    return (prim_is_float(x[0]->type.prim) ? real_piece : integer_piece)(imp, op, arguments);
}

/* ---- Whole vectors ---- */

Lanes lanes_constant(Prim prim, double value)
{
    return LIST(Terms,
                term_constant(prim_is_float(prim) ? scalar_of_real(prim, value)
                                                  : scalar_of_integer(prim, (int64_t)value)));
}

/* For each position, the arguments' pieces there. The last argument tells their type. Masks of
 * different widths meet as i32s if one is that, which is how loops and branches carry them. */
static LanesList pieces_in_step(Imp *imp, LanesList arguments, bool first_is_mask)
{
    Lanes model = {0};
    EACH (argument, arguments)
        if (lanes_count(argument) > 0 && (!model.count || model.at[0]->type.prim != PRIM_I32))
            model = argument;
    int count = lanes_count(model);
    Prim prim = lanes_prim(LAST(arguments));
    ImpType type = prim == PRIM_BOOL ? model.at[0]->type : piece_type(prim, count);
    LanesList rows = ZEROED(LanesList, count / type.lanes);
    EACH_INDEX (i, arguments) {
        Lanes pieces = lanes_as(imp, arguments.at[i],
                                first_is_mask && i == 0 ? mask_type(type, count) : type, count);
        EACH_INDEX (j, rows)
            PUSH(rows.at[j], pieces.at[j]);
    }
    return rows;
}

/* Whether f16s give an f16 as they are. */
static bool needs_no_rounding(ScalarOp op)
{
    return op == SCALAR_SELECT || op == SCALAR_NEG || op == SCALAR_ABS || op == SCALAR_COPYSIGN ||
           op == SCALAR_MIN || op == SCALAR_MAX || scalar_op_has(op, TRAIT_TEST);
}

static bool is_zero(Lanes value)
{
    return value.at[0]->kind == TERM_CONSTANT && value.at[0]->constant.integer == 0;
}

/* A C compiler makes more of a blend with zero, or of masks, than of an instruction. */
static bool blends_plainly(ScalarOp op, const Lanes *x)
{
    return op == SCALAR_SELECT && (lanes_prim(x[1]) == PRIM_BOOL || is_zero(x[1]) || is_zero(x[2]));
}

static Lanes apply_to_pieces(Imp *imp, ScalarOp op, LanesList arguments)
{
    bool rounds = lanes_prim(LAST(arguments)) == PRIM_F16 && !needs_no_rounding(op);
    Lanes result = {0};
    EACH (x, pieces_in_step(imp, arguments, op == SCALAR_SELECT)) {
        Term value = blends_plainly(op, arguments.at) ? blend(imp, x.at[0], x.at[1], x.at[2])
                                                      : apply_to_piece(imp, op, x);
        value = imp_let(imp, "v", value);
        PUSH(result, rounds ? piece_to_half(imp, value) : value);
    }
    return result;
}

Lanes lanes_multiply_halves(Imp *imp, Lanes a, Lanes b, bool is_signed)
{
    Intrinsic which = is_signed ? INTRINSIC_MUL_HALVES : INTRINSIC_UMUL_HALVES;
    Lanes result = {0};
    EACH (x, pieces_in_step(imp, LIST(LanesList, a, b), false))
        PUSH(result, imp_let(imp, "product", term_intrinsic(which, x.at[0]->type, x)));
    return result;
}

/* ---- Narrow integers ---- */

static Lanes extended(Imp *imp, Lanes value, Prim to, bool is_signed)
{
    if (lanes_count(value) > 0)
        return lanes_cast(imp, value, to, is_signed);
    return LIST(Terms,
                term_convert(is_signed ? CONVERT_SIGNED : CONVERT_UNSIGNED, to, value.at[0]));
}

/* Vectors have no high products of bytes, no counts of leading zeros below 32 bits, and there no
 * shifts that differ from lane to lane either. */
static Lanes apply_as_i32(Imp *imp, ScalarOp op, LanesList arguments)
{
    Prim prim = lanes_prim(arguments.at[0]);
    Lanes spare = lanes_constant(PRIM_I32, 32 - 8 * prim_bytes(prim));
    LanesList wide = {0};
    EACH (argument, arguments)
        PUSH(wide, extended(imp, argument, PRIM_I32, op == SCALAR_ASHR || op == SCALAR_MULHI));
    if (op == SCALAR_MULHI || op == SCALAR_UMULHI)
        wide.at[0] = LANES_APPLY(imp, SCALAR_SHL, wide.at[0], spare);
    Lanes result = lanes_apply(imp, op, wide);
    return lanes_cast(imp, op == SCALAR_CLZ ? LANES_APPLY(imp, SCALAR_SUB, result, spare) : result,
                      prim, false);
}

/* A narrow integer is shifted as an i32 would be, so it may lose all its bits. A count that is a
 * number stays one to the end, for the sake of the instructions that take such. */
static Lanes shift(Imp *imp, ScalarOp op, Lanes value, Lanes count)
{
    Prim prim = lanes_prim(value);
    Lanes most = lanes_constant(prim, 8 * prim_bytes(prim) - 1);
    if (prim < PRIM_I32 && lanes_count(count) > 0)
        return apply_as_i32(imp, op, LIST(LanesList, value, count));
    count = LANES_APPLY(imp, SCALAR_AND, count, prim < PRIM_I32 ? lanes_constant(prim, 31) : most);
    if (prim < PRIM_I32 && op != SCALAR_ASHR) {
        Lanes within = LANES_APPLY(imp, SCALAR_LE, count, most);
        value = LANES_APPLY(imp, SCALAR_SELECT, within, value, lanes_constant(prim, 0));
    }
    count = prim < PRIM_I32 ? LANES_APPLY(imp, SCALAR_MIN, count, most) : count;
    return apply_to_pieces(imp, op, LIST(LanesList, value, count));
}

/* ---- Any operation ---- */

/* What a mask that is known to be full leaves to do. */
static bool fold_full_mask(ScalarOp op, const Lanes *x, Lanes *result)
{
    if (op != SCALAR_SELECT && (op != SCALAR_AND || lanes_prim(x[0]) != PRIM_BOOL))
        return false;
    bool is_first = term_is(x[0].at[0], true);
    *result = x[is_first];
    return is_first || (op == SCALAR_AND && term_is(x[1].at[0], true));
}

/* Integers that are all constants give one. */
static Term apply_to_numbers(Imp *imp, ScalarOp op, Terms numbers)
{
    Scalars constants = {0};
    EACH (number, numbers)
        if (number->kind == TERM_CONSTANT && prim_is_integer(number->type.prim))
            PUSH(constants, number->constant);
    return constants.count == numbers.count ? term_constant(scalar_apply(op, constants.at))
                                            : imp_let(imp, NULL, term_apply(op, numbers));
}

Lanes lanes_apply(Imp *imp, ScalarOp op, LanesList arguments)
{
    Lanes result = {0};
    if (fold_full_mask(op, arguments.at, &result))
        return result;
    Terms numbers = {0};
    EACH (argument, arguments)
        if (lanes_count(argument) == 0)
            PUSH(numbers, argument.at[0]);
    if (numbers.count == arguments.count)
        return LIST(Terms, apply_to_numbers(imp, op, numbers));

    Prim prim = lanes_prim(LAST(arguments));
    if (op == SCALAR_SHL || op == SCALAR_ASHR || op == SCALAR_LSHR)
        return shift(imp, op, arguments.at[0], arguments.at[1]);
    bool lacks_width = op == SCALAR_CLZ
                           ? prim < PRIM_I32
                           : (op == SCALAR_MULHI || op == SCALAR_UMULHI) && prim == PRIM_I8;
    return (lacks_width ? apply_as_i32 : apply_to_pieces)(imp, op, arguments);
}
