/* The Ops by which a program asks about its device and its settings. */
#pragma once

#include "ir/build.h"
#include "support/map.h"

/* `soacs` and `kernels`: an i64. Like a threshold, it has no bearing on the program's results. */
typedef enum {
    TUNABLE_RESIDENCY,    /* how many threads it is worth setting memory aside for */
    TUNABLE_SHARED_BYTES, /* that a block may have */
    TUNABLE_COALESCING,   /* 1 if neighbouring threads should touch neighbouring memory, else 0 */
    TUNABLE_TILE_SIDE, /* the shortest side that is worth tiles; huge if a block cannot have any */
    TUNABLE_MODEST_BYTES, /* of shared memory, that leave room for other blocks beside it */
    TUNABLE_ROW_THREADS,  /* the most that can share a row */
    TUNABLE_TENSOR_CORES, /* 1 if the device has them, else 0 */
} Tunable;

Operand emit_tunable(Builder *builder, Tunable tunable);

typedef enum {
    THRESHOLD_POINTS, /* enough to keep the device busy with a thread each */
    THRESHOLD_WIDTH,  /* a row long enough to be shared among threads */
} ThresholdKind;

/* `kernels`: whether the size reaches a threshold, which users can set by its name. */
typedef struct {
    ThresholdKind kind;
    const char *name;
    Operand size;
} Threshold;

/* FUNCTION.STEM, for a parameter of the function at hand. */
const char *tuning_name(const char *stem);

/* A threshold that is named FUNCTION.STEM_N. `counts` says how many have been named, by their
 * stems. */
Operand emit_numbered_threshold(Builder *builder, StringMap *counts, ThresholdKind kind,
                                const char *stem, Operand size);

/* `soacs` and `kernels`: an i64 from 1 to INT32_MAX, which users can set by its name. It has no
 * bearing on the program's results. */
typedef struct {
    const char *name;
    int usual;
} TileSize;

Operand emit_tile_size(Builder *builder, const char *name, int usual);

/* Among the constants of any lore: the i64 that the user has set under this name, or else -1. */
typedef struct {
    const char *name;
} Setting;

/* `in-kernel`, on a CPU: a branch whose arms give the same bits, of which the program takes the one
 * that it finds quicker (runtime/race.h). The evaluator goes by `turn`, so that it meets both. */
Operands emit_race(Builder *builder, Operand turn, const Body *first, const Body *second);
bool stm_is_race(const Stm *stm);

extern const OpInfo op_tunable, op_threshold, op_tile_size, op_setting, op_race;
