/* Files and positions as the protocol writes them: URIs, and lines and UTF-16 columns from 0. */
#pragma once

#include "support/source.h"
#include "tools/language_server/rpc.h"

/* A URI that names no file is its own path. The prelude is built in, so its URIs name copies, which
 * are written when they are first asked for. */
const char *uri_path(const char *uri);
const char *path_uri(const char *path);

/* What lies past the end of a line or of the source is at that end. */
Location position_location(const Source *source, json_t *position);
Location range_location(const Source *source, json_t *range);

/* Of its start. */
json_t *location_position(Location location);
json_t *location_range(Location location);

/* The same for every path that leads to its file. */
const char *location_identity(Location location);

size_t location_offset(Location location);
Location source_span(const Source *source);

/* ---- Edits ---- */

typedef struct {
    Location location;
    const char *text;
} TextEdit;

typedef VEC(TextEdit) TextEdits;

/* The source after those of the edits that are to its path, which must not overlap. */
const Source *source_edited(const Source *source, TextEdits edits);

json_t *edits_json(TextEdits edits);
