/* Index narrowing. A GPU takes several instructions for 64-bit arithmetic, and twice the registers.
 *
 *     segmap for (i < n) {             segmap small (n, shift) for (i < n) {
 *         j = add(i, shift)      =>        j = add(i, shift) #[narrow]
 *
 * A kernel takes for granted that the host's sizes which meet its counters are small. `ranges` then
 * bounds what follows from them, and an operation is narrow if all its values fit in 32 bits. The
 * runtime tests those sizes at each launch. If one is large, it builds the kernels with wide
 * indices. */
#include "ir/tables/ranges.h"
#include "passes/pass.h"
#include "passes/rules.h"
#include "passes/schedule/axis.h"

DEFINE_RULE(RULE_NARROW, "narrow-index");

/* A value's double in a program that carries `ranges`, where the host's `sizes` are small. */
typedef struct {
    Operand value;
    Vars sizes;
} BoundedValue;

typedef struct {
    Copier copier;
    Builder doubles;
    /* Of the kernel, if there is one: */
    bool in_kernel;
    VarSet arguments, small;
    IdMap estimates;
} Narrower;

static BoundedValue unknown(Operand operand)
{
    return (BoundedValue){operand.var ? operand_of(var_new(NULL, operand.var->type)) : operand};
}

static bool is_within(BoundedValue estimate, Exact least, Exact most)
{
    Interval interval = operand_interval(estimate.value);
    return least <= interval.min && interval.max <= most;
}

static bool fits(BoundedValue estimate)
{
    return is_within(estimate, -INT32_MAX, INT32_MAX);
}

static BoundedValue combine(Narrower *n, ScalarOp op, BoundedValue a, BoundedValue b)
{
    VarSet sizes = {0};
    var_set_add_all(&sizes, CONCAT(a.sizes, b.sizes));
    return (BoundedValue){emit_binary(&n->doubles, op, a.value, b.value), sizes.vars};
}

/* A count of tiles is bounded by way of the size that it divides. */
static BoundedValue estimate_size(Narrower *n, Operand size)
{
    if (!size.var)
        return unknown(size);
    const Exp *exp = operand_definition(size, EXP_APPLY);
    ScalarOp op = exp ? exp->apply.op : SCALAR_NOT;
    if ((op == SCALAR_LSHR || op == SCALAR_UDIV || op == SCALAR_ADD || op == SCALAR_MAX) &&
        !exp->apply.arguments.at[1].var) {
        const Operand *x = exp->apply.arguments.at;
        BoundedValue derived = combine(n, op, estimate_size(n, x[0]), (BoundedValue){x[1]});
        if (is_within(derived, -2 * (Exact)SMALL_SIZE, SMALL_SIZE + (1 << 16)))
            return derived;
    }
    BoundedValue assumed = {unknown(size).value, LIST(Vars, size.var)};
    note_set(&assumed.value.var->notes, &table_ranges, NEW(Range, {-SMALL_SIZE, SMALL_SIZE}));
    return assumed;
}

/* Sizes are added to counters and compared with them. What multiplies or divides one, such as a
 * seed or a modulus, may well be large. */
static bool meets_sizes(ScalarOp op)
{
    return op == SCALAR_ADD || op == SCALAR_SUB || op == SCALAR_MIN || op == SCALAR_MAX ||
           op == SCALAR_LT || op == SCALAR_LE;
}

static BoundedValue estimate(Narrower *n, Operand operand, bool as_size)
{
    if (var_set_has(&n->arguments, operand.var))
        return as_size ? estimate_size(n, operand) : unknown(operand);
    if (operand.var && var_is_counter(operand.var)) {
        BoundedValue limit = estimate(n, operand.var->limit, true);
        return (BoundedValue){operand_of(var_counter(NULL, limit.value)), limit.sizes};
    }
    const BoundedValue *known = operand.var ? id_map_get(&n->estimates, operand.var->id) : NULL;
    return known ? *known : unknown(operand);
}

/* The x in x / d * d, or the unit constant. */
static Operand rounded_down(const Apply *apply)
{
    const Exp *quotient = operand_definition(apply->arguments.at[0], EXP_APPLY);
    bool is_so = apply->op == SCALAR_MUL && quotient && quotient->apply.op == SCALAR_UDIV &&
                 operand_equal(quotient->apply.arguments.at[1], apply->arguments.at[1]);
    return is_so ? quotient->apply.arguments.at[0] : (Operand){0};
}

/* Notes what the statement gives. If it can be narrow, gives the sizes on which that rests. */
static bool try_narrow(Narrower *n, const Stm *stm, Vars *sizes)
{
    const Apply *apply = &stm->exp.apply;
    ScalarOp op = apply->op;
    Operand whole = rounded_down(apply);
    BoundedValue a = estimate(n, whole.var ? whole : apply->arguments.at[0], meets_sizes(op));
    BoundedValue b = estimate(n, apply->arguments.at[1], meets_sizes(op));
    if (!fits(a) && var_set_has(&n->arguments, apply->arguments.at[1].var))
        b = unknown(b.value);
    if (!fits(b) && var_set_has(&n->arguments, apply->arguments.at[0].var))
        a = unknown(a.value);
    BoundedValue result = whole.var ? combine(n, SCALAR_UMIN, a, unknown(whole)) /* from 0 to x */
                                    : combine(n, op, a, b);
    *sizes = result.sizes;
    if (op == SCALAR_LT || op == SCALAR_LE)
        return fits(a) && fits(b);
    if (operand_prim(result.value) != PRIM_I64 || !fits(result))
        return false;
    id_map_put(&n->estimates, stm->pattern.at[0]->id, duplicate(&result, sizeof result));
    if (whole.var || op == SCALAR_UDIV || op == SCALAR_UMOD)
        return is_within(a, 0, INT32_MAX);
    return (meets_sizes(op) || op == SCALAR_MUL) && fits(a) && fits(b);
}

static void narrow_kernel(Narrower *n, const Stm *stm)
{
    *n = (Narrower){n->copier, {n->doubles.lore}, true};
    var_set_add_all(&n->arguments, stm_free_vars(stm));
    Exp exp = copy_exp(&n->copier, &stm->exp);
    Nest *kernel = (Nest *)exp_nest(&exp);
    kernel->small = CONCAT(kernel->small, copy_operands(&n->copier, operands_of(n->small.vars)));
    n->in_kernel = false;
    copy_stm_as(&n->copier, stm, exp);
}

/* A loop may well be long, so nothing is taken for granted on its account. */
static bool counts_narrowly(Narrower *n, const Stm *stm)
{
    Axis axis;
    if (!stm_is_axis(stm, &axis))
        return false;
    BoundedValue limit = estimate(n, axis.counter->limit, false);
    return limit.sizes.count == 0 && fits(limit);
}

static void narrow_stm(Copier *c, const Stm *stm)
{
    Narrower *n = (Narrower *)c;
    if (!n->in_kernel)
        return stm_is_kernel(stm) ? narrow_kernel(n, stm) : copy_stm(c, stm);
    Exp exp = copy_exp(c, &stm->exp);
    Stm marked = *stm;
    Vars sizes = {0};
    bool is_arithmetic = exp.kind == EXP_APPLY && exp.apply.arguments.count == 2 &&
                         operand_prim(exp.apply.arguments.at[0]) == PRIM_I64;
    if ((is_arithmetic ? try_narrow(n, stm, &sizes) : counts_narrowly(n, stm)) &&
        rule_try(RULE_NARROW, stm)) {
        var_set_add_all(&n->small, sizes);
        marked.attributes |= ATTRIBUTE_NARROW;
    }
    copy_stm_as(c, &marked, exp);
}

static const Program *narrow(const Program *program)
{
    Narrower n = {*copier_new(NEW(Builder, lore_without_derived(program->lore))),
                  {lore_with(&lore_kernels, &table_ranges)}};
    n.copier.statement = narrow_stm;
    return copy_program(&n.copier, program);
}

const Pass pass_narrow = {"narrow", "memory(kernels)", NULL, narrow};
