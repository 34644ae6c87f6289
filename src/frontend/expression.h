/* The front end at a prompt: declarations that follow on from others, and single expressions. */
#pragma once

#include "frontend/files.h"
#include "frontend/types/checked.h"
#include "frontend/types/scope.h"
#include "ir/value.h"

/* Checks them as if they stood where this scope holds. */
const Checked *loader_check_more(Loader *loader, ParsedFile more, const Scope *scope);

/* A term as it was lowered once: what its names meant, and the call that it was unfolded for. */
typedef struct TermSite {
    Location location;
    const Lexical *lexical;
    const struct Frame *frame;
    const struct TermSite *caller; /* null at the top of a function of the IR */
} TermSite;

typedef VEC(const TermSite *) TermSites;

/* From the variable with this id on, they were made at this site. */
typedef struct {
    int first;
    const TermSite *site;
} SiteChange;

/* A constant without functions in it. */
typedef struct {
    const Symbol *symbol;
    const struct Staged *model;
    Operands leaves;
} LoweredConstant;

/* One that has been evaluated, and that later expressions take as given. */
typedef struct {
    const struct Staged *model;
    Values leaves;
} KnownConstant;

typedef struct {
    const Program *program; /* it has no entry point: its constants compute the value */
    Ty *ty;                 /* without names, variables or sizes */
    Operands leaves;
    VEC(LoweredConstant) constants;
    /* The program's free variables, for the arrays of known constants: */
    Vars given;
    Values arguments;
    VEC(SiteChange) sites;
    TermSites breakpoints; /* each is an `opaque` of its position here */
} LoweredExpression;

/* Lowers the body of a constant. `known` has KnownConstants, by symbol. If the expression was
 * checked in the scope of a site, the program has that site's variables free as well. */
const LoweredExpression *frontend_lower_expression(const Definition *constant, LowerOptions options,
                                                   const IdMap *known, const TermSite *site);

/* Where the statement was made; null if it is a copy, or the prelude's own. */
const TermSite *site_of(const LoweredExpression *lowered, const Stm *stm);

/* Null unless the statement is a #[break]. */
const TermSite *breakpoint_of(const LoweredExpression *lowered, const Stm *stm);
