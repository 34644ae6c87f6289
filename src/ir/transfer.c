#include "ir/transfer.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/visit.h"

/* ---- transfer ---- */

static void visit_transfer(Visitor *v, void *data)
{
    Transfer *transfer = data;
    visit_word(v, " ");
    visit_number(v, &transfer->run);
    visit_word(v, " to ");
    visit_operand(v, &transfer->accumulator);
    visit_shape(v, &transfer->to);
    visit_word(v, " take ");
    visit_operand(v, &transfer->count);
    visit_word(v, " along ");
    visit_number(v, &transfer->dimension);
    visit_word(v, " of ");
    visit_operand(v, &transfer->array);
    visit_shape(v, &transfer->from);
}

static Operands transfer_consumed(const void *data)
{
    return LIST(Operands, ((const Transfer *)data)->accumulator);
}

static Vars transfer_signature(const void *data)
{
    return vars_like(transfer_consumed(data));
}

static void check_transfer(Checker *checker, const Stm *stm)
{
    const Transfer *t = stm->exp.op.data;
    Operands shape = operand_shape(t->accumulator);
    check_kind(checker, t->accumulator, KIND_ACCUMULATOR);
    check_sizes(checker, CONCAT(CONCAT(t->to, t->from), LIST(Operands, t->count)));
    check_that(checker,
               t->to.count == shape.count && t->from.count == operand_shape(t->array).count,
               "a transfer has an index for each dimension");
    check_that(checker,
               !t->array.var || (operand_prim(t->array) == operand_prim(t->accumulator) &&
                                 t->dimension < t->from.count),
               "a transfer's source does not suit it");
    check_that(checker, !LAST(shape).var && LAST(shape).constant.integer % t->run == 0,
               "a transfer's rows are not aligned");
}

static Value element_place(Evaluator *e, Operand array, Operands indices, int dimension, int step)
{
    Value place = evaluate_operand(e, array);
    EACH_INDEX (i, indices)
        place = value_place(place, evaluate_size(e, indices.at[i]) + (i == dimension ? step : 0));
    return place;
}

static void evaluate_transfer(Evaluator *e, const Stm *stm, Value *results)
{
    const Transfer *t = stm->exp.op.data;
    results[0] = evaluate_operand(e, t->accumulator);
    for (int i = 0; i < (t->array.var ? evaluate_size(e, t->count) : t->run); i++)
        value_assign(element_place(e, t->accumulator, t->to, t->to.count - 1, i),
                     t->array.var ? value_at(element_place(e, t->array, t->from, t->dimension, i))
                                  : value_new(operand_prim(t->accumulator), (Extents){0}));
}

const OpInfo op_transfer = {.name = "transfer",
                            .size = sizeof(Transfer),
                            .visit = visit_transfer,
                            .signature = transfer_signature,
                            .consumed = transfer_consumed,
                            .check = check_transfer,
                            .evaluate = evaluate_transfer};

/* ---- await ---- */

Operands emit_await(Builder *b, Operands arrays)
{
    return arrays.count > 0 ? emit(b, exp_op(&op_await, &arrays)) : arrays;
}

static void visit_await(Visitor *v, void *data)
{
    visit_word(v, " ");
    visit_operands(v, data);
}

static Operands await_consumed(const void *data)
{
    return *(const Operands *)data;
}

static Vars await_signature(const void *data)
{
    return vars_like(await_consumed(data));
}

static void evaluate_await(Evaluator *e, const Stm *stm, Value *results)
{
    Operands arrays = exp_consumed(&stm->exp);
    EACH_INDEX (i, arrays)
        results[i] = evaluate_operand(e, arrays.at[i]);
}

const OpInfo op_await = {.name = "await",
                         .size = sizeof(Operands),
                         .visit = visit_await,
                         .signature = await_signature,
                         .consumed = await_consumed,
                         .evaluate = evaluate_await};
