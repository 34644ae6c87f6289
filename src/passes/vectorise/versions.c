/* Weighs lanes across a nest against leaving them to the nests inside it. Where the answer depends
 * on sizes, the program gets both versions and a test. */
#include "passes/vectorise/vectoriser.h"

Copier *vectoriser_inside(const Vectoriser *v, bool may_race)
{
    Vectoriser *inside = NEW(Vectoriser, *copier_new(NEW(Builder, v->copier.builder->lore)),
                             v->verdicts, may_race, true);
    inside->copier.statement = v->copier.statement;
    return &inside->copier;
}

Nest nest_improved(const Vectoriser *v, const Stm *stm, Nest nest, bool may_race)
{
    Exp exp = exp_like_nest(&stm->exp, nest);
    exp = copy_exp(vectoriser_inside(v, may_race), &exp);
    return *exp_nest(&exp);
}

/* ---- Gains ---- */

bool versions_gain(const Versions *both, int trips, double speed_up)
{
    return speed_up * nest_point_time(&both->wide.nest, trips) <
           nest_point_time(&both->plain, trips);
}

static bool is_parted_loop(const Stm *stm, void *unused)
{
    const Body *condition = stm->exp.kind == EXP_LOOP ? stm->exp.loop.condition : NULL;
    const Exp *test = condition ? operand_definition(condition->results.at[0], EXP_OP) : NULL;
    (void)unused;
    return test && test->op.info == &op_any;
}

bool versions_part_ways(const Versions *both)
{
    return body_contains(both->wide.nest.body, is_parted_loop, NULL);
}

/* Lanes have no branches to mispredict. Whether scalar code does is for a race to tell. */
static bool may_gain_by_branches(Versions *both)
{
    enum { MISPREDICTION = 8 };
    double time = nest_point_time(&both->plain, MANY_TRIPS);
    EACH (stm, exp_nest(&both->stm->exp)->body->stms)
        if (stm->exp.kind == EXP_BRANCH && stm_is_doubtful(stm, &both->survey.divergence))
            time += MISPREDICTION;
    return both->survey.depth == 0 &&
           CLEAR_GAIN * nest_point_time(&both->wide.nest, MANY_TRIPS) < time;
}

/* ---- Tests of sizes ---- */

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
static void require_points(Version *version, const Lore *lore, const Stm *stm, const NestSurvey *s)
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

/* ---- Choosing ---- */

/* A large nest has to gain more, to be worth a second version. One that only wraps another gains
 * nothing but on the very shortest rows. */
static void weigh(Versions *both, const Lore *lore)
{
    enum { LARGE = 100, LARGE_GAIN = 3 };
    const NestSurvey *s = &both->survey;
    bool has_choice = s->widths.count > 0, is_large = s->size > LARGE;
    bool parts_ways = versions_part_ways(both);
    double wanted = !is_large    ? CLEAR_GAIN
                    : has_choice ? LARGE_GAIN
                    : parts_ways ? SAFE_GAIN
                                 : CLEAR_GAIN;
    int shortest = is_large && s->widths.count == 1 ? 2 * FEW_TRIPS : FEW_TRIPS;
    if (!versions_gain(both, MANY_TRIPS, wanted) &&
        !(has_choice && versions_gain(both, shortest, wanted))) {
        if (is_large || !may_gain_by_branches(both))
            both->wide.refusal = "too much of it would still go lane by lane";
        return;
    }
    if (s->depth > 0 && (has_choice || !(is_large || parts_ways)))
        require_points(&both->wide, lore, both->stm, s);
    int longest = MANY_TRIPS;
    while (longest > FEW_TRIPS && !versions_gain(both, longest, is_large ? 1 : CLEAR_GAIN))
        longest /= 2;
    if (longest < MANY_TRIPS)
        require_short(&both->wide, lore, both->stm, s->widths, longest);
}

Versions nest_versions(const Vectoriser *v, const Stm *stm)
{
    const Lore *lore = v->copier.builder->lore;
    Versions both = {stm, survey_nest(exp_nest(&stm->exp))};
    both.plain = nest_improved(v, stm, *exp_nest(&stm->exp), false);
    both.wide = version_widened(lore, stm, &both.survey);
    if (!both.wide.refusal) {
        both.wide.nest = nest_improved(v, stm, both.wide.nest, false);
        weigh(&both, lore);
    }
    return both;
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

const Body *body_of_versions(const Lore *lore, const Versions *both)
{
    Builder b = {lore, .location = both->stm->location, .attributes = both->stm->attributes};
    Operands results = emit_versions(&b, both->stm, both->wide, both->plain);
    return body_close(&b, (Stms){0}, results);
}
