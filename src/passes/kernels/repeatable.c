/* Gives one value to a number that the program computes in two places, as `flatmap` does the length
 * of a segment. The folds that it rests on run in order, if they round.
 *
 *     total = reduce (+) 0 row                  total = loop t = 0 for x in row do t + x
 *     kept = filter (> total) row         =>    kept = filter (> total) row
 *     k = #[repeatable] opaque length(kept)     k = length(kept)
 *
 * Otherwise each copy would be reordered to suit the nest around it. This runs before the
 * simplifier has made the copies unlike, and looks no further out than the body that holds the
 * mark.
 */
#include "ir/query.h"
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"

typedef struct {
    Copier copier;
    VarSet needed; /* by a marked number */
    bool is_inside_needed;
} Orderer;

static bool is_mark(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_OPAQUE && (stm->attributes & ATTRIBUTE_REPEATABLE);
}

/* An operator that only picks among its operands gives the same in any order. */
static bool may_round(const Stm *stm, void *unused)
{
    const Exp *exp = &stm->exp;
    (void)unused;
    bool computes = exp->kind == EXP_APPLY && exp->apply.op != SCALAR_SELECT &&
                    exp->apply.op != SCALAR_MIN && exp->apply.op != SCALAR_MAX;
    return (computes || exp->kind == EXP_CALL) && operands_have_float(operands_of(stm->pattern));
}

static bool has_rounding_fold(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (body_contains(fold.op.body, may_round, NULL))
            return true;
    return false;
}

static void order_stm(Copier *c, const Stm *stm)
{
    Orderer *o = (Orderer *)c;
    bool outer = o->is_inside_needed;
    bool is_needed = outer || var_set_has_any(&o->needed, stm->pattern);
    o->is_inside_needed = is_needed;
    Exp exp = copy_exp(c, &stm->exp);
    o->is_inside_needed = outer;
    const Nest *nest = exp_nest(&exp);
    if (!is_mark(stm, NULL) && !(is_needed && nest && has_rounding_fold(nest)))
        return copy_stm_as(c, stm, exp);
    Operands results =
        nest ? emit_nest_as_loop(c->builder, nest) : LIST(Operands, exp.opaque.value);
    copier_map_all(c, stm->pattern,
                   emit_given(c->builder, copy_operands(c, stm->certificates), results));
}

static const Body *order_body(Copier *c, const Body *body)
{
    EACH (stm, body->stms) {
        Stms slice = {0};
        if (is_mark(stm, NULL))
            body_slice(body, stm->pattern, &slice);
        EACH (needed, slice)
            var_set_add_all(&((Orderer *)c)->needed, needed->pattern);
    }
    return copy_body(c, body);
}

static const Program *order_repeatable(const Program *program)
{
    if (!program_contains(program, is_mark, NULL))
        return program;
    Orderer o = {0};
    copier_init(&o.copier, NEW(Builder, .lore = &lore_soacs));
    o.copier.statement = order_stm;
    o.copier.body = order_body;
    return copy_program(&o.copier, program);
}

const Pass pass_order_repeatable = {"order-repeatable", "soacs", NULL, order_repeatable};
