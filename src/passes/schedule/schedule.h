/* Schedules: how a nest runs, apart from what it computes (Halide, Exo).
 *
 * A schedule is a list of steps, and a step is a rewrite from IR to IR that keeps the meaning or
 * else refuses. It names the axes (axis.h) that it works on by their counters, and applies wherever
 * there is one of that name. Only a policy (cpu.c, gpu.c) has a say in what is worth doing:
 *
 *     serialise(k) split(j, J, 64) interchange(i, J) stage(i, [k, j]) jam(i, 6) widen(j, 64)
 *
 * No step changes the order in which a fold meets its elements. */
#pragma once

#include "passes/rules.h"
#include "passes/schedule/axis.h"

typedef struct Step Step;

/* One place where a step applies. The axis's free variables stand for themselves. What is emitted
 * gets renamed afterwards, so it may share statements with the axis, and repeat them. Afterwards,
 * too, cheap statements that nothing uses are dropped, and invariant arithmetic is hoisted. */
typedef struct {
    const Step *step;
    Axis axis;
    Builder *builder;
    Operands results; /* to be set: what takes the place of the axis's own */
    Operand suits;    /* may be set: a condition on sizes, without which the step is a loss */
} Site;

struct Step {
    const char *rule; /* as passes/rules.h knows it */
    const char *text; /* as remarks show it */
    /* Emits the replacement and gives null, or gives why not, in the user's terms. */
    const char *(*rewrite)(Site *site);
    const char *axis;
    Strings names; /* of other axes, old or new */
    Ints order;
    Operand size; /* in scope outside the nest, and positive */
};

/* ---- The steps. Each is shown at the top of its file. ---- */

/* serialise.c: a nest, and any that carry on its fold, become loops. */
Step step_serialise(const char *axis);

/* destinations.c: a map, and those that make its rows, write their values in place. Other steps do
 * this by themselves to the map that they work on, but not to those around it. */
Step step_pass_destinations(const char *axis);

/* split.c: tiles, and the points of each. The last tile is short, or else padded. */
Step step_split(const char *axis, const char *tiles, Operand size);
Step step_split_padded(const char *axis, const char *tiles, int size);

/* split.c: an axis and the one inside it become one, which has the name of the inner. */
Step step_coalesce(const char *axis, const char *inner);

/* folds.c: a fold becomes a loop over tiles; its work goes to a map, and it to AXIS_folded. */
Step step_split_fold(const char *axis, const char *tiles, int size);
Step step_separate(const char *axis);

/* factor.c: parts of a fold, of so many elements, become a map around the maps from `axis` in.
 * Those then fold the parts, as AXIS_after. */
Step step_factor(const char *axis, const char *fold, const char *parts, Operand size);

/* reorder.c: gives an inner axis a map to itself, between AXIS_before and AXIS_after. One that
 * writes in place stays in the last of those. */
Step step_distribute(const char *axis, const char *inner);

/* reorder.c: a map changes places with the map or loop that is all it does. A loop's first values
 * may need a map AXIS_before. */
Step step_interchange(const char *axis, const char *inner);

/* stage.c: what depends on no counters but these is first put in an array with those dimensions,
 * by maps DIMENSION_staged that are nested in the order `made`. */
Step step_stage(const char *axis, Strings dimensions, Strings made);

/* jam.c: so many points of a nest go through the loops inside it together. */
Step step_jam(const char *axis, int points);

/* lanes.c: so many points of a nest lie in the lanes of vectors. */
Step step_widen(const char *axis, int lanes);

/* tensorise.c: a loop's sum of products, and those that carry it on, are marked for tensor cores.
 */
Step step_tensorise(const char *loop);

/* bind.c: perfectly nested maps go to blocks, and the maps inside to their threads, as tiles. A
 * size without a bound is taken to be at most `width`; if that is 0, it gets no tile. */
Step step_bind(Strings blocks, int width);

/* pipeline.c: each trip of a block's loop fetches the tiles for the next. */
Step step_pipeline(const char *loop);

/* reuse.c: the arrays that a loop's body makes take the places of those that it is done with. */
Step step_reuse(const char *loop);

/* ---- schedule.c ---- */

typedef struct {
    const Stm *nest;
    IdMap names; /* of its counters */
    StringMap taken;
    VEC(Step) steps;
    Builder sizes;         /* for the steps' sizes and for `suits`, ahead of the nest */
    Operand suits;         /* whether the sizes make it worth following */
    const Body *otherwise; /* what runs if they do not: at first, the nest as it is */
} Schedule;

/* `lore` carries aliases, as does the nest, whose free variables stand for themselves. */
Schedule *schedule_new(const Lore *lore, const Stm *nest);

/* The name by which steps know a counter. A new one is the hint, with a number if that is taken. */
const char *schedule_name(Schedule *schedule, const Var *counter, const char *hint);
Strings schedule_names(Schedule *schedule, Vars counters, const char *hint);

void schedule_add(Schedule *schedule, Step step);

/* Adds less <= more to `suits`. */
void schedule_require(Schedule *schedule, Operand less, Operand more);

/* A nest on its way through a schedule. Its axes each have one counter, and are `serial` until a
 * step binds them. The last of the body's results says whether the steps so far suit the sizes. */
const Body *schedule_open(const Schedule *schedule);

/* Gives null and replaces the body, or gives why the step applies nowhere. */
const char *step_apply(const Lore *lore, const Step *step, const Body **body);

/* Statements that stand for the nest: that body where it suits, and elsewhere `otherwise`. */
const Body *schedule_close(const Schedule *schedule, const Body *body);

/* All three, with a remark that begins with `summary`. Steps that are disabled, or for which there
 * is no fuel, are left out. Gives null if any other refuses. */
const Body *schedule_follow(const Schedule *schedule, const char *summary);

/* Copies such statements in the place of the nest, without the copier's hook. */
void copy_scheduled(Copier *copier, const Stm *nest, const Body *scheduled);
