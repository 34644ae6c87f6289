/* Lane compaction, for a loop whose length differs from point to point. In lanes each vector would
 * wait for its slowest point. Instead the nest runs in blocks, and each block in three stages:
 *
 *     map i { g(while c(s) do s = f(s)) }  =>  map block { race {
 *                                                  states = map i { the first s }
 *                                                  states = the loop, for all of them (drain.c)
 *                                                  map i { g(states[i]) }
 *                                              } { map i { g(while c(s) do s = f(s)) } } }
 *
 * The race is for loops that are short, or whose neighbours do finish together. What leads up to
 * the loop runs in both the first stage and the last, so it must be plain. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/axis.h"
#include "passes/vectorise/vectorise.h"

enum { BLOCK_POINTS = 512 };

typedef struct {
    Copier copier;
    const Stm *nest, *source; /* the loop, as the nest has it */
    Loop loop;                /* that as a `while` loop */
    Vars inputs;              /* what it uses of the nest's own variables */
    Operands finished;        /* in the last stage: the loop's results at the point */
} Compactor;

/* ---- The loop ---- */

static bool is_same(const Stm *stm, void *other)
{
    return stm == other;
}

/* The first that parts ways, in the body or in branches there. */
static const Stm *find_loop(const Body *body, Divergence *divergence)
{
    EACH (stm, body->stms) {
        if (stm->exp.kind == EXP_LOOP && stm_parts_ways(stm, divergence))
            return stm;
        EACH (arm, stm->exp.kind == EXP_BRANCH ? stm->exp.branch.arms : (Arms){0}) {
            const Stm *found = find_loop(arm.body, divergence);
            if (found)
                return found;
        }
    }
    return NULL;
}

/* The counter of a `for` loop becomes its last parameter. */
static Loop loop_as_while(Builder *b, const Loop *old)
{
    if (old->condition)
        return *old;
    Prim prim = old->counter->type.prim;
    Loop loop = {.initial = CONCAT(old->initial, LIST(Operands, operand_integer(prim, 0)))};
    loop.params = vars_like(loop.initial);
    Operand counter = operand_of(LAST(loop.params));
    Stms outer = body_open(b);
    Operand goes_on = emit_binary(b, SCALAR_LT, counter, old->counter->limit);
    loop.condition = body_close(b, outer, LIST(Operands, goes_on));
    Copier *c = copier_new(b);
    copier_map_all(c, CONCAT(old->params, LIST(Vars, old->counter)), operands_of(loop.params));
    outer = body_open(b);
    Operands next = copy_inline(c, old->body);
    next =
        CONCAT(next, LIST(Operands, emit_binary(b, SCALAR_ADD, counter, operand_integer(prim, 1))));
    loop.body = body_close(b, outer, next);
    return loop;
}

static Vars loop_inputs(const Loop *loop, const Stm *nest)
{
    VarSet known = {0};
    var_set_add_all(&known, CONCAT(stm_free_vars(nest), loop->params));
    Vars inputs = {0};
    EACH (var, CONCAT(body_free_vars(loop->condition), body_free_vars(loop->body)))
        if (var_set_add(&known, var))
            PUSH(inputs, var);
    return inputs;
}

static bool are_numbers(Vars vars)
{
    EACH (var, vars)
        if (var->type.kind != KIND_NUMBER)
            return false;
    return true;
}

/* ---- The first stage: whether each point comes to the loop, its state, and its inputs ---- */

static Operands emit_arrival(Compactor *k, Copier *c)
{
    Operands values = CONCAT(k->loop.initial, operands_of(k->inputs));
    Operands comes = emit_given(c->builder, copy_operands(c, k->source->certificates),
                                LIST(Operands, operand_bool(true)));
    return CONCAT(comes, copy_operands(c, values));
}

static const Body *body_bypassing(Compactor *k)
{
    Operands zeros = LIST(Operands, operand_bool(false));
    EACH (var, CONCAT(k->loop.params, k->inputs))
        PUSH(zeros, operand_constant(scalar_of_integer(var->type.prim, 0)));
    return body_close(k->copier.builder, body_open(k->copier.builder), zeros);
}

/* Follows the way to the loop. Gives nothing if that is not plain. */
static Operands emit_approach(Compactor *k, Copier *c, const Body *body)
{
    Builder *b = c->builder;
    const Stm *const *next = body->stms.at;
    while (!stm_contains(*next, is_same, (void *)k->source))
        next++;
    Stms needed;
    if (!body_slice(body, stm_free_vars(*next), &needed))
        return (Operands){0};
    copy_stms(c, needed);
    if (*next == k->source)
        return emit_arrival(k, c);
    Arms arms = CLONE((*next)->exp.branch.arms);
    EACH_SLOT (arm, arms) {
        if (!body_contains(arm->body, is_same, (void *)k->source)) {
            arm->body = body_bypassing(k);
            continue;
        }
        Stms outer = body_open(b);
        Operands results = emit_approach(k, c, arm->body);
        arm->body = body_close(b, outer, results);
        if (results.count == 0)
            return results;
    }
    int first = b->stms.count;
    Operands results = emit_branch(b, copy_operand(c, (*next)->exp.branch.selector), arms);
    certify_from(b, first, copy_operands(c, (*next)->certificates));
    return results;
}

/* A map over the block, whose points the copier takes for the nest's. */
static OpenAxis block_open(Compactor *k, Copier *c, Operand first, Operand count, Operands state)
{
    Var *counter = exp_nest(&k->nest->exp)->space.at[0];
    OpenAxis points = map_open(c->builder, counter->name, count, state);
    copier_map(c, counter, emit_binary(c->builder, SCALAR_ADD, first, points.index));
    return points;
}

/* ---- Blocks ---- */

typedef struct {
    Operand first, count;
    Operands outputs; /* the nest's accumulators, then those of its mapped values */
} Block;

static void copy_finished(Copier *c, const Stm *stm)
{
    const Compactor *k = (Compactor *)c;
    if (stm != k->source || k->finished.count == 0)
        return copy_stm(c, stm);
    copier_map_all(c, stm->pattern, TAKE(k->finished, stm->pattern.count));
}

/* The nest's body over a block, with the loop's results taken from `states` if there are any. Gives
 * the outputs, and then arrays of what feeds the folds. */
static Operands emit_points(Compactor *k, Block block, Operands states)
{
    Copier *c = &k->copier;
    Builder *b = c->builder;
    const Nest *old = exp_nest(&k->nest->exp);
    int fed = nest_fed_count(old), kept = fed + old->accumulators.count;
    OpenAxis points = block_open(k, c, block.first, block.count, block.outputs);
    k->finished = emit_index_each(b, states, LIST(Operands, points.index));
    c->statement = copy_finished;
    Operands values = copy_inline(c, old->body), outputs = CLONE(SLICE(values, fed, kept));
    b->attributes = ATTRIBUTE_IN_BOUNDS;
    EACH (value, DROP(values, kept)) {
        Accumulate write = {LIST(Operands, block.outputs.at[outputs.count]),
                            copy_operands(c, operands_of(old->space)), LIST(Operands, value)};
        APPEND(outputs, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
    }
    b->attributes = 0;
    return axis_close(b, points, CONCAT(outputs, TAKE(values, fed)));
}

static Stragglers stragglers_of(const Compactor *k, Operands staged)
{
    int end = 1 + k->loop.params.count;
    return (Stragglers){&k->loop,          k->inputs,    staged.at[0],       SLICE(staged, 1, end),
                        DROP(staged, end), BLOCK_POINTS, k->source->location};
}

/* Null if the loop cannot be reached ahead of the rest. */
static const Body *body_in_stages(Compactor *k, Block block, int lanes)
{
    Builder *b = k->copier.builder;
    Copier *c = copier_new(b);
    Stms outer = body_open(b);
    OpenAxis points = block_open(k, c, block.first, block.count, (Operands){0});
    Operands staged = emit_approach(k, c, exp_nest(&k->nest->exp)->body);
    if (staged.count == 0)
        return NULL;
    Stragglers s = stragglers_of(k, axis_close(b, points, staged));
    const Body *draining = body_draining(b->lore, &s, lanes);
    APPEND(b->stms, draining->stms);
    Operands results = emit_points(k, block, draining->results);
    return body_close(b, outer, results);
}

/* The folds come after the race, so that the way taken has no bearing on their order. Gives the
 * totals, and then the outputs. */
static Operands emit_block(Compactor *k, Operand number, Block block, int lanes)
{
    Builder *b = k->copier.builder;
    const Body *staged = body_in_stages(k, block, lanes);
    if (!staged)
        return (Operands){0};
    Stms outer = body_open(b);
    Operands results = emit_points(k, block, (Operands){0});
    results = emit_race(b, number, staged, body_close(b, outer, results));
    Nest folding = {LIST(Vars, var_counter("i", block.count)),
                    copy_folds(copier_new(b), exp_nest(&k->nest->exp)->folds)};
    outer = body_open(b);
    Operands fed =
        emit_index_each(b, DROP(results, block.outputs.count), operands_of(folding.space));
    folding.body = body_close(b, outer, fed);
    Operands totals = fed.count > 0 ? emit(b, exp_op(&op_serial, &folding)) : fed;
    return CONCAT(totals, TAKE(results, block.outputs.count));
}

/* Threads share out the blocks of a kernel, so a short one gets short blocks. */
static Operand emit_block_size(Builder *b, const Stm *nest, Operand points, int lanes)
{
    enum { ENOUGH_BLOCKS = 128 };
    if (!stm_is_kernel(nest))
        return operand_size(BLOCK_POINTS);
    Operand vectors = emit_tile_count(b, points, operand_size((int64_t)ENOUGH_BLOCKS * lanes));
    vectors = emit_binary(b, SCALAR_MAX, vectors, operand_size(1));
    Operand size = emit_binary(b, SCALAR_MUL, vectors, operand_size(lanes));
    return emit_binary(b, SCALAR_MIN, size, operand_size(BLOCK_POINTS));
}

static const Body *body_in_blocks(Compactor *k, int lanes)
{
    Builder *b = k->copier.builder;
    const Nest *old = exp_nest(&k->nest->exp);
    Operands rooms = {0};
    EACH (array, DROP(k->nest->pattern, nest_layout(old).mapped))
        PUSH(rooms, emit_blank(b, array->type));
    Operands outputs = CONCAT(old->accumulators, emit_each(b, EXP_OPEN, rooms));
    Operand points = emit_extent(b, old->space.at[0]);
    Operand size = emit_block_size(b, k->nest, points, lanes);
    OpenAxis blocks = map_open(b, "block", emit_tile_count(b, points, size), outputs);
    Block block = {emit_binary(b, SCALAR_MUL, blocks.index, size), .outputs = outputs};
    block.count = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, points, block.first), size);
    Operands results = emit_block(k, blocks.index, block, lanes);
    if (results.count == 0)
        return NULL;
    Nest nest = {LIST(Vars, blocks.counter), old->folds, outputs,
                 body_close(b, blocks.outer, results)};
    b->attributes = k->nest->attributes | ATTRIBUTE_SCHEDULED;
    results = emit_certified(b, k->nest->certificates, exp_like_nest(&k->nest->exp, nest));
    b->attributes = 0;
    Operands arrays =
        emit_each(b, EXP_CLOSE, SLICE(results, old->accumulators.count, outputs.count));
    results = CONCAT(TAKE(results, old->accumulators.count), DROP(results, outputs.count));
    return body_close(b, (Stms){0}, CONCAT(results, arrays));
}

/* ---- Deciding ---- */

static bool may_be_reordered(const Stm *stm, void *unused)
{
    const Nest *nest = exp_nest(&stm->exp);
    return stm_shows_order(stm, unused) || (nest && operands_have_float(nest_neutral(nest)));
}

static bool splits_into_blocks(const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    EACH (fold, nest->folds)
        if (!fold_may_restart(fold))
            return false;
    EACH (value, nest_mapped(nest))
        if (operand_prim(value) == PRIM_UNIT)
            return false;
    return !nest->after.body && !nest_is_histogram(nest) &&
           !body_contains(nest->body, may_be_reordered, NULL);
}

/* The cycles that a trip takes each point in the queue, or 0 if the loop has no form in lanes. */
static double queued_trip_time(Compactor *k, int lanes)
{
    const Lore *lore = k->copier.builder->lore;
    Operands staged = {0}, room = LIST(Operands, operand_size(BLOCK_POINTS));
    EACH (value, body_bypassing(k)->results)
        PUSH(staged, emit_blank(&(Builder){lore}, type_array(operand_type(value), room)));
    Stragglers s = stragglers_of(k, staged);
    return body_draining(lore, &s, lanes) ? s.trip_time : 0;
}

const Body *body_compacted(const Lore *lore, const Stm *stm, Divergence divergence, int lanes,
                           double trip_time)
{
    enum { MOST_STMS = 200, MOST_SLOWDOWN = 2 };
    static const double LEAST_GAIN = 1.25;
    Compactor k = {.nest = stm, .source = find_loop(exp_nest(&stm->exp)->body, &divergence)};
    if (!k.source || !splits_into_blocks(stm) || stm_contains(k.source, stm_is_nest, NULL) ||
        body_size(k.source->exp.loop.body) > MOST_STMS || stm_consumed(k.source).count > 0)
        return NULL;
    copier_init(&k.copier, NEW(Builder, lore, .location = stm->location));
    k.loop = loop_as_while(k.copier.builder, &k.source->exp.loop);
    k.inputs = loop_inputs(&k.loop, stm);
    double queued = are_numbers(CONCAT(k.loop.params, k.inputs)) ? queued_trip_time(&k, lanes) : 0;
    if (queued == 0 || queued * LEAST_GAIN > loop_trip_time(&k.loop) ||
        queued > MOST_SLOWDOWN * trip_time)
        return NULL;
    return body_in_blocks(&k, lanes);
}
