#include "support/remarks.h"

#include "support/ambient.h"
#include "support/json.h"

#include <stdlib.h>
#include <string.h>

void remark(Location location, const char *kind, const char *template, ...)
{
    if (!ambient->remarks_wanted || !location.source)
        return;
    RemarkLog *log = &ambient->remarks;
    const char *message = FORMAT_ARGUMENTS(template);
    const char *key = format("%s %s %s", location_text(location), kind, message);
    if (!string_map_get(&log->seen, key))
        PUSH(log->listed, (Remark){location, kind, message, activity.pass, log->listed.count});
    string_map_put(&log->seen, key, key);
}

const char *remark_place(Location here, Location other)
{
    bool near = here.source && other.source && string_equal(here.source->path, other.source->path);
    return near ? format("%d:%d", other.line, other.column) : location_text(other);
}

static int compare_lines(Location a, Location b)
{
    return strcmp(a.source->path, b.source->path) ?: a.line - b.line;
}

static int compare_remarks(const void *first, const void *second)
{
    const Remark *a = first, *b = second;
    return compare_lines(a->location, b->location)
               ?: a->location.column - b->location.column ?: a->number - b->number;
}

Remarks remarks_made(void)
{
    Remarks sorted = CLONE(ambient->remarks.listed);
    qsort(sorted.at, (size_t)sorted.count, sizeof(Remark), compare_remarks);
    return sorted;
}

const char *remarks_text(void)
{
    Text text = {0};
    Location shown = {0};
    Strings lines = {0};
    EACH (remark, remarks_made()) {
        Location at = remark.location;
        if (at.source != shown.source)
            lines = string_lines(at.source->text ?: "");
        if ((!shown.source || compare_lines(shown, at) != 0) && at.line <= lines.count)
            text_format(&text, "%s%5d | %s\n", shown.source ? "\n" : "", at.line,
                        lines.at[at.line - 1]);
        shown = at;
        text_format(&text, "%s: %s: %s\n", location_text(at), remark.kind, remark.message);
    }
    return text_string(&text);
}

const char *remarks_json(void)
{
    json_t *list = json_array();
    EACH (remark, remarks_made()) {
        Location at = remark.location;
        json_array_append_new(list,
                              json_pack("{so si si ss ss? so}", "file", json_text(at.source->path),
                                        "line", at.line, "column", at.column, "kind", remark.kind,
                                        "pass", remark.pass, "message", json_text(remark.message)));
    }
    return json_print(list, JSON_INDENT(2));
}
