/* Combining the values of a team's threads, in order. First each row of threads is scanned: by
 * shuffles where there are warps, and otherwise by one thread in shared memory. Then any prefix is
 * made of whole rows and a part of one. No barrier stands in a loop. */
#include "backends/gpu/gpu.h"

enum { RAKES = 16 };

/* ---- Warps ---- */

Term warp_row(Lowering *l, ThreadPosition position)
{
    return imp_let(&l->imp, "row", term_min(position.team, INTRINSIC(WARP)));
}

Terms warp_shuffle(Lowering *l, Intrinsic shuffle, Terms values, Term lane, Term row)
{
    Terms others = {0};
    EACH (value, values)
        PUSH(others, imp_let(&l->imp, "other",
                             term_intrinsic(shuffle, value->type, LIST(Terms, value, lane, row))));
    return others;
}

void warp_scan(Lowering *l, const Nest *nest, ThreadPosition position, Terms running, Term row)
{
    Term step = term_counter("step");
    Term place =
        imp_let(&l->imp, "place",
                term_apply(SCALAR_AND, LIST(Terms, position.lane, term_sub(row, term_size(1)))));
    IMP_WITHIN (&l->imp, steps, STM_FOR, step, term_size(0), INTRINSIC(WARP_BITS), term_size(1),
                .hint = HINT_UNROLLED) {
        Term reach =
            imp_let(&l->imp, "reach", term_apply(SCALAR_SHL, LIST(Terms, term_size(1), step)));
        Terms earlier = warp_shuffle(l, INTRINSIC_FROM_BELOW, running, reach, row);
        PHASE (l, term_and(position.active, term_not(term_less(place, reach)))) {
            lower_fold_step(l, nest, earlier, running);
            terms_assign(l, running, earlier);
        }
    }
}

/* ---- Teams ---- */

TeamScan team_share_rows(Lowering *l, const Nest *nest, ThreadPosition position, Terms values,
                         Term length)
{
    TeamScan scanned = {nest, kernel_shared_like(l, nest_neutral(nest), l->kernel->launch.block),
                        length};
    EACH_SLOT (view, scanned.values)
        view->offset = term_sub(THREAD_IN_BLOCK, position.lane);
    views_store(l, scanned.values, position.lane, values);
    kernel_barrier(l);
    return scanned;
}

static void rake(Lowering *l, ThreadPosition position, TeamScan scanned)
{
    Term first = imp_let(&l->imp, "first", term_mul(position.lane, scanned.length)),
         at = term_counter("at");
    PHASE (l, term_and(position.active, term_less(first, position.team))) {
        Terms running = views_load(l, scanned.values, first);
        IMP_FOR (&l->imp, at, term_add(first, term_size(1)), term_add(first, scanned.length),
                 term_size(1)) {
            lower_fold_step(l, scanned.nest, running, views_load(l, scanned.values, at));
            views_store(l, scanned.values, at, running);
        }
    }
    kernel_barrier(l);
}

TeamScan team_scan(Lowering *l, const Nest *nest, ThreadPosition position, Terms values)
{
    if (target_can(CAN_SHUFFLE)) {
        Term row = warp_row(l, position);
        warp_scan(l, nest, position, values, row);
        return team_share_rows(l, nest, position, values, row);
    }
    Term length = imp_let(&l->imp, "row", term_div_up(position.team, term_size(RAKES)));
    TeamScan scanned = team_share_rows(l, nest, position, values, length);
    rake(l, position, scanned);
    return scanned;
}

Terms team_prefix(Lowering *l, TeamScan scanned, Term count)
{
    Terms running = lower_neutral(l, scanned.nest);
    Term first = term_counter("first");
    IMP_FOR (&l->imp, first, term_size(0), count, scanned.length) {
        Term last = term_sub(term_min(term_add(first, scanned.length), count), term_size(1));
        lower_fold_step(l, scanned.nest, running, views_load(l, scanned.values, last));
    }
    return running;
}
