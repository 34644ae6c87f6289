/* The pass: gives each nest a step or leaves that to the nests inside it, and splits the loops that
 * are left where that frees work for lanes. */
#include "ir/tables/aliases.h"
#include "passes/pass.h"
#include "passes/report.h"
#include "passes/rules.h"
#include "passes/vectorise/vectoriser.h"
#include "support/ambient.h"

DEFINE_RULE(RULE_WIDEN, "widen");
DEFINE_RULE(RULE_FISSION, "split-loop");

/* ---- A statement ---- */

/* Whether the pass may do more with it than while versions are compared. */
static bool has_more_ways(const Stm *stm, void *unused)
{
    (void)unused;
    const Nest *nest = exp_nest(&stm->exp);
    if (stm->exp.kind == EXP_LOOP)
        return loop_is_fissile(stm);
    return nest && nest->space.count == 1 &&
           body_contains(nest->body, stm_is_doubtful,
                         &(Divergence){body_accesses(nest->body, nest->space), nest->space.at[0]});
}

static const Body *nest_vectorised(const Vectoriser *v, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Versions both = nest_versions(v, stm);
    if (!both.wide.refusal && !rule_try(RULE_WIDEN, stm))
        both.wide.refusal = "that rewrite is switched off";
    const Body *blocks = v->may_race ? versions_raced(v, &both) : NULL;
    if (blocks)
        return blocks;
    if (ambient->remarks_wanted && both.wide.refusal)
        string_map_put(v->verdicts, location_text(stm->location), both.wide.refusal);
    bool may_be_plain = both.wide.refusal || !operand_is(both.wide.suits, true);
    if (may_be_plain && v->may_race && body_contains(nest->body, has_more_ways, NULL))
        both.plain = nest_improved(v, stm, *nest, true);
    return body_of_versions(v->copier.builder->lore, &both);
}

/* Null unless the map is sure to gain from lanes, and has a good part of the loop's work. */
static const Body *loop_split(const Vectoriser *v, const Stm *stm)
{
    enum { LEAST_SHARE = 4 };
    Fission fission = loop_fission(v->copier.builder->lore, stm, v->is_in_kernel);
    Versions both = nest_versions(v, fission.map);
    if (both.wide.refusal || !versions_gain(&both, 2 * FEW_TRIPS, SAFE_GAIN) ||
        LEAST_SHARE * body_run_time(both.plain.body) < loop_trip_time(&stm->exp.loop) ||
        !rule_try(RULE_FISSION, stm))
        return NULL;
    remark(stm->location, "split", "this loop's independent work goes ahead of it, in lanes");
    return copy_body(vectoriser_inside(v, false), fission.body);
}

/* Null if the statement stays as it is, but for what is inside it. */
static const Body *replacement_for(const Vectoriser *v, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (stm->exp.kind == EXP_LOOP)
        return v->may_race && loop_is_fissile(stm) ? loop_split(v, stm) : NULL;
    if (!nest || nest->step > 0 || nest->space.count > 1 ||
        ((stm->attributes & ATTRIBUTE_SCHEDULED) && body_contains(nest->body, stm_is_nest, NULL)))
        return NULL;
    return nest_vectorised(v, stm);
}

static void vectorise_stm(Copier *c, const Stm *stm)
{
    Vectoriser *v = (Vectoriser *)c;
    const Body *replacement = replacement_for(v, stm);
    bool was_in_kernel = v->is_in_kernel;
    v->is_in_kernel |= stm_is_kernel(stm);
    if (replacement) {
        c->statement = copy_stm;
        copier_map_all(c, stm->pattern, copy_inline(c, replacement));
        c->statement = vectorise_stm;
    } else {
        copy_stm(c, stm);
    }
    v->is_in_kernel = was_in_kernel;
}

/* ---- The pass ---- */

static bool has_step(const Stm *stm, void *unused)
{
    (void)unused;
    return exp_nest(&stm->exp) && exp_nest(&stm->exp)->step > 0;
}

static bool remark_on(const Stm *stm, void *verdicts)
{
    const Nest *nest = exp_nest(&stm->exp);
    const char *why = nest ? string_map_get(verdicts, location_text(stm->location)) : NULL;
    if (nest && nest->step > 0 && !body_contains(nest->body, has_step, NULL))
        remark(stm->location, "vectorised", "this %s runs in %d lanes", remark_noun(stm),
               nest->step);
    else if (why && !stm_contains(stm, has_step, NULL))
        remark(stm->location, "not-vectorised", "this %s is not vectorised: %s", remark_noun(stm),
               why);
    return false;
}

static bool repeats(const Stm *stm, void *unused)
{
    return stm->exp.kind == EXP_LOOP || stm_is_nest(stm, unused);
}

static const Program *vectorise(const Program *program)
{
    if (!program_contains(program, repeats, NULL))
        return program;
    const Lore *lore = lore_with(&lore_kernels, &table_aliases);
    Vectoriser v = {.verdicts = NEW(StringMap, 0), .may_race = true};
    copier_init(&v.copier, NEW(Builder, lore));
    v.copier.statement = vectorise_stm;
    if (!lore_carries(program->lore, &table_aliases))
        program = program_in_lore(program, lore);
    program = copy_program(&v.copier, program);
    EACH (function, ambient->remarks_wanted ? program->functions : (Functions){0})
        body_contains(function->body, remark_on, v.verdicts);
    return program;
}

const Pass pass_vectorise = {"vectorise", "kernels", NULL, vectorise};
