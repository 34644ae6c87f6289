/* Rules for branches and loops: constant branches, if-conversion, invariant results and unrolling.
 *
 *     if true then x else y                 =>  x
 *     if c then x + 1 else y                =>  select(c, x + 1, y)
 *     loop (x, k) for i < n { (f x k, k) }  =>  loop x for i < n { f x k }
 *
 * A select computes both arms, so they must be cheap, and safe whichever way the branch would
 * go. */
#include "ir/copy.h"
#include "ir/tables/wise.h"
#include "passes/simplify/simplify.h"

/* ---- Branches ---- */

/* branch c { case c: body } => body */
static bool constant_branch(Rewrite *rw, const Exp *exp)
{
    const Branch *branch = &exp->branch;
    if (branch->selector.var && branch->arms.count > 1)
        return false;
    const Arm *arm = branch->arms.at;
    while (arm != &LAST(branch->arms) && !scalar_equal(arm->value, branch->selector.constant))
        arm++;
    if (arm == &LAST(branch->arms) && prim_is_float(operand_prim(branch->selector)) &&
        branch->arms.count > 1)
        return false;
    APPEND(rw->builder->stms, arm->body->stms);
    return rewrite_to_operands(rw, arm->body->results);
}

static bool arms_agree(const Branch *branch, int result)
{
    Operand first = branch->arms.at[0].body->results.at[result];
    EACH (arm, branch->arms)
        if (!operand_equal(arm.body->results.at[result], first))
            return false;
    return true;
}

/* A result that is the same in every arm, be it a size or a region, need not pass through them. */
static bool invariant_branch_result(Rewrite *rw, const Exp *exp)
{
    const Branch *branch = &exp->branch;
    Operands results = operands_of(rw->stm->pattern);
    EACH_INDEX (i, results) {
        if (arms_agree(branch, i)) {
            results.at[i] = branch->arms.at[0].body->results.at[i];
            rewrite_substitute(rw, branch->signature.at[i], results.at[i]);
            rewrite_substitute(rw, rw->stm->pattern.at[i], results.at[i]);
        }
    }
    return rewrite_some_results(rw, results);
}

/* The value of one result, chosen without branching. */
static Operand emit_choice(Builder *b, const Branch *branch, int result)
{
    Operand value = LAST(branch->arms).body->results.at[result];
    for (int i = branch->arms.count - 2; i >= 0; i--) {
        const Arm *arm = &branch->arms.at[i];
        Operand taken = emit_binary(b, SCALAR_EQ, branch->selector, operand_constant(arm->value));
        value = emit_select(b, taken, arm->body->results.at[result], value);
    }
    return value;
}

/* if c then x else y => select(c, x, y), where computing every arm costs less than a jump may */
static bool branch_to_select(Rewrite *rw, const Exp *exp)
{
    enum { SPECULATION_BUDGET = COST_COSTLY - 1, MOST_SELECTS = 12 };
    const Branch *branch = &exp->branch;
    if (stm_cost(rw->stm) - 1 > SPECULATION_BUDGET ||
        (branch->arms.count - 1) * branch->signature.count > MOST_SELECTS)
        return false;
    EACH (var, branch->signature)
        if (var->type.kind != KIND_NUMBER)
            return false;
    EACH (arm, branch->arms) {
        EACH (stm, arm.body->stms)
            if (!rewrite_may_speculate(rw, stm))
                return false;
        APPEND(rw->builder->stms, arm.body->stms);
    }
    Operands results = {0};
    EACH_INDEX (i, branch->signature)
        PUSH(results, emit_choice(rw->builder, branch, i));
    return rewrite_to_operands(rw, results);
}

/* ---- Loops ---- */

/* Supposes that every parameter is invariant, and strikes out those that then are not. So sizes
 * that merely trade places are found too. */
static Bools invariant_params(const Loop *loop)
{
    Bools invariant = ZEROED(Bools, loop->params.count);
    IdMap values = {0};
    EACH_INDEX (i, invariant) {
        invariant.at[i] = true;
        id_map_put(&values, loop->params.at[i]->id, &loop->initial.at[i]);
    }
    for (bool struck = true; struck;) {
        struck = false;
        EACH_INDEX (i, invariant) {
            const Operand *next = &loop->body->results.at[i];
            const Operand *value = next->var ? id_map_get(&values, next->var->id) : NULL;
            if (invariant.at[i] && !operand_equal(value ? *value : *next, loop->initial.at[i])) {
                invariant.at[i] = false;
                id_map_put(&values, loop->params.at[i]->id, NULL);
                struck = true;
            }
        }
    }
    return invariant;
}

/* Whether nothing that its condition reads ever changes, so that it makes no trip or never ends. */
static bool is_stuck(const Loop *loop, Bools invariant)
{
    if (!loop->condition)
        return false;
    EACH (var, body_free_vars(loop->condition)) {
        int position = vars_find(loop->params, var);
        if (position >= 0 && !invariant.at[position])
            return false;
    }
    return true;
}

/* A parameter that always has its initial value is that value. A stuck loop is left alone, or a
 * forgotten increment would give a result for which the condition still holds. */
static bool invariant_loop_param(Rewrite *rw, const Exp *exp)
{
    const Loop *loop = &exp->loop;
    Bools invariant = invariant_params(loop);
    if (is_stuck(loop, invariant))
        return false;
    Operands results = operands_of(rw->stm->pattern);
    EACH_INDEX (i, results) {
        if (invariant.at[i]) {
            results.at[i] = loop->initial.at[i];
            rewrite_substitute(rw, loop->params.at[i], results.at[i]);
            rewrite_substitute(rw, rw->stm->pattern.at[i], results.at[i]);
        }
    }
    return rewrite_some_results(rw, results);
}

Operands emit_unrolled(Builder *b, const Loop *loop)
{
    Copier *copier = copier_new(b);
    Operand limit = loop->counter->limit;
    Operands values = loop->initial;
    for (int64_t i = 0; i < limit.constant.integer; i++) {
        copier_map(copier, loop->counter, operand_integer(operand_prim(limit), i));
        copier_map_all(copier, loop->params, values);
        values = copy_inline(copier, loop->body);
    }
    return values;
}

/* A loop that runs at most once, or that is marked #[unroll], becomes copies of its body. */
static bool unroll_loop(Rewrite *rw, const Exp *exp)
{
    const Loop *loop = &exp->loop;
    if (loop->condition)
        return operand_is(loop->condition->results.at[0], false) &&
               rewrite_to_operands(rw, loop->initial);
    Operand limit = loop->counter->limit;
    if (limit.var || (limit.constant.integer > 1 && !(rw->stm->attributes & ATTRIBUTE_UNROLL)))
        return false;
    return rewrite_to_operands(rw, emit_unrolled(rw->builder, loop));
}

static const Rule RULES[] = {
    {"constant-branch", EXP_BRANCH, constant_branch},
    {"invariant-branch-result", EXP_BRANCH, invariant_branch_result},
    {"branch-to-select", EXP_BRANCH, branch_to_select},
    {"invariant-loop-param", EXP_LOOP, invariant_loop_param},
    {0},
};

const RuleSet control_rules = {RULES};

const RuleSet unrolling_rules = {(const Rule[]){{"unroll-loop", EXP_LOOP, unroll_loop}, {0}},
                                 .moves_arrays = true};
