/* Gives each contraction a map of its own, since tiles take one fold at each point. A gated layer
 * has two, and so does the gradient of a layer, which finds its activations again.
 *
 *     map j {                                  firsts = map j { fold k { a[i, k] * u[k, j] } }
 *         x = fold k { a[i, k] * u[k, j] }     map j {
 *         y = fold l { b[i, l] * v[l, j] }  =>     y = fold l { b[i, l] * v[l, j] }
 *         f(x, y) }                                f(firsts[j], y) }
 *
 * This is loop fission. Folds of one length have been merged, and stay so, unless tensor cores
 * would take them one by one. */
#include "ir/slice.h"
#include "ir/target.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/classify.h"
#include "passes/schedule/tensorise.h"

DEFINE_RULE(RULE_SPLIT_CONTRACTIONS, "split-contraction");

static bool suits_tensor_cores(const Nest *merged)
{
    Factor factors[2];
    EACH (term, merged->body->results)
        if (!term.var || !term.var->definition || !find_factors(term.var->definition, factors))
            return false;
    return target_can(CAN_MULTIPLY_MATRICES) && merged->body->results.count == merged->folds.count;
}

/* A statement for each of its folds, if they are better apart. Those share what they have in
 * common. */
static Stms separate_folds(const Stm *stm)
{
    Axis axis;
    Stms folds = {0}, needed;
    if (!stm_is_axis(stm, &axis) || !axis_only_folds(axis) || !suits_tensor_cores(axis.nest))
        return LIST(Stms, stm);
    EACH_INDEX (i, axis.nest->folds) {
        Operands term = SLICE(axis.body->results, i, i + 1);
        body_slice(axis.body, LIST(Vars, term.at[0].var), &needed);
        Stm *fold = duplicate(stm, sizeof *stm);
        fold->pattern = SLICE(stm->pattern, i, i + 1);
        fold->exp = exp_soac((Nest){axis.nest->space, SLICE(axis.nest->folds, i, i + 1),
                                    .body = NEW(Body, needed, term)});
        PUSH(folds, fold);
    }
    return folds;
}

/* A map's statements, with those folds apart. None if it is no map. */
static Stms point_stms(const Stm *stm)
{
    Axis map;
    Stms stms = {0};
    EACH (own, stm_is_axis(stm, &map) && axis_is_map(map) ? map.body->stms : (Stms){0})
        APPEND(stms, separate_folds(own));
    return stms;
}

static bool may_split(const Stm *stm, void *unused)
{
    (void)unused;
    return costly_stms(point_stms(stm)).count > 1;
}

/* A map like that one, which gives the totals of the last of some of its statements. It repeats
 * what that needs, and so is a contraction only if all of that is plain. */
static const Stm *map_of_totals(const Stm *map, Stms stms)
{
    Vars totals = LAST(stms)->pattern;
    Body *body = NEW(Body, .results = operands_of(totals));
    body_slice(&(Body){stms}, totals, &body->stms);
    Nest nest = {exp_nest(&map->exp)->space, .body = body};
    Stm *stm = duplicate(map, sizeof *map);
    stm->exp = exp_soac(nest);
    stm->pattern = (Vars){0};
    EACH (total, totals)
        PUSH(stm->pattern, var_new(total->name, type_array(total->type, space_shape(nest.space))));
    return stm;
}

/* The nest around a map. */
typedef struct {
    const Nest *nest;
    const Accesses *accesses; /* once they are needed */
} OuterNest;

typedef struct {
    Copier copier;
    OuterNest *rows;
} ContractionSplitter;

/* The maps that take its place. */
static Stms split_map(OuterNest *rows, const Stm *map)
{
    rows->accesses = rows->accesses ?: body_accesses(rows->nest->body, rows->nest->space);
    Nest nest = *exp_nest(&map->exp);
    Stms stms = point_stms(map), maps = {0}, rest = {0};
    int costly = costly_stms(stms).count;
    EACH (stm, stms) {
        PUSH(rest, stm);
        const Stm *ahead = costly > 1 && stm_folds(stm, NULL) ? map_of_totals(map, rest) : NULL;
        if (!ahead || !nest_contracts_with(rows->accesses, ahead, rows->nest->space.at[0]) ||
            !rule_try(RULE_SPLIT_CONTRACTIONS, stm))
            continue;
        costly--;
        PUSH(maps, ahead);
        TRUNCATE(rest, rest.count - 1);
        EACH_INDEX (i, stm->pattern) {
            Index load = {operand_of(ahead->pattern.at[i]),
                          LIST(Slice, subscript_at(operand_of(nest.space.at[0])))};
            PUSH(rest, NEW(Stm, SLICE(stm->pattern, i, i + 1), {EXP_INDEX, .index = load},
                           .location = stm->location));
        }
    }
    nest.body = NEW(Body, rest, nest.body->results);
    PUSH(maps, maps.count > 0 ? stm_with_nest(map, nest) : map);
    return maps;
}

static void split_stm(Copier *c, const Stm *stm)
{
    ContractionSplitter *s = (ContractionSplitter *)c;
    OuterNest *around = s->rows;
    s->rows = exp_nest(&stm->exp) ? NEW(OuterNest, exp_nest(&stm->exp)) : around;
    EACH (part, around && may_split(stm, NULL) ? split_map(around, stm) : LIST(Stms, stm))
        copy_stm(c, part);
    s->rows = around;
}

static const Program *split_contractions(const Program *program)
{
    if (!program_contains(program, may_split, NULL))
        return program;
    int64_t before = rule_control.applied;
    ContractionSplitter s = {*copier_new(NEW(Builder, &lore_soacs))};
    s.copier.statement = split_stm;
    const Program *split = copy_program(&s.copier, program);
    return rule_control.applied > before ? pass_simplify.run(split) : program;
}

const Pass pass_split_contractions = {"split-contractions", "soacs", NULL, split_contractions};
