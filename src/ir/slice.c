#include "ir/slice.h"

#include "ir/interior.h"
#include "ir/query.h"
#include "ir/tile.h"

static bool has_effect(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    return exp_has(exp, NATURE_FRESH | NATURE_IN_PLACE) ||
           (exp->kind == EXP_OP && exp->op.info != &op_interior && exp->op.info != &op_element) ||
           exp->kind == EXP_CALL || exp->kind == EXP_LOOP;
}

bool stm_is_plain(const Stm *stm)
{
    return !stm_contains(stm, has_effect, NULL);
}

bool body_is_plain(const Body *body)
{
    return !body_contains(body, has_effect, NULL);
}

bool stm_is_fallback(const Stm *stm)
{
    return stm->exp.kind == EXP_BRANCH && (stm->attributes & ATTRIBUTE_SHORTCUT) &&
           stm->exp.branch.arms.at[0].body->stms.count == 0;
}

bool body_slice(const Body *body, Vars wanted, Stms *slice)
{
    VarSet live = {0};
    var_set_add_all(&live, wanted);
    Stms backwards = {0};
    for (int i = body->stms.count - 1; i >= 0; i--) {
        if (var_set_has_any(&live, body->stms.at[i]->pattern)) {
            var_set_add_all(&live, stm_free_vars(body->stms.at[i]));
            PUSH(backwards, body->stms.at[i]);
        }
    }
    *slice = (Stms){0};
    while (backwards.count > 0)
        PUSH(*slice, POP(backwards));
    return body_is_plain(&(Body){*slice});
}

Stms stms_without_dead(Stms stms, Operands results, bool (*may_drop)(const Stm *stm))
{
    VarSet live = {0};
    var_set_add_all(&live, body_free_vars(&(Body){.results = results}));
    Stms backwards = {0}, kept = {0};
    for (; stms.count > 0; stms.count--) {
        if (var_set_has_any(&live, LAST(stms)->pattern) || !may_drop(LAST(stms))) {
            var_set_add_all(&live, stm_free_vars(LAST(stms)));
            PUSH(backwards, LAST(stms));
        }
    }
    while (backwards.count > 0)
        PUSH(kept, POP(backwards));
    return kept;
}

const Body *body_without(const Body *body, Vars given)
{
    VarSet known = {0};
    var_set_add_all(&known, given);
    Body *rest = NEW(Body, .results = body->results);
    EACH (stm, body->stms)
        if (!var_set_has_any(&known, stm->pattern))
            PUSH(rest->stms, stm);
    return rest;
}
