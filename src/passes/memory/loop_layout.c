#include "passes/memory/loop_layout.h"

#include "ir/origin.h"
#include "passes/memory/place.h"

/* Where the next value of a parameter may come from. */
typedef struct {
    Copier *copier;
    IdMap inner;    /* from the parameter of an inner loop to the Operands that it may be */
    VarSet reached; /* includes the loop's own parameters */
    bool made;      /* on some path the trip makes it */
    bool viewed;    /* on some path it is older than the trip */
    bool strided;   /* on some path it is not row-major, even if the parameters are */
} ParamSources;

static bool is_strided(Copier *copier, Operand array)
{
    const Lmad *lmad = operand_lmad(copy_operand(copier, array));
    return lmad && lmad->strides.count > 0;
}

static void trace(ParamSources *s, Operand array);

static void trace_inner_loop(ParamSources *s, const Loop *loop, int position)
{
    EACH_INDEX (i, loop->params) {
        Operands values = LIST(Operands, loop->initial.at[i], loop->body->results.at[i]);
        id_map_put(&s->inner, loop->params.at[i]->id, duplicate(&values, sizeof values));
    }
    trace(s, loop->body->results.at[position]);
}

static void trace_definition(ParamSources *s, Operand array, const Exp *exp)
{
    if (exp->kind == EXP_BRANCH) {
        EACH (arm, exp->branch.arms)
            trace(s, arm.body->results.at[var_position(array.var)]);
    } else if (exp->kind == EXP_LOOP) {
        trace_inner_loop(s, &exp->loop, var_position(array.var));
    } else if (exp->kind == EXP_PERMUTE || exp->kind == EXP_INDEX) {
        s->strided |= exp->kind == EXP_PERMUTE ||
                      !slice_is_contiguous(operand_shape(exp->index.array), exp->index.slice);
        trace(s, exp_source(exp));
    } else if (operand_predecessor(array).var != array.var) {
        trace(s, operand_predecessor(array));
    } else {
        s->made = true;
    }
}

static void trace(ParamSources *s, Operand array)
{
    if (!var_set_add(&s->reached, array.var))
        return;
    const Operands *values = id_map_get(&s->inner, array.var->id);
    if (values) {
        EACH (value, *values)
            trace(s, value);
    } else if (array.var->definition && !operand_lmad(copy_operand(s->copier, array))) {
        trace_definition(s, array, &array.var->definition->exp);
    } else {
        s->viewed = true;
        s->strided |= is_strided(s->copier, array);
    }
}

/* A small array costs nothing to copy, and is better off in registers. */
static ParamSources sources_of(const Loop *loop, int position, Copier *copier)
{
    ParamSources sources = {copier};
    const Var *param = loop->params.at[position];
    if (type_needs_memory(param->type) && !type_is_small(param->type))
        trace(&sources, loop->body->results.at[position]);
    if (!sources.made && var_set_has(&sources.reached, param))
        sources.strided |= is_strided(copier, loop->initial.at[position]);
    return sources;
}

Bools loop_strided_params(const Loop *loop, Copier *copier)
{
    VEC(ParamSources) sources = {0};
    EACH_INDEX (i, loop->params)
        PUSH(sources, sources_of(loop, i, copier));
    Bools strided = ZEROED(Bools, loop->params.count);
    VarSet params = {0};
    for (int known = -1; known < params.vars.count;) {
        known = params.vars.count;
        EACH_INDEX (i, sources) {
            const ParamSources *s = &sources.at[i];
            strided.at[i] = s->viewed && (s->strided || var_set_has_any(&s->reached, params.vars));
            if (strided.at[i])
                var_set_add(&params, loop->params.at[i]);
        }
    }
    return strided;
}
