/* Building tiles (ir/tile.h), and the ways in which an array of one or two dimensions is spread
 * over a block's threads. */
#pragma once

#include "ir/tile.h"

/* Threads take the elements in turns, so that neighbours touch neighbouring memory. If
 * `in_squares`, the threads form a square instead, and each has some rows by some columns of the
 * array. */
typedef struct {
    Ints shape;
    bool in_squares;
} TileLayout;

bool layout_equal(TileLayout a, TileLayout b);
int layout_slots(TileLayout layout);
bool shape_fits_squares(Ints shape);

/* Whether every slot holds an element. The first index of any other is out of bounds. */
bool layout_is_full(TileLayout layout);

/* A `tile` whose body is open. */
typedef struct {
    Vars space;
    Stms outer;
} OpenTile;

OpenTile tile_open(Builder *builder, int slots);

/* The results are the accumulators' successors, and then the elements of new tiles. */
Operands tile_close(Builder *builder, OpenTile tile, Operands accumulators, Operands results);

/* The indices of the element that the running slot holds. */
Operands emit_held_point(Builder *builder, OpenTile tile, TileLayout layout);
Operand emit_element(Builder *builder, OpenTile tile, Operand value);

/* Closes a body that was opened from `outer`, and runs it only on a condition. Otherwise the
 * accumulators pass through, and the other results are zero. */
Operands emit_only_if(Builder *builder, Operand condition, Stms outer, Operands accumulators,
                      Operands results);
