#include "passes/simplify/usage.h"

#include "ir/derivative.h"
#include "ir/query.h"
#include "ir/visit.h"
#include "passes/simplify/live_groups.h"

typedef struct {
    Var *var;
    bool live, claimed, sizing;
    bool reached; /* on the first variable of a pattern: its statement has been taken up */
    int uses, indexings;
    Point point;
    const LiveGroup *group;
    Vars dependants; /* which live if this does */
} Record;

typedef struct {
    Visitor visitor;
    Usage *usage;
    StringMap functions;
    VEC(Record *) pending;
    Operands claimed, sizes;
} UsageSurvey;

static Record *record_of(UsageSurvey *survey, Var *var)
{
    Record *record = id_map_get(&survey->usage->vars, var->id);
    if (!record) {
        record = NEW(Record, var, .point = var->definition ? POINT_LET : POINT_LAMBDA_PARAM);
        id_map_put(&survey->usage->vars, var->id, record);
    }
    return record;
}

/* ---- Liveness ---- */

static Record *demand(UsageSurvey *survey, Var *var)
{
    Record *record = record_of(survey, var);
    if (!record->live)
        PUSH(survey->pending, record);
    record->live = true;
    return record;
}

static void demand_with(UsageSurvey *survey, Var *var, Var *dependant)
{
    Record *record = record_of(survey, var);
    if (record->live)
        demand(survey, dependant);
    else
        PUSH(record->dependants, dependant);
}

static void demand_use(Visitor *v, Operand *operand)
{
    if (operand->var)
        demand((UsageSurvey *)v, operand->var)->uses++;
}

static void demand_binder(Visitor *v, Var **var, Point point)
{
    demand((UsageSurvey *)v, *var)->point = point;
}

static void demand_body(Visitor *v, const Body **slot)
{
    Body *body = (Body *)*slot;
    visit_operands(v, &body->results);
    visit_notes(v, &body->notes, POINT_BODY);
}

static void call(UsageSurvey *survey, const Function *function)
{
    if (string_map_get(&survey->usage->functions, function->name))
        return;
    string_map_put(&survey->usage->functions, function->name, function);
    visit_function(&survey->visitor, (Function *)function);
    APPEND(survey->claimed, function->body->results);
}

static void reach_groups(UsageSurvey *survey, const Stm *stm, LiveGroups groups)
{
    Visitor *v = &survey->visitor;
    visit_operands(v, &groups.shared);
    visit_operands(v, (Operands *)&stm->certificates);
    visit_notes(v, (const Note **)&stm->notes, POINT_EXP);
    EACH (body, exp_bodies(&stm->exp))
        visit_notes(v, (const Note **)&body->notes, POINT_BODY);
    EACH_SLOT (group, groups.each) {
        EACH (binder, group->binders) {
            Record *record = record_of(survey, binder);
            record->group = group;
            if (stm->exp.kind == EXP_BRANCH && !binder->definition)
                record->point = POINT_BRANCH_TYPE;
        }
        if (group->accumulator)
            demand_with(survey, group->accumulator, group->binders.at[0]);
    }
}

static void reach(UsageSurvey *survey, const Stm *stm)
{
    const Exp *exp = &stm->exp;
    LiveGroups groups = {0};
    APPEND(survey->claimed, exp_consumed(exp));
    if (exp_as_op(exp, &op_vjp))
        survey->usage->awaits_adjoints = true;
    if (stm_live_groups(stm, &groups))
        return reach_groups(survey, stm, groups);
    visit_stm(&survey->visitor, stm);
    if (exp->kind == EXP_INDEX)
        record_of(survey, exp->index.array.var)->indexings++;
    else if (exp->kind == EXP_CALL)
        call(survey, string_map_get(&survey->functions, exp->call.function));
}

static void follow(UsageSurvey *survey, Record *record)
{
    Visitor *v = &survey->visitor;
    Var *var = record->var;
    visit_declaration(v, var);
    visit_notes(v, &var->notes, record->point);
    APPEND(survey->sizes, var->type.shape);
    EACH (dependant, record->dependants)
        demand(survey, dependant);

    const Stm *stm = var->definition;
    Record *head = !stm || stm->pattern.count == 1 ? record : record_of(survey, stm->pattern.at[0]);
    if (stm && !head->reached) {
        head->reached = true;
        reach(survey, stm);
    }
    const LiveGroup *group = record->group;
    if (!group)
        return;
    EACH (binder, group->binders)
        demand(survey, binder);
    if (var == group->binders.at[0])
        visit_operands(v, (Operands *)&group->operands);
}

/* ---- What flows backwards ---- */

static void spread_claims(UsageSurvey *survey)
{
    while (survey->claimed.count > 0) {
        Operand operand = POP(survey->claimed);
        Record *record = operand_shape(operand).count ? record_of(survey, operand.var) : NULL;
        if (!record || record->claimed)
            continue;
        record->claimed = true;
        const Exp *exp = operand.var->definition ? &operand.var->definition->exp : NULL;
        if (record->group && record->group->passes_storage)
            APPEND(survey->claimed, record->group->operands);
        else if (exp && exp->kind == EXP_CALL)
            APPEND(survey->claimed, exp->call.arguments);
        else if (exp && exp->kind != EXP_OP && exp_has(exp, NATURE_VIEW))
            PUSH(survey->claimed, exp_source(exp));
    }
}

static void spread_sizing(UsageSurvey *survey)
{
    while (survey->sizes.count > 0) {
        Operand size = POP(survey->sizes);
        Record *record = size.var ? record_of(survey, size.var) : NULL;
        if (!record || record->sizing)
            continue;
        record->sizing = true;
        const Exp *exp = operand_definition(size, EXP_APPLY);
        if (exp)
            APPEND(survey->sizes, exp->apply.arguments);
        else if ((exp = operand_definition(size, EXP_CONVERT)))
            PUSH(survey->sizes, exp->convert.value);
    }
}

const Usage *program_usage(const Program *program)
{
    UsageSurvey survey = {{VISIT_READ, demand_use, demand_binder, demand_body},
                          allocate(sizeof(Usage))};
    EACH (function, program->functions)
        string_map_put(&survey.functions, function->name, function);
    EACH (function, program->functions)
        if (function->entry)
            call(&survey, function);
    while (survey.pending.count > 0)
        follow(&survey, POP(survey.pending));
    spread_claims(&survey);
    spread_sizing(&survey);
    return survey.usage;
}

/* ---- Answers ---- */

bool usage_needs(const Usage *usage, const Var *var)
{
    const Record *record = id_map_get(&usage->vars, var->id);
    return record && record->live;
}

bool usage_calls(const Usage *usage, const Function *function)
{
    return string_map_get(&usage->functions, function->name);
}

bool usage_confines(const Usage *usage, const Stm *stm)
{
    EACH (var, usage->awaits_adjoints ? stm->pattern : (Vars){0})
        if (prim_is_float(var->type.prim))
            return true;
    return false;
}

Use usage_of(const Usage *usage, const Var *var)
{
    const Record *r = id_map_get(&usage->vars, var->id);
    return r ? (Use){r->uses == 1, !r->claimed, r->uses == r->indexings, r->sizing} : (Use){0};
}

static bool is_needed(const Var *var, const void *usage)
{
    return usage_needs(usage, var);
}

const Stm *usage_prune(const Usage *usage, const Stm *stm)
{
    const Record *head =
        stm->pattern.count ? id_map_get(&usage->vars, stm->pattern.at[0]->id) : NULL;
    if (!head || !head->reached)
        return NULL;
    return head->group ? stm_narrow(stm, is_needed, usage) : stm;
}
