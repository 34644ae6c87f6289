/* What a name stands for, as a module type would specify it, and which names there are. */
#pragma once

#include "frontend/types/scope.h"

/* " [n] 't", or "" if there are none. */
const char *parameters_text(AstParameters parameters);

/* With parentheses if it is an operator. */
const char *binder_text(const char *name);

/* "val f [n]: [n]i32 -> i32", "type t = i32", "module m" or "module type s". */
const char *binding_text(const Binding *binding);

/* Its members, between braces. */
const char *module_text(const Module *module);

/* What may be written after a path of modules and fields and its dot, or without a path by itself.
 * A field is given as a local value. Operators are left out. */
Bindings bindings_after_path(const Scope *scope, Strings path);
