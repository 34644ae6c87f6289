/* Lines from the user. On a terminal they come through libedit, with history and completion. */
#pragma once

#include "support/text.h"

typedef struct LineEditor LineEditor;

/* Gives the ways to write the end of `line` out, and in `typed` how much of each is there already.
 */
typedef Strings Completer(void *context, const char *line, int *typed);

LineEditor *line_editor_open(Completer *complete, void *context);
void line_editor_close(LineEditor *editor);

typedef enum { LINE_READ, LINE_INTERRUPTED, LINE_NONE_LEFT } LineOutcome;

/* The line comes without its end. */
LineOutcome line_editor_read(LineEditor *editor, const char *prompt, const char **line);
