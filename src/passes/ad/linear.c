/* Whether a site's terms are linear in an array, so that their sum is the term of the array's sum:
 *
 *     sum i { w * g[i] }  =>  w * sum i { g[i] }
 *
 * Nothing else in the term may depend on the counters that are summed. */
#include "passes/ad/sites.h"

typedef enum { DEGREE_CONSTANT, DEGREE_LINEAR, DEGREE_OTHER } Degree;

typedef struct {
    VarSet of[DEGREE_OTHER + 1];
} Degrees;

static Degree degree_of(Degrees *known, Operand operand);

static Degree highest_degree(Degrees *known, Operands operands)
{
    Degree highest = DEGREE_CONSTANT;
    EACH (operand, operands)
        if (degree_of(known, operand) > highest)
            highest = degree_of(known, operand);
    return highest;
}

static bool is_linear(Degrees *known, Operand operand)
{
    return degree_of(known, operand) == DEGREE_LINEAR;
}

/* These two are asked when some operand is linear, and the rest are linear or constant. */
static bool apply_is_linear(Degrees *known, const Apply *apply)
{
    bool first = is_linear(known, apply->arguments.at[0]);
    bool last = is_linear(known, LAST(apply->arguments));
    switch (apply->op) {
    case SCALAR_NEG:
    case SCALAR_ADD:
    case SCALAR_SUB:
        return first && last;
    case SCALAR_MUL:
    case SCALAR_MULZ:
        return first != last;
    default:
        return (scalar_op_exact(apply->op) == SCALAR_DIV || apply->op == SCALAR_DIVZ) && !last;
    }
}

static bool nest_is_linear(Degrees *known, const Nest *nest, int result)
{
    ScalarOp op;
    EACH (fold, nest->folds)
        if (fold.rank > 0 || !lambda_is_scalar_op(fold.op, &op) || op != SCALAR_ADD ||
            !operand_equal(fold.neutral.at[0],
                           operand_constant((Scalar){operand_prim(fold.neutral.at[0])})))
            return false;
    return !nest->after.body && is_linear(known, nest->body->results.at[result]);
}

static Degree degree_by_definition(Degrees *known, const Var *var)
{
    if (var_is_counter(var))
        return degree_of(known, var->limit);
    if (!var->definition)
        return DEGREE_OTHER;
    Degree highest = highest_degree(known, operands_of(stm_free_vars(var->definition)));
    if (highest != DEGREE_LINEAR)
        return highest;
    const Exp *exp = &var->definition->exp;
    bool linear = exp->kind == EXP_APPLY ? apply_is_linear(known, &exp->apply)
                  : exp_nest(exp)        ? nest_is_linear(known, exp_nest(exp), var_position(var))
                                         : exp->kind == EXP_INDEX;
    return linear ? DEGREE_LINEAR : DEGREE_OTHER;
}

static Degree degree_of(Degrees *known, Operand operand)
{
    if (!operand.var)
        return DEGREE_CONSTANT;
    if (operand_is_accumulator(operand))
        return DEGREE_OTHER;
    for (Degree degree = 0; degree <= DEGREE_OTHER; degree++)
        if (var_set_has(&known->of[degree], operand.var))
            return degree;
    Degree degree = degree_by_definition(known, operand.var);
    var_set_add(&known->of[degree], operand.var);
    return degree;
}

bool site_is_linear_in(const AccumulationSite *site, Var *var, const SiteLevel *home)
{
    VarSet stored_over = {0};
    var_set_add_all(&stored_over, home->counters);
    EACH (counter, site->summed)
        if (!var_set_has(&stored_over, counter))
            return false;
    Degrees known = {0};
    var_set_add_all(&known.of[DEGREE_CONSTANT], stm_free_vars(level_path(site->level).at[0]->stm));
    var_set_add(&known.of[DEGREE_LINEAR], var);
    var_set_add_all(&known.of[DEGREE_OTHER], site->summed);
    EACH (value, site->values)
        if (!is_linear(&known, value))
            return false;
    return prim_is_float(var->type.prim) &&
           highest_degree(&known, site_conditions(site)) == DEGREE_CONSTANT;
}
