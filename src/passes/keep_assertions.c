/* Keeps the assertions that the source makes, whatever becomes of their values.
 *
 * A check lives as long as a statement holds its certificate, and a fold such as `x * 0` or
 * `x == x` may drop every such statement. So the certificate is also handed outwards, as a leading
 * result of each branch, loop and function around it, up to the entry point:
 *
 *     let r = branch c                              let kept, r = branch c
 *       case true { let ok = assert p        =>       case true { let ok = assert p
 *                   yield (0) }                                   yield (ok, 0) }
 *       case _ { yield (0) }                          case _ { yield ((), 0) }
 *
 * The body of a nest or an operator has no room for another result. There the certificate guards
 * the results that it has, so the assertion runs if any of those is needed. */
#include "ir/copy.h"
#include "ir/query.h"
#include "passes/pass.h"

typedef struct {
    Copier copier;
    StringMap asserting; /* the functions that gain a result */
    Operands pending;    /* the certificates that the open body must hand on */
} Keeper;

static bool asserts(const Stm *stm, void *keeper)
{
    if (stm->exp.kind == EXP_CALL)
        return string_map_get(&((Keeper *)keeper)->asserting, stm->exp.call.function);
    return stm->exp.kind == EXP_ASSERT && stm->attributes & ATTRIBUTE_REQUIRED;
}

static Vars with_token(Vars vars)
{
    return CONCAT(LIST(Vars, var_new("kept", type_scalar(PRIM_UNIT))), vars);
}

/* ---- Bodies ---- */

/* Copies the body into the open one, and adds to `certificates` those that it must hand on. */
static Operands copy_collecting(Keeper *k, const Body *body, Operands *certificates)
{
    Operands outer = k->pending;
    k->pending = *certificates;
    Operands results = copy_inline(&k->copier, body);
    *certificates = k->pending;
    k->pending = outer;
    return results;
}

static const Body *copy_with_token(Keeper *k, const Body *body, Operands certificates)
{
    Builder *b = k->copier.builder;
    Stms outer = body_open(b);
    Operands results = copy_collecting(k, body, &certificates);
    Operands token =
        certificates.count == 1 ? certificates : emit_certified(b, certificates, (Exp){EXP_USE});
    return body_close(b, outer, CONCAT(token, results));
}

/* An array that is made after the assertions is guarded where it is made, so that perfectly nested
 * maps stay so. */
static Operand emit_guarded(Builder *b, Operands certificates, Operand value)
{
    const Var *last = LAST(certificates).var;
    Stm *maker = operand_is_array(value) ? (Stm *)value.var->definition : NULL;
    if (maker && value.var->id > last->id && maker != last->definition) {
        maker->certificates = CONCAT(maker->certificates, certificates);
        return value;
    }
    return emit_certified(b, certificates, (Exp){EXP_USE, .use = {value}}).at[0];
}

static const Body *copy_guarded(Copier *c, const Body *body)
{
    Stms outer = body_open(c->builder);
    Operands certificates = {0};
    Operands results = CLONE(copy_collecting((Keeper *)c, body, &certificates));
    EACH_SLOT (result, results)
        if (certificates.count > 0 && operand_type(*result).kind != KIND_ACCUMULATOR)
            *result = emit_guarded(c->builder, certificates, *result);
    return body_close(c->builder, outer, results);
}

/* ---- Statements ---- */

static Exp branch_with_token(Keeper *k, Branch branch)
{
    branch.selector = copy_operand(&k->copier, branch.selector);
    branch.signature = with_token(copy_binders(&k->copier, branch.signature, POINT_BRANCH_TYPE));
    branch.arms = CLONE(branch.arms);
    EACH_SLOT (arm, branch.arms)
        arm->body = copy_with_token(k, arm->body, (Operands){0});
    return (Exp){EXP_BRANCH, .branch = branch};
}

static Exp loop_with_token(Keeper *k, Loop loop)
{
    Copier *c = &k->copier;
    loop.initial = CONCAT(LIST(Operands, {0}), copy_operands(c, loop.initial));
    loop.params = with_token(copy_binders(c, loop.params, POINT_LAMBDA_PARAM));
    if (loop.condition)
        loop.condition = copy_guarded(c, loop.condition);
    else
        loop.counter = copy_binder(c, loop.counter, POINT_LAMBDA_PARAM);
    loop.body = copy_with_token(k, loop.body, (Operands){0});
    return (Exp){EXP_LOOP, .loop = loop};
}

static Exp exp_with_token(Keeper *k, const Exp *exp)
{
    if (exp->kind == EXP_BRANCH)
        return branch_with_token(k, exp->branch);
    if (exp->kind == EXP_LOOP)
        return loop_with_token(k, exp->loop);
    Exp call = copy_exp(&k->copier, exp);
    call.call.signature = with_token(call.call.signature);
    return call;
}

static void keep_stm(Copier *c, const Stm *stm)
{
    Keeper *k = (Keeper *)c;
    ExpKind kind = stm->exp.kind;
    bool passes_on = kind == EXP_BRANCH || kind == EXP_LOOP || kind == EXP_CALL;
    if (!(passes_on || kind == EXP_ASSERT) || !stm_contains(stm, asserts, k))
        return copy_stm(c, stm);
    Stm changed = *stm;
    changed.attributes &= ~(unsigned)ATTRIBUTE_REQUIRED;
    changed.pattern = passes_on ? with_token(stm->pattern) : stm->pattern;
    copy_stm_as(c, &changed, passes_on ? exp_with_token(k, &stm->exp) : copy_exp(c, &stm->exp));
    PUSH(k->pending, copy_operand(c, operand_of(changed.pattern.at[0])));
}

/* ---- Programs ---- */

/* It takes more than one pass only where functions call each other. */
static bool find_asserting(Keeper *k, const Program *program)
{
    for (int known = -1; known < k->asserting.count;) {
        known = k->asserting.count;
        EACH (function, program->functions)
            if (body_contains(function->body, asserts, k))
                string_map_put(&k->asserting, function->name, function);
    }
    return k->asserting.count > 0 || body_contains(program->constants, asserts, k);
}

static const Function *function_with_token(Keeper *k, const Function *old, Operands certificates)
{
    Function *function = duplicate(old, sizeof *old);
    k->copier.builder->location = old->location;
    function->params = copy_binders(&k->copier, old->params, POINT_FUNCTION_PARAM);
    function->signature = with_token(copy_binders(&k->copier, old->signature, POINT_RETURN_TYPE));
    function->body = copy_with_token(k, old->body, certificates);
    return function;
}

static const Program *keep_assertions(const Program *program)
{
    Builder builder = {lore_without_derived(program->lore)};
    Keeper k = {0};
    if (!find_asserting(&k, program))
        return program;
    copier_init(&k.copier, &builder);
    k.copier.statement = keep_stm;
    k.copier.body = copy_guarded;

    Program *result = NEW(Program, builder.lore);
    Operands of_constants = {0};
    Stms outer = body_open(&builder);
    copy_collecting(&k, program->constants, &of_constants);
    result->constants = body_close(&builder, outer, (Operands){0});
    EACH (old, program->functions) {
        Operands inherited = old->entry ? CLONE(of_constants) : (Operands){0};
        bool gains = inherited.count > 0 || string_map_get(&k.asserting, old->name);
        PUSH(result->functions,
             gains ? function_with_token(&k, old, inherited) : copy_function(&k.copier, old));
    }
    return result;
}

const Pass pass_keep_assertions = {"keep-assertions", "soacs", NULL, keep_assertions};
