/* Combining into places that other threads may be combining into: with the device's own atomic
 * operation if there is one, else by compare-and-swap if there is one number, else under a lock. An
 * operator over tuples is first split, if each component goes its own way:
 *
 *     \(n, m) (k, l) -> (n + k, max m l)    =>    atomic_add(&ns[bin], k); atomic_max(&ms[bin], l)
 */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"

static Space space_of(ArrayView place)
{
    return place.region.value->type.space;
}

static Term atomic_call(Lowering *l, Intrinsic atomic, Prim prim, ArrayView place, Terms arguments)
{
    l->generator->device->needs_wide_atomics |= prim_bytes(prim) == 8;
    return term_intrinsic(atomic, imp_number(prim),
                          CONCAT(LIST(Terms, term_reference(view_element(place))), arguments));
}

/* INTRINSIC_NONE if a device has none. */
static Intrinsic native_atomic(Lambda op, Prim prim)
{
    static const Intrinsic ATOMICS[] = {
        [SCALAR_ADD] = INTRINSIC_ATOMIC_ADD,   [SCALAR_MIN] = INTRINSIC_ATOMIC_MIN,
        [SCALAR_MAX] = INTRINSIC_ATOMIC_MAX,   [SCALAR_UMIN] = INTRINSIC_ATOMIC_UMIN,
        [SCALAR_UMAX] = INTRINSIC_ATOMIC_UMAX, [SCALAR_AND] = INTRINSIC_ATOMIC_AND,
        [SCALAR_OR] = INTRINSIC_ATOMIC_OR,     [SCALAR_XOR] = INTRINSIC_ATOMIC_XOR};
    ScalarOp scalar;
    bool is_listed = lambda_is_scalar_op(op, &scalar) && (int)scalar < COUNT_OF(ATOMICS);
    return is_listed && prim_bytes(prim) >= 4 ? ATOMICS[scalar] : INTRINSIC_NONE;
}

/* The first swap changes nothing: it is the atomic way to read. */
static void combine_by_swapping(Lowering *l, Combination c)
{
    ArrayView place = c.places.at[0];
    Prim word = prim_of_bits(place.prim);
    Term zero = term_constant(scalar_of_integer(word, 0));
    Term held = imp_let(&l->imp, "held",
                        atomic_call(l, INTRINSIC_SWAP, word, place, LIST(Terms, zero, zero)));
    IMP_FOREVER (&l->imp) {
        Term guess = imp_let(&l->imp, "guess", held);
        Term old = imp_let(&l->imp, "old", term_convert(CONVERT_BITS, place.prim, guess));
        Term next = lower_operator(l, c.op, LIST(Terms, old), c.values).at[0];
        next = imp_let(&l->imp, "next", term_convert(CONVERT_BITS, word, next));
        imp_break_if(&l->imp, term_equal(next, guess));
        imp_assign(&l->imp, held,
                   atomic_call(l, INTRINSIC_SWAP, word, place, LIST(Terms, guess, next)));
        imp_break_if(&l->imp, term_equal(held, guess));
    }
}

static Term lock_for(Lowering *l, ArrayView place)
{
    Term key = view_position(place);
    if (space_of(place) == SPACE_SHARED)
        key = term_add(key, term_sub(THREAD, THREAD_IN_BLOCK));
    l->kernel->routine.exclusive = false;
    return kernel_signal(l, SIGNAL_LOCK, key);
}

static bool is_locked(const Lowering *l, ArrayView place)
{
    EACH (held, l->kernel->locked)
        if (held.region.value == place.region.value && space_of(place) != SPACE_PRIVATE)
            return true;
    return false;
}

static Term locked_load(Lowering *l, ArrayView place)
{
    if (!is_locked(l, place))
        return direct_load(l, place);
    return term_from_bits(place.prim, INTRINSIC(PEEK, term_reference(view_element(place)),
                                                term_size(prim_bytes(place.prim))));
}

static void locked_store(Lowering *l, ArrayView place, Term value)
{
    if (is_locked(l, place))
        imp_do(&l->imp, INTRINSIC(POKE, term_reference(view_element(place)),
                                  term_size(prim_bytes(place.prim)), term_to_bits(value)));
    else
        direct_store(l, place, value);
}

/* Where a fence reaches the whole device, plain accesses are good enough. */
static void combine_locked(Lowering *l, Combination c)
{
    const Machine *outer = l->machine;
    Machine locked = *outer;
    locked.load = locked_load;
    locked.store = locked_store;
    l->machine = target_can(CAN_FENCE_DEVICE) ? outer : &locked;
    l->kernel->locked = c.places;
    GUARDED (l)
        lower_combination(l, c);
    l->machine = outer;
}

/* Threads in lock step leave a loop together, so the lock must be released inside it. If the loop
 * ended on `found`, a compiler would move the work out, and leave the holder waiting for the
 * threads that wait for it. So every thread tries to unlock, and ends on what the memory answers.
 */
static void combine_under_lock(Lowering *l, Combination c, ArrayView first)
{
    Term lock = lock_for(l, first), fence = INTRINSIC(FENCE);
    IMP_FOREVER (&l->imp) {
        Term found = imp_let(&l->imp, "found", INTRINSIC(TRY_LOCK, lock));
        IMP_IF (&l->imp, term_equal(found, term_constant(scalar_of_integer(PRIM_I32, 0)))) {
            imp_do(&l->imp, fence);
            combine_locked(l, c);
            imp_do(&l->imp, fence);
        }
        imp_break_if(&l->imp, INTRINSIC(TRY_UNLOCK, lock, found));
    }
}

static void combine_atomically(Lowering *l, Combination c, ArrayView first)
{
    Intrinsic native = native_atomic(c.op, first.prim);
    if (c.places.count > 1 || first.shape.count > 0)
        combine_under_lock(l, c, first);
    else if (native)
        imp_do(&l->imp, atomic_call(l, native, first.prim, first, c.values));
    else
        combine_by_swapping(l, c);
}

static bool is_contended(const KernelBuilder *k, ArrayView place)
{
    if (place.prim == PRIM_UNIT || space_of(place) == SPACE_PRIVATE)
        return false;
    EACH (region, k->own)
        if (region == place.region.value)
            return false;
    return true;
}

typedef VEC(Combination) Combinations;

/* One for each component, or none unless each needs only its own operands. A lock asks no wide
 * atomics of a device that may lack them. */
static Combinations split_components(Combination c)
{
    Combinations parts = {0};
    VarSet params = {0};
    var_set_add_all(&params, c.op.params);
    EACH_INDEX (i, c.places) {
        if (prim_bytes(c.places.at[i].prim) == 8 && !target_can(CAN_SWAP_64_BITS))
            return (Combinations){0};
        Vars own = LIST(Vars, c.op.params.at[i], c.op.params.at[c.places.count + i]);
        Body *body = NEW(Body, .results = SLICE(c.op.body->results, i, i + 1));
        body_slice(c.op.body, body_free_vars(body), &body->stms);
        EACH (var, body_free_vars(body))
            if (var_set_has(&params, var) && vars_find(own, var) < 0)
                return (Combinations){0};
        PUSH(parts,
             (Combination){{own, body}, SLICE(c.places, i, i + 1), SLICE(c.values, i, i + 1)});
    }
    return parts;
}

static void combine_whole(Lowering *l, Combination c)
{
    EACH (place, c.places) {
        if (!is_contended(l->kernel, place))
            continue;
        if (space_of(place) == SPACE_GLOBAL)
            return combine_atomically(l, c, place);
        IMP_IF (&l->imp, ON_CPU)
            lower_combination(l, c);
        IMP_ELSE (&l->imp)
            combine_atomically(l, c, place);
        return;
    }
    lower_combination(l, c);
}

void thread_combine(Lowering *l, Combination c)
{
    Combinations parts = operator_is_straight(c.op) ? split_components(c) : (Combinations){0};
    EACH (part, parts.count > 0 ? parts : LIST(Combinations, c))
        combine_whole(l, part);
}
