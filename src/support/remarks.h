/* Remarks: what passes tell someone who is tuning a program. A pass makes one call for each, and
 * the driver prints them, by source line, once the program is compiled. */
#pragma once

#include "support/diagnostic.h"
#include "support/map.h"

typedef struct {
    Location location;
    const char *kind, *message, *pass;
    int number; /* in order of making */
} Remark;

typedef VEC(Remark) Remarks;

typedef struct {
    Remarks listed;
    StringMap seen;
} RemarkLog;

/* `kind` is a word for tools to select by, such as "fused" or "copy"; docs/debugging.md lists them.
 * The message is a phrase about the code at `location`, in the user's terms. A repeated
 * remark is kept once, and one without a location not at all. */
void remark(Location location, const char *kind, const char *template, ...) PRINTF_LIKE(3);

/* How a message at `here` names another place: "12:5", with the path if that differs. */
const char *remark_place(Location here, Location other);

/* All so far, in source order; as each line of source with its remarks below it; as JSON. */
Remarks remarks_made(void);
const char *remarks_text(void);
const char *remarks_json(void);
