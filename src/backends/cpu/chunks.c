/* Folds over floats, which give the same bits however many threads share them.
 *
 * The points are cut into chunks by the sizes alone. Each chunk is folded on its own, and the
 * chunks' totals are folded in order:
 *
 *     reduction    total = ((t0 + t1) + t2) + ...
 *     scan         chunk k goes on from ((ne + t0) + t1) + ... + t(k-1)
 *
 * A fork deals out whole chunks (fork.c). One thread, here, makes the same cuts, so it does not
 * matter whether there is a fork, nor at which level of a nest. */
#include "backends/cpu/cpu.h"

int nest_unit(const Nest *nest)
{
    return nest->step > 0 && nest->step <= MOST_LANES ? nest->step : 1;
}

Partition lower_chunks(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (!operands_have_float(operands_of(stm_totals(stm))) || nest->space.count > 1 ||
        (stm->attributes & ATTRIBUTE_SEQUENTIAL))
        return (Partition){0};
    Term work = nest_work(l, stm).plain;
    if (work_is_slight(work))
        return (Partition){0};
    Partition chunks = {.points = lower_operand(l, nest->space.at[0]->limit),
                        .unit = nest_unit(nest)};
    chunks.parts =
        imp_let(&l->imp, "chunks", INTRINSIC(CHUNKS, chunks.points, term_size(chunks.unit), work));
    return chunks;
}

Terms lower_part_total(Lowering *l, const Stm *stm, Term part, IndexRange points)
{
    const Nest *nest = exp_nest(&stm->exp);
    Terms running = stm_totals(stm).count > 0 ? lower_neutral(l, nest) : (Terms){0};
    if (running.count > 0)
        IMP_IF (&l->imp, term_less(term_size(0), part))
            terms_assign(l, running, lower_identities(l, nest->folds));
    FoldState state = {running, lower_histograms(l, nest)};
    lower_run(l, stm, lower_interior(l, stm), points.first, points.end, state);
    return running;
}

/* The loop is laid out for the usual case, a short row that is one chunk. */
static void reduce_chunks(Lowering *l, const Stm *stm, Partition chunks, Terms running)
{
    Term chunk = imp_zeroed(&l->imp, "chunk", IMP_SIZE), one = term_size(1);
    Term is_cut = INTRINSIC(UNLIKELY, term_less(one, chunks.parts));
    IndexRange points = {imp_zeroed(&l->imp, "first", IMP_SIZE),
                         imp_let(&l->imp, "end", chunks.points)};
    Terms earlier = lower_running(l, running);
    IMP_FOREVER (&l->imp) {
        IMP_IF (&l->imp, is_cut) {
            IndexRange own = lower_part(l, chunks, chunk);
            terms_assign(l, LIST(Terms, points.first, points.end), LIST(Terms, own.first, own.end));
        }
        terms_assign(l, running, lower_part_total(l, stm, chunk, points));
        imp_break_if(&l->imp, term_not(is_cut));
        IMP_IF (&l->imp, term_less(term_size(0), chunk)) {
            lower_fold_step(l, exp_nest(&stm->exp), earlier, running);
            terms_assign(l, running, earlier);
        }
        terms_assign(l, earlier, running);
        imp_assign(&l->imp, chunk, term_add(chunk, one));
        imp_break_if(&l->imp, term_equal(chunk, chunks.parts));
    }
}

/* A chunk that has a successor is totalled while it is scanned, so one pass is enough. */
void scan_chunks(Lowering *l, const Stm *stm, Partition chunks, IndexRange which, Terms running)
{
    const Nest *nest = exp_nest(&stm->exp);
    Term chunk = term_variable("chunk", IMP_SIZE);
    IMP_FOR (&l->imp, chunk, which.first, which.end, term_size(1)) {
        Terms before = lower_running(l, running);
        FoldState state = {running, .totals = lower_running(l, lower_identities(l, nest->folds))};
        state.is_totalled =
            imp_let(&l->imp, "has_next", term_less(term_add(chunk, term_size(1)), which.end));
        IndexRange points = lower_part(l, chunks, chunk);
        lower_run(l, stm, lower_interior(l, stm), points.first, points.end, state);
        IMP_IF (&l->imp, state.is_totalled) {
            lower_fold_step(l, nest, before, state.totals);
            terms_assign(l, running, before);
        }
    }
}

bool lower_fold_in_chunks(Lowering *l, const Stm *stm, Terms running)
{
    Partition chunks = lower_chunks(l, stm);
    if (!chunks.parts)
        return false;
    if (exp_nest(&stm->exp)->after.body)
        scan_chunks(l, stm, chunks, (IndexRange){term_size(0), chunks.parts}, running);
    else
        reduce_chunks(l, stm, chunks, running);
    return true;
}
