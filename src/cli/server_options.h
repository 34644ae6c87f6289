/* The options of the commands that compile a program to a server, and drive that. */
#pragma once

#include "runtime/options.h"
#include "tools/testing/suite.h"

/* What they set. Commands that run no test blocks use only its recipe. */
extern Suite suite;

/* For all; for `test`, `bench` and `autotune`; for the last two; for `script` and `literate`. */
extern const KzOption RECIPE_OPTIONS[], SUITE_OPTIONS[], MEASURING_OPTIONS[], SCRIPTING_OPTIONS[];
