/* The sizes of the forms that bind names: `let`, branches, loops and functions. */
#include "frontend/types/sizes.h"

/* ---- Patterns ---- */

static void infer_sizes_in(Sizer *s, const Annotation *annotation)
{
    EACH (size, annotation->sizes)
        sizer_infer(s, size);
}

static Ty *infer_pattern(Sizer *s, Pattern *pattern, bool of_parameter)
{
    if (pattern->kind == PATTERN_ASCRIBE)
        infer_sizes_in(s, pattern->annotation);
    Tys parts = {0};
    EACH (part, pattern->parts)
        PUSH(parts, infer_pattern(s, part, of_parameter));
    if (pattern->kind == PATTERN_RECORD)
        return pattern->ty = ty_labelled(TY_RECORD, pattern->labels, parts);
    if (pattern->kind == PATTERN_ASCRIBE) {
        pattern->ty = sizer_annotation(s, pattern->annotation, of_parameter);
        unify(&s->solver, pattern->parts.at[0]->location, pattern->ty, parts.at[0], "this pattern");
        return pattern->ty;
    }
    pattern->ty = sizer_variable(s, pattern->ty, pattern->location, of_parameter);
    if (pattern->kind == PATTERN_NAME)
        pattern->symbol->scheme.ty = pattern->ty;
    if (pattern->kind == PATTERN_CONSTRUCT)
        unify(&s->solver, pattern->location, ty_part(sizer_force(s, pattern->ty), pattern->text),
              ty_tuple(parts), "this pattern");
    return pattern->ty;
}

static void set_levels(const Pattern *pattern, int level)
{
    if (pattern->kind == PATTERN_NAME)
        pattern->symbol->level = level;
    EACH (part, pattern->parts)
        set_levels(part, level);
}

static void bind_pattern(Sizer *s, Pattern *pattern, Ty *value)
{
    unify(&s->solver, pattern->location, value, infer_pattern(s, pattern, false), "this pattern");
    set_levels(pattern, level_next());
}

static const char FROM_INSIDE[] = "a size that depends on a name bound inside this";

/* Makes the sizes that a type can no longer express into unknowns of the term. */
static Ty *hide_as_unknowns(Sizer *s, AstTerm *term, Ty *ty, Hiding hiding, const char *origin)
{
    ty = ty_hide(ty, &hiding);
    EACH (symbol, hiding.fresh)
        ty = ty_replace(ty, symbol, sizer_unknown(s, term, origin));
    return ty;
}

/* ---- Let ---- */

static void bind_let(Sizer *s, AstTerm *term)
{
    AstTerm *value = term->parts.at[0];
    Substitution named = {0};
    EACH_SLOT (size, term->let.sizes) {
        size->value = solver_size(&s->solver, size->location, false);
        size->size->level = level_next();
        substitution_add_size(&named, size->size, size->value);
    }
    Ty *ty = infer_pattern(s, term->let.pattern, false);
    EACH (size, term->let.sizes)
        if (!ty_witnesses(ty, size.size))
            user_error(size.location, "`%s` is not the size of any array in this pattern",
                       size.text);
    unify(&s->solver, value->location, named.sizes.count ? ty_substitute(ty, &named) : ty,
          value->ty, "the bound value");
    set_levels(term->let.pattern, level_next());
}

Ty *sizer_let(Sizer *s, AstTerm *term)
{
    AstTerm *value = term->parts.at[0];
    sizer_infer(s, value);
    int since = level_next();
    bind_let(s, term);
    Ty *ty = sizer_infer(s, term->parts.at[1]);
    Symbol *name = pattern_name(term->let.pattern);
    if (name && ty_is_primitive(value->ty, PRIMITIVE_I64) && ty_mentions(ty, name, ANYWHERE))
        ty = sizer_tame(s, term, ty_replace(ty, name, sizer_value(s, value)));
    return hide_as_unknowns(s, term, ty, (Hiding){since}, FROM_INSIDE);
}

/* ---- Branches ---- */

/* A size that only its uses can decide, such as that of a payload that is absent. */
static bool is_pliable(AstTerm *size)
{
    size = size_resolve(size);
    return size->kind == TERM_VARIABLE && !size->variable.of_parameter;
}

/* The pairs of sizes that differ between two branches, and the unknown size for each. */
typedef struct {
    Sizer *sizer;
    AstTerm *branching, *arm;
    AstTerms left, right, joined;
} SizeJoin;

static AstTerm *join_sizes(SizeJoin *j, AstTerm *a, AstTerm *b)
{
    if (size_equal(a, b) ||
        ((is_pliable(a) || is_pliable(b)) && unify_sizes(&j->sizer->solver, a, b)))
        return a;
    EACH_INDEX (i, j->joined)
        if (size_equal(j->left.at[i], a) && size_equal(j->right.at[i], b))
            return j->joined.at[i];
    PUSH(j->left, a);
    PUSH(j->right, b);
    PUSH(j->joined,
         sizer_unknown(j->sizer, j->branching, "a size that differs between these branches"));
    return LAST(j->joined);
}

static Ty *join(SizeJoin *j, Ty *a, Ty *b)
{
    a = ty_resolve(a);
    b = ty_resolve(b);
    if (a == b)
        return a;
    if (a->kind != b->kind || a->kind == TY_VARIABLE || a->kind == TY_FUNCTION ||
        a->kind == TY_EXISTS) {
        unify(&j->sizer->solver, value_location(j->arm), a, b, "this branch");
        return a;
    }
    Ty *ty = duplicate(a, sizeof *a);
    if (ty->kind == TY_ARRAY || ty->kind == TY_SIZE)
        ty->size = join_sizes(j, a->size, b->size);
    ty->parts = CLONE(ty->parts);
    EACH_INDEX (i, ty->parts)
        ty->parts.at[i] = join(j, a->parts.at[i], b->parts.at[i]);
    return ty;
}

/* The unknown sizes that arise on the way are all replaced in the end, so they belong to no term.
 */
Ty *sizer_branches(Sizer *s, AstTerm *term)
{
    Ty *subject = sizer_infer(s, term->parts.at[0]), *ty = NULL;
    AstTerm scratch = {.location = term->location};
    int since = level_next();
    for (int i = 1; i < term->parts.count; i++) {
        AstTerm *arm = term->parts.at[i];
        if (term->kind == TERM_MATCH)
            bind_pattern(s, term->cases.at[i - 1], subject);
        Ty *found =
            hide_as_unknowns(s, &scratch, sizer_infer(s, arm), (Hiding){since}, FROM_INSIDE);
        ty = ty ? join(&(SizeJoin){s, &scratch, arm}, ty, found) : found;
    }
    return hide_as_unknowns(s, term, ty, (Hiding){since, true},
                            "a size that depends on the branch taken");
}

/* ---- Loops ---- */

/* The body is checked with a variable for each size of the state. One that the body leaves free
 * keeps its initial value if the body then preserves it, and otherwise varies. */

static AstTerm *free_to_vary(void *context, AstTerm *size, Position position)
{
    Sizer *s = context;
    if (position != AS_WITNESS || is_pliable(size))
        return size;
    return solver_size(&s->solver, size->location, true);
}

static bool is_free(AstTerm *size, int since)
{
    size = size_resolve(size);
    return size->kind == TERM_VARIABLE && size->variable.level > since;
}

/* Puts a name in the place of each size that is still free, and gives the names' initial values. */
static Substitution name_free_sizes(AstTerms state, AstTerms initial, int since, AstTerms *names)
{
    Substitution assumed = {0};
    EACH_INDEX (i, state) {
        AstTerm *size = size_resolve(state.at[i]);
        if (!is_free(size, since))
            continue;
        Symbol *symbol = size_symbol_new("k", size->location);
        symbol->level = size->variable.level;
        PUSH(*names, size->variable.link = size_of_symbol(symbol));
        substitution_add_size(&assumed, symbol, initial.at[i]);
    }
    return assumed;
}

/* Strikes out the assumptions that the body does not uphold, and returns whether there were any. */
static bool refute(Substitution *assumed, Ty *state, Ty *body)
{
    AstTerms names = ty_sizes(state, AS_WITNESS);
    AstTerms before = ty_sizes(ty_substitute(state, assumed), AS_WITNESS);
    AstTerms after = ty_sizes(ty_substitute(body, assumed), AS_WITNESS);
    bool refuted = false;
    EACH_INDEX (i, names) {
        const AstTerm *name = size_resolve(names.at[i]);
        if (name->kind != TERM_NAME || size_equal(before.at[i], after.at[i]))
            continue;
        EACH_SLOT (symbol, assumed->symbols) {
            refuted |= *symbol == name->name.symbol;
            *symbol = *symbol == name->name.symbol ? NULL : *symbol;
        }
    }
    return refuted;
}

static Symbols find_varying_sizes(Sizer *s, Ty *state, Ty *initial, Ty *body, int since)
{
    AstTerms sizes = ty_sizes(state, AS_WITNESS), results = ty_sizes(body, AS_WITNESS), names = {0};
    EACH_INDEX (i, sizes)
        if (is_pliable(results.at[i]) || !is_free(sizes.at[i], since))
            unify_sizes(&s->solver, results.at[i], sizes.at[i]);
    Substitution assumed = name_free_sizes(sizes, ty_sizes(initial, AS_WITNESS), since, &names);
    while (refute(&assumed, state, body))
        continue;
    Symbols varying = {0};
    EACH_INDEX (i, names) {
        if (assumed.symbols.at[i])
            *names.at[i] = (AstTerm){TERM_VARIABLE, .variable = {assumed.sizes.at[i]}};
        else
            PUSH(varying, names.at[i]->name.symbol);
    }
    return varying;
}

static Ty *any_iteration(Sizer *s, const AstTerm *loop)
{
    Substitution any = {0};
    EACH (size, loop->loop.sizes)
        substitution_add_size(&any, size, solver_size(&s->solver, size->location, false));
    return ty_substitute(loop->loop.state->ty, &any);
}

Ty *sizer_loop(Sizer *s, AstTerm *term)
{
    AstTerm *initial = term->parts.at[0], *source = term->parts.at[1], *body = term->parts.at[2];
    sizer_force_all(s, sizer_infer(s, initial), 0);
    if (term->loop.element)
        sizer_infer(s, source);
    int since = level_next();
    Ty *state = ty_map_sizes(initial->ty, free_to_vary, s);
    bind_pattern(s, term->loop.state, state);
    if (term->loop.kind == LOOP_WHILE)
        sizer_infer(s, source);
    else
        bind_pattern(s, term->loop.element,
                     term->loop.kind == LOOP_EACH ? sizer_force(s, source->ty)->parts.at[0]
                                                  : source->ty);
    sizer_force_all(s, sizer_infer(s, body), 0);
    term->loop.sizes = find_varying_sizes(s, state, initial->ty, body->ty, since);
    unify(&s->solver, initial->location, any_iteration(s, term), initial->ty, "the initial value");
    unify(&s->solver, value_location(body), any_iteration(s, term), body->ty,
          "the body of the loop");
    EACH (size, term->loop.sizes)
        state = ty_replace(state, size, sizer_unknown(s, term, "a size that varies in this loop"));
    return state;
}

/* ---- Functions ---- */

static Ty *of_any_size(Sizer *s, Ty *skeleton, Location location)
{
    Ty *ty = sizer_variable(s, skeleton, location, false);
    Symbols binders = {0};
    EACH (size, ty_sizes(sizer_force_all(s, ty, 0), ANYWHERE)) {
        PUSH(binders, size_symbol_new("k", location));
        size->variable.link = size_of_symbol(LAST(binders));
    }
    return ty_exists(binders, ty);
}

/* A local function is not polymorphic in what it ignores, but that need not have fixed sizes. */
/* A function of this skeleton whose result may have other sizes at each call. */
static Ty *giving_any_size(Sizer *s, Ty *skeleton, Location location)
{
    skeleton = ty_body(skeleton);
    if (skeleton->kind != TY_FUNCTION)
        return of_any_size(s, skeleton, location);
    Ty *parameter = sizer_variable(s, skeleton->parts.at[0], location, true);
    return ty_function(parameter, giving_any_size(s, skeleton->parts.at[1], location), (Arrow){0});
}

static void infer_parameter(Sizer *s, const Definition *function, Pattern *pattern)
{
    bool is_local = function->symbol && function->symbol->kind == SYMBOL_FUNCTION;
    Ty *skeleton = ty_body(pattern->ty);
    if (is_local && pattern->kind == PATTERN_WILDCARD && !ty_holds_function(skeleton, false))
        pattern->ty = of_any_size(s, skeleton, pattern->location);
    else
        infer_pattern(s, pattern, true);
    if (is_local && s->hides_results && pattern->kind == PATTERN_NAME &&
        skeleton->kind == TY_FUNCTION)
        ty_body(pattern->ty)->variable->link = giving_any_size(s, skeleton, pattern->location);
}

/* A function's type can name a whole parameter, but not its parts. Those count as bound inside the
 * body: later than the level that this returns. */
static int infer_heading(Sizer *s, Definition *function)
{
    EACH (parameter, function->parameters)
        if (parameter.is_size)
            parameter.size->level = level_next();
    EACH (pattern, function->patterns) {
        infer_parameter(s, function, pattern);
        set_levels(pattern, level_next());
    }
    int inside = level_next();
    EACH (pattern, function->patterns)
        if (!pattern_name(pattern))
            set_levels(pattern, level_next());
    if (function->result)
        infer_sizes_in(s, function->result);
    function->fresh = function->result ? function->result->unique : NULL;
    return inside;
}

static Ty *function_type(const Definition *function, Ty *result)
{
    const Ownership *fresh = function->fresh;
    for (int i = function->patterns.count - 1; i >= 0; i--, fresh = NULL) {
        const Pattern *pattern = function->patterns.at[i];
        result = ty_function(pattern->ty, result,
                             (Arrow){pattern_name(pattern), pattern_ownership(pattern), fresh});
    }
    return result;
}

static void refuse_inner_sizes(Ty *ty, int inside, Location location, const char *subject)
{
    EACH (leaf, ty_size_leaves(ty, ANYWHERE)) {
        if (leaf->kind != TERM_NAME || leaf->name.symbol->level <= inside)
            continue;
        Details hint = leaf->name.symbol->origin ? (Details){0}
                                                 : detail_hint("make it a parameter of its own");
        user_error_with(location, CONCAT(hint, size_notes(LIST(AstTerms, leaf), true)),
                        "the type of %s mentions `%s`, which a caller cannot refer to", subject,
                        leaf->name.text);
    }
}

static void infer_body(Sizer *s, Definition *function, int inside)
{
    Ty *result = sizer_infer(s, function->body);
    if (function->result) {
        refuse_inner_sizes(function->result->ty, inside, function->result->syntax->location,
                           "the result");
        Ty *declared = sizer_annotation(s, function->result, false);
        unify(&s->solver, value_location(function->body), declared, result, "the body of %s",
              definition_text(function));
        result = declared;
    }
    EACH (pattern, function->patterns)
        refuse_inner_sizes(pattern->ty, inside, pattern->location, "this parameter");
    Hiding hiding = {inside, true};
    result = ty_hide(result, &hiding);
    if (function->name)
        refuse_unknowable_parameter(result, hiding.fresh, value_location(function->body));
    function->result_ty = ty_exists(hiding.fresh, result);
    function->ty = function_type(function, function->result_ty);
}

/* From now on, the function's parameters are only binders in its type. */
static void close_function(Definition *function)
{
    EACH (parameter, function->parameters)
        if (parameter.is_size)
            parameter.size->level = 0;
    EACH (pattern, function->patterns)
        if (pattern_name(pattern))
            set_levels(pattern, 0);
}

static const char *unused_size_name(const Definition *function)
{
    Strings taken = {0};
    EACH (parameter, function->parameters)
        PUSH(taken, parameter.text);
    EACH (pattern, function->patterns)
        EACH (symbol, pattern_symbols(pattern))
            PUSH(taken, symbol->text);
    EACH (leaf, ty_size_leaves(function->ty, ANYWHERE))
        if (leaf->kind == TERM_NAME)
            PUSH(taken, leaf->name.symbol->text);
    int number = function->parameters.count;
    while (strings_include(taken, format("d%d", number)))
        number++;
    return format("d%d", number);
}

static void generalise(Sizer *s, Definition *function, int since)
{
    EACH (parameter, function->parameters)
        if (parameter.is_size && !ty_mentions(function->ty, parameter.size, ANYWHERE))
            user_error(parameter.location,
                       "the size `%s` is not in the type of %s, so it has no value", parameter.text,
                       definition_text(function));
    EACH (leaf, ty_size_leaves(sizer_force_all(s, function->ty, since), ANYWHERE)) {
        if (leaf->kind != TERM_VARIABLE || leaf->variable.link || leaf->variable.level <= since)
            continue;
        Symbol *size = size_symbol_new(unused_size_name(function), leaf->location);
        PUSH(function->parameters, {size->text, size->location, true, .size = size});
        leaf->variable.link = size_of_symbol(size);
    }
    function->symbol->scheme = (Scheme){function->parameters, function->ty};
}

Ty *sizer_local_function(Sizer *s, AstTerm *term)
{
    Definition *function = term->function;
    int since = level_next();
    infer_body(s, function, infer_heading(s, function));
    close_function(function);
    if (term->kind == TERM_LAMBDA)
        return function->ty;
    generalise(s, function, since);
    function->symbol->level = level_next();
    return hide_as_unknowns(s, term, sizer_infer(s, term->parts.at[0]), (Hiding){since},
                            FROM_INSIDE);
}

/* ---- Global definitions ---- */

/* The arrows get binders of their own, as the parameters are in scope where the type is used. */
static Ty *rename_binders(Ty *ty, int arrows)
{
    if (arrows == 0)
        return ty;
    Arrow arrow = ty->arrow;
    Ty *result = ty->parts.at[1];
    if (arrow.binder) {
        arrow.binder = symbol_new(SYMBOL_SIZE, arrow.binder->text, arrow.binder->location);
        arrow.binder->scheme.ty = ty->parts.at[0];
        result = ty_replace(result, ty->arrow.binder, size_of_symbol(arrow.binder));
    }
    return ty_function(ty->parts.at[0], rename_binders(result, arrows - 1), arrow);
}

/* In its own body, a function is polymorphic only in the sizes that it declares. */
static Scheme recursive_scheme(const Definition *function, Ty *result)
{
    Scheme scheme = {.ty =
                         rename_binders(function_type(function, result), function->patterns.count)};
    EACH (parameter, function->parameters)
        if (parameter.is_size)
            PUSH(scheme.parameters, parameter);
    return scheme;
}

/* The body may have tied the parameters to each other only after a use, so each is checked again.
 */
static void infer_recursive_body(Sizer *s, Definition *function, int inside)
{
    Ty *result = function->result ? function->result->ty
                                  : of_any_size(s, function->result_ty, function->location);
    function->symbol->scheme = recursive_scheme(function, result);
    infer_body(s, function, inside);
    Scheme scheme = recursive_scheme(function, result);
    EACH (use, s->recursion)
        unify(&s->solver, use->location, use->ty,
              solver_instance(&s->solver, &scheme, (Tys){0}, use->location), "this recursive use");
}

/* A constant is evaluated once, so its unknown sizes are the same at every use. */
static void fix_sizes_of_constant(Definition *constant)
{
    Ty *ty = ty_resolve(constant->ty);
    if (ty->kind != TY_EXISTS)
        return;
    EACH (parameter, constant->parameters)
        if (parameter.is_size)
            user_error_with(
                constant->location, detail_hint("give it a parameter, such as `()`"),
                "`%s` has both a size parameter and an unknown size, but is no function",
                constant->name);
    if (constant->parameters.count)
        return;
    Substitution fixed = {0};
    EACH (binder, ty->binders) {
        Symbol *hidden = size_symbol_new(binder->text, constant->location);
        hidden->kind = SYMBOL_HIDDEN;
        hidden->owner = constant->symbol;
        substitution_add_size(&fixed, binder, size_of_symbol(hidden));
    }
    constant->symbol->scheme.ty = ty_substitute(ty->parts.at[0], &fixed);
}

static void refuse_ambiguous_sizes(Sizer *s)
{
    for (int i = 0; i < s->solver.types.count; i++)
        if (!s->solver.types.at[i]->variable->link)
            sizer_force(s, s->solver.types.at[i]);
    EACH (size, s->solver.sizes)
        if (!size->variable.link && size->variable.level != LEVEL_BOUND)
            user_error_with(size->location,
                            detail_hint("add a type annotation that gives the size"),
                            "a size in the type of this is ambiguous");
}

void sizes_infer(Definition *definition, bool hides_results, bool warnings)
{
    Sizer s = {{UNIFY_SIZES}, warnings, hides_results, definition->symbol};
    int inside = infer_heading(&s, definition);
    EACH (pattern, definition->patterns)
        if (!ty_holds_function(pattern->ty, false))
            sizer_force_all(&s, pattern->ty, 0);
    (definition->recursive ? infer_recursive_body : infer_body)(&s, definition, inside);
    close_function(definition);
    generalise(&s, definition, 0);
    fix_sizes_of_constant(definition);
    refuse_ambiguous_sizes(&s);
}

void sizes_infer_annotation(const Annotation *annotation)
{
    Sizer s = {{UNIFY_SIZES}};
    infer_sizes_in(&s, annotation);
    refuse_ambiguous_sizes(&s);
}
