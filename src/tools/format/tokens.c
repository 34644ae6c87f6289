#include "tools/format/tokens.h"

#include "frontend/syntax/comments.h"

#include <ctype.h>

typedef struct {
    const char *name;
    const char *colour; /* the parameter of an ANSI escape, or null */
} TokenClass;

typedef struct {
    TokenClass class;
    const char *begin, *end;
    int line, column;
} Lexeme;

typedef VEC(Lexeme) Lexemes;

static TokenClass token_class(const Token *token)
{
    static const TokenClass CLASSES[] = {
        [TOKEN_FIXED] = {"punctuation"},     [TOKEN_NAME] = {"name"},
        [TOKEN_OPERATOR] = {"operator"},     [TOKEN_CONSTRUCTOR] = {"constructor", "33"},
        [TOKEN_LITERAL] = {"literal", "36"}, [TOKEN_STRING] = {"string", "32"},
    };
    bool is_keyword = token->kind == TOKEN_FIXED && isalpha((unsigned char)*token->text);
    return is_keyword ? (TokenClass){"keyword", "1;35"} : CLASSES[token->kind];
}

static Lexemes source_lexemes(const Source *source)
{
    Lexemes lexemes = {0};
    for (const Token *token = lex(source);; token++) {
        if (token->kind == TOKEN_INVALID)
            user_errors(token->error);
        EACH (comment, token_comments(token))
            PUSH(lexemes,
                 {{"comment", "2"}, comment.begin, comment.end, comment.line, comment.column});
        if (token->kind == TOKEN_END)
            return lexemes;
        PUSH(lexemes, {token_class(token), token->begin, token->end, token->location.line,
                       token->location.column});
    }
}

const char *source_token_list(const Source *source)
{
    Text text = {0};
    EACH (lexeme, source_lexemes(source))
        text_format(&text, "%d:%d\t%s\t%.*s\n", lexeme.line, lexeme.column, lexeme.class.name,
                    (int)(lexeme.end - lexeme.begin), lexeme.begin);
    return text_string(&text);
}

const char *source_highlighted(const Source *source)
{
    Text text = {0};
    const char *written = source->text;
    EACH (lexeme, source_lexemes(source)) {
        if (!lexeme.class.colour)
            continue;
        text_write(&text, written, (size_t)(lexeme.begin - written));
        text_format(&text, "\033[%sm%.*s\033[0m", lexeme.class.colour,
                    (int)(lexeme.end - lexeme.begin), lexeme.begin);
        written = lexeme.end;
    }
    text_put(&text, written);
    return text_string(&text);
}
