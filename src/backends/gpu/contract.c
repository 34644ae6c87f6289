/* Contractions: maps over (..., i, j) that repeat, for each k, a step on values that depend on i or
 * on j but not on both. A matrix product is one, and so are distances and shortest paths.
 *
 * A block takes a square of points and goes through k a slab at a time, with both sides' values in
 * shared memory. Each thread keeps a smaller square of running values in registers. While it works
 * on one slab, its share of the next is on its way. On a CPU one thread plays all of a block's. */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "support/remarks.h"

enum { SIDE_THREADS = 16, SLAB_ELEMENTS = 1024, PADDING = 4 };

typedef struct {
    Var *counter;
    Vars values;
    Stms stms;
    bool along_k; /* its loads are neighbours along k rather than along its counter */
    /* In the kernel: */
    Term corner;
    ArrayViews slab, fetched;
} ContractionSide;

typedef struct {
    const Stm *stm;
    InnerLoop inner_loop;
    ContractionSide sides[2];
    Stms joint;
    /* In the kernel: */
    int reach; /* the side of a thread's square */
    int depth; /* of a slab */
    Term length;
    ArrayViews running;
} TiledContraction;

/* ---- Recognising one ---- */

typedef enum { USES_I = 1, USES_J = 2, USES_BOTH = 3, IS_BOUND = 4 } Uses;

static unsigned uses_of(const IdMap *uses, Vars vars)
{
    unsigned all = 0;
    EACH (var, vars) {
        const unsigned *own = id_map_get(uses, var->id);
        all |= own ? *own : 0;
    }
    return all;
}

static void note_uses(IdMap *uses, Vars vars, unsigned own)
{
    EACH (var, vars)
        id_map_put(uses, var->id, NEW(unsigned, own | IS_BOUND));
}

/* Points beyond the edges are computed too, from whatever the slabs hold. */
static bool is_risky(const Stm *stm, void *unused)
{
    (void)unused;
    ExpKind kind = stm->exp.kind;
    return kind != EXP_APPLY && kind != EXP_CONVERT && kind != EXP_USE && kind != EXP_BRANCH;
}

static Vars step_inputs(const TiledContraction *c)
{
    InnerLoop r = c->inner_loop;
    Vars inputs = lambda_free_vars(
        (Lambda){CONCAT(r.params, LIST(Vars, r.counter)), &(Body){c->joint, r.body->results}});
    EACH (certificate, r.stm->certificates)
        PUSH(inputs, certificate.var);
    return inputs;
}

static bool operators_are_plain(const TiledContraction *c, const IdMap *uses)
{
    const Nest *nest = exp_nest(&c->inner_loop.stm->exp);
    EACH (fold, nest ? nest->folds : (Folds){0})
        if (uses_of(uses, lambda_free_vars(fold.op)) || body_contains(fold.op.body, is_risky, NULL))
            return false;
    return !uses_of(uses, body_free_vars(&(Body){.results = c->inner_loop.initial}));
}

static bool complete_side(ContractionSide *side, const Body *whole, Var *k)
{
    if (!body_slice(whole, side->values, &side->stms))
        return false;
    const Body *own = NEW(Body, side->stms);
    const Accesses *by_k = body_accesses(own, LIST(Vars, k)),
                   *by_counter = body_accesses(own, LIST(Vars, side->counter));
    bool streams = false;
    EACH (load, body_loads(own)) {
        streams = streams || (load_stride(by_k, load, k) != STRIDE_ZERO &&
                              load_stride(by_counter, load, side->counter) != STRIDE_ZERO);
        side->along_k = side->along_k || load_stride(by_k, load, k) == STRIDE_UNIT;
    }
    return streams;
}

static bool recognise(TiledContraction *c)
{
    Vars space = exp_nest(&c->stm->exp)->space;
    if (space.count < 2 || !find_inner_loop(c->stm, &c->inner_loop))
        return false;
    InnerLoop r = c->inner_loop;
    IdMap uses = {0};
    note_uses(&uses, space, 0);
    for (int i = 0; i < 2; i++) {
        c->sides[i].counter = space.at[space.count - 2 + i];
        note_uses(&uses, LIST(Vars, c->sides[i].counter), i == 0 ? USES_I : USES_J);
    }
    note_uses(&uses, r.params, USES_BOTH);
    const Body *whole = NEW(Body, CONCAT(r.before, r.body->stms));
    EACH_INDEX (i, whole->stms) {
        unsigned own = uses_of(&uses, stm_free_vars(whole->stms.at[i]));
        note_uses(&uses, whole->stms.at[i]->pattern, own);
        if (i >= r.before.count && (own & USES_BOTH) == USES_BOTH)
            PUSH(c->joint, whole->stms.at[i]);
    }
    EACH (input, step_inputs(c)) {
        unsigned own = uses_of(&uses, LIST(Vars, input));
        if ((own & USES_BOTH) == USES_BOTH || (own && input->type.shape.count > 0))
            return false;
        if (own)
            PUSH(c->sides[(own & USES_J) != 0].values, input);
    }
    return !body_contains(&(Body){c->joint}, is_risky, NULL) && operators_are_plain(c, &uses) &&
           complete_side(&c->sides[0], whole, r.counter) &&
           complete_side(&c->sides[1], whole, r.counter);
}

/* ---- The kernel ---- */

static Term roles(void)
{
    return term_select(ON_CPU, term_size(TILE_THREADS), term_size(1));
}

/* Opens a loop over the threads that this one plays, and gives the number of the role. */
static Term open_roles(Lowering *l)
{
    Term role = term_counter("role");
    imp_open(&l->imp, (ImpStm){STM_FOR, role, term_size(0), roles(), term_size(1)});
    return role;
}

static Term share_count(const TiledContraction *c)
{
    return term_mul(roles(), term_size(SIDE_THREADS * c->reach * c->depth / TILE_THREADS));
}

static Term slab_position(const TiledContraction *c, Term step, Term offset)
{
    return term_add(term_mul(step, term_size(SIDE_THREADS * c->reach + PADDING)), offset);
}

/* Opens a loop over this thread's share of a side's slab, and gives the number of the element. */
static Term open_share(Lowering *l, const TiledContraction *c, const ContractionSide *side,
                       Term *step, Term *offset)
{
    Term share = term_counter("share"),
         width = term_size(side->along_k ? c->depth : SIDE_THREADS * c->reach);
    Term count = share_count(c);
    imp_open(&l->imp, (ImpStm){STM_FOR, share, term_size(0), count, term_size(1),
                               .hint = HINT_UNROLLED_ON_GPU});
    Term element = term_select(ON_CPU, share,
                               term_add(THREAD_IN_BLOCK, term_mul(share, term_size(TILE_THREADS))));
    *(side->along_k ? step : offset) = imp_let(&l->imp, "along", term_mod(element, width));
    *(side->along_k ? offset : step) = imp_let(&l->imp, "across", term_div(element, width));
    return share;
}

static void fetch_slab(Lowering *l, const TiledContraction *c, const ContractionSide *side,
                       Term first)
{
    PHASE (l, term_truth(true)) {
        Term step, offset, share = open_share(l, c, side, &step, &offset);
        Term k = imp_let(&l->imp, "k", term_add(first, step));
        Term index = imp_let(&l->imp, "i", term_add(side->corner, offset));
        lower_bind_all(l, LIST(Vars, c->inner_loop.counter, side->counter), LIST(Terms, k, index));
        IMP_IF (&l->imp, term_and(term_less(k, c->length),
                                  term_less(index, lower_operand(l, side->counter->limit)))) {
            lower_stms(l, side->stms);
            views_store(l, side->fetched, share, lower_operands(l, operands_of(side->values)));
        }
    }
}

static void deposit_slab(Lowering *l, const TiledContraction *c, const ContractionSide *side)
{
    GUARDED (l) {
        Term step, offset, share = open_share(l, c, side, &step, &offset);
        views_store(l, side->slab, slab_position(c, step, offset),
                    views_load(l, side->fetched, share));
    }
}

/* Where a member of a thread's square lies along one side of the block's. On a GPU members come in
 * fours, so that a warp reads shared memory 16 bytes to a thread and without conflict. */
static Term square_offset(const TiledContraction *c, int side, Term role, Term member)
{
    Term thread = term_add(THREAD_IN_BLOCK, role), four = term_size(c->reach < 4 ? c->reach : 4);
    Term place = (side == 0 ? term_div : term_mod)(thread, term_size(SIDE_THREADS));
    Term group = term_add(term_mul(term_div(member, four), term_size(SIDE_THREADS)), place);
    return term_select(ON_CPU, term_add(term_mul(place, term_size(c->reach)), member),
                       term_add(term_mul(group, four), term_mod(member, four)));
}

/* Opens loops over a thread's square, and gives the place of a point's running values. */
static Term open_square(Lowering *l, const TiledContraction *c, Term role, Term offsets[2])
{
    Term slot = role;
    for (int side = 0; side < 2; side++) {
        Term member = term_counter("member");
        imp_open(&l->imp, (ImpStm){STM_FOR, member, term_size(0), term_size(c->reach), term_size(1),
                                   .hint = HINT_UNROLLED});
        offsets[side] = imp_let(&l->imp, "offset", square_offset(c, side, role, member));
        slot = term_add(term_mul(slot, term_size(c->reach)), member);
    }
    return slot;
}

static void work_on_slab(Lowering *l, const TiledContraction *c, Term first)
{
    Term count = term_select(term_less(first, term_size(0)), term_size(0),
                             term_min(term_size(c->depth), term_sub(c->length, first)));
    GUARDED (l) {
        Term role = open_roles(l), step = term_counter("step"), offsets[2];
        imp_open(&l->imp, (ImpStm){STM_FOR, step, term_size(0), count, term_size(1)});
        lower_bind(l, c->inner_loop.counter,
                   (Storage){imp_let(&l->imp, "k", term_add(first, step))});
        Term slot = open_square(l, c, role, offsets);
        for (int i = 0; i < 2; i++)
            lower_bind_all(l, c->sides[i].values,
                           views_load(l, c->sides[i].slab, slab_position(c, step, offsets[i])));
        Terms running = views_load(l, c->running, slot);
        inner_loop_step(l, c->inner_loop, c->joint, running);
        views_store(l, c->running, slot, running);
    }
}

static void finish_points(Lowering *l, const TiledContraction *c)
{
    Vars totals = c->inner_loop.stm->pattern;
    PHASE (l, term_truth(true)) {
        Term offsets[2], slot = open_square(l, c, open_roles(l), offsets);
        for (int i = 0; i < 2; i++) {
            const ContractionSide *side = &c->sides[i];
            Term index = imp_let(&l->imp, "i", term_add(side->corner, offsets[i]));
            lower_bind(l, side->counter, (Storage){index});
            imp_open(&l->imp, (ImpStm){STM_IF, .value = term_less(
                                                   index, lower_operand(l, side->counter->limit))});
        }
        lower_bind_all(l, totals, views_load(l, c->running, slot));
        lower_point(l, stm_with_body(c->stm, body_without(exp_nest(&c->stm->exp)->body, totals)),
                    (FoldState){0});
    }
}

static void fill_private(Lowering *l, ArrayViews views, Term count, Terms values)
{
    Term slot = term_counter("slot");
    IMP_WITHIN (&l->imp, loop, STM_FOR, slot, term_size(0), count, term_size(1),
                .hint = HINT_UNROLLED_ON_GPU)
        views_store(l, views, slot, values);
}

static void open_side(Lowering *l, const TiledContraction *c, ContractionSide *side, Term tile)
{
    Operands values = operands_of(side->values);
    Term count = share_count(c);
    Terms zeros = {0};
    EACH (value, values)
        PUSH(zeros, term_constant(scalar_of_integer(operand_prim(value), 0)));
    side->corner =
        imp_let(&l->imp, "corner", term_mul(tile, term_size((int64_t)SIDE_THREADS * c->reach)));
    side->slab = kernel_shared_like(l, values, slab_position(c, term_size(c->depth), term_size(0)));
    side->fetched = kernel_private_like(l, values, count);
    fill_private(l, side->fetched, count, zeros);
}

static void contract_square(Lowering *l, TiledContraction *c, Terms counts)
{
    Vars space = exp_nest(&c->stm->exp)->space;
    Terms tile = kernel_unflatten(l, BLOCK, counts);
    lower_bind_all(l, TAKE(space, space.count - 2), tile);
    for (int i = 0; i < 2; i++)
        open_side(l, c, &c->sides[i], tile.at[space.count - 2 + i]);
    Term count = term_mul(roles(), term_size((int64_t)c->reach * c->reach)),
         first = term_counter("first");
    c->running = kernel_private_like(l, c->inner_loop.initial, count);
    fill_private(l, c->running, count, lower_operands(l, c->inner_loop.initial));
    kernel_assume_small(l->kernel, c->length);
    l->kernel->routine.has_launch_bounds = true;

    IMP_FOR (&l->imp, first, term_size(-c->depth), c->length, term_size(c->depth)) {
        for (int i = 0; i < 2; i++)
            fetch_slab(l, c, &c->sides[i], term_add(first, term_size(c->depth)));
        work_on_slab(l, c, first);
        kernel_barrier(l);
        for (int i = 0; i < 2; i++)
            deposit_slab(l, c, &c->sides[i]);
        kernel_barrier(l);
    }
    finish_points(l, c);
}

/* ---- The host ---- */

static int staged_bytes(const TiledContraction *c)
{
    return operands_bytes(operands_of(CONCAT(c->sides[0].values, c->sides[1].values)));
}

static Terms square_counts(Lowering *l, Terms shape, int reach)
{
    Terms counts = CLONE(shape);
    EACH_SLOT (count, TAKE_LAST(counts, 2))
        *count = imp_name(&l->imp, "tiles",
                          term_div_up(*count, term_size((int64_t)SIDE_THREADS * reach)));
    return counts;
}

static void launch_squares(Lowering *l, TiledContraction c, Terms shape, int reach, Term block)
{
    c.reach = reach;
    c.depth = SLAB_ELEMENTS / (SIDE_THREADS * reach);
    Terms counts = square_counts(l, shape, reach);
    IN_KERNEL (l, "contract",
               (Launch){term_mul(term_bytes(1, counts), block), block, term_bytes(1, shape), c.stm})
        contract_square(l, &c, counts);
}

bool tile_contraction(Lowering *l, const Stm *stm)
{
    enum { LARGE = 8, SMALL = 4, SHORTEST_SIDE = 32, FEW_STMS = 40 };
    TiledContraction c = {stm};
    if (!recognise(&c) || operands_bytes(c.inner_loop.initial) > 16 || staged_bytes(&c) > 40)
        return false;
    bool may_be_large = operands_bytes(c.inner_loop.initial) <= 4 && staged_bytes(&c) <= 8 &&
                        body_size(exp_nest(&stm->exp)->body) <= FEW_STMS;
    int most = may_be_large ? LARGE : SMALL;
    remark(c.inner_loop.stm->location, "tiled",
           "a contraction: each thread keeps up to %d by %d results in registers", most, most);
    Terms shape = lower_operands(l, space_shape(exp_nest(&stm->exp)->space));
    c.length = lower_operand(l, c.inner_loop.counter->limit);
    Term block = PLAN(&l->imp, TILE,
                      term_size((int64_t)staged_bytes(&c) * (SLAB_ELEMENTS + SLAB_ELEMENTS / 8)));
    Term shortest = term_min(shape.at[shape.count - 2], LAST(shape));
    IMP_IF (&l->imp, term_and(term_less(term_size(0), block),
                              term_less(term_size(SHORTEST_SIDE - 1), shortest))) {
        if (may_be_large) {
            Term squares = term_bytes(1, square_counts(l, shape, LARGE));
            IMP_IF (&l->imp,
                    term_and(INTRINSIC(FILLS_DEVICE, squares),
                             term_less(term_size((int64_t)SIDE_THREADS * SMALL), shortest)))
                launch_squares(l, c, shape, LARGE, block);
            imp_open_else(&l->imp);
        }
        launch_squares(l, c, shape, SMALL, block);
    }
    return true;
}
