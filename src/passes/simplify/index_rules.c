/* Rules for indexing. A view of a view becomes one view, and an element is taken from where it came
 * from, so that arrays which are only indexed are never made:
 *
 *     transpose(a)[i, j]  =>  a[j, i]
 *     iota(n)[i]          =>  i
 *     copy(a)[i]          =>  a[i]
 *
 * The array that is now read must not have been consumed since. Only single elements are taken from
 * behind a fresh array: a row would come to alias something else. */
#include "ir/nest.h"
#include "ir/tables/wise.h"
#include "passes/simplify/simplify.h"

static bool reads_element(const Exp *exp)
{
    EACH (subscript, exp->index.slice)
        if (subscript.ranged)
            return false;
    return true;
}

/* The definition of the array, if it is of this kind and one element is read. */
static const Exp *element_of(Rewrite *rw, const Exp *exp, ExpKind kind)
{
    const Exp *source = rewrite_definition(rw, exp->index.array, kind);
    return source && reads_element(exp) ? source : NULL;
}

static bool to_index(Rewrite *rw, Operand array, Slice slice)
{
    if (slice.count == 0)
        return rewrite_to_operand(rw, array);
    return rewrite_to_exp(rw, (Exp){EXP_INDEX, .index = {array, slice}});
}

static Operand emit_step(Builder *b, Operand start, Operand steps, Operand stride)
{
    return emit_binary(b, SCALAR_ADD, start, emit_binary(b, SCALAR_MUL, steps, stride));
}

/* ---- Views ---- */

/* a[:, :] => a */
static bool index_of_whole(Rewrite *rw, const Exp *exp)
{
    const Index *index = &exp->index;
    EACH_INDEX (i, index->slice)
        if (!index->slice.at[i].ranged ||
            !subscript_is_within(index->slice.at[i], operand_shape(index->array).at[i]))
            return false;
    return rewrite_to_operand(rw, index->array);
}

/* a[use i] => a[i], which then has the certificates */
static bool index_at_use(Rewrite *rw, const Exp *exp)
{
    EACH_INDEX (i, exp->index.slice) {
        const Exp *use = rewrite_definition(rw, exp->index.slice.at[i].start, EXP_USE);
        if (use) {
            Slice slice = CLONE(exp->index.slice);
            slice.at[i].start = use->use.value;
            return to_index(rw, exp->index.array, slice);
        }
    }
    return false;
}

/* (use a)[i] => a[i] */
static bool index_of_use(Rewrite *rw, const Exp *exp)
{
    const Exp *use = rewrite_definition(rw, exp->index.array, EXP_USE);
    return use && to_index(rw, use->use.value, exp->index.slice);
}

/* (coerce a)[i] => a[i]. Fusion needs the coercion to see that two nests have one width. And one
 * that gives a parameter's rows a constant size makes its strides constant. */
static bool index_of_coerce(Rewrite *rw, const Exp *exp)
{
    const Exp *coerce = rewrite_definition(rw, exp->index.array, EXP_COERCE);
    if (!coerce)
        return false;
    Operand array = coerce->coerce.array;
    const Exp *maker = operand_definition(array, EXP_OP);
    if (maker && maker->op.info == &op_screma &&
        !operand_equal(operand_shape(array).at[0], coerce->coerce.shape.at[0]))
        return false;
    EACH_INDEX (i, array.var->definition ? (Operands){0} : coerce->coerce.shape)
        if (i > 0 && !coerce->coerce.shape.at[i].var && operand_shape(array).at[i].var)
            return false;
    return to_index(rw, array, exp->index.slice);
}

/* a[i, s take n by d][j] => a[i, s + j * d] */
static bool index_of_index(Rewrite *rw, const Exp *exp)
{
    const Exp *view = rewrite_definition(rw, exp->index.array, EXP_INDEX);
    if (!view)
        return false;
    const Subscript *next = exp->index.slice.at;
    Slice slice = CLONE(view->index.slice);
    EACH_SLOT (subscript, slice) {
        if (!subscript->ranged)
            continue;
        Subscript inner = *next++;
        inner.start = emit_step(rw->builder, subscript->start, inner.start, subscript->stride);
        if (inner.ranged)
            inner.stride = emit_binary(rw->builder, SCALAR_MUL, inner.stride, subscript->stride);
        *subscript = inner;
    }
    return to_index(rw, view->index.array, slice);
}

/* transpose(a)[i, j] => a[j, i], if the dimensions that remain keep their order */
static bool index_of_permute(Rewrite *rw, const Exp *exp)
{
    const Exp *view = rewrite_definition(rw, exp->index.array, EXP_PERMUTE);
    if (!view)
        return false;
    Slice slice = CLONE(exp->index.slice);
    int last_ranged = -1;
    EACH_INDEX (i, slice) {
        int dimension = view->permute.order.at[i];
        slice.at[dimension] = exp->index.slice.at[i];
        if (slice.at[dimension].ranged && dimension < last_ranged)
            return false;
        last_ranged = slice.at[dimension].ranged ? dimension : last_ranged;
    }
    return to_index(rw, view->permute.array, slice);
}

/* ---- Fresh arrays ---- */

static Operand emit_iota_element(Builder *b, const Iota *iota, Operand position)
{
    Operand steps = emit_convert(b, CONVERT_SIGNED, operand_prim(iota->start), position);
    return emit_step(b, iota->start, steps, iota->step);
}

/* iota(n)[i] => i */
static bool index_of_iota(Rewrite *rw, const Exp *exp)
{
    const Exp *iota = element_of(rw, exp, EXP_IOTA);
    return iota && rewrite_to_operand(rw, emit_iota_element(rw->builder, &iota->iota,
                                                            exp->index.slice.at[0].start));
}

/* unflatten(iota(n * m))[i, j] => i * m + j. Reshaping any other array costs nothing. */
static bool index_of_reshaped_iota(Rewrite *rw, const Exp *exp)
{
    const Exp *view = element_of(rw, exp, EXP_RESHAPE), *iota;
    if (!view || !(iota = rewrite_definition(rw, view->reshape.array, EXP_IOTA)))
        return false;
    Operand position = operand_size(0);
    EACH_INDEX (i, exp->index.slice)
        position = emit_step(rw->builder, exp->index.slice.at[i].start, position,
                             view->reshape.shape.at[i]);
    return rewrite_to_operand(rw, emit_iota_element(rw->builder, &iota->iota, position));
}

/* replicate(n, a)[i, j] => a[j] */
static bool index_of_replicate(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_REPLICATE);
    return made && rewrite_is_intact(rw, made->replicate.value) &&
           to_index(rw, made->replicate.value, DROP(exp->index.slice, made->replicate.shape.count));
}

/* Whether the outermost subscript is a constant position below `count`. */
static bool is_known_row(const Exp *exp, int count, int *row)
{
    Subscript outermost = exp->index.slice.at[0];
    *row = (int)outermost.start.constant.integer;
    return !outermost.start.var && subscript_is_within(outermost, operand_size(count));
}

/* [a, b][1, j] => b[j] */
static bool index_of_literal(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_LITERAL);
    int row;
    return made && is_known_row(exp, made->literal.rows.count, &row) &&
           rewrite_is_intact(rw, made->literal.rows.at[row]) &&
           to_index(rw, made->literal.rows.at[row], DROP(exp->index.slice, 1));
}

/* [2, 3, 5][1] => 3 */
static bool index_of_constants(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_CONSTANTS);
    int row;
    return made && is_known_row(exp, made->constants.elements.count, &row) &&
           rewrite_to_operand(rw, operand_constant(made->constants.elements.at[row]));
}

/* copy(a)[i] => a[i]. In later lores a copy may be there for its layout. */
static bool index_of_copy(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_COPY);
    return made && rw->builder->lore->ops == lore_soacs.ops &&
           rewrite_is_intact(rw, made->copy.value) &&
           to_index(rw, made->copy.value, exp->index.slice);
}

/* (a with [i] = x)[i] => x */
static bool index_of_update(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_UPDATE);
    if (!made || operand_is_array(made->update.value))
        return false;
    EACH_INDEX (i, exp->index.slice)
        if (!operand_equal(exp->index.slice.at[i].start, made->update.slice.at[i].start))
            return false;
    return rewrite_to_operand(rw, made->update.value);
}

static Operand emit_piece_element(Builder *b, Operands pieces, Slice slice)
{
    Exp first = {EXP_INDEX, .index = {pieces.at[0], slice}};
    if (pieces.count == 1)
        return emit_value(b, first);
    Operand length = operand_shape(pieces.at[0]).at[0];
    Operand within = emit_binary(b, SCALAR_LT, slice.at[0].start, length);
    Stms outer = body_open(b);
    Operands element = emit(b, first);
    const Body *then = body_close(b, outer, element);

    outer = body_open(b);
    slice = CLONE(slice);
    slice.at[0].start = emit_binary(b, SCALAR_SUB, slice.at[0].start, length);
    element = LIST(Operands, emit_piece_element(b, DROP(pieces, 1), slice));
    return emit_if(b, within, then, body_close(b, outer, element)).at[0];
}

/* (a ++ b)[i] => if i < length a then a[i] else b[i - length a], if that saves making the array */
static bool index_of_any_concat(Rewrite *rw, const Exp *exp)
{
    enum { MOST_PIECES = 4 };
    const Exp *made = element_of(rw, exp, EXP_CONCAT);
    Use use = rewrite_use(rw, exp->index.array.var);
    if (!made || made->concat.arrays.count > MOST_PIECES || !use.only_indexed || !use.sole)
        return false;
    EACH (piece, made->concat.arrays)
        if (!rewrite_is_intact(rw, piece))
            return false;
    return rewrite_to_operand(
        rw, emit_piece_element(rw->builder, made->concat.arrays, exp->index.slice));
}

/* A nest that reads all of it may yet be split instead (fusion/concats.c). */
static bool index_of_concat(Rewrite *rw, const Exp *exp)
{
    Subscript outermost = exp->index.slice.at[0];
    bool is_in_step = outermost.start.var &&
                      subscript_is_within(outermost, operand_shape(exp->index.array).at[0]);
    return !is_in_step && index_of_any_concat(rw, exp);
}

/* scan(op, ne, a)[n - 1] => the scan's total, so that reading it needs no array */
static bool last_of_scan(Rewrite *rw, const Exp *exp)
{
    const Exp *made = element_of(rw, exp, EXP_OP);
    const Nest *nest = made ? exp_as_op(made, &op_screma) : NULL;
    if (!nest || !nest->after.body || exp->index.slice.count != 1)
        return false;
    Operand width = nest->space.at[0]->limit, position = exp->index.slice.at[0].start;
    const Operand *sum = rewrite_arguments(rw, position, SCALAR_ADD);
    bool is_last = width.var ? sum && sum[0].var == width.var && operand_is(sum[1], -1)
                             : operand_is(position, width.constant.integer - 1);
    const Var *array = exp->index.array.var;
    NestLayout layout = nest_layout(nest);
    int mapped = var_position(array) - layout.mapped;
    if (!is_last || mapped < 0)
        return false;
    EACH_INDEX (i, nest_neutral(nest))
        if (nest_mapped(nest).at[mapped].var == nest->after.params.at[i])
            return rewrite_to_operand(rw,
                                      operand_of(array->definition->pattern.at[layout.folded + i]));
    return false;
}

static const Rule RULES[] = {
    {"index-of-whole", EXP_INDEX, index_of_whole},
    {"index-at-use", EXP_INDEX, index_at_use},
    {"index-of-use", EXP_INDEX, index_of_use},
    {"index-of-coerce", EXP_INDEX, index_of_coerce},
    {"index-of-index", EXP_INDEX, index_of_index},
    {"index-of-permute", EXP_INDEX, index_of_permute},
    {"index-of-iota", EXP_INDEX, index_of_iota},
    {"index-of-reshaped-iota", EXP_INDEX, index_of_reshaped_iota},
    {"index-of-replicate", EXP_INDEX, index_of_replicate},
    {"index-of-literal", EXP_INDEX, index_of_literal},
    {"index-of-constants", EXP_INDEX, index_of_constants},
    {"index-of-copy", EXP_INDEX, index_of_copy},
    {"index-of-update", EXP_INDEX, index_of_update},
    {"index-of-concat", EXP_INDEX, index_of_concat},
    {"last-of-scan", EXP_INDEX, last_of_scan},
    {0},
};

const RuleSet index_rules = {RULES, .moves_arrays = true};
const RuleSet late_concat_rules = {
    (const Rule[]){{"index-of-concat", EXP_INDEX, index_of_any_concat}, {0}}, .moves_arrays = true};
