#include "passes/schedule/classify.h"

#include "ir/slice.h"
#include "passes/schedule/tensorise.h"

/* ---- The axes ---- */

static bool folds_numbers(Axis axis)
{
    EACH (total, axis.stm->pattern)
        if (total->type.kind != KIND_NUMBER)
            return false;
    return true;
}

Stms costly_stms(Stms stms)
{
    Stms costly = {0};
    EACH (stm, stms)
        if (!stm_is_plain(stm) && !stm_is_fallback(stm))
            PUSH(costly, stm);
    return costly;
}

static bool find_sole_axis(const Body *body, const VarSet *outside, Axis *axis)
{
    Stms costly = costly_stms(body->stms);
    return costly.count == 1 && stm_is_axis(costly.at[0], axis) &&
           (!axis->counter->limit.var || var_set_has(outside, axis->counter->limit.var));
}

static const Stm *find_summand(Axis fold)
{
    Operand value = fold.body->results.at[0];
    if (fold.body->results.count > 1 || !value.var)
        return NULL;
    if (fold.nest)
        return operator_adds(fold.nest->folds.at[0].op, 0) ? value.var->definition : NULL;
    return prim_is_integer(operand_prim(value)) ? loop_product(fold) : NULL;
}

LoopNest classify_nest(const Stm *stm, Vars around)
{
    const Nest *outermost = exp_nest(&stm->exp);
    LoopNest nest = {body_accesses(&(Body){LIST(Stms, stm)}, around), outermost->space,
                     outermost->body};
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    Axis axis;
    while (nest_is_map(outermost) && find_sole_axis(nest.point, &outside, &axis) &&
           axis_is_map(axis) &&
           operands_equal(nest.point->results, operands_of(axis.stm->pattern))) {
        nest.parallel = CONCAT(nest.parallel, LIST(Vars, axis.counter));
        nest.point = axis.body;
    }
    for (nest.term = nest.point; find_sole_axis(nest.term, &outside, &axis) && folds_numbers(axis);
         nest.term = axis.body) {
        PUSH(nest.folded, axis.counter);
        nest.reduces |= nest.folded.count == 1 && axis.nest;
        nest.summand = find_summand(axis);
        APPEND(nest.totals, nest.folded.count > 1 ? (Operands){0}
                            : axis.nest           ? nest_neutral(axis.nest)
                                                  : axis.initial);
    }
    EACH (load, body_loads(nest.term))
        if (nest.folded.count == 0 ||
            operand_varies_with_any(nest.accesses, operand_of(load->pattern.at[0]), nest.folded))
            PUSH(nest.loads, load);
    return nest;
}

bool nest_contracts(const LoopNest *nest)
{
    enum { MOST_STMS = 80, FEWEST_STEPS = 8 };
    double steps = 1;
    EACH (limit, space_shape(nest->folded))
        steps *= limit.var ? FEWEST_STEPS : (double)limit.constant.integer;
    return steps >= FEWEST_STEPS && body_is_plain(nest->term) && body_size(nest->term) <= MOST_STMS;
}

/* ---- Reuse ---- */

static bool load_moves(const LoopNest *nest, const Stm *load, const Var *counter)
{
    return load_stride(nest->accesses, load, counter) != STRIDE_ZERO;
}

Stms loads_along(const LoopNest *nest, const Var *counter)
{
    Stms loads = {0};
    EACH (load, nest->loads)
        if (load_moves(nest, load, counter))
            PUSH(loads, load);
    return loads;
}

Vars counters_reusing(const LoopNest *nest, Stms loads, Vars counters)
{
    Vars reusing = {0};
    EACH (counter, counters) {
        bool moves = false;
        EACH (load, loads)
            moves = moves || load_moves(nest, load, counter);
        if (!moves)
            PUSH(reusing, counter);
    }
    return reusing;
}

bool loads_run_along(const LoopNest *nest, Stms loads, const Var *counter)
{
    EACH (load, loads)
        if (load_stride(nest->accesses, load, counter) == STRIDE_UNIT)
            return true;
    return false;
}

/* What is worked out from a column's loads, and is the same along the last row counter, should be
 * the same along the others too. Any for which it is not had better be in the batch. */
static Vars rows_sharing_work(const LoopNest *nest, Vars rows)
{
    const Accesses *a = nest->accesses;
    Vars sharing = {0};
    EACH (row, rows) {
        bool shares = true;
        EACH (stm, nest->term->stms) {
            Operand value = operand_of(stm->pattern.at[0]);
            shares = shares && !(operand_varies_with(a, value, row) &&
                                 operand_varies_with(a, value, LAST(nest->parallel)) &&
                                 !operand_varies_with(a, value, LAST(rows)));
        }
        if (shares)
            PUSH(sharing, row);
    }
    return sharing;
}

bool find_contraction(const LoopNest *nest, Contraction *c)
{
    *c = (Contraction){.column_loads = loads_along(nest, LAST(nest->parallel))};
    c->rows = rows_sharing_work(nest, counters_reusing(nest, c->column_loads, nest->parallel));
    EACH (load, nest->loads)
        if (counters_reusing(nest, LIST(Stms, load), c->rows).count < c->rows.count)
            PUSH(c->row_loads, load);
    c->columns = counters_reusing(nest, c->row_loads, nest->parallel);
    EACH (counter, nest->parallel) {
        bool is_row = vars_find(c->rows, counter) >= 0;
        int column = vars_find(c->columns, counter);
        if (is_row && column >= 0)
            c->columns = CONCAT(TAKE(c->columns, column), DROP(c->columns, column + 1));
        else if (!is_row && column < 0)
            PUSH(c->batch, counter);
    }
    return nest_contracts(nest) && c->row_loads.count > 0 && c->column_loads.count > 0;
}

Contraction contraction_transposed(Contraction c)
{
    return (Contraction){c.batch, c.columns, c.rows, c.column_loads, c.row_loads};
}

/* ---- Rows that go through contractions ---- */

bool nest_contracts_with(const Accesses *accesses, const Stm *stm, const Var *row)
{
    enum { FEWEST_COLUMNS = 16 };
    Axis columns;
    if (!stm_is_axis(stm, &columns) || !columns.nest ||
        operand_varies_with(accesses, columns.counter->limit, row) ||
        (uint64_t)operand_bound(columns.counter->limit) < FEWEST_COLUMNS)
        return false;
    LoopNest nest = classify_nest(stm, (Vars){0});
    nest.accesses = accesses;
    Stms across = loads_along(&nest, columns.counter);
    return nest.parallel.count == 1 && nest_contracts(&nest) && across.count > 0 &&
           counters_reusing(&nest, across, LIST(Vars, (Var *)row)).count > 0 &&
           loads_along(&nest, row).count > 0;
}

static RowWork survey_rows(const Accesses *accesses, const Body *body, const Var *row, bool in_loop)
{
    RowWork work = ROWS_PLAIN;
    Axis loop;
    EACH (stm, body->stms) {
        RowWork own = ROWS_PLAIN;
        if (nest_contracts_with(accesses, stm, row)) {
            const Nest *nest = exp_nest(&stm->exp);
            own = nest_mapped(nest).count == 0 ? ROWS_FOLDED
                  : in_loop                    ? ROWS_IN_LOOP
                                               : ROWS_IN_LAYERS;
        } else if (stm_is_axis(stm, &loop) && !loop.nest &&
                   !operand_varies_with(accesses, loop.counter->limit, row)) {
            own = survey_rows(accesses, loop.body, row, true);
        }
        work = own > work ? own : work;
    }
    return work;
}

RowWork classify_rows(const Body *body, Var *row)
{
    return survey_rows(body_accesses(body, LIST(Vars, row)), body, row, false);
}

/* ---- Transpositions ---- */

Var *find_transposition(const LoopNest *nest)
{
    int last = nest->parallel.count - 1;
    for (int i = last - 1; i >= 0 && body_is_plain(nest->point); i--)
        EACH (load, nest->loads)
            if (load_stride(nest->accesses, load, nest->parallel.at[i]) == STRIDE_UNIT &&
                load_stride(nest->accesses, load, nest->parallel.at[last]) == STRIDE_OTHER)
                return nest->parallel.at[i];
    return NULL;
}
