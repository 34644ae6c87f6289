/* Fills a panel straight from global memory. A plain copy takes no registers and no waiting, and
 * moves as many neighbours at once as it can:
 *
 *     map i < rows { map k < depth { a[i, first + k] } }
 *
 *     tile into (panel) { i, k = ...; transfer 4 to panel[i, k] take depth - k of a[i, first + k] }
 *
 * It may choose among loads and zeros, as padding does. Anything else is worked out and written. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/target.h"
#include "ir/transfer.h"
#include "passes/kernels/forms.h"
#include "passes/schedule/binder.h"

/* The maps' work at one point. */
static const Body *point_body(Axes maps)
{
    Stms outer = maps.at[0].body->stms;
    return NEW(Body, CONCAT(TAKE(outer, outer.count - 1), maps.at[1].body->stms),
               maps.at[1].body->results);
}

/* ---- What is a copy ---- */

typedef struct {
    const Accesses *accesses;
    const Var *column;
} RunFinder;

static RunFinder run_finder(Axes maps)
{
    return (RunFinder){body_accesses(&(Body){LIST(Stms, maps.at[0].stm)}, (Vars){0}),
                       maps.at[1].counter};
}

static bool varies(RunFinder f, Operands operands)
{
    EACH (operand, operands)
        if (operand_varies_with(f.accesses, operand, f.column))
            return true;
    return false;
}

/* Whether it is the column plus what does not vary. */
static bool follows_column(RunFinder f, Operand index)
{
    const Operand *terms = operand_arguments(index, SCALAR_ADD);
    for (int i = 0; terms && i < 2; i++)
        if (!varies(f, LIST(Operands, terms[i])) && follows_column(f, terms[!i]))
            return true;
    return index.var == f.column;
}

/* The dimension along which the load steps, if nothing else about it varies; or -1. */
static int run_dimension(RunFinder f, const Stm *load)
{
    Operand array = load->exp.index.array;
    Operands indices = load_indices(load);
    int unit = array_unit_dimension(array);
    if (unit < 0 || !follows_column(f, indices.at[unit]))
        return -1;
    indices.at[unit] = array;
    return varies(f, CONCAT(indices, load->certificates)) ? -1 : unit;
}

static const Stm *result_definition(const Body *body)
{
    EACH (stm, body->stms)
        if (operands_equal(operands_of(stm->pattern), body->results))
            return stm;
    return NULL;
}

static bool only_copies(RunFinder f, const Body *body, bool in_runs)
{
    const Stm *stm = result_definition(body);
    Operand result = body->results.at[0];
    if (!stm)
        return !result.var &&
               scalar_equal(result.constant, scalar_of_integer(result.constant.prim, 0));
    if (stm_is_load(stm))
        return !in_runs || run_dimension(f, stm) >= 0;
    if (stm->exp.kind != EXP_BRANCH ||
        (in_runs && varies(f, CONCAT(stm->certificates, LIST(Operands, stm->exp.branch.selector)))))
        return false;
    EACH (arm, stm->exp.branch.arms)
        if (!only_copies(f, arm.body, in_runs))
            return false;
    return true;
}

int panel_run(Panel panel)
{
    enum { LEAST_BYTES = 4 };
    Axes maps = panel.held->maps;
    if (maps.count == 0)
        return 0;
    int bytes = prim_bytes(panel.array->type.prim), run = current_target.access_bytes / bytes;
    if (!panel.is_transposed && LAST(panel.held->layout.shape) % run == 0 &&
        only_copies(run_finder(maps), point_body(maps), true))
        return run;
    return bytes >= LEAST_BYTES && only_copies(run_finder(maps), point_body(maps), false);
}

/* ---- Filling ---- */

static Operand emit_copying(Copier *c, RunFinder f, const Body *body, Transfer transfer)
{
    Builder *b = c->builder;
    const Stm *stm = result_definition(body);
    if (!stm)
        return emit_value(b, exp_op(&op_transfer, &transfer));
    copy_stms(c, body_without(body, stm->pattern)->stms);
    Operands certificates = copy_operands(c, stm->certificates);
    if (stm_is_load(stm)) {
        transfer.array = copy_operand(c, stm->exp.index.array);
        transfer.from = copy_operands(c, load_indices(stm));
        transfer.dimension = transfer.run > 1 ? run_dimension(f, stm) : 0;
        return emit_certified(b, certificates, exp_op(&op_transfer, &transfer)).at[0];
    }
    Arms arms = CLONE(stm->exp.branch.arms);
    EACH_SLOT (arm, arms) {
        Stms outer = body_open(b);
        Operand filled = emit_copying(c, f, arm->body, transfer);
        arm->body = body_close(b, outer, LIST(Operands, filled));
    }
    Operand filled = emit_branch(b, copy_operand(c, stm->exp.branch.selector), arms).at[0];
    certify_from(b, b->stms.count - 1, certificates);
    return filled;
}

/* A thread's slots take patches of the tile in turns. A `transfer` takes a whole run in one slot,
 * and otherwise a patch has a slot for each element. */
typedef struct {
    TileLayout turns;  /* of the patches */
    int rows, columns; /* of one */
    int slots;         /* that it takes */
    bool goes_down;    /* neighbouring threads have neighbouring rows */
} Patches;

/* What is worked out is read in runs. If it is turned, the rows of a patch make a word. */
static Patches choose_patches(Panel panel)
{
    Ints shape = panel.held->layout.shape;
    int bytes = prim_bytes(panel.array->type.prim), run = panel_run(panel);
    if (run > 0)
        return (Patches){{LIST(Ints, shape.at[0], shape.at[1] / run)}, 1, run, 1};
    int rows = panel.is_transposed && bytes < 4 ? 4 / bytes : 1,
        columns = current_target.access_bytes / bytes;
    while (columns > 1 && rows * columns > layout_slots(panel.held->layout))
        columns /= 2;
    if (shape.at[0] % rows != 0 || shape.at[1] % columns != 0)
        rows = columns = 1;
    Ints counts = LIST(Ints, shape.at[0] / rows, shape.at[1] / columns);
    if (panel.is_transposed)
        counts = LIST(Ints, counts.at[1], counts.at[0]);
    return (Patches){{counts}, rows, columns, rows * columns, panel.is_transposed};
}

/* Copying down a panel's columns, a warp takes 8 elements of 4 rows, and so meets every bank once.
 */
static Operands emit_patch(Builder *b, Operand thread, Operand turn, Patches p, bool is_transposed)
{
    enum { STRIP = 8 };
    int rows = current_target.block_threads / STRIP;
    Ints shape = p.turns.shape;
    if (p.goes_down || !is_transposed || shape.at[0] % rows != 0 || shape.at[1] % STRIP != 0) {
        Operands patch = emit_point_in_turns(b, thread, turn, shape);
        return LIST(Operands, patch.at[p.goes_down], patch.at[!p.goes_down]);
    }
    Operands place = emit_divided(b, thread, STRIP),
             strip = emit_divided(b, turn, shape.at[1] / STRIP);
    Operand row = emit_scaled(b, strip.at[0], rows, place.at[0]);
    return LIST(Operands, row, emit_scaled(b, strip.at[1], STRIP, place.at[1]));
}

static Operands emit_patch_point(Builder *b, OpenTile tile, Patches p, bool is_transposed)
{
    Operands slot = emit_divided(b, operand_of(tile.space.at[1]), p.slots);
    Operands patch = emit_patch(b, operand_of(tile.space.at[0]), slot.at[0], p, is_transposed);
    Operands member = emit_divided(b, slot.at[1], p.columns);
    Operand row = emit_scaled(b, patch.at[0], p.rows, member.at[0]);
    return LIST(Operands, row, emit_scaled(b, patch.at[1], p.columns, member.at[1]));
}

typedef struct {
    Copier *copier;
    Panel panel;
    Operand accumulator;
} Fill;

static Operands emit_fill_tile(void *context, bool is_whole)
{
    const Fill *fill = context;
    Copier *c = fill->copier;
    Builder *b = c->builder;
    Panel panel = fill->panel;
    Axes maps = panel.held->maps;
    Patches patches = choose_patches(panel);
    int run = patches.columns;
    OpenTile tile = tile_open(b, layout_slots(patches.turns) * patches.slots);
    tile.run = is_whole && patches.slots > 1 ? run : 0;
    Operands point = emit_patch_point(b, tile, patches, panel.is_transposed);
    Operands to = panel.is_transposed ? LIST(Operands, point.at[1], point.at[0]) : point;
    Vars counters = LIST(Vars, maps.at[0].counter, maps.at[1].counter);
    Operands limits = copy_operands(c, space_shape(counters));
    Operand is_run = operand_bool(true), count = operand_size(run), filled;
    EACH_INDEX (i, is_whole && layout_is_full(patches.turns) ? (Operands){0} : limits)
        is_run = emit_binary(b, SCALAR_AND, is_run,
                             emit_binary(b, SCALAR_LT, point.at[i], limits.at[i]));
    if (!is_whole)
        count = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, limits.at[1], point.at[1]),
                            count);

    Stms outer = body_open(b);
    Operands before = LIST(Operands, fill->accumulator);
    copier_map_all(c, counters, point);
    if (panel_run(panel) > 0) {
        Transfer transfer = {fill->accumulator, to, .count = count, .run = run};
        filled = emit_copying(c, run_finder(maps), point_body(maps), transfer);
    } else {
        Accumulate write = {before, to, copy_inline(c, point_body(maps))};
        filled = emit_value(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
    }
    Operands after = emit_only_if(b, is_run, outer, before, LIST(Operands, filled));
    b->attributes = ATTRIBUTE_ASYNC;
    after = tile_close(b, tile, before, after);
    b->attributes = 0;
    certify_from(b, b->stms.count - 1, copy_certificates(c, maps));
    return after;
}

Operand emit_fill(Copier *c, Panel panel, Operand accumulator)
{
    Axes maps = panel.held->maps;
    Operands limits = space_shape(LIST(Vars, maps.at[0].counter, maps.at[1].counter));
    return emit_whole_or_edge(c->builder, panel.held->layout, copy_operands(c, limits),
                              emit_fill_tile, &(Fill){c, panel, accumulator})
        .at[0];
}
