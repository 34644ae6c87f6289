/* Cheaper integer arithmetic: on counters in 32 bits, and division as multiplication.
 *
 * A kernel takes for granted that the host's values which meet
 * its counters are below SMALL, and the runtime tests that at each launch. From there each
 * variable has a magnitude that it cannot exceed. */
#include "backends/gpu/gpu.h"

#include <math.h>

static const double SMALL = 1e9; /* as in runtime/kernels.c */

static double magnitude(const KernelBuilder *k, Operand operand, Terms *assumed)
{
    if (!operand.var)
        return fabs((double)operand.constant.integer);
    Term argument = id_map_get(&k->arguments, operand.var->id);
    if (argument) {
        PUSH(*assumed, argument);
        return SMALL;
    }
    if (var_is_counter(operand.var))
        return magnitude(k, operand.var->limit, assumed);
    const double *known = id_map_get(&k->magnitudes, operand.var->id);
    return known ? *known : INFINITY;
}

static Term term_at_most(Term a, Term b)
{
    return term_not(term_less(b, a));
}

static bool is_small_count(const KernelBuilder *k, Operand operand)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    if (exp && (exp->apply.op == SCALAR_UDIV || exp->apply.op == SCALAR_UMOD))
        return id_map_get(&k->magnitudes, operand.var->id);
    return operand.var && var_is_counter(operand.var) &&
           !id_map_get(&k->arguments, operand.var->id) &&
           magnitude(k, operand, &(Terms){0}) <= SMALL;
}

/* By a divisor of the host's, which works out how to multiply instead. */
static Term divide_by_argument(Lowering *l, const Stm *stm, Term divisor)
{
    KernelBuilder *k = l->kernel;
    Imp *host = &k->host.imp;
    ScalarOp op = stm->exp.apply.op;
    Operand dividend = stm->exp.apply.arguments.at[0];
    Term value = lower_operand(l, dividend), quotient;
    bool is_signed = op == SCALAR_DIV || op == SCALAR_MOD;
    if (!is_signed && is_small_count(k, dividend)) {
        Terms assumed = {0};
        id_map_put(&k->magnitudes, stm->pattern.at[0]->id,
                   NEW(double, magnitude(k, dividend, &assumed)));
        EACH (limit, assumed)
            kernel_assume_small(k, limit);
        quotient = kernel_divide(l, value, divisor);
        return op == SCALAR_UDIV ? quotient : term_sub(value, term_mul(quotient, divisor));
    }
    Term reciprocal = imp_let(host, "reciprocal", INTRINSIC(RECIPROCAL, divisor));
    Term bits = imp_let(host, "bits", INTRINSIC(BITS_BELOW, divisor));
    quotient = is_signed ? INTRINSIC(DIV_BY, value, divisor, reciprocal, bits)
                         : INTRINSIC(UDIV_BY, value, reciprocal, bits);
    if (op == SCALAR_DIV || op == SCALAR_UDIV)
        return quotient;
    return term_apply(SCALAR_SUB,
                      LIST(Terms, value, term_apply(SCALAR_MUL, LIST(Terms, quotient, divisor))));
}

Term narrow_apply(Lowering *l, const Stm *stm)
{
    static Term (*const NARROW[])(Term, Term) = {
        [SCALAR_ADD] = term_add, [SCALAR_SUB] = term_sub, [SCALAR_MIN] = term_min,
        [SCALAR_MAX] = term_max, [SCALAR_LT] = term_less, [SCALAR_LE] = term_at_most};
    ScalarOp op = stm->exp.apply.op;
    const Operand *x = stm->exp.apply.arguments.at;
    bool divides = op == SCALAR_DIV || op == SCALAR_MOD || op == SCALAR_UDIV || op == SCALAR_UMOD;
    Term divisor = divides && x[1].var ? id_map_get(&l->kernel->arguments, x[1].var->id) : NULL;
    if (divisor && operand_prim(x[1]) == PRIM_I64)
        return divide_by_argument(l, stm, divisor);
    if ((int)op >= COUNT_OF(NARROW) || !NARROW[op] || operand_prim(x[0]) != PRIM_I64)
        return lower_apply(l, stm);
    Terms assumed = {0};
    double a = magnitude(l->kernel, x[0], &assumed), b = magnitude(l->kernel, x[1], &assumed);
    double most = op == SCALAR_ADD || op == SCALAR_SUB ? a + b : fmax(a, b);
    if (most > INT32_MAX)
        return lower_apply(l, stm);
    EACH (value, assumed)
        kernel_assume_small(l->kernel, value);
    id_map_put(&l->kernel->magnitudes, stm->pattern.at[0]->id, NEW(double, most));
    return NARROW[op](lower_operand(l, x[0]), lower_operand(l, x[1]));
}
