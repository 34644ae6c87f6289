#include "ir/tables/prove.h"

#include <stdlib.h>

enum { MOST_STEPS = 160, DEEPEST_CONDITION = 8 };

/* That a sum is not negative or, under a bool variable, that the variable is `sum.constant`. */
typedef struct Assumption {
    Sum sum;
    Reason reason;
    const struct Assumption *older;
} Assumption;

static const Assumption *assumptions_on(const Context *context, const Var *var)
{
    return id_map_get(&context->assumptions, var->id);
}

static Operand zero_like(Operand operand)
{
    return operand_integer(operand_prim(operand), 0);
}

/* The operation that defines a bool, if it is logic or a comparison of integers. */
static const Apply *connective_of(Operand condition)
{
    const Exp *exp = operand_definition(condition, EXP_APPLY);
    if (!exp)
        return NULL;
    bool compares = scalar_op_has(exp->apply.op, TRAIT_TEST);
    return !compares || prim_is_integer(operand_prim(exp->apply.arguments.at[0])) ? &exp->apply
                                                                                  : NULL;
}

/* A comparison that has some value, as `low + slack <= high`. */
typedef struct {
    Operand low, high;
    int slack;
    bool is_unsigned;
} Order;

static Order order_of(const Apply *apply, bool value)
{
    bool strict = apply->op == SCALAR_LT || apply->op == SCALAR_ULT;
    return (Order){apply->arguments.at[!value], apply->arguments.at[value], strict == value,
                   apply->op == SCALAR_ULT || apply->op == SCALAR_ULE};
}

/* ---- Proving ---- */

static bool may_use(const Proof *proof, const Assumption *assumption)
{
    return !(assumption->reason.grounds & ~proof->grounds);
}

static bool rests_on(Proof *proof, const Assumption *assumption)
{
    APPEND(proof->certificates, assumption->reason.certificates);
    return true;
}

/* The goal, with `value` in place of its newest variable. */
static bool prove_with(Proof *proof, Sum goal, Sum value)
{
    int factor = LAST(goal.terms).factor;
    goal.terms.count--;
    return sum_combine(goal, 1, value, factor, &goal) && prove_not_negative(proof, goal);
}

static bool prove_by_assumption(Proof *proof, Sum goal)
{
    Summand term = LAST(goal.terms);
    for (const Assumption *known = assumptions_on(proof->context, term.var);
         known && proof->steps++ < MOST_STEPS; known = known->older) {
        int factor = LAST(known->sum.terms).factor;
        Sum rest;
        if (may_use(proof, known) && (factor > 0) == (term.factor > 0) &&
            sum_combine(goal, abs(factor), known->sum, -abs(term.factor), &rest) &&
            prove_not_negative(proof, rest))
            return rests_on(proof, known);
    }
    return false;
}

/* Wrapping from above only lowers a value, so its ideal is still an upper bound; and conversely. */
static bool prove_unwrapped(Proof *proof, Sum ideal, Prim prim, Side side)
{
    Interval limits = prim_interval(prim);
    if (side == SIDE_UPPER)
        return prove_not_negative(proof, sum_plus(ideal, -limits.min));
    return sum_combine(sum_constant(limits.max), 1, ideal, -1, &ideal) &&
           prove_not_negative(proof, ideal);
}

static bool prove_by_definition(Proof *proof, Sum goal)
{
    Summand term = LAST(goal.terms);
    Side side = term.factor > 0 ? SIDE_LOWER : SIDE_UPPER;
    Range range = var_range(term.var);
    if (range.linear && prove_with(proof, goal, range.ideal) &&
        prove_unwrapped(proof, range.ideal, term.var->type.prim, side))
        return true;
    EACH (bound, range.bounds[side])
        if (prove_with(proof, goal, bound.limit) &&
            (!bound.premise.var || prove_not_negative(proof, operand_sum(bound.premise))))
            return true;
    bool every = range.choices.count > 0 && range.bounds[side].count == 0;
    EACH (choice, range.choices)
        every = every && prove_with(proof, goal, operand_sum(choice));
    Exact extreme = side == SIDE_LOWER ? range.interval.min : range.interval.max;
    return every || prove_with(proof, goal, sum_constant(extreme));
}

bool prove_not_negative(Proof *proof, Sum goal)
{
    Interval values = sum_interval(goal);
    if (values.min >= 0 || values.max < 0 || proof->steps++ >= MOST_STEPS)
        return values.min >= 0;
    Operands before = proof->certificates;
    if (prove_by_assumption(proof, goal) || prove_by_definition(proof, goal))
        return true;
    proof->certificates = before;
    return false;
}

bool prove_order(Proof *proof, Operand a, int slack, Operand b)
{
    Sum gap;
    if (operand_interval(a).max + slack <= operand_interval(b).min)
        return true;
    return sum_combine(operand_sum(b), 1, operand_sum(a), -1, &gap) &&
           prove_not_negative(proof, sum_plus(gap, -slack));
}

static bool prove_within(Proof *proof, Operand condition, bool value, int depth);

static bool prove_connective(Proof *proof, const Apply *apply, bool value, int depth)
{
    const Operand *x = apply->arguments.at;
    switch (apply->op) {
    case SCALAR_NOT:
        return prove_within(proof, x[0], !value, depth);
    case SCALAR_AND:
    case SCALAR_OR:
        if (value == (apply->op == SCALAR_AND))
            return prove_within(proof, x[0], value, depth) &&
                   prove_within(proof, x[1], value, depth);
        return prove_within(proof, x[0], value, depth) || prove_within(proof, x[1], value, depth);
    case SCALAR_EQ:
        if (value)
            return prove_order(proof, x[0], 0, x[1]) && prove_order(proof, x[1], 0, x[0]);
        return prove_order(proof, x[1], 1, x[0]) || prove_order(proof, x[0], 1, x[1]);
    case SCALAR_LT:
    case SCALAR_LE:
    case SCALAR_ULT:
    case SCALAR_ULE: {
        Order order = order_of(apply, value);
        return (!order.is_unsigned || prove_order(proof, zero_like(order.low), 0, order.low)) &&
               prove_order(proof, order.low, order.slack, order.high);
    }
    default:
        return false;
    }
}

static bool prove_within(Proof *proof, Operand condition, bool value, int depth)
{
    if (!condition.var)
        return operand_is(condition, value);
    const Assumption *known = assumptions_on(proof->context, condition.var);
    if (known && may_use(proof, known) && known->sum.constant == value)
        return rests_on(proof, known);
    const Apply *apply = connective_of(condition);
    Operands before = proof->certificates;
    if (apply && depth < DEEPEST_CONDITION && prove_connective(proof, apply, value, depth + 1)) {
        APPEND(proof->certificates, condition.var->definition->certificates);
        return true;
    }
    proof->certificates = before;
    return false;
}

bool prove(Proof *proof, Operand condition, bool value)
{
    return prove_within(proof, condition, value, 0);
}

/* ---- Assuming ---- */

static void record(Context *context, Var *var, Sum sum, Reason reason)
{
    id_map_put(&context->assumptions, var->id,
               NEW(Assumption, sum, reason, assumptions_on(context, var)));
    PUSH(context->trail, var);
}

void context_retract(Context *context, int count)
{
    while (context->trail.count > count) {
        const Var *var = POP(context->trail);
        id_map_put(&context->assumptions, var->id, assumptions_on(context, var)->older);
    }
}

void context_assume_order(Context *context, Operand a, int slack, Operand b, Reason reason)
{
    Sum gap;
    if (sum_combine(operand_sum(b), 1, operand_sum(a), -1, &gap) && gap.terms.count > 0 &&
        sum_interval(gap).min < slack)
        record(context, LAST(gap.terms).var, sum_plus(gap, -slack), reason);
}

/* Whether a <= b for reasons no weaker than this one, which then takes on their certificates. */
static bool is_ordered(const Context *context, Operand a, Operand b, Reason *reason)
{
    Proof proof = {context, GROUND_BRANCH | reason->grounds, reason->certificates};
    if (!prove_order(&proof, a, 0, b))
        return false;
    reason->certificates = proof.certificates;
    return true;
}

static void assume_equality(Context *context, const Operand *x, bool value, Reason reason)
{
    for (int low = 0; low < 2; low++)
        if (value || is_ordered(context, x[low], x[!low], &reason))
            context_assume_order(context, x[low], !value, x[!low], reason);
}

static void assume_comparison(Context *context, Order order, Reason reason)
{
    if (order.is_unsigned) {
        if (!is_ordered(context, zero_like(order.high), order.high, &reason))
            return;
        context_assume_order(context, zero_like(order.low), 0, order.low, reason);
    }
    context_assume_order(context, order.low, order.slack, order.high, reason);
}

/* `a && b` is a branch with one constant arm. If it gave the other value, the other arm ran. */
static void assume_short_circuit(Context *context, const Var *var, bool value, Reason reason)
{
    const Branch *branch = &var->definition->exp.branch;
    if (operand_prim(branch->selector) != PRIM_BOOL || branch->arms.count != 2)
        return;
    int result = var_position(var);
    for (int taken = 0; taken < 2; taken++) {
        if (operand_is(branch->arms.at[!taken].body->results.at[result], !value)) {
            context_assume(context, branch->selector, branch->arms.at[0].value.integer != taken,
                           reason);
            context_assume(context, branch->arms.at[taken].body->results.at[result], value, reason);
        }
    }
}

void context_assume(Context *context, Operand condition, bool value, Reason reason)
{
    if (!condition.var || assumptions_on(context, condition.var))
        return;
    record(context, condition.var, sum_constant(value), reason);
    if (operand_definition(condition, EXP_BRANCH))
        return assume_short_circuit(context, condition.var, value, reason);
    const Apply *apply = connective_of(condition);
    if (!apply)
        return;
    if (apply->op == SCALAR_NOT || apply->op == (value ? SCALAR_AND : SCALAR_OR))
        EACH (part, apply->arguments)
            context_assume(context, part, value != (apply->op == SCALAR_NOT), reason);
    else if (apply->op == SCALAR_EQ)
        assume_equality(context, apply->arguments.at, value, reason);
    else if (scalar_op_has(apply->op, TRAIT_TEST))
        assume_comparison(context, order_of(apply, value), reason);
}
