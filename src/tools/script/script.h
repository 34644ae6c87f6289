/* Runs FutharkScript (syntax.h), whose functions are the entry points of a server. Test blocks make
 * their inputs with it, `kenaz script` prints its values, and `kenaz literate` draws them.
 *
 * No value is ever spoilt: a function that consumes an argument is given a copy. */
#pragma once

#include "tools/script/item.h"
#include "tools/script/recipe.h"
#include "tools/script/syntax.h"

typedef struct {
    Server *server;
    const char *neighbour; /* a path, beside which files are found */
    bool may_store;
    Location location; /* of what is being worked on, or was when a fatal error came */
} Script;

/* Compiles the program, with its top-level functions of these names as entry points too. A file
 * that does not end in .fut is a server already. */
Server *script_server(const ServerRecipe *recipe, const char *program, Strings names);

const Item *script_evaluate(Script *script, const AstTerm *term);

/* With too few arguments, it gives another function. One tuple may stand for all that are left. */
const Item *script_apply(Script *script, const Item *function, Items arguments);

/* Runs `action`, and makes its failure a user error at the script's location. */
void script_locate_failure(Script *script, void (*action)(void *), void *argument);

/* The value of a script, as the arguments of an entry point: a tuple stands for several. Nothing
 * else that it made is left in the server. */
Remotes script_arguments(Script script, const Source *source, Prototype prototype);

/* ---- builtins.c ---- */

/* `name` has its `$`. */
const Item *builtin_call(Script *script, const char *name, Items arguments);
