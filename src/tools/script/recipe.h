/* How a program becomes a server: the command that compiles it, and the one that starts it. The
 * compiler runs as a process of its own, so that it may be another one. */
#pragma once

#include "tools/script/server.h"

typedef struct {
    const char *backend;
    const char *compiler; /* or null for this program */
    Strings compiler_options, program_options;
    bool precompiled; /* the server lies beside the program */
    bool verbose;
} ServerRecipe;

/* A path in a form that is not looked for in PATH. */
const char *as_command(const char *path);

/* Where the program's server is, or is to go. */
const char *recipe_executable(const ServerRecipe *recipe, const char *program);

/* The command that runs the compiler with these arguments on the program. */
Strings recipe_compiler(const ServerRecipe *recipe, Strings arguments, const char *program);

/* The one that makes the server, with these further options. */
Strings recipe_build(const ServerRecipe *recipe, Strings options, const char *program);

/* Runs one of those two, which must succeed. */
void recipe_run(const ServerRecipe *recipe, Strings command);

/* If a compiler has failed, fails as it did. Its `task` is the program. */
void require_compiled(const Process *compiler);
