/* The payloads of a sum's other constructors are blank: their arrays are allocated and never
 * written. No program can read them, but a host can, so they are cleared wherever a value leaves.
 */
#include "frontend/lower/lower.h"
#include "ir/nest.h"

/* The leaf, with zeros wherever the tag, whose dimensions are the leaf's outermost, is another. */
static Operand emit_cleared(Builder *b, Operand leaf, Operand tag, Operand wanted)
{
    if (!operand_is_array(leaf))
        return emit_select(b, emit_binary(b, SCALAR_EQ, tag, wanted), leaf,
                           operand_integer(operand_prim(leaf), 0));
    Nest map = {LIST(Vars, var_counter("i", operand_shape(leaf).at[0]))};
    Operands point = operands_of(map.space);
    Stms outer = body_open(b);
    Operand own = operand_is_array(tag) ? emit_index(b, tag, point) : tag;
    Operand row = emit_cleared(b, emit_index(b, leaf, point), own, wanted);
    map.body = body_close(b, outer, LIST(Operands, row));
    return emit_value(b, exp_soac(map));
}

/* A single sum's live arrays are not copied. */
static Operand emit_live_or_zeros(Builder *b, Operand leaf, Operand tag, Operand wanted)
{
    Operand is_live = emit_binary(b, SCALAR_EQ, tag, wanted);
    const Body *kept = body_close(b, body_open(b), LIST(Operands, leaf));
    Stms outer = body_open(b);
    Replicate zeros = {operand_shape(leaf), operand_integer(operand_prim(leaf), 0)};
    Operands cleared = emit(b, (Exp){EXP_REPLICATE, .replicate = zeros});
    return emit_if(b, is_live, kept, body_close(b, outer, cleared)).at[0];
}

/* A number in a blank payload is zero from the start. */
static const Staged *clear_payload(Builder *b, const Staged *payload, Operand tag, Operand wanted)
{
    Operands leaves = staged_leaves(payload);
    EACH_SLOT (leaf, leaves)
        if (operand_shape(*leaf).count > operand_shape(tag).count &&
            operand_prim(*leaf) != PRIM_UNIT)
            *leaf =
                (operand_is_array(tag) ? emit_cleared : emit_live_or_zeros)(b, *leaf, tag, wanted);
    return staged_like(payload, leaves);
}

const Staged *clear_blanks(Builder *b, const Staged *value)
{
    if (!staged_contains(value, STAGED_SUM))
        return value;
    Stageds parts = {0};
    EACH_INDEX (i, value->parts) {
        const Staged *part = clear_blanks(b, value->parts.at[i]);
        if (value->kind == STAGED_SUM && i > 0)
            part = clear_payload(b, part, parts.at[0]->operand,
                                 sum_tag(i - 1, value->parts.count - 1));
        PUSH(parts, part);
    }
    return staged_group(value->kind, parts);
}
