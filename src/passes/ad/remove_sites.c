/* Takes the accumulations that can be gathered (sites.h) out of each nest, and makes it give what
 * their terms need instead:
 *
 *     map i < n, j < m { acc[j] += y'[i] * w[i, j] }  =>  map i < n, j < m { }
 *                                                         the sums of gather.c
 *
 * Only accumulators that are opened beside the nest are treated, as no other thread has those.
 * Inner nests come first, in a round of their own, so that the outer see simplified code. */
#include "passes/ad/sites.h"

#include "ir/origin.h"
#include "ir/tables/wise.h"
#include "passes/rules.h"
#include "passes/simplify/simplify.h"
#include "support/remarks.h"

DEFINE_RULE(RULE_GATHER, "gather-sums");
DEFINE_RULE(RULE_IDLE, "idle-accumulator");
DEFINE_RULE(RULE_REPEATED, "repeated-result");
DEFINE_RULE(RULE_REOPENED, "close-of-open");

/* ---- The nest without its sites ---- */

typedef struct {
    Copier copier;
    SiteSurvey survey;
    IdMap sites; /* from the result of each accumulation that goes */
} Stripper;

/* Whether the store is summed over the counter of this level. */
static bool is_summed_at(const SavedValue *store, const SiteLevel *level)
{
    return level->counters.count > store->level->counters.count - store->summed;
}

static Operands held_by(SavedValues stores)
{
    Operands held = {0};
    EACH (store, stores)
        PUSH(held, store->held);
    return held;
}

static void hold(SavedValues stores, Operands values)
{
    EACH_INDEX (i, stores)
        stores.at[i]->held = values.at[i];
}

static Operands strip_nest(Copier *c, const SiteLevel *level)
{
    Builder *b = c->builder;
    const Nest *old = exp_nest(&level->stm->exp);
    SavedValues summed = {0}, mapped = {0};
    EACH (store, level->stores)
        PUSH(*(is_summed_at(store, level) ? &summed : &mapped), store);
    Nest nest = {.folds = copy_folds(c, old->folds),
                 .accumulators = copy_operands(c, old->accumulators)};
    EACH (store, summed)
        PUSH(nest.folds, fold_of_sum(b, operand_prim(store->value)));
    nest.space = copy_binders(c, old->space, POINT_LAMBDA_PARAM);
    Stms outer = body_open(b);
    Operands results = copy_inline(c, old->body);
    int fed = nest_fed_count(old), first_mapped = nest_layout(old).mapped;
    results = CONCAT(CONCAT(TAKE(results, fed), held_by(summed)), DROP(results, fed));
    nest.body = body_close(b, outer, CONCAT(results, held_by(mapped)));

    results = emit_certified(b, copy_operands(c, level->stm->certificates), exp_soac(nest));
    hold(summed, DROP(results, first_mapped));
    hold(mapped, TAKE_LAST(results, mapped.count));
    return CONCAT(TAKE(results, first_mapped),
                  SLICE(results, first_mapped + summed.count, results.count - mapped.count));
}

/* An array is stored as it is when it is bound, whatever then consumes it. */
static void hold_bound(Copier *c, Vars vars)
{
    EACH (var, vars) {
        SavedValue *store = id_map_get(&((Stripper *)c)->survey.stores, var->id);
        if (store)
            store->held = emit_copy(c->builder, copy_operand(c, store->value));
    }
}

/* The loop carries each sum, or each array with a row for every iteration. */
static Operands strip_loop(Copier *c, const SiteLevel *level)
{
    Builder *b = c->builder;
    const Loop *old = &level->stm->exp.loop;
    Loop loop = {.initial = copy_operands(c, old->initial)};
    loop.params = copy_binders(c, old->params, POINT_LAMBDA_PARAM);
    loop.counter = copy_binder(c, old->counter, POINT_LAMBDA_PARAM);
    Stms outer = body_open(b);
    hold_bound(c, old->params);
    Operands results = copy_inline(c, old->body), point = LIST(Operands, operand_of(loop.counter));
    EACH (store, level->stores) {
        bool sums = is_summed_at(store, level);
        Operands rows = sums ? (Operands){0} : LIST(Operands, loop.counter->limit);
        PUSH(loop.params, var_new("terms", type_array(operand_type(store->held), rows)));
        Operand so_far = operand_of(LAST(loop.params));
        PUSH(results,
             sums ? emit_plus(b, so_far, store->held) : emit_update(b, so_far, point, store->held));
    }
    loop.body = body_close(b, outer, results);
    EACH (param, DROP(loop.params, old->params.count))
        PUSH(loop.initial, emit_blank(b, param->type));
    results = emit_certified(b, copy_operands(c, level->stm->certificates),
                             (Exp){EXP_LOOP, .loop = loop});
    hold(level->stores, DROP(results, old->params.count));
    return TAKE(results, old->params.count);
}

/* For the arms that do not reach a store. A term must be zero, but nothing reads any other value.
 * The counters that are summed may begin outside the branch. */
static Operand emit_absent(Builder *b, const SavedValue *store, const SiteLevel *level)
{
    Vars within = DROP(store->level->counters, level->counters.count);
    within.count = within.count > store->summed ? within.count - store->summed : 0;
    return emit_zeros(b, type_array(operand_type(store->value), space_shape(within)));
}

static Operands strip_branch(Copier *c, SiteLevels levels)
{
    Builder *b = c->builder;
    const Stm *stm = levels.at[0]->stm;
    Arms arms = CLONE(stm->exp.branch.arms);
    SavedValues stores = {0};
    EACH_INDEX (i, arms) {
        Stms outer = body_open(b);
        Operands results = copy_inline(c, arms.at[i].body);
        EACH (level, levels)
            EACH (store, level->stores)
                PUSH(results, level == levels.at[i] ? store->held : emit_absent(b, store, level));
        arms.at[i].body = body_close(b, outer, results);
        APPEND(stores, levels.at[i]->stores);
    }
    Branch branch = {copy_operand(c, stm->exp.branch.selector), .arms = arms};
    branch.signature = copy_binders(c, stm->exp.branch.signature, POINT_BRANCH_TYPE);
    APPEND(branch.signature, vars_like(held_by(stores)));
    Operands results =
        emit_certified(b, copy_operands(c, stm->certificates), (Exp){EXP_BRANCH, .branch = branch});
    hold(stores, TAKE_LAST(results, stores.count));
    return TAKE(results, stm->pattern.count);
}

/* The site's terms are all at hand by its last accumulation. */
static void strip_accumulation(Copier *c, const AccumulationSite *site, const Stm *stm)
{
    copier_map_all(c, stm->pattern, copy_operands(c, stm->exp.accumulate.accumulators));
    EACH (store, stm == LAST(site->stms) ? site->totals : (SavedValues){0}) {
        Operands term = LIST(Operands, copy_operand(c, store->value));
        store->held = emit_given(c->builder, copy_operands(c, site->certificates), term).at[0];
    }
}

static Operands strip_levels(Copier *c, SiteLevels levels)
{
    ExpKind kind = levels.at[0]->stm->exp.kind;
    if (kind == EXP_BRANCH)
        return strip_branch(c, levels);
    return (kind == EXP_LOOP ? strip_loop : strip_nest)(c, levels.at[0]);
}

static void strip_stm(Copier *c, const Stm *stm)
{
    const Stripper *s = (Stripper *)c;
    const AccumulationSite *site = id_map_get(&s->sites, stm->pattern.at[0]->id);
    const SiteLevels *levels = id_map_get(&s->survey.levels, stm->pattern.at[0]->id);
    if (site)
        strip_accumulation(c, site, stm);
    else if (levels)
        copier_map_all(c, stm->pattern, strip_levels(c, *levels));
    else
        copy_stm(c, stm);
    hold_bound(c, stm->pattern);
}

static Operands emit_stripped(Builder *b, const Stm *stm, SiteSurvey survey)
{
    Stripper s = {.survey = survey};
    copier_init(&s.copier, b);
    s.copier.statement = strip_stm;
    EACH (site, survey.sites)
        EACH (add, site->stms)
            id_map_put(&s.sites, add->pattern.at[0]->id, site);
    strip_stm(&s.copier, stm);
    return copy_operands(&s.copier, operands_of(stm->pattern));
}

/* ---- The program ---- */

typedef struct {
    Copier copier;
    Surroundings around; /* of the statement in hand */
    int gathered;        /* how many have changed in this round */
} SiteRemover;

static bool is_opened_here(const Builder *b, Operand accumulator)
{
    while (!operand_definition(accumulator, EXP_OPEN)) {
        Operand earlier = operand_predecessor(accumulator);
        if (earlier.var == accumulator.var)
            return false;
        accumulator = earlier;
    }
    for (int i = b->stms.count - 1; i >= 0; i--)
        if (b->stms.at[i] == accumulator.var->definition)
            return true;
    return false;
}

static bool holds_zeros(Operand accumulator)
{
    const Exp *open = operand_definition(accumulator, EXP_OPEN);
    const Exp *made = open ? operand_definition(open->open.value, EXP_REPLICATE) : NULL;
    return made && operand_equal(made->replicate.value,
                                 operand_constant((Scalar){operand_prim(accumulator)}));
}

/* The statement is the last of the open body. Gives its results. */
static Operands gather_from_nest(SiteRemover *s, const Stm *stm)
{
    Builder *b = s->copier.builder;
    Operands accumulators = exp_nest(&stm->exp)->accumulators;
    VarSet chosen = {0}, zeros = {0}, blank = {0};
    EACH (accumulator, accumulators) {
        if (is_opened_here(b, accumulator))
            var_set_add(&chosen, accumulator.var);
        if (holds_zeros(accumulator))
            var_set_add(&zeros, accumulator.var);
    }
    SiteSurvey survey = nest_survey(stm, &chosen, &zeros, s->around);
    EACH (root, chosen.vars)
        if (var_set_has(&survey.remaining, root))
            remark(stm->location, "accumulates",
                   "some sums of this derivative stay in an accumulator");
        else if (var_set_has(&zeros, root))
            var_set_add(&blank, root);
    if (survey.sites.count == 0 || !rule_try(RULE_GATHER, stm))
        return operands_of(stm->pattern);

    s->gathered++;
    TRUNCATE(b->stms, b->stms.count - 1);
    Operands results = CLONE(emit_stripped(b, stm, survey)), arrays = {0};
    int first = b->stms.count;
    EACH_INDEX (i, accumulators)
        if (var_set_has(&chosen, accumulators.at[i].var))
            APPEND(arrays, emit_each(b, EXP_CLOSE, SLICE(results, i, i + 1)));
    emit_gathered(b, survey.sites, chosen.vars, arrays, &blank);
    const Operand *reopened = emit_each(b, EXP_OPEN, arrays).at;
    certify_from(b, first, stm->certificates);
    EACH_INDEX (i, accumulators)
        if (var_set_has(&chosen, accumulators.at[i].var))
            results.at[i] = *reopened++;
    return results;
}

static void gather_in_stm(Copier *c, const Stm *stm)
{
    SiteRemover *s = (SiteRemover *)c;
    const Nest *nest = exp_as_op(&stm->exp, &op_screma);
    int gathered = s->gathered;
    Surroundings around = s->around;
    s->around.nests += exp_nest(&stm->exp) != NULL;
    s->around.loops += stm->exp.kind == EXP_LOOP;
    copy_stm(c, stm);
    s->around = around;
    if (nest && nest->accumulators.count > 0 && s->gathered == gathered)
        copier_map_all(c, stm->pattern, gather_from_nest(s, LAST(c->builder->stms)));
}

/* A nest need not take an accumulator that it gives back as it is. */
static bool idle_accumulator(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_nest(exp);
    Operands results = operands_of(rw->stm->pattern);
    EACH_INDEX (i, nest ? nest->accumulators : (Operands){0})
        if (nest_successors(nest).at[i].var == nest->accumulators.at[i].var)
            results.at[nest_layout(nest).accumulators + i] = nest->accumulators.at[i];
    return rewrite_some_results(rw, results);
}

/* A value that a nest gives twice is stored once. */
static bool repeated_result(Rewrite *rw, const Exp *exp)
{
    const Nest *nest = exp_nest(exp);
    Operands mapped = nest ? nest_mapped(nest) : (Operands){0};
    Vars arrays = TAKE_LAST(rw->stm->pattern, mapped.count);
    for (int later = 1; later < mapped.count; later++) {
        for (int earlier = 0; earlier < later; earlier++) {
            if (!operand_equal(mapped.at[earlier], mapped.at[later]))
                continue;
            Operands results = operands_of(rw->stm->pattern);
            Operand *repeated = &results.at[results.count - mapped.count + later];
            *repeated = operand_of(arrays.at[earlier]);
            rewrite_some_results(rw, results);
            *repeated = emit_copy(rw->builder, *repeated);
            return true;
        }
    }
    return false;
}

/* close(open(a)) => a */
static bool close_of_open(Rewrite *rw, const Exp *exp)
{
    const Exp *open = rewrite_definition(rw, exp->close.value, EXP_OPEN);
    return open && rewrite_to_operand(rw, open->open.value);
}

static const Rule RULES[] = {
    {RULE_IDLE, EXP_OP, idle_accumulator},
    {RULE_REPEATED, EXP_OP, repeated_result},
    {RULE_REOPENED, EXP_CLOSE, close_of_open},
    {0},
};

const Program *program_gather_accumulations(const Program *program)
{
    static const RuleSet TIDYING = {RULES, .moves_arrays = true};
    SiteRemover s = {0};
    copier_init(&s.copier, &(Builder){lore_with(lore_without_derived(program->lore), &table_wise)});
    s.copier.statement = gather_in_stm;
    const Program *gathered = copy_program(&s.copier, program);
    if (s.gathered == 0)
        return program;
    return program_gather_accumulations(
        program_simplify(gathered, (SimplifyOptions){LIST(RuleSets, &TIDYING)}));
}
