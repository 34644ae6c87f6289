/* Reductions, and scans whose blocks communicate only from one launch to the next.
 *
 * A reduction folds each part of a segment and then, if there are several, the parts' results: in
 * the block that finishes last if a fence reaches the whole device, and otherwise in a second
 * launch. A scan does the same to learn what precedes each thread, and then runs its points again.
 */
#include "backends/gpu/gpu.h"

/* ---- What both do ---- */

typedef struct {
    TeamPlan plan;
    const Nest *nest;
    Term several_parts;
    ArrayViews totals;   /* by segment */
    ArrayViews partials; /* by job */
    ArrayViews prefixes; /* by thread: what precedes it in its team */
} Folding;

static Folding folding_open(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    TeamPlan plan = plan_teams(l, stm, !nest_commutes(nest));
    Folding f = {plan, nest, term_less(term_size(1), plan.parts), totals_open(l, plan)};
    f.partials =
        fold_scratch(l, nest, "partials", term_select(f.several_parts, plan.jobs, term_size(0)));
    return f;
}

static void folding_close(Lowering *l, Folding f)
{
    totals_close(l, f.plan.stm, f.totals);
    views_release(l, CONCAT(f.partials, f.prefixes));
}

static TeamScan fold_points(Lowering *l, Folding f, ThreadPosition position)
{
    Terms running = lower_neutral(l, f.nest);
    PHASE (l, position.active) {
        team_bind_segment(l, f.nest, position);
        team_run(l, f.plan, position, (FoldState){running, .only_folds = f.nest->after.body});
    }
    return team_scan(l, f.nest, position, running);
}

/* If it `scans`, each partial result is replaced by the fold of what precedes it. */
static void run_partials(Lowering *l, Folding f, ThreadPosition position, Terms running, bool scans)
{
    StridedRange range =
        range_of_member(l, f.plan.parts, position.lane, position.team, f.plan.ordered);
    Term part = term_counter("part");
    IMP_FOR (&l->imp, part, range.first, range.end, range.stride) {
        Term job = team_plan_job(f.plan, position.segment, part);
        Terms values = views_load(l, f.partials, job);
        if (scans)
            views_store(l, f.partials, job, running);
        lower_fold_step(l, f.nest, running, values);
    }
}

static TeamScan fold_partials(Lowering *l, Folding f, ThreadPosition position)
{
    Terms running = lower_neutral(l, f.nest);
    PHASE (l, position.active)
        run_partials(l, f, position, running, false);
    return team_scan(l, f.nest, position, running);
}

/* ---- Reductions ---- */

static Term leads(ThreadPosition position)
{
    return term_and(position.active, term_equal(position.lane, term_size(0)));
}

static void total_partials(Lowering *l, Folding f, ThreadPosition position)
{
    TeamScan scanned = fold_partials(l, f, position);
    PHASE (l, leads(position))
        views_store(l, f.totals, position.segment, team_prefix(l, scanned, position.team));
}

static ArrayViews as_volatile(Lowering *l, ArrayViews views)
{
    views = CLONE(views);
    EACH_SLOT (view, views) {
        if (view->prim == PRIM_UNIT)
            continue;
        Term address =
            imp_zeroed(&l->imp, "partials",
                       (ImpType){IMP_ADDRESS, .space = SPACE_GLOBAL, .is_volatile = true});
        imp_assign(&l->imp, address, view->region.value);
        view->region = (Storage){address};
    }
    return views;
}

/* A segment has several parts only if each has a whole block. */
static void total_if_last(Lowering *l, Folding f, ThreadPosition position)
{
    ArrayView is_last =
        view_at(kernel_shared(l, PRIM_BOOL, term_size(1)), LIST(Terms, term_size(0)));
    Term tickets = kernel_signal(l, SIGNAL_TICKET, position.segment);
    IMP_IF (&l->imp, leads(position))
        view_store(l, is_last, INTRINSIC(ARRIVE, tickets, f.plan.parts));
    kernel_barrier(l);
    IMP_IF (&l->imp, view_load(l, is_last))
        total_partials(l, f, position);
}

static void reduce_points(Lowering *l, Folding f, bool finishes)
{
    ThreadPosition position = team_position(l, f.plan, THREAD);
    f.partials = finishes ? as_volatile(l, f.partials) : f.partials;
    TeamScan scanned = fold_points(l, f, position);
    PHASE (l, leads(position)) {
        Terms total = team_prefix(l, scanned, position.team);
        IMP_IF (&l->imp, f.several_parts)
            views_store(l, f.partials, position.job, total);
        IMP_ELSE (&l->imp)
            views_store(l, f.totals, position.segment, total);
    }
    if (finishes)
        IMP_IF (&l->imp, f.several_parts)
            total_if_last(l, f, position);
}

void lower_segred(Lowering *l, const Stm *stm)
{
    Folding f = folding_open(l, stm);
    bool finishes = target_can(CAN_FENCE_DEVICE) && !f.plan.across;
    IN_KERNEL (l, "reduce", team_plan_launch(f.plan))
        reduce_points(l, f, finishes);
    if (!finishes) {
        IMP_IF (&l->imp, f.several_parts) {
            TeamPlan second = plan_teams_for_parts(l, f.plan);
            IN_KERNEL (l, "reduce_parts", team_plan_launch(second))
                total_partials(l, f, team_position(l, second, THREAD));
        }
    }
    folding_close(l, f);
}

/* ---- Scans ---- */

/* Nothing precedes a team's first thread, which is free to find the team's total. */
static void survey_points(Lowering *l, Folding f)
{
    ThreadPosition position = team_position(l, f.plan, THREAD);
    TeamScan scanned = fold_points(l, f, position);
    PHASE (l, position.active) {
        Term is_first = term_equal(position.lane, term_size(0));
        Terms prefix = team_prefix(l, scanned, term_select(is_first, position.team, position.lane));
        IMP_IF (&l->imp, term_not(is_first))
            views_store(l, f.prefixes, THREAD, prefix);
        IMP_IF (&l->imp, term_and(is_first, f.several_parts))
            views_store(l, f.partials, position.job, prefix);
    }
}

static void scan_partials(Lowering *l, Folding f, ThreadPosition position)
{
    TeamScan scanned = fold_partials(l, f, position);
    PHASE (l, position.active)
        run_partials(l, f, position, team_prefix(l, scanned, position.lane), true);
}

static void scan_points(Lowering *l, Folding f)
{
    ThreadPosition position = team_position(l, f.plan, THREAD);
    PHASE (l, position.active) {
        Terms running = lower_neutral(l, f.nest);
        IMP_IF (&l->imp, f.several_parts)
            terms_assign(l, running, views_load(l, f.partials, position.job));
        IMP_IF (&l->imp, term_less(term_size(0), position.lane))
            lower_fold_step(l, f.nest, running, views_load(l, f.prefixes, THREAD));
        team_bind_segment(l, f.nest, position);
        team_run(l, f.plan, position, (FoldState){running});
        Term one = term_size(1);
        IMP_IF (&l->imp, term_and(term_equal(term_add(position.lane, one), position.team),
                                  term_equal(term_add(position.part, one), f.plan.parts)))
            views_store(l, f.totals, position.segment, running);
    }
}

void lower_segscan(Lowering *l, const Stm *stm)
{
    if (lower_scan_in_one_pass(l, stm))
        return;
    Folding f = folding_open(l, stm);
    Launch launch = team_plan_launch(f.plan);
    Term several_lanes = term_less(term_size(1), f.plan.team);
    f.prefixes = fold_scratch(l, f.nest, "prefixes",
                              term_select(several_lanes, launch.threads, term_size(0)));
    IMP_IF (&l->imp, term_less(term_size(1), term_mul(f.plan.parts, f.plan.team)))
        IN_KERNEL (l, "scan_ahead", launch)
            survey_points(l, f);
    IMP_IF (&l->imp, f.several_parts) {
        TeamPlan second = plan_teams_for_parts(l, f.plan);
        IN_KERNEL (l, "scan_parts", team_plan_launch(second))
            scan_partials(l, f, team_position(l, second, THREAD));
    }
    IN_KERNEL (l, "scan", launch)
        scan_points(l, f);
    folding_close(l, f);
}
