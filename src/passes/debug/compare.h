/* What a pass changed. Every pass renames every variable, and one new temporary renumbers all that
 * follow, so two lines are the same if they say the same of corresponding variables. */
#pragma once

#include "ir/text.h"
#include "support/map.h"

typedef struct {
    Ints twins;      /* for each new line, the old one that is the same, or -1; ascending */
    Bools survives;  /* for each old line, whether it has a twin */
    IdMap ancestors; /* from the ids of new variables to the old ones that they correspond to */
    int added, removed;
} ListingDiff;

ListingDiff listing_compare(Listing before, Listing after);

/* The changed lines, marked `-` and `+`, with a little context. All use the new names of
 * variables, and one that is gone has a prime. */
const char *comparison_text(ListingDiff comparison, Listing before, Listing after);
