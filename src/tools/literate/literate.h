/* Makes a page of Markdown from a program: its comments become prose, its code is fenced, and each
 * directive is followed by its result. docs/literate.md describes them. */
#pragma once

#include "tools/script/recipe.h"

typedef struct {
    const ServerRecipe *recipe;
    const char *output;  /* null for the program's name with .md */
    bool stops_on_error; /* or else the page tells of a directive's failure */
    bool overwrites;     /* files that it did not write */
} LiterateOptions;

void literate_run(const LiterateOptions *options, const char *program);
