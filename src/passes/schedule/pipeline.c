/* Software pipelining. While a block works on one slab, the next is on its way from memory. A tile
 * is fetched into registers:
 *
 *     loop s for K {                       first = fetch(0)
 *         t = fetch(K)                     loop s, t = first for K {
 *         panel = store(t)          =>         panel = store(t)
 *         work(s, panel) }                     next = fetch(K + 1), if there is such a trip
 *                                              work(s, panel), next }
 *
 * A panel that is filled directly (ir/transfer.h) is double-buffered, and takes one wait a trip:
 *
 *     loop s for K {                       loop s, both = fill([0], 0) for K {
 *         panel = await fill(K)     =>         both = fill(await both [(K + 1) % 2], K + 1)
 *         work(s, panel) }                     work(s, both[K % 2]), both }
 *
 * It is legal if they depend on nothing that the loop makes or carries. */
#include "ir/origin.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/transfer.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/schedule.h"
#include "passes/schedule/tiles.h"

DEFINE_RULE(RULE_PIPELINE, "pipeline");

/* What a statement needs of the loop's body, but for its accumulators; or false if that is not
 * plain. */
static bool find_needs(Axis loop, const Stm *stm, Stms *needed)
{
    Vars inputs = {0};
    EACH (var, stm_free_vars(stm))
        if (var->type.kind != KIND_ACCUMULATOR)
            PUSH(inputs, var);
    if (!body_slice(loop.body, inputs, needed))
        return false;
    EACH (used, body_free_vars(&(Body){*needed, operands_of(inputs)}))
        if (vars_find(loop.state, used) >= 0)
            return false;
    return true;
}

static void copy_needs(Copier *c, Axis loop, const Stm *stm, Operand trip)
{
    Stms needed;
    find_needs(loop, stm, &needed);
    copier_map(c, loop.counter, trip);
    copy_stms(c, needed);
}

/* ---- Fetches ---- */

static bool is_fetch(Axis loop, const Stm *stm)
{
    const Nest *tile = exp_as_op(&stm->exp, &op_tile);
    return tile && tile->accumulators.count == 0 && body_loads(tile->body).count > 0 &&
           find_needs(loop, stm, &(Stms){0});
}

static Operands emit_fetches(Builder *b, Axis loop, Stms fetches, Operand trip)
{
    Operand is_taken = emit_binary(b, SCALAR_LT, trip, loop.counter->limit);
    Operands tiles = {0};
    EACH (fetch, fetches) {
        const Nest *old = exp_nest(&fetch->exp);
        OpenTile tile = tile_open(b, tile_slots(old));
        Copier *c = copier_new(b);
        copier_map_all(c, old->space, operands_of(tile.space));
        Stms outer = body_open(b);
        copy_needs(c, loop, fetch, trip);
        int first = b->stms.count;
        Operands values = copy_inline(c, old->body);
        certify_from(b, first, copy_operands(c, fetch->certificates));
        values = emit_only_if(b, is_taken, outer, (Operands){0}, values);
        APPEND(tiles, tile_close(b, tile, (Operands){0}, values));
    }
    return tiles;
}

/* ---- Fills ---- */

typedef struct {
    Stms writers; /* tiles, or branches of them */
    Vars panels;
    Vars made; /* the panels, and all that they have been */
} Fills;

/* Takes an `await` of filled panels, if all can be filled ahead. */
static bool add_fills(Fills *fills, Axis loop, const Stm *stm)
{
    Stms writers = {0};
    if (!exp_as_op(&stm->exp, &op_await))
        return false;
    EACH (array, exp_consumed(&stm->exp)) {
        const Exp *closing = operand_definition(array, EXP_CLOSE);
        if (!closing || !find_needs(loop, exp_source(closing).var->definition, &(Stms){0}))
            return false;
        PUSH(writers, exp_source(closing).var->definition);
    }
    APPEND(fills->writers, writers);
    APPEND(fills->panels, stm->pattern);
    EACH (panel, operands_of(stm->pattern))
        for (Var *last = NULL; panel.var != last; panel = operand_predecessor(panel))
            PUSH(fills->made, last = panel.var);
    return true;
}

typedef struct {
    Copier copier;
    Operand buffer;
} BufferWriter;

/* The accumulator has gained a dimension, and so a branch that gives it has another signature. */
static void write_to_buffer(Copier *c, const Stm *stm)
{
    Operands buffer = LIST(Operands, ((BufferWriter *)c)->buffer);
    Exp exp = copy_exp(c, &stm->exp);
    Transfer *transfer = (Transfer *)exp_as_op(&exp, &op_transfer);
    if (stm->pattern.at[0]->type.kind != KIND_ACCUMULATOR)
        return copy_stm_as(c, stm, exp);
    if (transfer)
        transfer->to = CONCAT(buffer, transfer->to);
    else if (exp.kind == EXP_ACCUMULATE)
        exp.accumulate.indices = CONCAT(buffer, exp.accumulate.indices);
    else if (exp.kind == EXP_BRANCH)
        exp.branch.signature = vars_like(exp.branch.arms.at[0].body->results);
    copier_map_all(c, stm->pattern,
                   emit_certified(c->builder, copy_operands(c, stm->certificates), exp));
}

static Operands emit_fills(Builder *b, Axis loop, Fills fills, Operands buffers, Operand trip)
{
    if (buffers.count == 0)
        return buffers;
    Operands places = emit_each(b, EXP_OPEN, emit_await(b, buffers)), filled = {0};
    Operand is_taken = emit_binary(b, SCALAR_LT, trip, loop.counter->limit);
    Stms outer = body_open(b);
    EACH_INDEX (i, places) {
        const Stm *writer = fills.writers.at[i];
        Operand written = operand_of(writer->pattern.at[0]);
        BufferWriter w = {*copier_new(b), emit_binary(b, SCALAR_AND, trip, operand_size(1))};
        copy_needs(&w.copier, loop, writer, trip);
        w.copier.statement = write_to_buffer;
        copier_map(&w.copier, operand_predecessor(written).var, places.at[i]);
        APPEND(filled,
               copy_inline(&w.copier, &(Body){LIST(Stms, writer), LIST(Operands, written)}));
    }
    return emit_each(b, EXP_CLOSE, emit_only_if(b, is_taken, outer, places, filled));
}

/* ---- The step ---- */

static const char *pipeline(Site *site)
{
    Builder *b = site->builder;
    Axis loop = site->axis;
    Stms fetches = {0};
    Vars fetched = {0};
    Fills fills = {0};
    const Stm *work = NULL;
    EACH (stm, loop.nest ? (Stms){0} : loop.body->stms) {
        if (is_fetch(loop, stm)) {
            PUSH(fetches, stm);
            APPEND(fetched, stm->pattern);
        } else if (!add_fills(&fills, loop, stm) && stm->exp.kind == EXP_OP) {
            work = stm;
        }
    }
    if (fetches.count + fills.writers.count == 0 || !work)
        return "it is no loop that fetches tiles and works on them";

    Operands buffers = {0}, next = {0};
    EACH (panel, fills.panels)
        PUSH(buffers, emit_blank(b, type_array(panel->type, LIST(Operands, operand_size(2)))));
    buffers = emit_fills(b, loop, fills, buffers, operand_size(0));
    Operands first = CONCAT(emit_fetches(b, loop, fetches, operand_size(0)), buffers);
    OpenAxis trips =
        loop_open(b, loop.counter->name, loop.counter->limit, CONCAT(loop.initial, first));
    Operand following = emit_binary(b, SCALAR_ADD, trips.index, operand_size(1));
    buffers = emit_fills(b, loop, fills, TAKE_LAST(trips.state, buffers.count), following);
    Operand buffer = emit_binary(b, SCALAR_AND, trips.index, operand_size(1));

    Copier *c = copier_new(b);
    copier_map(c, loop.counter, trips.index);
    copier_map_all(c, CONCAT(loop.state, fetched),
                   TAKE(trips.state, trips.state.count - buffers.count));
    copier_map_all(c, fills.panels, emit_index_each(b, buffers, LIST(Operands, buffer)));
    EACH (stm, body_without(loop.body, CONCAT(fetched, fills.made))->stms) {
        if (stm == work)
            next = emit_fetches(b, loop, fetches, following);
        copy_stms(c, LIST(Stms, stm));
    }
    next = CONCAT(copy_operands(c, loop.body->results), CONCAT(next, buffers));
    site->results = TAKE(axis_close(b, trips, next), loop.state.count);
    return NULL;
}

Step step_pipeline(const char *loop)
{
    return (Step){RULE_PIPELINE, format("pipeline(%s)", loop), pipeline, loop};
}
