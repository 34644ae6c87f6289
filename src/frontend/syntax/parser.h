/* What the parser's files share: a cursor over the tokens, and each other's rules. It descends
 * recursively, never backs up, and climbs precedences for infix operators. */
#pragma once

#include "frontend/syntax/concrete.h"
#include "support/map.h"

typedef struct {
    const Token *next;
    int depth;          /* of the tree around it */
    Diagnostics errors; /* that it has recovered from */
    SyntaxNodes
        *phrases; /* the concrete ones that are in no other yet; null if they are not wanted */
} Parser;

/* ---- The cursor ---- */

/* Whether this is that keyword, punctuation or unqualified operator. */
bool token_is(const Token *token, const char *text);

bool parser_at(const Parser *p, const char *text);

/* Likewise, with no space before it. */
bool parser_touches(const Parser *p, const char *text);

bool parser_accept(Parser *p, const char *text);
void parser_expect(Parser *p, const char *text);
const char *parser_take(Parser *p, TokenKind kind, const char *description);
_Noreturn void parser_fail(const Parser *p, const char *expected);
Diagnostic parser_error_at_end(const Parser *p, const char *expected);

/* From `first` through the last token taken. */
Location parser_span(const Parser *p, const Token *first);

/* Makes those tokens, if there are any, a phrase of the concrete syntax tree. */
void parser_mark(Parser *p, const Token *first, SyntaxKind kind);

/* Loops over items with commas between and perhaps after them, and takes the closing bracket. */
#define EACH_ITEM(p, close) for (bool first_ = true; parser_more(p, close, first_); first_ = false)
bool parser_more(Parser *p, const char *close, bool first);

/* Every later step recurses on the tree, so its depth has a limit. A rule that can reach itself
 * starts with NEST, which counts a level until it returns. One that wraps what it has parsed in a
 * loop counts a level each time round as well. */
typedef struct {
    Parser *parser;
    int depth;
} Nesting;

Nesting parser_descend(Parser *p);
void parser_return(const Nesting *nesting);
#define NEST(p) __attribute__((cleanup(parser_return), unused)) Nesting nesting_ = parser_descend(p)

/* ---- Rules ---- */

/* name | "(" symbol ")" */
bool at_binder(const Parser *p);
const char *parse_binder(Parser *p);

/* name ("." name)* */
Strings parse_path(Parser *p);

/* Appends a label, which must not have been `seen`. */
void parse_label(Parser *p, Strings *labels, StringMap *seen);
const char *parse_field(Parser *p);

/* What follows "#[", as text without spaces. */
const char *parse_attribute(Parser *p);

AstParameters parse_parameters(Parser *p);
const TypeTerm *parse_type(Parser *p);

/* An optional `":" type`. Where an arrow follows, the type may not have one of its own. */
Annotation *parse_annotation(Parser *p, bool before_arrow);

Pattern *parse_pattern(Parser *p, bool before_arrow);
Pattern *parse_pattern_atom(Parser *p);
Patterns parse_pattern_atoms(Parser *p);

AstTerm *parse_term(Parser *p);

/* What lies between a function's name and its body. */
Definition *parse_heading(Parser *p, const char *name, Location location);

/* declaration* ["}"] */
Declarations parse_declarations(Parser *p, bool in_braces);
