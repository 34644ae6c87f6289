#include "frontend/syntax/parser.h"

bool syntax_is(const SyntaxNode *syntax, const char *text)
{
    return syntax->kind == SYNTAX_TOKEN && token_is(syntax->first, text);
}

int syntax_find(const SyntaxNode *syntax, SyntaxKind kind)
{
    EACH_INDEX (i, syntax->parts)
        if (syntax->parts.at[i]->kind == kind)
            return i;
    return -1;
}

/* The phrases within it are the last on the stack, since each was finished before it. */
void parser_mark(Parser *p, const Token *first, SyntaxKind kind)
{
    if (!p->phrases || first == p->next)
        return;
    SyntaxNodes stack = *p->phrases;
    int outside = stack.count;
    while (outside > 0 && stack.at[outside - 1]->first >= first)
        outside--;
    SyntaxNode *phrase = NEW(SyntaxNode, kind, first, p->next - 1);
    int inner = outside;
    for (const Token *token = first; token < p->next; token = LAST(phrase->parts)->last + 1) {
        bool starts_inner = inner < stack.count && stack.at[inner]->first == token;
        PUSH(phrase->parts,
             starts_inner ? stack.at[inner++] : NEW(SyntaxNode, SYNTAX_TOKEN, token, token));
    }
    TRUNCATE(*p->phrases, outside);
    PUSH(*p->phrases, phrase);
}

SyntaxTree parse_concrete(const Source *source)
{
    const Token *first = lex(source);
    SyntaxNodes phrases = {0};
    Parser parser = {first, .phrases = &phrases};
    parse_declarations(&parser, false);
    if (parser.errors.count > 0)
        user_errors(parser.errors);
    parser.next++;
    parser_mark(&parser, first, SYNTAX_FILE);
    SyntaxTree tree = {phrases.at[0]};
    for (const Token *token = first; token != parser.next; token++)
        APPEND(tree.comments, token_comments(token));
    return tree;
}
