#include "tools/format/normalise.h"

#include <string.h>

/* A keyword or punctuation that counts as being on the line of `place`. */
static SyntaxNode *fixed_token(const char *text, const SyntaxNode *place)
{
    Token *token = NEW(Token, TOKEN_FIXED, .text = text, .begin = text, .end = text + strlen(text),
                       .location = place->first->location);
    return NEW(SyntaxNode, SYNTAX_TOKEN, token, token);
}

static void remove_last_but_one(SyntaxNode *syntax)
{
    syntax->parts =
        CONCAT(TAKE(syntax->parts, syntax->parts.count - 2), TAKE_LAST(syntax->parts, 1));
}

static bool is_last_but_one(const SyntaxNode *syntax, const char *text)
{
    return syntax->parts.count > 2 && syntax_is(syntax->parts.at[syntax->parts.count - 2], text);
}

/* def a + 't b = c  =>  def (+) 't a b = c */
static void make_prefix(SyntaxNode *definition)
{
    SyntaxNode *left = definition->parts.at[1], *symbol = definition->parts.at[2];
    SyntaxNodes name =
        LIST(SyntaxNodes, fixed_token("(", symbol), symbol, fixed_token(")", symbol));
    SyntaxNodes parts = LIST(SyntaxNodes, definition->parts.at[0],
                             NEW(SyntaxNode, SYNTAX_NAME, symbol->first, symbol->last, name));
    SyntaxNodes rest = DROP(definition->parts, 3), patterns = LIST(SyntaxNodes, left);
    for (; rest.at[0]->kind == SYNTAX_PARAMETERS; rest = DROP(rest, 1))
        PUSH(parts, rest.at[0]);
    for (; rest.at[0]->kind == SYNTAX_PATTERNS; rest = DROP(rest, 1))
        APPEND(patterns, rest.at[0]->parts);
    PUSH(parts, NEW(SyntaxNode, SYNTAX_PATTERNS, left->first, LAST(patterns)->last, patterns));
    definition->parts = CONCAT(parts, rest);
    definition->kind = SYNTAX_DEFINITION;
}

void syntax_normalise(SyntaxNode *syntax)
{
    EACH (part, syntax->parts)
        syntax_normalise(part);
    if (is_last_but_one(syntax, ","))
        remove_last_but_one(syntax);
    if (syntax->kind == SYNTAX_LET && is_last_but_one(syntax, "in") &&
        LAST(syntax->parts)->kind == SYNTAX_LET)
        remove_last_but_one(syntax);
    if (syntax->kind == SYNTAX_INFIX_DEFINITION)
        make_prefix(syntax);
    if (syntax->kind == SYNTAX_DEFINITION && syntax_is(syntax->parts.at[0], "let"))
        syntax->parts.at[0] = fixed_token("def", syntax);
}
