/* Iterated stencils: counted loops in which every array is computed, point by point, from elements
 * a bounded distance away in the arrays before it.
 *
 *     loop (before, now) for t < steps              one field, at ages 2 and 1
 *         let next = map for (i < n)                one stage, which reaches 1 along both axes
 *             map for (j < m) ... now[max(i - 1, 0), (j + 1) % m] ... before[i, j] ...
 *         yield (now, next)
 *
 * The axes are the first few dimensions. What lies beyond them is an element, which may be
 * read in any way. All distances are proved. */
#pragma once

#include "ir/nest.h"
#include "ir/query.h"
#include "ir/tables/sum.h"

enum { MOST_AXES = 3 };

/* Distances hold where no extent is 0, or as large as this. */
static const int64_t STENCIL_EXTENT_LIMIT = (int64_t)1 << 48;

/* An array that each step makes anew. */
typedef struct {
    Type element;
    int stage;
    int oldest; /* the greatest age at which the loop carries it, or 0 */
    int window; /* how many of its rows along the first axis are needed at a time */
} Field;

/* What an array variable holds: a field as it was `age` steps ago, or else its current row. */
typedef struct {
    int field, age;
    int fixed; /* the number of axes that such a row lacks */
} FieldRef;

/* Maps within maps, with a counter for each axis, which make some neighbouring fields. */
typedef struct {
    Vars counters;
    Stms stms[MOST_AXES]; /* within each counter, but for the next map */
    const Nest *nest;     /* the innermost */
    Location location;
    Operands certificates;
    int first_field;
    int reach[MOST_AXES]; /* the sum of its radius and those of the stages before it */
} Stage;

typedef struct {
    const Loop *loop;
    Operands extents; /* of the axes */
    bool wraps[MOST_AXES];
    Stms uniform; /* the statements of a step that are the same for all points */
    VEC(Stage) stages;
    VEC(Field) fields;
    IdMap refs;    /* from a variable to its FieldRef */
    IdMap offsets; /* from what a read binds to its Offsets */
} Stencil;

/* Along each axis, null or what to add to the counter to get the subscript, modulo the extent. */
typedef struct {
    const Sum *along[MOST_AXES];
    int radius[MOST_AXES];
} Offsets;

/* As a test for stm_contains: a quick one, by which most programs are spared the proofs. */
bool looks_like_stencil(const Stm *stm, void *unused);

/* The most dimensions that any of its arrays has. */
int loop_rank(const Loop *loop);

/* Gives null, or else why the loop is no stencil over that many axes, in the user's terms. The
 * statement must carry `ranges`. */
const char *stencil_find(const Stm *loop, int axes, Stencil *stencil);

/* Null if the operand is no field. */
const FieldRef *stencil_ref(const Stencil *stencil, Operand operand);
