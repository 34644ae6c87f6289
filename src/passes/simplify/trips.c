#include "passes/simplify/trips.h"

#include "ir/nest.h"
#include "ir/tables/wise.h"

Operands exp_trip_counts(const Exp *exp)
{
    if (exp_nest(exp))
        return space_shape(exp_nest(exp)->space);
    return exp->kind == EXP_LOOP && exp->loop.counter ? LIST(Operands, exp->loop.counter->limit)
                                                      : (Operands){0};
}

bool body_runs_each_step(const Body *body, const Exp *exp)
{
    const Nest *nest = exp_nest(exp);
    return !nest || body == nest->body || body == nest->after.body;
}

Operand emit_all_positive(Builder *b, Operands trip_counts)
{
    Operand all = operand_bool(true);
    EACH (count, trip_counts) {
        Operand some = emit_binary(b, SCALAR_LT, operand_integer(operand_prim(count), 0), count);
        all = emit_binary(b, SCALAR_AND, all, some);
    }
    return all;
}

/* How often the statement runs its bodies, or else how many elements it makes. */
static Operands extents_of(const Stm *stm)
{
    return exp_has(&stm->exp, NATURE_FRESH) ? stm->pattern.at[0]->type.shape
                                            : exp_trip_counts(&stm->exp);
}

/* Takes the extent out of the shape, if it is there. */
static bool shape_take(Operands *shape, Operand extent)
{
    EACH_INDEX (i, *shape) {
        if (operand_equal(shape->at[i], extent)) {
            *shape = CONCAT(CLONE(TAKE(*shape, i)), DROP(*shape, i + 1));
            return true;
        }
    }
    return false;
}

/* Whether it takes no more than this many steps for each point of the shape. */
static bool is_bounded(const Stm *stm, int64_t steps, Operands shape)
{
    if (stm_cost(stm) < COST_UNBOUNDED || stm->exp.kind == EXP_CONSTANTS)
        return true;
    EACH (extent, extents_of(stm)) {
        if (shape_take(&shape, extent))
            continue;
        if (extent.var || extent.constant.integer > steps)
            return false;
        steps /= extent.constant.integer > 0 ? extent.constant.integer : 1;
    }
    EACH (body, exp_bodies(&stm->exp))
        EACH (inner, body->stms)
            if (!is_bounded(inner, steps, shape))
                return false;
    return true;
}

bool stm_is_lengthy(const Stm *stm)
{
    return !is_bounded(stm, FEW_STEPS, (Operands){0});
}

bool stm_is_one_sweep(const Stm *stm)
{
    EACH (var, stm_uses(stm))
        if (var->type.shape.count > 0 && is_bounded(stm, 1, var->type.shape))
            return true;
    return false;
}

bool stm_is_idle_with(const Stm *stm, Operand count)
{
    EACH (extent, extents_of(stm))
        if (operand_equal(extent, count))
            return true;
    return false;
}

bool stm_needs_guard(const Stm *stm, Operands trip_counts)
{
    bool may_be_wasted = trip_counts.count == 0;
    EACH (count, trip_counts)
        may_be_wasted |=
            (count.var || count.constant.integer <= 0) && !stm_is_idle_with(stm, count);
    return may_be_wasted && stm_is_lengthy(stm);
}

/* As in `map i32.i64 (iota n)`. */
static bool is_counting_map(const Nest *nest)
{
    enum { MOST_COST = 3 };
    int cost = 0;
    EACH (stm, nest->body->stms)
        cost += stm_is_arithmetic(stm) ? stm_cost(stm) : COST_UNBOUNDED;
    return nest_is_map(nest) && cost <= MOST_COST && !operand_is_array(nest->body->results.at[0]);
}

bool stm_generates_array(const Stm *stm)
{
    const Exp *exp = &stm->exp;
    return exp->kind == EXP_IOTA || exp->kind == EXP_SCRATCH ||
           (exp_nest(exp) && is_counting_map(exp_nest(exp))) ||
           (exp->kind == EXP_REPLICATE && !operand_is_array(exp->replicate.value));
}
