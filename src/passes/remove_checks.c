/* Bounds-check elimination by symbolic range analysis (ir/tables/ranges.h). It also decides
 * comparisons, and chooses cheaper division. Dead code is left for the simplifier.
 *
 *     map i < n {                                map i < n {
 *         let ok = assert (0 <= i && i < n)  =>      xs[i]
 *         xs[i] given ok                         }
 *     }
 *
 * A proof that rests on an earlier assertion passes that assertion's certificate on, so that it
 * stays alive and stays first. A proof that rests on a loop's running at all is allowed only for an
 * index or a division: the first is never hoisted unguarded, and the second is harmless. */
#include "ir/copy.h"
#include "ir/query.h"
#include "ir/tables/prove.h"
#include "passes/pass.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_PROVE, "prove-assertion");
DEFINE_RULE(RULE_CHEAPEN, "cheapen-by-range");

typedef struct {
    Copier copier;
    Context context;
    const Stm *enclosing; /* whose bodies are being copied */
    VarSet hoistable;     /* certificates that guard something which might leave a loop */
} Remover;

static Proof proof_on(const Remover *r, unsigned grounds)
{
    return (Proof){&r->context, GROUND_BRANCH | grounds};
}

static Operand zero_like(Operand operand)
{
    return operand_integer(operand_prim(operand), 0);
}

/* ---- Assertions ---- */

static bool find_hoistable(const Stm *stm, void *remover)
{
    ExpKind kind = stm->exp.kind;
    if (kind != EXP_INDEX && kind != EXP_UPDATE && kind != EXP_APPLY)
        EACH (certificate, stm->certificates)
            if (certificate.var)
                var_set_add(&((Remover *)remover)->hoistable, certificate.var);
    return false;
}

/* The part of a conjunction that cannot be proved. The rest adds to the certificates. The depth
 * has a limit, since conjunctions may share parts. */
static Operand unproved_part(Remover *r, Operand condition, unsigned grounds,
                             Operands *certificates, int depth)
{
    enum { DEEPEST = 12 };
    const Exp *exp = operand_definition(condition, EXP_APPLY);
    for (int thorough = 0; thorough < 2; thorough++) {
        Proof proof = proof_on(r, grounds | (thorough ? GROUND_ASSERTION : 0));
        if (prove(&proof, condition, true)) {
            APPEND(*certificates, proof.certificates);
            return operand_bool(true);
        }
    }
    if (!exp || exp->apply.op != SCALAR_AND || condition.var->definition->certificates.count > 0 ||
        depth == DEEPEST)
        return condition;
    const Operand *x = exp->apply.arguments.at;
    Operand first = unproved_part(r, x[0], grounds, certificates, depth + 1);
    Operand second = unproved_part(r, x[1], grounds, certificates, depth + 1);
    if (operand_equal(first, x[0]) && operand_equal(second, x[1]))
        return condition;
    return emit_binary(r->copier.builder, SCALAR_AND, first, second);
}

static void copy_assertion(Remover *r, const Stm *stm, Exp exp)
{
    Copier *c = &r->copier;
    Operand condition = exp.assertion.condition;
    Operands certificates = copy_operands(c, stm->certificates);
    unsigned grounds = var_set_has(&r->hoistable, stm->pattern.at[0]) ? 0 : GROUND_REPETITION;
    if (rule_permitted(RULE_PROVE))
        exp.assertion.condition = unproved_part(r, condition, grounds, &certificates, 0);
    int first = c->builder->stms.count;
    Operands token = emit_certified(c->builder, certificates, exp);
    if (!operand_equal(condition, exp.assertion.condition))
        rule_applied(RULE_PROVE, stm, NEW(Body, CLONE(DROP(c->builder->stms, first)), token));
    copier_map_all(c, stm->pattern, token);
    if (operand_is(exp.assertion.condition, true))
        return;
    context_assume(&r->context, condition, true, (Reason){GROUND_ASSERTION | grounds, token});
    if (stm->attributes & ATTRIBUTE_WARN)
        warn(stm->location, "this needs a safety check at run time");
}

/* ---- Arithmetic ---- */

/* Each gives a cheaper form of the value, or the value itself. */

static Operand decide_test(Remover *r, Operand test)
{
    for (int value = 0; value < 2; value++) {
        Proof proof = proof_on(r, 0);
        if (prove(&proof, test, value) && proof.certificates.count == 0)
            return operand_bool(value);
    }
    return test;
}

static Operand decide_extremum(Remover *r, Operand value, const Apply *apply)
{
    const Operand *x = apply->arguments.at;
    for (int low = 0; low < 2; low++) {
        Proof proof = proof_on(r, 0);
        if (prove_order(&proof, x[low], 0, x[!low]))
            return x[apply->op == SCALAR_MIN ? low : !low];
    }
    return value;
}

/* Unsigned division needs no correction for signs, and x % m for 0 <= x < 2m no division at all. */
static Operand cheapen_division(Remover *r, Operand value, const Apply *apply)
{
    Builder *b = r->copier.builder;
    Operand x = apply->arguments.at[0], m = apply->arguments.at[1];
    Proof proof = proof_on(r, GROUND_REPETITION);
    if (!prove_order(&proof, zero_like(x), 0, x) || !prove_order(&proof, zero_like(m), 0, m))
        return value;
    if (apply->op == SCALAR_DIV || apply->op == SCALAR_QUOT)
        return emit_binary(b, SCALAR_UDIV, x, m);
    Sum room;
    proof.steps = 0;
    if (prove_order(&proof, x, 1, m))
        return x;
    if (sum_combine(operand_sum(m), 2, operand_sum(x), -1, &room) &&
        prove_not_negative(&proof, sum_plus(room, -1)))
        return emit_binary(b, SCALAR_UMIN, x, emit_binary(b, SCALAR_SUB, x, m));
    return apply->op == SCALAR_UMOD ? value : emit_binary(b, SCALAR_UMOD, x, m);
}

static Operand cheapen(Remover *r, Operand value, const Apply *apply)
{
    ScalarOp op = apply->op;
    if (value.var->type.kind != KIND_NUMBER ||
        !prim_is_integer(operand_prim(LAST(apply->arguments))))
        return value;
    if (scalar_op_has(op, TRAIT_TEST))
        return decide_test(r, value);
    if (op == SCALAR_MIN || op == SCALAR_MAX)
        return decide_extremum(r, value, apply);
    bool divides = op == SCALAR_DIV || op == SCALAR_QUOT || op == SCALAR_MOD || op == SCALAR_REM ||
                   op == SCALAR_UMOD;
    return divides ? cheapen_division(r, value, apply) : value;
}

/* A cheaper form that is newly computed keeps the certificates and the range of the original. */
static void copy_apply_stm(Remover *r, const Stm *stm)
{
    Builder *b = r->copier.builder;
    copy_stm(&r->copier, stm);
    const Stm *copy = LAST(b->stms);
    Var *original = copy->pattern.at[0];
    if (!rule_permitted(RULE_CHEAPEN))
        return;
    int first = b->stms.count;
    Operand value = cheapen(r, operand_of(original), &copy->exp.apply);
    if (value.var == original)
        return;
    rule_applied(RULE_CHEAPEN, copy, NEW(Body, CLONE(DROP(b->stms, first)), LIST(Operands, value)));
    if (value.var && value.var->id > original->id) {
        ((Stm *)value.var->definition)->certificates = copy->certificates;
        value.var->notes = original->notes;
    } else {
        value = emit_certified(b, copy->certificates, (Exp){EXP_USE, .use = {value}}).at[0];
    }
    copier_map_all(&r->copier, stm->pattern, LIST(Operands, value));
}

/* ---- Keeping the context ---- */

static void copy_checked(Copier *c, const Stm *stm)
{
    Remover *r = (Remover *)c;
    if (stm->exp.kind == EXP_ASSERT)
        return copy_assertion(r, stm, copy_exp(c, &stm->exp));
    if (stm->exp.kind == EXP_APPLY)
        return copy_apply_stm(r, stm);
    int outside = r->context.trail.count;
    r->enclosing = stm;
    Exp exp = copy_exp(c, &stm->exp);
    context_retract(&r->context, outside);
    Operand selector = exp.kind == EXP_BRANCH ? exp.branch.selector : (Operand){0};
    if (selector.var && operand_prim(selector) == PRIM_BOOL && rule_permitted(RULE_CHEAPEN)) {
        exp.branch.selector = decide_test(r, selector);
        if (!exp.branch.selector.var)
            rule_applied(RULE_CHEAPEN, stm, NULL);
    }
    copy_stm_as(c, stm, exp);
}

static void bind(Visitor *v, Var **var, Point point)
{
    Remover *r = (Remover *)v;
    *var = copy_binder(&r->copier, *var, point);
    Operand limit = (*var)->limit;
    if (var_is_counter(*var))
        context_assume_order(&r->context, zero_like(limit), 1, limit, (Reason){GROUND_REPETITION});
}

static void assume_arm(Remover *r, const Stm *stm, const Body *body)
{
    const Branch *branch = &stm->exp.branch;
    Operand selector = copy_operand(&r->copier, branch->selector);
    Reason reason = {GROUND_BRANCH};
    const Arm *arm = branch->arms.at;
    while (arm->body != body)
        arm++;
    bool named = arm != &LAST(branch->arms);
    if (!named && (stm->attributes & ATTRIBUTE_SHORTCUT))
        return;
    if (operand_prim(selector) == PRIM_BOOL && branch->arms.count > 1) {
        bool value = named ? arm->value.integer : !branch->arms.at[0].value.integer;
        context_assume(&r->context, selector, value, reason);
    } else if (named && prim_is_integer(operand_prim(selector))) {
        context_assume_order(&r->context, selector, 0, operand_constant(arm->value), reason);
        context_assume_order(&r->context, operand_constant(arm->value), 0, selector, reason);
    }
}

static const Body *copy_guarded(Copier *c, const Body *body)
{
    Remover *r = (Remover *)c;
    const Stm *stm = r->enclosing;
    int outside = r->context.trail.count;
    if (stm && stm->exp.kind == EXP_BRANCH)
        assume_arm(r, stm, body);
    if (stm && stm->exp.kind == EXP_LOOP && stm->exp.loop.condition && body == stm->exp.loop.body)
        context_assume(&r->context, copy_operand(c, stm->exp.loop.condition->results.at[0]), true,
                       (Reason){GROUND_REPETITION});
    if (!stm)
        body_contains(body, find_hoistable, r);
    body = copy_body(c, body);
    context_retract(&r->context, outside);
    r->enclosing = stm;
    return body;
}

static const Program *remove_checks(const Program *program)
{
    Builder builder = {lore_with(lore_without_derived(program->lore), &table_ranges)};
    Remover remover = {0};
    copier_init(&remover.copier, &builder);
    remover.copier.visitor.binder = bind;
    remover.copier.statement = copy_checked;
    remover.copier.body = copy_guarded;
    return copy_program(&remover.copier, program);
}

const Pass pass_remove_checks = {"remove-checks", NULL, NULL, remove_checks};
