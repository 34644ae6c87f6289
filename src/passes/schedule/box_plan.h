/* The sizes of a GPU's time tiles (time_boxes.c), and what their threads share. A box is one plane,
 * which a block's threads hold in their slots; or with three dimensions a run of planes. */
#pragma once

#include "passes/schedule/stencil.h"

enum { BOX_COLUMNS = 64 }; /* of a plane with rows */

/* A plane that is read at a distance. It is stored for the first stage that does so. */
typedef struct {
    const Stage *stage;
    FieldRef ref;
    int shift;     /* from that stage's own plane */
    Operand array; /* as it was last stored */
} SharedPlane;

typedef struct {
    Stencil stencil;
    int swept; /* how many axes are: 1 or 0 */
    int depth; /* steps in a trip */
    int slots;
    int sides[MOST_AXES], halos[MOST_AXES]; /* a side includes a halo at either end */
    VEC(SharedPlane) shared;
} BoxPlan;

/* Gives null, or else why the loop gets no boxes, in the user's terms. */
const char *plan_boxes(const Stm *loop, BoxPlan *plan);

/* The planes that a read may meet, counted from the point's own. */
typedef struct {
    int first, last;
} Shifts;

Shifts box_shifts(const BoxPlan *plan, const Offsets *offsets);

/* Whether it stays at the point's place in those planes, so that the thread has the element. */
bool box_reads_own_place(const BoxPlan *plan, const Offsets *offsets);

/* Null if no stage reads it at a distance. */
SharedPlane *box_shared_plane(const BoxPlan *plan, const Stage *stage, FieldRef ref, int shift);

int box_shared_bytes(const BoxPlan *plan);
