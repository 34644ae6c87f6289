/* The part of a workspace (driver/workspace.h) that code at any depth reaches without being handed
 * it: where warnings and remarks go, and where ids come from. */
#pragma once

#include "support/map.h"
#include "support/remarks.h"

/* Of one file. */
typedef struct {
    Diagnostics listed;
    StringMap seen;
    int spellings_sought;
} WarningLog;

typedef struct {
    WarningPolicy warning_policy;
    WarningLog warnings;
    /* Ask before working out something that only a remark needs. */
    bool remarks_wanted;
    RemarkLog remarks;
    /* How many have been made: */
    int symbols, levels, variables, imp_variables;
} Ambient;

/* That of the workspace that was last entered, or else the process's own. */
extern Ambient *ambient;
