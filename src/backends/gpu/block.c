/* The machine that is a whole block. Its threads run scalar code in step, each computing the same
 * values, so that every barrier is reached by all. They share out whatever writes to memory, with
 * a barrier on either side. Its arrays lie in shared memory, and its tiles in registers. */
#include "backends/gpu/gpu.h"
#include "ir/product.h"
#include "ir/tables/memory.h"
#include "ir/tile.h"
#include "ir/transfer.h"

static const Machine machine_gpu_block;

/* ---- Sharing out work ---- */

/* Turns the block into its threads, and gives the number of places so far that can fail. */
static int scatter(Lowering *l)
{
    kernel_barrier(l);
    l->machine = &machine_gpu_thread;
    return l->kernel->failures;
}

/* If a thread has failed then all leave. None can raise the flag again before the next barrier. */
static void gather(Lowering *l, int failures)
{
    l->machine = &machine_gpu_block;
    kernel_barrier(l);
    if (l->kernel->failures > failures)
        IMP_IF (&l->imp, l->kernel->failed)
            imp_leave(&l->imp, l->guard);
}

static Term is_leader(void)
{
    return term_equal(THREAD_IN_BLOCK, term_size(0));
}

static void block_store(Lowering *l, ArrayView place, Term value)
{
    bool is_shared = place.region.value->type.space == SPACE_SHARED;
    if (is_shared)
        kernel_barrier(l);
    IMP_IF (&l->imp, is_leader())
        direct_store(l, place, value);
    if (is_shared)
        kernel_barrier(l);
}

static void block_combine(Lowering *l, Combination combination)
{
    int failures = scatter(l);
    PHASE (l, is_leader())
        thread_combine(l, combination);
    gather(l, failures);
}

typedef struct {
    Points points;
    ImpStm *outer_guard;
    int failures;
} BlockPoints;

static void close_shared_points(Lowering *l, Points *points)
{
    BlockPoints *shared = (BlockPoints *)points;
    imp_close(&l->imp, l->guard);
    l->guard = shared->outer_guard;
    gather(l, shared->failures);
}

static Points *block_open_points(Lowering *l, Terms shape)
{
    BlockPoints *shared = NEW(BlockPoints, {.close = close_shared_points}, l->guard, scatter(l));
    Term point = term_counter("point"),
         team = term_select(ON_CPU, term_size(1), l->kernel->launch.block);
    l->guard = imp_open(&l->imp, (ImpStm){STM_GUARD});
    imp_open(&l->imp, (ImpStm){STM_FOR, point, THREAD_IN_BLOCK, term_product(shape), team});
    shared->points.indices = kernel_unflatten(l, point, shape, false);
    return &shared->points;
}

/* ---- Nests ---- */

static void share_nest(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Term one = term_size(1), always = term_truth(true);
    TeamPlan plan = {stm, nest_grouping(stm), .width = lower_operand(l, nest->space.at[0]->limit),
                     .parts = one, .ordered = !nest_commutes(nest) && !nest_is_histogram(nest)};
    Term grouped = term_and(grouping_is_aligned(l, plan.grouping),
                            term_less(l->kernel->launch.block, plan.width));
    plan.run =
        plan.grouping.size > 1
            ? imp_let(&l->imp, "run", term_select(grouped, term_size(plan.grouping.size), one))
            : one;
    ThreadPosition position = {term_select(ON_CPU, one, l->kernel->launch.block), THREAD_IN_BLOCK,
                               always, .part = term_size(0)};
    Vars totals = stm_totals(stm);
    FoldState state = {totals.count > 0 ? lower_neutral(l, nest) : (Terms){0},
                       lower_histograms(l, nest), nest->after.body};
    PHASE (l, always)
        team_run(l, plan, position, state);
    if (totals.count == 0)
        return;
    TeamScan scanned = team_scan(l, nest, position, state.running);
    PHASE (l, always) {
        if (nest->after.body)
            team_run(l, plan, position, (FoldState){team_prefix(l, scanned, position.lane)});
        terms_assign(l, state.running, team_prefix(l, scanned, position.team));
    }
    lower_bind_all(l, totals, state.running);
}

static bool writes_shared(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    EACH (accumulator, exp->kind == EXP_ACCUMULATE ? exp->accumulate.accumulators : (Operands){0})
        if (operand_lmad(accumulator) &&
            operand_type(operand_lmad(accumulator)->region).space == SPACE_SHARED)
            return true;
    return false;
}

static bool may_fail(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_ASSERT || stm->exp.kind == EXP_CALL;
}

/* Threads wait for each other only if they write to shared memory, or may fail. */
static void share_tile(Lowering *l, const Stm *stm)
{
    bool waits = stm_contains(stm, may_fail, NULL) ||
                 (!(stm->attributes & ATTRIBUTE_ASYNC) && stm_contains(stm, writes_shared, NULL));
    storages_declare(l, DROP(stm->pattern, exp_nest(&stm->exp)->accumulators.count));
    int failures = waits ? scatter(l) : 0;
    l->machine = &machine_gpu_thread;
    GUARDED (l)
        lower_tile_slots(l, stm);
    l->machine = &machine_gpu_block;
    if (waits)
        gather(l, failures);
}

static void block_op(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    const Alloc *alloc = exp_as_op(&stm->exp, &op_alloc);
    if (alloc) {
        Term count = term_bytes(1, lower_operands(l, alloc->shape));
        lower_bind(l, stm->pattern.at[0], kernel_shared(l, alloc->prim, count).region);
    } else if (stm->exp.op.info == &op_tile) {
        share_tile(l, stm);
    } else if (stm->exp.op.info == &op_product) {
        lower_product(l, stm);
    } else if (stm->exp.op.info == &op_await) {
        imp_do(&l->imp, INTRINSIC(AWAIT_COPIES));
        kernel_barrier(l);
    } else if (nest->space.count == 1) {
        int failures = scatter(l);
        share_nest(l, stm);
        gather(l, failures);
    } else {
        EACH_POINT (l, points, lower_operands(l, space_shape(nest->space))) {
            lower_bind_all(l, nest->space, points->indices);
            lower_point(l, stm, (FoldState){0});
        }
    }
}

static const Machine machine_gpu_block = {
    .has_pointers = true,
    .apply = thread_apply,
    .load = direct_load,
    .store = block_store,
    .open_points = block_open_points,
    .combine = block_combine,
    .report = thread_report,
    .call = thread_call,
    .op = block_op,
};

/* ---- The kernel ---- */

/* The number of points of the widest nest, for which the block has a thread each if it is heavy. */
static Term widest_nest(Lowering *l, const Body *body, Term *busiest)
{
    Term widest = term_size(0);
    EACH (stm, body->stms) {
        const Nest *nest = exp_nest(&stm->exp);
        if (nest) {
            Term width = term_bytes(1, lower_operands(l, space_shape(nest->space)));
            widest = term_max(widest, width);
            *busiest =
                term_max(*busiest, nest_is_light(nest) ? term_div(width, term_size(4)) : width);
        } else {
            EACH (inner, exp_bodies(&stm->exp))
                widest = term_max(widest, widest_nest(l, inner, busiest));
        }
    }
    return widest;
}

/* The threads must agree on whether an earlier kernel has failed. */
static void agree_on_failure(Lowering *l)
{
    KernelBuilder *k = l->kernel;
    k->failed =
        view_element(view_at(kernel_shared(l, PRIM_I32, term_size(1)), LIST(Terms, term_size(0))));
    IMP_IF (&l->imp, is_leader())
        imp_assign(&l->imp, k->failed, term_not(k->none_failed));
    k->none_failed = term_truth(true);
    gather(l, -1);
}

void lower_segblock(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Terms shape = lower_operands(l, space_shape(nest->space));
    Term busiest = term_size(0), widest = widest_nest(l, nest->body, &busiest);
    int threads = block_tile_threads(nest);
    Term points = imp_let(&l->imp, "points", term_bytes(1, shape));
    Term block = threads ? imp_let(&l->imp, "block",
                                   term_select(term_less(term_size(0), INTRINSIC(HAS_GPU)),
                                               term_size(threads), term_size(1)))
                         : PLAN(&l->imp, ROW_BLOCK, busiest);
    Term blocks = PLAN(&l->imp, THREADS, points, term_size(INT32_MAX / 1024));
    IN_KERNEL (l, threads ? "tiled" : "block",
               (Launch){term_mul(blocks, block), block, term_max(points, widest), stm}) {
        l->kernel->routine.exclusive = threads || nest->accumulators.count == 0;
        l->kernel->routine.has_launch_bounds = threads;
        l->kernel->own = (Terms){0}; /* a point's rows are open to all its threads */
        GUARDED (l) {
            agree_on_failure(l);
            StridedRange range = range_of_member(l, points, BLOCK, blocks, false);
            Term point = term_counter("point");
            IMP_FOR (&l->imp, point, range.first, range.end, range.stride) {
                lower_bind_all(l, nest->space, kernel_unflatten(l, point, shape, true));
                lower_point(l, stm, (FoldState){0});
            }
        }
    }
}
