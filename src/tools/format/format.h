/* The formatter, which lays a program out as `futhark fmt` does.
 *
 *     text → concrete syntax → normalise.h → style.h → layout.h → text
 *
 * It parses what it has written, and gives an internal error, never a text, if the syntax, the
 * comments or the test blocks differ from those that it started with. */
#pragma once

#include "support/diagnostic.h"

/* The formatted text, which formatting again leaves as it is. A syntax error is a user error. */
const char *format_source(const Source *source);

/* Formats each file in place, and each `.fut` file in a directory; with no paths, filters standard
 * input. With `only_check` it writes nothing, and names those that would change. A failure is
 * reported, and does not stop the other files. Gives the exit status. */
Status format_paths(Strings paths, bool only_check);
