/* Gives a sum of products to tensor cores. They take narrow factors, and widen them as they go.
 *
 *     loop s: f16 for k { mad(a[i, k], b[j, k], s) }
 *
 *     f16(loop s: f32 for k { mad(f32(a[i, k]), f32(b[j, k]), s) #[tensor] })
 *
 * The mark has `stage` store the factors as they are, and `bind` make a `product` (ir/product.h).
 * That reorders the sum, so the loops must have been a reduction, or be of integers. */
#include "passes/schedule/tensorise.h"

#include "ir/slice.h"
#include "passes/schedule/schedule.h"

DEFINE_RULE(RULE_TENSORISE, "tensorise");

/* What the value was before it was widened, if it was of this type. */
static bool find_narrow(Operand value, Prim narrow, Factor *factor)
{
    const Exp *exp = operand_definition(value, EXP_CONVERT);
    bool is_widened = exp && exp->convert.how != CONVERT_BITS;
    *factor = (Factor){is_widened ? exp->convert.value : value,
                       is_widened && narrow == PRIM_I8 && exp->convert.how == CONVERT_UNSIGNED};
    if (operand_prim(factor->array) != narrow)
        *factor = (Factor){value};
    return value.var && operand_prim(factor->array) == narrow;
}

bool find_factors(const Stm *stm, Factor factors[2])
{
    const Apply *apply = &stm->exp.apply;
    if (stm->exp.kind != EXP_APPLY)
        return false;
    Prim prim = stm->pattern.at[0]->type.prim;
    bool is_real = prim == PRIM_F16 || prim == PRIM_F32;
    if (is_real ? apply->op != SCALAR_SUMMAND && apply->op != SCALAR_MAD
                : prim != PRIM_I32 || apply->op != SCALAR_MUL)
        return false;
    Prim narrow = is_real ? PRIM_F16 : PRIM_I8;
    if (find_narrow(apply->arguments.at[0], narrow, &factors[0]) &&
        find_narrow(apply->arguments.at[1], narrow, &factors[1]))
        return true;
    return (stm->attributes & ATTRIBUTE_FAST_MATH) &&
           find_narrow(apply->arguments.at[0], PRIM_F32, &factors[0]) &&
           find_narrow(apply->arguments.at[1], PRIM_F32, &factors[1]);
}

const Stm *loop_product(Axis loop)
{
    if (loop.nest || loop.state.count != 1)
        return NULL;
    Operand next = loop.body->results.at[0];
    const Operand *mad = operand_arguments(next, SCALAR_MAD),
                  *add = operand_arguments(next, SCALAR_ADD);
    if (mad)
        return mad[2].var == loop.state.at[0] ? next.var->definition : NULL;
    for (int i = 0; add && i < 2; i++)
        if (add[i].var == loop.state.at[0] && operand_arguments(add[!i], SCALAR_MUL))
            return add[!i].var->definition;
    return NULL;
}

static Operand emit_factor(Copier *c, Factor factor, Prim sum)
{
    return emit_convert(c->builder, factor.is_unsigned ? CONVERT_UNSIGNED : CONVERT_SIGNED, sum,
                        copy_operand(c, factor.array));
}

static Operand emit_step(Copier *c, const Stm *product, const Factor factors[2], Operand sum)
{
    Builder *b = c->builder;
    Prim prim = operand_prim(sum);
    b->attributes = ATTRIBUTE_TENSOR | ATTRIBUTE_FAST_MATH;
    Operand x = emit_factor(c, factors[0], prim);
    Operand y = emit_factor(c, factors[1], prim);
    Apply next = {SCALAR_MAD, LIST(Operands, x, y, sum)};
    if (prim == PRIM_I32)
        next = (Apply){SCALAR_ADD, LIST(Operands, sum, emit_binary(b, SCALAR_MUL, x, y))};
    Operands certificates = copy_operands(c, product->certificates);
    sum = emit_certified(b, certificates, (Exp){EXP_APPLY, .apply = next}).at[0];
    b->attributes = 0;
    return sum;
}

/* Goes through the loops that carry the sum on. Gives unit if they do anything else with it. */
static Operand emit_sum_loop(Copier *c, Axis loop, Operand sum)
{
    Axis inner;
    Factor factors[2];
    if (loop.nest || loop.state.count != 1 || loop.body->stms.count == 0)
        return (Operand){0};
    bool is_outer = stm_is_axis(LAST(loop.body->stms), &inner) && axis_holds_only(loop, inner) &&
                    operands_equal(inner.initial, operands_of(loop.state));
    const Stm *product = is_outer ? NULL : loop_product(loop);
    if (!is_outer && !(product && find_factors(product, factors)))
        return (Operand){0};

    Builder *b = c->builder;
    OpenAxis open =
        loop_open(b, loop.counter->name, copy_operand(c, loop.counter->limit), LIST(Operands, sum));
    copier_map(c, loop.counter, open.index);
    copy_stms(c, body_without(loop.body, LIST(Vars, loop.body->results.at[0].var))->stms);
    sum = is_outer ? emit_sum_loop(c, inner, open.state.at[0])
                   : emit_step(c, product, factors, open.state.at[0]);
    if (!sum.var)
        return sum;
    sum = axis_close(b, open, LIST(Operands, sum)).at[0];
    certify_from(b, b->stms.count - 1, copy_operands(c, loop.stm->certificates));
    Var *old = loop.state.at[0];
    return vars_find(stm_free_vars(LAST(b->stms)), old) < 0 ? sum : (Operand){0};
}

static const char *tensorise(Site *site)
{
    static const char NO_PRODUCT[] = "it is no loop that only sums narrow products";
    Builder *b = site->builder;
    if (site->axis.nest || site->axis.initial.count != 1)
        return NO_PRODUCT;
    Operand sum = site->axis.initial.at[0];
    Prim prim = operand_prim(sum);
    if (prim == PRIM_F16)
        sum = emit_convert(b, CONVERT_SIGNED, PRIM_F32, sum);
    sum = emit_sum_loop(copier_new(b), site->axis, sum);
    if (!sum.var)
        return NO_PRODUCT;
    site->results = LIST(Operands, emit_convert(b, CONVERT_SIGNED, prim, sum));
    return NULL;
}

Step step_tensorise(const char *loop)
{
    return (Step){RULE_TENSORISE, format("tensorise(%s)", loop), tensorise, loop};
}
