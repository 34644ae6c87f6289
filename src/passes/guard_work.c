/* Skips lengthy work whose result only the body of a loop or nest needs, if that takes no steps:
 *
 *     let c = loop for j < steps {...}          let c = if 0 < n then loop for j < steps {...}
 *     let ys = map for i < n { xs[i] + c }  =>                   else 0
 *                                               let ys = map for i < n { xs[i] + c }
 *
 * So `map (+ f x) xs`, whose operand is computed first, costs what `map (\y -> y + f x) xs` does.
 * Only work that gives numbers, and that the size of no array bounds, is worth a guard. This
 * follows fusion, which a branch would hinder. */
#include "ir/copy.h"
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/trips.h"

DEFINE_RULE(RULE_SKIP, "skip-unneeded");

/* A body, and the way to it from its function. */
typedef struct Enclosure {
    const struct Enclosure *parent;
    int depth;
    Operands trip_counts;
} Enclosure;

typedef struct {
    Copier copier; /* first surveys the program, as a reading visitor, and then rebuilds it */
    const Usage *usage;
    const Enclosure *level;
    const Exp *enclosing; /* whose bodies are being surveyed, or null */
    IdMap users;          /* for each variable, the innermost Enclosure that holds all its uses */
    IdMap guards;         /* for a statement's first variable, the Operands that must be positive */
    bool repeats_arrays;  /* some body makes an array that the simplifier has left for later */
} Guarder;

static const Enclosure *common_level(const Enclosure *a, const Enclosure *b)
{
    if (!a || !b)
        return a ?: b;
    while (a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

/* ---- Choosing ---- */

static bool is_unbounded(const Stm *stm, void *guarder)
{
    EACH (count, exp_trip_counts(&stm->exp))
        if (count.var ? !usage_of(((Guarder *)guarder)->usage, count.var).sizing
                      : count.constant.integer > FEW_STEPS)
            return true;
    return stm->exp.kind == EXP_LOOP && stm->exp.loop.condition;
}

static bool may_be_skipped(Guarder *g, const Stm *stm)
{
    EACH (var, stm->pattern)
        if (var->type.kind != KIND_NUMBER || usage_of(g->usage, var).sizing)
            return false;
    return stm_has_bodies(stm) && !(stm_hazards(stm) & HAZARD_DISTINCT) &&
           stm_consumed(stm).count == 0 && stm_contains(stm, is_unbounded, g);
}

/* Whether it is a branch that asks this already, as hoisting leaves them. */
static bool is_guarded_by(const Stm *stm, Operand count)
{
    const Exp *test = stm->exp.kind == EXP_BRANCH
                          ? operand_definition(stm->exp.branch.selector, EXP_APPLY)
                          : NULL;
    return test && test->apply.op == SCALAR_LT && operand_is(test->apply.arguments.at[0], 0) &&
           operand_equal(test->apply.arguments.at[1], count);
}

/* Variables are numbered in order, so an older count is in scope at the statement. */
static void choose_guard(Guarder *g, const Stm *stm, const Enclosure *users)
{
    Operands counts = {0};
    for (; users && users->depth > g->level->depth; users = users->parent)
        EACH (count, users->trip_counts)
            if (count.var && count.var->id < stm->pattern.at[0]->id &&
                !stm_is_idle_with(stm, count) && !is_guarded_by(stm, count))
                PUSH(counts, count);
    if (counts.count > 0 && may_be_skipped(g, stm))
        id_map_put(&g->guards, stm->pattern.at[0]->id, duplicate(&counts, sizeof counts));
}

static void survey_use(Visitor *visitor, Operand *operand)
{
    Guarder *g = (Guarder *)visitor;
    if (operand->var)
        id_map_put(&g->users, operand->var->id,
                   common_level(id_map_get(&g->users, operand->var->id), g->level));
}

/* Arithmetic is harmless on any value, so its operands count as used where its result is. */
static void survey_stm(Guarder *g, const Stm *stm)
{
    const Enclosure *level = g->level, *users = NULL;
    EACH (var, stm->pattern)
        users = common_level(users, id_map_get(&g->users, var->id));
    choose_guard(g, stm, users);
    g->repeats_arrays |= level->depth > 1 && stm_generates_array(stm);
    g->enclosing = &stm->exp;
    g->level = users && stm_is_arithmetic(stm) ? users : level;
    visit_stm(&g->copier.visitor, stm);
    g->level = level;
}

static void survey_body(Visitor *visitor, const Body **body)
{
    Guarder *g = (Guarder *)visitor;
    const Enclosure *outer = g->level;
    const Exp *exp = g->enclosing;
    bool repeated = exp && body_runs_each_step(*body, exp);
    g->level =
        NEW(Enclosure, outer, outer->depth + 1, repeated ? exp_trip_counts(exp) : (Operands){0});
    visit_operands(visitor, (Operands *)&(*body)->results);
    for (int i = (*body)->stms.count - 1; i >= 0; i--)
        survey_stm(g, (*body)->stms.at[i]);
    g->level = outer;
    g->enclosing = exp;
}

static void survey_binder(Visitor *visitor, Var **var, Point point)
{
    (void)point;
    visit_declaration(visitor, *var);
}

/* ---- Guarding ---- */

static void guard_stm(Copier *c, const Stm *stm)
{
    const Operands *counts = id_map_get(&((Guarder *)c)->guards, stm->pattern.at[0]->id);
    if (!counts || !rule_permitted(RULE_SKIP))
        return copy_stm(c, stm);
    rule_applied(RULE_SKIP, stm, NULL);
    Builder *b = c->builder;
    b->attributes = 0;
    Operand needed = emit_all_positive(b, copy_operands(c, *counts));
    Stms outer = body_open(b);
    copy_stm(c, stm);
    const Body *then = body_close(b, outer, copy_operands(c, operands_of(stm->pattern)));
    Operands blanks = {0};
    EACH (var, stm->pattern)
        PUSH(blanks, emit_blank(b, var->type));
    copier_map_all(c, stm->pattern, emit_if(b, needed, then, NEW(Body, .results = blanks)));
}

static bool repeats(const Stm *stm, void *unused)
{
    (void)unused;
    return stm->exp.kind == EXP_LOOP || exp_nest(&stm->exp);
}

static const Program *guard_work(const Program *original)
{
    if (!program_contains(original, repeats, NULL))
        return original;
    Builder builder = {lore_with(lore_without_derived(original->lore), &table_wise)};
    const Program *program = program_in_lore(original, builder.lore);
    Guarder g = {.copier.visitor = {VISIT_READ, survey_use, survey_binder, survey_body},
                 .usage = program_usage(program),
                 .level = NEW(Enclosure, 0)};
    EACH (function, program->functions)
        survey_body(&g.copier.visitor, (const Body **)&function->body);
    if (g.guards.count == 0 && !g.repeats_arrays)
        return original;
    copier_init(&g.copier, &builder);
    g.copier.statement = guard_stm;
    return program_simplify(copy_program(&g.copier, program), (SimplifyOptions){.fused = true});
}

const Pass pass_guard_work = {"guard-work", "soacs", NULL, guard_work};
