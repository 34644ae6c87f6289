/* Keeps narrow integers narrow, since a register holds more of them.
 *
 *     i: i64 x 8 = convert signed k          small = lt(k, i32(min(n, 2^31 - 1))) | (n >= 2^31)
 *     small = lt(i, n)                 =>
 *     gather xs[select(m, i, 0)]             gather xs[select(m, k, 0)]
 *
 * A vector that comes of narrower ones gets twins that hold its low bits, one for each width. These
 * are its whole value if `ranges` shows that it fits. Comparisons, conversions and gathers then
 * read a twin, and whatever is left unused, wide or narrow, is dropped as dead code. */
#include "ir/tables/ranges.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

static bool is_given(Operand operand)
{
    return operand_prim(operand) != PRIM_UNIT;
}

/* An integer's low bits, or unit. A mask stays as it is. */
static Operand emit_low_bits(const LowBits *table, Builder *b, Operand value, Prim prim)
{
    if (operand_prim(value) == prim || operand_prim(value) == PRIM_BOOL)
        return value;
    if (!operand_is_vector(value))
        return emit_convert(b, CONVERT_SIGNED, prim, value);
    const Operand *twins = id_map_get(table, value.var->id);
    return twins ? twins[prim] : (Operand){0};
}

static bool all_are_within(Operands values, Prim prim, Conversion how)
{
    EACH (value, values)
        if (!operand_is_within(value, prim, how))
            return false;
    return true;
}

/* ---- Twins ---- */

/* Whether the operation on the low bits of these values gives the low bits of its result. For that
 * it may have to lose its sign. */
static bool narrows_to(Prim prim, ScalarOp *op, Operands values)
{
    static const ScalarOp UNSIGNED[] = {
        [SCALAR_MIN] = SCALAR_UMIN,  [SCALAR_UMIN] = SCALAR_UMIN, [SCALAR_MAX] = SCALAR_UMAX,
        [SCALAR_UMAX] = SCALAR_UMAX, [SCALAR_ASHR] = SCALAR_LSHR, [SCALAR_LSHR] = SCALAR_LSHR,
        [SCALAR_LT] = SCALAR_ULT,    [SCALAR_ULT] = SCALAR_ULT,   [SCALAR_LE] = SCALAR_ULE,
        [SCALAR_ULE] = SCALAR_ULE,   [SCALAR_EQ] = SCALAR_EQ};
    bool shifts = *op == SCALAR_SHL || *op == SCALAR_ASHR || *op == SCALAR_LSHR;
    Interval count = operand_interval(LAST(values));
    if (shifts &&
        (operand_is_vector(LAST(values)) || count.min < 0 || count.max >= 8 * prim_bytes(prim)))
        return false;
    switch (*op) {
    case SCALAR_ADD:
    case SCALAR_SUB:
    case SCALAR_NEG:
    case SCALAR_AND:
    case SCALAR_OR:
    case SCALAR_XOR:
    case SCALAR_NOT:
    case SCALAR_SELECT:
        return true;
    case SCALAR_MUL:
    case SCALAR_SHL:
        return prim != PRIM_I8;
    case SCALAR_ABS:
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_ASHR:
    case SCALAR_LT:
    case SCALAR_LE:
    case SCALAR_EQ:
        if (all_are_within(values, prim, CONVERT_SIGNED))
            return true;
        /* fall through */
    default:
        *op = (int)*op < COUNT_OF(UNSIGNED) ? UNSIGNED[*op] : SCALAR_ADD;
        return *op != SCALAR_ADD && all_are_within(values, prim, CONVERT_UNSIGNED);
    }
}

/* The same operation on low bits, if every argument has them. */
static bool apply_to_low_bits(const LowBits *table, Builder *b, Prim prim, Apply *apply)
{
    Operands narrow = {0};
    if (!narrows_to(prim, &apply->op, apply->arguments))
        return false;
    EACH (argument, apply->arguments) {
        PUSH(narrow, emit_low_bits(table, b, argument, prim));
        if (!is_given(LAST(narrow)))
            return false;
    }
    apply->arguments = narrow;
    return true;
}

/* (a * b) >> 16  =>  umulhi(a, b), for the low 16 bits of that, where a and b have no more */
static bool narrow_high_product(const LowBits *table, Builder *b, Apply *apply)
{
    const Operand *x = apply->arguments.at;
    const Exp *product = operand_definition(x[0], EXP_APPLY);
    if ((apply->op != SCALAR_LSHR && apply->op != SCALAR_ASHR) || !operand_is(x[1], 16) ||
        !product || product->apply.op != SCALAR_MUL || x[0].var->definition->certificates.count > 0)
        return false;
    Apply high = {SCALAR_UMULHI};
    EACH (factor, product->apply.arguments) {
        PUSH(high.arguments, emit_low_bits(table, b, factor, PRIM_I16));
        if (!is_given(LAST(high.arguments)) ||
            !(operand_is_within(factor, PRIM_I16, CONVERT_UNSIGNED) ||
              operand_fits(factor, PRIM_I16, CONVERT_UNSIGNED)))
            return false;
    }
    *apply = high;
    return true;
}

/* Makes the expression give its own low bits, if it can. */
static bool narrow_exp(const LowBits *table, Builder *b, Prim prim, Exp *exp)
{
    const Spread *spread = exp_as_op(exp, &op_spread);
    if (spread) {
        Spread narrow = {spread->lanes, emit_low_bits(table, b, spread->start, prim)};
        narrow.step =
            is_given(spread->step) ? emit_low_bits(table, b, spread->step, prim) : spread->step;
        *exp = exp_op(&op_spread, &narrow);
        return true;
    }
    if (exp->kind == EXP_APPLY)
        return (prim == PRIM_I16 && narrow_high_product(table, b, &exp->apply)) ||
               apply_to_low_bits(table, b, prim, &exp->apply);
    if (exp->kind == EXP_USE)
        return is_given(exp->use.value = emit_low_bits(table, b, exp->use.value, prim));
    if (exp->kind != EXP_CONVERT || prim_is_float(operand_prim(exp->convert.value)))
        return false;
    exp->convert.to = prim;
    if (operand_prim(exp->convert.value) > prim)
        exp->convert.value = emit_low_bits(table, b, exp->convert.value, prim);
    return is_given(exp->convert.value);
}

/* Below a full register nothing is gained, but for the sake of floats and masks, which are i32s. */
static Prim narrowest_for(int lanes)
{
    Prim prim = PRIM_I8;
    while (prim < PRIM_I32 && lanes * prim_bytes(prim) < current_target.vector_bytes)
        prim++;
    return lanes * prim_bytes(prim) < PORTABLE_VECTOR_BYTES ? PRIM_I64 : prim;
}

void low_bits_add(LowBits *table, Builder *b, const Stm *stm)
{
    Type type = stm->pattern.at[0]->type;
    if (type.kind != KIND_VECTOR || !prim_is_integer(type.prim))
        return;
    Operand *twins = NEW_ARRAY(Operand, PRIM_I64);
    for (Prim prim = narrowest_for(type.lanes); prim < type.prim; prim++) {
        Exp exp = stm->exp;
        if (narrow_exp(table, b, prim, &exp))
            twins[prim] = emit_certified(b, stm->certificates, exp).at[0];
    }
    id_map_put(table, stm->pattern.at[0]->id, twins);
}

/* ---- What reads them ---- */

/* A number may be too large for the lanes. With c for the nearest value that they can have,
 *
 *     x < n    =>   x < c || c < n                x <= n   =>   x <= c && c <= n       */
static Operand emit_test_at(const LowBits *table, Builder *b, Prim prim, Apply test)
{
    int side = operand_is_vector(test.arguments.at[0]);
    Operand number = test.arguments.at[side], vector = test.arguments.at[!side];
    bool is_signed = test.op == SCALAR_LT || test.op == SCALAR_LE || test.op == SCALAR_EQ;
    bool is_strict = test.op == SCALAR_LT || test.op == SCALAR_ULT;
    Operand rest = operand_bool(!is_strict);
    if (!operand_is_vector(number) && !all_are_within(test.arguments, prim, CONVERT_SIGNED)) {
        Prim wide = operand_prim(number);
        Interval lanes = operand_interval(vector);
        Operand nearest = emit_binary(b, is_signed ? SCALAR_MIN : SCALAR_UMIN, number,
                                      operand_integer(wide, (int64_t)lanes.max));
        nearest = emit_binary(b, SCALAR_MAX, nearest, operand_integer(wide, (int64_t)lanes.min));
        if (!is_signed && lanes.min < 0)
            return (Operand){0};
        rest = emit_binary(b, test.op, side ? nearest : number, side ? number : nearest);
        test.arguments = side ? LIST(Operands, vector, nearest) : LIST(Operands, nearest, vector);
    }
    if (!apply_to_low_bits(table, b, prim, &test))
        return (Operand){0};
    Operand result = emit_value(b, (Exp){EXP_APPLY, .apply = test});
    return emit_binary(b, is_strict ? SCALAR_OR : SCALAR_AND, result, rest);
}

/* Without signs, a negative lane is above any limit that is not, be it wide or narrow. */
static Operand emit_bounds_test_at(const LowBits *table, Builder *b, Prim prim, const Apply *test)
{
    Operand index = test->arguments.at[0], limit = test->arguments.at[1];
    if (test->op != SCALAR_ULT || operand_is_vector(limit) || operand_interval(limit).min < 0 ||
        !operand_is_within(index, prim, CONVERT_SIGNED))
        return (Operand){0};
    Operand most = operand_integer(operand_prim(limit), (int64_t)prim_interval(prim).max + 1);
    limit = emit_low_bits(table, b, emit_binary(b, SCALAR_MIN, limit, most), prim);
    index = emit_low_bits(table, b, index, prim);
    return is_given(index) ? emit_binary(b, SCALAR_ULT, index, limit) : index;
}

static Operand emit_test(const LowBits *table, Builder *b, const Apply *test, int lanes)
{
    Prim wide = operand_prim(test->arguments.at[0]);
    for (Prim prim = narrowest_for(lanes); prim_is_integer(wide) && prim < wide; prim++) {
        Operand result = emit_bounds_test_at(table, b, prim, test);
        result = is_given(result) ? result : emit_test_at(table, b, prim, *test);
        if (is_given(result))
            return result;
    }
    return (Operand){0};
}

/* An integer of 32 bits becomes a float more easily than one of 64, and best with a sign. */
static Operand emit_to_float(const LowBits *table, Builder *b, Convert convert)
{
    Operand value = convert.value;
    bool is_natural = operand_interval(value).min >= 0;
    Conversion how =
        operand_is_within(value, PRIM_I32, CONVERT_SIGNED) ? CONVERT_SIGNED : CONVERT_UNSIGNED;
    if (operand_prim(value) < PRIM_I32 || !operand_is_within(value, PRIM_I32, how) ||
        (convert.how == CONVERT_UNSIGNED && !is_natural))
        return (Operand){0};
    Operand narrow = emit_low_bits(table, b, value, PRIM_I32);
    return emit_convert(b, how, convert.to,
                        is_given(narrow) ? narrow : emit_convert(b, how, PRIM_I32, value));
}

static Operand emit_conversion(const LowBits *table, Builder *b, Convert convert)
{
    Prim from = operand_prim(convert.value);
    if (!prim_is_integer(from) || convert.how == CONVERT_BITS || convert.to == PRIM_BOOL)
        return (Operand){0};
    if (prim_is_float(convert.to))
        return emit_to_float(table, b, convert);
    for (Prim prim = convert.to; prim < from; prim++) {
        Operand narrow = emit_low_bits(table, b, convert.value, prim);
        if (is_given(narrow))
            return emit_convert(b, convert.how, convert.to, narrow);
    }
    return (Operand){0};
}

/* An index is within bounds, and so has no sign even if its type could. */
static Operand emit_gather(const LowBits *table, Builder *b, const Stm *stm)
{
    Gather gather = *(const Gather *)stm->exp.op.data;
    gather.indices = CLONE(gather.indices);
    EACH_SLOT (index, gather.indices) {
        bool fits = operand_is_vector(*index) && operand_interval(*index).max <= UINT32_MAX;
        Operand narrow = fits ? emit_low_bits(table, b, *index, PRIM_I32) : (Operand){0};
        *index = is_given(narrow) ? narrow : *index;
    }
    if (operands_equal(gather.indices, ((const Gather *)stm->exp.op.data)->indices))
        return (Operand){0};
    return emit_certified(b, stm->certificates, exp_op(&op_gather, &gather)).at[0];
}

Operand emit_narrowly(LowBits *table, Builder *b, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (exp_as_op(exp, &op_gather))
        return emit_gather(table, b, stm);
    Operand result = {0};
    if (exp->kind == EXP_CONVERT)
        result = emit_conversion(table, b, exp->convert);
    else if (exp->kind == EXP_APPLY && scalar_op_has(exp->apply.op, TRAIT_TEST))
        result = emit_test(table, b, &exp->apply, stm->pattern.at[0]->type.lanes);
    if (!is_given(result))
        return result;
    result = emit_given(b, stm->certificates, LIST(Operands, result)).at[0];
    if (!id_map_get(table, result.var->id))
        id_map_put(table, result.var->id, id_map_get(table, stm->pattern.at[0]->id));
    return result;
}
