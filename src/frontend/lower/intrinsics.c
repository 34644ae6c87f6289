/* The intrinsics on arrays that are plain operations of the IR, applied to each leaf. An array of
 * records is stored as a structure of arrays:
 *
 *     concat ps qs, of pairs  =>  let firsts = concat(ps.0, qs.0)
 *                                 let seconds = concat(ps.1, qs.1)
 */
#include "frontend/lower/lower.h"

/* For those whose variant is the kind of an expression with one operand. */
static const Staged *on_each_leaf(AstLowering *l, BuiltinCall use)
{
    Operands leaves = staged_leaves(use.arguments.at[0]);
    EACH_SLOT (leaf, leaves)
        *leaf = use.builtin->variant == EXP_COPY
                    ? emit_copy(l->b, *leaf)
                    : emit_value(l->b, (Exp){EXP_OPAQUE, .opaque = {*leaf}});
    return staged_like(use.arguments.at[0], leaves);
}

static const Staged *regroup(AstLowering *l, BuiltinCall use)
{
    (void)l;
    return use.arguments.at[0];
}

static const Staged *iota(AstLowering *l, BuiltinCall use)
{
    Iota iota = {use.arguments.at[0]->operand, operand_size(0), operand_size(1)};
    Operands certificates = guard_size(l, iota.count);
    return staged_leaf(emit_certified(l->b, certificates, (Exp){EXP_IOTA, .iota = iota}).at[0]);
}

static const Staged *replicate(AstLowering *l, BuiltinCall use)
{
    Operands shape = LIST(Operands, use.arguments.at[0]->operand);
    Operands certificates = guard_size(l, shape.at[0]);
    Operands leaves = staged_leaves(use.arguments.at[1]);
    EACH_SLOT (leaf, leaves) {
        Exp exp = {EXP_REPLICATE, .replicate = {shape, *leaf}};
        *leaf = emit_certified(l->b, certificates, exp).at[0];
    }
    return staged_like(use.arguments.at[1], leaves);
}

static const Staged *scratch(AstLowering *l, BuiltinCall use)
{
    return lower_blank(l, typed_result(use.type, use.arguments));
}

static const Staged *concat(AstLowering *l, BuiltinCall use)
{
    const Staged *front = use.arguments.at[0], *back = use.arguments.at[1];
    Operand size = emit_binary(l->b, SCALAR_ADD, staged_length(front), staged_length(back));
    Operands certificates =
        guard(l, emit_binary(l->b, SCALAR_LE, operand_size(0), size),
              message_of("The size $ + $ is too large for an array.",
                         LIST(Operands, staged_length(front), staged_length(back))));
    Operands leaves = staged_leaves(front), others = staged_leaves(back);
    EACH_INDEX (i, leaves) {
        Operands shape = CLONE(operand_shape(leaves.at[i]));
        shape.at[0] = operand_shape(others.at[i]).at[0];
        Operands arrays = LIST(Operands, leaves.at[i], emit_coerce(l->b, others.at[i], shape));
        Exp exp = {EXP_CONCAT, .concat = {arrays, size}};
        leaves.at[i] = emit_certified(l->b, certificates, exp).at[0];
    }
    return staged_like(front, leaves);
}

static const Staged *transpose(AstLowering *l, BuiltinCall use)
{
    Operands leaves = staged_leaves(use.arguments.at[0]);
    EACH_SLOT (leaf, leaves) {
        Permute permute = {*leaf};
        EACH_INDEX (d, operand_shape(*leaf))
            PUSH(permute.order, d < 2 ? 1 - d : d);
        *leaf = emit_value(l->b, (Exp){EXP_PERMUTE, .permute = permute});
    }
    return staged_like(use.arguments.at[0], leaves);
}

/* Puts `outer` in place of that many outer dimensions. */
static const Staged *reshape(AstLowering *l, const Staged *array, int replaced, Operands outer,
                             Operands certificates)
{
    Operands leaves = staged_leaves(array);
    EACH_SLOT (leaf, leaves) {
        Reshape reshape = {*leaf, CONCAT(outer, DROP(operand_shape(*leaf), replaced))};
        *leaf = emit_certified(l->b, certificates, (Exp){EXP_RESHAPE, .reshape = reshape}).at[0];
    }
    return staged_like(array, leaves);
}

/* That the product of two sizes does not wrap. */
static Operands guard_product(AstLowering *l, Operands sizes)
{
    Builder *b = l->b;
    Operand high = emit_binary(b, SCALAR_UMULHI, sizes.at[0], sizes.at[1]);
    Operand fits = emit_binary(b, SCALAR_LE, operand_size(0), emit_product(b, sizes));
    fits = emit_binary(b, SCALAR_AND, fits, emit_binary(b, SCALAR_EQ, high, operand_size(0)));
    return guard(l, fits, message_of("The size $ * $ is too large for an array.", sizes));
}

static const Staged *flatten(AstLowering *l, BuiltinCall use)
{
    const Staged *array = use.arguments.at[0];
    Operands outer = TAKE(operand_shape(staged_first_leaf(array)), 2);
    Operand size = emit_product(l->b, outer);
    return reshape(l, array, 2, LIST(Operands, size), guard_product(l, outer));
}

/* The types make the product right, but it may have wrapped, or have two negative factors. */
static const Staged *unflatten(AstLowering *l, BuiltinCall use)
{
    Operands outer = LIST(Operands, use.arguments.at[0]->operand, use.arguments.at[1]->operand);
    Operands certificates = {0};
    EACH (size, outer)
        APPEND(certificates, guard_size(l, size));
    APPEND(certificates, guard_product(l, outer));
    return reshape(l, use.arguments.at[2], 1, outer, certificates);
}

const Builtin ARRAY_BUILTINS[] = {
    {"opaque", 1, on_each_leaf, EXP_OPAQUE},
    {"copy", 1, on_each_leaf, EXP_COPY},
    {"regroup", 1, regroup},
    {"iota", 1, iota},
    {"replicate", 2, replicate},
    {"scratch", 1, scratch},
    {"concat", 2, concat},
    {"transpose", 1, transpose},
    {"flatten", 1, flatten},
    {"unflatten", 3, unflatten},
    {0},
};
