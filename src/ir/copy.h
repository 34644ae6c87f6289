/* The copier: rebuilds IR through a builder, giving every binder a new variable and substituting
 * as it goes. On its own it renames, inlines and changes lore. A pass is a copier with a
 * `statement` hook, usually the first member of a larger struct. */
#pragma once

#include "ir/build.h"
#include "ir/visit.h"
#include "support/map.h"

typedef struct Copier Copier;

struct Copier {
    Visitor visitor;
    Builder *builder;
    IdMap substitution; /* a variable without an entry stands for itself */
    /* Emits whatever replaces a statement, and maps its pattern. By default, copy_stm. */
    void (*statement)(Copier *copier, const Stm *stm);
    /* Rebuilds a nested body. By default, copy_body. */
    const Body *(*body)(Copier *copier, const Body *body);
};

/* The builder may be null if no statement is to be copied. */
void copier_init(Copier *copier, Builder *builder);
Copier *copier_new(Builder *builder);

void copier_map(Copier *copier, const Var *from, Operand to);
void copier_map_all(Copier *copier, Vars from, Operands to);

Operand copy_operand(Copier *copier, Operand operand);
Operands copy_operands(Copier *copier, Operands operands);
Type copy_type(Copier *copier, Type type);

/* New variables, to which the old ones are then mapped. */
Var *copy_binder(Copier *copier, const Var *var, Point point);
Vars copy_binders(Copier *copier, Vars vars, Point point);

Exp copy_exp(Copier *copier, const Exp *exp);
Lambda copy_lambda(Copier *copier, Lambda lambda);
const Body *copy_body(Copier *copier, const Body *body);

/* Emits a copy of the statement. */
void copy_stm(Copier *copier, const Stm *stm);

/* Likewise, given its new expression, which must have the same results. */
void copy_stm_as(Copier *copier, const Stm *stm, Exp exp);

/* Runs the `statement` hook on each, with the builder set to its location and attributes. */
void copy_stms(Copier *copier, Stms stms);

/* Copies the body's statements into the open body, and returns its results. */
Operands copy_inline(Copier *copier, const Body *body);

/* Likewise for a lambda, whose arguments it coerces. */
Operands copy_apply(Copier *copier, Lambda lambda, Operands arguments);

const Function *copy_function(Copier *copier, const Function *function);

/* With new parameters before its own for these free variables, each of which follows its sizes. */
const Function *copy_function_closed(Copier *copier, const Function *function, Vars captured);

/* The whole program, in the builder's lore. */
const Program *copy_program(Copier *copier, const Program *program);

/* Renames a program into a lore. This is how derived tables are computed. */
const Program *program_in_lore(const Program *program, const Lore *lore);

/* Inlines a lambda that belongs to the program being built. */
Operands emit_apply(Builder *builder, Lambda lambda, Operands arguments);
