/* The built-in operators, and the intrinsics on numbers. The type at the use picks the operation:
 *
 *     x / y, of u32     =>  udiv(x, y), behind a check of y
 *     (a, b) == (c, d)  =>  and(eq(a, c), eq(b, d))
 */
#include "frontend/lower/lower.h"

static Primitive operand_primitive(BuiltinCall use)
{
    return typed_primitive(typed_part(typed_resolve(use.type), 0));
}

static Apply application(BuiltinCall use)
{
    bool is_unsigned = primitive_is_unsigned(operand_primitive(use));
    Apply apply = {is_unsigned ? use.builtin->unsigned_variant : use.builtin->variant};
    EACH (argument, use.arguments)
        PUSH(apply.arguments, argument->operand);
    return apply;
}

static const Staged *emit_guarded(AstLowering *l, Operands certificates, Apply apply)
{
    return staged_leaf(emit_certified(l->b, certificates, (Exp){EXP_APPLY, .apply = apply}).at[0]);
}

static const Staged *total(AstLowering *l, BuiltinCall use)
{
    return emit_guarded(l, (Operands){0}, application(use));
}

static const Staged *swapped(AstLowering *l, BuiltinCall use)
{
    use.arguments = LIST(Stageds, use.arguments.at[1], use.arguments.at[0]);
    return total(l, use);
}

static const Staged *divide(AstLowering *l, BuiltinCall use)
{
    Operand divisor = use.arguments.at[1]->operand;
    Prim prim = operand_prim(divisor);
    if (prim_is_float(prim) || l->checks == CHECKS_DROPPED)
        return total(l, use);
    Operand zero = emit_binary(l->b, SCALAR_EQ, divisor, operand_integer(prim, 0));
    Message message = LIST(Message, {"Integer division by zero."});
    return emit_guarded(l, guard(l, emit_unary(l->b, SCALAR_NOT, zero), message), application(use));
}

static const Staged *power(AstLowering *l, BuiltinCall use)
{
    if (!(ONLY(operand_primitive(use)) & SIGNED_TYPES))
        return total(l, use);
    Operand exponent = emit_convert(l->b, CONVERT_SIGNED, PRIM_I64, use.arguments.at[1]->operand);
    Operand valid = emit_binary(l->b, SCALAR_LE, operand_size(0), exponent);
    Message message =
        message_of("An integer cannot have the negative exponent $.", LIST(Operands, exponent));
    return emit_guarded(l, guard(l, valid, message), application(use));
}

static const Staged *magnitude(AstLowering *l, BuiltinCall use)
{
    return primitive_is_unsigned(operand_primitive(use)) ? use.arguments.at[0] : total(l, use);
}

static const Staged *sign(AstLowering *l, BuiltinCall use)
{
    Operand x = use.arguments.at[0]->operand;
    if (!primitive_is_unsigned(operand_primitive(use)))
        return total(l, use);
    return staged_leaf(emit_binary(l->b, SCALAR_UMIN, x, operand_integer(operand_prim(x), 1)));
}

/* An unsigned type on either side makes the conversion unsigned: `u16.i8 (-1)` is 255. */
static const Staged *convert(AstLowering *l, BuiltinCall use)
{
    Primitive from = operand_primitive(use);
    Primitive to = typed_primitive(typed_result(use.type, use.arguments));
    Conversion how = use.builtin->variant;
    if (how != CONVERT_BITS && (primitive_is_unsigned(from) || primitive_is_unsigned(to)))
        how = CONVERT_UNSIGNED;
    return staged_leaf(emit_convert(l->b, how, primitive_prim(to), use.arguments.at[0]->operand));
}

/* Equal types have equal shapes. The payloads of the other constructors play no part. */
static Operand emit_equal(AstLowering *l, const Staged *a, const Staged *b)
{
    Operand all = operand_bool(true);
    if (a->kind != STAGED_RECORD && operand_is_array(staged_first_leaf(a)))
        return operand_prim(staged_first_leaf(a)) == PRIM_UNIT
                   ? all
                   : emit_all_pairs(l, a, b, emit_equal);
    if (a->kind == STAGED_LEAF && operand_prim(a->operand) != PRIM_UNIT)
        return emit_binary(l->b, SCALAR_EQ, a->operand, b->operand);
    EACH_INDEX (i, a->parts) {
        Operand same = emit_equal(l, a->parts.at[i], b->parts.at[i]);
        if (a->kind == STAGED_SUM && i > 0 && !operand_is(same, true)) {
            Operand tag = sum_tag(i - 1, a->parts.count - 1);
            Operand live = emit_binary(l->b, SCALAR_EQ, a->parts.at[0]->operand, tag);
            same = emit_binary(l->b, SCALAR_OR, emit_unary(l->b, SCALAR_NOT, live), same);
        }
        all = emit_binary(l->b, SCALAR_AND, all, same);
    }
    return all;
}

static const Staged *equal(AstLowering *l, BuiltinCall use)
{
    return staged_leaf(emit_equal(l, use.arguments.at[0], use.arguments.at[1]));
}

static const Staged *unequal(AstLowering *l, BuiltinCall use)
{
    return staged_leaf(emit_unary(l->b, SCALAR_NOT, equal(l, use)->operand));
}

#define SAME(op) SCALAR_##op, SCALAR_##op

const Builtin SCALAR_BUILTINS[] = {
    {"+", 2, total, SAME(ADD)},
    {"-", 2, total, SAME(SUB)},
    {"*", 2, total, SAME(MUL)},
    {"/", 2, divide, SCALAR_DIV, SCALAR_UDIV},
    {"%", 2, divide, SCALAR_MOD, SCALAR_UMOD},
    {"//", 2, divide, SCALAR_QUOT, SCALAR_UDIV},
    {"%%", 2, divide, SCALAR_REM, SCALAR_UMOD},
    {"**", 2, power, SAME(POW)},
    {"&", 2, total, SAME(AND)},
    {"|", 2, total, SAME(OR)},
    {"^", 2, total, SAME(XOR)},
    {"&&", 2, total, SAME(AND)},
    {"||", 2, total, SAME(OR)},
    {"<<", 2, total, SAME(SHL)},
    {">>", 2, total, SCALAR_ASHR, SCALAR_LSHR},
    {">>>", 2, total, SAME(LSHR)},
    {"==", 2, equal},
    {"!=", 2, unequal},
    {"<", 2, total, SCALAR_LT, SCALAR_ULT},
    {"<=", 2, total, SCALAR_LE, SCALAR_ULE},
    {">", 2, swapped, SCALAR_LT, SCALAR_ULT},
    {">=", 2, swapped, SCALAR_LE, SCALAR_ULE},
    {"neg", 1, total, SAME(NEG)},
    {"not", 1, total, SAME(NOT)},
    {"abs", 1, magnitude, SCALAR_ABS},
    {"sgn", 1, sign, SCALAR_SIGN},
    {"min", 2, total, SCALAR_MIN, SCALAR_UMIN},
    {"max", 2, total, SCALAR_MAX, SCALAR_UMAX},
    {"mul_hi", 2, total, SCALAR_MULHI, SCALAR_UMULHI},
    {"popc", 1, total, SAME(POPC)},
    {"clz", 1, total, SAME(CLZ)},
    {"ctz", 1, total, SAME(CTZ)},
    {"floor", 1, total, SCALAR_FLOOR},
    {"ceil", 1, total, SCALAR_CEIL},
    {"trunc", 1, total, SCALAR_TRUNC},
    {"round", 1, total, SCALAR_ROUND},
    {"sqrt", 1, total, SCALAR_SQRT},
    {"cbrt", 1, total, SCALAR_CBRT},
    {"exp", 1, total, SCALAR_EXP},
    {"log", 1, total, SCALAR_LOG},
    {"log2", 1, total, SCALAR_LOG2},
    {"log10", 1, total, SCALAR_LOG10},
    {"log1p", 1, total, SCALAR_LOG1P},
    {"sin", 1, total, SCALAR_SIN},
    {"cos", 1, total, SCALAR_COS},
    {"tan", 1, total, SCALAR_TAN},
    {"sinpi", 1, total, SCALAR_SINPI},
    {"cospi", 1, total, SCALAR_COSPI},
    {"tanpi", 1, total, SCALAR_TANPI},
    {"asin", 1, total, SCALAR_ASIN},
    {"acos", 1, total, SCALAR_ACOS},
    {"atan", 1, total, SCALAR_ATAN},
    {"sinh", 1, total, SCALAR_SINH},
    {"cosh", 1, total, SCALAR_COSH},
    {"tanh", 1, total, SCALAR_TANH},
    {"asinh", 1, total, SCALAR_ASINH},
    {"acosh", 1, total, SCALAR_ACOSH},
    {"atanh", 1, total, SCALAR_ATANH},
    {"lgamma", 1, total, SCALAR_LGAMMA},
    {"erf", 1, total, SCALAR_ERF},
    {"erfc", 1, total, SCALAR_ERFC},
    {"gamma", 1, total, SCALAR_TGAMMA},
    {"atan2", 2, total, SCALAR_ATAN2},
    {"hypot", 2, total, SCALAR_HYPOT},
    {"ldexp", 2, total, SCALAR_LDEXP},
    {"nextafter", 2, total, SCALAR_NEXTAFTER},
    {"copysign", 2, total, SCALAR_COPYSIGN},
    {"fma", 3, total, SCALAR_FMA},
    {"convert", 1, convert, CONVERT_SIGNED},
    {"reinterpret", 1, convert, CONVERT_BITS},
    {0},
};
