/* The policy for CPUs: which nests get which schedule, at what sizes. A nest that gets none is left
 * to the vectoriser. */
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "ir/vector.h"
#include "passes/pass.h"
#include "passes/schedule/policy.h"

/* The totals of this many rows, each some vectors long, take three quarters of the registers. */
enum { JAMMED_ROWS = 6 };

static int lanes_for(const LoopNest *nest)
{
    int room = current_target.vector_registers / 8 * current_target.vector_bytes;
    int lanes = MOST_LANES;
    while (lanes > 2 && lanes * operands_bytes(nest->totals) > room)
        lanes /= 2;
    return lanes;
}

/* No more than a width that is known needs. */
static int lanes_within(int lanes, Operand width)
{
    while (!width.var && lanes > 4 && lanes / 2 >= width.constant.integer)
        lanes /= 2;
    return lanes;
}

/* ---- Contractions ---- */

/* The size, up to about `most`, that cuts an extent into even tiles of whole groups. */
static Operand emit_even_size(Builder *b, const char *name, Operand extent, Operand most, int group)
{
    extent = emit_binary(b, SCALAR_MAX, extent, operand_size(1));
    Operand size = emit_tile_count(b, extent, emit_tile_count(b, extent, most));
    size = emit_tile_count(b, size, operand_size(group));
    size = emit_binary(b, SCALAR_MUL, size, operand_size(group));
    operand_suggest_name(size, name);
    return size;
}

/* How many steps of the outermost fold make a slab. */
static Operand emit_slab(Schedule *s, const LoopNest *nest)
{
    enum { SLAB_TERMS = 384 };
    Builder *b = &s->sizes;
    Operand inner = schedule_extent(s, DROP(nest->folded, 1));
    inner = emit_binary(b, SCALAR_MAX, inner, operand_size(1));
    Operand most = emit_tile_count(b, schedule_tile_size(s, "slab", SLAB_TERMS), inner);
    return emit_even_size(b, "slab", nest->folded.at[0]->limit, most, 1);
}

/* How many columns share one packing of the rows: fewer than that if threads would lack tiles. */
static Operand emit_tile_width(Schedule *s, const LoopNest *nest, Operand width, Operand height,
                               int lanes)
{
    enum { TILE_COLUMNS = 128, TILES_PER_THREAD = 2 };
    Builder *b = &s->sizes;
    Operand threads = emit_tunable(b, TUNABLE_RESIDENCY);
    Operand rows = emit_product(b, LIST(Operands, threads, operand_size(TILES_PER_THREAD), height));
    Operand share = emit_binary(b, SCALAR_UDIV, schedule_extent(s, nest->parallel), rows);
    share = emit_binary(b, SCALAR_UMIN, share, schedule_tile_size(s, "columns", TILE_COLUMNS));
    return emit_even_size(b, "columns", width,
                          emit_binary(b, SCALAR_MAX, share, operand_size(lanes)), lanes);
}

/* Slabs cut only the outermost fold, so the others must leave so many packed rows and columns a
 * size that each thread can afford. */
static void require_room(Schedule *s, const LoopNest *nest, Operand packed)
{
    enum { MOST_PACKED = 1 << 23 };
    Operand inner = schedule_extent(s, DROP(nest->folded, 1));
    if (nest->folded.count > 1)
        schedule_require(s, emit_binary(&s->sizes, SCALAR_MUL, inner, packed),
                         operand_size(MOST_PACKED));
}

/* Whether the term does more with what the loads give than to meet the other side with it. */
static bool is_worked_on(const LoopNest *nest, Stms loads, const Var *other_side)
{
    VarSet loaded = {0};
    EACH (load, loads)
        var_set_add_all(&loaded, load->pattern);
    EACH (stm, nest->term->stms)
        if (!operand_varies_with(nest->accesses, operand_of(stm->pattern.at[0]), other_side) &&
            (stm->exp.kind == EXP_BRANCH || stm->exp.kind == EXP_ASSERT ||
             var_set_has_any(&loaded, stm_free_vars(stm))))
            return true;
    return false;
}

/* As in BLIS: threads share out tiles of the result. For each slab of the fold, what the columns
 * read is packed into a panel, which then meets a few rows at a time in registers. Rows are packed
 * too, once for several panels, if they need work, or if each step of the fold would take them to
 * another cache line. */
static const Body *tile_contraction(const Lore *lore, const Stm *stm, const LoopNest *nest,
                                    Contraction c)
{
    enum { TILE_ROWS = 256, FEWEST_TERMS = 20 };
    if (c.columns.count > 1 && c.rows.count == 1)
        c = contraction_transposed(c);
    Var *column = LAST(c.columns);
    c.batch = CONCAT(c.batch, TAKE(c.columns, c.columns.count - 1));
    int lanes = lanes_within(lanes_for(nest), column->limit);
    bool is_across = c.rows.count == 1 && !loads_run_along(nest, c.row_loads, LAST(nest->folded)) &&
                     loads_run_along(nest, c.row_loads, c.rows.at[0]);
    bool packs_rows = is_across || is_worked_on(nest, c.row_loads, column);

    Schedule *s = schedule_new(lore, stm);
    Operand height = schedule_extent(s, c.rows);
    schedule_require(s, operand_size(JAMMED_ROWS - 2), height);
    schedule_require(s, operand_size(lanes / 4), column->limit);
    Operand filled = emit_binary(&s->sizes, SCALAR_MIN, column->limit, operand_size(lanes));
    schedule_require(s, operand_size((int64_t)FEWEST_TERMS * lanes),
                     emit_binary(&s->sizes, SCALAR_MUL, filled, schedule_extent(s, nest->folded)));
    Operand most_rows = schedule_tile_size(s, "rows", TILE_ROWS);
    height = emit_even_size(&s->sizes, "rows", height, most_rows, JAMMED_ROWS);

    const char *i = schedule_name(s, LAST(c.rows), "i"), *j = schedule_name(s, column, "j");
    Strings batch = schedule_names(s, c.batch, "b"), rows = schedule_names(s, c.rows, "i");
    Strings ks = schedule_serialise(s, nest), only_i = LIST(Strings, i), only_j = LIST(Strings, j);
    schedule_reorder(s, schedule_names(s, nest->parallel, "b"),
                     CONCAT(CONCAT(batch, rows), only_j));
    schedule_coalesce(s, rows);
    schedule_add(s, step_split(i, "I", height));
    if (packs_rows) {
        schedule_add(s, step_split(j, "J", emit_tile_width(s, nest, column->limit, height, lanes)));
        schedule_add(s, step_interchange(i, "J"));
    }
    const char *panel = packs_rows ? "P" : "J";
    schedule_add(s, step_split_padded(j, panel, lanes));
    schedule_add(s, step_interchange(i, panel));
    schedule_coalesce(s, CONCAT(batch, LIST(Strings, "I", "J")));
    schedule_add(s, step_split(ks.at[0], "K", emit_slab(s, nest)));
    schedule_hoist(s, packs_rows ? LIST(Strings, panel, i, j) : LIST(Strings, i, j), "K");

    bool by_columns = loads_run_along(nest, c.column_loads, LAST(nest->folded));
    schedule_add(
        s, step_stage(i, CONCAT(ks, only_j), by_columns ? CONCAT(only_j, ks) : CONCAT(ks, only_j)));
    Operand packed = operand_size(lanes);
    if (packs_rows) {
        Strings layout = is_across ? CONCAT(ks, only_i) : CONCAT(only_i, ks);
        schedule_add(s, step_stage(panel, layout, layout));
        packed =
            emit_binary(&s->sizes, SCALAR_MIN, schedule_extent(s, c.rows), operand_size(TILE_ROWS));
        packed = emit_binary(&s->sizes, SCALAR_ADD, packed, operand_size(lanes));
    }
    require_room(s, nest, packed);
    schedule_add(s, step_jam(i, JAMMED_ROWS));
    schedule_add(s, step_widen(j, lanes));
    return schedule_follow(
        s, "runs in tiles of a contraction, packed for the cache and held in registers");
}

/* ---- Rows that go through contractions ---- */

typedef struct {
    Schedule *schedule;
    Var *row;
    int lanes;       /* 0 until there is a contraction */
    Operand longest; /* of their folds, as far as that is known outside */
    VarSet outside;
} Layers;

/* A long epilogue gets a nest of its own, unless that would store what is only folded. */
static bool jam_contraction(Layers *layers, Axis axis)
{
    enum { SHORT_EPILOGUE = 16, LONG_EPILOGUE = 64 };
    LoopNest nest = classify_nest(axis.stm, LIST(Vars, layers->row));
    Stms across = loads_along(&nest, axis.counter);
    Operand width = axis.counter->limit;
    int epilogue = body_size(nest.point) - body_size(nest.term);
    bool stores = nest_mapped(axis.nest).count > 0;
    if (nest.parallel.count > 1 || !nest_contracts(&nest) || across.count == 0 ||
        across.count == nest.loads.count || (!width.var && width.constant.integer < JAMMED_ROWS) ||
        counters_reusing(&nest, across, LIST(Vars, layers->row)).count == 0 ||
        (!stores && epilogue > LONG_EPILOGUE))
        return false;
    Schedule *s = layers->schedule;
    const char *j = schedule_name(s, axis.counter, "j"), *k = schedule_serialise(s, &nest).at[0];
    if (stores && epilogue > SHORT_EPILOGUE)
        schedule_add(s, step_distribute(j, k));
    schedule_add(s, step_jam(j, JAMMED_ROWS));
    if (layers->lanes == 0 || lanes_for(&nest) < layers->lanes)
        layers->lanes = lanes_for(&nest);
    Operands known = {0};
    EACH (limit, space_shape(nest.folded))
        if (limit.var && var_set_has(&layers->outside, limit.var))
            PUSH(known, limit);
        else if (operand_bound(limit) >= 0)
            PUSH(known, operand_size(operand_bound(limit)));
    Operand length = emit_product(&s->sizes, known);
    layers->longest = emit_binary(&s->sizes, SCALAR_MAX, layers->longest, length);
    return true;
}

static bool has_own_tiles(const Stm *stm, void *unused)
{
    Axis axis;
    (void)unused;
    if (!stm_is_axis(stm, &axis) || !axis.nest)
        return false;
    LoopNest nest = classify_nest(stm, (Vars){0});
    return find_contraction(&nest, &(Contraction){0});
}

static void jam_contractions(Layers *layers, const Accesses *accesses, const Body *body)
{
    Axis axis;
    EACH (stm, body->stms)
        if (stm_is_axis(stm, &axis) &&
            !operand_varies_with(accesses, axis.counter->limit, layers->row) &&
            !(axis.nest && jam_contraction(layers, axis)) &&
            !(axis.nest && stm_contains(stm, has_own_tiles, NULL)))
            jam_contractions(layers, accesses, axis.body);
}

/* Each lane takes a row through all its layers, so nothing between them leaves the cache. The
 * other sides of the contractions are read where they lie, a number at a time. */
static const Body *tile_layers(const Lore *lore, const Stm *stm)
{
    Axis rows;
    if (!stm_is_axis(stm, &rows) || rows.state.count > 0)
        return NULL;
    Layers layers = {schedule_new(lore, stm), rows.counter, .longest = operand_size(0)};
    var_set_add_all(&layers.outside, stm_free_vars(stm));
    Schedule *s = layers.schedule;
    const char *i = schedule_name(s, rows.counter, "i");
    jam_contractions(&layers, body_accesses(rows.body, rows.nest->space), rows.body);
    if (layers.lanes == 0)
        return NULL;
    int lanes = lanes_within(layers.lanes, rows.counter->limit);
    schedule_require(s, operand_size(lanes / 2), rows.counter->limit);
    schedule_require(s, operand_size(2 * (int64_t)JAMMED_ROWS), layers.longest);
    schedule_add(s, step_widen(i, lanes));
    return schedule_follow(s, "has a row in each lane, and holds its contractions in registers");
}

/* ---- Reading against the layout ---- */

/* A load inside a branch cannot be staged. Lanes across the rows then serve better. */
static bool guards_load_along(const LoopNest *nest, const Var *across)
{
    EACH (stm, nest->point->stms)
        EACH (arm, exp_bodies(&stm->exp))
            if (loads_run_along(nest, body_loads(arm), across))
                return true;
    return false;
}

static const Body *tile_transposition(const Lore *lore, const Stm *stm, const LoopNest *nest,
                                      Var *across)
{
    enum { SQUARE = 64, SHORTEST = 16 };
    if (guards_load_along(nest, across))
        return NULL;
    Schedule *s = schedule_new(lore, stm);
    schedule_require(s, operand_size(SHORTEST), across->limit);
    schedule_require(s, operand_size(SHORTEST), LAST(nest->parallel)->limit);
    const char *i = schedule_name(s, across, "i"), *j = schedule_name(s, LAST(nest->parallel), "j");
    Strings all = schedule_names(s, nest->parallel, "b"), batch = {0};
    EACH (name, all)
        if (name != i && name != j)
            PUSH(batch, name);
    schedule_reorder(s, all, CONCAT(batch, LIST(Strings, i, j)));
    Operand side = schedule_tile_size(s, "square", SQUARE);
    Operand width = emit_binary(&s->sizes, SCALAR_MUL, side, operand_size(2));
    operand_suggest_name(width, "width");
    schedule_add(s, step_split(i, "I", side));
    schedule_add(s, step_split(j, "J", width));
    schedule_add(s, step_interchange(i, "J"));
    schedule_coalesce(s, CONCAT(batch, LIST(Strings, "I", "J")));
    schedule_add(s, step_stage(i, LIST(Strings, i, j), LIST(Strings, j, i)));
    return schedule_follow(s, "runs in squares, which are transposed in the cache");
}

/* ---- The pass ---- */

static const Body *scheduled(const Lore *lore, const Stm *stm)
{
    LoopNest nest = classify_nest(stm, (Vars){0});
    Contraction contraction;
    if (find_contraction(&nest, &contraction))
        return tile_contraction(lore, stm, &nest, contraction);
    Var *across = find_transposition(&nest);
    return across ? tile_transposition(lore, stm, &nest, across) : tile_layers(lore, stm);
}

static void schedule_stm(Copier *c, const Stm *stm)
{
    Axis axis;
    bool holds_axes = false;
    if (stm_is_axis(stm, &axis) && axis.nest)
        EACH (inner, axis.body->stms)
            holds_axes = holds_axes || stm_is_axis(inner, &(Axis){0});
    const Body *replacement = holds_axes ? scheduled(c->builder->lore, stm) : NULL;
    if (replacement)
        copy_scheduled(c, stm, replacement);
    else
        copy_stm(c, stm);
}

static const Program *schedule_cpu(const Program *program)
{
    if (!program_contains(program, stm_is_nest, NULL))
        return program;
    const Lore *lore = lore_with(&lore_kernels, &table_aliases);
    Copier *copier = copier_new(NEW(Builder, lore));
    copier->statement = schedule_stm;
    if (!lore_carries(program->lore, &table_aliases))
        program = program_in_lore(program, lore);
    return program_with_tile_sizes_placed(copy_program(copier, program));
}

const Pass pass_schedule_cpu = {"schedule-cpu", "kernels", NULL, schedule_cpu};
