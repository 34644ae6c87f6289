/* Hoisting under a guard. Invariant work that may be long, or take much memory, must not be done
 * for a loop or nest that takes no steps. So it moves into a branch in front, which asks that:
 *
 *                                              let m' = select(0 < n, m, 0)
 *     loop for i < n {                         let t' = if 0 < n then map f [m] else scratch [0]
 *         let t = map f [m]             =>     loop for i < n {
 *         ... t ...                                let t = t'[0:m]
 *     }                                            ... t ...
 *
 * The slice is safe only where it stands, so nothing that reads it follows it out unguarded. All of
 * a body's work moves into one branch, where it can still be fused. */
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/simplify/simplifier.h"
#include "passes/simplify/trips.h"

/* ---- Choosing the work ---- */

typedef struct {
    Visitor visitor;
    Rewrite *rw;
    Stms work;
    VarSet moved;   /* the variables of the work */
    IdMap outcomes; /* of those, the Operand that the guard gives */
} Hoist;

/* The guard asks just what the body's running does, so it also stands for that as a reason why an
 * index is safe. A fold's operator may not run even so. */
static bool may_follow(const Hoist *h, const Stm *stm, const Body *body, const VarSet *invariant)
{
    bool always_runs = body_runs_each_step(body, &h->rw->stm->exp);
    if (stm_hazards(stm) & ~(always_runs ? HAZARD_GUARDED : 0) ||
        !simplifier_is_movable(h->rw->simplifier, stm))
        return false;
    EACH (var, stm_uses(stm))
        if (!var_set_has(invariant, var) && !rewrite_is_outer(h->rw, operand_of(var)))
            return false;
    return var_set_has_any(invariant, stm_uses(stm));
}

/* Until fusion is over, passes gain more from seeing how a generated array is made. */
static bool is_worth_moving(const Hoist *h, const Stm *stm)
{
    bool fused = h->rw->simplifier->options.fused || h->rw->builder->lore->ops != lore_soacs.ops;
    return stm_is_lengthy(stm) && (fused || !stm_generates_array(stm));
}

/* The statements that wait for a guard, the lengthy ones that depend on them alone, and what lies
 * between. Any other may stay, in plain view. */
static void choose_work(Hoist *h, const Body *body)
{
    VarSet invariant = {0}, needed = {0};
    EACH (stm, body->stms)
        if (simplifier_fact(h->rw->simplifier, stm->pattern.at[0])->awaits_guard ||
            may_follow(h, stm, body, &invariant))
            var_set_add_all(&invariant, stm->pattern);
    for (int i = body->stms.count - 1; i >= 0; i--) {
        const Stm *stm = body->stms.at[i];
        if (var_set_has_any(&invariant, stm->pattern) &&
            (is_worth_moving(h, stm) || var_set_has_any(&needed, stm->pattern))) {
            var_set_add_all(&needed, stm_uses(stm));
            var_set_add_all(&h->moved, stm->pattern);
        }
    }
    EACH (stm, body->stms)
        if (var_set_has_any(&h->moved, stm->pattern))
            PUSH(h->work, stm);
}

/* ---- Moving it ---- */

static Operand emit_takes_steps(Builder *b, const Exp *exp)
{
    if (exp->kind == EXP_LOOP && exp->loop.condition)
        return emit_apply(b, (Lambda){exp->loop.params, exp->loop.condition}, exp->loop.initial)
            .at[0];
    return emit_all_positive(b, exp_trip_counts(exp));
}

/* Gives a value for each of the moved variables. Without steps an array has no rows. Its shape is
 * computed outside if it can be, since an unknown one would make a nest around it irregular. */
static Operands emit_guard(const Hoist *h)
{
    Builder *b = h->rw->builder;
    Operand steps = emit_takes_steps(b, &h->rw->stm->exp);
    Vars vars = h->moved.vars;
    Operands rows = ZEROED(Operands, vars.count), made = {0}, blanks = {0};
    EACH_INDEX (i, vars) {
        Operands shape = vars.at[i]->type.shape;
        if (shape.count > 0 && !var_set_has(&h->moved, shape.at[0].var))
            rows.at[i] = emit_select(b, steps, shape.at[0], operand_size(0));
    }
    Copier *c = copier_new(b);
    Stms outer = body_open(b);
    copy_stms(c, h->work);
    EACH_INDEX (i, vars) {
        Operand value = copy_operand(c, operand_of(vars.at[i]));
        Operands shape = CLONE(operand_shape(value));
        if (operand_prim(rows.at[i]) != PRIM_UNIT)
            shape.at[0] = rows.at[i];
        PUSH(made, emit_coerce(b, value, shape));
    }
    const Body *then = body_close(b, outer, made);

    outer = body_open(b);
    EACH_INDEX (i, vars) {
        Type type = vars.at[i]->type;
        type.shape = CLONE(type.shape);
        EACH_SLOT (extent, type.shape)
            *extent = var_set_has(&h->moved, extent->var) ? operand_size(0) : *extent;
        if (operand_prim(rows.at[i]) != PRIM_UNIT)
            type.shape.at[0] = rows.at[i];
        PUSH(blanks, emit_blank(b, type));
    }
    return emit_if(b, steps, then, body_close(b, outer, blanks));
}

/* Each moved variable is bound again where it was, to what the guard gave. */
static void rebind_work(Visitor *visitor, const Body **body)
{
    const Hoist *h = (Hoist *)visitor;
    Stms stms = {0};
    EACH (stm, (*body)->stms) {
        if (!var_set_has_any(&h->moved, stm->pattern)) {
            PUSH(stms, stm);
            continue;
        }
        EACH (var, stm->pattern) {
            Operand outcome = *(const Operand *)id_map_get(&h->outcomes, var->id);
            Exp exp = {EXP_USE, .use = {outcome}};
            if (operand_is_array(outcome))
                exp =
                    (Exp){EXP_INDEX, .index = {outcome, slice_at(var->type.shape, (Operands){0})}};
            PUSH(stms, NEW(Stm, LIST(Vars, var), exp, .location = stm->location));
        }
    }
    *body = NEW(Body, stms, (*body)->results, (*body)->notes);
}

static bool hoist_under_guard(Rewrite *rw, const Exp *exp)
{
    if (!rw->simplifier->guards_work || (exp->kind == EXP_OP && !exp_nest(exp)))
        return false;
    Hoist h = {{VISIT_REWRITE, .body = rebind_work}, rw};
    /* A histogram's operator also merges copies of the bins, with steps or without. */
    EACH (body, exp_bodies(exp))
        if (body_runs_each_step(body, exp) || !nest_is_histogram(exp_nest(exp)))
            choose_work(&h, body);
    if (h.work.count == 0)
        return false;
    Operands outcomes = emit_guard(&h);
    EACH_INDEX (i, outcomes)
        id_map_put(&h.outcomes, h.moved.vars.at[i]->id, &outcomes.at[i]);
    Exp lighter = *exp;
    visit_exp(&h.visitor, &lighter);
    return rewrite_in_place(rw, lighter);
}

static const Rule RULES[] = {
    {"hoist-under-guard", EXP_LOOP, hoist_under_guard},
    {"hoist-under-guard", EXP_OP, hoist_under_guard},
    {0},
};

const RuleSet hoisting_rules = {RULES, .moves_arrays = true};
