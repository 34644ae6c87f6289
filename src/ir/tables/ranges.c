#include "ir/tables/ranges.h"

#include "ir/vector.h"
#include "ir/visit.h"

static const Exact MOST_THINGS = (Exact)1 << 62;

static Exact least(Exact a, Exact b)
{
    return a < b ? a : b;
}

static Exact greatest(Exact a, Exact b)
{
    return a > b ? a : b;
}

static Interval hull(Interval a, Interval b)
{
    return (Interval){least(a.min, b.min), greatest(a.max, b.max)};
}

static bool contains(Interval outer, Interval inner)
{
    return outer.min <= inner.min && inner.max <= outer.max;
}

static int prim_bits(Prim prim)
{
    return 8 * prim_bytes(prim);
}

Interval prim_interval(Prim prim)
{
    Exact half = ((Exact)1 << prim_bits(prim)) / 2;
    return prim == PRIM_BOOL ? (Interval){0, 1} : (Interval){-half, half - 1};
}

static void bound(Range *range, Side side, Sum limit, Operand premise)
{
    if (premise.var && operand_interval(premise).min >= 0)
        premise = (Operand){0};
    if (premise.var || premise.constant.integer >= 0)
        PUSH(range->bounds[side], (Bound){limit, premise});
}

Interval operand_interval(Operand operand)
{
    const Var *var = operand.var;
    if (!var)
        return (Interval){operand.constant.integer, operand.constant.integer};
    if (var_is_counter(var))
        return (Interval){0, greatest(0, least(operand_interval(var->limit).max, MOST_THINGS) - 1)};
    const Range *range = note_get(var->notes, &table_ranges);
    return range ? range->interval : prim_interval(var->type.prim);
}

bool operand_is_within(Operand operand, Prim prim, Conversion how)
{
    Interval all = prim_interval(prim);
    return contains(how == CONVERT_SIGNED ? all : (Interval){0, 2 * all.max + 1},
                    operand_interval(operand));
}

Range var_range(const Var *var)
{
    const Range *noted = note_get(var->notes, &table_ranges);
    if (noted)
        return *noted;
    Range range = {operand_interval(operand_of((Var *)var))};
    if (var_is_counter(var))
        bound(&range, SIDE_UPPER, sum_plus(operand_sum(var->limit), -1), (Operand){0});
    return range;
}

Interval sum_interval(Sum sum)
{
    Interval total = {sum.constant, sum.constant};
    EACH (term, sum.terms) {
        Interval values = operand_interval(operand_of(term.var));
        total.min += term.factor * (term.factor > 0 ? values.min : values.max);
        total.max += term.factor * (term.factor > 0 ? values.max : values.min);
    }
    return total;
}

Sum operand_sum(Operand operand)
{
    const Range *range = operand.var ? note_get(operand.var->notes, &table_ranges) : NULL;
    return range && range->exact ? range->ideal : sum_atom(operand);
}

/* ---- Inference ---- */

/* The result lies in `values` if it does not wrap. Returns whether it is sure not to. */
static bool confine(Range *range, Interval values)
{
    bool fits = contains(range->interval, values);
    if (fits)
        range->interval = values;
    return fits;
}

/* a * p + b * q */
static void infer_linear(Range *range, Operand a, int64_t p, Operand b, int64_t q)
{
    Sum direct;
    if (!sum_combine(sum_atom(a), p, sum_atom(b), q, &direct))
        return;
    if (!sum_combine(operand_sum(a), p, operand_sum(b), q, &range->ideal))
        range->ideal = direct;
    Interval one = sum_interval(direct), other = sum_interval(range->ideal);
    range->linear = range->ideal.constant == (int64_t)range->ideal.constant;
    bool fits = confine(range, (Interval){greatest(one.min, other.min), least(one.max, other.max)});
    range->exact = range->linear && fits;
}

static void infer_product(Range *range, Operand a, Operand b)
{
    Interval x = operand_interval(a), y = operand_interval(b);
    if (!b.var)
        infer_linear(range, a, b.constant.integer, b, 0);
    Interval low = {least(x.min * y.min, x.min * y.max), greatest(x.min * y.min, x.min * y.max)};
    Interval high = {least(x.max * y.min, x.max * y.max), greatest(x.max * y.min, x.max * y.max)};
    confine(range, hull(low, high));
}

/* The result is between zero and `most`, if `premise` is not negative. */
static void infer_up_to(Range *range, Operand most, Exact offset, Operand premise)
{
    bound(range, SIDE_LOWER, sum_constant(0), premise);
    bound(range, SIDE_UPPER, sum_plus(operand_sum(most), offset), premise);
    if (operand_interval(premise).min >= 0)
        range->interval = (Interval){
            0, least(range->interval.max, greatest(0, operand_interval(most).max + offset))};
}

/* Division by at least `divisor`, which is positive. */
static void infer_quotient(Range *range, Operand a, Exact divisor, bool is_unsigned)
{
    Interval x = operand_interval(a);
    Exact largest = is_unsigned && x.min < 0 ? 2 * range->interval.max + 1 : x.max;
    if (!is_unsigned || divisor > 1)
        confine(range,
                (Interval){is_unsigned ? 0 : least(x.min, 0), greatest(largest, 0) / divisor});
    infer_up_to(range, a, 0, a);
}

static void infer_shift(Range *range, ScalarOp op, Operand a, Operand b)
{
    enum { WIDEST_SCALING = 20 };
    Interval by = operand_interval(b);
    if (op == SCALAR_SHL) {
        if (!b.var && by.min >= 0 && by.min <= WIDEST_SCALING &&
            by.min < prim_bits(operand_prim(a)))
            infer_linear(range, a, 1 << by.min, b, 0);
        return;
    }
    bool proper = by.min >= 0 && by.max < prim_bits(operand_prim(a));
    infer_quotient(range, a, proper ? (Exact)1 << by.min : 1, op == SCALAR_LSHR);
}

static void infer_extremum(Range *range, Side side, const Operand *x)
{
    Exact (*pick)(Exact, Exact) = side == SIDE_UPPER ? least : greatest;
    Interval a = operand_interval(x[0]), b = operand_interval(x[1]);
    range->interval = (Interval){pick(a.min, b.min), pick(a.max, b.max)};
    range->choices = LIST(Operands, x[0], x[1]);
    EACH (choice, range->choices)
        bound(range, side, operand_sum(choice), (Operand){0});
}

/* Neither `or` nor `xor` sets a bit above those of its arguments. */
static void infer_union(Range *range, Operand a, Operand b)
{
    Interval both = hull(operand_interval(a), operand_interval(b));
    Exact mask = 0;
    while (mask < both.max)
        mask = 2 * mask + 1;
    if (both.min >= 0)
        range->interval = (Interval){0, mask};
}

static void infer_division(Range *range, ScalarOp op, Operand a, Operand b)
{
    Exact divisor = operand_interval(b).min;
    bool is_remainder = op == SCALAR_MOD || op == SCALAR_UMOD || op == SCALAR_REM;
    if (!is_remainder && (divisor >= 0 || op == SCALAR_UDIV))
        infer_quotient(range, a, greatest(divisor, 1), op == SCALAR_UDIV);
    if (is_remainder && (op != SCALAR_REM || operand_interval(a).min >= 0))
        infer_up_to(range, b, -1, b);
    if (is_remainder && (op != SCALAR_MOD || divisor >= 0))
        infer_up_to(range, a, 0, a);
}

static void infer_apply(Range *range, const Apply *apply)
{
    const Operand *x = apply->arguments.at;
    switch (apply->op) {
    case SCALAR_ADD:
    case SCALAR_SUB:
        return infer_linear(range, x[0], 1, x[1], apply->op == SCALAR_ADD ? 1 : -1);
    case SCALAR_NEG:
        return infer_linear(range, x[0], -1, x[0], 0);
    case SCALAR_MUL:
        return infer_product(range, x[0], x[1]);
    case SCALAR_MIN:
    case SCALAR_MAX:
        return infer_extremum(range, apply->op == SCALAR_MIN ? SIDE_UPPER : SIDE_LOWER, x);
    case SCALAR_DIV:
    case SCALAR_UDIV:
    case SCALAR_QUOT:
    case SCALAR_MOD:
    case SCALAR_UMOD:
    case SCALAR_REM:
        return infer_division(range, apply->op, x[0], x[1]);
    case SCALAR_SHL:
    case SCALAR_ASHR:
    case SCALAR_LSHR:
        return infer_shift(range, apply->op, x[0], x[1]);
    case SCALAR_AND:
    case SCALAR_UMIN:
        infer_up_to(range, x[0], 0, x[0]);
        return infer_up_to(range, x[1], 0, x[1]);
    case SCALAR_OR:
    case SCALAR_XOR:
        return infer_union(range, x[0], x[1]);
    case SCALAR_ABS:
        confine(range,
                (Interval){0, greatest(operand_interval(x[0]).max, -operand_interval(x[0]).min)});
        return;
    case SCALAR_POPC:
    case SCALAR_CLZ:
    case SCALAR_CTZ:
        range->interval = (Interval){0, prim_bits(operand_prim(x[0]))};
        return;
    case SCALAR_SELECT:
        range->interval = hull(operand_interval(x[1]), operand_interval(x[2]));
        range->choices = DROP(apply->arguments, 1);
        return;
    default:
        return;
    }
}

static void infer_convert(Range *range, const Convert *convert)
{
    Operand value = convert->value;
    Prim from = operand_prim(value);
    if (from == PRIM_BOOL && convert->how != CONVERT_BITS) {
        range->interval = prim_interval(from);
    } else if (!prim_is_integer(from)) {
        return;
    } else if (convert->how == CONVERT_UNSIGNED && from < convert->to &&
               operand_interval(value).min < 0) {
        range->interval = (Interval){0, 2 * prim_interval(from).max + 1};
        bound(range, SIDE_LOWER, operand_sum(value), (Operand){0});
        bound(range, SIDE_UPPER, operand_sum(value), value);
    } else {
        infer_linear(range, value, 1, value, 0);
    }
}

static void infer_spread(Range *range, const Spread *spread)
{
    Interval start = operand_interval(spread->start), step = operand_interval(spread->step);
    confine(range, (Interval){start.min + least(step.min, 0) * (spread->lanes - 1),
                              start.max + greatest(step.max, 0) * (spread->lanes - 1)});
}

static Range infer_result(const Exp *exp, int result, Prim prim)
{
    Range range = {prim_interval(prim)};
    if (exp->kind == EXP_APPLY) {
        infer_apply(&range, &exp->apply);
    } else if (exp->kind == EXP_CONVERT) {
        infer_convert(&range, &exp->convert);
    } else if (exp->kind == EXP_USE) {
        infer_linear(&range, exp->use.value, 1, exp->use.value, 0);
    } else if (exp_as_op(exp, &op_spread)) {
        infer_spread(&range, exp->op.data);
    } else if (exp->kind == EXP_BRANCH) {
        range.interval = operand_interval(exp->branch.arms.at[0].body->results.at[result]);
        EACH (arm, exp->branch.arms)
            range.interval = hull(range.interval, operand_interval(arm.body->results.at[result]));
    }
    return range;
}

static void note_range(Var *var, Range range)
{
    bool tells = range.linear || range.choices.count || range.bounds[SIDE_LOWER].count ||
                 range.bounds[SIDE_UPPER].count ||
                 !contains(range.interval, prim_interval(var->type.prim));
    if (tells)
        note_set(&var->notes, &table_ranges, duplicate(&range, sizeof range));
}

/* The sizes that are bound together with an array. With several dimensions, or of unit, an array
 * can have any size and take no room. */
static void infer_sizes(Var *array)
{
    bool stored = array->type.shape.count == 1 && array->type.prim != PRIM_UNIT;
    EACH (size, array->type.shape) {
        if (!size.var || size.var->definition != array->definition)
            continue;
        Range range = var_range(size.var);
        range.interval.min = greatest(range.interval.min, 0);
        range.interval.max = stored ? least(range.interval.max, MOST_THINGS) : range.interval.max;
        note_range(size.var, range);
    }
}

static void infer(Builder *builder, Stm *stm)
{
    (void)builder;
    EACH_INDEX (i, stm->pattern) {
        Var *var = stm->pattern.at[i];
        if ((var->type.kind == KIND_NUMBER || operand_is_vector(operand_of(var))) &&
            prim_is_integer(var->type.prim))
            note_range(var, infer_result(&stm->exp, i, var->type.prim));
        infer_sizes(var);
    }
}

/* ---- As text ---- */

static void visit_exact(Visitor *v, Exact *value)
{
    Scalar constant = scalar_of_integer(PRIM_I64, (int64_t)*value);
    visit_constant(v, &constant);
    if (v->purpose == VISIT_PARSE)
        *value = constant.integer;
}

static void visit_sum(Visitor *v, Sum *sum)
{
    visit_exact(v, &sum->constant);
    VISIT_EACH (v, term, sum->terms, " + ", " + ", "") {
        Operand operand = operand_of(term->var);
        visit_number(v, &term->factor);
        visit_word(v, " * ");
        visit_operand(v, &operand);
        term->var = operand.var;
    }
}

static void visit_note(Visitor *v, void *note, Point point)
{
    static const char *const SIDES[] = {", above ", ", below "};
    Range *range = note;
    (void)point;
    visit_exact(v, &range->interval.min);
    visit_word(v, " to ");
    visit_exact(v, &range->interval.max);
    range->linear = visit_option(v, ", is ", range->linear);
    if (range->linear) {
        visit_sum(v, &range->ideal);
        range->exact = !visit_option(v, " wrapped", !range->exact);
    }
    for (Side side = SIDE_LOWER; side <= SIDE_UPPER; side++) {
        VISIT_EACH (v, each, range->bounds[side], SIDES[side], SIDES[side], "") {
            visit_sum(v, &each->limit);
            if (visit_option(v, " unless negative ", each->premise.var))
                visit_operand(v, &each->premise);
        }
    }
    if (visit_option(v, ", among ", range->choices.count > 0))
        visit_operands(v, &range->choices);
}

const Table table_ranges = {
    .name = "ranges",
    .size = sizeof(Range),
    .points = POINT_LET | POINT_FUNCTION_PARAM,
    .derived = true,
    .visit = visit_note,
    .infer = infer,
    .infer_param = infer_sizes,
};
