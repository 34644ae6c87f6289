#include "ir/team.h"

#include "ir/query.h"
#include "ir/tables/memory.h"

typedef struct {
    VarSet rows;        /* the arrays that the nests have made */
    const Var *counter; /* of the nest at hand, or null */
} TeamSurvey;

/* Only to read its own element may a thread mention a row. */
static bool overtaxes_member(const Stm *stm, void *survey)
{
    const TeamSurvey *s = survey;
    const Exp *exp = &stm->exp;
    if (exp->kind == EXP_INDEX) {
        Subscript at = exp->index.slice.at[0];
        return var_set_has(&s->rows, exp->index.array.var) &&
               (at.ranged || !s->counter || at.start.var != s->counter);
    }
    EACH (var, stm->pattern)
        if (var->type.shape.count > 0)
            return true;
    return exp->kind == EXP_ASSERT || exp->kind == EXP_CALL || exp->kind == EXP_OP;
}

static bool team_can_share(TeamSurvey s, const Stm *stm, Operand width)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (nest->space.count != 1 || !operand_equal(nest->space.at[0]->limit, width) ||
        nest_is_histogram(nest) || nest->accumulators.count > 0)
        return false;
    EACH (value, CONCAT(nest->body->results, nest_mapped(nest)))
        if (operand_type(value).kind != KIND_NUMBER)
            return false;
    s.counter = nest->space.at[0];
    EACH (body, exp_bodies(&stm->exp))
        if (body_contains(body, overtaxes_member, &s))
            return false;
    return true;
}

Operand team_width(const Nest *map)
{
    EACH (stm, map->body->stms)
        if (exp_nest(&stm->exp))
            return exp_nest(&stm->exp)->space.at[0]->limit;
    return (Operand){0};
}

bool team_can_run(const Nest *map)
{
    TeamSurvey s = {0};
    Operand width = team_width(map);
    EACH (stm, map->body->stms) {
        if (exp_nest(&stm->exp)) {
            if (!team_can_share(s, stm, width))
                return false;
            var_set_add_all(&s.rows, DROP(stm->pattern, nest_layout(exp_nest(&stm->exp)).mapped));
        } else if (!exp_as_op(&stm->exp, &op_alloc) && stm_contains(stm, overtaxes_member, &s)) {
            return false;
        }
    }
    EACH (result, map->body->results)
        if (operand_is_array(result) && !var_set_has(&s.rows, result.var))
            return false;
    return nest_is_map(map) && map->accumulators.count == 0 && operand_prim(width) == PRIM_I64;
}
