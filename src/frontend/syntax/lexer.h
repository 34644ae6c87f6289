/* The lexer: a whole file at once, into tokens. */
#pragma once

#include "frontend/syntax/ast.h"

typedef enum {
    TOKEN_END,
    TOKEN_FIXED, /* a keyword or punctuation */
    TOKEN_NAME,
    TOKEN_OPERATOR,
    TOKEN_CONSTRUCTOR, /* its text lacks the `#` */
    TOKEN_LITERAL,
    TOKEN_STRING,
} TokenKind;

typedef struct {
    TokenKind kind;
    bool spaced; /* from the token before it; `f [i]` and `f[i]` differ */
    const char *text;
    const char *begin, *end; /* in the source */
    Location location;
    union {
        Strings qualifiers; /* of an operator, as in `f32.+` */
        AstNumeral numeral;
        Text bytes;
    };
} Token;

/* The first token; the others follow it, up to a TOKEN_END. They last until the next call. */
const Token *lex(const Source *source);
