/* Maps whose rows lie in registers. A `segteam` gives each point a team: some neighbouring threads
 * of one block, which share the nests in its body.
 *
 *     segteam group (8, 4) for (i < n) {
 *         let row = serial for (j < m) { a[i, j] }
 *         let s = serial fold (+) for (j < m) { row[j] }
 *         yield (serial for (j < m) { row[j] / s }) }
 *
 * Those nests have one width, and all deal their points alike: a thread takes up to 8 groups of 4.
 * They read the body's arrays only at their own counters, so a thread holds every element that it
 * needs. Whoever launches the kernel sees to it that the width is a multiple of 4, and no more than
 * a block can hold.
 *
 * Teams that share a warp cannot go their own ways. So no nest is in a loop or branch, and nothing
 * can fail. */
#pragma once

#include "ir/nest.h"

/* Whether the map is of that form. */
bool team_can_run(const Nest *map);

/* The width of the first nest in its body, or the unit constant if it has none. */
Operand team_width(const Nest *map);
