/* Kernels whose threads allocate. They take their arrays from a heap (runtime/device/heap.h), and
 * one that finds it empty gives up its points. The host then launches the kernel again:
 *
 *     saved = copy histogram
 *     forever { launch; if (the heap sufficed) break; enlarge it; histogram = saved }
 *
 * A launch that was cut short has written only what a whole one writes too, so most results need
 * no care. What the kernel reads as well as writes is put back first. No thread of a map or
 * histogram waits for another's values, so none can be misled by one that has given up. */
#include "backends/gpu/gpu.h"
#include "support/remarks.h"

/* ---- In a thread ---- */

/* Double buffering has seen to it that the array which this statement made last time is dead. */
void lower_heap_alloc(Lowering *l, const Var *region, const Alloc *alloc)
{
    KernelBuilder *k = l->kernel;
    Term heap = k->heap = k->heap ?: imp_let(&k->host.imp, "heap", INTRINSIC(HEAP));
    Term start = imp_zeroed(&l->prologue, "start", IMP_SIZE);
    Term held = imp_zeroed(&l->prologue, "held", IMP_SIZE);
    Term bytes = term_bytes(prim_bytes(alloc->prim), lower_operands(l, alloc->shape));
    IMP_IF (&l->imp, term_not(INTRINSIC(HEAP_RESERVE, heap, term_reference(start),
                                        term_reference(held), bytes)))
        imp_leave(&l->imp, l->guard);
    Storage piece = {imp_let(&l->imp, region->name, INTRINSIC(HEAP_PIECE, heap, start))};
    PUSH(k->own, piece.value);
    lower_bind(l, region, piece);
}

/* ---- On the host ---- */

bool stm_allocates_globally(const Stm *stm, void *unused)
{
    (void)unused;
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    return alloc && alloc->space == SPACE_GLOBAL;
}

/* A region that no Op has made is a parameter, or the result of a loop or branch. */
static bool may_lie_in(Operand array, const Var *region)
{
    const Var *own = operand_lmad(array) ? operand_lmad(array)->region.var : NULL;
    return own && (own == region || !own->definition || own->definition->exp.kind != EXP_OP);
}

static bool reads_accumulator_in(const Stm *stm, void *region)
{
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_CLOSE || (exp->kind == EXP_ACCUMULATE && exp->accumulate.op.body))
        EACH (accumulator, exp_consumed(exp))
            if (may_lie_in(accumulator, region))
                return true;
    return false;
}

/* The arrays whose old elements bear on their new ones. */
static ArrayViews arrays_to_restore(const Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    ArrayViews views = {0};
    EACH (fold, nest->folds)
        EACH (destination, fold.destinations)
            PUSH(views, lower_view(l, destination));
    EACH (accumulator, nest->accumulators) {
        const Lmad *lmad = operand_lmad(accumulator);
        if (lmad && stm_contains(stm, reads_accumulator_in, lmad->region.var))
            PUSH(views, lower_view(l, accumulator));
    }
    return views;
}

void lower_with_heap(Lowering *l, const Stm *stm, void (*lower_kernel)(Lowering *, const Stm *))
{
    Nest nest = *exp_nest(&stm->exp);
    if (!nest_is_map(&nest) && !nest_is_histogram(&nest))
        internal_error("the threads of a reduction or scan allocate");
    remark(stm->location, "wait", "the host waits for the device, to see that its heap sufficed");
    ArrayViews changed = arrays_to_restore(l, stm), saved = {0};
    EACH (array, changed) {
        PUSH(saved, view_allocate(l, "saved", array.prim, array.shape));
        view_copy(l, LAST(saved), array);
    }
    Term threads = imp_let(&l->imp, "threads", nest_most_threads(l, &nest));
    nest.threads = operand_of(var_new("threads", type_scalar(PRIM_I64)));
    lower_bind(l, nest.threads.var, (Storage){threads});
    const Stm *limited = stm_with_nest(stm, nest);

    lower_try(l, INTRINSIC(HEAP_OPEN));
    IMP_FOREVER (&l->imp) {
        lower_kernel(l, limited);
        lower_try(l, INTRINSIC(HEAP_REVIEW, term_reference(threads)));
        imp_break_if(&l->imp, term_equal(threads, term_size(0)));
        EACH_INDEX (i, changed)
            view_copy(l, changed.at[i], saved.at[i]);
    }
    views_release(l, saved);
}
