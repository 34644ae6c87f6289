/* The widener: rewrites code for one point as code for all the lanes at once.
 *
 * What is the same in every lane stays scalar. Where lanes part ways, all go through both ways
 * under a mask. Code runs only if its mask has a lane, so scalar statements stay safe. An array
 * that differs between lanes gets a last dimension for them. Nothing from outside is consumed where
 * lanes have parted, so a store to such an array needs no mask. A statement that has no wide form
 * runs in a loop over the lanes, and the cost model judges the outcome. */
#pragma once

#include "passes/vectorise/vectorise.h"

typedef enum {
    WIDE_UNIFORM,
    WIDE_LINEAR, /* an integer: `value` in lane 0, and `step` more in each of the next */
    WIDE_VECTOR,
    WIDE_PRIVATE, /* an array, with the lanes as its last dimension */
    WIDE_SHARED,  /* one of the nest's accumulators, which every lane adds to */
} Variation;

/* What a variable has become. */
typedef struct {
    Variation how;
    Operand value, step;
    Operand sure;          /* of a mask: unit, or a plain bool that implies every lane */
    bool is_nearly_linear; /* of a vector: it usually goes up by 1 from lane to lane */
    Operand first;         /* of such a vector: unit, or its lane 0 if `sure` says that it does */
} WideValue;

typedef VEC(WideValue) WideValues;

/* Rows of an array, one for each lane, that have been copied to a private one. */
typedef struct {
    Exp source;
    Operand copy;
} TransposedRows;

typedef struct {
    Copier copier; /* for what is uniform */
    IdMap wides;   /* for the rest */
    const Nest *nest;
    int lanes, first_id;
    Operand first, count; /* the new nest's counter, and how many points it has in hand */
    Operand mask;
    bool parted;     /* the mask may lack some of those points */
    Operands trips;  /* the limits of the loops around the statement at hand */
    bool is_rare;    /* it is in a fallback, which is not worth preparing for */
    Builder test;    /* ahead of the nest */
    Operand suits;   /* what that has found so far */
    Builder staging; /* at the start of the body */
    VEC(TransposedRows) staged;
    IdMap assumed; /* in the quick form of a body (runs.c): the WideValues that are known ahead */
    const char *refusal;
} Widener;

/* ---- values.c ---- */

/* Whatever has been bound so far is outside. */
void widener_init(Widener *w, Builder *builder, const Nest *nest, int lanes);

WideValue wide_of(Widener *w, Operand source);
WideValues wides_of(Widener *w, Operands sources);
void wide_bind(Widener *w, const Var *var, WideValue wide);
bool any_varies(Widener *w, Operands sources);

/* Whether an operand of the new code is in scope ahead of the nest. */
bool is_outside(const Widener *w, Operand operand);

/* Gives false. */
bool refuse(Widener *w, const char *why);

/* The least variation that covers both, among those that a parameter or a result can have. */
Variation variation_join(Variation a, Variation b, Type type);

/* A new variable for the source's, to which that is bound. */
Var *widen_binder(Widener *w, const Var *var, Variation how, Point point);

/* The value as a vector, a private array, or as it is. */
Operand emit_as(Widener *w, WideValue wide, Variation how);

/* A vector, or else the number that is in all its lanes. */
Operand emit_lanes(Widener *w, WideValue wide);

/* Emits an expression with the statement's certificates, and binds its one result. Gives true. */
bool widen_to(Widener *w, const Stm *stm, Variation how, Exp exp);

/* ---- arrays.c ---- */

/* A private array in which each lane has room for this shape. */
Operand emit_private_scratch(Widener *w, Prim prim, Operands shape);

/* A private array in which every lane has the same number, vector lane or uniform array. */
Operand emit_private_filled(Widener *w, Operands shape, Operand value);

/* Each of these gives false if the statement, some of whose operands vary, has no wide form. */
bool widen_index(Widener *w, const Stm *stm);
bool widen_array(Widener *w, const Stm *stm);
bool widen_accumulate(Widener *w, const Stm *stm);

/* ---- arithmetic.c ---- */

bool widen_apply(Widener *w, const Stm *stm);
bool widen_convert(Widener *w, const Stm *stm);
bool widen_assert(Widener *w, const Stm *stm);

/* A plain bool that implies the test in every lane; false if none is known. */
Operand emit_sure(Widener *w, ScalarOp test, WideValue a, WideValue b);

/* ---- runs.c ---- */

/* A plain bool under which some of the body's indices are runs, as `assumed` then tells. It is the
 * constant false if there are none. */
Operand emit_runs_test(Widener *w, const Body *body, IdMap *assumed);

/* ---- control.c ---- */

/* As widen_inline, for all that a nest usually does. It may get a quick form, for runs. */
bool widen_whole(Widener *w, const Body *body, WideValues *results);

bool widen_branch(Widener *w, const Stm *stm);
bool widen_loop(Widener *w, const Stm *stm);
bool widen_inner_nest(Widener *w, const Stm *stm);

/* What a loop gives whose lanes have parted ways. */
typedef struct {
    Operand going;    /* the lanes that have not finished */
    Operands results; /* of each lane, so far */
    Operands state;   /* right only in those that are going */
} PartedLoop;

/* Runs a `while` loop from these vectors, until no more than `few` lanes are going. */
bool widen_until_few(Widener *w, const Loop *loop, Operands state, Operand few, PartedLoop *run);

/* ---- by_lanes.c ---- */

/* A private array that holds the vector. */
Operand emit_spill(Widener *w, Operand vector);

/* Runs the statement once for each lane, and binds its results. */
bool widen_by_lanes(Widener *w, const Stm *stm);

/* Likewise for one with a single result, as the arm of a branch that gives it. */
const Body *body_by_lanes(Widener *w, const Stm *stm);

/* ---- widen.c ---- */

/* Emits the body's statements, and gives its results. Gives false after a refusal. */
bool widen_inline(Widener *w, const Body *body, WideValues *results);
