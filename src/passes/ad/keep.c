/* What a map saves on the way forward. Going back through it computes its body again, and the dear
 * part of that is the reductions. Their totals are single numbers, so the map gives them too:
 *
 *     ys = map i { tanh (dot w[i] x) }  =>  ys, ts = map i { let t = dot w[i] x in (tanh t, t) }
 *
 * The way back reads ts[i]. It must still go back through each reduction, but has no use for its
 * value. An array that is not read is dead code. */
#include "passes/ad/reverse.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_SAVE_TOTALS, "save-totals");

typedef struct {
    Copier copier;
    const VarSet *active;
    VarSet outside;
    VarSet within; /* the first result of each nest whose totals are kept, or passed on */
    Vars totals;   /* in the order in which the outermost map gives them */
    Operands arrays;
    Operands point; /* of the nests around the statement in hand */
} TotalSaver;

static const Nest *plain_nest(const TotalSaver *k, const Stm *stm)
{
    const Nest *nest = exp_as_op(&stm->exp, &op_screma);
    return nest && !nest->after.body && var_set_has_any(k->active, stm->pattern) ? nest : NULL;
}

/* Looks into the maps that give the rows, so that no array is larger than the result; and into
 * `spare` levels of other nests. */
static void find_totals(TotalSaver *k, const Stm *stm, int spare)
{
    const Nest *outer = exp_nest(&stm->exp);
    int known = k->totals.count;
    EACH (inner, outer->body->stms) {
        const Nest *nest = plain_nest(k, inner);
        if (!nest)
            continue;
        Operand width = nest->space.at[0]->limit;
        int left = nest_gives_rows(outer, inner) ? spare : spare - 1;
        if (left >= 0 && (!width.var || var_set_has(&k->outside, width.var)))
            find_totals(k, inner, left);
        NestLayout layout = nest_layout(nest);
        EACH (total, SLICE(inner->pattern, layout.folded, layout.mapped))
            if (total->type.kind == KIND_NUMBER && var_set_has(k->active, total))
                PUSH(k->totals, total);
    }
    if (k->totals.count > known)
        var_set_add(&k->within, stm->pattern.at[0]);
}

static int total_position(const TotalSaver *k, const Var *var)
{
    EACH_INDEX (i, k->totals)
        if (k->totals.at[i] == var)
            return i;
    return -1;
}

/* ---- The map that keeps ---- */

/* Each statement leaves what it has kept at the end of `arrays`. */
static void keep_stm(Copier *c, const Stm *stm)
{
    TotalSaver *k = (TotalSaver *)c;
    if (var_set_has(&k->within, stm->pattern.at[0])) {
        Operands earlier = k->arrays;
        k->arrays = (Operands){0};
        Nest nest = *exp_nest((Exp[]){copy_exp(c, &stm->exp)});
        nest.body =
            NEW(Body, nest.body->stms, CONCAT(nest.body->results, k->arrays), nest.body->notes);
        Operands results =
            emit_certified(c->builder, copy_operands(c, stm->certificates), exp_soac(nest));
        copier_map_all(c, stm->pattern, TAKE(results, stm->pattern.count));
        k->arrays = CONCAT(earlier, DROP(results, stm->pattern.count));
    } else {
        copy_stm(c, stm);
    }
    EACH (var, stm->pattern)
        if (total_position(k, var) >= 0)
            PUSH(k->arrays, copy_operand(c, operand_of(var)));
}

/* ---- The map that the way back sees ---- */

Operand emit_recalled(Builder *b, Operand computed, Operand kept)
{
    Derivative recall = {LIST(Operands, computed)};
    recall.function =
        (Lambda){vars_like(recall.point), body_close(b, body_open(b), LIST(Operands, kept))};
    Vars params = vars_like(LIST(Operands, kept, kept));
    recall.pullback = (Lambda){params, body_close(b, body_open(b), operands_of(DROP(params, 1)))};
    return emit_value(b, exp_op(&op_recall, &recall));
}

static void recall_stm(Copier *c, const Stm *stm)
{
    TotalSaver *k = (TotalSaver *)c;
    Operands point = k->point;
    if (var_set_has(&k->within, stm->pattern.at[0]))
        APPEND(k->point, operands_of(exp_nest(&stm->exp)->space));
    copy_stm(c, stm);
    k->point = point;
    EACH (var, stm->pattern) {
        int position = total_position(k, var);
        if (position < 0)
            continue;
        Operand kept = emit_index(c->builder, k->arrays.at[position], copy_operands(c, point));
        copier_map(c, var, emit_recalled(c->builder, copy_operand(c, operand_of(var)), kept));
    }
}

static const Stm *rebuilt(TotalSaver *k, const Stm *stm, void (*statement)(Copier *, const Stm *))
{
    Builder *b = k->copier.builder;
    copier_init(&k->copier, b);
    k->copier.statement = statement;
    Stms outer = body_open(b);
    statement(&k->copier, stm);
    return body_close(b, outer, (Operands){0})->stms.at[0];
}

/* Inside a nest of the way back, what is kept lasts for only one of its points. */
const Stm *emit_keeping_map(Sweep *s, const Stm *stm)
{
    TotalSaver k = {{.builder = s->builder}, s->active};
    var_set_add_all(&k.outside, stm_free_vars(stm));
    find_totals(&k, stm, s->in_nest);
    if (k.totals.count == 0 || !rule_try(RULE_SAVE_TOTALS, stm)) {
        emit_without_consuming(s->builder, stm);
        return NULL;
    }
    Stm *keeping = duplicate(rebuilt(&k, stm, keep_stm), sizeof(Stm));
    keeping->pattern = CONCAT(stm->pattern, DROP(keeping->pattern, stm->pattern.count));
    emit_stm(s->builder, keeping);
    Stm *recalling = duplicate(rebuilt(&k, stm, recall_stm), sizeof(Stm));
    recalling->pattern = stm->pattern;
    return recalling;
}

/* To keep saves nothing if it is all that the way forward would run for. */
const Stm *swept_stm_choose(Sweep *s, Demand *demand, SweptStm swept)
{
    if (!swept.recalling)
        return swept.stm;
    Stms stms = s->builder->stms;
    for (; demand->back < stms.count; demand->back++)
        var_set_add_all(&demand->read, stm_free_vars(stms.at[demand->back]));
    while (demand->forward > swept.end) {
        const Stm *later = stms.at[--demand->forward];
        if (var_set_has_any(&demand->read, later->pattern))
            var_set_add_all(&demand->read, stm_free_vars(later));
    }
    return var_set_has_any(&demand->read, swept.stm->pattern) ? swept.recalling : swept.stm;
}
