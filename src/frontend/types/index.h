/* What the checker finds out about the names in one file, for editors and documentation. A null
 * index takes no notes. */
#pragma once

#include "frontend/types/scope.h"

/* A place where a name is used or bound. */
typedef struct {
    Location location;
    const Binding *binding;
    bool binds;
} NameOccurrence;

/* Two bindings that must go by one name: a specification, and what is matched against it. */
typedef struct {
    const Binding *required, *provided;
} NameLink;

/* A declaration or a specification, at any depth of modules. */
typedef struct {
    const Declaration *declaration;
    const Scope *scope; /* before it */
    Binding binding;    /* broken if it failed */
    /* A value's symbol, even then. Its `definition` is null, or as far as the checker got. */
    Symbol *symbol;
    bool passed; /* a module may, though some of its members have not */
} Declared;

struct NameIndex {
    VEC(NameOccurrence *) occurrences;
    VEC(NameLink) links;
    VEC(Declared *) declared; /* a module's comes before its members' */
    IdMap by_place;
    bool is_complete; /* what other files make of its functors is no concern of it */
};

/* A later note for the same place replaces an earlier one. */
void index_use(NameIndex *index, WrittenName name, const Binding *binding);
void index_bind(NameIndex *index, const Binding *binding);

/* Null if no name is used there. */
const NameOccurrence *index_use_at(const NameIndex *index, Location name);

void index_link(NameIndex *index, const Binding *required, const Binding *provided);

/* For the caller to fill in. */
Declared *index_declare(NameIndex *index, const Scope *scope, const Declaration *declaration);

/* Where its name is written; nowhere if it is built in. */
Location binding_place(const Binding *binding);
