/* Random schedules. A comment in a program decides them for the nests on the lines below it:
 *
 *     -- schedule: 5 81234 0 977
 *
 * The first number chooses the outermost nests, or those inside them. Each other number is the seed
 * of one step, and 0 is no step. So a program replays its own schedules, alone or in a batch, and
 * to shrink the numbers shrinks the schedule. For tests that must last, steps can be written out:
 *
 *     -- schedule: split(i2, I, 4) interchange(i, I)
 *
 * The counters of nests are i, i2, i3 ... and those of loops k, k2 ... A step that refuses is
 * skipped. */
#pragma once

#include "choices.h"

#include "passes/pass.h"

/* An empty one leaves the nests to the policy. */
const char *schedule_comment(Choices *choices, bool is_empty);

/* The pipeline with `schedule-randomly` ahead of `schedule-cpu`, if it has that. */
Pipeline pipeline_scheduling_randomly(Pipeline pipeline);

/* How often each kind of step has applied in this process, and how many nests took how many. */
const char *schedules_tally(void);
