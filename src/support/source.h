/* Source texts, and positions in them. */
#pragma once

#include "support/text.h"

typedef struct {
    const char *path;
    const char *text;      /* null where only the path is known */
    Strings lines;         /* where each starts, once source_line has been asked */
    bool is_ascii;         /* likewise */
    const char *real_path; /* once source_real_path has been asked */
} Source;

/* Lines and byte columns count from 1, and the end is exclusive. A null source is nowhere. */
typedef struct {
    const Source *source;
    int line, column;
    int end_line, end_column;
} Location;

/* The text from the start of a line to the end of the file, or null if there is no such line. */
const char *source_line(const Source *source, int line);

/* The path without symbolic links. For a file that does not exist yet, the one that it will have.
 */
const char *source_real_path(const Source *source);
bool sources_are_one_file(const Source *a, const Source *b);

/* "path:line:column". */
const char *location_text(Location location);

/* The text that it spans. */
const char *location_quote(Location location);

/* From the start of one to the end of the other. */
Location location_span(Location first, Location last);

/* The empty spans at its ends. */
Location location_start(Location location);
Location location_end(Location location);

/* Orders the starts of two locations in one file, as strcmp would. */
int location_compare(Location a, Location b);

/* Whether `inner` lies within `outer` or on its edges, taking them to be in one file. */
bool location_contains(Location outer, Location inner);
