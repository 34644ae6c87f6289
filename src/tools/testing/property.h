/* Properties: entry points of one argument that must give true, whatever it is. */
#pragma once

#include "tools/testing/subject.h"

/* Tries candidates, which come from the `gen` of its #[prop] attribute or else are random. One for
 * which it is false, or fails, is shrunk and then reported as a fatal error. */
void property_test(Subject *subject, const char *entry, uint64_t seed);
