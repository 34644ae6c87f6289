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
    ImpType type = value.at[0]->type;
    return type.is_mask ? PRIM_BOOL : type.is_half ? PRIM_F16 : type.prim;
}

static Prim integer_like(Prim prim)
{
    return prim == PRIM_F32 ? PRIM_I32 : prim == PRIM_F64 ? PRIM_I64 : prim;
}

ImpType piece_type(Prim prim, int count)
{
    bool is_mask = prim == PRIM_BOOL, is_half = prim == PRIM_F16;
    prim = is_mask ? PRIM_I32 : is_half ? PRIM_F32 : prim;
    int most = current_target.vector_bytes / prim_bytes(prim);
    return (ImpType){IMP_VECTOR, prim, .is_mask = is_mask, .is_half = is_half,
                     .lanes = (short)(count < most ? count : most)};
}

ImpType mask_type(ImpType piece, int count)
{
    piece = piece_type(integer_like(piece.prim), count);
    piece.is_mask = true;
    return piece;
}

/* ---- Terms ---- */

static int piece_bytes(Term piece)
{
    return prim_bytes(piece->type.prim) * piece->type.lanes;
}

Term term_as(ImpType type, Term piece)
{
    return INTRINSIC_AT(AS, type, piece);
}

Term term_signed(Term piece)
{
    return INTRINSIC_AT(AS_SIGNED, piece->type, piece);
}

Term address_after(Term first, Term skipped)
{
    const Term *x = first->arguments.at;
    return term_reference(term_element(first->type.prim, x[0], term_add(x[1], skipped)));
}

/* The element from which a piece was loaded, if nothing can have been stored since; or null. Its
 * parts are quicker to load again, and to widen on the way, than to take from a register. */
static Term element_loaded(const Imp *imp, Term piece)
{
    enum { FURTHEST = 64 };
    ImpStms stms = *imp->into;
    int last = piece->kind == TERM_VARIABLE ? stms.count - 1 : -1;
    for (int i = last; i >= 0 && i > last - FURTHEST && stms.at[i]->kind == STM_DECLARE; i--) {
        Term value = stms.at[i]->value;
        Term address = term_is_intrinsic(value, INTRINSIC_LOAD) ? LAST(value->arguments) : value;
        if (stms.at[i]->target->id == piece->id && address->kind == TERM_REFERENCE)
            return address->arguments.at[0]->kind == TERM_ELEMENT ? address->arguments.at[0] : NULL;
    }
    return NULL;
}

/* ---- Rearranging ---- */

Ints progression(int first, int step, int count)
{
    Ints positions = {0};
    for (int i = 0; i < count; i++)
        PUSH(positions, first + i * step);
    return positions;
}

static Term term_shuffle(Term a, Term b, Ints positions)
{
    ImpType type = a->type;
    bool is_a = positions.count == type.lanes;
    Terms arguments = LIST(Terms, a, b);
    EACH_INDEX (i, positions) {
        is_a = is_a && positions.at[i] == i;
        PUSH(arguments, term_size(positions.at[i]));
    }
    type.lanes = (short)positions.count;
    return is_a ? a : term_intrinsic(INTRINSIC_SHUFFLE, type, arguments);
}

/* To cross the middle of 32 bytes is slow, but for taking the upper half as it is. */
static Term shuffle_halves(Imp *imp, Term piece, Ints positions)
{
    int half = piece->type.lanes / 2, uppers = 0;
    EACH (position, positions)
        uppers += position >= half;
    Term lower = term_shuffle(piece, piece, progression(0, 1, half));
    Term upper = term_shuffle(piece, piece, progression(half, 1, half));
    lower = uppers < positions.count ? imp_let(imp, "lower", lower) : NULL;
    upper =
        uppers > 0 ? imp_let(imp, "upper", INTRINSIC_AT(UPPER, upper->type, piece, upper)) : lower;
    Ints within = {0};
    EACH (position, positions)
        PUSH(within, lower ? position : position - half);
    return shuffle_pieces(imp, lower ?: upper, upper, within);
}

/* x86 can pick lanes of 4 bytes from two registers at once, but only as floats. */
Term shuffle_pieces(Imp *imp, Term a, Term b, Ints positions)
{
    if (a == b && piece_bytes(a) == 32 && positions.count < a->type.lanes)
        return shuffle_halves(imp, a, positions);
    if (a == b || a->type.prim != PRIM_I32 || positions.at[1] == positions.at[0] + 1)
        return imp_name(imp, "moved", term_shuffle(a, b, positions));
    ImpType floats = piece_type(PRIM_F32, a->type.lanes), type = a->type;
    type.lanes = (short)positions.count;
    Term moved = term_shuffle(term_as(floats, a), term_as(floats, b), positions);
    return imp_let(imp, "moved", term_as(type, moved));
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

static Term part_of(Imp *imp, Term piece, int first, int lanes)
{
    Term element = lanes < piece->type.lanes ? element_loaded(imp, piece) : NULL;
    ImpType type = piece->type;
    type.lanes = (short)lanes;
    if (!element)
        return shuffle_pieces(imp, piece, piece, progression(first, 1, lanes));
    return imp_let(imp, "loaded",
                   INTRINSIC_AT(LOAD, type, address_after(element, term_size(first))));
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
        PUSH(result, part_of(imp, value.at[i / each], i % each, lanes));
    return each < lanes ? regroup(imp, result, lanes) : result;
}

/* ---- Changing the width of lanes ---- */

/* An instruction takes no register of fewer than 16 bytes. */
static Term padded(Term piece)
{
    return piece_bytes(piece) < 16 ? INTRINSIC_AT(PADDED, piece->type, piece) : piece;
}

static Term cast_piece(const Imp *imp, ImpType to, Term piece, bool is_signed)
{
    Prim from = piece->type.prim;
    Term cast = is_signed ? term_as(to, INTRINSIC_AT(CONVERT_SIGNED, to, term_signed(piece)))
                          : INTRINSIC_AT(CONVERT, to, piece);
    Term bias = term_size((int64_t)is_signed << 31);
    if (to.prim == PRIM_F64 && from == PRIM_I64)
        return INTRINSIC_AT(FROM_LONGS, to, bias, piece, cast);
    if (to.prim == PRIM_F32 && from == PRIM_I64)
        return INTRINSIC_AT(LONGS_TO_SINGLES, to, term_size(piece_bytes(piece)), bias, piece, cast);
    if (to.prim == PRIM_F64 && (from == PRIM_F32 || (from == PRIM_I32 && is_signed)))
        return INTRINSIC_AT(TO_DOUBLES, to, term_word(from == PRIM_F32 ? "\"ps\"" : "\"dq\""),
                            padded(piece), cast);
    if (!prim_is_integer(from) || !prim_is_integer(to.prim) || to.prim < from)
        return cast;
    Term how = term_word(format("\"%cx%c\"", is_signed ? 's' : 'z', " bw d"[prim_bytes(from)]));
    Term element = element_loaded(imp, piece);
    if (!element)
        return INTRINSIC_AT(EXTEND, to, how, padded(piece), cast);
    return INTRINSIC_AT(LOAD_EXTENDED, to, how, term_word(vector_type_name(piece->type)),
                        term_reference(element), cast);
}

/* The low halves of integers: every other lane of the same bits. */
static Lanes halve(Imp *imp, Lanes value)
{
    ImpType type = value.at[0]->type;
    bool has_instruction = type.is_mask || type.prim == PRIM_I64;
    type.prim = type.prim == PRIM_I64 ? PRIM_I32 : type.prim == PRIM_I32 ? PRIM_I16 : PRIM_I8;
    if (value.count == 1 && !(has_instruction && piece_bytes(value.at[0]) == 32))
        return LIST(Terms, imp_let(imp, "cast", cast_piece(imp, type, value.at[0], false)));
    value = value.count == 1 ? regroup(imp, value, type.lanes / 2) : value;
    type.lanes = (short)(2 * value.at[0]->type.lanes);
    Lanes result = {0};
    for (int i = 0; i < value.count; i += 2) {
        Term a = term_as(type, value.at[i]), b = term_as(type, value.at[i + 1]);
        Term plainly = term_shuffle(a, b, progression(0, 2, type.lanes));
        PUSH(result,
             imp_let(imp, "halves",
                     has_instruction ? INTRINSIC_AT(NARROW, type, a, b, plainly) : plainly));
    }
    return result;
}

Lanes lanes_cast(Imp *imp, Lanes value, Prim to, bool is_signed)
{
    ImpType from = value.at[0]->type, whole = piece_type(to, lanes_count(value)), part = whole;
    if (from.prim == to)
        return value;
    if (prim_is_integer(from.prim) && prim_is_integer(to) && to < from.prim)
        return lanes_cast(imp, halve(imp, value), to, is_signed);
    part.lanes = from.lanes < whole.lanes ? from.lanes : whole.lanes;
    Lanes result = {0};
    EACH (piece, regroup(imp, value, part.lanes))
        PUSH(result, imp_let(imp, "cast", cast_piece(imp, part, piece, is_signed)));
    return regroup(imp, result, whole.lanes);
}

Lanes lanes_from_halves(Imp *imp, Lanes bits)
{
    ImpType type = piece_type(PRIM_F16, lanes_count(bits));
    Lanes result = {0};
    EACH (piece, regroup(imp, bits, type.lanes))
        PUSH(result,
             imp_let(imp, "singles", INTRINSIC_AT(FROM_HALVES, type, padded(piece), piece)));
    return result;
}

Lanes lanes_to_halves(Imp *imp, Lanes value)
{
    ImpType type = piece_type(PRIM_I16, value.at[0]->type.lanes);
    Lanes bits = {0};
    EACH (piece, value)
        PUSH(bits, imp_let(imp, "halves",
                           INTRINSIC_AT(TO_HALVES, type, term_size(piece_bytes(piece)), piece)));
    return regroup(imp, bits, piece_type(PRIM_I16, lanes_count(value)).lanes);
}

Term piece_to_half(Imp *imp, Term piece)
{
    return lanes_from_halves(imp, lanes_to_halves(imp, LIST(Terms, piece))).at[0];
}

/* ---- Making and reading ---- */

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
            PUSH(result, part->type.is_mask == piece.is_mask && part->type.is_half == piece.is_half
                             ? part
                             : with_type(part, piece));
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

Term lanes_bits(Imp *imp, Lanes mask, int count)
{
    if (lanes_count(mask) == 0)
        return term_select(mask.at[0], term_size((int64_t)(UINT64_MAX >> (64 - count))),
                           term_size(0));
    if (mask.at[0]->type.prim == PRIM_I16)
        mask = lanes_as(imp, mask, mask_type(piece_type(PRIM_I8, count), count), count);
    Term bits = INTRINSIC_AT(MASK_BITS, mask.at[0]->type, mask.at[0]);
    for (int i = 1; i < mask.count; i++) {
        Term own = INTRINSIC_AT(MASK_BITS, mask.at[i]->type, mask.at[i]);
        Term position = term_size((int64_t)i * mask.at[i]->type.lanes);
        bits = term_apply(SCALAR_OR,
                          LIST(Terms, bits, term_apply(SCALAR_SHL, LIST(Terms, own, position))));
    }
    return imp_let(imp, "bits", bits);
}

Term lanes_tally(Imp *imp, Lanes mask, int count)
{
    return imp_let(imp, "tally",
                   term_apply(SCALAR_POPC, LIST(Terms, lanes_bits(imp, mask, count))));
}
