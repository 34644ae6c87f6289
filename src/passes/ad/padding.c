/* A loop that is padded to a fixed number of steps is trimmed to those that do something, so that
 * the rest are neither saved nor gone back through:
 *
 *     loop s for i < 2048 do if i < k then f s i else s  =>  loop s for i < min(2048, k) do ...
 *
 * Where the guard is any other arithmetic, a run of the loop finds the last step that passes it. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/ad/loops.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TRIM, "trim-padded-loop");

/* Unless the condition has this value, an iteration changes nothing. */
typedef struct {
    Operand condition;
    bool busy;
} Guard;

/* The condition of a choice between two values, and the value for either outcome. */
static bool as_choice(Operand value, Operand *condition, Operand outcomes[2])
{
    const Exp *exp = operand_definition(value, EXP_APPLY);
    if (exp && exp->apply.op == SCALAR_SELECT) {
        *condition = exp->apply.arguments.at[0];
        outcomes[true] = exp->apply.arguments.at[1];
        outcomes[false] = exp->apply.arguments.at[2];
        return true;
    }
    exp = operand_definition(value, EXP_BRANCH);
    if (!exp || exp->branch.arms.count != 2 || operand_prim(exp->branch.selector) != PRIM_BOOL)
        return false;
    *condition = exp->branch.selector;
    bool first = exp->branch.arms.at[0].value.integer;
    EACH_INDEX (i, exp->branch.arms)
        outcomes[first == (i == 0)] =
            exp->branch.arms.at[i].body->results.at[var_position(value.var)];
    return true;
}

static bool find_guard(const Loop *loop, Guard *guard)
{
    *guard = (Guard){0};
    EACH_INDEX (i, loop->params) {
        Operand next = loop->body->results.at[i], condition, outcomes[2];
        const Var *param = loop->params.at[i];
        if (next.var == param)
            continue;
        if (!as_choice(next, &condition, outcomes))
            return false;
        if (!guard->condition.var)
            *guard = (Guard){condition, outcomes[false].var == param};
        if (condition.var != guard->condition.var || outcomes[!guard->busy].var != param)
            return false;
    }
    return guard->condition.var;
}

/* A guard that looks at data is no padding, and to run the loop for it would be a waste. */
static bool is_arithmetic(const Loop *loop, Guard guard)
{
    Stms slice;
    return body_slice(loop->body, LIST(Vars, guard.condition.var), &slice) &&
           body_loads(&(Body){slice}).count == 0;
}

/* Whether the guard is `counter < bound`, with the same bound in every iteration. */
static bool as_bound(const Stm *stm, Guard guard, Operand *bound)
{
    const Exp *test = operand_definition(guard.condition, EXP_APPLY);
    if (!test || test->apply.op != (guard.busy ? SCALAR_LT : SCALAR_LE) ||
        test->apply.arguments.at[!guard.busy].var != stm->exp.loop.counter)
        return false;
    *bound = test->apply.arguments.at[guard.busy];
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    return !bound->var || var_set_has(&outside, bound->var);
}

/* How many iterations it takes to reach the last that is busy. */
static Operand emit_busy_steps(Builder *b, const Loop *loop, Guard guard)
{
    Copier *copier = copier_new(b);
    Loop dry_run = loop_for_dry_run(copier, loop);
    Operand counter = operand_of(dry_run.counter);
    Operand steps = loop_add_param(&dry_run, constant_like(counter, 0));
    Stms outer = body_open(b);
    Operands next = copy_inline(copier, loop->body);
    Operand reached = emit_plus(b, counter, constant_like(counter, 1));
    PUSH(next, emit_select(b, copy_operand(copier, guard.condition), guard.busy ? reached : steps,
                           guard.busy ? steps : reached));
    dry_run.body = body_close(b, outer, next);
    return emit_loop_without_consuming(b, dry_run, 1).at[0];
}

const Body *restate_padded(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    const Loop *loop = &stm->exp.loop;
    Operand padded = loop->counter->limit, limit;
    Guard guard;
    if (loop_limit(s, loop) || !find_guard(loop, &guard) || !is_arithmetic(loop, guard) ||
        !rule_try(RULE_TRIM, stm))
        return NULL;
    limit = as_bound(stm, guard, &limit) ? emit_binary(b, SCALAR_MIN, padded, limit)
                                         : emit_busy_steps(b, loop, guard);
    if (operand_equal(limit, padded))
        return NULL;
    Stms outer = body_open(b);
    return body_close(b, outer, emit_limited_loop(s, loop, limit, false));
}
