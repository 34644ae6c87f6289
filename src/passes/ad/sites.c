/* Which accumulations of a nest can be gathered (sites.h), and what it takes. Each index is
 * classified by how it depends on the counters:
 *
 *     acc[k] += v                  fixed: a reduction
 *     acc[i + 1] += v              affine: element e gets the term of i = e - 1
 *     acc[(i + 1) % n] += v        wrapped, or likewise clamped
 *     acc[is[i]] += v              data: a histogram
 *
 * No two indices of an accumulation may share a counter, so that each can be inverted alone. */
#include "passes/ad/sites.h"
#include "ir/tables/wise.h"

enum {
    SHORT_NEST = 8,               /* points, for each of which anything may be computed again */
    CHEAP_TERM = 2 * COST_COSTLY, /* is computed again rather than stored */
    CHEAP_ELEMENT = 4,            /* statements of a map that is not worth storing */
    MOST_FORMS = 3,
    FURTHEST_CLAMP = 4,
};

typedef struct {
    SiteSurvey survey;
    const VarSet *chosen, *blank;
    Surroundings around;
    IdMap roots;
    IdMap homes;  /* from a variable that a level binds, to the level */
    VarSet found; /* the results of the sites' statements */
} Surveyor;

static SiteLevel *home_of(const Surveyor *s, Operand operand)
{
    return operand.var ? id_map_get(&s->homes, operand.var->id) : NULL;
}

static bool are_invariant(const Surveyor *s, Operands operands)
{
    EACH (operand, operands)
        if (home_of(s, operand))
            return false;
    return true;
}

SiteLevels level_path(SiteLevel *level)
{
    return level ? CONCAT(level_path(level->outer), LIST(SiteLevels, level)) : (SiteLevels){0};
}

/* ---- Indices ---- */

typedef VEC(Sum) Sums;

static const Operand *arguments_of(Operand operand, ScalarOp op)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    return exp && exp->apply.op == op ? exp->apply.arguments.at : NULL;
}

static Operand unguarded(Operand operand)
{
    const Exp *use = operand_definition(operand, EXP_USE);
    return use ? unguarded(use->use.value) : operand;
}

/* Sums, one of which the operand is at any point. Addition wraps, and so will they. */
static Sums sums_of(const Surveyor *s, Operand operand, int fuel)
{
    operand = unguarded(operand);
    const Operand *x = arguments_of(operand, SCALAR_SELECT);
    Sums sums = {0};
    if (fuel > 0 && x && home_of(s, operand))
        sums = CONCAT(sums_of(s, x[1], fuel - 1), sums_of(s, x[2], fuel - 1));
    int sign = arguments_of(operand, SCALAR_ADD) ? 1 : -1;
    if (fuel > 0 && (x = arguments_of(operand, sign > 0 ? SCALAR_ADD : SCALAR_SUB))) {
        Sums rights = sums_of(s, x[1], fuel - 1);
        EACH (left, sums_of(s, x[0], fuel - 1)) {
            EACH (right, rights) {
                PUSH(sums, left);
                if (!sum_combine(left, 1, right, sign, &LAST(sums)))
                    return LIST(Sums, sum_atom(operand));
            }
        }
    }
    return sums.count > 0 && sums.count <= MOST_FORMS ? sums : LIST(Sums, sum_atom(operand));
}

static Sums forms_of(const Surveyor *s, Operand operand)
{
    enum { DEEPEST = 6 };
    return sums_of(s, operand, DEEPEST);
}

/* Of two counters, the one that is likelier to be short is the partner. */
static bool as_affine(const Surveyor *s, Sum sum, AffineIndex *affine)
{
    *affine = (AffineIndex){.shift = sum_constant(sum.constant)};
    EACH (term, sum.terms) {
        if (!home_of(s, operand_of(term.var))) {
            PUSH(affine->shift.terms, term);
            continue;
        }
        if (!var_is_counter(term.var) || affine->partner || (term.factor != 1 && term.factor != -1))
            return false;
        if (affine->counter && affine->counter->limit.var)
            *affine =
                (AffineIndex){affine->counter, term.var, affine->sign, term.factor, affine->shift};
        else
            *affine =
                (AffineIndex){term.var, affine->counter, term.factor, affine->sign, affine->shift};
    }
    return affine->counter;
}

static bool as_forms(const Surveyor *s, Operand index, AffineIndices *forms)
{
    Sums sums = forms_of(s, index);
    *forms = ZEROED(AffineIndices, sums.count);
    EACH_INDEX (i, sums)
        if (!as_affine(s, sums.at[i], &forms->at[i]) ||
            forms->at[i].counter != forms->at[0].counter ||
            (forms->at[i].partner && sums.count > 1))
            return false;
    return true;
}

/* counter + shift, where the counter runs over the extent. */
static bool as_shifted(const Surveyor *s, Operand index, Operand extent, AffineIndices *forms)
{
    if (!as_forms(s, index, forms) || forms->count > 1)
        return false;
    AffineIndex form = forms->at[0];
    return !form.partner && form.sign > 0 && operand_equal(form.counter->limit, extent);
}

static bool is_last_of(const Surveyor *s, Operand position, Operand extent)
{
    Sums a = forms_of(s, extent), b = forms_of(s, position);
    Sum gap;
    return !home_of(s, position) && sum_combine(a.at[0], 1, b.at[0], -1, &gap) &&
           gap.terms.count == 0 && gap.constant == 1;
}

/* The side that the shift leads out of must be clamped. */
static bool as_clamped(const Surveyor *s, Operand index, Operand extent, AffineIndices *forms)
{
    bool below = false, above = false;
    for (bool more = true; more;) {
        const Operand *low = arguments_of(unguarded(index), SCALAR_MAX);
        const Operand *high = arguments_of(unguarded(index), SCALAR_MIN);
        more = false;
        for (int i = 0; i < 2 && !more; i++) {
            if (low && operand_is(low[i], 0))
                more = below = true, index = low[!i];
            else if (high && is_last_of(s, high[i], extent))
                more = above = true, index = high[!i];
        }
    }
    if (!(below || above) || !as_shifted(s, index, extent, forms))
        return false;
    Sum shift = forms->at[0].shift;
    return shift.terms.count == 0 && shift.constant >= (below ? -FURTHEST_CLAMP : 0) &&
           shift.constant <= (above ? FURTHEST_CLAMP : 0);
}

/* An unsigned remainder is the same only of what is not negative. */
static bool as_wrapped(const Surveyor *s, Operand index, Operand extent, AffineIndices *forms)
{
    const Operand *plain = arguments_of(unguarded(index), SCALAR_MOD);
    const Operand *x = plain ?: arguments_of(unguarded(index), SCALAR_UMOD);
    if (!x || !operand_equal(x[1], extent) || !as_shifted(s, x[0], extent, forms))
        return false;
    Sum shift = forms->at[0].shift;
    bool by_extent = shift.terms.count == 1 && shift.terms.at[0].var == extent.var &&
                     shift.terms.at[0].factor == 1;
    return plain ||
           (by_extent ? shift.constant >= -1 : shift.terms.count == 0 && shift.constant >= 0);
}

static bool as_axis(const Surveyor *s, Operand index, Operand extent, IndexPattern *axis)
{
    *axis = (IndexPattern){AXIS_FIXED};
    if (!home_of(s, index))
        return true;
    axis->kind = as_forms(s, index, &axis->forms)             ? AXIS_AFFINE
                 : as_clamped(s, index, extent, &axis->forms) ? AXIS_CLAMPED
                 : as_wrapped(s, index, extent, &axis->forms) ? AXIS_WRAPPED
                                                              : AXIS_FIXED;
    return axis->kind != AXIS_FIXED;
}

/* Leaves the site without axes unless every index has one. */
static void find_axes(const Surveyor *s, AccumulationSite *site, Operands shape)
{
    IndexPatterns axes = ZEROED(IndexPatterns, shape.count);
    VarSet taken = {0};
    EACH_INDEX (d, axes) {
        if (!as_axis(s, site->indices.at[d], shape.at[d], &axes.at[d]))
            return;
        EACH (form, TAKE(axes.at[d].forms, axes.at[d].kind != AXIS_FIXED))
            if (!var_set_add(&taken, form.counter) ||
                (form.partner && !var_set_add(&taken, form.partner)))
                return;
    }
    site->axes = axes;
    EACH (counter, site->level->counters)
        if (!var_set_has(&taken, counter))
            PUSH(site->summed, counter);
}

/* Gathering visits whole dimensions. That must not be far more than the nest writes, which a loop
 * may do many times. */
static bool covers_much(const Surveyor *s, const AccumulationSite *site, Operands shape)
{
    EACH_INDEX (d, site->axes) {
        EACH (form, site->axes.at[d].forms) {
            Operand limit = form.counter->limit;
            bool unrelated = s->around.loops > 0 && !size_is_about(limit, shape.at[d]);
            bool window =
                !limit.var || ((form.shift.terms.count > 0 || unrelated) && !form.partner);
            if (window && !operand_equal(limit, shape.at[d]))
                return false;
        }
    }
    return true;
}

bool site_checks_indices(const AccumulationSite *site)
{
    EACH (axis, site->axes)
        if (axis.forms.count > 1)
            return true;
    return false;
}

Operands site_conditions(const AccumulationSite *site)
{
    Operands conditions = site->certificates;
    if (site_checks_indices(site))
        APPEND(conditions, site->indices);
    EACH (level, level_path(site->level)) {
        APPEND(conditions, level->stm->certificates);
        if (level->stm->exp.kind == EXP_BRANCH)
            PUSH(conditions, level->stm->exp.branch.selector);
    }
    return conditions;
}

/* ---- Finding sites ---- */

static void survey_accumulation(Surveyor *s, SiteLevel *level, const Stm *stm)
{
    const Accumulate *add = &stm->exp.accumulate;
    Var *root = id_map_get(&s->roots, stm->pattern.at[0]->id);
    ScalarOp op;
    if (!var_set_has(s->chosen, root) || !add->op.body || !lambda_is_scalar_op(add->op, &op) ||
        op != SCALAR_ADD)
        return;
    AccumulationSite *site = NEW(AccumulationSite, level, .indices = add->indices);
    find_axes(s, site, root->type.shape);
    if (site->axes.count ? !var_set_has(s->blank, root) && !covers_much(s, site, root->type.shape)
                         : s->around.nests > 0)
        return;
    EACH (other, s->survey.sites)
        if (other->level == level && operands_equal(other->indices, add->indices) &&
            operands_equal(other->roots.at[0]->type.shape, root->type.shape))
            site = other;
    if (site->stms.count == 0)
        PUSH(s->survey.sites, site);
    PUSH(site->stms, stm);
    PUSH(site->roots, root);
    PUSH(site->values, add->values.at[0]);
    APPEND(site->certificates, stm->certificates);
}

/* The loops of the way back count like this. */
static bool is_like_a_nest(const Surveyor *s, const Loop *loop)
{
    if (loop->condition || loop->counter->type.prim != PRIM_I64)
        return false;
    Operand limit = loop->counter->limit;
    const Operand *x = arguments_of(limit, SCALAR_MAX);
    return limit.var ? !home_of(s, limit) && (x && operand_is(x[1], 0))
                     : limit.constant.integer >= 0;
}

static void survey_stm(Surveyor *s, SiteLevel *outer, const Stm *stm);

static SiteLevel *survey_level(Surveyor *s, SiteLevel *outer, const Stm *stm, const Body *body,
                               Var *counter)
{
    SiteLevel *level = NEW(SiteLevel, outer, stm, body, outer ? outer->counters : (Vars){0},
                           outer ? outer->depth : 0);
    if (counter) {
        PUSH(level->counters, counter);
        level->depth += counter->limit.var || counter->limit.constant.integer > SHORT_NEST;
        id_map_put(&s->homes, counter->id, level);
    }
    if (stm->exp.kind == EXP_LOOP)
        EACH (param, stm->exp.loop.params)
            id_map_put(&s->homes, param->id, level);
    EACH (inner, body->stms) {
        survey_stm(s, level, inner);
        EACH (var, inner->pattern)
            id_map_put(&s->homes, var->id, level);
    }
    return level;
}

static void survey_stm(Surveyor *s, SiteLevel *outer, const Stm *stm)
{
    bool adds = false;
    EACH (var, stm->pattern)
        adds = adds || var_set_has(s->chosen, id_map_get(&s->roots, var->id));
    if (!adds)
        return;
    const Nest *nest = exp_as_op(&stm->exp, &op_screma);
    SiteLevels *levels = NEW(SiteLevels, 0);
    if (stm->exp.kind == EXP_ACCUMULATE)
        survey_accumulation(s, outer, stm);
    else if (nest && !nest->after.body && are_invariant(s, space_shape(nest->space)))
        PUSH(*levels, survey_level(s, outer, stm, nest->body, nest->space.at[0]));
    else if (stm->exp.kind == EXP_LOOP && is_like_a_nest(s, &stm->exp.loop))
        PUSH(*levels, survey_level(s, outer, stm, stm->exp.loop.body, stm->exp.loop.counter));
    else if (stm->exp.kind == EXP_BRANCH)
        EACH (arm, stm->exp.branch.arms)
            PUSH(*levels, survey_level(s, outer, stm, arm.body, NULL));
    if (levels->count > 0)
        id_map_put(&s->survey.levels, stm->pattern.at[0]->id, levels);
}

/* ---- Slices ---- */

typedef struct {
    Surveyor *surveyor;
    AccumulationSite *site;
    const Var *factor; /* if there is one, nothing else is stored */
    VarSet wanted;     /* to be stored */
    int64_t cost;
} Slicer;

/* Loads, checks, the arithmetic of indices, and widening an f16, which is better stored as it is.
 */
static bool is_light(const Stm *stm)
{
    ExpKind kind = stm->exp.kind;
    if (kind == EXP_CONVERT && operand_prim(stm->exp.convert.value) == PRIM_F16)
        return true;
    if (kind == EXP_APPLY || kind == EXP_CONVERT)
        return !prim_is_float(stm->pattern.at[0]->type.prim);
    return kind == EXP_ASSERT || exp_has(&stm->exp, NATURE_VIEW);
}

/* One element of what a loop carries, read once in an iteration. To read it again would take
 * storing the whole array. */
static bool reads_state(const Surveyor *s, Var *var)
{
    const Exp *read = operand_definition(operand_of(var), EXP_INDEX);
    const SiteLevel *home = read ? home_of(s, read->index.array) : NULL;
    return home && home->stm->exp.kind == EXP_LOOP && var->type.kind == KIND_NUMBER &&
           home->counters.count == home_of(s, operand_of(var))->counters.count;
}

/* If this is an element of a map at an outer level, that map. */
static const Stm *outer_source(const Surveyor *s, const AccumulationSite *site, Var *var)
{
    const Exp *read = operand_definition(operand_of(var), EXP_INDEX);
    const SiteLevel *home = read ? home_of(s, read->index.array) : NULL;
    if (!home || home->depth >= site->level->depth || var->type.kind != KIND_NUMBER ||
        read->index.slice.count > 1)
        return NULL;
    const Stm *source = read->index.array.var->definition;
    const Nest *map = source ? exp_nest(&source->exp) : NULL;
    return map && nest_is_map(map) && map->accumulators.count == 0 ? source : NULL;
}

/* As in `map2 (-) x mean`: to compute an element from the nest's inputs is no more than to store
 * it. */
static bool is_cheap_map(const Surveyor *s, const Stm *map)
{
    Stms stms = exp_nest(&map->exp)->body->stms;
    EACH (stm, stms) {
        const Exp *exp = &stm->exp;
        if (exp->kind == EXP_APPLY ? scalar_op_has(exp->apply.op, TRAIT_COSTLY)
                                   : exp->kind != EXP_INDEX || home_of(s, exp->index.array))
            return false;
    }
    return stms.count <= CHEAP_ELEMENT;
}

static void need(Slicer *slicer, Operands operands);

static void need_pulled(Slicer *slicer, Var *var, const Stm *source)
{
    const Stm *read = var->definition;
    var_set_add(&slicer->site->slice, var);
    var_set_add(&slicer->site->pulled, var);
    slicer->cost += exp_nest(&source->exp)->body->stms.count;
    need(slicer, CONCAT(read->certificates, LIST(Operands, read->exp.index.slice.at[0].start)));
    need(slicer, operands_of(stm_free_vars(source)));
}

static void need_var(Slicer *slicer, Var *var)
{
    Surveyor *s = slicer->surveyor;
    AccumulationSite *site = slicer->site;
    const SiteLevel *home = home_of(s, operand_of(var));
    bool outer = !home || home->depth < site->level->depth;
    if (var->type.kind == KIND_ACCUMULATOR && (outer || id_map_get(&s->roots, var->id))) {
        var_set_add(&site->sinks, var);
        return need(slicer, var->type.shape);
    }
    if (!home || var_is_counter(var) || var_set_has(&site->slice, var))
        return;
    const Stm *source = outer_source(s, site, var);
    if (slicer->factor ? var == slicer->factor
                       : id_map_get(&s->survey.stores, var->id) || !var->definition ||
                             reads_state(s, var) || (outer && !is_light(var->definition))) {
        var_set_add(&slicer->wanted, var);
    } else if (source && (slicer->factor ? var->definition->exp.index.array.var != slicer->factor
                                         : is_cheap_map(s, source))) {
        need_pulled(slicer, var, source);
    } else {
        var_set_add_all(&site->slice, var->definition->pattern);
        slicer->cost += stm_cost(var->definition);
        need(slicer, operands_of(stm_uses(var->definition)));
    }
}

static void need(Slicer *slicer, Operands operands)
{
    EACH (operand, operands)
        if (operand.var)
            need_var(slicer, operand.var);
}

static SavedValue *store_new(Operand value, SiteLevel *level, int summed)
{
    SavedValue *store = NEW(SavedValue, value, level, summed);
    for (; level; level = level->outer)
        PUSH(level->stores, store);
    return store;
}

/* Whether the nest can give the sums as it runs, in an array no larger than the accumulator's. For
 * a histogram, whether the terms are no more than the points of one nest. */
static bool can_store_totals(const AccumulationSite *site)
{
    EACH (axis, site->axes)
        if (axis.forms.count > 1 || (axis.forms.count == 1 && axis.forms.at[0].partner))
            return false;
    Vars innermost = TAKE_LAST(site->level->counters, site->summed.count);
    return site->axes.count ? operands_equal(operands_of(innermost), operands_of(site->summed))
                            : site->level->depth <= 1;
}

static SavedValue *store_of(Surveyor *s, Var *var)
{
    Operand value = operand_of(var);
    if (!id_map_get(&s->survey.stores, var->id))
        id_map_put(&s->survey.stores, var->id, store_new(value, home_of(s, value), 0));
    return id_map_get(&s->survey.stores, var->id);
}

/* The variable, and the arrays that the nests around it make of it. To store one is to store all.
 */
static Vars collections_of(const Surveyor *s, Var *var)
{
    const SiteLevel *home = home_of(s, operand_of(var));
    const Nest *nest = home->outer ? exp_nest(&home->stm->exp) : NULL;
    Vars all = LIST(Vars, var);
    EACH_INDEX (i, nest ? nest_mapped(nest) : (Operands){0})
        if (nest_mapped(nest).at[i].var == var)
            APPEND(all, collections_of(s, home->stm->pattern.at[nest_layout(nest).mapped + i]));
    return all;
}

/* Behind a layer that all points share, as in `w * (x - mean)`, the sum can come before the layer.
 * That is so if what the layer takes back is stored already. */
static bool plan_factored(Surveyor *s, AccumulationSite *site)
{
    Vars stored = {0};
    EACH (store, site->summed.count ? level_path(site->level).at[0]->stores : (SavedValues){0})
        if (store->value.var && id_map_get(&s->survey.stores, store->value.var->id) == store)
            APPEND(stored, collections_of(s, store->value.var));
    EACH (var, stored) {
        const SiteLevel *home = home_of(s, operand_of(var));
        if (home->depth >= site->level->depth || !site_is_linear_in(site, var, home))
            continue;
        site->slice = site->pulled = site->sinks = (VarSet){0};
        need(&(Slicer){s, site, var}, CONCAT(site->values, site_conditions(site)));
        site->loads = LIST(SavedValues, store_of(s, var));
        return site->factored = true;
    }
    return false;
}

/* Whether to store the variable takes a number for every step of every point, where the nest needs
 * those of one point at a time. That is too much for a histogram, or for the sum of a loop's terms.
 */
static bool is_too_large(const Surveyor *s, const AccumulationSite *site, Var *var)
{
    const SiteLevel *home = home_of(s, operand_of(var));
    int depth = home->depth + var->type.shape.count;
    if (depth < 2 || depth < site->level->depth)
        return false;
    for (const SiteLevel *level = home; level; level = level->outer)
        if (level->stm->exp.kind == EXP_LOOP && site->summed.count > 0)
            return true;
    return site->axes.count == 0;
}

/* Decides where the site's terms come from. Returns false if it had better stay as it is. */
static bool plan_site(Surveyor *s, AccumulationSite *site)
{
    Slicer slicer = {s, site};
    Operands terms = CONCAT(site->values, site->axes.count ? (Operands){0} : site->indices);
    need(&slicer, CONCAT(terms, site_conditions(site)));
    bool storable = true, stores_more = false;
    EACH (var, slicer.wanted.vars) {
        bool stored = id_map_get(&s->survey.stores, var->id);
        storable = storable && are_invariant(s, var->type.shape) &&
                   (stored || !is_too_large(s, site, var));
        stores_more = stores_more || !stored;
    }
    bool cheap = slicer.cost <= CHEAP_TERM;
    if (!(cheap && !stores_more) && can_store_totals(site)) {
        EACH (term, terms)
            PUSH(site->totals, store_new(term, site->level, site->summed.count));
        return true;
    }
    if (stores_more && plan_factored(s, site))
        return true;
    if (!storable || (site->axes.count == 0 && slicer.cost >= COST_UNBOUNDED))
        return false;
    EACH (var, slicer.wanted.vars)
        PUSH(site->loads, store_of(s, var));
    return true;
}

static bool note_remaining(const Stm *stm, void *surveyor)
{
    Surveyor *s = surveyor;
    if (stm->exp.kind == EXP_ACCUMULATE || stm->exp.kind == EXP_CALL)
        EACH (var, stm->pattern)
            if (id_map_get(&s->roots, var->id) && !var_set_has(&s->found, var))
                var_set_add(&s->survey.remaining, id_map_get(&s->roots, var->id));
    return false;
}

/* The deeper sites are planned first: what they must store may serve the others too. */
SiteSurvey nest_survey(const Stm *stm, const VarSet *chosen, const VarSet *blank,
                       Surroundings around)
{
    Surveyor s = {.chosen = chosen, blank, around, accumulator_roots(stm)};
    survey_stm(&s, NULL, stm);
    int deepest = 0;
    EACH (site, s.survey.sites)
        deepest = site->level->depth > deepest ? site->level->depth : deepest;
    AccumulationSites planned = {0};
    for (int depth = deepest; depth >= 0; depth--) {
        EACH (site, s.survey.sites) {
            if (site->level->depth != depth || !plan_site(&s, site))
                continue;
            PUSH(planned, site);
            EACH (add, site->stms)
                var_set_add_all(&s.found, add->pattern);
        }
    }
    s.survey.sites = planned;
    stm_contains(stm, note_remaining, &s);
    return s.survey;
}
