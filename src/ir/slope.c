#include "ir/slope.h"

#include "ir/query.h"
#include "ir/tables/memory.h"
#include "ir/visit.h"

/* ---- Slopes ---- */

Slope operand_slope(const Slopes *slopes, Operand operand)
{
    const Slope *slope = operand.var ? id_map_get(&slopes->of, operand.var->id) : NULL;
    return slope ? *slope : SLOPE_FLAT;
}

bool stm_is_flat(const Slopes *slopes, const Stm *stm)
{
    return stm->pattern.count == 0 ||
           operand_slope(slopes, operand_of(stm->pattern.at[0])) == SLOPE_FLAT;
}

static void set_slope(Slopes *slopes, const Var *var, Slope slope)
{
    static const Slope SLOPES[] = {SLOPE_FLAT, SLOPE_UNIT, SLOPE_OTHER};
    if (slope != SLOPE_FLAT)
        id_map_put(&slopes->of, var->id, &SLOPES[slope]);
}

static Slope slope_sum(Slope a, Slope b)
{
    return a == SLOPE_FLAT ? b : b == SLOPE_FLAT ? a : SLOPE_OTHER;
}

int array_unit_dimension(Operand array)
{
    const Lmad *lmad = operand_lmad(array);
    const Exp *exp = !lmad && array.var->definition ? &array.var->definition->exp : NULL;
    int last = operand_shape(array).count - 1, found = -1;
    if (lmad) {
        EACH_INDEX (i, lmad->strides)
            found = operand_is(lmad->strides.at[i], 1) ? i : found;
        return lmad->strides.count > 0 ? found : last;
    }
    if (!exp || !exp_has(exp, NATURE_VIEW) || exp->kind == EXP_RESHAPE)
        return last;
    int unit = array_unit_dimension(exp_source(exp));
    if (exp->kind == EXP_PERMUTE) {
        EACH_INDEX (i, exp->permute.order)
            found = exp->permute.order.at[i] == unit ? i : found;
        return found;
    }
    if (exp->kind != EXP_INDEX || unit < 0)
        return unit;
    Subscript along = exp->index.slice.at[unit];
    return along.ranged && operand_is(along.stride, 1)
               ? slice_shape(TAKE(exp->index.slice, unit)).count
               : -1;
}

static Slope index_slope(const Slopes *slopes, const Index *index)
{
    Slope slope = operand_slope(slopes, index->array);
    int unit = array_unit_dimension(index->array);
    EACH_INDEX (i, index->slice) {
        Slope own = operand_slope(slopes, index->slice.at[i].start);
        slope = slope_sum(slope, own == SLOPE_UNIT && i != unit ? SLOPE_OTHER : own);
    }
    return slope;
}

/* A number that is read from neighbouring places is itself anything at all. */
static Slope varying_slope(const Slopes *slopes, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_INDEX && !stm_is_load(stm))
        return index_slope(slopes, &exp->index);
    if (exp_has(exp, NATURE_VIEW) && exp->kind != EXP_INDEX)
        return operand_slope(slopes, exp_source(exp));
    if (exp->kind == EXP_CONVERT && prim_is_integer(exp->convert.to))
        return operand_slope(slopes, exp->convert.value);
    if (exp->kind != EXP_APPLY || exp->apply.arguments.count != 2)
        return SLOPE_OTHER;
    ScalarOp op = exp->apply.op;
    Slope a = operand_slope(slopes, exp->apply.arguments.at[0]);
    Slope b = operand_slope(slopes, exp->apply.arguments.at[1]);
    if (op == SCALAR_ADD || op == SCALAR_MIN || op == SCALAR_MAX)
        return slope_sum(a, b);
    bool keeps = op == SCALAR_SUB || op == SCALAR_MOD || op == SCALAR_UMOD;
    return keeps && b == SLOPE_FLAT ? a : SLOPE_OTHER;
}

typedef struct {
    Visitor visitor;
    Slopes slopes;
    bool varies; /* the statement whose bodies are being entered */
} Climber;

static void climb_binder(Visitor *visitor, Var **var, Point point)
{
    Climber *climber = (Climber *)visitor;
    (void)point;
    if (climber->varies && !var_is_counter(*var))
        set_slope(&climber->slopes, *var, SLOPE_OTHER);
}

static void climb_body(Visitor *visitor, const Body **body)
{
    Climber *climber = (Climber *)visitor;
    bool outer = climber->varies;
    EACH (stm, (*body)->stms) {
        climber->varies = false;
        EACH (used, operands_of(stm_free_vars(stm)))
            climber->varies |= operand_slope(&climber->slopes, used) != SLOPE_FLAT;
        if (!climber->varies)
            continue;
        visit_exp(visitor, (Exp *)&stm->exp);
        Slope slope = varying_slope(&climber->slopes, stm);
        EACH (var, stm->pattern)
            set_slope(&climber->slopes, var, slope == SLOPE_FLAT ? SLOPE_OTHER : slope);
    }
    climber->varies = outer;
}

const Slopes *body_slopes(const Body *body, const Var *counter)
{
    Climber *climber = NEW(Climber, {VISIT_READ, NULL, climb_binder, climb_body});
    set_slope(&climber->slopes, counter, SLOPE_UNIT);
    climb_body(&climber->visitor, &body);
    return &climber->slopes;
}

/* ---- Loads ---- */

Slope load_slope(const Slopes *slopes, const Stm *load)
{
    return index_slope(slopes, &load->exp.index);
}

bool stm_is_load(const Stm *stm)
{
    return stm->exp.kind == EXP_INDEX && stm->pattern.at[0]->type.kind == KIND_NUMBER;
}

static bool list_load(const Stm *stm, void *loads)
{
    if (stm_is_load(stm))
        PUSH(*(Stms *)loads, stm);
    return false;
}

Stms body_loads(const Body *body)
{
    Stms loads = {0};
    body_contains(body, list_load, &loads);
    return loads;
}

/* ---- Parts of a body ---- */

static bool has_effect(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    return exp_has(exp, NATURE_FRESH | NATURE_IN_PLACE) || exp->kind == EXP_OP ||
           exp->kind == EXP_CALL || exp->kind == EXP_LOOP;
}

bool stm_is_plain(const Stm *stm)
{
    return !stm_contains(stm, has_effect, NULL);
}

bool stm_is_fallback(const Stm *stm)
{
    return stm->exp.kind == EXP_BRANCH && (stm->attributes & ATTRIBUTE_SHORTCUT) &&
           stm->exp.branch.arms.at[0].body->stms.count == 0;
}

bool body_slice(const Body *body, Vars wanted, Stms *slice)
{
    VarSet live = {0};
    var_set_add_all(&live, wanted);
    Stms backwards = {0};
    for (int i = body->stms.count - 1; i >= 0; i--) {
        if (var_set_has_any(&live, body->stms.at[i]->pattern)) {
            var_set_add_all(&live, stm_free_vars(body->stms.at[i]));
            PUSH(backwards, body->stms.at[i]);
        }
    }
    *slice = (Stms){0};
    while (backwards.count > 0)
        PUSH(*slice, POP(backwards));
    return !body_contains(&(Body){*slice}, has_effect, NULL);
}

const Body *body_without(const Body *body, Vars given)
{
    VarSet known = {0};
    var_set_add_all(&known, given);
    Body *rest = NEW(Body, .results = body->results);
    EACH (stm, body->stms)
        if (!var_set_has_any(&known, stm->pattern))
            PUSH(rest->stms, stm);
    return rest;
}
