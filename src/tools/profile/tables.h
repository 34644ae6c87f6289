/* A profile in words and figures: the cells that the summary and the pages share, and the summary.
 */
#pragma once

#include "tools/profile/report.h"

/* Only a table of rows has a column for the time of those inside them. */
typedef enum { TABLE_OF_ROWS, TABLE_OF_LINES } TableKind;

/* The headings of a table's figures if the row is null, and otherwise its own. */
Strings table_cells(const Profile *profile, TableKind kind, const ProfileRow *row);

/* Of the whole time, in percent. */
double row_share(const Profile *profile, const ProfileRow *row);

/* Lines for the top: the whole time and memory, and the machine's bandwidth. */
Strings profile_headlines(const Profile *profile);

/* "in the map at line 3", or with the path if it is not the one that is given. */
const char *row_whereabouts(const ProfileRow *row, const char *path);

/* The table of the rows on one line. */
const char *line_details(const Profile *profile, SourceLine line);

const char *profile_summary(const Profile *profile);
const char *report_timeline(const json_t *report);
