/* Time tiling (time_tile.h) on a CPU.
 *
 *     loop (a) for t < steps            loop (a) for trip < steps / depth
 *         map for (i < n)                   map for (tile), into a new a
 *             map for (j < m)      =>           loop (ring) for row < tile's height + halos
 *                 f(a[i - 1, j], ...)               ring[0, row % 3] = a[row, tile and halos]
 *                                                   loop (ring) for t < depth
 *                                                       i = row - (t + 1)
 *                                                       ring[t + 1, i % 3] = map for (j)
 *                                                           f(ring[t, (i - 1) % 3, j], ...)
 *                                                   new a[row - depth, tile] = ring[depth, ...]
 *
 * Within a tile, a wavefront sweeps along the first axis, so that each time level needs only a few
 * rows in the cache. This is 3.5-D blocking (Nguyen et al., SC 2010). */
#include "ir/tables/access.h"
#include "ir/tables/ranges.h"
#include "ir/target.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/time_tile.h"

/* One axis of the tile at hand. */
typedef struct {
    Operand start, end; /* of the tile with its widest halo */
    Operand low, high;  /* the same, but within the grid unless the axis wraps */
    Operand position;   /* of the point at hand */
    Operand index;      /* the same, but within the grid */
} TileAxis;

typedef struct {
    Copier copier;
    Stencil stencil;
    bool sweeps; /* the first axis is swept row by row; any other is mapped over */
    TileAxis axes[MOST_AXES];
    Trip trip;
    Operand row, step; /* of the wavefront, and within the trip */
    Operands rings;    /* for each field: [time level][a size for each axis]element */
} Wavefront;

#define EMIT(op, x, y) emit_binary(t->copier.builder, SCALAR_##op, x, y)

static Operand emit_ceiling(Wavefront *t, Operand positive, Operand divisor)
{
    Operand floor = EMIT(UDIV, EMIT(SUB, positive, operand_size(1)), divisor);
    return EMIT(ADD, floor, operand_size(1));
}

/* How far that many steps reach along an axis. */
static Operand emit_reach(Wavefront *t, Operand steps, int axis)
{
    return EMIT(MUL, steps, operand_size(LAST(t->stencil.stages).reach[axis]));
}

static bool is_swept(const Wavefront *t, int axis)
{
    return t->sweeps && axis == 0;
}

/* ---- Sizes, worked out when the program runs ---- */

enum {
    LEAST_DEPTH = 3, /* fewer steps do not repay the copies into the rings and out of them */
    MOST_DEPTH = 16,
    /* In units of the cache that a core has to itself: */
    RING_CACHES = 4,    /* its share of all caches */
    SHARED_CACHES = 32, /* what even one core finds in the last of them */
    /* Sizes of a tile: */
    WIDTH_IN_HALOS = 8,   /* along the axis that is mapped over */
    HEIGHT_IN_HALOS = 16, /* along the one that is swept, */
    LEAST_IN_HALOS = 4,   /* or this if threads would be idle */
    TILES_PER_THREAD = 4,
    MOST_ROWS = 2048, /* if rings have room for more, rows are too short to be bound by memory */
};

typedef struct {
    Operand cache, threads, steps;
    Operand length; /* of the axis that is mapped over, or 1 */
    Operand room;   /* how many positions of that, at one time level each, the rings may hold */
    Operand oldest; /* how many levels they hold from before the trip */
    Operand depth;  /* steps in a trip */
    Operands tiles; /* how many along each axis */
    Operand pays;
} WavefrontSizes;

/* What the rings take for one position and time level; or else the grids for one point. */
static Operand emit_point_bytes(Wavefront *t, bool in_rings)
{
    Operand total = operand_size(0);
    EACH (field, t->stencil.fields) {
        int64_t copies = !in_rings ? field.oldest + 1 : t->sweeps ? field.window : 1;
        Operand elements = emit_product(t->copier.builder, field.element.shape);
        total = EMIT(ADD, total,
                     EMIT(MUL, elements, operand_size(copies * prim_bytes(field.element.prim))));
    }
    return total;
}

/* As many steps as there is room for, with whole rows or with tiles that are wide for their halos.
 * The trips then share the steps evenly. */
static Operand emit_depth(Wavefront *t, const WavefrontSizes *sizes)
{
    Builder *b = t->copier.builder;
    Operand one = operand_size(1);
    int last = t->stencil.extents.count - 1;
    Operand depth = EMIT(SUB, EMIT(UDIV, sizes->room, sizes->length), sizes->oldest);
    if (!is_swept(t, last)) {
        Operand halos = EMIT(MAX, emit_reach(t, operand_size(WIDTH_IN_HALOS), last), one);
        Operand square = emit_convert(b, CONVERT_SIGNED, PRIM_F64, EMIT(UDIV, sizes->room, halos));
        Operand root = emit_unary(b, SCALAR_SQRT, square);
        depth = EMIT(MAX, depth, emit_convert(b, CONVERT_SIGNED, PRIM_I64, root));
    }
    depth = EMIT(MAX, EMIT(MIN, depth, operand_size(MOST_DEPTH)), one);
    return emit_ceiling(t, sizes->steps, emit_ceiling(t, sizes->steps, depth));
}

/* Tiles as wide as there is room for; if they outnumber the threads, then by a whole factor. */
static Operand emit_columns(Wavefront *t, const WavefrontSizes *sizes)
{
    Builder *b = t->copier.builder;
    Operand one = operand_size(1), depth = sizes->depth;
    Operand widest = EMIT(UDIV, sizes->room, EMIT(ADD, depth, sizes->oldest));
    Operand halos = emit_reach(t, EMIT(ADD, depth, depth), t->stencil.extents.count - 1);
    Operand columns = emit_ceiling(t, sizes->length, EMIT(MAX, EMIT(SUB, widest, halos), one));
    columns = emit_select(b, EMIT(LE, sizes->length, widest), one, columns);
    Operand even = EMIT(MUL, emit_ceiling(t, columns, sizes->threads), sizes->threads);
    Operand are_many = t->sweeps ? EMIT(LT, sizes->threads, columns) : operand_bool(true);
    return emit_select(b, are_many, even, columns);
}

/* The swept axis is cut only to give the threads enough tiles. */
static void add_strips(Wavefront *t, WavefrontSizes *sizes)
{
    Operand one = operand_size(1), columns = emit_product(t->copier.builder, sizes->tiles);
    Operand halo = EMIT(MAX, emit_reach(t, sizes->depth, 0), one);
    Operand halos = EMIT(UDIV, t->stencil.extents.at[0], halo);
    Operand fewest = emit_ceiling(t, sizes->threads, columns);
    Operand most =
        emit_ceiling(t, EMIT(MUL, sizes->threads, operand_size(TILES_PER_THREAD)), columns);
    Operand strips = EMIT(MIN, most, EMIT(UDIV, halos, operand_size(HEIGHT_IN_HALOS)));
    strips = EMIT(MUL, EMIT(MAX, EMIT(UDIV, strips, fewest), one), fewest);
    sizes->tiles = CONCAT(LIST(Operands, strips), sizes->tiles);
    Operand are_high = EMIT(LE, EMIT(MUL, strips, operand_size(LEAST_IN_HALOS)), halos);
    Operand are_long = EMIT(LE, EMIT(UDIV, sizes->room, sizes->length), operand_size(MOST_ROWS));
    sizes->pays = EMIT(AND, sizes->pays, EMIT(AND, are_high, are_long));
}

static WavefrontSizes emit_sizes(Wavefront *t)
{
    Builder *b = t->copier.builder;
    const Stencil *s = &t->stencil;
    Operand one = operand_size(1);
    int last = s->extents.count - 1;
    WavefrontSizes sizes = {emit_tile_size(b, "cache_bytes", current_target.cache_bytes),
                            .oldest = one};
    sizes.threads = emit_tunable(b, TUNABLE_RESIDENCY);
    sizes.steps = EMIT(MAX, emit_step_count(b, s), one);
    sizes.length = is_swept(t, last) ? one : EMIT(MAX, s->extents.at[last], one);
    Operand bytes = EMIT(MAX, emit_point_bytes(t, true), one);
    sizes.room = EMIT(UDIV, EMIT(MUL, sizes.cache, operand_size(RING_CACHES)), bytes);
    EACH (field, s->fields)
        sizes.oldest = EMIT(MAX, sizes.oldest, operand_size(field.oldest));
    sizes.depth = emit_depth(t, &sizes);
    sizes.pays = EMIT(LE, operand_size(LEAST_DEPTH), sizes.depth);
    if (!is_swept(t, last))
        PUSH(sizes.tiles, emit_columns(t, &sizes));
    if (t->sweeps)
        add_strips(t, &sizes);

    bytes = emit_point_bytes(t, false);
    EACH (extent, s->extents) {
        bytes = EMIT(MUL, bytes, extent);
        sizes.pays = EMIT(AND, sizes.pays, EMIT(LT, extent, operand_size(STENCIL_EXTENT_LIMIT)));
    }
    Operand caches = EMIT(MUL, sizes.threads, operand_size(RING_CACHES));
    caches = EMIT(MUL, EMIT(ADD, caches, operand_size(SHARED_CACHES)), sizes.cache);
    sizes.pays = EMIT(AND, sizes.pays, EMIT(LT, caches, bytes));
    return sizes;
}

/* ---- The points of a tile at one time level ---- */

/* Those that the wavefront has come to, whose body is open. */
typedef struct {
    Operand is_inside; /* of the swept row */
    Stms outer;
    Tabulation map;
    Operand first; /* the position at which the map begins */
} Front;

static Operand emit_clipped(Wavefront *t, int axis, Operand position)
{
    if (t->stencil.wraps[axis])
        return position;
    return EMIT(MIN, EMIT(MAX, position, operand_size(0)), t->stencil.extents.at[axis]);
}

/* The halo has narrowed by `steps` whole steps, and by the stage if there is one. */
static Front front_open(Wavefront *t, Operand steps, const Stage *stage)
{
    Builder *b = t->copier.builder;
    Front front = {operand_bool(true)};
    EACH_INDEX (i, t->stencil.extents) {
        TileAxis *axis = &t->axes[i];
        Operand inset =
            EMIT(ADD, emit_reach(t, steps, i), operand_size(stage ? stage->reach[i] : 0));
        Operand first = emit_clipped(t, i, EMIT(ADD, axis->start, inset));
        Operand end = emit_clipped(t, i, EMIT(SUB, axis->end, inset));
        if (is_swept(t, i)) {
            axis->position = EMIT(SUB, EMIT(ADD, axis->start, t->row), inset);
            Operand has_begun = EMIT(LE, first, axis->position);
            front.is_inside = EMIT(AND, has_begun, EMIT(LT, axis->position, end));
            front.outer = body_open(b);
        } else {
            front.first = first;
            front.map = tabulation_open(b, LIST(Operands, EMIT(SUB, end, first)));
            axis->position = EMIT(ADD, front.map.indices.at[0], first);
        }
        axis->index = t->stencil.wraps[i] ? EMIT(MOD, axis->position, t->stencil.extents.at[i])
                                          : axis->position;
        if (stage) {
            copier_map(&t->copier, stage->counters.at[i], axis->index);
            copy_stms(&t->copier, stage->stms[i]);
        }
    }
    return front;
}

/* Ends the swept row. Some arrays have become `changed` in it. */
static Operands front_close(Wavefront *t, Front front, Operands unchanged, Operands changed)
{
    Builder *b = t->copier.builder;
    if (!t->sweeps)
        return changed;
    const Body *inside = body_close(b, front.outer, changed);
    return emit_if(b, front.is_inside, inside, body_close(b, body_open(b), unchanged));
}

static Operands front_indices(const Wavefront *t)
{
    Operands indices = {0};
    EACH_INDEX (i, t->stencil.extents)
        PUSH(indices, t->axes[i].index);
    return indices;
}

/* ---- Rings ---- */

static Operand emit_ring(Wavefront *t, Field field)
{
    Operands shape = LIST(Operands, EMIT(ADD, t->trip.depth, operand_size(field.oldest)));
    EACH_INDEX (i, t->stencil.extents)
        PUSH(shape, is_swept(t, i) ? operand_size(field.window)
                                   : EMIT(SUB, t->axes[i].high, t->axes[i].low));
    Operand ring = emit_blank(t->copier.builder, type_array(field.element, shape));
    operand_suggest_name(ring, "ring");
    return ring;
}

/* Where a ring holds these positions, of the time level that a step knows as `ref`. */
static Operands emit_ring_indices(Wavefront *t, FieldRef ref, Operand step, Operands positions)
{
    Field field = t->stencil.fields.at[ref.field];
    Operands indices = LIST(Operands, EMIT(ADD, step, operand_size(field.oldest - ref.age)));
    EACH_INDEX (i, positions) {
        Operand within = EMIT(SUB, positions.at[i], t->axes[i].low);
        PUSH(indices, is_swept(t, i) ? EMIT(UMOD, within, operand_size(field.window)) : within);
    }
    return indices;
}

/* Closes the front, and stores in the rings what each of its points gives. */
static void front_store(Wavefront *t, Front front, FieldRef first, Operand step, Operands values,
                        Operands certificates)
{
    Builder *b = t->copier.builder;
    Operands positions = t->sweeps ? LIST(Operands, t->axes[0].position) : (Operands){0};
    if (front.map.space.count > 0) {
        PUSH(positions, front.first);
        values = tabulation_close(b, front.map, (Operands){0}, values);
    } else {
        values = emit_each(b, EXP_COPY, values);
    }
    certify_from(b, front.map.space.count > 0 ? b->stms.count - 1 : 0, certificates);
    Operands rings = SLICE(t->rings, first.field, first.field + values.count), stored = {0};
    EACH_INDEX (i, values) {
        FieldRef ref = {first.field + i, first.age};
        Slice slice =
            slice_at(operand_shape(rings.at[i]), emit_ring_indices(t, ref, step, positions));
        if (front.map.space.count > 0)
            slice.at[positions.count] = subscript_range(
                slice.at[positions.count].start, front.map.space.at[0]->limit, operand_size(1));
        PUSH(stored,
             emit_value(b, (Exp){EXP_UPDATE, .update = {rings.at[i], slice, values.at[i]}}));
    }
    stored = CONCAT(TAKE(t->rings, first.field), front_close(t, front, rings, stored));
    t->rings = CONCAT(stored, DROP(t->rings, stored.count));
}

/* On an axis that wraps, a read goes as far from the point's position as from its index. */
static Operand emit_read_position(Wavefront *t, int axis, Operand index, const Sum *offset)
{
    Operand position = t->axes[axis].position;
    if (!t->stencil.wraps[axis])
        return index;
    if (!offset)
        return EMIT(ADD, position, EMIT(SUB, index, t->axes[axis].index));
    return EMIT(ADD, position, emit_sum(t->copier.builder, &t->copier, *offset));
}

static void read_from_ring(Copier *c, const Stm *stm)
{
    Wavefront *t = (Wavefront *)c;
    const Offsets *offsets = id_map_get(&t->stencil.offsets, stm->pattern.at[0]->id);
    if (!offsets)
        return copy_stm(c, stm);
    FieldRef ref = *stencil_ref(&t->stencil, stm->exp.index.array);
    Slice slice = copy_exp(c, &stm->exp).index.slice, within = {0};
    if (ref.fixed > 0)
        slice = CONCAT(LIST(Slice, subscript_at(t->axes[0].index)), slice);
    Operands positions = {0};
    EACH_INDEX (i, t->stencil.extents)
        PUSH(positions, emit_read_position(t, i, slice.at[i].start, offsets->along[i]));
    EACH (index, emit_ring_indices(t, ref, t->step, positions))
        PUSH(within, subscript_at(index));
    slice = CONCAT(within, DROP(slice, positions.count));
    copy_stm_as(c, stm, (Exp){EXP_INDEX, .index = {t->rings.at[ref.field], slice}});
}

/* ---- Steps, tiles and trips ---- */

static void emit_steps(Wavefront *t, Operands numbers)
{
    Copier *c = &t->copier;
    Builder *b = c->builder;
    OpenAxis steps = loop_open(b, "step", t->trip.depth, CONCAT(t->rings, numbers));
    t->step = steps.index;
    t->rings = TAKE(steps.state, t->rings.count);
    numbers = copy_uniform(c, &t->stencil, EMIT(ADD, t->trip.first_step, t->step),
                           DROP(steps.state, t->rings.count));
    EACH_SLOT (stage, t->stencil.stages) {
        Front front = front_open(t, t->step, stage);
        front_store(t, front, (FieldRef){stage->first_field}, t->step,
                    copy_operands(c, stage->nest->body->results),
                    copy_operands(c, stage->certificates));
    }
    t->rings = TAKE(axis_close(b, steps, CONCAT(t->rings, numbers)), t->rings.count);
}

/* Writes the finished points of the tile to an accumulator, and gives its successor. */
static Operand emit_write_back(Wavefront *t, FieldRef ref, Operand output)
{
    Builder *b = t->copier.builder;
    Front front = front_open(t, t->trip.depth, NULL);
    Operands positions = {0}, outputs = LIST(Operands, output);
    EACH_INDEX (i, t->stencil.extents)
        PUSH(positions, t->axes[i].position);
    Operands within = emit_ring_indices(t, ref, t->trip.depth, positions);
    Accumulate write = {outputs, positions,
                        LIST(Operands, emit_index(b, t->rings.at[ref.field], within))};
    Operands written = emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
    written = tabulation_close(b, front.map, outputs, written);
    return front_close(t, front, outputs, written).at[0];
}

static void place_tile(Wavefront *t, int i, Operand tile, Operand tiles)
{
    TileAxis *axis = &t->axes[i];
    Operand extent = t->stencil.extents.at[i], halo = emit_reach(t, t->trip.depth, i);
    Operand size = emit_ceiling(t, extent, tiles);
    Operand first = EMIT(MIN, EMIT(MUL, tile, size), extent);
    axis->start = EMIT(SUB, first, halo);
    axis->end = EMIT(ADD, EMIT(MIN, EMIT(ADD, first, size), extent), halo);
    axis->low = emit_clipped(t, i, axis->start);
    axis->high = emit_clipped(t, i, axis->end);
}

static Operands emit_tile(Wavefront *t)
{
    Builder *b = t->copier.builder;
    Operands params = stencil_grids(&t->stencil, operands_of(t->stencil.loop->params));
    Operands inputs = stencil_grids(&t->stencil, t->trip.state), rings = {0};
    EACH (field, t->stencil.fields)
        PUSH(rings, emit_ring(t, field));
    Operand height = t->sweeps ? EMIT(SUB, t->axes[0].end, t->axes[0].start) : operand_size(1);
    OpenAxis rows = loop_open(b, "row", height, CONCAT(rings, t->trip.outputs));
    t->row = rows.index;
    t->rings = TAKE(rows.state, rings.count);
    EACH_INDEX (i, params) {
        Front front = front_open(t, operand_size(0), NULL);
        front_store(t, front, *stencil_ref(&t->stencil, params.at[i]), operand_size(0),
                    LIST(Operands, emit_index(b, inputs.at[i], front_indices(t))), (Operands){0});
    }
    emit_steps(t, stencil_numbers(&t->stencil, t->trip.state));
    Operands next = t->rings;
    EACH_INDEX (i, params)
        PUSH(next, emit_write_back(t, *stencil_ref(&t->stencil, params.at[i]),
                                   rows.state.at[rings.count + i]));
    return DROP(axis_close(b, rows, next), rings.count);
}

static Operands emit_tiles(Wavefront *t, Operands tiles)
{
    Builder *b = t->copier.builder;
    Tabulation map = tabulation_open(b, LIST(Operands, emit_product(b, tiles)));
    Operands tile = emit_unflatten(b, map.indices.at[0], tiles);
    EACH_INDEX (i, tiles)
        place_tile(t, i, tile.at[i], tiles.at[i]);
    Operands written = emit_tile(t);
    b->attributes |= ATTRIBUTE_SEQUENTIAL_INNER;
    written = tabulation_close(b, map, t->trip.outputs, written);
    b->attributes &= ~ATTRIBUTE_SEQUENTIAL_INNER;
    return written;
}

static bool has_small_grids(const Loop *loop)
{
    double bytes = 0;
    EACH (param, loop->params) {
        double own = prim_bytes(param->type.prim);
        EACH (size, param->type.shape)
            own *= (double)operand_interval(size).max;
        bytes += own;
    }
    return bytes <= current_target.cache_bytes;
}

/* Two axes serve best. With one, either rows are long enough to sweep, or it is mapped over. */
static const char *choose_axes(Wavefront *t, const Stm *stm)
{
    enum { SHORTEST_ROW = 16, MOST_STMS = 600 };
    Stencil *s = &t->stencil;
    if (has_small_grids(&stm->exp.loop))
        return "its grids fit the cache";
    const char *refusal = stencil_find(stm, 2, s);
    t->sweeps = s->extents.count > 0 &&
                (s->extents.at[1].var || s->extents.at[1].constant.integer >= SHORTEST_ROW);
    if (refusal || !t->sweeps)
        refusal = stencil_find(stm, 1, s);
    return refusal ?: stencil_unfit(s, MOST_STMS);
}

const char *emit_wavefronts(Builder *b, const Stm *loop, const char *name, Operands *results)
{
    (void)name;
    Wavefront *t = NEW(Wavefront, *copier_new(b));
    t->copier.statement = read_from_ring;
    const Stencil *s = &t->stencil;
    const char *refusal = choose_axes(t, loop);
    if (refusal)
        return refusal;
    WavefrontSizes sizes = emit_sizes(t);
    Stms outer = body_open(b);
    OpenAxis trips =
        loop_open(b, "trip", emit_ceiling(t, sizes.steps, sizes.depth), s->loop->initial);
    Operand first = EMIT(MUL, trips.index, sizes.depth);
    t->trip =
        trip_open(b, s, first, EMIT(MIN, EMIT(SUB, sizes.steps, first), sizes.depth), trips.state);
    Operands state =
        axis_close(b, trips, trip_close(&t->copier, s, t->trip, emit_tiles(t, sizes.tiles)));
    certify_from(b, 0, loop->certificates);
    const Body *tiled = body_close(b, outer, state);
    *results =
        emit_if(b, sizes.pays, tiled, NEW(Body, LIST(Stms, loop), operands_of(loop->pattern)));
    return NULL;
}
