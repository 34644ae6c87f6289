/* Two views of a file's tokens and comments, which need not parse. */
#pragma once

#include "support/diagnostic.h"

/* A line for each: where it starts, its class, and how it is spelled. */
const char *source_token_list(const Source *source);

/* The text, in a terminal's colours. */
const char *source_highlighted(const Source *source);
