/* A matrix product on tensor cores, by all the warps of a block:
 *
 *     sums[i, j] + the sum over k < depth of rows[i, k] * columns[j, k]
 *
 * The sums are a tile (tile.h). The two sides are views of shared memory, of constant shapes, whose
 * rows or columns begin on 16 bytes. They hold f16s or f32s for sums of f32, or i8s for sums of
 * i32, and i8s lie along the depth. The sum is reordered, and a device takes an f32 as TF32.
 *
 * The warps form a grid, and each has its part of the sums in pieces of 16 by 8. Of each piece, a
 * thread in lane 4 g + t has columns 2 t and 2 t + 1 of rows g and g + 8, in four slots. Warps and
 * pieces are numbered in row-major order. */
#pragma once

#include "ir/build.h"

enum { PRODUCT_LANES = 32, PIECE_ROWS = 16, PIECE_COLUMNS = 8, PIECE_DEPTH_BYTES = 32 };

typedef struct {
    Operand array;
    bool is_unsigned;
} Factor;

typedef struct {
    Operand sums;
    Factor rows, columns;
    Operand depth;
    int warp_rows; /* of the grid */
} MatrixProduct;

extern const OpInfo op_product;

/* The sums that each warp has. */
typedef struct {
    int rows, columns;
} WarpShape;

WarpShape product_warp_shape(const MatrixProduct *product);
int product_warp_columns(int warp_rows);
