/* What the files that go back through loops share. The way back needs each iteration's state. An
 * array that is changed in place is not saved whole if there is a cheaper way to get at it:
 *
 *   - plain updates are undone one by one (loops.c);
 *   - if little of it is read, just that is kept, and the array is not needed (reads.c);
 *   - if little of it is written, those elements are kept, and put back (writes.c). */
#pragma once

#include "passes/ad/reverse.h"

/* ---- loops.c ---- */

/* Copies of the loop, with no body yet. The second leaves the accumulators from outside alone. */
Loop loop_renamed(Copier *copier, const Loop *loop);
Loop loop_for_dry_run(Copier *copier, const Loop *loop);

/* Gives the new parameter. */
Operand loop_add_param(Loop *loop, Operand initial);

/* Emits the loop so that it consumes no array, and gives its last results. */
Operands emit_loop_without_consuming(Builder *builder, Loop loop, int count);

/* What is known of a `for` loop that a restatement has made, under its limit. */
typedef struct {
    Operand padded; /* the limit that it had at first */
    bool untaped;   /* it reads too much for reads.c */
} TrimmedLimit;

/* Null of any other loop. */
const TrimmedLimit *loop_limit(const Sweep *s, const Loop *loop);

/* Emits the loop with a new limit, which is no larger. */
Operands emit_limited_loop(Sweep *s, const Loop *loop, Operand limit, bool untaped);

Operand emit_tape_length(const Sweep *s, const Loop *loop);

/* Whether only plain updates lead from the parameter to its next value. */
bool loop_is_undoable(const Stm *stm, int position);

/* ---- array_uses.c ---- */

/* A statement in a loop that reads or writes a part of an array. */
typedef struct {
    const Stm *stm;
    Slice slice;
    Vars counters; /* of the loops and nests around it, from that loop inwards */
    Type entry;    /* of what is recorded each time: the value read, or the indices written */
    Ints varying;  /* the dimensions of its tape whose extents must be measured */
    Operand tape;  /* has a dimension for each counter, and then the entry's */
} ElementUse;

typedef VEC(ElementUse *) ElementUses;

/* What a loop does with an array that it changes in place. */
typedef struct {
    VarSet versions;
    ElementUses reads, writes;
    bool read_otherwise, written_otherwise;
} ArrayUses;

/* A copy of a loop's statement, in no body, in the form that loop_array_uses takes. */
const Stm *loop_normalised(Builder *builder, const Stm *stm);

/* The positions of the parameters that are arrays, and are changed in place. */
Ints loop_changed_arrays(const Loop *loop);

ArrayUses loop_array_uses(const Loop *loop, int position);

/* Of an access's tape. That of a `while` loop is unit. */
Operands access_extents(const ElementUse *access);

/* Whether one iteration's entries take less room than the array. */
typedef enum { TAPE_SMALLER, TAPE_UNKNOWN, TAPE_LARGER } TapeSize;
TapeSize accesses_tape_size(ElementUses accesses, const Var *array);

/* ---- tapes.c ---- */

/* The type of each access's tape. Where an extent varies, a run of the loop finds the largest. */
typedef VEC(Type) Types;
Types emit_tape_types(Sweep *s, const Stm *stm, ElementUses accesses);

/* Emits an access's entry, once the copier has passed its statement. */
typedef Operand EntryEmitter(Copier *copier, const ElementUse *access);

/* Runs the loop to fill the tapes. What it does not reach is zero if `cleared`. */
Operands emit_tapes(Sweep *s, const Loop *loop, ElementUses accesses, Types types,
                    EntryEmitter *entry, bool cleared);

/* The entry that the access's tape has for the point that the copier is at. */
Operand emit_taped_entry(Copier *copier, const ElementUse *access);

/* ---- writes.c ---- */

/* For each parameter, tapes of where each iteration writes to it; none if they do not pay. */
Journals emit_journals(Sweep *s, const Stm *stm);

/* The elements that an iteration is about to write; and the array with those put back. */
Operand emit_overwritten(Builder *builder, Operand array, Operand journal, Operand iteration);
Operand emit_put_back(Builder *builder, Operand array, Operand journal, Operand iteration,
                      Operand elements);
