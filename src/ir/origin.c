#include "ir/origin.h"

bool loop_keeps_in_place(const Loop *loop, int position)
{
    return operand_origin(loop->body->results.at[position]).var == loop->params.at[position];
}

/* The latest value from outside an arm that its result goes back to, or else unit. */
static Operand leave_arm(const Body *arm, int position)
{
    VarSet local = {0};
    EACH (stm, arm->stms)
        var_set_add_all(&local, stm->pattern);
    Operand operand = arm->results.at[position], later = {0};
    while (var_set_has(&local, operand.var) && operand.var != later.var) {
        later = operand;
        operand = operand_predecessor(operand);
    }
    return var_set_has(&local, operand.var) ? (Operand){0} : operand;
}

static Operand before_branch(const Branch *branch, int position, Operand result)
{
    Operand first = leave_arm(branch->arms.at[0].body, position);
    EACH (arm, DROP(branch->arms, 1))
        if (leave_arm(arm.body, position).var != first.var)
            return result;
    return first.var ? first : result;
}

Operand operand_predecessor(Operand operand)
{
    if (!operand.var || !operand.var->definition || operand.var->type.shape.count == 0)
        return operand;
    const Exp *exp = &operand.var->definition->exp;
    int position = var_position(operand.var);
    switch (exp->kind) {
    case EXP_USE:
    case EXP_OPAQUE:
    case EXP_TRACE:
    case EXP_COERCE:
        return exp_source(exp);
    case EXP_LOOP:
        return loop_keeps_in_place(&exp->loop, position) ? exp->loop.initial.at[position] : operand;
    case EXP_BRANCH:
        return before_branch(&exp->branch, position, operand);
    case EXP_CALL:
        return operand;
    default: {
        Operands consumed = exp_consumed(exp);
        return position < consumed.count ? consumed.at[position] : operand;
    }
    }
}

Operand operand_origin(Operand operand)
{
    for (Operand earlier; (earlier = operand_predecessor(operand)).var != operand.var;)
        operand = earlier;
    return operand;
}

bool slice_is_contiguous(Operands shape, Slice slice)
{
    bool inside_run = false;
    EACH_INDEX (i, slice) {
        Subscript s = slice.at[i];
        if (s.ranged && !operand_is(s.stride, 1))
            return false;
        if (inside_run && !(s.ranged && operand_equal(s.count, shape.at[i])))
            return false;
        inside_run = s.ranged;
    }
    return true;
}

/* An array that the last trip made, or an earlier one that only passed it on, is not a view. */
static bool loop_gives_dense(const Loop *loop, int position, const VarSet *params)
{
    Operand result = operand_origin(loop->body->results.at[position]);
    EACH_INDEX (i, loop->params)
        if (result.var == loop->params.at[i])
            return array_is_dense(loop->body->results.at[i], params);
    return array_is_dense(result, params);
}

bool array_is_dense(Operand array, const VarSet *params)
{
    array = operand_origin(array);
    const Exp *exp = array.var->definition ? &array.var->definition->exp : NULL;
    if (!exp)
        return var_set_has(params, array.var);
    if (exp->kind == EXP_INDEX)
        return slice_is_contiguous(operand_shape(exp->index.array), exp->index.slice) &&
               array_is_dense(exp->index.array, params);
    if (exp->kind == EXP_LOOP)
        return loop_gives_dense(&exp->loop, var_position(array.var), params);
    return exp->kind != EXP_PERMUTE && exp->kind != EXP_BRANCH;
}
