/* What the parts of the step `bind` share. Each file calls only those before it. */
#pragma once

#include "passes/schedule/schedule.h"
#include "passes/schedule/tiles.h"

typedef struct Held Held;

/* A tile's copy in shared memory. */
typedef struct {
    const Held *held;
    Var *array;
    bool is_transposed; /* it is the tile's transpose */
} Panel;

typedef VEC(Panel) Panels;

/* What stands for one of the block's arrays. */
struct Held {
    Operand tile;
    TileLayout layout;
    bool is_transposed;   /* the array is the tile's transpose */
    Axes maps;            /* that make the tile, if they need nothing that the block has made */
    Panels *unstored;     /* of the body that makes it: to be stored before the next statement */
    Panel stored, factor; /* for plain reads, and for tensor cores; each made when it is needed */
};

typedef struct {
    Copier copier;
    Site *site;
    VarSet outside;
    VEC(TileLayout) totals; /* for arrays of those shapes */
    IdMap held;
    Panels *unstored;
    int loops; /* that are open */
    const char *refusal;
    /* Within a tile: */
    OpenTile tile;
    TileLayout layout;
    Operands point;
} BlockBinder;

/* ---- fill.c ---- */

/* How many neighbours a `transfer` can take of the panel; 0 if it is no copy that one can make. */
int panel_run(Panel panel);

/* Has a tile work out the panel's elements and write them, with no stay in registers. */
Operand emit_fill(Copier *copier, Panel panel, Operand accumulator);

/* ---- panels.c ---- */

/* The held array of which this is a view, or null. Turns indices into the one into the other's. */
Held *find_held(const BlockBinder *binder, Operand array, Operands *indices);

/* The array in shared memory, which may be larger. */
Operand stored_array(BlockBinder *binder, Held *held);

/* Likewise as a side of a `product`, with the array's dimension `depth` last. */
Operand factor_array(Held *held, int depth);

void store_panels(BlockBinder *binder);

/* ---- bind_product.c ---- */

/* Whether the two maps are around a sum that `tensorise` has marked. */
bool maps_multiply(Axes maps);

/* Emits them as a `product` and gives its tile, or else gives unit. */
Operand bind_product(BlockBinder *binder, Axes maps);
