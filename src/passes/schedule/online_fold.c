/* The online fold, by which softmax attention becomes FlashAttention (Milakov and Gimelshein 2018,
 * Dao et al. 2022). Folds that each need the totals of those before, and so a stored row, become
 * one loop over blocks of that row:
 *
 *     m, s = fold max for j { q . k[j] }          loop m, l, o for each block {
 *     l, w = fold + for j { exp(s[j] - m) }           m', s = the first fold, from m
 *     o = map c {                                     l', w = the second, from l * exp(m - m')
 *         fold + for j { w[j] / l * v[j, c] }         o' = the third, from o * exp(m - m') * l / l'
 *     }                                           }
 *
 * After each block the totals are those of the row so far. It is legal if a change of the earlier
 * totals multiplies all the terms of a sum by one ratio (sweeps.h), and then only reorders sums.
 *
 * That is so of real numbers. A sum that is not finite, or that has been scaled up so far that it
 * may have lost terms to underflow, is worked out again as written. So are those that rest on a
 * zero or an infinity, which cannot be rescaled. That needs no memory either, but makes the row
 * anew for each sum, so a row whose weights are all zero, as padding's are, is found out first. */
#include "ir/slice.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/sweeps.h"
#include "passes/simplify/simplify.h"
#include "support/remarks.h"

#include <float.h>
#include <math.h>

DEFINE_RULE(RULE_FOLD_ONLINE, "fold-online");

enum { BLOCK = 96 };

static const double MOST_GROWTH = 0x1p40;

/* What goes round the loop. There is a total and a growth for each total of each sweep. */
typedef struct {
    Operands totals;
    Operands growths; /* the most by which some term of the total has been scaled up */
    Operands scalers;
    Operand suspect; /* where the block begins in which a NaN first showed */
} Progress;

static Operand emit_is_below(Builder *b, Operand x, double limit)
{
    return emit_binary(b, SCALAR_LT, emit_unary(b, SCALAR_ABS, x), real_like(x, limit));
}

static ScalarOp total_operation(const RowSweep *sweep, int total)
{
    ScalarOp op = SCALAR_ADD;
    EACH (fold, sweep->along.nest->folds) {
        if (0 <= total && total < fold.neutral.count)
            operator_component_is(fold.op, total, &op);
        total -= fold.neutral.count;
    }
    return op;
}

/* Finds the scalers, and whether each total is a sum that can be rescaled or needs none. */
static bool can_rescale(Rescaling *r)
{
    EACH_SLOT (sweep, r->row->sweeps) {
        EACH_INDEX (i, sweep->totals) {
            Operand term = sweep->along.body->results.at[i], ratio;
            if (depends_on_totals(r->row, term) &&
                (total_operation(sweep, i) != SCALAR_ADD || !emit_ratio(r, term, &ratio)))
                return false;
        }
        Operands needed = CONCAT(sweep->stm->certificates, sweep->along.stm->certificates);
        if (sweep->across.stm)
            PUSH(needed, sweep->across.counter->limit);
        EACH (operand, needed)
            if (depends_on_totals(r->row, operand))
                return false;
    }
    return true;
}

/* ---- One block ---- */

typedef struct {
    Copier copier; /* for the sweeps, which see stand-ins for the scalers */
    Copier *exact; /* for the statements between them */
    Rescaling *rescaling;
    Operand first, width, offset;
    Progress before, after;
} Blocker;

static void copy_in_block(Copier *c, const Stm *stm)
{
    Blocker *blocker = (Blocker *)c;
    Exp exp = copy_exp(c, &stm->exp);
    if (stream_source(blocker->rescaling->row, stm, &(Operand){0}))
        exp.index.slice = LIST(Slice, subscript_at(blocker->offset));
    copy_stm_as(c, stm, exp);
}

/* Something finite, and for a factor not zero, so that the next block can undo it. */
static Operand emit_stand_in(Builder *b, Scaler scaler, Operand value)
{
    double most = operand_prim(value) == PRIM_F32 ? FLT_MAX : DBL_MAX;
    if (!scaler.is_factor) {
        value = emit_binary(b, SCALAR_MAX, value, real_like(value, -most));
        return emit_binary(b, SCALAR_MIN, value, real_like(value, most));
    }
    Operand is_finite = emit_is_below(b, value, INFINITY);
    Operand is_zero = emit_binary(b, SCALAR_EQ, value, real_like(value, 0));
    Operand suits = emit_binary(b, SCALAR_AND, is_finite, emit_unary(b, SCALAR_NOT, is_zero));
    return emit_select(b, suits, value, real_like(value, 1));
}

static void update_scalers(Blocker *blocker, Vars defined)
{
    EACH_INDEX (i, blocker->rescaling->scalers) {
        Scaler *scaler = &blocker->rescaling->scalers.at[i];
        if (vars_find(defined, scaler->var) < 0)
            continue;
        scaler->before = blocker->before.scalers.at[i];
        scaler->after = blocker->after.scalers.at[i] =
            emit_stand_in(blocker->copier.builder, *scaler,
                          copy_operand(blocker->exact, operand_of(scaler->var)));
        copier_map(&blocker->copier, scaler->var, scaler->after);
    }
}

/* One for each of the sweep's totals. Before the first block there is nothing to scale. */
static Operands emit_ratios(Blocker *blocker, const RowSweep *sweep)
{
    Builder *b = blocker->copier.builder;
    Operand is_first = emit_binary(b, SCALAR_EQ, blocker->first, operand_size(0));
    Operands ratios = {0};
    EACH (term, TAKE(sweep->along.body->results, sweep->totals.count)) {
        Operand ratio, one = real_like(term, 1);
        emit_ratio(blocker->rescaling, term, &ratio);
        PUSH(ratios, ratio.var ? emit_select(b, is_first, real_like(term, 0), ratio) : one);
        Operand growth = blocker->before.growths.at[blocker->after.growths.count];
        growth = emit_binary(b, SCALAR_MUL, growth, emit_unary(b, SCALAR_ABS, LAST(ratios)));
        PUSH(blocker->after.growths,
             emit_select(b, emit_binary(b, SCALAR_LT, growth, one), one, growth));
    }
    return ratios;
}

/* Gives the new totals, and binds the streams. */
static Operands emit_sweep(Blocker *blocker, const RowSweep *sweep, Operands totals,
                           Operands ratios)
{
    Copier *c = &blocker->copier;
    Builder *b = c->builder;
    Axis along = sweep->along;
    Nest nest = {LIST(Vars, var_counter(along.counter->name, blocker->width)),
                 copy_folds(c, along.nest->folds)};
    Stms outer = body_open(b);
    blocker->offset = operand_of(nest.space.at[0]);
    Operand index = emit_binary(b, SCALAR_ADD, blocker->first, blocker->offset);
    Operands results = copy_point(c, along, index, (Operands){0});
    nest.body = body_close(b, outer, results);
    results = emit_certified(b, copy_operands(c, along.stm->certificates), exp_soac(nest));
    copier_map_all(c, DROP(along.stm->pattern, totals.count), DROP(results, totals.count));
    EACH_INDEX (i, totals) {
        Operand earlier = ratios.at[i].var ? emit_binary(b, SCALAR_MUL, totals.at[i], ratios.at[i])
                                           : totals.at[i];
        results.at[i] = emit_binary(b, total_operation(sweep, i), earlier, results.at[i]);
    }
    return TAKE(results, totals.count);
}

/* What the sum needs of the map around it, at a column. */
static void copy_prologue(Copier *c, const RowSweep *sweep, Operands column)
{
    Stms prologue;
    body_slice(sweep->across.body, stm_free_vars(sweep->along.stm), &prologue);
    copier_map_all(c, sweep->across.nest->space, column);
    copy_stms(c, prologue);
}

static Operands emit_sweep_across(Blocker *blocker, const RowSweep *sweep, Operands totals,
                                  Operands ratios)
{
    Copier *c = &blocker->copier;
    Builder *b = c->builder;
    Tabulation map = tabulation_open(b, space_shape(sweep->across.nest->space));
    copy_prologue(c, sweep, map.indices);
    totals = emit_sweep(blocker, sweep, emit_index_each(b, totals, map.indices), ratios);
    totals = tabulation_close(b, map, (Operands){0}, totals);
    certify_from(b, b->stms.count - 1, sweep->stm->certificates);
    return totals;
}

static void emit_block(Blocker *blocker, const SweptRow *row)
{
    Builder *b = blocker->copier.builder;
    Operand is_clean = operand_bool(true);
    EACH (stm, row->stms) {
        const RowSweep *sweep = row_sweep(row, stm);
        b->location = stm->location;
        if (sweep) {
            Operands totals = TAKE(DROP(blocker->before.totals, blocker->after.totals.count),
                                   sweep->totals.count);
            EACH (total, sweep->across.stm ? (Operands){0} : totals)
                is_clean =
                    emit_binary(b, SCALAR_AND, is_clean, emit_binary(b, SCALAR_EQ, total, total));
            Operands ratios = emit_ratios(blocker, sweep);
            totals = (sweep->across.stm ? emit_sweep_across : emit_sweep)(blocker, sweep, totals,
                                                                          ratios);
            copier_map_all(blocker->exact, sweep->totals, totals);
            APPEND(blocker->after.totals, totals);
        } else if (depends_on_totals(row, operand_of(stm->pattern.at[0]))) {
            copy_stm(blocker->exact, stm);
        }
        update_scalers(blocker, stm->pattern);
    }
    blocker->after.suspect = emit_select(b, is_clean, blocker->first, blocker->before.suspect);
}

/* ---- The loop ---- */

static Operands progress_values(Progress p)
{
    return CONCAT(CONCAT(p.totals, p.growths), CONCAT(p.scalers, LIST(Operands, p.suspect)));
}

static Progress progress_like(Progress model, Operands values)
{
    int count = model.totals.count;
    return (Progress){TAKE(values, count), SLICE(values, count, 2 * count),
                      SLICE(values, 2 * count, values.count - 1), LAST(values)};
}

static Progress emit_start(Builder *b, const Rescaling *r)
{
    Progress start = {.suspect = operand_size(0)};
    EACH (sweep, r->row->sweeps) {
        EACH (total, nest_neutral(sweep.along.nest)) {
            PUSH(start.growths, real_like(total, 1));
            if (sweep.across.stm)
                total = emit_value(
                    b, (Exp){EXP_REPLICATE,
                             .replicate = {space_shape(sweep.across.nest->space), total}});
            PUSH(start.totals, total);
        }
    }
    EACH (scaler, r->scalers)
        PUSH(start.scalers, real_like(operand_of(scaler.var), 1));
    return start;
}

static Progress emit_blocks(Builder *b, Rescaling *r)
{
    Progress start = emit_start(b, r);
    Operand extent = emit_extent(b, r->row->sweeps.at[0].along.counter), size = operand_size(BLOCK);
    Operand count = emit_tile_count(b, extent, size);
    OpenAxis blocks = loop_open(b, "block", count, progress_values(start));
    Blocker blocker = {*copier_new(b),
                       copier_new(b),
                       r,
                       emit_binary(b, SCALAR_MUL, blocks.index, size),
                       .before = progress_like(start, blocks.state),
                       .after.scalers = ZEROED(Operands, r->scalers.count)};
    blocker.copier.statement = copy_in_block;
    blocker.width =
        emit_binary(b, SCALAR_MIN, emit_binary(b, SCALAR_SUB, extent, blocker.first), size);
    emit_block(&blocker, r->row);
    return progress_like(start, axis_close(b, blocks, progress_values(blocker.after)));
}

/* ---- As written ---- */

typedef struct {
    Copier copier;
    const SweptRow *row;
    Progress left;    /* what the loop gave, from the totals of the sweep at hand on */
    Operand is_exact; /* whether the scalers so far were their own stand-ins */
    Operand index;
} Recomputer;

/* What a stream would hold is worked out where it is read. */
static void copy_recomputing(Copier *c, const Stm *stm)
{
    Recomputer *r = (Recomputer *)c;
    Operand value;
    const RowSweep *source = stream_source(r->row, stm, &value);
    if (!source)
        return copy_stm(c, stm);
    copy_point(c, source->along, r->index, (Operands){0});
    Operands certificates = CONCAT(stm->certificates, source->stm->certificates);
    copier_map_all(c, stm->pattern,
                   emit_given(c->builder, copy_operands(c, certificates),
                              LIST(Operands, copy_operand(c, value))));
}

/* Sums a value of the axis's body, or its magnitude. It stops at a NaN, and starts where one is
 * likeliest. */
static Operands emit_sum_along(Recomputer *r, Axis along, Operand term, bool of_magnitudes)
{
    Builder *b = r->copier.builder;
    Operand width = along.counter->limit;
    Loop loop = {.initial = LIST(Operands, operand_size(0), real_like(term, 0))};
    loop.params = vars_like(loop.initial);
    Operand done = operand_of(loop.params.at[0]), sum = operand_of(loop.params.at[1]);
    Stms outer = body_open(b);
    Operand goes_on = emit_binary(b, SCALAR_LT, done, width);
    goes_on = emit_binary(b, SCALAR_AND, goes_on, emit_binary(b, SCALAR_EQ, sum, sum));
    loop.condition = body_close(b, outer, LIST(Operands, goes_on));

    outer = body_open(b);
    r->index =
        emit_binary(b, SCALAR_UMOD, emit_binary(b, SCALAR_ADD, r->left.suspect, done), width);
    copy_point(&r->copier, along, r->index, (Operands){0});
    term = copy_operand(&r->copier, term);
    sum = emit_binary(b, SCALAR_ADD, sum, of_magnitudes ? emit_unary(b, SCALAR_ABS, term) : term);
    loop.body = body_close(b, outer,
                           LIST(Operands, emit_binary(b, SCALAR_ADD, done, operand_size(1)), sum));
    Operands certificates = copy_operands(&r->copier, along.stm->certificates);
    return DROP(emit_certified(b, certificates, (Exp){EXP_LOOP, .loop = loop}), 1);
}

/* Whether a row that rests on a stand-in gives this term a weight of zero all along. */
static Operand emit_is_weightless(Recomputer *r, const RowSweep *sweep, Operand term)
{
    Builder *b = r->copier.builder;
    Operand weight;
    if (!find_weight(r->row, sweep, term, &weight))
        return operand_bool(false);
    Operand is_empty = emit_binary(
        b, SCALAR_LE, copy_operand(&r->copier, sweep->across.counter->limit), operand_size(0));
    Operand skips = emit_binary(b, SCALAR_OR, r->is_exact, is_empty);
    const Body *some = body_close(b, body_open(b), LIST(Operands, real_like(term, 1)));
    Stms outer = body_open(b);
    copy_prologue(&r->copier, sweep, LIST(Operands, operand_size(0)));
    const Body *summing = body_close(b, outer, emit_sum_along(r, sweep->along, weight, true));
    return emit_binary(b, SCALAR_EQ, emit_shortcut(b, skips, some, summing).at[0],
                       real_like(term, 0));
}

/* Binds the sweep's totals, at a column if they are arrays. One that is finite has met only finite
 * values, so without weights it is zero. */
static void bind_totals(Recomputer *r, const RowSweep *sweep, Operands column, Operands weightless)
{
    Builder *b = r->copier.builder;
    EACH_INDEX (i, sweep->totals) {
        Operand total = emit_index(b, r->left.totals.at[i], column);
        Operand term = sweep->along.body->results.at[i];
        if (depends_on_totals(r->row, term)) {
            Operand is_sound = emit_is_below(b, r->left.growths.at[i], MOST_GROWTH);
            is_sound = emit_binary(b, SCALAR_AND, r->is_exact, is_sound);
            Operand is_zero = column.count > 0 ? weightless.at[i] : operand_bool(false);
            is_sound = emit_binary(b, SCALAR_OR, is_sound, is_zero);
            is_sound = emit_binary(b, SCALAR_AND, is_sound, emit_is_below(b, total, INFINITY));
            total = emit_select(b, is_zero, real_like(total, 0), total);
            const Body *online = body_close(b, body_open(b), LIST(Operands, total));
            Stms outer = body_open(b);
            const Body *written =
                body_close(b, outer, emit_sum_along(r, sweep->along, term, false));
            total = emit_shortcut(b, is_sound, online, written).at[0];
        }
        copier_map(&r->copier, sweep->totals.at[i], total);
    }
}

static void emit_epilogue(Recomputer *r, const RowSweep *sweep)
{
    Copier *c = &r->copier;
    Operands weightless = {0};
    EACH (term, sweep->along.body->results)
        PUSH(weightless, emit_is_weightless(r, sweep, term));
    Nest nest = {.folds = copy_folds(c, sweep->across.nest->folds)};
    nest.space = copy_binders(c, sweep->across.nest->space, POINT_LAMBDA_PARAM);
    Stms outer = body_open(c->builder);
    EACH (stm, sweep->across.body->stms) {
        if (stm == sweep->along.stm)
            bind_totals(r, sweep, operands_of(nest.space), weightless);
        else
            copy_stms(c, LIST(Stms, stm));
    }
    nest.body = body_close(c->builder, outer, copy_operands(c, sweep->across.body->results));
    copier_map_all(c, sweep->stm->pattern, emit(c->builder, exp_soac(nest)));
}

/* Statements for those of the row, and the values that they give for `wanted`. */
static const Body *row_online(const Lore *lore, Rescaling *rescaling, Operands wanted)
{
    const SweptRow *row = rescaling->row;
    Builder *b = rescaling->builder = NEW(Builder, lore, .location = row->stms.at[0]->location);
    EACH (stm, row->stms)
        if (!row_sweep(row, stm) && !depends_on_totals(row, operand_of(stm->pattern.at[0])))
            PUSH(b->stms, stm);
    Recomputer r = {*copier_new(b), row, emit_blocks(b, rescaling), operand_bool(true)};
    r.copier.statement = copy_recomputing;
    EACH (stm, row->stms) {
        const RowSweep *sweep = row_sweep(row, stm);
        if (!sweep)
            copy_stms(&r.copier, LIST(Stms, stm));
        else if (sweep->across.stm)
            emit_epilogue(&r, sweep);
        else
            bind_totals(&r, sweep, (Operands){0}, (Operands){0});
        r.left.totals = DROP(r.left.totals, sweep ? sweep->totals.count : 0);
        r.left.growths = DROP(r.left.growths, sweep ? sweep->totals.count : 0);
        EACH_INDEX (i, rescaling->scalers) {
            Operand scaler = operand_of(rescaling->scalers.at[i].var);
            if (scaler.var->definition == stm)
                r.is_exact = emit_binary(b, SCALAR_AND, r.is_exact,
                                         emit_binary(b, SCALAR_EQ, copy_operand(&r.copier, scaler),
                                                     r.left.scalers.at[i]));
        }
    }
    return body_close(b, (Stms){0}, copy_operands(&r.copier, wanted));
}

/* ---- The pass ---- */

/* What the row binds, but for its streams. */
static Vars row_outputs(const SweptRow *row)
{
    Vars outputs = {0};
    EACH (stm, row->stms)
        EACH (var, stm->pattern)
            if (!id_map_get(&row->producers, var->id))
                PUSH(outputs, var);
    return outputs;
}

typedef struct {
    Copier copier;
    Axes around; /* the nests, outermost first */
} RowFinder;

/* Otherwise the rows together are no larger than what they are made from. */
static bool shares_keys(Axes around, Axis along)
{
    const Accesses *accesses = body_accesses(&(Body){LIST(Stms, around.at[0].stm)}, (Vars){0});
    EACH (load, body_loads(along.body))
        EACH (rows, around)
            if (load_stride(accesses, load, rows.counter) == STRIDE_ZERO &&
                load_stride(accesses, load, along.counter) != STRIDE_ZERO)
                return true;
    return false;
}

/* Gives how many statements it has replaced. */
static int try_row(Copier *c, Axes around, int first)
{
    SweptRow row;
    Rescaling rescaling = {&row, NEW(Builder, c->builder->lore)};
    if (!find_row(LAST(around).body, first, &row) || !shares_keys(around, row.sweeps.at[0].along))
        return 0;
    Operand width = row.sweeps.at[0].along.counter->limit;
    if ((!width.var && width.constant.integer <= BLOCK) || !can_rescale(&rescaling) ||
        !rule_try(RULE_FOLD_ONLINE, row.stms.at[0]))
        return 0;
    remark(row.stms.at[0]->location, "online",
           "this row is not stored: its %d nests take it a block at a time, and rescale their sums",
           row.sweeps.count);
    Vars outputs = row_outputs(&row);
    const Body *online = row_online(c->builder->lore, &rescaling, operands_of(outputs));
    copier_map_all(c, outputs, copy_inline(c, online));
    return row.stms.count;
}

/* A row on its own has no parallelism but its length. */
static void fold_rows_online(Copier *c, const Stm *stm)
{
    Axis rows;
    if (!stm_is_axis(stm, &rows) || !rows.nest)
        return copy_stm(c, stm);
    Nest nest = {.folds = copy_folds(c, rows.nest->folds),
                 .accumulators = copy_operands(c, rows.initial)};
    nest.space = copy_binders(c, rows.nest->space, POINT_LAMBDA_PARAM);
    Stms outer = body_open(c->builder);
    Axes *around = &((RowFinder *)c)->around;
    PUSH(*around, rows);
    for (int i = 0, replaced; i < rows.body->stms.count; i += replaced ?: 1)
        if (!(replaced = try_row(c, *around, i)))
            copy_stms(c, SLICE(rows.body->stms, i, i + 1));
    around->count--;
    nest.body = body_close(c->builder, outer, copy_operands(c, rows.body->results));
    copy_stm_as(c, stm, exp_soac(nest));
}

static bool holds_row(const Stm *stm, void *unused)
{
    (void)unused;
    const Nest *nest = exp_nest(&stm->exp);
    EACH_INDEX (i, nest ? nest->body->stms : (Stms){0})
        if (find_row(nest->body, i, &(SweptRow){0}))
            return true;
    return false;
}

static const Program *online_fold(const Program *program)
{
    if (!program_contains(program, holds_row, NULL))
        return program;
    RowFinder finder = {*copier_new(NEW(Builder, &lore_soacs))};
    finder.copier.statement = fold_rows_online;
    return program_simplify(copy_program(&finder.copier, program), (SimplifyOptions){0});
}

const Pass pass_online_fold = {"online-fold", "soacs", NULL, online_fold};
