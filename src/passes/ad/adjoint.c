/* The adjoints that a backward sweep has gathered so far. With x' for the adjoint of x:
 *
 *     let y = a[i]  =>  a'[i] += y'
 *
 * That is an update in place, or an accumulation inside a nest. A view has no adjoint of its own:
 * what is added to it goes to the array behind it. An adjoint that is still zero is not made. */
#include "ir/tables/aliases.h"
#include "passes/ad/reverse.h"

const Adjoint *adjoint_find(const Sweep *s, const Var *var)
{
    return id_map_get(&s->adjoints, var->id);
}

void adjoint_set(Sweep *s, const Var *var, Adjoint adjoint)
{
    id_map_put(&s->adjoints, var->id, duplicate(&adjoint, sizeof adjoint));
}

Operand adjoint_value(Sweep *s, Var *var)
{
    const Adjoint *adjoint = adjoint_find(s, var);
    return adjoint ? adjoint->value : emit_zeros(s->builder, var->type);
}

Operand adjoint_take(Sweep *s, Var *var)
{
    const Adjoint *adjoint = adjoint_find(s, var);
    return adjoint && !adjoint->owned ? emit_copy(s->builder, adjoint->value)
                                      : adjoint_value(s, var);
}

Adjoint adjoint_among(Operands results, int position)
{
    VarSet storage = {0};
    var_set_add_all(&storage, operand_storage(results.at[position]));
    bool apart = true;
    EACH_INDEX (i, results)
        apart = apart && (i == position || !var_overlaps(results.at[i].var, &storage));
    return (Adjoint){results.at[position], apart};
}

/* ---- Views ---- */

/* The part of a holder that a view is. */
typedef struct {
    Var *holder;
    Slice slice;
    Ints dimensions; /* for each of the view's, the holder's that it runs along */
    Operands certificates;
} Place;

/* The definition of an array that is a view of an active one, and otherwise null. */
static const Stm *view_definition(const Sweep *s, const Var *var)
{
    const Stm *stm = var->type.kind == KIND_ARRAY ? var->definition : NULL;
    bool views = stm && exp_has(&stm->exp, NATURE_VIEW) && stm->exp.kind != EXP_RESHAPE &&
                 stm->exp.kind != EXP_TRACE;
    return views && var_set_has(s->active, exp_source(&stm->exp).var) ? stm : NULL;
}

Vars adjoint_holders(const Sweep *s, const Stm *stm)
{
    VarSet holders = {0};
    EACH (var, stm_free_vars(stm)) {
        if (!var_set_has(s->active, var) || var->type.kind == KIND_ACCUMULATOR)
            continue;
        for (const Stm *view; (view = view_definition(s, var));)
            var = exp_source(&view->exp).var;
        var_set_add(&holders, var);
    }
    return holders.vars;
}

static Place place_sliced(Builder *b, Place place, Slice slice)
{
    Ints remaining = {0};
    place.slice = CLONE(place.slice);
    EACH_INDEX (i, slice) {
        Subscript *outer = &place.slice.at[place.dimensions.at[i]], inner = slice.at[i];
        Operand offset = emit_binary(b, SCALAR_MUL, inner.start, outer->stride);
        inner.start = emit_binary(b, SCALAR_ADD, outer->start, offset);
        if (inner.ranged) {
            inner.stride = emit_binary(b, SCALAR_MUL, inner.stride, outer->stride);
            PUSH(remaining, place.dimensions.at[i]);
        }
        *outer = inner;
    }
    place.dimensions = remaining;
    return place;
}

static Place place_of(Sweep *s, Var *var)
{
    const Stm *view = view_definition(s, var);
    if (!view) {
        Place whole = {var, slice_at(var->type.shape, (Operands){0})};
        EACH_INDEX (d, var->type.shape)
            PUSH(whole.dimensions, d);
        return whole;
    }
    Place place = place_of(s, exp_source(&view->exp).var);
    APPEND(place.certificates, view->certificates);
    if (view->exp.kind == EXP_INDEX)
        return place_sliced(s->builder, place, view->exp.index.slice);
    if (view->exp.kind == EXP_PERMUTE) {
        Ints before = place.dimensions;
        place.dimensions = (Ints){0};
        EACH (d, view->exp.permute.order)
            PUSH(place.dimensions, before.at[d]);
    }
    return place;
}

static bool place_is_whole(Place place)
{
    EACH_INDEX (d, place.slice) {
        Subscript s = place.slice.at[d];
        if (!s.ranged || !operand_is(s.start, 0) || !operand_is(s.stride, 1) ||
            !operand_equal(s.count, place.holder->type.shape.at[d]))
            return false;
    }
    return true;
}

/* A value of the view's shape, as one of the slice's. */
static Adjoint fit_to_slice(Builder *b, Place place, Adjoint more)
{
    Permute back = {more.value};
    bool permuted = false;
    EACH_INDEX (d, place.slice) {
        EACH_INDEX (i, place.dimensions) {
            if (place.dimensions.at[i] == d) {
                permuted |= i != back.order.count;
                PUSH(back.order, i);
            }
        }
    }
    if (permuted)
        more = (Adjoint){emit_value(b, (Exp){EXP_PERMUTE, .permute = back})};
    return (Adjoint){emit_coerce(b, more.value, slice_shape(place.slice)), more.owned};
}

/* ---- Adding ---- */

static Operand emit_accumulation(Builder *b, Operand accumulator, Slice slice, Operand more)
{
    Tabulation each = tabulation_open(b, slice_shape(slice));
    Operands indices = emit_slice_element(b, slice, each.indices);
    Operand next = emit_add_into(b, accumulator, indices, emit_index(b, more, each.indices));
    return tabulation_close(b, each, LIST(Operands, accumulator), LIST(Operands, next)).at[0];
}

static Adjoint emit_addition(Sweep *s, Place place, Adjoint more)
{
    Builder *b = s->builder;
    const Adjoint *held = adjoint_find(s, place.holder);
    if (held && operand_is_accumulator(held->value))
        return (Adjoint){emit_accumulation(b, held->value, place.slice, more.value), true};
    if (place_is_whole(place))
        return held ? (Adjoint){emit_plus(b, held->value, more.value), true} : more;
    Update update = {adjoint_take(s, place.holder), place.slice, more.value};
    if (held)
        update.value = emit_plus(
            b, emit_value(b, (Exp){EXP_INDEX, .index = {update.array, place.slice}}), more.value);
    return (Adjoint){emit_value(b, (Exp){EXP_UPDATE, .update = update}), true};
}

static void add_to_place(Sweep *s, Place place, Adjoint more)
{
    int first = s->builder->stms.count;
    adjoint_set(s, place.holder, emit_addition(s, place, fit_to_slice(s->builder, place, more)));
    certify_from(s->builder, first, place.certificates);
}

void adjoint_add(Sweep *s, Operand target, Adjoint more)
{
    if (var_set_has(s->active, target.var))
        add_to_place(s, place_of(s, target.var), more);
}

void adjoint_add_at(Sweep *s, Operand array, Slice slice, Operand more)
{
    if (var_set_has(s->active, array.var))
        add_to_place(s, place_sliced(s->builder, place_of(s, array.var), slice), (Adjoint){more});
}
