/* #[debug_nans]: stopping at the operation that makes a NaN of operands that hold none, or an
 * infinity of finite ones. Lowering marks statements with ATTRIBUTE_DEBUG_NANS, the simplifier
 * leaves marked arithmetic as it is, and the pass check-nans gives each its assertions.
 *
 * What differentiation emits for a marked statement has ATTRIBUTE_DERIVED too. The operations
 * inside a rule have that alone, and are checked here as the rule is made: a rule may compute an
 * infinity and then drop it, so they are at fault only if the rule's own result is not finite. */
#pragma once

#include "ir/build.h"

/* Whether it has a mark that check-nans has yet to see. A test for stm_contains. */
bool stm_awaits_check(const Stm *stm, void *unused);

/* Those of the derivative of a statement that has these. */
unsigned attributes_derived(unsigned attributes);

typedef struct {
    const char *subject; /* whose derivative it is; null if nothing is to be checked */
    int first;           /* where the rule starts in the open body */
    unsigned attributes; /* of the builder before it */
    Operand applies;     /* a bool: the check is waived where it is false */
} RuleCheck;

/* These go round the emitting of one rule, for an operation that gave `result` or for whatever is
 * named. They do nothing unless the builder has marks. Closing gives the rule's value, checked. */
RuleCheck rule_check_open(Builder *builder, const Apply *apply, Operand result);
RuleCheck rule_check_open_named(Builder *builder, const char *subject);
Operand rule_check_close(Builder *builder, RuleCheck check, Operand value);
