#include "passes/schedule/box_plan.h"

#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/target.h"
#include "passes/schedule/time_tile.h"

enum {
    STRIP = 64,      /* the planes that one sweep finishes */
    MOST_WORDS = 64, /* of a thread's registers, for planes */
    SIDE_IN_HALOS = 8,
    MOST_STMS = 160,
};

/* ---- Which planes are read ---- */

static bool is_constant(const Sum *offset)
{
    return offset && offset->terms.count == 0;
}

Shifts box_shifts(const BoxPlan *p, const Offsets *offsets)
{
    if (p->swept && !is_constant(offsets->along[0]))
        return (Shifts){-offsets->radius[0], offsets->radius[0]};
    int shift = p->swept ? (int)offsets->along[0]->constant : 0;
    return (Shifts){shift, shift};
}

bool box_reads_own_place(const BoxPlan *p, const Offsets *offsets)
{
    for (int i = p->swept; i < p->stencil.extents.count; i++)
        if (offsets->radius[i] > 0)
            return false;
    return true;
}

SharedPlane *box_shared_plane(const BoxPlan *p, const Stage *stage, FieldRef ref, int shift)
{
    EACH_SLOT (plane, p->shared)
        if (plane->ref.field == ref.field && plane->ref.age == ref.age &&
            plane->shift - shift == p->swept * (plane->stage->reach[0] - stage->reach[0]))
            return plane;
    return NULL;
}

static void list_shared(BoxPlan *p, const Stage *stage)
{
    EACH (load, body_loads(stage->nest->body)) {
        const Offsets *offsets = id_map_get(&p->stencil.offsets, load->pattern.at[0]->id);
        if (!offsets || box_reads_own_place(p, offsets))
            continue;
        FieldRef ref = *stencil_ref(&p->stencil, load->exp.index.array);
        Shifts shifts = box_shifts(p, offsets);
        for (int shift = shifts.first; shift <= shifts.last; shift++)
            if (!box_shared_plane(p, stage, ref, shift))
                PUSH(p->shared, (SharedPlane){stage, ref, shift});
    }
}

/* ---- Sizes ---- */

int box_shared_bytes(const BoxPlan *p)
{
    enum { FOR_THE_BLOCK = 16 };
    int bytes = FOR_THE_BLOCK;
    EACH (plane, p->shared)
        bytes += p->slots * current_target.block_threads *
                 prim_bytes(p->stencil.fields.at[plane.ref.field].element.prim);
    return bytes;
}

static int held_words(const BoxPlan *p)
{
    int words = 0;
    EACH (field, p->stencil.fields) {
        int planes = p->swept ? (field.window - 1) * p->depth + 2 * field.oldest : field.oldest + 1;
        words += p->slots * planes * (prim_bytes(field.element.prim) > 4 ? 2 : 1);
    }
    return words;
}

/* Sets the sides for the depth and the slots. */
static bool box_suits(BoxPlan *p)
{
    int rank = p->stencil.extents.count, points = p->slots * current_target.block_threads;
    bool suits = box_shared_bytes(p) <= current_target.shared_bytes && held_words(p) <= MOST_WORDS;
    EACH_INDEX (i, p->stencil.extents) {
        p->halos[i] = p->depth * LAST(p->stencil.stages).reach[i];
        p->sides[i] = rank == 1       ? points
                      : i < p->swept  ? STRIP + 2 * p->halos[i]
                      : i == rank - 1 ? BOX_COLUMNS
                                      : points / BOX_COLUMNS;
        suits = suits && SIDE_IN_HALOS * p->halos[i] <= p->sides[i];
    }
    return suits;
}

/* Beyond these depths, shared memory and the halos take longer than the trips would. With more
 * slots, their addresses no longer fit the registers. */
static bool choose_box(BoxPlan *p)
{
    static const int DEEPEST[] = {[1] = 8, [2] = 4, [3] = 3};
    static const int MOST_SLOTS[] = {[1] = 16, [2] = 16, [3] = 6};
    int rank = p->stencil.extents.count;
    for (p->depth = DEEPEST[rank]; p->depth >= 2; p->depth--)
        for (p->slots = MOST_SLOTS[rank]; p->slots > 0; p->slots--)
            if (box_suits(p))
                return true;
    return false;
}

/* ---- The plan ---- */

static bool uses_f64(const Stm *stm, void *unused)
{
    (void)unused;
    EACH (var, CONCAT(stm->pattern, stm_free_vars(stm)))
        if (var->type.prim == PRIM_F64)
            return true;
    return false;
}

/* Each block repeats the host's part of a step. */
static bool brings_f64(const Stencil *s)
{
    EACH (stage, s->stages)
        if (body_contains(stage.nest->body, uses_f64, NULL))
            return false;
    return body_contains(&(Body){s->uniform}, uses_f64, NULL);
}

const char *plan_boxes(const Stm *loop, BoxPlan *p)
{
    Stencil *s = &p->stencil;
    int rank = loop_rank(&loop->exp.loop);
    const char *refusal = stencil_find(loop, rank, s) ?: stencil_unfit(s, MOST_STMS);
    if (refusal)
        return refusal;
    if (brings_f64(s))
        return "only the host's part of a step uses f64, which a device may lack";
    p->swept = rank == MOST_AXES;
    EACH_SLOT (stage, s->stages) {
        if (!body_is_plain(stage->nest->body))
            return "its points have loops or arrays of their own";
        if (stage->nest->space.count < rank)
            return "each row runs in one thread";
        list_shared(p, stage);
    }
    return choose_box(p) ? NULL : "a box that fits a block would be mostly halo";
}
