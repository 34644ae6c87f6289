/* Unification, for the types without their sizes and for the types with them. A failure is a user
 * error that shows both types and says why they differ. */
#pragma once

#include "frontend/types/algebra.h"

typedef enum {
    UNIFY_SKELETONS, /* sizes and asterisks play no part */
    UNIFY_SIZES,
    UNIFY_SPECIFICATION, /* with sizes, and the value may be polymorphic in a parameter's
                            existential sizes */
} UnifyMode;

/* The variables of one step over one definition. */
typedef struct {
    UnifyMode mode;
    Tys types;
    AstTerms sizes;
    int unknown_count; /* for naming the next unknown size */
} Solver;

/* A new variable, at a new level. */
Ty *solver_type(Solver *solver, Variable variable);
AstTerm *solver_size(Solver *solver, Location location, bool of_parameter);

/* The scheme's type, with a new variable for each parameter. `arguments` has one type for each type
 * parameter, or none. */
Ty *solver_instance(Solver *solver, const Scheme *scheme, Tys arguments, Location location);

/* Makes a value of the type `found` acceptable where `expected` is. The rest of the arguments name
 * the value, and are formatted only if that fails. */
void unify(Solver *solver, Location location, Ty *expected, Ty *found, const char *subject, ...)
    PRINTF_LIKE(5);

/* Likewise, for the part at `index` of an application or a section. */
void unify_argument(Solver *solver, const AstTerm *application, int index, Ty *expected, Ty *found);

/* Unifies two sizes if they can be. */
bool unify_sizes(Solver *solver, AstTerm *a, AstTerm *b);

/* Says where the names in the sizes come from, if they are unknown sizes or `all` is set. */
Details size_notes(AstTerms sizes, bool all);
