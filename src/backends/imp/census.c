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

static bool names_a_parameter(Term term)
{
    if (term->kind == TERM_INTRINSIC)
        return !(INTRINSIC_INFO[term->intrinsic].routines & 1U << ROUTINE_PIECE);
    if (term->kind == TERM_SYMBOL)
        return term->type.kind != IMP_WORD && term->arguments.count == 0;
    return term->kind == TERM_VARIABLE && term->is_output;
}

static void count_term(Term term, bool declared, void *context)
{
    Census *census = context;
    add_cost(term, declared, &census->cost);
    census->is_tied |= names_a_parameter(term);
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

static bool is_order(Term term)
{
    return term_is_intrinsic(term, INTRINSIC_ALLOCATE) || term_is_intrinsic(term, INTRINSIC_FORK) ||
           term_is_intrinsic(term, INTRINSIC_LAUNCH);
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

static void count_stms(Census *census, ImpStms stms, bool in_loop)
{
    EACH (stm, stms) {
        int earlier_orders = census->orders;
        census->orders += stm->kind == STM_ASSIGN && is_order(stm->value);
        census->is_tied |= stm->kind == STM_BREAK && !in_loop;
        if (stm->kind == STM_ASSIGN && stm->target->kind == TERM_VARIABLE)
            census_mention(census, stm->target)->is_changed = true;
        if (declares_array(census, stm))
            census_mention(census, stm->target)->is_array = true;
        count_stms(census, stm->body, in_loop || imp_is_loop(stm));
        count_stms(census, stm->otherwise, in_loop);
        census->is_busy |= imp_is_loop(stm) && census->orders - earlier_orders < DRIVER_ORDERS;
    }
}

Census *census_of(ImpStms stms)
{
    Census *census = NEW(Census, 0);
    imp_each_term(stms, count_term, census);
    count_stms(census, stms, false);
    return census;
}
