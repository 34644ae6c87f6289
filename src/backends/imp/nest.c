/* What a nest does at one point, on any machine. The caller has made the loops or threads, and
 * bound the counters:
 *
 *     results = body(counters)
 *     running = op(running, results)      a histogram combines into a bin instead
 *     results = after(running, results)   in a scan
 *     arrays[counters] = results */
#include "backends/imp/lower.h"

/* ---- Folds ---- */

Terms lower_running(Lowering *l, Terms values)
{
    Terms running = {0};
    EACH (value, values)
        PUSH(running, imp_let(&l->imp, "running", value));
    return running;
}

Terms lower_neutral(Lowering *l, const Nest *nest)
{
    return lower_running(l, lower_operands(l, nest_neutral(nest)));
}

Term term_untouched(Terms values, Terms initial)
{
    Term same = term_truth(true);
    EACH_INDEX (i, values)
        if (!term_is_erased(values.at[i]))
            same =
                term_and(same, term_equal(term_to_bits(values.at[i]), term_to_bits(initial.at[i])));
    return same;
}

void lower_fold_step(Lowering *l, const Nest *nest, Terms running, Terms values)
{
    Terms next = {0};
    EACH (fold, nest->folds) {
        int first = next.count, end = first + fold.neutral.count;
        APPEND(next,
               lower_operator(l, fold.op, SLICE(running, first, end), SLICE(values, first, end)));
    }
    terms_assign(l, running, next);
}

Histograms lower_histograms(Lowering *l, const Nest *nest)
{
    Terms segment = lower_operands(l, operands_of(TAKE(nest->space, nest->space.count - 1)));
    Histograms histograms = ZEROED(Histograms, nest->folds.count);
    EACH_INDEX (i, histograms)
        EACH (destination, nest->folds.at[i].destinations)
            PUSH(histograms.at[i].bins, view_at(lower_view(l, destination), segment));
    return histograms;
}

static void feed_histogram(Lowering *l, Fold fold, Histogram histogram, Operands fed)
{
    Terms bin = lower_operands(l, TAKE(fed, fold.rank));
    Operands values = SLICE(fed, fold.rank, fold.rank + fold.neutral.count);
    if (!histogram.is_staged)
        return lower_combination_at(l, fold.op, histogram.bins, bin, values);
    IMP_IF (&l->imp, histogram.is_staged)
        lower_combination_at(l, fold.op, histogram.staged, bin, values);
    IMP_ELSE (&l->imp)
        lower_combination_at(l, fold.op, histogram.bins, bin, values);
}

static void feed_histograms(Lowering *l, const Nest *nest, Histograms histograms)
{
    Operands fed = nest->body->results;
    EACH_INDEX (i, histograms) {
        Fold fold = nest->folds.at[i];
        feed_histogram(l, fold, histograms.at[i], fed);
        fed = DROP(fed, fold.rank + fold.neutral.count);
    }
}

void lower_feed(Lowering *l, const Nest *nest, Terms fed, FoldState state)
{
    if (nest_is_histogram(nest))
        feed_histograms(l, nest, state.histograms);
    else
        lower_fold_step(l, nest, state.running, fed);
}

/* ---- Points ---- */

ArrayViews lower_outputs(const Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Terms point = lower_operands(l, operands_of(nest->space));
    ArrayViews outputs = {0};
    EACH (array, operands_of(DROP(stm->pattern, nest_layout(nest).mapped)))
        PUSH(outputs, view_at(lower_view(l, array), point));
    return outputs;
}

static void store_mapped(Lowering *l, const Stm *stm, ArrayViews outputs)
{
    Operands rows = nest_mapped(exp_nest(&stm->exp));
    Operands arrays = operands_of(TAKE_LAST(stm->pattern, rows.count));
    EACH_INDEX (i, rows)
        if (!is_made_within(rows.at[i], arrays.at[i]))
            view_assign(l, outputs.at[i], rows.at[i]);
}

void lower_point_end(Lowering *l, const Stm *stm, Storages results, FoldState state)
{
    const Nest *nest = exp_nest(&stm->exp);
    Terms fed = {0};
    EACH (storage, TAKE(results, nest_fed_count(nest)))
        PUSH(fed, storage.value);
    lower_feed(l, nest, fed, state);
    if (state.totals.count > 0)
        IMP_IF (&l->imp, state.is_totalled)
            lower_fold_step(l, nest, state.totals, fed);
    if (state.only_folds)
        return;
    if (nest->after.body) {
        EACH_INDEX (i, results)
            lower_bind(l, nest->after.params.at[i],
                       i < fed.count ? (Storage){state.running.at[i]} : results.at[i]);
        lower_stms(l, nest->after.body->stms);
    }
    store_mapped(l, stm, state.outputs.count > 0 ? state.outputs : lower_outputs(l, stm));
}

void lower_point(Lowering *l, const Stm *stm, FoldState state)
{
    const Body *body = exp_nest(&stm->exp)->body;
    lower_stms(l, body->stms);
    lower_point_end(l, stm, lower_storages(l, body->results), state);
}

const Stm *stm_with_body(const Stm *stm, const Body *body)
{
    Nest nest = *exp_nest(&stm->exp);
    nest.body = body;
    return stm_with_nest(stm, nest);
}
