/* A `tile` (ir/tile.h) in one thread. It works on arrays of its own, with an element for each slot,
 * which the device's compiler keeps in registers:
 *
 *     tile for (thread, slot < 64) {          for (slot) own[slot] = old[slot];
 *         loop s = element old for k {   =>   for (k) for (slot) own[slot] += a[k][i] * b[k][j];
 *             s + a[k, i] * b[k, j] } }       for (slot) new[slot] = own[slot];
 *
 * On a CPU the one thread of a block does that for each of the others in turn. */
#include "ir/tile.h"
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/transfer.h"

enum { MOST_UNROLLED_STMS = 4096 };

static ImpStm *open_slots(Lowering *l, const Nest *tile, LoopHint hint)
{
    const Var *counter = LAST(tile->space);
    Term slot = term_counter("slot");
    lower_bind(l, counter, (Storage){slot});
    return imp_open(&l->imp, (ImpStm){STM_FOR, slot, term_size(0), lower_operand(l, counter->limit),
                                      term_size(1), .hint = hint});
}

/* A loop whose `target` is the slot. */
#define OVER_SLOTS(l, loop, tile, hint) \
    for (ImpStm *loop = open_slots(l, tile, hint); (loop); (loop) = imp_close(&(l)->imp, loop))

static void copy_slots(Lowering *l, const Nest *tile, ArrayViews to, ArrayViews from)
{
    if (to.count > 0)
        OVER_SLOTS (l, slots, tile, HINT_UNROLLED)
            views_store(l, to, slots->target, views_load(l, from, slots->target));
}

static ArrayViews role_slots(Lowering *l, Vars tiles, Term role)
{
    ArrayViews views = {0};
    EACH (tile, tiles) {
        Term slots = term_size(tile->type.lanes);
        PUSH(views, view_dense(tile->type.prim, lower_storage(l, operand_of(tile)),
                               term_mul(role, slots), LIST(Terms, slots)));
    }
    return views;
}

/* The loop that the slots can go through together, or null. What precedes it is run at each step.
 */
static const Loop *common_loop(const Stm *stm)
{
    const Nest *tile = exp_nest(&stm->exp);
    Stms stms = tile->body->stms;
    if (stms.count == 0 || LAST(stms)->exp.kind != EXP_LOOP || tile->accumulators.count > 0 ||
        !operands_equal(tile->body->results, operands_of(LAST(stms)->pattern)))
        return NULL;
    EACH (before, TAKE(stms, stms.count - 1))
        if (!stm_is_plain(before))
            return NULL;
    const Loop *loop = &LAST(stms)->exp.loop;
    Var *limit = loop->counter ? loop->counter->limit.var : NULL;
    return loop->counter && (!limit || vars_find(stm_free_vars(stm), limit) >= 0) ? loop : NULL;
}

static void run_steps(Lowering *l, const Nest *tile, ArrayViews running, Term end, LoopHint hint)
{
    const Loop *loop = &LAST(tile->body->stms)->exp.loop;
    Term step = lower_counter(l, LAST(tile->body->stms), loop->counter);
    IMP_WITHIN (&l->imp, steps, STM_FOR, step, term_size(0), end, term_size(1), .hint = hint) {
        OVER_SLOTS (l, slots, tile, HINT_UNROLLED) {
            lower_stms(l, TAKE(tile->body->stms, tile->body->stms.count - 1));
            lower_bind_all(l, loop->params, views_load(l, running, slots->target));
            lower_stms(l, loop->body->stms);
            views_store(l, running, slots->target, lower_operands(l, loop->body->results));
        }
    }
}

/* A short loop is unrolled where it takes all the steps that it can, as in all slabs but the last.
 */
static void run_together(Lowering *l, const Nest *tile, const Loop *loop, ArrayViews running)
{
    Stms before = TAKE(tile->body->stms, tile->body->stms.count - 1);
    OVER_SLOTS (l, slots, tile, HINT_UNROLLED) {
        lower_stms(l, before);
        views_store(l, running, slots->target, lower_operands(l, loop->initial));
    }
    Term end = lower_operand(l, loop->counter->limit);
    int64_t most = operand_bound(loop->counter->limit);
    if (most <= 0 || most * body_size(loop->body) * tile_slots(tile) > MOST_UNROLLED_STMS)
        return run_steps(l, tile, running, end, HINT_NONE);
    IMP_IF (&l->imp, term_and(term_not(ON_CPU), term_equal(end, term_size(most))))
        run_steps(l, tile, running, term_size(most), HINT_UNROLLED);
    IMP_ELSE (&l->imp)
        run_steps(l, tile, running, end, HINT_SHORT_ON_GPU);
}

/* ---- Any tile ---- */

static bool transfers_runs(const Stm *stm, void *unused)
{
    (void)unused;
    const Transfer *transfer = exp_as_op(&stm->exp, &op_transfer);
    return transfer && transfer->run > 1;
}

static void run_in_turn(Lowering *l, const Stm *stm, ArrayViews outputs, LoopHint hint)
{
    OVER_SLOTS (l, slots, exp_nest(&stm->exp), hint)
        lower_point(l, stm, (FoldState){.outputs = views_at(outputs, slots->target)});
}

/* See transfer.c. */
static void run_transfers(Lowering *l, const Stm *stm, LoopHint hint)
{
    Term is_wide = imp_let(&l->imp, "is_wide", term_truth(true));
    l->kernel->transfers = (TransferPass){is_wide};
    run_in_turn(l, stm, (ArrayViews){0}, hint);
    l->kernel->transfers = (TransferPass){.by_element = true};
    IMP_IF (&l->imp, term_not(is_wide))
        run_in_turn(l, stm, (ArrayViews){0}, HINT_SHORT_ON_GPU);
    l->kernel->transfers = (TransferPass){0};
    IMP_ELSE (&l->imp)
        run_in_turn(l, stm, (ArrayViews){0}, hint);
}

static void run_slots(Lowering *l, const Stm *stm, ArrayViews outputs)
{
    const Nest *tile = exp_nest(&stm->exp);
    bool is_short = tile_slots(tile) * body_size(tile->body) <= MOST_UNROLLED_STMS;
    const Loop *loop = is_short ? common_loop(stm) : NULL;
    bool is_light =
        nest_is_light(tile) || stm->attributes & ATTRIBUTE_ASYNC; /* a fill has no loop */
    LoopHint hint = is_short && is_light ? HINT_UNROLLED : HINT_SHORT_ON_GPU;
    if (loop)
        run_together(l, tile, loop, outputs);
    else if (body_contains(tile->body, transfers_runs, NULL))
        run_transfers(l, stm, hint);
    else if (!is_short || !lower_slots_in_runs(l, stm, outputs))
        run_in_turn(l, stm, outputs, hint);
}

/* ---- Fallbacks. Their loops would keep the slots from being unrolled, and so out of registers. */

/* The tile as it is when no slot falls back, and the conditions for that. */
typedef struct {
    const Stm *stm;
    Operands conditions;
    Stms tests;
} QuickTile;

/* It has no conditions unless they can be tested ahead of all the slots, and no loads compete for
 * the registers. */
static QuickTile quick_tile(const Stm *stm)
{
    Nest tile = *exp_nest(&stm->exp);
    QuickTile quick = {0};
    Stms stms = {0};
    EACH (own, tile.body->stms) {
        if (!stm_is_fallback(own)) {
            PUSH(stms, own);
            continue;
        }
        Arm first = own->exp.branch.arms.at[0];
        if (!operand_equal(operand_constant(first.value), operand_bool(true)))
            return (QuickTile){0};
        PUSH(quick.conditions, own->exp.branch.selector);
        EACH_INDEX (i, own->pattern)
            PUSH(stms,
                 NEW(Stm, SLICE(own->pattern, i, i + 1),
                     {EXP_USE, .use = {first.body->results.at[i]}}, .location = own->location));
    }
    tile.body = NEW(Body, stms, tile.body->results);
    quick.stm = stm_with_nest(stm, tile);
    body_slice(tile.body, body_free_vars(&(Body){.results = quick.conditions}), &quick.tests);
    EACH (test, quick.tests)
        if (!exp_has(&test->exp, NATURE_TOTAL))
            return (QuickTile){0};
    return body_loads(tile.body).count == 0 ? quick : (QuickTile){0};
}

/* ---- A role ---- */

/* Binds the tiles that the statement reads to private copies of a role's slots. */
static void take_role(Lowering *l, const Nest *tile, Vars read, ArrayViews slots)
{
    ArrayViews inputs = kernel_private_like(l, operands_of(read), term_size(tile_slots(tile)));
    copy_slots(l, tile, inputs, slots);
    EACH_INDEX (i, read)
        lower_bind(l, read.at[i], inputs.at[i].region);
}

static void run_role(Lowering *l, const Stm *stm, Vars read, ArrayViews slots, Term role)
{
    const Nest *tile = exp_nest(&stm->exp);
    Vars made = DROP(stm->pattern, tile->accumulators.count);
    take_role(l, tile, read, slots);
    ArrayViews outputs = kernel_private_like(l, operands_of(made), term_size(tile_slots(tile)));
    run_slots(l, stm, outputs);
    copy_slots(l, tile, role_slots(l, made, role), outputs);
}

static Term is_quick(Lowering *l, QuickTile quick, Vars read, ArrayViews slots)
{
    const Nest *tile = exp_nest(&quick.stm->exp);
    Term holds = imp_let(&l->imp, "is_quick", term_truth(true));
    take_role(l, tile, read, slots);
    OVER_SLOTS (l, each, tile, HINT_UNROLLED) {
        lower_stms(l, quick.tests);
        EACH (condition, lower_operands(l, quick.conditions))
            imp_assign(&l->imp, holds, term_and(holds, condition));
    }
    return holds;
}

void lower_tile_slots(Lowering *l, const Stm *stm)
{
    const Nest *tile = exp_nest(&stm->exp);
    QuickTile quick = quick_tile(stm);
    l->kernel->slot = LAST(tile->space);
    Vars read = {0};
    EACH (var, stm_free_vars(stm))
        if (operand_is_tile(operand_of(var)))
            PUSH(read, var);
    Storages wholes = lower_storages(l, operands_of(read));
    Term role = term_counter("role");
    ArrayViews slots = role_slots(l, read, role);
    IMP_FOR (&l->imp, role, term_size(0), term_roles(), term_size(1)) {
        lower_bind(l, tile->space.at[0], (Storage){tile_thread(l, role)});
        if (quick.conditions.count == 0) {
            run_role(l, stm, read, slots, role);
        } else {
            IMP_IF (&l->imp, is_quick(l, quick, read, slots))
                run_role(l, quick.stm, read, slots, role);
            IMP_ELSE (&l->imp)
                run_role(l, stm, read, slots, role);
        }
    }
    EACH_INDEX (i, read)
        lower_bind(l, read.at[i], wholes.at[i]);
}
