/* Builds one kernel of a distributed map. Its space is the counters of all the maps around. It
 * begins by getting each free variable that varies among them, as that variable's recipe says:
 *
 *     row: repeat `a[i]`            segmap i < n, j < m {
 *     s: stored in ss           =>      let row = a[i]
 *     map j < m { row[j] / s }          let s = ss[i]
 *                                       row[j] / s }
 */
#include "passes/kernels/level.h"

#include "ir/origin.h"
#include "ir/query.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/rules.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_TURNS, "make-turns-version");

Level level_enter(Level *level, Var *counter)
{
    const Ragged *ragged = operand_varies(level->varying, counter->limit)
                               ? level_ragged(level, counter->limit)
                               : level->ragged;
    Level inner = *level;
    inner.space = CONCAT(level->space, LIST(Vars, counter));
    inner.ragged = ragged;
    return inner;
}

Operands level_shape(Level level)
{
    Vars regular = DROP(level.space, level.ragged ? level.ragged->depth : 0);
    Operands shape = copy_operands(&level.extractor->copier, space_shape(regular));
    return level.ragged ? CONCAT(LIST(Operands, level.ragged->total), shape) : shape;
}

const Recipe *level_recipe(Level level, Operand operand)
{
    return operand.var ? id_map_get(level.recipes, operand.var->id) : NULL;
}

void level_record(Level level, const Var *var, Recipe recipe)
{
    id_map_put(level.recipes, var->id, duplicate(&recipe, sizeof recipe));
}

static Cell *cell_of(Level level, Operand operand)
{
    const Recipe *recipe = level_recipe(level, operand);
    return recipe ? recipe->cell : NULL;
}

static Cells cells_among(Level level, Vars vars)
{
    Cells cells = {0};
    EACH (used, operands_of(vars))
        if (cell_of(level, used))
            PUSH(cells, cell_of(level, used));
    return cells;
}

Cells level_cells(Level level, const Stm *stm)
{
    return cells_among(level, stm_free_vars(stm));
}

/* Where an accumulator cannot be traced, as through a call, they are taken to keep their order. */
void level_follow_accumulators(Level level, const Stm *stm)
{
    int seen = 0;
    EACH (var, stm->pattern) {
        if (var->type.kind != KIND_ACCUMULATOR)
            continue;
        Operand earlier = operand_predecessor(operand_of(var));
        Cells cells = earlier.var == var ? level_cells(level, stm) : (Cells){0};
        Cell *cell = seen < cells.count ? cells.at[seen] : cell_of(level, earlier);
        if (cell)
            level_record(level, var, (Recipe){.cell = cell});
        seen++;
    }
}

Operands level_host_guards(Level level)
{
    Operands guards = {0};
    EACH (guard, level.guards)
        if (!operand_varies(level.varying, guard))
            PUSH(guards, copy_operand(&level.extractor->copier, guard));
    return guards;
}

/* ---- A kernel under construction ---- */

typedef struct {
    Level level;
    Copier *copier;
    Nest nest;
    Cells cells;
    VarSet consumed;  /* a kernel consumes nothing from outside, so it works on copies of these */
    VarSet present;   /* in the open body */
    Vars shadowed;    /* invariant variables that stand for such a copy, */
    Operands outside; /* and what they are on the host */
    Stms outer;
    bool by_blocks;
} OpenKernel;

static void need_all(OpenKernel *k, Vars vars);

/* The running point's indices into an array over the outer `depth` maps. */
static Operands emit_point(OpenKernel *k, int depth)
{
    Builder *b = k->copier->builder;
    Operands point = operands_of(k->nest.space);
    const Ragged *ragged = k->level.ragged;
    for (; ragged && depth < ragged->depth; ragged = ragged->outer)
        point = emit_unflatten(b, emit_index(b, ragged->owners, TAKE(point, 1)),
                               operand_shape(ragged->offsets));
    return TAKE(point, ragged ? 1 + depth - ragged->depth : depth);
}

static Operand emit_counter(OpenKernel *k, int position)
{
    Builder *b = k->copier->builder;
    Operand index = LAST(emit_point(k, position + 1));
    for (const Ragged *ragged = k->level.ragged; ragged; ragged = ragged->outer)
        if (ragged->depth == position + 1)
            return emit_binary(b, SCALAR_SUB, index,
                               emit_index(b, ragged->offsets, emit_point(k, position)));
    return index;
}

/* Where the running point's part lies in an array over the outer `depth` maps. */
static Slice emit_slice(OpenKernel *k, const Var *var, Operand whole, int depth,
                        const Ragged *ragged)
{
    Operands point = emit_point(k, depth);
    if (!ragged)
        return slice_at(operand_shape(whole), point);
    need_all(k, var_mentions(var));
    Slice row = slice_at(operand_shape(whole), (Operands){0});
    row.at[0] = subscript_range(emit_index(k->copier->builder, ragged->offsets, point),
                                copy_operand(k->copier, var->type.shape.at[0]), operand_size(1));
    return row;
}

/* The running point's part of an array or accumulator, as a value for the variable. */
static Operand emit_part(OpenKernel *k, const Var *var, Operand whole, int depth,
                         const Ragged *ragged)
{
    if (!ragged)
        return emit_index(k->copier->builder, whole, emit_point(k, depth));
    Index row = {whole, emit_slice(k, var, whole, depth, ragged)};
    return emit_value(k->copier->builder, (Exp){EXP_INDEX, .index = row});
}

/* A nest may give back part of an accumulator, but a loop must give back all of it. So there a
 * point accumulates into a copy of its part, and then writes that back. */
static Operand emit_loan(OpenKernel *k, const Var *var, Cell *cell)
{
    Builder *b = k->copier->builder;
    Operand array = emit_value(b, (Exp){EXP_CLOSE, .close = {cell->whole}});
    cell->loan = NEW(Index, array, emit_slice(k, var, array, cell->depth, cell->ragged));
    Operand part = emit_copy(b, emit_value(b, (Exp){EXP_INDEX, .index = *cell->loan}));
    return emit_value(b, (Exp){EXP_OPEN, .open = {part}});
}

static Operand emit_successor(Builder *b, const Cell *cell)
{
    if (!cell->loan)
        return cell->inside;
    Operand part = emit_value(b, (Exp){EXP_CLOSE, .close = {cell->inside}});
    part = emit_coerce(b, part, slice_shape(cell->loan->slice));
    Update update = {cell->loan->array, cell->loan->slice, part};
    return emit_value(
        b, (Exp){EXP_OPEN, .open = {emit_value(b, (Exp){EXP_UPDATE, .update = update})}});
}

static void need(OpenKernel *k, Var *var)
{
    if (!var || !var_set_add(&k->present, var))
        return;
    Copier *c = k->copier;
    const Recipe *recipe = level_recipe(k->level, operand_of(var));
    if (!recipe) {
        if (var_set_has(&k->consumed, var)) {
            PUSH(k->shadowed, var);
            PUSH(k->outside, copy_operand(c, operand_of(var)));
        }
    } else if (recipe->stm) {
        need_all(k, stm_free_vars(recipe->stm));
        copy_stms(c, LIST(Stms, recipe->stm));
    } else if (recipe->cell) {
        Cell *cell = recipe->cell;
        cell->loan = NULL;
        cell->inside = cell->depth > 0 && !k->level.extractor->in_thread
                           ? emit_loan(k, var, cell)
                           : emit_part(k, var, cell->whole, cell->depth, cell->ragged);
        copier_map(c, var,
                   emit_coerce(c->builder, cell->inside, copy_operands(c, var->type.shape)));
        PUSH(k->cells, cell);
    } else {
        copier_map(c, var, emit_part(k, var, recipe->array, recipe->depth, recipe->ragged));
    }
    if (var_set_has(&k->consumed, var))
        copier_map(c, var, emit_copy(c->builder, copy_operand(c, operand_of(var))));
}

static void need_all(OpenKernel *k, Vars vars)
{
    EACH (var, vars)
        need(k, var);
}

/* Whatever a point does depends on its last counter, which so carries the varying guards. */
static void open_body(OpenKernel *k)
{
    Copier *c = k->copier;
    k->present = (VarSet){0};
    k->outer = body_open(c->builder);
    EACH_INDEX (i, k->level.space)
        copier_map(c, k->level.space.at[i], emit_counter(k, i));
    Operands guards = {0};
    EACH (guard, k->level.guards) {
        if (operand_varies(k->level.varying, guard)) {
            need(k, guard.var);
            PUSH(guards, copy_operand(c, guard));
        }
    }
    Operands last = copy_operands(c, operands_of(TAKE_LAST(k->level.space, 1)));
    copier_map_all(c, TAKE_LAST(k->level.space, 1), emit_given(c->builder, guards, last));
}

static OpenKernel *kernel_open(Level level, bool in_thread)
{
    OpenKernel *k = NEW(OpenKernel, level, &level.extractor->copier);
    Operands shape = level_shape(level);
    EACH_INDEX (i, shape)
        PUSH(k->nest.space,
             var_counter(TAKE_LAST(level.space, shape.count).at[i]->name, shape.at[i]));
    level.extractor->in_thread = in_thread;
    open_body(k);
    return k;
}

static Operands kernel_run(OpenKernel *k, Stms stms, Operands results)
{
    EACH (stm, stms)
        var_set_add_all(&k->consumed, stm_consumed(stm));
    EACH (stm, stms) {
        need_all(k, stm_free_vars(stm));
        copy_stms(k->copier, LIST(Stms, stm));
        var_set_add_all(&k->present, stm->pattern);
        level_follow_accumulators(k->level, stm);
        EACH (result, operands_of(stm->pattern))
            if (cell_of(k->level, result))
                cell_of(k->level, result)->inside = copy_operand(k->copier, result);
    }
    Operands values = {0};
    EACH (result, results) {
        need(k, result.var);
        if (operand_type(result).kind != KIND_ACCUMULATOR)
            PUSH(values, copy_operand(k->copier, result));
    }
    return values;
}

/* Closes the last body, whose first `fed` values come before the successors. */
static const Body *close_body(OpenKernel *k, Operands values, int fed)
{
    Operands results = TAKE(values, fed);
    EACH (cell, k->cells) {
        PUSH(k->nest.accumulators, cell->whole);
        PUSH(results, emit_successor(k->copier->builder, cell));
    }
    return body_close(k->copier->builder, k->outer, CONCAT(results, DROP(values, fed)));
}

static Operands kernel_emit(OpenKernel *k)
{
    Builder *b = k->copier->builder;
    Operands guards = level_host_guards(k->level);
    Operands results =
        k->level.extractor->in_thread
            ? emit_certified(b, guards,
                             k->by_blocks ? exp_op(&op_segblock, &k->nest) : exp_kernel(k->nest))
            : emit_given(b, guards, emit_nest_as_loop(b, &k->nest));
    k->level.extractor->in_thread = false;
    copier_map_all(k->copier, k->shadowed, k->outside);
    int first = nest_layout(&k->nest).accumulators;
    EACH_INDEX (i, k->cells)
        k->cells.at[i]->whole = results.at[first + i];
    return CONCAT(TAKE(results, first), DROP(results, first + k->cells.count));
}

/* ---- Kinds of kernel ---- */

/* To consume a row, a kernel must copy it. */
static bool consumes_ragged(Level level, Stms stms)
{
    EACH (stm, stms)
        EACH (consumed, operands_of(stm_consumed(stm)))
            if (level_recipe(level, consumed) && level_recipe(level, consumed)->ragged)
                return true;
    return false;
}

static Operands emit_points(Level level, Stms stms, Operands values, bool in_thread)
{
    OpenKernel *k = kernel_open(level, in_thread);
    k->nest.body = close_body(k, kernel_run(k, stms, values), 0);
    return kernel_emit(k);
}

/* Nothing shows how wide the nests inside a point are, and each may be enough for the device. So a
 * handful of points take turns at it, and only more get a thread each. */
static Operands emit_threads_or_turns(Level level, Stms stms, Operands values)
{
    enum { THREADS_WORTH_A_TURN = 1024 };
    Builder *b = level.extractor->copier.builder;
    remark(b->location, "kernel",
           "the sizes choose among: a thread for each point, a few points in turn");
    Operands work = CONCAT(level_shape(level), LIST(Operands, operand_size(THREADS_WORTH_A_TURN)));
    Operand many = level_threshold(level, THRESHOLD_POINTS, "heap", level_next_version(level),
                                   emit_product(b, work));
    Cells cells = cells_among(level, body_free_vars(&(Body){stms, values}));
    HostBranch branch = host_branch_open(level, cells);
    host_branch_add_arm(&branch, operand_bool(true).constant,
                        emit_points(level, stms, values, true));
    host_branch_add_arm(&branch, (Scalar){0}, emit_points(level, stms, values, false));
    return host_branch_close(&branch, many, true);
}

static Operands emit_map(Level level, Stms stms, Operands values)
{
    ThreadNeed need = stms_need(level.extractor, level.varying, stms);
    if (need == NEEDS_HOST)
        warn(level.extractor->copier.builder->location,
             "this runs as a loop on the host, as it recurses or traces");
    else if (need == NEEDS_HEAP || consumes_ragged(level, stms))
        EACH (stm, stms)
            if (stm_is_parallel(stm) && rule_try(RULE_TURNS, stm))
                return emit_threads_or_turns(level, stms, values);
    return emit_points(level, stms, values, need != NEEDS_HOST);
}

/* Copies an array with a thread for each element. */
static Operand emit_spread(Level level, Operand array)
{
    Vars inner = {0};
    EACH (extent, operand_shape(array))
        PUSH(inner, var_counter("i", extent));
    Builder source = {level.extractor->source,
                      .location = level.extractor->copier.builder->location};
    Operand element = emit_index(&source, array, operands_of(inner));
    EACH (counter, inner)
        level = level_enter(&level, counter);
    return emit_map(level, source.stms, LIST(Operands, element)).at[0];
}

Operands level_store(Level level, Stms stms, Operands values, bool fresh)
{
    Operands arrays = {0}, wanted = {0};
    Ints missing = {0};
    VarSet taken = {0};
    EACH (value, values) {
        if (operand_type(value).kind == KIND_ACCUMULATOR)
            continue;
        const Recipe *recipe = level_recipe(level, value);
        if (recipe && recipe->array.var && recipe->depth == level.space.count &&
            (!fresh || (recipe->fresh && var_set_add(&taken, value.var)))) {
            PUSH(arrays, recipe->array);
        } else if (operand_is_array(value) && stms.count == 0) {
            PUSH(arrays, emit_spread(level, value));
        } else {
            PUSH(missing, arrays.count);
            PUSH(arrays, value);
            PUSH(wanted, value);
        }
    }
    if (stms.count > 0 || wanted.count > 0) {
        Operands made = emit_map(level, stms, wanted);
        EACH_INDEX (i, missing)
            arrays.at[missing.at[i]] = made.at[i];
    }
    return arrays;
}

Operands level_emit_block(Level level, const Nest *map)
{
    OpenKernel *k = kernel_open(level, true);
    k->by_blocks = true;
    k->nest.body = close_body(k, kernel_run(k, map->body->stms, map->body->results), 0);
    return kernel_emit(k);
}

Operands level_emit_nest(Level level, const Nest *nest)
{
    Extractor *x = level.extractor;
    Copier *c = &x->copier;
    Level segments = level;
    segments.space.count--;
    VEC(Operands) destinations = {0};
    EACH (fold, nest_is_histogram(nest) ? nest->folds : (Folds){0})
        PUSH(destinations, segments.space.count > 0
                               ? level_store(segments, (Stms){0}, fold.destinations, true)
                               : copy_operands(c, fold.destinations));

    OpenKernel *k = kernel_open(level, true);
    k->nest.folds = copy_folds(c, nest->folds);
    EACH_INDEX (i, destinations)
        k->nest.folds.at[i].destinations = destinations.at[i];
    Operands values = kernel_run(k, nest->body->stms, nest->body->results);
    if (!nest->after.body) {
        k->nest.body = close_body(k, values, nest_fed_count(nest));
        return kernel_emit(k);
    }
    k->nest.body = body_close(c->builder, k->outer, values);
    open_body(k);
    k->nest.after.params = copy_binders(c, nest->after.params, POINT_LAMBDA_PARAM);
    values = kernel_run(k, nest->after.body->stms, nest->after.body->results);
    k->nest.after.body = close_body(k, values, 0);
    return kernel_emit(k);
}
