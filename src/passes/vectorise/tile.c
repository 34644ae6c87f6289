/* Tiling for caches and registers. Both kinds give a map of maps a step of many rows, and go over
 * those rows a block of columns at a time. */
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/tables/wise.h"
#include "passes/kernels/forms.h"
#include "passes/vectorise/vectorise.h"

/* A map over rows whose results are those of a map over columns. */
typedef struct {
    const Stm *stm;
    Var *row, *column;
    const Body *point; /* all that a point needs, from both bodies */
    VarSet outside;
    Builder builder;
    Nest blocks; /* what it becomes */
} Grid;

/* The one statement that is more than plain, or null. A fallback may follow it. */
static const Stm *sole_nest(const Body *body)
{
    const Stm *found = NULL;
    EACH (stm, body->stms) {
        if (stm_is_plain(stm) || (found && stm_is_fallback(stm)))
            continue;
        if (found || !exp_nest(&stm->exp))
            return NULL;
        found = stm;
    }
    return found;
}

static bool is_outside(const Grid *g, Operand operand)
{
    return !operand.var || var_set_has(&g->outside, operand.var);
}

/* Whether a nest within the grid is the same at every point, and may be long. */
static bool is_regular(const Grid *g, const Stm *stm)
{
    enum { SHORTEST = 16 };
    const Nest *nest = exp_nest(&stm->exp);
    Operand width = nest->space.at[0]->limit;
    EACH (operand, CONCAT(stm->certificates, nest_neutral(nest)))
        if (stm != g->stm && !is_outside(g, operand))
            return false;
    return is_outside(g, width) && (width.var || width.constant.integer >= SHORTEST) &&
           nest->step == 0 && nest->accumulators.count == 0 && !nest->after.body &&
           !nest_is_histogram(nest);
}

static bool find_grid(Grid *g, const Lore *lore, const Stm *stm, Operands *certificates)
{
    const Nest *rows = exp_nest(&stm->exp);
    const Stm *inner = nest_is_map(rows) ? sole_nest(rows->body) : NULL;
    if (!inner || !operands_equal(rows->body->results, operands_of(inner->pattern)))
        return false;
    const Nest *columns = exp_nest(&inner->exp);
    Stms stms = CONCAT(body_without(rows->body, inner->pattern)->stms, columns->body->stms);
    *g = (Grid){stm, rows->space.at[0], columns->space.at[0],
                NEW(Body, stms, columns->body->results),
                .builder = {lore, .location = stm->location}};
    var_set_add_all(&g->outside, stm_free_vars(stm));
    *certificates = inner->certificates;
    EACH (result, g->point->results)
        if (operand_type(result).kind != KIND_NUMBER)
            return false;
    return nest_is_map(columns) && is_regular(g, stm) && is_regular(g, inner);
}

/* ---- Building ---- */

static void grid_open(Grid *g, int step)
{
    g->blocks = (Nest){LIST(Vars, var_counter(g->row->name, g->row->limit)), .step = step,
                       .count = var_new("count", type_scalar(PRIM_I64))};
}

/* Room for the results of the rows in hand. */
static Operands emit_outputs(Grid *g, Operands certificates)
{
    Operands outputs = {0}, shape = LIST(Operands, operand_of(g->blocks.count), g->column->limit);
    EACH (result, g->point->results)
        APPEND(outputs,
               emit_certified(&g->builder, certificates,
                              (Exp){EXP_SCRATCH, .scratch = {operand_prim(result), shape}}));
    return outputs;
}

/* A counted loop whose body is open. */
typedef struct {
    Loop loop;
    Stms outer;
    Operand counter;
    Operands state;
} Round;

static Round round_open(Builder *b, const char *name, Operand limit, Operands initial)
{
    Loop loop = {vars_like(initial), initial, var_counter(name, limit)};
    return (Round){loop, body_open(b), operand_of(loop.counter), operands_of(loop.params)};
}

static Operands round_close(Builder *b, Round round, Operands next)
{
    round.loop.body = body_close(b, round.outer, next);
    return emit(b, (Exp){EXP_LOOP, .loop = round.loop});
}

/* A round for each piece of a length. Its counter is where the piece starts. */
static Round pieces_open(Builder *b, Operand length, int most, Operands initial, Operand *size)
{
    Operand pieces = emit_binary(b, SCALAR_ADD, length, operand_size(most - 1));
    Round round =
        round_open(b, "piece", emit_binary(b, SCALAR_UDIV, pieces, operand_size(most)), initial);
    round.counter = emit_binary(b, SCALAR_MUL, round.counter, operand_size(most));
    *size = emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, length, round.counter),
                        operand_size(most));
    return round;
}

/* A copier for the point at a row, counted from the first in hand, and a column. */
static Copier *copier_at(Grid *g, Operand row, Operand column)
{
    Copier *c = copier_new(&g->builder);
    copier_map(c, g->row,
               emit_binary(&g->builder, SCALAR_ADD, operand_of(g->blocks.space.at[0]), row));
    copier_map(c, g->column, column);
    return c;
}

/* Copies as much of the body as some of its values need, where the `given` are mapped already. */
static Operands copy_wanted(Copier *c, const Body *body, Vars given, Operands wanted)
{
    Vars vars = {0};
    EACH (operand, wanted)
        if (operand.var)
            PUSH(vars, operand.var);
    Stms slice;
    body_slice(body_without(body, given), vars, &slice);
    copy_stms(c, slice);
    return copy_operands(c, wanted);
}

/* ---- Contractions ---- */

/* The columns lie in lanes. For each slab of the fold, what a column reads is packed, and then met
 * by a few rows at a time, whose running values stay in registers. The fold keeps its order. */
enum { TILE_ROWS = 6, BLOCK_ROWS = 32 * TILE_ROWS, SLAB = 128 };

typedef struct {
    Grid grid;
    const Stm *reduction;
    const Nest *fold;
    const Body *term; /* gives what a point feeds the fold at one depth */
    Vars packed;      /* its values that no row has a say in */
    Operand column, start, size;
} Contraction;

/* Those of the values that the rest of the term reads. */
static Vars outermost_of(const Body *term, Vars values)
{
    VarSet read = {0};
    Vars outermost = {0};
    var_set_add_all(&read, body_free_vars(body_without(term, values)));
    EACH (value, values)
        if (var_set_has(&read, value))
            PUSH(outermost, value);
    return outermost;
}

/* Integers are packed only as they are loaded, since a packed index would need a gather. */
static bool find_packed(Contraction *t)
{
    const Accesses *a =
        body_accesses(t->term, LIST(Vars, t->grid.row, t->grid.column, t->fold->space.at[0]));
    bool reads_rows = false;
    EACH (stm, t->fold->body->stms) {
        if (!stm_is_plain(stm))
            return false;
        if (!operand_varies_with(a, operand_of(stm->pattern.at[0]), t->fold->space.at[0]) ||
            !operand_varies_with(a, operand_of(stm->pattern.at[0]), t->grid.row) ==
                !operand_varies_with(a, operand_of(stm->pattern.at[0]), t->grid.column))
            continue;
        bool computes = stm->exp.kind == EXP_APPLY && prim_is_float(stm->pattern.at[0]->type.prim);
        if (!operand_varies_with(a, operand_of(stm->pattern.at[0]), t->grid.row) &&
            (computes || stm_is_load(stm)))
            APPEND(t->packed, stm->pattern);
        else if (stm_is_load(stm))
            reads_rows = true;
    }
    t->packed = outermost_of(t->term, t->packed);
    return reads_rows && t->packed.count > 0;
}

static Operands emit_packing(Contraction *t)
{
    Builder *b = &t->grid.builder;
    Operands panels = {0};
    EACH (load, t->packed)
        PUSH(panels, emit_blank(b, type_array(load->type, LIST(Operands, operand_size(SLAB)))));
    Round depth = round_open(b, "k", t->size, panels);
    Copier *c = copier_at(&t->grid, operand_size(0), t->column);
    copier_map(c, t->fold->space.at[0], emit_binary(b, SCALAR_ADD, t->start, depth.counter));
    panels = copy_wanted(c, t->term, (Vars){0}, operands_of(t->packed));
    EACH_INDEX (i, panels)
        panels.at[i] =
            emit_update(b, depth.state.at[i], LIST(Operands, depth.counter), panels.at[i]);
    return round_close(b, depth, panels);
}

/* Takes and gives the running values of each of the rows in turn. */
static Operands emit_tile(Contraction *t, Operands panels, Operands rows, Operands running)
{
    Builder *b = &t->grid.builder;
    Round depth = round_open(b, "k", t->size, running);
    Operand position = emit_binary(b, SCALAR_ADD, t->start, depth.counter);
    Operands packed = emit_index_each(b, panels, LIST(Operands, depth.counter)), next = {0};
    EACH (row, rows) {
        Copier *c = copier_at(&t->grid, row, t->column);
        copier_map(c, t->fold->space.at[0], position);
        copier_map_all(c, t->packed, packed);
        Operands fed = copy_wanted(c, t->term, t->packed, t->term->results);
        EACH (fold, t->fold->folds) {
            Operands own = SLICE(depth.state, next.count, next.count + fold.neutral.count);
            APPEND(next, emit_feeding(copier_new(b), fold.op, own, TAKE(fed, own.count)));
            fed = DROP(fed, own.count);
        }
    }
    return round_close(b, depth, next);
}

/* A tile that runs over the end repeats the last row, into places that nothing reads. */
static Operands emit_slab(Contraction *t, Operands totals)
{
    Builder *b = &t->grid.builder;
    Operands panels = emit_packing(t), places = {0}, rows = {0}, running = {0};
    Operand count = operand_of(t->grid.blocks.count), unused;
    Operand last = emit_binary(b, SCALAR_ADD, count, operand_size(-1));
    Round tile = pieces_open(b, count, TILE_ROWS, totals, &unused);
    for (int i = 0; i < TILE_ROWS; i++) {
        PUSH(places, emit_binary(b, SCALAR_ADD, tile.counter, operand_size(i)));
        PUSH(rows, emit_binary(b, SCALAR_MIN, LAST(places), last));
        APPEND(running, emit_index_each(b, tile.state, TAKE_LAST(places, 1)));
    }
    running = emit_tile(t, panels, rows, running);
    totals = CLONE(tile.state);
    EACH_INDEX (i, running)
        totals.at[i % totals.count] =
            emit_update(b, totals.at[i % totals.count], LIST(Operands, places.at[i / totals.count]),
                        running.at[i]);
    return round_close(b, tile, totals);
}

/* One column of the rows in hand, written to the outputs. */
static Operands emit_column(Contraction *t, Operands outputs)
{
    Grid *g = &t->grid;
    Builder *b = &g->builder;
    Operands totals = {0};
    EACH (neutral, nest_neutral(t->fold))
        PUSH(totals, emit_value(b, (Exp){EXP_REPLICATE,
                                         .replicate = {LIST(Operands, operand_size(BLOCK_ROWS)),
                                                       neutral}}));
    Round slab = pieces_open(b, t->fold->space.at[0]->limit, SLAB, totals, &t->size);
    t->start = slab.counter;
    totals = round_close(b, slab, emit_slab(t, slab.state));

    Round row = round_open(b, "row", operand_of(g->blocks.count), outputs);
    Copier *c = copier_at(g, row.counter, t->column);
    copier_map_all(c, t->reduction->pattern,
                   emit_index_each(b, totals, LIST(Operands, row.counter)));
    Operands values = copy_wanted(c, g->point, t->reduction->pattern, g->point->results),
             next = {0};
    EACH_INDEX (i, values) {
        Accumulate write = {SLICE(row.state, i, i + 1), LIST(Operands, row.counter, t->column),
                            SLICE(values, i, i + 1)};
        APPEND(next, emit(b, (Exp){EXP_ACCUMULATE, .accumulate = write}));
    }
    return round_close(b, row, next);
}

/* The running values of a tile take three quarters of the registers. */
static int tile_lanes(const Nest *fold)
{
    int bytes = 0, lanes = MOST_LANES, registers = current_target.vector_bytes == 64 ? 4 : 2;
    EACH (neutral, nest_neutral(fold))
        bytes += prim_bytes(operand_prim(neutral));
    while (lanes > 2 && lanes * bytes > registers * current_target.vector_bytes)
        lanes /= 2;
    return lanes;
}

static Version version_if_long(Grid *g, Operands sizes, Ints least)
{
    Builder test = {g->builder.lore, .location = g->stm->location};
    Operand suits = operand_bool(true);
    EACH_INDEX (i, sizes)
        suits = emit_binary(&test, SCALAR_AND, suits,
                            emit_binary(&test, SCALAR_LE, operand_size(least.at[i]), sizes.at[i]));
    return (Version){NULL, g->blocks, test.stms, suits};
}

Version nest_tiled_contraction(const Lore *lore, const Stm *stm)
{
    const Version none = {"it is no contraction"};
    Contraction t = {0};
    Grid *g = &t.grid;
    Operands certificates;
    if (!find_grid(g, lore, stm, &certificates) || !(t.reduction = sole_nest(g->point)))
        return none;
    t.fold = exp_nest(&t.reduction->exp);
    t.term =
        NEW(Body, CONCAT(body_without(g->point, t.reduction->pattern)->stms, t.fold->body->stms),
            t.fold->body->results);
    if (nest_mapped(t.fold).count > 0 || !is_regular(g, t.reduction) || !find_packed(&t))
        return none;

    Builder *b = &g->builder;
    grid_open(g, BLOCK_ROWS);
    Operands outputs =
        emit_each(b, EXP_OPEN, emit_outputs(g, CONCAT(certificates, t.reduction->certificates)));
    Nest columns = {LIST(Vars, var_counter(g->column->name, g->column->limit)),
                    .accumulators = outputs};
    t.column = operand_of(columns.space.at[0]);
    Stms outer = body_open(b);
    columns.body = body_close(b, outer, emit_column(&t, outputs));
    Stm narrow = {.exp = exp_op(&op_serial, &columns), .location = stm->location};
    Version wide = nest_widened(lore, &narrow, tile_lanes(t.fold));
    if (wide.refusal || !operand_is(wide.suits, true))
        return none;
    outputs = emit_each(b, EXP_CLOSE, emit(b, exp_op(&op_serial, &wide.nest)));
    g->blocks.body = body_close(b, (Stms){0}, outputs);
    return version_if_long(
        g, LIST(Operands, g->row->limit, g->column->limit, t.fold->space.at[0]->limit),
        LIST(Ints, TILE_ROWS - 2, wide.nest.step / 4, 8));
}

/* ---- Transposed reading ---- */

enum { SQUARE = 64 };

/* Whether neighbouring rows of the grid read neighbouring elements, and its columns distant ones.
 */
static bool reads_across(const Grid *g, const Stm *load)
{
    const Index *index = &load->exp.index;
    int unit = array_unit_dimension(index->array), by_column = 0;
    EACH_INDEX (i, index->slice) {
        Operand start = index->slice.at[i].start;
        bool is_safe = is_outside(g, start) &&
                       subscript_is_within(index->slice.at[i], operand_shape(index->array).at[i]);
        by_column += start.var == g->column;
        if (i == unit ? start.var != g->row : start.var != g->column && !is_safe)
            return false;
    }
    return is_outside(g, index->array) && unit >= 0 && by_column == 1;
}

/* A copy, by rows, of what the load reads in a square. Its checks come later, so it is cut to fit.
 */
static Operand emit_square(Grid *g, const Stm *load, Operand first_column, Operand columns)
{
    Builder *b = &g->builder;
    Index part = {load->exp.index.array, CLONE(load->exp.index.slice)};
    Ints order = {0};
    EACH_INDEX (i, part.slice) {
        bool is_row = part.slice.at[i].start.var == g->row;
        if (!is_row && part.slice.at[i].start.var != g->column)
            continue;
        Operand start = is_row ? operand_of(g->blocks.space.at[0]) : first_column;
        Operand count = emit_binary(b, SCALAR_SUB, operand_shape(part.array).at[i], start);
        count = emit_binary(b, SCALAR_MIN, count, is_row ? operand_of(g->blocks.count) : columns);
        count = emit_binary(b, SCALAR_MAX, count, operand_size(0));
        part.slice.at[i] = subscript_range(start, count, operand_size(1));
        PUSH(order, !is_row);
    }
    Permute by_rows = {emit_value(b, (Exp){EXP_INDEX, .index = part}), order};
    return emit_copy(b, emit_value(b, (Exp){EXP_PERMUTE, .permute = by_rows}));
}

typedef struct {
    Copier copier;
    IdMap squares; /* from a load's variable */
    Operands indices;
} Redirection;

static void redirect_load(Copier *c, const Stm *stm)
{
    Redirection *r = (Redirection *)c;
    const Operand *square = id_map_get(&r->squares, stm->pattern.at[0]->id);
    if (square)
        copy_stm_as(
            c, stm,
            (Exp){EXP_INDEX, .index = {*square, slice_at(operand_shape(*square), r->indices)}});
    else
        copy_stm(c, stm);
}

static Operands emit_square_rows(Grid *g, Stms loads, Round strip, Operand columns)
{
    Builder *b = &g->builder;
    Redirection r = {0};
    EACH (load, loads) {
        Operand square = emit_square(g, load, strip.counter, columns);
        id_map_put(&r.squares, load->pattern.at[0]->id, duplicate(&square, sizeof square));
    }
    Round row = round_open(b, "row", operand_of(g->blocks.count), strip.state);
    Nest run = {LIST(Vars, var_counter(g->column->name, columns))};
    Stms outer = body_open(b);
    r.indices = LIST(Operands, row.counter, operand_of(run.space.at[0]));
    r.copier =
        *copier_at(g, row.counter, emit_binary(b, SCALAR_ADD, strip.counter, LAST(r.indices)));
    r.copier.statement = redirect_load;
    run.body = body_close(b, outer, copy_inline(&r.copier, g->point));
    Slice place = LIST(Slice, subscript_at(row.counter),
                       subscript_range(strip.counter, columns, operand_size(1)));
    Operands next = {0};
    EACH (values, emit(b, exp_op(&op_serial, &run)))
        PUSH(next,
             emit_value(b, (Exp){EXP_UPDATE, .update = {row.state.at[next.count], place, values}}));
    return round_close(b, row, next);
}

Version nest_tiled_transposition(const Lore *lore, const Stm *stm)
{
    const Version none = {"it reads nothing across"};
    Grid g;
    Operands certificates;
    Stms loads = {0};
    if (!find_grid(&g, lore, stm, &certificates))
        return none;
    EACH (step, g.point->stms)
        if (!stm_is_plain(step))
            return none;
    EACH (load, body_loads(g.point))
        if (reads_across(&g, load))
            PUSH(loads, load);
    if (loads.count == 0)
        return none;

    grid_open(&g, SQUARE);
    Operand columns;
    Round strip = pieces_open(&g.builder, g.column->limit, 2 * SQUARE,
                              emit_outputs(&g, certificates), &columns);
    Operands outputs = round_close(&g.builder, strip, emit_square_rows(&g, loads, strip, columns));
    g.blocks.body = body_close(&g.builder, (Stms){0}, outputs);
    return (Version){NULL, g.blocks, .suits = operand_bool(true)};
}
