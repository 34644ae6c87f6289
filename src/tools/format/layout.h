/* Layouts: the algebra of Wadler's pretty printer, without its search. Futhark's style has no limit
 * on the length of a line, so whoever builds a layout has already chosen where the lines break.
 *
 * Comments are not part of a layout. They wait, in their order, for the next place at which it
 * admits them, and so none can be lost. A null layout is empty. */
#pragma once

#include "frontend/syntax/concrete.h"

typedef struct TextLayout TextLayout;
typedef VEC(const TextLayout *) Layouts;

extern const TextLayout *const SPACE;

/* Each starts a line at the current indentation. Of several in a row only the last counts. */
extern const TextLayout *const NEWLINE, *const BLANK_LINE;

const TextLayout *layout_token(const Token *token);

/* Admits the comments that come before this token in the source. Each ends its line. */
const TextLayout *layout_comments(const Token *token);

const TextLayout *layout_join(Layouts items, const TextLayout *separator);
#define SEQUENCE(...) layout_join(LIST(Layouts, __VA_ARGS__), NULL)

/* Lines that start inside are indented by one more step, or to the column at which it starts. */
const TextLayout *layout_nest(const TextLayout *inside);
const TextLayout *layout_align(const TextLayout *inside);

/* No line has spaces at its end, and there is one newline after the last. */
const char *layout_render(const TextLayout *layout, LineComments comments);
