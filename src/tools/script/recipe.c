#include "tools/script/recipe.h"

#include "support/cleanup.h"
#include "support/file.h"
#include "support/map.h"
#include "support/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *as_command(const char *path)
{
    return strchr(path, '/') ? path : format("./%s", path);
}

const char *recipe_executable(const ServerRecipe *recipe, const char *program)
{
    if (recipe->precompiled)
        return as_command(path_without_extension(program));
    uint64_t hash = hash_bytes(program, strlen(program));
    return scratch_path(format("server-%s-%" PRIx64, recipe->backend, hash));
}

/* Its servers are spoken to in the usual protocol, whatever other hosts want. */
Strings recipe_compiler(const ServerRecipe *recipe, Strings arguments, const char *program)
{
    unsetenv("KENAZ_API");
    Strings command = CONCAT(LIST(Strings, recipe->compiler ?: process_own_path()), arguments);
    return CONCAT(command, LIST(Strings, "--", program));
}

Strings recipe_build(const ServerRecipe *recipe, Strings options, const char *program)
{
    const char *executable = recipe_executable(recipe, program);
    Strings arguments =
        CONCAT(LIST(Strings, recipe->backend, "--server", "-o", executable), options);
    return recipe_compiler(recipe, CONCAT(arguments, recipe->compiler_options), program);
}

void recipe_run(const ServerRecipe *recipe, Strings command)
{
    if (recipe->verbose)
        fprintf(stderr, "Compiling %s...\n", LAST(command));
    progress_begin(LAST(command));
    progress_say("compiling");
    Process *compiler = process_run(command, (Text){0}, 0);
    progress_end();
    compiler->task = LAST(command);
    require_compiled(compiler);
    if (recipe->verbose)
        fputs(text_string(&compiler->errors), stderr);
}

void require_compiled(const Process *compiler)
{
    Status status = compiler->status == STATUS_BAD_PROGRAM ? STATUS_BAD_PROGRAM : STATUS_FAULT;
    if (compiler->status != 0)
        fail_with((Failure){status, format("%skenaz: cannot compile %s\n",
                                           text_string(&compiler->errors), compiler->task)});
}
