/* Forward mode, as with dual numbers. The code keeps its structure: wherever values are bound or
 * passed, each active one is followed by its tangent.
 *
 *     let y = sin x                        =>  let y, dy = sin x, cos x * dx
 *     loop a for i < n { a with [i] = y }  =>  loop (a, da) for i < n {
 *                                                  (a with [i] = y, da with [i] = dy) }
 *
 * So a tangent is consumed just where its value is, and updates stay in place. */
#include "passes/ad/ad.h"

typedef struct {
    Copier copier;
    Differentiator *differentiator;
    VarSet active;
    Copier *tangents; /* a substitution, from each active variable */
} Forward;

static bool is_active(const Forward *f, const Var *var)
{
    return var_set_has(&f->active, var);
}

static Operand tangent_of(Forward *f, Operand value)
{
    if (is_active(f, value.var))
        return copy_operand(f->tangents, value);
    return emit_zeros(f->copier.builder, copy_type(&f->copier, operand_type(value)));
}

/* ---- Lists with tangents ---- */

/* Each value, and its tangent if what receives it is active. */
static Operands widen(Forward *f, Operands values, Vars receivers)
{
    Operands wide = {0};
    EACH_INDEX (i, values) {
        PUSH(wide, copy_operand(&f->copier, values.at[i]));
        if (is_active(f, receivers.at[i]))
            PUSH(wide, tangent_of(f, values.at[i]));
    }
    return wide;
}

static Vars widen_binders(Forward *f, Vars vars, Vars receivers, Point point)
{
    Vars wide = {0};
    EACH_INDEX (i, vars) {
        PUSH(wide, copy_binder(&f->copier, vars.at[i], point));
        if (is_active(f, receivers.at[i])) {
            PUSH(wide, var_new(vars.at[i]->name, LAST(wide)->type));
            copier_map(f->tangents, vars.at[i], operand_of(LAST(wide)));
        }
    }
    return wide;
}

static const Body *widen_body(Forward *f, const Body *body, Vars receivers)
{
    Builder *b = f->copier.builder;
    Stms outer = body_open(b);
    copy_stms(&f->copier, body->stms);
    return body_close(b, outer, widen(f, body->results, receivers));
}

static Lambda widen_lambda(Forward *f, Lambda lambda, Vars receivers)
{
    Vars params = widen_binders(f, lambda.params, lambda.params, POINT_LAMBDA_PARAM);
    return (Lambda){params, widen_body(f, lambda.body, receivers)};
}

static void bind_wide(Forward *f, Vars vars, Operands wide)
{
    const Operand *next = wide.at;
    EACH (var, vars) {
        operand_suggest_name(*next, var->name);
        copier_map(&f->copier, var, *next++);
        if (is_active(f, var))
            copier_map(f->tangents, var, *next++);
    }
}

/* ---- Statements with bodies ---- */

/* The operator may treat the tangents of equal operands differently, so it may not commute. */
static Fold widen_fold(Forward *f, Fold fold, Vars totals)
{
    fold.neutral = widen(f, fold.neutral, totals);
    fold.destinations = widen(f, fold.destinations, totals);
    fold.commutative &= fold.rank > 0 || fold.neutral.count == totals.count;
    fold.op = widen_lambda(f, fold.op, totals);
    return fold;
}

static Exp widen_nest(Forward *f, const Nest *nest, Vars pattern)
{
    NestLayout layout = nest_layout(nest);
    Vars accumulators = TAKE(DROP(pattern, layout.accumulators), nest->accumulators.count);
    Vars outputs = CONCAT(accumulators, DROP(pattern, layout.mapped));
    Nest wide = {.accumulators = widen(f, nest->accumulators, accumulators)};
    Vars receivers = {0}, totals = DROP(pattern, layout.folded);
    EACH (fold, nest->folds) {
        Vars own = TAKE(totals, fold.neutral.count);
        PUSH(wide.folds, widen_fold(f, fold, own));
        APPEND(receivers, CONCAT(ZEROED(Vars, fold.rank), own));
        totals = DROP(totals, own.count);
    }
    receivers = nest->after.body ? nest->after.params : CONCAT(receivers, outputs);
    wide.space = copy_binders(&f->copier, nest->space, POINT_LAMBDA_PARAM);
    EACH (counter, nest->space)
        copier_map(f->tangents, counter, tangent_of(f, counter->limit));
    wide.body = widen_body(f, nest->body, receivers);
    if (nest->after.body)
        wide.after = widen_lambda(f, nest->after, outputs);
    return exp_soac(nest_with_parted_folds(f->copier.builder, wide));
}

static Exp widen_branch(Forward *f, const Branch *branch, Vars pattern)
{
    Branch wide = {copy_operand(&f->copier, branch->selector),
                   widen_binders(f, branch->signature, pattern, POINT_BRANCH_TYPE)};
    EACH (arm, branch->arms)
        PUSH(wide.arms, (Arm){arm.value, widen_body(f, arm.body, pattern)});
    return (Exp){EXP_BRANCH, .branch = wide};
}

static Exp widen_loop(Forward *f, const Loop *loop)
{
    Loop wide = {.initial = widen(f, loop->initial, loop->params)};
    wide.params = widen_binders(f, loop->params, loop->params, POINT_LAMBDA_PARAM);
    if (loop->condition)
        wide.condition = copy_body(&f->copier, loop->condition);
    else
        wide.counter = copy_binder(&f->copier, loop->counter, POINT_LAMBDA_PARAM);
    wide.body = widen_body(f, loop->body, loop->params);
    return (Exp){EXP_LOOP, .loop = wide};
}

/* A sum and its tangent stay apart, so that neither needs a lock. */
static Operands emit_wide_accumulate(Forward *f, const Accumulate *accumulate, Vars pattern)
{
    Builder *b = f->copier.builder;
    Accumulate wide = {widen(f, accumulate->accumulators, pattern),
                       copy_operands(&f->copier, accumulate->indices)};
    wide.values = widen(f, accumulate->values, pattern);
    ScalarOp op;
    if (accumulate->op.body && lambda_is_scalar_op(accumulate->op, &op) && op == SCALAR_ADD) {
        EACH_INDEX (i, wide.values) {
            wide.accumulators.at[i] =
                emit_add_into(b, wide.accumulators.at[i], wide.indices, wide.values.at[i]);
            b->attributes = attributes_derived(b->attributes);
        }
        return wide.accumulators;
    }
    if (accumulate->op.body)
        wide.op = widen_lambda(f, accumulate->op, pattern);
    return emit(b, (Exp){EXP_ACCUMULATE, .accumulate = wide});
}

static Forward *forward_new(Differentiator *d, Vars varied, const Body *body);

/* Every result has a tangent. */
static void derive_forward(Differentiator *d, Function *derived, const Function *callee,
                           Bools active)
{
    Vars varied = {0};
    EACH_INDEX (i, active)
        if (active.at[i])
            PUSH(varied, callee->params.at[i]);
    Forward *f = forward_new(d, CONCAT(varied, callee->signature), callee->body);
    derived->params = widen_binders(f, callee->params, callee->params, POINT_FUNCTION_PARAM);
    derived->signature = widen_binders(f, callee->signature, callee->signature, POINT_RETURN_TYPE);
    derived->body = widen_body(f, callee->body, callee->signature);
}

static Operands emit_wide_call(Forward *f, const Call *call)
{
    Vars arguments = {0};
    EACH (argument, call->arguments)
        PUSH(arguments, argument.var);
    const Function *derived = derived_function(
        f->differentiator, call, "jvp", activity_of(&f->active, call->arguments), derive_forward);
    return emit_call(f->copier.builder, derived, widen(f, call->arguments, arguments));
}

/* Forward mode has no use for the pullback. */
static Operands emit_wide_custom(Forward *f, const Derivative *custom, Vars pattern)
{
    bind_wide(f, custom->function.params, widen(f, custom->point, custom->function.params));
    copy_stms(&f->copier, custom->function.body->stms);
    return emit_each(f->copier.builder, EXP_COPY,
                     widen(f, custom->function.body->results, pattern));
}

static Operands emit_wide_iota(Forward *f, const Iota *iota, Vars pattern)
{
    const Body *map = restate_iota(f->copier.builder, iota);
    activity_spread(&f->active, map->stms);
    copy_stms(&f->copier, map->stms);
    return widen(f, map->results, pattern);
}

/* ---- Statements without ---- */

static Operand emit_chain_rule(Forward *f, const Apply *apply, Operand result)
{
    Builder *b = f->copier.builder;
    Apply copy = {apply->op, copy_operands(&f->copier, apply->arguments)};
    Operand total = {0};
    RuleCheck check = rule_check_open(b, &copy, result);
    EACH_INDEX (i, apply->arguments) {
        if (!is_active(f, apply->arguments.at[i].var) || !apply_varies(apply, i))
            continue;
        Operand term = emit_partial(b, &copy, result, i, tangent_of(f, apply->arguments.at[i]));
        total = operand_is_number(total) ? emit_plus(b, total, term) : term;
    }
    return rule_check_close(b, check, total);
}

/* The tangent waits for the value, which is thus printed even if nothing else needs it. */
static Operand emit_traced_tangent(Forward *f, Traced traced, Operand result)
{
    Operands after = LIST(Operands, result);
    EACH (earlier, traced.after)
        if (is_active(f, earlier.var))
            PUSH(after, tangent_of(f, earlier));
    Operand tangent = tangent_of(f, traced.value);
    return emit_derived_trace(f->differentiator, traced, "tangent", tangent, after);
}

/* What is linear does to the tangents as it does to the values. */
static Operand emit_linear(Forward *f, Exp exp)
{
    if (exp.kind == EXP_OPAQUE)
        return tangent_of(f, exp_source(&exp));
    if (exp.kind == EXP_CONVERT)
        exp.convert.value = tangent_of(f, exp.convert.value);
    EACH (slot, exp_moved_slots(&exp))
        *slot = tangent_of(f, *slot);
    return emit_value(f->copier.builder, copy_exp(&f->copier, &exp));
}

static Operands emit_wide(Forward *f, const Stm *stm)
{
    Builder *b = f->copier.builder;
    const Exp *exp = &stm->exp;
    switch (exp->kind) {
    case EXP_BRANCH:
        return emit(b, widen_branch(f, &exp->branch, stm->pattern));
    case EXP_LOOP:
        return emit(b, widen_loop(f, &exp->loop));
    case EXP_ACCUMULATE:
        return emit_wide_accumulate(f, &exp->accumulate, stm->pattern);
    case EXP_IOTA:
        return emit_wide_iota(f, &exp->iota, stm->pattern);
    case EXP_CALL:
        return emit_wide_call(f, &exp->call);
    case EXP_OP:
        return exp_nest(exp) ? emit(b, widen_nest(f, exp_nest(exp), stm->pattern))
                             : emit_wide_custom(f, exp_derivative(exp), stm->pattern);
    default:
        copy_stm(&f->copier, stm);
        Operand result = copy_operand(&f->copier, operand_of(stm->pattern.at[0]));
        b->attributes = attributes_derived(b->attributes);
        return LIST(Operands, result,
                    exp->kind == EXP_APPLY   ? emit_chain_rule(f, &exp->apply, result)
                    : exp->kind == EXP_TRACE ? emit_traced_tangent(f, exp->trace, result)
                                             : emit_linear(f, *exp));
    }
}

static void forward_stm(Copier *c, const Stm *stm)
{
    Forward *f = (Forward *)c;
    if (!var_set_has_any(&f->active, stm->pattern)) {
        c->statement = copy_stm;
        copy_stm(c, stm);
        c->statement = forward_stm;
        return;
    }
    int first = c->builder->stms.count;
    Operands wide = emit_wide(f, stm);
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
    bind_wide(f, stm->pattern, wide);
}

static Forward *forward_new(Differentiator *d, Vars varied, const Body *body)
{
    Forward *f = NEW(Forward, .differentiator = d, .tangents = copier_new(NULL));
    copier_init(&f->copier, differentiator_builder(d));
    f->copier.statement = forward_stm;
    EACH (var, varied)
        activate(&f->active, var);
    activity_spread(&f->active, body->stms);
    return f;
}

Operands emit_jvp(Differentiator *d, const Derivative *jvp)
{
    Forward *f = forward_new(d, jvp->function.params, jvp->function.body);
    copier_map_all(&f->copier, jvp->function.params, jvp->point);
    copier_map_all(f->tangents, jvp->function.params, jvp->seed);
    Operands results = copy_inline(&f->copier, jvp->function.body);
    EACH (result, jvp->function.body->results)
        PUSH(results, tangent_of(f, result));
    return results;
}
