/* The identities that the builder applies as it emits. Each gives an operand that is already at
 * hand, and none holds of floats unless it is exact. */
#include "ir/build.h"
#include "ir/query.h"

#include <math.h>

static bool give(Operand *result, Operand value)
{
    *result = value;
    return true;
}

/* a op b, where b is the one that may be special. */
static bool fold_right(ScalarOp op, Operand a, Operand b, Operand *result)
{
    Prim prim = operand_prim(a);
    bool zero = operand_is(b, 0), one = operand_is(b, 1);
    bool all_ones = prim == PRIM_BOOL ? one : operand_is(b, -1);
    switch (op) {
    case SCALAR_ADD:
    case SCALAR_SUB:
    case SCALAR_XOR:
    case SCALAR_SHL:
    case SCALAR_ASHR:
    case SCALAR_LSHR:
        return zero && give(result, a);
    case SCALAR_MUL:
        return (zero || one) && give(result, one ? a : b);
    case SCALAR_DIV:
    case SCALAR_UDIV:
    case SCALAR_QUOT:
    case SCALAR_POW:
        return one && give(result, a);
    case SCALAR_MOD:
    case SCALAR_UMOD:
    case SCALAR_REM:
        return one && give(result, operand_integer(prim, 0));
    case SCALAR_AND:
        return (zero || all_ones) && give(result, zero ? b : a);
    case SCALAR_OR:
        return (zero || all_ones) && give(result, zero ? a : b);
    case SCALAR_EQ:
        return prim == PRIM_BOOL && one && give(result, a);
    default:
        return false;
    }
}

/* a op a */
static bool fold_twins(ScalarOp op, Operand a, Operand *result)
{
    switch (op) {
    case SCALAR_AND:
    case SCALAR_OR:
    case SCALAR_MIN:
    case SCALAR_MAX:
    case SCALAR_UMIN:
    case SCALAR_UMAX:
        return give(result, a);
    case SCALAR_SUB:
    case SCALAR_XOR:
        return give(result, operand_integer(operand_prim(a), 0));
    default:
        return scalar_op_has(op, TRAIT_TEST) &&
               give(result, operand_bool(op != SCALAR_LT && op != SCALAR_ULT));
    }
}

static bool fold_apply(const Apply *apply, Operand *result)
{
    const Operand *x = apply->arguments.at;
    Scalar constants[3];
    bool constant = true;
    EACH_INDEX (i, apply->arguments) {
        constants[i] = x[i].constant;
        constant = constant && !x[i].var;
    }
    /* The target rounds those in its own way. */
    if (constant && apply->op != SCALAR_MAD && !scalar_op_has(apply->op, TRAIT_APPROXIMATE))
        return give(result, operand_constant(scalar_apply(apply->op, constants)));
    if (apply->op == SCALAR_SELECT)
        return (!x[0].var || operand_equal(x[1], x[2])) &&
               give(result, x[operand_is(x[0], 0) ? 2 : 1]);

    Type type = operand_type(x[0]);
    if (apply->arguments.count != 2 || (type.kind != KIND_NUMBER && type.kind != KIND_VECTOR) ||
        prim_is_float(type.prim))
        return false;
    if (operand_equal(x[0], x[1]))
        return fold_twins(apply->op, x[0], result);
    return fold_right(apply->op, x[0], x[1], result) ||
           (scalar_op_has(apply->op, TRAIT_COMMUTES) && fold_right(apply->op, x[1], x[0], result));
}

/* A number cannot take the place of a vector. */
static bool keeps_lanes(const Apply *apply, Operand result)
{
    EACH (argument, apply->arguments)
        if (operand_type(argument).kind == KIND_VECTOR)
            return operand_type(result).kind == KIND_VECTOR;
    return true;
}

static bool fold_convert(const Convert *convert, Operand *result)
{
    Operand value = convert->value;
    if (!value.var)
        return give(result,
                    operand_constant(scalar_convert(convert->how, convert->to, value.constant)));
    return operand_prim(value) == convert->to && give(result, value);
}

bool exp_fold(const Exp *exp, Operand *result)
{
    switch (exp->kind) {
    case EXP_USE:
        return give(result, exp->use.value);
    case EXP_APPLY:
        return fold_apply(&exp->apply, result) && keeps_lanes(&exp->apply, *result);
    case EXP_CONVERT:
        return fold_convert(&exp->convert, result);
    case EXP_ASSERT:
        return operand_is(exp->assertion.condition, true) && give(result, (Operand){0});
    case EXP_COERCE:
    case EXP_RESHAPE:
        return operands_equal(operand_shape(exp->reshape.array), exp->reshape.shape) &&
               give(result, exp->reshape.array);
    default:
        return false;
    }
}

bool exp_fold_under(unsigned attributes, const Exp *exp, Operand *result)
{
    if (!exp_fold(exp, result))
        return false;
    return !(attributes & ATTRIBUTES_OF_NANS) || result->var || !exp_may_make_nan(exp) ||
           isfinite(scalar_real(result->constant));
}
