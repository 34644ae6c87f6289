/* The steps that check one definition, in their order. Each relies on those before it, and reports
 * the first error that it meets. */
#pragma once

#include "frontend/types/scope.h"

/* ---- 1. Names ---- */

/* A copy of the definition in which names point at what they mean, and annotations hold types.
 * Unless it `may_recurse`, its own name means whatever that did before it. */
Definition *names_resolve_definition(const Scope *scope, const Definition *syntax, Symbol *symbol,
                                     bool may_recurse, bool warnings);

/* The parameters and the type of a type declaration or a `val`. */
typedef struct {
    AstParameters parameters;
    Annotation *annotation; /* null for an abstract type */
    Lift lift;              /* that the type needs, apart from its anonymous sizes */
} Abstraction;

Abstraction names_resolve_declaration(const Scope *scope, const Declaration *declaration);

/* ---- 2. Types without sizes ---- */

/* Gives each term and pattern a skeleton: a type without variables, whose sizes mean nothing. Adds
 * the type parameters that it infers, under names that hide no type of the scope. */
void skeletons_infer(const Scope *scope, Definition *definition, bool warnings);
void skeletons_infer_annotation(const Annotation *annotation);

/* The rules that need no more than skeletons: the range of literals, the coverage of patterns, the
 * forms of recursion. */
void rules_check(const Definition *definition, bool warnings);

/* Whether it calls itself on every path. */
bool definition_is_endless(const Definition *definition);

/* Refuses the cases unless every value matches one of them. */
void coverage_check_match(const AstTerm *match);
void coverage_check_irrefutable(Pattern *pattern);

/* ---- 3. Sizes ---- */

/* Replaces each skeleton by a type with sizes, and adds the size parameters that it infers. A
 * function that a local one takes without an annotation gives the same sizes at each call, or if
 * this `hides_results`, sizes that nobody knows. */
void sizes_infer(Definition *definition, bool hides_results, bool warnings);
void sizes_infer_annotation(const Annotation *annotation);

/* Refuses a definition that needs a size before it has been computed. */
void causality_check(const Definition *definition);

/* ---- 4. Consumption ---- */

/* Refuses a definition that could observe an update, and infers which results alias nothing. */
void consumption_check(Definition *definition);

/* ---- The steps together ---- */

/* Makes the symbol of a global definition, or of a `val`, and puts off checking it. */
Symbol *symbol_declare(const Scope *scope, const Declaration *declaration);

/* Checks it now, with warnings. */
void symbol_check(Symbol *symbol);

/* Makes sure that a symbol which is known to be right has its scheme. */
Symbol *symbol_force(Symbol *symbol);

/* Has no type if the symbol's definition is wrong, as one in scope in its own body may be. */
Scheme symbol_known_scheme(Symbol *symbol);

/* A stand-in for a definition whose body is wrong, if its heading tells all of its type. Otherwise
 * null. */
Symbol *symbol_of_heading(const Scope *scope, const Declaration *declaration);

TypeName *type_declare(const Scope *scope, const Declaration *declaration);

/* Refuses a definition that could not be called from outside the program. */
void entry_point_check(const Definition *definition);
