/* A filter's writes. The elements that a block keeps are neighbours in the result, but those of
 * neighbouring threads are not. So the block packs them in shared memory, and then copies the run
 * out with wide stores. The run starts as far past an aligned place there as it does in the result.
 */
#include "backends/gpu/gpu.h"
#include "ir/filter.h"
#include "ir/slice.h"

Compaction compaction_find(const Lowering *l, const Stm *stm)
{
    Nest scan = *exp_nest(&stm->exp);
    Compaction c = {.alignment = 1}, none = {stm};
    if (scan.space.count > 1 || scan.accumulators.count == 0)
        return none;
    Vars successors = {0};
    EACH_INDEX (i, scan.accumulators) {
        Operand value = scan_kept_value(&scan, 0, i);
        if (operand_type(value).kind != KIND_NUMBER || operand_prim(value) == PRIM_UNIT)
            return none;
        PUSH(c.values, value);
        PUSH(c.results, lower_view(l, scan.accumulators.at[i]));
        PUSH(successors, nest_successors(&scan).at[i].var);
        if (LAST(c.results).strides.count > 0)
            return none;
        while (c.alignment * prim_bytes(operand_prim(value)) < current_target.access_bytes)
            c.alignment *= 2;
    }
    scan.after.body = body_without(scan.after.body, successors);
    c.rest = stm_with_nest(stm, scan);
    return c;
}

void compaction_open(Lowering *l, Compaction *c, Term points, Term earlier)
{
    c->staged = kernel_shared_like(l, c->values, term_add(points, term_size(c->alignment)));
    c->skew =
        imp_let(&l->imp, "skew", term_infix(IMP_SIZE, earlier, "&", term_size(c->alignment - 1)));
    c->base = imp_let(&l->imp, "base", term_sub(earlier, c->skew));
}

void compaction_keep(Lowering *l, const Compaction *c, Term count)
{
    Term at = term_sub(count, term_add(c->base, term_size(1)));
    views_store(l, c->staged, at, lower_operands(l, c->values));
}

static void store_kept(Lowering *l, const Compaction *c, ThreadPosition position, ArrayView from,
                       ArrayView to, Term count)
{
    int width = current_target.access_bytes / prim_bytes(to.prim);
    Term first = term_counter("first"), at = term_counter("at"), size = term_size(width);
    Term end = imp_let(&l->imp, "end", term_sub(term_min(count, to.shape.at[0]), c->base));
    to.offset = imp_let(&l->imp, "offset", term_add(to.offset, c->base));
    IMP_ROLLED (&l->imp, first, term_mul(position.lane, size), end, term_mul(position.team, size)) {
        Term next = term_add(first, size);
        Term is_whole =
            term_and(term_not(term_less(first, c->skew)), term_not(term_less(end, next)));
        IMP_IF (&l->imp, term_and(is_whole, place_is_aligned(to.region.value, to.offset, width))) {
            Term room = imp_array(&l->imp, "held", prim_stored(to.prim), size, (Terms){0});
            ArrayView own = view_dense(to.prim, (Storage){room}, term_size(0), (Terms){0});
            move_wide(l, INTRINSIC_LOAD_WIDE, own, view_at(from, LIST(Terms, first)), width);
            move_wide(l, INTRINSIC_STORE_WIDE, own, view_at(to, LIST(Terms, first)), width);
        }
        IMP_ELSE (&l->imp)
            IMP_ROLLED (&l->imp, at, term_max(first, c->skew), term_min(next, end), term_size(1))
                imp_assign(&l->imp, view_element(view_at(to, LIST(Terms, at))),
                           view_element(view_at(from, LIST(Terms, at))));
    }
}

void compaction_close(Lowering *l, const Compaction *c, ThreadPosition position, Term count)
{
    EACH_INDEX (i, c->results)
        store_kept(l, c, position, c->staged.at[i], c->results.at[i], count);
}
