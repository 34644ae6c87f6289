/* Time tiling: an iterated stencil (stencil.h) takes several steps for each trip through memory.
 *
 * Tiles overlap: each computes for itself a halo that narrows with every stage. An axis that wraps
 * is unrolled: position v in a halo beyond its end holds point v mod n.
 *
 * It is legal because every read lies within a proved radius. Each point is computed at least once
 * and always from the same values, so results are the same bits, and a check that would fail does.
 */
#pragma once

#include "passes/schedule/axis.h"
#include "passes/schedule/stencil.h"

/* Emits what replaces a loop, whose free variables stand for themselves. Gives null, or else why
 * not, in the user's terms. `name` is for a tuning parameter. */
typedef const char *TimeTiling(Builder *builder, const Stm *loop, const char *name,
                               Operands *results);

TimeTiling emit_wavefronts, emit_time_boxes; /* wavefront.c for CPUs, time_boxes.c for GPUs */

/* ---- time_tile.c: what the two share ---- */

/* Why the stencil would gain nothing, if a point may have so many statements; or null. */
const char *stencil_unfit(const Stencil *stencil, int most_stms);

/* Of values for the loop's parameters, those for its fields, and the others. */
Operands stencil_grids(const Stencil *stencil, Operands values);
Operands stencil_numbers(const Stencil *stencil, Operands values);

/* The number of steps, as an i64. It may be negative. */
Operand emit_step_count(Builder *builder, const Stencil *stencil);

/* Emits what all points of a step share, and gives the numbers that it passes on. */
Operands copy_uniform(Copier *copier, const Stencil *stencil, Operand time, Operands numbers);

/* One trip through memory, which writes new grids. */
typedef struct {
    Operand first_step, depth;
    Operands state;   /* the loop's, before it */
    Operands outputs; /* an accumulator for each grid */
} Trip;

Trip trip_open(Builder *builder, const Stencil *stencil, Operand first_step, Operand depth,
               Operands state);

/* Takes the outputs' successors, and gives the loop's state after the trip. */
Operands trip_close(Copier *copier, const Stencil *stencil, Trip trip, Operands written);
