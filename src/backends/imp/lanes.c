/* The shapes of vectors: cutting them into pieces, moving lanes, and changing the lanes' width.
 * With registers of 32 bytes, 8 lanes of f32 are one piece, and the same lanes as f64 are two. */
#include "backends/imp/lanes.h"

#include "ir/vector.h"

int lanes_count(Lanes value)
{
    return value.count * value.at[0]->type.lanes;
}

Prim lanes_prim(Lanes value)
{
    return value.at[0]->type.is_mask ? PRIM_BOOL : value.at[0]->type.prim;
}

static Prim integer_like(Prim prim)
{
    return prim == PRIM_F32 ? PRIM_I32 : prim == PRIM_F64 ? PRIM_I64 : prim;
}

ImpType piece_type(Prim prim, int count)
{
    bool is_mask = prim == PRIM_BOOL;
    prim = is_mask ? PRIM_I32 : prim == PRIM_F16 ? PRIM_F32 : prim;
    int most = current_target.vector_bytes / prim_bytes(prim);
    return (ImpType){IMP_VECTOR, prim, .is_mask = is_mask,
                     .lanes = (short)(count < most ? count : most)};
}

ImpType mask_type(ImpType piece, int count)
{
    piece = piece_type(integer_like(piece.prim), count);
    piece.is_mask = true;
    return piece;
}

/* ---- Terms ---- */

Term term_as(ImpType type, Term piece)
{
    return INTRINSIC_AT(AS, type, piece);
}

Term term_signed(Term piece)
{
    return INTRINSIC_AT(AS_SIGNED, piece->type, piece);
}

/* ---- Rearranging ---- */

Term shuffle_pieces(Imp *imp, Term a, Term b, Ints positions)
{
    ImpType type = a->type;
    bool is_a = positions.count == type.lanes;
    Terms arguments = LIST(Terms, a, b);
    EACH_INDEX (i, positions) {
        is_a = is_a && positions.at[i] == i;
        PUSH(arguments, term_size(positions.at[i]));
    }
    type.lanes = (short)positions.count;
    return is_a ? a : imp_let(imp, "moved", term_intrinsic(INTRINSIC_SHUFFLE, type, arguments));
}

Lanes lanes_shuffle(Imp *imp, Lanes value, Ints positions)
{
    int each = value.at[0]->type.lanes,
        taken = piece_type(value.at[0]->type.prim, positions.count).lanes;
    Lanes result = {0};
    for (; positions.count > 0; positions = DROP(positions, taken)) {
        int first = positions.at[0] / each, second = first;
        Ints own = {0};
        EACH (position, TAKE(positions, taken)) {
            second = position / each == first ? second : position / each;
            PUSH(own, position % each + (position / each == first ? 0 : each));
        }
        PUSH(result, shuffle_pieces(imp, value.at[first], value.at[second], own));
    }
    return result;
}

static Ints progression(int first, int step, int count)
{
    Ints positions = {0};
    for (int i = 0; i < count; i++)
        PUSH(positions, first + i * step);
    return positions;
}

/* Halves or joins the pieces until they have this many lanes. */
static Lanes regroup(Imp *imp, Lanes value, int lanes)
{
    int each = value.at[0]->type.lanes;
    Lanes result = {0};
    for (int i = 0; each < lanes && i < value.count; i += 2)
        PUSH(result,
             shuffle_pieces(imp, value.at[i], value.at[i + 1], progression(0, 1, 2 * each)));
    for (int i = 0; each >= lanes && i < value.count * each; i += lanes)
        PUSH(result, shuffle_pieces(imp, value.at[i / each], value.at[i / each],
                                    progression(i % each, 1, lanes)));
    return each < lanes ? regroup(imp, result, lanes) : result;
}

/* The low halves of integers: every other lane of the same bits. */
static Lanes halve(Imp *imp, Lanes value)
{
    Prim from = value.at[0]->type.prim;
    Prim to = from == PRIM_I64 ? PRIM_I32 : from == PRIM_I32 ? PRIM_I16 : PRIM_I8;
    Lanes doubled = {0};
    if (value.count == 1)
        return lanes_cast(imp, value, to, false);
    EACH (piece, value)
        PUSH(doubled,
             imp_let(imp, "halves", term_as(piece_type(to, 2 * piece->type.lanes), piece)));
    return lanes_shuffle(imp, doubled, progression(0, 2, lanes_count(value)));
}

static Term cast_piece(ImpType to, Term piece, bool is_signed)
{
    int width = prim_bytes(piece->type.prim), bytes = width * piece->type.lanes;
    Term cast = is_signed ? term_as(to, INTRINSIC_AT(CONVERT_SIGNED, to, term_signed(piece)))
                          : INTRINSIC_AT(CONVERT, to, piece);
    if (!prim_is_integer(piece->type.prim) || !prim_is_integer(to.prim) ||
        prim_bytes(to.prim) < width)
        return cast;
    Term how = term_word(format("\"%cx%c\"", is_signed ? 's' : 'z', " bw d"[width]));
    piece = bytes < 16 ? INTRINSIC_AT(PADDED, piece->type, piece) : piece;
    return INTRINSIC_AT(EXTEND, to, how, piece, cast);
}

Lanes lanes_cast(Imp *imp, Lanes value, Prim to, bool is_signed)
{
    ImpType from = value.at[0]->type, whole = piece_type(to, lanes_count(value)), part = whole;
    int narrowing = prim_is_integer(from.prim) && prim_is_integer(to)
                        ? prim_bytes(from.prim) / prim_bytes(to)
                        : 0;
    if (from.prim == to)
        return value;
    if (narrowing > 2 || (narrowing == 2 && value.count > 1))
        return lanes_cast(imp, halve(imp, value), to, is_signed);
    part.lanes = from.lanes < whole.lanes ? from.lanes : whole.lanes;
    Lanes result = {0};
    EACH (piece, regroup(imp, value, part.lanes))
        PUSH(result, imp_let(imp, "cast", cast_piece(part, piece, is_signed)));
    return regroup(imp, result, whole.lanes);
}

Lanes lanes_from_halves(Imp *imp, Lanes bits)
{
    ImpType type = piece_type(PRIM_F32, lanes_count(bits));
    Lanes result = {0};
    EACH (piece, regroup(imp, bits, type.lanes)) {
        Term padded = type.lanes < 8 ? INTRINSIC_AT(PADDED, piece->type, piece) : piece;
        PUSH(result, imp_let(imp, "singles", INTRINSIC_AT(FROM_HALVES, type, padded, piece)));
    }
    return result;
}

static Term with_type(Term piece, ImpType type)
{
    struct Term *same = duplicate(piece, sizeof *piece);
    same->type = type;
    return same;
}

Lanes lanes_as(Imp *imp, Lanes value, ImpType piece, int count)
{
    Lanes result = {0};
    if (lanes_count(value) > 0) {
        EACH (part, lanes_cast(imp, value, piece.prim, true))
            PUSH(result, part->type.is_mask == piece.is_mask ? part : with_type(part, piece));
        return result;
    }
    Term number =
        piece.is_mask ? term_select(value.at[0], term_size(-1), term_size(0)) : value.at[0];
    Term spread = imp_let(imp, "all", INTRINSIC_AT(SPLAT, piece, number));
    while (result.count * piece.lanes < count)
        PUSH(result, spread);
    return result;
}

Lanes lanes_spread_out(Imp *imp, Lanes value, int count)
{
    return lanes_count(value) ? value
                              : lanes_as(imp, value, piece_type(lanes_prim(value), count), count);
}

Lanes lanes_listed(Imp *imp, Prim prim, Terms numbers)
{
    ImpType type = piece_type(prim, numbers.count);
    Lanes result = {0};
    for (; numbers.count > 0; numbers = DROP(numbers, type.lanes))
        PUSH(result, imp_let(imp, "each",
                             term_intrinsic(INTRINSIC_VECTOR, type, TAKE(numbers, type.lanes))));
    return result;
}

Lanes lanes_iota(Imp *imp, Prim prim, int count)
{
    Terms numbers = {0};
    EACH (number, progression(0, 1, count))
        PUSH(numbers, term_size(number));
    return lanes_listed(imp, prim, numbers);
}

Term lanes_at(Lanes value, int position)
{
    ImpType type = value.at[0]->type;
    if (type.lanes == 0)
        return value.at[0];
    Term lane = INTRINSIC_AT(LANE, type, term_signed(value.at[position / type.lanes]),
                             term_size(position % type.lanes));
    return term_convert(CONVERT_SIGNED, lanes_prim(value), lane);
}

Term lanes_any(Imp *imp, Lanes mask)
{
    Term either = mask.at[0];
    if (lanes_count(mask) == 0)
        return either;
    EACH (piece, DROP(mask, 1))
        either = imp_let(imp, "either", term_infix(either->type, either, "|", piece));
    return INTRINSIC_AT(ANY, either->type, either);
}
