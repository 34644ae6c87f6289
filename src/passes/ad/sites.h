/* Gathering: sums in place of accumulations.
 *
 * Reverse mode turns `a[i]` inside a nest into an accumulation, which costs an atomic operation or
 * a private copy of the array. But where the indices are made of the nests' counters, it can be
 * told which points add to a given element. The accumulation is then taken out of the nest, and a
 * map over the array gathers those terms, with a sum for each counter that the indices leave out.
 * So the gradient of a matrix product is two matrix products, and that of a stencil is a stencil.
 * Where the indices are data, a histogram takes their place.
 *
 * The gathering map computes each term again, in its own order of counters. What the term needs
 * from outer levels of the nest, and is more than a few loads, the nest stores for it. */
#pragma once

#include "ir/tables/sum.h"
#include "passes/ad/ad.h"

/* Takes and gives a simplified program. */
const Program *program_gather_accumulations(const Program *program);

/* ---- What sites.c finds ---- */

typedef struct SavedValue SavedValue;
typedef VEC(SavedValue *) SavedValues;

/* A body on the way from the outermost nest to an accumulation: a nest's, a loop's, or an arm. */
typedef struct SiteLevel {
    struct SiteLevel *outer;
    const Stm *stm; /* whose body it is */
    const Body *body;
    Vars counters;      /* of the nests and loops down to here */
    int depth;          /* how many of them may be long */
    SavedValues stores; /* that leave through here */
} SiteLevel;

typedef VEC(SiteLevel *) SiteLevels;

/* A value that the nest gives as an array over its level's counters, but for the last `summed`. */
struct SavedValue {
    Operand value;
    SiteLevel *level;
    int summed;
    Operand held; /* while the nest is rebuilt: the value so far, and in the end the array */
};

/* sign * counter + partner_sign * partner + shift, where the partner may be null. */
typedef struct {
    Var *counter, *partner;
    int sign, partner_sign;
    Sum shift;
} AffineIndex;

typedef VEC(AffineIndex) AffineIndices;

typedef enum {
    AXIS_FIXED,   /* the same at every point */
    AXIS_AFFINE,  /* at each point one of the forms, which have one counter */
    AXIS_CLAMPED, /* counter + constant, held within the extent that the counter runs over */
    AXIS_WRAPPED, /* counter + shift, modulo that extent */
} IndexPatternKind;

/* How one index depends on the point. No two axes have a counter in common. */
typedef struct {
    IndexPatternKind kind;
    AffineIndices forms;
} IndexPattern;

typedef VEC(IndexPattern) IndexPatterns;

/* Accumulations in one body, at the same indices of accumulators of one shape. */
typedef struct {
    SiteLevel *level;
    Stms stms;
    Vars roots; /* for each, the nest's accumulator that it adds to */
    Operands indices, values, certificates;
    IndexPatterns axes; /* none if the indices are data */
    Vars summed;        /* the counters that no axis has */

    /* The terms are either stored, already summed and followed by any indices that are data, */
    SavedValues totals;
    /* or computed again by the statements that bind these variables, from these stores. */
    VarSet slice;
    SavedValues loads;
    bool factored; /* the one store is summed first, and then gives a single term */
    VarSet pulled; /* elements of maps among those variables: the map's body gives each */
    VarSet sinks;  /* accumulators that those statements write to besides */
} AccumulationSite;

typedef VEC(AccumulationSite *) AccumulationSites;

typedef struct {
    AccumulationSites sites;
    IdMap levels;     /* from the first result of a nest or branch, to its SiteLevels */
    IdMap stores;     /* from a variable to its SavedValue, unless that holds totals */
    VarSet remaining; /* the accumulators that some accumulation still adds to */
} SiteSurvey;

/* How many of each are around a statement. */
typedef struct {
    int nests, loops;
} Surroundings;

/* The accumulations into some of a nest's accumulators that are better gathered. Those that are
 * `blank` hold only zeros so far. Histograms are of use only if the nest is in no other. */
SiteSurvey nest_survey(const Stm *stm, const VarSet *chosen, const VarSet *blank,
                       Surroundings around);

/* Whether an index is known only as one of several forms, and so must be compared. */
bool site_checks_indices(const AccumulationSite *site);

/* All that decides whether a point adds to a given element, and whether it is safe to. */
Operands site_conditions(const AccumulationSite *site);

/* From the outermost down to this one. */
SiteLevels level_path(SiteLevel *level);

/* ---- linear.c ---- */

/* Whether the terms are linear in the variable, and nothing else of the site depends on the
 * counters that are summed. */
bool site_is_linear_in(const AccumulationSite *site, Var *var, const SiteLevel *home);

/* ---- gather.c ---- */

/* Adds the terms of the sites to each root's array, once the nest has given its stores. An array
 * that is `blank` is not read. */
void emit_gathered(Builder *builder, AccumulationSites sites, Vars roots, Operands arrays,
                   const VarSet *blank);
