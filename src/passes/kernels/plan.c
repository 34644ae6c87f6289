/* Gives each statement in the body of some maps its role in distribution (plan.h):
 *
 *     map i < n {
 *         let c = k * k                            invariant: runs once, on the host
 *         let row = a[i]                           cheap: repeated in each kernel
 *         let s = reduce (+) j < m { row[j] }      parallel: gets kernels of its own
 *         let t = loop ... s ... }                 sequential: runs in a thread
 *
 * A loop or branch with parallelism inside is interchanged with the maps, if all their points take
 * the same way through it and its values have the same shapes at all of them:
 *
 *     map i < n { loop x for t < k { f x } }  =>  loop xs for t < k { map i < n { f xs[i] } }
 */
#include "passes/kernels/plan.h"

#include "ir/origin.h"
#include "ir/tables/aliases.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_LOOP, "interchange-loop");
DEFINE_RULE(RULE_BRANCH, "interchange-branch");
DEFINE_RULE(RULE_FLATTEN, "flatten-ragged");

bool operand_varies(const IdMap *varying, Operand operand)
{
    return operand.var && id_map_get(varying, operand.var->id);
}

void vars_vary(IdMap *varying, Vars vars)
{
    EACH (var, vars)
        id_map_put(varying, var->id, var);
}

static bool any_varies(const IdMap *varying, Operands operands)
{
    EACH (operand, operands)
        if (operand_varies(varying, operand))
            return true;
    return false;
}

static bool all_regular(const IdMap *varying, Vars vars)
{
    EACH (var, vars)
        if (any_varies(varying, var->type.shape))
            return false;
    return true;
}

/* The arrays are regular, but for their length if they may be `ragged`. */
static bool arrays_are_storable(const IdMap *varying, Vars vars, bool ragged)
{
    EACH (var, vars)
        if (var->type.kind == KIND_ARRAY && any_varies(varying, DROP(var->type.shape, ragged)))
            return false;
    return true;
}

/* What consumes cannot be moved ahead of its neighbours, so it counts as varying. */
static void spread_variance(IdMap *varying, const Body *body)
{
    EACH (stm, body->stms)
        if (stm_consumed(stm).count > 0 || any_varies(varying, operands_of(stm_free_vars(stm))))
            vars_vary(varying, stm->pattern);
}

/* ---- What can have the maps moved into it ---- */

static bool loop_interchanges(const Extractor *x, IdMap *varying, const Loop *loop)
{
    for (bool first = true, grew = true; grew; first = false) {
        grew = first;
        Operands values = first ? loop->initial : loop->body->results;
        EACH_INDEX (i, loop->params) {
            Var *param = loop->params.at[i];
            if (!id_map_get(varying, param->id) && operand_varies(varying, values.at[i])) {
                id_map_put(varying, param->id, param);
                grew = true;
            }
        }
        spread_variance(varying, loop->body);
    }
    if (loop->condition)
        spread_variance(varying, loop->condition);
    Operand control = loop->condition ? loop->condition->results.at[0] : loop->counter->limit;
    return !operand_varies(varying, control) && all_regular(varying, loop->params) &&
           plan_body(x, varying, loop->body).has_parallelism;
}

static bool branch_interchanges(const Extractor *x, IdMap *varying, const Branch *branch)
{
    bool has_parallelism = false;
    if (!operand_varies(varying, branch->selector))
        EACH (arm, branch->arms)
            has_parallelism = has_parallelism || plan_body(x, varying, arm.body).has_parallelism;
    return has_parallelism;
}

/* A loop's invariant parameters give invariant results, which may be sizes of the others. */
static void classify_loop_results(IdMap *varying, const Stm *stm)
{
    EACH_INDEX (i, stm->pattern)
        if (!id_map_get(varying, stm->exp.loop.params.at[i]->id))
            id_map_put(varying, stm->pattern.at[i]->id, NULL);
}

/* Folds of varying width become a scan, whose body has no accumulators. */
static bool nest_takes_maps(const Extractor *x, const IdMap *varying, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    bool ragged = any_varies(varying, space_shape(nest->space));
    bool accumulates_early =
        nest->accumulators.count > 0 && !nest_is_map(nest) && !nest->after.body;
    if (ragged && (nest_is_histogram(nest) || accumulates_early || rule_disabled(RULE_FLATTEN)))
        return false;
    return !(stm->attributes & (ATTRIBUTE_SEQUENTIAL | ATTRIBUTE_SEQUENTIAL_OUTER)) &&
           arrays_are_storable(varying, stm->pattern, ragged) && folds_fit_kernel(x, varying, nest);
}

static bool takes_maps(const Extractor *x, IdMap *varying, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    if (stm->attributes & ATTRIBUTE_SEQUENTIAL || !stm_is_parallel(stm))
        return false;
    if (exp->kind == EXP_LOOP)
        return !rule_disabled(RULE_LOOP) && loop_interchanges(x, varying, &exp->loop);
    if (exp->kind == EXP_BRANCH)
        return !rule_disabled(RULE_BRANCH) && all_regular(varying, stm->pattern) &&
               branch_interchanges(x, varying, &exp->branch);
    return exp_nest(exp) && nest_takes_maps(x, varying, stm);
}

/* Whether the host can hold the arrays that the statement makes, for all points at once. */
static bool is_storable(const Extractor *x, const IdMap *varying, const Stm *stm)
{
    ExpKind kind = stm->exp.kind;
    if (kind == EXP_OPEN)
        return arrays_are_storable(varying, LIST(Vars, stm->exp.open.value.var), true);
    return arrays_are_storable(varying, stm->pattern, kind == EXP_SCRATCH || kind == EXP_CLOSE) ||
           (exp_nest(&stm->exp) && nest_takes_maps(x, varying, stm));
}

/* ---- Roles ---- */

typedef struct {
    Plan plan;
    const Extractor *extractor;
    IdMap *varying;
    VarSet consumed;
    bool all_storable; /* so that an accumulator can be opened for all points at once */
    VarSet pending;    /* computed since the last parallel statement, by sequential ones */
    VarSet private;    /* accumulators that a sequential statement has opened */
    IdMap costs;       /* of repeating a cheap variable */
    int joined_until;  /* the last use of what cannot pass from one kernel to the next */
} Planner;

static bool is_free_view(const Planner *p, const Stm *stm)
{
    if (stm->exp.kind == EXP_RESHAPE && !all_regular(p->varying, stm->pattern) &&
        !array_is_dense(stm->exp.reshape.array, &p->extractor->params))
        return false;
    return exp_has(&stm->exp, NATURE_VIEW) && stm->exp.kind != EXP_TRACE &&
           stm->pattern.at[0]->type.kind == KIND_ARRAY &&
           !var_set_has(&p->consumed, stm->pattern.at[0]);
}

static int last_use(const Plan *plan, const Var *var)
{
    const int *position = id_map_get(&plan->last_use, var->id);
    return position ? *position : -1;
}

bool plan_needs(const Plan *plan, const Var *var, int position)
{
    return last_use(plan, var) >= position;
}

static void note_use(Plan *plan, Operands used, int position)
{
    EACH (operand, used)
        if (operand.var && !plan_needs(plan, operand.var, position))
            id_map_put(&plan->last_use, operand.var->id, NEW(int, position));
}

/* A view is made where it is used, and so its own operands last as long. */
static void find_last_uses(Planner *p)
{
    Stms stms = p->plan.body->stms;
    note_use(&p->plan, p->plan.body->results, stms.count);
    for (int i = stms.count - 1; i >= 0; i--) {
        const Stm *stm = stms.at[i];
        int position = is_free_view(p, stm) ? last_use(&p->plan, stm->pattern.at[0]) : i;
        note_use(&p->plan, operands_of(stm_free_vars(stm)), position > i ? position : i);
    }
}

static bool is_repeatable(const Planner *p, const Exp *exp)
{
    if (exp->kind == EXP_APPLY)
        return !scalar_op_has(exp->apply.op, TRAIT_COSTLY);
    if (exp->kind == EXP_INDEX)
        return !var_overlaps(exp->index.array.var, &p->consumed);
    if (exp->kind == EXP_ASSERT) /* which a kernel over an empty row would never make */
        return !p->plan.has_ragged;
    return exp->kind == EXP_CONVERT || exp->kind == EXP_USE;
}

static bool is_cheap(Planner *p, const Stm *stm, Vars used)
{
    enum { MAX_COST = 40 };
    int cost = 1;
    EACH (var, used) {
        const int *own = id_map_get(&p->costs, var->id);
        cost += own ? *own : 0;
    }
    bool cheap = is_free_view(p, stm) ||
                 (is_repeatable(p, &stm->exp) && stm->pattern.at[0]->type.shape.count == 0 &&
                  cost <= MAX_COST && !var_set_has_any(&p->pending, used));
    if (cheap)
        id_map_put(&p->costs, stm->pattern.at[0]->id, NEW(int, cost));
    return cheap;
}

static void note_sequential(Planner *p, const Stm *stm, Vars used)
{
    bool private = stm->exp.kind == EXP_OPEN || var_set_has_any(&p->private, used);
    var_set_add_all(&p->pending, stm->pattern);
    EACH (var, stm->pattern) {
        bool accumulates = var->type.kind == KIND_ACCUMULATOR;
        if (accumulates && private)
            var_set_add(&p->private, var);
        bool stuck = accumulates ? private : any_varies(p->varying, var->type.shape);
        if (stuck && plan_needs(&p->plan, var, p->joined_until))
            p->joined_until = last_use(&p->plan, var);
    }
}

static Role choose_role(Planner *p, const Stm *stm, int position)
{
    Vars used = stm_free_vars(stm);
    if (stm_consumed(stm).count == 0 && !any_varies(p->varying, operands_of(used))) {
        EACH (var, stm->pattern)
            id_map_put(p->varying, var->id, NULL);
        return ROLE_INVARIANT;
    }
    if (is_cheap(p, stm, used)) {
        if (var_set_has_any(&p->pending, used))
            var_set_add_all(&p->pending, stm->pattern);
        return ROLE_CHEAP;
    }
    bool opens = stm->exp.kind == EXP_OPEN || stm->exp.kind == EXP_CLOSE ||
                 (stm->exp.kind == EXP_SCRATCH && !all_regular(p->varying, stm->pattern));
    if (opens ? p->all_storable
              : position > p->joined_until && takes_maps(p->extractor, p->varying, stm)) {
        if (stm->exp.kind == EXP_LOOP)
            classify_loop_results(p->varying, stm);
        p->plan.has_parallelism = p->plan.has_parallelism || !opens;
        p->pending = (VarSet){0};
        return ROLE_PARALLEL;
    }
    note_sequential(p, stm, used);
    return ROLE_SEQUENTIAL;
}

static bool is_perfect(const Plan *plan)
{
    const Stm *inner = NULL;
    EACH_INDEX (i, plan->roles) {
        Role role = plan->roles.at[i];
        if (role == ROLE_SEQUENTIAL || (role == ROLE_PARALLEL && inner))
            return false;
        inner = role == ROLE_PARALLEL ? plan->body->stms.at[i] : inner;
    }
    const Nest *nest = inner ? exp_nest(&inner->exp) : NULL;
    EACH (result, plan->body->results)
        if (!result.var || result.var->definition != inner)
            return false;
    return nest && nest_is_map(nest);
}

Plan plan_body(const Extractor *x, IdMap *varying, const Body *body)
{
    Planner p = {{body}, x, varying, .joined_until = -1};
    spread_variance(varying, body);
    p.all_storable = true;
    EACH (stm, body->stms) {
        const Nest *nest = exp_nest(&stm->exp);
        var_set_add_all(&p.consumed, stm_consumed(stm));
        p.plan.has_ragged =
            p.plan.has_ragged || (nest && any_varies(varying, space_shape(nest->space)));
    }
    EACH (stm, body->stms)
        p.all_storable = p.all_storable && (is_free_view(&p, stm) || is_storable(x, varying, stm));
    find_last_uses(&p);
    EACH_INDEX (i, body->stms) {
        PUSH(p.plan.roles, choose_role(&p, body->stms.at[i], i));
        p.plan.hoists = p.plan.hoists || LAST(p.plan.roles) == ROLE_INVARIANT;
    }
    p.plan.perfect = is_perfect(&p.plan);
    return p.plan;
}
