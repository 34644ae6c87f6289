/* Under #[fast_math], gives division, roots, `exp` and `log` of f32s to a device's approximations:
 *
 *     map i { exp(xs[i]) / sqrt(y) }      =>      map i { approx_div(approx_exp(xs[i]), sqrt(y)) }
 *
 * A value must be one value, however often it is computed, and neither the host nor the constant
 * folder can repeat those bits. So `approximate` decides before anything is duplicated, and only
 * for what varies within a nest, which will be in a kernel. Should a copy end up on the host all
 * the same, `confine-approximations` makes every operation of its kind exact again. */
#include "ir/nest.h"
#include "ir/query.h"
#include "ir/target.h"
#include "passes/pass.h"
#include "support/remarks.h"

#include <math.h>

/* ---- Choosing ---- */

typedef struct {
    Copier copier;
    const Program *program;
    VarSet varying;
} Approximator;

static Operand emit_quotient(Approximator *a, Operand dividend, Operand divisor)
{
    Copier *c = &a->copier;
    Builder *b = c->builder;
    const Operand *square = operand_arguments(divisor, SCALAR_SQRT);
    dividend = copy_operand(c, dividend);
    if (square && var_set_has(&a->varying, divisor.var) &&
        stm_is_fast_math(divisor.var->definition, NULL))
        return emit_binary(b, SCALAR_MUL, dividend,
                           emit_unary(b, SCALAR_APPROX_RSQRT, copy_operand(c, *square)));
    if (divisor.var)
        return emit_binary(b, SCALAR_APPROX_DIV, dividend, copy_operand(c, divisor));
    Scalar reciprocal = scalar_of_real(PRIM_F32, 1 / scalar_real(divisor.constant));
    return isnormal(reciprocal.single)
               ? emit_binary(b, SCALAR_MUL, dividend, operand_constant(reciprocal))
               : emit_binary(b, SCALAR_DIV, dividend, divisor);
}

/* Gives unit if the device has no approximation. */
static Operand emit_approximation(Approximator *a, Apply apply)
{
    if (apply.op == SCALAR_DIV)
        return emit_quotient(a, apply.arguments.at[0], apply.arguments.at[1]);
    EACH (op, LIST(Ints, SCALAR_APPROX_SQRT, SCALAR_APPROX_EXP, SCALAR_APPROX_LOG))
        if (scalar_op_exact(op) == apply.op)
            return emit_unary(a->copier.builder, op,
                              copy_operand(&a->copier, apply.arguments.at[0]));
    return (Operand){0};
}

/* Any function but an entry point may be called both from kernels and from the host. */
static bool is_in_entry_point(const Program *program)
{
    return activity.function && program_function(program, activity.function)->entry;
}

static void approximate_stm(Copier *c, const Stm *stm)
{
    Approximator *a = (Approximator *)c;
    const Nest *nest = exp_nest(&stm->exp);
    if (nest && is_in_entry_point(a->program))
        var_set_add_all(&a->varying, nest->space);
    if (!var_set_has_any(&a->varying, stm_free_vars(stm)))
        return copy_stm(c, stm);
    var_set_add_all(&a->varying, stm->pattern);
    if (stm->exp.kind == EXP_LOOP)
        var_set_add_all(&a->varying, stm->exp.loop.params);
    bool is_fast = stm->exp.kind == EXP_APPLY && stm_is_fast_math(stm, NULL) &&
                   stm->pattern.at[0]->type.prim == PRIM_F32 && stm->certificates.count == 0;
    Operand result = is_fast ? emit_approximation(a, stm->exp.apply) : (Operand){0};
    if (result.var)
        copier_map(c, stm->pattern.at[0], result);
    else
        copy_stm(c, stm);
}

static const Program *approximate(const Program *program)
{
    if (!target_can(CAN_APPROXIMATE) || !program_contains(program, stm_is_fast_math, NULL))
        return program;
    Approximator a = {*copier_new(NEW(Builder, program->lore)), program};
    a.copier.statement = approximate_stm;
    return copy_program(&a.copier, program);
}

const Pass pass_approximate = {"approximate", "soacs", NULL, approximate};

/* ---- Keeping them off the host ---- */

typedef struct {
    Copier copier;
    Ints strays; /* the operations that the host has */
} Confiner;

static void find_strays(Confiner *f, const Body *body)
{
    EACH (stm, body->stms) {
        if (stm->exp.kind == EXP_APPLY && scalar_op_has(stm->exp.apply.op, TRAIT_APPROXIMATE)) {
            remark(stm->location, "exact", "the host computes this too, so no kernel uses %s",
                   SCALAR_OP_NAMES[stm->exp.apply.op]);
            PUSH(f->strays, stm->exp.apply.op);
        }
        EACH (inner, stm_is_kernel(stm) ? (Bodies){0} : exp_bodies(&stm->exp))
            find_strays(f, inner);
    }
}

static Apply exact_apply(Builder *b, Apply apply)
{
    if (apply.op != SCALAR_APPROX_RSQRT)
        return (Apply){scalar_op_exact(apply.op), apply.arguments};
    Operand root = emit_unary(b, SCALAR_SQRT, apply.arguments.at[0]);
    return (Apply){SCALAR_DIV,
                   LIST(Operands, operand_constant(scalar_of_integer(PRIM_F32, 1)), root)};
}

static void confine_stm(Copier *c, const Stm *stm)
{
    Exp exp = copy_exp(c, &stm->exp);
    EACH (op, exp.kind == EXP_APPLY ? ((Confiner *)c)->strays : (Ints){0})
        if ((int)exp.apply.op == op)
            exp.apply = exact_apply(c->builder, exp.apply);
    copy_stm_as(c, stm, exp);
}

static const Program *confine_approximations(const Program *program)
{
    Confiner f = {*copier_new(NEW(Builder, program->lore))};
    f.copier.statement = confine_stm;
    EACH (function, target_can(CAN_APPROXIMATE) ? program->functions : (Functions){0})
        find_strays(&f, function->body);
    return f.strays.count > 0 ? copy_program(&f.copier, program) : program;
}

const Pass pass_confine_approximations = {"confine-approximations", "kernels", NULL,
                                          confine_approximations};
