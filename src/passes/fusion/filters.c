/* Fuses a filter into a fold or scatter of what it keeps, which is then neither counted nor stored:
 *
 *     let ys = filter p xs                        reduce (+) i < n {
 *     reduce (+) j < length ys { f ys[j] }   =>       if p xs[i] then f xs[i] else 0 }
 *
 * A point that is dropped feeds a histogram a bin out of bounds. The filter must be plain, since it
 * runs again here for anything else that needs its length. Heavy work is left to go over the packed
 * elements. */
#include "ir/filter.h"
#include "ir/slice.h"
#include "ir/tables/wise.h"
#include "passes/fusion/fusion.h"

typedef struct {
    const Stm *stm;
    const Nest *scan;
    int count;    /* its position among the folds' values */
    Operand flag; /* as the body knows it */
} Filter;

static bool find_filter(Operand length, Filter *filter)
{
    const Exp *exp = operand_definition(length, EXP_OP);
    const Nest *scan = exp ? exp_as_op(exp, &op_screma) : NULL;
    if (!scan || !scan->after.body || !body_is_plain(scan->body))
        return false;
    int count = var_position(length.var) - nest_layout(scan).folded;
    *filter = (Filter){length.var->definition, scan, count, scan_counted_flag(scan, count)};
    return filter->flag.var;
}

/* The element that a point of the filter puts in the array; unit if it is no array of the filter's.
 */
static Operand kept_element(const Filter *f, Operand array)
{
    const Exp *close = operand_definition(array, EXP_CLOSE);
    const Var *done = close ? close->close.value.var : NULL;
    if (!done || done->definition != f->stm ||
        !operand_equal(operand_shape(array).at[0], f->scan->space.at[0]->limit))
        return (Operand){0};
    return scan_carried_value(f->scan, scan_kept_value(f->scan, f->count, var_position(done)));
}

/* ---- The consumer ---- */

typedef struct {
    Copier copier;
    Copier *source; /* has copied the filter's body */
    Rewrite *rw;
    Filter filter;
    const Var *counter;
    int reads;
} FilterReader;

static void copy_reading(Copier *c, const Stm *stm)
{
    FilterReader *r = (FilterReader *)c;
    const Index *index = &stm->exp.index;
    bool is_in_step = stm->exp.kind == EXP_INDEX && !index->slice.at[0].ranged &&
                      index->slice.at[0].start.var == r->counter;
    Operand element = is_in_step ? kept_element(&r->filter, index->array) : (Operand){0};
    if (!element.var || !rewrite_use(r->rw, index->array.var).only_indexed)
        return copy_stm(c, stm);
    r->reads++;
    Exp rest = copy_exp(c, &(Exp){EXP_INDEX, .index = {{0}, DROP(index->slice, 1)}});
    rest.index.array = copy_operand(r->source, element);
    copy_stm_as(c, stm, rest.index.slice.count ? rest : (Exp){EXP_USE, .use = {rest.index.array}});
}

/* What a point gives that changes nothing. */
static Operands idle_results(const Nest *nest)
{
    Operands results = {0};
    EACH (fold, nest->folds) {
        for (int i = 0; i < fold.rank; i++)
            PUSH(results, operand_size(-1));
        APPEND(results, fold_identities(fold));
    }
    return CONCAT(results, nest->accumulators);
}

static bool reads_intact(const Rewrite *rw, const Body *body)
{
    EACH (var, body_free_vars(body))
        if (var->type.shape.count > 0 && !rewrite_is_intact(rw, operand_of(var)))
            return false;
    return true;
}

static bool count_costly(const Stm *stm, void *count)
{
    *(int *)count += stm->exp.kind == EXP_APPLY && stm_cost(stm) >= COST_COSTLY;
    return false;
}

/* Lanes and a GPU's threads spend as long on a point that is dropped as on one that is kept. */
static bool is_cheap(const Nest *nest, const Stm *stm)
{
    enum { MOST_COSTLY = 3 };
    int costly = 0;
    stm_contains(stm, count_costly, &costly);
    return nest_is_light(nest) && costly <= MOST_COSTLY;
}

static bool fold_of_filter(Rewrite *rw, const Exp *exp)
{
    const Nest *old = exp_nest(exp);
    Builder *b = rw->builder;
    FilterReader r = {*copier_new(b), copier_new(b), rw};
    if (!old || old->after.body || nest_mapped(old).count > 0 || !nest_may_be_padded(old) ||
        !find_filter(old->space.at[0]->limit, &r.filter) || !is_cheap(old, rw->stm) ||
        !rewrite_is_neighbour(rw, r.filter.stm->pattern.at[0]) ||
        !reads_intact(rw, r.filter.scan->body))
        return false;
    Nest nest = *old;
    nest.space = copy_binders(r.source, r.filter.scan->space, POINT_LAMBDA_PARAM);
    Stms outer = body_open(b);
    copy_stms(r.source, r.filter.scan->body->stms);
    r.counter = old->space.at[0];
    r.copier.statement = copy_reading;
    const Body *kept = copy_body(&r.copier, old->body);
    if (r.reads == 0 || vars_find(body_free_vars(kept), r.counter) >= 0)
        return false;
    const Body *dropped = body_close(b, body_open(b), idle_results(old));
    Operands results = emit_if(b, copy_operand(r.source, r.filter.flag), kept, dropped);
    nest.body = body_close(b, outer, results);
    APPEND(rw->certificates, r.filter.stm->certificates);
    return rewrite_in_place(rw, exp_soac(nest));
}

const RuleSet filter_rules = {(const Rule[]){{"fold-of-filter", EXP_OP, fold_of_filter}, {0}},
                              .moves_arrays = true};
