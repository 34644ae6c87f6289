/* Two nests of one body may work out the same inner fold. A value and its gradient do, once their
 * maps over the samples have merged, since the way back finds each layer's activations again. A
 * map ahead of both then finds the totals once, and merges with the first on the next turn:
 *
 *     xs = map j { relu (fold k { t j k }) }          ts = map j { fold k { t j k } }
 *     ...                                         =>  xs = map j { relu ts[j] }
 *     ys = map j { g (fold k { t j k }) }             ys = map j { g ts[j] }
 *
 * This is common subexpression elimination on slices of the nests. What the fold reads is intact
 * at the second, or that could not read it. One of the two must store an array of that shape
 * already, so that no program comes to need memory of another order. */
#include "ir/query.h"
#include "ir/slice.h"
#include "passes/fusion/fusion.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_SHARE_FOLDS, "share-folds");

typedef struct InnerFold InnerFold;
typedef VEC(InnerFold *) InnerFolds;

struct InnerFold {
    const Stm *fold;
    Stms nests;        /* around it, from the body's own statement inwards */
    const Stm *totals; /* the maps that give it at all their points, and do nothing else */
    bool is_stored;    /* the nests give an array with an element for each */
    InnerFold *first;  /* that is equal to it; null if there is no other */
};

typedef struct {
    Copier copier;
    IdMap repeated; /* from a fold's first result to its InnerFold, if it has a `first` */
    IdMap ahead;    /* from a nest's first result to the InnerFolds that are to be found there */
} FoldSharer;

/* ---- Finding them ---- */

static const Nest *simple_nest(const Stm *stm)
{
    const Nest *nest = exp_as_op(&stm->exp, &op_screma);
    return nest && !nest->after.body && stm->pattern.count > 0 ? nest : NULL;
}

static bool is_long_fold(const Stm *stm)
{
    enum { FEWEST_STEPS = 16 };
    const Nest *nest = simple_nest(stm);
    if (!nest || nest->accumulators.count > 0 || nest_mapped(nest).count > 0)
        return false;
    EACH (total, stm->pattern)
        if (total->type.kind != KIND_NUMBER)
            return false;
    return (uint64_t)operand_bound(nest->space.at[0]->limit) >= FEWEST_STEPS;
}

/* Whether the sizes of what `inner` gives may differ from point to point. */
static bool has_own_sizes(const Nest *nest, const Body *slice, const Stm *inner)
{
    VarSet own = {0};
    var_set_add_all(&own, nest->space);
    EACH (stm, slice->stms)
        var_set_add_all(&own, stm->pattern);
    EACH (size, inner->pattern.at[0]->type.shape)
        if (size.var && var_set_has(&own, size.var))
            return true;
    return false;
}

/* A map over the nest's space, of `inner` and the plain statements that it needs; or null. */
static const Stm *map_around(const Stm *outer, const Stm *inner)
{
    const Nest *nest = exp_nest(&outer->exp);
    Body *body = NEW(Body, .results = operands_of(inner->pattern));
    if (!body_slice(nest->body, stm_free_vars(inner), &body->stms) ||
        has_own_sizes(nest, body, inner))
        return NULL;
    PUSH(body->stms, inner);
    Stm *map = NEW(Stm, .exp = exp_soac((Nest){nest->space, .body = body}),
                   .certificates = outer->certificates, .attributes = outer->attributes,
                   .location = outer->location);
    EACH (total, inner->pattern)
        PUSH(map->pattern, var_new(total->name, type_array(total->type, space_shape(nest->space))));
    return map;
}

static void find_folds(InnerFolds *found, Stms nests)
{
    const Nest *nest = exp_nest(&LAST(nests)->exp);
    EACH (inner, nest->body->stms) {
        const Stm *totals = is_long_fold(inner) ? inner : NULL;
        for (int i = nests.count - 1; totals && i >= 0; i--)
            totals = map_around(nests.at[i], totals);
        if (totals)
            PUSH(*found, NEW(InnerFold, inner, nests, totals, nest_mapped(nest).count > 0));
        else if (simple_nest(inner) && nest_gives_rows(nest, inner))
            find_folds(found, CONCAT(nests, LIST(Stms, inner)));
    }
}

static void pair_folds(FoldSharer *s, InnerFolds folds)
{
    IdMap by_hash = {0};
    EACH (fold, folds) {
        int key = (int)(exp_hash(&fold->totals->exp) >> 34) + 1;
        InnerFold *first = id_map_get(&by_hash, key);
        if (!first)
            id_map_put(&by_hash, key, fold);
        if (!first || first->nests.at[0] == fold->nests.at[0] ||
            !(first->is_stored || fold->is_stored) ||
            first->fold->attributes != fold->fold->attributes ||
            !exp_equal(&first->totals->exp, &fold->totals->exp) ||
            !rule_try(RULE_SHARE_FOLDS, fold->fold))
            continue;
        int place = first->nests.at[0]->pattern.at[0]->id;
        if (!id_map_get(&s->ahead, place))
            id_map_put(&s->ahead, place, NEW(InnerFolds, 0));
        if (!first->first)
            PUSH(*(InnerFolds *)id_map_get(&s->ahead, place), first);
        first->first = fold->first = first;
        id_map_put(&s->repeated, first->fold->pattern.at[0]->id, first);
        id_map_put(&s->repeated, fold->fold->pattern.at[0]->id, fold);
    }
}

static void search_body(FoldSharer *s, const Body *body)
{
    Stms nests = {0};
    InnerFolds folds = {0};
    EACH (stm, body->stms) {
        if (simple_nest(stm))
            PUSH(nests, stm);
        EACH (inner, exp_bodies(&stm->exp))
            search_body(s, inner);
    }
    EACH (stm, nests.count > 1 ? nests : (Stms){0})
        find_folds(&folds, LIST(Stms, stm));
    pair_folds(s, folds);
}

/* ---- Sharing them ---- */

static void share_stm(Copier *c, const Stm *stm)
{
    FoldSharer *s = (FoldSharer *)c;
    int id = stm->pattern.count > 0 ? stm->pattern.at[0]->id : 0;
    const InnerFolds *ahead = id_map_get(&s->ahead, id);
    const InnerFold *repeated = id_map_get(&s->repeated, id);
    c->statement = copy_stm;
    EACH (fold, ahead ? *ahead : (InnerFolds){0})
        copy_stm(c, fold->totals);
    c->statement = share_stm;
    if (repeated) {
        Operands point = {0};
        EACH (nest, repeated->nests)
            APPEND(point, copy_operands(c, operands_of(exp_nest(&nest->exp)->space)));
        EACH_INDEX (i, stm->pattern) {
            Operand totals = copy_operand(c, operand_of(repeated->first->totals->pattern.at[i]));
            copier_map(c, stm->pattern.at[i], emit_index(c->builder, totals, point));
        }
        return;
    }
    copy_stm(c, stm);
}

const Program *program_share_folds(const Program *program)
{
    FoldSharer s = {0};
    EACH (function, program->functions)
        search_body(&s, function->body);
    if (s.repeated.count == 0)
        return program;
    copier_init(&s.copier, &(Builder){lore_without_derived(program->lore)});
    s.copier.statement = share_stm;
    return copy_program(&s.copier, program);
}
