#include "tools/script/syntax.h"

#include "frontend/syntax/parser.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

size_t script_token_length(const char *text)
{
    if (string_starts_with(text, "--"))
        return strcspn(text, "\n");
    if (*text == '\'' && text[1] && text[2] == '\'')
        return 3;
    const char *c = text + 1;
    while (*text == '"' && *c && *c != '"' && *c != '\n')
        c += *c == '\\' && c[1] ? 2 : 1;
    return (size_t)(c - text) + (*text == '"' && *c == '"');
}

/* ---- Tokens ---- */

typedef VEC(Token) ScriptTokens;

/* Replaces the last `count` tokens by a literal. */
static void join_literal(ScriptTokens *tokens, int count, AstNumeral numeral)
{
    Token first = tokens->at[tokens->count - count], last = LAST(*tokens);
    TRUNCATE(*tokens, tokens->count - count);
    PUSH(*tokens, {TOKEN_LITERAL, first.spaced, last.text, first.begin, last.end,
                   location_span(first.location, last.location), .numeral = numeral});
}

/* f32.inf and f64.nan */
static void join_special_float(ScriptTokens *tokens)
{
    const Token *last = &LAST(*tokens);
    if (tokens->count < 3 || last->kind != TOKEN_NAME || !token_is(last - 1, ".") ||
        last[-2].kind != TOKEN_NAME || !strings_include(LIST(Strings, "inf", "nan"), last->text))
        return;
    double real = *last->text == 'i' ? INFINITY : NAN;
    for (Primitive type = PRIMITIVE_F16; type <= PRIMITIVE_F64; type++)
        if (string_equal(last[-2].text, PRIMITIVE_NAMES[type]))
            return join_literal(tokens, 3, (AstNumeral){ONLY(type), false, true, .real = real});
}

/* A sign touches its number, and no operand before it. */
static void join_sign(ScriptTokens *tokens)
{
    const Token *last = &LAST(*tokens);
    if (tokens->count < 3 || last->kind != TOKEN_LITERAL || last->spaced ||
        !token_is(last - 1, "-") || !last[-1].spaced || last->numeral.types == ONLY(PRIMITIVE_BOOL))
        return;
    AstNumeral negated = last->numeral;
    negated.negative = true;
    join_literal(tokens, 2, negated);
}

/* empty([0]i32) is an atom, so it gets parentheses of its own. */
static void group_empty_array(ScriptTokens *tokens)
{
    int last = tokens->count - 1, open = last - 2;
    if (open < 0 || !token_is(&tokens->at[last], ")") || tokens->at[last - 1].kind != TOKEN_NAME)
        return;
    while (open > 2 && token_is(&tokens->at[open], "]") && token_is(&tokens->at[open - 2], "["))
        open -= 3;
    if (open < 1 || open == last - 2 || !token_is(&tokens->at[open], "(") ||
        tokens->at[open - 1].kind != TOKEN_NAME ||
        !string_equal(tokens->at[open - 1].text, "empty"))
        return;
    ScriptTokens array = CLONE(DROP(*tokens, open - 1));
    TRUNCATE(*tokens, open - 1);
    PUSH(*tokens, array.at[1]);
    LAST(*tokens).location = array.at[0].location;
    APPEND(*tokens, array);
    PUSH(*tokens, LAST(array));
}

/* The lexer knows no `$`, so outside strings it is shown an underscore. */
static const Token *lex_script(const Source *script)
{
    char *text = string_copy(script->text, strlen(script->text));
    for (char *c = text; *c; c += script_token_length(c))
        *c = *c == '$' ? '_' : *c;
    Source *source = NEW(Source, script->path, text);
    const Token *token = lex(source);
    source->text = script->text;
    ScriptTokens tokens = {0};
    do {
        PUSH(tokens, *token);
        if (token->kind == TOKEN_NAME)
            LAST(tokens).text =
                string_copy(script->text + (token->begin - text), strlen(token->text));
        join_special_float(&tokens);
        join_sign(&tokens);
        group_empty_array(&tokens);
    } while (token++->kind != TOKEN_END);
    return tokens.at;
}

const AstTerm *script_parse(const Source *source)
{
    Parser parser = {lex_script(source)};
    if (parser.next->kind == TOKEN_END)
        user_error(parser.next->location, "the script is empty");
    const AstTerm *term = parse_term(&parser);
    if (parser.next->kind != TOKEN_END)
        parser_fail(&parser, "the end of the script");
    if (parser.errors.count > 0)
        user_errors(parser.errors);
    return term;
}

/* ---- Terms ---- */

/* To the parser, the type [0][3]i32 is the array [0], indexed and then applied to a name. */
static const char *extents_text(const AstTerm *term)
{
    bool is_first = term->kind == TERM_ARRAY && term->parts.count == 1;
    bool is_later = term->kind == TERM_INDEX && term->parts.count == 2;
    const char *before = is_first ? "" : is_later ? extents_text(term->parts.at[0]) : NULL;
    if (!before || LAST(term->parts)->kind != TERM_LITERAL)
        return NULL;
    return format("%s[%" PRId64 "]", before, numeral_integer(LAST(term->parts)->numeral));
}

static bool is_call_of_one(const AstTerm *term)
{
    return term->kind == TERM_APPLY && term->parts.count == 2;
}

const char *empty_array_text(const AstTerm *term)
{
    if (!is_call_of_one(term) || !is_call_of_one(term->parts.at[1]))
        return NULL;
    const AstTerm *function = term->parts.at[0], *type = term->parts.at[1];
    const AstTerm *element = type->parts.at[1];
    const char *extents = extents_text(type->parts.at[0]);
    if (function->kind != TERM_NAME || !string_equal(function->name.text, "empty") || !extents ||
        element->kind != TERM_NAME)
        return NULL;
    return format("empty(%s%s)", extents, element->name.text);
}

static bool binds(const Pattern *pattern, const char *name)
{
    EACH (part, pattern->parts)
        if (binds(part, name))
            return true;
    return pattern->kind == PATTERN_NAME && string_equal(pattern->text, name);
}

Strings script_free_names(const AstTerm *term)
{
    if (term->kind == TERM_NAME)
        return LIST(Strings, term->name.text);
    Strings names = {0};
    if (empty_array_text(term))
        return names;
    EACH_INDEX (i, term->parts)
        EACH (name, script_free_names(term->parts.at[i]))
            if (term->kind != TERM_LET || i == 0 || !binds(term->let.pattern, name))
                PUSH(names, name);
    return names;
}
