/* Loop fusion, vertical and horizontal: builds one nest from each cluster that cluster.c has found.
 *
 *     let ys = map i < n { f xs[i] }            let s, ys = reduce (+) and map i < n {
 *     let s = reduce (+) j < n { g ys[j] }  =>      let y = f xs[i]
 *                                                   yield (g y, y) }
 *
 * The members have one width, and read each other's arrays only at the counter. So their bodies can
 * run one after another at each point, and such a read takes the row that was just computed. All
 * their results remain, for the simplifier to drop those that nothing else needs. */
#include "ir/copy.h"
#include "ir/query.h"
#include "passes/fusion/fusion.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_MERGE, "merge-nests");

typedef struct {
    Copier copier;
    IdMap clusterings; /* by the first variable that a body binds */
    IdMap rows;        /* from the arrays of the clusters being built to their current rows */
} Merger;

/* The nest being built: what its members give at each point, and the variables for its results. */
typedef struct {
    Nest nest;
    Operands fed, successors, rows;
    Vars folded, accumulated, mapped;
} Merged;

static int64_t body_key(const Body *body)
{
    return body->stms.count ? body->stms.at[0]->pattern.at[0]->id : -1;
}

static Operands merge_inline(Merger *m, const Body *body);

static void set_rows(Merger *m, Vars arrays, Operands rows)
{
    EACH_INDEX (i, arrays)
        id_map_put(&m->rows, arrays.at[i]->id, &rows.at[i]);
}

/* Takes a member's successors and mapped values. */
static void add_outputs(Merger *m, Merged *merged, const Stm *stm, Operands outputs)
{
    const Nest *nest = exp_nest(&stm->exp);
    NestLayout layout = nest_layout(nest);
    int count = nest->accumulators.count;
    APPEND(merged->nest.accumulators, copy_operands(&m->copier, nest->accumulators));
    APPEND(merged->accumulated, TAKE(DROP(stm->pattern, layout.accumulators), count));
    APPEND(merged->successors, TAKE(outputs, count));
    APPEND(merged->mapped, DROP(stm->pattern, layout.mapped));
    APPEND(merged->rows, DROP(outputs, count));
    set_rows(m, DROP(stm->pattern, layout.mapped), DROP(outputs, count));
}

static void add_folds(Copier *c, Merged *merged, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    EACH (fold, nest->folds) {
        fold.op = copy_lambda(c, fold.op);
        fold.neutral = copy_operands(c, fold.neutral);
        fold.destinations = copy_operands(c, fold.destinations);
        PUSH(merged->nest.folds, fold);
    }
    APPEND(merged->folded,
           TAKE(DROP(stm->pattern, nest_layout(nest).folded), nest_neutral(nest).count));
}

/* Emits the bodies of all but the maps that come after a scan. Returns what the scans carry. */
static Operands emit_bodies(Merger *m, Merged *merged, Cluster cluster)
{
    Operands carried = {0};
    EACH (member, cluster) {
        const Nest *nest = exp_nest(&member.stm->exp);
        if (member.after_scan)
            continue;
        Operands results = merge_inline(m, nest->body);
        APPEND(merged->fed, TAKE(results, nest_fed_count(nest)));
        results = DROP(results, nest_fed_count(nest));
        if (nest->after.body)
            APPEND(carried, results);
        else
            add_outputs(m, merged, member.stm, results);
    }
    return carried;
}

/* Its parameters are the running values, what the scans carry, and the rows mapped so far. */
static void build_after(Merger *m, Merged *merged, Cluster cluster)
{
    Builder *b = m->copier.builder;
    Vars params = vars_like(merged->nest.body->results);
    Operands running = operands_of(params), carried = DROP(running, merged->fed.count);
    merged->rows = TAKE_LAST(running, merged->rows.count);
    set_rows(m, merged->mapped, merged->rows);

    Stms outer = body_open(b);
    EACH (member, cluster) {
        const Nest *nest = exp_nest(&member.stm->exp);
        if (nest->after.body) {
            int fed = nest_fed_count(nest), rest = nest->after.params.count - fed;
            copier_map_all(&m->copier, nest->after.params,
                           CONCAT(TAKE(running, fed), TAKE(carried, rest)));
            running = DROP(running, fed);
            carried = DROP(carried, rest);
            add_outputs(m, merged, member.stm, merge_inline(m, nest->after.body));
        } else if (member.after_scan) {
            add_outputs(m, merged, member.stm, merge_inline(m, nest->body));
        }
    }
    merged->nest.after =
        (Lambda){params, body_close(b, outer, CONCAT(merged->successors, merged->rows))};
}

static void emit_cluster(Merger *m, Cluster cluster)
{
    Copier *c = &m->copier;
    Builder *b = c->builder;
    const Stm *last = LAST(cluster).stm;
    rule_applied(RULE_MERGE, last, NULL);
    EACH (member, TAKE(cluster, cluster.count - 1))
        remark_fusion(member.stm, "merged with", last);
    Merged merged = {.nest.space =
                         copy_binders(c, exp_nest(&last->exp)->space, POINT_LAMBDA_PARAM)};
    Operands certificates = {0};
    bool scans = false;
    EACH (member, cluster) {
        const Nest *nest = exp_nest(&member.stm->exp);
        copier_map_all(c, nest->space, operands_of(merged.nest.space));
        add_folds(c, &merged, member.stm);
        APPEND(certificates, copy_operands(c, member.stm->certificates));
        scans = scans || nest->after.body;
    }

    Stms outer = body_open(b);
    Operands carried = emit_bodies(m, &merged, cluster);
    Operands rest = CONCAT(scans ? carried : merged.successors, merged.rows);
    merged.nest.body = body_close(b, outer, CONCAT(merged.fed, rest));
    if (scans)
        build_after(m, &merged, cluster);
    EACH (array, merged.mapped)
        id_map_put(&m->rows, array->id, NULL);

    Vars pattern = nest_is_histogram(&merged.nest) ? CONCAT(merged.folded, merged.accumulated)
                                                   : CONCAT(merged.accumulated, merged.folded);
    Exp exp = exp_soac(merged.nest);
    Stm *stm = NEW(Stm, exp_signature(&exp), exp, certificates, last->attributes, last->location);
    emit_stm(b, stm);
    copier_map_all(c, CONCAT(pattern, merged.mapped), operands_of(stm->pattern));
}

static Operands merge_inline(Merger *m, const Body *body)
{
    const Clustering *clustering = id_map_get(&m->clusterings, body_key(body));
    if (!clustering)
        return copy_inline(&m->copier, body);
    EACH (cluster, *clustering) {
        if (cluster.count > 1 && rule_permitted(RULE_MERGE))
            emit_cluster(m, cluster);
        else
            EACH_SLOT (member, cluster)
                copy_stms(&m->copier, (Stms){&member->stm, 1});
    }
    return copy_operands(&m->copier, body->results);
}

static const Body *merge_body(Copier *c, const Body *body)
{
    Stms outer = body_open(c->builder);
    Operands results = merge_inline((Merger *)c, body);
    return body_close(c->builder, outer, results);
}

static void merge_stm(Copier *c, const Stm *stm)
{
    const Index *index = &stm->exp.index;
    const Operand *row =
        stm->exp.kind == EXP_INDEX ? id_map_get(&((Merger *)c)->rows, index->array.var->id) : NULL;
    if (!row)
        return copy_stm(c, stm);
    Exp rest = copy_exp(c, &(Exp){EXP_INDEX, .index = {{0}, DROP(index->slice, 1)}});
    rest.index.array = *row;
    copy_stm_as(c, stm, rest.index.slice.count ? rest : (Exp){EXP_USE, .use = {*row}});
}

static void plan(Merger *m, const Body *body)
{
    Clustering clustering = body_clustering(body);
    if (clustering.count > 0)
        id_map_put(&m->clusterings, body_key(body), duplicate(&clustering, sizeof clustering));
    EACH (stm, body->stms)
        EACH (inner, exp_bodies(&stm->exp))
            plan(m, inner);
}

const Program *program_merge(const Program *program)
{
    Merger m = {0};
    plan(&m, program->constants);
    EACH (function, program->functions)
        plan(&m, function->body);
    if (m.clusterings.count == 0 || !rule_permitted(RULE_MERGE))
        return program;
    Builder builder = {lore_without_derived(program->lore)};
    copier_init(&m.copier, &builder);
    m.copier.statement = merge_stm;
    m.copier.body = merge_body;
    return copy_program(&m.copier, program);
}
