/* Dead code inside a compound statement: a result that nothing uses goes with all that serves it
 * alone (live_groups.h).
 *
 *     let x, _ = loop (x, y) for i < n { (f x, g x y) }  =>  let x = loop x for i < n { f x }
 */
#include "passes/simplify/live_groups.h"

#include "ir/nest.h"

/* ---- Listing ---- */

static void list_branch(const Stm *stm, const Branch *branch, LiveGroups *groups)
{
    groups->shared = LIST(Operands, branch->selector);
    EACH_INDEX (i, stm->pattern) {
        LiveGroup group = {LIST(Vars, stm->pattern.at[i], branch->signature.at[i]), {0}, true};
        EACH (arm, branch->arms)
            PUSH(group.operands, arm.body->results.at[i]);
        PUSH(groups->each, group);
    }
}

static void list_loop(const Stm *stm, const Loop *loop, LiveGroups *groups)
{
    groups->shared =
        loop->condition ? loop->condition->results : LIST(Operands, operand_of(loop->counter));
    EACH_INDEX (i, stm->pattern)
        PUSH(groups->each,
             (LiveGroup){LIST(Vars, stm->pattern.at[i], loop->params.at[i]),
                         LIST(Operands, loop->initial.at[i], loop->body->results.at[i]), true});
}

static void add_operator(LiveGroup *group, Lambda op, int component)
{
    PUSH(group->binders, op.params.at[component]);
    PUSH(group->binders, op.params.at[op.body->results.count + component]);
    PUSH(group->operands, op.body->results.at[component]);
}

static void list_accumulate(const Stm *stm, const Accumulate *accumulate, LiveGroups *groups)
{
    groups->shared = accumulate->indices;
    EACH_INDEX (i, stm->pattern) {
        LiveGroup group = {
            LIST(Vars, stm->pattern.at[i]),
            LIST(Operands, accumulate->accumulators.at[i], accumulate->values.at[i])};
        if (accumulate->op.body)
            add_operator(&group, accumulate->op, i);
        PUSH(groups->each, group);
    }
}

static void list_folds(const Nest *nest, Vars results, LiveGroups *groups)
{
    Operands fed = nest->body->results;
    int done = 0;
    EACH (fold, nest->folds) {
        EACH_INDEX (i, fold.neutral) {
            LiveGroup group = {LIST(Vars, results.at[done]),
                               LIST(Operands, fold.neutral.at[i], fed.at[fold.rank + i])};
            add_operator(&group, fold.op, i);
            APPEND(group.operands, TAKE(fed, fold.rank));
            if (fold.rank > 0)
                PUSH(group.operands, fold.destinations.at[i]);
            if (nest->after.body)
                PUSH(group.binders, nest->after.params.at[done]);
            PUSH(groups->each, group);
            done++;
        }
        fed = DROP(fed, fold.rank + fold.neutral.count);
    }
}

static void list_nest(const Stm *stm, const Nest *nest, LiveGroups *groups)
{
    NestLayout layout = nest_layout(nest);
    groups->shared = CONCAT(operands_of(nest->space), nest->small);
    PUSH(groups->shared, nest->step ? operand_of(nest->count) : nest->threads);
    list_folds(nest, DROP(stm->pattern, layout.folded), groups);
    Operands successors = nest_successors(nest), mapped = nest_mapped(nest);
    EACH_INDEX (i, successors)
        PUSH(groups->each, (LiveGroup){LIST(Vars, stm->pattern.at[layout.accumulators + i]),
                                       LIST(Operands, nest->accumulators.at[i], successors.at[i]),
                                       .accumulator = nest->accumulators.at[i].var});
    EACH_INDEX (i, mapped)
        PUSH(groups->each, (LiveGroup){LIST(Vars, stm->pattern.at[layout.mapped + i]),
                                       LIST(Operands, mapped.at[i])});
    for (int i = nest_fed_count(nest); i < nest->after.params.count; i++)
        PUSH(groups->each, (LiveGroup){LIST(Vars, nest->after.params.at[i]),
                                       LIST(Operands, nest->body->results.at[i])});
}

/* Its other results may then depend on what the accumulator holds. */
static bool reads_accumulator(const Nest *nest)
{
    EACH (stm, nest->body->stms)
        EACH (accumulator, stm->exp.kind == EXP_CLOSE ? nest->accumulators : (Operands){0})
            if (operand_equal(accumulator, stm->exp.close.value))
                return true;
    return false;
}

bool stm_live_groups(const Stm *stm, LiveGroups *groups)
{
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_BRANCH)
        list_branch(stm, &exp->branch, groups);
    else if (exp->kind == EXP_LOOP)
        list_loop(stm, &exp->loop, groups);
    else if (exp->kind == EXP_ACCUMULATE)
        list_accumulate(stm, &exp->accumulate, groups);
    else if (exp_nest(exp) && !reads_accumulator(exp_nest(exp)))
        list_nest(stm, exp_nest(exp), groups);
    else
        return false;
    return true;
}

/* ---- Narrowing ---- */

#define KEPT(vec, mask)                    \
    ({                                     \
        __auto_type from_ = (vec);         \
        Bools mask_ = (mask);              \
        __typeof__(from_) kept_ = {0};     \
        EACH_INDEX (i_, from_)             \
            if (mask_.at[i_])              \
                PUSH(kept_, from_.at[i_]); \
        kept_;                             \
    })

static const Body *narrow_body(const Body *body, Bools mask)
{
    return NEW(Body, body->stms, KEPT(body->results, mask), body->notes);
}

static Lambda narrow_operator(Lambda op, Bools mask)
{
    return op.body ? (Lambda){KEPT(op.params, CONCAT(mask, mask)), narrow_body(op.body, mask)} : op;
}

static void narrow_branch(Branch *branch, Bools mask)
{
    branch->signature = KEPT(branch->signature, mask);
    branch->arms = CLONE(branch->arms);
    EACH_SLOT (arm, branch->arms)
        arm->body = narrow_body(arm->body, mask);
}

static void narrow_loop(Loop *loop, Bools mask)
{
    loop->params = KEPT(loop->params, mask);
    loop->initial = KEPT(loop->initial, mask);
    loop->body = narrow_body(loop->body, mask);
}

static void narrow_accumulate(Accumulate *accumulate, Bools mask)
{
    accumulate->accumulators = KEPT(accumulate->accumulators, mask);
    accumulate->values = KEPT(accumulate->values, mask);
    accumulate->op = narrow_operator(accumulate->op, mask);
}

/* Returns which of the values that the body feeds to the folds remain. */
static Bools narrow_folds(Nest *nest, Bools mask)
{
    Folds folds = {0};
    Bools fed = {0};
    EACH (fold, nest->folds) {
        Bools own = TAKE(mask, fold.neutral.count);
        mask = DROP(mask, own.count);
        fold.op = narrow_operator(fold.op, own);
        fold.neutral = KEPT(fold.neutral, own);
        fold.destinations = KEPT(fold.destinations, own);
        for (int i = 0; i < fold.rank; i++)
            PUSH(fed, fold.neutral.count > 0);
        APPEND(fed, own);
        if (fold.neutral.count > 0)
            PUSH(folds, fold);
    }
    nest->folds = folds;
    return fed;
}

static Exp narrow_nest(const Exp *exp, Bools mask, Bools carried)
{
    Nest nest = *exp_nest(exp);
    NestLayout layout = nest_layout(&nest);
    Bools accumulators = TAKE(DROP(mask, layout.accumulators), nest.accumulators.count);
    Bools outputs = CONCAT(accumulators, DROP(mask, layout.mapped));
    Bools fed = narrow_folds(&nest, DROP(mask, layout.folded));
    Bools given = CONCAT(fed, nest.after.body ? DROP(carried, fed.count) : outputs);
    nest.accumulators = KEPT(nest.accumulators, accumulators);
    nest.body = narrow_body(nest.body, given);
    if (nest.after.body)
        nest.after =
            (Lambda){KEPT(nest.after.params, given), narrow_body(nest.after.body, outputs)};
    return exp_like_nest(exp, nest);
}

static Bools mask_of(Vars vars, bool (*keeps)(const Var *, const void *), const void *context)
{
    Bools mask = ZEROED(Bools, vars.count);
    EACH_INDEX (i, vars)
        mask.at[i] = keeps(vars.at[i], context);
    return mask;
}

const Stm *stm_narrow(const Stm *stm, bool (*keeps)(const Var *, const void *), const void *context)
{
    Stm *narrow = duplicate(stm, sizeof *stm);
    Exp *exp = &narrow->exp;
    Bools mask = mask_of(stm->pattern, keeps, context);
    narrow->pattern = KEPT(stm->pattern, mask);
    if (exp->kind == EXP_BRANCH)
        narrow_branch(&exp->branch, mask);
    else if (exp->kind == EXP_LOOP)
        narrow_loop(&exp->loop, mask);
    else if (exp->kind == EXP_ACCUMULATE)
        narrow_accumulate(&exp->accumulate, mask);
    else
        *exp = narrow_nest(exp, mask, mask_of(exp_nest(exp)->after.params, keeps, context));
    return narrow;
}
