/* Other forms of a nest. Each function emits statements with the same meaning as a nest whose free
 * variables are in the builder's scope, and returns the values of its results. */
#pragma once

#include "ir/nest.h"

/* ---- Building maps ---- */

/* Maps within maps, one for each dimension of a shape, whose innermost body is open. */
typedef struct {
    Vars space;
    Operands indices;
    VEC(Stms) outer;
} Tabulation;

Tabulation tabulation_open(Builder *builder, Operands shape);

/* The results are the accumulators' successors, then the mapped values. */
Operands tabulation_close(Builder *builder, Tabulation tabulation, Operands accumulators,
                          Operands results);

/* Applies an operation to each of some arrays or accumulators. */
Operands emit_each(Builder *builder, ExpKind kind, Operands values);
Operands emit_index_each(Builder *builder, Operands arrays, Operands indices);

/* The indices of the point that comes at a position in row-major order. */
Operands emit_unflatten(Builder *builder, Operand position, Operands shape);

/* Where a statement that reads one element does so. */
Operands load_indices(const Stm *load);

/* An element of a reshaped array, read from the array that it was. */
Operand emit_reshaped_element(Builder *builder, Reshape reshape, Operands indices);

/* ---- Sequential ---- */

/* Folds over arrays, which no kernel or serial nest does. */
bool nest_folds_arrays(const Nest *nest);

/* One loop over all points. A nest with several counters must be a map. */
Operands emit_nest_as_loop(Builder *builder, const Nest *nest);

/* ---- Fission ---- */

/* A fold of a nest, taken out of it: what its body fed it has become `width` rows of `inputs`. */
typedef struct {
    Fold fold;
    Operand width;
    Operands inputs;
    bool scans;
} LoneFold;

/* Gives the totals or the destinations and then, if it scans, the arrays of running values. */
typedef Operands FoldEmitter(Builder *builder, LoneFold lone);

/* As one nest. */
FoldEmitter emit_lone_fold;

/* As a loop of maps, each of which doubles the number of rows that a row accounts for. It takes
 * log(width) times the work, but suits any operator. Not for histograms. */
FoldEmitter emit_fold_by_doubling;

/* As folds over elements, if the operator works on rows element by element (vector_folds.c). */
FoldEmitter emit_interchanged;

/* A lambda over arrays as one over their rows at a counter. It has no body if others are read. */
Lambda lambda_at(Builder *builder, Lambda lambda, const Var *counter);

/* The operator on elements, which has no body if this is not one map over its operands' rows. */
Lambda element_operator(Builder *builder, Lambda op);

/* The fold's operator, but that two neutral elements give a third untouched (neutral.c). */
Lambda operator_guarded(Builder *builder, Fold fold);

/* A `soacs` nest as a map for its body, its folds one by one, and a map for its `after`. */
Operands emit_fission(Builder *builder, const Nest *nest, FoldEmitter *emit_fold);

/* The same values, depending on certificates. */
Operands emit_given(Builder *builder, Operands certificates, Operands values);
