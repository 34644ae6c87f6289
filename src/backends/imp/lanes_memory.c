/* Loads and stores of vectors: of neighbouring elements, perhaps under a mask, or with a stride. */
#include "backends/imp/lanes.h"

static bool is_all(Lanes mask)
{
    return term_is(mask.at[0], true);
}

/* The bits of a mask from some lane on. */
static Term bits_from(Term bits, int lane)
{
    return lane == 0 ? bits : term_apply(SCALAR_LSHR, LIST(Terms, bits, term_size(lane)));
}

/* What a vector under a mask can be loaded from whole: its place, or a copy of its lanes. */
static Term readable(Imp *imp, int count, Term first, Lanes mask, Term is_inside)
{
    Prim prim = first->type.prim;
    Term room = imp_array(imp, "some", prim, term_size(count), (Terms){0});
    Term place = INTRINSIC(READABLE, term_reference(first), room, lanes_bits(imp, mask, count),
                           term_size(count), term_size(prim_bytes(prim)), is_inside);
    return term_element(prim, imp_let(imp, "readable", place), term_size(0));
}

/* AVX-512 has a masked load for all lanes, and AVX2 for those of 4 or 8 bytes. */
Lanes lanes_load_inside(Imp *imp, Prim prim, int count, Term first, Lanes mask, Term is_inside)
{
    ImpType type = piece_type(first->type.prim, count);
    int bytes = current_target.vector_bytes;
    bool is_masked = !is_all(mask) && (bytes == 64 || (bytes == 32 && prim_bytes(type.prim) >= 4));
    Lanes masks = is_masked ? lanes_as(imp, mask, mask_type(type, count), count) : mask,
          result = {0};
    if (!is_masked && !is_all(mask))
        first = readable(imp, count, first, mask, is_inside);
    for (int lane = 0; lane < count; lane += type.lanes) {
        Term place = address_after(first, term_size(lane));
        Term loaded = is_masked ? INTRINSIC_AT(LOAD_WHERE, type, place, masks.at[lane / type.lanes])
                                : INTRINSIC_AT(LOAD, type, place);
        PUSH(result, imp_let(imp, "loaded", loaded));
    }
    return lanes_convert(imp, CONVERT_BITS, prim, result);
}

Lanes lanes_load(Imp *imp, Prim prim, int count, Term first, Lanes mask)
{
    return lanes_load_inside(imp, prim, count, first, mask, term_truth(false));
}

static Term load_strided_piece(Imp *imp, ImpType type, Term first, int start, int stride)
{
    Term gathered = NULL;
    for (int part = 0, span = (type.lanes - 1) * stride + 1; part * type.lanes < span; part++) {
        int from = part * type.lanes < span - type.lanes ? part * type.lanes : span - type.lanes;
        Term place = address_after(first, term_size(start + from));
        Term loaded = imp_let(imp, "loaded", INTRINSIC_AT(LOAD, type, place));
        Ints positions = {0};
        for (int wanted = -from; positions.count < type.lanes; wanted += stride) {
            bool is_here = wanted >= 0 && wanted < type.lanes;
            int earlier = part == 1 ? (wanted + from) % type.lanes : positions.count;
            PUSH(positions, is_here ? type.lanes + wanted : earlier);
        }
        gathered = part == 0 ? loaded : shuffle_pieces(imp, gathered, loaded, positions);
    }
    return gathered;
}

Lanes lanes_load_strided(Imp *imp, Prim prim, int count, Term first, int stride)
{
    ImpType type = piece_type(first->type.prim, count);
    Lanes result = {0};
    for (int lane = 0; lane < count; lane += type.lanes)
        PUSH(result, load_strided_piece(imp, type, first, lane * stride, stride));
    return lanes_convert(imp, CONVERT_BITS, prim, result);
}

/* Each round keeps the even lanes, or the odd ones. */
Lanes lanes_load_column(Imp *imp, Prim prim, int count, Term first_row, int length, int column)
{
    Lanes all = LIST(Terms, term_truth(true));
    Lanes kept = lanes_load(imp, first_row->type.prim, count * length, first_row, all);
    for (; length > 1; length /= 2, column /= 2) {
        Ints positions = {0};
        while (positions.count < count * length / 2)
            PUSH(positions, 2 * positions.count + column % 2);
        kept = lanes_shuffle(imp, kept, positions);
    }
    return lanes_convert(imp, CONVERT_BITS, prim, kept);
}

/* Each piece takes its lanes from one column after another. */
static Lanes interleave_by_picking(Imp *imp, LanesList columns)
{
    int each = columns.at[0].at[0]->type.lanes, length = columns.count;
    Lanes rows = {0};
    for (int first = 0; first < lanes_count(columns.at[0]) * length; first += each) {
        int piece = first / length / each;
        Term picked = columns.at[0].at[piece];
        for (int column = 1; column < length; column++) {
            Ints positions = {0};
            for (int place = first; place < first + each; place++)
                PUSH(positions, place % length == column ? each + place / length % each
                                : column == 1            ? place / length % each
                                                         : place - first);
            picked = shuffle_pieces(imp, picked, columns.at[column].at[piece], positions);
        }
        PUSH(rows, picked);
    }
    return rows;
}

/* An even number of columns is the even ones and the odd ones, lane by lane in turn. */
static Lanes interleave(Imp *imp, LanesList columns)
{
    if (columns.count % 2 == 1)
        return columns.count == 1 ? columns.at[0] : interleave_by_picking(imp, columns);
    LanesList halves[2] = {0};
    EACH_INDEX (i, columns)
        PUSH(halves[i % 2], columns.at[i]);
    Lanes even = interleave(imp, halves[0]), odd = interleave(imp, halves[1]);
    return interleave_by_picking(imp, LIST(LanesList, even, odd));
}

void lanes_store_rows(Imp *imp, LanesList columns, Term first_row)
{
    Lanes rows = interleave(imp, columns);
    lanes_store(imp, rows, lanes_count(rows), first_row, LIST(Terms, term_truth(true)));
}

static Lanes lanes_stored(Imp *imp, Lanes value, int count, Term first)
{
    value = lanes_convert(imp, CONVERT_BITS, first->type.prim, value);
    return lanes_spread_out(imp, value, count);
}

void lanes_store(Imp *imp, Lanes value, int count, Term first, Lanes mask)
{
    value = lanes_stored(imp, value, count, first);
    ImpType type = value.at[0]->type;
    Lanes masks = is_all(mask) ? mask : lanes_as(imp, mask, mask_type(type, count), count);
    Term bits = is_all(mask) ? NULL : lanes_bits(imp, mask, count); /* rows may pass 64 lanes */
    EACH_INDEX (i, value) {
        Term place = address_after(first, term_size((int64_t)i * type.lanes));
        imp_do(imp, is_all(mask) ? INTRINSIC_AT(STORE, type, place, value.at[i])
                                 : INTRINSIC_AT(STORE_WHERE, type, place, value.at[i], masks.at[i],
                                                bits_from(bits, i * type.lanes)));
    }
}

Term lanes_pack(Imp *imp, Lanes value, int count, Term first, Lanes mask)
{
    value = lanes_stored(imp, value, count, first);
    ImpType type = value.at[0]->type;
    Lanes bits = LIST(Terms, lanes_bits(imp, mask, count));
    Lanes of_piece = LIST(Terms, term_size((int64_t)(UINT64_MAX >> (64 - type.lanes))));
    Term stored = term_size(0);
    EACH_INDEX (i, value) {
        Lanes own = LANES_APPLY(imp, SCALAR_LSHR, bits, lanes_constant(PRIM_I64, i * type.lanes));
        own = LANES_APPLY(imp, SCALAR_AND, own, of_piece);
        imp_do(imp, INTRINSIC_AT(PACK, type, address_after(first, stored), value.at[i], own.at[0]));
        stored = imp_let(imp, "stored", term_add(stored, term_apply(SCALAR_POPC, own)));
    }
    return stored;
}
