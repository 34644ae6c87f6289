#include "passes/rules.h"

#include "ir/text.h"
#include "passes/simplify/simplify.h"

#include <inttypes.h>

const char RULE_SHARE[] = "share-equal", RULE_HOIST[] = "hoist", RULE_PROVE[] = "prove-assertion",
           RULE_CHEAPEN[] = "cheapen-by-range", RULE_PULL[] = "pull-map",
           RULE_MERGE[] = "merge-nests", RULE_SKIP[] = "skip-unneeded",
           RULE_FLATTEN[] = "flatten-ragged", RULE_SHORT_CIRCUIT[] = "short-circuit";

struct RuleControl rule_control = {.fuel = INT64_MAX};

Strings rule_names(void)
{
    Strings names = {0};
    EACH (set, rule_sets_standard())
        for (const Rule *rule = set->rules; rule->name; rule++)
            if (names.count == 0 || !string_equal(LAST(names), rule->name))
                PUSH(names, rule->name);
    return CONCAT(names, LIST(Strings, RULE_SHARE, RULE_HOIST, RULE_PROVE, RULE_CHEAPEN, RULE_PULL,
                              RULE_MERGE, RULE_SKIP, RULE_FLATTEN, RULE_SHORT_CIRCUIT));
}

bool rule_disabled(const char *rule)
{
    return rule_control.disabled.count > 0 && string_map_get(&rule_control.disabled, rule);
}

bool rule_permitted(const char *rule)
{
    return rule_control.applied < rule_control.fuel && !rule_disabled(rule);
}

void rule_applied(const char *rule, const Stm *stm, const Body *replacement)
{
    rule_control.applied++;
    if (rule_control.watch)
        rule_control.watch((Application){rule_control.applied, rule, stm, replacement});
}

const char *application_text(Application application)
{
    Text text = {0};
    text_format(&text, "%s: rewrite %" PRId64 ": %s\n  - %s\n",
                location_text(application.stm->location), application.number, application.rule,
                stm_outline(application.stm));
    if (!application.replacement)
        return text_string(&text);
    Strings results = {0};
    EACH (stm, application.replacement->stms)
        text_format(&text, "  + %s\n", stm_outline(stm));
    EACH (result, application.replacement->results)
        PUSH(results, operand_text(result));
    text_format(&text, "  = %s\n", string_join(results, ", "));
    return text_string(&text);
}
