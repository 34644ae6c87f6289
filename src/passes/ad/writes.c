/* A loop that reads much of an array and writes little saves only the elements that it writes:
 *
 *     loop a { scatter a is (f a) }  =>  forwards:   tape[i] = a[journal[i]], then the body
 *                                        backwards:  a = scatter a journal[i] tape[i]
 *
 * One earlier run records in *journals* where each iteration writes. All that is saved are values
 * from the start of the iteration, so the order of the writes does not matter.
 *
 * A journal has the shape [iterations][writes][rank]. It holds each index plus one, so that a write
 * which was not reached is out of bounds. */
#include "passes/ad/loops.h"
#include "passes/rules.h"

DEFINE_RULE(RULE_TAPE_WRITES, "tape-writes");

static Operand emit_indices_written(Copier *c, const ElementUse *write)
{
    Builder *b = c->builder;
    Slice slice = copy_exp(c, &(Exp){EXP_INDEX, .index = {.slice = write->slice}}).index.slice;
    Tabulation each = tabulation_open(b, slice_shape(slice));
    Literal indices = {0};
    EACH (index, emit_slice_element(b, slice, each.indices))
        PUSH(indices.rows, emit_plus(b, index, operand_size(1)));
    return tabulation_map(b, each, emit(b, (Exp){EXP_LITERAL, .literal = indices})).at[0];
}

static Operand emit_journal(Builder *b, Operand tape)
{
    Operands shape = operand_shape(tape);
    Operand writes = emit_product(b, SLICE(shape, 1, shape.count - 1));
    Reshape flat = {tape, LIST(Operands, shape.at[0], writes, LAST(shape))};
    return emit_value(b, (Exp){EXP_RESHAPE, .reshape = flat});
}

/* Whether the value is the array, with nothing but writes to it, whichever way is taken. */
static bool stems_from(Operand value, const Var *array)
{
    if (!value.var || !value.var->definition || value.var == array)
        return value.var == array;
    const Exp *exp = &value.var->definition->exp;
    const Nest *nest = exp_nest(exp);
    int i = var_position(value.var);
    if (exp->kind == EXP_BRANCH) {
        EACH (arm, exp->branch.arms)
            if (!stems_from(arm.body->results.at[i], array))
                return false;
        return true;
    }
    if (exp->kind == EXP_LOOP)
        return stems_from(exp->loop.body->results.at[i], exp->loop.params.at[i]) &&
               stems_from(exp->loop.initial.at[i], array);
    if (nest)
        return operand_is_accumulator(value) &&
               stems_from(nest->accumulators.at[i - nest_layout(nest).accumulators], array);
    if (exp_has(exp, NATURE_IN_PLACE))
        return stems_from(exp_consumed(exp).at[i], array);
    return (exp->kind == EXP_USE || exp->kind == EXP_COERCE) && stems_from(exp_source(exp), array);
}

static bool journals_pay(const Loop *loop, int position, ArrayUses uses)
{
    const Var *array = loop->params.at[position];
    EACH (write, uses.writes)
        if (write->slice.count != array->type.shape.count)
            return false;
    return (uses.reads.count > 0 || uses.read_otherwise) && uses.writes.count > 0 &&
           !uses.written_otherwise && stems_from(loop->body->results.at[position], array) &&
           type_equal(array->type, operand_type(loop->initial.at[position])) &&
           accesses_tape_size(uses.writes, array) == TAPE_SMALLER;
}

Journals emit_journals(Sweep *s, const Stm *stm)
{
    Builder *b = s->builder;
    Journals journals = ZEROED(Journals, stm->pattern.count);
    Ints changed = loop_changed_arrays(&stm->exp.loop);
    const Stm *normal = changed.count ? loop_normalised(b, stm) : stm;
    const Loop *loop = &normal->exp.loop;
    EACH (i, changed) {
        ArrayUses uses = loop_array_uses(loop, i);
        if (loop_is_undoable(stm, i) || !journals_pay(loop, i, uses) ||
            !rule_try(RULE_TAPE_WRITES, stm))
            continue;
        Types types = emit_tape_types(s, normal, uses.writes);
        EACH (tape, emit_tapes(s, loop, uses.writes, types, emit_indices_written, true))
            PUSH(journals.at[i], emit_journal(b, tape));
    }
    return journals;
}

static Operands emit_journalled(Builder *b, Operand journal, Operand iteration, Tabulation each)
{
    Operands indices = {0};
    for (int d = 0; d < LAST(operand_shape(journal)).constant.integer; d++) {
        Operands place = LIST(Operands, iteration, each.indices.at[0], operand_size(d));
        PUSH(indices, emit_plus(b, emit_index(b, journal, place), operand_size(-1)));
    }
    return indices;
}

Operand emit_overwritten(Builder *b, Operand array, Operand journal, Operand iteration)
{
    Tabulation each = tabulation_open(b, SLICE(operand_shape(journal), 1, 2));
    Operands indices = emit_journalled(b, journal, iteration, each);
    return tabulation_map(b, each, emit_rows_or_zeros(b, LIST(Operands, array), indices)).at[0];
}

Operand emit_put_back(Builder *b, Operand array, Operand journal, Operand iteration,
                      Operand elements)
{
    Operands open = emit_each(b, EXP_OPEN, LIST(Operands, array));
    Tabulation each = tabulation_open(b, operand_shape(elements));
    Operands indices = emit_journalled(b, journal, iteration, each);
    Operand next = emit_write(b, open.at[0], indices, emit_index(b, elements, each.indices));
    return emit_each(b, EXP_CLOSE, tabulation_close(b, each, open, LIST(Operands, next))).at[0];
}
