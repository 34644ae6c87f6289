/* A program's routines as C that can be compiled piece by piece, and cached.
 *
 * The text of a routine depends on nothing but its own code. It is named by a hash of that, and
 * reads every number that the rest of the program decides from a table of links (imp/imp.h). So
 * routines that differ only in those numbers, or in the names of their variables, are one. */
#pragma once

#include "backends/imp/imp.h"

/* Gives each routine its name and its links, and then lists those that differ. A routine must come
 * after the tasks and pieces that it mentions, and after those for lesser instruction sets. */
Routines routines_link(Routines routines);

Routines routines_for(Routines routines, InstructionSet set);

/* Defines the tables of links, and declares the routines that have one. */
void print_links(Text *text, Routines routines);

/* Declares what the routines mention. */
void print_declarations(Text *text, Routines routines);

/* Defines routines of one instruction set, after the elementary functions that they need. */
void print_routines(Text *text, Routines routines);

/* Groups that are worth a run of the C compiler each. A change to one routine seldom changes more
 * than its own group. A group's routines are all cold, or none is. */
typedef struct {
    Routines routines;
    int cost; /* in proportion to the time that it takes to compile */
} RoutineGroup;

typedef VEC(RoutineGroup) RoutineGroups;

RoutineGroups routines_group(Routines routines);
