/* A map that reads a scan in step, but also needs its total, cannot join it. That is how radix
 * sorts and partitions are written. A reduction finds the total first:
 *
 *     let (s, ys) = scan (+) i { f xs[i] }        let s = reduce (+) i { f xs[i] }
 *     scatter i { s + ys[i] }                 =>  let ys = scan (+) i { f xs[i] }
 *                                                 scatter i { s + ys[i] }
 *
 * The scan and the map then merge, and `ys` is never stored. The total must be the last of `ys`
 * exactly, so only integers are folded, and by a body that is plain arithmetic. */
#include "ir/query.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "passes/fusion/fusion.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TOTAL_AHEAD, "total-ahead");

typedef struct {
    Copier copier;
    VarSet chosen; /* the first result of each scan */
} Totaller;

static bool is_costly(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_APPLY && scalar_op_has(stm->exp.apply.op, TRAIT_COSTLY);
}

/* A second run must read no more than the first would write. */
static bool is_cheap_to_total(const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (!nest || !nest->after.body || nest->accumulators.count > 0 || !body_is_plain(nest->body) ||
        body_contains(nest->body, is_costly, NULL))
        return false;
    EACH (neutral, nest_neutral(nest))
        if (operand_type(neutral).kind != KIND_NUMBER || prim_is_float(operand_prim(neutral)))
            return false;
    return body_loads(nest->body).count <= nest_mapped(nest).count;
}

static bool could_join(const Stm *scan, const Stm *reader, Vars arrays)
{
    EACH (array, arrays)
        if (!exp_nest(&reader->exp) || merge_obstacle(scan, reader, array))
            return false;
    return true;
}

/* Notes for each variable the position of the last statement that reads it. The body's results
 * come after them all. */
static void find_last_reads(IdMap *last_reads, const Body *body)
{
    EACH_INDEX (i, body->stms)
        EACH (var, stm_free_vars(body->stms.at[i]))
            id_map_put(last_reads, var->id, NEW(int, i));
    EACH (var, body_free_vars(&(Body){.results = body->results}))
        id_map_put(last_reads, var->id, NEW(int, body->stms.count));
}

/* Or -1 if none is read. */
static int last_read_of(const IdMap *last_reads, Vars vars)
{
    int last = -1;
    EACH (var, vars) {
        const int *own = id_map_get(last_reads, var->id);
        last = own && *own > last ? *own : last;
    }
    return last;
}

/* Whether the scan's arrays have one reader, which only the totals keep from joining it. */
static bool is_held_by_totals(Stms stms, int position, const IdMap *last_reads)
{
    const Stm *scan = stms.at[position];
    Vars arrays = DROP(scan->pattern, nest_layout(exp_nest(&scan->exp)).mapped);
    int last = last_read_of(last_reads, arrays);
    if (last < 0 || last == stms.count || !could_join(scan, stms.at[last], arrays))
        return false;
    VarSet made = {0}, from_totals = {0};
    var_set_add_all(&made, arrays);
    var_set_add_all(&from_totals, TAKE(scan->pattern, scan->pattern.count - arrays.count));
    EACH (stm, SLICE(stms, position + 1, last)) {
        Vars read = stm_free_vars(stm);
        if (var_set_has_any(&made, read))
            return false;
        if (var_set_has_any(&from_totals, read))
            var_set_add_all(&from_totals, stm->pattern);
    }
    return var_set_has_any(&from_totals, stm_free_vars(stms.at[last]));
}

static void choose_scans(Totaller *t, const Body *body)
{
    IdMap last_reads = {0};
    EACH_INDEX (i, body->stms) {
        const Stm *stm = body->stms.at[i];
        bool is_cheap = is_cheap_to_total(stm);
        if (is_cheap && last_reads.count == 0)
            find_last_reads(&last_reads, body);
        if (is_cheap && is_held_by_totals(body->stms, i, &last_reads))
            var_set_add(&t->chosen, stm->pattern.at[0]);
        EACH (inner, exp_bodies(&stm->exp))
            choose_scans(t, inner);
    }
}

static void total_stm(Copier *c, const Stm *stm)
{
    if (stm->pattern.count == 0 || !var_set_has(&((Totaller *)c)->chosen, stm->pattern.at[0]) ||
        !rule_try(RULE_TOTAL_AHEAD, stm))
        return copy_stm(c, stm);
    Nest reduction = *exp_nest(&stm->exp);
    reduction.after = (Lambda){0};
    reduction.body =
        NEW(Body, reduction.body->stms, TAKE(reduction.body->results, nest_fed_count(&reduction)));
    Exp exp = exp_soac(reduction);
    exp = copy_exp(c, &exp);
    Operands totals = emit_certified(c->builder, copy_operands(c, stm->certificates), exp);
    copy_stm(c, stm);
    copier_map_all(c, TAKE(stm->pattern, totals.count), totals);
}

const Program *program_total_ahead(const Program *program)
{
    Totaller t = {0};
    EACH (function, program->functions)
        choose_scans(&t, function->body);
    if (t.chosen.vars.count == 0)
        return program;
    copier_init(&t.copier, &(Builder){lore_without_derived(program->lore)});
    t.copier.statement = total_stm;
    return copy_program(&t.copier, program);
}
