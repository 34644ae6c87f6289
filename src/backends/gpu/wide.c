/* Wide accesses. A thread's neighbouring points mostly touch neighbouring elements, and then one
 * instruction serves several. The code asks whether they do, and so is right whatever the indices
 * are. The device's compiler can mostly tell the answer.
 *
 *     for (m < 4)                    for (m < 4) at[m] = f(m);
 *         x[m] = a[f(m)];     =>     if (at[0] % 4 == 0 && at[m] == at[0] + m) x[0:4] = a[at[0]:];
 *                                    else for (m < 4) x[m] = a[at[m]]; */
#include "backends/gpu/gpu.h"

Burst *burst_open(Imp *imp, ArrayView own, int count)
{
    Burst *burst = NEW(Burst, own, count);
    Term member = term_counter("member");
    burst->positions = imp_array(imp, "positions", PRIM_I64, term_size(count), (Terms){0});
    burst->is_made = imp_array(imp, "is_made", PRIM_I8, term_size(count), (Terms){0});
    IMP_UNROLLED (imp, member, count) {
        imp_assign(imp, term_element(PRIM_I64, burst->positions, member), term_size(0));
        imp_assign(imp, term_element(PRIM_I8, burst->is_made, member), term_size(0));
    }
    return burst;
}

void burst_add(Lowering *l, Burst *burst, Term member, ArrayView place)
{
    burst->region = place.region.value;
    imp_assign(&l->imp, term_element(PRIM_I64, burst->positions, member), view_position(place));
    imp_assign(&l->imp, term_element(PRIM_I8, burst->is_made, member), term_size(1));
}

/* Any other region may begin anywhere, as a thread's share of a block does. */
static Term region_is_aligned(Term region)
{
    return region->type.kind == IMP_BLOCK ? INTRINSIC(BLOCKS_ALIGNED)
                                          : term_truth(region->type.space == SPACE_SHARED);
}

Term place_is_aligned(Term region, Term position, int count)
{
    Term excess = term_infix(IMP_SIZE, position, "&", term_size(count - 1));
    return term_and(region_is_aligned(region), term_equal(excess, term_size(0)));
}

void move_wide(Lowering *l, Intrinsic move, ArrayView own, ArrayView place, int count)
{
    Prim prim = prim_stored(own.prim);
    imp_do(&l->imp, term_intrinsic(
                        move, (ImpType){0},
                        LIST(Terms, term_word(SPACE_NAMES[place.region.value->type.space]),
                             term_word(c_type_name(prim)), term_size(count),
                             term_size(count * prim_bytes(prim)), term_reference(view_element(own)),
                             term_reference(view_element(place)))));
}

/* How many elements one instruction moves. */
static int burst_width(const Burst *burst)
{
    int most = current_target.access_bytes / prim_bytes(burst->own.prim);
    return burst->count < most ? burst->count : most;
}

static Term burst_has(const Burst *burst, Term member)
{
    return term_from_stored(PRIM_BOOL, term_element(PRIM_I8, burst->is_made, member));
}

static ArrayView burst_place(const Burst *burst, Term member)
{
    return view_dense(burst->own.prim, (Storage){burst->region},
                      term_element(PRIM_I64, burst->positions, member), (Terms){0});
}

static ArrayView burst_own(const Burst *burst, Term member)
{
    return view_at(burst->own, LIST(Terms, member));
}

static Term try_wide(Lowering *l, const Burst *burst, Intrinsic move)
{
    int width = burst_width(burst);
    if (width == 1 || term_is(region_is_aligned(burst->region), false))
        return term_truth(false);
    Term first = burst_place(burst, term_size(0)).offset, member = term_counter("member");
    Term is_wide = imp_let(&l->imp, "is_wide", place_is_aligned(burst->region, first, width));
    IMP_UNROLLED (&l->imp, member, burst->count) {
        Term follows = term_equal(term_sub(burst_place(burst, member).offset, first), member);
        follows = term_and(follows, burst_has(burst, member));
        imp_assign(&l->imp, is_wide, term_and(is_wide, follows));
    }
    IMP_IF (&l->imp, is_wide)
        for (int i = 0; i < burst->count; i += width)
            move_wide(l, move, burst_own(burst, term_size(i)), burst_place(burst, term_size(i)),
                      width);
    return is_wide;
}

/* The wide ones come first, so that the device's compiler finds in them a stencil's other loads. */
static void bursts_close(Lowering *l, Bursts bursts, Intrinsic move)
{
    Terms are_wide = {0};
    EACH (burst, bursts)
        PUSH(are_wide, try_wide(l, burst, move));
    EACH_INDEX (i, bursts) {
        Term member = term_counter("member");
        Term own = view_element(burst_own(bursts.at[i], member));
        Term place = view_element(burst_place(bursts.at[i], member));
        IMP_IF (&l->imp, term_not(are_wide.at[i]))
            IMP_UNROLLED (&l->imp, member, bursts.at[i]->count)
                IMP_IF (&l->imp, burst_has(bursts.at[i], member))
                    imp_assign(&l->imp, move == INTRINSIC_LOAD_WIDE ? own : place,
                               move == INTRINSIC_LOAD_WIDE ? place : own);
    }
}

void bursts_load(Lowering *l, Bursts bursts)
{
    bursts_close(l, bursts, INTRINSIC_LOAD_WIDE);
}

void bursts_store(Lowering *l, Bursts bursts)
{
    bursts_close(l, bursts, INTRINSIC_STORE_WIDE);
}
