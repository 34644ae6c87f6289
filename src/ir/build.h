/* The builder: emits statements into the body under construction. It gives each its pattern,
 * folds constants, and has the lore's tables annotate the result.
 *
 * C leaves the order of arguments open, so make at most one emitting call per argument list. */
#pragma once

#include "ir/lore.h"

struct Builder {
    const Lore *lore;
    Stms stms;           /* of the innermost open body */
    Location location;   /* given to new statements, */
    unsigned attributes; /* as are these */
};

/* ---- Bodies ---- */

/* Starts a nested body, and returns the enclosing one's statements for body_close. */
Stms body_open(Builder *builder);
const Body *body_close(Builder *builder, Stms outer, Operands results);

/* ---- Any statement ---- */

/* Appends a statement whose pattern is made, and finishes it. */
void emit_stm(Builder *builder, Stm *stm);

Operands emit(Builder *builder, Exp exp);
Operands emit_certified(Builder *builder, Operands certificates, Exp exp);

/* Adds certificates to the open body's statements from `first` on, but for plain arithmetic. */
void certify_from(Builder *builder, int first, Operands certificates);

/* For expressions with one result. */
Operand emit_value(Builder *builder, Exp exp);

/* Whether the expression is plainly some operand: constants folded, `x + 0`, a `coerce` to the
 * shape that the array has. */
bool exp_fold(const Exp *exp, Operand *result);

/* Likewise for a statement with these attributes, which may ask to see where a NaN is made. */
bool exp_fold_under(unsigned attributes, const Exp *exp, Operand *result);

/* ---- Shorthands ---- */

Operand emit_unary(Builder *builder, ScalarOp op, Operand a);
Operand emit_binary(Builder *builder, ScalarOp op, Operand a, Operand b);
Operand emit_select(Builder *builder, Operand condition, Operand a, Operand b);
Operand emit_convert(Builder *builder, Conversion how, Prim to, Operand value);

/* The product of some sizes. */
Operand emit_product(Builder *builder, Operands sizes);

/* Fixes the outer dimensions. */
Operand emit_index(Builder *builder, Operand array, Operands indices);

/* Replaces the element or row at `indices`, coercing the value to fit. */
Operand emit_update(Builder *builder, Operand array, Operands indices, Operand value);

/* These three take scalars too, for which there is nothing to do. */
Operand emit_coerce(Builder *builder, Operand value, Operands shape);
Operand emit_copy(Builder *builder, Operand value);
Operand emit_blank(Builder *builder, Type type);

/* Coerces each value to the type of its variable, where a variable that is mentioned in a later
 * one's type stands for its own value. This fits arguments to parameters, and results to a
 * signature. */
Operands emit_conform(Builder *builder, Vars vars, Operands values);

/* A branch whose arms agree on all but sizes. A size in which they differ, or that one binds,
 * becomes a leading result. Returns the values that match the arms' own results. */
Operands emit_branch(Builder *builder, Operand selector, Arms arms);
Operands emit_if(Builder *builder, Operand condition, const Body *then, const Body *otherwise);

/* Likewise with ATTRIBUTE_SHORTCUT. */
Operands emit_shortcut(Builder *builder, Operand usual, const Body *quick, const Body *general);

/* A call, with its arguments coerced. Only the callee's name, parameters and signature are read,
 * so it may still lack its body. */
Operands emit_call(Builder *builder, const Function *callee, Operands arguments);
