/* Step 1: names. */
#include "frontend/types/index.h"
#include "frontend/types/steps.h"

typedef struct {
    Scope *scope; /* its module holds the local names, as a stack */
    Definition *global;
    Symbols bound;          /* for the warnings about unused names */
    const Lexical *lexical; /* the same names, in a form that lasts */
} Resolver;

static AstTerm *resolve_term(Resolver *r, const AstTerm *syntax);

static int mark(const Resolver *r)
{
    return r->scope->module->bindings.count;
}

static void release(Resolver *r, int since)
{
    for (int count = mark(r); count > since; count--)
        r->lexical = r->lexical->outer;
    module_truncate(r->scope->module, since);
}

/* The names that are bound after the mark `since` must all be different. */
static void bind(Resolver *r, int since, Binding binding)
{
    module_add(r->scope->module, binding);
    r->lexical = NEW(Lexical, r->lexical, LAST(r->scope->module->bindings));
    index_bind(r->scope->index, r->lexical->local);
    const Binding *earlier = r->lexical->local->shadowed;
    if (earlier && earlier->position >= since)
        user_error_with(binding.location, detail_note(earlier->location, "it is first bound here"),
                        "`%s` is bound twice", binding.name);
}

static void bind_symbol(Resolver *r, int since, Symbol *symbol)
{
    bind(r, since, (Binding){NAMESPACE_TERM, symbol->text, symbol->location, .value = symbol});
}

static AstParameters bind_parameters(Resolver *r, int since, AstParameters syntax)
{
    AstParameters parameters = CLONE(syntax);
    EACH_SLOT (p, parameters) {
        if (p->is_size) {
            p->size = size_symbol_new(p->text, p->location);
            p->size->declared = true;
            bind_symbol(r, since, p->size);
        } else {
            p->type = type_name_new(p->text, p->location, p->lift);
            bind(r, since, (Binding){NAMESPACE_TYPE, p->text, p->location, .type = p->type});
        }
    }
    return parameters;
}

/* ---- Types ---- */

/* What a written type denotes. Its existential and anonymous sizes rise to the nearest function
 * result, or else to the top of the annotation. */
typedef struct {
    Ty *ty;
    Lift lift;
    const Ownership *unique;
} Denotation;

typedef struct {
    Resolver *resolver;
    Annotation *annotation;
    Symbols rising;
    AstTerms *lets; /* where a size with binding forms can be given a name, if anywhere */
} TypeResolver;

static Denotation resolve_type(TypeResolver *t, const TypeTerm *syntax);

static AstTerm *rising_size(TypeResolver *t, const char *text, Location location)
{
    PUSH(t->rising, size_symbol_new(text, location));
    return size_of_symbol(LAST(t->rising));
}

/* Adds a `let` that still lacks its body. */
static AstTerm *name_by_let(AstTerms *lets, AstTerm *size)
{
    Symbol *name = symbol_new(SYMBOL_LOCAL, "size", size->location);
    Pattern *pattern =
        NEW(Pattern, PATTERN_NAME, size->location, .text = name->text, .symbol = name);
    PUSH(*lets,
         NEW(AstTerm, TERM_LET, size->location, LIST(AstTerms, size), .let = {.pattern = pattern}));
    return size_of_symbol(name);
}

static AstTerm *resolve_size(TypeResolver *t, const TypeTerm *syntax)
{
    if (!syntax->size)
        return rising_size(t, format("d%d", t->rising.count), syntax->location);
    AstTerm *size = resolve_term(t->resolver, syntax->size);
    if (!size_is_expressible(size) && t->lets)
        size = name_by_let(t->lets, size);
    if (!size_is_expressible(size))
        user_error_with(size->location,
                        detail_hint("give the size a name with `let`, and use that"),
                        "a size in a type must be a short expression that binds no names");
    PUSH(t->annotation->sizes, size);
    return size;
}

/* An argument that hides more than its parameter allows lifts the whole type. */
static Ty *resolve_argument(TypeResolver *t, const TypeTerm *syntax, AstParameter parameter,
                            Lift *lift)
{
    if (parameter.is_size != (syntax->kind == TYPE_TERM_SIZE))
        user_error(syntax->location, "expected %s for the parameter `%s`",
                   parameter.is_size ? "a size in brackets" : "a type", parameter.text);
    if (parameter.is_size)
        return NEW(Ty, TY_SIZE, .size = resolve_size(t, syntax));
    Denotation argument = resolve_type(t, syntax);
    if (argument.lift > parameter.lift && argument.lift > *lift)
        *lift = argument.lift;
    return argument.ty;
}

static Ty *expand_abbreviation(TypeResolver *t, const TypeTerm *syntax, TypeName *name,
                               Tys arguments)
{
    Ty *ty = ty_expand(name, arguments);
    if (ty->kind == TY_EXISTS) {
        Substitution renaming = {0};
        EACH (binder, ty->binders)
            substitution_add_size(&renaming, binder,
                                  rising_size(t, binder->text, syntax->location));
        ty = ty_substitute(ty->parts.at[0], &renaming);
    }
    if (arguments.count == 0 && name->location.source) {
        ty = duplicate(ty, sizeof *ty);
        ty->alias = string_join(syntax->path, ".");
    }
    return ty;
}

static Ty *with_title(Ty *ty, const TypeTerm *syntax, const TypeName *name)
{
    EACH (argument, syntax->parts)
        if (argument->kind != TYPE_TERM_SIZE)
            return ty;
    ty = duplicate(ty, sizeof *ty);
    ty->title = NEW(Title, string_join(syntax->path, "."), name);
    return ty;
}

static Denotation resolve_named_type(TypeResolver *t, const TypeTerm *syntax)
{
    TypeName *name =
        scope_lookup(t->resolver->scope, NAMESPACE_TYPE, syntax->path, syntax->location)->type;
    if (syntax->parts.count != name->parameters.count)
        user_error_with(syntax->location, detail_note(name->location, "it is declared here"),
                        "the type `%s` takes %d argument%s, but is given %d", name->text,
                        name->parameters.count, name->parameters.count == 1 ? "" : "s",
                        syntax->parts.count);
    Tys arguments = {0};
    Lift lift = name->lift;
    EACH_INDEX (i, syntax->parts)
        PUSH(arguments, resolve_argument(t, syntax->parts.at[i], name->parameters.at[i], &lift));
    Ty *ty = name->implementation && !name->seal ? expand_abbreviation(t, syntax, name, arguments)
                                                 : ty_named(name, arguments);
    return (Denotation){name->implementation ? with_title(ty, syntax, name) : ty, lift};
}

static Denotation resolve_array_type(TypeResolver *t, const TypeTerm *syntax)
{
    AstTerm *size = resolve_size(t, syntax);
    Denotation element = resolve_type(t, syntax->parts.at[0]);
    if (element.lift != LIFT_NONE)
        user_error(syntax->parts.at[0]->location, "this type %s, so there are no arrays of it",
                   element.lift == LIFT_FUNCTIONS ? "may hold a function" : "may hide sizes");
    return (Denotation){ty_array(size, element.ty), .unique = element.unique ? &OWN_WHOLE : NULL};
}

static Denotation resolve_compound_type(TypeResolver *t, const TypeTerm *syntax)
{
    Strings labels =
        syntax->kind == TYPE_TERM_PAYLOAD ? tuple_labels(syntax->parts.count) : syntax->labels;
    Tys parts = {0};
    Ownerships written = {0}, sorted = {0};
    Lift lift = LIFT_NONE;
    EACH (part, syntax->parts) {
        Denotation denotation = resolve_type(t, part);
        PUSH(parts, denotation.ty);
        PUSH(written, denotation.unique);
        lift = denotation.lift > lift ? denotation.lift : lift;
    }
    Ty *ty = ty_labelled(syntax->kind == TYPE_TERM_SUM ? TY_SUM : TY_RECORD, labels, parts);
    EACH (label, ty->labels)
        PUSH(sorted, written.at[labels_find(labels, label)]);
    return (Denotation){ty, lift, ownership_of_parts(sorted)};
}

/* The parameters of one curried function, which are bound after `since`, must differ. */
static Denotation resolve_function_type(TypeResolver *t, const TypeTerm *syntax, int since)
{
    Denotation parameter = resolve_type(t, syntax->parts.at[0]);
    Symbol *binder = NULL;
    EACH (name, syntax->binders) {
        binder = symbol_new(SYMBOL_SIZE, name.text, name.location);
        binder->scheme.ty = parameter.ty;
        bind_symbol(t->resolver, since, binder);
    }
    TypeResolver inner = {t->resolver, t->annotation};
    const TypeTerm *rest = syntax->parts.at[1];
    Denotation result = rest->kind == TYPE_TERM_FUNCTION
                            ? resolve_function_type(&inner, rest, since)
                            : resolve_type(&inner, rest);
    release(t->resolver, since);
    Arrow arrow = {binder, parameter.unique, result.unique};
    return (Denotation){ty_function(parameter.ty, ty_exists(inner.rising, result.ty), arrow),
                        LIFT_FUNCTIONS};
}

static Denotation resolve_existential_type(TypeResolver *t, const TypeTerm *syntax)
{
    int since = mark(t->resolver);
    t->lets = NULL;
    AstParameters binders = bind_parameters(t->resolver, since, syntax->binders);
    Denotation body = resolve_type(t, syntax->parts.at[0]);
    release(t->resolver, since);
    EACH (binder, binders) {
        if (!ty_witnesses(body.ty, binder.size))
            user_error_with(binder.location,
                            detail_hint("an array of the type `[%s]()` costs nothing", binder.text),
                            "the existential size `%s` is not the size of any array in the value",
                            binder.text);
        PUSH(t->rising, binder.size);
    }
    body.lift = body.lift == LIFT_NONE ? LIFT_SIZES : body.lift;
    return body;
}

static Denotation resolve_type(TypeResolver *t, const TypeTerm *syntax)
{
    switch (syntax->kind) {
    case TYPE_TERM_NAME:
        return resolve_named_type(t, syntax);
    case TYPE_TERM_ARRAY:
        return resolve_array_type(t, syntax);
    case TYPE_TERM_FUNCTION:
        return resolve_function_type(t, syntax, mark(t->resolver));
    case TYPE_TERM_EXISTS:
        return resolve_existential_type(t, syntax);
    case TYPE_TERM_UNIQUE: {
        Denotation inner = resolve_type(t, syntax->parts.at[0]);
        inner.unique = inner.ty->kind == TY_PRIMITIVE ? NULL : &OWN_WHOLE;
        return inner;
    }
    default:
        return resolve_compound_type(t, syntax);
    }
}

static Annotation *annotate(Resolver *r, const TypeTerm *syntax, Lift *lift, AstTerms *lets)
{
    TypeResolver t = {r, NEW(Annotation, syntax), .lets = lets};
    Denotation denotation = resolve_type(&t, syntax);
    t.annotation->ty = ty_exists(t.rising, denotation.ty);
    t.annotation->unique = denotation.unique;
    *lift = denotation.lift;
    return t.annotation;
}

static Annotation *resolve_annotation(Resolver *r, const Annotation *syntax)
{
    Lift lift;
    return syntax ? annotate(r, syntax->syntax, &lift, NULL) : NULL;
}

/* ---- Patterns ---- */

static Pattern *copy_pattern(Resolver *r, const Pattern *syntax)
{
    Pattern *pattern = duplicate(syntax, sizeof *syntax);
    pattern->parts = CLONE(syntax->parts);
    EACH_SLOT (part, pattern->parts)
        *part = copy_pattern(r, *part);
    if (pattern->kind == PATTERN_NAME)
        pattern->symbol = symbol_new(SYMBOL_LOCAL, pattern->text, pattern->location);
    else if (pattern->kind == PATTERN_LITERAL)
        pattern->literal = resolve_term(r, syntax->literal);
    else if (pattern->kind == PATTERN_ASCRIBE)
        pattern->annotation = resolve_annotation(r, syntax->annotation);
    return pattern;
}

/* The types in a pattern do not see its own names. */
static Pattern *bind_pattern(Resolver *r, int since, const Pattern *syntax)
{
    Pattern *pattern = copy_pattern(r, syntax);
    EACH (symbol, pattern_symbols(pattern)) {
        bind_symbol(r, since, symbol);
        PUSH(r->bound, symbol);
    }
    return pattern;
}

/* ---- Terms ---- */

static void resolve_heading(Resolver *r, Definition *function)
{
    int since = mark(r);
    function->parameters = bind_parameters(r, since, function->parameters);
    function->patterns = CLONE(function->patterns);
    EACH_SLOT (pattern, function->patterns)
        *pattern = bind_pattern(r, since, *pattern);
    function->result = resolve_annotation(r, function->result);
}

/* What a name, or a path of projections that starts at a module, is bound to; otherwise null. */
static const Binding *find_path(const Resolver *r, const AstTerm *term)
{
    if (term->kind == TERM_NAME) {
        Strings path = term->name.qualifiers;
        PUSH(path, term->name.text);
        return scope_lookup(r->scope, NAMESPACE_TERM, path, term->location);
    }
    const Binding *base = term->kind == TERM_PROJECT ? find_path(r, term->parts.at[0]) : NULL;
    if (!base || !base->module)
        return NULL;
    return module_member(r->scope, base->module, base->name, NAMESPACE_TERM, projected_name(term),
                         term->location);
}

static AstTerm *resolve_reference(Resolver *r, const AstTerm *syntax, const Binding *binding)
{
    if (binding->module)
        user_error(syntax->location, "`%s` is a module, but a value is needed here", binding->name);
    Symbol *symbol = binding->value;
    if (*binding->name == '_')
        user_error(syntax->location,
                   "`%s` starts with an underscore, which says that it is not used", binding->name);
    if (r->global && symbol == r->global->symbol && !r->global->recursive) {
        r->global->recursive = true;
        r->global->own_name = syntax->location;
    }
    symbol->used = true;
    return NEW(AstTerm, TERM_NAME, syntax->location,
               .name = {binding->name, .symbol = symbol_force(symbol)});
}

static AstTerm *resolve_open(Resolver *r, const AstTerm *syntax)
{
    const Binding *binding = find_path(r, syntax->parts.at[0]);
    if (!binding || !binding->module || module_is_functor(binding->module))
        user_error(syntax->parts.at[0]->location, "only a module with members can be opened");
    Scope *outer = r->scope;
    r->scope = scope_new(scope_of_exports(outer, binding->module));
    r->lexical = NEW(Lexical, r->lexical, .opened = binding->module);
    AstTerm *inside = resolve_term(r, syntax->parts.at[1]);
    r->lexical = r->lexical->outer;
    r->scope = outer;
    return inside;
}

static void resolve_part(Resolver *r, AstTerm *term, int index)
{
    term->parts.at[index] = resolve_term(r, term->parts.at[index]);
}

static void resolve_match(Resolver *r, AstTerm *match, int since)
{
    resolve_part(r, match, 0);
    match->cases = CLONE(match->cases);
    EACH_INDEX (i, match->cases) {
        match->cases.at[i] = bind_pattern(r, since, match->cases.at[i]);
        resolve_part(r, match, i + 1);
        release(r, since);
    }
}

/* Only the condition of a `while` sees the loop's state. */
static void resolve_loop(Resolver *r, AstTerm *loop, int since)
{
    resolve_part(r, loop, 0);
    if (loop->loop.element)
        resolve_part(r, loop, 1);
    loop->loop.state = bind_pattern(r, since, loop->loop.state);
    if (loop->loop.element)
        loop->loop.element = bind_pattern(r, mark(r), loop->loop.element);
    else
        resolve_part(r, loop, 1);
    if (loop->loop.kind == LOOP_COUNT && loop->loop.element->kind != PATTERN_WILDCARD &&
        !pattern_name(loop->loop.element))
        user_error(loop->loop.element->location, "the counter of a loop must be a name");
    resolve_part(r, loop, 2);
}

static void resolve_local_function(Resolver *r, AstTerm *term, int since)
{
    Definition *function = term->function = duplicate(term->function, sizeof *term->function);
    resolve_heading(r, function);
    function->body = resolve_term(r, function->body);
    release(r, since);
    if (term->kind == TERM_LAMBDA)
        return;
    function->symbol = symbol_new(SYMBOL_FUNCTION, function->name, function->location);
    function->symbol->definition = function;
    bind_symbol(r, since, function->symbol);
    PUSH(r->bound, function->symbol);
    resolve_part(r, term, 0);
}

/* `x :> [f (\y -> y)]t` stands for `let size = f (\y -> y) in x :> [size]t`. */
static AstTerm *resolve_coercion(Resolver *r, AstTerm *term)
{
    Lift lift;
    AstTerms lets = {0};
    resolve_part(r, term, 0);
    term->annotation = annotate(r, term->annotation->syntax, &lift, &lets);
    EACH (let, lets) {
        PUSH(let->parts, term);
        term = let;
    }
    return term;
}

static AstTerm *resolve_term(Resolver *r, const AstTerm *syntax)
{
    const Binding *binding = find_path(r, syntax);
    if (binding)
        return resolve_reference(r, syntax, binding);
    if (syntax->kind == TERM_OPEN)
        return resolve_open(r, syntax);
    AstTerm *term = duplicate(syntax, sizeof *syntax);
    term->lexical = r->lexical;
    if (term->parts.count)
        term->parts = CLONE(syntax->parts);
    int since = mark(r);
    switch (term->kind) {
    case TERM_MATCH:
        resolve_match(r, term, since);
        break;
    case TERM_LOOP:
        resolve_loop(r, term, since);
        break;
    case TERM_LET:
        resolve_part(r, term, 0);
        term->let.sizes = bind_parameters(r, since, term->let.sizes);
        term->let.pattern = bind_pattern(r, since, term->let.pattern);
        resolve_part(r, term, 1);
        break;
    case TERM_LET_FUNCTION:
    case TERM_LAMBDA:
        resolve_local_function(r, term, since);
        break;
    case TERM_COERCE:
        return resolve_coercion(r, term);
    default:
        EACH_INDEX (i, term->parts)
            resolve_part(r, term, i);
        if (term->kind == TERM_ASCRIBE)
            term->annotation = resolve_annotation(r, term->annotation);
    }
    release(r, since);
    return term;
}

/* ---- Declarations ---- */

static void warn_about_unused(Symbols symbols)
{
    EACH (symbol, symbols)
        if (!symbol->used && *symbol->text != '_')
            warn_with(symbol->location,
                      detail_fix(FIX_RENAME, symbol->location, format("_%s", symbol->text)),
                      "`%s` is never used; if that is intended, call it `_%s`", symbol->text,
                      symbol->text);
}

/* A function is in scope in its own body, but not in the types of its parameters and result. */
Definition *names_resolve_definition(const Scope *scope, const Definition *syntax, Symbol *symbol,
                                     bool may_recurse, bool warnings)
{
    Definition *definition = duplicate(syntax, sizeof *syntax);
    definition->symbol = symbol;
    Scope *itself = scope_new(scope);
    Resolver r = {scope_new(itself), definition, .lexical = NEW(Lexical, .global = itself)};
    resolve_heading(&r, definition);
    if (may_recurse && definition->patterns.count)
        module_add(itself->module,
                   (Binding){NAMESPACE_TERM, symbol->text, symbol->location, .value = symbol});
    definition->body = resolve_term(&r, definition->body);
    if (warnings)
        warn_about_unused(r.bound);
    return definition;
}

Abstraction names_resolve_declaration(const Scope *scope, const Declaration *declaration)
{
    Resolver r = {scope_new(scope), .lexical = NEW(Lexical, .global = scope)};
    Abstraction abstraction = {bind_parameters(&r, 0, declaration->parameters)};
    if (declaration->type)
        abstraction.annotation = annotate(&r, declaration->type, &abstraction.lift, NULL);
    return abstraction;
}
