/* A nest becomes a loop, which other steps may split and move. Sums of sums become one sum:
 *
 *     fold (+) 0 for (i < 3) { fold (+) 0 for (c < n) { f(i, c) } }
 *
 *     loop s = 0 for i < 3 { loop s' = s for c < n { s' + f(i, c) } }
 *
 * That regroups a reduction, as the language allows. It leaves out the inner neutral elements, so
 * they must truly be neutral. */
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_SERIALISE, "serialise");

/* One fold of numbers, each by an operation of its own, and nothing else. */
static bool only_reduces(Axis axis)
{
    return axis.nest && axis.nest->folds.count == 1 &&
           axis.body->results.count == nest_fed_count(axis.nest);
}

static bool carries_on(Fold outer, Fold inner)
{
    if (!operands_equal(outer.neutral, inner.neutral) || !fold_may_restart(inner))
        return false;
    EACH_INDEX (i, inner.neutral) {
        ScalarOp op, own;
        if (!operator_component_is(outer.op, i, &op) || !operator_component_is(inner.op, i, &own) ||
            op != own)
            return false;
    }
    return true;
}

static Operands emit_reduction(Builder *b, Axis axis, Operands running)
{
    Fold fold = axis.nest->folds.at[0];
    Loop loop = {vars_like(running), running, axis.counter};
    Stms outer = body_open(b), stms = axis.body->stms;
    Operands next = operands_of(loop.params);
    Axis inner;
    if (stms.count > 0 && stm_is_axis(LAST(stms), &inner) && only_reduces(inner) &&
        axis_holds_only(axis, inner) && carries_on(fold, inner.nest->folds.at[0])) {
        APPEND(b->stms, TAKE(stms, stms.count - 1));
        next = emit_reduction(b, inner, next);
    } else {
        APPEND(b->stms, stms);
        next = emit_feeding(copier_new(b), fold.op, next, axis.body->results);
    }
    loop.body = body_close(b, outer, next);
    return emit_certified(b, axis.stm->certificates, (Exp){EXP_LOOP, .loop = loop});
}

static const char *serialise(Site *site)
{
    Builder *b = site->builder;
    Axis axis = site->axis;
    if (!axis.nest) {
        PUSH(b->stms, axis.stm);
        site->results = operands_of(axis.stm->pattern);
    } else if (only_reduces(axis)) {
        site->results = emit_reduction(b, axis, nest_neutral(axis.nest));
    } else {
        site->results = emit_nest_as_loop(b, axis.nest);
        LAST(b->stms)->exp.loop.counter->name = axis.counter->name;
    }
    return NULL;
}

Step step_serialise(const char *axis)
{
    return (Step){RULE_SERIALISE, format("serialise(%s)", axis), serialise, axis};
}
