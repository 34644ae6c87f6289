/* Vectors: the `in-kernel` Ops that make them, test them, and move them to and from arrays.
 *
 * Arithmetic on vectors is the ordinary `apply` and `convert`, where a number stands for itself in
 * every lane. A vector of bool is a mask. The lanes that a mask leaves out hold anything at all,
 * which does no harm, since every scalar operation is total. */
#pragma once

#include "ir/build.h"
#include "ir/target.h"

enum { MOST_LANES = 64 };

/* Up to this distance between its lanes, a load takes whole vectors and picks from them. */
enum { LONGEST_PICKED_STRIDE = 4 };

/* Rows up to this length go between their array and a vector for each column by shuffles. */
enum { LONGEST_ROW = 16 };

Type type_vector(Prim prim, int lanes);
bool operand_is_vector(Operand operand);

/* Lane i is start + i * step. Only an integer has a step; for any other number that is unit. */
typedef struct {
    int lanes;
    Operand start, step;
} Spread;

/* The mask of the first `count` lanes. */
typedef struct {
    int lanes;
    Operand count;
} Prefix;

/* In lane i, the element whose indices are starts + i * steps. Only the lanes of the mask, which
 * may be a plain bool, are touched, and no bounds are checked. */
typedef struct {
    int lanes;
    Operand array;
    Operands starts, steps;
    Operand mask;
} Access;

/* In each lane, the element at that lane's indices. There is no mask: all must be within bounds.
 * An index may be an i32, which is read without a sign. */
typedef struct {
    int lanes;
    Operand array;
    Operands indices;
} Gather;

typedef enum {
    STORE_PLAIN,
    STORE_PACKED,   /* the steps are taken only by the lanes of the mask */
    STORE_COMBINED, /* into an accumulator: writes op(old, value), atomically */
} StoreKind;

/* Consumes the array or accumulator, and gives its successor. The value may be a number. */
typedef struct {
    Access access;
    Operand value;
    StoreKind kind;
    ScalarOp op;
} Store;

/* `any` tells whether a mask, a Unary, has a lane, and `tally` how many. `load` takes an Access. */
/* Whether a nearby choice may give the integer this value, in some lane if it has been in a vector.
 * It is only a hint. */
bool operand_may_pick(Operand integer, int64_t value);

extern const OpInfo op_spread, op_prefix, op_any, op_tally, op_load, op_gather, op_store;

/* Gives both the sine and the cosine of a vector, a Unary. */
extern const OpInfo op_sincos;

/* The Access of a load or a store, and otherwise null. */
const Access *exp_access(const Exp *exp);

/* A vector with the number in every lane; a vector is given back as it is. */
Operand emit_splat(Builder *builder, Operand value, int lanes);
Operand emit_spread(Builder *builder, Operand start, Operand step, int lanes);
Operand emit_any(Builder *builder, Operand mask);
Operand emit_tally(Builder *builder, Operand mask);
Operand emit_lane(Builder *builder, Operand vector, int position);

/* The elements at the given indices, and `lanes` neighbours from `start` in the last dimension. */
Access access_run(Operand array, Operands indices, Operand start, int lanes);
