#include "tools/language_server/places.h"

#include "frontend/files.h"
#include "support/cleanup.h"
#include "support/escape.h"
#include "support/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- URIs ---- */

static const char PRELUDE_COPIES[] = "/built-in";

static const char *percent_decoded(const char *at)
{
    Text text = {0};
    for (; *at; at++) {
        char byte = *at;
        if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        }
        text_write(&text, &byte, 1);
    }
    return text_string(&text);
}

const char *uri_path(const char *uri)
{
    const char *escaped = string_starts_with(uri, "file://")  ? strchr(uri + strlen("file://"), '/')
                          : string_starts_with(uri, "file:/") ? uri + strlen("file:")
                                                              : NULL;
    if (!escaped)
        return uri;
    const char *path = normal_path(percent_decoded(escaped)), *copy = strstr(path, PRELUDE_COPIES);
    const char *original = copy ? copy + strlen(PRELUDE_COPIES) : "";
    return path_in_prelude(original) && source_find(original) ? original : path;
}

static const char *prelude_copy(const char *path)
{
    const char *copy = scratch_path(format("%s%s", PRELUDE_COPIES + 1, path));
    const char *text = source_imported(path, (Location){0})->text;
    directory_make(path_beside(copy, "."));
    if (access(copy, F_OK) != 0)
        draft_commit(draft_write(copy, text, strlen(text), 0444));
    return copy;
}

const char *path_uri(const char *path)
{
    if (*path != '/')
        return path;
    return format("file://%s",
                  percent_encoded(path_in_prelude(path) ? prelude_copy(path) : path, "/~"));
}

/* ---- Positions ---- */

/* Of the character that starts with this byte of UTF-8; 0 for a later byte. */
static int utf16_units(char byte)
{
    return (byte & 0xc0) == 0x80 ? 0 : (byte & 0xf8) == 0xf0 ? 2 : 1;
}

Location source_span(const Source *source)
{
    source_line(source, 1);
    return (Location){source, 1, 1, source->lines.count, (int)strlen(LAST(source->lines)) + 1};
}

Location position_location(const Source *source, json_t *position)
{
    int line = json_count_at(position, "line") + 1, units = json_count_at(position, "character");
    const char *start = source_line(source, line), *at = start;
    if (!start)
        return location_end(source_span(source));
    for (; *at && *at != '\r' && *at != '\n' && utf16_units(*at) <= units; at++)
        units -= utf16_units(*at);
    int column = (int)(at - start) + 1;
    return (Location){source, line, column, line, column};
}

Location range_location(const Source *source, json_t *range)
{
    Location start = position_location(source, json_at(range, "start"));
    Location end = position_location(source, json_at(range, "end"));
    return location_compare(start, end) <= 0 ? location_span(start, end)
                                             : location_span(end, start);
}

json_t *location_position(Location location)
{
    const char *line = source_line(location.source, location.line) ?: "";
    bool is_ascii = location.source->is_ascii;
    int units = is_ascii ? location.column - 1 : 0;
    for (int i = 0; !is_ascii && i < location.column - 1 && line[i]; i++)
        units += utf16_units(line[i]);
    return json_pack("{si si}", "line", location.line - 1, "character", units);
}

json_t *location_range(Location location)
{
    return json_pack("{so so}", "start", location_position(location), "end",
                     location_position(location_end(location)));
}

const char *location_identity(Location location)
{
    return format("%s:%d:%d", source_real_path(location.source), location.line, location.column);
}

size_t location_offset(Location location)
{
    return (size_t)(source_line(location.source, location.line) - location.source->text) +
           (size_t)location.column - 1;
}

/* ---- Edits ---- */

static int compare_edits(const void *first, const void *second)
{
    const TextEdit *a = first, *b = second;
    return location_compare(a->location, b->location)
               ?: location_compare(location_end(a->location), location_end(b->location));
}

const Source *source_edited(const Source *source, TextEdits edits)
{
    Text text = {0};
    size_t done = 0;
    edits = CLONE(edits);
    qsort(edits.at, (size_t)edits.count, sizeof *edits.at, compare_edits);
    EACH (edit, edits) {
        if (!sources_are_one_file(edit.location.source, source))
            continue;
        text_write(&text, source->text + done, location_offset(edit.location) - done);
        text_put(&text, edit.text);
        done = location_offset(location_end(edit.location));
    }
    text_put(&text, source->text + done);
    return NEW(Source, source->path, text_string(&text));
}

json_t *edits_json(TextEdits edits)
{
    json_t *list = json_array();
    EACH (edit, edits)
        json_array_append_new(list, json_pack("{so so}", "range", location_range(edit.location),
                                              "newText", json_text(edit.text)));
    return list;
}
