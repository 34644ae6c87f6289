/* The state of one round of simplification, shared by the driver's parts: rewriting (simplify.c),
 * and the placing of what no rule rewrites (place.c, guarded_hoist.c). */
#pragma once

#include "ir/copy.h"
#include "ir/query.h"
#include "passes/simplify/simplify.h"

/* What a statement leaves behind when it is hoisted out of a body. */
typedef enum {
    BORDER_CONDITION,  /* an arm of a branch */
    BORDER_REPETITION, /* any other body */
    BORDER_LORE,       /* the body of an Op whose lore has an inner one */
} Border;

/* A body under construction. */
typedef struct OpenBody {
    struct OpenBody *parent;
    int depth;
    Border border;
    int ops;               /* how many Ops enclose it */
    const Lore *admitting; /* whose Ops may stand in it */
    Stms hoisted;          /* out of the body that is open inside it */
    bool may_not_run;      /* of a repetition, as for stm_needs_guard */
    Operands trip_counts;
    bool closed;
} OpenBody;

/* What is known of a variable of the new program. */
typedef struct {
    int depth; /* of the scope that binds it */
    Use use;
    bool awaits_guard; /* its statement would leave its loop or nest, if that were sure to run */
} Fact;

typedef VEC(const Rule *) Rules;

struct Simplifier {
    Copier copier;
    SimplifyOptions options;
    Rules rules[EXP_OP + 1];
    bool arrays_placed;
    const Usage *usage;

    int first_id; /* of the variables made in this round */
    VEC(Fact) facts;
    VarSet spent;    /* arrays that may have been consumed by now */
    IdMap available; /* statements to merge with, by hash */
    OpenBody *scope;
    const Stm *enclosing; /* whose bodies are being rebuilt */

    int rewriting; /* how many replacements are being simplified, one inside another */
    int64_t fuel;  /* how many more rules may apply */
    bool changed;
    bool guards_work;  /* this round may hoist under a guard, */
    bool awaits_guard; /* and has met work that needs it */
};

/* The pointer is good until the next call. */
Fact *simplifier_fact(Simplifier *s, const Var *var);

/* Adds a finished statement to the program, as far out as it can go, or finds an equal one that is
 * in scope. Returns the statement whose pattern now stands for it. */
const Stm *simplifier_place(Simplifier *s, const Stm *stm);

/* Whether it may be merged with another, or run once in place of many times. */
bool simplifier_is_movable(Simplifier *s, const Stm *stm);
