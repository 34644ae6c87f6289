/* Reverse mode. A body is swept twice: forwards, to compute its values, and then backwards, to hand
 * the adjoint of each statement's results to its operands. Going back through a statement with
 * bodies sweeps those afresh, so nothing is kept from one scope to another but what a loop saves.
 *
 * The forward sweep emits a copy of the code, and everything else speaks of that copy. It consumes
 * no array but a new copy, so every value is still there on the way back. The simplifier removes
 * the copies, and all else, that the way back turns out not to need.
 *
 * Some statements have no rule of their own. They are *restated* in terms of those that have, and
 * the restatement is swept in their place. */
#pragma once

#include "passes/ad/ad.h"

/* A number or array like the variable's value. It is an accumulator while a nest adds to it. */
typedef struct {
    Operand value;
    bool owned; /* nothing else will use its storage, so it may be changed in place */
} Adjoint;

/* What a loop has saved. It has a list of journals for each parameter (writes.c). */
typedef VEC(Operands) Journals;

typedef struct {
    Operands tapes;
    Journals journals;
} Saved;

/* A statement that the forward sweep has passed, as it was before its operands were copied. */
typedef struct {
    const Stm *stm;
    Saved saved;          /* of a loop */
    const Stm *recalling; /* of a map that keeps totals: the same, but that it reads them */
    Vars cleared;         /* of overwrites: the accumulators, once only cleared where it writes */
    int end;              /* how many statements the body had after it */
} SweptStm;

/* The state of one body. */
typedef struct {
    Differentiator *differentiator;
    Builder *builder;
    VarSet *active;
    IdMap *limits; /* of loops: see loops.h */
    bool in_nest;  /* of the way back */
    IdMap adjoints;
    VEC(SweptStm) passed;
    Bools wanted; /* for the body's first results: whether anything will read their values */
} Sweep;

/* ---- adjoint.c ---- */

/* A view has no adjoint: what is added to it goes to the array that it is a view of. These are the
 * holders of the adjoints that the statement's bodies may add to. */
Vars adjoint_holders(const Sweep *s, const Stm *stm);

/* Null while it is zero. */
const Adjoint *adjoint_find(const Sweep *s, const Var *var);
void adjoint_set(Sweep *s, const Var *var, Adjoint adjoint);

/* Zeros if there is none. The second may be consumed, if the adjoint is then set again. */
Operand adjoint_value(Sweep *s, Var *var);
Operand adjoint_take(Sweep *s, Var *var);

/* These do nothing to what is not active. */
void adjoint_add(Sweep *s, Operand target, Adjoint more);
void adjoint_add_at(Sweep *s, Operand array, Slice slice, Operand more);

/* The results of a branch or a loop whose bodies gave only what they owned. */
Adjoint adjoint_among(Operands results, int position);

/* ---- reverse.c ---- */

/* For a body inside that of `outer`. */
Sweep *sweep_inner(const Sweep *outer);

/* Binds a parameter to a new variable, which is active if `varies`. */
Var *sweep_bind(Sweep *s, Copier *copier, const Var *param, Operand value, bool varies);

/* Sweeps both ways, and gives the body's results. A seed is null if it is zero. What the body
 * writes to accumulators from outside is lost. */
typedef VEC(const Adjoint *) Seeds;
Operands sweep_body(Sweep *s, Copier *copier, const Body *body, Seeds seeds);

/* The adjoints of the lambda's first `varied` parameters, given those of its results. */
Operands emit_pullback(Differentiator *d, Lambda lambda, Operands point, int varied, Operands seed);

/* Emits a statement that is in no body yet, on copies of the arrays that it would consume. */
void emit_without_consuming(Builder *builder, const Stm *stm);

/* The statement that an expression would be, in no body yet. */
const Stm *stm_detached(Builder *builder, Exp exp);

/* Goes back through a map without folds, which need not have been emitted. */
void reverse_map(Sweep *s, const Stm *stm);

/* ---- The other rules ----
 *
 * A restatement is a body with the statement's results, or null if it needs none. It may rely on
 * statements that have been emitted at once, which are not active. */

/* loops.c */
const Body *restate_loop(Sweep *s, const Stm *stm);
Saved emit_taping_loop(Sweep *s, const Stm *stm);
void reverse_loop(Sweep *s, const Stm *stm, Saved saved);

/* padding.c */
const Body *restate_padded(Sweep *s, const Stm *stm);

/* reads.c */
const Body *restate_reads(Sweep *s, const Stm *stm);

/* keep.c: emits a map, and gives the statement that reads what it keeps, or null. */
const Stm *emit_keeping_map(Sweep *s, const Stm *stm);

/* Has the kept value, and hands its adjoint to the one that is computed. */
Operand emit_recalled(Builder *builder, Operand computed, Operand kept);

/* What the way back has read of the way forward, through any chain of statements. */
typedef struct {
    VarSet read;
    int forward, back; /* the open body's statements between these two have been looked at */
} Demand;

/* The statement to go back through. Ask of the later passages first. */
const Stm *swept_stm_choose(Sweep *s, Demand *demand, SweptStm swept);

/* folds.c */
const Body *restate_folds(Sweep *s, const Stm *stm);
void reverse_fold(Sweep *s, const Stm *stm);

/* product.c: products that neither overflow nor underflow. A factor is several numbers. */
Operands emit_factor(Builder *builder, Operand x);
Fold fold_of_factors(Builder *builder, Operand neutral);

/* product * seed; and that without one of the product's factors, which may be zero. */
Operands emit_seeded_product(Builder *builder, Operands product, Operand seed);
Operand emit_cofactor(Builder *builder, Operands seeded, Operand x);

/* scatter.c */
const Body *restate_overwrites(Sweep *s, const Stm *stm);
void reverse_clearing(Sweep *s, const Stm *stm, Vars cleared);
const Body *restate_histogram(Sweep *s, LoneFold lone);
