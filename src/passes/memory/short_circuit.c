#include "passes/memory/short_circuit.h"

#include "ir/nest.h"
#include "ir/tables/aliases.h"
#include "passes/memory/overlap.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_SHORT_CIRCUIT, "short-circuit");

typedef struct {
    Visitor visitor;
    VarSet used, reused, waiting;
} ShortCircuitFinder;

static void count_use(Visitor *visitor, Operand *operand)
{
    ShortCircuitFinder *f = (ShortCircuitFinder *)visitor;
    if (operand_is_array(*operand) && !var_set_add(&f->used, operand->var))
        var_set_add(&f->reused, operand->var);
}

static void count_uses(Visitor *visitor, const Body **body)
{
    visit_body_contents(visitor, *body);
}

/* Positions in one body, counted from 1. */
typedef struct {
    IdMap made, consumed;
} History;

static int position_of(const IdMap *positions, const Var *var)
{
    const int *position = var ? id_map_get(positions, var->id) : NULL;
    return position ? *position : 0;
}

/* The statement at the end of a chain, where all that waits is run. */
typedef struct {
    const History *history;
    const Stm *stm;
    int position;
} Destination;

static bool is_consumed_before(const Stm *stm, Destination destination)
{
    EACH (used, operands_of(stm_free_vars(stm))) {
        EACH (storage, operand_storage(used)) {
            int position = position_of(&destination.history->consumed, storage);
            if (position > 0 && position < destination.position)
                return true;
        }
    }
    return false;
}

static bool can_wait(const Stm *stm, Destination destination)
{
    const Exp *end = &destination.stm->exp;
    return stm->pattern.count == 1 && stm_consumed(stm).count == 0 &&
           (exp_has(&stm->exp, NATURE_FRESH) || exp_nest(&stm->exp)) &&
           !is_consumed_before(stm, destination) &&
           !(end->kind == EXP_UPDATE && stm_may_overlap(stm, end->update.array, end->update.slice));
}

/* What the statement copies into its result. */
static Operands parts_of(const Stm *stm)
{
    if (stm->exp.kind == EXP_UPDATE)
        return LIST(Operands, stm->exp.update.value);
    return stm->exp.kind == EXP_CONCAT ? stm->exp.concat.arrays : (Operands){0};
}

/* Has the array wait if it can, and then its own parts. Returns whether it does. */
static bool postpone(ShortCircuitFinder *f, Operand array, Destination destination)
{
    if (!position_of(&destination.history->made, array.var) || var_set_has(&f->reused, array.var))
        return false;
    const Stm *stm = array.var->definition;
    if (stm->exp.kind == EXP_COERCE)
        return postpone(f, stm->exp.coerce.array, destination) &&
               var_set_add(&f->waiting, array.var);
    if (!can_wait(stm, destination) || !rule_permitted(RULE_SHORT_CIRCUIT))
        return false;
    rule_applied(RULE_SHORT_CIRCUIT, stm, NULL);
    EACH (part, parts_of(stm))
        postpone(f, part, destination);
    return var_set_add(&f->waiting, array.var);
}

static History history_of(const Body *body)
{
    History history = {0};
    EACH_INDEX (i, body->stms) {
        const int *position = NEW(int, i + 1);
        EACH (var, stm_consumed(body->stms.at[i]))
            if (!position_of(&history.consumed, var))
                id_map_put(&history.consumed, var->id, position);
        EACH (var, body->stms.at[i]->pattern)
            if (var->type.kind == KIND_ARRAY && var->type.prim != PRIM_UNIT)
                id_map_put(&history.made, var->id, position);
    }
    return history;
}

/* Goes backwards, to meet each chain at its end. */
static void find_in_body(Visitor *visitor, const Body **body)
{
    ShortCircuitFinder *f = (ShortCircuitFinder *)visitor;
    History history = history_of(*body);
    for (int i = (*body)->stms.count - 1; i >= 0; i--) {
        const Stm *stm = (*body)->stms.at[i];
        visit_exp(visitor, (Exp *)&stm->exp);
        if (!var_set_has_any(&f->waiting, stm->pattern))
            EACH (part, parts_of(stm))
                postpone(f, part, (Destination){&history, stm, i + 1});
    }
}

static void visit_program(Visitor *visitor, const Program *program)
{
    visitor->body(visitor, (const Body **)&program->constants);
    EACH (function, program->functions)
        visitor->body(visitor, (const Body **)&function->body);
}

VarSet program_short_circuits(const Program *program)
{
    ShortCircuitFinder f = {{VISIT_READ, count_use, NULL, count_uses}};
    visit_program(&f.visitor, program);
    f.visitor = (Visitor){VISIT_READ, NULL, NULL, find_in_body};
    visit_program(&f.visitor, program);
    return f.waiting;
}
