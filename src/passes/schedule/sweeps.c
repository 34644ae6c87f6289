#include "passes/schedule/sweeps.h"

#include "ir/slice.h"

Operand real_like(Operand model, double value)
{
    return operand_constant(scalar_of_real(operand_prim(model), value));
}

/* ---- Finding them ---- */

static bool folds_simply(Axis axis)
{
    EACH (fold, axis.nest->folds) {
        EACH_INDEX (i, fold.neutral) {
            ScalarOp op;
            Operand neutral = fold.neutral.at[i];
            Prim prim = operand_prim(neutral);
            if (neutral.var || (prim != PRIM_F32 && prim != PRIM_F64) ||
                !operator_component_is(fold.op, i, &op) ||
                !(op == SCALAR_MAX || op == SCALAR_MIN ||
                  (op == SCALAR_ADD && scalar_equal(neutral.constant, scalar_of_real(prim, 0)))))
                return false;
        }
    }
    EACH (value, nest_mapped(axis.nest))
        if (operand_type(value).kind != KIND_NUMBER)
            return false;
    return axis.state.count == 0;
}

static bool is_along(const Stm *stm, Operand width, RowSweep *sweep)
{
    if (!stm_is_axis(stm, &sweep->along) || !sweep->along.nest)
        return false;
    sweep->totals = TAKE(stm->pattern, nest_neutral(sweep->along.nest).count);
    return operand_equal(sweep->along.counter->limit, width) && folds_simply(sweep->along);
}

static bool is_across(const Stm *stm, Operand width, RowSweep *sweep)
{
    int count = 0;
    if (!stm_is_axis(stm, &sweep->across) || !sweep->across.nest || sweep->across.state.count > 0)
        return false;
    EACH (inner, sweep->across.body->stms)
        if (!stm_is_plain(inner) && (count++ > 0 || !is_along(inner, width, sweep)))
            return false;
    return count == 1 && nest_mapped(sweep->along.nest).count == 0;
}

const RowSweep *stream_source(const SweptRow *row, const Stm *stm, Operand *value)
{
    const Var *stream = stm_is_load(stm) ? stm->exp.index.array.var : NULL;
    const RowSweep *source = stream ? id_map_get(&row->producers, stream->id) : NULL;
    if (source)
        *value = source->along.body->results.at[var_position(stream)];
    return source;
}

typedef struct {
    Visitor visitor;
    const SweptRow *row;
    const Var *counter;
    bool reads, strays;
} StreamUses;

static void note_stray(Visitor *visitor, Operand *operand)
{
    StreamUses *uses = (StreamUses *)visitor;
    uses->strays |= operand->var && id_map_get(&uses->row->producers, operand->var->id);
}

static void note_reads(Visitor *visitor, const Body **body)
{
    StreamUses *uses = (StreamUses *)visitor;
    EACH (stm, (*body)->stms) {
        if (stream_source(uses->row, stm, &(Operand){0}) &&
            stm->exp.index.slice.at[0].start.var == uses->counter && uses->counter)
            uses->reads = true;
        else
            visit_stm(visitor, stm);
    }
    visit_operands(visitor, (Operands *)&(*body)->results);
}

static StreamUses stream_uses(const SweptRow *row, const Body *body, const Var *counter)
{
    StreamUses uses = {{VISIT_READ, note_stray, NULL, note_reads}, row, counter};
    note_reads(&uses.visitor, &body);
    return uses;
}

static bool reads_streams(const SweptRow *row, RowSweep sweep)
{
    StreamUses uses = stream_uses(row, &(Body){LIST(Stms, sweep.stm)}, sweep.along.counter);
    return uses.reads && !uses.strays;
}

static void add_sweep(SweptRow *row, RowSweep sweep)
{
    PUSH(row->sweeps, sweep);
    if (sweep.across.stm)
        return;
    APPEND(row->totals, sweep.totals);
    EACH (stream, DROP(sweep.stm->pattern, sweep.totals.count))
        id_map_put(&row->producers, stream->id, duplicate(&sweep, sizeof sweep));
}

bool find_row(const Body *body, int first, SweptRow *row)
{
    const Nest *nest = exp_nest(&body->stms.at[first]->exp);
    RowSweep sweep = {body->stms.at[first]};
    *row = (SweptRow){0};
    if (!nest || !is_along(sweep.stm, nest->space.at[0]->limit, &sweep) ||
        nest_mapped(nest).count == 0 || !body_contains(nest->body, stm_folds, NULL))
        return false;
    add_sweep(row, sweep);
    Operand width = sweep.along.counter->limit;
    for (int i = first + 1; i < body->stms.count; i++) {
        RowSweep across = {body->stms.at[i]}, along = across;
        if (is_across(across.stm, width, &across) && reads_streams(row, across)) {
            /* With no totals so far, a nest that folds is likelier to begin a row than to end one.
             */
            if (row->totals.count == 0 && !axis_is_map(across.across))
                return false;
            add_sweep(row, across);
            row->stms = SLICE(body->stms, first, i + 1);
            break;
        }
        if (is_along(along.stm, width, &along) && reads_streams(row, along))
            add_sweep(row, along);
        else if (!stm_is_plain(along.stm) ||
                 stream_uses(row, &(Body){LIST(Stms, along.stm)}, NULL).strays)
            return false;
    }
    const Body *rest = NEW(Body, DROP(body->stms, first + row->stms.count), body->results);
    if (row->stms.count == 0 || stream_uses(row, rest, NULL).strays)
        return false;
    row->accesses = body_accesses(&(Body){row->stms}, row->totals);
    return true;
}

const RowSweep *row_sweep(const SweptRow *row, const Stm *stm)
{
    EACH_SLOT (sweep, row->sweeps)
        if (sweep->stm == stm)
            return sweep;
    return NULL;
}

bool depends_on_totals(const SweptRow *row, Operand value)
{
    return operand_varies_with_any(row->accesses, value, row->totals);
}

bool find_weight(const SweptRow *row, const RowSweep *sweep, Operand term, Operand *weight)
{
    *weight = term;
    if (!operand_varies_with(row->accesses, term, sweep->across.counter))
        return depends_on_totals(row, term);
    const Exp *exp = operand_definition(term, EXP_APPLY);
    if (!exp || (exp->apply.op != SCALAR_MUL && exp->apply.op != SCALAR_SUMMAND))
        return false;
    int moving = depends_on_totals(row, exp->apply.arguments.at[1]);
    return !depends_on_totals(row, exp->apply.arguments.at[!moving]) &&
           find_weight(row, sweep, exp->apply.arguments.at[moving], weight);
}

/* ---- Rescaling ---- */

static bool is_of_row(const SweptRow *row, const Var *var)
{
    EACH (stm, row->stms)
        if (stm == var->definition)
            return true;
    return false;
}

static bool has_dependent(const SweptRow *row, Operands values)
{
    EACH (value, values)
        if (depends_on_totals(row, value))
            return true;
    return false;
}

/* Totals so far may be anything, so only arithmetic can be trusted with them. */
static bool is_arithmetic_on_totals(const SweptRow *row, Operand value)
{
    if (!depends_on_totals(row, value) || vars_find(row->totals, value.var) >= 0)
        return true;
    const Stm *stm = value.var->definition;
    EACH (used, operands_of(stm_free_vars(stm)))
        if (!is_arithmetic_on_totals(row, used))
            return false;
    return stm->exp.kind == EXP_APPLY || stm->exp.kind == EXP_CONVERT;
}

static bool emit_scaler_change(Rescaling *r, Var *var, bool is_factor, Operand *change)
{
    EACH (scaler, r->scalers) {
        if (scaler.var != var)
            continue;
        *change = emit_binary(r->builder, is_factor ? SCALAR_DIV : SCALAR_SUB, scaler.after,
                              scaler.before);
        return scaler.is_factor == is_factor;
    }
    PUSH(r->scalers, (Scaler){var, is_factor, operand_of(var), operand_of(var)});
    return is_arithmetic_on_totals(r->row, operand_of(var)) &&
           emit_scaler_change(r, var, is_factor, change);
}

static bool is_zero(Operand value)
{
    return !value.var && scalar_equal(value.constant, scalar_of_real(operand_prim(value), 0));
}

static bool is_same_all_along(const SweptRow *row, Operand value)
{
    VarSet outside = {0};
    var_set_add_all(&outside, body_free_vars(&(Body){row->stms}));
    return !value.var || var_set_has(&outside, value.var) ||
           (is_of_row(row, value.var) && !depends_on_totals(row, value));
}

static bool emit_change(Rescaling *r, Operand value, bool as_ratio, Operand *change);

/* Of x op y, where ratios multiply and divide, and differences add and subtract. */
static bool emit_combined(Rescaling *r, ScalarOp op, Operands x, bool as_ratio, Operand *change)
{
    Operand left, right;
    if (!emit_change(r, x.at[0], as_ratio, &left) || !emit_change(r, x.at[1], as_ratio, &right))
        return false;
    *change = emit_binary(r->builder, op, left, right);
    return true;
}

/* Of a choice between a term and zero. */
static bool emit_masked(Rescaling *r, Operand selector, Operands choices, Operand *ratio)
{
    return !depends_on_totals(r->row, selector) && choices.count == 2 &&
           (is_zero(choices.at[0]) || is_zero(choices.at[1])) &&
           emit_change(r, choices.at[is_zero(choices.at[0])], true, ratio);
}

static bool emit_applied_ratio(Rescaling *r, Apply apply, Operand *ratio)
{
    switch (scalar_op_exact(apply.op)) {
    case SCALAR_MUL:
    case SCALAR_SUMMAND:
        return emit_combined(r, SCALAR_MUL, apply.arguments, true, ratio);
    case SCALAR_DIV:
        return emit_combined(r, SCALAR_DIV, apply.arguments, true, ratio);
    case SCALAR_NEG:
        return emit_change(r, apply.arguments.at[0], true, ratio);
    case SCALAR_SELECT:
        return emit_masked(r, apply.arguments.at[0], DROP(apply.arguments, 1), ratio);
    case SCALAR_EXP:
        if (!emit_change(r, apply.arguments.at[0], false, ratio))
            return false;
        *ratio = emit_unary(r->builder, SCALAR_EXP, *ratio);
        return true;
    default:
        return false;
    }
}

/* Of x times, or divided by, a coefficient. */
static bool emit_scaled_difference(Rescaling *r, ScalarOp op, Operands x, Operand *difference)
{
    int moving = op == SCALAR_MUL && depends_on_totals(r->row, x.at[1]);
    if (!emit_change(r, x.at[moving], false, difference))
        return false;
    if (!has_dependent(r->row, x))
        return true;
    *difference = emit_binary(r->builder, op, *difference, x.at[!moving]);
    return is_same_all_along(r->row, x.at[!moving]);
}

static bool emit_applied_difference(Rescaling *r, Apply apply, Operand *difference)
{
    Operands x = apply.arguments;
    Operand addend;
    switch (scalar_op_exact(apply.op)) {
    case SCALAR_ADD:
    case SCALAR_SUB:
        return emit_combined(r, apply.op, x, false, difference);
    case SCALAR_NEG:
        return emit_combined(r, SCALAR_SUB, LIST(Operands, real_like(x.at[0], 0), x.at[0]), false,
                             difference);
    case SCALAR_MUL:
    case SCALAR_DIV:
        return emit_scaled_difference(r, scalar_op_exact(apply.op), x, difference);
    case SCALAR_FMA:
    case SCALAR_MAD:
        if (!emit_scaled_difference(r, SCALAR_MUL, TAKE(x, 2), difference) ||
            !emit_change(r, x.at[2], false, &addend))
            return false;
        *difference = emit_binary(r->builder, SCALAR_ADD, *difference, addend);
        return true;
    default:
        return false;
    }
}

/* How the value changes with the scalers: as a ratio, or else as a difference. */
static bool emit_change(Rescaling *r, Operand value, bool as_ratio, Operand *change)
{
    enum { MOST_STEPS = 256 };
    *change = real_like(value, as_ratio);
    if (!depends_on_totals(r->row, value))
        return true;
    if (is_of_row(r->row, value.var))
        return emit_scaler_change(r, value.var, as_ratio, change);
    const Stm *stm = value.var->definition;
    if (!stm || has_dependent(r->row, stm->certificates) || r->steps++ > MOST_STEPS)
        return false;
    if (stream_source(r->row, stm, &value))
        return emit_change(r, value, as_ratio, change);
    if (stm->exp.kind == EXP_APPLY)
        return (as_ratio ? emit_applied_ratio : emit_applied_difference)(r, stm->exp.apply, change);
    if (stm->exp.kind != EXP_BRANCH || !as_ratio)
        return false;
    Operands choices = {0};
    EACH (arm, stm->exp.branch.arms)
        PUSH(choices, arm.body->results.at[var_position(value.var)]);
    return emit_masked(r, stm->exp.branch.selector, choices, change);
}

bool emit_ratio(Rescaling *r, Operand term, Operand *ratio)
{
    r->steps = 0;
    return emit_change(r, term, true, ratio);
}
