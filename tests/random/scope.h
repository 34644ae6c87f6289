/* What is in scope at a place in a program, and which types and rows of the grammar fit there.
 * Types are strings, spelt as in Futhark without spaces; grammar.h explains letters and holes. */
#pragma once

#include "generate.h"

typedef struct {
    const char *name, *type;
} Variable;

typedef struct {
    const char *name;
    int extents[SCALE_COUNT]; /* exact for the parameters of `main`, and otherwise bounds */
} Size;

typedef VEC(Variable) Variables;

typedef struct {
    Variables variables;
    VEC(Size) sizes;
    int hidden;  /* how many of the sizes are out of sight, and only bound others */
    int room;    /* how many elements may be computed, within the enclosing maps and loops */
    bool closed; /* it is at the top level, and so has no parameters */
} Scope;

/* What each letter of a row stands for, or null. */
typedef struct {
    const char *of['Z' + 1];
} Letters;

/* ---- Types ---- */

bool is_number_type(const char *type, const char *initials);

bool can_stand_for(const Scope *scope, char letter, const char *text);

/* Settles more letters if the pattern can be made the type, and otherwise none. */
bool match(const Scope *scope, const char *pattern, const char *type, Letters *letters);

/* Of a size, or of a sum or product of two. */
int extent_of(const Scope *scope, const char *size, Scale scale);

/* The sizes in a type, from left to right. */
Strings sizes_in(const char *type);

/* How many elements the largest array in a value has. */
double cells_of(const Scope *scope, const char *type);

/* ---- Holes ---- */

/* What stands between the braces that open here. */
const char *hole_at(const char *brace);

/* What stands between this mark and the next like it. */
const char *quoted_at(const char *mark);

bool is_expression_hole(const char *hole);

const char *type_of_expression_hole(const char *hole);

/* Adds what the hole binds to the scope, and gives the pattern that does so. */
const char *scope_bind(Scope *scope, const char *hole);

/* For a declaration that is used here. */
Scope scope_closed(const Scope *user);

/* Whether there is room for the text, and all that it declares can be. */
bool is_feasible(const Scope *outer, const char *text);
