/* Activity analysis: which variables vary with the point that is being differentiated at.
 *
 *     vjp at (x) of {
 *         let a = k * 2        not active: no code is spent on its derivative
 *         let b = a * x        active
 *         let c = b < 1 }      not active: a comparison has the derivative zero
 *
 * One walk names every edge along which a derivative can pass. Activity is what those edges reach,
 * and an accumulator's root is where its own lead back to. */
#include "passes/ad/ad.h"

OperandSlots exp_moved_slots(Exp *exp)
{
    OperandSlots slots = {0};
    Operands *list = NULL;
    switch (exp->kind) {
    case EXP_USE:
    case EXP_OPAQUE:
    case EXP_COPY:
    case EXP_OPEN:
    case EXP_CLOSE:
        return LIST(OperandSlots, &exp->use.value);
    case EXP_TRACE:
        return LIST(OperandSlots, &exp->trace.value);
    case EXP_INDEX:
        return LIST(OperandSlots, &exp->index.array);
    case EXP_UPDATE:
        return LIST(OperandSlots, &exp->update.array, &exp->update.value);
    case EXP_REPLICATE:
        return LIST(OperandSlots, &exp->replicate.value);
    case EXP_RESHAPE:
    case EXP_COERCE:
        return LIST(OperandSlots, &exp->reshape.array);
    case EXP_PERMUTE:
        return LIST(OperandSlots, &exp->permute.array);
    case EXP_LITERAL:
        list = &exp->literal.rows;
        break;
    case EXP_CONCAT:
        list = &exp->concat.arrays;
        break;
    default:
        return slots;
    }
    *list = CLONE(*list);
    EACH_SLOT (slot, *list)
        PUSH(slots, slot);
    return slots;
}

/* ---- Edges ---- */

typedef struct Flow {
    void (*edge)(struct Flow *flow, Var *from, Var *to);
    void *state;
} Flow;

static void flow_stms(Flow *flow, Stms stms);

static void flow_one(Flow *flow, Operand from, Var *to)
{
    if (from.var)
        flow->edge(flow, from.var, to);
}

static void flow_each(Flow *flow, Operands from, Vars to)
{
    EACH_INDEX (i, to)
        flow_one(flow, from.at[i], to.at[i]);
}

/* An operator's operands and results are all one with what it accumulates. */
static void flow_operator(Flow *flow, Lambda op, Vars totals)
{
    flow_each(flow, operands_of(totals), TAKE(op.params, totals.count));
    flow_each(flow, operands_of(totals), DROP(op.params, totals.count));
    flow_stms(flow, op.body->stms);
    flow_each(flow, op.body->results, totals);
}

static void flow_nest(Flow *flow, const Nest *nest, Vars pattern)
{
    NestLayout layout = nest_layout(nest);
    Vars accumulators = TAKE(DROP(pattern, layout.accumulators), nest->accumulators.count);
    flow_each(flow, nest->accumulators, accumulators);
    flow_each(flow, space_shape(nest->space), nest->space);
    flow_stms(flow, nest->body->stms);
    Operands fed = nest->body->results;
    Vars totals = DROP(pattern, layout.folded);
    EACH (fold, nest->folds) {
        Vars own = TAKE(totals, fold.neutral.count);
        flow_each(flow, fold.neutral, own);
        flow_each(flow, DROP(fed, fold.rank), own);
        flow_each(flow, fold.destinations, TAKE(own, fold.destinations.count));
        flow_operator(flow, fold.op, own);
        fed = DROP(fed, fold.rank + own.count);
        totals = DROP(totals, own.count);
    }
    if (nest->after.body) {
        Vars running = SLICE(pattern, layout.folded, layout.mapped);
        flow_each(flow, CONCAT(operands_of(running), fed), nest->after.params);
        flow_stms(flow, nest->after.body->stms);
    }
    flow_each(flow, nest_successors(nest), accumulators);
    flow_each(flow, nest_mapped(nest), DROP(pattern, layout.mapped));
}

static void flow_loop(Flow *flow, const Loop *loop, Vars pattern)
{
    flow_each(flow, loop->initial, loop->params);
    flow_stms(flow, loop->body->stms);
    flow_each(flow, loop->body->results, loop->params);
    flow_each(flow, operands_of(loop->params), pattern);
}

static void flow_all_to_all(Flow *flow, Operands from, Vars to)
{
    EACH (source, from)
        EACH (result, to)
            flow_one(flow, source, result);
}

static void flow_custom(Flow *flow, const Derivative *custom, Vars pattern)
{
    flow_each(flow, custom->point, custom->function.params);
    flow_stms(flow, custom->function.body->stms);
    flow_each(flow, custom->function.body->results, pattern);
    flow_all_to_all(flow, custom->point, pattern);
}

static void flow_stm(Flow *flow, const Stm *stm)
{
    Exp exp = stm->exp;
    Vars pattern = stm->pattern;
    switch (exp.kind) {
    case EXP_APPLY:
        EACH_INDEX (i, exp.apply.arguments)
            if (apply_varies(&exp.apply, i))
                flow_one(flow, exp.apply.arguments.at[i], pattern.at[0]);
        return;
    case EXP_CONVERT:
        if (convert_varies(&exp.convert))
            flow_one(flow, exp.convert.value, pattern.at[0]);
        return;
    case EXP_IOTA:
        return flow_all_to_all(flow, LIST(Operands, exp.iota.count, exp.iota.start, exp.iota.step),
                               pattern);
    case EXP_ACCUMULATE:
        flow_each(flow, exp.accumulate.accumulators, pattern);
        flow_each(flow, exp.accumulate.values, pattern);
        if (exp.accumulate.op.body)
            flow_operator(flow, exp.accumulate.op, pattern);
        return;
    case EXP_BRANCH:
        EACH (arm, exp.branch.arms) {
            flow_stms(flow, arm.body->stms);
            flow_each(flow, arm.body->results, pattern);
        }
        return;
    case EXP_LOOP:
        return flow_loop(flow, &exp.loop, pattern);
    case EXP_CALL:
        return flow_all_to_all(flow, exp.call.arguments, pattern);
    case EXP_OP:
        if (exp_nest(&exp))
            flow_nest(flow, exp_nest(&exp), pattern);
        else if (exp_derivative(&exp))
            flow_custom(flow, exp_derivative(&exp), pattern);
        return;
    case EXP_TRACE: /* so that the tangents of what it waits for are printed too */
        return flow_all_to_all(flow, CONCAT(LIST(Operands, exp.trace.value), exp.trace.after),
                               pattern);
    default:
        EACH (slot, exp_moved_slots(&exp))
            flow_one(flow, *slot, pattern.at[0]);
    }
}

static void flow_stms(Flow *flow, Stms stms)
{
    EACH (stm, stms)
        flow_stm(flow, stm);
}

/* ---- Activity ---- */

void activate(VarSet *active, Var *var)
{
    if (var->type.prim != PRIM_UNIT)
        var_set_add(active, var);
}

static bool succeeds(const Var *from, const Var *to)
{
    return from->type.kind == KIND_ACCUMULATOR && to->type.kind == KIND_ACCUMULATOR;
}

static void spread_along(Flow *flow, Var *from, Var *to)
{
    VarSet *active = flow->state;
    if (var_set_has(active, from))
        activate(active, to);
    else if (succeeds(from, to) && var_set_has(active, to))
        activate(active, from);
}

void activity_spread(VarSet *active, Stms stms)
{
    for (int known = -1; known < active->vars.count;) {
        known = active->vars.count;
        flow_stms(&(Flow){spread_along, active}, stms);
    }
}

Bools activity_of(const VarSet *active, Operands values)
{
    Bools activity = {0};
    EACH (value, values)
        PUSH(activity, var_set_has(active, value.var));
    return activity;
}

/* ---- Roots ---- */

static void inherit_root(Flow *flow, Var *from, Var *to)
{
    IdMap *roots = flow->state;
    if (succeeds(from, to) && id_map_get(roots, from->id))
        id_map_put(roots, to->id, id_map_get(roots, from->id));
}

IdMap accumulator_roots(const Stm *stm)
{
    IdMap roots = {0};
    EACH (var, stm_free_vars(stm))
        if (var->type.kind == KIND_ACCUMULATOR)
            id_map_put(&roots, var->id, var);
    if (roots.count > 0)
        flow_stm(&(Flow){inherit_root, &roots}, stm);
    return roots;
}

/* ---- Versions ---- */

static bool takes_over(const Var *from, const Var *to)
{
    const Exp *exp = to->definition ? &to->definition->exp : NULL;
    if (exp && exp_has(exp, NATURE_VIEW) && exp_has(exp, NATURE_TOTAL))
        return true;
    return from->type.shape.count == to->type.shape.count &&
           (!exp || exp_has(exp, NATURE_IN_PLACE) || exp_bodies(exp).count > 0);
}

static void inherit_storage(Flow *flow, Var *from, Var *to)
{
    if (var_set_has(flow->state, from) && takes_over(from, to))
        var_set_add(flow->state, to);
}

VarSet array_versions(Var *array, Stms stms)
{
    VarSet versions = {0};
    var_set_add(&versions, array);
    flow_stms(&(Flow){inherit_storage, &versions}, stms);
    return versions;
}
