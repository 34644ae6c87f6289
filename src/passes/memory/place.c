#include "passes/memory/place.h"

#include "ir/nest.h"
#include "ir/origin.h"
#include "ir/query.h"
#include "support/remarks.h"

Lmad emit_alloc(Builder *b, Space space, Type type)
{
    Operand region = emit_value(b, exp_op(&op_alloc, &(Alloc){space, type.prim, type.shape}));
    return (Lmad){region, operand_size(0)};
}

Operand emit_placed_copy(Builder *b, Space space, Operand array)
{
    remark(b->location, "copy",
           "an array is copied to have the layout, or the second buffer, that is needed here");
    Vars pattern = vars_like(LIST(Operands, array));
    var_place(pattern.at[0], emit_alloc(b, space, operand_type(array)));
    emit_stm(b, NEW(Stm, pattern, {EXP_COPY, .copy = {array}}, .location = b->location));
    return operand_of(pattern.at[0]);
}

Operands emit_strides(Builder *b, Lmad lmad, Operands shape)
{
    if (lmad.strides.count > 0)
        return lmad.strides;
    Operands strides = ZEROED(Operands, shape.count);
    LAST(strides) = operand_size(1);
    for (int i = shape.count - 1; i > 0; i--)
        strides.at[i - 1] = emit_binary(b, SCALAR_MUL, strides.at[i], shape.at[i]);
    return strides;
}

Lmad emit_lmad_slice(Builder *b, Lmad lmad, Operands shape, Slice slice)
{
    bool dense = lmad.strides.count == 0 && slice_is_contiguous(shape, slice);
    Operands strides = emit_strides(b, lmad, shape);
    Lmad part = {lmad.region, lmad.offset};
    EACH_INDEX (i, slice) {
        Operand skipped = emit_binary(b, SCALAR_MUL, slice.at[i].start, strides.at[i]);
        part.offset = emit_binary(b, SCALAR_ADD, part.offset, skipped);
        if (slice.at[i].ranged && !dense)
            PUSH(part.strides, emit_binary(b, SCALAR_MUL, slice.at[i].stride, strides.at[i]));
    }
    if (part.strides.count == 1 && operand_is(part.strides.at[0], 1))
        part.strides = (Operands){0};
    return part;
}

Lmad emit_lmad_permute(Builder *b, Lmad lmad, Operands shape, Ints order)
{
    Operands strides = emit_strides(b, lmad, shape);
    lmad.strides = (Operands){0};
    EACH (dimension, order)
        PUSH(lmad.strides, strides.at[dimension]);
    return lmad;
}

Operands exp_host_operands(const Exp *exp)
{
    if (exp->kind == EXP_APPLY &&
        !(scalar_op_has(exp->apply.op, TRAIT_COSTLY) && operands_have_float(exp->apply.arguments)))
        return exp->apply.arguments;
    if (exp->kind == EXP_CONVERT)
        return LIST(Operands, exp->convert.value);
    return exp->kind == EXP_USE ? LIST(Operands, exp->use.value) : (Operands){0};
}

bool size_is_short(Operand size)
{
    enum { LONGEST = 256 };
    return (uint64_t)operand_bound(size) <= LONGEST;
}

bool type_is_small(Type type)
{
    enum { SMALL_BYTES = 512 };
    int64_t bytes = prim_bytes(type.prim);
    EACH (extent, type.shape) {
        int64_t count = extent.constant.integer;
        if (extent.var || count < 0 || count > SMALL_BYTES || (bytes *= count) > SMALL_BYTES)
            return false;
    }
    return true;
}
