#include "passes/rules.h"

#include "ir/text.h"
#include "passes/simplify/simplify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct RuleControl rule_control = {.fuel = INT64_MAX};

static const RuleName *registered;

void rule_register(RuleName *name)
{
    name->next = registered;
    registered = name;
}

Strings rule_names(void)
{
    Strings all = {0}, names = {0};
    RuleSets extra = LIST(RuleSets, &short_array_rules, &short_fold_rules, &filter_rules,
                          &concat_rules, &late_concat_rules);
    EACH (set, CONCAT(rule_sets_standard(), extra))
        for (const Rule *rule = set->rules; rule->name; rule++)
            PUSH(all, rule->name);
    for (const RuleName *name = registered; name; name = name->next)
        PUSH(all, name->text);
    EACH (name, strings_sorted(all))
        if (names.count == 0 || !string_equal(LAST(names), name))
            PUSH(names, name);
    return names;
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

bool rule_try(const char *rule, const Stm *stm)
{
    if (!rule_permitted(rule))
        return false;
    rule_applied(rule, stm, NULL);
    return true;
}

void rule_note(const char *rule, const Stm *stm)
{
    rule_try(rule, stm);
}

bool rule_try_required(const char *rule, const Stm *stm)
{
    if (rule_disabled(rule))
        fatal_error("the rule %s cannot be left out: later steps rely on it", rule);
    return rule_try(rule, stm) || !rule_control.bisecting;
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
