/* Lane compaction, for a loop whose length differs from point to point. In lanes each vector would
 * wait for its slowest point. Instead a block of points (blocks.c) runs in three stages:
 *
 *     map i { g(while c(s) do s = f(s)) }  =>  states = map i { the first s }
 *                                              states = the loop, for all of them (drain.c)
 *                                              map i { g(states[i]) }
 *
 * What leads up to the loop runs in both the first stage and the last, so it must be plain. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

typedef struct {
    Copier copier;
    const Stm *source; /* the loop, as the nest has it */
    Loop loop;         /* that as a `while` loop */
    Vars inputs;       /* what it uses of the nest's own variables */
    Operands finished; /* in the last stage: the loop's results at the point */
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

/* ---- The other stages ---- */

static void copy_finished(Copier *c, const Stm *stm)
{
    const Compactor *k = (Compactor *)c;
    if (stm != k->source)
        return copy_stm(c, stm);
    copier_map_all(c, stm->pattern, TAKE(k->finished, stm->pattern.count));
}

static Operands emit_last_stage(Compactor *k, const PointBlock *block, Operands states)
{
    Copier *c = &k->copier;
    OpenAxis points = block_map_open(block, c, block->axis.state);
    k->finished = emit_index_each(c->builder, states, LIST(Operands, points.index));
    c->statement = copy_finished;
    return block_points_close(block, c, points);
}

static bool find_compactable(Compactor *k, const Stm *nest, Divergence divergence)
{
    enum { MOST_STMS = 200 };
    k->source = find_loop(exp_nest(&nest->exp)->body, &divergence);
    if (!k->source || stm_contains(k->source, stm_is_nest, NULL) ||
        body_size(k->source->exp.loop.body) > MOST_STMS || stm_consumed(k->source).count > 0)
        return false;
    k->loop = loop_as_while(k->copier.builder, &k->source->exp.loop);
    k->inputs = loop_inputs(&k->loop, nest);
    return are_numbers(CONCAT(k->loop.params, k->inputs));
}

const Body *block_compacted(const PointBlock *block, Divergence divergence, int lanes,
                            double trip_time)
{
    enum { MOST_SLOWDOWN = 2 };
    Builder b = {block->builder->lore, .location = block->stm->location};
    Compactor k = {*copier_new(&b)};
    if (!find_compactable(&k, block->stm, divergence))
        return NULL;
    Copier *c = copier_new(&b);
    OpenAxis points = block_map_open(block, c, (Operands){0});
    Operands staged = emit_approach(&k, c, exp_nest(&block->stm->exp)->body);
    if (staged.count == 0)
        return NULL;
    staged = axis_close(&b, points, staged);
    int end = 1 + k.loop.params.count;
    Stragglers s = {&k.loop,           k.inputs,          staged.at[0], SLICE(staged, 1, end),
                    DROP(staged, end), k.source->location};
    const Body *draining = body_draining(b.lore, &s, lanes);
    if (!draining || s.trip_time * CLEAR_GAIN > loop_trip_time(&k.loop) ||
        s.trip_time > MOST_SLOWDOWN * trip_time)
        return NULL;
    APPEND(b.stms, draining->stms);
    Operands results = emit_last_stage(&k, block, draining->results);
    return body_close(&b, (Stms){0}, results);
}
