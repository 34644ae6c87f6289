#include "frontend/types/unify.h"

#include "support/map.h"

/* One call of `unify`. */
typedef struct {
    Solver *solver;
    bool reversed; /* inside an odd number of parameter types */
    /* Once it has failed: */
    const char *reason;
    Details details;
    bool sizes_differ;
} Unifier;

Ty *solver_type(Solver *solver, Variable variable)
{
    variable.level = level_next();
    PUSH(solver->types, NEW(Ty, TY_VARIABLE, .variable = duplicate(&variable, sizeof variable)));
    return LAST(solver->types);
}

AstTerm *solver_size(Solver *solver, Location location, bool of_parameter)
{
    PUSH(solver->sizes, NEW(AstTerm, TERM_VARIABLE, location,
                            .variable = {.level = level_next(), .of_parameter = of_parameter}));
    return LAST(solver->sizes);
}

Ty *solver_instance(Solver *solver, const Scheme *scheme, Tys arguments, Location location)
{
    Substitution instance = {0};
    EACH (parameter, scheme->parameters) {
        if (!parameter.is_size)
            substitution_add_type(&instance, parameter.type,
                                  arguments.count
                                      ? arguments.at[instance.types.count]
                                      : solver_type(solver, (Variable){.lift = parameter.lift}));
        else if (solver->mode != UNIFY_SKELETONS)
            substitution_add_size(&instance, parameter.size, solver_size(solver, location, false));
    }
    return scheme->parameters.count ? ty_substitute(scheme->ty, &instance) : scheme->ty;
}

static bool fail(Unifier *u, const char *reason)
{
    u->reason = reason;
    return false;
}

static const char *shown(const Unifier *u, Ty *ty)
{
    return u->solver->mode == UNIFY_SKELETONS ? ty_text_unsized(ty) : ty_text(ty);
}

/* ---- Sizes ---- */

static Details symbol_note(const Symbol *symbol)
{
    if (symbol->origin)
        return detail_note(symbol->location, "`%s` is %s", symbol->text, symbol->origin);
    return detail_note(symbol->location, "`%s` is bound here", symbol->text);
}

Details size_notes(AstTerms sizes, bool all)
{
    Details notes = {0};
    IdMap noted = {0};
    EACH (size, sizes)
        EACH (leaf, size_leaves(size)) {
            const Symbol *symbol = leaf->kind == TERM_NAME ? leaf->name.symbol : NULL;
            if (!symbol || !(all || symbol->origin) || location_in_prelude(symbol->location))
                continue;
            if (!id_map_get(&noted, symbol->id))
                APPEND(notes, symbol_note(symbol));
            id_map_put(&noted, symbol->id, symbol);
        }
    return notes;
}

/* Readies a size for being part of what a variable of this level stands for. */
static bool admit_size(Unifier *u, AstTerm *size, int level, const AstTerm *variable)
{
    size = size_resolve(size);
    if (size == variable)
        return fail(u, "a size would have to be part of itself");
    if (size->kind == TERM_VARIABLE && size->variable.level > level)
        size->variable.level = level;
    const Symbol *symbol = size->kind == TERM_NAME ? size->name.symbol : NULL;
    if (symbol && symbol->level > level && !symbol->origin) {
        u->details = location_in_prelude(symbol->location) ? (Details){0} : symbol_note(symbol);
        return fail(u, symbol->level == LEVEL_BOUND
                           ? "a size that can differ from call to call is needed as a fixed one"
                           : format("the size `%s` would be used outside its scope", symbol->text));
    }
    EACH (part, size->parts)
        if (!admit_size(u, part, level, variable))
            return false;
    return true;
}

static bool solve_size(Unifier *u, AstTerm *variable, AstTerm *size)
{
    if (!admit_size(u, size, variable->variable.level, variable))
        return false;
    if (size->kind == TERM_VARIABLE)
        size->variable.of_parameter |= variable->variable.of_parameter;
    variable->variable.link = size;
    return true;
}

static bool match_sizes(Unifier *u, AstTerm *a, AstTerm *b)
{
    AstTerm *left = size_core(a), *right = size_core(b);
    if (left == right)
        return true;
    if (left->kind == TERM_VARIABLE)
        return solve_size(u, left, size_resolve(b));
    if (right->kind == TERM_VARIABLE)
        return solve_size(u, right, size_resolve(a));
    if (!size_same_node(left, right))
        return false;
    EACH_INDEX (i, left->parts)
        if (!match_sizes(u, left->parts.at[i], right->parts.at[i]))
            return false;
    return true;
}

bool unify_sizes(Solver *solver, AstTerm *a, AstTerm *b)
{
    return match_sizes(&(Unifier){solver}, a, b);
}

static bool match_dimension(Unifier *u, AstTerm *a, AstTerm *b)
{
    if (u->solver->mode == UNIFY_SKELETONS || match_sizes(u, a, b))
        return true;
    if (u->reason)
        return false;
    u->sizes_differ = true;
    u->details = size_notes(LIST(AstTerms, a, b), true);
    return fail(u, format("the sizes `%s` and `%s` are not the same", size_text(a), size_text(b)));
}

/* ---- Variables ---- */

static bool match(Unifier *u, Ty *expected, Ty *found);

static bool admit_name(Unifier *u, Ty *ty, const Variable *variable, Lift lift)
{
    if (ty->name->level > variable->level) {
        u->details = detail_note(ty->name->location, "`%s` is bound here", ty->name->text);
        return fail(u, format("the type `%s` would be used outside its scope", ty->name->text));
    }
    if (ty->name->lift > lift)
        return fail(u, format("%s cannot have the lifted type `%s`",
                              variable->role ? variable->role : "this", shown(u, ty)));
    return true;
}

/* Readies a type for being part of what the variable stands for. Its values may hide no more than
 * `lift`, and must be comparable if `comparable`. */
static bool admit(Unifier *u, Ty *ty, const Variable *variable, Lift lift, bool comparable)
{
    ty = ty_resolve(ty);
    if (comparable && (ty->kind == TY_FUNCTION || ty->kind == TY_NAMED))
        return fail(u, format("values of the type `%s` cannot be compared", shown(u, ty)));
    if (ty->kind == TY_FUNCTION && lift < LIFT_FUNCTIONS)
        return fail(u, format("%s cannot be a function, or hold one",
                              variable->role ? variable->role : "this"));
    if (ty->kind == TY_NAMED && !admit_name(u, ty, variable, lift))
        return false;
    if ((ty->kind == TY_ARRAY || ty->kind == TY_SIZE) && u->solver->mode != UNIFY_SKELETONS &&
        !admit_size(u, ty->size, variable->level, NULL))
        return false;
    if (ty->kind == TY_VARIABLE) {
        Variable *inner = ty->variable;
        if (inner == variable)
            return fail(u, "a type would have to be part of itself");
        if (inner->level > variable->level)
            inner->level = variable->level;
        if (inner->lift > lift) {
            inner->lift = lift;
            inner->role = variable->role;
        }
        inner->comparable |= comparable;
        inner->of_parameter |= variable->of_parameter;
        return !inner->partial || admit(u, inner->partial, variable, lift, comparable);
    }
    bool opaque = ty->kind == TY_FUNCTION || ty->kind == TY_NAMED;
    EACH (part, ty->parts)
        if (!admit(u, part, variable, opaque ? LIFT_FUNCTIONS : lift, comparable))
            return false;
    return true;
}

static bool fail_missing(Unifier *u, Ty *ty, const char *label)
{
    return fail(u, ty->kind == TY_SUM ? format("`%s` has no constructor `#%s`", shown(u, ty), label)
                                      : format("`%s` has no field `%s`", shown(u, ty), label));
}

static bool match_part(Unifier *u, const Ty *owner, const char *label, Ty *expected, Ty *found)
{
    if (owner->kind == TY_SUM) {
        Ty *left = ty_resolve(expected), *right = ty_resolve(found);
        if (left->kind == right->kind && left->parts.count != right->parts.count)
            return fail(u, format("`#%s` carries %d values in one type and %d in the other", label,
                                  left->parts.count, right->parts.count));
    }
    return match(u, expected, found);
}

/* Whether the type has the parts that a variable demands. Another variable takes on the demand. */
static bool has_parts(Unifier *u, Ty *ty, const Ty *partial)
{
    bool growing = ty->kind == TY_VARIABLE;
    if (growing && !ty->variable->partial && !ty->variable->primitives)
        ty->variable->partial = NEW(Ty, partial->kind);
    Ty *whole = growing ? ty->variable->partial : ty;
    if (!whole || whole->kind != partial->kind)
        return false;
    EACH_INDEX (i, partial->parts) {
        const char *label = partial->labels.at[i];
        Ty *wanted = partial->parts.at[i], *part = ty_part(whole, label);
        if (part && !match_part(u, whole, label, wanted, part))
            return false;
        if (!part && !growing)
            return fail_missing(u, whole, label);
        if (!part) {
            if (!admit(u, wanted, ty->variable, ty->variable->lift, ty->variable->comparable))
                return false;
            PUSH(whole->labels, label);
            PUSH(whole->parts, wanted);
        }
    }
    return true;
}

static bool is_among(Ty *ty, unsigned primitives)
{
    if (ty->kind != TY_VARIABLE)
        return ty->kind == TY_PRIMITIVE && (primitives & ONLY(ty->primitive));
    if (ty->variable->primitives)
        primitives &= ty->variable->primitives;
    if (ty->variable->partial || !primitives)
        return false;
    ty->variable->primitives = primitives;
    return true;
}

static AstTerm *bound_size(void *context, Symbol *binder)
{
    const Unifier *u = context;
    Symbol *symbol = size_symbol_new(binder->text, binder->location);
    symbol->level = u->reversed && u->solver->mode == UNIFY_SPECIFICATION ? 0 : LEVEL_BOUND;
    return size_of_symbol(symbol);
}

static AstTerm *free_size(void *context, Symbol *binder)
{
    const Unifier *u = context;
    AstTerm *size = solver_size(u->solver, binder->location, false);
    size->variable.level = LEVEL_BOUND;
    return size;
}

/* An existential size that is expected can be any; one that is found is unlike all others. */
static Ty *opened(Unifier *u, Ty *ty, bool is_expected)
{
    return ty_resolve(ty_open(ty, is_expected ? free_size : bound_size, u));
}

/* A lifted variable can stand for a function's result whose sizes differ from call to call. */
static bool solve(Unifier *u, Variable *variable, Ty *ty, bool is_expected)
{
    if (u->solver->mode != UNIFY_SKELETONS && variable->lift == LIFT_NONE) {
        ty = opened(u, ty, is_expected);
    } else if (u->solver->mode != UNIFY_SKELETONS) {
        Hiding hiding = {LEVEL_BOUND - 1};
        ty = ty_hide(ty, &hiding);
        ty = ty_exists(hiding.fresh, ty);
    }
    if (variable->primitives && !is_among(ty, variable->primitives))
        return false;
    /* With skeletons, the lift has been checked already, and says only what to do about sizes. */
    Lift lift = variable->skeleton ? LIFT_FUNCTIONS : variable->lift;
    if (!admit(u, ty, variable, lift, variable->comparable))
        return false;
    if (variable->skeleton && ty->kind == TY_VARIABLE && ty->variable->lift > variable->lift)
        ty->variable->lift = variable->lift;
    if (variable->partial && !has_parts(u, ty, variable->partial))
        return false;
    variable->link = ty;
    return true;
}

/* ---- Types ---- */

static bool covers(const Ownership *larger, const Ownership *smaller, Ty *ty)
{
    ty = ty_body(ty);
    if (!smaller || ty->kind == TY_PRIMITIVE || (larger && larger->whole))
        return true;
    if (ty->kind != TY_RECORD && ty->kind != TY_SUM)
        return false;
    EACH_INDEX (i, ty->parts)
        if (!covers(ownership_part(larger, i), ownership_part(smaller, i), ty->parts.at[i]))
            return false;
    return true;
}

static Ty *result_for(Ty *function, Symbol *argument)
{
    Ty *result = function->parts.at[1];
    Symbol *binder = function->arrow.binder;
    return binder ? ty_replace(result, binder, size_of_symbol(argument)) : result;
}

static bool match_functions(Unifier *u, Ty *expected, Ty *found)
{
    u->reversed = !u->reversed;
    if (!match(u, found->parts.at[0], expected->parts.at[0]))
        return false;
    u->reversed = !u->reversed;
    if (u->solver->mode == UNIFY_SKELETONS)
        return match(u, expected->parts.at[1], found->parts.at[1]);
    Symbol *argument = found->arrow.binder ? found->arrow.binder : expected->arrow.binder;
    if (argument) {
        argument = symbol_new(SYMBOL_SIZE, argument->text, argument->location);
        argument->scheme.ty = found->parts.at[0];
        argument->level = LEVEL_BOUND;
    }
    Ty *result = result_for(expected, argument);
    if (!match(u, result, result_for(found, argument)))
        return false;
    if (!expected->arrow.consumed && !covers(NULL, found->arrow.consumed, found->parts.at[0]))
        return fail(u, "a function that consumes its argument is used as one that does not");
    if (!covers(found->arrow.fresh, expected->arrow.fresh, result))
        return fail(u, "a function must promise, with `*`, that its result has no aliases");
    return true;
}

static bool match_labelled(Unifier *u, Ty *expected, Ty *found)
{
    if (expected->labels.at != found->labels.at || expected->parts.count != found->parts.count) {
        if (ty_is_tuple(expected) && ty_is_tuple(found) &&
            expected->parts.count != found->parts.count)
            return false;
        EACH (label, expected->labels)
            if (!ty_part(found, label))
                return fail_missing(u, found, label);
        EACH (label, found->labels)
            if (!ty_part(expected, label))
                return fail_missing(u, expected, label);
    }
    EACH_INDEX (i, expected->parts)
        if (!match_part(u, found, found->labels.at[i], expected->parts.at[i], found->parts.at[i]))
            return false;
    return true;
}

static bool match_names(Unifier *u, Ty *expected, Ty *found)
{
    if (expected->name == found->name)
        return true;
    if (!string_equal(expected->name->text, found->name->text))
        return false;
    u->details = CONCAT(detail_note(expected->name->location, "one is declared here"),
                        detail_note(found->name->location, "the other is declared here"));
    return fail(u,
                format("there are two types named `%s`: each use of a module type makes new ones",
                       found->name->text));
}

static bool match(Unifier *u, Ty *expected, Ty *found)
{
    Ty *(*resolve)(Ty *) = u->solver->mode == UNIFY_SKELETONS ? ty_body : ty_resolve;
    expected = resolve(expected);
    found = resolve(found);
    if (expected == found)
        return true;
    if (found->kind == TY_VARIABLE)
        return solve(u, found->variable, expected, true);
    if (expected->kind == TY_VARIABLE)
        return solve(u, expected->variable, found, false);
    if (expected->kind == TY_EXISTS || found->kind == TY_EXISTS) {
        found = opened(u, found, false);
        return match(u, opened(u, expected, true), found);
    }
    if (expected->kind != found->kind)
        return false;
    switch (expected->kind) {
    case TY_PRIMITIVE:
        return expected->primitive == found->primitive;
    case TY_FUNCTION:
        return match_functions(u, expected, found);
    case TY_RECORD:
    case TY_SUM:
        return match_labelled(u, expected, found);
    case TY_NAMED:
        if (!match_names(u, expected, found))
            return false;
        break;
    default:
        if (!match_dimension(u, expected->size, found->size))
            return false;
    }
    EACH_INDEX (i, expected->parts)
        if (!match(u, expected->parts.at[i], found->parts.at[i]))
            return false;
    return true;
}

/* ---- Reports ---- */

static Details conversion_hint(Ty *expected, Ty *found)
{
    expected = ty_body(expected);
    found = ty_body(found);
    if (expected->kind == TY_PRIMITIVE && found->kind == TY_PRIMITIVE) {
        const char *conversion = format("%s.%s", PRIMITIVE_NAMES[expected->primitive],
                                        PRIMITIVE_NAMES[found->primitive]);
        return CONCAT(
            detail_hint("types never convert by themselves; `%s` converts this one", conversion),
            detail_fix(FIX_APPLY, (Location){0}, conversion));
    }
    if (found->kind == TY_FUNCTION && expected->kind != TY_FUNCTION &&
        (expected->kind != TY_VARIABLE || expected->variable->primitives))
        return detail_hint("this is a function; is an argument missing?");
    return (Details){0};
}

static Details coercion_hint(Ty *expected)
{
    return CONCAT(detail_hint("sizes are compared as they are written; if these are equal when the "
                              "program runs, coerce with `:>`"),
                  detail_fix(FIX_COERCE, (Location){0}, ty_text(expected)));
}

static _Noreturn void report(const Unifier *u, Location location, Ty *expected, Ty *found,
                             const char *subject)
{
    Details details = detail_difference(shown(u, expected), shown(u, found));
    if (u->reason)
        APPEND(details, detail_fact("because", u->reason));
    if (u->sizes_differ && u->solver->mode == UNIFY_SIZES)
        APPEND(details, coercion_hint(expected));
    else if (!u->reason && u->solver->mode == UNIFY_SKELETONS)
        APPEND(details, conversion_hint(expected, found));
    user_error_with(location, CONCAT(details, u->details), "%s has the wrong %s", subject,
                    u->sizes_differ ? "size" : "type");
}

void unify(Solver *solver, Location location, Ty *expected, Ty *found, const char *subject, ...)
{
    Unifier u = {solver};
    if (!match(&u, expected, found))
        report(&u, location, expected, found, FORMAT_ARGUMENTS(subject));
}

void unify_argument(Solver *solver, const AstTerm *application, int index, Ty *expected, Ty *found)
{
    Unifier u = {solver};
    if (match(&u, expected, found))
        return;
    const char *which = format("argument %d", index);
    if (application->kind == TERM_SECTION || application->infix)
        which = index == 1 && application->kind == TERM_APPLY ? "the left operand"
                                                              : "the right operand";
    report(&u, application->parts.at[index]->location, expected, found,
           format("%s of %s", which, callee_text(application->parts.at[0])));
}
