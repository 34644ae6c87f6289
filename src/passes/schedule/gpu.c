/* The policy for GPUs: which kernels get which schedules, at what sizes. A kernel may get several,
 * and takes the first that suits its sizes when it runs. If none does, it has a thread for each
 * point. Tiles of rows are tried ahead of all the versions that extraction has made of a map. */
#include "ir/origin.h"
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "ir/target.h"
#include "passes/pass.h"
#include "passes/schedule/policy.h"

/* A kernel that is being planned for. */
typedef struct {
    const Lore *lore;
    const Stm *stm;
    LoopNest nest;
    StringMap *thresholds; /* how many have been named, by their stems */
    const Body *otherwise; /* what runs if the schedule does not suit the sizes */
} PlainKernel;

/* Gives null if the kernel is of another kind. */
typedef const Body *Strategy(const PlainKernel *k);

static Schedule *begin_schedule(const PlainKernel *k)
{
    Schedule *s = schedule_new(k->lore, k->stm);
    s->otherwise = k->otherwise;
    return s;
}

/* The extent is at least so many halves of the shortest side that is worth tiles. */
static void require_side(Schedule *s, Operand extent, int halves)
{
    Builder *b = &s->sizes;
    Operand least =
        emit_binary(b, SCALAR_MUL, emit_tunable(b, TUNABLE_TILE_SIDE), operand_size(halves));
    schedule_require(s, emit_binary(b, SCALAR_UDIV, least, operand_size(2)), extent);
}

/* As in "main.large_tiles_0": a choice that users and `autotune` can change. */
static void require_threshold(Schedule *s, const PlainKernel *k, const char *stem, Operand points)
{
    Operand enough =
        emit_numbered_threshold(&s->sizes, k->thresholds, THRESHOLD_POINTS, stem, points);
    s->suits = emit_binary(&s->sizes, SCALAR_AND, s->suits, enough);
}

/* Makes these the innermost maps, with their results written in place. Gives the others. */
static Strings arrange(Schedule *s, const PlainKernel *k, Strings inner)
{
    Strings present = schedule_names(s, k->nest.parallel, "b"), batch = {0};
    EACH (name, present) {
        bool is_inner = false;
        EACH (other, inner)
            is_inner = is_inner || string_equal(name, other);
        if (!is_inner)
            PUSH(batch, name);
    }
    if (present.count <= 2)
        schedule_add(s, step_pass_destinations(present.at[0]));
    schedule_reorder(s, present, CONCAT(batch, inner));
    return batch;
}

/* Blocks take squares of the two innermost maps. */
static void split_squares(Schedule *s, const char *i, const char *j, int side)
{
    schedule_add(s, step_split(i, "I", operand_size(side)));
    schedule_add(s, step_split(j, "J", operand_size(side)));
    schedule_add(s, step_interchange(i, "J"));
}

/* ---- Contractions ---- */

/* A panel is made in the order in which its source lies, so that a warp reads neighbours. */
static void stage_side(Schedule *s, const LoopNest *nest, Stms loads, const char *i, Strings panel)
{
    bool along_fold = loads_run_along(nest, loads, LAST(nest->folded));
    schedule_add(
        s, step_stage(i, panel, along_fold ? LIST(Strings, panel.at[1], panel.at[0]) : panel));
}

static int loads_bytes(Stms loads)
{
    int bytes = 0;
    EACH (load, loads)
        bytes += prim_bytes(load->pattern.at[0]->type.prim);
    return bytes;
}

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

/* A block takes a square of the result, and goes through the fold a slab at a time, with both sides
 * in shared memory. All the rows are one axis, as are the columns and the folds, so a convolution
 * is a matrix product whose operand is never stored. */
static const Body *tile_contraction(const PlainKernel *k, bool is_large)
{
    enum { SMALL = 64, LARGE = 128, PANEL_ELEMENTS = 1024, MOST_BYTES = 40, SHORT_TERM = 24 };
    const LoopNest *nest = &k->nest;
    Contraction c;
    if (!find_contraction(nest, &c))
        return NULL;
    int total_bytes = operands_bytes(nest->totals), side = is_large ? LARGE : SMALL;
    int panel_bytes = loads_bytes(CONCAT(c.row_loads, c.column_loads));
    if (is_large ? total_bytes > 4 || panel_bytes > 8 || body_size(nest->term) > SHORT_TERM
                 : total_bytes > 16 || panel_bytes > MOST_BYTES)
        return NULL;

    Schedule *s = begin_schedule(k);
    Operand shortest = schedule_extent(s, c.rows);
    shortest = emit_binary(&s->sizes, SCALAR_MIN, shortest, schedule_extent(s, c.columns));
    require_side(s, shortest, 2);
    if (is_large)
        require_large_tiles(s, k, shortest, side);
    const char *i = schedule_name(s, LAST(c.rows), "i"),
               *j = schedule_name(s, LAST(c.columns), "j");
    Strings rows = schedule_names(s, c.rows, "i"), columns = schedule_names(s, c.columns, "j");
    schedule_name(s, LAST(nest->folded), "k");
    const char *fold = schedule_coalesce(s, schedule_serialise(s, nest));
    Strings batch = arrange(s, k, CONCAT(rows, columns));
    schedule_coalesce(s, rows);
    schedule_coalesce(s, columns);
    split_squares(s, i, j, side);
    bool is_crowded = panel_bytes * PANEL_ELEMENTS >= current_target.shared_bytes;
    schedule_add(s,
                 step_split(fold, "K", operand_size(PANEL_ELEMENTS / side / (is_crowded ? 2 : 1))));
    schedule_hoist(s, LIST(Strings, i, j), "K");
    stage_side(s, nest, c.row_loads, i, LIST(Strings, fold, i));
    stage_side(s, nest, c.column_loads, i, LIST(Strings, fold, j));
    schedule_add(s, step_bind(CONCAT(batch, LIST(Strings, "I", "J")), 0));
    schedule_add(s, step_pipeline("K"));
    return schedule_follow(
        s, format("runs in tiles of a contraction, %d by %d for each block", side, side));
}

static const Body *tile_large_contraction(const PlainKernel *k)
{
    return tile_contraction(k, true);
}

static const Body *tile_small_contraction(const PlainKernel *k)
{
    return tile_contraction(k, false);
}

/* ---- Rows that go through contractions ---- */

/* A block takes some rows through all their work, and so their map sinks to the innermost level. */
typedef struct {
    Schedule *schedule;
    const Accesses *accesses;
    const Var *row;
    Vars outside;
    int width; /* of the longest row that it keeps */
    int element_bytes;
    Strings slabs, loops; /* that the block will have */
    bool has_long_row;
    Operand weight; /* how many points a row counts for, against the threshold */
} RowTiling;

/* Tiles pay once half the device has one. But the other versions launch kernels on each trip of a
 * loop, and store what is folded, so a loop or a very long fold pays with any number of rows. */
enum { ROW_WEIGHT = 16, LOOP_WEIGHT = 4096, COLUMNS_FOR_WEIGHT = 4096 };

/* A short row always fits in a tile. A longer one is folded in parts, or sets the tile's width. */
enum { SHORT_ROW = 96, WIDEST_ROW = 128 };

static void weigh_rows(RowTiling *t, Operand weight)
{
    t->weight = emit_binary(&t->schedule->sizes, SCALAR_MAX, t->weight, weight);
}

static const char *name_after(const char *axis)
{
    return format("%s_after", axis);
}

/* A side that the block has made is in shared memory already. */
static void contract_rows(RowTiling *t, const char *i, const char *j, const Stm *stm)
{
    enum { DEPTH_BYTES = 64 };
    Schedule *s = t->schedule;
    LoopNest nest = classify_nest(stm, (Vars){0});
    nest.accesses = t->accesses;
    const char *k = schedule_coalesce(s, schedule_serialise(s, &nest));
    const char *slab = format("K%s", k + 1);
    schedule_add(s, step_split(k, slab, operand_size(DEPTH_BYTES / t->element_bytes)));
    schedule_hoist(s, LIST(Strings, i, j), slab);
    Stms rows = loads_along(&nest, t->row);
    if (vars_find(t->outside, operand_origin(rows.at[0]->exp.index.array).var) >= 0)
        stage_side(s, &nest, rows, i, LIST(Strings, k, i));
    stage_side(s, &nest, loads_along(&nest, nest.parallel.at[0]), i, LIST(Strings, k, j));
    PUSH(t->slabs, slab);
}

/* The nest's work goes to a map over rows and columns, and its folds to a thread for each row. */
static void sink_into_nest(RowTiling *t, const char *i, Axis columns)
{
    enum { COLUMNS = 64 };
    Schedule *s = t->schedule;
    const char *j = schedule_name(s, columns.counter, "j");
    Operand length = columns.counter->limit;
    bool is_long = (uint64_t)operand_bound(length) > SHORT_ROW;
    if (is_long)
        require_side(s, length, 1);
    if (is_long && nest_mapped(columns.nest).count == 0) {
        PUSH(t->loops, format("J%s", j + 1));
        weigh_rows(t,
                   emit_binary(&s->sizes, SCALAR_UDIV, length, operand_size(COLUMNS_FOR_WEIGHT)));
        schedule_add(s, step_split_fold(j, LAST(t->loops), COLUMNS));
        schedule_hoist(s, LIST(Strings, i), LAST(t->loops));
    } else if (is_long) {
        schedule_require(s, length, operand_size(t->width));
        t->has_long_row = true;
    }
    if (!axis_is_map(columns))
        schedule_add(s, step_separate(j));
    schedule_add(s, step_distribute(i, j));
    if (nest_contracts_with(t->accesses, columns.stm, t->row))
        contract_rows(t, i, j, columns.stm);
}

/* `i` names the map that has the body. Other work stays in a thread for each row. */
static void sink_rows(RowTiling *t, const char *i, const Body *body)
{
    Axis axis;
    EACH (stm, body->stms) {
        if (!stm_is_axis(stm, &axis) ||
            operand_varies_with(t->accesses, axis.counter->limit, t->row))
            continue;
        if (axis.nest &&
            (nest_mapped(axis.nest).count > 0 || nest_contracts_with(t->accesses, stm, t->row))) {
            sink_into_nest(t, i, axis);
        } else if (!axis.nest && stm_contains(stm, stm_is_nest, NULL)) {
            PUSH(t->loops, schedule_name(t->schedule, axis.counter, "t"));
            schedule_hoist(t->schedule, LIST(Strings, i), LAST(t->loops));
            weigh_rows(t, operand_size(LOOP_WEIGHT));
            sink_rows(t, i, axis.body);
        } else {
            continue;
        }
        i = name_after(i);
    }
}

static bool has_wide_totals(const Stm *stm, void *unused)
{
    Axis fold;
    return stm_folds(stm, unused) && stm_is_axis(stm, &fold) &&
           !body_contains(fold.body, stm_folds, unused) &&
           operands_bytes(fold.nest ? nest_neutral(fold.nest) : fold.initial) > 4;
}

/* A block's largest array, its rows by a short one, leaves half of shared memory to the panels. */
static int rows_in_tile(const RowTiling *t)
{
    enum { BYTES_IN_THREAD = 64 };
    int rows = BYTES_IN_THREAD / t->element_bytes * current_target.block_threads / t->width;
    while (2 * rows * SHORT_ROW * t->element_bytes > current_target.shared_bytes)
        rows /= 2;
    return rows;
}

/* The last counter along which a tile can do without storing its contractions, or null. */
static Var *find_rows(const LoopNest *nest)
{
    Var *row = NULL;
    EACH (counter, nest->parallel) {
        RowWork work = classify_rows(nest->point, counter);
        row = work == ROWS_FOLDED || work == ROWS_IN_LOOP ? counter : row;
    }
    return row;
}

/* Attention is one of these, once it folds online. So is the nearest of many centres. */
static const Body *tile_rows(const PlainKernel *k, int width)
{
    Var *row = find_rows(&k->nest);
    if (!row)
        return NULL;
    Schedule *s = begin_schedule(k);
    const Accesses *accesses = body_accesses(k->nest.point, LIST(Vars, row));
    RowTiling t = {s, accesses, row, stm_free_vars(k->stm), width};
    t.weight = operand_size(ROW_WEIGHT);
    t.element_bytes = stm_contains(k->stm, has_wide_totals, NULL) ? 8 : 4;
    require_side(s, row->limit, 2);
    const char *i = schedule_name(s, row, "i");
    Strings batch = arrange(s, k, LIST(Strings, i));
    schedule_add(s, step_split(i, "I", operand_size(rows_in_tile(&t))));
    sink_rows(&t, i, k->nest.point);
    if (width == WIDEST_ROW && !t.has_long_row)
        return NULL;
    Operand rows = schedule_extent(s, k->nest.parallel);
    require_threshold(s, k, "row_tiles", emit_binary(&s->sizes, SCALAR_MUL, rows, t.weight));
    schedule_add(s, step_bind(CONCAT(batch, LIST(Strings, "I")), width));
    EACH (slab, t.slabs)
        schedule_add(s, step_pipeline(slab));
    EACH (loop, t.loops)
        schedule_add(s, step_reuse(loop));
    return schedule_follow(s, "runs in tiles of rows, whose contractions are never stored");
}

static const Body *tile_short_rows(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW / 2);
}

static const Body *tile_long_rows(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW);
}

/* ---- What every point reads ---- */

static Stms common_loads(const PlainKernel *k, const Body *body, Vars counters)
{
    Stms loads = {0};
    EACH (stm, body->stms) {
        bool suits = stm_is_load(stm) &&
                     !operand_varies_with_any(k->nest.accesses, operand_of(stm->pattern.at[0]),
                                              k->nest.parallel);
        EACH (counter, counters)
            suits = suits && load_stride(k->nest.accesses, stm, counter) != STRIDE_ZERO;
        if (suits)
            PUSH(loads, stm);
    }
    return loads;
}

/* A block takes a run of points. A CPU's caches need no such help. */
static const char *split_runs(Schedule *s, const PlainKernel *k)
{
    schedule_require(s, operand_size(1), emit_tunable(&s->sizes, TUNABLE_COALESCING));
    schedule_name(s, LAST(k->nest.parallel), "i");
    const char *i = schedule_coalesce(s, schedule_names(s, k->nest.parallel, "i"));
    schedule_add(s, step_split(i, "I", operand_size(current_target.block_threads)));
    return i;
}

static bool reads_own_element(const PlainKernel *k)
{
    EACH (stm, k->nest.parallel.count == 1 ? k->nest.point->stms : (Stms){0})
        if (stm_is_load(stm) &&
            load_stride(k->nest.accesses, stm, k->nest.parallel.at[0]) == STRIDE_UNIT)
            return true;
    return false;
}

/* All pairs: each thread fetches one element of a sequence, and then goes through them all. */
static const Body *tile_stream(const PlainKernel *k)
{
    enum { MOST_BYTES = 64, MOST_STMS = 300, SHORTEST = 64 };
    Axis fold;
    bool found = false;
    EACH (stm, k->nest.folded.count > 0 ? k->nest.point->stms : (Stms){0})
        found = found || (stm_is_axis(stm, &fold) && fold.counter == k->nest.folded.at[0]);
    int bytes = found ? loads_bytes(common_loads(k, fold.body, LIST(Vars, fold.counter))) : 0;
    if (bytes == 0 || bytes > MOST_BYTES || body_size(fold.body) > MOST_STMS ||
        (uint64_t)operand_bound(fold.counter->limit) < SHORTEST)
        return NULL;
    Schedule *s = begin_schedule(k);
    require_side(s, fold.counter->limit, 4);
    Strings along = LIST(Strings, schedule_name(s, fold.counter, "k"));
    schedule_add(s, step_serialise(along.at[0]));
    Strings points = LIST(Strings, split_runs(s, k));
    if (reads_own_element(k))
        schedule_add(s, step_stage(points.at[0], points, points));
    schedule_add(s, step_split(along.at[0], "K", operand_size(current_target.block_threads)));
    schedule_hoist(s, points, "K");
    schedule_add(s, step_stage(points.at[0], along, along));
    schedule_add(s, step_bind(LIST(Strings, "I"), 0));
    return schedule_follow(s, "has what every point reads go through shared memory");
}

/* As when points are compared with centres. A larger table would leave room for too few blocks. */
static const Body *tile_table(const PlainKernel *k)
{
    enum { MOST_BYTES = 16384 };
    Vars folded = k->nest.folded;
    int bytes = folded.count > 1 ? loads_bytes(common_loads(k, k->nest.term, folded)) : 0;
    if (bytes == 0)
        return NULL;
    Schedule *s = begin_schedule(k);
    require_side(s, schedule_extent(s, k->nest.parallel), 1);
    schedule_require(s, schedule_extent(s, folded), operand_size(MOST_BYTES / bytes));
    Strings table = schedule_names(s, folded, "k");
    schedule_add(s, step_stage(split_runs(s, k), table, table));
    schedule_add(s, step_bind(LIST(Strings, "I"), 0));
    return schedule_follow(s, "keeps a small array that every point reads in shared memory");
}

/* ---- Reading against the layout ---- */

static const Body *tile_transposition(const PlainKernel *k)
{
    const LoopNest *nest = &k->nest;
    Var *across = find_transposition(nest), *along = LAST(nest->parallel);
    if (!across)
        return NULL;
    int bytes = 0;
    EACH (load, nest->loads)
        if (load_stride(nest->accesses, load, across) == STRIDE_UNIT)
            bytes += loads_bytes(LIST(Stms, load));
    Schedule *s = begin_schedule(k);
    require_side(s, across->limit, 1);
    require_side(s, along->limit, 1);
    const char *i = schedule_name(s, across, "i"), *j = schedule_name(s, along, "j");
    Strings batch = arrange(s, k, LIST(Strings, i, j));
    split_squares(s, i, j, bytes <= 4 ? 64 : 32);
    schedule_add(s, step_stage(i, LIST(Strings, i, j), LIST(Strings, j, i)));
    schedule_add(s, step_bind(CONCAT(batch, LIST(Strings, "I", "J")), 0));
    return schedule_follow(s, "runs in squares, which are transposed in shared memory");
}

/* ---- The passes ---- */

typedef VEC(Strategy *) Strategies;

typedef struct {
    Copier copier;
    Strategies strategies;  /* the best first */
    bool outranks_versions; /* a schedule comes ahead of all the versions of its map */
    StringMap thresholds;
} GpuPolicy;

/* Of a map in several versions, the one with a thread for each point. Else the statement itself. */
static const Stm *general_version(const Stm *stm)
{
    if (stm->exp.kind != EXP_BRANCH || !(stm->attributes & ATTRIBUTE_SHORTCUT))
        return stm;
    const Body *last = LAST(stm->exp.branch.arms).body;
    return last->stms.count == 1 &&
                   operands_equal(last->results, operands_of(last->stms.at[0]->pattern))
               ? general_version(last->stms.at[0])
               : stm;
}

static void plan_stm(Copier *c, const Stm *stm)
{
    GpuPolicy *p = (GpuPolicy *)c;
    const Stm *kernel = p->outranks_versions ? general_version(stm) : stm;
    if (!exp_as_op(&kernel->exp, &op_segmap) || kernel->attributes & ATTRIBUTE_SCHEDULED ||
        kernel->pattern.count == 0)
        return copy_stm(c, stm);
    const Body *plain = NEW(Body, LIST(Stms, stm), operands_of(stm->pattern));
    PlainKernel k = {c->builder->lore, kernel, classify_nest(kernel, (Vars){0}), &p->thresholds,
                     plain};
    for (int i = p->strategies.count - 1; i >= 0; i--)
        k.otherwise = p->strategies.at[i](&k) ?: k.otherwise;
    if (k.otherwise == plain)
        copy_stm(c, stm);
    else
        copy_scheduled(c, stm, k.otherwise);
}

static const Program *plan_with(const Program *program, Strategies strategies,
                                bool outranks_versions)
{
    const Lore *lore = lore_with(&lore_kernels, &table_aliases);
    GpuPolicy p = {*copier_new(NEW(Builder, lore)), strategies, outranks_versions};
    p.copier.statement = plan_stm;
    if (!lore_carries(program->lore, &table_aliases))
        program = program_in_lore(program, lore);
    return copy_program(&p.copier, program);
}

static const Program *schedule_gpu(const Program *program)
{
    program = plan_with(program, LIST(Strategies, tile_short_rows, tile_long_rows), true);
    return plan_with(program, LIST(Strategies, tile_large_contraction, tile_small_contraction),
                     false);
}

/* These come after `lay-out`, whose copies they speed up, and whose rows they leave in place. */
static const Program *stage_reads(const Program *program)
{
    return plan_with(program, LIST(Strategies, tile_stream, tile_table, tile_transposition), false);
}

const Pass pass_schedule_gpu = {"schedule-gpu", "kernels", NULL, schedule_gpu};
const Pass pass_stage_reads = {"stage-reads", "kernels", NULL, stage_reads};
