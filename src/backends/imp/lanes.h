/* Vectors in imp. A vector of the IR becomes a list of pieces, each at most a register wide, since
 * C compilers make poor code of longer ones. The pieces are all of one type, and are computed with
 * runtime/vector.h. A mask's lanes are as wide as whatever made it, and change width when it meets
 * other data.
 *
 * A list of one number stands for that number in every lane, so the same calls lower scalar code.
 */
#pragma once

#include "backends/imp/imp.h"

typedef Terms Lanes;
typedef VEC(Lanes) LanesList;

/* ---- lanes.c ---- */

/* 0 for a number. */
int lanes_count(Lanes value);

/* Of a mask, bool. */
Prim lanes_prim(Lanes value);

/* The type of a piece of `count` numbers; and of a mask that goes with pieces of some type. */
ImpType piece_type(Prim prim, int count);
ImpType mask_type(ImpType piece, int count);

/* The value as `count` lanes in pieces of this type: a number is spread, and a mask resized. */
Lanes lanes_as(Imp *imp, Lanes value, ImpType piece, int count);

/* Likewise in pieces of whatever type it has, or would have. */
Lanes lanes_spread_out(Imp *imp, Lanes value, int count);

/* Between types of lanes as C converts them, with signs or without. */
Lanes lanes_cast(Imp *imp, Lanes value, Prim to, bool is_signed);

/* The f16s with these bits. Like single ones, they are held as f32. */
Lanes lanes_from_halves(Imp *imp, Lanes bits);

/* The f16s nearest to some f32s: as bits, and for one piece as they are held. */
Lanes lanes_to_halves(Imp *imp, Lanes value);
Term piece_to_half(Imp *imp, Term piece);

/* A lane for each number, none of which is a bool. They go from register to register, whereas a
 * load of what was just stored in parts would wait for those stores. */
Lanes lanes_listed(Imp *imp, Prim prim, Terms numbers);

/* 0, 1, 2 and so on. */
Lanes lanes_iota(Imp *imp, Prim prim, int count);

/* Some positions, a step apart. */
Ints progression(int first, int step, int count);

/* The lanes at these positions. No piece of the result may draw on more than two. */
Lanes lanes_shuffle(Imp *imp, Lanes value, Ints positions);

/* Likewise from two pieces, whose lanes are numbered in turn. */
Term shuffle_pieces(Imp *imp, Term a, Term b, Ints positions);

Term lanes_at(Lanes value, int position);
Term lanes_any(Imp *imp, Lanes mask);

/* Of a mask of `count` lanes, as an i64: a bit for each, and the number that are set. */
Term lanes_bits(Imp *imp, Lanes mask, int count);
Term lanes_tally(Imp *imp, Lanes mask, int count);

/* The address of a later element than `first`, which is a TERM_ELEMENT. */
Term address_after(Term first, Term skipped);

/* The same bits as a vector of another type; and as one of signed integers. */
Term term_as(ImpType type, Term piece);
Term term_signed(Term piece);

/* ---- lanes_arithmetic.c ---- */

Lanes lanes_apply(Imp *imp, ScalarOp op, LanesList arguments);

#define LANES_APPLY(imp, op, ...) lanes_apply(imp, op, LIST(LanesList, __VA_ARGS__))

/* A constant in every lane. An integer wraps. */
Lanes lanes_constant(Prim prim, double value);

/* The products of the low halves of i64s, which is one instruction where a whole product is seven.
 */
Lanes lanes_multiply_halves(Imp *imp, Lanes a, Lanes b, bool is_signed);

/* ---- lanes_convert.c ---- */

Lanes lanes_convert(Imp *imp, Conversion how, Prim to, Lanes value);

/* ---- lanes_memory.c ---- */

/* Neighbouring elements from `first`, which is a TERM_ELEMENT. */
Lanes lanes_load(Imp *imp, Prim prim, int count, Term first, Lanes mask);

/* Likewise, but the mask may be ignored while `is_inside` says that all lanes lie in the array. */
Lanes lanes_load_inside(Imp *imp, Prim prim, int count, Term first, Lanes mask, Term is_inside);

/* Every `stride`th element, picked from whole vectors. None reaches past the last of them. */
Lanes lanes_load_strided(Imp *imp, Prim prim, int count, Term first, int stride);

/* One column of `count` dense rows, whose length is a power of two. The C compiler shares the work
 * with that for the other columns. */
Lanes lanes_load_column(Imp *imp, Prim prim, int count, Term first_row, int length, int column);

/* The inverse: stores columns, of any number, as dense rows. */
void lanes_store_rows(Imp *imp, LanesList columns, Term first_row);
void lanes_store(Imp *imp, Lanes value, int count, Term first, Lanes mask);

/* Stores the lanes of the mask side by side, and gives their number. It may overwrite all the
 * `count` elements from `first`. */
Term lanes_pack(Imp *imp, Lanes value, int count, Term first, Lanes mask);
