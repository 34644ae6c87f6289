#include "passes/schedule/tiles.h"

#include "ir/query.h"
#include "ir/target.h"

/* ---- Layouts ---- */

static int side_threads(void)
{
    return 1 << __builtin_ctz(current_target.block_threads) / 2;
}

static int layout_elements(TileLayout layout)
{
    int elements = 1;
    EACH (extent, layout.shape)
        elements *= extent;
    return elements;
}

bool layout_equal(TileLayout a, TileLayout b)
{
    return a.in_squares == b.in_squares && a.shape.count == b.shape.count &&
           a.shape.at[0] == b.shape.at[0] && LAST(a.shape) == LAST(b.shape);
}

int layout_slots(TileLayout layout)
{
    return (layout_elements(layout) - 1) / current_target.block_threads + 1;
}

bool shape_fits_squares(Ints shape)
{
    int side = side_threads();
    return shape.count == 2 && side * side == current_target.block_threads &&
           shape.at[0] % side == 0 && shape.at[1] % side == 0;
}

bool layout_is_full(TileLayout layout)
{
    return layout_elements(layout) % current_target.block_threads == 0;
}

/* ---- Building ---- */

OpenTile tile_open(Builder *b, int slots)
{
    Var *thread = var_counter("thread", operand_size(current_target.block_threads));
    return (OpenTile){LIST(Vars, thread, var_counter("slot", operand_size(slots))), body_open(b)};
}

Operands tile_close(Builder *b, OpenTile tile, Operands accumulators, Operands results)
{
    Nest nest = {tile.space, .accumulators = accumulators,
                 .body = body_close(b, tile.outer, results)};
    return emit(b, exp_op(&op_tile, &nest));
}

/* a * factor + c */
static Operand emit_scaled(Builder *b, Operand a, int factor, Operand c)
{
    return emit_binary(b, SCALAR_ADD, emit_binary(b, SCALAR_MUL, a, operand_size(factor)), c);
}

static Operands emit_divided(Builder *b, Operand value, int divisor)
{
    Operand quotient = emit_binary(b, SCALAR_UDIV, value, operand_size(divisor));
    return LIST(Operands, quotient, emit_binary(b, SCALAR_UMOD, value, operand_size(divisor)));
}

/* A thread's rows, and its columns, come in runs of up to four. So a warp reads shared memory 16
 * bytes to a thread, and without conflict. */
static Operands emit_point_in_square(Builder *b, Operand thread, Operand slot, Ints shape)
{
    int side = side_threads();
    Operands places = emit_divided(b, thread, side), point = {0};
    Operands members = emit_divided(b, slot, shape.at[1] / side);
    EACH_INDEX (i, shape) {
        int run = 1 << __builtin_ctz(shape.at[i] / side | 4);
        Operands member = emit_divided(b, members.at[i], run);
        Operand group = emit_scaled(b, member.at[0], side, places.at[i]);
        PUSH(point, emit_scaled(b, group, run, member.at[1]));
    }
    return point;
}

Operands emit_held_point(Builder *b, OpenTile tile, TileLayout layout)
{
    Operand thread = operand_of(tile.space.at[0]);
    Operand slot = layout_slots(layout) > 1 ? operand_of(tile.space.at[1]) : operand_size(0);
    int threads = current_target.block_threads, width = LAST(layout.shape);
    if (layout.in_squares)
        return emit_point_in_square(b, thread, slot, layout.shape);
    if (layout.shape.count == 1)
        return LIST(Operands, emit_scaled(b, slot, threads, thread));
    if (threads % width != 0)
        return emit_divided(b, emit_scaled(b, slot, threads, thread), width);
    Operands point =
        emit_divided(b, thread, width); /* so the column is plainly the same in all slots */
    point.at[0] = emit_scaled(b, slot, threads / width, point.at[0]);
    return point;
}

Operand emit_element(Builder *b, OpenTile tile, Operand value)
{
    TileElement element = {value, operand_of(tile.space.at[0]), operand_of(tile.space.at[1])};
    return emit_value(b, exp_op(&op_element, &element));
}

/* Moves the open body's index arithmetic out to `outer`, where neighbouring slots can share it. */
static Stms speculate_indices(Builder *b, Stms outer)
{
    VarSet guarded = {0};
    Stms all = body_open(b);
    outer = CLONE(outer);
    EACH (stm, all) {
        bool moves = stm->exp.kind == EXP_APPLY && !prim_is_float(stm->pattern.at[0]->type.prim) &&
                     !var_set_has_any(&guarded, stm_free_vars(stm));
        var_set_add_all(&guarded, moves ? (Vars){0} : stm->pattern);
        PUSH(*(moves ? &outer : &b->stms), stm);
    }
    return outer;
}

Operands emit_only_if(Builder *b, Operand condition, Stms outer, Operands accumulators,
                      Operands results)
{
    if (operand_is(condition, true)) {
        b->stms = CONCAT(outer, b->stms);
        return results;
    }
    outer = speculate_indices(b, outer);
    const Body *then = body_close(b, outer, results);
    Operands nothing = CLONE(accumulators);
    EACH (value, DROP(results, accumulators.count))
        PUSH(nothing, emit_blank(b, operand_type(value)));
    return emit_if(b, condition, then, body_close(b, body_open(b), nothing));
}
