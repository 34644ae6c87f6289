/* Decides which nests are raced against scalar code: by blocks (blocks.c) if their points are light
 * or they have a loop to compact, and otherwise vector by vector (race.c). */
#include "passes/report.h"
#include "passes/rules.h"
#include "passes/vectorise/vectoriser.h"

DEFINE_RULE(RULE_RACE, "race-lanes");
DEFINE_RULE(RULE_COMPACT, "compact-lanes");

/* What the cost model can say of a version in lanes. */
typedef enum { SURE_TO_GAIN, LIKELY_TO_GAIN, MAY_GAIN } Outlook;

static Outlook outlook_of(Versions *both)
{
    const Body *body = exp_nest(&both->stm->exp)->body;
    if (both->wide.refusal || !body_contains(body, stm_is_doubtful, &both->survey.divergence))
        return SURE_TO_GAIN;
    bool is_safe = versions_gain(both, MANY_TRIPS, SAFE_GAIN);
    if (versions_part_ways(both))
        return is_safe ? LIKELY_TO_GAIN : MAY_GAIN;
    if (both->survey.depth == 0 && !versions_gain(both, MANY_TRIPS, CLEAR_GAIN))
        return MAY_GAIN;
    return is_safe ? SURE_TO_GAIN : LIKELY_TO_GAIN;
}

static const Body *way_compacted(const Versions *both, const PointBlock *block)
{
    const Nest *wide = &both->wide.nest;
    int most = 2 * current_target.vector_bytes / prim_bytes(PRIM_I32);
    int lanes = wide->step < most ? wide->step : most;
    double trip_time = nest_point_time(wide, MANY_TRIPS) / MANY_TRIPS;
    const Body *way = block_compacted(block, both->survey.divergence, lanes, trip_time);
    if (!way || !rule_try(RULE_COMPACT, both->stm))
        return NULL;
    remark(both->stm->location, "compacted", "this %s packs its longest loops together in %d lanes",
           remark_noun(both->stm), lanes);
    return way;
}

/* Whether a race for each vector would cost a good part of the time. */
static bool has_light_points(const Versions *both)
{
    enum { LIGHT = 64 };
    EACH (value, nest_mapped(&both->plain))
        if (operand_is_array(value))
            return false;
    return nest_point_time(&both->plain, FEW_TRIPS) < LIGHT;
}

static const Body *race_in_blocks(const Vectoriser *v, const Versions *both)
{
    const Nest *nest = exp_nest(&both->stm->exp);
    int64_t most = operand_bound(nest->space.at[0]->limit);
    if (!nest_splits_into_blocks(nest) || (most >= 0 && most < BLOCK_POINTS / 4))
        return NULL;
    PointBlock block = blocks_open(v->copier.builder->lore, both->stm);
    Copier *widening = vectoriser_inside(v, false);
    const Body *compacted = versions_part_ways(both) ? way_compacted(both, &block) : NULL;
    if (!compacted && !has_light_points(both))
        return NULL;
    Bodies ways = compacted ? LIST(Bodies, copy_body(widening, compacted)) : (Bodies){0};
    PUSH(ways, copy_body(widening, block_points(&block)));
    PUSH(ways, block_points(&block));
    return blocks_close(&block, ways, widening);
}

/* The lightest points do without, if they can. */
static bool race_in_steps(const Vectoriser *v, Versions *both, Outlook outlook)
{
    enum { LIGHTEST = 12 };
    if (outlook == LIKELY_TO_GAIN && nest_point_time(&both->plain, MANY_TRIPS) <= LIGHTEST)
        return false;
    const Lore *lore = v->copier.builder->lore;
    const Stm *raced = stm_raced(lore, both->stm, both->survey.divergence);
    Version wide = raced ? nest_widened(lore, raced, both->wide.nest.step) : (Version){0};
    if (!raced || wide.refusal)
        return false;
    both->wide.nest = nest_improved(v, both->stm, wide.nest, false);
    return true;
}

const Body *versions_raced(const Vectoriser *v, Versions *both)
{
    Outlook outlook = outlook_of(both);
    bool may_race = outlook != SURE_TO_GAIN && rule_permitted(RULE_RACE);
    const Body *blocks = may_race ? race_in_blocks(v, both) : NULL;
    if (blocks || (may_race && race_in_steps(v, both, outlook))) {
        rule_note(RULE_RACE, both->stm);
        remark(both->stm->location, "raced", "this %s is timed with lanes and without, as it runs",
               remark_noun(both->stm));
    } else if (outlook == MAY_GAIN) {
        both->wide.refusal = "its points may go different ways";
    }
    return blocks;
}
