/* Other forms of a nest, for where it cannot run as it is. The first two suit any nest, and the
 * last any reduction or scan:
 *
 *     reduce op ne i < n { f i }  =>  loop s = ne for i < n { op s (f i) }
 *                                 =>  let ys = map i < n { f i } in reduce op ne j < n { ys[j] }
 *                                 =>  a loop of log n maps, in which row j takes in row j - 2^k
 *
 * The second is loop fission, and the third is the scan of Hillis and Steele. */
#include "passes/kernels/forms.h"

#include "ir/copy.h"

Tabulation tabulation_open(Builder *b, Operands shape)
{
    Tabulation tabulation = {0};
    EACH (extent, shape) {
        PUSH(tabulation.space, var_counter("i", extent));
        PUSH(tabulation.outer, body_open(b));
    }
    tabulation.indices = operands_of(tabulation.space);
    return tabulation;
}

Operands tabulation_close(Builder *b, Tabulation tabulation, Operands accumulators,
                          Operands results)
{
    for (int i = tabulation.space.count - 1; i >= 0; i--) {
        Nest map = {SLICE(tabulation.space, i, i + 1), .accumulators = accumulators};
        map.body = body_close(b, tabulation.outer.at[i], results);
        results = emit(b, exp_soac(map));
    }
    return results;
}

Operands emit_each(Builder *b, ExpKind kind, Operands values)
{
    Operands results = {0};
    EACH (value, values)
        PUSH(results,
             operand_shape(value).count ? emit_value(b, (Exp){kind, .use = {value}}) : value);
    return results;
}

Operands emit_index_each(Builder *b, Operands arrays, Operands indices)
{
    Operands rows = {0};
    EACH (array, arrays)
        PUSH(rows, emit_index(b, array, indices));
    return rows;
}

/* ---- Sequential ---- */

bool nest_folds_arrays(const Nest *nest)
{
    EACH (neutral, nest_neutral(nest))
        if (operand_is_array(neutral))
            return true;
    return false;
}

Operands emit_unflatten(Builder *b, Operand position, Operands shape)
{
    Operands indices = ZEROED(Operands, shape.count);
    for (int i = shape.count - 1; i > 0; i--) {
        indices.at[i] = emit_binary(b, SCALAR_UMOD, position, shape.at[i]);
        position = emit_binary(b, SCALAR_UDIV, position, shape.at[i]);
    }
    indices.at[0] = position;
    return indices;
}

Operands load_indices(const Stm *load)
{
    Operands indices = {0};
    EACH (subscript, load->exp.index.slice)
        PUSH(indices, subscript.start);
    return indices;
}

Operand emit_reshaped_element(Builder *b, Reshape reshape, Operands indices)
{
    Operand position = operand_size(0);
    EACH_INDEX (i, indices)
        position =
            emit_binary(b, SCALAR_ADD, emit_binary(b, SCALAR_MUL, position, reshape.shape.at[i]),
                        indices.at[i]);
    return emit_index(b, reshape.array, emit_unflatten(b, position, operand_shape(reshape.array)));
}

/* Takes what feeds the folds off the front of `results`, and returns the folds' next states: their
 * running values, or their destinations as accumulators. */
static Operands emit_fold_steps(Copier *c, Folds folds, Operands states, Operands *results)
{
    Operands next = {0};
    EACH (fold, folds) {
        int count = fold.neutral.count;
        Operands state = SLICE(states, next.count, next.count + count);
        Operands values = SLICE(*results, fold.rank, fold.rank + count);
        if (fold.rank > 0) {
            Accumulate update = {state, TAKE(*results, fold.rank), values, copy_lambda(c, fold.op)};
            APPEND(next, emit(c->builder, (Exp){EXP_ACCUMULATE, .accumulate = update}));
        } else {
            APPEND(next, emit_feeding(c, fold.op, state, values));
        }
        *results = DROP(*results, fold.rank + count);
    }
    return next;
}

/* The loop's state is that of the folds, then the accumulators, then the mapped arrays. */
static const Body *emit_point(Builder *b, const Nest *nest, const Loop *loop)
{
    Copier *c = copier_new(b);
    Stms outer = body_open(b);
    Operands state = operands_of(loop->params);
    int folded = nest_neutral(nest).count, accumulators = nest->accumulators.count;
    copier_map_all(c, nest->space,
                   emit_unflatten(b, operand_of(loop->counter), space_shape(nest->space)));
    EACH_INDEX (i, nest->accumulators)
        copier_map(c, nest->accumulators.at[i].var, state.at[folded + i]);

    Operands results = copy_inline(c, nest->body);
    Operands next = emit_fold_steps(c, nest->folds, state, &results);
    if (nest->after.body)
        results = copy_apply(c, nest->after, CONCAT(next, results));
    APPEND(next, TAKE(results, accumulators));
    Operands point = copy_operands(c, operands_of(nest->space));
    EACH (value, DROP(results, accumulators))
        PUSH(next, emit_update(b, state.at[next.count], point, value));
    next = emit_conform(b, loop->params, next);
    return body_close(b, outer, next);
}

Operands emit_nest_as_loop(Builder *b, const Nest *nest)
{
    Operands shape = space_shape(nest->space), initial = {0};
    EACH (fold, nest->folds)
        APPEND(initial, fold.rank > 0 ? emit_each(b, EXP_OPEN, fold.destinations) : fold.neutral);
    int folded = initial.count, mapped = nest_layout(nest).mapped;
    APPEND(initial, nest->accumulators);
    EACH (value, nest_mapped(nest))
        PUSH(initial, emit_blank(b, type_array(operand_type(value), shape)));

    Loop loop = {vars_like(initial), initial, var_counter("i", emit_product(b, shape))};
    loop.body = emit_point(b, nest, &loop);
    Operands state = emit(b, (Exp){EXP_LOOP, .loop = loop});
    if (nest_is_histogram(nest))
        return CONCAT(emit_each(b, EXP_CLOSE, TAKE(state, folded)), DROP(state, folded));
    Operands totals = emit_each(b, EXP_COPY, TAKE(state, folded));
    return CONCAT(CONCAT(SLICE(state, folded, mapped), totals), DROP(state, mapped));
}

/* ---- Fission ---- */

Operands emit_lone_fold(Builder *b, LoneFold lone)
{
    Nest nest = {LIST(Vars, var_counter("i", lone.width)), LIST(Folds, lone.fold)};
    nest.folds.at[0].op = copy_lambda(copier_new(b), lone.fold.op);
    Stms outer = body_open(b);
    Operands fed = emit_index_each(b, lone.inputs, operands_of(nest.space));
    nest.body = body_close(b, outer, fed);
    if (lone.scans) {
        nest.after.params = vars_like(fed);
        nest.after.body = body_close(b, body_open(b), operands_of(nest.after.params));
    }
    return emit(b, exp_soac(nest));
}

/* rows[i] = if reach <= i then op(rows[i - reach], rows[i]) else rows[i] */
static Operands emit_doubling_step(Builder *b, LoneFold lone, Operand reach, Operands rows)
{
    Tabulation each = tabulation_open(b, LIST(Operands, lone.width));
    Operands own = emit_index_each(b, rows, each.indices);
    Operand reaches = emit_binary(b, SCALAR_LE, reach, each.indices.at[0]);
    Stms outer = body_open(b);
    Operand earlier = emit_binary(b, SCALAR_SUB, each.indices.at[0], reach);
    Operands operands = CONCAT(emit_index_each(b, rows, LIST(Operands, earlier)), own);
    Operands combined = emit_apply(b, lone.fold.op, operands);
    const Body *then = body_close(b, outer, combined);
    Operands next = emit_if(b, reaches, then, body_close(b, body_open(b), own));
    return tabulation_close(b, each, (Operands){0}, next);
}

Operands emit_fold_by_doubling(Builder *b, LoneFold lone)
{
    if (nest_folds_arrays(&(Nest){.folds = {&lone.fold, 1}}))
        lone.fold.op = operator_guarded(b, lone.fold);
    Operands initial = CONCAT(LIST(Operands, operand_size(1)), lone.inputs);
    Loop loop = {vars_like(initial), initial};
    Operand reach = operand_of(loop.params.at[0]);
    Stms outer = body_open(b);
    Operand unfinished = emit_binary(b, SCALAR_LT, reach, lone.width);
    loop.condition = body_close(b, outer, LIST(Operands, unfinished));
    outer = body_open(b);
    Operands next = LIST(Operands, emit_binary(b, SCALAR_ADD, reach, reach));
    APPEND(next, emit_doubling_step(b, lone, reach, DROP(operands_of(loop.params), 1)));
    loop.body = body_close(b, outer, next);
    Operands running = DROP(emit(b, (Exp){EXP_LOOP, .loop = loop}), 1);

    Operand empty = emit_binary(b, SCALAR_LE, lone.width, operand_size(0));
    outer = body_open(b);
    Operand last = emit_binary(b, SCALAR_SUB, lone.width, operand_size(1));
    Operands totals = emit_index_each(b, running, LIST(Operands, last));
    /* Programs pass a bound as the neutral element, and every other reduction starts from it. */
    if (!lone.scans)
        totals = emit_apply(b, lone.fold.op, CONCAT(lone.fold.neutral, totals));
    const Body *otherwise = body_close(b, outer, totals);
    totals = emit_if(b, empty, body_close(b, body_open(b), lone.fold.neutral), otherwise);
    totals = emit_each(b, EXP_COPY, totals);
    return lone.scans ? CONCAT(totals, emit_each(b, EXP_COPY, running)) : totals;
}

/* The body, at the point of a map that is being built. */
static Operands emit_body_at(Copier *c, const Nest *nest, Tabulation each)
{
    copier_map_all(c, nest->space, each.indices);
    return copy_inline(c, nest->body);
}

/* What the body carries over need not fit in an array, so it is computed again. */
static Operands emit_after_map(Builder *b, const Nest *nest, Operands running)
{
    Copier *c = copier_new(b);
    Tabulation each = tabulation_open(b, space_shape(nest->space));
    Operands arguments = emit_index_each(b, running, each.indices);
    copier_map_all(c, nest->space, each.indices);
    if (nest->body->results.count > running.count)
        APPEND(arguments, DROP(emit_body_at(c, nest, each), running.count));
    Operands results = copy_apply(c, nest->after, arguments);
    return tabulation_close(b, each, nest->accumulators, results);
}

Operands emit_fission(Builder *b, const Nest *nest, FoldEmitter *emit_fold)
{
    bool scans = nest->after.body;
    int fed = nest_fed_count(nest), accumulators = nest->accumulators.count;
    Tabulation each = tabulation_open(b, space_shape(nest->space));
    Operands results = emit_body_at(copier_new(b), nest, each);
    results = CONCAT(scans ? (Operands){0} : DROP(results, fed), TAKE(results, fed));
    Operands outputs =
        tabulation_close(b, each, scans ? (Operands){0} : nest->accumulators, results);

    Operands inputs = TAKE_LAST(outputs, fed), folded = {0}, running = {0};
    EACH (fold, nest->folds) {
        int count = fold.rank + fold.neutral.count;
        Operands own =
            emit_fold(b, (LoneFold){fold, nest->space.at[0]->limit, TAKE(inputs, count), scans});
        APPEND(folded, TAKE(own, fold.neutral.count));
        APPEND(running, DROP(own, fold.neutral.count));
        inputs = DROP(inputs, count);
    }
    outputs = scans ? emit_after_map(b, nest, running) : TAKE(outputs, outputs.count - fed);
    if (nest_is_histogram(nest))
        return CONCAT(folded, outputs);
    return CONCAT(CONCAT(TAKE(outputs, accumulators), folded), DROP(outputs, accumulators));
}

Operands emit_given(Builder *b, Operands certificates, Operands values)
{
    Operands guarded = {0};
    EACH (value, values)
        APPEND(guarded, emit_certified(b, certificates, (Exp){EXP_USE, .use = {value}}));
    return guarded;
}
