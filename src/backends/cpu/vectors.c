/* Lowers the Ops that make, load and store vectors. The stride decides how: at 1 or -1 memory moves
 * a register at a time, a short one is loaded by shuffling whole registers, and any other goes lane
 * by lane through an array on the stack. */
#include "backends/cpu/cpu.h"
#include "ir/tables/memory.h"

Lanes lower_prefix(Lowering *l, Term count, int lanes)
{
    if (term_is(count, lanes))
        return LIST(Terms, term_truth(true));
    Lanes iota = lanes_iota(&l->imp, PRIM_I32, lanes);
    return LANES_APPLY(&l->imp, SCALAR_LT, iota,
                       LIST(Terms, term_convert(CONVERT_SIGNED, PRIM_I32, count)));
}

static Lanes lower_spread(Lowering *l, const Spread *spread)
{
    Lanes start = lower_lanes(l, spread->start);
    if (operand_prim(spread->step) == PRIM_UNIT)
        return start;
    Lanes steps = lanes_iota(&l->imp, operand_prim(spread->step), spread->lanes);
    if (!operand_is(spread->step, 1))
        steps = LANES_APPLY(&l->imp, SCALAR_MUL, steps, lower_lanes(l, spread->step));
    return LANES_APPLY(&l->imp, SCALAR_ADD, start, steps);
}

/* ---- Lane by lane ---- */

static ArrayView room_for(Lowering *l, Prim prim, int lanes)
{
    Term room = imp_array(&l->imp, "lanes", prim_stored(prim), term_size(lanes), (Terms){0});
    return view_dense(prim, (Storage){room}, term_size(0), LIST(Terms, term_size(lanes)));
}

SpilledVector lower_spill(Lowering *l, Lanes value)
{
    int count = lanes_count(value);
    if (count == 0)
        return (SpilledVector){value.at[0]};
    ArrayView room = room_for(l, value.at[0]->type.prim, count);
    Lanes bits = lanes_as(&l->imp, value, piece_type(room.prim, count), count);
    lanes_store(&l->imp, bits, count, view_element(room), LIST(Terms, term_truth(true)));
    imp_do(&l->imp, INTRINSIC(IN_MEMORY, room.region.value,
                              term_size((int64_t)count * prim_bytes(room.prim))));
    return (SpilledVector){NULL, room, lanes_prim(value)};
}

Term spill_at(Lowering *l, SpilledVector spill, Term lane)
{
    return spill.number
               ?: term_convert(CONVERT_SIGNED, spill.prim,
                               view_load(l, view_at(spill.room, LIST(Terms, lane))));
}

/* ---- Loads and stores ---- */

/* The places of the lanes, as a view of one dimension with a stride. */
static ArrayView access_view(const Lowering *l, const Access *access)
{
    ArrayView array = lower_view(l, access->array),
              places = view_at(array, lower_operands(l, access->starts));
    Term stride = term_size(0);
    EACH_INDEX (i, access->steps)
        stride = term_add(stride,
                          term_mul(lower_operand(l, access->steps.at[i]), view_stride(array, i)));
    places.shape = LIST(Terms, term_size(access->lanes));
    places.strides = LIST(Terms, stride);
    return places;
}

static Lanes reversed(Lowering *l, Lanes value)
{
    Ints positions = {0};
    for (int lane = lanes_count(value) - 1; lane >= 0; lane--)
        PUSH(positions, lane);
    return positions.count > 0 ? lanes_shuffle(&l->imp, value, positions) : value;
}

static Lanes lower_gather(Lowering *l, const Gather *gather)
{
    ArrayView array = lower_view(l, gather->array);
    Terms elements = {0};
    while (elements.count < gather->lanes) {
        Terms indices = {0};
        EACH (index, gather->indices)
            PUSH(indices, term_convert(CONVERT_UNSIGNED, PRIM_I64,
                                       lanes_at(lower_lanes(l, index), elements.count)));
        PUSH(elements, view_element(view_at(array, indices)));
    }
    return lanes_convert(&l->imp, CONVERT_BITS, array.prim,
                         lanes_listed(&l->imp, prim_stored(array.prim), elements));
}

static Lanes load_by_lanes(Lowering *l, ArrayView places, Lanes mask)
{
    int lanes = (int)places.shape.at[0]->constant.integer;
    SpilledVector is_on = lower_spill(l, mask);
    ArrayView room = room_for(l, places.prim, lanes);
    EACH_POINT (l, lane, places.shape) {
        lane->loops.at[0]->hint =
            is_on.number ? hint_for_loop(l, places.shape.at[0], 1, HINT_NONE) : HINT_NONE;
        Term value = term_select(spill_at(l, is_on, lane->indices.at[0]),
                                 view_load(l, view_at(places, lane->indices)),
                                 term_constant(scalar_of_integer(places.prim, 0)));
        view_store(l, view_at(room, lane->indices), value);
    }
    return lanes_load(&l->imp, places.prim, lanes, view_element(room),
                      LIST(Terms, term_truth(true)));
}

/* Whether even the idle lanes lie within the array. Those past a nest's last point seldom do. */
static Term lower_is_inside(Lowering *l, const Access *access)
{
    const Exp *mask = operand_definition(access->mask, EXP_OP);
    if (!access->mask.var || (mask && exp_as_op(mask, &op_prefix)))
        return term_truth(false);
    EACH (step, access->steps)
        if (step.var || step.constant.integer < -MOST_LANES || step.constant.integer > MOST_LANES)
            return term_truth(false);
    Lanes inside = LIST(Terms, term_truth(true));
    EACH_INDEX (i, access->starts) {
        Lanes first = lower_lanes(l, access->starts.at[i]);
        Lanes span =
            LIST(Terms, term_size(access->steps.at[i].constant.integer * (access->lanes - 1)));
        Lanes last = LANES_APPLY(&l->imp, SCALAR_ADD, first, span);
        Lanes is_below =
            LANES_APPLY(&l->imp, SCALAR_ULT, LANES_APPLY(&l->imp, SCALAR_UMAX, first, last),
                        lower_lanes(l, operand_shape(access->array).at[i]));
        inside = LANES_APPLY(&l->imp, SCALAR_AND, inside, is_below);
    }
    return inside.at[0];
}

/* If the lanes go down a column of dense rows that are long enough to be halved, which column. */
static int column_of(const Access *access, ArrayView places)
{
    Term stride = places.strides.at[0];
    Operand column = LAST(access->starts), length = LAST(operand_shape(access->array));
    bool is_halved = (term_is(stride, 8) || term_is(stride, LONGEST_ROW)) && !length.var &&
                     term_is(stride, length.constant.integer);
    return is_halved && !column.var && operand_is(LAST(access->steps), 0) &&
                   operand_lmad(access->array)->strides.count == 0
               ? (int)column.constant.integer
               : -1;
}

/* Needs every lane to lie within the array. */
static Lanes load_all_lanes(Lowering *l, const Access *access, ArrayView places)
{
    Term stride = places.strides.at[0];
    int column = column_of(access, places);
    if (column >= 0) {
        places.offset = term_sub(places.offset, term_size(column));
        return lanes_load_column(&l->imp, places.prim, access->lanes, view_element(places),
                                 (int)stride->constant.integer, column);
    }
    for (int step = 2; step <= LONGEST_PICKED_STRIDE; step++)
        if (term_is(stride, step))
            return lanes_load_strided(&l->imp, places.prim, access->lanes, view_element(places),
                                      step);
    return load_by_lanes(l, places, LIST(Terms, term_truth(true)));
}

/* Whole vectors may be read only if every lane is, or could be. */
static Lanes load_strided(Lowering *l, const Access *access, ArrayView places, Term is_inside)
{
    Imp *imp = &l->imp;
    Lanes mask = lower_lanes(l, access->mask);
    Term stride = places.strides.at[0];
    if (term_is(mask.at[0], true))
        return load_all_lanes(l, access, places);
    if (column_of(access, places) < 0 &&
        (stride->kind != TERM_CONSTANT || stride->constant.integer < 2 ||
         stride->constant.integer > LONGEST_PICKED_STRIDE))
        return load_by_lanes(l, places, mask);
    Storages loaded =
        storages_declare(l, LIST(Vars, var_new("loaded", type_vector(places.prim, access->lanes))));
    Term has_idle = lanes_any(imp, LANES_APPLY(imp, SCALAR_NOT, mask));
    IMP_IF (imp, term_and(term_not(is_inside), has_idle))
        storages_assign(l, loaded,
                        LIST(Storages, storage_of_lanes(load_by_lanes(l, places, mask))));
    IMP_ELSE (imp)
        storages_assign(l, loaded,
                        LIST(Storages, storage_of_lanes(load_all_lanes(l, access, places))));
    return loaded.at[0].pieces;
}

static Lanes lower_load(Lowering *l, const Access *access)
{
    ArrayView places = access_view(l, access);
    Lanes mask = lower_lanes(l, access->mask);
    Term is_inside = lower_is_inside(l, access);
    if (term_is(places.strides.at[0], 1))
        return lanes_load_inside(&l->imp, places.prim, access->lanes, view_element(places), mask,
                                 is_inside);
    if (term_is(places.strides.at[0], -1)) {
        Term lowest = view_element(view_at(places, LIST(Terms, term_size(access->lanes - 1))));
        return reversed(l, lanes_load_inside(&l->imp, places.prim, access->lanes, lowest,
                                             reversed(l, mask), is_inside));
    }
    return load_strided(l, access, places, is_inside);
}

static void store_by_lanes(Lowering *l, const Store *store, ArrayView places)
{
    SpilledVector is_on = lower_spill(l, lower_lanes(l, store->access.mask));
    SpilledVector values = lower_spill(l, lower_lanes(l, store->value));
    Term next = imp_zeroed(&l->imp, "next", IMP_SIZE);
    EACH_POINT (l, lane, places.shape) {
        IMP_IF (&l->imp, spill_at(l, is_on, lane->indices.at[0])) {
            ArrayView place =
                view_at(places, store->kind == STORE_PACKED ? LIST(Terms, next) : lane->indices);
            Term value = imp_let(&l->imp, "value", spill_at(l, values, lane->indices.at[0]));
            if (store->kind == STORE_COMBINED)
                l->machine->combine(l, (Combination){lambda_of_scalar_op(store->op, places.prim),
                                                     LIST(ArrayViews, place), LIST(Terms, value)});
            else
                view_store(l, place, value);
            imp_assign(&l->imp, next, term_add(next, term_size(1)));
        }
    }
}

/* ---- Packed stores ---- */

enum { PACKER_BYTES = 1024 };

static Packer packer_holding(Lowering *l, Prim prim, int elements)
{
    Packer packer = {room_for(l, prim, elements)};
    packer.place = imp_zeroed(&l->imp, "place", imp_address(SPACE_HOST));
    packer.held = imp_zeroed(&l->imp, "held", IMP_SIZE);
    return packer;
}

Packer packer_open(Lowering *l, const Store *store)
{
    Prim prim = operand_prim(store->access.array);
    return packer_holding(l, prim, PACKER_BYTES / prim_bytes(prim) + store->access.lanes);
}

static Term bytes_held(Packer packer)
{
    return term_mul(packer.held, term_size(prim_bytes(packer.room.prim)));
}

void packer_flush(Lowering *l, Packer packer)
{
    imp_do(&l->imp, INTRINSIC(MOVE, packer.place, term_reference(view_element(packer.room)),
                              bytes_held(packer)));
}

static void pack_next(Lowering *l, Packer packer, const Store *store)
{
    Term next = view_element(view_at(packer.room, LIST(Terms, packer.held)));
    Term more = lanes_pack(&l->imp, lower_lanes(l, store->value), store->access.lanes, next,
                           lower_lanes(l, store->access.mask));
    imp_assign(&l->imp, packer.held, term_add(packer.held, more));
}

static Term first_address(Lowering *l, ArrayView places)
{
    return imp_let(&l->imp, "first", INTRINSIC(AS_BYTES, term_reference(view_element(places))));
}

void packer_store(Lowering *l, Packer packer, const Store *store)
{
    ArrayView places = access_view(l, &store->access);
    if (!term_is(places.strides.at[0], 1))
        return store_by_lanes(l, store, places);
    Term first = first_address(l, places);
    Term goes_on = term_and(INTRINSIC(FOLLOWS, first, packer.place, bytes_held(packer)),
                            term_less(bytes_held(packer), term_size(PACKER_BYTES)));
    IMP_IF (&l->imp, INTRINSIC(UNLIKELY, term_not(goes_on))) {
        packer_flush(l, packer);
        terms_assign(l, LIST(Terms, packer.place, packer.held), LIST(Terms, first, term_size(0)));
    }
    pack_next(l, packer, store);
}

static void store_packed(Lowering *l, const Store *store, ArrayView places)
{
    Packer packer = packer_holding(l, places.prim, store->access.lanes);
    imp_assign(&l->imp, packer.place, first_address(l, places));
    pack_next(l, packer, store);
    packer_flush(l, packer);
}

/* ---- Any Op ---- */

static void store_at_once(Lowering *l, const Store *store, ArrayView places)
{
    int lanes = store->access.lanes;
    Lanes value = lower_lanes(l, store->value), mask = lower_lanes(l, store->access.mask);
    if (store->kind == STORE_COMBINED)
        value =
            LANES_APPLY(&l->imp, store->op,
                        lanes_load(&l->imp, places.prim, lanes, view_element(places), mask), value);
    lanes_store(&l->imp, value, lanes, view_element(places), mask);
}

static void lower_store(Lowering *l, const Store *store)
{
    ArrayView places = access_view(l, &store->access);
    if (!term_is(places.strides.at[0], 1))
        return store_by_lanes(l, store, places);
    if (store->kind == STORE_PACKED)
        return store_packed(l, store, places);
    if (store->kind != STORE_COMBINED || !places.region.contended)
        return store_at_once(l, store, places);
    IMP_IF (&l->imp, places.region.contended)
        store_by_lanes(l, store, places);
    IMP_ELSE (&l->imp)
        store_at_once(l, store, places);
}

/* How many elements a row has, if it is short and each of them is a whole vector of a private array
 * whose last dimension is the lanes. Otherwise 0. */
static int private_columns(ArrayView rows, int lanes)
{
    int64_t columns = 1;
    for (int i = rows.shape.count - 1; i > 0; i--) {
        Term extent = rows.shape.at[i];
        if (extent->kind != TERM_CONSTANT || !term_is(view_stride(rows, i), columns * lanes) ||
            extent->constant.integer < 1 || extent->constant.integer > LONGEST_ROW / columns)
            return 0;
        columns *= extent->constant.integer;
    }
    return term_is(view_stride(rows, 0), 1) && lanes <= MOST_LANES ? (int)columns : 0;
}

void lower_rows_store(Lowering *l, ArrayView to, Operand rows, int lanes)
{
    enum { MOST_PICKED = 5 };
    ArrayView from = lower_view(l, rows);
    int count = to.strides.count == 0 ? private_columns(from, lanes) : 0;
    if (count == 0 || count >> __builtin_ctz(count) > MOST_PICKED)
        return view_assign(l, to, rows);
    IMP_IF (&l->imp, term_equal(to.shape.at[0], term_size(lanes))) {
        LanesList columns = {0};
        for (ArrayView column = from; columns.count < count;
             column.offset = term_add(column.offset, term_size(lanes)))
            PUSH(columns, lanes_load(&l->imp, prim_stored(from.prim), lanes, view_element(column),
                                     LIST(Terms, term_truth(true))));
        lanes_store_rows(&l->imp, columns, view_element(to));
    }
    IMP_ELSE (&l->imp)
        view_assign(l, to, rows);
}

static void lower_sincos(Lowering *l, const Stm *stm)
{
    Lanes angles = lower_lanes(l, ((const Unary *)stm->exp.op.data)->value), sines = {0},
          cosines = {0};
    EACH (angle, lanes_spread_out(&l->imp, angles, stm->pattern.at[0]->type.lanes)) {
        PUSH(cosines, imp_let(&l->imp, "cosine", angle));
        Term both = INTRINSIC_AT(SINCOS, angle->type, angle, term_reference(LAST(cosines)));
        PUSH(sines, imp_let(&l->imp, "sine", both));
    }
    lower_bind_lanes(l, stm->pattern.at[0], sines);
    lower_bind_lanes(l, stm->pattern.at[1], cosines);
}

static Term lower_tally(Lowering *l, Operand mask)
{
    return lanes_tally(&l->imp, lower_lanes(l, mask), operand_type(mask).lanes);
}

void lower_vector_op(Lowering *l, const Stm *stm)
{
    const Op *op = &stm->exp.op;
    const Var *result = stm->pattern.at[0];
    if (op->info == &op_store)
        lower_store(l, op->data);
    else if (op->info == &op_load)
        lower_bind_lanes(l, result, lower_load(l, op->data));
    else if (op->info == &op_gather)
        lower_bind_lanes(l, result, lower_gather(l, op->data));
    else if (op->info == &op_sincos)
        lower_sincos(l, stm);
    else if (op->info == &op_spread)
        lower_bind_lanes(l, result, lower_spread(l, op->data));
    else if (op->info == &op_prefix)
        lower_bind_lanes(l, result,
                         lower_prefix(l, lower_operand(l, ((const Prefix *)op->data)->count),
                                      result->type.lanes));
    else if (op->info == &op_tally)
        lower_bind(l, result, (Storage){lower_tally(l, ((const Unary *)op->data)->value)});
    else if (op->info == &op_any)
        lower_bind(l, result,
                   (Storage){imp_let(
                       &l->imp, "any",
                       lanes_any(&l->imp, lower_lanes(l, ((const Unary *)op->data)->value)))});
    else
        internal_error("a CPU has no %s", op->info->name);
}
