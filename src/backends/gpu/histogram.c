/* Histograms. Threads combine their values into the bins atomically. Where a histogram fits in
 * shared memory and a block has many points for each bin, the block stages them in a histogram of
 * its own, which it adds to the real one at the end. */
#include "backends/gpu/gpu.h"

/* The number of bins that a block stages: all or none. */
static Term plan_staging(Lowering *l, Division d, Fold fold, Terms shape)
{
    Term points =
        term_select(term_equal(d.team, d.block), term_div(d.width, d.parts), term_size(0));
    return PLAN(&l->kernel->host.imp, "staging", term_product(shape),
                term_size(operands_bytes(fold.neutral)), l->kernel->shared_bytes, points);
}

typedef struct {
    Term count;
    Terms shape;
    Views flat;
} Stage;

static Stage stage_open(Lowering *l, Division d, Seat seat, Fold fold)
{
    Stage stage = {.shape = TAKE_LAST(lower_view(l, fold.destinations.at[0]).shape, fold.rank)};
    stage.count = plan_staging(l, d, fold, stage.shape);
    stage.flat = kernel_shared_like(l, fold.neutral, stage.count);
    Term bin = term_counter("bin");
    IMP_FOR (&l->imp, bin, seat.lane, stage.count, seat.team)
        views_store(l, stage.flat, bin, lower_operands(l, fold.neutral));
    return stage;
}

static void stage_close(Lowering *l, Seat seat, Fold fold, Stage stage, Views destinations)
{
    Term bin = term_counter("bin");
    IMP_FOR (&l->imp, bin, seat.lane, stage.count, seat.team) {
        Combination c = {fold.op, .values = views_load(l, stage.flat, bin)};
        Terms indices = lower_unflatten(l, bin, stage.shape);
        EACH (destination, destinations)
            PUSH(c.places, view_at(destination, indices));
        IMP_IF (&l->imp, term_not(term_untouched(c.values, lower_operands(l, fold.neutral))))
            thread_combine(l, c);
    }
}

void lower_seghist(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Division d = divide_nest(l, stm, false);
    IN_KERNEL (l, "histogram", division_launch(d)) {
        Seat seat = seat_take(l, d, &THREAD);
        VEC(Stage) stages = {0};
        EACH (fold, nest->folds)
            PUSH(stages, stage_open(l, d, seat, fold));
        kernel_barrier(l);
        seat_bind_segment(l, nest, seat);
        Histograms histograms = lower_histograms(l, nest);
        EACH_INDEX (i, stages) {
            histograms.at[i].is_staged = term_less(term_size(0), stages.at[i].count);
            histograms.at[i].staged = CLONE(stages.at[i].flat);
            EACH_SLOT (view, histograms.at[i].staged)
                view->shape = stages.at[i].shape;
        }
        PHASE (l, seat.active)
            seat_run(l, d, seat, (FoldState){.histograms = histograms});
        kernel_barrier(l);
        PHASE (l, seat.active)
            EACH_INDEX (i, stages)
                stage_close(l, seat, nest->folds.at[i], stages.at[i], histograms.at[i].bins);
    }
}
