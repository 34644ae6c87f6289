/* Operators that pick one of their operands, as in finding a minimum and its position. Along a long
 * array the running value seldom changes, and one comparison can show that it stays:
 *
 *     if x < y then (x, i) else if y < x then (y, j) else (x, min i j)      keeps its left if x < y
 */
#include "backends/cpu/cpu.h"
#include "ir/slice.h"

typedef struct {
    Builder builder;
    Lambda op;
    int key;   /* the component that the test may look at */
    int steps; /* that the search may still take */
} KeepSearch;

/* Whether the value depends on no parameter but the two of the key. */
static bool looks_at_key(const KeepSearch *s, Operand value)
{
    Stms slice;
    body_slice(s->op.body, value.var ? LIST(Vars, value.var) : (Vars){0}, &slice);
    EACH (var, body_free_vars(&(Body){slice, LIST(Operands, value)})) {
        int position = vars_find(s->op.params, var);
        if (position >= 0 && position % s->op.body->results.count != s->key)
            return false;
    }
    return true;
}

/* A condition under which the value is that parameter. */
static Operand emit_is(KeepSearch *s, Operand value, const Var *param)
{
    const Exp *exp = operand_definition(value, EXP_APPLY);
    if (!exp || exp->apply.op != SCALAR_SELECT || s->steps-- <= 0)
        return operand_bool(value.var == param);
    const Operand *x = exp->apply.arguments.at;
    if (!looks_at_key(s, x[0]))
        return operand_bool(false);
    Operand then = emit_is(s, x[1], param), otherwise = emit_is(s, x[2], param);
    then = emit_binary(&s->builder, SCALAR_AND, x[0], then);
    otherwise =
        emit_binary(&s->builder, SCALAR_AND, emit_unary(&s->builder, SCALAR_NOT, x[0]), otherwise);
    return emit_binary(&s->builder, SCALAR_OR, then, otherwise);
}

Lambda operator_keeps_left(Lambda op)
{
    enum { MOST_STEPS = 64 };
    EACH_INDEX (key, op.body->results) {
        KeepSearch s = {{&lore_in_kernel, CLONE(op.body->stms)}, op, key, MOST_STEPS};
        Operand keeps = operand_bool(true);
        EACH_INDEX (i, op.body->results) {
            Operand own = emit_is(&s, op.body->results.at[i], op.params.at[i]);
            keeps = emit_binary(&s.builder, SCALAR_AND, keeps, own);
        }
        Stms needed;
        if (keeps.var && body_slice(&(Body){s.builder.stms}, LIST(Vars, keeps.var), &needed))
            return (Lambda){op.params, NEW(Body, needed, LIST(Operands, keeps))};
    }
    return (Lambda){0};
}
