/* The values that the evaluator computes with. */
#pragma once

#include "ir/scalar.h"

typedef VEC(int64_t) Extents;

/* A block of memory, or part of one. */
typedef struct {
    char *bytes;
    int64_t size;
} Block;

/* A number or token is its `scalar`, and a region its `block`. Anything else, vectors included,
 * is a strided view of a block, with the element type in `scalar.prim`. */
typedef struct Value {
    Scalar scalar;
    Block block;
    int64_t offset; /* like the strides, in elements */
    Extents shape, strides;
    int64_t bound_at; /* by the evaluator's clock, if it is a variable's */
} Value;

typedef VEC(Value) Values;

/* The number of elements: 0 if an extent is not positive, and INT64_MAX if it overflows. */
int64_t extents_product(Extents shape);

/* Zeroed. A size that no machine could hold is a fatal error. */
Block block_new(int64_t count, int element_bytes);

Value value_scalar(Scalar scalar);

/* A row-major view of a block, and whether a view is one. */
Value value_dense(Prim prim, Block block, int64_t offset, Extents shape);
bool value_is_dense(Value array);

/* A new row-major array of zeros; a zero if the shape is empty. */
Value value_new(Prim prim, Extents shape);

/* A row-major copy. */
Value value_copy(Value value);

/* The element or row at a position of the outermost dimension. */
Value value_row(Value array, int64_t position);

/* Likewise, but a number is the same in every lane. */
Value value_lane(Value vector, int64_t lane);

/* As value_row, but always a view, which value_assign can write through. */
Value value_place(Value array, int64_t position);
void value_assign(Value place, Value value);

/* The element at a view without dimensions, and any other view as it is. */
Value value_at(Value place);
