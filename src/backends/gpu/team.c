/* How the points of a reduction, scan or histogram are dealt to threads. A segment is cut into
 * parts, and a team, some neighbouring threads of one block, folds each part:
 *
 *     thread = (segment * parts + part) * team + lane
 *
 * Many short segments thus get a thread each, and one long one gets many blocks. The host chooses
 * `parts` and `team` at each launch, so one kernel serves all shapes. */
#include "backends/gpu/gpu.h"

/* ---- On the host ---- */

bool nest_commutes(const Nest *nest)
{
    EACH (fold, nest->folds)
        if (!fold.commutative)
            return false;
    return !nest->after.body;
}

TeamPlan plan_teams(Lowering *l, const Stm *stm, bool ordered)
{
    const Nest *nest = exp_nest(&stm->exp);
    Imp *host = &l->imp;
    Terms shape = lower_operands(l, space_shape(nest->space));
    TeamPlan plan = {stm, nest_grouping(stm), .width = LAST(shape), .ordered = ordered,
                     .across = stm->attributes & ATTRIBUTE_ACROSS};
    plan.segments = imp_name(host, "segments", term_product(TAKE(shape, shape.count - 1)));
    plan.run = term_size(1);
    if (plan.grouping.size > 1)
        plan.run = PLAN(host, GROUP, term_bytes(1, shape), plan.width,
                        term_select(grouping_is_aligned(l, plan.grouping),
                                    term_size(plan.grouping.size), plan.run));
    Term runs = term_div_up(plan.width, plan.run), light = term_truth(nest_is_light(nest));
    Term most = nest_most_threads(l, nest);
    plan.block =
        PLAN(host, BLOCK,
             term_size(nest_is_histogram(nest) ? 0 : 2 * operands_bytes(nest_neutral(nest))));
    plan.team =
        plan.across ? term_size(1) : PLAN(host, TEAM, plan.block, plan.segments, runs, light, most);
    Term stretch = !ordered || plan.across ? term_size(0)
                                           : term_select(term_equal(plan.run, term_size(1)),
                                                         term_size(16), term_size(4));
    plan.parts = PLAN(host, PARTS, plan.team, plan.segments, runs, light, most, stretch);
    plan.jobs = imp_name(host, "jobs", term_mul(plan.segments, plan.parts));
    return plan;
}

TeamPlan plan_teams_for_parts(Lowering *l, TeamPlan first)
{
    TeamPlan plan = {first.stm,
                     .segments = first.segments,
                     .width = first.parts,
                     .run = term_size(1),
                     .block = first.block,
                     .parts = term_size(1),
                     .jobs = first.segments,
                     .ordered = first.ordered};
    plan.team = PLAN(&l->imp, TEAM, plan.block, plan.segments, plan.width, term_truth(true),
                     nest_most_threads(l, exp_nest(&plan.stm->exp)));
    return plan;
}

Launch team_plan_launch(TeamPlan plan)
{
    return (Launch){term_mul(plan.jobs, plan.team), plan.block, plan.width, plan.stm};
}

Term team_plan_job(TeamPlan plan, Term segment, Term part)
{
    return plan.across ? term_add(term_mul(part, plan.segments), segment)
                       : term_add(term_mul(segment, plan.parts), part);
}

ArrayViews fold_scratch(Lowering *l, const Nest *nest, const char *hint, Term count)
{
    ArrayViews views = {0};
    EACH (neutral, nest_neutral(nest))
        PUSH(views, view_allocate(l, hint, operand_prim(neutral), LIST(Terms, count)));
    return views;
}

ArrayViews totals_open(Lowering *l, TeamPlan plan)
{
    const Nest *nest = exp_nest(&plan.stm->exp);
    if (nest->space.count == 1)
        return fold_scratch(l, nest, "total", term_size(1));
    ArrayViews totals = {0};
    EACH (total, operands_of(stm_totals(plan.stm))) {
        PUSH(totals, lower_view(l, total));
        LAST(totals).shape = LIST(Terms, plan.segments);
    }
    return totals;
}

/* To read a total is to wait for the device, so only those that are used are read. */
void totals_close(Lowering *l, const Stm *stm, ArrayViews totals)
{
    if (exp_nest(&stm->exp)->space.count > 1)
        return;
    Vars vars = stm_totals(stm);
    EACH_INDEX (i, vars)
        if (var_set_has(&l->used, vars.at[i]))
            lower_bind_all(l, SLICE(vars, i, i + 1),
                           views_load(l, SLICE(totals, i, i + 1), term_size(0)));
    views_release(l, totals);
}

/* ---- In a kernel ---- */

ThreadPosition team_position(Lowering *l, TeamPlan plan, Term thread)
{
    Terms shape = plan.across ? LIST(Terms, plan.parts, plan.segments, plan.team)
                              : LIST(Terms, plan.segments, plan.parts, plan.team);
    Terms place = kernel_unflatten(l, thread, shape, true);
    ThreadPosition position = {
        imp_name(&l->imp, "team", term_select(ON_CPU, term_size(1), plan.team)),
        imp_name(&l->imp, "lane", term_select(ON_CPU, term_size(0), place.at[2])),
        imp_let(&l->imp, "active", term_less(place.at[0], shape.at[0])),
        .segment = place.at[plan.across], .part = place.at[!plan.across]};
    position.job = imp_name(&l->imp, "job", team_plan_job(plan, position.segment, position.part));
    return position;
}

void team_bind_segment(Lowering *l, const Nest *nest, ThreadPosition position)
{
    Vars outer = TAKE(nest->space, nest->space.count - 1);
    lower_bind_all(
        l, outer,
        kernel_unflatten(l, position.segment, lower_operands(l, space_shape(outer)), true));
}

/* Runs the whole groups with which a GPU thread's range begins, and moves its start past them. */
static void run_whole_groups(Lowering *l, TeamPlan plan, StridedRange range, FoldState state)
{
    Term run = term_counter("run"), size = term_size(plan.grouping.size);
    IMP_IF (&l->imp, term_and(term_not(ON_CPU), term_equal(plan.run, size))) {
        Term first = imp_let(&l->imp, "first", range.first);
        Term end = imp_let(&l->imp, "end", term_min(range.end, term_div(plan.width, size)));
        IMP_FOR (&l->imp, run, first, end, range.stride) {
            group_run(l, plan.grouping, term_mul(run, size), state);
            imp_assign(&l->imp, range.first, term_add(run, range.stride));
        }
    }
}

/* On a CPU the loop over runs goes round once, and the loop inside it does the work. */
void team_run(Lowering *l, TeamPlan plan, ThreadPosition position, FoldState state)
{
    Term member = term_add(term_mul(position.part, position.team), position.lane),
         one = term_size(1);
    StridedRange range = range_of_member(l, term_div_up(plan.width, plan.run), member,
                                         term_mul(plan.parts, position.team), plan.ordered);
    if (plan.grouping.size > 1)
        run_whole_groups(l, plan, range, state);
    Term run = term_counter("run"), all = term_sub(range.end, range.first);
    IMP_FOR (&l->imp, run, range.first, range.end, term_select(ON_CPU, all, range.stride)) {
        Term first = imp_name(&l->imp, "first", term_mul(run, plan.run));
        Term end = term_is(plan.run, 1) ? term_add(first, one)
                                        : term_min(term_add(first, plan.run), plan.width);
        end =
            imp_let(&l->imp, "end",
                    term_select(ON_CPU, term_min(term_mul(range.end, plan.run), plan.width), end));
        lower_run(l, plan.stm, (Interior){0}, first, end, state);
    }
}
