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

/* A map's statements, with those folds apart. Gives none unless several do more than plain work. */
static Stms crowded_point(const Stm *stm, int *crowd)
{
    Axis map;
    Stms stms = {0};
    *crowd = 0;
    EACH (own, stm_is_axis(stm, &map) && axis_is_map(map) ? map.body->stms : (Stms){0})
        APPEND(stms, separate_folds(own));
    EACH (own, stms)
        *crowd += !stm_is_plain(own) && !stm_is_fallback(own);
    return *crowd > 1 ? stms : (Stms){0};
}

/* A map like that one, which gives the totals of the last of some of its statements. */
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

static void split_map(ContractionSplitter *s, const Stm *map, Stms stms, int crowd)
{
    OuterNest *rows = s->rows;
    rows->accesses = rows->accesses ?: body_accesses(rows->nest->body, rows->nest->space);
    Nest nest = *exp_nest(&map->exp);
    Stms maps = {0}, rest = {0};
    EACH (stm, stms) {
        PUSH(rest, stm);
        const Stm *ahead = crowd > 1 && stm_folds(stm, NULL) ? map_of_totals(map, rest) : NULL;
        if (!ahead || !nest_contracts_with(rows->accesses, ahead, rows->nest->space.at[0]) ||
            !rule_try(RULE_SPLIT_CONTRACTIONS, stm))
            continue;
        crowd--;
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
    Stm last = *map;
    last.exp = maps.count > 0 ? exp_soac(nest) : map->exp;
    s->rows = &(OuterNest){exp_nest(&map->exp)};
    EACH (stm, CONCAT(maps, LIST(Stms, &last)))
        copy_stm(&s->copier, stm);
}

static void split_stm(Copier *c, const Stm *stm)
{
    ContractionSplitter *s = (ContractionSplitter *)c;
    OuterNest *around = s->rows, own = {exp_nest(&stm->exp)};
    int crowd;
    Stms stms = around ? crowded_point(stm, &crowd) : (Stms){0};
    if (stms.count > 0) {
        split_map(s, stm, stms, crowd);
    } else {
        s->rows = own.nest ? &own : around;
        copy_stm(c, stm);
    }
    s->rows = around;
}

static bool is_crowded(const Stm *stm, void *unused)
{
    (void)unused;
    return crowded_point(stm, &(int){0}).count > 0;
}

static const Program *split_contractions(const Program *program)
{
    if (!program_contains(program, is_crowded, NULL))
        return program;
    int64_t before = rule_control.applied;
    ContractionSplitter s = {*copier_new(NEW(Builder, &lore_soacs))};
    s.copier.statement = split_stm;
    const Program *split = copy_program(&s.copier, program);
    return rule_control.applied > before ? pass_simplify.run(split) : program;
}

const Pass pass_split_contractions = {"split-contractions", "soacs", NULL, split_contractions};
