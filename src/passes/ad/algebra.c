/* Zeros and sums of numbers and arrays, and other small pieces of code that derivatives are made
 * of.
 */
#include "passes/ad/ad.h"

#include <math.h>

FloatFormat float_format(Prim prim)
{
    return prim == PRIM_F16   ? (FloatFormat){10, 15, PRIM_I16}
           : prim == PRIM_F32 ? (FloatFormat){23, 127, PRIM_I32}
                              : (FloatFormat){52, 1023, PRIM_I64};
}

bool operand_is_accumulator(Operand operand)
{
    return operand_type(operand).kind == KIND_ACCUMULATOR;
}

bool operand_is_number(Operand operand)
{
    return operand_type(operand).kind == KIND_NUMBER;
}

Operand constant_like(Operand model, double value)
{
    return operand_constant(scalar_of_real(operand_prim(model), value));
}

bool size_is_about(Operand extent, Operand size)
{
    if (!extent.var || !extent.var->definition || extent.var == size.var)
        return operand_equal(extent, size);
    const Exp *exp = &extent.var->definition->exp;
    if (exp->kind == EXP_CONVERT)
        return size_is_about(exp->convert.value, size);
    return exp->kind == EXP_APPLY && (exp->apply.op == SCALAR_ADD || exp->apply.op == SCALAR_MAX) &&
           !exp->apply.arguments.at[1].var && size_is_about(exp->apply.arguments.at[0], size);
}

static ScalarOp addition_of(Prim prim)
{
    return prim == PRIM_BOOL ? SCALAR_OR : SCALAR_ADD;
}

Operand emit_filled(Builder *b, Type type, Scalar element)
{
    Replicate filled = {type.shape, operand_constant(element)};
    return type.shape.count ? emit_value(b, (Exp){EXP_REPLICATE, .replicate = filled})
                            : filled.value;
}

Operand emit_zeros(Builder *b, Type type)
{
    return emit_filled(b, type, (Scalar){type.prim});
}

Operands emit_zeros_like(Builder *b, Operands models)
{
    Operands zeros = {0};
    EACH (model, models)
        PUSH(zeros, emit_zeros(b, operand_type(model)));
    return zeros;
}

Operand emit_plus(Builder *builder, Operand a, Operand b)
{
    if (operand_prim(a) == PRIM_UNIT)
        return a;
    Tabulation each = tabulation_open(builder, operand_shape(a));
    Operands terms = emit_index_each(builder, LIST(Operands, a, b), each.indices);
    Operand sum = emit_binary(builder, addition_of(operand_prim(a)), terms.at[0], terms.at[1]);
    return tabulation_map(builder, each, LIST(Operands, sum)).at[0];
}

Var *emit_renamed(Builder *b, Operand value)
{
    Vars pattern = vars_like(LIST(Operands, value));
    emit_stm(b, NEW(Stm, pattern, {EXP_USE, .use = {value}}, .location = b->location));
    return pattern.at[0];
}

Operand emit_sink(Builder *b, Type type)
{
    return emit_value(b, (Exp){EXP_OPEN, .open = {emit_blank(b, type)}});
}

Operand emit_write(Builder *b, Operand accumulator, Operands indices, Operand value)
{
    Accumulate write = {LIST(Operands, accumulator), indices, LIST(Operands, value)};
    return emit_value(b, (Exp){EXP_ACCUMULATE, .accumulate = write});
}

Operand emit_add_into(Builder *b, Operand accumulator, Operands indices, Operand value)
{
    Accumulate add = {LIST(Operands, accumulator), indices, LIST(Operands, value),
                      fold_of_sum(b, operand_prim(value)).op};
    return emit_value(b, (Exp){EXP_ACCUMULATE, .accumulate = add});
}

Operand emit_is_normal(Builder *b, Operand x)
{
    Operand least = constant_like(x, ldexp(1, 1 - float_format(operand_prim(x)).bias));
    Operand size = emit_unary(b, SCALAR_ABS, x), large = emit_binary(b, SCALAR_LE, least, size);
    Operand finite = emit_binary(b, SCALAR_LT, size, constant_like(x, INFINITY));
    return emit_binary(b, SCALAR_AND, large, finite);
}

Operand emit_as_size(Builder *b, Operand integer)
{
    return emit_convert(b, CONVERT_SIGNED, PRIM_I64, integer);
}

Operand emit_as_count(Builder *b, Operand integer)
{
    return emit_binary(b, SCALAR_MAX, emit_as_size(b, integer), operand_size(0));
}

Operands emit_slice_element(Builder *b, Slice slice, Operands indices)
{
    Operands element = {0};
    const Operand *step = indices.at;
    EACH (s, slice)
        PUSH(element, s.ranged
                          ? emit_plus(b, s.start, emit_binary(b, SCALAR_MUL, *step++, s.stride))
                          : s.start);
    return element;
}

Operand emit_within(Builder *b, Operands indices, Operands shape)
{
    Operand within = operand_bool(true);
    EACH_INDEX (i, indices) {
        within = emit_binary(b, SCALAR_AND, within,
                             emit_binary(b, SCALAR_LE, operand_size(0), indices.at[i]));
        within = emit_binary(b, SCALAR_AND, within,
                             emit_binary(b, SCALAR_LT, indices.at[i], shape.at[i]));
    }
    return within;
}

Operands emit_guarded(Builder *b, Stms outer, Operand condition, Operands results,
                      Operands otherwise)
{
    const Body *then = body_close(b, outer, results);
    if (!operand_is(condition, true))
        return emit_if(b, condition, then, body_close(b, body_open(b), otherwise));
    APPEND(b->stms, then->stms);
    return results;
}

Operands emit_rows_or_zeros(Builder *b, Operands arrays, Operands indices)
{
    Operand within = emit_within(b, indices, operand_shape(arrays.at[0]));
    Operands zeros = {0};
    EACH (array, arrays)
        PUSH(zeros, emit_zeros(b, type_peel(operand_type(array), indices.count)));
    Stms outer = body_open(b);
    return emit_guarded(b, outer, within, emit_index_each(b, arrays, indices), zeros);
}

const Body *restate_iota(Builder *b, const Iota *iota)
{
    Stms outer = body_open(b);
    Tabulation each = tabulation_open(b, LIST(Operands, iota->count));
    Operand steps = emit_convert(b, CONVERT_SIGNED, operand_prim(iota->step), each.indices.at[0]);
    Operand element = emit_plus(b, iota->start, emit_binary(b, SCALAR_MUL, steps, iota->step));
    return body_close(b, outer, tabulation_map(b, each, LIST(Operands, element)));
}

Fold fold_of_op(Builder *b, ScalarOp op, Operand neutral)
{
    Vars params = vars_like(LIST(Operands, neutral, neutral));
    Builder plain = {b->lore, .location = b->location,
                     .attributes = b->attributes & ATTRIBUTES_OF_NANS};
    Operands result = emit(&plain, (Exp){EXP_APPLY, .apply = {op, operands_of(params)}});
    return (Fold){{params, body_close(&plain, (Stms){0}, result)}, LIST(Operands, neutral), true};
}

Fold fold_of_sum(Builder *b, Prim prim)
{
    return fold_of_op(b, addition_of(prim), operand_constant((Scalar){prim}));
}

bool lambda_is_sum(Builder *b, Lambda op)
{
    ScalarOp scalar;
    for (; op.body; op = element_operator(b, op))
        if (lambda_is_scalar_op(op, &scalar))
            return scalar == addition_of(op.params.at[0]->type.prim);
    return false;
}

/* A fold for each component; or none, unless each is one commutative operation on its own. */
static Folds fold_parts(Builder *b, Fold fold)
{
    Folds parts = {0};
    int count = fold.neutral.count;
    for (int i = 0; i < count; i++) {
        Operand result = fold.op.body->results.at[i];
        Vars params = LIST(Vars, fold.op.params.at[i], fold.op.params.at[count + i]);
        ScalarOp op;
        if (!operand_definition(result, EXP_APPLY))
            return (Folds){0};
        Body part = {LIST(Stms, result.var->definition), LIST(Operands, result)};
        if (!lambda_is_scalar_op((Lambda){params, &part}, &op) ||
            !scalar_op_has(op, TRAIT_COMMUTES))
            return (Folds){0};
        Builder marked = {b->lore, .location = b->location,
                          .attributes = result.var->definition->attributes};
        PUSH(parts, fold_of_op(&marked, op, fold.neutral.at[i]));
        LAST(parts).rank = fold.rank;
        LAST(parts).destinations = SLICE(fold.destinations, i, i + (fold.rank > 0));
    }
    return parts;
}

Nest nest_with_parted_folds(Builder *b, Nest nest)
{
    Folds folds = {0};
    Operands results = {0}, rest = nest.body->results;
    EACH (fold, nest.folds) {
        Folds parts = fold_parts(b, fold);
        Operands bin = TAKE(rest, fold.rank);
        rest = DROP(rest, fold.rank);
        EACH (part, parts.count ? parts : LIST(Folds, fold)) {
            PUSH(folds, part);
            APPEND(results, CONCAT(bin, TAKE(rest, part.neutral.count)));
            rest = DROP(rest, part.neutral.count);
        }
    }
    nest.folds = folds;
    nest.body = NEW(Body, nest.body->stms, CONCAT(results, rest), nest.body->notes);
    return nest;
}

Operands tabulation_sum(Builder *b, Tabulation tabulation, Operands values)
{
    for (int i = tabulation.space.count - 1; i >= 0; i--) {
        Nest sum = {SLICE(tabulation.space, i, i + 1)};
        sum.body = body_close(b, tabulation.outer.at[i], values);
        EACH (value, values)
            PUSH(sum.folds, fold_of_sum(b, operand_prim(value)));
        values = emit(b, exp_soac(sum));
    }
    return values;
}

Operands tabulation_map(Builder *b, Tabulation tabulation, Operands values)
{
    return tabulation_close(b, tabulation, (Operands){0}, values);
}
