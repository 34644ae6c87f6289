#include "ir/filter.h"

#include "ir/query.h"

Operand scan_counted_flag(const Nest *scan, int count)
{
    const Exp *fed = operand_definition(scan->body->results.at[count], EXP_CONVERT);
    if (!fed || operand_prim(fed->convert.value) != PRIM_BOOL)
        return (Operand){0};
    const Fold *fold = scan->folds.at;
    for (; count >= fold->neutral.count; fold++)
        count -= fold->neutral.count;
    Operand start = fold->neutral.at[count];
    bool counts =
        operand_prim(start) == PRIM_I64 && operand_is(start, 0) && operator_adds(fold->op, count);
    return counts ? fed->convert.value : (Operand){0};
}

Operand scan_carried_value(const Nest *scan, Operand value)
{
    int position = value.var ? vars_find(scan->after.params, value.var) : -1;
    return position >= nest_fed_count(scan) ? scan->body->results.at[position] : (Operand){0};
}

/* Whether `after` carries a value over from the body, or works it out again in a few steps. */
static bool repeats(const Nest *scan, Var *later, Var *earlier, int steps)
{
    if (later == earlier || scan_carried_value(scan, operand_of(later)).var == earlier)
        return true;
    const Stm *again = later->definition, *first = earlier->definition;
    ExpKind kind = again && first ? again->exp.kind : EXP_OP;
    if (steps == 0 || (kind != EXP_APPLY && kind != EXP_CONVERT && kind != EXP_INDEX))
        return false;
    Vars uses = stm_free_vars(again), first_uses = stm_free_vars(first);
    if (uses.count != first_uses.count)
        return false;
    EACH_INDEX (i, uses)
        if (!repeats(scan, uses.at[i], first_uses.at[i], steps - 1))
            return false;
    Copier *renamer = copier_new(NULL);
    copier_map_all(renamer, uses, operands_of(first_uses));
    Exp renamed = copy_exp(renamer, &again->exp);
    return exp_equal(&renamed, &first->exp);
}

static bool is_rank(const Nest *scan, int count, Operand index)
{
    enum { MOST_STEPS = 8 };
    Operand flag = scan_counted_flag(scan, count);
    const Operand *choice = operand_arguments(index, SCALAR_SELECT);
    const Operand *sum = choice ? operand_arguments(choice[1], SCALAR_ADD) : NULL;
    return flag.var && sum && operand_is(choice[2], -1) && operand_is(sum[1], -1) &&
           sum[0].var == scan->after.params.at[count] && choice[0].var &&
           repeats(scan, choice[0].var, flag.var, MOST_STEPS);
}

Operand scan_kept_value(const Nest *scan, int count, int accumulator)
{
    Operand successor = nest_successors(scan).at[accumulator];
    const Exp *exp = operand_definition(successor, EXP_ACCUMULATE);
    if (!exp || exp->accumulate.op.body || exp->accumulate.indices.count != 1 ||
        !is_rank(scan, count, exp->accumulate.indices.at[0]))
        return (Operand){0};
    int position = var_position(successor.var);
    bool is_only = operand_equal(exp->accumulate.accumulators.at[position],
                                 scan->accumulators.at[accumulator]);
    return is_only ? exp->accumulate.values.at[position] : (Operand){0};
}
