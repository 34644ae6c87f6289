/* FutharkScript is Futhark's own syntax, cut down to literals, tuples, records, arrays,
 * constructors, `let`, calls, projection and indexing. It has no operators, so `f -1` is a call,
 * and the names of its built-in functions begin with `$`. */
#pragma once

#include "frontend/syntax/ast.h"

/* A malformed script is a user error. */
const AstTerm *script_parse(const Source *source);

/* The length of the string, character or comment that starts here in a script, or else 1. */
size_t script_token_length(const char *text);

/* For a term such as empty([0][3]i32), its text. Null for any other. */
const char *empty_array_text(const AstTerm *term);

/* The names that it uses and does not bind, perhaps several times each. */
Strings script_free_names(const AstTerm *term);
