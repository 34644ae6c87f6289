/* JSON, through jansson. Its values are not the collector's, and so hold copies of strings. */
#pragma once

#include "support/text.h"

#include <jansson.h>

/* Makes all values the collector's after all, so that a failure leaks none. Call it first. */
void json_use_collector(void);

/* Malformed text is a fatal error that calls it `name`. */
json_t *json_parse(const char *text, const char *name);

/* With a final newline. It releases the value. */
const char *json_print(json_t *value, size_t flags);

/* JSON holds only UTF-8, and paths may not be: any other byte becomes U+FFFD. */
const char *utf8_mended(const char *string);
json_t *json_text(const char *string);

/* An array of them, which must be UTF-8. */
json_t *json_strings(Strings strings);
