/* Rules for views, copies, updates and the other operations on whole arrays, such as:
 *
 *     transpose (transpose a)  =>  a
 *     a with [i] = a[i]        =>  a
 *     copy a                   =>  a
 *
 * The elements are the same on both sides. The danger is aliasing: a copy may go only if nothing
 * else can reach its source, or if neither array is ever consumed. */
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/simplify/simplify.h"

/* ---- Views ---- */

/* reshape(reshape(a)) => reshape(a), where either may be a coercion */
static bool reshape_of_reshape(Rewrite *rw, const Exp *exp)
{
    const Exp *inner = rewrite_definition(rw, exp->reshape.array, EXP_RESHAPE);
    if (!inner && !(inner = rewrite_definition(rw, exp->reshape.array, EXP_COERCE)))
        return false;
    ExpKind kind = exp->kind == inner->kind ? exp->kind : EXP_RESHAPE;
    return rewrite_to_exp(rw, (Exp){kind, .reshape = {inner->reshape.array, exp->reshape.shape}});
}

/* A reshape from one dimension to one is a coercion. */
static bool reshape_to_coerce(Rewrite *rw, const Exp *exp)
{
    return exp->reshape.shape.count == 1 && operand_shape(exp->reshape.array).count == 1 &&
           rewrite_in_place(rw, (Exp){EXP_COERCE, .coerce = exp->reshape});
}

/* reshape(replicate(s, x), t) => replicate(t, x), for a scalar x; likewise for scratch */
static bool reshape_of_uniform(Rewrite *rw, const Exp *exp)
{
    Operand array = exp->reshape.array;
    Operands shape = exp->reshape.shape;
    if (rewrite_definition(rw, array, EXP_SCRATCH))
        return rewrite_to_exp(rw, (Exp){EXP_SCRATCH, .scratch = {operand_prim(array), shape}});
    const Exp *made = rewrite_definition(rw, array, EXP_REPLICATE);
    return made && !operand_is_array(made->replicate.value) &&
           rewrite_to_exp(rw, (Exp){EXP_REPLICATE, .replicate = {shape, made->replicate.value}});
}

/* permute(a, identity) => a */
static bool identity_permute(Rewrite *rw, const Exp *exp)
{
    EACH_INDEX (i, exp->permute.order)
        if (exp->permute.order.at[i] != i)
            return false;
    return rewrite_to_operand(rw, exp->permute.array);
}

/* transpose(reshape(a, [n, 1])) => reshape(a, [1, n]), as a dimension of 1 has no order */
static bool permute_of_units(Rewrite *rw, const Exp *exp)
{
    Operands shape = operand_shape(exp->permute.array);
    int last = -1;
    EACH (dimension, exp->permute.order) {
        if (operand_is(shape.at[dimension], 1))
            continue;
        if (dimension < last)
            return false;
        last = dimension;
    }
    Reshape reshape = {exp->permute.array, rw->stm->pattern.at[0]->type.shape};
    return operand_definition(reshape.array, EXP_RESHAPE) &&
           rewrite_to_exp(rw, (Exp){EXP_RESHAPE, .reshape = reshape});
}

/* permute(permute(a, p), q) => permute(a, p . q) */
static bool permute_of_permute(Rewrite *rw, const Exp *exp)
{
    const Exp *inner = rewrite_definition(rw, exp->permute.array, EXP_PERMUTE);
    if (!inner)
        return false;
    Permute both = {inner->permute.array};
    EACH (dimension, exp->permute.order)
        PUSH(both.order, inner->permute.order.at[dimension]);
    return rewrite_to_exp(rw, (Exp){EXP_PERMUTE, .permute = both});
}

/* ---- Copies ---- */

/* Whether the variable has storage of its own, which its body may consume. */
static bool owns_storage(const Var *var)
{
    const Stm *stm = var->definition;
    if (!stm)
        return var->type.unique;
    if (stm->exp.kind == EXP_CALL)
        return stm->exp.call.signature.at[var_position(var)]->type.unique;
    return var_aliases(var).count == 0;
}

/* copy(a) => a, if nothing else uses a or can reach its storage */
static bool copy_of_sole(Rewrite *rw, const Exp *exp)
{
    for (Operand array = exp->copy.value;;) {
        const Var *var = array.var;
        if (!rewrite_use(rw, var).sole || !rewrite_is_neighbour(rw, var))
            return false;
        const Exp *view = operand_definition(array, EXP_RESHAPE);
        if (!view && !(view = operand_definition(array, EXP_COERCE)))
            return owns_storage(var) && rewrite_to_operand(rw, exp->copy.value);
        array = view->reshape.array;
    }
}

/* copy(a) => a, if neither is ever consumed. A loop's parameter may hide an array that is. */
static bool copy_of_unclaimed(Rewrite *rw, const Exp *exp)
{
    if (rw->builder->lore->ops != lore_soacs.ops ||
        !rewrite_use(rw, rw->stm->pattern.at[0]).unclaimed)
        return false;
    EACH (var, operand_storage(exp->copy.value))
        if (!rewrite_use(rw, var).unclaimed ||
            (!var->definition && !rewrite_is_function_param(rw, var)))
            return false;
    return rewrite_to_operand(rw, exp->copy.value);
}

/* copy(iota(n)) => iota(n), and likewise for whatever is made without reading an array */
static bool copy_of_generated(Rewrite *rw, const Exp *exp)
{
    static const ExpKind KINDS[] = {EXP_IOTA, EXP_SCRATCH, EXP_REPLICATE};
    for (int i = 0; i < COUNT_OF(KINDS); i++) {
        const Exp *made = rewrite_definition(rw, exp->copy.value, KINDS[i]);
        if (made)
            return (made->kind != EXP_REPLICATE || !operand_is_array(made->replicate.value)) &&
                   rewrite_to_exp(rw, *made);
    }
    return false;
}

/* What the operand is a copy of, if that can still be read; and otherwise the operand. */
static Operand original_of(Rewrite *rw, Operand operand)
{
    const Exp *copy = operand_definition(operand, EXP_COPY);
    if (!copy || !rewrite_is_intact(rw, copy->copy.value))
        return operand;
    return rewrite_definition(rw, operand, EXP_COPY)->copy.value;
}

/* copy(copy(a)) => copy(a) */
static bool copy_of_copy(Rewrite *rw, const Exp *exp)
{
    Operand original = original_of(rw, exp->copy.value);
    return original.var != exp->copy.value.var &&
           rewrite_in_place(rw, (Exp){EXP_COPY, .copy = {original}});
}

/* ---- Updates ---- */

/* a with [i] = copy(b) => a with [i] = b. If b is part of a, it is no longer intact. */
static bool update_from_copy(Rewrite *rw, const Exp *exp)
{
    Exp direct = *exp;
    direct.update.value = original_of(rw, exp->update.value);
    return direct.update.value.var != exp->update.value.var && rewrite_in_place(rw, direct);
}

/* a with [i] = a[i] => a */
static bool update_with_itself(Rewrite *rw, const Exp *exp)
{
    const Update *update = &exp->update;
    const Exp *read = rewrite_definition(rw, update->value, EXP_INDEX);
    return read && exp_equal(read, &(Exp){EXP_INDEX, .index = {update->array, update->slice}}) &&
           rewrite_to_operand(rw, update->array);
}

/* ---- Making arrays ---- */

/* replicate(n, replicate(m, x)) => replicate([n, m], x) */
static bool replicate_of_replicate(Rewrite *rw, const Exp *exp)
{
    const Exp *row = rewrite_definition(rw, exp->replicate.value, EXP_REPLICATE);
    if (!row || !rewrite_is_intact(rw, row->replicate.value))
        return false;
    Replicate both = {CONCAT(exp->replicate.shape, row->replicate.shape), row->replicate.value};
    return rewrite_in_place(rw, (Exp){EXP_REPLICATE, .replicate = both});
}

/* [x, x, x] => replicate(3, x) */
static bool uniform_literal(Rewrite *rw, const Exp *exp)
{
    Operands rows = exp->literal.rows;
    EACH (row, rows)
        if (!operand_equal(row, rows.at[0]))
            return false;
    Replicate replicate = {LIST(Operands, operand_size(rows.count)), rows.at[0]};
    return rewrite_in_place(rw, (Exp){EXP_REPLICATE, .replicate = replicate});
}

/* A literal of constants is one node. */
static bool constant_literal(Rewrite *rw, const Exp *exp)
{
    Scalars elements = {0};
    EACH (row, exp->literal.rows) {
        if (row.var)
            return false;
        PUSH(elements, row.constant);
    }
    return rewrite_in_place(rw, (Exp){EXP_CONSTANTS, .constants = {elements}});
}

/* [[1, 2], [3, 4], ...] => reshape [1, 2, 3, 4, ...], for a long table. A large row is taken only
 * if nothing else uses it, so the program cannot grow much. */
static bool constant_table(Rewrite *rw, const Exp *exp)
{
    enum { FEW_ROWS = 16, SHORT_ROW = 64 };
    Scalars elements = {0};
    if (exp->literal.rows.count <= FEW_ROWS)
        return false;
    EACH (row, exp->literal.rows) {
        const Exp *view = rewrite_definition(rw, row, EXP_RESHAPE);
        const Exp *flat = rewrite_definition(rw, view ? view->reshape.array : row, EXP_CONSTANTS);
        if (!flat || (flat->constants.elements.count > SHORT_ROW && !rewrite_use(rw, row.var).sole))
            return false;
        APPEND(elements, flat->constants.elements);
    }
    Operand all = emit_value(rw->builder, (Exp){EXP_CONSTANTS, .constants = {elements}});
    return rewrite_to_exp(rw,
                          (Exp){EXP_RESHAPE, .reshape = {all, rw->stm->pattern.at[0]->type.shape}});
}

/* (a ++ b) ++ [] ++ c => a ++ b ++ c. Long chains stay nested, to keep each rewrite short. */
static bool flatten_concat(Rewrite *rw, const Exp *exp)
{
    enum { MOST_PIECES = 32 };
    Operands pieces = {0};
    EACH (array, exp->concat.arrays) {
        const Exp *inner = operand_definition(array, EXP_CONCAT);
        bool opens =
            inner && inner->concat.arrays.count < MOST_PIECES && rewrite_use(rw, array.var).sole;
        if (opens)
            EACH (piece, inner->concat.arrays)
                opens = opens && rewrite_is_intact(rw, piece);
        if (opens)
            APPEND(pieces, rewrite_definition(rw, array, EXP_CONCAT)->concat.arrays);
        else if (!operand_is(operand_shape(array).at[0], 0))
            PUSH(pieces, original_of(rw, array));
    }
    if (pieces.count == 1)
        return rewrite_to_operand(rw, emit_copy(rw->builder, pieces.at[0]));
    return pieces.count > 0 && !operands_equal(pieces, exp->concat.arrays) &&
           rewrite_in_place(rw, (Exp){EXP_CONCAT, .concat = {pieces, exp->concat.size}});
}

/* coerce(a ++ b, [n]) => a ++ b, of size n */
static bool coerce_of_concat(Rewrite *rw, const Exp *exp)
{
    const Exp *made = rewrite_definition(rw, exp->coerce.array, EXP_CONCAT);
    if (!made || exp->coerce.shape.count > 1 || !rewrite_use(rw, exp->coerce.array.var).sole ||
        !rewrite_is_neighbour(rw, exp->coerce.array.var))
        return false;
    EACH (piece, made->concat.arrays)
        if (!rewrite_is_intact(rw, piece))
            return false;
    Concat concat = {made->concat.arrays, exp->coerce.shape.at[0]};
    return rewrite_to_exp(rw, (Exp){EXP_CONCAT, .concat = concat});
}

static const Rule RULES[] = {
    {"reshape-of-reshape", EXP_RESHAPE, reshape_of_reshape},
    {"coerce-of-reshape", EXP_COERCE, reshape_of_reshape},
    {"reshape-to-coerce", EXP_RESHAPE, reshape_to_coerce},
    {"reshape-of-uniform", EXP_RESHAPE, reshape_of_uniform},
    {"coerce-of-uniform", EXP_COERCE, reshape_of_uniform},
    {"identity-permute", EXP_PERMUTE, identity_permute},
    {"permute-of-permute", EXP_PERMUTE, permute_of_permute},
    {"permute-of-units", EXP_PERMUTE, permute_of_units},
    {"copy-of-sole", EXP_COPY, copy_of_sole},
    {"copy-of-generated", EXP_COPY, copy_of_generated},
    {"copy-of-unclaimed", EXP_COPY, copy_of_unclaimed},
    {"copy-of-copy", EXP_COPY, copy_of_copy},
    {"update-from-copy", EXP_UPDATE, update_from_copy},
    {"update-with-itself", EXP_UPDATE, update_with_itself},
    {"replicate-of-replicate", EXP_REPLICATE, replicate_of_replicate},
    {"uniform-literal", EXP_LITERAL, uniform_literal},
    {"constant-literal", EXP_LITERAL, constant_literal},
    {"constant-table", EXP_LITERAL, constant_table},
    {"flatten-concat", EXP_CONCAT, flatten_concat},
    {"coerce-of-concat", EXP_COERCE, coerce_of_concat},
    {0},
};

const RuleSet array_rules = {RULES, .moves_arrays = true};
