/* The intrinsics that become nests. A nest has no input arrays, so its body indexes them:
 *
 *     map f xs         =>  screma for (i < n) { f xs[i] }
 *     reduce op ne xs  =>  screma fold (ne) by op for (i < n) { xs[i] }
 *     scatter a is vs  =>  open a, a screma that writes vs[i] at is[i], and close
 *     filter p xs      =>  one scan that counts and writes, and a slice of what it wrote
 */
#include "frontend/lower/lower.h"
#include "ir/nest.h"

/* ---- Building nests ---- */

/* A nested body under construction. The attributes of a nest do not reach into its bodies. */
typedef struct {
    Stms outer;
    unsigned attributes;
} Inside;

static Inside go_inside(Builder *b)
{
    Inside inside = {body_open(b), b->attributes};
    b->attributes &= ~(ATTRIBUTES_OF_ORDER | ATTRIBUTE_UNROLL);
    return inside;
}

static const Body *go_outside(Builder *b, Inside inside, Operands results)
{
    b->attributes = inside.attributes;
    return body_close(b, inside.outer, results);
}

static Nest nest_over(Operand count)
{
    return (Nest){LIST(Vars, var_counter("i", count))};
}

static const Staged *current_row(Builder *b, const Nest *nest, const Staged *array)
{
    return staged_index(b, array, operands_of(nest->space));
}

static Operands apply_to_leaves(AstLowering *l, const Staged *function, Stageds arguments)
{
    return staged_leaves(apply_function(l, function, arguments));
}

/* A function of two values like `model`, as a lambda. */
static Lambda lower_operator(AstLowering *l, const Staged *function, const Staged *model)
{
    Operands leaves = staged_leaves(model);
    Vars left = vars_like(leaves), right = vars_like(leaves);
    EACH (param, CONCAT(left, right))
        param->name = NULL;
    Inside inside = go_inside(l->b);
    Stageds arguments = LIST(Stageds, staged_like(model, operands_of(left)),
                             staged_like(model, operands_of(right)));
    Operands results = emit_shaped_like(l->b, apply_to_leaves(l, function, arguments), leaves, 0);
    return (Lambda){CONCAT(left, right), go_outside(l->b, inside, results)};
}

/* A fold over what lies `depth` dimensions inside `array`. */
static Fold lower_fold(AstLowering *l, const Staged *function, const Staged *neutral,
                       const Staged *array, int depth)
{
    Operands leaves = emit_shaped_like(l->b, staged_leaves(neutral), staged_leaves(array), depth);
    return (Fold){lower_operator(l, function, staged_like(neutral, leaves)), leaves};
}

static Fold scalar_fold(Builder *b, ScalarOp op, Operand neutral)
{
    Operands models = LIST(Operands, neutral);
    Vars params = vars_like(CONCAT(models, models));
    Inside inside = go_inside(b);
    Operand result = emit_binary(b, op, operand_of(params.at[0]), operand_of(params.at[1]));
    return (Fold){{params, go_outside(b, inside, LIST(Operands, result))}, models, true};
}

/* ---- Maps and folds ---- */

static bool is_bound_inside(const AstLowering *l, const Var *first, Operand size)
{
    return size.var && size.var->id >= first->id &&
           !var_set_has(&l->output->constant_vars, size.var);
}

Operands lower_outer_shape(AstLowering *l, const Var *first, Operand value, Slot slot,
                           IdMap *hoisted)
{
    Operands shape = CLONE(operand_shape(value));
    EACH_INDEX (d, shape) {
        if (!is_bound_inside(l, first, shape.at[d]))
            continue;
        int id = shape.at[d].var->id;
        if (!id_map_get(hoisted, id))
            id_map_put(hoisted, id, staged_leaf(lower_size(l, slot.shape.at[d])));
        shape.at[d] = ((const Staged *)id_map_get(hoisted, id))->operand;
    }
    return shape;
}

/* The result is allocated before the body can find fault with a size. */
static Operands guard_row_size(AstLowering *l, Operand count, Operand size)
{
    Operand empty = emit_binary(l->b, SCALAR_LE, count, operand_size(0));
    Operand valid = emit_binary(l->b, SCALAR_LE, operand_size(0), size);
    return guard(l, emit_binary(l->b, SCALAR_OR, valid, empty),
                 message_of("An array cannot have the size $.", LIST(Operands, size)));
}

static bool is_extent_of(const Staged *array, Operand size)
{
    EACH (leaf, staged_leaves(array))
        EACH (extent, operand_shape(leaf))
            if (operand_equal(extent, size))
                return true;
    return false;
}

/* The shapes of a map's rows, and the certificates that their sizes are valid. */
typedef struct {
    VEC(Operands) shapes;
    Operands certificates;
} RowShapes;

static RowShapes emit_row_shapes(AstLowering *l, BuiltinCall use, const Nest *nest, Operands rows)
{
    const Staged *array = use.arguments.at[1];
    Typed result = typed_resolve(typed_result(use.type, use.arguments));
    Layout layout = typed_layout(l, typed_part(result, 0));
    RowShapes found = {0};
    IdMap hoisted = {0};
    VarSet guarded = {0};
    EACH_INDEX (i, rows) {
        PUSH(found.shapes,
             lower_outer_shape(l, nest->space.at[0], rows.at[i], layout.slots.at[i], &hoisted));
        EACH (size, LAST(found.shapes))
            if ((!size.var || var_set_add(&guarded, size.var)) && !is_extent_of(array, size))
                APPEND(found.certificates, guard_row_size(l, staged_length(array), size));
    }
    return found;
}

/* The body is left open while the shapes of its rows are emitted in front of the nest. */
static const Staged *map(AstLowering *l, BuiltinCall use)
{
    Builder *b = l->b;
    Nest nest = nest_over(staged_length(use.arguments.at[1]));
    Inside inside = go_inside(b);
    const Staged *element = current_row(b, &nest, use.arguments.at[1]);
    const Staged *row = apply_function(l, use.arguments.at[0], LIST(Stageds, element));
    Operands rows = staged_leaves(row);

    Stms body = b->stms;
    b->stms = inside.outer;
    RowShapes wanted = emit_row_shapes(l, use, &nest, rows);
    inside.outer = b->stms;
    b->stms = body;

    EACH_INDEX (i, rows)
        rows.at[i] = emit_coerce(b, rows.at[i], wanted.shapes.at[i]);
    nest.body = go_outside(b, inside, rows);
    return staged_like(row, emit_certified(b, wanted.certificates, exp_soac(nest)));
}

/* For (operator, neutral element, array). */
static Nest folding_nest(AstLowering *l, BuiltinCall use)
{
    const Staged *array = use.arguments.at[2];
    Fold fold = lower_fold(l, use.arguments.at[0], use.arguments.at[1], array, 1);
    fold.commutative = use.builtin->variant;
    Nest nest = nest_over(staged_length(array));
    nest.folds = LIST(Folds, fold);
    Inside inside = go_inside(l->b);
    nest.body = go_outside(l->b, inside, staged_leaves(current_row(l->b, &nest, array)));
    return nest;
}

static const Staged *reduce(AstLowering *l, BuiltinCall use)
{
    return staged_like(use.arguments.at[1], emit(l->b, exp_soac(folding_nest(l, use))));
}

static const Staged *scan(AstLowering *l, BuiltinCall use)
{
    Nest nest = folding_nest(l, use);
    Vars running = vars_like(nest.body->results);
    nest.after = (Lambda){running, body_close(l->b, body_open(l->b), operands_of(running))};
    return staged_like(use.arguments.at[1], TAKE_LAST(emit(l->b, exp_soac(nest)), running.count));
}

static const Staged *hist(AstLowering *l, BuiltinCall use)
{
    const Staged *bins = use.arguments.at[0], *indices = use.arguments.at[3];
    int rank = staged_leaves(indices).count;
    Fold fold = lower_fold(l, use.arguments.at[1], use.arguments.at[2], bins, rank);
    Nest nest = nest_over(staged_length(indices));
    Operands destinations = staged_leaves(own_whole(l, bins));
    nest.folds = LIST(Folds, {fold.op, fold.neutral, true, destinations, rank});
    Inside inside = go_inside(l->b);
    Operands bin = staged_leaves(current_row(l->b, &nest, indices));
    Operands values = staged_leaves(current_row(l->b, &nest, use.arguments.at[4]));
    APPEND(bin, emit_shaped_like(l->b, values, fold.neutral, 0));
    nest.body = go_outside(l->b, inside, bin);
    return staged_like(bins, emit(l->b, exp_soac(nest)));
}

Operand emit_all_pairs(AstLowering *l, const Staged *a, const Staged *b,
                       Operand (*test)(AstLowering *, const Staged *, const Staged *))
{
    Nest nest = nest_over(staged_length(a));
    nest.folds = LIST(Folds, scalar_fold(l->b, SCALAR_AND, operand_bool(true)));
    Inside inside = go_inside(l->b);
    const Staged *row = current_row(l->b, &nest, a);
    Operand holds = test(l, row, current_row(l->b, &nest, b));
    nest.body = go_outside(l->b, inside, LIST(Operands, holds));
    return emit_value(l->b, exp_soac(nest));
}

/* ---- Accumulators ---- */

static Operands open_all(Builder *b, Operands arrays)
{
    Operands accumulators = {0};
    EACH (array, arrays)
        PUSH(accumulators, emit_value(b, (Exp){EXP_OPEN, .open = {array}}));
    return accumulators;
}

static Operands close_all(Builder *b, Operands accumulators)
{
    Operands arrays = {0};
    EACH (accumulator, accumulators)
        PUSH(arrays, emit_value(b, (Exp){EXP_CLOSE, .close = {accumulator}}));
    return arrays;
}

static Operands emit_write(Builder *b, Operands accumulators, Operands indices, Operands values)
{
    Accumulate write = {accumulators, indices,
                        emit_shaped_like(b, values, accumulators, indices.count)};
    return emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
}

static const Staged *scatter(AstLowering *l, BuiltinCall use)
{
    Builder *b = l->b;
    Nest nest = nest_over(staged_length(use.arguments.at[1]));
    nest.accumulators = open_all(b, staged_leaves(own_whole(l, use.arguments.at[0])));
    Inside inside = go_inside(b);
    Operands indices = staged_leaves(current_row(b, &nest, use.arguments.at[1]));
    Operands values = staged_leaves(current_row(b, &nest, use.arguments.at[2]));
    nest.body = go_outside(b, inside, emit_write(b, nest.accumulators, indices, values));
    return staged_like(use.arguments.at[0], close_all(b, emit(b, exp_soac(nest))));
}

/* The successors of an accumulator through a map, whose function and array are the last arguments.
 */
static Operands emit_stream(AstLowering *l, BuiltinCall use, const Staged *accumulator)
{
    Builder *b = l->b;
    const Staged *array = LAST(use.arguments);
    Nest nest = nest_over(staged_length(array));
    nest.accumulators = staged_leaves(accumulator);
    Inside inside = go_inside(b);
    Operands next = apply_to_leaves(l, use.arguments.at[use.arguments.count - 2],
                                    LIST(Stageds, accumulator, current_row(b, &nest, array)));
    nest.body = go_outside(b, inside, emit_shaped_like(b, next, nest.accumulators, 0));
    return emit(b, exp_soac(nest));
}

/* The variant says whether an operator follows the destination. */
static const Staged *stream(AstLowering *l, BuiltinCall use)
{
    const Staged *target = use.arguments.at[0];
    Operands opened = open_all(l->b, staged_leaves(own_whole(l, target)));
    const Staged *accumulator =
        NEW(Staged, STAGED_ACCUMULATOR, LIST(Stageds, staged_like(target, opened)),
            .combine = use.builtin->variant ? use.arguments.at[1] : NULL);
    return staged_like(target, close_all(l->b, emit_stream(l, use, accumulator)));
}

static const Staged *inner_stream(AstLowering *l, BuiltinCall use)
{
    return staged_like(use.arguments.at[0], emit_stream(l, use, use.arguments.at[0]));
}

static const Staged *write_accumulator(AstLowering *l, BuiltinCall use)
{
    const Staged *accumulator = use.arguments.at[0], *value = use.arguments.at[2];
    Accumulate write = {staged_leaves(accumulator), staged_leaves(use.arguments.at[1])};
    write.values = emit_shaped_like(l->b, staged_leaves(value), write.accumulators, 1);
    if (accumulator->combine)
        write.op = lower_operator(l, accumulator->combine, staged_like(value, write.values));
    return staged_like(accumulator, emit(l->b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
}

/* ---- Filtering ---- */

/* For each predicate, whether it is the first that holds of the element. */
static Operands classify(AstLowering *l, Stageds predicates, const Staged *element)
{
    Operands first = apply_to_leaves(l, predicates.at[0], LIST(Stageds, element));
    if (predicates.count == 1)
        return first;
    Stms outer = body_open(l->b);
    Operands later = classify(l, DROP(predicates, 1), element), none = {0};
    const Body *otherwise = body_close(l->b, outer, later);
    EACH_INDEX (i, later)
        PUSH(none, operand_bool(false));
    const Body *then = body_close(l->b, body_open(l->b), none);
    return CONCAT(first, emit_if(l->b, first.at[0], then, otherwise));
}

/* Writes the element to its place in its class. The parameters are the running count of each class
 * that has a predicate, then its flag, then the element. One more class takes what is left. */
static Operands emit_placement(Builder *b, const Nest *nest, Operands params, int classes)
{
    int counted = nest->folds.count, width = nest->accumulators.count / classes;
    Operand others = operand_of(nest->space.at[0]), taken = operand_bool(false);
    Operand nowhere = operand_size(-1);
    Operands successors = {0};
    for (int i = 0; i < classes; i++) {
        Operand place;
        if (i < counted) {
            Operand count = params.at[i], flag = params.at[counted + i];
            place =
                emit_select(b, flag, emit_binary(b, SCALAR_SUB, count, operand_size(1)), nowhere);
            others = emit_binary(b, SCALAR_SUB, others, count);
            taken = emit_binary(b, SCALAR_OR, taken, flag);
        } else {
            place = emit_select(b, taken, nowhere, others);
        }
        Operands accumulators = SLICE(nest->accumulators, i * width, (i + 1) * width);
        APPEND(successors,
               emit_write(b, accumulators, LIST(Operands, place), DROP(params, 2 * counted)));
    }
    return successors;
}

/* One scan counts the classes and writes each into an array that has room for everything. */
static Operands emit_classes(AstLowering *l, Stageds predicates, const Staged *array, int classes)
{
    Builder *b = l->b;
    Nest nest = nest_over(staged_length(array));
    Operands rooms = {0};
    for (int i = 0; i < classes; i++)
        EACH (leaf, staged_leaves(array))
            PUSH(rooms, emit_blank(b, operand_type(leaf)));
    nest.accumulators = open_all(b, rooms);
    EACH_INDEX (i, predicates)
        PUSH(nest.folds, scalar_fold(b, SCALAR_ADD, operand_size(0)));

    Inside inside = go_inside(b);
    const Staged *element = current_row(b, &nest, array);
    Operands flags = classify(l, predicates, element), fed = {0};
    EACH (flag, flags)
        PUSH(fed, emit_convert(b, CONVERT_UNSIGNED, PRIM_I64, flag));
    APPEND(fed, CONCAT(flags, staged_leaves(element)));
    nest.body = go_outside(b, inside, fed);

    nest.after.params = vars_like(fed);
    inside = go_inside(b);
    Operands successors = emit_placement(b, &nest, operands_of(nest.after.params), classes);
    nest.after.body = go_outside(b, inside, successors);
    return emit(b, exp_soac(nest));
}

/* For (predicates..., array). The variant is the number of classes that are kept. */
static const Staged *partition(AstLowering *l, BuiltinCall use)
{
    Builder *b = l->b;
    const Staged *array = LAST(use.arguments);
    Stageds predicates = TAKE(use.arguments, use.arguments.count - 1), parts = {0};
    int classes = use.builtin->variant, width = staged_leaves(array).count;
    Operands results = emit_classes(l, predicates, array, classes);
    Operands counts = TAKE_LAST(results, predicates.count);
    Operand rest = staged_length(array);
    EACH (count, counts)
        rest = emit_binary(b, SCALAR_SUB, rest, count);
    PUSH(counts, rest);

    for (int i = 0; i < classes; i++) {
        Operands leaves = close_all(b, SLICE(results, i * width, (i + 1) * width));
        EACH_SLOT (leaf, leaves) {
            Slice slice = slice_at(operand_shape(*leaf), (Operands){0});
            slice.at[0].count = counts.at[i];
            *leaf = emit_value(b, (Exp){EXP_INDEX, .index = {*leaf, slice}});
        }
        PUSH(parts, staged_like(array, leaves));
    }
    return classes == 1 ? parts.at[0] : staged_group(STAGED_RECORD, parts);
}

/* ---- Strided views of a flat array ---- */

typedef struct {
    Operand offset;
    Operands counts, strides;
} Strided;

/* The view without its outer dimension, which is fixed at the nest's counter. */
static Strided strided_row(Builder *b, Strided view, const Nest *nest)
{
    Operand step = emit_binary(b, SCALAR_MUL, operand_of(nest->space.at[0]), view.strides.at[0]);
    return (Strided){emit_binary(b, SCALAR_ADD, view.offset, step), DROP(view.counts, 1),
                     DROP(view.strides, 1)};
}

static Operands guard_strided(AstLowering *l, Strided view, Operand size)
{
    Builder *b = l->b;
    Operands certificates = {0};
    Operand zero = operand_size(0), low = view.offset, high = view.offset;
    Operand empty = operand_bool(false);
    EACH_INDEX (i, view.counts) {
        APPEND(certificates, guard_size(l, view.counts.at[i]));
        Operand steps = emit_binary(b, SCALAR_SUB, view.counts.at[i], operand_size(1));
        Operand reach = emit_binary(b, SCALAR_MUL, steps, view.strides.at[i]);
        low = emit_binary(b, SCALAR_ADD, low, emit_binary(b, SCALAR_MIN, reach, zero));
        high = emit_binary(b, SCALAR_ADD, high, emit_binary(b, SCALAR_MAX, reach, zero));
        empty = emit_binary(b, SCALAR_OR, empty, emit_binary(b, SCALAR_LT, steps, zero));
    }
    Operand fits = emit_binary(b, SCALAR_LE, zero, low);
    fits = emit_binary(b, SCALAR_AND, fits, emit_binary(b, SCALAR_LT, high, size));
    Message message = message_of("Index [$...$] out of bounds for array of shape [$].",
                                 LIST(Operands, low, high, size));
    return CONCAT(certificates, guard(l, emit_binary(b, SCALAR_OR, empty, fits), message));
}

static Operands emit_gather(Builder *b, const Staged *array, Strided view, Operands certificates)
{
    if (view.counts.count == 0)
        return staged_leaves(staged_index(b, array, LIST(Operands, view.offset)));
    Nest nest = nest_over(view.counts.at[0]);
    Inside inside = go_inside(b);
    Operands rows = emit_gather(b, array, strided_row(b, view, &nest), (Operands){0});
    nest.body = go_outside(b, inside, rows);
    return emit_certified(b, certificates, exp_soac(nest));
}

static Operands emit_spread(Builder *b, Operands accumulators, Strided view, const Staged *values,
                            Operands certificates)
{
    if (view.counts.count == 0)
        return emit_write(b, accumulators, LIST(Operands, view.offset), staged_leaves(values));
    Nest nest = nest_over(view.counts.at[0]);
    nest.accumulators = accumulators;
    Inside inside = go_inside(b);
    Strided row = strided_row(b, view, &nest);
    Operands next = emit_spread(b, accumulators, row, current_row(b, &nest, values), (Operands){0});
    nest.body = go_outside(b, inside, next);
    return emit_certified(b, certificates, exp_soac(nest));
}

static const Staged *flat_index(AstLowering *l, BuiltinCall use)
{
    const Staged *array = use.arguments.at[0];
    Strided view = {use.arguments.at[1]->operand};
    for (int i = 2; i < use.arguments.count; i += 2) {
        PUSH(view.counts, use.arguments.at[i]->operand);
        PUSH(view.strides, use.arguments.at[i + 1]->operand);
    }
    Operands certificates = guard_strided(l, view, staged_length(array));
    return staged_like(array, emit_gather(l->b, array, view, certificates));
}

static const Staged *flat_update(AstLowering *l, BuiltinCall use)
{
    const Staged *array = use.arguments.at[0], *values = LAST(use.arguments);
    Strided view = {use.arguments.at[1]->operand};
    EACH (stride, SLICE(use.arguments, 2, use.arguments.count - 1))
        PUSH(view.strides, stride->operand);
    view.counts = TAKE(operand_shape(staged_first_leaf(values)), view.strides.count);
    Operands certificates = guard_strided(l, view, staged_length(array));
    Operands accumulators = open_all(l->b, staged_leaves(own_whole(l, array)));
    accumulators = emit_spread(l->b, accumulators, view, values, certificates);
    return staged_like(array, close_all(l->b, accumulators));
}

const Builtin PARALLEL_BUILTINS[] = {
    {"map", 2, map},
    {"reduce", 3, reduce},
    {"reduce_comm", 3, reduce, true},
    {"scan", 3, scan},
    {"hist", 5, hist},
    {"scatter", 3, scatter},
    {"acc_stream", 3, inner_stream},
    {"scatter_stream", 3, stream},
    {"hist_stream", 5, stream, true},
    {"acc_write", 3, write_accumulator},
    {"filter", 2, partition, 1},
    {"partition", 2, partition, 2},
    {"partition2", 3, partition, 3},
    {"flat_index_2d", 6, flat_index},
    {"flat_index_3d", 8, flat_index},
    {"flat_index_4d", 10, flat_index},
    {"flat_update_2d", 5, flat_update},
    {"flat_update_3d", 6, flat_update},
    {"flat_update_4d", 7, flat_update},
    {0},
};
