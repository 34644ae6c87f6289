/* Software pipelining, or prefetching into registers. While a block works on one slab, the next is
 * on its way from memory.
 *
 *     loop s for K {                       first = fetch(0)
 *         t = fetch(K)                     loop s, t = first for K {
 *         panel = store(t)          =>         panel = store(t)
 *         work(s, panel) }                     next = fetch(K + 1), if there is such a trip
 *                                              work(s, panel), next }
 *
 * A fetch is a tile that reads memory, and depends on nothing that the loop makes or carries. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/schedule/schedule.h"
#include "passes/schedule/tiles.h"

DEFINE_RULE(RULE_PIPELINE, "pipeline");

static bool is_fetch(Axis loop, const Stm *stm)
{
    const Nest *tile = exp_as_op(&stm->exp, &op_tile);
    Stms needed;
    if (!tile || tile->accumulators.count > 0 || body_loads(tile->body).count == 0 ||
        !body_slice(loop.body, stm_free_vars(stm), &needed))
        return false;
    EACH (used, body_free_vars(&(Body){CONCAT(needed, LIST(Stms, stm))}))
        if (vars_find(loop.state, used) >= 0)
            return false;
    return true;
}

static Operands emit_fetches(Builder *b, Axis loop, Stms fetches, Operand trip)
{
    Operand is_taken = emit_binary(b, SCALAR_LT, trip, loop.counter->limit);
    Operands tiles = {0};
    EACH (fetch, fetches) {
        const Nest *old = exp_nest(&fetch->exp);
        OpenTile tile = tile_open(b, (int)LAST(old->space)->limit.constant.integer);
        Copier *c = copier_new(b);
        copier_map(c, loop.counter, trip);
        copier_map_all(c, old->space, operands_of(tile.space));
        Stms outer = body_open(b), needed;
        body_slice(loop.body, stm_free_vars(fetch), &needed);
        copy_stms(c, needed);
        int first = b->stms.count;
        Operands values = copy_inline(c, old->body);
        certify_from(b, first, copy_operands(c, fetch->certificates));
        values = emit_only_if(b, is_taken, outer, (Operands){0}, values);
        APPEND(tiles, tile_close(b, tile, (Operands){0}, values));
    }
    return tiles;
}

static const char *pipeline(Site *site)
{
    Builder *b = site->builder;
    Axis loop = site->axis;
    Stms fetches = {0};
    Vars fetched = {0};
    const Stm *work = NULL;
    EACH (stm, loop.nest ? (Stms){0} : loop.body->stms) {
        if (is_fetch(loop, stm)) {
            PUSH(fetches, stm);
            APPEND(fetched, stm->pattern);
        } else if (exp_nest(&stm->exp)) {
            work = stm;
        }
    }
    if (fetches.count == 0 || !work)
        return "it is no loop that fetches tiles and works on them";

    Operands first = emit_fetches(b, loop, fetches, operand_size(0)), next = {0};
    OpenAxis trips =
        loop_open(b, loop.counter->name, loop.counter->limit, CONCAT(loop.initial, first));
    Copier *c = copier_new(b);
    copier_map(c, loop.counter, trips.index);
    copier_map_all(c, CONCAT(loop.state, fetched), trips.state);
    EACH (stm, body_without(loop.body, fetched)->stms) {
        if (stm == work)
            next = emit_fetches(b, loop, fetches,
                                emit_binary(b, SCALAR_ADD, trips.index, operand_size(1)));
        copy_stms(c, LIST(Stms, stm));
    }
    Operands state = axis_close(b, trips, CONCAT(copy_operands(c, loop.body->results), next));
    site->results = TAKE(state, loop.state.count);
    return NULL;
}

Step step_pipeline(const char *loop)
{
    return (Step){RULE_PIPELINE, format("pipeline(%s)", loop), pipeline, loop};
}
