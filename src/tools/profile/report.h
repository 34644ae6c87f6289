/* The runtime's reports, as rows. On a device a row is a kernel or a copy. On a CPU it is a nest, a
 * copy or a loop (runtime/probes.h), or else all that is outside those. */
#pragma once

#include "support/json.h"

/* A line of source. The path is null if there is none. */
typedef struct {
    const char *path;
    int line;
} SourceLine;

typedef VEC(SourceLine) SourceLines;

typedef struct {
    double runs, microseconds, bytes;
} ProfileCost;

typedef struct {
    const char *name, *location; /* the second may be "" */
    SourceLine place;
    SourceLines computed;   /* the lines whose work it does */
    ProfileCost own, total; /* without and with the rows inside it; the runs are the same */
    bool is_sampled;        /* only some of its runs were timed */
    bool is_bound;          /* it may have moved fewer bytes */
} ProfileRow;

typedef VEC(ProfileRow) ProfileRows;

/* A zeroed one is empty. */
typedef struct Profile {
    const char *title;
    ProfileRows rows, lines; /* the dearest first; a line has the own costs of the rows on it */
    double microseconds, peak_bytes;
    int threads;             /* of a CPU; 0 for a device */
    double bytes_per_second; /* that they can move; 0 if it is not known */
} Profile;

bool is_report(const json_t *json);
void profile_add(Profile *profile, const json_t *report);

/* Null if no time was spent there. */
const ProfileRow *profile_line(const Profile *profile, SourceLine line);

/* The dearest row on another line that does this one's work, or null. */
const ProfileRow *profile_row_computing(const Profile *profile, SourceLine line);

/* None if the file is not where it was when the program was compiled. */
Strings profiled_source(const char *path);

/* An object's member; "" or 0 if it has no such one. */
const char *member_text(const json_t *object, const char *key);
double member_number(const json_t *object, const char *key);
