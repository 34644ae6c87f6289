#include "passes/schedule/tiles.h"

#include "ir/product.h"
#include "ir/query.h"
#include "ir/target.h"

#include <limits.h>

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
    return a.kind == b.kind && a.shape.count == b.shape.count && a.shape.at[0] == b.shape.at[0] &&
           LAST(a.shape) == LAST(b.shape);
}

int layout_slots(TileLayout layout)
{
    return (layout_elements(layout) - 1) / current_target.block_threads + 1;
}

int pieces_warp_rows(Ints shape)
{
    int best = 0, fewest = INT_MAX;
    for (int rows = 1, columns; (columns = product_warp_columns(rows)) > 0; rows *= 2) {
        int lines = shape.at[0] / rows + shape.at[1] / columns;
        if (shape.at[0] % (rows * PIECE_ROWS) == 0 &&
            shape.at[1] % (columns * PIECE_COLUMNS) == 0 && lines < fewest) {
            best = rows;
            fewest = lines;
        }
    }
    return best;
}

bool shape_fits(Ints shape, LayoutKind kind)
{
    int side = side_threads();
    if (shape.count != 2 || kind == IN_PIECES)
        return shape.count == 2 && pieces_warp_rows(shape) > 0;
    return side * side == current_target.block_threads && shape.at[0] % side == 0 &&
           shape.at[1] % side == 0;
}

/* In squares, a thread's rows, and its columns, come in runs of up to four. So a warp reads shared
 * memory 16 bytes to a thread, and without conflict. */
static int square_run(int extent)
{
    return 1 << __builtin_ctz(extent / side_threads() | 4);
}

int layout_run(TileLayout layout)
{
    return layout.kind == IN_SQUARES  ? square_run(layout.shape.at[1])
           : layout.kind == IN_PIECES ? 2
                                      : 1;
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
    if (tile.run > 1)
        nest.group = LIST(Ints, tile.run);
    return emit(b, exp_op(&op_tile, &nest));
}

Operand emit_scaled(Builder *b, Operand a, int factor, Operand c)
{
    return emit_binary(b, SCALAR_ADD, emit_binary(b, SCALAR_MUL, a, operand_size(factor)), c);
}

Operands emit_divided(Builder *b, Operand value, int divisor)
{
    Operand quotient = emit_binary(b, SCALAR_UDIV, value, operand_size(divisor));
    return LIST(Operands, quotient, emit_binary(b, SCALAR_UMOD, value, operand_size(divisor)));
}

static Operands emit_point_in_square(Builder *b, Operand thread, Operand slot, Ints shape)
{
    int side = side_threads();
    Operands places = emit_divided(b, thread, side), point = {0};
    Operands members = emit_divided(b, slot, shape.at[1] / side);
    EACH_INDEX (i, shape) {
        int run = square_run(shape.at[i]);
        Operands member = emit_divided(b, members.at[i], run);
        Operand group = emit_scaled(b, member.at[0], side, places.at[i]);
        PUSH(point, emit_scaled(b, group, run, member.at[1]));
    }
    return point;
}

static Operands emit_point_in_piece(Builder *b, Operand thread, Operand slot, Ints shape)
{
    int warp_rows = pieces_warp_rows(shape), warp_columns = product_warp_columns(warp_rows);
    int rows = shape.at[0] / warp_rows, columns = shape.at[1] / warp_columns;
    Operands threads = emit_divided(b, thread, PRODUCT_LANES), slots = emit_divided(b, slot, 4);
    Operands warp = emit_divided(b, threads.at[0], warp_columns);
    Operands piece = emit_divided(b, slots.at[0], columns / PIECE_COLUMNS);
    Operands lane = emit_divided(b, threads.at[1], 4), member = emit_divided(b, slots.at[1], 2);
    Operand i =
        emit_scaled(b, piece.at[0], PIECE_ROWS, emit_scaled(b, member.at[0], 8, lane.at[0]));
    Operand j =
        emit_scaled(b, piece.at[1], PIECE_COLUMNS, emit_scaled(b, lane.at[1], 2, member.at[1]));
    i = emit_scaled(b, warp.at[0], rows, i);
    return LIST(Operands, i, emit_scaled(b, warp.at[1], columns, j));
}

Operands emit_point_in_turns(Builder *b, Operand thread, Operand slot, Ints shape)
{
    int threads = current_target.block_threads, width = LAST(shape);
    if (shape.count == 1)
        return LIST(Operands, emit_scaled(b, slot, threads, thread));
    if (threads % width != 0)
        return emit_divided(b, emit_scaled(b, slot, threads, thread), width);
    Operands point =
        emit_divided(b, thread, width); /* so the column is plainly the same in all slots */
    point.at[0] = emit_scaled(b, slot, threads / width, point.at[0]);
    return point;
}

Operands emit_held_point(Builder *b, OpenTile tile, TileLayout layout)
{
    static Operands (*const POINTS[])(Builder *, Operand, Operand,
                                      Ints) = {[IN_TURNS] = emit_point_in_turns,
                                               [IN_SQUARES] = emit_point_in_square,
                                               [IN_PIECES] = emit_point_in_piece};
    Operand slot = layout_slots(layout) > 1 ? operand_of(tile.space.at[1]) : operand_size(0);
    return POINTS[layout.kind](b, operand_of(tile.space.at[0]), slot, layout.shape);
}

Operand emit_element(Builder *b, OpenTile tile, Operand value)
{
    TileElement element = {value, operand_of(tile.space.at[0]), operand_of(tile.space.at[1])};
    return emit_value(b, exp_op(&op_element, &element));
}

Operands emit_whole_or_edge(Builder *b, TileLayout layout, Operands extents, TileEmitter *emit_tile,
                            void *context)
{
    Operand is_whole = operand_bool(true);
    EACH_INDEX (i, extents)
        is_whole =
            emit_binary(b, SCALAR_AND, is_whole,
                        emit_binary(b, SCALAR_EQ, extents.at[i], operand_size(layout.shape.at[i])));
    if (!is_whole.var)
        return emit_tile(context, operand_is(is_whole, true));
    Stms outer = body_open(b);
    const Body *whole = body_close(b, outer, emit_tile(context, true));
    outer = body_open(b);
    return emit_if(b, is_whole, whole, body_close(b, outer, emit_tile(context, false)));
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
