#include "passes/schedule/axis.h"

#include "ir/slice.h"
#include "ir/vector.h"

bool stm_is_axis(const Stm *stm, Axis *axis)
{
    const Nest *nest = exp_nest(&stm->exp);
    const Loop *loop = stm->exp.kind == EXP_LOOP ? &stm->exp.loop : NULL;
    if (loop && loop->counter && loop->counter->type.prim == PRIM_I64) {
        *axis = (Axis){stm, loop->counter, loop->body, NULL, loop->params, loop->initial};
        return true;
    }
    if (!nest || nest->space.count > 1 || nest->step || nest->after.body || nest_is_histogram(nest))
        return false;
    *axis = (Axis){stm, nest->space.at[0], nest->body, nest, .initial = nest->accumulators};
    EACH (accumulator, nest->accumulators)
        PUSH(axis->state, accumulator.var);
    return true;
}

bool axis_is_named(Axis axis, const char *name)
{
    return axis.counter->name && string_equal(axis.counter->name, name);
}

bool body_axis(const Body *body, const char *name, Axis *axis)
{
    EACH (stm, body->stms)
        if (stm_is_axis(stm, axis) && axis_is_named(*axis, name))
            return true;
    return false;
}

bool axis_is_map(Axis axis)
{
    return axis.nest && nest_is_map(axis.nest);
}

bool axis_only_folds(Axis axis)
{
    return axis.nest && axis.nest->folds.count > 0 &&
           axis.body->results.count == nest_fed_count(axis.nest);
}

const char *name_after(const char *axis)
{
    return format("%s_after", axis);
}

bool stm_folds(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP || (exp_nest(&stm->exp) && exp_nest(&stm->exp)->folds.count);
}

bool stm_is_cheap(const Stm *stm)
{
    return stm->exp.kind == EXP_REPLICATE ? !operand_is_array(stm->exp.replicate.value)
                                          : stm_is_plain(stm);
}

bool axis_holds_only(Axis axis, Axis inner)
{
    EACH (stm, axis.body->stms)
        if (stm != inner.stm && !stm_is_cheap(stm))
            return false;
    return operands_equal(axis.body->results, operands_of(inner.stm->pattern));
}

bool axis_is_regular_in(Axis axis, Axis inner)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(axis.stm));
    EACH (operand, CONCAT(inner.stm->certificates, LIST(Operands, inner.counter->limit)))
        if (operand.var && !var_set_has(&outside, operand.var))
            return false;
    return true;
}

static bool combines_in_place(const Stm *stm, void *unused)
{
    (void)unused;
    const Store *store = exp_as_op(&stm->exp, &op_store);
    return (stm->exp.kind == EXP_ACCUMULATE && stm->exp.accumulate.op.body) ||
           (store && store->kind == STORE_COMBINED);
}

bool axis_is_idempotent(Axis axis)
{
    return axis.nest && !body_contains(axis.body, combines_in_place, NULL);
}

Operands copy_point(Copier *c, Axis axis, Operand index, Operands state)
{
    copier_map(c, axis.counter, index);
    copier_map_all(c, axis.state, state);
    return copy_inline(c, axis.body);
}

Operands copy_certificates(Copier *c, Axes axes)
{
    Operands certificates = {0};
    EACH (axis, axes)
        APPEND(certificates, copy_operands(c, axis.stm->certificates));
    return certificates;
}

Operand emit_extent(Builder *b, const Var *counter)
{
    return emit_binary(b, SCALAR_MAX, counter->limit, operand_size(0));
}

Operand emit_tile_count(Builder *b, Operand extent, Operand size)
{
    Operand spare = emit_binary(b, SCALAR_ADD, size, operand_size(-1));
    return emit_binary(b, SCALAR_UDIV, emit_binary(b, SCALAR_ADD, extent, spare), size);
}

Operands emit_fold_tile(Copier *c, Axis fold, Operand tile, Operand size)
{
    Builder *b = c->builder;
    Operand first = emit_binary(b, SCALAR_MUL, tile, size);
    Operand left = emit_binary(b, SCALAR_SUB, emit_extent(b, fold.counter), first);
    Var *counter = var_counter(fold.counter->name, emit_binary(b, SCALAR_MIN, left, size));
    Nest part = {LIST(Vars, counter), copy_folds(c, fold.nest->folds)};
    Stms outer = body_open(b);
    Operand index = emit_binary(b, SCALAR_ADD, first, operand_of(counter));
    part.body = body_close(b, outer, copy_point(c, fold, index, (Operands){0}));
    return emit(b, exp_op(&op_serial, &part));
}

/* ---- Building ---- */

OpenAxis map_open(Builder *b, const char *name, Operand limit, Operands accumulators)
{
    Var *counter = var_counter(name, limit);
    return (OpenAxis){true, counter, operand_of(counter), accumulators, accumulators, body_open(b)};
}

OpenAxis loop_open(Builder *b, const char *name, Operand limit, Operands initial)
{
    OpenAxis loop = map_open(b, name, limit, initial);
    loop.is_map = false;
    loop.state = operands_of(vars_like(initial));
    return loop;
}

OpenAxis axis_open(Builder *b, Axis model, const char *name, Operand limit, Operands initial)
{
    if (model.nest)
        return map_open(b, name, limit, initial);
    OpenAxis loop = loop_open(b, name, limit, initial);
    loop.state = operands_of(copy_binders(copier_new(b), model.state, POINT_LAMBDA_PARAM));
    return loop;
}

Operands axis_close(Builder *b, OpenAxis axis, Operands results)
{
    const Body *body = body_close(b, axis.outer, results);
    Nest map = {LIST(Vars, axis.counter), .accumulators = axis.initial, .body = body};
    Loop loop = {.initial = axis.initial, .counter = axis.counter, .body = body};
    EACH (param, axis.state)
        PUSH(loop.params, param.var);
    return emit(b, axis.is_map ? exp_op(&op_serial, &map) : (Exp){EXP_LOOP, .loop = loop});
}
