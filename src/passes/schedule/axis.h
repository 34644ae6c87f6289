/* Axes: what schedules rearrange. An axis is a `for` loop over i64, or a nest with one counter that
 * is no scan or histogram and has no step. The two are handled alike by their state: a loop's
 * parameters, or a nest's accumulators. */
#pragma once

#include "ir/nest.h"
#include "ir/query.h"

typedef struct {
    const Stm *stm;
    Var *counter;
    const Body *body;
    const Nest *nest; /* null for a loop */
    Vars state;       /* as the body knows it */
    Operands initial;
} Axis;

typedef VEC(Axis) Axes;

bool stm_is_axis(const Stm *stm, Axis *axis);
bool axis_is_named(Axis axis, const char *name);

/* Finds one with this name among the body's own statements. */
bool body_axis(const Body *body, const char *name, Axis *axis);

bool axis_is_map(Axis axis);

/* Whether it is a nest that folds, and does nothing else. */
bool axis_only_folds(Axis axis);

/* The name of an axis that takes over the rest of another's work. */
const char *name_after(const char *axis);

/* As a test for stm_contains: a loop, or a nest with folds. */
bool stm_folds(const Stm *stm, void *unused);

/* Whether it is better run again than stored: it is plain (slice.h), or replicates a number. */
bool stm_is_cheap(const Stm *stm);

/* Whether `inner` gives all of the axis's results, and the other statements are cheap. */
bool axis_holds_only(Axis axis, Axis inner);

/* Whether the limit and the certificates of `inner` are the same at every point of the axis. */
bool axis_is_regular_in(Axis axis, Axis inner);

/* Whether running a point twice is as good as running it once: it combines nothing in place. */
bool axis_is_idempotent(Axis axis);

/* Runs the body at an index. */
Operands copy_point(Copier *copier, Axis axis, Operand index, Operands state);

/* Those of all the axes. */
Operands copy_certificates(Copier *copier, Axes axes);

/* The number of points, and of tiles of them. Neither is negative. */
Operand emit_extent(Builder *builder, const Var *counter);
Operand emit_tile_count(Builder *builder, Operand extent, Operand size);

/* The totals of one such tile of an axis that only folds. */
Operands emit_fold_tile(Copier *copier, Axis fold, Operand tile, Operand size);

/* ---- Building ---- */

/* A loop or a serial map, whose body is open. */
typedef struct {
    bool is_map;
    Var *counter;
    Operand index;
    Operands initial, state;
    Stms outer;
} OpenAxis;

OpenAxis loop_open(Builder *builder, const char *name, Operand limit, Operands initial);
OpenAxis map_open(Builder *builder, const char *name, Operand limit, Operands accumulators);

/* One or the other, as `model` is. */
OpenAxis axis_open(Builder *builder, Axis model, const char *name, Operand limit, Operands initial);

/* The results are the next state, and then for a map its mapped values. */
Operands axis_close(Builder *builder, OpenAxis axis, Operands results);

/* ---- destinations.c ---- */

/* A map that writes its values into accumulators, and the maps that make its rows with it, can run
 * in any order and in tiles of any shape. This turns the axis into such a map, having emitted its
 * destinations. It leaves a loop as it is, and gives false for a nest with folds or tokens. */
bool axis_pass_destinations(Builder *builder, Axis *axis);

/* The results of the axis that it was, from the final state of that map. */
Operands emit_destinations(Builder *builder, Axis original, Operands state);
