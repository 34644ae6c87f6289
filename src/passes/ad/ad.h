/* What the files of automatic differentiation share; docs/differentiation.md has the rules.
 *
 * Every number has a derivative of its own type. Those of integers follow the rules of a ring, and
 * those of bools only move about, adding up by `or`. A nest's counter moves with its limit. A
 * variable is *active* if it may vary with the point that is being differentiated at. No code is
 * spent on the others, whose derivatives are zero.
 *
 * All code is built in a lore with `aliases`. */
#pragma once

#include "ir/derivative.h"
#include "ir/query.h"
#include "passes/kernels/forms.h"
#include "passes/nans.h"

/* ---- differentiate.c ---- */

typedef struct Differentiator Differentiator;

Builder *differentiator_builder(Differentiator *d);

/* Whether a later round may differentiate the code that is being built. */
bool differentiator_is_nested(const Differentiator *d);

/* How deeply derivatives are nested in the one that is being expanded, counting itself. */
int differentiator_depth(const Differentiator *d);

/* Whether the statement, one inside it, or one in a function that those call, passes the test. */
bool stm_reaches(const Program *program, const Stm *stm, bool (*test)(const Stm *, void *));

/* Whether it is a jvp or a vjp that holds no other. */
bool stm_is_innermost_mode(const Program *program, const Stm *stm);

/* Completes `derived`, which has only a name, given a private copy of the function that is called.
 * It sets the parameters and the signature before it builds the body, which may call `derived`. */
typedef void Deriver(Differentiator *d, Function *derived, const Function *callee, Bools chosen);

/* What `derive` makes of the call's function. It is made once for each `mode` and `chosen`. */
const Function *derived_function(Differentiator *d, const Call *call, const char *mode,
                                 Bools chosen, Deriver *derive);

/* ---- forward.c, reverse.c ---- */

/* Each emits the statement's results. What is free in the derivative must be in scope.
 * `wanted` says which of the function's own results will be read. */
Operands emit_jvp(Differentiator *d, const Derivative *jvp);
Operands emit_vjp(Differentiator *d, const Derivative *vjp, Bools wanted);

/* ---- traces.c ---- */

/* Readies each innermost vjp, so that its function's traces print once. */
const Program *program_with_trace_runs(const Program *program);

/* Prints a derivative of what the trace prints, and gives it. `role` is "tangent" or "adjoint". */
Operand emit_derived_trace(Differentiator *d, Traced traced, const char *role, Operand derivative,
                           Operands after);

/* ---- activity.c ---- */

/* Makes a variable active, unless it is of unit. */
void activate(VarSet *active, Var *var);

/* Adds the variables in these statements that vary with those that are active. An accumulator is
 * active from its `open` on, if it ever is. */
void activity_spread(VarSet *active, Stms stms);

Bools activity_of(const VarSet *active, Operands values);

/* For an expression that only moves elements about, the operands that hold them; otherwise none.
 * Lists are cloned, so the slots may be written. */
typedef VEC(Operand *) OperandSlots;
OperandSlots exp_moved_slots(Exp *exp);

/* From each accumulator that the statement takes, binds or gives, to the one from outside that it
 * succeeds. Those that it opens itself have no entry. */
IdMap accumulator_roots(const Stm *stm);

/* The array, and what the statements make of it by changing it in place or handing it on. */
VarSet array_versions(Var *array, Stms stms);

/* ---- partials.c ---- */

/* Whether the result of a scalar operation has a derivative in this argument that is not zero. */
bool apply_varies(const Apply *apply, int argument);
bool convert_varies(const Convert *convert);

/* That derivative, times `seed`. */
Operand emit_partial(Builder *builder, const Apply *apply, Operand result, int argument,
                     Operand seed);

/* ---- zeros.c ---- */

/* The product and the quotient of the chain rule, in which zero beats infinity and NaN. */
Operand emit_mulz(Builder *builder, Operand a, Operand b);
Operand emit_divz(Builder *builder, Operand a, Operand b);

/* Spells those two out in operations that every back end has. */
const Program *program_expand_zeros(const Program *program);

/* ---- algebra.c ---- */

/* The largest exponent is `bias`, and the least that is normal 1 - bias. */
typedef struct {
    int fraction_bits, bias;
    Prim bits; /* the integers of the same width */
} FloatFormat;

FloatFormat float_format(Prim prim);

bool operand_is_accumulator(Operand operand);
bool operand_is_number(Operand operand);

/* Whether the extent is the size, give or take a constant. */
bool size_is_about(Operand extent, Operand size);

/* A constant with the model's type of element. */
Operand constant_like(Operand model, double value);

/* A number or an array, even for an accumulator's type. */
Operand emit_filled(Builder *builder, Type type, Scalar element);
Operand emit_zeros(Builder *builder, Type type);
Operands emit_zeros_like(Builder *builder, Operands models);

/* Of two numbers, or element by element of two arrays. */
Operand emit_plus(Builder *builder, Operand a, Operand b);

/* A variable that is new to every analysis, and has this value. */
Var *emit_renamed(Builder *builder, Operand value);

/* An accumulator of this type that nothing will close. What is written to it is dead code. */
Operand emit_sink(Builder *builder, Type type);

/* Overwrites an element or a row. */
Operand emit_write(Builder *builder, Operand accumulator, Operands indices, Operand value);

/* Adds a number to an element. */
Operand emit_add_into(Builder *builder, Operand accumulator, Operands indices, Operand value);

/* Whether a float is finite, and neither zero nor subnormal. */
Operand emit_is_normal(Builder *builder, Operand x);

/* An integer as an i64; and as one that is not negative. */
Operand emit_as_size(Builder *builder, Operand integer);
Operand emit_as_count(Builder *builder, Operand integer);

/* The indices in the whole array of the element that has these in a slice of it. */
Operands emit_slice_element(Builder *builder, Slice slice, Operands indices);

/* Whether the indices are within the outer dimensions of the shape. */
Operand emit_within(Builder *builder, Operands indices, Operands shape);

/* The arrays' rows at these indices, or zeros if they are out of bounds. */
Operands emit_rows_or_zeros(Builder *builder, Operands arrays, Operands indices);

/* Closes the open body as the arm that runs if the condition holds. */
Operands emit_guarded(Builder *builder, Stms outer, Operand condition, Operands results,
                      Operands otherwise);

/* The range as a map, which has rules in both modes. */
const Body *restate_iota(Builder *builder, const Iota *iota);

Fold fold_of_op(Builder *builder, ScalarOp op, Operand neutral);
Fold fold_of_sum(Builder *builder, Prim prim);

/* Whether the operator adds two numbers, or two arrays element by element. */
bool lambda_is_sum(Builder *builder, Lambda op);

/* The nest, in which each fold that applies one scalar operation to each component of a tuple has
 * become as many folds. Its results are the same. */
Nest nest_with_parted_folds(Builder *builder, Nest nest);

/* Closes a tabulation with sums in place of its maps; or with one map that has no accumulators. */
Operands tabulation_sum(Builder *builder, Tabulation tabulation, Operands values);
Operands tabulation_map(Builder *builder, Tabulation tabulation, Operands values);
