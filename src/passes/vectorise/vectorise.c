/* Chooses, for each nest, between giving it a step and leaving that to the nests inside it. Where
 * the answer depends on sizes, the program gets both versions and a test. */
#include "passes/vectorise/vectorise.h"

#include "ir/tables/access.h"
#include "ir/tables/aliases.h"
#include "passes/pass.h"
#include "passes/report.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_WIDEN, "widen");
DEFINE_RULE(RULE_FISSION, "split-loop");
DEFINE_RULE(RULE_RACE, "race-lanes");
DEFINE_RULE(RULE_COMPACT, "compact-lanes");

enum { FEW_TRIPS = 4, MANY_TRIPS = 512 };

static const double SAFE_GAIN = 2.5;

typedef struct {
    Copier copier;
    StringMap *verdicts; /* by source position: why a nest has no step */
    bool may_race; /* not while candidates are made, since the cost model cannot judge a race */
    bool is_in_kernel;
} Vectoriser;

/* ---- Looking a nest over ---- */

typedef struct {
    Divergence divergence;
    int narrowest, widest; /* bytes, among the data that differ from point to point */
    int size, depth;
    bool is_costly; /* some operation on floats is */
    bool loops_over_roots;
    bool is_elementary, shares_work; /* it has such a function; one is the same at all points */
    Operands widths;                 /* of the innermost nests inside */
} Survey;

static void survey_data(Survey *s, Operands values)
{
    EACH (value, values) {
        int bytes = prim_bytes(operand_prim(value));
        if (!operand_varies_with(s->divergence.accesses, value, s->divergence.counter) ||
            operand_prim(value) <= PRIM_BOOL)
            continue;
        s->narrowest = s->narrowest && s->narrowest < bytes ? s->narrowest : bytes;
        s->widest = s->widest > bytes ? s->widest : bytes;
    }
}

static void survey_arithmetic(Survey *s, const Stm *stm, int depth)
{
    Operand result = operand_of(stm->pattern.at[0]);
    s->is_costly |= scalar_op_has(stm->exp.apply.op, TRAIT_COSTLY);
    s->loops_over_roots |= depth > 0 && stm->exp.apply.op == SCALAR_SQRT;
    if (!scalar_op_has(stm->exp.apply.op, TRAIT_ELEMENTARY))
        return;
    s->is_elementary = true;
    s->shares_work |= !operand_varies_with(s->divergence.accesses, result, s->divergence.counter);
}

static void survey_body(Survey *s, const Body *body, int depth)
{
    s->depth = s->depth > depth ? s->depth : depth;
    EACH (stm, body->stms) {
        const Exp *exp = &stm->exp;
        s->size++;
        if (exp->kind == EXP_APPLY && prim_is_float(stm->pattern.at[0]->type.prim))
            survey_arithmetic(s, stm, depth);
        if (stm_is_load(stm) || exp->kind == EXP_LOOP ||
            prim_is_float(stm->pattern.at[0]->type.prim))
            survey_data(s, operands_of(stm->pattern));
        if (exp_nest(exp) && !body_contains(exp_nest(exp)->body, stm_is_nest, NULL))
            APPEND(s->widths, space_shape(exp_nest(exp)->space));
        EACH (inner, exp_bodies(exp))
            survey_body(s, inner, depth + (exp->kind == EXP_LOOP || exp_nest(exp)));
    }
}

static Survey survey_nest(const Nest *nest)
{
    Survey s = {{body_accesses(nest->body, nest->space), nest->space.at[0]}};
    survey_body(&s, nest->body, 0);
    if (nest->after.body)
        survey_body(&s, nest->after.body, 0);
    survey_data(&s, nest->body->results);
    return s;
}

/* A register of the narrowest data, or two of the widest. A short body that would wait on its own
 * results gets several times that, so that independent chains overlap. So does a longer one with
 * loops in loops, as its time goes to the innermost. Elementary functions, and square
 * roots along a row, are long chains too. A function that all lanes share is spread over more. */
static int choose_lanes(const Stm *stm, const Survey *s)
{
    enum { SHORT_FOLD = 12, SHORT_LOOP = 60, SHORT_LOOPS = 240, MOST_IN_ROW = 16 };
    const Nest *nest = exp_nest(&stm->exp);
    int bytes = s->widest == 0 ? 4 : s->narrowest > s->widest / 2 ? s->narrowest : s->widest / 2;
    int lanes = current_target.vector_bytes / bytes;
    bool is_serial = stm->exp.op.info == &op_serial;
    bool reduces = nest->folds.count > 0 && !nest->after.body && !nest_is_histogram(nest);
    if (s->depth > 0)
        lanes *= s->size <= (s->depth > 1 ? SHORT_LOOPS : SHORT_LOOP) ? 2 : 1;
    else if (reduces && s->size <= SHORT_FOLD && !s->is_costly && s->widest > 0)
        lanes = current_target.vector_bytes / s->widest * (is_serial && s->narrowest > 1 ? 2 : 4);
    bool is_row = is_serial && lanes >= MOST_IN_ROW;
    bool is_slow_row =
        s->loops_over_roots && s->depth == 1 && s->widths.count == 1 && s->size <= SHORT_LOOP;
    if (s->size <= SHORT_LOOPS / 2 &&
        (s->depth > 0 ? s->shares_work || is_slow_row : s->is_elementary && !is_row))
        lanes *= 2;
    Operand width = nest->space.at[0]->limit;
    while (lanes > MOST_LANES || (!width.var && lanes / 2 >= width.constant.integer))
        lanes /= 2;
    return lanes;
}

/* ---- Versions ---- */

static void vectorise_stm(Copier *c, const Stm *stm);

static Copier *copier_inside(const Vectoriser *v, bool may_race)
{
    Vectoriser *inside =
        NEW(Vectoriser, .verdicts = v->verdicts, .may_race = may_race, .is_in_kernel = true);
    copier_init(&inside->copier, NEW(Builder, v->copier.builder->lore));
    inside->copier.statement = vectorise_stm;
    return &inside->copier;
}

/* The nest with the pass applied to what is inside it. */
static Nest nest_improved(const Vectoriser *v, const Stm *stm, Nest nest, bool may_race)
{
    Exp exp = exp_like_nest(&stm->exp, nest);
    exp = copy_exp(copier_inside(v, may_race), &exp);
    return *exp_nest(&exp);
}

static bool gains(const Nest *version, const Nest *plain, int trips, double speed_up)
{
    return speed_up * nest_point_time(version, trips) < nest_point_time(plain, trips);
}

/* Lanes have no branches to mispredict. Whether scalar code does is for a race to tell. */
static bool may_gain(const Stm *stm, const Survey *s, const Nest *version, const Nest *plain)
{
    enum { MISPREDICTION = 8 };
    double time = nest_point_time(plain, MANY_TRIPS);
    EACH (inner, s->depth == 0 ? exp_nest(&stm->exp)->body->stms : (Stms){0})
        if (inner->exp.kind == EXP_BRANCH && stm_is_doubtful(inner, (void *)&s->divergence))
            time += MISPREDICTION;
    return CLEAR_GAIN * nest_point_time(version, MANY_TRIPS) < time;
}

static void require(Version *version, const Lore *lore, Operand less, Operand more)
{
    Builder test = {lore, version->test};
    version->suits =
        emit_binary(&test, SCALAR_AND, version->suits, emit_binary(&test, SCALAR_LE, less, more));
    version->test = test.stms;
}

/* Lanes across a nest with loops inside need points to fill them; and if long nests inside could
 * keep many cores busy instead, points for those too. The versions sum in different orders, so the
 * number of cores that there really are has no say. */
static void require_points(Version *version, const Lore *lore, const Stm *stm, const Survey *s)
{
    enum { MANY_CORES = 16, LONG_NEST = 1024 };
    Builder test = {lore, version->test};
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    Operand are_short = operand_bool(true);
    EACH (width, stm->exp.op.info == &op_serial ? (Operands){0} : s->widths) {
        Operand is_short = width.var && !var_set_has(&outside, width.var)
                               ? operand_bool(false)
                               : emit_binary(&test, SCALAR_LT, width, operand_size(LONG_NEST));
        are_short = emit_binary(&test, SCALAR_AND, are_short, is_short);
    }
    int64_t half = version->nest.step / 2;
    Operand enough =
        emit_select(&test, are_short, operand_size(half), operand_size(MANY_CORES * half));
    version->test = test.stms;
    require(version, lore, enough, version->nest.space.at[0]->limit);
}

/* They may also gain only while the nests inside are too short for vectors of their own. */
static void require_short(Version *version, const Lore *lore, const Stm *stm, Operands widths,
                          int longest)
{
    VarSet outside = {0};
    var_set_add_all(&outside, stm_free_vars(stm));
    version->refusal = "the nests inside it differ in length";
    EACH (width, widths) {
        if (width.var && !var_set_has(&outside, width.var))
            continue;
        version->refusal = NULL;
        if (width.var)
            require(version, lore, width, operand_size(longest));
    }
}

/* Twice the lanes cost a loop that waits on itself little more time. */
static Version version_widened(const Lore *lore, const Stm *stm, const Survey *s)
{
    enum { MOST_STMS = 240 };
    int lanes = choose_lanes(stm, s);
    Version version = nest_widened(lore, stm, lanes);
    Operand width = exp_nest(&stm->exp)->space.at[0]->limit;
    bool has_room = 2 * lanes <= MOST_LANES && (width.var || lanes < width.constant.integer);
    if (version.refusal || !has_room || s->depth != 1 || s->size > MOST_STMS ||
        !operand_is(version.suits, true) ||
        !body_contains(version.nest.body, stm_waits_on_itself, NULL))
        return version;
    return nest_widened(lore, stm, 2 * lanes);
}

/* A large nest has to gain more, to be worth a second version. */
static Version version_in_lanes(const Vectoriser *v, const Stm *stm, const Survey *s,
                                const Nest *plain)
{
    enum { LARGE = 100 };
    const Lore *lore = v->copier.builder->lore;
    Version version = version_widened(lore, stm, s);
    if (version.refusal)
        return version;
    version.nest = nest_improved(v, stm, version.nest, false);
    bool has_choice = s->widths.count > 0, is_large = s->size > LARGE;
    bool parts_ways =
        body_contains(exp_nest(&stm->exp)->body, stm_parts_ways, (void *)&s->divergence);
    double wanted = !is_large ? CLEAR_GAIN : has_choice ? 3 : parts_ways ? SAFE_GAIN : CLEAR_GAIN;
    int shortest = is_large && s->widths.count == 1 ? 2 * FEW_TRIPS : FEW_TRIPS;
    if (!is_large && !gains(&version.nest, plain, MANY_TRIPS, wanted) &&
        may_gain(stm, s, &version.nest, plain))
        return version;
    if (!gains(&version.nest, plain, MANY_TRIPS, wanted) &&
        !(has_choice && gains(&version.nest, plain, shortest, wanted)))
        return (Version){"too much of it would still go lane by lane"};
    if (s->depth > 0 && (has_choice || !(is_large || parts_ways)))
        require_points(&version, lore, stm, s);
    int longest = MANY_TRIPS;
    while (longest > FEW_TRIPS && !gains(&version.nest, plain, longest, is_large ? 1 : CLEAR_GAIN))
        longest /= 2;
    if (longest < MANY_TRIPS)
        require_short(&version, lore, stm, s->widths, longest);
    return version;
}

static Operands emit_versions(Builder *b, const Stm *stm, Version wide, Nest plain)
{
    Exp general = exp_like_nest(&stm->exp, plain);
    if (wide.refusal || operand_is(wide.suits, false))
        return emit_certified(b, stm->certificates, general);
    APPEND(b->stms, wide.test);
    Exp exp = exp_like_nest(&stm->exp, wide.nest);
    if (!wide.suits.var)
        return emit_certified(b, stm->certificates, exp);
    Stms outer = body_open(b);
    const Body *chosen = body_close(b, outer, emit_certified(b, stm->certificates, exp));
    outer = body_open(b);
    const Body *other = body_close(b, outer, emit_certified(b, stm->certificates, general));
    return emit_shortcut(b, wide.suits, chosen, other);
}

static const char *size_refusal(const Nest *nest, const Survey *s)
{
    enum { MOST_STMS = 1500, DEEPEST = 6, NARROWEST = 4 };
    Operand width = nest->space.at[0]->limit;
    if (!width.var && width.constant.integer < NARROWEST)
        return "it is too short";
    return s->size > MOST_STMS || s->depth > DEEPEST ? "it is too large" : NULL;
}

/* ---- Where it depends on the data ---- */

/* The version that the cost model has chosen, and what it can say of that. */
typedef struct {
    const Stm *stm;
    Divergence divergence;
    Version wide;
    enum { SURE_TO_GAIN, LIKELY_TO_GAIN, MAY_GAIN } outlook;
    bool is_light; /* a race for each vector would cost a good part of its time */
} Candidate;

static Candidate judge(const Stm *stm, Survey *s, Version wide, const Nest *plain)
{
    enum { LIGHT = 64 };
    Candidate c = {stm, s->divergence, wide, SURE_TO_GAIN,
                   nest_point_time(plain, FEW_TRIPS) < LIGHT};
    const Body *body = exp_nest(&stm->exp)->body;
    if (wide.refusal || !body_contains(body, stm_is_doubtful, &s->divergence))
        return c;
    bool is_safe = gains(&wide.nest, plain, MANY_TRIPS, SAFE_GAIN);
    if (body_contains(body, stm_parts_ways, &s->divergence))
        c.outlook = is_safe ? LIKELY_TO_GAIN : MAY_GAIN;
    else if (s->depth == 0 && !gains(&wide.nest, plain, MANY_TRIPS, CLEAR_GAIN))
        c.outlook = MAY_GAIN;
    else if (!is_safe)
        c.outlook = LIKELY_TO_GAIN;
    return c;
}

static void remark_race(const Stm *stm)
{
    remark(stm->location, "raced", "this %s is timed with lanes and without, as it runs",
           remark_noun(stm));
}

static const Body *way_compacted(const Candidate *c, const Block *block)
{
    int most = 2 * current_target.vector_bytes / prim_bytes(PRIM_I32);
    int lanes = c->wide.nest.step < most ? c->wide.nest.step : most;
    double trip_time = nest_point_time(&c->wide.nest, MANY_TRIPS) / MANY_TRIPS;
    const Body *way = block_compacted(block, c->divergence, lanes, trip_time);
    if (!way || !rule_try(RULE_COMPACT, c->stm))
        return NULL;
    remark(c->stm->location, "compacted", "this %s packs its longest loops together in %d lanes",
           remark_noun(c->stm), lanes);
    return way;
}

static bool maps_only_numbers(const Nest *nest)
{
    EACH (value, nest_mapped(nest))
        if (operand_is_array(value))
            return false;
    return true;
}

/* Null unless its points are light, or it has a loop to compact. */
static const Body *raced_in_blocks(const Vectoriser *v, const Candidate *c)
{
    const Nest *nest = exp_nest(&c->stm->exp);
    int64_t most = operand_bound(nest->space.at[0]->limit);
    if (!nest_splits_into_blocks(nest) || (most >= 0 && most < BLOCK_POINTS / 4) ||
        !rule_permitted(RULE_RACE))
        return NULL;
    Block block = blocks_open(v->copier.builder->lore, c->stm);
    Copier *widening = copier_inside(v, false);
    const Body *compacted = way_compacted(c, &block);
    if (!compacted && !(c->is_light && maps_only_numbers(nest)))
        return NULL;
    rule_applied(RULE_RACE, c->stm, NULL);
    remark_race(c->stm);
    Bodies ways = compacted ? LIST(Bodies, copy_body(widening, compacted)) : (Bodies){0};
    PUSH(ways, copy_body(widening, block_points(&block)));
    PUSH(ways, block_points(&block));
    return blocks_close(&block, ways, widening);
}

/* Light points do without a race for each vector, if they can. */
static Version raced_in_steps(const Vectoriser *v, Candidate c, const Nest *plain)
{
    enum { LIGHTEST = 12 };
    if (c.outlook == LIKELY_TO_GAIN && nest_point_time(plain, MANY_TRIPS) <= LIGHTEST)
        return c.wide;
    const Lore *lore = v->copier.builder->lore;
    const Stm *raced = stm_raced(lore, c.stm, c.divergence);
    Version both = raced ? nest_widened(lore, raced, c.wide.nest.step) : (Version){0};
    if (!raced || both.refusal || !rule_try(RULE_RACE, c.stm))
        return c.outlook == LIKELY_TO_GAIN ? c.wide : (Version){"its points may go different ways"};
    remark_race(c.stm);
    c.wide.nest = nest_improved(v, c.stm, both.nest, false);
    return c.wide;
}

/* Whether the pass may do more with it than while candidates are made. */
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

/* ---- A nest ---- */

static const Body *vectorised(const Vectoriser *v, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    Survey survey = survey_nest(nest);
    Nest plain = nest_improved(v, stm, *nest, false);
    Version wide = {size_refusal(nest, &survey)};
    if (!wide.refusal)
        wide = version_in_lanes(v, stm, &survey, &plain);
    if (!wide.refusal && !rule_try(RULE_WIDEN, stm))
        wide.refusal = "that rewrite is switched off";
    Candidate candidate = v->may_race ? judge(stm, &survey, wide, &plain) : (Candidate){0};
    if (candidate.outlook != SURE_TO_GAIN) {
        const Body *blocks = raced_in_blocks(v, &candidate);
        if (blocks)
            return blocks;
        wide = raced_in_steps(v, candidate, &plain);
    }
    if (remarks_wanted && wide.refusal)
        string_map_put(v->verdicts, location_text(stm->location), wide.refusal);
    if ((wide.refusal || !operand_is(wide.suits, true)) && v->may_race &&
        body_contains(nest->body, has_more_ways, NULL))
        plain = nest_improved(v, stm, *nest, true);
    Builder choice = {v->copier.builder->lore, .location = stm->location,
                      .attributes = stm->attributes};
    Operands results = emit_versions(&choice, stm, wide, plain);
    return body_close(&choice, (Stms){0}, results);
}

/* Null unless the map is sure to gain from lanes, and has a good part of the loop's work. */
static const Body *loop_split(const Vectoriser *v, const Stm *stm)
{
    Fission fission = loop_fission(v->copier.builder->lore, stm, v->is_in_kernel);
    const Nest *map = exp_nest(&fission.map->exp);
    Survey survey = survey_nest(map);
    Nest plain = nest_improved(v, fission.map, *map, false);
    Version wide = {size_refusal(map, &survey)};
    if (!wide.refusal)
        wide = version_in_lanes(v, fission.map, &survey, &plain);
    if (wide.refusal || !gains(&wide.nest, &plain, 2 * FEW_TRIPS, SAFE_GAIN) ||
        4 * body_run_time(map->body) < loop_trip_time(&stm->exp.loop) ||
        !rule_try(RULE_FISSION, stm))
        return NULL;
    remark(stm->location, "split", "this loop's independent work goes ahead of it, in lanes");
    Vectoriser inside = {*copier_new(NEW(Builder, v->copier.builder->lore)), v->verdicts, false,
                         v->is_in_kernel};
    inside.copier.statement = vectorise_stm;
    return copy_body(&inside.copier, fission.body);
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
    return vectorised(v, stm);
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
    EACH (function, remarks_wanted ? program->functions : (Functions){0})
        body_contains(function->body, remark_on, v.verdicts);
    return program;
}

const Pass pass_vectorise = {"vectorise", "kernels", NULL, vectorise};
