/* Step 4: consumption. This is what its two files share.
 *
 * It follows the order of evaluation, and keeps track of which roots are dead; see aliasing.h. */
#pragma once

#include "frontend/types/aliasing.h"
#include "frontend/types/steps.h"

/* The innermost body that may run many times, and so can consume only what it makes or is given. */
typedef struct {
    int level;
    const char *noun;
} RepeatedBody;

/* The use of a name from outside the innermost frame. */
typedef struct {
    const AstTerm *name;
    Roots roots;
} Capture;

/* What a local name stands for, and the number of deaths at which that was last seen alive. */
typedef struct {
    Leaves leaves;
    int checked;
} LocalAliases;

/* A call of a local function whose result may alias what that captured, as it has no `*`. */
typedef struct {
    const Definition *function;
    Roots captured;
} LooseCall;

typedef struct {
    IdMap locals; /* by symbol */
    int deaths;   /* on any path so far */
    RepeatedBody frame;
    Roots killed; /* on the way here, in that order */
    VEC(Capture) captures;
    VEC(LooseCall) loose_calls;
} Tracker;

/* Checks the term, and gives what its value may alias. */
Leaves tracker_evaluate(Tracker *t, AstTerm *term);
Leaves tracker_branches(Tracker *t, const AstTerm *term);
Leaves tracker_loop(Tracker *t, const AstTerm *term);

void tracker_bind(Tracker *t, const Pattern *pattern, Leaves value);

/* Binds a parameter, of a function or a loop, to roots of its own. */
Leaves tracker_bind_parameter(Tracker *t, Pattern *pattern, Bools owned);

/* The parts of what is consumed can be updated one by one, so they must not share memory. */
void tracker_consume_apart(Tracker *t, Leaves leaves, const AstTerm *term);

/* Gives the roots from before the frame that its body used. The outer frame goes on to see only
 * those uses that reach outside it too. */
Roots tracker_leave_frame(Tracker *t, RepeatedBody outer, int first_capture);

/* Refuses the term, which uses the roots, if one of them is dead. */
void roots_require_alive(Roots roots, const AstTerm *user);

/* A hint, with the fix that copies the term there. */
Details copy_hint(const char *hint, Location term);
