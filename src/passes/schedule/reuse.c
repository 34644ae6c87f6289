/* Buffer reuse within a loop. A block's shared memory is small, and each array has it for good.
 *
 *     a = fill(scratch); x = f(a)          a = fill(scratch); x = f(a)
 *     b = fill(scratch)              =>    b = fill(a)
 *
 * It is legal if the loop's body has made `a`, takes no view of it, and never uses it again. */
#include "ir/origin.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_REUSE, "reuse");

static bool was_scratch(const Body *body, const Stm *closing)
{
    if (closing->exp.kind != EXP_CLOSE)
        return false;
    const Stm *origin = operand_origin(operand_of(closing->pattern.at[0])).var->definition;
    EACH (stm, body->stms)
        if (stm == origin)
            return stm->exp.kind == EXP_SCRATCH;
    return false;
}

static bool is_dead(const Body *body, const Var *array, int position)
{
    EACH (stm, TAKE(body->stms, position))
        EACH (var, stm->pattern)
            if (var->type.kind == KIND_ARRAY && vars_find(stm_free_vars(stm), array) >= 0)
                return false;
    return vars_find(body_free_vars(&(Body){DROP(body->stms, position), body->results}), array) < 0;
}

static Var *find_spare(const Body *body, int position, VarSet *taken)
{
    Type wanted = body->stms.at[position]->pattern.at[0]->type;
    EACH (stm, TAKE(body->stms, position))
        if (was_scratch(body, stm) && type_equal(stm->pattern.at[0]->type, wanted) &&
            is_dead(body, stm->pattern.at[0], position) && var_set_add(taken, stm->pattern.at[0]))
            return stm->pattern.at[0];
    return NULL;
}

static const char *reuse(Site *site)
{
    Builder *b = site->builder;
    Axis loop = site->axis;
    if (loop.nest)
        return "it is no loop";
    OpenAxis trips = axis_open(b, loop, loop.counter->name, loop.counter->limit, loop.initial);
    Copier *c = copier_new(b);
    copier_map(c, loop.counter, trips.index);
    copier_map_all(c, loop.state, trips.state);
    VarSet taken = {0};
    EACH_INDEX (i, loop.body->stms) {
        const Stm *stm = loop.body->stms.at[i];
        Var *spare = stm->exp.kind == EXP_SCRATCH ? find_spare(loop.body, i, &taken) : NULL;
        if (spare)
            copier_map(c, stm->pattern.at[0], copy_operand(c, operand_of(spare)));
        else
            copy_stms(c, LIST(Stms, stm));
    }
    site->results = axis_close(b, trips, copy_operands(c, loop.body->results));
    return NULL;
}

Step step_reuse(const char *loop)
{
    return (Step){RULE_REUSE, format("reuse(%s)", loop), reuse, loop};
}
