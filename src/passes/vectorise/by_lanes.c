/* The last resort: a loop that runs a statement for one lane after another. Vectors go in and come
 * out through small arrays. */
#include "ir/origin.h"
#include "ir/tables/aliases.h"
#include "passes/vectorise/widen.h"

/* The part of a private array that belongs to one lane. */
static Slice slice_of_lane(Operand array, Operand lane)
{
    Slice slice = slice_at(operand_shape(array), (Operands){0});
    LAST(slice) = subscript_at(lane);
    return slice;
}

Operand emit_spill(Widener *w, Operand vector)
{
    Operand room = emit_private_scratch(w, operand_prim(vector), (Operands){0});
    Store store = {access_run(room, (Operands){0}, operand_size(0), w->lanes), vector};
    return emit_value(w->copier.builder, exp_op(&op_store, &store));
}

/* The value in one lane, where a vector's has been spilled. */
static Operand emit_in_lane(Builder *b, WideValue wide, Operand lane)
{
    if (wide.how == WIDE_VECTOR || wide.how == WIDE_PRIVATE)
        return emit_value(b,
                          (Exp){EXP_INDEX, .index = {wide.value, slice_of_lane(wide.value, lane)}});
    if (wide.how != WIDE_LINEAR)
        return wide.value;
    Operand steps = emit_convert(b, CONVERT_SIGNED, operand_prim(wide.value), lane);
    return emit_binary(b, SCALAR_ADD, wide.value, emit_binary(b, SCALAR_MUL, steps, wide.step));
}

/* Each lane then updates its own part of a private array, where that lies. */
static bool sets_number(const Stm *stm)
{
    return stm->exp.kind == EXP_UPDATE && operand_type(stm->exp.update.value).kind == KIND_NUMBER;
}

static bool fits_lanes(Widener *w, const Stm *stm)
{
    EACH (var, stm->pattern) {
        EACH (extent, var->type.shape)
            if (any_varies(w, LIST(Operands, extent)) ||
                (extent.var && extent.var->definition == stm))
                return refuse(w, "the size of an array differs from point to point");
        Operand earlier = operand_predecessor(operand_of(var));
        if (var->type.kind == KIND_ACCUMULATOR &&
            (earlier.var == var || wide_of(w, earlier).how != WIDE_SHARED))
            return refuse(w, "each point has a scatter of its own");
    }
    EACH (var, stm_consumed(stm))
        if (var->type.kind != KIND_ACCUMULATOR && !sets_number(stm))
            return refuse(w, "the points update arrays each in its own way");
    return true;
}

/* What the loop starts with for one of the statement's results. */
static Operand emit_room(Widener *w, Var *result)
{
    Type type = copy_type(&w->copier, result->type);
    if (sets_number(result->definition))
        return emit_as(w, wide_of(w, result->definition->exp.update.array), WIDE_PRIVATE);
    if (type.kind == KIND_ACCUMULATOR)
        return wide_of(w, operand_predecessor(operand_of(result))).value;
    return type.prim == PRIM_UNIT ? emit_blank(w->copier.builder, type)
                                  : emit_private_scratch(w, type.prim, type.shape);
}

/* A token depends on that of the lane before, so that none is thought dead. */
static Operand emit_kept(Builder *b, Operand room, Operand lane, Operand value)
{
    if (operand_type(room).kind == KIND_TOKEN)
        return emit_certified(b, LIST(Operands, room, value), (Exp){EXP_USE}).at[0];
    if (operand_type(room).kind == KIND_ACCUMULATOR || operand_prim(room) == PRIM_UNIT)
        return value;
    Slice own = slice_of_lane(room, lane);
    return emit_value(
        b, (Exp){EXP_UPDATE, .update = {room, own, emit_coerce(b, value, slice_shape(own))}});
}

static Operands emit_own_update(Copier *c, const Stm *stm, Operand lane)
{
    Exp exp = copy_exp(c, &stm->exp);
    exp.update.slice = CONCAT(exp.update.slice, LIST(Slice, subscript_at(lane)));
    return emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
}

static const Body *emit_turn(Widener *w, const Stm *stm, const Loop *loop, Vars used,
                             WideValues inputs)
{
    Builder *b = w->copier.builder;
    Copier *c = copier_new(b);
    Operand lane = operand_of(loop->counter);
    Stms outer = body_open(b);
    EACH_INDEX (i, used)
        copier_map(c, used.at[i],
                   sets_number(stm) && used.at[i] == stm->exp.update.array.var
                       ? operand_of(loop->params.at[0])
                       : emit_in_lane(b, inputs.at[i], lane));
    if (sets_number(stm))
        return body_close(b, outer, emit_own_update(c, stm, lane));
    EACH_INDEX (i, stm->pattern)
        if (stm->pattern.at[i]->type.kind == KIND_ACCUMULATOR)
            copier_map(c, operand_predecessor(operand_of(stm->pattern.at[i])).var,
                       operand_of(loop->params.at[i]));
    copy_stm(c, stm);
    Operands next = {0};
    EACH (value, copy_operands(c, operands_of(stm->pattern)))
        PUSH(next, emit_kept(b, operand_of(loop->params.at[next.count]), lane, value));
    return body_close(b, outer, emit_conform(b, loop->params, next));
}

static WideValue emit_gathered(Widener *w, const Var *result, Operand room)
{
    Variation how = variation_join(WIDE_VECTOR, WIDE_VECTOR, result->type);
    if (how != WIDE_VECTOR)
        return (WideValue){how, room};
    Access all = access_run(room, (Operands){0}, operand_size(0), w->lanes);
    return (WideValue){how, emit_value(w->copier.builder, exp_op(&op_load, &all))};
}

bool widen_by_lanes(Widener *w, const Stm *stm)
{
    Builder *b = w->copier.builder;
    if (!fits_lanes(w, stm))
        return false;
    Vars used = stm_free_vars(stm);
    WideValues inputs = wides_of(w, operands_of(used));
    EACH_SLOT (input, inputs)
        if (input->how == WIDE_VECTOR)
            input->value = emit_spill(w, input->value);
    Operand mask = w->parted ? emit_spill(w, w->mask) : w->mask;
    Loop loop = {.counter = var_counter("lane", w->count)};
    EACH (result, stm->pattern)
        PUSH(loop.initial, emit_room(w, result));
    loop.params = vars_like(loop.initial);
    loop.body = emit_turn(w, stm, &loop, used, inputs);
    if (w->parted) {
        Stms outer = body_open(b);
        Operand is_on = emit_index(b, mask, LIST(Operands, operand_of(loop.counter)));
        const Body *idle = body_close(b, body_open(b), operands_of(loop.params));
        loop.body = body_close(b, outer, emit_if(b, is_on, loop.body, idle));
    }
    Operands rooms = emit(b, (Exp){EXP_LOOP, .loop = loop});
    EACH_INDEX (i, rooms)
        wide_bind(w, stm->pattern.at[i], emit_gathered(w, stm->pattern.at[i], rooms.at[i]));
    return !w->refusal;
}

const Body *body_by_lanes(Widener *w, const Stm *stm)
{
    Stms outer = body_open(w->copier.builder);
    widen_by_lanes(w, stm);
    return body_close(w->copier.builder, outer,
                      LIST(Operands, wide_of(w, operand_of(stm->pattern.at[0])).value));
}
