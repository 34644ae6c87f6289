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
 * the results that it has. If the optimiser turns out to need none of those, a *witness* is put in
 * front of the nest: a copy that does nothing but assert, and gives a certificate. Other nests get
 * none, since it would repeat their work or keep them from fusing. */
#include "ir/derivative.h"
#include "ir/query.h"
#include "passes/kernels/forms.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "support/ambient.h"
#include "support/remarks.h"

typedef struct {
    Copier copier;
    StringMap asserting; /* the functions that gain a result */
    Operands pending;    /* the certificates that the open body must hand on */
    bool has_nests;      /* that assert */
    /* The assertions and calls that outlive optimisation without witnesses; null until known. */
    const StringMap *survivors;
    bool in_witness; /* where nothing else needs any nest */
    bool is_quiet;   /* in that of a derivative, which prints its own traces */
} AssertionKeeper;

static bool asserts(const Stm *stm, void *keeper)
{
    if (stm->exp.kind == EXP_CALL)
        return string_map_get(&((AssertionKeeper *)keeper)->asserting, stm->exp.call.function);
    return stm->exp.kind == EXP_ASSERT && stm->attributes & ATTRIBUTE_REQUIRED;
}

static Vars with_token(Vars vars)
{
    return CONCAT(LIST(Vars, var_new("kept", type_scalar(PRIM_UNIT))), vars);
}

/* ---- Bodies ---- */

/* Copies the body into the open one, and adds to `certificates` those that it must hand on. */
static Operands copy_collecting(AssertionKeeper *k, const Body *body, Operands *certificates)
{
    Operands outer = k->pending;
    k->pending = *certificates;
    Operands results = copy_inline(&k->copier, body);
    *certificates = k->pending;
    k->pending = outer;
    return results;
}

static const Body *copy_with_token(AssertionKeeper *k, const Body *body, Operands certificates)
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
    Operands results = CLONE(copy_collecting((AssertionKeeper *)c, body, &certificates));
    EACH_SLOT (result, results)
        if (certificates.count > 0 && operand_type(*result).kind != KIND_ACCUMULATOR)
            *result = emit_guarded(c->builder, certificates, *result);
    return body_close(c->builder, outer, results);
}

/* ---- Witnesses ---- */

/* What tells an assertion or a call from others, however it is copied; null of other statements. */
static const char *identity_of(const Stm *stm)
{
    if (stm->exp.kind == EXP_CALL)
        return format("%s %s", stm->exp.call.function, location_text(stm->location));
    const char *text = NULL;
    EACH (part, stm->exp.kind == EXP_ASSERT ? stm->exp.assertion.message : (Message){0})
        text = format("%s%s", text ?: "", part.text);
    return text;
}

static bool note_survivor(const Stm *stm, void *survivors)
{
    if (identity_of(stm))
        string_map_put(survivors, identity_of(stm), stm);
    return false;
}

static bool is_survivor(const Stm *stm, void *keeper)
{
    const StringMap *survivors = ((AssertionKeeper *)keeper)->survivors;
    return asserts(stm, keeper) && (!survivors || string_map_get(survivors, identity_of(stm)));
}

/* A rehearsal, which spends no fuel and makes no remarks. */
static const StringMap *find_survivors(const Program *program)
{
    const struct RuleControl control = rule_control;
    bool remarking = ambient->remarks_wanted;
    rule_control = (struct RuleControl){.fuel = INT64_MAX};
    ambient->remarks_wanted = false;
    StringMap *survivors = NEW(StringMap, 0);
    program_contains(pass_fuse.run(program), note_survivor, survivors);
    rule_control = control;
    ambient->remarks_wanted = remarking;
    return survivors;
}

/* Runs the body at every point, for its assertions alone. */
static Operand emit_witness_of_points(AssertionKeeper *k, const Nest *nest)
{
    Builder *b = k->copier.builder;
    Operands yes = LIST(Operands, operand_bool(true)), certificates = {0};
    Fold all = {lambda_of_scalar_op(SCALAR_AND, PRIM_BOOL), yes, true};
    Nest witness = {copy_binders(&k->copier, nest->space, POINT_LAMBDA_PARAM), LIST(Folds, all)};
    Stms outer = body_open(b);
    copy_collecting(k, nest->body, &certificates);
    witness.body = body_close(b, outer, emit_given(b, certificates, yes));
    Assert held = {emit_value(b, exp_soac(witness)), LIST(Message, {"An assertion is false."})};
    return emit_value(b, (Exp){EXP_ASSERT, .assertion = held});
}

static bool asserts_only_at_points(AssertionKeeper *k, const Stm *stm)
{
    EACH (body, exp_bodies(&stm->exp))
        if (body != exp_nest(&stm->exp)->body && body_contains(body, asserts, k))
            return false;
    return true;
}

/* What an operator asserts takes a loop. A witness must consume nothing, so a nest that writes to
 * accumulators has none, and a histogram has none for its operator. */
static void emit_witness_of_nest(AssertionKeeper *k, const Stm *stm)
{
    Builder *b = k->copier.builder;
    const Nest *nest = exp_nest(&stm->exp);
    if (nest->accumulators.count > 0)
        return;
    if (nest_is_histogram(nest) || asserts_only_at_points(k, stm)) {
        PUSH(k->pending, emit_witness_of_points(k, nest));
        return;
    }
    Stms outer = body_open(b);
    emit_nest_as_loop(b, nest);
    copy_inline(&k->copier, body_close(b, outer, (Operands){0}));
}

/* A derivative needs its function's values only where that is not linear, so it always gets one. */
static void emit_witness(AssertionKeeper *k, const Stm *stm)
{
    Copier *c = &k->copier;
    const Derivative *derivative = exp_derivative(&stm->exp);
    k->has_nests |= !derivative;
    if (!derivative && !k->in_witness && stm_contains(stm, is_survivor, k))
        return;
    int first = c->builder->stms.count;
    bool outer = k->in_witness, was_quiet = k->is_quiet;
    k->in_witness = true;
    k->is_quiet |= derivative != NULL;
    if (derivative)
        copy_apply(c, derivative->function, copy_operands(c, derivative->point));
    else
        emit_witness_of_nest(k, stm);
    k->in_witness = outer;
    k->is_quiet = was_quiet;
    certify_from(c->builder, first, copy_operands(c, stm->certificates));
}

/* ---- Statements ---- */

static Exp branch_with_token(AssertionKeeper *k, Branch branch)
{
    branch.selector = copy_operand(&k->copier, branch.selector);
    branch.signature = with_token(copy_binders(&k->copier, branch.signature, POINT_BRANCH_TYPE));
    branch.arms = CLONE(branch.arms);
    EACH_SLOT (arm, branch.arms)
        arm->body = copy_with_token(k, arm->body, (Operands){0});
    return (Exp){EXP_BRANCH, .branch = branch};
}

static Exp loop_with_token(AssertionKeeper *k, Loop loop)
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

static Exp exp_with_token(AssertionKeeper *k, const Exp *exp)
{
    if (exp->kind == EXP_BRANCH)
        return branch_with_token(k, exp->branch);
    if (exp->kind == EXP_LOOP)
        return loop_with_token(k, exp->loop);
    Exp call = copy_exp(&k->copier, exp);
    call.call.signature = with_token(call.call.signature);
    return call;
}

/* The last test of a `while`, made again, needs whatever the assertions of any test did. */
static void repeat_condition(AssertionKeeper *k, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    if (loop->condition && body_contains(loop->condition, asserts, k))
        copy_apply(&k->copier, (Lambda){loop->params, loop->condition},
                   copy_operands(&k->copier, operands_of(stm->pattern)));
}

static void keep_stm(Copier *c, const Stm *stm)
{
    AssertionKeeper *k = (AssertionKeeper *)c;
    ExpKind kind = stm->exp.kind;
    if (kind == EXP_TRACE && k->is_quiet)
        return copy_stm_as(c, stm, (Exp){EXP_USE, .use = {copy_operand(c, stm->exp.trace.value)}});
    bool passes_on = kind == EXP_BRANCH || kind == EXP_LOOP || kind == EXP_CALL;
    bool has_assertion = stm_contains(stm, asserts, k);
    if (has_assertion && kind == EXP_OP)
        emit_witness(k, stm);
    if (!has_assertion || !(passes_on || kind == EXP_ASSERT))
        return copy_stm(c, stm);
    Stm changed = *stm;
    changed.attributes &= ~(unsigned)ATTRIBUTE_REQUIRED;
    changed.pattern = passes_on ? with_token(stm->pattern) : stm->pattern;
    copy_stm_as(c, &changed, passes_on ? exp_with_token(k, &stm->exp) : copy_exp(c, &stm->exp));
    PUSH(k->pending, copy_operand(c, operand_of(changed.pattern.at[0])));
    if (kind == EXP_LOOP)
        repeat_condition(k, stm);
}

/* ---- Programs ---- */

/* It takes more than one pass only where functions call each other. */
static bool find_asserting(AssertionKeeper *k, const Program *program)
{
    for (int known = -1; known < k->asserting.count;) {
        known = k->asserting.count;
        EACH (function, program->functions)
            if (body_contains(function->body, asserts, k))
                string_map_put(&k->asserting, function->name, function);
    }
    return k->asserting.count > 0 || body_contains(program->constants, asserts, k);
}

static const Function *function_with_token(AssertionKeeper *k, const Function *old,
                                           Operands certificates)
{
    Function *function = duplicate(old, sizeof *old);
    k->copier.builder->location = old->location;
    function->params = copy_binders(&k->copier, old->params, POINT_FUNCTION_PARAM);
    function->signature = with_token(copy_binders(&k->copier, old->signature, POINT_RETURN_TYPE));
    function->body = copy_with_token(k, old->body, certificates);
    return function;
}

static const Program *program_with_tokens(AssertionKeeper *k, const Program *program)
{
    Builder *b = NEW(Builder, lore_without_derived(program->lore));
    copier_init(&k->copier, b);
    k->copier.statement = keep_stm;
    k->copier.body = copy_guarded;

    Program *result = NEW(Program, b->lore);
    Operands of_constants = {0};
    Stms outer = body_open(b);
    copy_collecting(k, program->constants, &of_constants);
    result->constants = body_close(b, outer, (Operands){0});
    EACH (old, program->functions) {
        Operands inherited = old->entry ? CLONE(of_constants) : (Operands){0};
        bool gains = inherited.count > 0 || string_map_get(&k->asserting, old->name);
        PUSH(result->functions,
             gains ? function_with_token(k, old, inherited) : copy_function(&k->copier, old));
    }
    return result;
}

static const Program *keep_assertions(const Program *program)
{
    AssertionKeeper k = {0};
    if (!find_asserting(&k, program))
        return program;
    const Program *kept = program_with_tokens(&k, program);
    if (!k.has_nests)
        return kept;
    return program_with_tokens(
        &(AssertionKeeper){.asserting = k.asserting, .survivors = find_survivors(kept)}, program);
}

const Pass pass_keep_assertions = {"keep-assertions", "soacs", NULL, keep_assertions};
