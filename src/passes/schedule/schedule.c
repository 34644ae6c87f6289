/* Takes a nest through the steps of a schedule. */
#include "passes/schedule/schedule.h"

#include "ir/interior.h"
#include "ir/slice.h"
#include "passes/report.h"

/* ---- Making one ---- */

Schedule *schedule_new(const Lore *lore, const Stm *nest)
{
    return NEW(Schedule, nest, .sizes = {lore, .location = nest->location},
               .suits = operand_bool(true),
               .otherwise = NEW(Body, LIST(Stms, nest), operands_of(nest->pattern)));
}

const char *schedule_name(Schedule *s, const Var *counter, const char *hint)
{
    const char *name = id_map_get(&s->names, counter->id);
    if (name)
        return name;
    name = hint;
    for (int number = 2; string_map_get(&s->taken, name); number++)
        name = format("%s%d", hint, number);
    string_map_put(&s->taken, name, name);
    id_map_put(&s->names, counter->id, name);
    return name;
}

Strings schedule_names(Schedule *s, Vars counters, const char *hint)
{
    Strings names = {0};
    EACH (counter, counters)
        PUSH(names, schedule_name(s, counter, hint));
    return names;
}

void schedule_add(Schedule *s, Step step)
{
    PUSH(s->steps, step);
}

void schedule_require(Schedule *s, Operand less, Operand more)
{
    s->suits =
        emit_binary(&s->sizes, SCALAR_AND, s->suits, emit_binary(&s->sizes, SCALAR_LE, less, more));
}

/* ---- Keeping tidy ---- */

static bool may_drop(const Stm *stm)
{
    const Nest *tile = exp_as_op(&stm->exp, &op_tile);
    return stm_is_cheap(stm) || (tile && tile->accumulators.count == 0);
}

/* Copies a body without the cheap statements and the tiles that nothing uses. */
static const Body *copy_live(Copier *c, const Body *body)
{
    Stms outer = body_open(c->builder);
    Operands results = copy_inline(c, body);
    c->builder->stms = stms_without_dead(c->builder->stms, results, may_drop);
    return body_close(c->builder, outer, results);
}

static bool is_arithmetic(const Stm *stm)
{
    return (stm->exp.kind == EXP_APPLY || stm->exp.kind == EXP_CONVERT) &&
           stm->pattern.at[0]->type.kind == KIND_NUMBER;
}

/* Copies a statement, and takes out of an axis the arithmetic that is the same at all its points.
 */
static void copy_hoisting(Copier *c, const Stm *stm)
{
    Builder *b = c->builder;
    Stm copy = {.exp = copy_exp(c, &stm->exp)};
    Axis axis;
    if (stm_is_axis(&copy, &axis)) {
        VarSet inside = {0};
        Stms kept = {0};
        var_set_add_all(&inside, CONCAT(axis.state, LIST(Vars, axis.counter)));
        EACH (inner, axis.body->stms) {
            bool stays = !is_arithmetic(inner) || var_set_has_any(&inside, stm_free_vars(inner));
            var_set_add_all(&inside, stays ? inner->pattern : (Vars){0});
            PUSH(*(stays ? &kept : &b->stms), inner);
        }
        ((Body *)axis.body)->stms = kept;
    }
    copy_stm_as(c, stm, copy.exp);
}

static const Body *body_tidied(const Lore *lore, const Body *body)
{
    Copier *c = copier_new(NEW(Builder, lore));
    c->statement = copy_hoisting;
    c->body = copy_live;
    return copy_live(c, body);
}

/* ---- Opening ---- */

typedef struct {
    Copier copier;
    const Schedule *schedule;
} Opener;

static void name_counter(Visitor *visitor, Var **var, Point point)
{
    const char *name = id_map_get(&((Opener *)visitor)->schedule->names, (*var)->id);
    *var = copy_binder((Copier *)visitor, *var, point);
    if (var_is_counter(*var))
        (*var)->name = name;
}

/* A shortcut for the interior of an axis would hide what the body reads from the steps. */
static void take_general_way(Copier *c, const Stm *stm)
{
    if (exp_as_op(&stm->exp, &op_interior))
        return copier_map(c, stm->pattern.at[0], operand_bool(false));
    if (stm->exp.kind != EXP_BRANCH || !(stm->attributes & ATTRIBUTE_SHORTCUT) ||
        stm_is_fallback(stm) || !stm_is_plain(stm) || stm->certificates.count > 0)
        return copy_stm(c, stm);
    copier_map_all(c, stm->pattern, copy_inline(c, LAST(stm->exp.branch.arms).body));
}

static Operands emit_nested(Builder *b, Nest nest)
{
    if (nest.space.count > 1) {
        Nest map = {TAKE(nest.space, 1), .accumulators = nest.accumulators};
        Stms outer = body_open(b);
        nest.space = DROP(nest.space, 1);
        map.body = body_close(b, outer, emit_nested(b, nest));
        nest = map;
    }
    return emit(b, exp_op(&op_serial, &nest));
}

const Body *schedule_open(const Schedule *s)
{
    Builder b = {s->sizes.lore, .location = s->nest->location};
    Opener opener = {*copier_new(&b), s};
    opener.copier.visitor.binder = name_counter;
    opener.copier.statement = take_general_way;
    Exp exp = copy_exp(&opener.copier, &s->nest->exp);
    Operands results = emit_nested(&b, *exp_nest(&exp));
    PUSH(results, operand_bool(true));
    return body_tidied(b.lore, body_close(&b, (Stms){0}, results));
}

/* ---- One step ---- */

typedef struct {
    Copier copier;
    const Step *step;
    const Body *outermost;
    const char *refusal; /* the first */
    const Stm *applied;  /* the first site that has not refused */
    Operand suits;
} Applier;

static const char *try_site(Applier *a, Axis axis)
{
    Copier *c = &a->copier;
    Builder b = {c->builder->lore, .location = axis.stm->location};
    Site site = {a->step, axis, &b, .suits = operand_bool(true)};
    const char *refusal = a->step->rewrite(&site);
    if (refusal || operand_is(site.suits, false))
        return refusal ?: "it does not suit the sizes";
    bool is_outermost = false;
    EACH (stm, a->outermost->stms)
        is_outermost = is_outermost || stm == axis.stm;
    if (site.suits.var && !is_outermost)
        return "whether it suits the sizes is known only inside the nest";

    void (*statement)(Copier *, const Stm *) = c->statement;
    c->statement = copy_stm;
    int first = c->builder->stms.count;
    copy_stms(c, b.stms);
    c->statement = statement;
    certify_from(c->builder, first, copy_operands(c, axis.stm->certificates));
    copier_map_all(c, axis.stm->pattern, copy_operands(c, site.results));
    a->suits = emit_binary(c->builder, SCALAR_AND, a->suits, copy_operand(c, site.suits));
    a->applied = a->applied ?: axis.stm;
    return NULL;
}

static void apply_at(Copier *c, const Stm *stm)
{
    Applier *a = (Applier *)c;
    Axis axis;
    if (!stm_is_axis(stm, &axis) || !axis_is_named(axis, a->step->axis))
        return copy_stm(c, stm);
    const char *refusal = try_site(a, axis);
    a->refusal = a->refusal ?: refusal;
    if (refusal)
        copy_stm(c, stm);
}

const char *step_apply(const Lore *lore, const Step *step, const Body **body)
{
    Builder b = {lore};
    Applier a = {*copier_new(&b), step, *body, .suits = operand_bool(true)};
    a.copier.statement = apply_at;
    Operands results = copy_inline(&a.copier, *body);
    if (!a.applied)
        return a.refusal ?: "there is no such axis";
    LAST(results) = emit_binary(&b, SCALAR_AND, LAST(results), a.suits);
    *body = body_tidied(lore, body_close(&b, (Stms){0}, results));
    rule_applied(step->rule, a.applied, *body);
    return NULL;
}

/* ---- Closing ---- */

typedef struct {
    Copier copier;
    const Stm *nest;
    bool is_inside; /* another nest */
} Closer;

/* The outermost nests are kernels if the one that they stand for was. */
static void close_stm(Copier *c, const Stm *stm)
{
    Closer *closer = (Closer *)c;
    const Nest *nest = exp_nest(&stm->exp);
    bool was_inside = closer->is_inside;
    closer->is_inside = was_inside || nest;
    Exp exp = copy_exp(c, &stm->exp);
    closer->is_inside = was_inside;
    Stm closed = *stm;
    if (nest)
        closed.attributes |= ATTRIBUTE_SCHEDULED | (was_inside ? 0 : closer->nest->attributes);
    if (nest && !was_inside && exp.op.info == &op_serial && closer->nest->exp.op.info != &op_serial)
        exp = exp_kernel(*exp_nest(&exp));
    copy_stm_as(c, &closed, exp);
}

const Body *schedule_close(const Schedule *s, const Body *body)
{
    Builder b = s->sizes;
    Stms test;
    body_slice(body, body_free_vars(&(Body){.results = TAKE_LAST(body->results, 1)}), &test);
    APPEND(b.stms, test);
    Operand suits = emit_binary(&b, SCALAR_AND, s->suits, LAST(body->results));

    Stms outer = body_open(&b);
    Closer closer = {*copier_new(&b), s->nest};
    closer.copier.statement = close_stm;
    Operands results = copy_inline(&closer.copier, body);
    results = TAKE(results, results.count - 1);
    certify_from(&b, 0, s->nest->certificates);
    if (operand_is(suits, true)) {
        b.stms = CONCAT(outer, b.stms);
        return body_close(&b, (Stms){0}, results);
    }
    const Body *scheduled = body_close(&b, outer, results);
    results = emit_shortcut(&b, suits, scheduled, s->otherwise);
    return body_close(&b, (Stms){0}, results);
}

/* ---- All the steps ---- */

const Body *schedule_follow(const Schedule *s, const char *summary)
{
    if (operand_is(s->suits, false) || stm_contains(s->nest, stm_is_trace, NULL))
        return NULL;
    const Body *body = schedule_open(s);
    Strings taken = {0};
    EACH_SLOT (step, s->steps) {
        if (!rule_permitted(step->rule))
            continue;
        const char *refusal = step_apply(s->sizes.lore, step, &body);
        if (refusal) {
            remark(s->nest->location, "not-scheduled", "this %s is not tiled: %s refuses, since %s",
                   remark_noun(s->nest), step->text, refusal);
            return NULL;
        }
        PUSH(taken, step->text);
    }
    if (taken.count == 0)
        return NULL;
    remark(s->nest->location, "tiled", "this %s %s", remark_noun(s->nest), summary);
    remark(s->nest->location, "schedule", "%s", string_join(taken, " "));
    return schedule_close(s, body);
}

void copy_scheduled(Copier *c, const Stm *nest, const Body *scheduled)
{
    void (*statement)(Copier *, const Stm *) = c->statement;
    c->statement = copy_stm;
    copier_map_all(c, nest->pattern, copy_inline(c, scheduled));
    c->statement = statement;
}
