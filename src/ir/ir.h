/* The IR: one set of structs, in A-normal form, for every stage of the compiler.
 *
 * A variable is bound once and carries its own type, so no traversal needs a symbol table. Shapes
 * are i64 operands inside types, and are equal only if they are the same operands; `coerce`
 * equates sizes that are known to agree. Arrays of tuples are tuples of arrays. Finished IR is
 * immutable: a pass builds a new program (build.h, copy.h). What varies between stages, the Ops
 * and the annotations, is described by a lore (lore.h). */
#pragma once

#include "ir/scalar.h"
#include "support/diagnostic.h"
#include "support/vec.h"

typedef struct Var Var;
typedef struct Stm Stm;
typedef struct Body Body;
typedef struct Note Note;
typedef struct Lore Lore;
typedef struct OpInfo OpInfo;

typedef VEC(Var *) Vars;
typedef VEC(const Stm *) Stms;

/* ---- Operands ---- */

/* A variable or else a constant. The zeroed operand is the unit constant. */
typedef struct {
    Var *var;
    Scalar constant;
} Operand;

typedef VEC(Operand) Operands;

Operand operand_of(Var *var);
Operand operand_constant(Scalar constant);
Operand operand_integer(Prim prim, int64_t value);
Operand operand_size(int64_t value);
Operand operand_bool(bool value);
Operands operands_of(Vars vars);

bool operand_equal(Operand a, Operand b);
bool operands_equal(Operands a, Operands b);

/* Whether the operand is this integer or bool constant. */
bool operand_is(Operand operand, int64_t value);

/* ---- Types ---- */

typedef enum {
    KIND_TOKEN,       /* a certificate or unit; erased */
    KIND_NUMBER,      /* unboxed */
    KIND_VECTOR,      /* `lanes` numbers, unboxed; of bool, a mask */
    KIND_TILE,        /* `lanes` numbers in each thread of a block, unboxed (tile.h) */
    KIND_ARRAY,       /* a view of a region; of unit, a shape alone */
    KIND_ACCUMULATOR, /* a write-only, linearly used view of an array */
    KIND_REGION,      /* a block of memory in `space` */
} Kind;

typedef enum { SPACE_HOST, SPACE_GLOBAL, SPACE_SHARED, SPACE_PRIVATE } Space;

extern const char *const SPACE_NAMES[];

typedef struct {
    Kind kind;
    Prim prim;
    Space space;
    short lanes;
    /* On a function's parameter: the function may consume it. On a result of a function or call:
     * it aliases nothing that the caller can still reach. False everywhere else. */
    bool unique;
    Operands shape;
} Type;

/* A number, or a token if `prim` is unit. */
Type type_scalar(Prim prim);
Type type_region(Space space);

/* An array of `row` with these dimensions outermost; `row` itself if there are none. */
Type type_array(Type row, Operands outer);

/* What remains of an array or accumulator after fixing its `count` outer dimensions. */
Type type_peel(Type type, int count);

/* Ignores uniqueness. */
bool type_equal(Type a, Type b);

/* Never unique. */
Type operand_type(Operand operand);
Prim operand_prim(Operand operand);
Operands operand_shape(Operand operand);
bool operand_is_array(Operand operand);

/* What some numbers take together. */
int operands_bytes(Operands numbers);

/* ---- Variables ---- */

struct Var {
    int id;           /* dense, and never reused */
    const char *name; /* a hint for people, made of letters, digits and `_`; null if it has none */
    Type type;
    /* A counter, the index of a loop or a parallel nest, runs from 0 up to but not including
     * `limit`. For any other variable this is the unit constant. */
    Operand limit;
    const Stm *definition; /* null unless a statement's pattern binds it */
    const Note *notes;
};

Var *var_new(const char *name, Type type);
Var *var_counter(const char *name, Operand limit);

/* New variables with the types and names of these values. */
Vars vars_like(Operands values);

bool var_is_counter(const Var *var);

/* Its position, or -1. */
int vars_find(Vars vars, const Var *var);

/* Names a variable that is still being built and has no name. Constants are left alone. */
void operand_suggest_name(Operand operand, const char *name);

/* ---- Expressions ---- */

typedef struct {
    Vars params;
    const Body *body;
} Lambda;

/* Selects from one dimension: the position `start`, or `count` positions `stride` apart. */
typedef struct {
    bool ranged;
    Operand start, count, stride;
} Subscript;

/* One subscript for every dimension of the array. */
typedef VEC(Subscript) Slice;

Subscript subscript_at(Operand position);
Subscript subscript_range(Operand start, Operand count, Operand stride);

/* Fixes the outer dimensions of an array of this shape at `indices`, and takes the rest whole. */
Slice slice_at(Operands shape, Operands indices);

/* The counts of the ranged subscripts. */
Operands slice_shape(Slice slice);

/* Text, then an i64 or a float to be printed unless `value` is unit. */
typedef struct {
    const char *text;
    Operand value;
} MessagePart;

typedef VEC(MessagePart) Message;

/* Runs if the selector equals `value`. The last arm takes every other case, and its value is unit.
 */
typedef struct {
    Scalar value;
    const Body *body;
} Arm;

typedef VEC(Arm) Arms;

/* The payloads of expressions. A "signature" is a list of variables that stand for results; the
 * type of each may mention earlier ones, which is how unknown sizes are returned. */

typedef struct {
    Operand value;
} Unary;

/* On vectors it works lane by lane, and a number among them stands for itself in every lane. */
typedef struct {
    ScalarOp op;
    Operands arguments;
} Apply;

typedef struct {
    Conversion how;
    Prim to;
    Operand value;
} Convert;

typedef struct {
    Operand vector;
    int position;
} Lane;

/* Gives a certificate, or stops the program. The message includes the source position. */
typedef struct {
    Operand condition;
    Message message;
} Assert;

/* Gives a number or array as `opaque` does, and prints it after the label. `element` is its element
 * type as the source spells it, since the IR's integers have no sign. passes/ad/traces.c has the
 * reasons for the other fields. */
typedef struct {
    Operand value;
    const char *label, *element;
    const char *role; /* which derivative of the source's value it is; "" for that itself */
    bool is_quiet;    /* it prints nothing */
    Operands after;   /* are computed first */
} Traced;

/* What is printed in front of the value. */
const char *traced_heading(const Traced *traced);

/* An element or a view; of an accumulator, only a view. It checks no bounds. */
typedef struct {
    Operand array;
    Slice slice;
} Index;

/* Consumes the array. The value may not alias it. */
typedef struct {
    Operand array;
    Slice slice;
    Operand value;
} Update;

/* At least one row, all of one type. */
typedef struct {
    Operands rows;
} Literal;

/* A one-dimensional array of at least one constant. */
typedef struct {
    Scalars elements;
} Constants;

typedef struct {
    Operand count, start, step;
} Iota;

typedef struct {
    Operands shape;
    Operand value;
} Replicate;

/* An array whose elements are unspecified. */
typedef struct {
    Prim prim;
    Operands shape;
} Scratch;

/* Joins arrays along the outer dimension, whose extents add up to `size`. */
typedef struct {
    Operands arrays;
    Operand size;
} Concat;

/* `reshape` gives the elements, in row-major order, any shape of the same product. `coerce` only
 * renames sizes to operands of equal value. */
typedef struct {
    Operand array;
    Operands shape;
} Reshape;

/* Dimension i of the result is dimension order[i] of the array. */
typedef struct {
    Operand array;
    Ints order;
} Permute;

/* Writes each value at `indices` of its accumulator, or nothing if they are out of bounds. With an
 * operator (a non-null body), what is written is op(old values..., values...), atomically.
 * Consumes the accumulators, and gives their successors. */
typedef struct {
    Operands accumulators;
    Operands indices;
    Operands values;
    Lambda op;
} Accumulate;

typedef struct {
    Operand selector;
    Vars signature;
    Arms arms;
} Branch;

/* Runs while `condition` gives true or, if that is null, once for each value of `counter`. The
 * parameters are also its signature. It consumes the initial value of each parameter that the body
 * consumes. */
typedef struct {
    Vars params;
    Operands initial;
    Var *counter;
    const Body *condition;
    const Body *body;
} Loop;

/* Consumes the arguments at the positions `consumed`. */
typedef struct {
    const char *function;
    Operands arguments;
    Ints consumed;
    Vars signature;
} Call;

typedef struct {
    const OpInfo *info;
    const void *data;
} Op;

/* X(KIND, member, Payload, keyword, nature). A new kind needs its row here, its fields in
 * visit.c, its typing in typing.c and check.c, its evaluation and its lowering. */
#define EXP_KINDS(X)                                                     \
    X(USE, use, Unary, "use", NATURE_TOTAL | NATURE_VIEW)                \
    X(APPLY, apply, Apply, "", NATURE_TOTAL)                             \
    X(CONVERT, convert, Convert, "convert", NATURE_TOTAL)                \
    X(LANE, lane, Lane, "lane", NATURE_TOTAL)                            \
    X(ASSERT, assertion, Assert, "assert", 0)                            \
    X(OPAQUE, opaque, Unary, "opaque", NATURE_VIEW | NATURE_DISTINCT)    \
    X(TRACE, trace, Traced, "trace", NATURE_VIEW | NATURE_DISTINCT)      \
    X(INDEX, index, Index, "index", NATURE_VIEW)                         \
    X(UPDATE, update, Update, "update", NATURE_IN_PLACE)                 \
    X(LITERAL, literal, Literal, "literal", NATURE_FRESH)                \
    X(CONSTANTS, constants, Constants, "constants", NATURE_FRESH)        \
    X(IOTA, iota, Iota, "iota", NATURE_FRESH)                            \
    X(REPLICATE, replicate, Replicate, "replicate", NATURE_FRESH)        \
    X(SCRATCH, scratch, Scratch, "scratch", NATURE_FRESH)                \
    X(COPY, copy, Unary, "copy", NATURE_FRESH)                           \
    X(CONCAT, concat, Concat, "concat", NATURE_FRESH)                    \
    X(RESHAPE, reshape, Reshape, "reshape", NATURE_TOTAL | NATURE_VIEW)  \
    X(COERCE, coerce, Reshape, "coerce", NATURE_TOTAL | NATURE_VIEW)     \
    X(PERMUTE, permute, Permute, "permute", NATURE_TOTAL | NATURE_VIEW)  \
    X(OPEN, open, Unary, "open", NATURE_IN_PLACE)                        \
    X(CLOSE, close, Unary, "close", NATURE_IN_PLACE)                     \
    X(ACCUMULATE, accumulate, Accumulate, "accumulate", NATURE_IN_PLACE) \
    X(BRANCH, branch, Branch, "branch", 0)                               \
    X(LOOP, loop, Loop, "loop", 0)                                       \
    X(CALL, call, Call, "call", 0)                                       \
    X(OP, op, Op, "", 0)

typedef enum {
    NATURE_TOTAL = 1,     /* constant time, and harmless wherever its operands are in scope */
    NATURE_VIEW = 2,      /* an array that it gives aliases exp_source */
    NATURE_IN_PLACE = 4,  /* its results take the place of what it consumes */
    NATURE_FRESH = 8,     /* gives a new array */
    NATURE_DISTINCT = 16, /* never merged with an equal expression */
} Nature;

#define EXP_ENUMERATOR(KIND, ...) EXP_##KIND,
#define EXP_MEMBER(KIND, member, Payload, ...) Payload member;

typedef enum { EXP_KINDS(EXP_ENUMERATOR) } ExpKind;

typedef struct {
    ExpKind kind;
    union {
        EXP_KINDS(EXP_MEMBER)
    };
} Exp;

extern const char *const EXP_KEYWORDS[];

/* The word that starts the expression in print: its kind's, its scalar operation's or its Op's. */
const char *exp_keyword(const Exp *exp);
bool exp_has(const Exp *exp, Nature nature);

/* The array that a view is of, or that `update`, `open` or `close` takes over. */
Operand exp_source(const Exp *exp);

/* What the expression itself consumes, one for each of its leading results unless it is a call.
 * What its bodies consume, and so what a loop does, takes alias analysis. */
Operands exp_consumed(const Exp *exp);

/* New variables for the expression's results. */
Vars exp_signature(const Exp *exp);

/* The expression that defines the operand if it is of this kind, and otherwise null. */
const Exp *operand_definition(Operand operand, ExpKind kind);

/* The arguments of its definition, if that applies this operation. Otherwise null. */
const Operand *operand_arguments(Operand operand, ScalarOp op);

/* Where a let-bound variable stands in its pattern. */
int var_position(const Var *var);

/* ---- Statements, bodies and programs ---- */

typedef enum {
    ATTRIBUTE_SEQUENTIAL = 1,
    ATTRIBUTE_SEQUENTIAL_OUTER = 2,
    ATTRIBUTE_SEQUENTIAL_INNER = 4,
    ATTRIBUTE_UNROLL = 8,
    ATTRIBUTE_INLINE = 16,
    ATTRIBUTE_NOINLINE = 32,
    ATTRIBUTE_WARN = 64, /* on an assertion: say so if it cannot be proved */
    /* On a map, for a GPU: which versions it has. */
    ATTRIBUTE_NO_OUTER = 128,
    ATTRIBUTE_NO_BLOCKS = 256,
    ATTRIBUTE_BY_BLOCKS = 512, /* whenever a block can hold a point */
    ATTRIBUTE_NO_RAGGED = 1024,
    /* On a branch: the first arm is the usual one, and a quicker way to what the other gives.
     * The other may be run whatever the selector is, and so can assume nothing of it. */
    ATTRIBUTE_SHORTCUT = 2048,
    ATTRIBUTE_REQUIRED = 4096,     /* on an assertion of the source, until keep-assertions */
    ATTRIBUTE_REPEATABLE = 8192,   /* on an `opaque`, until order-repeatable */
    ATTRIBUTE_FAST_MATH = 16384,   /* on arithmetic; after form-multiply-adds, only on products */
    ATTRIBUTE_SCHEDULED = 32768,   /* on a nest: its place among the others is settled */
    ATTRIBUTE_IN_BOUNDS = 1 << 16, /* on an accumulation: its indices need no test */
    /* In a GPU's kernel: */
    ATTRIBUTE_NARROW = 1 << 17,  /* on i64 arithmetic or counting: 32 bits do (nest.h) */
    ATTRIBUTE_GROUPED = 1 << 18, /* on a load: it is made ahead, for a whole group (nest.h) */
    ATTRIBUTE_ACROSS = 1 << 19,  /* on a fold: neighbouring threads take neighbouring segments */
    ATTRIBUTE_ASYNC = 1 << 20,   /* on a tile: it waits for nothing (transfer.h) */
    ATTRIBUTE_TENSOR = 1 << 21,  /* on a step of a sum of products: tensor cores may take it */
    /* Until check-nans (passes/nans.h): */
    ATTRIBUTE_DEBUG_NANS = 1 << 22, /* on arithmetic: check it; on an assertion: keep it in order */
    ATTRIBUTE_DERIVED = 1 << 23,    /* it belongs to the derivative of what is checked */
} Attribute;

enum { ATTRIBUTES_OF_NANS = ATTRIBUTE_DEBUG_NANS | ATTRIBUTE_DERIVED };

/* By which the user has said how a nest runs. */
enum {
    ATTRIBUTES_OF_ORDER =
        ATTRIBUTE_SEQUENTIAL | ATTRIBUTE_SEQUENTIAL_OUTER | ATTRIBUTE_SEQUENTIAL_INNER
};

/* The name of bit i. */
extern const char *const ATTRIBUTE_NAMES[];

struct Stm {
    Vars pattern;
    Exp exp;
    Operands certificates; /* tokens from the assertions that guard it */
    unsigned attributes;
    Location location;
    const Note *notes;
};

struct Body {
    Stms stms;
    Operands results;
    const Note *notes;
};

typedef enum {
    FORM_PLAIN,       /* a number or an array of numbers: one leaf */
    FORM_RECORD,      /* a record or tuple, or an array of them: its members in order */
    FORM_SUM,         /* a sum, or an array of them: the nameless tag, and each constructor */
    FORM_CONSTRUCTOR, /* its payload, which is blank unless the tag is its position */
} Form;

typedef struct Interface Interface;
typedef VEC(Interface) Interfaces;

/* How a value looks from outside the program. Its leaves are the plain members, depth first. */
struct Interface {
    const char *name;      /* of the parameter or field; "" if it has none */
    const char *type_name; /* as the manifest spells it: "[]u8", "(i32, f32)", "point" */
    Form form;
    Prim prim; /* of a plain value; unit for the shape of an array of empty records */
    bool is_unsigned;
    bool unique;
    int rank; /* includes the dimensions of enclosing arrays */
    Interfaces members;
    const char *element_name; /* of the innermost elements, if `type_name` hides it; else null */
    const char *element_doc;  /* the doc comment of their type, or null; not in the IR's text */
    /* Of a sum: its leaves' own dimensions, each a number, or a name that equal ones share. */
    Strings sizes;
    /* If a module hides what it or its elements are, the type's own name; not in the IR's text. */
    const char *abstract_name;
};

/* An entry function takes an i64 for every dimension of every leaf of the parameters, and then the
 * leaves. It asserts whatever relates those sizes. Its last results are the leaves of `result`.
 * With explicit memory, the regions of the arrays that have one come first of all. */
typedef struct {
    const char *name;
    Interfaces params;
    Interface result;
    Strings attributes;
    /* From the source, and not in the IR's text: */
    const char *type_text, *doc; /* or null */
    /* For each leaf of the parameters: its dimensions, or else its own name. Each is a number, a
     * name that equal ones share, or arithmetic on those in postfix, such as "n7 1 +". */
    VEC(Strings) sizes;
    bool is_result_whole; /* it is declared, and not as a tuple; Futhark 0.25 splits any other */
} Entry;

Interfaces interface_leaves(Interfaces values);

typedef struct {
    const char *name; /* unique in the program */
    Vars params;
    Vars signature; /* may mention the parameters */
    const Body *body;
    const Entry *entry; /* null unless the outside world calls it; then the program never does */
    unsigned attributes;
    Location location;
} Function;

typedef VEC(const Function *) Functions;

typedef struct {
    const Lore *lore;
    /* Runs once, when a context is made. It has no results: its variables are in scope in every
     * function, and none consumes them. */
    const Body *constants;
    Functions functions; /* each after those it calls, but for recursion */
} Program;

/* Null if there is none. */
const Function *program_function(const Program *program, const char *name);
