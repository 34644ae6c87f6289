/* How the values in a body change as one counter steps on. Only flatness is a guarantee: a unit
 * slope may be clamped or wrap around, and serves to choose between ways of running a nest. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

typedef enum { SLOPE_FLAT, SLOPE_UNIT, SLOPE_OTHER } Slope;

typedef struct {
    IdMap of;
} Slopes;

/* For the body's variables, and those of the bodies inside it. */
const Slopes *body_slopes(const Body *body, const Var *counter);

/* Of an array, the slope of the place where it starts. */
Slope operand_slope(const Slopes *slopes, Operand operand);

bool stm_is_flat(const Slopes *slopes, const Stm *stm);

/* The dimension along which the array's elements are neighbours in memory, or -1. */
int array_unit_dimension(Operand array);

/* Reads one number of an array. */
bool stm_is_load(const Stm *stm);

/* Of the place that a load reads. */
Slope load_slope(const Slopes *slopes, const Stm *load);

/* The loads in a body, nested ones included. */
Stms body_loads(const Body *body);

/* Whether all that it does is to compute, check and read, a bounded number of times. */
bool stm_is_plain(const Stm *stm);

/* Whether it is a shortcut whose quick way only gives values that are at hand. */
bool stm_is_fallback(const Stm *stm);

/* The statements of a body that some of its variables depend on, in order. Returns whether they
 * can be run on their own, or twice: they only compute, check and read what the body leaves be. */
bool body_slice(const Body *body, Vars wanted, Stms *slice);

/* The body without the statements that define these variables. */
const Body *body_without(const Body *body, Vars given);
