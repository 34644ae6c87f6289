/* The user's cache: what is slow to make, under a hash of all that went into it. It is shared by
 * any number of processes and machines, and bounded in size. An entry that is missing, damaged or
 * cannot be written only costs time. */
#pragma once

#include "support/text.h"

/* The name of an entry. `kind` is its extension. */
const char *cache_key(Strings ingredients, const char *kind);

/* Empty if there is no such entry. */
Text cache_load(const char *key);

void cache_store(const char *key, Text contents);
