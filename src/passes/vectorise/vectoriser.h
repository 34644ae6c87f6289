/* The vectoriser's policy: which nests get lanes, how many, and in which ways they run. */
#pragma once

#include "passes/vectorise/vectorise.h"

/* What the cost model takes a size to be that it does not know. */
enum { FEW_TRIPS = 4, MANY_TRIPS = 512 };

/* A speed-up that the data are unlikely to undo. */
static const double SAFE_GAIN = 2.5;

typedef struct {
    Copier copier;
    StringMap *verdicts; /* by source position: why a nest has no step */
    bool may_race;       /* not while versions are compared, as the model cannot judge a race */
    bool is_in_kernel;
} Vectoriser;

/* ---- survey.c ---- */

typedef struct {
    Divergence divergence;
    int narrowest, widest; /* bytes, among the data that differ from point to point */
    int size, depth;
    bool is_costly; /* some operation on floats is */
    bool loops_over_roots;
    bool is_elementary, shares_work; /* it has such a function; one is the same at all points */
    Operands widths;                 /* of the innermost nests inside */
} NestSurvey;

NestSurvey survey_nest(const Nest *nest);

/* The nest with as many lanes as suit it. */
Version version_widened(const Lore *lore, const Stm *stm, const NestSurvey *survey);

/* ---- versions.c ---- */

/* A nest with lanes across it, and without. Both have had the pass applied to what is inside. */
typedef struct {
    const Stm *stm;
    NestSurvey survey;
    Version wide; /* has a refusal unless it may gain */
    Nest plain;
} Versions;

/* Another copier that applies the pass, to what is inside a kernel. */
Copier *vectoriser_inside(const Vectoriser *v, bool may_race);

/* The nest with the pass applied to what is inside it. */
Nest nest_improved(const Vectoriser *v, const Stm *stm, Nest nest, bool may_race);

Versions nest_versions(const Vectoriser *v, const Stm *stm);
bool versions_gain(const Versions *versions, int trips, double speed_up);

/* Whether the wide one has a loop that its lanes leave at different times. */
bool versions_part_ways(const Versions *versions);

/* Statements that run the wide one where it suits. */
const Body *body_of_versions(const Lore *lore, const Versions *versions);

/* ---- doubts.c ---- */

/* Where the gain depends on the data: gives statements that stand for the nest; or else gives null,
 * having perhaps put a race in the wide version, or refused it. */
const Body *versions_raced(const Vectoriser *v, Versions *versions);
