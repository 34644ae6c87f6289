/* Control over single rewrites, whichever pass makes them. Each is made under a rule's name: the
 * pass asks rule_permitted first, and reports to rule_applied afterwards. That is all it takes for
 * a rule to be traced, counted, disabled, and found by bisection. A pass must give a correct
 * program however many of its rewrites are refused. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

/* The rules that are in no table of the simplifier's. */
extern const char RULE_SHARE[], RULE_HOIST[], RULE_PROVE[], RULE_CHEAPEN[], RULE_PULL[],
    RULE_MERGE[], RULE_SKIP[], RULE_FLATTEN[], RULE_SHORT_CIRCUIT[];

Strings rule_names(void);

bool rule_permitted(const char *rule);

/* For a choice that must be the same throughout a pass, and so takes no fuel. */
bool rule_disabled(const char *rule);

/* `replacement` is null if the statement was moved, or became part of another. */
void rule_applied(const char *rule, const Stm *stm, const Body *replacement);

typedef struct {
    int64_t number; /* from 1, through all passes */
    const char *rule;
    const Stm *stm;
    const Body *replacement;
} Application;

/* Its position, number and rule, and below them the statement and what replaced it. */
const char *application_text(Application application);

extern struct RuleControl {
    StringMap disabled;
    int64_t applied; /* so far */
    int64_t fuel;    /* how many may be, in all */
    void (*watch)(Application application);
} rule_control;
