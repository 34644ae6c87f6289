/* Vectorising: gives nests a step, so that each run of a body does a vector's worth of points. The
 * parts of the pass share what is declared here. They work in the lore aliases(kernels), on nests
 * whose free variables stand for themselves. */
#pragma once

#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/access.h"
#include "ir/vector.h"
#include "passes/schedule/axis.h"

/* A speed-up that is more than the cost model's error. */
static const double CLEAR_GAIN = 1.25;

/* Another form of a nest, and a test that tells when it is worth running. */
typedef struct {
    const char *refusal; /* why there is none, in the user's terms; or null */
    Nest nest;
    Stms test;
    Operand suits;
} Version;

/* ---- division.c ---- */

/* Whether it is a division that vectors lack; and that by other means, if an operand is a vector.
 * The builder has `ranges`. */
bool is_division_in_lanes(const Apply *apply);
Operand emit_division_in_lanes(Builder *builder, const Apply *division);

/* ---- narrow.c ---- */

/* For vectors of integers, their low bits as narrower ones. A zeroed table is empty. */
typedef IdMap LowBits;

/* Emits and records those of a new statement's result, if they are as cheap to come by. */
void low_bits_add(LowBits *table, Builder *builder, const Stm *stm);

/* Emits a narrower form of a new statement with a vector for its result; or gives unit. */
Operand emit_narrowly(LowBits *table, Builder *builder, const Stm *stm);

/* ---- refine.c ---- */

/* A nest that has just been given a step, in the place of `stm`, with cheaper vector arithmetic. */
Nest nest_refined(const Lore *lore, const Stm *stm, Nest nest);
const Body *body_refined(const Lore *lore, const Body *body);

/* ---- widen.c ---- */

/* The nest with a point in each lane. `lore` carries aliases. */
Version nest_widened(const Lore *lore, const Stm *stm, int lanes);

/* ---- cost.c ---- */

/* About how many cycles a point takes, if every size that is not known is `trips`. */
double nest_point_time(const Nest *nest, double trips);

/* Likewise for a body, and for one trip of a loop, if the loops inside them are short. */
double body_run_time(const Body *body);
double loop_trip_time(const Loop *loop);

/* As a test for stm_contains: a `for` loop over vectors, whose trips wait for each other's results
 * longer than they have work for. */
bool stm_waits_on_itself(const Stm *stm, void *unused);

/* ---- fission.c ---- */

/* Statements that stand for a loop, among which is a map that does the heavy part of its work. */
typedef struct {
    const Body *body;
    const Stm *map;
} Fission;

/* Whether it has such a part, which is independent of the trips before. */
bool loop_is_fissile(const Stm *loop);
Fission loop_fission(const Lore *lore, const Stm *loop, bool is_in_kernel);

/* ---- race.c ---- */

/* What tells how the points of a nest differ. */
typedef struct {
    const Accesses *accesses;
    const Var *counter;
} Divergence;

/* Tests for stm_contains, which take a Divergence. The first holds of a loop or nest whose length
 * differs from point to point. The second also holds of whatever else makes the speed of lanes
 * depend on the data: a branch that the points disagree on, and a gather. */
bool stm_parts_ways(const Stm *stm, void *divergence);
bool stm_is_doubtful(const Stm *stm, void *divergence);

/* As a test for stm_contains: it adds floats to a place that other points may reach, which in lanes
 * they do in another order. */
bool stm_shows_order(const Stm *stm, void *unused);

/* The nest with what is doubtful in a race; null if there is nothing such, or if it would show. */
const Stm *stm_raced(const Lore *lore, const Stm *stm, Divergence divergence);

/* ---- blocks.c ---- */

enum { BLOCK_POINTS = 512 };

/* Some neighbouring points of a nest, in the open body of a nest over all such blocks. */
typedef struct {
    Builder *builder;
    const Stm *stm;
    OpenAxis axis; /* its state is the nest's accumulators, then those for its mapped values */
    Operand first, count;
} PointBlock;

bool nest_splits_into_blocks(const Nest *nest);
PointBlock blocks_open(const Lore *lore, const Stm *stm);

/* The plain way to run a block. */
const Body *block_points(const PointBlock *block);

/* For other ways: a map over the block, whose points the copier takes for the nest's; and that map
 * closed with the nest's body, which gives the way's results. */
OpenAxis block_map_open(const PointBlock *block, Copier *copier, Operands accumulators);
Operands block_points_close(const PointBlock *block, Copier *copier, OpenAxis points);

/* Races the ways, and gives statements that stand for the nest. A nest that it adds goes through
 * `widening`. */
const Body *blocks_close(const PointBlock *block, Bodies ways, Copier *widening);

/* ---- drain.c ---- */

/* The points of a block, part of the way through a `while` loop over numbers. */
typedef struct {
    const Loop *loop;
    Vars input_vars; /* what it uses that differs from point to point */
    Operand going;   /* these are arrays, with an element for each point */
    Operands states, inputs;
    Location location;
    double trip_time; /* gets the cycles that a trip takes each point */
} Stragglers;

/* Consumes the states, and gives them as the loop leaves them. Null if it has no form in lanes. */
const Body *body_draining(const Lore *lore, Stragglers *stragglers, int lanes);

/* ---- compact.c ---- */

/* A way to run a block that keeps so many lanes full in a loop that parts ways. Its nests have no
 * step yet. Null if there is none, or if it would not pay, given the cycles that a trip takes a
 * point in lanes as it is. */
const Body *block_compacted(const PointBlock *block, Divergence divergence, int lanes,
                            double trip_time);
