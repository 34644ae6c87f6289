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
    TOKEN_INVALID, /* the rest of a line that cannot be read, for the reason `error` */
} TokenKind;

typedef struct {
    TokenKind kind;
    bool spaced; /* from the token before it; `f [i]` and `f[i]` differ */
    const char *text;
    const char *begin, *end; /* in the source */
    Location location;
    const char *gap; /* the start of the spaces and comments before it */
    union {
        Strings qualifiers; /* of an operator, as in `f32.+` */
        AstNumeral numeral;
        Text bytes;
        Diagnostics error;
    };
} Token;

/* The first token; the others follow it, up to a TOKEN_END. */
const Token *lex(const Source *source);

bool continues_name(char c);
bool starts_operator(char c);

Strings lexer_keywords(void);
