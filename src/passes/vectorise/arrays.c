/* Reading and writing arrays in lanes. */
#include "ir/tables/access.h"
#include "ir/tables/wise.h"
#include "passes/vectorise/widen.h"

/* ---- Private arrays ---- */

static Operands with_lanes(const Widener *w, Operands shape)
{
    return CONCAT(shape, LIST(Operands, operand_size(w->lanes)));
}

static Subscript all_lanes(const Widener *w)
{
    return subscript_range(operand_size(0), operand_size(w->lanes), operand_size(1));
}

static void require(Widener *w, Operand less, Operand more)
{
    Operand holds = emit_binary(&w->test, SCALAR_LE, less, more);
    w->suits = emit_binary(&w->test, SCALAR_AND, w->suits, holds);
}

static bool all_outside(const Widener *w, Operands operands)
{
    EACH (operand, operands)
        if (!is_outside(w, operand))
            return false;
    return true;
}

/* The size, or for that of a last, short tile, the size of the others. */
static Operand size_bound(const Widener *w, Operand size)
{
    const Exp *exp = is_outside(w, size) ? NULL : operand_definition(size, EXP_APPLY);
    return exp && exp->apply.op == SCALAR_MIN ? LAST(exp->apply.arguments) : size;
}

/* The arrays of all the lanes together have to stay in cache. */
static void reserve(Widener *w, Prim prim, Operands shape)
{
    enum { MOST_BYTES = 2 << 20 };
    shape = CLONE(shape);
    EACH_SLOT (size, shape)
        *size = size_bound(w, *size);
    if (all_outside(w, shape))
        require(w, emit_product(&w->test, shape),
                operand_size(MOST_BYTES / (w->lanes * prim_bytes(prim))));
    else
        refuse(w, "the size of an array is known only inside it");
}

static Operand emit_scratch(Widener *w, Builder *b, Prim prim, Operands shape)
{
    reserve(w, prim, shape);
    return emit_blank(b, type_array(type_scalar(prim), with_lanes(w, shape)));
}

Operand emit_private_scratch(Widener *w, Prim prim, Operands shape)
{
    return emit_scratch(w, w->copier.builder, prim, shape);
}

static Exp exp_store_row(const Widener *w, Operand array, Operands indices, Operand value)
{
    return exp_op(&op_store,
                  &(Store){access_run(array, indices, operand_size(0), w->lanes), value});
}

static Operand emit_filling(Widener *w, Operand array, Operands indices, Operand value)
{
    Builder *b = w->copier.builder;
    Operands shape = operand_shape(array);
    if (indices.count == shape.count - 1) {
        value = emit_index(b, value, TAKE_LAST(indices, operand_shape(value).count));
        return emit_value(b, exp_store_row(w, array, indices, value));
    }
    Loop loop = {vars_like(LIST(Operands, array)), LIST(Operands, array),
                 var_counter("i", shape.at[indices.count])};
    Stms outer = body_open(b);
    Operand filled = emit_filling(w, operand_of(loop.params.at[0]),
                                  CONCAT(indices, LIST(Operands, operand_of(loop.counter))), value);
    loop.body = body_close(b, outer, LIST(Operands, filled));
    return emit_value(b, (Exp){EXP_LOOP, .loop = loop});
}

Operand emit_private_filled(Widener *w, Operands shape, Operand value)
{
    return emit_filling(w, emit_private_scratch(w, operand_prim(value), shape), (Operands){0},
                        value);
}

/* ---- Rows ---- */

/* A private copy of a view, one of whose dimensions has a row for each of the first lanes. */
static Operand emit_transposed(Widener *w, Builder *b, Operand rows, int dimension)
{
    Permute lanes_last = {rows};
    EACH_INDEX (i, operand_shape(rows))
        if (i != dimension)
            PUSH(lanes_last.order, i);
    PUSH(lanes_last.order, dimension);
    Operand columns = emit_value(b, (Exp){EXP_PERMUTE, .permute = lanes_last});
    Operands shape = operand_shape(columns);
    Operand room = emit_scratch(w, b, operand_prim(rows), TAKE(shape, shape.count - 1));
    return emit_value(b,
                      (Exp){EXP_UPDATE, .update = {room, slice_at(shape, (Operands){0}), columns}});
}

/* Whether the index is the nest's own counter plus something from outside, and what. */
static bool follows_counter(Widener *w, Operand index, Operand *offset)
{
    const Operand *sum = operand_arguments(index, SCALAR_ADD);
    const Var *counter = w->nest->space.at[0];
    int side = sum && sum[1].var == counter;
    *offset = sum ? copy_operand(&w->copier, sum[!side]) : operand_size(0);
    return (sum ? sum[side] : index).var == counter && is_outside(w, *offset) &&
           !(sum && any_varies(w, LIST(Operands, sum[!side])));
}

/* The one subscript that varies, if it follows the counter; and otherwise -1. */
static int counter_dimension(Widener *w, Slice slice, Operand *offset)
{
    int found = -1;
    EACH_INDEX (i, slice) {
        Subscript s = slice.at[i];
        if (!any_varies(w, LIST(Operands, s.start, s.count, s.stride)))
            continue;
        if (found >= 0 || s.ranged || !follows_counter(w, s.start, offset))
            return -1;
        found = i;
    }
    return found;
}

/* The copy is made before any check, so it keeps within the array by itself. */
static Operand emit_staged(Widener *w, Index rows, int along, Operand offset)
{
    rows.slice.at[along].start = offset;
    Exp source = {EXP_INDEX, .index = rows};
    EACH (staged, w->staged)
        if (exp_equal(&staged.source, &source))
            return staged.copy;
    Builder *b = &w->staging;
    Operands shape = operand_shape(rows.array);
    Operand first = emit_binary(b, SCALAR_ADD, w->first, offset);
    Operand count = emit_binary(b, SCALAR_SUB, shape.at[along], first);
    count =
        emit_binary(b, SCALAR_MAX, emit_binary(b, SCALAR_MIN, count, w->count), operand_size(0));
    EACH_INDEX (i, rows.slice)
        if (i != along && !rows.slice.at[i].ranged)
            count = emit_select(b, emit_binary(b, SCALAR_ULT, rows.slice.at[i].start, shape.at[i]),
                                count, operand_size(0));
    rows.slice = CLONE(rows.slice);
    rows.slice.at[along] = subscript_range(first, count, operand_size(1));
    Operand view = emit_value(b, (Exp){EXP_INDEX, .index = rows});
    PUSH(w->staged,
         (TransposedRows){source,
                          emit_transposed(w, b, view, slice_shape(TAKE(rows.slice, along)).count)});
    return LAST(w->staged).copy;
}

/* If loops take each lane along a row of its own, the rows are transposed first. That pays if the
 * loops are about as long as the rows, so each dimension needs one whose length is known. */
static bool widen_staged(Widener *w, const Stm *stm, Index index)
{
    enum { SPARSEST = 4 };
    Operands trips = {0};
    EACH (limit, w->trips)
        if (is_outside(w, limit))
            PUSH(trips, limit);
    Operand offset;
    int along = counter_dimension(w, stm->exp.index.slice, &offset),
        unit = array_unit_dimension(index.array);
    if (w->is_rare || along < 0 || (!offset.var && offset.constant.integer < 0) || unit < 0 ||
        unit == along || is_outside(w, index.slice.at[unit].start) || !is_outside(w, index.array))
        return false;
    Index rows = {index.array, slice_at(operand_shape(index.array), (Operands){0})};
    Operands indices = {0};
    EACH_INDEX (i, index.slice) {
        if (i == along || is_outside(w, index.slice.at[i].start))
            rows.slice.at[i] = index.slice.at[i];
        else
            PUSH(indices, index.slice.at[i].start);
    }
    if (trips.count < indices.count)
        return false;
    Operand staged = emit_product(&w->test, slice_shape(rows.slice));
    require(w, staged,
            emit_product(&w->test, CONCAT(trips, LIST(Operands, operand_size(SPARSEST)))));
    require(w, operand_size(0), offset);
    if (!operand_is(offset, 0))
        require(w, offset, operand_shape(index.array).at[along]);
    Access access =
        access_run(emit_staged(w, rows, along, offset), indices, operand_size(0), w->lanes);
    return widen_to(w, stm, WIDE_VECTOR, exp_op(&op_load, &access));
}

static bool widen_view(Widener *w, const Stm *stm, Index index)
{
    Builder *b = w->copier.builder;
    int along = counter_dimension(w, stm->exp.index.slice, &(Operand){0});
    if (along < 0 || w->parted)
        return false;
    index.slice.at[along] = subscript_range(index.slice.at[along].start, w->count, operand_size(1));
    Operands certificates = copy_operands(&w->copier, stm->certificates);
    Operand rows = emit_certified(b, certificates, (Exp){EXP_INDEX, .index = index}).at[0];
    Operand copy = emit_transposed(w, b, rows, slice_shape(TAKE(index.slice, along)).count);
    wide_bind(w, stm->pattern.at[0], (WideValue){WIDE_PRIVATE, copy});
    return true;
}

/* ---- Loads ---- */

static Operands slice_operands(Slice slice)
{
    Operands operands = {0};
    EACH (s, slice)
        APPEND(operands,
               s.ranged ? LIST(Operands, s.start, s.count, s.stride) : LIST(Operands, s.start));
    return operands;
}

/* Gives how many of the indices are vectors, and leaves those as the access's starts. */
static int describe_access(Widener *w, Operand array, WideValues indices, Access *access)
{
    int vectors = 0;
    *access = (Access){w->lanes, array, .mask = w->mask};
    EACH (index, indices) {
        PUSH(access->starts, index.value);
        PUSH(access->steps, index.how == WIDE_LINEAR ? index.step : operand_size(0));
        vectors += index.how == WIDE_VECTOR;
    }
    return vectors;
}

/* Some lane is in the mask, so no dimension is empty, and the other lanes can take index 0. */
static Exp exp_gather(Widener *w, const Stm *stm, Operand array)
{
    Builder *b = w->copier.builder;
    Gather gather = {w->lanes, array};
    EACH (index, wides_of(w, slice_operands(stm->exp.index.slice)))
        PUSH(gather.indices, index.how == WIDE_UNIFORM
                                 ? index.value
                                 : emit_select(b, w->mask, emit_lanes(w, index), operand_size(0)));
    if (wide_of(w, stm->exp.index.array).how == WIDE_PRIVATE)
        PUSH(gather.indices, emit_spread(b, operand_size(0), operand_size(1), w->lanes));
    return exp_op(&op_gather, &gather);
}

/* One index is a vector that usually counts up, as a clamped one does: see if it does now. */
static bool widen_nearly_linear(Widener *w, const Stm *stm, Access access, WideValue index,
                                int dimension)
{
    Builder *b = w->copier.builder;
    if (operand_prim(index.first) == PRIM_UNIT) {
        index.first = emit_lane(b, index.value, 0);
        Operand run = emit_spread(b, index.first, operand_size(1), w->lanes);
        Operand strays = emit_unary(b, SCALAR_NOT, emit_binary(b, SCALAR_EQ, index.value, run));
        index.sure =
            emit_unary(b, SCALAR_NOT, emit_any(b, emit_binary(b, SCALAR_AND, strays, w->mask)));
    }
    access.starts.at[dimension] = index.first;
    access.steps.at[dimension] = operand_size(1);
    Stms outer = body_open(b);
    const Body *quick = body_close(b, outer, emit(b, exp_op(&op_load, &access)));
    outer = body_open(b);
    Operands gathered = emit(b, exp_gather(w, stm, access.array));
    const Body *general = body_close(b, outer, gathered);
    Operand loaded = emit_shortcut(b, index.sure, quick, general).at[0];
    return widen_to(w, stm, WIDE_VECTOR, (Exp){EXP_USE, .use = {loaded}});
}

static bool widen_private_index(Widener *w, const Stm *stm, Index index)
{
    Operands subscripts = slice_operands(stm->exp.index.slice);
    if (any_varies(w, subscripts))
        return stm_is_load(stm) && widen_to(w, stm, WIDE_VECTOR, exp_gather(w, stm, index.array));
    if (stm_is_load(stm)) {
        Access row =
            access_run(index.array, slice_operands(index.slice), operand_size(0), w->lanes);
        return widen_to(w, stm, WIDE_VECTOR, exp_op(&op_load, &row));
    }
    PUSH(index.slice, all_lanes(w));
    return widen_to(w, stm, WIDE_PRIVATE, (Exp){EXP_INDEX, .index = index});
}

bool widen_index(Widener *w, const Stm *stm)
{
    Index index = copy_exp(&w->copier, &stm->exp).index;
    Variation how = wide_of(w, stm->exp.index.array).how;
    if (how != WIDE_UNIFORM || operand_type(index.array).kind != KIND_ARRAY)
        return how == WIDE_PRIVATE && widen_private_index(w, stm, index);
    if (!stm_is_load(stm))
        return widen_view(w, stm, index);
    if (widen_staged(w, stm, index))
        return true;
    Access access;
    WideValues indices = wides_of(w, slice_operands(stm->exp.index.slice));
    int vectors = describe_access(w, index.array, indices, &access);
    int unit = array_unit_dimension(index.array);
    if (vectors == 0)
        return widen_to(w, stm, WIDE_VECTOR, exp_op(&op_load, &access));
    if (vectors == 1 && unit >= 0 && indices.at[unit].is_nearly_linear)
        return widen_nearly_linear(w, stm, access, indices.at[unit], unit);
    return widen_to(w, stm, WIDE_VECTOR, exp_gather(w, stm, index.array));
}

/* ---- Making and changing private arrays ---- */

static bool widen_update(Widener *w, const Stm *stm)
{
    const Update *old = &stm->exp.update;
    if (any_varies(w, slice_operands(old->slice)))
        return false;
    Update update = copy_exp(&w->copier, &stm->exp).update;
    update.array = emit_as(w, wide_of(w, old->array), WIDE_PRIVATE);
    if (!operand_is_array(old->value)) {
        Operand value = emit_lanes(w, wide_of(w, old->value));
        return widen_to(w, stm, WIDE_PRIVATE,
                        exp_store_row(w, update.array, slice_operands(update.slice), value));
    }
    update.value = emit_as(w, wide_of(w, old->value), WIDE_PRIVATE);
    PUSH(update.slice, all_lanes(w));
    return widen_to(w, stm, WIDE_PRIVATE, (Exp){EXP_UPDATE, .update = update});
}

static Operands emit_all_private(Widener *w, Operands arrays)
{
    Operands private = {0};
    EACH (wide, wides_of(w, arrays))
        PUSH(private, emit_as(w, wide, WIDE_PRIVATE));
    return private;
}

static Operand emit_literal(Widener *w, Operands numbers)
{
    Operand array = emit_private_scratch(w, operand_prim(numbers.at[0]),
                                         LIST(Operands, operand_size(numbers.count)));
    EACH_INDEX (i, numbers) {
        Operand value = emit_lanes(w, wide_of(w, numbers.at[i]));
        array = emit_value(w->copier.builder,
                           exp_store_row(w, array, LIST(Operands, operand_size(i)), value));
    }
    return array;
}

/* Most of these do just what they did, with a dimension more. */
bool widen_array(Widener *w, const Stm *stm)
{
    const Exp *old = &stm->exp;
    Exp exp = copy_exp(&w->copier, old);
    Type type = copy_type(&w->copier, stm->pattern.at[0]->type);
    if (type.kind != KIND_ARRAY || old->kind == EXP_IOTA || old->kind == EXP_CLOSE)
        return false;
    if (old->kind == EXP_UPDATE)
        return widen_update(w, stm);
    if (exp_has(old, NATURE_FRESH))
        reserve(w, type.prim, type.shape);
    if (old->kind == EXP_LITERAL && type.shape.count == 1) {
        exp = (Exp){EXP_USE, .use = {emit_literal(w, old->literal.rows)}};
    } else if (old->kind == EXP_REPLICATE && !operand_is_array(old->replicate.value)) {
        Operand value = emit_lanes(w, wide_of(w, old->replicate.value));
        exp = (Exp){EXP_USE, .use = {emit_private_filled(w, type.shape, value)}};
    } else if (old->kind == EXP_LITERAL) {
        exp.literal.rows = emit_all_private(w, old->literal.rows);
    } else if (old->kind == EXP_CONCAT) {
        exp.concat.arrays = emit_all_private(w, old->concat.arrays);
    } else if (old->kind == EXP_RESHAPE || old->kind == EXP_COERCE) {
        exp.reshape.shape = with_lanes(w, exp.reshape.shape);
    } else if (old->kind == EXP_PERMUTE) {
        exp.permute.order = CONCAT(exp.permute.order, LIST(Ints, type.shape.count));
    }
    return widen_to(w, stm, WIDE_PRIVATE, exp);
}

/* ---- Accumulators ---- */

/* Whether one is 1 just where the other is true, and otherwise 0. */
static bool counts_flag(Operand count, Operand flag)
{
    const Exp *convert = operand_definition(count, EXP_CONVERT);
    const Exp *branch = operand_definition(count, EXP_BRANCH);
    if (!branch || branch != operand_definition(flag, EXP_BRANCH))
        return convert && operand_equal(convert->convert.value, flag);
    EACH (arm, branch->branch.arms)
        if (!counts_flag(arm.body->results.at[var_position(count.var)],
                         arm.body->results.at[var_position(flag.var)]))
            return false;
    return true;
}

/* What the nest's body gives for a parameter of its `after`, or else unit. */
static Operand carried_as(const Nest *nest, Operand param)
{
    EACH_INDEX (i, nest->after.params)
        if (nest->after.params.at[i] == param.var)
            return nest->body->results.at[i];
    return (Operand){0};
}

static bool is_running_count(const Nest *nest, Operand running, Operand flag)
{
    int first = 0;
    ScalarOp op;
    EACH (fold, nest->after.body ? nest->folds : (Folds){0})
        EACH_INDEX (i, fold.neutral)
            if (nest->after.params.at[first++] == running.var)
                return operator_component_is(fold.op, i, &op) && op == SCALAR_ADD &&
                       operand_is(fold.neutral.at[i], 0) &&
                       counts_flag(carried_as(nest, running), carried_as(nest, flag));
    return false;
}

/* The count, if the index is `if flag then count - 1 else -1`, as in a filter, or for the rest of a
 * partition `if flag then -1 else i - count`, where `count` sums the flags so far. Otherwise unit.
 */
static Operand packing_count(const Nest *nest, const Operand *choice, bool is_rest)
{
    const Exp *place = operand_definition(choice[1 + is_rest], EXP_APPLY);
    if (!place || place->apply.op != (is_rest ? SCALAR_SUB : SCALAR_ADD))
        return (Operand){0};
    const Operand *x = place->apply.arguments.at;
    bool fits = is_rest ? x[0].var == nest->space.at[0] : operand_is(x[1], -1);
    return fits && operand_is(choice[2 - is_rest], -1) &&
                   is_running_count(nest, x[is_rest], choice[0])
               ? x[is_rest]
               : (Operand){0};
}

/* The lanes that write at such an index have neighbouring places, all within arrays as long as the
 * nest. */
static bool widen_packing(Widener *w, const Stm *stm)
{
    Builder *b = w->copier.builder;
    const Accumulate *old = &stm->exp.accumulate;
    const Exp *choice = operand_definition(old->indices.at[0], EXP_APPLY);
    if (!choice || choice->apply.op != SCALAR_SELECT || old->op.body || w->parted)
        return false;
    EACH (target, wides_of(w, old->accumulators))
        if (target.how != WIDE_SHARED || operand_prim(target.value) == PRIM_UNIT ||
            !operands_equal(operand_shape(target.value), space_shape(w->nest->space)))
            return false;
    const Operand *x = choice->apply.arguments.at;
    bool is_rest = operand_is(x[1], -1);
    Operand count = packing_count(w->nest, x, is_rest);
    if (!count.var)
        return false;
    Operand flags = emit_as(w, wide_of(w, x[0]), WIDE_VECTOR);
    Operand own = emit_convert(b, CONVERT_UNSIGNED, PRIM_I64, emit_lane(b, flags, 0));
    Operand first = emit_binary(b, SCALAR_SUB, emit_lane(b, wide_of(w, count).value, 0), own);
    first = is_rest ? emit_binary(b, SCALAR_SUB, w->first, first) : first;
    flags = is_rest ? emit_unary(b, SCALAR_NOT, flags) : flags;
    Operand mask = emit_binary(b, SCALAR_AND, flags, w->mask);
    EACH_INDEX (i, old->values) {
        Operand target = wide_of(w, old->accumulators.at[i]).value;
        Store store = {access_run(target, (Operands){0}, first, w->lanes),
                       emit_lanes(w, wide_of(w, old->values.at[i])), .kind = STORE_PACKED};
        store.access.mask = mask;
        Operands stored = emit_certified(b, copy_operands(&w->copier, stm->certificates),
                                         exp_op(&op_store, &store));
        wide_bind(w, stm->pattern.at[i], (WideValue){WIDE_SHARED, stored.at[0]});
    }
    return true;
}

static const Body *body_storing(Builder *b, Store store, Operand inside)
{
    Stms outer = body_open(b);
    if (!operand_is(inside, true))
        store.access.mask = emit_binary(b, SCALAR_AND, inside, store.access.mask);
    return body_close(b, outer, emit(b, exp_op(&op_store, &store)));
}

/* What is out of bounds is left out of the mask. */
static bool widen_store(Widener *w, const Stm *stm, Store store, WideValues indices)
{
    Builder *b = w->copier.builder;
    Operand inside = operand_bool(true), sure = inside;
    EACH_INDEX (i, stm->attributes & ATTRIBUTE_IN_BOUNDS ? (WideValues){0} : indices) {
        Operand extent = operand_shape(store.access.array).at[i];
        if (subscript_is_within(subscript_at(indices.at[i].value), extent) &&
            (indices.at[i].how == WIDE_UNIFORM || operand_is(indices.at[i].step, 1)))
            continue;
        Operand own = emit_binary(b, SCALAR_ULT, emit_lanes(w, indices.at[i]), extent);
        inside = emit_binary(b, SCALAR_AND, inside, own);
        if (indices.at[i].how != WIDE_UNIFORM)
            own = emit_sure(w, SCALAR_ULT, indices.at[i], (WideValue){WIDE_UNIFORM, extent});
        sure = emit_binary(b, SCALAR_AND, sure, own);
    }
    if (operand_is(inside, true))
        return widen_to(w, stm, WIDE_SHARED, exp_op(&op_store, &store));
    const Body *quick = body_storing(b, store, operand_bool(true));
    Operand stored = emit_shortcut(b, sure, quick, body_storing(b, store, inside)).at[0];
    return widen_to(w, stm, WIDE_SHARED, (Exp){EXP_USE, .use = {stored}});
}

bool widen_accumulate(Widener *w, const Stm *stm)
{
    const Accumulate *old = &stm->exp.accumulate;
    WideValue target = wide_of(w, old->accumulators.at[0]);
    Store store = {.kind = old->op.body ? STORE_COMBINED : STORE_PLAIN};
    if (widen_packing(w, stm))
        return true;
    if (old->values.count > 1 || target.how != WIDE_SHARED ||
        operand_type(old->values.at[0]).kind != KIND_NUMBER ||
        (old->op.body && !lambda_is_scalar_op(old->op, &store.op)))
        return false;
    WideValues indices = wides_of(w, old->indices);
    store.value = emit_lanes(w, wide_of(w, old->values.at[0]));
    if (describe_access(w, target.value, indices, &store.access) > 0)
        return false;
    Access run = access_run(target.value, TAKE(store.access.starts, indices.count - 1),
                            (Operand){0}, w->lanes);
    return operands_equal(store.access.steps, run.steps) && widen_store(w, stm, store, indices);
}
