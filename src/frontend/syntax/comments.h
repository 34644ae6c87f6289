/* Comments. They are read from the gap before a token when they are wanted, so that compiling pays
 * next to nothing for them.
 *
 * A *doc comment* is a run of comment lines of which the first opens with `-- |`. It documents the
 * declaration that follows. One that comes before all else in a file is the file's *abstract*.
 *
 * A *test block* is a run of comment lines at the margin of which the first is `-- ==`. */
#pragma once

#include "frontend/syntax/lexer.h"

typedef struct {
    const char *begin, *end; /* from its dashes, and without spaces at its end */
    int line, column;
    bool ends_abstract, ends_doc; /* the latter is the doc comment of the token that follows */
    bool in_test_block;
} LineComment;

typedef VEC(LineComment) LineComments;

/* Whether the line is `prefix` and then `==`, with any blanks around that. */
bool opens_test_block(const char *line, const char *prefix);

/* Those between it and the token before. */
LineComments token_comments(const Token *token);

/* The words of the doc comment right before it, up to any test block; or null. An abstract
 * counts only if no blank line follows it. */
const char *token_doc_comment(const Token *token);

/* Likewise of the abstract. */
const char *source_abstract(const Source *source);
