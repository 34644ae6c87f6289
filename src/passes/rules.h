/* Control over single rewrites, whichever pass makes them. Each is made under a rule's name: the
 * pass asks rule_permitted first, and reports to rule_applied afterwards. That is all it takes for
 * a rule to be traced, counted, disabled, and found by bisection. A pass must give a correct
 * program however many of its rewrites are refused. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

/* Names a rule, in the file that applies it, and so lists it for --disable and --list-passes:
 *
 *     DEFINE_RULE(RULE_HOIST, "hoist");
 *
 * Two files may define the same name. The simplifier's standard tables are listed already. */
#define DEFINE_RULE(constant, text)                                    \
    __attribute__((constructor)) static void register_##constant(void) \
    {                                                                  \
        static RuleName name = {text};                                 \
        rule_register(&name);                                          \
    }                                                                  \
    static const char constant[] = text

typedef struct RuleName {
    const char *text;
    const struct RuleName *next;
} RuleName;

void rule_register(RuleName *name);

/* In alphabetical order. */
Strings rule_names(void);

bool rule_permitted(const char *rule);

/* For a choice that must be the same throughout a pass, and so cannot depend on fuel: ask whether
 * it is disabled when planning, and note it for the trace when it is carried out. */
bool rule_disabled(const char *rule);
void rule_note(const char *rule, const Stm *stm);

/* `replacement` is null if the statement was moved, or became part of another. */
void rule_applied(const char *rule, const Stm *stm, const Body *replacement);

/* Both at once, for a rewrite that shows no replacement. It is counted before it is made, and so
 * before the rewrites that it leads to. */
bool rule_try(const char *rule, const Stm *stm);

/* Likewise for a rewrite that later passes cannot do without. It is refused only while a pass is
 * bisected, and what is left must be a program that the evaluator runs. */
bool rule_try_required(const char *rule, const Stm *stm);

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
    bool bisecting;  /* the result of the pass is only checked and evaluated */
    void (*watch)(Application application);
} rule_control;
