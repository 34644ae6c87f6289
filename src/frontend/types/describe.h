/* What a name stands for, as a module type would specify it, and which names there are. */
#pragma once

#include "frontend/types/scope.h"

/* " [n] 't", or "" if there are none. */
const char *parameters_text(AstParameters parameters);

/* With parentheses if it is an operator. */
const char *binder_text(const char *name);

/* The spelling of the types in one piece of text, such that no name stands for two. A type goes by
 * a path from the scope, if there is one. Failing that it goes by the name that it was written
 * with; where that is taken, an abbreviation is written out, and an abstract type gets a prime. */
typedef struct {
    const Scope *scope; /* may be null */
    StringMap types;    /* the TypeName behind each spelling so far */
} TypeNaming;

/* Lets the type parameters keep their names. */
void naming_reserve(TypeNaming *naming, AstParameters parameters);

const char *naming_text(TypeNaming *naming, Ty *ty, bool with_sizes);

/* A record or a sum goes by its abbreviation, as it would within another type. */
const char *naming_short_text(TypeNaming *naming, Ty *ty);

/* "val f [n]: [n]i32 -> i32", "type t = i32", "module m" or "module type s". */
const char *binding_text(const Binding *binding);
const char *naming_binding_text(TypeNaming *naming, const Binding *binding);

/* Its members, between braces. */
const char *module_text(const Module *module);

/* What may be written after a path of modules and fields and its dot, or without a path by itself.
 * A field is given as a local value. Operators are left out. */
Bindings bindings_after_path(const Scope *scope, Strings path);
