/* Finishes a `while` loop for the points of a block that are still in it, and keeps the lanes full
 * meanwhile. The points wait in a queue. Each vector of them runs until half its lanes are idle,
 * and those that go on are packed together for the next round:
 *
 *     queue = the position, state and inputs of each point that is going
 *     while live > 0:
 *         for each vector in queue[:live]:
 *             while tally(going) > half: state = body(state)
 *             states[position] = state
 *             queue[kept:] = what is still going, packed
 *
 * The last vector runs to the end. The queue is packed in place, since writes never pass reads. */
#include "passes/kernels/forms.h"
#include "passes/vectorise/widen.h"

/* A column for the positions, and one for each value of the state and each input. */
typedef struct {
    Operand length;
    Operands columns;
} PointQueue;

static Operands queue_values(PointQueue queue)
{
    return CONCAT(LIST(Operands, queue.length), queue.columns);
}

static PointQueue queue_of(Operands values)
{
    return (PointQueue){values.at[0], DROP(values, 1)};
}

/* The loop over the vectors of so many points. It sets the widener's `first`, `count` and `mask`.
 */
static OpenAxis vectors_open(Widener *w, Operand points, Operands initial)
{
    Builder *b = w->copier.builder;
    Operand lanes = operand_size(w->lanes);
    OpenAxis loop = loop_open(b, "vector", emit_tile_count(b, points, lanes), initial);
    w->first = emit_binary(b, SCALAR_MUL, loop.index, lanes);
    w->count = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, points, w->first), lanes);
    w->mask = emit_value(b, exp_op(&op_prefix, &(Prefix){w->lanes, w->count}));
    return loop;
}

static Operands emit_loads(Widener *w, Operands arrays)
{
    Operands vectors = {0};
    EACH (array, arrays) {
        Access access = access_run(array, (Operands){0}, w->first, w->lanes);
        access.mask = w->mask;
        APPEND(vectors, emit(w->copier.builder, exp_op(&op_load, &access)));
    }
    return vectors;
}

/* Appends the lanes of the mask. */
static PointQueue emit_enqueue(Widener *w, PointQueue queue, Operands vectors, Operand mask)
{
    Builder *b = w->copier.builder;
    Stms outer = body_open(b);
    PointQueue longer = {emit_binary(b, SCALAR_ADD, queue.length, emit_tally(b, mask))};
    EACH_INDEX (i, vectors) {
        Store store = {access_run(queue.columns.at[i], (Operands){0}, queue.length, w->lanes),
                       vectors.at[i], STORE_PACKED};
        store.access.mask = mask;
        APPEND(longer.columns, emit(b, exp_op(&op_store, &store)));
    }
    const Body *some = body_close(b, outer, queue_values(longer));
    const Body *none = body_close(b, body_open(b), queue_values(queue));
    return queue_of(emit_if(b, emit_any(b, mask), some, none));
}

static PointQueue emit_first_queue(Widener *w, const Stragglers *s)
{
    Builder *b = w->copier.builder;
    Operands arrays = CONCAT(s->states, s->inputs),
             room = LIST(Operands, operand_size(BLOCK_POINTS));
    PointQueue queue = {operand_size(0)};
    PUSH(queue.columns, emit_blank(b, type_array(type_scalar(PRIM_I32), room)));
    EACH (array, arrays)
        PUSH(queue.columns, emit_blank(b, type_array(type_scalar(operand_prim(array)), room)));
    OpenAxis vectors = vectors_open(w, operand_shape(s->going).at[0], queue_values(queue));
    Operand first = emit_convert(b, CONVERT_SIGNED, PRIM_I32, w->first);
    Operands values = LIST(Operands, emit_spread(b, first, operand_integer(PRIM_I32, 1), w->lanes));
    APPEND(values, emit_loads(w, arrays));
    Operand going = emit_loads(w, LIST(Operands, s->going)).at[0];
    going = emit_binary(b, SCALAR_AND, going, w->mask);
    queue = emit_enqueue(w, queue_of(vectors.state), values, going);
    return queue_of(axis_close(b, vectors, queue_values(queue)));
}

/* arrays[positions] = vectors, a lane at a time. */
static Operands emit_scatter(Widener *w, Operands arrays, Operand positions, Operands vectors)
{
    Builder *b = w->copier.builder;
    Operands spilled = {0}, next = {0};
    EACH (vector, CONCAT(LIST(Operands, positions), vectors))
        PUSH(spilled, emit_spill(w, vector));
    OpenAxis lanes = loop_open(b, "lane", w->count, arrays);
    Operands own = emit_index_each(b, spilled, LIST(Operands, lanes.index));
    Operand position = emit_convert(b, CONVERT_SIGNED, PRIM_I64, own.at[0]);
    EACH_INDEX (i, arrays)
        PUSH(next, emit_update(b, lanes.state.at[i], LIST(Operands, position), own.at[1 + i]));
    return axis_close(b, lanes, next);
}

/* Gives the states, and then the queue. */
static Operands emit_round(Widener *w, Stragglers *s, Operands states, PointQueue queue)
{
    Builder *b = w->copier.builder;
    int count = states.count;
    Operand is_last = emit_binary(b, SCALAR_LE, queue.length, operand_size(w->lanes));
    Operand few = emit_select(b, is_last, operand_size(0), operand_size(w->lanes / 2));
    OpenAxis vectors =
        vectors_open(w, queue.length,
                     CONCAT(states, queue_values((PointQueue){operand_size(0), queue.columns})));
    queue = queue_of(DROP(vectors.state, count));
    Operands values = emit_loads(w, queue.columns), inputs = DROP(values, 1 + count);
    EACH_INDEX (i, inputs)
        wide_bind(w, s->input_vars.at[i], (WideValue){WIDE_VECTOR, inputs.at[i]});
    PartedLoop run;
    if (!widen_until_few(w, s->loop, SLICE(values, 1, 1 + count), few, &run))
        return (Operands){0};
    states = emit_scatter(w, TAKE(vectors.state, count), values.at[0], run.results);
    queue = emit_enqueue(w, queue, CONCAT(CONCAT(TAKE(values, 1), run.state), inputs), run.going);
    return axis_close(b, vectors, CONCAT(states, queue_values(queue)));
}

/* The loop itself is the first whose parameters are vectors. */
static bool note_trip_time(const Stm *stm, void *time)
{
    if (stm->exp.kind != EXP_LOOP || !operand_is_vector(stm->exp.loop.initial.at[0]))
        return false;
    *(double *)time = loop_trip_time(&stm->exp.loop);
    return true;
}

const Body *body_draining(const Lore *lore, Stragglers *s, int lanes)
{
    Builder b = {lore, .location = s->location};
    Widener w;
    widener_init(&w, &b, NEW(Nest, LIST(Vars, var_counter("unused", operand_size(0)))), lanes);
    Loop rounds = {.initial = CONCAT(s->states, queue_values(emit_first_queue(&w, s)))};
    rounds.params = vars_like(rounds.initial);
    Operands params = operands_of(rounds.params);
    PointQueue queue = queue_of(DROP(params, s->states.count));
    Stms outer = body_open(&b);
    Operand goes_on = emit_binary(&b, SCALAR_LT, operand_size(0), queue.length);
    rounds.condition = body_close(&b, outer, LIST(Operands, goes_on));
    outer = body_open(&b);
    Operands next = emit_round(&w, s, TAKE(params, s->states.count), queue);
    rounds.body = body_close(&b, outer, next);
    if (next.count == 0 || w.refusal || !operand_is(w.suits, true))
        return NULL;
    Operands states = TAKE(emit(&b, (Exp){EXP_LOOP, .loop = rounds}), s->states.count);
    const Body *body = body_refined(lore, body_close(&b, (Stms){0}, states));
    body_contains(body, note_trip_time, &s->trip_time);
    s->trip_time /= lanes;
    return body;
}
