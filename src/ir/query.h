/* Questions about IR in any lore, all answered by the generic visitor. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

/* A set of variables that remembers the order in which they came. A zeroed one is empty. */
typedef struct {
    Vars vars;
    IdMap members;
} VarSet;

/* Returns whether the variable is new to the set. */
bool var_set_add(VarSet *set, Var *var);
void var_set_add_all(VarSet *set, Vars vars);

/* False of null, the `var` of a constant. */
bool var_set_has(const VarSet *set, const Var *var);
bool var_set_has_any(const VarSet *set, Vars vars);

/* The variables used but not bound, in order of first use. Uses include the types and owned notes
 * of the variables bound inside, but not those of the free variables themselves. */
Vars stm_free_vars(const Stm *stm);
Vars body_free_vars(const Body *body);
Vars lambda_free_vars(Lambda lambda);

/* The variables that the type, limit and owned notes of a variable mention. */
Vars var_mentions(const Var *var);

/* The program's constants that some function uses. */
Vars program_used_constants(const Program *program);

/* A constant that a size cannot exceed, as its own definition shows; or -1. */
int64_t operand_bound(Operand size);

/* Whether an integer is a constant that a narrower type can hold, with a sign or without, or has
 * just been converted from such a type. */
bool operand_fits(Operand integer, Prim narrow, Conversion how);

typedef VEC(const Body *) Bodies;

/* The bodies directly inside an expression. */
Bodies exp_bodies(const Exp *exp);

/* Whether `test` holds of the statement or of one nested in it; likewise of a body's, and
 * of a program's. */
bool stm_contains(const Stm *stm, bool (*test)(const Stm *, void *), void *context);
bool body_contains(const Body *body, bool (*test)(const Stm *, void *), void *context);
bool program_contains(const Program *program, bool (*test)(const Stm *, void *), void *context);

/* Tests for those. */
bool stm_gives_token(const Stm *stm, void *unused);
bool stm_is_fast_math(const Stm *stm, void *unused);
bool stm_is_trace(const Stm *stm, void *unused);

/* Whether it is arithmetic that can make a NaN, or an infinity, of operands that hold none. */
bool exp_may_make_nan(const Exp *exp);

/* Whether it is such arithmetic or its assertion, under #[debug_nans]. It must run just where and
 * as the source says. */
bool stm_is_watched(const Stm *stm, void *unused);

/* The number of statements, nested ones included. */
int body_size(const Body *body);

/* Equality up to the names of bound variables, and a hash that agrees with it. Locations,
 * attributes and notes play no part. */
bool exp_equal(const Exp *a, const Exp *b);
uint64_t exp_hash(const Exp *exp);
