/* Step 2: types without sizes, by Hindley-Milner inference. Only global definitions are
 * generalised. Overloading, projections and constructors become demands on type variables. */
#include "frontend/types/steps.h"
#include "frontend/types/unify.h"

static Ty *infer(Solver *s, AstTerm *term);

static Ty *any_type(Solver *s, Location location)
{
    return solver_type(s, (Variable){.location = location, .lift = LIFT_FUNCTIONS});
}

static Ty *one_of(Solver *s, Location location, unsigned primitives)
{
    if ((primitives & (primitives - 1)) == 0)
        return ty_primitive((Primitive)__builtin_ctz(primitives));
    return solver_type(s, (Variable){.location = location, .primitives = primitives});
}

static Ty *restricted(Solver *s, Location location, Lift lift, const char *role)
{
    return solver_type(s, (Variable){.location = location, .lift = lift, .role = role});
}

static Ty *element_type(Solver *s, Location location)
{
    return restricted(s, location, LIFT_NONE, "an element of an array");
}

/* Any record with this field, or any sum with this constructor. */
static Ty *having(Solver *s, Location location, TyKind kind, const char *label, Ty *part)
{
    Ty *ty = any_type(s, location);
    ty->variable->partial = NEW(Ty, kind, LIST(Tys, part), .labels = LIST(Strings, label));
    return ty;
}

static Ty *check(Solver *s, AstTerm *term, Ty *expected, const char *subject)
{
    unify(s, term->location, expected, infer(s, term), "%s", subject);
    return expected;
}

static Ty *infer_annotation(Solver *s, const Annotation *annotation)
{
    EACH (size, annotation->sizes)
        check(s, size, ty_primitive(PRIMITIVE_I64), "this size");
    return annotation->ty;
}

/* ---- Patterns and functions ---- */

static Ty *infer_pattern(Solver *s, Pattern *pattern)
{
    Tys parts = {0};
    EACH (part, pattern->parts)
        PUSH(parts, infer_pattern(s, part));
    switch (pattern->kind) {
    case PATTERN_WILDCARD:
        return pattern->ty = any_type(s, pattern->location);
    case PATTERN_NAME:
        return pattern->ty = pattern->symbol->scheme.ty = any_type(s, pattern->location);
    case PATTERN_LITERAL:
        return pattern->ty = infer(s, pattern->literal);
    case PATTERN_RECORD:
        return pattern->ty = ty_labelled(TY_RECORD, pattern->labels, parts);
    case PATTERN_CONSTRUCT:
        return pattern->ty = having(s, pattern->location, TY_SUM, pattern->text, ty_tuple(parts));
    default:
        pattern->ty = infer_annotation(s, pattern->annotation);
        unify(s, pattern->parts.at[0]->location, pattern->ty, parts.at[0], "this pattern");
        return pattern->ty;
    }
}

static void infer_heading(Solver *s, Definition *function)
{
    EACH (parameter, function->parameters)
        if (!parameter.is_size)
            parameter.type->level = level_next();
    EACH (pattern, function->patterns)
        infer_pattern(s, pattern);
    function->ty = function->result_ty =
        function->result ? infer_annotation(s, function->result) : any_type(s, function->location);
    for (int i = function->patterns.count - 1; i >= 0; i--)
        function->ty = ty_function(function->patterns.at[i]->ty, function->ty, (Arrow){0});
}

static void infer_body(Solver *s, Definition *function)
{
    Ty *found = infer(s, function->body);
    unify(s, value_location(function->body), function->result_ty, found, "the body of %s",
          definition_text(function));
}

static Ty *infer_local_function(Solver *s, Definition *function)
{
    infer_heading(s, function);
    infer_body(s, function);
    EACH (parameter, function->parameters)
        if (!parameter.is_size)
            parameter.type->level = 0;
    if (function->symbol)
        function->symbol->scheme = (Scheme){function->parameters, function->ty};
    return function->ty;
}

/* ---- Names and applications ---- */

static Ty *infer_name(Solver *s, AstTerm *term)
{
    const Symbol *symbol = term->name.symbol;
    EACH (parameter, symbol->scheme.parameters) {
        if (parameter.is_size)
            continue;
        Variable variable = {.location = term->location, .lift = parameter.lift};
        if (symbol->kind == SYMBOL_OPERATOR) {
            variable.primitives = operator_operands(symbol->builtin);
            variable.comparable = !variable.primitives;
        } else if (parameter.lift != LIFT_FUNCTIONS) {
            variable.role = format("a value for `'%s` in `%s`", parameter.text, symbol->text);
        }
        PUSH(term->name.arguments, solver_type(s, variable));
    }
    if (term->name.arguments.count == 0)
        return symbol->scheme.ty;
    return solver_instance(s, &symbol->scheme, term->name.arguments, term->location);
}

/* The function type that is to take the next argument, after `given` others. */
static Ty *expect_function(Solver *s, const AstTerm *head, Ty *ty, int given,
                           const AstTerm *argument)
{
    ty = ty_body(ty);
    if (ty->kind == TY_FUNCTION)
        return ty;
    if (ty->kind == TY_VARIABLE && !ty->variable->primitives && !ty->variable->partial) {
        Ty *parameter = any_type(s, argument->location);
        Ty *function = ty_function(parameter, any_type(s, head->location), (Arrow){0});
        unify(s, head->location, function, ty, "%s", callee_text(head));
        return function;
    }
    Details hint = {0};
    if (argument->kind == TERM_ARRAY && ty->kind == TY_ARRAY)
        hint = given > 0 ? detail_hint("to index the result, write `(f x)[i]`")
                         : CONCAT(detail_hint("to index it, leave out the space before `[`"),
                                  detail_fix(FIX_ATTACH, argument->location, ""));
    if (given == 0)
        user_error_with(head->location, hint, "this has the type `%s`, and is not a function",
                        ty_text_unsized(ty));
    user_error_with(argument->location, hint, "%s takes %d argument%s, and this is one too many",
                    callee_text(head), given, given == 1 ? "" : "s");
}

static Ty *infer_application(Solver *s, AstTerm *term)
{
    AstTerm *head = term->parts.at[0];
    Ty *ty = infer(s, head);
    for (int i = 1; i < term->parts.count; i++) {
        AstTerm *argument = term->parts.at[i];
        Ty *function = expect_function(s, head, ty, i - 1, argument);
        unify_argument(s, term, i, function->parts.at[0], infer(s, argument));
        ty = function->parts.at[1];
    }
    return ty;
}

static Ty *infer_section(Solver *s, AstTerm *term)
{
    AstTerm *head = term->parts.at[0], *right = term->parts.at[1];
    Ty *first = expect_function(s, head, infer(s, head), 0, right);
    Ty *second = expect_function(s, head, first->parts.at[1], 1, right);
    unify_argument(s, term, 1, second->parts.at[0], infer(s, right));
    return ty_function(first->parts.at[0], second->parts.at[1], (Arrow){0});
}

/* ---- Records and arrays ---- */

static Tys infer_parts(Solver *s, AstTerm *term)
{
    Tys parts = {0};
    EACH (part, term->parts)
        PUSH(parts, infer(s, part));
    return parts;
}

static Ty *infer_projection(Solver *s, AstTerm *term)
{
    AstTerm *base = term->parts.at[0];
    Ty *record = ty_body(infer(s, base));
    if (record->kind == TY_RECORD && ty_part(record, term->text))
        return ty_part(record, term->text);
    Strings fields = record->kind == TY_RECORD ? record->labels : (Strings){0};
    if (record->kind != TY_VARIABLE)
        user_error_with(term->location, spelling_hint(projected_name(term), fields),
                        "the type `%s` has no field `%s`", ty_text_unsized(record), term->text);
    Ty *field = any_type(s, term->location);
    unify(s, base->location, having(s, base->location, TY_RECORD, term->text, field), record,
          "this record");
    return field;
}

static Ty *infer_index(Solver *s, AstTerm *term)
{
    AstTerm *base = term->parts.at[0];
    Ty *found = infer(s, base), *element = element_type(s, term->location);
    Ty *array = element, *result = element;
    EACH (subscript, DROP(term->parts, 1)) {
        array = ty_array(NULL, array);
        if (subscript->kind != TERM_SLICE) {
            check(s, subscript, one_of(s, subscript->location, SIGNED_TYPES), "this index");
            continue;
        }
        result = ty_array(NULL, result);
        EACH (bound, subscript->parts)
            if (bound->kind != TERM_OMITTED)
                check(s, bound, ty_primitive(PRIMITIVE_I64), "this part of a slice");
    }
    unify(s, base->location, array, found, "the indexed value");
    return result;
}

static Ty *infer_update(Solver *s, AstTerm *term)
{
    AstTerm *path = term->parts.at[1];
    Ty *target = path_root(path)->ty = infer(s, term->parts.at[0]);
    check(s, term->parts.at[2], infer(s, path), "the new value");
    return target;
}

static Ty *infer_array(Solver *s, AstTerm *term)
{
    Ty *element = element_type(s, term->location);
    EACH (row, term->parts)
        check(s, row, element, "this element");
    return ty_array(NULL, element);
}

static Ty *infer_range(Solver *s, AstTerm *term)
{
    Ty *element = one_of(s, term->location, SIGNED_TYPES);
    EACH (part, term->parts)
        if (part->kind != TERM_OMITTED)
            check(s, part, element, "this part of a range");
    return ty_array(NULL, element);
}

/* ---- Control ---- */

static Ty *infer_branches(Solver *s, AstTerm *term)
{
    Ty *ty = restricted(s, term->location, LIFT_SIZES, "the result of a branch");
    AstTerm *subject = term->parts.at[0];
    if (term->kind == TERM_IF)
        check(s, subject, ty_primitive(PRIMITIVE_BOOL), "the condition");
    else
        infer(s, subject);
    for (int i = 1; i < term->parts.count; i++) {
        if (term->kind == TERM_MATCH) {
            Pattern *pattern = term->cases.at[i - 1];
            unify(s, pattern->location, subject->ty, infer_pattern(s, pattern), "this pattern");
        }
        AstTerm *arm = term->parts.at[i];
        unify(s, value_location(arm), ty, infer(s, arm), "this branch");
    }
    return ty;
}

static Ty *infer_loop(Solver *s, AstTerm *term)
{
    AstTerm *initial = term->parts.at[0], *source = term->parts.at[1], *body = term->parts.at[2];
    Pattern *state = term->loop.state, *element = term->loop.element;
    Ty *ty = restricted(s, term->location, LIFT_SIZES, "the state of a loop");
    unify(s, state->location, ty, infer_pattern(s, state), "this pattern");
    check(s, initial, ty, "the initial value");
    if (term->loop.kind == LOOP_WHILE) {
        check(s, source, ty_primitive(PRIMITIVE_BOOL), "the condition");
    } else {
        bool counts = term->loop.kind == LOOP_COUNT;
        Ty *item =
            counts ? one_of(s, source->location, SIGNED_TYPES) : element_type(s, source->location);
        check(s, source, counts ? item : ty_array(NULL, item), "what the loop runs over");
        unify(s, element->location, item, infer_pattern(s, element), "this pattern");
    }
    unify(s, value_location(body), ty, infer(s, body), "the body of the loop");
    return ty;
}

static Ty *infer_let(Solver *s, AstTerm *term)
{
    AstTerm *value = term->parts.at[0];
    Ty *found = infer(s, value);
    unify(s, value->location, infer_pattern(s, term->let.pattern), found, "the bound value");
    return infer(s, term->parts.at[1]);
}

static Ty *infer_node(Solver *s, AstTerm *term)
{
    AstTerm **parts = term->parts.at;
    switch (term->kind) {
    case TERM_LITERAL:
        return one_of(s, term->location, term->numeral.types);
    case TERM_STRING:
        return ty_array(NULL, ty_primitive(PRIMITIVE_U8));
    case TERM_NAME:
        return infer_name(s, term);
    case TERM_HOLE:
        return any_type(s, term->location);
    case TERM_RECORD:
        return ty_labelled(TY_RECORD, term->labels, infer_parts(s, term));
    case TERM_ARRAY:
        return infer_array(s, term);
    case TERM_CONSTRUCT:
        return having(s, term->location, TY_SUM, term->text, ty_tuple(infer_parts(s, term)));
    case TERM_PROJECT:
        return infer_projection(s, term);
    case TERM_INDEX:
        return infer_index(s, term);
    case TERM_UPDATE:
        return infer_update(s, term);
    case TERM_RANGE:
        return infer_range(s, term);
    case TERM_NEGATE:
        return check(s, parts[0], one_of(s, term->location, NUMERIC_TYPES), "the operand of `-`");
    case TERM_NOT:
        return check(s, parts[0], one_of(s, term->location, INTEGER_TYPES | ONLY(PRIMITIVE_BOOL)),
                     "the operand of `!`");
    case TERM_APPLY:
        return infer_application(s, term);
    case TERM_SECTION:
        return infer_section(s, term);
    case TERM_ASCRIBE:
    case TERM_COERCE:
        return check(s, parts[0], infer_annotation(s, term->annotation), "this expression");
    case TERM_ASSERT:
        check(s, parts[0], ty_primitive(PRIMITIVE_BOOL), "the condition");
        return infer(s, parts[1]);
    case TERM_ATTRIBUTE:
        return infer(s, parts[0]);
    case TERM_IF:
    case TERM_MATCH:
        return infer_branches(s, term);
    case TERM_LET:
        return infer_let(s, term);
    case TERM_LET_FUNCTION:
        infer_local_function(s, term->function);
        return infer(s, parts[0]);
    case TERM_LAMBDA:
        return infer_local_function(s, term->function);
    case TERM_LOOP:
        return infer_loop(s, term);
    default:
        return term->ty;
    }
}

static Ty *infer(Solver *s, AstTerm *term)
{
    return term->ty = infer_node(s, term);
}

/* ---- What inference leaves open ---- */

static Ty *default_type(const Variable *variable)
{
    if (variable->primitives)
        return ty_primitive(variable->primitives & ONLY(PRIMITIVE_I32) ? PRIMITIVE_I32
                                                                       : PRIMITIVE_F64);
    return ty_tuple((Tys){0});
}

static void refuse_ambiguous(Ty *ty)
{
    const Variable *variable = ty->variable;
    Details hint = detail_hint("add a type annotation");
    if (variable->partial)
        user_error_with(variable->location, hint,
                        "this type is ambiguous: only `%s` is known of it", ty_text_unsized(ty));
    if (variable->comparable && !variable->primitives)
        user_error_with(variable->location, hint, "the type that this compares is ambiguous");
}

static const char *unused_type_name(const Scope *scope, AstParameters parameters)
{
    Strings taken = {0};
    EACH (parameter, parameters)
        PUSH(taken, parameter.text);
    for (int i = 0;; i++) {
        const char *text = i < 26 ? format("%c", 'a' + i) : format("t%d", i);
        if (!strings_include(taken, text) && !scope_find(scope, NAMESPACE_TYPE, text))
            return text;
    }
}

/* The definition is polymorphic in the variables of its type, unless they are overloaded. */
static void generalise(const Scope *scope, Definition *definition, Ty *ty, bool warnings)
{
    ty = ty_resolve(ty);
    EACH (part, ty->parts)
        generalise(scope, definition, part, warnings);
    if (ty->kind != TY_VARIABLE)
        return;
    refuse_ambiguous(ty);
    Variable *variable = ty->variable;
    if (variable->primitives) {
        variable->link = default_type(variable);
        if (warnings)
            warn(variable->location, "nothing decides this type, so it defaults to `%s`",
                 ty_text(variable->link));
        return;
    }
    const char *text = unused_type_name(scope, definition->parameters);
    TypeName *name = type_name_new(text, variable->location, variable->lift);
    PUSH(definition->parameters, {text, name->location, .lift = name->lift, .type = name});
    variable->link = ty_named(name, (Tys){0});
}

static void default_the_rest(const Solver *s)
{
    EACH (ty, s->types) {
        if (!ty->variable->link) {
            refuse_ambiguous(ty);
            ty->variable->link = default_type(ty->variable);
        }
    }
}

/* Recursion is monomorphic, so in its own body the definition has no type parameters. */
void skeletons_infer(const Scope *scope, Definition *definition, bool warnings)
{
    Solver s = {UNIFY_SKELETONS};
    infer_heading(&s, definition);
    definition->symbol->scheme = (Scheme){.ty = definition->ty};
    infer_body(&s, definition);
    generalise(scope, definition, definition->ty, warnings);
    default_the_rest(&s);
    EACH (parameter, definition->parameters)
        if (!parameter.is_size)
            parameter.type->level = 0;
}

void skeletons_infer_annotation(const Annotation *annotation)
{
    Solver s = {UNIFY_SKELETONS};
    infer_annotation(&s, annotation);
    default_the_rest(&s);
}
