/* How much work a nest is, by which the runtime decides on threads. */
#include "backends/cpu/cpu.h"

#include <math.h>

typedef struct {
    const Lowering *l;
    VarSet known; /* before the nest starts */
    IdMap steps;  /* from the `count` of a nest to its step */
    double accumulation;
    bool is_uneven;
} Estimator;

static Term constant(double value)
{
    return term_constant(scalar_of_real(PRIM_F64, value));
}

Term term_real(Term size)
{
    return term_convert(CONVERT_SIGNED, PRIM_F64, size);
}

static Term compute(ScalarOp op, Term a, Term b)
{
    if (a->kind == TERM_CONSTANT && b->kind == TERM_CONSTANT)
        return term_constant(scalar_apply(op, (Scalar[]){a->constant, b->constant}));
    return term_apply(op, LIST(Terms, a, b));
}

static Term guess(Estimator *e)
{
    enum { USUAL_TRIPS = 64 };
    e->is_uneven = true;
    return constant(USUAL_TRIPS);
}

static Term estimate_size(Estimator *e, Operand size)
{
    const int *step = size.var ? id_map_get(&e->steps, size.var->id) : NULL;
    if (step)
        return constant(*step);
    if (!size.var || var_set_has(&e->known, size.var))
        return term_real(lower_operand(e->l, size));
    Term usual = guess(e);
    const Exp *exp = operand_definition(size, EXP_APPLY);
    Operands x = exp ? exp->apply.arguments : (Operands){0};
    if (x.count != 2 || (x.at[1].var && !var_set_has(&e->known, x.at[1].var)))
        return usual;
    switch (exp->apply.op) { /* as in the size of a tile, and the number of them */
    case SCALAR_MIN:
        return estimate_size(e, x.at[1]);
    case SCALAR_MAX:
    case SCALAR_ADD:
        return estimate_size(e, x.at[0]);
    case SCALAR_UDIV:
        return x.at[1].var || operand_is(x.at[1], 0)
                   ? usual
                   : compute(SCALAR_DIV, estimate_size(e, x.at[0]), estimate_size(e, x.at[1]));
    default:
        return usual;
    }
}

static Term estimate_stm(Estimator *e, const Stm *stm);

static Term estimate_bodies(Estimator *e, Bodies bodies)
{
    Term fixed = constant(1), varying = NULL;
    EACH (body, bodies) {
        EACH (stm, body->stms) {
            Term own = estimate_stm(e, stm);
            if (own->kind == TERM_CONSTANT)
                fixed = compute(SCALAR_ADD, fixed, own);
            else
                varying = varying ? compute(SCALAR_ADD, varying, own) : own;
        }
    }
    return varying ? compute(SCALAR_ADD, varying, fixed) : fixed;
}

static Term estimate_nest(Estimator *e, const Exp *exp)
{
    const Nest *nest = exp_nest(exp);
    double step = nest->step ?: 1;
    if (nest->step > 0)
        id_map_put(&e->steps, nest->count->id, &nest->step);
    Term each = compute(SCALAR_MUL, estimate_bodies(e, exp_bodies(exp)), constant(1 / step));
    if (nest_is_histogram(nest))
        each = compute(SCALAR_ADD, each, constant(nest->folds.count * e->accumulation));
    return compute(SCALAR_MUL, estimate_size(e, nest->space.at[0]->limit), each);
}

static Term estimate_stm(Estimator *e, const Stm *stm)
{
    enum { COSTLY = 12, CALL = 16 };
    const Exp *exp = &stm->exp;
    const Store *store = exp_as_op(exp, &op_store);
    const Gather *gather = exp_as_op(exp, &op_gather);
    Bodies bodies = exp_bodies(exp);
    Term work = constant(1);
    switch (exp->kind) {
    case EXP_APPLY:
        return constant(scalar_op_has(exp->apply.op, TRAIT_COSTLY) ? COSTLY : 1);
    case EXP_BRANCH:
        return estimate_bodies(e, stm->attributes & ATTRIBUTE_SHORTCUT ? TAKE(bodies, 1) : bodies);
    case EXP_LOOP:
        work = exp->loop.condition ? guess(e) : estimate_size(e, exp->loop.counter->limit);
        return compute(SCALAR_MUL, work, estimate_bodies(e, bodies));
    case EXP_CALL:
        return compute(SCALAR_MUL, guess(e), constant(CALL));
    case EXP_ACCUMULATE:
        return constant(bodies.count > 0 ? e->accumulation : 2);
    case EXP_OP:
        if (gather)
            return constant(gather->lanes);
        if (store && store->kind == STORE_COMBINED && e->accumulation > COSTLY)
            return constant(e->accumulation * store->access.lanes);
        return exp_nest(exp) ? estimate_nest(e, exp) : work;
    default:
        EACH (extent, exp_has(exp, NATURE_FRESH) && exp->kind != EXP_SCRATCH
                          ? stm->pattern.at[0]->type.shape
                          : (Operands){0})
            work = compute(SCALAR_MUL, work, estimate_size(e, extent));
        return work;
    }
}

WorkEstimate nest_work(const Lowering *l, const Stm *stm)
{
    enum { PLAIN = 4, ATOMIC = 50 };
    Estimator e = {l, .accumulation = PLAIN};
    var_set_add_all(&e.known, stm_free_vars(stm));
    Term plain = estimate_nest(&e, &stm->exp);
    e.accumulation = ATOMIC;
    Term with_atomics = estimate_nest(&e, &stm->exp);
    Term body = estimate_bodies(&e, LIST(Bodies, exp_nest(&stm->exp)->body));
    return (WorkEstimate){plain, with_atomics, e.is_uneven,
                          body->kind == TERM_CONSTANT ? body->constant.real : INFINITY};
}

bool stm_is_trifling(const Stm *stm)
{
    enum { TRIFLING = 256 };
    Estimator e = {.accumulation = 1};
    Term work = estimate_stm(&e, stm);
    if (stm->exp.kind == EXP_UPDATE)
        EACH (extent, operand_shape(stm->exp.update.value))
            work = compute(SCALAR_MUL, work, estimate_size(&e, extent));
    return !e.is_uneven && work->constant.real < TRIFLING;
}
