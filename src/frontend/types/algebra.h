/* Making, inspecting and rewriting types and sizes. Nothing here changes a type in place.
 *
 * Note [Levels]. A level is a moment in the checking of a definition. A name has the level at which
 * it was bound, and a variable the earliest level of any type that it is part of. A variable may
 * stand only for what is older than itself, which keeps names from escaping their scope, and a
 * function is polymorphic in the variables that are younger than its own start. Globals have level
 * 0, and so have the binders inside types, which makes them invisible to both rules. Unknown sizes
 * are exempt from the first: the causality check has the finer rule for them.
 *
 * Note [Seals]. A module type hides by giving its types and values a seal. Each has its
 * `implementation` all along, but the checker looks through only while the seal is open. The seal
 * of an ascription is open only while the module is being matched. That of a functor's parameter
 * is closed only while the functor's body is being checked, which is how the result of an
 * application comes to share the types of the argument, without any substitution. */
#pragma once

#include "frontend/types/ty.h"

#include <limits.h>

typedef struct Seal {
    bool open;
    const char *module; /* the name of what it seals, for messages */
} Seal;

/* A type that is still to be inferred, and what is known about it. */
typedef struct Variable {
    Ty *link;
    Location location;
    int level;
    Lift lift;           /* the most that it may hide, */
    const char *role;    /* since it is the type of this */
    unsigned primitives; /* unless 0, it is one of these */
    bool comparable;
    Ty *partial;       /* a record or sum with the parts that it must have, in any order */
    Ty *skeleton;      /* while sizes are inferred: what it is apart from its sizes */
    bool of_parameter; /* its sizes are for a caller to choose */
} Variable;

/* The level of what is bound inside the types that are being unified. */
enum { LEVEL_BOUND = INT_MAX };

/* Later than every level so far. */
int level_next(void);

/* ---- Making ---- */

Symbol *symbol_new(SymbolKind kind, const char *text, Location location);
Symbol *size_symbol_new(const char *text, Location location);
TypeName *type_name_new(const char *text, Location location, Lift lift);

Ty *ty_primitive(Primitive primitive);
Ty *ty_array(AstTerm *size, Ty *element);
Ty *ty_tuple(Tys parts);
Ty *ty_function(Ty *parameter, Ty *result, Arrow arrow);
Ty *ty_named(TypeName *name, Tys arguments);

/* A record or a sum, from parts in any order. */
Ty *ty_labelled(TyKind kind, Strings labels, Tys parts);

/* Without binders, it is the body itself. */
Ty *ty_exists(Symbols binders, Ty *body);

/* The name applied to these parameters. */
Ty *ty_named_over(TypeName *name, AstParameters parameters);

extern const Ownership OWN_WHOLE;
const Ownership *ownership_of_parts(Ownerships parts);

AstTerm *size_of_symbol(Symbol *symbol);
AstTerm *size_literal(int64_t value);
AstTerm *size_operation(Operator builtin, AstTerm *left, AstTerm *right);

/* A built-in operator's symbol. Unless it takes truth values, it has one type parameter. */
Symbol *operator_symbol(Operator builtin);

/* The primitive types that the operator takes, or 0 if it takes any that can be compared. */
unsigned operator_operands(Operator builtin);

/* ---- Inspecting ---- */

bool ty_is_primitive(Ty *ty, Primitive primitive);
bool ty_is_tuple(const Ty *ty);

/* The part with this label, or null. */
Ty *ty_part(const Ty *ty, const char *label);

/* Resolved, and without any existential binders around it. */
Ty *ty_body(Ty *ty);

/* Whether a value of the type holds a function or, if `possibly`, a type that may hide one. */
bool ty_holds_function(Ty *ty, bool possibly);
bool ty_holds_array(Ty *ty);

/* The value behind the seals that are open. */
Symbol *symbol_resolve(Symbol *symbol);

/* Whether the two cores are the same apart from their parts. */
bool size_same_node(const AstTerm *a, const AstTerm *b);
bool size_equal(AstTerm *a, AstTerm *b);
bool size_is_literal(AstTerm *size, int64_t value);

/* Whether it only applies operators to literals and to the names of sizes. */
bool size_is_arithmetic(AstTerm *size);

/* Whether the term can be a size: it has no binding forms, and is not enormous. */
bool size_is_expressible(AstTerm *term);

/* The names and the variables in a size. */
AstTerms size_leaves(AstTerm *size);

/* Where in a type a size stands. A witness can be read off any value of the type. */
typedef enum { AS_WITNESS = 1, IN_PARAMETER = 2, ELSEWHERE = 4, ANYWHERE = 7 } Position;

AstTerms ty_sizes(Ty *ty, Position positions);

/* The names and the variables in those sizes. */
AstTerms ty_size_leaves(Ty *ty, Position positions);

bool ty_mentions(Ty *ty, const Symbol *symbol, Position positions);

/* Whether the name alone is the size of an array in every value of the type. */
bool ty_witnesses(Ty *ty, const Symbol *symbol);

/* ---- Rewriting ---- */

typedef struct {
    Symbols symbols;
    AstTerms sizes; /* one for each symbol */
    VEC(const TypeName *) names;
    Tys types; /* one for each name */
} Substitution;

void substitution_add_size(Substitution *substitution, Symbol *symbol, AstTerm *size);
void substitution_add_type(Substitution *substitution, const TypeName *name, Ty *ty);

/* These return their argument itself where nothing changes. */
Ty *ty_substitute(Ty *ty, const Substitution *substitution);
Ty *ty_replace(Ty *ty, Symbol *symbol, AstTerm *size);
Ty *ty_with_parts(Ty *ty, Tys parts);
AstTerm *size_with_parts(AstTerm *size, AstTerms parts);

typedef AstTerm *SizeMap(void *context, AstTerm *size, Position position);
Ty *ty_map_sizes(Ty *ty, SizeMap *map, void *context);

/* The implementation of a name, for these arguments. */
Ty *ty_expand(const TypeName *name, Tys arguments);

/* Removes the existential binders outside functions. `choose` gives the size for each. */
Ty *ty_open(Ty *ty, AstTerm *(*choose)(void *context, Symbol *binder), void *context);

/* Puts new sizes in the place of those that mention names which go out of scope. Equal sizes get
 * the same one, and a size is kept if only witnesses inside it have to go: [m] and [m+1] become [k]
 * and [k+1]. */
typedef struct {
    int since;     /* the names of later levels go, */
    bool unknowns; /* with or without the unknown sizes among them */
    AstTerms hidden;
    Symbols fresh; /* one for each hidden size, at level 0 */
} Hiding;

Ty *ty_hide(Ty *ty, Hiding *hiding);

/* ---- Printing ---- */

const char *size_text(AstTerm *size);
const char *ty_text_unsized(Ty *ty);

/* "a number", "an integer" and so on. */
const char *primitives_text(unsigned primitives);
