/* A level of distribution: a place inside some maps, from which kernels over those maps' points are
 * emitted on the host. Each varying variable has a recipe by which a kernel comes by its value. */
#pragma once

#include "passes/kernels/plan.h"

/* Rows of some varying width, one for each point of a level, laid end to end. A level whose last
 * counter has that limit has one flat counter on the host, in the place of all so far. */
typedef struct Ragged {
    Operand width; /* in the source */
    int depth;     /* the number of counters, with that one */
    Operand total;
    Operand offsets; /* of each point's row */
    Operand owners;  /* for each element, the number of its point in row-major order */
    const struct Ragged *outer, *older;
} Ragged;

/* An accumulator on the host, through all its successors. */
typedef struct {
    Operand whole;
    int depth; /* how many of its dimensions are those of the maps */
    const Ragged *ragged;
    Operand inside;    /* the latest successor in the kernel being built */
    const Index *loan; /* if that is a copy, of what */
} Cell;

typedef VEC(Cell *) Cells;

/* One of: a statement to repeat; an array over the outer `depth` maps; a cell. */
typedef struct {
    const Stm *stm;
    Operand array;
    int depth;
    bool fresh; /* nothing else refers to the array */
    Cell *cell;
    const Ragged *ragged; /* if the array holds such rows */
} Recipe;

typedef struct {
    Extractor *extractor;
    IdMap *varying, *recipes;
    Vars space;           /* the maps' counters, in the source */
    Operands guards;      /* the certificates of the statements around */
    const Ragged *ragged; /* of the last counter whose limit varies, or null */
    const Ragged *known;  /* the newest of those that the host has here */
} Level;

/* The level within, which has one more counter. */
Level level_enter(Level *level, Var *counter);

/* The shape, on the host, of an array over the level's points. */
Operands level_shape(Level level);

const Ragged *level_ragged(Level *level, Operand width);

const Recipe *level_recipe(Level level, Operand operand);
void level_record(Level level, const Var *var, Recipe recipe);

/* Passes cells on from the accumulators that a statement takes to those it gives. */
void level_follow_accumulators(Level level, const Stm *stm);

/* The cells of the accumulators that a statement takes. */
Cells level_cells(Level level, const Stm *stm);

/* The certificates that the host has. */
Operands level_host_guards(Level level);

/* ---- choice.c ---- */

/* Cells pass through a branch or loop as its last values. To set them returns the others. */
Operands cells_values(Cells cells);
Operands cells_set(Cells cells, Operands values);

typedef struct {
    Builder *builder;
    Cells cells;
    Operands before; /* the cells' values */
    Stms outer;
    Arms arms;
} HostBranch;

HostBranch host_branch_open(Level level, Cells cells);

/* Makes an arm of what has been emitted since the last. */
void host_branch_add_arm(HostBranch *branch, Scalar value, Operands results);

/* It is a shortcut if the last arm is right whatever the selector says. */
Operands host_branch_close(HostBranch *branch, Operand selector, bool is_shortcut);

/* A number for the thresholds of a nest with versions, and one of those, as in "main.outer_2". */
int level_next_version(Level level);
Operand level_threshold(Level level, ThresholdKind kind, const char *stem, int number,
                        Operand size);

/* ---- Kernels ----
 *
 * In all that follows, accumulators travel in their cells, and have no place in lists of results.
 */

/* Runs the statements at every point, and returns an array over the points for each value. Arrays
 * that exist already are reused, but if `fresh` only those to which nothing else refers. */
Operands level_store(Level level, Stms stms, Operands values, bool fresh);

/* One kernel for a nest whose counter is the level's last, with all inside it sequential. */
Operands level_emit_nest(Level level, const Nest *nest);

/* Likewise for a nest with folds whose width varies. */
Operands level_emit_ragged_fold(Level outer, Level inner, const Nest *nest);

/* Likewise for a map, with a block for each point. */
Operands level_emit_block(Level level, const Nest *map);

/* What decides between the versions of a map whose counter is the level's last. */
typedef struct {
    Operands widths;  /* of the nests in its body, where the host knows them */
    bool has_rows;    /* those nests go along rows that belong to the point */
    bool suits_block; /* which would spare it storing and reading back those rows */
    bool has_layers;  /* some of them are contractions that give such rows */
} MapShape;

MapShape map_shape(Level level, const Stm *stm, const Plan *plan);
