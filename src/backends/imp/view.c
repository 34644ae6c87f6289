/* Arrays in generated code. Imp has none: an array is a region, an offset and strides, so to slice
 * or transpose one emits nothing, and an element is an address with a position:
 *
 *     a[i, j]    =>    ((float *)region)[offset + i * row_stride + j * column_stride]
 *
 * Here too are the loops that copy arrays, and that fill those of `iota`, `replicate` and the like.
 */
#include "backends/imp/lower.h"
#include "ir/tables/memory.h"

ArrayView view_dense(Prim prim, Storage region, Term offset, Terms shape)
{
    return (ArrayView){prim, region, offset, shape};
}

ArrayView lower_view(const Lowering *l, Operand array)
{
    const Lmad *lmad = operand_lmad(array);
    Terms shape = lower_operands(l, operand_shape(array));
    if (!lmad)
        return view_dense(PRIM_UNIT, (Storage){0}, term_size(0), shape);
    return (ArrayView){operand_prim(array), lower_storage(l, lmad->region),
                       lower_operand(l, lmad->offset), shape, lower_operands(l, lmad->strides)};
}

ArrayView view_at(ArrayView view, Terms indices)
{
    Terms rest = DROP(view.shape, indices.count);
    Term skipped = term_size(0);
    if (view.strides.count > 0) {
        EACH_INDEX (i, indices)
            skipped = term_add(skipped, term_mul(indices.at[i], view.strides.at[i]));
        view.strides = DROP(view.strides, indices.count);
    } else {
        EACH_INDEX (i, indices)
            skipped = term_add(term_mul(skipped, view.shape.at[i]), indices.at[i]);
        EACH (extent, rest)
            skipped = term_mul(skipped, extent);
    }
    view.offset = term_add(view.offset, skipped);
    view.shape = rest;
    return view;
}

Term view_stride(ArrayView view, int dimension)
{
    return view.strides.count ? view.strides.at[dimension]
                              : term_product(DROP(view.shape, dimension + 1));
}

static bool slice_is_row(const Lowering *l, ArrayView view, Slice slice, int fixed)
{
    for (int i = fixed; i < slice.count; i++) {
        Subscript s = slice.at[i];
        Term count = s.ranged ? lower_operand(l, s.count) : NULL, extent = view.shape.at[i];
        bool whole = count == extent || (count && extent->kind == TERM_CONSTANT &&
                                         term_is(count, extent->constant.integer));
        if (!s.ranged || !operand_is(s.stride, 1) || (i > fixed && !whole))
            return false;
    }
    return true;
}

ArrayView view_slice(const Lowering *l, ArrayView view, Slice slice)
{
    Terms starts = {0}, strides = {0};
    int fixed = 0;
    EACH_INDEX (i, slice) {
        PUSH(starts, lower_operand(l, slice.at[i].start));
        if (slice.at[i].ranged)
            PUSH(strides, term_mul(lower_operand(l, slice.at[i].stride), view_stride(view, i)));
        fixed += strides.count == 0;
    }
    bool dense = view.strides.count == 0 && slice_is_row(l, view, slice, fixed);
    return (ArrayView){view.prim, view.region, view_at(view, starts).offset,
                       lower_operands(l, slice_shape(slice)), dense ? (Terms){0} : strides};
}

Term view_position(ArrayView place)
{
    return place.region.pitch ? term_mul(place.offset, place.region.pitch) : place.offset;
}

Term view_element(ArrayView place)
{
    return term_element(prim_stored(place.prim), place.region.value, view_position(place));
}

Term view_contains(ArrayView view, Terms indices)
{
    Term inside = term_truth(true);
    EACH_INDEX (i, indices) {
        Term below = term_apply(SCALAR_ULT, LIST(Terms, indices.at[i], view.shape.at[i]));
        inside = term_and(inside, below);
    }
    return inside;
}

/* ---- Moving elements ---- */

Term direct_load(Lowering *l, ArrayView place)
{
    (void)l;
    return term_from_stored(place.prim, view_element(place));
}

void direct_store(Lowering *l, ArrayView place, Term value)
{
    imp_assign(&l->imp, view_element(place), term_to_stored(value));
}

static void close_loops(Lowering *l, Points *points)
{
    if (points->loops.count > 0)
        imp_close(&l->imp, points->loops.at[0]);
}

/* An empty array may have any number of rows, which nobody could wait for. */
static Terms without_empty_rows(Terms shape)
{
    Terms bounds = CLONE(shape);
    EACH (extent, DROP(shape, shape.count > 0))
        bounds.at[0] = term_select(term_equal(extent, term_size(0)), term_size(0), bounds.at[0]);
    return bounds;
}

Points *direct_open_points(Lowering *l, Terms shape)
{
    Points *points = NEW(Points, .close = close_loops);
    EACH (extent, without_empty_rows(shape)) {
        PUSH(points->indices, term_variable("i", IMP_SIZE));
        ImpStm loop = {STM_FOR, LAST(points->indices), term_size(0), extent, term_size(1)};
        PUSH(points->loops, imp_open(&l->imp, loop));
    }
    return points;
}

Term view_load(Lowering *l, ArrayView place)
{
    return place.prim == PRIM_UNIT ? term_constant((Scalar){0}) : l->machine->load(l, place);
}

void view_store(Lowering *l, ArrayView place, Term value)
{
    if (place.prim != PRIM_UNIT)
        l->machine->store(l, place, value);
}

ArrayViews views_at(ArrayViews views, Term index)
{
    ArrayViews places = {0};
    EACH (array, views)
        PUSH(places, view_at(array, LIST(Terms, index)));
    return places;
}

Terms views_load(Lowering *l, ArrayViews views, Term index)
{
    Terms values = {0};
    EACH (place, views_at(views, index))
        PUSH(values, imp_let(&l->imp, "value", view_load(l, place)));
    return values;
}

void views_store(Lowering *l, ArrayViews views, Term index, Terms values)
{
    ArrayViews places = views_at(views, index);
    EACH_INDEX (i, places)
        view_store(l, places.at[i], values.at[i]);
}

ArrayView view_allocate(Lowering *l, const char *hint, Prim prim, Terms shape)
{
    Storage region = prim == PRIM_UNIT ? (Storage){0} : storage_allocate(l, hint, prim, shape);
    return view_dense(prim, region, term_size(0), shape);
}

void views_release(Lowering *l, ArrayViews views)
{
    EACH (view, views)
        storage_release(l, view.region);
}

static ArrayView view_flat(Lowering *l, ArrayView dense)
{
    dense.shape = LIST(Terms, imp_name(&l->imp, "count", term_product(dense.shape)));
    return dense;
}

void view_copy(Lowering *l, ArrayView to, ArrayView from)
{
    if (to.prim == PRIM_UNIT)
        return;
    if (to.strides.count == 0 && from.strides.count == 0) {
        to = view_flat(l, to);
        from.shape = to.shape;
    }
    if (l->machine->copy && l->machine->copy(l, to, from))
        return;
    EACH_POINT (l, points, to.shape)
        view_store(l, view_at(to, points->indices), view_load(l, view_at(from, points->indices)));
}

void view_assign(Lowering *l, ArrayView to, Operand value)
{
    if (operand_is_array(value))
        view_copy(l, to, lower_view(l, value));
    else
        view_store(l, to, lower_operand(l, value));
}

/* ---- Fresh arrays ---- */

bool is_made_within(Operand part, Operand whole)
{
    return operand_lmad(part) &&
           operand_equal(operand_lmad(part)->region, operand_lmad(whole)->region);
}

static void fill_from_terms(Lowering *l, ArrayView array, Terms elements)
{
    enum { FEW = 16 };
    if (l->machine->write && (elements.count > FEW || !l->machine->has_pointers)) {
        Terms stored = {0};
        EACH (element, elements)
            PUSH(stored, term_to_stored(element));
        Term table =
            imp_array(&l->imp, "table", prim_stored(array.prim), term_size(stored.count), stored);
        return l->machine->write(l, array, table);
    }
    EACH_INDEX (i, elements)
        view_store(l, view_at(array, LIST(Terms, term_size(i))), elements.at[i]);
}

static void fill_literal(Lowering *l, ArrayView array, Operands rows)
{
    if (!operand_is_array(rows.at[0]))
        return fill_from_terms(l, array, lower_operands(l, rows));
    EACH_INDEX (i, rows)
        view_assign(l, view_at(array, LIST(Terms, term_size(i))), rows.at[i]);
}

static void fill_iota(Lowering *l, ArrayView array, const Iota *iota)
{
    EACH_POINT (l, points, array.shape) {
        Term steps = term_convert(CONVERT_SIGNED, array.prim, points->indices.at[0]);
        Term distance = term_apply(SCALAR_MUL, LIST(Terms, steps, lower_operand(l, iota->step)));
        Term element = term_apply(SCALAR_ADD, LIST(Terms, lower_operand(l, iota->start), distance));
        view_store(l, view_at(array, points->indices), element);
    }
}

static void fill_replicate(Lowering *l, ArrayView array, Operand value)
{
    int rank = operand_shape(value).count;
    array = rank == 0 ? view_flat(l, array) : array;
    EACH_POINT (l, points, array.shape) {
        Term element =
            rank == 0
                ? lower_operand(l, value)
                : view_load(l, view_at(lower_view(l, value), TAKE_LAST(points->indices, rank)));
        view_store(l, view_at(array, points->indices), element);
    }
}

static void fill_concat(Lowering *l, Operand whole, Operands parts)
{
    ArrayView array = lower_view(l, whole);
    Term start = term_size(0);
    EACH (part, parts) {
        ArrayView from = lower_view(l, part);
        Term offset = view_at(array, LIST(Terms, start)).offset;
        if (!is_made_within(part, whole))
            view_copy(l, view_dense(array.prim, array.region, offset, from.shape), from);
        start = imp_name(&l->imp, "start", term_add(start, from.shape.at[0]));
    }
}

void lower_fresh(Lowering *l, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    ArrayView array = lower_view(l, operand_of(stm->pattern.at[0]));
    if (array.prim == PRIM_UNIT || exp->kind == EXP_SCRATCH)
        return;
    if (exp->kind == EXP_CONSTANTS) {
        Terms elements = {0};
        EACH (element, exp->constants.elements)
            PUSH(elements, term_constant(element));
        fill_from_terms(l, array, elements);
    } else if (exp->kind == EXP_LITERAL) {
        fill_literal(l, array, exp->literal.rows);
    } else if (exp->kind == EXP_IOTA) {
        fill_iota(l, array, &exp->iota);
    } else if (exp->kind == EXP_REPLICATE) {
        fill_replicate(l, array, exp->replicate.value);
    } else if (exp->kind == EXP_CONCAT) {
        fill_concat(l, operand_of(stm->pattern.at[0]), exp->concat.arrays);
    } else {
        view_assign(l, array, exp->copy.value);
    }
}
