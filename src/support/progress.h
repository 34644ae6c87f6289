/* A line on the terminal that says what a long piece of work is doing. It appears after two
 * seconds, and only if standard error is a terminal. */
#pragma once

#include "support/text.h"

/* Starts the clock. The line begins with `subject`. */
void progress_begin(const char *subject);

/* Outside such work, these do nothing. */
void progress_say(const char *template, ...) PRINTF_LIKE(1);
void progress_end(void);

/* Writes to standard error, where the line may be. */
void progress_interject(const char *text);
