/* Maps and copies that read against the layout of an array. A block reads a square tile the way
 * that it lies, into shared memory, and then goes through the tile the way that results lie. */
#include "backends/gpu/gpu.h"
#include "ir/slice.h"
#include "ir/tables/access.h"
#include "support/remarks.h"

typedef struct TiledTranspose {
    Terms shape;
    int across;      /* the dimension along which what is read lies */
    Operands staged; /* for their types */
    Terms (*fetch)(Lowering *l, const struct TiledTranspose *t, Terms point);
    void (*finish)(Lowering *l, const struct TiledTranspose *t, Terms point, Terms values);
    const Stm *stm; /* a map, */
    Vars loaded;
    ArrayView to, from; /* or else a copy */
} TiledTranspose;

/* Opens loops over a tile in which neighbouring threads differ in the dimension `inner`. Gives the
 * point, and sets its offsets in the tile. */
static Terms open_tile(Lowering *l, const TiledTranspose *t, Terms corner, int side, int outer,
                       int inner, Terms offsets)
{
    Imp *imp = &l->imp;
    Terms point = CLONE(corner);
    Term pass = term_counter("pass"), length = term_size(side), one = term_size(1);
    imp_open(imp, (ImpStm){STM_FOR, pass, term_size(0),
                           term_select(ON_CPU, length, term_size(side * side / TILE_THREADS)), one,
                           .hint = HINT_UNROLLED_ON_GPU});
    Term row =
        term_add(term_div(THREAD_IN_BLOCK, length), term_mul(pass, term_size(TILE_THREADS / side)));
    offsets.at[outer] = imp_let(imp, "row", term_select(ON_CPU, pass, row));
    point.at[outer] = imp_let(imp, "i", term_add(corner.at[outer], offsets.at[outer]));
    imp_open(imp, (ImpStm){STM_IF, .value = term_less(point.at[outer], t->shape.at[outer])});

    Term column = term_counter("column"), room = term_sub(t->shape.at[inner], corner.at[inner]);
    imp_open(imp, (ImpStm){STM_FOR, column, term_size(0),
                           term_select(ON_CPU, term_min(length, room), one), one});
    offsets.at[inner] = imp_let(imp, "column", term_add(column, term_mod(THREAD_IN_BLOCK, length)));
    imp_open(imp, (ImpStm){STM_IF, .value = term_select(ON_CPU, term_truth(true),
                                                        term_less(offsets.at[inner], room))});
    point.at[inner] = imp_let(imp, "j", term_add(corner.at[inner], offsets.at[inner]));
    return point;
}

/* Rows of the tile are one element longer than they need be, to spread columns over the banks. */
static void transpose_tile(Lowering *l, const TiledTranspose *t, Terms counts, int side)
{
    int last = t->shape.count - 1;
    Terms corner = kernel_unflatten(l, BLOCK, counts), offsets = ZEROED(Terms, last + 1);
    EACH (tiled, LIST(Ints, t->across, last))
        corner.at[tiled] = imp_let(&l->imp, "corner", term_mul(corner.at[tiled], term_size(side)));
    Term pitch = term_size(side + 1);
    ArrayViews tile = kernel_shared_like(l, t->staged, term_mul(pitch, term_size(side)));
    PHASE (l, term_truth(true)) {
        Terms values = t->fetch(l, t, open_tile(l, t, corner, side, last, t->across, offsets));
        views_store(l, tile, term_add(term_mul(offsets.at[last], pitch), offsets.at[t->across]),
                    values);
    }
    kernel_barrier(l);
    PHASE (l, term_truth(true)) {
        Terms point = open_tile(l, t, corner, side, t->across, last, offsets);
        t->finish(l, t, point,
                  views_load(l, tile,
                             term_add(term_mul(offsets.at[last], pitch), offsets.at[t->across])));
    }
}

static void launch_if_worthwhile(Lowering *l, const TiledTranspose *t)
{
    enum { SHORTEST_SIDE = 16 };
    int bytes = operands_bytes(t->staged), side = bytes <= 4 ? 64 : 32, last = t->shape.count - 1;
    Term shortest = term_min(t->shape.at[t->across], t->shape.at[last]);
    Term block = PLAN(&l->imp, TILE, term_size((int64_t)bytes * side * (side + 1)));
    IMP_IF (&l->imp, term_and(term_less(term_size(0), block),
                              term_less(term_size(SHORTEST_SIDE - 1), shortest))) {
        Terms counts = CLONE(t->shape);
        EACH (tiled, LIST(Ints, t->across, last))
            counts.at[tiled] =
                imp_name(&l->imp, "tiles", term_div_up(counts.at[tiled], term_size(side)));
        Launch launch = {term_mul(term_bytes(1, counts), block), block, term_bytes(1, t->shape),
                         t->stm};
        IN_KERNEL (l, "transpose", launch)
            transpose_tile(l, t, counts, side);
    }
}

/* ---- Copies ---- */

static Terms fetch_element(Lowering *l, const TiledTranspose *t, Terms point)
{
    return LIST(Terms, view_load(l, view_at(t->from, point)));
}

static void store_element(Lowering *l, const TiledTranspose *t, Terms point, Terms values)
{
    view_store(l, view_at(t->to, point), values.at[0]);
}

bool tile_copy(Lowering *l, ArrayView to, ArrayView from)
{
    TiledTranspose t = {to.shape,
                        -1,
                        LIST(Operands, operand_integer(to.prim, 0)),
                        fetch_element,
                        store_element,
                        .to = to,
                        .from = from};
    EACH_INDEX (i, from.strides)
        t.across = term_is(from.strides.at[i], 1) ? i : t.across;
    if (t.across < 0 || t.across == to.shape.count - 1)
        return false;
    launch_if_worthwhile(l, &t);
    return true;
}

/* ---- Maps ---- */

static Terms fetch_loads(Lowering *l, const TiledTranspose *t, Terms point)
{
    const Nest *nest = exp_nest(&t->stm->exp);
    Stms slice;
    body_slice(nest->body, t->loaded, &slice);
    lower_bind_all(l, nest->space, point);
    lower_stms(l, slice);
    return lower_operands(l, t->staged);
}

/* The checks are made again, so no thread goes on with what another has failed to fetch. */
static void finish_point(Lowering *l, const TiledTranspose *t, Terms point, Terms values)
{
    const Nest *nest = exp_nest(&t->stm->exp);
    lower_bind_all(l, CONCAT(nest->space, t->loaded), CONCAT(point, values));
    lower_point(l, stm_with_body(t->stm, body_without(nest->body, t->loaded)), (FoldState){0});
}

static Vars loads_against(const Nest *nest, const Accesses *along, const Var *counter)
{
    enum { MOST_BYTES = 32 };
    Vars loaded = {0};
    Stms slice;
    EACH (stm, nest->body->stms)
        if (stm_is_load(stm) && load_stride(along, stm, LAST(nest->space)) == STRIDE_OTHER &&
            load_stride(along, stm, counter) == STRIDE_UNIT &&
            operands_bytes(operands_of(loaded)) < MOST_BYTES &&
            body_slice(nest->body, stm->pattern, &slice))
            APPEND(loaded, stm->pattern);
    return loaded;
}

bool tile_transposition(Lowering *l, const Stm *stm)
{
    const Nest *nest = exp_nest(&stm->exp);
    if (nest->space.count < 2 || operand_prim(nest->threads) != PRIM_UNIT)
        return false;
    const Accesses *along = body_accesses(nest->body, nest->space);
    for (int across = nest->space.count - 2; across >= 0; across--) {
        Vars loaded = loads_against(nest, along, nest->space.at[across]);
        if (loaded.count == 0)
            continue;
        remark(stm->location, "tiled",
               "reads against the layout go through tiles in shared memory");
        Terms shape = lower_operands(l, space_shape(nest->space));
        launch_if_worthwhile(l, &(TiledTranspose){shape, across, operands_of(loaded), fetch_loads,
                                                  finish_point, stm, loaded});
        return true;
    }
    return false;
}
