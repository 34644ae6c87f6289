/* Finds the pass that breaks a program, and then the rewrite: the pass is run again with less and
 * less fuel, until one more rewrite makes the difference between a right and a wrong result. */
#include "passes/debug/debug.h"
#include "passes/rules.h"
#include "support/ambient.h"
#include "support/excerpt.h"
#include "support/remarks.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Observer observer;
    Judge *judge;
    const PassRun *step;
    const Program *program; /* to be judged; null if the pass must first be run again */
    const char *complaint;
} Validator;

static Application latest;

static void remember(Application application)
{
    latest = application;
}

static void judge_program(void *argument)
{
    Validator *v = argument;
    v->complaint = v->judge->complaint(v->judge, v->program);
}

/* The evaluator expands the derivatives that it meets. It does so without fuel, so that it shares
 * no optional rewrite with the passes that it judges. */
static void try_program(void *argument)
{
    Validator *v = argument;
    v->program = v->program ?: v->step->pass->run(v->step->before);
    pipeline_check(v->program);
    struct RuleControl control = rule_control;
    rule_control = (struct RuleControl){.fuel = 0};
    Failure failure = attempt(judge_program, v);
    rule_control = control;
    if (failure.status != STATUS_OK)
        fail_with(failure);
}

/* What is wrong with the program, or null. */
static const char *complaint_of(Validator *v, const Program *program)
{
    v->program = program;
    Failure failure = attempt(try_program, v);
    return failure.status == STATUS_OK
               ? v->complaint
               : format("it fails:\n%.*s", (int)strlen(failure.message) - 1, failure.message);
}

/* Likewise, of what the pass gives if it stops rewriting after the one with this number. */
static const char *complaint_with_fuel(Validator *v, int64_t fuel)
{
    rule_control.applied = v->step->rewrites_before;
    rule_control.fuel = fuel;
    return complaint_of(v, NULL);
}

static _Noreturn void blame(Validator *v, const char *complaint)
{
    int64_t first = v->step->rewrites_before, right = first, wrong = rule_control.applied;
    int64_t count = wrong - first;
    ambient->remarks_wanted = false;
    rule_control.watch = remember;
    rule_control.bisecting = true;
    if (count == 0 || complaint_with_fuel(v, right)) {
        activity = (struct Activity){v->step->label};
        internal_error("after this pass, %s\nNo single rewrite is to blame.", complaint);
    }
    while (wrong - right > 1) {
        int64_t middle = right + (wrong - right) / 2;
        *(complaint_with_fuel(v, middle) ? &wrong : &right) = middle;
    }
    complaint = complaint_with_fuel(v, wrong) ?: complaint;
    activity = (struct Activity){v->step->label, NULL, latest.stm->location};
    const char *heading =
        excerpt_text(activity.location, format("internal error in %s", activity.pass),
                     format("after the rule %s, %s", latest.rule, complaint));
    fail_with((Failure){STATUS_FAULT,
                        format("%sOf the pass's %" PRId64 " rewrites, the first %" PRId64
                               " do no harm. The next is:\n%s",
                               heading, count, right - first, application_text(latest)),
                        true});
}

static void validate(Observer *observer, const PassRun *step)
{
    Validator *v = (Validator *)observer;
    v->step = step;
    if (!step->pass) {
        v->program = step->after;
        return try_program(v);
    }
    const char *complaint = complaint_of(v, step->after);
    if (complaint)
        blame(v, complaint);
}

Observer *observe_validity(Judge *judge)
{
    return &NEW(Validator, {NULL, validate}, judge)->observer;
}
