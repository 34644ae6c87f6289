/* Where only the data can say whether lanes pay, the program finds out. The body, up to the last
 * statement in doubt, becomes a race (ir/tunable.h), whose second arm the widener runs lane by
 * lane:
 *
 *     map i { let y = while ... i ...  =>  map i { let y = race { while ... } { while ... }
 *             g(y) }                               g(y) }
 *
 * The nest's folds stay outside, and folds of floats inside become loops, so both arms give the
 * same bits. */
#include "ir/interior.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

/* ---- Doubts ---- */

bool stm_parts_ways(const Stm *stm, void *divergence)
{
    const Divergence *d = divergence;
    const Loop *loop = &stm->exp.loop;
    if (stm->exp.kind != EXP_LOOP && !exp_nest(&stm->exp))
        return false;
    Operand end = exp_nest(&stm->exp) ? exp_nest(&stm->exp)->space.at[0]->limit
                  : loop->condition   ? loop->condition->results.at[0]
                                      : loop->counter->limit;
    return operand_varies_with(d->accesses, end, d->counter);
}

/* An index that steps evenly, by whatever stride, leaves nothing to the data. */
static bool is_gathered(const Divergence *d, const Stm *stm)
{
    EACH (subscript, stm_is_load(stm) ? stm->exp.index.slice : (Slice){0})
        EACH (term, operand_affine(d->accesses, subscript.start).sum.terms)
            if (term.var != d->counter &&
                operand_varies_with(d->accesses, operand_of(term.var), d->counter))
                return true;
    return false;
}

bool stm_is_doubtful(const Stm *stm, void *divergence)
{
    const Divergence *d = divergence;
    if (stm->exp.kind == EXP_BRANCH)
        return !(stm->attributes & ATTRIBUTE_SHORTCUT) &&
               operand_varies_with(d->accesses, stm->exp.branch.selector, d->counter);
    return is_gathered(d, stm) || stm_parts_ways(stm, divergence);
}

/* ---- The same bits ---- */

static void copy_in_order(Copier *c, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (!nest || !operands_have_float(nest_neutral(nest)))
        return copy_stm(c, stm);
    Exp exp = copy_exp(c, &stm->exp);
    Operands results = emit_nest_as_loop(c->builder, exp_nest(&exp));
    copier_map_all(c, stm->pattern,
                   emit_given(c->builder, copy_operands(c, stm->certificates), results));
}

static const Body *body_in_order(Builder *b, const Body *body)
{
    Copier *c = copier_new(b);
    c->statement = copy_in_order;
    return copy_body(c, body);
}

bool stm_shows_order(const Stm *stm, void *unused)
{
    (void)unused;
    const Accumulate *write = &stm->exp.accumulate;
    return stm->exp.kind == EXP_ACCUMULATE && write->op.body && operands_have_float(write->values);
}

/* ---- The race ---- */

/* The variables of some statements that what follows them uses. */
static Vars live_after(Stms stms, const Body *rest)
{
    VarSet used = {0};
    var_set_add_all(&used, body_free_vars(rest));
    Vars live = {0};
    EACH (stm, stms)
        EACH (var, stm->pattern)
            if (var_set_has(&used, var))
                PUSH(live, var);
    return live;
}

const Stm *stm_raced(const Lore *lore, const Stm *stm, Divergence divergence)
{
    Nest nest = *exp_nest(&stm->exp);
    Stms stms = nest.body->stms;
    int end = stms.count;
    while (end > 0 && !stm_contains(stms.at[end - 1], stm_is_doubtful, &divergence))
        end--;
    const Body *rest = NEW(Body, DROP(stms, end), nest.body->results);
    Vars live = live_after(TAKE(stms, end), rest);
    const Body *doubtful = NEW(Body, TAKE(stms, end), operands_of(live));
    if (end == 0 || nest_interior(&nest).box || body_contains(doubtful, stm_shows_order, NULL))
        return NULL;

    Builder b = {lore, .location = stm->location};
    Copier *c = copier_new(&b);
    const Body *together = body_in_order(&b, doubtful);
    const Body *in_turn = body_in_order(&b, doubtful);
    copier_map_all(c, live, emit_race(&b, operand_of(nest.space.at[0]), together, in_turn));
    Operands results = copy_inline(c, rest);
    nest.body = body_close(&b, (Stms){0}, results);
    return NEW(Stm, stm->pattern, exp_like_nest(&stm->exp, nest), stm->certificates,
               stm->attributes, stm->location);
}
