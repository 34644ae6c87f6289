/* Branches, loops and inner nests in lanes. */
#include "ir/interior.h"
#include "ir/slice.h"
#include "ir/tables/aliases.h"
#include "passes/kernels/forms.h"
#include "passes/rules.h"
#include "passes/vectorise/widen.h"

DEFINE_RULE(RULE_RUNS, "assume-runs");

typedef VEC(Variation) Variations;

/* A body that is widened but for its results, whose variations depend on other bodies too. */
typedef struct {
    Stms stms;
    WideValues results;
} Draft;

static bool draft_by(bool (*widen)(Widener *, const Body *, WideValues *), Widener *w,
                     const Body *body, Draft *draft)
{
    Builder *b = w->copier.builder;
    Stms outer = body_open(b);
    bool done = widen(w, body, &draft->results);
    draft->stms = body_close(b, outer, (Operands){0})->stms;
    return done;
}

static bool draft_body(Widener *w, const Body *body, Draft *draft)
{
    return draft_by(widen_inline, w, body, draft);
}

static Operands emit_all_as(Widener *w, WideValues wides, Variations hows)
{
    Operands values = {0};
    EACH_INDEX (i, wides)
        PUSH(values, emit_as(w, wides.at[i], hows.at[i]));
    return values;
}

static const Body *finish_draft(Widener *w, Draft draft, Variations hows)
{
    Builder *b = w->copier.builder;
    Stms outer = body_open(b);
    b->stms = draft.stms;
    Operands results = emit_all_as(w, draft.results, hows);
    return body_close(b, outer, results);
}

/* Gives whether any variation has grown. */
static bool join_all(Variations hows, Vars vars, WideValues wides)
{
    bool grown = false;
    EACH_INDEX (i, hows) {
        Variation joined = variation_join(hows.at[i], wides.at[i].how, vars.at[i]->type);
        grown = grown || joined != hows.at[i];
        hows.at[i] = joined;
    }
    return grown;
}

static Vars widen_binders(Widener *w, Vars vars, Variations hows, Point point)
{
    Vars wide = {0};
    EACH_INDEX (i, vars)
        PUSH(wide, widen_binder(w, vars.at[i], hows.at[i], point));
    return wide;
}

static bool bind_results(Widener *w, const Stm *stm, Variations hows, Operands values)
{
    values = emit_given(w->copier.builder, copy_operands(&w->copier, stm->certificates), values);
    EACH_INDEX (i, hows)
        wide_bind(w, stm->pattern.at[i], (WideValue){hows.at[i], values.at[i]});
    return true;
}

static bool emit_compound(Widener *w, const Stm *stm, Variations hows, Exp exp)
{
    if (w->refusal)
        return false;
    Operands certificates = copy_operands(&w->copier, stm->certificates);
    Operands values = emit_certified(w->copier.builder, certificates, exp);
    EACH_INDEX (i, hows)
        wide_bind(w, stm->pattern.at[i], (WideValue){hows.at[i], values.at[i]});
    return true;
}

/* Lanes can part ways only over numbers. */
static bool may_part(const Stm *stm)
{
    EACH (var, stm->pattern)
        if (var->type.shape.count > 0)
            return false;
    return stm_consumed(stm).count == 0;
}

static bool widen_under(Widener *w, Operand mask, const Body *body, WideValues *results)
{
    Operand outer = w->mask;
    bool parted = w->parted;
    w->mask = mask;
    w->parted = true;
    bool done = widen_inline(w, body, results);
    w->mask = outer;
    w->parted = parted;
    return done;
}

/* select, for tokens too. */
static Operand emit_blend(Builder *b, Operand mask, Operand chosen, Operand other)
{
    if (operand_prim(chosen) != PRIM_UNIT)
        return emit_select(b, mask, chosen, other);
    return emit_certified(b, LIST(Operands, chosen, other), (Exp){EXP_USE}).at[0];
}

/* Every number as a vector. */
static Variations all_vectors(Vars vars)
{
    Variations hows = {0};
    EACH (var, vars)
        PUSH(hows, variation_join(WIDE_VECTOR, WIDE_VECTOR, var->type));
    return hows;
}

/* ---- Branches ---- */

/* The arm as one statement, which the lanes run in turn. */
static bool draft_by_lanes(Widener *w, const Stm *branch, const Body *arm, Draft *draft)
{
    Builder *b = w->copier.builder;
    Stm *whole = duplicate(branch, sizeof *branch);
    whole->certificates = (Operands){0};
    whole->exp.branch.selector = operand_bool(true);
    whole->exp.branch.arms = LIST(Arms, {.body = arm});
    Stms outer = body_open(b);
    bool done = widen_by_lanes(w, whole);
    draft->results = wides_of(w, operands_of(whole->pattern));
    draft->stms = body_close(b, outer, (Operands){0})->stms;
    return done;
}

/* For an arm that is seldom taken: the lanes take turns, unless that is slower. */
static bool draft_general(Widener *w, const Stm *branch, const Body *arm, Draft *draft)
{
    return draft_body(w, arm, draft) &&
           (body_run_time(&(Body){draft->stms}) < w->lanes * body_run_time(arm) ||
            draft_by_lanes(w, branch, arm, draft));
}

/* A race, or the test for an interior: its first arm is what the nest usually does. */
static bool has_usual_arm(const Stm *stm, void *unused)
{
    const Exp *test =
        stm->exp.kind == EXP_BRANCH ? operand_definition(stm->exp.branch.selector, EXP_OP) : NULL;
    (void)unused;
    return test && (test->op.info == &op_interior || test->op.info == &op_race);
}

static bool draft_arm(Widener *w, const Stm *stm, int position, Draft *draft)
{
    const Body *arm = stm->exp.branch.arms.at[position].body;
    if (!has_usual_arm(stm, NULL))
        return draft_body(w, arm, draft);
    if (position == 0)
        return draft_by(w->trips.count == 0 ? widen_whole : widen_inline, w, arm, draft);
    return (stm_is_race(stm) ? draft_by_lanes : draft_general)(w, stm, arm, draft);
}

static bool emit_drafted(Widener *w, const Stm *stm, Operand selector, const Draft *drafts)
{
    Branch branch = {selector, .arms = CLONE(stm->exp.branch.arms)};
    Variations hows = ZEROED(Variations, stm->pattern.count);
    EACH_INDEX (i, branch.arms)
        join_all(hows, stm->pattern, drafts[i].results);
    EACH_INDEX (i, branch.arms)
        branch.arms.at[i].body = finish_draft(w, drafts[i], hows);
    branch.signature = widen_binders(w, stm->exp.branch.signature, hows, POINT_BRANCH_TYPE);
    return emit_compound(w, stm, hows, (Exp){EXP_BRANCH, .branch = branch});
}

static bool widen_together(Widener *w, const Stm *stm, Operand selector)
{
    Draft *drafts = NEW_ARRAY(Draft, stm->exp.branch.arms.count);
    EACH_INDEX (i, stm->exp.branch.arms)
        if (!draft_arm(w, stm, i, &drafts[i]))
            return false;
    return emit_drafted(w, stm, selector, drafts);
}

static bool gives_only_numbers(const Body *body)
{
    EACH (result, body->results)
        if (operand_is_array(result) && operand_type(result).kind != KIND_ACCUMULATOR)
            return false;
    return true;
}

bool widen_whole(Widener *w, const Body *body, WideValues *results)
{
    enum { MOST_STMS = 160 };
    Builder *b = w->copier.builder;
    IdMap assumed = {0};
    bool may_assume = gives_only_numbers(body) && body_size(body) <= MOST_STMS &&
                      !body_contains(body, has_usual_arm, NULL) && rule_permitted(RULE_RUNS);
    Operand are_runs = may_assume ? emit_runs_test(w, body, &assumed) : operand_bool(false);
    if (operand_is(are_runs, false))
        return widen_inline(w, body, results);
    Builder source = {b->lore, .location = b->location};
    Operands values =
        emit_shortcut(&source, operand_of(var_new(NULL, type_scalar(PRIM_BOOL))), body, body);
    const Stm *both = LAST(source.stms);
    rule_applied(RULE_RUNS, both, NULL);
    Draft drafts[2];
    w->assumed = assumed;
    bool done = draft_body(w, body, &drafts[0]);
    w->assumed = (IdMap){0};
    done = done && draft_general(w, both, body, &drafts[1]);
    unsigned attributes = b->attributes;
    b->attributes |= ATTRIBUTE_SHORTCUT;
    done = done && emit_drafted(w, both, are_runs, drafts);
    b->attributes = attributes;
    *results = wides_of(w, values);
    return done;
}

static bool is_worth_skipping(const Stm *stm, void *unused)
{
    (void)unused;
    const Exp *exp = &stm->exp;
    return exp->kind == EXP_APPLY ? scalar_op_has(exp->apply.op, TRAIT_COSTLY)
                                  : exp->kind != EXP_CONVERT;
}

/* An arm that has no lanes is skipped, unless it is plain arithmetic. */
static bool emit_arm(Widener *w, const Stm *stm, const Body *arm, Operand mask, Operands *values)
{
    Builder *b = w->copier.builder;
    Variations hows = all_vectors(stm->pattern);
    bool skips = body_contains(arm, is_worth_skipping, NULL);
    Stms outer = body_open(b);
    WideValues results;
    bool done = widen_under(w, mask, arm, &results);
    *values = done ? emit_all_as(w, results, hows) : (Operands){0};
    const Body *taken = body_close(b, outer, *values);
    if (!done || !skips) {
        APPEND(b->stms, taken->stms);
        return done;
    }
    outer = body_open(b);
    EACH_SLOT (result, results)
        *result = (WideValue){WIDE_UNIFORM, operand_integer(operand_prim(result->value), 0)};
    Operands blanks = emit_all_as(w, results, hows);
    const Body *skipped = body_close(b, outer, blanks);
    *values = emit_if(b, emit_any(b, mask), taken, skipped);
    return true;
}

static bool widen_apart(Widener *w, const Stm *stm, Operand selector)
{
    Builder *b = w->copier.builder;
    Operand rest = w->mask;
    Operands merged = {0};
    EACH (arm, stm->exp.branch.arms) {
        Operand mask = rest;
        if (arm.value.prim != PRIM_UNIT) {
            Operand matches =
                scalar_equal(arm.value, operand_bool(true).constant)
                    ? selector
                    : emit_binary(b, SCALAR_EQ, selector, operand_constant(arm.value));
            mask = emit_binary(b, SCALAR_AND, rest, matches);
            rest = emit_binary(b, SCALAR_XOR, rest, mask);
        }
        Operands values;
        if (!emit_arm(w, stm, arm.body, mask, &values))
            return false;
        values = CLONE(values);
        EACH_INDEX (i, merged)
            values.at[i] = emit_blend(b, mask, values.at[i], merged.at[i]);
        merged = values;
    }
    return bind_results(w, stm, all_vectors(stm->pattern), merged);
}

/* All lanes take the general way if any needs it. */
static bool widen_fallback(Widener *w, const Stm *stm, WideValue usual)
{
    Builder *b = w->copier.builder;
    Operand needy = emit_unary(b, SCALAR_NOT, emit_lanes(w, usual));
    Operand needed = emit_any(b, emit_binary(b, SCALAR_AND, w->mask, needy));
    bool was_rare = w->is_rare;
    w->is_rare = true;
    bool done = widen_together(w, stm, emit_unary(b, SCALAR_NOT, needed));
    w->is_rare = was_rare;
    return done;
}

bool widen_branch(Widener *w, const Stm *stm)
{
    WideValue selector = wide_of(w, stm->exp.branch.selector);
    if (selector.how == WIDE_UNIFORM)
        return widen_together(w, stm, selector.value);
    if (stm_is_fallback(stm))
        return widen_fallback(w, stm, selector);
    return may_part(stm) && widen_apart(w, stm, emit_lanes(w, selector));
}

/* ---- Loops ---- */

static bool draft_iteration(Widener *w, const Loop *loop, Draft *draft)
{
    Operands trips = w->trips;
    if (!loop->condition)
        w->trips = CONCAT(trips, LIST(Operands, wide_of(w, loop->counter->limit).value));
    if (!loop->condition && operand_prim(LAST(w->trips)) != PRIM_I64)
        w->trips = trips;
    bool done = draft_body(w, loop->body, draft);
    w->trips = trips;
    return done;
}

typedef enum { FAILED, FINISHED, PARTS_WAYS } Outcome;

/* Supposes that parameters vary only as their initial values do, and tries again until it is so. */
static Outcome widen_in_step(Widener *w, const Stm *stm, Variations hows)
{
    const Loop *old = &stm->exp.loop;
    Loop loop = {0};
    Draft condition = {0}, body;
    do {
        loop.params = widen_binders(w, old->params, hows, POINT_LAMBDA_PARAM);
        if (!old->condition)
            loop.counter = copy_binder(&w->copier, old->counter, POINT_LAMBDA_PARAM);
        else if (!draft_body(w, old->condition, &condition))
            return FAILED;
        else if (condition.results.at[0].how != WIDE_UNIFORM)
            return PARTS_WAYS;
        if (!draft_iteration(w, old, &body))
            return FAILED;
    } while (join_all(hows, old->params, body.results));
    if (old->condition)
        loop.condition = finish_draft(w, condition, LIST(Variations, WIDE_UNIFORM));
    loop.body = finish_draft(w, body, hows);
    loop.initial = emit_all_as(w, wides_of(w, old->initial), hows);
    return emit_compound(w, stm, hows, (Exp){EXP_LOOP, .loop = loop}) ? FINISHED : FAILED;
}

/* Of some lanes, those that go on from this state, whose last value is a `for` loop's counter. */
static bool emit_going(Widener *w, const Loop *loop, WideValues state, Operand *mask)
{
    Builder *b = w->copier.builder;
    WideValues goes;
    EACH_INDEX (i, loop->params)
        wide_bind(w, loop->params.at[i], state.at[i]);
    if (loop->condition && !widen_under(w, *mask, loop->condition, &goes))
        return false;
    Operand holds = loop->condition ? goes.at[0].value
                                    : emit_binary(b, SCALAR_LT, LAST(state).value,
                                                  emit_lanes(w, wide_of(w, loop->counter->limit)));
    *mask = emit_binary(b, SCALAR_AND, *mask, holds);
    return true;
}

/* The new loop's parameters are the mask, each lane's results so far, and the state. */
static bool emit_parted_iteration(Widener *w, const Loop *old, Variations hows, Loop *loop,
                                  WideValues *next)
{
    Builder *b = w->copier.builder;
    Operands params = operands_of(loop->params), results = LIST(Operands, params.at[0]);
    EACH_INDEX (i, hows)
        wide_bind(w, i < old->params.count ? old->params.at[i] : old->counter,
                  (WideValue){hows.at[i], TAKE_LAST(params, hows.count).at[i]});
    Stms outer = body_open(b);
    bool done = widen_under(w, params.at[0], old->body, next);
    if (done && !old->condition)
        PUSH(*next, (WideValue){WIDE_UNIFORM,
                                emit_binary(b, SCALAR_ADD, LAST(params),
                                            operand_integer(operand_prim(LAST(params)), 1))});
    if (done) {
        EACH_INDEX (i, old->params)
            PUSH(results,
                 emit_blend(b, params.at[0], emit_lanes(w, next->at[i]), params.at[1 + i]));
        APPEND(results, emit_all_as(w, *next, hows));
        done = emit_going(w, old, *next, &results.at[0]);
    }
    loop->body = body_close(b, outer, results);
    return done;
}

/* Runs while any lane does. The state goes on changing in lanes that have finished, and their
 * results are kept apart from it. So a uniform counter stays uniform, and no iteration waits for a
 * blend. */
static bool emit_parting(Widener *w, const Loop *old, WideValues initial, Variations hows,
                         Operand few, PartedLoop *run)
{
    Builder *b = w->copier.builder;
    WideValues next;
    int count = old->params.count;
    Operands leading =
        CONCAT(LIST(Operands, w->mask), emit_all_as(w, initial, all_vectors(old->params)));
    if (!old->condition) {
        PUSH(initial, (WideValue){WIDE_UNIFORM, operand_integer(old->counter->type.prim, 0)});
        PUSH(hows, WIDE_UNIFORM);
    }
    if (!emit_going(w, old, initial, &leading.at[0]))
        return false;
    Loop loop = {0};
    do {
        loop.initial = CONCAT(leading, emit_all_as(w, initial, hows));
        loop.params = vars_like(loop.initial);
        if (!emit_parted_iteration(w, old, hows, &loop, &next))
            return false;
    } while (join_all(TAKE(hows, count), old->params, next));
    Stms outer = body_open(b);
    Operand going = operand_of(loop.params.at[0]);
    going = operand_is(few, 0) ? emit_any(b, going)
                               : emit_binary(b, SCALAR_LT, few, emit_tally(b, going));
    loop.condition = body_close(b, outer, LIST(Operands, going));
    Operands values = emit(b, (Exp){EXP_LOOP, .loop = loop});
    *run = (PartedLoop){values.at[0], SLICE(values, 1, 1 + count), DROP(values, 1 + count)};
    return true;
}

static bool widen_parting(Widener *w, const Stm *stm, Variations hows)
{
    const Loop *loop = &stm->exp.loop;
    PartedLoop run;
    return emit_parting(w, loop, wides_of(w, loop->initial), hows, operand_size(0), &run) &&
           bind_results(w, stm, all_vectors(loop->params), run.results);
}

bool widen_until_few(Widener *w, const Loop *loop, Operands state, Operand few, PartedLoop *run)
{
    WideValues initial = {0};
    EACH (vector, state)
        PUSH(initial, (WideValue){WIDE_VECTOR, vector});
    return emit_parting(w, loop, initial, all_vectors(loop->params), few, run);
}

bool widen_loop(Widener *w, const Stm *stm)
{
    const Loop *loop = &stm->exp.loop;
    Variations hows = ZEROED(Variations, loop->params.count);
    join_all(hows, loop->params, wides_of(w, loop->initial));
    bool has_own_limits = !loop->condition && any_varies(w, LIST(Operands, loop->counter->limit));
    Outcome outcome = has_own_limits ? PARTS_WAYS : widen_in_step(w, stm, hows);
    return outcome == FINISHED ||
           (outcome == PARTS_WAYS && may_part(stm) && widen_parting(w, stm, hows));
}

/* One that accumulates is better run lane by lane, with vectors of its own. */
bool widen_inner_nest(Widener *w, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (nest->accumulators.count > 0 || nest_is_histogram(nest) || nest->step > 0)
        return false;
    Builder scalar = {w->copier.builder->lore, .location = stm->location};
    Operands results = emit_given(&scalar, stm->certificates, emit_nest_as_loop(&scalar, nest));
    WideValues wides;
    if (!widen_inline(w, body_close(&scalar, (Stms){0}, results), &wides))
        return false;
    EACH_INDEX (i, wides)
        wide_bind(w, stm->pattern.at[i], wides.at[i]);
    return true;
}
