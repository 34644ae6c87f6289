/* Tiles: values that lie in the registers of a block's threads, as in Triton. Each thread holds the
 * same number of elements, one in each of its slots, and no thread sees another's.
 *
 *     let sums: tile f32 x 4 = tile for (thread < 256, slot < 4) {
 *         let i = ...                              which element of the whole is held here
 *         let before = element old[thread, slot]
 *         yield (before + a[i]) }
 *
 * So how an array is spread over the threads is plain arithmetic in the IR. A tile takes no memory,
 * and goes round loops as a number does. To store one, a `tile` accumulates its elements. */
#pragma once

#include "ir/nest.h"

Type type_tile(Prim prim, int slots);
bool operand_is_tile(Operand operand);

/* op_tile (nest.h) is a map over a thread and a slot, whose limits are constants. It stands in a
 * segblock, outside any other nest, and its mapped numbers become tiles. If a counted loop ends its
 * body and gives those, a thread takes all its slots through each step together. */
void check_tile(Checker *checker, const Nest *nest);

int tile_slots(const Nest *tile);

/* Inside a `tile`, whose counters these are. */
typedef struct {
    Operand tile, thread, slot;
} TileElement;

extern const OpInfo op_element;

/* The number of threads that a segblock's tiles are for, or 0 if it has none. */
int block_tile_threads(const Nest *block);
