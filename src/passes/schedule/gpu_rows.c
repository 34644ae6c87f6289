/* The GPU's policy for maps whose rows go through contractions, as those of attention do. */
#include "ir/origin.h"
#include "ir/target.h"
#include "passes/schedule/gpu_policy.h"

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
    bool wants_tensor_cores, has_tensor_cores;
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

/* A side that the block has made is in shared memory already. */
static void contract_rows(RowTiling *t, const char *i, const char *j, const Stm *stm)
{
    enum { DEPTH_BYTES = 64, OWN_DEPTH = 32 };
    Schedule *s = t->schedule;
    LoopNest nest = classify_nest(stm, (Vars){0});
    nest.accesses = t->accesses;
    Prim factors = t->wants_tensor_cores ? tensor_factors(&nest) : PRIM_UNIT;
    const char *k = schedule_coalesce(s, schedule_serialise(s, &nest));
    const char *slab = format("K%s", k + 1);
    int depth = DEPTH_BYTES / t->element_bytes;
    Stms rows = loads_along(&nest, t->row);
    bool is_own = vars_find(t->outside, operand_origin(rows.at[0]->exp.index.array).var) < 0;
    if (factors != PRIM_UNIT) {
        schedule_add(s, step_tensorise(k));
        t->has_tensor_cores = true;
        depth = is_own ? OWN_DEPTH : DEPTH_BYTES / prim_bytes(factors);
    }
    schedule_add(s, step_split(k, slab, operand_size(depth)));
    schedule_hoist(s, LIST(Strings, i, j), slab);
    if (!is_own)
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
static const Body *tile_rows(const PlainKernel *k, int width, bool on_tensor_cores)
{
    Var *row = find_rows(&k->nest);
    if (!row)
        return NULL;
    Schedule *s = begin_schedule(k);
    const Accesses *accesses = body_accesses(k->nest.point, LIST(Vars, row));
    RowTiling t = {s, accesses, row, stm_free_vars(k->stm), width};
    t.weight = operand_size(ROW_WEIGHT);
    t.wants_tensor_cores = on_tensor_cores;
    t.element_bytes = stm_contains(k->stm, has_wide_totals, NULL) ? 8 : 4;
    require_side(s, row->limit, 2);
    const char *i = schedule_name(s, row, "i");
    Strings batch = arrange(s, k, LIST(Strings, i));
    schedule_add(s, step_split(i, "I", operand_size(rows_in_tile(&t))));
    sink_rows(&t, i, k->nest.point);
    if ((width == WIDEST_ROW && !t.has_long_row) || on_tensor_cores != t.has_tensor_cores)
        return NULL;
    Operand rows = schedule_extent(s, k->nest.parallel);
    require_threshold(s, k, "row_tiles", emit_binary(&s->sizes, SCALAR_MUL, rows, t.weight));
    if (on_tensor_cores)
        require_tensor_cores(s, emit_binary(&s->sizes, SCALAR_MUL, rows, t.weight));
    schedule_add(s, step_bind(CONCAT(batch, LIST(Strings, "I")), width));
    EACH (slab, t.slabs)
        schedule_add(s, step_pipeline(slab));
    EACH (loop, t.loops)
        schedule_add(s, step_reuse(loop));
    return schedule_follow(s, "runs in tiles of rows, whose contractions are never stored");
}

const Body *tile_short_rows(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW / 2, false);
}

const Body *tile_long_rows(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW, false);
}

const Body *tile_short_products(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW / 2, true);
}

const Body *tile_long_products(const PlainKernel *k)
{
    return tile_rows(k, WIDEST_ROW, true);
}
