/* Time tiling (time_tile.h) on a GPU. A block holds a box of each grid in its threads' registers,
 * and takes it through some steps. What a point reads of its neighbours goes through shared memory.
 *
 *     loop (a) for t < steps             loop (a) for trip < steps / depth
 *         segmap for (i < n, j < m)          segblock for (I, J), into a new a
 *             f(a[i - 1, j], ...)    =>          x = loop (tile { a[i, j] }) for t < depth
 *                                                    shared = store x
 *                                                    tile { f(shared[i - 1, j], ...) }
 *                                                tile { new a[i, j] = x, but for the halo }
 *                                        the loop as it was, for the steps that are left
 *
 * This is overlapped tiling (Holewinski et al., ICS 2012). A box of three dimensions would be
 * nearly all halo. There a block holds planes, and sweeps along the first axis with a queue of
 * planes for each time level, each level some way behind the one before. */
#include "ir/interior.h"
#include "ir/tables/access.h"
#include "ir/target.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/box_plan.h"
#include "passes/schedule/tiles.h"
#include "passes/schedule/time_tile.h"

typedef struct {
    Operand origin, end; /* the box's positions. It ends early where the grid and a halo do. */
    /* Of the point at hand: */
    Operand place, position; /* within the box, and on the axis */
    Operand index;           /* the position, wrapped */
} BoxAxis;

/* A field's planes at one time level, the newest first. Without a sweep there is only one. */
typedef struct {
    Operands planes;
    int lag; /* how far the newest is behind the front */
} Queue;

typedef struct {
    Copier copier;
    const BoxPlan *plan;
    const Stencil *stencil;
    BoxAxis axes[MOST_AXES];
    VEC(Queue *) queues; /* for each field, from its oldest level on */
    Trip trip;
    /* What is at hand: */
    Operand front; /* the position of the plane that the sweep is fetching */
    Operand step;  /* within the trip */
    int level;     /* likewise, but always 0 if steps are a loop */
    const Stage *stage;
    OpenTile tile;
} Boxer;

#define EMIT(op, x, y) emit_binary(t->copier.builder, SCALAR_##op, x, y)
#define PLUS(x, constant) EMIT(ADD, x, operand_size(constant))

/* ---- The points of a plane ---- */

/* A warp lies along a row, and a thread's slots down a column, where they share their loads. */
static void points_open(Boxer *t, int lag)
{
    t->tile = tile_open(t->copier.builder, t->plan->slots);
    Operand thread = operand_of(t->tile.space.at[0]), slot = operand_of(t->tile.space.at[1]);
    BoxAxis *columns = &t->axes[t->stencil->extents.count - 1];
    if (columns == t->axes) {
        columns->place =
            emit_held_point(t->copier.builder, t->tile, (TileLayout){LIST(Ints, t->plan->sides[0])})
                .at[0];
    } else {
        Operand band = EMIT(UDIV, thread, operand_size(BOX_COLUMNS));
        columns[-1].place = EMIT(ADD, EMIT(MUL, band, operand_size(t->plan->slots)), slot);
        columns->place = EMIT(UMOD, thread, operand_size(BOX_COLUMNS));
    }
    EACH_INDEX (i, t->stencil->extents) {
        BoxAxis *axis = &t->axes[i];
        axis->position =
            i < t->plan->swept ? PLUS(t->front, -lag) : EMIT(ADD, axis->origin, axis->place);
        axis->index = axis->position;
    }
}

/* No position that counts is more than a halo beyond the grid, which is wider than that. */
static void wrap_indices(Boxer *t)
{
    Builder *b = t->copier.builder;
    EACH_INDEX (i, t->stencil->extents) {
        Operand position = t->axes[i].position, extent = t->stencil->extents.at[i];
        if (!t->stencil->wraps[i])
            continue;
        Operand is_within = EMIT(LT, position, extent),
                is_before = EMIT(LT, position, operand_size(0));
        Operand index = emit_select(b, is_within, position, EMIT(SUB, position, extent));
        t->axes[i].index = emit_select(b, is_before, EMIT(ADD, position, extent), index);
    }
}

/* Whether the point has a true value once the halo has narrowed by whole steps, and by the stage if
 * there is one. */
static Operand emit_is_valid(Boxer *t, Operand steps, const Stage *stage)
{
    Operand is_valid = operand_bool(true);
    EACH_INDEX (i, t->stencil->extents) {
        BoxAxis axis = t->axes[i];
        Operand inset = PLUS(EMIT(MUL, steps, operand_size(LAST(t->stencil->stages).reach[i])),
                             stage ? stage->reach[i] : 0);
        Operand first = EMIT(ADD, axis.origin, inset), end = EMIT(SUB, axis.end, inset);
        if (!t->stencil->wraps[i]) {
            first = EMIT(MAX, first, operand_size(0));
            end = EMIT(MIN, end, t->stencil->extents.at[i]);
        }
        is_valid = EMIT(AND, is_valid, EMIT(LE, first, axis.position));
        is_valid = EMIT(AND, is_valid, EMIT(LT, axis.position, end));
    }
    return is_valid;
}

static Operands point_indices(const Boxer *t)
{
    Operands indices = {0};
    EACH_INDEX (i, t->stencil->extents)
        PUSH(indices, t->axes[i].index);
    return indices;
}

/* ---- Queues ---- */

/* The one that the step at a level knows as `ref`. */
static Queue *queue_of(const Boxer *t, FieldRef ref, int level)
{
    return &t->queues.at[ref.field][t->stencil->fields.at[ref.field].oldest + level - ref.age];
}

static void queue_push(Queue *queue, Operand plane, int lag)
{
    *queue = (Queue){CONCAT(LIST(Operands, plane), queue->planes), lag};
}

/* A plane is fetched one turn before it is first read, so that memory has time to answer. */
static int stage_lag(const Boxer *t)
{
    return t->plan->swept ? 1 + t->level * LAST(t->stencil->stages).reach[0] + t->stage->reach[0]
                          : 0;
}

static Operand stage_plane(const Boxer *t, FieldRef ref, int shift)
{
    const Queue *queue = queue_of(t, ref, t->level);
    return queue->planes.at[stage_lag(t) - shift - queue->lag];
}

/* ---- Stages ---- */

/* All time levels take turns in the same shared memory. */
static void store_shared(Boxer *t)
{
    Builder *b = t->copier.builder;
    Operands shape = {0}, places = {0}, arrays = {0}, stored = {0};
    for (int i = t->plan->swept; i < t->stencil->extents.count; i++)
        PUSH(shape, operand_size(t->plan->sides[i]));
    VEC(SharedPlane *) planes = {0};
    EACH_SLOT (plane, t->plan->shared) {
        if (plane->stage != t->stage)
            continue;
        Type type =
            type_array(type_scalar(t->stencil->fields.at[plane->ref.field].element.prim), shape);
        PUSH(planes, plane);
        PUSH(arrays, t->level > 0 ? plane->array : emit_blank(b, type));
    }
    if (planes.count == 0)
        return;
    arrays = emit_each(b, EXP_OPEN, arrays);
    points_open(t, 0);
    for (int i = t->plan->swept; i < t->stencil->extents.count; i++)
        PUSH(places, t->axes[i].place);
    EACH_INDEX (i, planes) {
        Operand plane = stage_plane(t, planes.at[i]->ref, planes.at[i]->shift);
        Accumulate write = {SLICE(arrays, i, i + 1), places,
                            LIST(Operands, emit_element(b, t->tile, plane))};
        APPEND(stored, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
    }
    stored = emit_each(b, EXP_CLOSE, tile_close(b, t->tile, arrays, stored));
    EACH_INDEX (i, planes)
        planes.at[i]->array = stored.at[i];
}

/* Only a point without a true value reads past the box's border. It gets what is on the border. */
static Operand emit_read(Boxer *t, FieldRef ref, int shift, Operands distances, bool is_own)
{
    Builder *b = t->copier.builder;
    if (is_own)
        return emit_element(b, t->tile, stage_plane(t, ref, shift));
    Operands places = {0};
    for (int i = t->plan->swept; i < distances.count; i++) {
        Operand place = EMIT(MAX, EMIT(ADD, t->axes[i].place, distances.at[i]), operand_size(0));
        PUSH(places, EMIT(MIN, place, operand_size(t->plan->sides[i] - 1)));
    }
    return emit_index(b, box_shared_plane(t->plan, t->stage, ref, shift)->array, places);
}

static void read_from_planes(Copier *c, const Stm *stm)
{
    Boxer *t = (Boxer *)c;
    const Offsets *offsets =
        stm_is_load(stm) ? id_map_get(&t->stencil->offsets, stm->pattern.at[0]->id) : NULL;
    if (!offsets)
        return copy_stm(c, stm);
    FieldRef ref = *stencil_ref(t->stencil, stm->exp.index.array);
    Operands distances = {0};
    EACH_INDEX (i, t->stencil->extents)
        PUSH(distances,
             offsets->along[i]
                 ? emit_sum(c->builder, c, *offsets->along[i])
                 : EMIT(SUB, copy_operand(c, stm->exp.index.slice.at[i].start), t->axes[i].index));
    Shifts shifts = box_shifts(t->plan, offsets);
    Operand value =
        emit_read(t, ref, shifts.first, distances, box_reads_own_place(t->plan, offsets));
    for (int shift = shifts.first + 1; shift <= shifts.last; shift++) {
        Operand other = emit_read(t, ref, shift, distances, box_reads_own_place(t->plan, offsets));
        value =
            emit_select(c->builder, EMIT(EQ, distances.at[0], operand_size(shift)), other, value);
    }
    copier_map_all(
        c, stm->pattern,
        emit_given(c->builder, copy_operands(c, stm->certificates), LIST(Operands, value)));
}

static bool is_check(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_ASSERT;
}

static bool reads_table(const Stm *stm, void *stencil)
{
    return stm->exp.kind == EXP_INDEX && !stencil_ref(stencil, stm->exp.index.array);
}

/* Whether it may fail a check or, under #[unsafe], be led out of another array by what it reads. */
static bool needs_true_values(const Stencil *s, const Body *point)
{
    VarSet derived = {0}; /* from fields */
    EACH (stm, point->stms) {
        EACH (var, stm_free_vars(stm)) {
            if (!stencil_ref(s, operand_of(var)) && !var_set_has(&derived, var))
                continue;
            if (stm_contains(stm, reads_table, (void *)s))
                return true;
            var_set_add_all(&derived, stm->pattern);
        }
    }
    return body_contains(point, is_check, NULL);
}

/* Points of the grid that have no true value do their work too, where that is harmless. */
static const Body *stage_body(Boxer *t, const Body *point, bool is_inside)
{
    Copier *c = &t->copier;
    Builder *b = c->builder;
    Stms outer = body_open(b);
    points_open(t, stage_lag(t));
    if (!is_inside)
        wrap_indices(t);
    Operand is_run = needs_true_values(t->stencil, point) ? emit_is_valid(t, t->step, t->stage)
                     : is_inside                          ? operand_bool(true)
                                                          : emit_is_valid(t, operand_size(0), NULL);
    Stms in_tile = body_open(b);
    copier_map_all(c, t->stage->counters, point_indices(t));
    Operands values = emit_only_if(b, is_run, in_tile, (Operands){0}, copy_inline(c, point));
    values = tile_close(b, t->tile, (Operands){0}, values);
    certify_from(b, b->stms.count - 1, copy_operands(c, t->stage->certificates));
    return body_close(b, outer, values);
}

/* Whether the stage's whole plane lies in the grid, and in the nest's interior if it has one. */
static Operand emit_is_inside(Boxer *t, const InteriorBox *interior)
{
    Operand is_inside = operand_bool(true);
    EACH_INDEX (i, t->stencil->extents) {
        Operand lower = operand_size(0), upper = t->stencil->extents.at[i];
        if (interior) {
            lower = copy_operand(&t->copier, interior->lower.at[i]);
            upper = EMIT(MIN, upper, copy_operand(&t->copier, interior->upper.at[i]));
        }
        Operand first = i < t->plan->swept ? PLUS(t->front, -stage_lag(t)) : t->axes[i].origin;
        Operand end = PLUS(first, i < t->plan->swept ? 1 : t->plan->sides[i]);
        is_inside = EMIT(AND, is_inside, EMIT(LE, lower, first));
        is_inside = EMIT(AND, is_inside, EMIT(LE, end, upper));
    }
    return is_inside;
}

/* Adds a plane to each queue of the level at hand, and gives the numbers that it passes on. */
static Operands emit_step(Boxer *t, Operands numbers)
{
    numbers = copy_uniform(&t->copier, t->stencil, EMIT(ADD, t->trip.first_step, t->step), numbers);
    EACH_SLOT (stage, t->stencil->stages) {
        t->stage = stage;
        store_shared(t);
        InteriorSplit split = nest_interior(stage->nest);
        Operand is_inside = emit_is_inside(t, split.box);
        const Body *inside = stage_body(t, split.inside ?: stage->nest->body, true);
        Operands planes = emit_if(t->copier.builder, is_inside, inside,
                                  stage_body(t, split.edge ?: stage->nest->body, false));
        EACH_INDEX (i, planes)
            queue_push(queue_of(t, (FieldRef){stage->first_field + i}, t->level), planes.at[i],
                       stage_lag(t));
    }
    return numbers;
}

/* ---- Boxes ---- */

/* What the step at a level knows as the loop's nth grid. */
static Queue *grid_queue(const Boxer *t, int n, int level)
{
    Operand param = stencil_grids(t->stencil, operands_of(t->stencil->loop->params)).at[n];
    return queue_of(t, *stencil_ref(t->stencil, param), level);
}

static void fetch_planes(Boxer *t)
{
    Builder *b = t->copier.builder;
    points_open(t, 0);
    wrap_indices(t);
    Operand is_valid = emit_is_valid(t, operand_size(0), NULL);
    Stms outer = body_open(b);
    Operands planes =
        emit_index_each(b, stencil_grids(t->stencil, t->trip.state), point_indices(t));
    planes = emit_only_if(b, is_valid, outer, (Operands){0}, planes);
    planes = tile_close(b, t->tile, (Operands){0}, planes);
    EACH_INDEX (i, planes)
        queue_push(grid_queue(t, i, 0), planes.at[i], 0);
}

/* Of the planes that the step at a level would begin with. Gives the outputs' successors. */
static Operands write_planes(Boxer *t, Operands outputs, int level)
{
    Builder *b = t->copier.builder;
    Operands written = {0};
    EACH_INDEX (i, outputs) {
        const Queue *queue = grid_queue(t, i, level);
        points_open(t, queue->lag);
        Operand is_valid = emit_is_valid(t, operand_size(t->plan->depth), NULL);
        Stms outer = body_open(b);
        Accumulate write = {SLICE(outputs, i, i + 1), point_indices(t),
                            LIST(Operands, emit_element(b, t->tile, queue->planes.at[0]))};
        Operands next = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
        next = emit_only_if(b, is_valid, outer, write.accumulators, next);
        APPEND(written, tile_close(b, t->tile, write.accumulators, next));
    }
    return written;
}

static Operands newest_planes(const Boxer *t, int level)
{
    Operands planes = {0};
    EACH_INDEX (i, t->trip.outputs)
        PUSH(planes, grid_queue(t, i, level)->planes.at[0]);
    return planes;
}

static void begin_with(Boxer *t, Operands planes)
{
    EACH_INDEX (i, t->trip.outputs)
        grid_queue(t, i, 0)->planes = SLICE(planes, i, i + 1);
}

static Operands emit_whole_box(Boxer *t)
{
    Builder *b = t->copier.builder;
    fetch_planes(t);
    Operands numbers = stencil_numbers(t->stencil, t->trip.state);
    OpenAxis steps = loop_open(b, "step", t->trip.depth, CONCAT(newest_planes(t, 0), numbers));
    t->step = steps.index;
    begin_with(t, steps.state);
    numbers = emit_step(t, TAKE_LAST(steps.state, numbers.count));
    begin_with(t, axis_close(b, steps, CONCAT(newest_planes(t, 1), numbers)));
    return write_planes(t, t->trip.outputs, 0);
}

/* Each queue takes as many planes round the loop as its field's window. The simplifier drops those
 * that no stage comes back to. */
static Operands emit_sweep(Boxer *t)
{
    Builder *b = t->copier.builder;
    Operands carried = CLONE(t->trip.outputs);
    VEC(Queue *) queues = {0};
    EACH_INDEX (i, t->stencil->fields) {
        Field field = t->stencil->fields.at[i];
        points_open(t, 0);
        Operands zero = LIST(Operands, emit_blank(b, field.element));
        zero = tile_close(b, t->tile, (Operands){0}, zero);
        for (int level = 0; level < field.oldest + t->plan->depth; level++) {
            PUSH(queues, &t->queues.at[i][level]);
            while (LAST(queues)->planes.count < field.window)
                APPEND(LAST(queues)->planes, zero);
            APPEND(carried, LAST(queues)->planes);
        }
    }
    Operand height = EMIT(SUB, t->axes[0].end, t->axes[0].origin);
    OpenAxis turns = loop_open(b, "turn", PLUS(height, 1), carried);
    Operands rest = DROP(turns.state, t->trip.outputs.count);
    EACH (queue, queues) {
        queue->planes = TAKE(rest, queue->planes.count);
        rest = DROP(rest, queue->planes.count);
    }
    t->front = EMIT(ADD, t->axes[0].origin, turns.index);
    fetch_planes(t);
    Operands numbers = stencil_numbers(t->stencil, t->trip.state);
    for (t->level = 0; t->level < t->plan->depth; t->level++) {
        t->step = operand_size(t->level);
        numbers = emit_step(t, numbers);
    }
    Operands next = write_planes(t, TAKE(turns.state, t->trip.outputs.count), t->plan->depth);
    EACH (queue, queues)
        APPEND(next, TAKE(queue->planes, queue->planes.count - 1));
    return TAKE(axis_close(b, turns, next), t->trip.outputs.count);
}

static Operands emit_kernel(Boxer *t, Operands counts)
{
    Builder *b = t->copier.builder;
    Nest kernel = {.accumulators = t->trip.outputs};
    Stms outer = body_open(b);
    EACH_INDEX (i, counts) {
        BoxAxis *axis = &t->axes[i];
        PUSH(kernel.space, var_counter("box", counts.at[i]));
        Operand first = EMIT(MUL, operand_of(LAST(kernel.space)),
                             operand_size(t->plan->sides[i] - 2 * t->plan->halos[i]));
        axis->origin = PLUS(first, -t->plan->halos[i]);
        Operand end = PLUS(axis->origin, t->plan->sides[i]);
        axis->end = EMIT(MIN, end, PLUS(t->stencil->extents.at[i], t->plan->halos[i]));
    }
    t->front = t->axes[0].origin;
    EACH (field, t->stencil->fields)
        PUSH(t->queues, allocate(sizeof(Queue) * (size_t)(field.oldest + t->plan->depth)));
    Operands written = t->plan->swept ? emit_sweep(t) : emit_whole_box(t);
    kernel.body = body_close(b, outer, written);
    return emit(b, exp_op(&op_segblock, &kernel));
}

/* ---- Trips ---- */

/* A CPU's device would only lose. An axis must outreach its halos, for distances to be plain. */
static Operand emit_pays(Boxer *t, Operands counts, const char *name)
{
    Builder *b = t->copier.builder;
    Operand threads =
        EMIT(MUL, emit_product(b, counts), operand_size(current_target.block_threads));
    Operand pays =
        emit_value(b, exp_op(&op_threshold, &(Threshold){THRESHOLD_POINTS, name, threads}));
    pays = EMIT(AND, pays, EMIT(LE, operand_size(1), emit_tunable(b, TUNABLE_COALESCING)));
    pays = EMIT(
        AND, pays,
        EMIT(LE, operand_size(box_shared_bytes(t->plan)), emit_tunable(b, TUNABLE_SHARED_BYTES)));
    Operand shortest = emit_tunable(b, TUNABLE_TILE_SIDE);
    EACH_INDEX (i, t->stencil->extents) {
        Operand extent = t->stencil->extents.at[i];
        pays = EMIT(AND, pays, EMIT(LT, extent, operand_size(STENCIL_EXTENT_LIMIT)));
        pays = EMIT(AND, pays, EMIT(LT, operand_size(2 * (int64_t)t->plan->halos[i]), extent));
        pays = EMIT(AND, pays, EMIT(LE, shortest, extent));
    }
    return pays;
}

static Operands emit_untiled(Builder *b, const Loop *loop, Operand first, Operand end,
                             Operands state)
{
    OpenAxis steps =
        loop_open(b, loop->counter->name, emit_binary(b, SCALAR_SUB, end, first), state);
    Operand time = emit_binary(b, SCALAR_ADD, first, steps.index);
    Copier *c = copier_new(b);
    copier_map(c, loop->counter, emit_convert(b, CONVERT_SIGNED, loop->counter->type.prim, time));
    copier_map_all(c, loop->params, steps.state);
    return axis_close(b, steps, copy_inline(c, loop->body));
}

const char *emit_time_boxes(Builder *b, const Stm *loop, const char *name, Operands *results)
{
    BoxPlan plan = {0};
    const char *refusal = plan_boxes(loop, &plan);
    if (refusal)
        return refusal;
    const Stencil *s = &plan.stencil;
    Boxer *t = NEW(Boxer, *copier_new(b), &plan, s);
    t->copier.statement = read_from_planes;
    Operands counts = {0};
    EACH_INDEX (i, s->extents)
        PUSH(counts, emit_tile_count(b, EMIT(MAX, s->extents.at[i], operand_size(0)),
                                     operand_size(t->plan->sides[i] - 2 * t->plan->halos[i])));
    Operand depth = operand_size(t->plan->depth),
            steps = EMIT(MAX, emit_step_count(b, s), operand_size(0));
    Operand pays = emit_pays(t, counts, name);
    Operand count = emit_select(b, pays, EMIT(UDIV, steps, depth), operand_size(0));
    OpenAxis trips = loop_open(b, "trip", count, s->loop->initial);
    t->trip = trip_open(b, s, EMIT(MUL, trips.index, depth), depth, trips.state);
    Operands state =
        axis_close(b, trips, trip_close(&t->copier, s, t->trip, emit_kernel(t, counts)));
    *results = emit_untiled(b, s->loop, EMIT(MUL, count, depth), steps, state);
    certify_from(b, 0, loop->certificates);
    return NULL;
}
