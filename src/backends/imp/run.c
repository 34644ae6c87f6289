/* Runs of points along a nest's last counter, and nests that run in order. */
#include "backends/imp/lower.h"
#include "ir/interior.h"

/* ---- The interior ---- */

Interior lower_interior(Lowering *l, const Stm *stm)
{
    InteriorSplit split = nest_interior(exp_nest(&stm->exp));
    if (!split.box)
        return (Interior){0};
    return (Interior){stm_with_body(stm, split.inside), stm_with_body(stm, split.edge),
                      lower_operands(l, split.box->lower), lower_operands(l, split.box->upper)};
}

/* ---- Runs ---- */

static bool writes_memory(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_has(&stm->exp, NATURE_FRESH | NATURE_IN_PLACE) || stm->exp.kind == EXP_OP ||
           stm->exp.kind == EXP_CALL;
}

/* A thread's own nests may be as long as an i64 can count. */
static void run_plainly(Lowering *l, const Stm *stm, Term first, Term end, FoldState state)
{
    const Nest *nest = exp_nest(&stm->exp);
    const Var *counter = LAST(nest->space);
    Term index = stm->exp.op.info == &op_serial ? lower_counter(l, stm, counter)
                                                : term_counter(counter->name);
    bool independent = nest_is_map(nest) && !body_contains(nest->body, writes_memory, NULL);
    LoopHint hint = l->kernel && stm->exp.op.info != &op_serial ? HINT_SHORT_ON_GPU
                    : independent                               ? HINT_INDEPENDENT
                                                                : HINT_NONE;
    lower_bind(l, counter, (Storage){index});
    IMP_WITHIN (&l->imp, loop, STM_FOR, index, first, end, term_size(1),
                .hint = hint_for_loop(l, end, body_size(nest->body), hint))
        lower_point(l, stm, state);
}

/* One loop serves the edges on both sides of the interior. */
void lower_run(Lowering *l, const Stm *stm, Interior interior, Term first, Term end,
               FoldState state)
{
    if (exp_nest(&stm->exp)->step > 0)
        return l->machine->run_in_steps(l, stm, interior, first, end, state);
    if (!interior.stm)
        return run_plainly(l, stm, first, end, state);
    Vars space = exp_nest(&stm->exp)->space;
    Terms row = lower_operands(l, operands_of(TAKE(space, space.count - 1))), next = {0};
    EACH (index, row)
        PUSH(next, term_add(index, term_size(1)));
    Term lower = term_min(term_max(LAST(interior.lower), first), end);
    lower = imp_let(&l->imp, "lower",
                    term_select(box_holds(interior.lower, interior.upper, row, next), lower, end));
    Term upper = imp_let(&l->imp, "upper", term_max(term_min(LAST(interior.upper), end), lower));
    Term edge = term_counter("edge"), is_second = term_less(term_size(0), edge);
    IMP_FOR (&l->imp, edge, term_size(0), term_size(2), term_size(1)) {
        IMP_IF (&l->imp, is_second)
            run_plainly(l, interior.stm, lower, upper, state);
        run_plainly(l, interior.edge, term_select(is_second, upper, first),
                    term_select(is_second, end, lower), state);
    }
}

/* ---- Whole nests ---- */

Vars stm_totals(const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    int count = nest_is_histogram(nest) ? 0 : nest_neutral(nest).count;
    return TAKE(DROP(stm->pattern, nest_layout(nest).folded), count);
}

static void lower_segment(Lowering *l, const Stm *stm, Interior interior, Terms segment)
{
    const Nest *nest = exp_nest(&stm->exp);
    Vars totals = stm_totals(stm);
    FoldState state = {totals.count > 0 ? lower_neutral(l, nest) : (Terms){0},
                       lower_histograms(l, nest)};
    if (!l->machine->fold_in_chunks || !l->machine->fold_in_chunks(l, stm, state.running))
        lower_run(l, stm, interior, term_size(0), lower_operand(l, LAST(nest->space)->limit),
                  state);
    EACH_INDEX (i, totals) {
        if (segment.count == 0)
            lower_bind(l, totals.at[i], (Storage){state.running.at[i]});
        else
            view_store(l, view_at(lower_view(l, operand_of(totals.at[i])), segment),
                       state.running.at[i]);
    }
}

void lower_serial(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Vars outer = TAKE(nest->space, nest->space.count - 1);
    Interior interior = l->machine->is_host ? lower_interior(l, stm) : (Interior){0};
    int first_slot = l->slots.count;
    l->loop_depth++;
    EACH_POINT (l, points, lower_operands(l, space_shape(outer))) {
        lower_bind_all(l, outer, points->indices);
        lower_segment(l, stm, interior, points->indices);
    }
    if (--l->loop_depth == 0)
        EACH (slot, DROP(l->slots, first_slot))
            storage_release(l, (Storage){.block = slot});
}
