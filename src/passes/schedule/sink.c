/* Brings contractions that are written in other ways to the form that the policies know: maps
 * around a fold of numbers, with an i64 counter.
 *
 *     loop c for k { map j { c[j] + a[i, k] * b[k, j] } }
 *         =>    map j { loop s = c[j] for k { s + a[i, k] * b[k, j] } }
 *
 * This is loop interchange, and `reduce (map2 (+))` gets it too. It is legal if each point reads
 * only its own element of the state. It is done only where it makes a contraction, whose tiles then
 * take care of the order in memory. */
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/classify.h"

DEFINE_RULE(RULE_SINK, "sink-fold");
DEFINE_RULE(RULE_WIDEN_COUNTER, "widen-counter");

/* ---- Folds of rows ---- */

/* The map that ends the axis's body and gives all its results, or null. */
static const Stm *row_maker(Axis axis)
{
    Stms stms = axis.body->stms;
    Axis map;
    if (stms.count == 0 || !stm_is_axis(LAST(stms), &map) || !axis_is_map(map) ||
        map.state.count > 0 || !operands_equal(axis.body->results, operands_of(map.stm->pattern)))
        return NULL;
    if (axis.nest &&
        (axis.nest->folds.count != 1 || nest_mapped(axis.nest).count > 0 || axis.state.count > 0))
        return NULL;
    if ((axis.stm->attributes | map.stm->attributes) & ATTRIBUTES_OF_ORDER)
        return NULL;
    EACH (needed, CONCAT(map.stm->certificates, LIST(Operands, map.counter->limit)))
        if (needed.var && vars_find(stm_free_vars(axis.stm), needed.var) < 0)
            return NULL;
    return body_is_plain(&(Body){TAKE(stms, stms.count - 1)}) ? map.stm : NULL;
}

/* The fold at one point of that map. Gives false if that needs other points' elements. */
static bool emit_fold_at(Builder *b, Axis axis, const Stm *maker, Operands point, Operands *totals)
{
    const Nest *map = exp_nest(&maker->exp);
    Stms stms = CONCAT(TAKE(axis.body->stms, axis.body->stms.count - 1), map->body->stms);
    Lambda step =
        lambda_at(b, (Lambda){axis.state, NEW(Body, stms, map->body->results)}, map->space.at[0]);
    Fold fold = axis.nest ? axis.nest->folds.at[0] : (Fold){.neutral = axis.initial};
    fold.op = element_operator(b, fold.op);
    if (!step.body || (axis.nest && !fold.op.body))
        return false;
    fold.neutral = emit_index_each(b, fold.neutral, point);
    OpenAxis open = loop_open(b, axis.counter->name, axis.counter->limit,
                              axis.nest ? (Operands){0} : fold.neutral);
    Copier *c = copier_new(b);
    copier_map_all(c, LIST(Vars, axis.counter, map->space.at[0]),
                   LIST(Operands, open.index, point.at[0]));
    Operands next = copy_apply(c, step, open.state);
    if (axis.nest)
        *totals = emit(b, exp_soac((Nest){LIST(Vars, open.counter), LIST(Folds, fold),
                                          .body = body_close(b, open.outer, next)}));
    else
        *totals = axis_close(b, open, next);
    return true;
}

/* Replaces the last statement with maps around a fold, as deep as they go. If it gives false, the
 * builder is of no more use. */
static bool sink_last(Builder *b, Operands *results)
{
    Axis axis;
    const Stm *maker = stm_is_axis(LAST(b->stms), &axis) ? row_maker(axis) : NULL;
    if (!maker)
        return false;
    TRUNCATE(b->stms, b->stms.count - 1);
    Tabulation map = tabulation_open(b, space_shape(exp_nest(&maker->exp)->space));
    if (!emit_fold_at(b, axis, maker, map.indices, results) ||
        (operand_is_array(results->at[0]) && !sink_last(b, results)))
        return false;
    *results = tabulation_close(b, map, (Operands){0}, *results);
    certify_from(b, b->stms.count - 1, CONCAT(axis.stm->certificates, maker->certificates));
    return true;
}

typedef struct {
    Copier copier;
    Vars rows;      /* the counters of the nests around */
    VarSet outside; /* what the outermost of them has from outside */
} FoldSinker;

/* With its own outer maps, or with the map around it. */
static bool makes_contraction(FoldSinker *s, const Stm *stm)
{
    LoopNest nest = classify_nest(stm, (Vars){0});
    if (find_contraction(&nest, &(Contraction){0}))
        return true;
    Body row = {CONCAT(s->copier.builder->stms, LIST(Stms, stm))};
    Var *counter =
        s->rows.count > 0 ? copy_operand(&s->copier, operand_of(LAST(s->rows))).var : NULL;
    return counter && nest_contracts_with(body_accesses(&row, LIST(Vars, counter)), stm, counter);
}

/* A fold without steps never visits its rows, of which there may be a great many if they are empty.
 * This puts the maps that have replaced it in a branch. */
static Operands emit_if_has_steps(Builder *b, const Stm *fold, const Stm *maps)
{
    Axis axis;
    stm_is_axis(fold, &axis);
    Operand has_steps = emit_binary(b, SCALAR_LT, operand_size(0), axis.counter->limit);
    Stms outer = body_open(b);
    Operands initial = {0};
    EACH (array, axis.nest ? nest_neutral(axis.nest) : axis.initial)
        PUSH(initial, emit_copy(b, array));
    certify_from(b, 0, fold->certificates);
    const Body *otherwise = body_close(b, outer, initial);
    return emit_if(b, has_steps, NEW(Body, LIST(Stms, maps), operands_of(maps->pattern)),
                   otherwise);
}

static void sink_fold(FoldSinker *s, const Stm *stm)
{
    Builder *b = s->copier.builder,
            trial = {b->lore, LIST(Stms, LAST(b->stms)), .location = stm->location};
    Operands results;
    if (!sink_last(&trial, &results) || !makes_contraction(s, LAST(trial.stms)) ||
        !rule_try(RULE_SINK, stm))
        return;
    const Stm *fold = POP(b->stms);
    if (s->rows.count == 0) /* inside a map, a branch would cost the tiles */
        results = emit_if_has_steps(b, fold, LAST(trial.stms));
    else
        PUSH(b->stms, LAST(trial.stms));
    copier_map_all(&s->copier, stm->pattern, results);
}

/* ---- Narrow counters ---- */

static bool has_narrow_counter(const FoldSinker *s, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    if (stm->exp.kind != EXP_LOOP || loop->condition || loop->counter->type.prim == PRIM_I64)
        return false;
    Var *limit = loop->counter->limit.var;
    return s->rows.count > 1 && (!limit || var_set_has(&s->outside, limit)) &&
           body_loads(loop->body).count > 1;
}

/* loop for (k: i32) < n  =>  loop for (wide: i64) < n { k = wide } */
static void widen_counter(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    const Loop *loop = &stm->exp.loop;
    Operand limit =
        emit_convert(b, CONVERT_SIGNED, PRIM_I64, copy_operand(c, loop->counter->limit));
    Loop wide = {.initial = copy_operands(c, loop->initial),
                 .params = copy_binders(c, loop->params, POINT_LAMBDA_PARAM),
                 .counter = var_counter(loop->counter->name, limit)};
    Stms outer = body_open(b);
    copier_map(c, loop->counter,
               emit_convert(b, CONVERT_SIGNED, loop->counter->type.prim, operand_of(wide.counter)));
    Operands results = copy_inline(c, loop->body);
    wide.body = body_close(b, outer, results);
    copy_stm_as(c, stm, (Exp){EXP_LOOP, .loop = wide});
}

/* The counter that has become an i64, if the statement makes one of it again. */
static Operand widened_counter(Copier *c, const Exp *exp)
{
    bool widens = exp->kind == EXP_CONVERT && exp->convert.to == PRIM_I64 &&
                  exp->convert.value.var && var_is_counter(exp->convert.value.var);
    const Exp *narrow =
        widens ? operand_definition(copy_operand(c, exp->convert.value), EXP_CONVERT) : NULL;
    return narrow ? narrow->convert.value : (Operand){0};
}

/* ---- The pass ---- */

static void sink_stm(Copier *c, const Stm *stm)
{
    FoldSinker *s = (FoldSinker *)c;
    const Nest *nest = exp_nest(&stm->exp);
    Operand counter = widened_counter(c, &stm->exp);
    if (counter.var && stm->certificates.count == 0)
        return copier_map(c, stm->pattern.at[0], counter);
    if (has_narrow_counter(s, stm) && rule_try(RULE_WIDEN_COUNTER, stm))
        return widen_counter(c, stm);
    if (nest && s->rows.count == 0) {
        s->outside = (VarSet){0};
        var_set_add_all(&s->outside, stm_free_vars(stm));
    }
    Vars around = s->rows;
    s->rows = nest ? CONCAT(around, nest->space) : around;
    copy_stm(c, stm);
    s->rows = around;
    if (exp_bodies(&stm->exp).count > 0)
        sink_fold(s, stm);
}

static bool may_be_other_form(const Stm *stm, void *unused)
{
    (void)unused;
    Axis axis;
    return stm_is_axis(stm, &axis) ? !axis_is_map(axis) && row_maker(axis)
                                   : stm->exp.kind == EXP_LOOP && !stm->exp.loop.condition;
}

static const Program *sink_folds(const Program *program)
{
    if (!program_contains(program, may_be_other_form, NULL))
        return program;
    int64_t before = rule_control.applied;
    FoldSinker s = {*copier_new(NEW(Builder, &lore_soacs))};
    s.copier.statement = sink_stm;
    const Program *sunk = copy_program(&s.copier, program);
    return rule_control.applied > before ? pass_simplify.run(sunk) : program;
}

const Pass pass_sink_folds = {"sink-folds", "soacs", NULL, sink_folds};
