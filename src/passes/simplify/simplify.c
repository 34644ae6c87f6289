/* The simplifier's driver (simplify.h): rewrite rules, common subexpressions, hoisting and dead
 * code in one walk, repeated to a fixed point. It names no Op and no owned table.
 *
 *     let is = iota n                  let c = k * k
 *     map i < n { is[i] + k * k }  =>  map i < n { i + c }
 */
#include "ir/tables/wise.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/simplify/live_groups.h"
#include "passes/simplify/simplifier.h"
#include "passes/simplify/trips.h"

/* Both only guard against rules that fail to make progress. */
enum { MOST_ROUNDS = 12, FUEL_PER_VARIABLE = 64 };

Fact *simplifier_fact(Simplifier *s, const Var *var)
{
    int position = var->id - s->first_id;
    vec_append((AnyVec *)&s->facts, sizeof(Fact), NULL, position + 1 - s->facts.count);
    return &s->facts.at[position];
}

/* ---- What rules call ---- */

const Exp *rewrite_definition(Rewrite *rw, Operand operand, ExpKind kind)
{
    const Exp *exp = operand_definition(operand, kind);
    if (exp)
        APPEND(rw->certificates, operand.var->definition->certificates);
    return exp;
}

const Operand *rewrite_arguments(Rewrite *rw, Operand operand, ScalarOp op)
{
    const Exp *exp = operand_definition(operand, EXP_APPLY);
    return exp && exp->apply.op == op
               ? rewrite_definition(rw, operand, EXP_APPLY)->apply.arguments.at
               : NULL;
}

/* A replacement may have multiplied the uses of anything. */
Use rewrite_use(const Rewrite *rw, const Var *var)
{
    Use use = simplifier_fact(rw->simplifier, var)->use;
    use.sole = use.sole && !rw->simplifier->rewriting;
    return use;
}

bool rewrite_is_outer(const Rewrite *rw, Operand operand)
{
    Simplifier *s = rw->simplifier;
    return !operand.var || simplifier_fact(s, operand.var)->depth <= s->scope->depth;
}

bool rewrite_is_neighbour(const Rewrite *rw, const Var *var)
{
    return simplifier_fact(rw->simplifier, var)->depth == rw->simplifier->scope->depth;
}

bool rewrite_is_function_param(const Rewrite *rw, const Var *var)
{
    return !var->definition && simplifier_fact(rw->simplifier, var)->depth == 1;
}

bool rewrite_may_speculate(const Rewrite *rw, const Stm *stm)
{
    return stm_is_arithmetic(stm) && !usage_confines(rw->simplifier->usage, stm);
}

bool rewrite_is_intact(const Rewrite *rw, Operand operand)
{
    return !var_overlaps(operand.var, &rw->simplifier->spent);
}

bool rewrite_to_operands(Rewrite *rw, Operands results)
{
    rw->results = results;
    return true;
}

bool rewrite_to_operand(Rewrite *rw, Operand result)
{
    return rewrite_to_operands(rw, LIST(Operands, result));
}

bool rewrite_to_exp(Rewrite *rw, Exp exp)
{
    return rewrite_to_operands(rw, emit(rw->builder, exp));
}

bool rewrite_in_place(Rewrite *rw, Exp exp)
{
    Stm *stm = duplicate(rw->stm, sizeof *stm);
    stm->exp = exp;
    PUSH(rw->builder->stms, stm);
    return rewrite_to_operands(rw, operands_of(stm->pattern));
}

void rewrite_substitute(Rewrite *rw, const Var *var, Operand value)
{
    copier_map(&rw->simplifier->copier, var, value);
}

static bool is_absent(const Var *var, const void *set)
{
    return !var_set_has(set, var);
}

bool rewrite_some_results(Rewrite *rw, Operands results)
{
    VarSet replaced = {0};
    EACH_INDEX (i, results)
        if (results.at[i].var != rw->stm->pattern.at[i])
            var_set_add(&replaced, rw->stm->pattern.at[i]);
    if (replaced.vars.count == 0)
        return false;
    if (replaced.vars.count < results.count)
        PUSH(rw->builder->stms, stm_narrow(rw->stm, is_absent, &replaced));
    return rewrite_to_operands(rw, results);
}

/* ---- Applying rules ---- */

/* Certificates go to every statement that could need them, and to the results that come of none.
 * A size or region is left as it is, since types and notes must still agree on it. */
static Operands certify(Rewrite *rw)
{
    Builder *b = rw->builder;
    VarSet exempt = {0};
    EACH_SLOT (slot, b->stms) {
        if (stm_is_arithmetic(*slot))
            continue;
        Stm *stm = duplicate(*slot, sizeof *stm);
        stm->certificates = CONCAT(stm->certificates, rw->certificates);
        var_set_add_all(&exempt, stm->pattern);
        *slot = stm;
    }
    VarSet mentioned = {0};
    EACH (var, rw->stm->pattern)
        var_set_add_all(&mentioned, var_mentions(var));
    Operands results = CLONE(rw->results);
    EACH_INDEX (i, results) {
        Operand *result = &results.at[i];
        if (var_set_has(&exempt, result->var) || var_set_has(&mentioned, rw->stm->pattern.at[i]))
            continue;
        const Stm *last = b->stms.count ? LAST(b->stms) : NULL;
        bool made_last = result->var && last && last->pattern.at[0] == result->var;
        Exp exp = made_last ? last->exp : (Exp){EXP_USE, .use = {*result}};
        Operands held = made_last ? CONCAT(last->certificates, rw->certificates) : rw->certificates;
        if (made_last && results.count == 1)
            TRUNCATE(b->stms, b->stms.count - 1);
        *result = emit_certified(b, held, exp).at[0];
    }
    return results;
}

/* The replacement that the first willing rule makes, or null. Rules know nothing of lanes,
 * or of slots. */
static const Body *try_rules(Simplifier *s, const Stm *stm)
{
    Builder *b = s->copier.builder;
    if (stm_is_watched(stm, NULL))
        return NULL;
    EACH (var, stm->pattern)
        if (var->type.lanes > 0)
            return NULL;
    EACH (rule, s->rules[stm->exp.kind]) {
        Rewrite rw = {s, b, stm, stm->certificates};
        Stms outer = body_open(b);
        if (s->fuel > 0 && rule_permitted(rule->name) && rule->apply(&rw, &stm->exp)) {
            Operands results = rw.certificates.count ? certify(&rw) : rw.results;
            const Body *replacement = NEW(Body, b->stms, results);
            b->stms = outer;
            s->fuel--;
            rule_applied(rule->name, stm, replacement);
            return replacement;
        }
        b->stms = outer;
    }
    return NULL;
}

/* The value takes on the variable's uses, besides any that it has. */
static void stand_in(Simplifier *s, const Var *var, Use use, Operand value)
{
    copier_map(&s->copier, var, value);
    operand_suggest_name(value, var->name);
    if (operand_shape(value).count == 0)
        return;
    EACH (shared, use.unclaimed ? LIST(Vars, value.var) : operand_storage(value)) {
        Use *merged = &simplifier_fact(s, shared)->use;
        *merged = (Use){.unclaimed = merged->unclaimed && use.unclaimed,
                        .only_indexed = merged->only_indexed && use.only_indexed};
    }
}

static Use use_of(Simplifier *s, const Var *var)
{
    return var->id < s->first_id ? usage_of(s->usage, var) : simplifier_fact(s, var)->use;
}

/* The values of a replacement may have other names for the sizes that the pattern mentions. */
static void replace(Simplifier *s, Vars pattern, Operands values)
{
    s->changed = true;
    s->rewriting++;
    EACH_INDEX (i, pattern) {
        Operand value = values.at[i];
        Use use = use_of(s, pattern.at[i]);
        Operands shape = copy_operands(&s->copier, pattern.at[i]->type.shape);
        if (!operands_equal(shape, operand_shape(value))) {
            Builder *b = s->copier.builder;
            Stms outer = body_open(b);
            Operand coerced = emit_coerce(b, value, shape);
            value = copy_inline(&s->copier, body_close(b, outer, LIST(Operands, coerced))).at[0];
        }
        stand_in(s, pattern.at[i], use, value);
    }
    s->rewriting--;
}

/* ---- Rebuilding ---- */

static void bind(Visitor *v, Var **var, Point point)
{
    Simplifier *s = (Simplifier *)v;
    Fact fact = {s->scope->depth + 1, use_of(s, *var)};
    *var = copy_binder(&s->copier, *var, point);
    *simplifier_fact(s, *var) = fact;
}

static const Body *simplify_body(Copier *c, const Body *body)
{
    Simplifier *s = (Simplifier *)c;
    OpenBody *outer = s->scope;
    const Stm *stm = s->enclosing;
    OpenBody *scope =
        NEW(OpenBody, outer, outer->depth + 1, BORDER_REPETITION, outer->ops, outer->admitting);
    if (stm && stm->exp.kind == EXP_BRANCH)
        scope->border = BORDER_CONDITION;
    if (stm && stm->exp.kind == EXP_OP) {
        scope->ops++;
        if (outer->admitting->inner) {
            scope->border = BORDER_LORE;
            scope->admitting = outer->admitting->inner;
        }
    }
    if (stm) {
        scope->trip_counts = copy_operands(c, exp_trip_counts(&stm->exp));
        scope->may_not_run = scope->trip_counts.count > 0 || stm->exp.kind == EXP_ACCUMULATE ||
                             (stm->exp.kind == EXP_LOOP && body == stm->exp.loop.body);
    }
    s->scope = scope;
    body = copy_body(c, body);
    scope->closed = true;
    s->scope = outer;
    s->enclosing = stm;
    APPEND(c->builder->stms, outer->hoisted);
    outer->hoisted = (Stms){0};
    return body;
}

/* What a statement consumes is gone before its bodies run. */
static void spend(Simplifier *s, const Exp *exp)
{
    Operands spent = exp_consumed(exp);
    if (exp->kind == EXP_LOOP)
        EACH_INDEX (i, exp->loop.params)
            if (!use_of(s, exp->loop.params.at[i]).unclaimed)
                PUSH(spent, exp->loop.initial.at[i]);
    EACH (operand, spent)
        var_set_add_all(&s->spent, operand_storage(copy_operand(&s->copier, operand)));
}

static Operands pending_certificates(Copier *c, Operands certificates)
{
    Operands pending = {0};
    EACH (certificate, certificates) {
        certificate = copy_operand(c, certificate);
        bool known = !certificate.var;
        EACH (other, pending)
            known = known || other.var == certificate.var;
        if (!known)
            PUSH(pending, certificate);
    }
    return pending;
}

/* The statement made of simplified parts, and not yet in any body. */
static const Stm *rebuild(Simplifier *s, const Stm *stm, Exp exp, Operands certificates)
{
    Builder *b = s->copier.builder;
    Stm *copy =
        NEW(Stm, stm->pattern, exp, certificates, stm->attributes, stm->location, stm->notes);
    visit_notes(&s->copier.visitor, &copy->notes, POINT_EXP);
    visit_binders(&s->copier.visitor, &copy->pattern, POINT_LET);
    int first = b->stms.count;
    emit_stm(b, copy);
    TRUNCATE(b->stms, b->stms.count - 1);
    EACH (inferred, DROP(b->stms, first))
        EACH (var, inferred->pattern)
            simplifier_fact(s, var)->depth = s->scope->depth;
    return copy;
}

/* One token in place of many, lest a chain of rewrites hand on ever longer lists. */
static Operands bundle_certificates(Simplifier *s, const Stm *stm, Operands certificates)
{
    enum { MOST_CERTIFICATES = 24 };
    if (certificates.count <= MOST_CERTIFICATES || stm->exp.kind == EXP_USE)
        return certificates;
    Stm bundle = {LIST(Vars, var_new("checked", type_scalar(PRIM_UNIT))),
                  .location = stm->location};
    return operands_of(
        simplifier_place(s, rebuild(s, &bundle, (Exp){EXP_USE}, certificates))->pattern);
}

static void simplify_stm(Copier *c, const Stm *stm)
{
    Simplifier *s = (Simplifier *)c;
    if (!s->rewriting && !(stm = usage_prune(s->usage, stm)))
        return;
    spend(s, &stm->exp);
    s->enclosing = stm;
    Exp exp = copy_exp(c, &stm->exp);
    Operands certificates = bundle_certificates(s, stm, pending_certificates(c, stm->certificates));
    Operand folded;
    if (exp_fold_under(stm->attributes, &exp, &folded)) {
        if (certificates.count == 0)
            return replace(s, stm->pattern, LIST(Operands, folded));
        exp = (Exp){EXP_USE, .use = {folded}};
    }

    const Stm *rebuilt = rebuild(s, stm, exp, certificates);
    const Body *replacement = try_rules(s, rebuilt);
    if (replacement) {
        s->rewriting++;
        Operands results = copy_inline(c, replacement);
        s->rewriting--;
        return replace(s, stm->pattern, results);
    }
    const Stm *placed = simplifier_place(s, rebuilt);
    if (placed != rebuilt)
        replace(s, stm->pattern, operands_of(placed->pattern));
}

/* ---- Rounds ---- */

RuleSets rule_sets_standard(void)
{
    return LIST(RuleSets, &scalar_rules, &control_rules, &unrolling_rules, &index_rules,
                &array_rules, &nest_rules, &hoisting_rules);
}

static void install(Simplifier *s, const Lore *lore)
{
    EACH (table, lore->tables)
        s->arrays_placed = s->arrays_placed || table->places_arrays;
    EACH (set, CONCAT(rule_sets_standard(), s->options.extra))
        if (!set->moves_arrays || !s->arrays_placed)
            for (const Rule *rule = set->rules; rule->name; rule++)
                PUSH(s->rules[rule->kind], rule);
}

/* What one round tells the next. */
typedef struct {
    bool changed, awaits_guard, guards_work;
} RoundResult;

static const Program *simplify_once(const Program *program, SimplifyOptions options,
                                    RoundResult *progress)
{
    Builder builder = {lore_with(lore_without_derived(program->lore), &table_wise)};
    Simplifier *s = NEW(Simplifier, .options = options, .usage = program_usage(program),
                        .first_id = var_new(NULL, type_scalar(PRIM_UNIT))->id,
                        .scope = NEW(OpenBody, .admitting = builder.lore),
                        .guards_work = progress->guards_work);
    s->fuel = FUEL_PER_VARIABLE * (s->usage->vars.count + 1000L);
    install(s, builder.lore);
    copier_init(&s->copier, &builder);
    s->copier.visitor.binder = bind;
    s->copier.statement = simplify_stm;
    s->copier.body = simplify_body;

    Program *result = NEW(Program, builder.lore, simplify_body(&s->copier, program->constants));
    EACH (stm, result->constants->stms)
        EACH (var, stm->pattern)
            simplifier_fact(s, var)->depth = 0;
    EACH (function, program->functions)
        if (usage_calls(s->usage, function))
            PUSH(result->functions, copy_function(&s->copier, function));
    *progress = (RoundResult){s->changed, s->awaits_guard, s->guards_work};
    return result;
}

static const Program *simplify_fully(const Program *program, SimplifyOptions options,
                                     RoundResult *progress)
{
    progress->changed = true;
    for (int round = 0; progress->changed && round < MOST_ROUNDS; round++)
        program = simplify_once(program, options, progress);
    return program;
}

const Program *program_simplify(const Program *program, SimplifyOptions options)
{
    RoundResult progress = {0};
    program = simplify_fully(program, options, &progress);
    progress.guards_work = progress.awaits_guard;
    return progress.guards_work ? simplify_fully(program, options, &progress) : program;
}

static const Program *simplify(const Program *program)
{
    return program_simplify(program, (SimplifyOptions){0});
}

const Pass pass_simplify = {"simplify", NULL, NULL, simplify};
