/* Runs of steps that both policies use. */
#pragma once

#include "passes/schedule/classify.h"
#include "passes/schedule/schedule.h"

/* Interchanges perfectly nested maps until they are in another order. */
void schedule_reorder(Schedule *schedule, Strings from, Strings to);

/* Makes one of some perfectly nested axes, and gives its name. */
const char *schedule_coalesce(Schedule *schedule, Strings axes);

/* Brings a loop out of perfectly nested maps, and leaves the rest of their work to other maps. */
void schedule_hoist(Schedule *schedule, Strings maps, const char *loop);

/* The folds become loops. Gives their names. */
Strings schedule_serialise(Schedule *schedule, const LoopNest *nest);

/* The product of the limits, ahead of the nest. */
Operand schedule_extent(Schedule *schedule, Vars counters);

/* ---- tile_sizes.c ---- */

/* A size that users may set, and `autotune` searches, as FUNCTION.ROLE_N. */
Operand schedule_tile_size(Schedule *schedule, const char *role, int usual);

/* A pass that asks for any must end with this. */
const Program *program_with_tile_sizes_placed(const Program *program);
