/* Building tiles (ir/tile.h), and the ways in which an array of one or two dimensions is spread
 * over a block's threads. */
#pragma once

#include "ir/tile.h"

typedef enum {
    IN_TURNS,   /* threads take the elements in turns, so that neighbours touch neighbours */
    IN_SQUARES, /* the threads form a square, and each has some rows by some columns */
    IN_PIECES,  /* as the sums of a `product` (ir/product.h) */
} LayoutKind;

typedef struct {
    Ints shape;
    LayoutKind kind;
} TileLayout;

bool layout_equal(TileLayout a, TileLayout b);
int layout_slots(TileLayout layout);
bool shape_fits(Ints shape, LayoutKind kind);

/* How many neighbouring slots hold neighbours in a row. */
int layout_run(TileLayout layout);

/* The rows of the grid of warps that loads the fewest fragments for such sums; 0 if none fits. */
int pieces_warp_rows(Ints shape);

/* Whether every slot holds an element. The first index of any other is out of bounds. */
bool layout_is_full(TileLayout layout);

/* A `tile` whose body is open. */
typedef struct {
    Vars space;
    Stms outer;
    int run; /* may be set: so many slots make their loads and stores together */
} OpenTile;

OpenTile tile_open(Builder *builder, int slots);

/* The results are the accumulators' successors, and then the elements of new tiles. */
Operands tile_close(Builder *builder, OpenTile tile, Operands accumulators, Operands results);

/* a * factor + c; and a quotient with its remainder. */
Operand emit_scaled(Builder *builder, Operand a, int factor, Operand c);
Operands emit_divided(Builder *builder, Operand value, int divisor);

/* The indices of the element that the running slot holds. */
Operands emit_held_point(Builder *builder, OpenTile tile, TileLayout layout);
Operands emit_point_in_turns(Builder *builder, Operand thread, Operand slot, Ints shape);
Operand emit_element(Builder *builder, OpenTile tile, Operand value);

/* Emits a tile twice: for when its extents are those of the layout, and it needs no tests, and for
 * the edges. */
typedef Operands TileEmitter(void *context, bool is_whole);
Operands emit_whole_or_edge(Builder *builder, TileLayout layout, Operands extents,
                            TileEmitter *emit_tile, void *context);

/* Closes a body that was opened from `outer`, and runs it only on a condition. Otherwise the
 * accumulators pass through, and the other results are zero. */
Operands emit_only_if(Builder *builder, Operand condition, Stms outer, Operands accumulators,
                      Operands results);
