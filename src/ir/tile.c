#include "ir/tile.h"

#include "ir/check.h"
#include "ir/evaluate.h"
#include "ir/query.h"
#include "ir/target.h"

Type type_tile(Prim prim, int slots)
{
    return (Type){KIND_TILE, prim, .lanes = (short)slots};
}

bool operand_is_tile(Operand operand)
{
    return operand.var && operand.var->type.kind == KIND_TILE;
}

static bool find_tile(const Stm *stm, void *found)
{
    return (*(const Nest **)found = exp_as_op(&stm->exp, &op_tile));
}

int block_tile_threads(const Nest *block)
{
    const Nest *tile = NULL;
    return body_contains(block->body, find_tile, (void *)&tile)
               ? (int)tile->space.at[0]->limit.constant.integer
               : 0;
}

/* ---- tile ---- */

int tile_slots(const Nest *tile)
{
    return (int)LAST(tile->space)->limit.constant.integer;
}

static bool reaches_other_slot(const Stm *stm, void *nest)
{
    const TileElement *element = exp_as_op(&stm->exp, &op_element);
    return exp_as_op(&stm->exp, &op_tile) ||
           (element && !operands_equal(LIST(Operands, element->thread, element->slot),
                                       operands_of(((const Nest *)nest)->space)));
}

void check_tile(Checker *checker, const Nest *nest)
{
    Operands shape = space_shape(nest->space);
    check_that(checker, nest_is_map(nest) && shape.count == 2 && !shape.at[1].var,
               "a tile is a map over threads and a constant number of slots");
    check_that(checker, operand_is(shape.at[0], current_target.block_threads),
               "a tile is for all of a block's threads");
    check_that(checker, !body_contains(nest->body, reaches_other_slot, (void *)nest),
               "a slot reaches into another");
    EACH (value, nest_mapped(nest))
        check_kind(checker, value, KIND_NUMBER);
}

/* ---- element ---- */

static void visit_element(Visitor *v, void *data)
{
    TileElement *element = data;
    visit_word(v, " ");
    visit_operand(v, &element->tile);
    visit_word(v, "[");
    visit_operand(v, &element->thread);
    visit_word(v, ", ");
    visit_operand(v, &element->slot);
    visit_word(v, "]");
}

static Vars element_signature(const void *data)
{
    return LIST(Vars, var_new(NULL, type_scalar(operand_prim(((const TileElement *)data)->tile))));
}

static void check_tile_element(Checker *checker, const Stm *stm)
{
    const TileElement *element = stm->exp.op.data;
    check_kind(checker, element->tile, KIND_TILE);
    check_that(checker,
               element->slot.var &&
                   operand_is(element->slot.var->limit, element->tile.var->type.lanes),
               "the tile has another number of slots");
}

static void evaluate_element(Evaluator *e, const Stm *stm, Value *results)
{
    const TileElement *element = stm->exp.op.data;
    Value own = value_row(evaluate_operand(e, element->tile), evaluate_size(e, element->thread));
    results[0] = value_row(own, evaluate_size(e, element->slot));
}

const OpInfo op_element = {.name = "element",
                           .size = sizeof(TileElement),
                           .nature = NATURE_TOTAL,
                           .visit = visit_element,
                           .signature = element_signature,
                           .check = check_tile_element,
                           .evaluate = evaluate_element};
