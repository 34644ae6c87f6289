#include "support/diagnostic.h"

#include "support/ambient.h"
#include "support/excerpt.h"
#include "support/progress.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Activity activity;
Ambient *ambient = &(Ambient){0};

/* ---- Details ---- */

Details detail_hint(const char *template, ...)
{
    const char *text = FORMAT_ARGUMENTS(template);
    return LIST(Details, {DETAIL_HINT, text});
}

Details detail_note(Location location, const char *template, ...)
{
    const char *text = FORMAT_ARGUMENTS(template);
    return location.source ? LIST(Details, {DETAIL_NOTE, text, NULL, location}) : (Details){0};
}

Details detail_fact(const char *label, const char *text)
{
    return LIST(Details, {DETAIL_FACT, text, label});
}

Details detail_difference(const char *expected, const char *found)
{
    return LIST(Details, {DETAIL_DIFFERENCE, found, expected});
}

Details detail_fix(DetailKind kind, Location location, const char *text)
{
    return LIST(Details, {kind, text, NULL, location});
}

/* ---- Failures ---- */

static jmp_buf *innermost_attempt;
static Failure latest_failure;

Failure attempt(void (*action)(void *), void *argument)
{
    jmp_buf here;
    jmp_buf *outer = innermost_attempt;
    innermost_attempt = &here;
    if (setjmp(here) == 0) {
        action(argument);
        latest_failure = (Failure){STATUS_OK, ""};
    }
    innermost_attempt = outer;
    return latest_failure;
}

void fail_with(Failure failure)
{
    latest_failure = failure;
    if (innermost_attempt)
        longjmp(*innermost_attempt, 1);
    progress_end();
    fputs(failure.message, stderr);
    exit((int)failure.status);
}

static const char PROGRAM_PREFIX[] = "kenaz: ";

const char *attempt_quietly(void (*action)(void *), void *argument)
{
    Failure failure = attempt(action, argument);
    return failure.status == STATUS_OK ? NULL : failure_phrase(failure);
}

const char *failure_phrase(Failure failure)
{
    const char *message = failure.message;
    message += string_starts_with(message, PROGRAM_PREFIX) ? strlen(PROGRAM_PREFIX) : 0;
    size_t length = strlen(message);
    while (length > 0 && message[length - 1] == '\n')
        length--;
    return string_copy(message, length);
}

void user_errors(Diagnostics errors)
{
    Text text = {0};
    EACH (error, errors)
        text_put(&text, diagnostic_text(error));
    fail_with((Failure){STATUS_BAD_PROGRAM, text_string(&text), .errors = errors});
}

void user_error_with(Location location, Details details, const char *template, ...)
{
    const char *message = FORMAT_ARGUMENTS(template);
    user_errors(LIST(Diagnostics, {location, message, details}));
}

void user_error(Location location, const char *template, ...)
{
    user_error_with(location, (Details){0}, "%s", FORMAT_ARGUMENTS(template));
}

void fail_adding(Failure failure, Details details)
{
    if (failure.errors.count == 0)
        fail_with(failure);
    APPEND(LAST(failure.errors).details, details);
    user_errors(failure.errors);
}

void fatal_error(const char *template, ...)
{
    const char *message = FORMAT_ARGUMENTS(template);
    fail_with((Failure){STATUS_FAULT, format("%s%s\n", PROGRAM_PREFIX, message)});
}

void internal_error(const char *template, ...)
{
    const char *message = FORMAT_ARGUMENTS(template);
    const char *label = "internal error";
    if (activity.pass)
        label = format("%s in %s", label, activity.pass);
    if (activity.function)
        label = format("%s, function %s", label, activity.function);
    fail_with((Failure){STATUS_FAULT, excerpt_text(activity.location, label, message), true});
}

/* ---- Warnings ---- */

void warn_with(Location location, Details details, const char *template, ...)
{
    Diagnostic warning = {location, FORMAT_ARGUMENTS(template), details, true};
    if (ambient->warning_policy == WARNINGS_FATAL)
        user_error_with(location, details, "%s", warning.message);
    const char *key = format("%s %s", location_text(location), warning.message);
    if (string_map_get(&ambient->warnings.seen, key))
        return;
    string_map_put(&ambient->warnings.seen, key, key);
    PUSH(ambient->warnings.listed, warning);
    if (ambient->warning_policy == WARNINGS_SHOWN)
        progress_interject(diagnostic_text(warning));
}

void warn(Location location, const char *template, ...)
{
    warn_with(location, (Details){0}, "%s", FORMAT_ARGUMENTS(template));
}
