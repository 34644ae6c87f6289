/* Strip-mines a nest into blocks of points, so that whole ways of running a block can be raced:
 *
 *     reduce (+) i < n { f(i) }  =>  reduce (+) block { race { reduce (+) i < count { f(i) } }
 *                                                            { the same, in another way } }
 *
 * Mapped values are written in place. Floats are stored for the block, and folded after the race,
 * so that the way taken has no bearing on their order. */
#include "ir/interior.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

static bool may_be_reordered(const Stm *stm, void *unused)
{
    const Nest *nest = exp_nest(&stm->exp);
    return stm_shows_order(stm, unused) || (nest && operands_have_float(nest_neutral(nest)));
}

bool nest_splits_into_blocks(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (!fold_may_restart(fold))
            return false;
    EACH (value, nest_mapped(nest))
        if (operand_prim(value) == PRIM_UNIT)
            return false;
    return !nest->after.body && !nest_is_histogram(nest) && !nest_interior(nest).box &&
           !body_contains(nest->body, may_be_reordered, NULL);
}

/* Threads share out the blocks of a kernel, so a short one gets short blocks. */
static Operand emit_block_size(Builder *b, const Stm *stm, Operand points)
{
    enum { ENOUGH_BLOCKS = 128, GRAIN = 32 };
    if (!stm_is_kernel(stm))
        return operand_size(BLOCK_POINTS);
    Operand grains = emit_tile_count(b, points, operand_size((int64_t)ENOUGH_BLOCKS * GRAIN));
    grains = emit_binary(b, SCALAR_MAX, grains, operand_size(1));
    Operand size = emit_binary(b, SCALAR_MUL, grains, operand_size(GRAIN));
    return emit_binary(b, SCALAR_MIN, size, operand_size(BLOCK_POINTS));
}

PointBlock blocks_open(const Lore *lore, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Builder *b = NEW(Builder, lore, .location = stm->location);
    Operands rooms = {0};
    EACH (array, DROP(stm->pattern, nest_layout(nest).mapped))
        PUSH(rooms, emit_blank(b, array->type));
    Operands outputs = CONCAT(nest->accumulators, emit_each(b, EXP_OPEN, rooms));
    Operand points = emit_extent(b, nest->space.at[0]), size = emit_block_size(b, stm, points);
    PointBlock block = {b, stm, map_open(b, "block", emit_tile_count(b, points, size), outputs)};
    block.first = emit_binary(b, SCALAR_MUL, block.axis.index, size);
    block.count = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, points, block.first), size);
    return block;
}

OpenAxis block_map_open(const PointBlock *block, Copier *c, Operands accumulators)
{
    Var *counter = exp_nest(&block->stm->exp)->space.at[0];
    OpenAxis points = map_open(c->builder, counter->name, block->count, accumulators);
    copier_map(c, counter, emit_binary(c->builder, SCALAR_ADD, block->first, points.index));
    return points;
}

static bool folds_afterwards(const PointBlock *block)
{
    return operands_have_float(nest_neutral(exp_nest(&block->stm->exp)));
}

Operands block_points_close(const PointBlock *block, Copier *c, OpenAxis points)
{
    Builder *b = c->builder;
    const Nest *old = exp_nest(&block->stm->exp);
    int fed = nest_fed_count(old), kept = fed + old->accumulators.count;
    Operands values = copy_inline(c, old->body), outputs = CLONE(SLICE(values, fed, kept));
    b->attributes = ATTRIBUTE_IN_BOUNDS;
    EACH (value, DROP(values, kept)) {
        Accumulate write = {LIST(Operands, points.initial.at[outputs.count]),
                            copy_operands(c, operands_of(old->space)), LIST(Operands, value)};
        APPEND(outputs, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
    }
    b->attributes = 0;
    if (folds_afterwards(block))
        return axis_close(b, points, CONCAT(outputs, TAKE(values, fed)));
    Nest nest = {LIST(Vars, points.counter), copy_folds(c, old->folds), points.initial,
                 body_close(b, points.outer, CONCAT(TAKE(values, fed), outputs))};
    return emit(b, exp_op(&op_serial, &nest));
}

const Body *block_points(const PointBlock *block)
{
    Copier *c = copier_new(block->builder);
    Stms outer = body_open(c->builder);
    Operands results = block_points_close(block, c, block_map_open(block, c, block->axis.state));
    return body_close(c->builder, outer, results);
}

/* The first way against the winner among the others. */
static Operands emit_races(const PointBlock *block, Bodies ways)
{
    Builder *b = block->builder;
    const Body *others = LAST(ways);
    if (ways.count > 2) {
        Stms outer = body_open(b);
        Operands results = emit_races(block, DROP(ways, 1));
        others = body_close(b, outer, results);
    }
    return emit_race(b, block->axis.index, ways.at[0], others);
}

static Operands emit_totals(const PointBlock *block, Operands arrays)
{
    Builder *b = block->builder;
    Nest nest = {LIST(Vars, var_counter("i", block->count)),
                 copy_folds(copier_new(b), exp_nest(&block->stm->exp)->folds)};
    Stms outer = body_open(b);
    Operands fed = emit_index_each(b, arrays, operands_of(nest.space));
    nest.body = body_close(b, outer, fed);
    return emit(b, exp_op(&op_serial, &nest));
}

const Body *blocks_close(const PointBlock *block, Bodies ways, Copier *widening)
{
    Builder *b = block->builder;
    const Nest *old = exp_nest(&block->stm->exp);
    int own = old->accumulators.count, outputs = block->axis.state.count;
    Operands results = emit_races(block, ways), totals = DROP(results, outputs);
    if (folds_afterwards(block)) {
        Stms outer = body_open(b);
        totals = emit_totals(block, totals);
        const Body *folding = copy_body(widening, body_close(b, outer, totals));
        APPEND(b->stms, folding->stms);
        totals = folding->results;
    }
    Nest nest = {LIST(Vars, block->axis.counter), old->folds, block->axis.initial,
                 body_close(b, block->axis.outer, CONCAT(totals, TAKE(results, outputs)))};
    b->attributes = block->stm->attributes | ATTRIBUTE_SCHEDULED;
    results = emit_certified(b, block->stm->certificates, exp_like_nest(&block->stm->exp, nest));
    b->attributes = 0;
    Operands arrays = emit_each(b, EXP_CLOSE, SLICE(results, own, outputs));
    results = CONCAT(TAKE(results, own), DROP(results, outputs));
    return body_close(b, (Stms){0}, CONCAT(results, arrays));
}
