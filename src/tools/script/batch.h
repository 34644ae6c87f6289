/* What `kenaz script` does: it runs scripts in order, and prints the value of the last. */
#pragma once

#include "support/source.h"
#include "tools/script/recipe.h"

typedef VEC(const Source *) ScriptSources;

/* Files are found from the current directory. Nothing runs unless all are well formed. */
void batch_run(const ServerRecipe *recipe, const char *program, ScriptSources scripts,
               KzFormat format);
