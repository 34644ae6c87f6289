/* The policy for GPUs: which kernels get which schedules, at what sizes. A kernel may get several,
 * and takes the first that suits its sizes when it runs. If none does, it has a thread for each
 * point. Each file calls only those before it, and gpu.c has the passes. */
#pragma once

#include "passes/schedule/policy.h"

/* A kernel that is being planned for. */
typedef struct {
    const Lore *lore;
    const Stm *stm;
    LoopNest nest;
    StringMap *thresholds; /* how many have been named, by their stems */
    const Body *otherwise; /* what runs if the schedule does not suit the sizes */
} PlainKernel;

/* Gives null if the kernel is of another kind. */
typedef const Body *Strategy(const PlainKernel *k);

/* ---- gpu_policy.c ---- */

Schedule *begin_schedule(const PlainKernel *k);

/* The extent is at least so many halves of the shortest side that is worth tiles. */
void require_side(Schedule *s, Operand extent, int halves);

/* As in "main.large_tiles_0": a choice that users and `autotune` can change. */
void require_threshold(Schedule *s, const PlainKernel *k, const char *stem, Operand points);

/* Likewise, but a function has one for all its products. */
void require_tensor_cores(Schedule *s, Operand points);

/* The type of the factors, if tensor cores can take the fold; else unit. */
Prim tensor_factors(const LoopNest *nest);

/* Makes these the innermost maps, with their results written in place. Gives the others. */
Strings arrange(Schedule *s, const PlainKernel *k, Strings inner);

/* Blocks take squares of the two innermost maps. */
void split_squares(Schedule *s, const char *i, const char *j, int side);

/* A panel is made in the order in which its source lies, so that a warp reads neighbours. */
void stage_side(Schedule *s, const LoopNest *nest, Stms loads, const char *i, Strings panel);

int loads_bytes(Stms loads);

/* ---- gpu_contractions.c ---- */

Strategy tile_split_contraction, tile_large_contraction, tile_small_product, tile_small_contraction;

/* ---- gpu_rows.c: the products are on tensor cores ---- */

Strategy tile_short_products, tile_long_products, tile_short_rows, tile_long_rows;
