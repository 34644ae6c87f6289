/* Flattening of irregular nests, whose width varies between the points of the maps around them. All
 * their points, end to end, are numbered by one flat counter:
 *
 *     map i < n {                        let offsets, total = exclusive scan (+) ws
 *         map j < ws[i] { f i j } }  =>  let owners = map k < total { last i with offsets[i] <= k }
 *                                        map k < total { f owners[k] (k - offsets[owners[k]]) }
 *
 * A fold over them becomes a segmented scan, as in Blelloch's NESL. Only the length of an array may
 * vary, and not the shape of its rows. */
#include "passes/kernels/forms.h"
#include "passes/kernels/level.h"
#include "support/remarks.h"

/* ---- Numbering the points ---- */

/* Sums of widths stop here, so that one which would wrap asks for more memory than there is. */
static Operand emit_capped(Builder *b, Operand count)
{
    return emit_binary(b, SCALAR_UMIN, count, operand_size((int64_t)1 << 62));
}

/* Gives the total, and then the sums of the widths before each. */
static Operands emit_offsets(Builder *b, Operand widths)
{
    Nest scan = {LIST(Vars, var_counter("i", operand_shape(widths).at[0]))};
    Fold sum = {{vars_like(LIST(Operands, operand_size(0), operand_size(0)))},
                LIST(Operands, operand_size(0)),
                true};
    Stms outer = body_open(b);
    Operand value = emit_binary(b, SCALAR_ADD, operand_of(sum.op.params.at[0]),
                                operand_of(sum.op.params.at[1]));
    sum.op.body = body_close(b, outer, LIST(Operands, emit_capped(b, value)));
    scan.folds = LIST(Folds, sum);

    outer = body_open(b);
    value = emit_capped(b, emit_index(b, widths, operands_of(scan.space)));
    scan.body = body_close(b, outer, LIST(Operands, value, value));
    scan.after.params = vars_like(scan.body->results);
    outer = body_open(b);
    value = emit_binary(b, SCALAR_SUB, operand_of(scan.after.params.at[0]),
                        operand_of(scan.after.params.at[1]));
    scan.after.body = body_close(b, outer, LIST(Operands, value));
    return emit(b, exp_kernel(scan));
}

/* The last index whose offset is at most the position, by bisection. */
static Operand emit_owner(Builder *b, Operand offsets, Operand position)
{
    Operands initial = LIST(Operands, operand_size(0), operand_shape(offsets).at[0]);
    Loop loop = {vars_like(initial), initial};
    Operand first = operand_of(loop.params.at[0]), count = operand_of(loop.params.at[1]);
    Stms outer = body_open(b);
    Operand undecided = emit_binary(b, SCALAR_LT, operand_size(1), count);
    loop.condition = body_close(b, outer, LIST(Operands, undecided));

    outer = body_open(b);
    Operand half = emit_binary(b, SCALAR_LSHR, count, operand_size(1));
    Operand middle = emit_binary(b, SCALAR_ADD, first, half);
    Operand reached =
        emit_binary(b, SCALAR_LE, emit_index(b, offsets, LIST(Operands, middle)), position);
    first = emit_select(b, reached, middle, first);
    count = emit_binary(b, SCALAR_SUB, count, half);
    loop.body = body_close(b, outer, LIST(Operands, first, count));
    return emit(b, (Exp){EXP_LOOP, .loop = loop}).at[0];
}

static Operand emit_reshape(Builder *b, Operand array, Operands shape)
{
    return emit_value(b, (Exp){EXP_RESHAPE, .reshape = {array, shape}});
}

/* The guards may be what keeps a width from being negative. */
static Operand store_widths(Level level, Operand width)
{
    Builder source = {level.extractor->source,
                      .location = level.extractor->copier.builder->location};
    Operand checked = emit_given(&source, level.guards, LIST(Operands, width)).at[0];
    checked = emit_binary(&source, SCALAR_MAX, checked, operand_size(0));
    return level_store(level, source.stms, LIST(Operands, checked), false).at[0];
}

const Ragged *level_ragged(Level *level, Operand width)
{
    for (const Ragged *known = level->known; known; known = known->older)
        if (known->width.var == width.var && known->depth == level->space.count + 1)
            return known;
    Builder *b = level->extractor->copier.builder;
    remark(b->location, "kernel",
           "sizes vary from point to point, so all the rows are laid end to end");
    Operands shape = level_shape(*level);
    Operand widths = store_widths(*level, width);
    Operands sums =
        emit_offsets(b, emit_reshape(b, widths, LIST(Operands, emit_product(b, shape))));

    Nest search = {LIST(Vars, var_counter("i", sums.at[0]))};
    Stms outer = body_open(b);
    Operand owner = emit_owner(b, sums.at[1], operand_of(search.space.at[0]));
    search.body = body_close(b, outer, LIST(Operands, owner));
    Operand owners = emit_value(b, exp_kernel(search));
    return level->known =
               NEW(Ragged, width, level->space.count + 1, sums.at[0],
                   emit_reshape(b, sums.at[1], shape), owners, level->ragged, level->known);
}

/* ---- Folds ---- */

/* One fold for all of the nest's, with a flag that starts it afresh. */
static Fold segmented_fold(Builder *b, const Nest *nest)
{
    Operands neutral = CONCAT(LIST(Operands, operand_bool(false)), nest_neutral(nest));
    Vars left = vars_like(neutral), right = vars_like(neutral);
    Stms outer = body_open(b);
    Operands results =
        LIST(Operands, emit_binary(b, SCALAR_OR, operand_of(left.at[0]), operand_of(right.at[0])));
    const Body *afresh = body_close(b, body_open(b), operands_of(DROP(right, 1)));
    Stms enclosing = body_open(b);
    Operands combined = {0};
    EACH (fold, nest->folds) {
        int first = 1 + combined.count, end = first + fold.neutral.count;
        APPEND(combined,
               emit_apply(b, fold.op,
                          operands_of(CONCAT(SLICE(left, first, end), SLICE(right, first, end)))));
    }
    const Body *onward = body_close(b, enclosing, combined);
    APPEND(results, emit_if(b, operand_of(right.at[0]), afresh, onward));
    return (Fold){{CONCAT(left, right), body_close(b, outer, results)}, neutral};
}

/* A scan over the flat counter, which gives the running values after the nest's mapped ones. */
static Nest segmented_scan(Builder *b, const Nest *nest)
{
    Nest scan = {nest->space, LIST(Folds, segmented_fold(b, nest)), nest->accumulators};
    Stms outer = body_open(b);
    b->stms = nest->body->stms;
    Operand starts = emit_binary(b, SCALAR_EQ, operand_of(nest->space.at[0]), operand_size(0));
    scan.body = body_close(b, outer, CONCAT(LIST(Operands, starts), nest->body->results));

    int fed = nest_fed_count(nest);
    Vars params = nest->after.body ? nest->after.params : vars_like(nest->body->results);
    Operands outputs =
        nest->after.body ? nest->after.body->results : operands_of(DROP(params, fed));
    scan.after.params = CONCAT(vars_like(LIST(Operands, starts)), params);
    outer = body_open(b);
    b->stms = nest->after.body ? nest->after.body->stms : (Stms){0};
    scan.after.body = body_close(b, outer, CONCAT(outputs, operands_of(TAKE(params, fed))));
    return scan;
}

Operands level_emit_ragged_fold(Level outer, Level inner, const Nest *nest)
{
    Builder source = {outer.extractor->source,
                      .location = outer.extractor->copier.builder->location};
    Operands neutral = nest_neutral(nest), rows = {0};
    Nest scan = segmented_scan(&source, nest);
    Operands arrays = DROP(level_emit_nest(inner, &scan), 1 + neutral.count);
    Operand width = nest->space.at[0]->limit;
    EACH_INDEX (i, neutral) {
        Var *row =
            var_new("running", type_array(operand_type(neutral.at[i]), LIST(Operands, width)));
        level_record(outer, row,
                     (Recipe){NULL, TAKE_LAST(arrays, neutral.count).at[i], outer.space.count,
                              .ragged = inner.ragged});
        PUSH(rows, operand_of(row));
    }

    Operand any = emit_binary(&source, SCALAR_LT, operand_size(0), width);
    Stms enclosing = body_open(&source);
    Operand last = emit_binary(&source, SCALAR_SUB, width, operand_size(1));
    Operands totals = emit_index_each(&source, rows, LIST(Operands, last));
    const Body *then = body_close(&source, enclosing, totals);
    totals = emit_if(&source, any, then, body_close(&source, body_open(&source), neutral));
    return CONCAT(level_store(outer, source.stms, totals, true),
                  TAKE(arrays, arrays.count - neutral.count));
}
