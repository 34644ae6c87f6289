/* Binding to a GPU. Some maps go to blocks. Each map inside them is spread over a block's threads,
 * and so each array that it makes becomes a tile (ir/tile.h) of a constant size:
 *
 *     map I {                                  segblock I {
 *         a = map i < min(n, 64) { f(i) }          a = tile { i = ...; if i < n then f(i) else 0 }
 *                                                  shared = tile into [64] { [i] = element a }
 *         map i { a[i] - a[0] } }                  tile { i = ...; element a - shared[0] } }
 *
 * An element that is read at the very point where it was made stays in its thread's registers. An
 * array that is read in any other way is first stored, which will be in shared memory. Tiles that
 * go round a loop are totals: they lie in squares, since a thread then needs few operands for many
 * results, or as tensor cores have them. It is legal because the points of a map are independent.
 */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/target.h"
#include "passes/kernels/blocks.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/binder.h"

#include <limits.h>

DEFINE_RULE(RULE_BIND, "bind");

enum { MOST_SLOTS = 64 };

/* ---- Layouts ---- */

/* Of sizes in the source, which are rounded up to suit squares. Gives false if they get no tile. */
static bool find_layout(BlockBinder *s, Operands shape, TileLayout *layout)
{
    enum { RUN = 16 };
    Operand width = s->site->step->size;
    Operands assumed = {0};
    int64_t room = (int64_t)MOST_SLOTS * current_target.block_threads;
    *layout = (TileLayout){0};
    EACH (extent, shape) {
        int64_t bound = operand_bound(extent);
        if (bound < 0 && var_set_has(&s->outside, extent.var)) {
            bound = width.constant.integer;
            PUSH(assumed, extent);
        }
        if (RUN < bound && bound < room)
            bound += -bound & (RUN - 1);
        if (bound <= 0 || (room /= bound) == 0 || shape.count > 2)
            return false;
        PUSH(layout->shape, (int)bound);
    }
    Builder *b = s->site->builder;
    EACH (extent, assumed)
        s->site->suits =
            emit_binary(b, SCALAR_AND, s->site->suits, emit_binary(b, SCALAR_LE, extent, width));
    EACH (total, s->totals)
        if (layout_equal(*layout, (TileLayout){total.shape}))
            *layout = total;
    return true;
}

static Held *hold(BlockBinder *s, const Var *array, Operand tile, TileLayout layout)
{
    operand_suggest_name(tile, array->name);
    id_map_put(&s->held, array->id, NEW(Held, tile, layout, .unstored = s->unstored));
    return id_map_get(&s->held, array->id);
}

/* ---- Reading ---- */

/* The operands are the source's. */
static Operand emit_read(BlockBinder *s, Operand array, Operands indices)
{
    Copier *c = &s->copier;
    Operands within = indices;
    Held *held = find_held(s, array, &within);
    if (!held)
        return emit_index(c->builder, copy_operand(c, array), copy_operands(c, indices));
    within = copy_operands(c, within);
    if (operands_equal(within, s->point) && layout_equal(held->layout, s->layout) &&
        !held->is_transposed)
        return emit_element(c->builder, s->tile, held->tile);
    return emit_index(c->builder, stored_array(s, held), within);
}

/* Views of held arrays are left out, and so are reshapes, which might have to copy. Any use of one
 * but to read an element is found in the end, as a free variable. */
static void copy_reading(Copier *c, const Stm *stm)
{
    BlockBinder *s = (BlockBinder *)c;
    Builder *b = c->builder;
    Operand first = stm->pattern.count > 0 ? operand_of(stm->pattern.at[0]) : (Operand){0};
    Operand array = stm_is_load(stm) ? stm->exp.index.array : (Operand){0};
    const Exp *reshape = operand_definition(array, EXP_RESHAPE);
    Operands certificates = stm->certificates;
    if (reshape && !var_set_has(&s->outside, array.var)) {
        Operands indices = copy_operands(c, load_indices(stm));
        copier_map(c, first.var, emit_reshaped_element(b, copy_exp(c, reshape).reshape, indices));
        certificates = CONCAT(certificates, array.var->definition->certificates);
    } else if (array.var && find_held(s, array, &(Operands){0})) {
        copier_map(c, first.var, emit_read(s, array, load_indices(stm)));
    } else {
        if (stm->exp.kind != EXP_RESHAPE &&
            !(operand_is_array(first) && find_held(s, first, &(Operands){0})))
            copy_stm(c, stm);
        return;
    }
    certify_from(b, b->stms.count - 1, copy_operands(c, certificates));
}

/* ---- Maps ---- */

/* The map and those that are perfectly nested in it, up to `most` in all. */
static Axes nested_maps(Axis map, int most)
{
    Axes maps = LIST(Axes, map);
    Axis inner;
    while (maps.count < most && LAST(maps).body->stms.count > 0 &&
           stm_is_axis(LAST(LAST(maps).body->stms), &inner) && axis_is_map(inner) &&
           axis_holds_only(LAST(maps), inner) && axis_is_regular_in(map, inner) &&
           operands_equal(inner.initial, map.initial))
        PUSH(maps, inner);
    return maps;
}

/* Binds their counters, and copies all but the innermost body. */
static void enter_maps(Copier *c, Axes maps, Operands point)
{
    EACH_INDEX (i, maps) {
        copier_map(c, maps.at[i].counter, point.at[i]);
        if (i + 1 < maps.count)
            copy_stms(c, TAKE(maps.at[i].body->stms, maps.at[i].body->stms.count - 1));
    }
}

typedef struct {
    const BlockBinder *binder;
    const Accesses *accesses;
    Vars counters;
} Overrun;

/* Whether the statement could do harm at a point past the end. */
static bool minds_overrun(const Stm *stm, void *context)
{
    const Overrun *o = context;
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_LOOP)
        return !exp->loop.counter ||
               operand_varies_with_any(o->accesses, exp->loop.counter->limit, o->counters);
    if (exp->kind == EXP_BRANCH)
        return body_loads(&(Body){LIST(Stms, stm)}).count > 0;
    if (!stm_is_load(stm))
        return exp->kind != EXP_INDEX && !exp_has(exp, NATURE_TOTAL);
    Operands indices = load_indices(stm);
    const Held *held = find_held(o->binder, exp->index.array, &indices);
    if (!held)
        return operand_varies_with_any(o->accesses, operand_of(stm->pattern.at[0]), o->counters);
    EACH_INDEX (i, indices) {
        int along = vars_find(o->counters, indices.at[i].var);
        if (along < 0 ? operand_varies_with_any(o->accesses, indices.at[i], o->counters)
                      : o->binder->layout.shape.at[along] >
                            held->layout.shape.at[i ^ held->is_transposed])
            return true;
    }
    return false;
}

/* Slots past the end do their work too if they can, and give values that nothing uses. */
static Operand emit_is_run(BlockBinder *s, Axes maps, Operands shape)
{
    Builder *b = s->copier.builder;
    Overrun overrun = {s, body_accesses(&(Body){LIST(Stms, maps.at[0].stm)}, (Vars){0})};
    bool minds = !layout_is_full(s->layout) || maps.count < shape.count;
    EACH (map, maps)
        PUSH(overrun.counters, map.counter);
    EACH_INDEX (i, maps)
        EACH (stm, maps.at[i].body->stms)
            minds = minds || ((i + 1 == maps.count || stm != maps.at[i + 1].stm) &&
                              stm_contains(stm, minds_overrun, &overrun));
    Operand is_run = operand_bool(true);
    EACH_INDEX (i, minds ? shape : (Operands){0}) {
        Operand limit = copy_operand(&s->copier, shape.at[i]);
        if (!operand_is(limit, s->layout.shape.at[i]) || (i == 0 && !layout_is_full(s->layout)))
            is_run = emit_binary(b, SCALAR_AND, is_run,
                                 emit_binary(b, SCALAR_LT, s->point.at[i], limit));
    }
    return is_run;
}

/* The innermost map may give rows that are at hand, all of one shape. */
static bool find_shape(Axes maps, Operands *shape)
{
    Operands mapped = nest_mapped(LAST(maps).nest);
    Operands row = mapped.count > 0 ? operand_shape(mapped.at[0]) : (Operands){0};
    EACH (map, maps)
        PUSH(*shape, map.counter->limit);
    APPEND(*shape, row);
    EACH (value, mapped)
        if (operand_prim(value) == PRIM_UNIT || !operands_equal(operand_shape(value), row))
            return false;
    return row.count == 0 || maps.at[0].initial.count == 0;
}

static bool reshapes(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_RESHAPE;
}

/* Or a view of such an array, other than a reshape. */
static bool is_outside(const BlockBinder *s, Operand array)
{
    const Stm *view = array.var->definition;
    return var_set_has(&s->outside, array.var) ||
           (view && exp_has(&view->exp, NATURE_VIEW) && !reshapes(view, NULL) &&
            is_outside(s, exp_source(&view->exp)));
}

/* Whether they make one matrix from what is outside the block, and the target can fill a panel. */
static bool may_fill(const BlockBinder *s, Axes maps)
{
    EACH (var, stm_free_vars(maps.at[0].stm))
        if (var->type.kind == KIND_ARRAY && !is_outside(s, operand_of(var)))
            return false;
    return target_can(CAN_COPY_ASYNC) && maps.count == 2 && s->layout.shape.count == 2 &&
           maps.at[0].stm->pattern.count == 1 && maps.at[0].initial.count == 0 &&
           body_is_plain(maps.at[1].body) && !stm_contains(maps.at[0].stm, reshapes, NULL);
}

typedef struct {
    BlockBinder *binder;
    Axes maps;
    Operands shape;
} TiledMaps;

static Operands emit_tile(void *context, bool is_whole)
{
    BlockBinder *s = ((TiledMaps *)context)->binder;
    Axes maps = ((TiledMaps *)context)->maps;
    Operands shape = ((TiledMaps *)context)->shape;
    Copier *c = &s->copier;
    Builder *b = c->builder;
    Operands accumulators = copy_operands(c, maps.at[0].initial);
    s->tile = tile_open(b, layout_slots(s->layout));
    s->tile.run = is_whole ? layout_run(s->layout) : 0;
    s->point = emit_held_point(b, s->tile, s->layout);
    Operand is_run = is_whole ? operand_bool(true) : emit_is_run(s, maps, shape);
    Stms outer = body_open(b);
    enter_maps(c, maps, s->point);
    Operands results = CLONE(copy_inline(c, LAST(maps).body));
    EACH_INDEX (i, maps.count < shape.count ? results : (Operands){0})
        results.at[i] = emit_read(s, LAST(maps).body->results.at[i], DROP(s->point, maps.count));
    results = emit_only_if(b, is_run, outer, accumulators, results);
    results = tile_close(b, s->tile, accumulators, results);
    certify_from(b, b->stms.count - 1, copy_certificates(c, maps));
    s->point = (Operands){0};
    return results;
}

/* Whether the maps would gain from reading or writing global memory in runs. */
static bool moves_runs(const BlockBinder *s, Axes maps)
{
    bool moves = maps.at[0].initial.count > 0;
    EACH (load, body_loads(maps.at[0].body))
        moves = moves || is_outside(s, load->exp.index.array);
    EACH (stm, LAST(maps).body->stms)
        moves = moves && (stm_is_fallback(stm) || !stm_contains(stm, stm_folds, NULL));
    return moves && s->loops == 0 && layout_run(s->layout) > 1 && maps.count == 2;
}

static void bind_to_threads(BlockBinder *s, Axes maps, Operands shape)
{
    Vars pattern = maps.at[0].stm->pattern;
    TiledMaps tiled = {s, maps, shape};
    Operands results = moves_runs(s, maps)
                           ? emit_whole_or_edge(s->copier.builder, s->layout,
                                                copy_operands(&s->copier, shape), emit_tile, &tiled)
                           : emit_tile(&tiled, false);
    EACH_INDEX (i, results) {
        if (i < maps.at[0].initial.count)
            copier_map(&s->copier, pattern.at[i], results.at[i]);
        else
            hold(s, pattern.at[i], results.at[i], s->layout)->maps =
                may_fill(s, maps) ? maps : (Axes){0};
    }
}

/* As one nest of that Op, whose innermost body `copy` copies. */
static Operands emit_merged(BlockBinder *s, Axes maps, const OpInfo *op,
                            Operands (*copy)(Copier *, const Body *))
{
    Copier *c = &s->copier;
    Nest nest = {.accumulators = copy_operands(c, maps.at[0].initial)};
    EACH (map, maps)
        PUSH(nest.space, var_counter(map.counter->name, copy_operand(c, map.counter->limit)));
    Stms outer = body_open(c->builder);
    enter_maps(c, maps, operands_of(nest.space));
    Operands results = copy(c, LAST(maps).body);
    nest.body = body_close(c->builder, outer, results);
    return emit_certified(c->builder, copy_certificates(c, maps), exp_op(op, &nest));
}

static void bind_map(BlockBinder *s, Axis map)
{
    Axes maps = nested_maps(map, 2);
    Operands shape = {0};
    if (!find_shape(maps, &shape) || !find_layout(s, shape, &s->layout))
        return copier_map_all(&s->copier, map.stm->pattern,
                              emit_merged(s, nested_maps(map, INT_MAX), &op_serial, copy_inline));
    Operand product = bind_product(s, maps);
    if (product.var)
        hold(s, map.stm->pattern.at[0], product, s->layout);
    else
        bind_to_threads(s, maps, shape);
}

/* ---- Totals. The first layout that is noted for a shape holds. ---- */

static void note_total(BlockBinder *s, Operands shape, LayoutKind kind)
{
    TileLayout layout;
    if (find_layout(s, shape, &layout) && shape_fits(layout.shape, kind))
        PUSH(s->totals, ((TileLayout){layout.shape, kind}));
}

static bool note_products(const Stm *stm, void *binder)
{
    Axis map;
    if (stm_is_axis(stm, &map) && axis_is_map(map) && maps_multiply(nested_maps(map, 2)))
        note_total(binder, stm->pattern.at[0]->type.shape, IN_PIECES);
    return false;
}

/* What is written lies in squares too, for the sake of their runs. */
static bool note_totals(const Stm *stm, void *binder)
{
    Axis map;
    Operands shape = {0};
    EACH (var, stm->exp.kind == EXP_LOOP ? stm->pattern : (Vars){0})
        if (var->type.kind == KIND_ARRAY)
            note_total(binder, var->type.shape, IN_SQUARES);
    if (stm_is_axis(stm, &map) && axis_is_map(map) && map.initial.count > 0 &&
        operand_bound(map.counter->limit) > 0 && find_shape(nested_maps(map, 2), &shape))
        note_total(binder, shape, IN_SQUARES);
    return false;
}

/* ---- A block's own statements ---- */

static Operands bind_body(Copier *c, const Body *body);

/* Arrays go round a loop as tiles. */
static Operands carried_values(BlockBinder *s, Operands values, Vars params)
{
    Operands carried = CLONE(copy_operands(&s->copier, values));
    EACH_INDEX (i, values) {
        Operands indices = {0};
        TileLayout layout;
        if (!operand_is_array(values.at[i]))
            continue;
        const Held *held = find_held(s, values.at[i], &indices);
        if (held && !held->is_transposed && indices.count == 0 &&
            find_layout(s, params.at[i]->type.shape, &layout) && layout_equal(layout, held->layout))
            carried.at[i] = held->tile;
        else
            s->refusal = "an array that goes round a loop is no tile";
    }
    return carried;
}

static void hold_all(BlockBinder *s, Vars vars, Operands values)
{
    TileLayout layout;
    EACH_INDEX (i, vars) {
        if (operand_is_tile(values.at[i]) && find_layout(s, vars.at[i]->type.shape, &layout))
            hold(s, vars.at[i], values.at[i], layout);
        else
            copier_map(&s->copier, vars.at[i], values.at[i]);
    }
}

static void bind_loop(BlockBinder *s, Axis loop)
{
    Copier *c = &s->copier;
    Panels *around = s->unstored;
    OpenAxis open = loop_open(c->builder, loop.counter->name, copy_operand(c, loop.counter->limit),
                              carried_values(s, loop.initial, loop.state));
    copier_map(c, loop.counter, open.index);
    s->unstored = NEW(Panels, 0);
    hold_all(s, loop.state, open.state);
    s->loops++;
    bind_body(c, loop.body);
    s->loops--;
    s->unstored = around;
    Operands state =
        axis_close(c->builder, open, carried_values(s, loop.body->results, loop.state));
    certify_from(c->builder, c->builder->stms.count - 1, copy_operands(c, loop.stm->certificates));
    hold_all(s, loop.stm->pattern, state);
}

/* A transposed copy, as `stage` makes, only says how the tile is to be stored. */
static bool bind_fresh(BlockBinder *s, const Stm *stm)
{
    Copier *c = &s->copier;
    const Exp *exp = &stm->exp;
    TileLayout layout;
    if (exp->kind == EXP_REPLICATE && stm_is_cheap(stm) &&
        operand_prim(exp->replicate.value) != PRIM_UNIT &&
        find_layout(s, exp->replicate.shape, &layout)) {
        OpenTile tile = tile_open(c->builder, layout_slots(layout));
        Operands value = LIST(Operands, copy_operand(c, exp->replicate.value));
        hold(s, stm->pattern.at[0], tile_close(c->builder, tile, (Operands){0}, value).at[0],
             layout);
        return true;
    }
    if (exp->kind != EXP_COPY && exp->kind != EXP_PERMUTE)
        return false;
    const Held *source = id_map_get(
        &s->held, (exp->kind == EXP_COPY ? exp->copy.value : exp->permute.array).var->id);
    if (!source)
        return false;
    bool turns = exp->kind == EXP_PERMUTE && exp->permute.order.at[0] != 0;
    id_map_put(&s->held, stm->pattern.at[0]->id,
               NEW(Held, source->tile, source->layout, source->is_transposed != turns, source->maps,
                   s->unstored));
    return true;
}

static void bind_stm(BlockBinder *s, const Stm *stm)
{
    Axis axis;
    bool is_axis = stm_is_axis(stm, &axis);
    if (is_axis && axis_is_map(axis))
        return bind_map(s, axis);
    if (is_axis && !axis.nest)
        return bind_loop(s, axis);
    EACH (var, exp_bodies(&stm->exp).count > 0 ? stm->pattern : (Vars){0})
        if (var->type.kind == KIND_ARRAY)
            s->refusal = "an array comes out of a branch, a fold or a `while`";
    if (!bind_fresh(s, stm))
        copy_stms(&s->copier, LIST(Stms, stm));
}

static Operands bind_body(Copier *c, const Body *body)
{
    BlockBinder *s = (BlockBinder *)c;
    Builder *b = c->builder;
    EACH (stm, body->stms) {
        Stms before = body_open(b);
        b->location = stm->location;
        bind_stm(s, stm);
        Stms own = body_close(b, before, (Operands){0})->stms;
        store_panels(s);
        APPEND(b->stms, own);
    }
    return copy_operands(c, body->results);
}

/* ---- The step ---- */

static const char *bind(Site *site)
{
    Axis axis = site->axis;
    Axes blocks = axis_is_map(axis) ? nested_maps(axis, site->step->names.count) : (Axes){0};
    if (blocks.count < site->step->names.count || nest_mapped(axis.nest).count > 0)
        return "the blocks are not perfectly nested maps that write in place";
    Builder b = {lore_without_derived(site->builder->lore), .location = axis.stm->location};
    BlockBinder s = {*copier_new(&b), site, .unstored = NEW(Panels, 0)};
    s.copier.statement = copy_reading;
    var_set_add_all(&s.outside, stm_free_vars(axis.stm));
    body_contains(LAST(blocks).body, note_products, &s);
    body_contains(LAST(blocks).body, note_totals, &s);
    site->results = emit_merged(&s, blocks, &op_segblock, bind_body);
    const Stm *kernel = LAST(b.stms);
    EACH (used, stm_free_vars(kernel))
        if (!var_set_has(&s.outside, used))
            s.refusal = s.refusal ?: "an array that a block makes is used as a whole";
    if (!s.refusal && (!block_tile_threads(exp_nest(&kernel->exp)) ||
                       !block_can_run(&s.outside, exp_nest(&kernel->exp)->body)))
        s.refusal = "its arrays suit neither a block nor its threads";
    PUSH(site->builder->stms, kernel);
    return s.refusal;
}

Step step_bind(Strings blocks, int width)
{
    return (Step){RULE_BIND, format("bind(%s)", string_join(blocks, ", ")),
                  bind,      blocks.at[0],
                  blocks,    .size = operand_size(width)};
}
