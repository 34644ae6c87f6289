/* Step 3: sizes. This is what its two files share.
 *
 * It infers each type again, with sizes. Where step 2 had a type variable, there is one again, but
 * now with its skeleton. It is given sizes of its own only when something looks inside it, so until
 * then it can take on a whole type, with dependent arrows and existential results. */
#pragma once

#include "frontend/types/steps.h"
#include "frontend/types/unify.h"

typedef struct {
    Solver solver;
    bool warnings, hides_results; /* see sizes_infer */
    Symbol *global;               /* whose definition this is, */
    AstTerms recursion;           /* and its uses of itself */
} Sizer;

Ty *sizer_infer(Sizer *s, AstTerm *term);

/* A type with this skeleton, and sizes still to be inferred. */
Ty *sizer_variable(Sizer *s, Ty *skeleton, Location location, bool of_parameter);

/* Gives it a form, if it is a variable. */
Ty *sizer_force(Sizer *s, Ty *ty);

/* Gives a form to each variable in it that is younger than `since`. */
Ty *sizer_force_all(Sizer *s, Ty *ty, int since);

/* The annotation's type, with variables for the sizes that it leaves open. */
Ty *sizer_annotation(Sizer *s, const Annotation *annotation, bool of_parameter);

/* A size that becomes known with the value of the term. */
AstTerm *sizer_unknown(Sizer *s, AstTerm *term, const char *origin);

/* The size that is the value of this term. */
AstTerm *sizer_value(Sizer *s, AstTerm *term);

/* The type, with unknown sizes of the term in the place of those that have grown too large. */
Ty *sizer_tame(Sizer *s, AstTerm *term, Ty *ty);

/* Refuses a type in which a function would need an array of a size that nobody can find. */
void refuse_unknowable_parameter(Ty *ty, Symbols unknowns, Location location);

/* The forms that bind names. */
Ty *sizer_let(Sizer *s, AstTerm *term);
Ty *sizer_local_function(Sizer *s, AstTerm *term);
Ty *sizer_branches(Sizer *s, AstTerm *term);
Ty *sizer_loop(Sizer *s, AstTerm *term);
