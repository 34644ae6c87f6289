/* The grammar of expressions. */
#include "frontend/syntax/parser.h"

typedef enum {
    BINDS_NOT,
    BINDS_RANGE,
    BINDS_BACKTICK,
    BINDS_WITH,
    BINDS_PIPE_RIGHT,
    BINDS_PIPE_LEFT,
    BINDS_OR,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_BITWISE,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_POWER,
} Precedence;

/* An operator binds as does the first of these that it starts with. */
static const struct {
    const char *prefix;
    Precedence precedence;
} FIXITIES[] = {
    {"|>", BINDS_PIPE_RIGHT}, {"<|", BINDS_PIPE_LEFT}, {"||", BINDS_OR},
    {"&&", BINDS_AND},        {"<<", BINDS_SHIFT},     {">>", BINDS_SHIFT},
    {"**", BINDS_POWER},      {"<", BINDS_COMPARISON}, {">", BINDS_COMPARISON},
    {"=", BINDS_COMPARISON},  {"!", BINDS_COMPARISON}, {"&", BINDS_BITWISE},
    {"^", BINDS_BITWISE},     {"|", BINDS_BITWISE},    {"+", BINDS_SUM},
    {"-", BINDS_SUM},         {"", BINDS_PRODUCT},
};

/* No program can spell it, so it captures nothing. */
static const char SECTION_PARAMETER[] = "(argument)";

static AstTerm *parse_binary(Parser *p, Precedence weakest);
static AstTerm *parse_prefixed(Parser *p);

static AstTerm *parse_operand(Parser *p)
{
    return parse_binary(p, BINDS_RANGE);
}

static AstTerm *finish(const Parser *p, const Token *first, AstTermKind kind, AstTerms parts)
{
    return term_new(kind, parser_span(p, first), parts);
}

static AstTerm *omitted(const Parser *p)
{
    return term_new(TERM_OMITTED, p->next->location, (AstTerms){0});
}

static AstTerm *name_term(const char *text, Location location)
{
    return NEW(AstTerm, TERM_NAME, location, .name = {text});
}

static Pattern *name_pattern(const char *text, Location location)
{
    return NEW(Pattern, PATTERN_NAME, location, .text = text);
}

/* ---- Indexing and projection ---- */

static AstTerm *parse_slice_part(Parser *p)
{
    return parser_at(p, ":") || parser_at(p, ",") || parser_at(p, "]") ? omitted(p)
                                                                       : parse_operand(p);
}

/* operand | [operand] ":" [operand] [":" [operand]] */
static AstTerm *parse_subscript(Parser *p)
{
    const Token *first = p->next;
    AstTerm *start = parser_at(p, ":") ? omitted(p) : parse_operand(p);
    if (!parser_accept(p, ":"))
        return start;
    AstTerm *end = parse_slice_part(p);
    AstTerm *stride = parser_accept(p, ":") ? parse_slice_part(p) : omitted(p);
    parser_mark(p, first, SYNTAX_SLICE);
    return finish(p, first, TERM_SLICE, LIST(AstTerms, start, end, stride));
}

/* "[" subscript,* "]" | field */
static AstTerm *parse_step(Parser *p, const Token *first, AstTerm *base)
{
    AstTerms parts = LIST(AstTerms, base);
    const Token *bracket = p->next;
    if (parser_accept(p, "[")) {
        if (parser_at(p, "]"))
            parser_fail(p, "an index");
        EACH_ITEM(p, "]")
        PUSH(parts, parse_subscript(p));
        parser_mark(p, bracket, SYNTAX_SUBSCRIPTS);
        return finish(p, first, TERM_INDEX, parts);
    }
    const char *label = parse_field(p);
    return NEW(AstTerm, TERM_PROJECT, parser_span(p, first), parts, .text = label);
}

/* ("[" subscript,* "]" | "." field | ".(" term ")")*, each touching what it follows. */
static AstTerm *parse_suffixes(Parser *p, const Token *first, AstTerm *term)
{
    const Token *base_end = p->next;
    while (parser_touches(p, "[") || (parser_touches(p, ".") && parser_accept(p, "."))) {
        parser_descend(p);
        const Token *step = p->next;
        if (!parser_accept(p, "(")) {
            term = parse_step(p, first, term);
            continue;
        }
        AstTerm *inside = parse_term(p);
        parser_expect(p, ")");
        parser_mark(p, step, SYNTAX_PARENTHESES);
        term = finish(p, first, TERM_OPEN, LIST(AstTerms, term, inside));
    }
    if (p->next != base_end)
        parser_mark(p, first, SYNTAX_SUFFIXED);
    return term;
}

static AstTerm *parse_path_from(Parser *p, AstTerm *root)
{
    const Token *first = p->next;
    return parse_suffixes(p, first, parse_step(p, first, root));
}

/* ---- Atoms ---- */

/* The token after the infix operator that starts here, or null if none does. */
static const Token *operator_end(const Token *token)
{
    if (!token_is(token, "`"))
        return token->kind == TOKEN_OPERATOR && !token_is(token, "!") ? token + 1 : NULL;
    do
        token++;
    while (token->kind == TOKEN_NAME || token_is(token, "."));
    return token->kind == TOKEN_END ? token : token + 1;
}

/* symbol | "`" path "`" */
static AstTerm *parse_operator(Parser *p)
{
    const Token *first = p->next++;
    Reference name = {first->text, first->qualifiers};
    if (token_is(first, "`")) {
        Strings path = parse_path(p);
        parser_expect(p, "`");
        parser_mark(p, first, SYNTAX_NAME);
        name = (Reference){LAST(path), TAKE(path, path.count - 1)};
    }
    return NEW(AstTerm, TERM_NAME, parser_span(p, first), .name = name);
}

/* Takes the closing parenthesis of a section that stands for a lambda with this body. */
static AstTerm *finish_section(Parser *p, const Token *first, AstTerm *body)
{
    parser_expect(p, ")");
    Location location = parser_span(p, first);
    Patterns patterns = LIST(Patterns, name_pattern(SECTION_PARAMETER, location));
    Definition *lambda = NEW(Definition, .location = location, .patterns = patterns, .body = body);
    return NEW(AstTerm, TERM_LAMBDA, location, .function = lambda);
}

/* (operator), (operator operand), (!) or (.path); null if what follows "(" is none of them. */
static AstTerm *parse_leading_section(Parser *p, const Token *first)
{
    if (parser_accept(p, "."))
        return finish_section(p, first,
                              parse_path_from(p, name_term(SECTION_PARAMETER, first->location)));
    bool alone = p->next->kind == TOKEN_OPERATOR && token_is(p->next + 1, ")");
    if (alone && parser_accept(p, "!")) {
        AstTerms operand = LIST(AstTerms, name_term(SECTION_PARAMETER, first->location));
        return finish_section(p, first, finish(p, first, TERM_NOT, operand));
    }
    if (!operator_end(p->next) || (parser_at(p, "-") && !alone))
        return NULL;
    AstTerm *function = parse_operator(p);
    if (parser_accept(p, ")"))
        return function;
    AstTerm *right = parse_operand(p);
    parser_expect(p, ")");
    return finish(p, first, TERM_SECTION, LIST(AstTerms, function, right));
}

/* What follows "(": a section, a term or a tuple. */
static AstTerm *parse_parenthesised(Parser *p, const Token *first)
{
    AstTerm *section = parse_leading_section(p, first);
    if (section) {
        parser_mark(p, first, SYNTAX_SECTION);
        return section;
    }
    AstTerms parts = {0};
    EACH_ITEM(p, ")")
    {
        PUSH(parts, parse_term(p));
        if (parts.count == 1 && operator_end(p->next)) {
            AstTerm *function = parse_operator(p);
            parser_expect(p, ")");
            parser_mark(p, first, SYNTAX_SECTION);
            return NEW(AstTerm, TERM_APPLY, parser_span(p, first),
                       LIST(AstTerms, function, parts.at[0]), .left_section = true);
        }
    }
    parser_mark(p, first, parts.count == 1 ? SYNTAX_PARENTHESES : SYNTAX_TUPLE);
    if (parts.count == 1)
        return parts.at[0];
    return NEW(AstTerm, TERM_RECORD, parser_span(p, first), parts,
               .labels = tuple_labels(parts.count));
}

/* What follows "{": (field "=" term | name),* "}" */
static AstTerm *parse_record(Parser *p, const Token *first)
{
    AstTerms parts = {0};
    Strings labels = {0};
    StringMap seen = {0};
    EACH_ITEM(p, "}")
    {
        const Token *label = p->next;
        parse_label(p, &labels, &seen);
        PUSH(parts,
             parser_accept(p, "=") ? parse_term(p) : name_term(label->text, label->location));
        parser_mark(p, label, SYNTAX_FIELD);
    }
    parser_mark(p, first, SYNTAX_RECORD);
    return NEW(AstTerm, TERM_RECORD, parser_span(p, first), parts, .labels = labels);
}

static bool at_atom(const Parser *p)
{
    if (p->next->kind == TOKEN_FIXED)
        return parser_at(p, "(") || parser_at(p, "[") || parser_at(p, "{") || parser_at(p, "???");
    TokenKind kind = p->next->kind;
    return kind != TOKEN_OPERATOR && kind != TOKEN_INVALID && kind != TOKEN_END;
}

static AstTerm *parse_bare_atom(Parser *p)
{
    if (!at_atom(p))
        parser_fail(p, "an expression");
    const Token *first = p->next++;
    if (first->kind != TOKEN_FIXED || token_is(first, "???"))
        parser_mark(p, first, SYNTAX_ATOM);
    switch (first->kind) {
    case TOKEN_NAME:
        return name_term(first->text, first->location);
    case TOKEN_LITERAL:
        return NEW(AstTerm, TERM_LITERAL, first->location, .numeral = first->numeral);
    case TOKEN_STRING:
        return NEW(AstTerm, TERM_STRING, first->location, .bytes = first->bytes);
    case TOKEN_CONSTRUCTOR:
        return NEW(AstTerm, TERM_CONSTRUCT, first->location, .text = first->text);
    default:
        break;
    }
    if (token_is(first, "("))
        return parse_parenthesised(p, first);
    if (token_is(first, "{"))
        return parse_record(p, first);
    if (token_is(first, "???"))
        return finish(p, first, TERM_HOLE, (AstTerms){0});
    AstTerms rows = {0};
    EACH_ITEM(p, "]")
    PUSH(rows, parse_term(p));
    parser_mark(p, first, SYNTAX_ARRAY);
    return finish(p, first, TERM_ARRAY, rows);
}

static AstTerm *parse_atom(Parser *p)
{
    const Token *first = p->next;
    return parse_suffixes(p, first, parse_bare_atom(p));
}

/* atom+ [lambda] */
static AstTerm *parse_application(Parser *p)
{
    const Token *first = p->next;
    AstTerm *head = parse_atom(p);
    if (!at_atom(p) && !parser_at(p, "\\"))
        return head;
    AstTerms parts = LIST(AstTerms, head);
    while (at_atom(p))
        PUSH(parts, parse_atom(p));
    if (parser_at(p, "\\"))
        PUSH(parts, parse_prefixed(p));
    parser_mark(p, first, SYNTAX_APPLICATION);
    if (first->kind == TOKEN_CONSTRUCTOR)
        return NEW(AstTerm, TERM_CONSTRUCT, parser_span(p, first), DROP(parts, 1),
                   .text = first->text);
    return finish(p, first, TERM_APPLY, parts);
}

/* ---- Forms that start with a keyword, which `first` is ---- */

/* "if" term "then" term "else" term */
static AstTerm *parse_if(Parser *p, const Token *first)
{
    AstTerms parts = LIST(AstTerms, parse_term(p));
    parser_expect(p, "then");
    PUSH(parts, parse_term(p));
    parser_expect(p, "else");
    PUSH(parts, parse_term(p));
    return finish(p, first, TERM_IF, parts);
}

/* "match" term ("case" pattern "->" term)+ */
static AstTerm *parse_match(Parser *p, const Token *first)
{
    AstTerms parts = LIST(AstTerms, parse_term(p));
    Patterns cases = {0};
    do {
        const Token *keyword = p->next;
        parser_expect(p, "case");
        PUSH(cases, parse_pattern(p, true));
        parser_expect(p, "->");
        PUSH(parts, parse_term(p));
        parser_mark(p, keyword, SYNTAX_CASE);
    } while (parser_at(p, "case"));
    return NEW(AstTerm, TERM_MATCH, parser_span(p, first), parts, .cases = cases);
}

Definition *parse_heading(Parser *p, const char *name, Location location)
{
    Definition *function = NEW(Definition, name, location, parse_parameters(p));
    function->patterns = parse_pattern_atoms(p);
    function->result = parse_annotation(p, false);
    parser_expect(p, "=");
    return function;
}

/* "\" pattern+ [":" type] "->" term */
static AstTerm *parse_lambda(Parser *p, const Token *first)
{
    Definition *lambda = NEW(Definition, .patterns = parse_pattern_atoms(p));
    if (lambda->patterns.count == 0)
        parser_fail(p, "a parameter");
    lambda->result = parse_annotation(p, true);
    parser_expect(p, "->");
    lambda->body = parse_term(p);
    lambda->location = parser_span(p, first);
    return NEW(AstTerm, TERM_LAMBDA, lambda->location, .function = lambda);
}

/* name path "=" term, which binds the name to its updated self. */
static AstTerm *parse_let_update(Parser *p)
{
    const Token *name = p->next++;
    AstTerm *path = parse_suffixes(p, name, omitted(p));
    parser_expect(p, "=");
    AstTerms parts = LIST(AstTerms, name_term(name->text, name->location), path, parse_term(p));
    parser_mark(p, name, SYNTAX_UPDATE_BINDING);
    return NEW(AstTerm, TERM_LET, .parts = LIST(AstTerms, finish(p, name, TERM_UPDATE, parts)),
               .let = {.pattern = name_pattern(name->text, name->location)});
}

/* name path "=" term | name parameter* pattern+ [":" type] "=" term | size* pattern "=" term */
static AstTerm *parse_let_binding(Parser *p)
{
    const Token *first = p->next;
    if (at_binder(p)) {
        Parser ahead = *p;
        const char *name = parse_binder(&ahead);
        if (parser_touches(&ahead, "[") || parser_touches(&ahead, "."))
            return parse_let_update(p);
        if (!parser_at(&ahead, "=") && !parser_at(&ahead, ":")) {
            Location location = parser_span(&ahead, first);
            *p = ahead;
            Definition *function = parse_heading(p, name, location);
            function->body = parse_term(p);
            parser_mark(p, first, SYNTAX_FUNCTION_BINDING);
            return NEW(AstTerm, TERM_LET_FUNCTION, .function = function);
        }
    }
    AstTerm *let = NEW(AstTerm, TERM_LET, .let = {parse_parameters(p)});
    EACH (size, let->let.sizes)
        if (!size.is_size)
            user_error(size.location, "only a function can have type parameters");
    let->let.pattern = parse_pattern(p, false);
    parser_expect(p, "=");
    PUSH(let->parts, parse_term(p));
    parser_mark(p, first, SYNTAX_BINDING);
    return let;
}

/* "let" binding ("in" term | let) */
static AstTerm *parse_let(Parser *p, const Token *first)
{
    AstTerm *let = parse_let_binding(p);
    if (!parser_at(p, "let") && !parser_accept(p, "in"))
        parser_fail(p, format("`in` to go with the `let` on line %d", first->location.line));
    PUSH(let->parts, parse_term(p));
    let->location = parser_span(p, first);
    return let;
}

/* The initial value of a loop that gives none: its pattern, read as an expression. */
static AstTerm *pattern_as_term(const Pattern *pattern)
{
    if (pattern->kind == PATTERN_NAME)
        return name_term(pattern->text, pattern->location);
    if (pattern->kind == PATTERN_ASCRIBE)
        return pattern_as_term(pattern->parts.at[0]);
    if (pattern->kind != PATTERN_RECORD)
        user_error(pattern->location,
                   "this is not a variable, so the loop needs `= initial value`");
    AstTerm *record = NEW(AstTerm, TERM_RECORD, pattern->location, .labels = pattern->labels);
    EACH (part, pattern->parts)
        PUSH(record->parts, pattern_as_term(part));
    return record;
}

/* "loop" pattern ["=" term] ("for" pattern ("<" | "in") term | "while" term) "do" term */
static AstTerm *parse_loop(Parser *p, const Token *first)
{
    AstTerm *loop = NEW(AstTerm, TERM_LOOP, .loop = {LOOP_WHILE, parse_pattern(p, false)});
    if (parser_accept(p, "=")) {
        PUSH(loop->parts, parse_term(p));
        parser_mark(p, first + 1, SYNTAX_BINDING);
    } else {
        PUSH(loop->parts, pattern_as_term(loop->loop.state));
    }
    const Token *form = p->next;
    if (parser_accept(p, "for")) {
        loop->loop.element = parse_pattern(p, false);
        loop->loop.kind = parser_accept(p, "<") ? LOOP_COUNT : LOOP_EACH;
        if (loop->loop.kind == LOOP_EACH && !parser_accept(p, "in"))
            parser_fail(p, "`<` or `in`");
    } else if (!parser_accept(p, "while")) {
        parser_fail(p, "`for` or `while`");
    }
    PUSH(loop->parts, parse_term(p));
    parser_mark(p, form, SYNTAX_LOOP_FORM);
    parser_expect(p, "do");
    PUSH(loop->parts, parse_term(p));
    loop->location = parser_span(p, first);
    return loop;
}

/* The tokens from `first` on, on one line. */
static const char *quote_since(const Parser *p, const Token *first)
{
    Text text = {0};
    for (const Token *token = first; token != p->next; token++)
        text_format(&text, "%s%.*s", token != first && token->spaced ? " " : "",
                    (int)(token->end - token->begin), token->begin);
    return text_string(&text);
}

/* "assert" atom term */
static AstTerm *parse_assert(Parser *p, const Token *first)
{
    AstTerms parts = LIST(AstTerms, parse_atom(p));
    const char *condition = quote_since(p, first + 1);
    PUSH(parts, parse_term(p));
    return NEW(AstTerm, TERM_ASSERT, parser_span(p, first), parts, .text = condition);
}

/* "#[" attribute "]" term */
static AstTerm *parse_attributed(Parser *p, const Token *first)
{
    const char *attribute = parse_attribute(p);
    AstTerms parts = LIST(AstTerms, parse_term(p));
    return NEW(AstTerm, TERM_ATTRIBUTE, parser_span(p, first), parts, .text = attribute);
}

/* ("-" | "!") prefixed. The sign of a number is part of it, so that -128 is an i8. */
static AstTerm *parse_negation(Parser *p, const Token *first)
{
    NEST(p);
    AstTerm *operand = parse_prefixed(p);
    if (token_is(first, "!"))
        return finish(p, first, TERM_NOT, LIST(AstTerms, operand));
    if (operand->kind != TERM_LITERAL || !(operand->numeral.types & NUMERIC_TYPES))
        return finish(p, first, TERM_NEGATE, LIST(AstTerms, operand));
    operand->numeral.negative = !operand->numeral.negative;
    operand->location = parser_span(p, first);
    return operand;
}

static AstTerm *parse_prefixed(Parser *p)
{
    static const struct {
        const char *keyword;
        AstTerm *(*parse)(Parser *p, const Token *first);
        SyntaxKind kind;
    } FORMS[] = {
        {"let", parse_let, SYNTAX_LET},
        {"if", parse_if, SYNTAX_IF},
        {"\\", parse_lambda, SYNTAX_LAMBDA},
        {"loop", parse_loop, SYNTAX_LOOP},
        {"match", parse_match, SYNTAX_MATCH},
        {"assert", parse_assert, SYNTAX_ASSERT},
        {"#[", parse_attributed, SYNTAX_ATTRIBUTED},
        {"-", parse_negation, SYNTAX_NEGATION},
        {"!", parse_negation, SYNTAX_NEGATION},
    };
    const Token *first = p->next;
    for (int i = 0; i < COUNT_OF(FORMS); i++) {
        if (parser_accept(p, FORMS[i].keyword)) {
            AstTerm *term = FORMS[i].parse(p, first);
            parser_mark(p, first, FORMS[i].kind);
            return term;
        }
    }
    return parse_application(p);
}

/* ---- Infix forms ---- */

/* An operator that a parenthesis follows ends a section, and binds nothing. */
static Precedence next_precedence(const Parser *p)
{
    const Token *end = operator_end(p->next);
    if (!end && p->next->kind == TOKEN_FIXED && string_starts_with(p->next->text, ".."))
        return BINDS_RANGE;
    if (!end || token_is(end, ")"))
        return parser_at(p, "with") ? BINDS_WITH : BINDS_NOT;
    if (parser_at(p, "`"))
        return BINDS_BACKTICK;
    int row = 0;
    while (!string_starts_with(p->next->text, FIXITIES[row].prefix))
        row++;
    return FIXITIES[row].precedence;
}

/* [".." operand] ("..." | "..<" | "..>") operand */
static AstTerm *parse_range(Parser *p, const Token *first, AstTerm *start)
{
    AstTerm *second = parser_accept(p, "..") ? parse_binary(p, BINDS_BACKTICK) : omitted(p);
    RangeKind kind = parser_accept(p, "..<")   ? RANGE_UP_TO
                     : parser_accept(p, "..>") ? RANGE_DOWN_TO
                                               : RANGE_THROUGH;
    if (kind == RANGE_THROUGH && !parser_accept(p, "..."))
        parser_fail(p, "`...`, `..<` or `..>`");
    AstTerms parts = LIST(AstTerms, start, second, parse_binary(p, BINDS_BACKTICK));
    parser_mark(p, first, SYNTAX_RANGE);
    return NEW(AstTerm, TERM_RANGE, parser_span(p, first), parts, .range = kind);
}

/* "with" path "=" operand */
static AstTerm *parse_update(Parser *p, const Token *first, AstTerm *target)
{
    const Token *keyword = p->next++;
    AstTerm *path = parse_path_from(p, omitted(p));
    parser_expect(p, "=");
    AstTerms parts = LIST(AstTerms, target, path, parse_binary(p, BINDS_PIPE_RIGHT));
    parser_mark(p, keyword, SYNTAX_WITH);
    if (!parser_at(p, "with"))
        parser_mark(p, first, SYNTAX_UPDATE);
    return finish(p, first, TERM_UPDATE, parts);
}

static AstTerm *parse_infix(Parser *p, const Token *first, AstTerm *left, Precedence precedence)
{
    AstTerm *function = parse_operator(p);
    AstTerm *right = parse_binary(p, precedence == BINDS_PIPE_LEFT ? precedence : precedence + 1);
    parser_mark(p, first, SYNTAX_INFIX);
    return NEW(AstTerm, TERM_APPLY, parser_span(p, first), LIST(AstTerms, function, left, right),
               .infix = true);
}

static AstTerm *parse_binary(Parser *p, Precedence weakest)
{
    NEST(p);
    const Token *first = p->next;
    AstTerm *term = parse_prefixed(p);
    for (Precedence precedence; (precedence = next_precedence(p)) >= weakest; parser_descend(p))
        term = precedence == BINDS_RANGE  ? parse_range(p, first, term)
               : precedence == BINDS_WITH ? parse_update(p, first, term)
                                          : parse_infix(p, first, term, precedence);
    return term;
}

/* ((":" | ":>") type)* */
static AstTerm *parse_ascriptions(Parser *p, const Token *first, AstTerm *term)
{
    if (!parser_at(p, ":") && !parser_at(p, ":>"))
        return term;
    NEST(p);
    AstTermKind kind = token_is(p->next++, ":") ? TERM_ASCRIBE : TERM_COERCE;
    Annotation *annotation = NEW(Annotation, parse_type(p));
    parser_mark(p, first, SYNTAX_ASCRIPTION);
    term =
        NEW(AstTerm, kind, parser_span(p, first), LIST(AstTerms, term), .annotation = annotation);
    return parse_ascriptions(p, first, term);
}

/* operand ascriptions */
AstTerm *parse_term(Parser *p)
{
    const Token *first = p->next;
    return parse_ascriptions(p, first, parse_operand(p));
}
