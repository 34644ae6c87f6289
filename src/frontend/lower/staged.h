/* The values of the staged evaluation. Their structure, and every function, is known while
 * compiling; only their leaves, which are IR operands, wait for run time.
 *
 * An array has the structure of its element, with one more dimension on each leaf. A value without
 * fields is a leaf of unit, so that an array of them keeps its shape. */
#pragma once

#include "frontend/types/ty.h"
#include "ir/build.h"
#include "support/map.h"

typedef struct Staged Staged;
typedef struct Instance Instance;
typedef VEC(const Staged *) Stageds;

/* What symbols and type parameters stand for, by id. Each activation of a function and each nested
 * body of the IR has a frame of its own, so whatever a frame can see is in scope in the IR. */
typedef struct Frame {
    const struct Frame *parent;
    IdMap meanings;
} Frame;

Frame *frame_new(const Frame *parent);
const void *frame_find(const Frame *frame, int id);
void frame_bind(Frame *frame, const Symbol *symbol, const Staged *value);

/* A type or a size, with the frame that gives meaning to the names in it. */
typedef struct {
    Ty *ty;
    const Frame *frame;
} Typed;

typedef struct {
    AstTerm *term;
    const Frame *frame;
} Size;

typedef enum {
    CLOSURE_DEFINED, /* `definition`, in `frame`; inside its own IR function, that `instance` */
    CLOSURE_BUILTIN, /* an operator or an intrinsic: `builtin` */
    CLOSURE_SECTION, /* `\x -> function x right` */
    CLOSURE_HOLE,    /* fails at `location` */
} ClosureKind;

typedef struct {
    ClosureKind kind;
    Typed type;        /* where it was named or written, before any of the arguments */
    Stageds arguments; /* so far; nothing happens until all have come */
    const Definition *definition;
    const Frame *frame;
    const Instance *instance;
    const struct Builtin *builtin;
    const Staged *function, *right;
    Location location;
    Operands certificates; /* of assertions that guard its result */
    unsigned attributes;   /* that hold in it wherever it is applied */
} Closure;

typedef enum {
    STAGED_LEAF,
    STAGED_RECORD,      /* the fields, in the order of their type */
    STAGED_SUM,         /* the tag, then a record for each constructor; all but one are blank */
    STAGED_ACCUMULATOR, /* an array whose leaves are open, and `combine` if it has an operator */
    STAGED_FUNCTION,
} StagedKind;

struct Staged {
    StagedKind kind;
    Stageds parts;
    union {
        Operand operand;
        const Staged *combine;
        const Closure *closure;
    };
};

const Staged *staged_leaf(Operand operand);
const Staged *staged_group(StagedKind kind, Stageds parts);
const Staged *staged_function(Closure closure);

/* Depth first. A function has none. */
Operands staged_leaves(const Staged *value);
Operand staged_first_leaf(const Staged *value);

/* The structure of `model` over other leaves. */
const Staged *staged_like(const Staged *model, Operands leaves);

bool staged_contains(const Staged *value, StagedKind kind);

/* For each leaf, whether it is an array under one of the asterisks. */
Bools staged_ownership(const Staged *value, const Ownership *ownership);

/* ---- Arrays ---- */

Operand staged_length(const Staged *array);

/* Checks no bounds. */
const Staged *staged_index(Builder *builder, const Staged *array, Operands indices);

/* Coerces each value to the shape of its model, less that many outer dimensions. */
Operands emit_shaped_like(Builder *builder, Operands values, Operands models, int peeled);

/* ---- Binders ---- */

/* Variables that receive some leaves: a loop's state, a function's parameters or its results. */
typedef struct {
    Vars sizes; /* the dimensions of the leaves that nothing outside fixes */
    Vars leaves;
} Receiver;

/* A new member of `sizes`. */
Operand receiver_add_size(Receiver *receiver);
Operand receiver_add_leaf(Receiver *receiver, Type type);
Vars receiver_vars(Receiver receiver);

/* What the shapes of these values give for each of `sizes`; unit for one that no shape mentions. */
Operands receiver_sizes(Receiver receiver, Operands values);

/* A value for each of receiver_vars. */
Operands receiver_fit(Builder *builder, Receiver receiver, Operands values);
