/* Emitting statements whose arrays have places: the arithmetic of LMADs. */
#pragma once

#include "ir/build.h"
#include "ir/tables/memory.h"

/* A new region, and the dense place at its start for an array of this type. */
Lmad emit_alloc(Builder *builder, Space space, Type type);

/* A dense copy in a new region. */
Operand emit_placed_copy(Builder *builder, Space space, Operand array);

/* The strides, even if the place is dense. */
Operands emit_strides(Builder *builder, Lmad lmad, Operands shape);

/* The place of a slice that leaves at least one dimension, and of a permutation. */
Lmad emit_lmad_slice(Builder *builder, Lmad lmad, Operands shape, Slice slice);
Lmad emit_lmad_permute(Builder *builder, Lmad lmad, Operands shape, Ints order);

/* The operands from which the host can work out what a thread gets for the expression; none if it
 * cannot. The functions of two maths libraries need not agree. */
Operands exp_host_operands(const Exp *exp);

/* Has a constant bound so low that every thread may be given that much. */
bool size_is_short(Operand size);

/* Has a constant shape, and is small enough for registers or the stack. */
bool type_is_small(Type type);
