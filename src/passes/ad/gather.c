/* Scatter to gather: the maps, sums and histograms that take the place of a nest's accumulations.
 *
 *     map i < n, j < m { acc[j] += t i j }  =>  map j < m { a[j] + reduce (+) i < n { t i j } }
 *     map i < n { acc[i + 1] += t i }       =>  map e { a[e] + (if 0 <= e - 1 < n then t (e - 1)) }
 *     map i < n { acc[is[i]] += t i }       =>  hist (+) into a, i < n { (is[i], t i) }
 *
 * Here a is the accumulator's array. This is legal since the terms may be added in any order. */
#include "passes/ad/sites.h"

/* The terms of a site, for one element of its arrays. */
typedef struct {
    Builder *builder;
    const AccumulationSite *site;
    Copier *copier;   /* has the values of the counters that are known so far */
    Operands element; /* an index for each axis */
    Operands nothing; /* stands for the terms where the accumulations do not run */
} Gatherer;

/* ---- The terms at one point of the nest ---- */

static Operand emit_load(Gatherer *g, const SavedValue *store)
{
    Vars counters = store->level->counters;
    Operands indices = operands_of(TAKE(counters, counters.count - store->summed));
    return emit_copy(g->builder,
                     emit_index(g->builder, store->held, copy_operands(g->copier, indices)));
}

static void emit_pulled(Gatherer *g, const Stm *read)
{
    Builder *b = g->builder;
    const Var *array = read->exp.index.array.var;
    const Nest *map = exp_nest(&array->definition->exp);
    int first = b->stms.count;
    Operands position = LIST(Operands, copy_operand(g->copier, read->exp.index.slice.at[0].start));
    Operands elements = copy_apply(g->copier, (Lambda){map->space, map->body}, position);
    copier_map(g->copier, read->pattern.at[0], elements.at[var_position(array)]);
    certify_from(
        b, first,
        copy_operands(g->copier, CONCAT(array->definition->certificates, read->certificates)));
}

static void emit_slice(Gatherer *g, const SiteLevel *level)
{
    EACH (store, g->site->loads)
        if (store->level == level)
            copier_map(g->copier, store->value.var, emit_load(g, store));
    EACH (stm, level->body->stms) {
        if (!var_set_has_any(&g->site->slice, stm->pattern))
            continue;
        EACH (var, g->site->sinks.vars.count ? stm_free_vars(stm) : (Vars){0})
            if (var_set_has(&g->site->sinks, var))
                copier_map(g->copier, var, emit_sink(g->builder, copy_type(g->copier, var->type)));
        if (var_set_has_any(&g->site->pulled, stm->pattern))
            emit_pulled(g, stm);
        else
            copy_stm(g->copier, stm);
    }
}

/* The values, and for a histogram the indices. */
static Operands emit_payload(Gatherer *g)
{
    Builder *b = g->builder;
    const AccumulationSite *site = g->site;
    Operands values = emit_given(b, copy_operands(g->copier, site->certificates),
                                 copy_operands(g->copier, site->values));
    Operands indices = copy_operands(g->copier, site->indices);
    EACH_INDEX (d, site->axes) {
        if (site->axes.at[d].forms.count <= 1)
            continue;
        Operand here = emit_binary(b, SCALAR_EQ, indices.at[d], g->element.at[d]);
        EACH_INDEX (i, values)
            values.at[i] = emit_select(b, here, values.at[i], g->nothing.at[i]);
    }
    return site->axes.count ? values : CONCAT(values, indices);
}

static Operands emit_levels(Gatherer *g, SiteLevels path)
{
    if (path.count == 0)
        return emit_payload(g);
    Builder *b = g->builder;
    const SiteLevel *level = path.at[0];
    const Exp *exp = &level->stm->exp;
    Operands certificates = copy_operands(g->copier, level->stm->certificates);
    int first = b->stms.count;
    Stms outer = exp->kind == EXP_BRANCH ? body_open(b) : (Stms){0};
    emit_slice(g, level);
    Operands terms = emit_levels(g, DROP(path, 1));
    if (exp->kind == EXP_BRANCH) {
        const Body *taken = body_close(b, outer, terms);
        Arms arms = CLONE(exp->branch.arms);
        EACH_SLOT (arm, arms)
            arm->body = arm->body == level->body ? taken : body_close(b, body_open(b), g->nothing);
        terms = emit_branch(b, copy_operand(g->copier, exp->branch.selector), arms);
    }
    certify_from(b, first, certificates);
    return terms;
}

/* How far a counter runs in the gathering. A store that is summed first leaves one term, or none.
 */
static Operand emit_extent(Builder *b, const AccumulationSite *site, const Var *counter)
{
    return site->factored ? emit_binary(b, SCALAR_MIN, counter->limit, operand_size(1))
                          : counter->limit;
}

/* Terms that have just been narrowed are summed as they were. That is more accurate, and leaves a
 * plain sum of products in the gradient of a layer with f16 weights. */
static Operands emit_wide_sum(Builder *b, Tabulation each, Operands terms)
{
    Operands wide = CLONE(terms);
    EACH_SLOT (term, wide) {
        const Exp *narrowing = operand_definition(*term, EXP_CONVERT);
        Prim from = narrowing ? operand_prim(narrowing->convert.value) : PRIM_UNIT;
        if (prim_is_float(from) && prim_is_float(operand_prim(*term)) && from > operand_prim(*term))
            *term = narrowing->convert.value;
    }
    Operands sums = CLONE(tabulation_sum(b, each, wide));
    EACH_INDEX (i, sums)
        if (operand_prim(sums.at[i]) != operand_prim(terms.at[i]))
            sums.at[i] = emit_convert(b, CONVERT_SIGNED, operand_prim(terms.at[i]), sums.at[i]);
    return sums;
}

/* Once the counters of the axes are known. */
static Operands emit_total(Gatherer *g)
{
    Operands totals = {0};
    EACH (store, g->site->totals)
        PUSH(totals, emit_load(g, store));
    if (totals.count > 0)
        return totals;
    Operands extents = {0};
    EACH (counter, g->site->summed)
        PUSH(extents, emit_extent(g->builder, g->site, counter));
    Tabulation each = tabulation_open(g->builder, extents);
    copier_map_all(g->copier, g->site->summed, each.indices);
    return emit_wide_sum(g->builder, each, emit_levels(g, level_path(g->site->level)));
}

/* ---- The points that add to an element ---- */

typedef struct {
    Operand counter, condition;
} Contributor;

typedef VEC(Contributor) Contributors;

static Operand emit_signed_sum(Builder *b, Operand base, int sign, Operand term)
{
    return emit_binary(b, sign > 0 ? SCALAR_ADD : SCALAR_SUB, base, term);
}

/* sign * (position - shift) */
static Operand emit_unshifted(Builder *b, AffineIndex form, Operand position)
{
    Operand shift = operand_size((int64_t)form.shift.constant);
    EACH (term, form.shift.terms)
        shift = emit_plus(
            b, emit_binary(b, SCALAR_MUL, operand_of(term.var), operand_size(term.factor)), shift);
    return form.sign > 0 ? emit_binary(b, SCALAR_SUB, position, shift)
                         : emit_binary(b, SCALAR_SUB, shift, position);
}

/* Any check that the position of an element passes by its nature is left out. */
static Contributor candidate_at(Builder *b, const Var *counter, Operand value)
{
    bool within =
        value.var && var_is_counter(value.var) && operand_equal(value.var->limit, counter->limit);
    return (Contributor){
        value, within ? operand_bool(true)
                      : emit_within(b, LIST(Operands, value), LIST(Operands, counter->limit))};
}

static Contributor candidate_if(Builder *b, Contributor candidate, Operand condition)
{
    return (Contributor){candidate.counter,
                         emit_binary(b, SCALAR_AND, candidate.condition, condition)};
}

/* The points that a shift takes over an edge all add to the element at that edge. */
static Contributors emit_edge_candidates(Builder *b, AffineIndex form, Operand position)
{
    int shift = (int)form.shift.constant;
    Operand last = emit_binary(b, SCALAR_SUB, form.counter->limit, operand_size(1));
    Operand edge = shift < 0 ? operand_size(0) : last;
    Operand there = emit_binary(b, SCALAR_EQ, position, edge);
    Contributors candidates = {0};
    for (int step = 0; step < (shift < 0 ? -shift : shift); step++) {
        Operand counter = emit_signed_sum(b, edge, -shift, operand_size(step));
        PUSH(candidates, step ? candidate_if(b, candidate_at(b, form.counter, counter), there)
                              : (Contributor){counter, there});
    }
    return candidates;
}

/* Values of the axis's counter, no two of them equal. */
static Contributors emit_candidates(Builder *b, IndexPattern axis, Operand position)
{
    Contributors candidates = {0};
    EACH (form, axis.forms) {
        Operand counter = emit_unshifted(b, form, position);
        if (axis.kind == AXIS_WRAPPED)
            return LIST(Contributors, {emit_binary(b, SCALAR_MOD, counter, form.counter->limit),
                                       operand_bool(true)});
        Contributor next = candidate_at(b, form.counter, counter);
        EACH (earlier, candidates) {
            Operand same = emit_binary(b, SCALAR_EQ, earlier.counter, counter);
            next = candidate_if(b, next, emit_unary(b, SCALAR_NOT, same));
        }
        PUSH(candidates, next);
    }
    if (axis.kind == AXIS_CLAMPED)
        APPEND(candidates, emit_edge_candidates(b, axis.forms.at[0], position));
    return candidates;
}

static Operands emit_terms(Gatherer *g, int dimension);

static Operands emit_terms_if(Gatherer *g, int dimension, const Var *counter, Contributor candidate)
{
    Stms outer = body_open(g->builder);
    copier_map(g->copier, counter, candidate.counter);
    Operands terms = emit_terms(g, dimension + 1);
    return emit_guarded(g->builder, outer, candidate.condition, terms, g->nothing);
}

/* As in a convolution: counter = base -+ partner. No more of the partner's values can give a
 * counter that is in range than the shorter of the two has, and the sum runs over just so many. */
static Operands emit_paired_terms(Gatherer *g, int dimension, AffineIndex form)
{
    Builder *b = g->builder;
    Operand base = emit_unshifted(b, form, g->element.at[dimension]);
    Operand count = form.partner->limit, first = operand_size(0), limit = form.counter->limit;
    int direction = -form.sign * form.partner_sign;
    if (count.var) {
        Operand last = emit_binary(b, SCALAR_SUB, limit, operand_size(1));
        first = direction > 0 ? emit_unary(b, SCALAR_NEG, base)
                              : emit_binary(b, SCALAR_SUB, base, last);
        first = emit_binary(b, SCALAR_MAX, first, operand_size(0));
        count = emit_binary(b, SCALAR_MIN, count, limit);
    }
    Tabulation each = tabulation_open(b, LIST(Operands, count));
    Contributor partner = candidate_at(b, form.partner, emit_plus(b, first, each.indices.at[0]));
    copier_map(g->copier, form.partner, partner.counter);
    Contributor counter =
        candidate_at(b, form.counter, emit_signed_sum(b, base, direction, partner.counter));
    counter = candidate_if(b, counter, partner.condition);
    return tabulation_sum(b, each, emit_terms_if(g, dimension, form.counter, counter));
}

/* Once the counters of the axes before this one are known. */
static Operands emit_terms(Gatherer *g, int dimension)
{
    if (dimension == g->site->axes.count)
        return emit_total(g);
    IndexPattern axis = g->site->axes.at[dimension];
    if (axis.kind == AXIS_FIXED)
        return emit_terms(g, dimension + 1);
    if (axis.forms.at[0].partner)
        return emit_paired_terms(g, dimension, axis.forms.at[0]);
    Operands totals = {0};
    EACH (candidate, emit_candidates(g->builder, axis, g->element.at[dimension])) {
        Operands terms = CLONE(emit_terms_if(g, dimension, axis.forms.at[0].counter, candidate));
        EACH_INDEX (i, totals)
            terms.at[i] = emit_plus(g->builder, totals.at[i], terms.at[i]);
        totals = terms;
    }
    return totals;
}

/* ---- Arrays ---- */

/* The part of an array that a site adds to. */
static Slice site_window(const AccumulationSite *site)
{
    Slice window = slice_at(site->roots.at[0]->type.shape, (Operands){0});
    EACH_INDEX (d, site->axes)
        if (site->axes.at[d].kind == AXIS_FIXED)
            window.at[d] = subscript_at(site->indices.at[d]);
    return window;
}

static Operands window_element(Slice window, Operands indices)
{
    Operands element = {0};
    const Operand *next = indices.at;
    EACH (subscript, window)
        PUSH(element, subscript.ranged ? *next++ : subscript.start);
    return element;
}

static Operands emit_site_at(Builder *b, const AccumulationSite *site, Operands element)
{
    Gatherer g = {b, site, copier_new(b), element, emit_zeros_like(b, site->values)};
    if (site->axes.count == 0)
        EACH_INDEX (d, site->indices)
            PUSH(g.nothing, operand_size(-1));
    EACH_INDEX (i, site->axes.count ? (Vars){0} : site->level->counters)
        copier_map(g.copier, site->level->counters.at[i], element.at[i]);
    return emit_terms(&g, 0);
}

/* One of a site's accumulations. */
typedef struct {
    const AccumulationSite *site;
    int position;
    Operand summed; /* if `is_summed`, an array over the window */
    bool is_summed;
} Addend;

typedef VEC(Addend) Addends;

/* The site, with the sums of its store in place of that. Each stands first in its dimensions. */
static const AccumulationSite *emit_factored(Builder *b, const AccumulationSite *site)
{
    SavedValue *store = duplicate(site->loads.at[0], sizeof(SavedValue));
    Operands shape = CLONE(operand_shape(store->held));
    Ints summed = {0};
    EACH (counter, site->summed) {
        EACH_INDEX (d, store->level->counters)
            if (store->level->counters.at[d] == counter)
                PUSH(summed, d);
        shape.at[LAST(summed)] = emit_extent(b, site, counter);
    }
    Tabulation each = tabulation_open(b, shape);
    Tabulation terms = tabulation_open(b, space_shape(site->summed));
    Operands indices = CLONE(each.indices);
    EACH_INDEX (i, summed)
        indices.at[summed.at[i]] = terms.indices.at[i];
    Operands total = tabulation_sum(b, terms, LIST(Operands, emit_index(b, store->held, indices)));
    store->held = tabulation_map(b, each, total).at[0];
    AccumulationSite *factored = duplicate(site, sizeof(AccumulationSite));
    factored->loads = LIST(SavedValues, store);
    return factored;
}

/* Sums are made in a nest of their own, which back ends may know as a contraction. */
static Addends emit_addends(Builder *b, const AccumulationSite *site)
{
    bool sums = site->summed.count > 0 && site->totals.count == 0;
    Operands arrays = ZEROED(Operands, site->values.count);
    if (sums) {
        Slice window = site_window(site);
        Tabulation each = tabulation_open(b, slice_shape(window));
        arrays =
            tabulation_map(b, each, emit_site_at(b, site, window_element(window, each.indices)));
    }
    Addends addends = {0};
    EACH_INDEX (i, arrays)
        PUSH(addends, (Addend){site, i, arrays.at[i], sums});
    return addends;
}

static bool windows_equal(Slice a, Slice b)
{
    return exp_equal(&(Exp){EXP_INDEX, .index = {.slice = a}},
                     &(Exp){EXP_INDEX, .index = {.slice = b}});
}

/* The addends have one window. */
static Operand emit_added(Builder *b, Operand array, bool blank, Addends addends)
{
    Slice window = site_window(addends.at[0].site);
    Operands fixed = {0}, extents = {0};
    EACH_INDEX (d, window) {
        if (!window.at[d].ranged) {
            PUSH(fixed, window.at[d].start);
            PUSH(extents, operand_shape(array).at[d]);
        }
    }
    Operand within = emit_within(b, fixed, extents);
    Stms outer = body_open(b);
    Tabulation each = tabulation_open(b, slice_shape(window));
    Operands element = window_element(window, each.indices);
    Operand total = blank ? (Operand){0} : emit_index(b, array, element);
    EACH (addend, addends) {
        Operand term = addend.is_summed ? emit_index(b, addend.summed, each.indices)
                                        : emit_site_at(b, addend.site, element).at[addend.position];
        total = operand_is_number(total) ? emit_plus(b, total, term) : term;
    }
    Operands added = tabulation_map(b, each, LIST(Operands, total));
    if (fixed.count > 0)
        added = emit(b, (Exp){EXP_UPDATE, .update = {array, window, added.at[0]}});
    return emit_guarded(b, outer, within, added, LIST(Operands, array)).at[0];
}

static Operand emit_binned(Builder *b, Operand array, Addend addend)
{
    const AccumulationSite *site = addend.site;
    Operands shape = space_shape(site->level->counters);
    Nest nest = {.folds = LIST(Folds, fold_of_sum(b, operand_prim(array)))};
    nest.folds.at[0].destinations = LIST(Operands, array);
    nest.folds.at[0].rank = site->indices.count;
    nest.space = LIST(Vars, var_counter("i", emit_product(b, shape)));
    Stms outer = body_open(b);
    Operands terms = emit_site_at(b, site, emit_unflatten(b, operand_of(nest.space.at[0]), shape));
    Operands fed =
        CONCAT(DROP(terms, site->values.count), LIST(Operands, terms.at[addend.position]));
    nest.body = body_close(b, outer, fed);
    return emit_value(b, exp_soac(nest));
}

static Operand emit_all_added(Builder *b, Operand array, bool blank, Addends addends)
{
    Addends binned = {0};
    while (addends.count > 0) {
        Addends alike = {0}, rest = {0};
        Slice window = site_window(addends.at[0].site);
        EACH (addend, addends) {
            Addends *group = addend.site->axes.count == 0                      ? &binned
                             : windows_equal(site_window(addend.site), window) ? &alike
                                                                               : &rest;
            PUSH(*group, addend);
        }
        if (alike.count > 0)
            array = emit_added(b, array, blank, alike);
        blank = blank && alike.count == 0;
        addends = rest;
    }
    EACH (addend, binned)
        array = emit_binned(b, array, addend);
    return array;
}

void emit_gathered(Builder *b, AccumulationSites sites, Vars roots, Operands arrays,
                   const VarSet *blank)
{
    Addends all = {0};
    EACH (site, sites)
        APPEND(all, emit_addends(b, site->factored ? emit_factored(b, site) : site));
    EACH_INDEX (i, roots) {
        Addends own = {0};
        EACH (addend, all)
            if (addend.site->roots.at[addend.position] == roots.at[i])
                PUSH(own, addend);
        arrays.at[i] = emit_all_added(b, arrays.at[i], var_set_has(blank, roots.at[i]), own);
    }
}
