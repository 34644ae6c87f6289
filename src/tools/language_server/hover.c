/* Types: under the cursor, and inlaid where the program leaves them out. */
#include "frontend/syntax/parser.h"
#include "frontend/types/describe.h"
#include "tools/language_server/server.h"

/* As it would be written in the declaration. */
static const char *type_text(const Declared *declared, Ty *ty, bool with_sizes)
{
    TypeNaming naming = {declared->scope};
    ty_work_begin((Location){0});
    if (declared->symbol)
        naming_reserve(&naming, declared->symbol->scheme.parameters);
    return naming_text(&naming, ty, with_sizes && declared_has_sizes(declared));
}

/* ---- Hovering ---- */

typedef struct {
    Location location;
    Strings lines; /* of Futhark */
    const Binding *binding;
} Description;

typedef struct {
    Location location;
    Ty *ty;
} TypedSpan;

static void narrow(TypedSpan *best, Location cursor, TypedSpan candidate)
{
    if (candidate.ty && location_contains(candidate.location, cursor) &&
        (!best->ty || location_contains(best->location, candidate.location)))
        *best = candidate;
}

static TypedSpan innermost_typed(const Declared *declared, Location cursor)
{
    TypedSpan best = {0};
    DefinitionNodes nodes = declared_nodes(declared);
    EACH (term, nodes.terms)
        narrow(&best, cursor, (TypedSpan){term->location, term->ty});
    EACH (pattern, nodes.patterns)
        narrow(&best, cursor, (TypedSpan){pattern->location, pattern->ty});
    return best;
}

/* The type that a name has at this use of it. */
static Ty *instance_at(const Declared *declared, const NameOccurrence *occurrence)
{
    EACH (term, declared_nodes(declared).terms)
        if (term->kind == TERM_NAME && term->name.symbol == occurrence->binding->value &&
            location_contains(term->location, occurrence->location))
            return term->ty;
    return NULL;
}

static Description describe_name(const Declared *declared, const NameOccurrence *occurrence)
{
    const Binding *binding = occurrence->binding;
    const Symbol *symbol = binding->value;
    Description description = {occurrence->location, .binding = binding};
    if (symbol && symbol->kind == SYMBOL_LOCAL) {
        const char *type = symbol->scheme.ty ? type_text(declared, symbol->scheme.ty, true) : "_";
        PUSH(description.lines, format("%s: %s", binder_text(symbol->text), type));
        return description;
    }
    PUSH(description.lines, naming_binding_text(&(TypeNaming){declared->scope}, binding));
    Ty *instance =
        symbol && symbol->scheme.parameters.count ? instance_at(declared, occurrence) : NULL;
    if (instance)
        PUSH(description.lines, format("-- here: %s", type_text(declared, instance, true)));
    return description;
}

static Description describe(const Checked *checked, Location cursor)
{
    const Declared *declared = declared_at(checked, cursor);
    const NameOccurrence *occurrence = occurrence_at(checked, cursor);
    if (occurrence)
        return describe_name(declared, occurrence);
    TypedSpan span = innermost_typed(declared, cursor);
    if (!span.ty)
        return (Description){0};
    return (Description){span.location, LIST(Strings, type_text(declared, span.ty, true))};
}

json_t *answer_hover(EditorRequest request)
{
    Description description = describe(request.checked, request.cursor);
    if (description.lines.count == 0)
        return NULL;
    const char *doc = description.binding
                          ? checked_doc_comment(request.checked, description.binding->location)
                          : NULL;
    const char *markdown = format("```futhark\n%s\n```%s%s", string_join(description.lines, "\n"),
                                  doc ? "\n\n" : "", doc ?: "");
    return json_pack("{s{ss so} so}", "contents", "kind", "markdown", "value", json_text(markdown),
                     "range", location_range(description.location));
}

const char *query_text(const char *path, int line, int column)
{
    Workspace *workspace = workspace_new((WorkspaceOptions){WARNINGS_HIDDEN, .indexes = true});
    const Checked *checked = workspace_check(workspace, path);
    Description description =
        describe(checked, (Location){checked->source, line, column, line, column});
    if (description.lines.count == 0) {
        checked_require(checked);
        fatal_error("there is no name or expression at %s:%d:%d", path, line, column);
    }
    Location place = description.binding ? binding_place(description.binding) : (Location){0};
    if (place.source)
        PUSH(description.lines, format("-- defined at %s", location_text(place)));
    return format("%s\n", string_join(description.lines, "\n"));
}

/* ---- Inferred types ---- */

typedef struct {
    TokenList tokens;
    const Declared *declared;
    Inferences found;
} InferenceSearch;

/* A name that stands as an argument would take a type only in parentheses. */
static void infer_in_pattern(InferenceSearch *s, const Pattern *pattern, const Definition *function,
                             bool is_argument)
{
    bool is_written = pattern->kind == PATTERN_NAME &&
                      name_within(pattern->location, pattern->text).location.source;
    if (is_written && pattern->ty)
        PUSH(s->found, {pattern->location, pattern->ty, function, is_argument, s->declared});
    if (pattern->kind != PATTERN_ASCRIBE)
        EACH (part, pattern->parts)
            infer_in_pattern(s, part, function, pattern->kind == PATTERN_CONSTRUCT);
}

/* Where the heading ends, before its `=`. */
static Location result_place(TokenList tokens, const Definition *function)
{
    const Token *token = token_at(tokens, function->location) + 1;
    for (int depth = 0; token->kind != TOKEN_END && (depth > 0 || !token_is(token, "=")); token++)
        depth += nesting_change(token);
    return location_end(token[-1].location);
}

static void infer_in_function(InferenceSearch *s, const Definition *function)
{
    EACH (pattern, function->patterns)
        infer_in_pattern(s, pattern, function, true);
    if (function->name && !function->result && function->result_ty)
        PUSH(s->found, {result_place(s->tokens, function), function->result_ty, function, false,
                        s->declared});
}

/* `let xs[i] = x` binds the name again, at the type that it had. */
static bool rebinds(const AstTerm *term)
{
    return term->kind == TERM_LET &&
           location_compare(term->let.pattern->location, term->parts.at[0]->location) == 0;
}

static bool overlaps(Location a, Location b)
{
    return location_compare(a, location_end(b)) <= 0 && location_compare(b, location_end(a)) <= 0;
}

Inferences inferences_within(const Checked *checked, Location range)
{
    InferenceSearch s = {source_tokens(checked->source)};
    EACH (declared, checked->index->declared) {
        if (!declared->symbol || !overlaps(declared->declaration->extent, range))
            continue;
        DefinitionNodes nodes = declared_nodes(declared);
        s.declared = declared;
        EACH (function, nodes.functions)
            infer_in_function(&s, function);
        EACH (term, nodes.terms)
            EACH (pattern, rebinds(term) ? (Patterns){0} : term_patterns(term))
                infer_in_pattern(&s, pattern, NULL, false);
    }
    Inferences within = {0};
    EACH (inference, s.found)
        if (overlaps(inference.subject, range))
            PUSH(within, inference);
    return within;
}

const char *inference_text(Inference inference, bool with_sizes)
{
    return type_text(inference.declared, inference.ty, with_sizes);
}

json_t *answer_inlay_hints(EditorRequest request)
{
    enum { HINT_TYPE = 1 };
    json_t *hints = json_array();
    EACH (inference, inferences_within(request.checked, request.cursor))
        json_array_append_new(hints,
                              json_pack("{so so si}", "position",
                                        location_position(location_end(inference.subject)), "label",
                                        json_text(format(": %s", inference_text(inference, true))),
                                        "kind", HINT_TYPE));
    return hints;
}
