/* Takes the declarations of values and types through the steps. */
#include "frontend/types/describe.h"
#include "frontend/types/steps.h"

typedef struct Deferred {
    const Scope *scope;
    const Declaration *declaration;
    Symbol *symbol;
    bool warnings, has_failed;
} Deferred;

/* Inside a functor's body, its parameters are abstract, whatever it has been applied to. */
typedef VEC(Seal *) Seals;

static Seals close_parameters(const Scope *scope)
{
    Seals closed = {0};
    for (; scope; scope = scope->outer) {
        if (scope->parameter && scope->parameter->open) {
            scope->parameter->open = false;
            PUSH(closed, scope->parameter);
        }
    }
    return closed;
}

static void reopen(Seals seals)
{
    EACH (seal, seals)
        seal->open = true;
}

/* One way to read a definition. */
typedef struct {
    const Scope *scope;
    const Definition *syntax;
    Symbol *symbol;
    bool may_recurse, warnings, hides_results;
} Interpretation;

static Definition *resolve(const Interpretation *r)
{
    ty_work_begin(r->symbol->location);
    r->symbol->definition =
        names_resolve_definition(r->scope, r->syntax, r->symbol, r->may_recurse, r->warnings);
    return r->symbol->definition;
}

static void take_steps(void *reading)
{
    const Interpretation *r = reading;
    Definition *definition = resolve(r);
    skeletons_infer(r->scope, definition, r->warnings);
    rules_check(definition, r->warnings);
    sizes_infer(definition, r->hides_results, r->warnings);
    causality_check(definition);
    consumption_check(definition);
}

/* A local function is not generalised, so only its uses tell whether the functions that it takes
 * give fixed sizes. That is tried first, and its error is the one to report. */
static Failure check_reading(Interpretation reading)
{
    Failure failure = attempt(take_steps, &reading);
    if (failure.internal)
        fail_with(failure);
    reading.hides_results = true;
    bool passes = failure.status == STATUS_OK || attempt(take_steps, &reading).status == STATUS_OK;
    return passes ? (Failure){STATUS_OK} : failure;
}

static void warn_about_wrapping(const Definition *recursive, bool is_typed)
{
    const char *name = recursive->name;
    warn(recursive->own_name,
         "this means the earlier `%s`, since as recursion it would %s; to say so, put `local def "
         "earlier = %s` before this definition, and use `earlier` here",
         name, is_typed ? "never end" : "not pass the checks", binder_text(name));
}

/* Before Futhark had recursion, a function could wrap an earlier one under the same name, and
 * published packages do. That reading is taken where the other cannot be meant. */
static void check_definition(const Scope *scope, const Definition *syntax, Symbol *symbol,
                             bool warnings)
{
    Interpretation as_recursion = {scope, syntax, symbol, true},
                   as_wrapper = {scope, syntax, symbol, false};
    const Definition *recursive =
        scope_find(scope, NAMESPACE_TERM, symbol->text) ? resolve(&as_recursion) : NULL;
    bool is_ambiguous = recursive && recursive->recursive;
    bool is_typed = !is_ambiguous || check_reading(as_recursion).status == STATUS_OK;
    bool wraps = is_ambiguous && (!is_typed || definition_is_endless(recursive)) &&
                 check_reading(as_wrapper).status == STATUS_OK;
    if (wraps && warnings)
        warn_about_wrapping(recursive, is_typed);
    Failure failure = check_reading((Interpretation){scope, syntax, symbol, !wraps, warnings});
    if (!is_typed && !wraps)
        fail_adding(
            failure,
            detail_note(recursive->own_name,
                        "this is taken for recursion, as the earlier `%s` does not fit either",
                        symbol->text));
    if (failure.status != STATUS_OK)
        fail_with(failure);
}

static Abstraction check_abstraction(const Scope *scope, const Declaration *declaration)
{
    Abstraction abstraction = names_resolve_declaration(scope, declaration);
    if (abstraction.annotation && abstraction.annotation->sizes.count) {
        skeletons_infer_annotation(abstraction.annotation);
        sizes_infer_annotation(abstraction.annotation);
    }
    return abstraction;
}

/* The anonymous size of a parameter would have to be chosen by the function, not by its caller. */
static void refuse_anonymous_parameters(Ty *ty)
{
    if (ty->kind == TY_EXISTS)
        EACH (binder, ty->binders)
            if (!ty_witnesses(ty->parts.at[0], binder))
                user_error_with(binder->location,
                                detail_hint("give it a name, as a size parameter"),
                                "this size is anonymous, but cannot be read off any array");
    EACH (part, ty->parts)
        refuse_anonymous_parameters(part);
}

static void check_specification(const Scope *scope, const Declaration *declaration, Symbol *symbol)
{
    Abstraction abstraction = check_abstraction(scope, declaration);
    Ty *ty = abstraction.annotation->ty;
    if (ty->kind == TY_EXISTS)
        user_error_with(ty->binders.at[0]->location,
                        detail_hint("give it a name, as a size parameter"),
                        "in a `val`, only the result of a function can have an anonymous size");
    refuse_anonymous_parameters(ty);
    symbol->scheme = (Scheme){abstraction.parameters, ty};
}

static void check_deferred(void *argument)
{
    const Deferred *d = argument;
    if (d->declaration->definition)
        check_definition(d->scope, d->declaration->definition, d->symbol, d->warnings);
    else
        check_specification(d->scope, d->declaration, d->symbol);
}

/* A failure leaves it as it was, since its file may be kept for another program. */
Symbol *symbol_force(Symbol *symbol)
{
    Deferred *deferred = symbol->deferred;
    if (!deferred)
        return symbol;
    symbol->deferred = NULL;
    Seals closed = close_parameters(deferred->scope);
    Failure failure = attempt(check_deferred, deferred);
    reopen(closed);
    if (failure.status != STATUS_OK) {
        symbol->deferred = deferred;
        deferred->has_failed = true;
        fail_with(failure);
    }
    return symbol;
}

Scheme symbol_known_scheme(Symbol *symbol)
{
    bool is_wrong = symbol->deferred && symbol->deferred->has_failed;
    return is_wrong ? (Scheme){0} : symbol_force(symbol)->scheme;
}

void symbol_check(Symbol *symbol)
{
    symbol->deferred->warnings = true;
    symbol_force(symbol);
}

Symbol *symbol_concrete(Symbol *symbol)
{
    while (symbol->kind == SYMBOL_SPECIFIED)
        symbol = symbol->implementation;
    return symbol_force(symbol);
}

Symbol *symbol_declare(const Scope *scope, const Declaration *declaration)
{
    Symbol *symbol = symbol_new(declaration->definition ? SYMBOL_GLOBAL : SYMBOL_SPECIFIED,
                                declaration->name, declaration->location);
    symbol->deferred = NEW(Deferred, scope_freeze(scope), declaration, symbol);
    return symbol;
}

static void force(void *symbol)
{
    symbol_force(symbol);
}

/* The body might have told what an anonymous size of the result is. */
Symbol *symbol_of_heading(const Scope *scope, const Declaration *declaration)
{
    if (!declaration->definition || !declaration->definition->result)
        return NULL;
    Definition *heading = duplicate(declaration->definition, sizeof *heading);
    heading->body = term_new(TERM_HOLE, heading->location, (AstTerms){0});
    Symbol *symbol = symbol_declare(scope, NEW(Declaration, DECLARE_VALUE, heading->location,
                                               heading->name, .definition = heading));
    bool is_told = attempt(force, symbol).status == STATUS_OK &&
                   symbol->definition->result->ty->kind != TY_EXISTS;
    return is_told ? symbol : NULL;
}

/* Gives up once it has passed the limit. */
static int count_parts(Ty *ty, int limit)
{
    int count = 1;
    EACH (part, ty_resolve(ty)->parts)
        count += count <= limit ? count_parts(part, limit - count) : 0;
    return count;
}

static void check_abbreviation(const Declaration *declaration, Abstraction abstraction)
{
    enum { MOST_PARTS = 100000 };
    static const char *const KEYWORDS[] = {"type", "type~", "type^"};
    Ty *ty = abstraction.annotation->ty;
    Lift lift = abstraction.lift;
    if (count_parts(ty, MOST_PARTS) > MOST_PARTS)
        user_error(declaration->location, "written out, the type `%s` has more than %d parts",
                   declaration->name, MOST_PARTS);
    if (lift > declaration->lift)
        user_error_with(declaration->location, detail_hint("declare it with `%s`", KEYWORDS[lift]),
                        "the type `%s` %s", declaration->name,
                        lift == LIFT_FUNCTIONS ? "may hold a function" : "hides a size");
    refuse_anonymous_parameters(ty);
    EACH (parameter, abstraction.parameters)
        if (parameter.is_size && !ty_mentions(ty, parameter.size, ANYWHERE))
            user_error(parameter.location, "the type `%s` does not use its size parameter `%s`",
                       declaration->name, parameter.text);
}

TypeName *type_declare(const Scope *scope, const Declaration *declaration)
{
    ty_work_begin(declaration->location);
    Seals closed = close_parameters(scope);
    Abstraction abstraction = check_abstraction(scope, declaration);
    TypeName *name = type_name_new(declaration->name, declaration->location, declaration->lift);
    name->parameters = abstraction.parameters;
    if (abstraction.annotation) {
        if (abstraction.lift == LIFT_NONE && abstraction.annotation->ty->kind == TY_EXISTS)
            abstraction.lift = LIFT_SIZES;
        name->least_lift = abstraction.lift;
        check_abbreviation(declaration, abstraction);
        name->implementation = abstraction.annotation->ty;
    }
    reopen(closed);
    return name;
}
