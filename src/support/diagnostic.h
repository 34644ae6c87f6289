/* The ways in which the compiler speaks up or gives up. Errors do not thread through returns: each
 * leaves by one call, to the innermost `attempt` or out of the process. */
#pragma once

#include "support/source.h"

/* ---- Diagnostics ---- */

/* A detail that has no location of its own is about its diagnostic's. */
typedef enum {
    DETAIL_HINT,       /* a remedy */
    DETAIL_NOTE,       /* about a second place */
    DETAIL_FACT,       /* `label: text` */
    DETAIL_DIFFERENCE, /* `label` is expected, and `text` is found */
    /* Edits that an editor can offer, and that a terminal does not show: */
    FIX_RENAME, /* the name is to be `text` */
    FIX_APPLY,  /* the function `text` is to be applied to the term */
    FIX_COERCE, /* the term is to be coerced to the type `text` */
    FIX_ATTACH, /* the space before the term is to go */
} DetailKind;

typedef struct {
    DetailKind kind;
    const char *text, *label;
    Location location;
} Detail;

typedef VEC(Detail) Details;

/* Each of these gives one, but for a note about nowhere. */
Details detail_hint(const char *template, ...) PRINTF_LIKE(1);
Details detail_note(Location location, const char *template, ...) PRINTF_LIKE(2);
Details detail_fact(const char *label, const char *text);
Details detail_difference(const char *expected, const char *found);
Details detail_fix(DetailKind kind, Location location, const char *text);

typedef struct {
    Location location;
    const char *message;
    Details details;
    bool is_warning;
    bool is_at_end; /* it is a syntax error that more text could put right */
} Diagnostic;

typedef VEC(Diagnostic) Diagnostics;

/* ---- Failures ---- */

/* The process's exit statuses. */
typedef enum { STATUS_OK = 0, STATUS_FAULT = 1, STATUS_BAD_PROGRAM = 2 } Status;

typedef struct {
    Status status;
    const char *message; /* ready to print, with its final newline */
    bool internal;       /* it is an internal error */
    Diagnostics errors;  /* of a bad program: what `message` says, as data */
} Failure;

/* Runs `action`, and returns how it failed, if it did. */
Failure attempt(void (*action)(void *), void *argument);
_Noreturn void fail_with(Failure failure);

/* Its message, to be made part of another. */
const char *failure_phrase(Failure failure);

/* Runs `action`, and gives that phrase if it fails, or null. */
const char *attempt_quietly(void (*action)(void *), void *argument);

/* The user's program is wrong. With no errors, that has been reported already. */
_Noreturn void user_errors(Diagnostics errors);
_Noreturn void user_error(Location location, const char *template, ...) PRINTF_LIKE(2);
_Noreturn void user_error_with(Location location, Details details, const char *template, ...)
    PRINTF_LIKE(3);

/* Passes on a failure, with more details for its last error. */
_Noreturn void fail_adding(Failure failure, Details details);

/* The command cannot be carried out: a missing file, a failing C compiler, a bad option. */
_Noreturn void fatal_error(const char *template, ...) PRINTF_LIKE(1);

/* The compiler is wrong. The report names what `activity` holds. */
_Noreturn void internal_error(const char *template, ...) PRINTF_LIKE(1);

/* What the compiler is working on, kept up to date by the pass driver and the IR's traversals. */
extern struct Activity {
    const char *pass;
    const char *function;
    Location location;
} activity;

/* ---- Warnings ---- */

typedef enum { WARNINGS_SHOWN, WARNINGS_HIDDEN, WARNINGS_FATAL } WarningPolicy;

/* Lists a warning in the ambient state, once for each location and message, and does with it what
 * the policy says. */
void warn(Location location, const char *template, ...) PRINTF_LIKE(2);
void warn_with(Location location, Details details, const char *template, ...) PRINTF_LIKE(3);
