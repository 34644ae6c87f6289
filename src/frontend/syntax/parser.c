/* The cursor, and the grammar of types and patterns. */
#include "frontend/syntax/parser.h"

#include <ctype.h>

bool token_is(const Token *token, const char *text)
{
    bool plain = token->kind == TOKEN_FIXED ||
                 (token->kind == TOKEN_OPERATOR && token->qualifiers.count == 0);
    return plain && *token->text == *text && string_equal(token->text, text);
}

bool parser_at(const Parser *p, const char *text)
{
    return token_is(p->next, text);
}

bool parser_touches(const Parser *p, const char *text)
{
    return !p->next->spaced && parser_at(p, text);
}

bool parser_accept(Parser *p, const char *text)
{
    bool present = parser_at(p, text);
    p->next += present;
    return present;
}

Diagnostic parser_error_at_end(const Parser *p, const char *expected)
{
    const char *message = format("expected %s after this, but the file ends", expected);
    return (Diagnostic){p->next[-1].location, message, .is_at_end = true};
}

void parser_fail(const Parser *p, const char *expected)
{
    const Token *token = p->next;
    if (token->kind == TOKEN_INVALID)
        user_errors(token->error);
    if (token->kind == TOKEN_END)
        user_errors(LIST(Diagnostics, parser_error_at_end(p, expected)));
    user_error(token->location, "expected %s, but found `%.*s`", expected,
               (int)(token->end - token->begin), token->begin);
}

void parser_expect(Parser *p, const char *text)
{
    if (!parser_accept(p, text))
        parser_fail(p, format("`%s`", text));
}

const char *parser_take(Parser *p, TokenKind kind, const char *description)
{
    if (p->next->kind != kind)
        parser_fail(p, description);
    return p->next++->text;
}

Location parser_span(const Parser *p, const Token *first)
{
    return location_span(first->location, p->next[-1].location);
}

bool parser_more(Parser *p, const char *close, bool first)
{
    if (!first && !parser_accept(p, ",") && !parser_at(p, close))
        parser_fail(p, format("`,` or `%s`", close));
    return !parser_accept(p, close);
}

Nesting parser_descend(Parser *p)
{
    enum { MOST_LEVELS = 100000 };
    if (p->depth == MOST_LEVELS)
        user_error(p->next->location, "the program nests more than %d levels deep here",
                   MOST_LEVELS);
    return (Nesting){p, p->depth++};
}

void parser_return(const Nesting *nesting)
{
    nesting->parser->depth = nesting->depth;
}

/* ---- Names ---- */

bool at_binder(const Parser *p)
{
    return p->next->kind == TOKEN_NAME ||
           (parser_at(p, "(") && p->next[1].kind == TOKEN_OPERATOR && token_is(p->next + 2, ")"));
}

const char *parse_binder(Parser *p)
{
    if (!at_binder(p) || p->next->kind == TOKEN_NAME)
        return parser_take(p, TOKEN_NAME, "a name");
    p->next += 3;
    parser_mark(p, p->next - 3, SYNTAX_NAME);
    return p->next[-2].text;
}

Strings parse_path(Parser *p)
{
    const Token *first = p->next;
    Strings path = {0};
    do
        PUSH(path, parser_take(p, TOKEN_NAME, "a name"));
    while (parser_touches(p, ".") && parser_accept(p, "."));
    parser_mark(p, first, SYNTAX_NAME);
    return path;
}

/* name | decimal */
const char *parse_field(Parser *p)
{
    bool decimal = p->next->kind == TOKEN_LITERAL && isdigit((unsigned char)*p->next->text) &&
                   p->next->numeral.types == NUMERIC_TYPES;
    const char *label = parser_take(p, decimal ? TOKEN_LITERAL : TOKEN_NAME, "the name of a field");
    while (label[0] == '0' && label[1])
        label++;
    return label;
}

static void add_label(const Parser *p, Strings *labels, StringMap *seen, const char *label)
{
    if (string_map_get(seen, label))
        user_error(p->next[-1].location, "`%s` is listed twice", label);
    string_map_put(seen, label, label);
    PUSH(*labels, label);
}

void parse_label(Parser *p, Strings *labels, StringMap *seen)
{
    add_label(p, labels, seen, parse_field(p));
}

/* (name | decimal) ["(" attribute,* ")"] */
static const char *parse_attribute_body(Parser *p)
{
    NEST(p);
    const char *name = parse_field(p);
    if (!parser_accept(p, "("))
        return name;
    Strings arguments = {0};
    EACH_ITEM(p, ")")
    PUSH(arguments, parse_attribute_body(p));
    return format("%s(%s)", name, string_join(arguments, ","));
}

const char *parse_attribute(Parser *p)
{
    const Token *first = p->next - 1;
    const char *attribute = parse_attribute_body(p);
    parser_expect(p, "]");
    parser_mark(p, first, SYNTAX_ATTRIBUTE);
    return attribute;
}

/* ("[" name "]" | ("'" | "'~" | "'^") name)* */
AstParameters parse_parameters(Parser *p)
{
    const Token *start = p->next;
    AstParameters parameters = {0};
    for (const Token *first = p->next; parser_accept(p, "[") || parser_accept(p, "'");
         first = p->next) {
        AstParameter parameter = {.is_size = token_is(first, "[")};
        if (!parameter.is_size)
            parameter.lift = parser_accept(p, "^") ? LIFT_FUNCTIONS : (Lift)parser_accept(p, "~");
        parameter.text = parser_take(p, TOKEN_NAME, "a name");
        if (parameter.is_size)
            parser_expect(p, "]");
        parameter.location = parser_span(p, first);
        parser_mark(p, first, SYNTAX_PARAMETER);
        PUSH(parameters, parameter);
    }
    parser_mark(p, start, SYNTAX_PARAMETERS);
    return parameters;
}

/* ---- Types ---- */

static const TypeTerm *type_finish(Parser *p, const Token *first, SyntaxKind kind, TypeTerm type)
{
    parser_mark(p, first, kind);
    type.location = parser_span(p, first);
    return duplicate(&type, sizeof type);
}

/* "[" [term] "]" */
static const TypeTerm *parse_size(Parser *p)
{
    const Token *first = p->next++;
    TypeTerm size = {TYPE_TERM_SIZE, .size = parser_at(p, "]") ? NULL : parse_term(p)};
    parser_expect(p, "]");
    return type_finish(p, first, SYNTAX_SIZE, size);
}

static bool at_type_atom(const Parser *p)
{
    return p->next->kind == TOKEN_NAME || parser_at(p, "(") || parser_at(p, "{");
}

/* path | "(" type,* ")" | "{" (field ":" type),* "}" */
static const TypeTerm *parse_type_atom(Parser *p)
{
    const Token *first = p->next;
    TypeTerm record = {TYPE_TERM_RECORD};
    if (parser_accept(p, "(")) {
        EACH_ITEM(p, ")")
        PUSH(record.parts, parse_type(p));
        record.labels = tuple_labels(record.parts.count);
        if (record.parts.count != 1)
            return type_finish(p, first, SYNTAX_TUPLE, record);
        parser_mark(p, first, SYNTAX_TYPE_PARENTHESES);
        return record.parts.at[0];
    }
    if (parser_accept(p, "{")) {
        StringMap seen = {0};
        EACH_ITEM(p, "}")
        {
            const Token *label = p->next;
            parse_label(p, &record.labels, &seen);
            parser_expect(p, ":");
            PUSH(record.parts, parse_type(p));
            parser_mark(p, label, SYNTAX_FIELD_TYPE);
        }
        return type_finish(p, first, SYNTAX_RECORD, record);
    }
    if (first->kind != TOKEN_NAME)
        parser_fail(p, "a type");
    TypeTerm name = {TYPE_TERM_NAME, .path = parse_path(p)};
    return type_finish(p, first, SYNTAX_TYPE_NAME, name);
}

/* ("*" | "[" size "]")* rest */
static const TypeTerm *parse_type_prefixes(Parser *p, const TypeTerm *(*rest)(Parser *))
{
    NEST(p);
    const Token *first = p->next;
    TypeTerm type = {TYPE_TERM_UNIQUE};
    if (parser_at(p, "["))
        type = (TypeTerm){TYPE_TERM_ARRAY, .size = parse_size(p)->size};
    else if (!parser_accept(p, "*"))
        return rest(p);
    PUSH(type.parts, parse_type_prefixes(p, rest));
    return type_finish(p, first, SYNTAX_PREFIXED_TYPE, type);
}

/* (constructor payload*)|+ */
static const TypeTerm *parse_sum_type(Parser *p)
{
    enum { MOST_CONSTRUCTORS = 256 };
    const Token *first = p->next;
    TypeTerm sum = {TYPE_TERM_SUM};
    StringMap seen = {0};
    do {
        const Token *constructor = p->next;
        add_label(p, &sum.labels, &seen, parser_take(p, TOKEN_CONSTRUCTOR, "a constructor"));
        TypeTerm payload = {TYPE_TERM_PAYLOAD};
        while (at_type_atom(p) || parser_at(p, "[") || parser_at(p, "*"))
            PUSH(payload.parts, parse_type_prefixes(p, parse_type_atom));
        PUSH(sum.parts, type_finish(p, constructor, SYNTAX_VARIANT, payload));
        if (sum.parts.count > MOST_CONSTRUCTORS)
            user_error(constructor->location, "a type can have at most %d constructors",
                       MOST_CONSTRUCTORS);
    } while (parser_accept(p, "|"));
    return type_finish(p, first, SYNTAX_SUM, sum);
}

/* sum | path ("[" size "]" | atom)* | atom */
static const TypeTerm *parse_type_application(Parser *p)
{
    const Token *first = p->next;
    if (first->kind == TOKEN_CONSTRUCTOR)
        return parse_sum_type(p);
    if (first->kind != TOKEN_NAME)
        return parse_type_atom(p);
    TypeTerm applied = {TYPE_TERM_NAME, .path = parse_path(p)};
    while (at_type_atom(p) || parser_at(p, "["))
        PUSH(applied.parts, parser_at(p, "[") ? parse_size(p) : parse_type_atom(p));
    return type_finish(p, first, SYNTAX_TYPE_NAME, applied);
}

/* "?" size_parameter+ "." type | "(" name ":" type ")" "->" type | operand ["->" type] */
const TypeTerm *parse_type(Parser *p)
{
    const Token *first = p->next;
    TypeTerm type = {TYPE_TERM_FUNCTION};
    if (parser_accept(p, "?")) {
        type = (TypeTerm){TYPE_TERM_EXISTS, .binders = parse_parameters(p)};
        EACH (binder, type.binders)
            if (!binder.is_size)
                user_error(binder.location, "only sizes can be existential");
        parser_expect(p, ".");
    } else if (token_is(first, "(") && first[1].kind == TOKEN_NAME && token_is(first + 2, ":")) {
        PUSH(type.binders, {first[1].text, first[1].location, .is_size = true});
        NEST(p);
        p->next += 3;
        PUSH(type.parts, parse_type(p));
        parser_expect(p, ")");
        parser_mark(p, first, SYNTAX_NAMED_DOMAIN);
        parser_expect(p, "->");
    } else {
        PUSH(type.parts, parse_type_prefixes(p, parse_type_application));
        if (!parser_accept(p, "->"))
            return type.parts.at[0];
    }
    NEST(p);
    PUSH(type.parts, parse_type(p));
    return type_finish(p, first, token_is(first, "?") ? SYNTAX_EXISTENTIAL : SYNTAX_ARROW, type);
}

Annotation *parse_annotation(Parser *p, bool before_arrow)
{
    const Token *first = p->next;
    if (!parser_accept(p, ":"))
        return NULL;
    const TypeTerm *type =
        before_arrow ? parse_type_prefixes(p, parse_type_application) : parse_type(p);
    parser_mark(p, first, SYNTAX_ANNOTATION);
    return NEW(Annotation, type);
}

/* ---- Patterns ---- */

static Pattern *pattern_finish(Parser *p, const Token *first, SyntaxKind kind, Pattern pattern)
{
    parser_mark(p, first, kind);
    pattern.location = parser_span(p, first);
    return duplicate(&pattern, sizeof pattern);
}

static Pattern *parse_ascription(Parser *p, const Token *first, Pattern *pattern, bool before_arrow)
{
    Annotation *annotation = parse_annotation(p, before_arrow);
    if (!annotation)
        return pattern;
    Pattern ascribed = {PATTERN_ASCRIBE, .parts = LIST(Patterns, pattern),
                        .annotation = annotation};
    return pattern_finish(p, first, SYNTAX_ASCRIBED_PATTERN, ascribed);
}

/* field "=" pattern | name [":" type] */
static void parse_field_pattern(Parser *p, Pattern *record, StringMap *seen)
{
    const Token *first = p->next;
    parse_label(p, &record->labels, seen);
    if (parser_accept(p, "=")) {
        PUSH(record->parts, parse_pattern(p, false));
    } else {
        Pattern *name =
            pattern_finish(p, first, SYNTAX_ATOM, (Pattern){PATTERN_NAME, .text = first->text});
        PUSH(record->parts, parse_ascription(p, first, name, false));
    }
    parser_mark(p, first, SYNTAX_FIELD_PATTERN);
}

/* ["-"] literal */
static Pattern *parse_literal_pattern(Parser *p)
{
    const Token *first = p->next;
    bool negative = parser_accept(p, "-");
    parser_take(p, TOKEN_LITERAL, "a pattern");
    AstTerm *literal = term_new(TERM_LITERAL, parser_span(p, first), (AstTerms){0});
    literal->numeral = p->next[-1].numeral;
    literal->numeral.negative = negative;
    return pattern_finish(p, first, SYNTAX_ATOM, (Pattern){PATTERN_LITERAL, .literal = literal});
}

Pattern *parse_pattern_atom(Parser *p)
{
    NEST(p);
    const Token *first = p->next;
    Pattern pattern = {PATTERN_RECORD};
    if (at_binder(p)) {
        pattern = (Pattern){PATTERN_NAME, .text = parse_binder(p)};
    } else if (parser_accept(p, "_")) {
        pattern.kind = PATTERN_WILDCARD;
    } else if (first->kind == TOKEN_CONSTRUCTOR) {
        pattern = (Pattern){PATTERN_CONSTRUCT, .text = p->next++->text};
    } else if (parser_accept(p, "(")) {
        EACH_ITEM(p, ")")
        PUSH(pattern.parts, parse_pattern(p, false));
        pattern.labels = tuple_labels(pattern.parts.count);
        if (pattern.parts.count != 1)
            return pattern_finish(p, first, SYNTAX_TUPLE_PATTERN, pattern);
        parser_mark(p, first, SYNTAX_PATTERN_PARENTHESES);
        return pattern.parts.at[0];
    } else if (parser_accept(p, "{")) {
        StringMap seen = {0};
        EACH_ITEM(p, "}")
        parse_field_pattern(p, &pattern, &seen);
        return pattern_finish(p, first, SYNTAX_RECORD, pattern);
    } else {
        return parse_literal_pattern(p);
    }
    return pattern_finish(p, first, SYNTAX_ATOM, pattern);
}

static Patterns parse_payload(Parser *p)
{
    Patterns patterns = {0};
    while (p->next->kind == TOKEN_NAME || p->next->kind == TOKEN_LITERAL ||
           p->next->kind == TOKEN_CONSTRUCTOR || parser_at(p, "(") || parser_at(p, "{") ||
           parser_at(p, "_") || parser_at(p, "-"))
        PUSH(patterns, parse_pattern_atom(p));
    return patterns;
}

Patterns parse_pattern_atoms(Parser *p)
{
    const Token *first = p->next;
    Patterns patterns = parse_payload(p);
    parser_mark(p, first, SYNTAX_PATTERNS);
    return patterns;
}

/* attribute* (constructor atom* | atom) [":" type] */
Pattern *parse_pattern(Parser *p, bool before_arrow)
{
    const Token *start = p->next;
    while (parser_accept(p, "#["))
        parse_attribute(p);
    const Token *first = p->next;
    Pattern *pattern = parse_pattern_atom(p);
    if (first->kind == TOKEN_CONSTRUCTOR) {
        pattern->parts = parse_payload(p);
        pattern->location = parser_span(p, first);
        parser_mark(p, first, SYNTAX_CONSTRUCTOR_PATTERN);
    }
    pattern = parse_ascription(p, first, pattern, before_arrow);
    if (start != first)
        parser_mark(p, start, SYNTAX_ATTRIBUTED_PATTERN);
    return pattern;
}
