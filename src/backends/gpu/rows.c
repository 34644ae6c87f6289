/* A `segteam` (ir/team.h): maps whose rows lie in the registers of a team of threads. In each round
 * the team takes a stretch of the row, and each thread one group of it:
 *
 *     element = (round * team + lane) * size + member
 *     slot = round * size + member
 *
 * All of a team run the scalar code between the nests, and get the same totals from each fold. A
 * team that has no point repeats the last one, and stores nothing. */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "ir/team.h"

/* The machine that is one of those threads. */
typedef struct {
    Machine machine;
    int rounds, size;
    Term width, own_width; /* the second is 0 if it has no point */
    ThreadPosition position;
    Term has_point;
    Terms rows; /* the regions that are registers */
    Term slot;  /* of the element at hand */
    /* While it divides by multiplying: */
    IdMap divisors; /* from a variable to its Divisor */
    Term is_sure;   /* of every quotient in the group so far; null in its second run */
} TeamMember;

static Term slot_count(const TeamMember *m)
{
    return term_size((int64_t)m->rounds * m->size);
}

/* To explicit memory, which knows nothing of slots, a team's rows are shared. */
static bool is_row(Operand array)
{
    return operand_type(operand_lmad(array)->region).space == SPACE_SHARED;
}

static bool reads_row(const Stm *stm, void *unused)
{
    (void)unused;
    return stm_is_load(stm) && is_row(stm->exp.index.array);
}

static Term member_load(Lowering *l, ArrayView place)
{
    const TeamMember *m = (const TeamMember *)l->machine;
    EACH (row, m->rows)
        if (row == place.region.value)
            place.offset = m->slot;
    return direct_load(l, place);
}

/* ---- Dividing a row by one number ----
 *
 * A group is first run with quick quotients (runtime/device/quick.h), and again with plain ones if
 * any was in doubt. So the nest must only compute, from what the thread holds or has fetched. */

typedef struct {
    Term reciprocal, least;
} Divisor;

static bool may_run_again(const Stm *rest)
{
    enum { MOST_STMS = 32 };
    const Nest *nest = exp_nest(&rest->exp);
    EACH (stm, nest->body->stms)
        if (stm->exp.kind != EXP_APPLY && stm->exp.kind != EXP_CONVERT && !reads_row(stm, NULL))
            return false;
    return nest_is_map(nest) && nest->body->stms.count <= MOST_STMS;
}

/* The variable by which the statement divides an f32, or null. */
static Var *stm_divisor(const Stm *stm)
{
    const Apply *apply = stm->exp.kind == EXP_APPLY ? &stm->exp.apply : NULL;
    bool divides = apply && apply->op == SCALAR_DIV && stm->pattern.at[0]->type.prim == PRIM_F32;
    return divides ? apply->arguments.at[1].var : NULL;
}

static IdMap prepare_divisors(Lowering *l, const Stm *nest)
{
    IdMap divisors = {0};
    Vars invariant = stm_free_vars(nest);
    Term one = term_convert(CONVERT_SIGNED, PRIM_F32, term_size(1));
    EACH (stm, exp_nest(&nest->exp)->body->stms) {
        Var *divisor = stm_divisor(stm);
        if (!divisor || vars_find(invariant, divisor) < 0)
            continue;
        Terms fraction = LIST(Terms, one, lower_operand(l, operand_of(divisor)));
        Term reciprocal = imp_let(&l->imp, "reciprocal", term_apply(SCALAR_DIV, fraction));
        Term least = imp_let(&l->imp, "least", INTRINSIC(LEAST_QUOTIENT, reciprocal));
        id_map_put(&divisors, divisor->id, NEW(Divisor, reciprocal, least));
    }
    return divisors;
}

static Term member_apply(Lowering *l, const Stm *stm)
{
    const TeamMember *m = (const TeamMember *)l->machine;
    const Divisor *d = stm_divisor(stm) ? id_map_get(&m->divisors, stm_divisor(stm)->id) : NULL;
    if (!d)
        return thread_apply(l, stm);
    Terms x = lower_operands(l, stm->exp.apply.arguments);
    if (!m->is_sure)
        return INTRINSIC(RARE_QUOTIENT, x.at[0], x.at[1]);
    Term quotient =
        imp_let(&l->imp, "quotient", INTRINSIC(QUICK_QUOTIENT, x.at[0], x.at[1], d->reciprocal));
    imp_assign(&l->imp, m->is_sure, term_and(m->is_sure, INTRINSIC(IS_SURE, quotient, d->least)));
    return quotient;
}

/* ---- Combining a team's values ---- */

typedef struct {
    Terms before, total; /* the folds of the earlier threads' values, if it scans, and of all */
} Combined;

static void combine_in_memory(Lowering *l, ThreadPosition position, TeamScan scanned, Combined c)
{
    if (c.before.count > 0)
        terms_assign(l, c.before, team_prefix(l, scanned, position.lane));
    terms_assign(l, c.total, team_prefix(l, scanned, position.team));
    if (!nest_commutes(scanned.nest)) /* then there is another round */
        kernel_barrier(l);
}

/* A team within one warp needs neither shared memory nor a barrier. */
static Combined combine(Lowering *l, const Nest *nest, ThreadPosition position, Terms own)
{
    Combined c = {nest->after.body ? lower_neutral(l, nest) : (Terms){0}, lower_neutral(l, nest)};
    if (!target_can(CAN_SHUFFLE)) {
        combine_in_memory(l, position, team_scan(l, nest, position, own), c);
        return c;
    }
    Term row = warp_row(l, position), one = term_size(1);
    warp_scan(l, nest, position, own, row);
    IMP_IF (&l->imp, term_less(row, position.team))
        combine_in_memory(l, position, team_share_rows(l, nest, position, own, row), c);
    IMP_ELSE (&l->imp) {
        Terms below = warp_shuffle(l, INTRINSIC_FROM_BELOW, TAKE(own, c.before.count), one, row);
        IMP_IF (&l->imp, term_less(term_size(0), position.lane))
            terms_assign(l, c.before, below);
        terms_assign(l, c.total,
                     warp_shuffle(l, INTRINSIC_FROM_LANE, own, term_sub(row, one), row));
    }
    return c;
}

/* ---- Nests ---- */

typedef struct {
    TeamMember *member;
    const Stm *stm;
    Grouping grouping; /* of what it reads from memory, and writes there */
    ArrayViews loaded;
    Term end; /* of the points that the team runs */
} SharedNest;

/* As the nest's own, but of the team's size, and without the rows. */
static Grouping memory_grouping(const Stm *stm, int size)
{
    Nest nest = *exp_nest(&stm->exp);
    Stms stms = CLONE(nest.body->stms), slice;
    EACH_SLOT (load, stms) {
        if ((*load)->attributes & ATTRIBUTE_GROUPED &&
            body_slice(nest.body, (*load)->pattern, &slice) &&
            body_contains(&(Body){slice}, reads_row, NULL)) {
            Stm *plain = duplicate(*load, sizeof **load);
            plain->attributes &= ~ATTRIBUTE_GROUPED;
            *load = plain;
        }
    }
    nest.body = NEW(Body, stms, nest.body->results);
    nest.group = LIST(Ints, size);
    Stm *variant = duplicate(stm, sizeof *stm);
    variant->exp = exp_op(&op_serial, &nest);
    Grouping grouping = nest_grouping(variant);
    variant->pattern = CLONE(stm_totals(stm));
    EACH (array, DROP(stm->pattern, variant->pattern.count))
        if (!is_row(operand_of(array)))
            PUSH(variant->pattern, array);
    return grouping;
}

static Term round_start(const TeamMember *m, Term round, Term lane)
{
    return term_mul(term_add(term_mul(round, m->position.team), lane), term_size(m->size));
}

static void fetch(Lowering *l, const SharedNest *n, Term round)
{
    Term size = term_size(n->member->size);
    Term start = round_start(n->member, round, n->member->position.lane);
    if (n->loaded.count > 0)
        IMP_IF (&l->imp, term_less(start, n->end))
            group_fetch(l, n->grouping, start, term_add(start, size), n->loaded,
                        term_mul(round, size));
}

/* `stored` stands in for the arrays that the grouping writes to memory. */
static void run_members(Lowering *l, const SharedNest *n, Term round, ArrayViews stored,
                        FoldState state)
{
    TeamMember *m = n->member;
    const Nest *nest = exp_nest(&n->stm->exp);
    Term member = term_counter("member"), start = round_start(m, round, m->position.lane);
    IMP_UNROLLED (&l->imp, member, m->size) {
        m->slot = term_add(term_mul(round, term_size(m->size)), member);
        lower_bind(l, nest->space.at[0], (Storage){imp_let(&l->imp, "i", term_add(start, member))});
        lower_bind_all(l, n->grouping.loaded, views_load(l, n->loaded, m->slot));
        const ArrayView *next = stored.at;
        EACH (array, operands_of(DROP(n->stm->pattern, nest_layout(nest).mapped)))
            PUSH(state.outputs, is_row(array) ? view_at(lower_view(l, array), LIST(Terms, m->slot))
                                              : view_at(*next++, LIST(Terms, member)));
        lower_point(l, n->grouping.rest, state);
    }
}

static void run_group(Lowering *l, const SharedNest *n, Term round, FoldState state)
{
    TeamMember *m = n->member;
    Term size = term_size(m->size);
    Vars written = DROP(n->grouping.stm->pattern, stm_totals(n->stm).count);
    Term start = round_start(m, round, m->position.lane);
    IMP_IF (&l->imp, term_less(start, n->end)) {
        ArrayViews stored = kernel_private_like(l, operands_of(written), size);
        Term is_sure = m->is_sure =
            m->divisors.count > 0 ? imp_let(&l->imp, "is_sure", term_truth(true)) : NULL;
        run_members(l, n, round, stored, state);
        m->is_sure = NULL;
        if (is_sure)
            IMP_IF (&l->imp, term_not(is_sure))
                run_members(l, n, round, stored, state);
        if (stored.count > 0 && !state.only_folds)
            IMP_IF (&l->imp, n->end == m->own_width ? term_truth(true) : m->has_point)
                group_flush(l, n->grouping, start, term_add(start, size), stored);
    }
}

/* Where order matters, the team combines its values in every round that has any. */
static void run_round_in_order(Lowering *l, const SharedNest *n, Term round, Terms running)
{
    const TeamMember *m = n->member;
    const Nest *nest = exp_nest(&n->stm->exp);
    IMP_IF (&l->imp, term_less(round_start(m, round, term_size(0)), m->width)) {
        Terms own = lower_neutral(l, nest);
        run_group(l, n, round, (FoldState){own, .only_folds = nest->after.body});
        Combined c = combine(l, nest, m->position, own);
        if (nest->after.body) {
            Terms earlier = lower_running(l, running);
            lower_fold_step(l, nest, earlier, c.before);
            run_group(l, n, round, (FoldState){earlier});
        }
        lower_fold_step(l, nest, running, c.total);
    }
}

/* A nest that begins the work makes all its loads before it waits for any. Later ones have no
 * registers to spare, and mostly read what all points do, which is in the cache. */
static void share_nest(Lowering *l, TeamMember *m, const Stm *stm)
{
    enum { MOST_FETCHED_BYTES = 256 };
    const Nest *nest = exp_nest(&stm->exp);
    SharedNest n = {m, stm, memory_grouping(stm, m->size)};
    bool only_stores = nest_is_map(nest) && n.grouping.stm->pattern.count == stm->pattern.count;
    n.end = only_stores ? m->own_width : m->width;
    Operands loaded = operands_of(n.grouping.loaded);
    n.loaded = kernel_private_like(l, loaded, slot_count(m));
    bool fetches_ahead = !stm_contains(stm, reads_row, NULL) &&
                         m->rounds * m->size * operands_bytes(loaded) <= MOST_FETCHED_BYTES;
    Term round = term_counter("round");
    if (fetches_ahead)
        IMP_UNROLLED (&l->imp, round, m->rounds)
            fetch(l, &n, round);
    m->divisors = may_run_again(n.grouping.rest) ? prepare_divisors(l, stm) : (IdMap){0};
    Terms running = lower_neutral(l, nest);
    bool is_ordered = running.count > 0 && !nest_commutes(nest);
    IMP_UNROLLED (&l->imp, round, m->rounds) {
        if (!fetches_ahead)
            fetch(l, &n, round);
        if (is_ordered)
            run_round_in_order(l, &n, round, running);
        else
            run_group(l, &n, round, (FoldState){running});
    }
    m->divisors = (IdMap){0};
    if (running.count > 0 && !is_ordered)
        running = combine(l, nest, m->position, running).total;
    lower_bind_all(l, stm_totals(stm), running);
}

static void member_op(Lowering *l, const Stm *stm)
{
    TeamMember *m = (TeamMember *)l->machine;
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    if (!alloc)
        return share_nest(l, m, stm);
    PUSH(m->rows, imp_array(&l->imp, "row", prim_stored(alloc->prim), slot_count(m), (Terms){0}));
    lower_bind(l, stm->pattern.at[0], (Storage){LAST(m->rows)});
}

/* ---- The kernel ---- */

static void run_point(Lowering *l, TeamMember *m, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Operand extent = team_width(nest);
    Term plain = lower_operand(l, extent);
    /* Clearing bits that are clear lets the device's compiler see that rows are aligned. */
    m->width =
        imp_let(&l->imp, "width", term_apply(SCALAR_AND, LIST(Terms, plain, term_size(-m->size))));
    m->own_width = imp_let(&l->imp, "own_width", term_select(m->has_point, m->width, term_size(0)));
    if (extent.var)
        lower_bind(l, extent.var, (Storage){m->width});
    l->machine = &m->machine;
    lower_stms(l, nest->body->stms);
    EACH (result, nest->body->results)
        if (operand_is_array(result) && is_row(result))
            internal_error("a team's result is left in its registers");
    IMP_IF (&l->imp, term_and(m->has_point, term_equal(m->position.lane, term_size(0))))
        lower_point_end(l, stm, lower_storages(l, nest->body->results), (FoldState){0});
    if (extent.var)
        lower_bind(l, extent.var, (Storage){plain});
}

void lower_segteam(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    TeamMember m = {machine_gpu_thread, nest->group.at[0], nest->group.at[1]};
    m.machine.apply = member_apply;
    m.machine.load = member_load;
    m.machine.op = member_op;
    Terms shape = lower_operands(l, space_shape(nest->space));
    Term points = imp_let(&l->imp, "points", term_bytes(1, shape));
    Term width = lower_operand(l, team_width(nest)), block = PLAN(&l->imp, ROW_THREADS);
    Term team = PLAN(&l->imp, ROW_TEAM, block, points, term_div(width, term_size(m.size)),
                     term_size(m.rounds));
    IN_KERNEL (l, "rows", (Launch){term_mul(points, team), block, width, stm}) {
        Terms place = kernel_unflatten(l, THREAD, LIST(Terms, points, team), true);
        m.position = (ThreadPosition){team, place.at[1], term_truth(true)};
        m.has_point = imp_let(&l->imp, "has_point", term_less(place.at[0], points));
        Term point =
            imp_let(&l->imp, "point", term_min(place.at[0], term_sub(points, term_size(1))));
        lower_bind_all(l, nest->space, kernel_unflatten(l, point, shape, true));
        PHASE (l, term_truth(true)) { /* all agree, since this kernel cannot fail */
            l->kernel->none_failed = term_truth(true);
            run_point(l, &m, stm);
        }
    }
}
