/* Diagnostics as a terminal shows them. They are in colour if standard error shows that. */
#pragma once

#include "support/diagnostic.h"

/* Whether it is a terminal, and NO_COLOR is not set. */
bool shows_colours(int descriptor);

/* `label: message` at a location, followed by the source line with the span underlined. */
const char *excerpt_text(Location location, const char *label, const char *message);

/* Likewise, and then its details. */
const char *diagnostic_text(Diagnostic diagnostic);
