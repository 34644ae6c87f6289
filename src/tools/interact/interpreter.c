#include "tools/interact/interpreter.h"

#include "frontend/syntax/lexer.h"
#include "frontend/types/algebra.h"
#include "ir/derivative.h"
#include "ir/query.h"
#include "tools/interact/display.h"

#include <math.h>
#include <stdlib.h>

/* ---- Checking ---- */

void interpreter_load(Interpreter *in, const char *path)
{
    Workspace *workspace = in->workspace;
    workspace_enter(workspace);
    heap_start_collecting();
    ambient->warning_policy = workspace->options.warnings;
    const Checked *checked = path ? workspace_check(workspace, path)
                                  : loader_check(workspace->loader, NEW(Source, "", ""));
    in->scope = checked_require(checked)->scope;
    in->known = (IdMap){0};
}

const Scope *interpreter_scope(const Interpreter *in)
{
    return in->pause ? lexical_scope(in->pause->frames.at[in->pause->chosen].site->lexical)
                     : in->scope;
}

/* What is typed at a prompt would be warned of at every turn, for leaving types to their defaults.
 */
static const Checked *check(Interpreter *in, ParsedFile file)
{
    workspace_enter(in->workspace);
    ambient->warning_policy = WARNINGS_HIDDEN;
    return checked_require(loader_check_more(in->workspace->loader, file, interpreter_scope(in)));
}

const Definition *interpreter_check(Interpreter *in, const Source *expression)
{
    Declarations constant = LIST(Declarations, parse_expression(expression, "the expression"));
    return check(in, (ParsedFile){expression, constant})->definitions.at[0];
}

/* ---- Watching an evaluation ---- */

/* In statements and elements: about as long as it takes to build a small executable. */
enum { EVALUATOR_BUDGET = 1000000 };

typedef struct {
    Watcher watcher;
    Interpreter *interpreter;
    const LoweredExpression *lowered;
    Computation computation;
    bool may_pause;
    int64_t budget;
    Values results;
} Supervision;

static void add_frames(Pause *pause, const TermSite *site, int calls)
{
    for (; site; site = site->caller)
        PUSH(pause->frames, {site, calls});
}

static void pause_at(Supervision *s, const Evaluator *evaluator, const TermSite *site,
                     const char *reason)
{
    enum { MOST_CALLS = 100 };
    Interpreter *in = s->interpreter;
    if (!site || string_map_get(&in->skipped, location_text(site->location)))
        return;
    Pause *pause = NEW(Pause, reason, evaluator);
    add_frames(pause, site, 0);
    for (int level = 0; level < MOST_CALLS && evaluator_call(evaluator, level); level++)
        add_frames(pause, site_of(s->lowered, evaluator_call(evaluator, level)), level + 1);
    in->pause = pause;
    in->on_pause(in);
    in->pause = NULL;
}

static bool is_nan(Scalar number)
{
    return prim_is_float(number.prim) && isnan(scalar_real(number));
}

static bool makes_nan(Evaluator *evaluator, const Exp *exp)
{
    Scalar operands[3];
    if (exp->kind != EXP_APPLY)
        return false;
    EACH_INDEX (i, exp->apply.arguments) {
        operands[i] = evaluate_operand(evaluator, exp->apply.arguments.at[i]).scalar;
        if (is_nan(operands[i]))
            return false;
    }
    return exp_may_make_nan(exp) && is_nan(scalar_apply(exp->apply.op, operands));
}

/* An array is paid for before it is made, as compiled code may never make it. */
static int64_t cost_of(Evaluator *evaluator, const Stm *stm)
{
    int64_t cost = 1;
    if (stm->exp.kind == EXP_OP || exp_has(&stm->exp, NATURE_FRESH))
        EACH (result, stm->pattern) {
            int64_t elements = extents_product(evaluate_shape(evaluator, result->type.shape));
            cost += elements < EVALUATOR_BUDGET ? elements : EVALUATOR_BUDGET;
        }
    return cost;
}

static void supervise(Watcher *watcher, Evaluator *evaluator, const Stm *stm)
{
    Supervision *s = (Supervision *)watcher;
    if (s->interpreter->interrupted)
        fatal_error("interrupted");
    if ((s->budget -= stm ? cost_of(evaluator, stm) : 1) < 0)
        fatal_error("out of budget");
    if (!stm || !s->may_pause)
        return;
    pause_at(s, evaluator, breakpoint_of(s->lowered, stm), "stopped at this breakpoint");
    if (s->interpreter->pauses_at_nans && makes_nan(evaluator, &stm->exp))
        pause_at(s, evaluator, site_of(s->lowered, stm), "stopped, as this makes a NaN");
}

static void evaluate_supervised(void *argument)
{
    Supervision *s = argument;
    s->results = computation_evaluate(s->computation, &s->watcher, s->may_pause);
}

/* Gives false if the budget runs out. Traces are held back until it has not. */
static bool evaluate_within_budget(Supervision *s)
{
    char *traces = NULL;
    size_t length;
    s->watcher.traces = open_memstream(&traces, &length);
    s->budget = EVALUATOR_BUDGET;
    Failure failure = attempt(evaluate_supervised, s);
    fclose(s->watcher.traces);
    if (s->budget >= 0)
        fputs(traces, stderr);
    free(traces);
    if (s->budget >= 0 && failure.status != STATUS_OK)
        fail_with(failure);
    return s->budget >= 0;
}

/* ---- Evaluating ---- */

static bool wants_pauses(const Interpreter *in, const LoweredExpression *lowered)
{
    bool wants = in->pauses_at_nans;
    EACH (breakpoint, lowered->breakpoints)
        wants |= !string_map_get(&in->skipped, location_text(breakpoint->location));
    return wants && in->on_pause && !in->pause;
}

static Values compute(Interpreter *in, const LoweredExpression *lowered, Computation computation)
{
    Supervision s = {{supervise}, in, lowered, computation, wants_pauses(in, lowered)};
    if (s.may_pause && program_contains(computation.program, stm_is_derivative, NULL)) {
        if (lowered->breakpoints.count > 0)
            fputs("kenaz: a program with derivatives does not stop at breakpoints; use #[trace]\n",
                  stderr);
        s.may_pause = false;
    }
    if (!s.may_pause && (evaluate_within_budget(&s) ||
                         computation_run_compiled(computation, in->workspace, in->backend,
                                                  &in->interrupted, &s.results)))
        return s.results;
    s.watcher.traces = stderr;
    s.watcher.peeks = s.may_pause;
    s.budget = INT64_MAX;
    evaluate_supervised(&s);
    return s.results;
}

/* Those that are not the arrays of constants belong to the evaluation that has stopped. */
static void supply_arguments(const Interpreter *in, const LoweredExpression *lowered,
                             Computation *c)
{
    c->free = computation_free_vars(c->program, c->results);
    EACH (var, c->free) {
        int position = vars_find(lowered->given, var);
        const Value *value =
            position >= 0 ? &lowered->arguments.at[position]
                          : evaluator_peek(in->pause->evaluator,
                                           in->pause->frames.at[in->pause->chosen].calls, var);
        if (!value)
            fatal_error("`%s` has been consumed, or has no value yet", var->name ?: "_");
        PUSH(c->arguments, *value);
    }
}

static const LoweredExpression *lower(Interpreter *in, const Definition *constant)
{
    const TermSite *site = in->pause ? in->pause->frames.at[in->pause->chosen].site : NULL;
    LowerOptions options = in->workspace->options.lowering;
    options.debug_nans |= in->pauses_at_nans && !in->pause; /* which also folds nothing away */
    return frontend_lower_expression(constant, options, &in->known, site);
}

static const char *evaluate(Interpreter *in, const Definition *constant, bool is_shown)
{
    const LoweredExpression *lowered = lower(in, constant);
    Computation computation = {lowered->program,
                               .results = is_shown ? lowered->leaves : (Operands){0}};
    int shown = computation.results.count;
    EACH (other, lowered->constants)
        APPEND(computation.results, other.leaves);
    supply_arguments(in, lowered, &computation);
    Values results = compute(in, lowered, computation), rest = DROP(results, shown);
    EACH (other, lowered->constants) {
        id_map_put(&in->known, other.symbol->id,
                   NEW(KnownConstant, other.model, TAKE(rest, other.leaves.count)));
        rest = DROP(rest, other.leaves.count);
    }
    return is_shown
               ? display_text(lowered->ty, TAKE(results, shown), in->abridges, &in->interrupted)
               : NULL;
}

const char *interpreter_evaluate(Interpreter *in, const Source *expression)
{
    return evaluate(in, interpreter_check(in, expression), true);
}

/* ---- Declaring ----
 * The value of a constant that was typed by itself is forgotten once it is shadowed, unless a
 * function or the like has named it, or the type of another constant. Those pin it. */

static void pin(Interpreter *in, const Symbol *symbol)
{
    if (symbol)
        id_map_put(&in->unpinned, (symbol->kind == SYMBOL_HIDDEN ? symbol->owner : symbol)->id,
                   NULL);
}

static const Symbol *value_named(const Scope *scope, const char *name)
{
    const Binding *binding = scope_find(scope, NAMESPACE_TERM, name);
    return binding ? binding->value : NULL;
}

static void forget_shadowed(Interpreter *in, const Checked *checked)
{
    const Definition *only = checked->declarations.count == 1 && checked->definitions.count == 1
                                 ? checked->definitions.at[0]
                                 : NULL;
    if (!only || !id_map_get(&in->known, only->symbol->id)) {
        for (const Token *token = lex(checked->source); token->kind != TOKEN_END; token++)
            pin(in, value_named(in->scope, token->text));
        return;
    }
    EACH (size, ty_size_leaves(only->symbol->scheme.ty, ANYWHERE))
        if (size->kind == TERM_NAME)
            pin(in, size->name.symbol);
    const Symbol *shadowed = value_named(in->scope, only->name);
    if (shadowed && id_map_get(&in->unpinned, shadowed->id))
        id_map_put(&in->known, shadowed->id, NULL);
    id_map_put(&in->unpinned, only->symbol->id, only->symbol);
}

static void evaluate_constant(Interpreter *in, const Definition *constant)
{
    Definition use = {.location = constant->location, .ty = constant->ty};
    use.body =
        NEW(AstTerm, TERM_NAME, use.location, .name = {constant->name, .symbol = constant->symbol},
            .ty = constant->symbol->scheme.ty);
    evaluate(in, &use, false);
}

void interpreter_declare(Interpreter *in, ParsedFile declarations)
{
    if (in->pause)
        fatal_error("nothing can be declared while an evaluation has stopped");
    const Checked *checked = check(in, declarations);
    EACH (definition, checked->definitions)
        if (definition->patterns.count == 0 && definition->parameters.count == 0)
            evaluate_constant(in, definition);
    forget_shadowed(in, checked);
    in->scope = checked->scope;
}
