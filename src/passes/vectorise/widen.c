#include "passes/vectorise/widen.h"

#include "ir/interior.h"

#include "ir/tables/access.h"

/* ---- Statements ---- */

static bool widen_as(Widener *w, const Stm *stm, WideValue wide)
{
    wide.value = emit_certified(w->copier.builder, copy_operands(&w->copier, stm->certificates),
                                (Exp){EXP_USE, .use = {wide.value}})
                     .at[0];
    wide_bind(w, stm->pattern.at[0], wide);
    return true;
}

/* All lanes are inside together, if they are neighbours along its last dimension. */
static bool widen_interior(Widener *w, const Stm *stm)
{
    const InteriorBox *old = stm->exp.op.data;
    WideValue last = wide_of(w, LAST(old->indices));
    Operands others =
        CONCAT(TAKE(old->indices, old->indices.count - 1), CONCAT(old->lower, old->upper));
    if (last.how != WIDE_LINEAR || !operand_is(last.step, 1) || !operand_is(old->count, 1) ||
        any_varies(w, others))
        return widen_to(w, stm, WIDE_UNIFORM, (Exp){EXP_USE, .use = {operand_bool(false)}});
    InteriorBox box = *(const InteriorBox *)copy_exp(&w->copier, &stm->exp).op.data;
    LAST(box.indices) = last.value;
    box.count = w->count;
    return widen_to(w, stm, WIDE_UNIFORM, exp_op(&op_interior, &box));
}

static bool widen_natively(Widener *w, const Stm *stm)
{
    switch (stm->exp.kind) {
    case EXP_USE:
        return widen_as(w, stm, wide_of(w, stm->exp.use.value));
    case EXP_APPLY:
        return widen_apply(w, stm);
    case EXP_CONVERT:
        return widen_convert(w, stm);
    case EXP_ASSERT:
        return widen_assert(w, stm);
    case EXP_ACCUMULATE:
        return widen_accumulate(w, stm);
    case EXP_BRANCH:
        return widen_branch(w, stm);
    case EXP_LOOP:
        return widen_loop(w, stm);
    case EXP_OP:
        if (stm->exp.op.info == &op_race)
            return widen_to(w, stm, WIDE_UNIFORM, exp_op(&op_race, &(Unary){w->first}));
        if (stm->exp.op.info == &op_interior)
            return widen_interior(w, stm);
        return exp_nest(&stm->exp) && widen_inner_nest(w, stm);
    case EXP_CALL:
    case EXP_OPAQUE:
        return false;
    default:
        if (stm->pattern.at[0]->type.prim == PRIM_UNIT ||
            any_varies(w, stm->pattern.at[0]->type.shape))
            return false;
        return stm->exp.kind == EXP_INDEX ? widen_index(w, stm) : widen_array(w, stm);
    }
}

static bool widen_stm(Widener *w, const Stm *stm)
{
    Builder *b = w->copier.builder;
    const WideValue *assumed = id_map_get(&w->assumed, stm->pattern.at[0]->id);
    if (assumed)
        return widen_as(w, stm, *assumed);
    if (!any_varies(w, operands_of(stm_free_vars(stm)))) {
        copy_stm(&w->copier, stm);
        EACH (var, stm->pattern)
            id_map_put(&w->wides, var->id, NULL);
        return true;
    }
    Stms outer = body_open(b);
    bool done = widen_natively(w, stm) && !w->refusal;
    Stms made = body_close(b, outer, (Operands){0})->stms;
    if (done) {
        APPEND(b->stms, made);
        return true;
    }
    w->refusal = NULL;
    return stm_is_race(stm) ? refuse(w, "its points cannot take turns") : widen_by_lanes(w, stm);
}

bool widen_inline(Widener *w, const Body *body, WideValues *results)
{
    Builder *b = w->copier.builder;
    Builder outer = *b;
    EACH (stm, body->stms) {
        activity.location = b->location = stm->location;
        b->attributes = stm->attributes;
        if (w->refusal || !widen_stm(w, stm))
            break;
    }
    b->location = outer.location;
    b->attributes = outer.attributes;
    *results = wides_of(w, body->results);
    return !w->refusal;
}

/* ---- The nest ---- */

/* A mapped value, as the nest takes it: an array has a row for each point. */
static Operand emit_mapped(Widener *w, WideValue wide)
{
    Builder *b = w->copier.builder;
    if (wide.how == WIDE_UNIFORM && operand_is_array(wide.value))
        return emit_value(
            b, (Exp){EXP_REPLICATE, .replicate = {LIST(Operands, w->count), wide.value}});
    if (wide.how != WIDE_PRIVATE)
        return emit_lanes(w, wide);
    Index used = {wide.value, slice_at(operand_shape(wide.value), (Operands){0})};
    LAST(used.slice).count = w->count;
    Permute lanes_first = {emit_value(b, (Exp){EXP_INDEX, .index = used}),
                           LIST(Ints, used.slice.count - 1)};
    while (lanes_first.order.count < used.slice.count)
        PUSH(lanes_first.order, lanes_first.order.count - 1);
    return emit_value(b, (Exp){EXP_PERMUTE, .permute = lanes_first});
}

/* The body, or that of `after`. `carried` gets the variations of what goes from one to the other.
 */
static const Body *widen_part(Widener *w, const Body *body, int fed, WideValues *carried)
{
    Builder *b = w->copier.builder;
    Stms outer = body_open(b);
    w->staging.stms = (Stms){0};
    w->staged.count = 0;
    w->mask = emit_value(b, exp_op(&op_prefix, &(Prefix){w->lanes, w->count}));
    WideValues wides;
    Operands results = {0};
    if (widen_whole(w, body, &wides)) {
        EACH_SLOT (wide, wides) {
            if (results.count < fed || (carried && wide->how == WIDE_LINEAR))
                *wide = (WideValue){WIDE_VECTOR, emit_as(w, *wide, WIDE_VECTOR)};
            PUSH(results,
                 carried || wide->how == WIDE_SHARED ? wide->value : emit_mapped(w, *wide));
        }
    }
    if (carried)
        *carried = wides;
    b->stms = CONCAT(w->staging.stms, b->stms);
    return body_close(b, outer, results);
}

static const char *nest_refusal(const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    EACH (neutral, nest_neutral(nest))
        if (operand_type(neutral).kind != KIND_NUMBER)
            return "there are no vectors of what it folds";
    EACH (fold, nest->folds)
        if (nest->after.body && !operator_is_straight(fold.op))
            return "its operator is more than arithmetic";
    return stm_contains(stm, stm_is_trace, NULL) ? "it traces" : NULL;
}

Version nest_widened(const Lore *lore, const Stm *stm, int lanes)
{
    const Nest *old = exp_nest(&stm->exp);
    Widener w;
    widener_init(&w, NEW(Builder, lore, .location = stm->location), old, lanes);
    w.refusal = nest_refusal(stm);
    Nest nest = {.accumulators = old->accumulators, .step = lanes, .count = w.count.var};
    nest.folds = copy_folds(&w.copier, old->folds);
    nest.space = copy_binders(&w.copier, old->space, POINT_LAMBDA_PARAM);
    w.first = operand_of(nest.space.at[0]);
    wide_bind(&w, old->space.at[0], (WideValue){WIDE_LINEAR, w.first, operand_size(1)});
    EACH (accumulator, old->accumulators)
        wide_bind(&w, accumulator.var, (WideValue){WIDE_SHARED, accumulator});

    WideValues carried = {0};
    nest.body = widen_part(&w, old->body, nest_fed_count(old), old->after.body ? &carried : NULL);
    if (old->after.body && !w.refusal) {
        EACH_INDEX (i, carried)
            PUSH(nest.after.params,
                 widen_binder(&w, old->after.params.at[i], carried.at[i].how, POINT_LAMBDA_PARAM));
        nest.after.body = widen_part(&w, old->after.body, 0, NULL);
    }
    return (Version){w.refusal, w.refusal ? nest : nest_refined(lore, stm, nest), w.test.stms,
                     w.suits};
}
