/* #[trace] under derivatives. The derivative of a trace is a trace of the derivative, with a role:
 *
 *     let y = trace x as "x"  =>  let dy = trace dx as "x" "tangent" after (y)
 *
 * Reverse mode computes a value any number of times, or never. So the function gets one run of its
 * own that prints, and the sweeps go through a copy whose traces are quiet but for their adjoints:
 *
 *     vjp f x y'  =>  let r = f x
 *                     vjp (quiet f) (x after r) (y' after r)
 *
 * There `after` is a trace with no label, which never prints. It keeps the run alive, and first. */
#include "passes/ad/ad.h"

Operand emit_derived_trace(Differentiator *d, Traced traced, const char *role, Operand derivative,
                           Operands after)
{
    int depth = differentiator_depth(d);
    role = depth > 1 ? format("%s %d", role, depth) : role;
    traced.role = *traced.role ? format("%s of %s", role, traced.role) : role;
    traced.value = derivative;
    traced.is_quiet |= !*traced.label;
    traced.after = after;
    return emit_value(differentiator_builder(d), (Exp){EXP_TRACE, .trace = traced});
}

typedef struct {
    Copier copier;
    const Program *program;
    StringMap twins; /* from each function that prints to the name of its quiet copy */
    bool is_quiet;
} Quieter;

static bool prints(const Stm *stm, void *unused)
{
    return stm_is_trace(stm, unused) && !stm->exp.trace.is_quiet;
}

static bool reaches_print(const Stm *stm, void *program)
{
    return prints(stm, NULL) || (stm->exp.kind == EXP_CALL && stm_reaches(program, stm, prints));
}

static bool needs_run(const Stm *stm, void *program)
{
    return exp_as_op(&stm->exp, &op_vjp) && stm_reaches(program, stm, prints) &&
           stm_is_innermost_mode(program, stm);
}

static Operands emit_after(Builder *b, Operands values, Operands after)
{
    values = CLONE(values);
    EACH_SLOT (value, values) {
        Traced tie = {*value, "", PRIM_NAMES[operand_prim(*value)], "", true, after};
        if (operand_prim(*value) != PRIM_UNIT)
            *value = emit_value(b, (Exp){EXP_TRACE, .trace = tie});
    }
    return values;
}

static Lambda copy_lambda_as(Quieter *q, Lambda lambda, bool is_quiet)
{
    bool outer = q->is_quiet;
    q->is_quiet = is_quiet;
    lambda = copy_lambda(&q->copier, lambda);
    q->is_quiet = outer;
    return lambda;
}

static void add_run(Quieter *q, const Stm *stm)
{
    Copier *c = &q->copier;
    Derivative vjp = *exp_derivative(&stm->exp);
    int first = c->builder->stms.count;
    Operands results = copy_apply(c, vjp.function, copy_operands(c, vjp.point));
    vjp.point = emit_after(c->builder, copy_operands(c, vjp.point), results);
    vjp.seed = emit_after(c->builder, copy_operands(c, vjp.seed), results);
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
    vjp.function = copy_lambda_as(q, vjp.function, true);
    copy_stm_as(c, stm, exp_op(&op_vjp, &vjp));
}

/* A pullback runs only on the way back, so it goes on printing. */
static void quieten_custom(Quieter *q, const Stm *stm)
{
    Derivative custom = *exp_derivative(&stm->exp);
    custom.point = copy_operands(&q->copier, custom.point);
    custom.function = copy_lambda(&q->copier, custom.function);
    custom.pullback = copy_lambda_as(q, custom.pullback, false);
    copy_stm_as(&q->copier, stm, exp_op(&op_with_vjp, &custom));
}

static void quieten_stm(Copier *c, const Stm *stm)
{
    Quieter *q = (Quieter *)c;
    if (!q->is_quiet)
        return needs_run(stm, (void *)q->program) ? add_run(q, stm) : copy_stm(c, stm);
    if (exp_as_op(&stm->exp, &op_with_vjp))
        return quieten_custom(q, stm);
    Exp exp = copy_exp(c, &stm->exp);
    if (exp.kind == EXP_TRACE) {
        exp.trace.is_quiet = true;
        exp.trace.after = (Operands){0};
    } else if (exp.kind == EXP_CALL) {
        exp.call.function = string_map_get(&q->twins, exp.call.function) ?: exp.call.function;
    }
    copy_stm_as(c, stm, exp);
}

/* The simplifier drops the copies that nothing calls. */
const Program *program_with_trace_runs(const Program *program)
{
    if (!program_contains(program, needs_run, (void *)program))
        return program;
    Quieter q = {.program = program};
    copier_init(&q.copier, &(Builder){program->lore});
    q.copier.statement = quieten_stm;
    int unique = var_new(NULL, type_scalar(PRIM_UNIT))->id;
    EACH (function, program->functions)
        if (!function->entry && body_contains(function->body, reaches_print, (void *)program))
            string_map_put(&q.twins, function->name, format("%s_quiet_%d", function->name, unique));

    Program *result = NEW(Program, program->lore, copy_body(&q.copier, program->constants));
    EACH (function, program->functions) {
        PUSH(result->functions, copy_function(&q.copier, function));
        Function twin = *function;
        twin.name = string_map_get(&q.twins, function->name);
        q.is_quiet = true;
        if (twin.name)
            PUSH(result->functions, copy_function(&q.copier, &twin));
        q.is_quiet = false;
    }
    return result;
}
