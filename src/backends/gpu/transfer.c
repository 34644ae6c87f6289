/* A `transfer` (ir/transfer.h) is one asynchronous copy if it is whole and aligned. So that a
 * tile's copies follow each other with no jump, a thread first asks that of them all:
 *
 *     for (slot) is_wide &= aligned;
 *     if (is_wide) for (slot) copy the run; else for (slot) copy each element;
 *
 * Alignment is asked of the array's strides, and not of each place, so that slots share the answer.
 * They share most of each address too. */
#include "ir/transfer.h"
#include "backends/gpu/gpu.h"

enum { LEAST_ASYNC_BYTES = 4 };

/* ---- Places ---- */

/* Whether it is a constant once the tile's slots are unrolled. */
static bool is_of_slot(const Lowering *l, Operand operand)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    if (!exp)
        return !operand.var || operand.var == l->kernel->slot;
    EACH (argument, exp->apply.arguments)
        if (!is_of_slot(l, argument))
            return false;
    return true;
}

/* The terms of an index that are such constants. An argument of the kernel is not taken apart,
 * since its terms are the host's. */
static Term slot_part(const Lowering *l, Operand index)
{
    const Operand *terms = operand_arguments(index, SCALAR_ADD);
    if (!index.var || id_map_get(&l->kernel->arguments, index.var->id))
        return term_size(0);
    if (terms)
        return term_add(slot_part(l, terms[0]), slot_part(l, terms[1]));
    return is_of_slot(l, index) ? lower_operand(l, index) : term_size(0);
}

/* As a step from a place that is the same in all slots. */
static ArrayView slot_place(Lowering *l, Operand array, Operands indices)
{
    ArrayView view = lower_view(l, array);
    Terms common = {0}, own = {0};
    EACH (index, indices) {
        PUSH(own, slot_part(l, index));
        PUSH(common, term_sub(lower_operand(l, index), LAST(own)));
    }
    view.region.value = term_reference(view_element(view_at(view, common)));
    view.offset = term_size(0);
    return view_at(view, own);
}

static Term is_whole_and_aligned(const Lowering *l, const Transfer *t)
{
    ArrayView source = lower_view(l, t->array);
    Term bits = lower_operand(l, t->count);
    bits = term_infix(IMP_SIZE, bits, "|", source.offset);
    EACH_INDEX (i, t->from)
        bits = term_infix(IMP_SIZE, bits, "|",
                          i == t->dimension ? lower_operand(l, t->from.at[i])
                                            : view_stride(source, i));
    return term_and(term_equal(view_stride(source, t->dimension), term_size(1)),
                    place_is_aligned(source.region.value, bits, t->run));
}

/* ---- Copying ---- */

static void copy_run(Lowering *l, ArrayView to, ArrayView from, int run)
{
    int bytes = run * prim_bytes(to.prim);
    if (bytes < LEAST_ASYNC_BYTES)
        return imp_assign(&l->imp, view_element(to), view_element(from));
    imp_do(&l->imp, INTRINSIC(COPY_ASYNC, term_size(bytes), term_reference(view_element(to)),
                              term_reference(view_element(from))));
}

static ArrayView place_after(ArrayView place, Term distance)
{
    place.offset = term_add(place.offset, distance);
    return place;
}

void lower_transfer(Lowering *l, const Stm *stm)
{
    const Transfer *t = stm->exp.op.data;
    TransferPass pass = l->kernel->transfers;
    if (pass.is_wide && t->array.var)
        imp_assign(&l->imp, pass.is_wide, term_and(pass.is_wide, is_whole_and_aligned(l, t)));
    if (pass.is_wide)
        return;
    Term member = term_counter("member");
    ArrayView to = slot_place(l, t->accumulator, t->to);
    if (!t->array.var) {
        IMP_UNROLLED (&l->imp, member, t->run)
            imp_assign(&l->imp, view_element(place_after(to, member)), term_size(0));
        return;
    }
    ArrayView from = slot_place(l, t->array, t->from);
    if (!pass.by_element)
        return copy_run(l, to, from, t->run);
    Term stride = view_stride(lower_view(l, t->array), t->dimension);
    IMP_UNROLLED (&l->imp, member, t->run)
        IMP_IF (&l->imp, term_less(member, lower_operand(l, t->count)))
            copy_run(l, place_after(to, member), place_after(from, term_mul(member, stride)), 1);
}
