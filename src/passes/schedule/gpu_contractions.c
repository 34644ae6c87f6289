/* The GPU's policy for contractions. A block takes a square of the result, and goes through the
 * fold a slab at a time, with both sides in shared memory. All the rows are one axis, as are the
 * columns and the folds, so a convolution is a matrix product whose operand is never stored. */
#include "ir/target.h"
#include "passes/schedule/gpu_policy.h"

enum { SMALL = 64, LARGE = 128 };

typedef struct {
    int side;
    Prim factors;  /* for tensor cores, or unit */
    bool is_split; /* along the sum */
} SquareKind;

/* ---- When each suits ---- */

/* Large tiles need fewer loads for their work, but must be mostly full, and fill the device. Their
 * weight is that of two blocks' threads each, or else the least that a user can ask for. */
static void require_large_tiles(Schedule *s, const PlainKernel *k, Operand shortest, int side)
{
    Builder *b = &s->sizes;
    Operand points = schedule_extent(s, k->nest.parallel), one = operand_size(1);
    Operand weight = emit_binary(b, SCALAR_UDIV, points,
                                 operand_size(side * side / (2 * current_target.block_threads)));
    Operand small_side =
        emit_binary(b, SCALAR_MUL, emit_tunable(b, TUNABLE_TILE_SIDE), operand_size(2));
    weight = emit_select(b, emit_binary(b, SCALAR_LT, small_side, shortest), weight, one);
    require_threshold(s, k, "large_tiles", weight);
}

/* A result of few tiles leaves most of the device idle, unless parts of the sum get blocks of their
 * own. Gives how long a part is along the outermost fold: whole slabs, if there is no other. */
static Operand require_parts(Schedule *s, const PlainKernel *k, int slab)
{
    enum { BLOCKS = 512, FEWEST_PARTS = 4, LEAST_DEPTH = 256 };
    Builder *b = &s->sizes;
    Operand points = schedule_extent(s, k->nest.parallel),
            depth = schedule_extent(s, k->nest.folded);
    Operand tiles = emit_tile_count(b, points, operand_size(SMALL * SMALL));
    Operand parts = emit_binary(b, SCALAR_UDIV, operand_size(BLOCKS),
                                emit_binary(b, SCALAR_MAX, tiles, operand_size(1)));
    parts = emit_binary(b, SCALAR_MIN, parts,
                        emit_binary(b, SCALAR_UDIV, depth, operand_size(LEAST_DEPTH)));
    Operand pays = emit_binary(b, SCALAR_LE, operand_size(FEWEST_PARTS), parts);
    require_threshold(
        s, k, "split_sum",
        emit_select(b, pays, emit_binary(b, SCALAR_MUL, points, depth), operand_size(1)));

    Operand unit = operand_size(k->nest.folded.count > 1 ? 1 : slab);
    Operand units = emit_tile_count(b, schedule_extent(s, TAKE(k->nest.folded, 1)), unit);
    schedule_require(s, operand_size(2), units);
    units =
        emit_tile_count(b, units, emit_binary(b, SCALAR_MAX, parts, operand_size(FEWEST_PARTS)));
    return emit_binary(b, SCALAR_MUL, emit_binary(b, SCALAR_MAX, units, operand_size(1)), unit);
}

static bool fits_registers(const LoopNest *nest, int side, int panel_bytes)
{
    enum { MOST_BYTES = 40, SHORT_TERM = 24 };
    int total_bytes = operands_bytes(nest->totals);
    return side == LARGE
               ? total_bytes <= 4 && panel_bytes <= 8 && body_size(nest->term) <= SHORT_TERM
               : total_bytes <= 16 && panel_bytes <= MOST_BYTES;
}

/* ---- The schedule ---- */

/* Panels that pass through no registers can be deeper. */
static int slab_depth(SquareKind kind, int panel_bytes)
{
    enum { PANEL_ELEMENTS = 1024, FILLED_DEPTH = 16, TENSOR_BYTES = 128 };
    if (kind.factors != PRIM_UNIT)
        return TENSOR_BYTES / prim_bytes(kind.factors);
    if (panel_bytes * PANEL_ELEMENTS >= current_target.shared_bytes)
        return PANEL_ELEMENTS / kind.side / 2;
    return target_can(CAN_COPY_ASYNC) ? FILLED_DEPTH : PANEL_ELEMENTS / kind.side;
}

/* The folds become a loop over slabs, "K", around one over a slab, whose name this gives. In large
 * tiles, and split ones for tensor cores, no slab leaves the innermost fold, if that is long
 * enough, and so each is read in runs. */
static const char *split_slabs(Schedule *s, const LoopNest *nest, SquareKind kind, int depth)
{
    Strings folds = schedule_serialise(s, nest);
    Operand length = LAST(nest->folded)->limit;
    bool wants_runs = kind.side == LARGE || (kind.is_split && kind.factors != PRIM_UNIT);
    bool stays = wants_runs && folds.count > 1 && target_can(CAN_COPY_ASYNC) &&
                 (length.var || 2 * length.constant.integer >= depth);
    if (kind.factors != PRIM_UNIT)
        schedule_add(s, step_tensorise(folds.at[0]));
    if (stays)
        schedule_require(s, operand_size(depth / 2), length);
    else
        schedule_coalesce(s, folds);
    schedule_add(s, step_split(LAST(folds), "K", operand_size(depth)));
    if (stays)
        schedule_coalesce(s, CONCAT(TAKE(folds, folds.count - 1), LIST(Strings, "K")));
    return LAST(folds);
}

/* The parts, "P", are summed by a kernel with a thread for each point. */
static void split_sum(Schedule *s, const PlainKernel *k, int slab)
{
    Strings maps = schedule_names(s, k->nest.parallel, "b"), after = {0};
    const char *fold = schedule_name(s, k->nest.folded.at[0], "k");
    schedule_add(s, step_factor(maps.at[0], fold, "P", require_parts(s, k, slab)));
    EACH (map, maps)
        PUSH(after, name_after(map));
    schedule_add(s, step_pass_destinations(after.at[0]));
    schedule_coalesce(s, after);
    schedule_add(s, step_pass_destinations("P"));
}

static const Body *tile_contraction(const PlainKernel *k, SquareKind kind)
{
    const LoopNest *nest = &k->nest;
    Contraction c;
    if (!find_contraction(nest, &c))
        return NULL;
    int panel_bytes = loads_bytes(CONCAT(c.row_loads, c.column_loads));
    if (!fits_registers(nest, kind.side, panel_bytes))
        return NULL;

    Schedule *s = begin_schedule(k);
    Operand shortest = schedule_extent(s, c.rows);
    shortest = emit_binary(&s->sizes, SCALAR_MIN, shortest, schedule_extent(s, c.columns));
    require_side(s, shortest, 2);
    if (kind.side == LARGE)
        require_large_tiles(s, k, shortest, kind.side);
    if (kind.factors != PRIM_UNIT)
        require_tensor_cores(s, schedule_extent(s, CONCAT(nest->parallel, nest->folded)));
    const char *i = schedule_name(s, LAST(c.rows), "i"),
               *j = schedule_name(s, LAST(c.columns), "j");
    Strings rows = schedule_names(s, c.rows, "i"), columns = schedule_names(s, c.columns, "j");
    schedule_name(s, LAST(nest->folded), "k");
    int depth = slab_depth(kind, panel_bytes);
    if (kind.is_split)
        split_sum(s, k, depth);
    const char *fold = split_slabs(s, nest, kind, depth);
    Strings blocks = CONCAT(kind.is_split ? LIST(Strings, "P") : (Strings){0},
                            arrange(s, k, CONCAT(rows, columns)));
    schedule_coalesce(s, rows);
    schedule_coalesce(s, columns);
    split_squares(s, i, j, kind.side);
    schedule_hoist(s, LIST(Strings, i, j), "K");
    stage_side(s, nest, c.row_loads, i, LIST(Strings, fold, i));
    stage_side(s, nest, c.column_loads, i, LIST(Strings, fold, j));
    schedule_add(s, step_bind(CONCAT(blocks, LIST(Strings, "I", "J")), 0));
    schedule_add(s, step_pipeline("K"));
    return schedule_follow(s, format("runs in tiles of a contraction, %d by %d for each block%s%s",
                                     kind.side, kind.side,
                                     kind.is_split ? " and each part of the sum" : "",
                                     kind.factors != PRIM_UNIT ? ", on tensor cores" : ""));
}

/* ---- The strategies ---- */

const Body *tile_split_contraction(const PlainKernel *k)
{
    enum { LONG_SUM = 1024 };
    int64_t depth = 1;
    EACH (limit, space_shape(k->nest.folded))
        depth = limit.var || depth >= LONG_SUM ? LONG_SUM : depth * limit.constant.integer;
    if (depth < LONG_SUM || !k->nest.reduces)
        return NULL;
    return tile_contraction(k, (SquareKind){SMALL, tensor_factors(&k->nest), true});
}

/* Tensor cores take the place of other large tiles. The small ones remain, for a device without. */
const Body *tile_large_contraction(const PlainKernel *k)
{
    return tile_contraction(k, (SquareKind){LARGE, tensor_factors(&k->nest)});
}

const Body *tile_small_product(const PlainKernel *k)
{
    Prim factors = tensor_factors(&k->nest);
    return factors == PRIM_UNIT ? NULL : tile_contraction(k, (SquareKind){SMALL, factors});
}

const Body *tile_small_contraction(const PlainKernel *k)
{
    return tile_contraction(k, (SquareKind){SMALL});
}
