/* The derived table `access`: how each index, and each place that is read, moves as the counters of
 * the loops and nests around it step on.
 *
 *     for (y < h) for (i < 3) for (c < n)
 *         let row = add(y, i)                      y + i
 *         let x = index image[row, c]              {y: other, i: other, c: unit}
 *
 * That a value does not vary with a counter is a guarantee. An affine form is one only if it is not
 * `clamped`, and a stride never is: it serves to choose between ways of running a nest. */
#pragma once

#include "ir/copy.h"
#include "ir/query.h"
#include "ir/tables/sum.h"

/* Shows the strides of loads in dumps. Passes ask for one body at a time instead. */
extern const Table table_access;

typedef struct Accesses Accesses;

/* For the variables of the body and of the bodies inside it, as they move with these counters and
 * with those that are bound inside. */
const Accesses *body_accesses(const Body *body, Vars counters);

bool operand_varies_with(const Accesses *accesses, Operand operand, const Var *counter);
bool operand_varies_with_any(const Accesses *accesses, Operand operand, Vars counters);

/* An integer as a sum of counters and of what it cannot see into, but for wrapping. If it is
 * `clamped`, that is its value away from the edges, where some min, max or mod does nothing. */
typedef struct {
    Sum sum;
    bool clamped;
} Affine;

Affine operand_affine(const Accesses *accesses, Operand integer);

/* Whether the form is one counter plus a constant, and which. */
bool affine_is_shift(Affine affine, Var **counter, int64_t *shift);

/* Whether it is this counter plus an offset that is known outside, and which. */
bool affine_follows(Affine affine, const Var *counter, const VarSet *outside, Sum *offset);

/* The value of a sum as an i64, whose variables the copier substitutes. */
Operand emit_sum(Builder *builder, Copier *copier, Sum sum);

/* How far something moves when a counter goes up by one. */
typedef enum { STRIDE_ZERO, STRIDE_UNIT, STRIDE_OTHER } Stride;

/* Of an integer; or of an array, the place where it starts. */
Stride operand_stride(const Accesses *accesses, Operand operand, const Var *counter);

/* Of the place that a load reads. */
Stride load_stride(const Accesses *accesses, const Stm *load, const Var *counter);

/* The dimension along which the array's elements are neighbours in memory, or -1. */
int array_unit_dimension(Operand array);

/* Reads one number of an array. */
bool stm_is_load(const Stm *stm);

/* The loads in a body, nested ones included. */
Stms body_loads(const Body *body);
