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

static void run_together(Lowering *l, const Nest *tile, const Loop *loop, ArrayViews running)
{
    Stms before = TAKE(tile->body->stms, tile->body->stms.count - 1);
    OVER_SLOTS (l, slots, tile, HINT_UNROLLED) {
        lower_stms(l, before);
        views_store(l, running, slots->target, lower_operands(l, loop->initial));
    }
    Term step = lower_counter(l, LAST(tile->body->stms), loop->counter);
    IMP_FOR (&l->imp, step, term_size(0), lower_operand(l, loop->counter->limit), term_size(1)) {
        OVER_SLOTS (l, slots, tile, HINT_UNROLLED) {
            lower_stms(l, before);
            lower_bind_all(l, loop->params, views_load(l, running, slots->target));
            lower_stms(l, loop->body->stms);
            views_store(l, running, slots->target, lower_operands(l, loop->body->results));
        }
    }
}

void lower_tile_slots(Lowering *l, const Stm *stm)
{
    const Nest *tile = exp_nest(&stm->exp);
    Vars read = {0}, made = DROP(stm->pattern, tile->accumulators.count);
    EACH (var, stm_free_vars(stm))
        if (operand_is_tile(operand_of(var)))
            PUSH(read, var);
    Storages wholes = lower_storages(l, operands_of(read));
    Term role = term_counter("role"), count = lower_operand(l, LAST(tile->space)->limit);
    bool is_short = count->constant.integer * body_size(tile->body) <= MOST_UNROLLED_STMS;
    IMP_FOR (&l->imp, role, term_size(0), term_roles(), term_size(1)) {
        /* The mask changes nothing, but shows the device's compiler the bound. */
        Term mask = term_size(current_target.block_threads - 1);
        Term thread = term_apply(SCALAR_AND, LIST(Terms, term_add(THREAD_IN_BLOCK, role), mask));
        lower_bind(l, tile->space.at[0], (Storage){imp_let(&l->imp, "thread", thread)});
        ArrayViews inputs = kernel_private_like(l, operands_of(read), count);
        ArrayViews outputs = kernel_private_like(l, operands_of(made), count);
        copy_slots(l, tile, inputs, role_slots(l, read, role));
        EACH_INDEX (i, read)
            lower_bind(l, read.at[i], inputs.at[i].region);
        const Loop *loop = is_short ? common_loop(stm) : NULL;
        if (loop)
            run_together(l, tile, loop, outputs);
        else
            OVER_SLOTS (l, slots, tile,
                        is_short && nest_is_light(tile) ? HINT_UNROLLED : HINT_SHORT_ON_GPU)
                lower_point(l, stm, (FoldState){.outputs = views_at(outputs, slots->target)});
        copy_slots(l, tile, role_slots(l, made, role), outputs);
    }
    EACH_INDEX (i, read)
        lower_bind(l, read.at[i], wholes.at[i]);
}
