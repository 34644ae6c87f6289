/* What the online fold (online_fold.c) works on: nests that go along one row, each of which needs
 * totals of those before it. */
#pragma once

#include "ir/tables/access.h"
#include "passes/schedule/axis.h"

/* A constant of the model's type. */
Operand real_like(Operand model, double value);

/* A nest along the row that adds, or finds extremes, and may map numbers; those are `streams`,
 * which only later sweeps read, each at its own counter. Or such a sum for each point of a nest. */
typedef struct {
    const Stm *stm;
    Axis along;
    Axis across; /* that nest; its `stm` is null if there is none */
    Vars totals;
} RowSweep;

typedef struct {
    Stms stms; /* the sweeps, and the plain statements between them */
    VEC(RowSweep) sweeps;
    IdMap producers; /* from a stream to its RowSweep */
    Vars totals;     /* that are one number for the row */
    const Accesses *accesses;
} SweptRow;

/* From the statement at `first` on, if it begins with a contraction and ends with another. */
bool find_row(const Body *body, int first, SweptRow *row);

const RowSweep *row_sweep(const SweptRow *row, const Stm *stm);
bool depends_on_totals(const SweptRow *row, Operand value);

/* If the statement reads a stream: the sweep that makes it, and from which value. Otherwise null.
 */
const RowSweep *stream_source(const SweptRow *row, const Stm *stm, Operand *value);

/* In a sweep across a map: the factor of a term that rests on totals, if all columns share it. */
bool find_weight(const SweptRow *row, const RowSweep *sweep, Operand term, Operand *weight);

/* A number that is worked out from the totals, and that sweeps multiply or divide by; or else that
 * they add or subtract under an exponential. */
typedef struct {
    Var *var;
    bool is_factor;
    Operand before, after; /* its values for the previous block and for this one */
} Scaler;

typedef struct {
    const SweptRow *row;
    Builder *builder;
    VEC(Scaler) scalers;
    int steps;
} Rescaling;

/* By what a term is multiplied when the scalers go from `before` to `after`. Gives false unless
 * that is the same all along the row. A scaler that is new is added, with itself for its values. */
bool emit_ratio(Rescaling *rescaling, Operand term, Operand *ratio);
