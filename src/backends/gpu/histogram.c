/* Histograms. Threads combine their values into the bins atomically. Where a histogram fits in
 * shared memory and a block has many points for each bin, the block stages them in a histogram of
 * its own, which it adds to the real one at the end. */
#include "backends/gpu/gpu.h"

/* The number of bins that a block stages: all or none. */
static Term plan_staging(Lowering *l, TeamPlan plan, Fold fold, Terms shape)
{
    Term points = term_select(term_equal(plan.team, plan.block), term_div(plan.width, plan.parts),
                              term_size(0));
    return PLAN(&l->kernel->host.imp, STAGING, term_product(shape),
                term_size(operands_bytes(fold.neutral)), l->kernel->shared_bytes, points);
}

typedef struct {
    Term count;
    Terms shape;
    ArrayViews flat;
} StagedHistogram;

static StagedHistogram stage_open(Lowering *l, TeamPlan plan, ThreadPosition position, Fold fold)
{
    StagedHistogram stage = {
        .shape = TAKE_LAST(lower_view(l, fold.destinations.at[0]).shape, fold.rank)};
    stage.count = plan_staging(l, plan, fold, stage.shape);
    stage.flat = kernel_shared_like(l, fold.neutral, stage.count);
    Term bin = term_counter("bin");
    IMP_FOR (&l->imp, bin, position.lane, stage.count, position.team)
        views_store(l, stage.flat, bin, lower_operands(l, fold.neutral));
    return stage;
}

static void stage_close(Lowering *l, ThreadPosition position, Fold fold, StagedHistogram stage,
                        ArrayViews destinations)
{
    Term bin = term_counter("bin");
    IMP_FOR (&l->imp, bin, position.lane, stage.count, position.team) {
        Combination c = {fold.op, .values = views_load(l, stage.flat, bin)};
        Terms indices = kernel_unflatten(l, bin, stage.shape, false);
        EACH (destination, destinations)
            PUSH(c.places, view_at(destination, indices));
        IMP_IF (&l->imp, term_not(term_untouched(c.values, lower_operands(l, fold.neutral))))
            thread_combine(l, c);
    }
}

void lower_seghist(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    TeamPlan plan = plan_teams(l, stm, false);
    IN_KERNEL (l, "histogram", team_plan_launch(plan)) {
        ThreadPosition position = team_position(l, plan, THREAD);
        VEC(StagedHistogram) stages = {0};
        EACH (fold, nest->folds)
            PUSH(stages, stage_open(l, plan, position, fold));
        kernel_barrier(l);
        team_bind_segment(l, nest, position);
        Histograms histograms = lower_histograms(l, nest);
        EACH_INDEX (i, stages) {
            histograms.at[i].is_staged = term_less(term_size(0), stages.at[i].count);
            histograms.at[i].staged = CLONE(stages.at[i].flat);
            EACH_SLOT (view, histograms.at[i].staged)
                view->shape = stages.at[i].shape;
        }
        PHASE (l, position.active)
            team_run(l, plan, position, (FoldState){.histograms = histograms});
        kernel_barrier(l);
        PHASE (l, position.active)
            EACH_INDEX (i, stages)
                stage_close(l, position, nest->folds.at[i], stages.at[i], histograms.at[i].bins);
    }
}
