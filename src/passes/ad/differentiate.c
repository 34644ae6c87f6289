/* Automatic differentiation by source transformation: each `jvp` and `vjp` becomes ordinary code.
 *
 *     let y, dy = jvp at (x) along (dx) of { x * x }  =>  let y = x * x
 *                                                         let dy = dx * x + x * dx
 *
 * Derivatives are expanded from the inside out, one level of nesting in each round, so that each
 * mode sees plain, optimised code. A program without any is only looked through. */
#include "passes/ad/differentiate.h"

#include "ir/tables/aliases.h"
#include "passes/ad/ad.h"
#include "passes/ad/sites.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/simplify/simplify.h"
#include "support/ambient.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_JVP, "expand-jvp");
DEFINE_RULE(RULE_VJP, "expand-vjp");

struct Differentiator {
    Copier copier;
    const Program *program;
    Functions functions; /* of the result */
    StringMap derived;
    VarSet read; /* includes each result of a derivative that is, but for constants */
    int round;
    bool nested;
    bool progress;
};

Builder *differentiator_builder(Differentiator *d)
{
    return d->copier.builder;
}

bool differentiator_is_nested(const Differentiator *d)
{
    return d->nested;
}

int differentiator_depth(const Differentiator *d)
{
    return d->round;
}

const Function *derived_function(Differentiator *d, const Call *call, const char *mode,
                                 Bools chosen, Deriver *derive)
{
    const char *key = format("%s %s %d ", call->function, mode, d->nested);
    EACH (choice, chosen)
        key = format("%s%d", key, choice);
    Function *derived = string_map_get(&d->derived, key);
    if (derived)
        return derived;

    Builder *b = d->copier.builder;
    const Builder outer = *b;
    const struct Activity interrupted = activity;
    b->attributes = 0;
    const Function *callee =
        copy_function(&d->copier, program_function(d->program, call->function));
    int unique = var_new(NULL, type_scalar(PRIM_UNIT))->id;
    derived = NEW(Function, format("%s_%s_%d", callee->name, mode, unique),
                  .attributes = callee->attributes, .location = callee->location);
    string_map_put(&d->derived, key, derived);
    derive(d, derived, callee, chosen);
    PUSH(d->functions, derived);
    *b = outer;
    activity = interrupted;
    return derived;
}

/* ---- Finding derivatives ---- */

static bool is_mode(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_as_op(&stm->exp, &op_jvp) || exp_as_op(&stm->exp, &op_vjp);
}

typedef struct {
    const Program *program;
    bool (*test)(const Stm *, void *);
    StringMap entered;
    const Stm *found;
} DerivativeSearch;

/* The body of the function that the statement calls, the first time that it is met. */
static const Body *search_enter(DerivativeSearch *search, const Stm *stm)
{
    if (stm->exp.kind != EXP_CALL || string_map_get(&search->entered, stm->exp.call.function))
        return NULL;
    const Function *callee = program_function(search->program, stm->exp.call.function);
    string_map_put(&search->entered, callee->name, callee);
    return callee->body;
}

/* Whether the statement passes the test, or calls for one that does. */
static bool search_stm(const Stm *stm, void *context)
{
    DerivativeSearch *search = context;
    if (search->test(stm, NULL))
        return (search->found = stm);
    const Body *called = search_enter(search, stm);
    return called && body_contains(called, search_stm, search);
}

bool stm_reaches(const Program *program, const Stm *stm, bool (*test)(const Stm *, void *))
{
    return stm_contains(stm, search_stm, &(DerivativeSearch){program, test});
}

bool stm_is_innermost_mode(const Program *program, const Stm *stm)
{
    return is_mode(stm, NULL) && !body_contains(exp_derivative(&stm->exp)->function.body,
                                                search_stm, &(DerivativeSearch){program, is_mode});
}

/* Some jvp or vjp, or null. */
static const Stm *program_mode(const Program *program)
{
    DerivativeSearch search = {program, is_mode};
    program_contains(program, search_stm, &search);
    return search.found;
}

static bool enter_callee(const Stm *stm, void *search)
{
    const Body *called = search_enter(search, stm);
    return called && body_contains(called, enter_callee, search);
}

static bool enter_differentiated(const Stm *stm, void *search)
{
    return is_mode(stm, NULL) && stm_contains(stm, enter_callee, search);
}

/* ---- Expanding ---- */

/* The results of an Op alias nothing. */
static void replace(Copier *c, const Stm *stm, int first, Operands results)
{
    Operands certificates = copy_operands(c, stm->certificates);
    EACH_INDEX (i, results) {
        Operands shape = copy_operands(c, stm->pattern.at[i]->type.shape);
        Operand fresh = emit_coerce(c->builder, emit_copy(c->builder, results.at[i]), shape);
        copier_map_all(c, SLICE(stm->pattern, i, i + 1),
                       emit_given(c->builder, certificates, LIST(Operands, fresh)));
    }
    certify_from(c->builder, first, certificates);
}

static void expand_innermost(Copier *c, const Stm *stm)
{
    Differentiator *d = (Differentiator *)c;
    if (!is_mode(stm, NULL))
        return copy_stm(c, stm);
    if (!stm_is_innermost_mode(d->program, stm)) {
        bool nested = d->nested;
        d->nested = true;
        copy_stm(c, stm);
        d->nested = nested;
        return;
    }
    d->progress = true;
    if (!rule_try_required(stm->exp.op.info == &op_jvp ? RULE_JVP : RULE_VJP, stm))
        return copy_stm(c, stm);
    int first = c->builder->stms.count;
    Exp exp = copy_exp(c, &stm->exp);
    const Derivative *derivative = exp_derivative(&exp);
    Vars values = TAKE(stm->pattern, derivative->function.body->results.count);
    replace(c, stm, first,
            exp.op.info == &op_jvp
                ? emit_jvp(d, derivative)
                : emit_vjp(d, derivative, activity_of(&d->read, operands_of(values))));
}

static const Body *expand_body(Copier *c, const Body *body)
{
    VarSet *read = &((Differentiator *)c)->read;
    bool follows = false;
    EACH (stm, body->stms) {
        if (follows)
            var_set_add_all(read, stm_free_vars(stm));
        follows = follows || is_mode(stm, NULL);
    }
    EACH (result, body->results)
        if (result.var)
            var_set_add(read, result.var);
    return copy_body(c, body);
}

static void drop_pullback(Copier *c, const Stm *stm)
{
    const Derivative *custom = exp_derivative(&stm->exp);
    if (!custom)
        return copy_stm(c, stm);
    int first = c->builder->stms.count;
    replace(c, stm, first, copy_apply(c, custom->function, copy_operands(c, custom->point)));
}

static void drop_recall(Copier *c, const Stm *stm)
{
    (exp_as_op(&stm->exp, &op_recall) ? drop_pullback : copy_stm)(c, stm);
}

static const Program *expand(const Program *program, int round,
                             void (*statement)(Copier *, const Stm *))
{
    Differentiator d = {.program = program, .round = round};
    Builder builder = {lore_with(lore_without_derived(program->lore), &table_aliases)};
    copier_init(&d.copier, &builder);
    d.copier.statement = statement;
    d.copier.body = expand_body;
    const Body *constants = copy_body(&d.copier, program->constants);
    DerivativeSearch differentiated = {program};
    program_contains(program, enter_differentiated, &differentiated);
    EACH (function, program->functions) {
        d.nested = string_map_get(&differentiated.entered, function->name);
        const Function *copy = copy_function(&d.copier, function);
        PUSH(d.functions, copy);
    }
    if (statement == expand_innermost && !d.progress)
        user_error(program_mode(program)->location,
                   "this derivative cannot be taken, as the function calls for it again");
    return NEW(Program, builder.lore, constants, d.functions);
}

/* Pullbacks are kept for as long as any derivative may need them. */
static const Program *expand_round(const Program *program, int round)
{
    if (program_mode(program))
        program = expand(program_with_trace_runs(program), round, expand_innermost);
    return pass_simplify.run(
        expand(program, round, program_mode(program) ? drop_recall : drop_pullback));
}

/* Fusion and gathering would reorder and repeat what the user has asked to see. */
static const Program *expand_plainly(const Program *program)
{
    for (int round = 1; program_contains(program, stm_is_derivative, NULL); round++)
        program = expand_round(program, round);
    return program;
}

static bool is_observed(const Stm *stm, void *program)
{
    return stm_is_watched(stm, NULL) ||
           (is_mode(stm, NULL) && stm_reaches(program, stm, stm_is_trace));
}

static const Program *differentiate(const Program *program)
{
    if (!program_contains(program, stm_is_derivative, NULL))
        return program;
    if (program_contains(program, is_observed, (void *)program))
        program = expand_plainly(program);
    for (int round = 1; program_contains(program, stm_is_derivative, NULL); round++) {
        bool remarking = ambient->remarks_wanted;
        ambient->remarks_wanted = false;
        program = pass_fuse.run(program);
        ambient->remarks_wanted = remarking;
        program = program_gather_accumulations(expand_round(program, round));
        program = pass_hoist_checks.run(pass_simplify.run(pass_remove_checks.run(program)));
        if (rule_control.bisecting && !rule_permitted(RULE_JVP) && program_mode(program))
            return program; /* the evaluator expands what is left */
    }
    return pass_simplify.run(program_expand_zeros(program));
}

const Pass pass_differentiate = {"differentiate", "soacs", NULL, differentiate};

static bool is_unevaluable(const Stm *stm, void *unused)
{
    return stm_is_derivative(stm, unused) || stm_awaits_check(stm, unused);
}

bool program_is_evaluable(const Program *program)
{
    return !program_contains(program, is_unevaluable, NULL);
}

const Program *program_for_evaluation(const Program *program)
{
    if (program_is_evaluable(program))
        return program;
    program = pass_simplify.run(pass_keep_assertions.run(pass_inline.run(program)));
    return pass_check_nans.run(expand_plainly(program));
}
