/* Modules as the checker evaluates them, and the scopes that are made of them. */
#pragma once

#include "frontend/types/algebra.h"
#include "support/map.h"

typedef struct Module Module;
typedef struct Scope Scope;
typedef struct NameIndex NameIndex;

/* Values and modules share a name space. */
typedef enum { NAMESPACE_TERM, NAMESPACE_TYPE, NAMESPACE_SIGNATURE, NAMESPACE_COUNT } Namespace;

/* A name and its meaning. It has none if its definition had an error. */
typedef struct Binding {
    Namespace space;
    const char *name;
    Location location;
    bool local;
    Symbol *value;
    Module *module;
    TypeName *type;
    const Signature *signature; /* with its `scope`: each use evaluates it anew */
    const Scope *scope;
    /* Set by module_add: */
    int position;
    const struct Binding *shadowed;
} Binding;

/* A table of bindings, or else a functor. */
struct Module {
    VEC(const Binding *) bindings;
    StringMap latest[NAMESPACE_COUNT];
    Seal *seal; /* if it is the view that a module type gives */
    /* A functor is a `term`, or what a module type's `signature` leaves of an `implementation`. */
    const Scope *scope;
    const ModuleTerm *term;
    const Signature *signature;
    const Module *implementation;
};

/* The first bindings of a module, in front of another scope. */
struct Scope {
    const Scope *outer;
    Module *module;
    int visible;       /* how many; INT_MAX to follow the module as it grows */
    bool from_outside; /* then its local bindings are not seen */
    Seal *parameter;   /* if it binds a functor's parameter */
    NameIndex *index;  /* that of the file whose text it is the scope of */
};

/* The names that are in scope at a term, innermost first. Each link has one of these. */
typedef struct Lexical {
    const struct Lexical *outer;
    const Binding *local;
    const Module *opened;
    const Scope *global; /* the last */
} Lexical;

const Scope *lexical_scope(const Lexical *lexical);

bool module_is_functor(const Module *module);
void module_add(Module *module, Binding binding);

/* Takes back all but the first bindings. */
void module_truncate(Module *module, int count);

/* What the module exports under the name, or null. */
const Binding *module_find(const Module *module, Namespace space, const char *name);

/* An empty module in front of `outer`. */
Scope *scope_new(const Scope *outer);

/* What the module exports, in front of `outer`, which may be null. */
const Scope *scope_of_exports(const Scope *outer, const Module *module);

/* The scope as it is now, whatever is added to its module later. */
const Scope *scope_freeze(const Scope *scope);

/* Null if the name is not bound. */
const Binding *scope_find(const Scope *scope, Namespace space, const char *name);

/* Every binding that scope_find can give, the innermost scopes first. */
typedef VEC(const Binding *) Bindings;
Bindings scope_bindings(const Scope *scope);

/* The type that a path with dots means, or null. */
const TypeName *scope_find_type(const Scope *scope, const char *written);

/* How a type can be named here: as `written` if that will do, and else by the shortest path. Null
 * if it cannot. */
const char *scope_type_path(const Scope *scope, const TypeName *type, const char *written);

/* These report a name that is not bound, with a suggestion. On meeting one that has no meaning,
 * they give up on the current declaration without a message, as there has been one already. */
const Binding *module_member(const Scope *scope, const Module *module, const char *path,
                             Namespace space, WrittenName name, Location location);
const Binding *scope_lookup(const Scope *scope, Namespace space, Strings path, Location location);
_Noreturn void give_up_silently(void);
bool binding_is_broken(const Binding *binding);

/* A hint that names the candidate which is spelled most like `name`, if any is close. */
Details spelling_hint(WrittenName name, Strings candidates);
