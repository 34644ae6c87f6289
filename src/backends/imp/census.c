#include "backends/imp/census.h"

static void add_cost(Term term, bool declared, void *cost)
{
    enum { ELEMENTARY = 200 };
    (void)declared;
    *(int *)cost += term_elementary_function(term) ? ELEMENTARY : 1;
}

int imp_cost(ImpStms stms)
{
    int cost = 0;
    imp_each_term(stms, add_cost, &cost);
    return cost;
}

Mention *census_mention(Census *census, Term variable)
{
    Mention *mention = id_map_get(&census->by_id, variable->id);
    if (!mention) {
        id_map_put(&census->by_id, variable->id, mention = NEW(Mention, variable));
        PUSH(census->mentions, mention);
    }
    return mention;
}

static void count_term(Term term, bool declared, void *context)
{
    Census *census = context;
    add_cost(term, declared, &census->cost);
    census->is_busy |= term->type.kind == IMP_VECTOR;
    if (term->kind == TERM_REFERENCE && term->arguments.at[0]->kind == TERM_VARIABLE)
        census_mention(census, term->arguments.at[0])->is_changed = true;
    if (term->kind == TERM_VARIABLE) {
        Mention *mention = census_mention(census, term);
        mention->count++;
        mention->is_declared |= declared;
    }
}

bool imp_is_loop(const ImpStm *stm)
{
    return stm->kind == STM_FOR || stm->kind == STM_FOREVER;
}

static bool is_order(const ImpStm *stm)
{
    return stm->kind == STM_ASSIGN && (term_is_intrinsic(stm->value, INTRINSIC_ALLOCATE) ||
                                       term_is_intrinsic(stm->value, INTRINSIC_FORK) ||
                                       term_is_intrinsic(stm->value, INTRINSIC_LAUNCH));
}

/* Whether it declares an array, or an address that is worked out from one and may lie in it. */
static bool declares_array(Census *census, const ImpStm *stm)
{
    if (stm->kind == STM_DECLARE && stm->target->type.kind == IMP_ADDRESS)
        EACH (argument, stm->value->arguments)
            if (argument->kind == TERM_VARIABLE && census_mention(census, argument)->is_array)
                return true;
    return stm->kind == STM_ARRAY;
}

static void count_stms(Census *census, ImpStms stms)
{
    EACH (stm, stms) {
        int earlier_orders = census->orders;
        census->orders += is_order(stm);
        if (stm->kind == STM_ASSIGN && stm->target->kind == TERM_VARIABLE)
            census_mention(census, stm->target)->is_changed = true;
        if (declares_array(census, stm))
            census_mention(census, stm->target)->is_array = true;
        count_stms(census, stm->body);
        count_stms(census, stm->otherwise);
        census->is_busy |= imp_is_loop(stm) && census->orders - earlier_orders < DRIVER_ORDERS;
    }
}

Census *census_of(ImpStms stms)
{
    Census *census = NEW(Census, 0);
    imp_each_term(stms, count_term, census);
    count_stms(census, stms);
    return census;
}

/* ---- Surveys ---- */

static bool names_a_parameter(Term term)
{
    if (term->kind == TERM_INTRINSIC)
        return !(INTRINSIC_INFO[term->intrinsic].routines & 1U << ROUTINE_PIECE);
    if (term->kind == TERM_SYMBOL)
        return term->type.kind != IMP_WORD && term->arguments.count == 0;
    return term->kind == TERM_VARIABLE && term->is_output;
}

static void survey_term(Term term, bool declared, void *context)
{
    Survey *survey = context;
    ImpType type = term->type;
    add_cost(term, declared, &survey->cost);
    survey->names_a_parameter |= names_a_parameter(term);
    survey->is_busy |= type.kind == IMP_VECTOR;
    if (term->kind == TERM_VARIABLE && (type.kind == IMP_VECTOR || type.kind == IMP_ADDRESS))
        PUSH(survey->open, {term, 1, declared});
}

Census *census_of_surveys(Surveys surveys)
{
    Census *census = NEW(Census, 0);
    EACH (survey, surveys) {
        EACH (own, survey->open) {
            Mention *all = census_mention(census, own.variable);
            all->count += own.count;
            all->is_declared |= own.is_declared;
        }
    }
    return census;
}

static void add_inner(Survey *survey, Surveys inner, Census *whole)
{
    EACH (part, inner) {
        survey->cost += part->cost;
        survey->orders += part->orders;
        survey->is_busy |= part->is_busy;
        survey->names_a_parameter |= part->names_a_parameter;
        survey->breaks |= part->breaks && !imp_is_loop(survey->stm);
    }
    EACH (own, census_of_surveys(inner)->mentions)
        if (!own->is_declared || own->count < census_mention(whole, own->variable)->count)
            PUSH(survey->open, *own);
}

static Survey *survey_of(ImpStm *stm, Census *whole)
{
    Survey *survey = NEW(Survey, stm, .orders = is_order(stm), .breaks = stm->kind == STM_BREAK);
    ImpStm head = *stm, *heads[] = {&head};
    head.body = head.otherwise = (ImpStms){0};
    imp_each_term((ImpStms){.at = heads, .count = 1}, survey_term, survey);
    survey->body = surveys_of(stm->body, whole);
    survey->otherwise = surveys_of(stm->otherwise, whole);
    if (stm->body.count + stm->otherwise.count > 0)
        add_inner(survey, CONCAT(survey->body, survey->otherwise), whole);
    survey->is_busy |= imp_is_loop(stm) && survey->orders < DRIVER_ORDERS;
    return survey;
}

Surveys surveys_of(ImpStms stms, Census *whole)
{
    Surveys surveys = {0};
    EACH (stm, stms)
        PUSH(surveys, survey_of(stm, whole));
    return surveys;
}
