/* Where a simplified statement ends up: merged with an equal one (common subexpression
 * elimination), or hoisted (loop-invariant code motion).
 *
 *     let a = x * y              let a = x * y
 *     loop for i < n {       =>  let b = a + 1
 *         let b = x * y + 1      loop for i < n {
 *         ... b ... }                ... b ... }
 *
 * An array is shared among readers or iterations only if none of them consumes it. A statement goes
 * no further out than its operands and certificates, and long work waits for guarded_hoist.c. */
#include "ir/tables/wise.h"
#include "passes/rules.h"
#include "passes/simplify/simplifier.h"
#include "passes/simplify/trips.h"

DEFINE_RULE(RULE_SHARE, "share-equal");
DEFINE_RULE(RULE_HOIST, "hoist");

/* Whether its arrays can serve several readers, or several iterations. */
static bool gives_shareable(Simplifier *s, const Stm *stm)
{
    EACH (var, stm->pattern)
        if (var->type.shape.count > 0 &&
            (s->arrays_placed || !simplifier_fact(s, var)->use.unclaimed))
            return false;
    return true;
}

bool simplifier_is_movable(Simplifier *s, const Stm *stm)
{
    return !(stm_hazards(stm) & HAZARD_DISTINCT) && stm_consumed(stm).count == 0 &&
           !(s->arrays_placed && stm_has_bodies(stm)) && gives_shareable(s, stm);
}

/* ---- Merging ---- */

typedef struct Available {
    const Stm *stm;
    const OpenBody *scope;
    const struct Available *next; /* an older one with the same hash */
} Available;

/* One walk over a statement's operands, bodies aside, finds both its hash and its depth. */
typedef struct {
    Visitor visitor;
    Simplifier *simplifier;
    uint64_t hash; /* a sum, so that the order of operands plays no part */
    int depth;     /* of the innermost scope that binds one */
} OperandSummary;

static void scan_operand(Visitor *v, Operand *operand)
{
    OperandSummary *scan = (OperandSummary *)v;
    const Var *var = operand->var;
    scan->hash += hash_mix(var ? 1 : 2, var ? var->id : operand->constant.integer);
    int depth = var ? simplifier_fact(scan->simplifier, var)->depth : 0;
    scan->depth = depth > scan->depth ? depth : scan->depth;
}

static OperandSummary scan_stm(Simplifier *s, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    OperandSummary scan = {{VISIT_READ, scan_operand}, s};
    if (stm_has_bodies(stm)) {
        EACH (var, stm_uses(stm))
            scan_operand(&scan.visitor, &(Operand){var});
        scan.hash += stm_cost(stm);
        return scan;
    }
    visit_operands(&scan.visitor, (Operands *)&stm->certificates);
    visit_notes(&scan.visitor, (const Note **)&stm->notes, POINT_EXP);
    EACH (var, stm->pattern)
        visit_notes(&scan.visitor, &var->notes, POINT_LET);
    scan.hash = 0;
    if (exp->kind == EXP_CALL)
        visit_operands(&scan.visitor, (Operands *)&exp->call.arguments);
    else
        visit_exp(&scan.visitor, (Exp *)exp);
    if (exp->kind == EXP_ASSERT)
        scan.hash = exp->assertion.condition.var ? exp->assertion.condition.var->id : 0;
    else if (exp->kind == EXP_CONSTANTS)
        scan.hash = exp_hash(exp);
    scan.hash =
        hash_mix(scan.hash, exp->kind == EXP_APPLY ? EXP_OP + 1 + exp->apply.op : exp->kind);
    return scan;
}

/* Of two assertions of one condition, only the first can fail. */
static bool computes_same(const Exp *a, const Exp *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == EXP_ASSERT)
        return operand_equal(a->assertion.condition, b->assertion.condition);
    if (a->kind != EXP_APPLY)
        return exp_equal(a, b);
    Operands x = a->apply.arguments, y = b->apply.arguments;
    return a->apply.op == b->apply.op &&
           (operands_equal(x, y) ||
            (scalar_op_swaps(a->apply.op, operand_prim(x.at[0])) &&
             operand_equal(x.at[0], y.at[1]) && operand_equal(x.at[1], y.at[0])));
}

/* A certificate that were dropped might take its assertion with it. */
static bool has_certificates(const Stm *stm, Operands certificates)
{
    EACH (wanted, certificates) {
        bool found = false;
        EACH (held, stm->certificates)
            found = found || operand_equal(held, wanted);
        if (!found)
            return false;
    }
    return true;
}

static const Stm *find_equal(Simplifier *s, const Available *entry, const Stm *stm)
{
    enum { MOST_CANDIDATES = 8 };
    for (int tried = 0; entry && tried < MOST_CANDIDATES; entry = entry->next, tried++) {
        const Stm *other = entry->stm;
        if (!entry->scope->closed && other->attributes == stm->attributes &&
            has_certificates(other, stm->certificates) && gives_shareable(s, other) &&
            computes_same(&other->exp, &stm->exp))
            return other;
    }
    return NULL;
}

/* ---- Hoisting ---- */

/* Outside every Op, reading one element may mean waiting for a device. */
static bool may_leave(const Simplifier *s, const Stm *stm, const OpenBody *scope)
{
    if (scope->border == BORDER_CONDITION && usage_confines(s->usage, stm))
        return false;
    if (stm_is_arithmetic(stm))
        return stm->exp.kind != EXP_OP || scope->border != BORDER_LORE;
    bool reads = stm->exp.kind == EXP_INDEX && stm->pattern.at[0]->type.shape.count == 0;
    return scope->border == BORDER_REPETITION && !stm_hazards(stm) &&
           !(reads && scope->ops > 0 && scope->parent->ops == 0);
}

/* It leaves a branch only to leave a loop too, or so that the arms may agree on a size. */
static OpenBody *outermost_scope(Simplifier *s, const Stm *stm, int depth)
{
    bool sizing = stm->pattern.count == 1 && simplifier_fact(s, stm->pattern.at[0])->use.sizing;
    OpenBody *best = s->scope;
    for (OpenBody *scope = best;
         scope->depth > depth && scope->depth > 1 && may_leave(s, stm, scope);
         scope = scope->parent)
        if (scope->border != BORDER_CONDITION || sizing)
            best = scope->parent;
    return best;
}

static bool runs_once(const OpenBody *scope)
{
    return scope->depth <= 1 || (!scope->may_not_run && runs_once(scope->parent));
}

/* Lengthy work stops short of a repetition that may take no steps, and waits for a guard. One
 * sweep over an array that exists anyway goes on, if nothing would repeat it. */
static OpenBody *destination(Simplifier *s, const Stm *stm, int depth)
{
    OpenBody *best = outermost_scope(s, stm, depth), *scope = s->scope;
    while (scope != best && !(scope->may_not_run && stm_needs_guard(stm, scope->trip_counts)))
        scope = scope->parent;
    if (scope == best || (runs_once(best) && stm_is_one_sweep(stm)))
        return best;
    s->awaits_guard = simplifier_fact(s, stm->pattern.at[0])->awaits_guard = true;
    return scope;
}

const Stm *simplifier_place(Simplifier *s, const Stm *stm)
{
    OpenBody *scope = s->scope;
    if (simplifier_is_movable(s, stm)) {
        OperandSummary scan = scan_stm(s, stm);
        const Available *candidates = id_map_get(&s->available, (int64_t)scan.hash);
        const Stm *equal = rule_permitted(RULE_SHARE) ? find_equal(s, candidates, stm) : NULL;
        if (equal) {
            rule_applied(RULE_SHARE, stm, NEW(Body, .results = operands_of(equal->pattern)));
            return equal;
        }
        while (candidates && candidates->scope->closed)
            candidates = candidates->next;
        scope = rule_permitted(RULE_HOIST) ? destination(s, stm, scan.depth) : scope;
        if (scope != s->scope)
            rule_applied(RULE_HOIST, stm, NULL);
        id_map_put(&s->available, (int64_t)scan.hash, NEW(Available, stm, scope, candidates));
    }
    EACH (var, stm->pattern)
        simplifier_fact(s, var)->depth = scope->depth;
    var_set_add_all(&s->spent, stm_consumed(stm));
    if (scope == s->scope)
        PUSH(s->copier.builder->stms, stm);
    else
        PUSH(scope->hoisted, stm);
    return stm;
}
