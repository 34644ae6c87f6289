/* Parallel nests: the Ops of the `soacs`, `kernels` and `in-kernel` lores, which share one payload.
 *
 * A nest runs its body at every point of a space of counters. It has no input arrays: the body
 * indexes what it needs, so transposes, slices and reshapes need no treatment of their own. The
 * body's results are, in order:
 *
 *   - for each fold: a bin's indices if it is a histogram, then one value per neutral element;
 *   - one successor for each of the nest's accumulators;
 *   - the mapped values, whose shapes may not depend on the point.
 *
 * Folds run along the last counter; the others number independent segments. With an `after` lambda
 * the nest is a scan. The body then gives only the folds' values and whatever it carries over;
 * `after` takes the folds' running (inclusive) values and the carried ones, has the counters in
 * scope, and gives the successors and the mapped values.
 *
 * The nest's results are the histograms' destinations, the accumulators, the totals of the other
 * folds (an array over the segments, if there are any), and the mapped values as arrays over the
 * whole space. A nest has histograms or other folds, never both. All results are fresh, and the
 * bodies and operators consume nothing from outside but the accumulators, nor do lambdas consume
 * their parameters.
 *
 * A nest with a `step` has one counter, and its body does `count` neighbouring points at once, from
 * the counter on. Whoever runs it picks each count, from 1 to the step. A result then holds one
 * value for each of those points: a vector in its first lanes, an array in its rows, and a number
 * the same for all. Folds are fed by vectors, and `after` takes their running values as vectors. */
#pragma once

#include "ir/copy.h"
#include "ir/tunable.h"

typedef struct {
    Lambda op; /* associative; takes the left operands, then the right ones */
    Operands neutral;
    bool commutative;
    /* A histogram consumes these, one per neutral element. Their dimensions are the segments', then
     * `rank` for the bin, then the neutral element's. A bin out of bounds is ignored. */
    Operands destinations;
    int rank;
} Fold;

typedef VEC(Fold) Folds;

typedef struct {
    Vars space; /* i64 counters, outermost first; no limit mentions another of them */
    Folds folds;
    Operands accumulators; /* consumed, and used by the body as free variables */
    const Body *body;
    Lambda after; /* its body is null unless this is a scan */
    /* For a kernel whose threads have shares of a region: how many may run. Otherwise unit. */
    Operand threads;
    int step;   /* or 0 */
    Var *count; /* if it has a step */
    /* Of a GPU's kernel: */
    /* How many points a thread takes together, along the last one or two counters; but see team.h.
     */
    Ints group;
    Operands small; /* its statements are narrow only while these are within SMALL_SIZE of zero */
} Nest;

enum { SMALL_SIZE = 1000000000 }; /* as in runtime/kernels.c */

/* `soacs`: one counter. A hist has histograms, and a screma is any other nest. */
extern const OpInfo op_screma, op_hist;

/* `kernels`: any number of counters, and folds over numbers alone. */
extern const OpInfo op_segmap, op_segred, op_segscan, op_seghist;

/* `kernels`: a map that gives each point a block of threads, which share the work of the outermost
 * nests in its body. Those have one counter, or are maps. */
extern const OpInfo op_segblock;

/* `kernels`: likewise with a team of threads, which hold its arrays in registers (team.h). */
extern const OpInfo op_segteam;

/* `in-kernel`: a nest within a kernel. One thread runs it in order, unless a block shares it. */
extern const OpInfo op_serial;

/* `in-kernel`: a map over a block's threads and their registers (tile.h). */
extern const OpInfo op_tile;

extern const Lore lore_soacs, lore_kernels, lore_in_kernel;

/* The payload of any of the nest Ops, and otherwise null. */
const Nest *exp_nest(const Exp *exp);

/* As a test for stm_contains. */
bool stm_is_nest(const Stm *stm, void *unused);

/* Whether it is a nest of the `kernels` lore. */
bool stm_is_kernel(const Stm *stm);

/* Whether it is a kernel in which several threads share each point. */
bool stm_shares_points(const Stm *stm);

/* The nest as the `soacs` Op, or the kernel, that suits its parts. */
Exp exp_soac(Nest nest);
Exp exp_kernel(Nest nest);

/* The nest as an Op of the same lore as `model`, which is a nest too. */
Exp exp_like_nest(const Exp *model, Nest nest);

/* The statement with another payload for its Op. */
const Stm *stm_with_nest(const Stm *stm, Nest nest);

Folds copy_folds(Copier *copier, Folds folds);

/* The limits of some counters. */
Operands space_shape(Vars space);

bool nest_is_histogram(const Nest *nest);

/* Has neither folds nor `after`. */
bool nest_is_map(const Nest *nest);

/* Holds no loop, nest or call. */
bool nest_is_light(const Nest *nest);

/* The neutral elements of all folds. */
Operands nest_neutral(const Nest *nest);

/* How many of the body's results feed the folds. */
int nest_fed_count(const Nest *nest);

/* The accumulators' successors, and the mapped values: results of `after` if there is one, and
 * otherwise of the body. */
Operands nest_successors(const Nest *nest);
Operands nest_mapped(const Nest *nest);

/* Whether any of those is an array that this statement makes. */
bool nest_gives_rows(const Nest *nest, const Stm *inner);

/* Where each group begins among a nest's results. */
typedef struct {
    int folded, accumulators, mapped;
} NestLayout;

NestLayout nest_layout(const Nest *nest);

/* If the statement is a branch whose first arm launches a segblock, that kernel; otherwise null. */
const Stm *branch_block_version(const Stm *stm);

/* Whether the operator is one scalar operation on its two parameters, and which. */
bool lambda_is_scalar_op(Lambda lambda, ScalarOp *op);
Lambda lambda_of_scalar_op(ScalarOp op, Prim prim);

/* Likewise for one component of an operator over tuples, whatever the others do. */
bool operator_component_is(Lambda lambda, int component, ScalarOp *op);

/* Whether it is sure to make no difference how often the neutral elements are folded in. Programs
 * are apt to start a sum at 1. */
bool fold_may_restart(Fold fold);

/* For each of the fold's values, one that changes nothing. That is its neutral element unless the
 * operator has a known identity. */
Operands fold_identities(Fold fold);

/* Whether its folds are histograms or plain arithmetic, which lanes pad with identities anyway. Any
 * other runs in order, where a program gets away with a start that is not neutral. */
bool nest_may_be_padded(const Nest *nest);

/* Whether the order in which such values are combined can show in the result. */
bool operands_have_float(Operands values);

/* Whether it adds that component, and does one operation for each of the others. */
bool operator_adds(Lambda lambda, int component);

/* Applies a fold's operator to its running values and to those that a point feeds it. If those are
 * all summands, it does so by `mad`. */
Operands emit_feeding(Copier *copier, Lambda op, Operands running, Operands fed);

/* Whether the operator only computes, with no branch, loop or array. */
bool operator_is_straight(Lambda lambda);
