#include "tools/profile/report.h"

#include "support/file.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key)) ?: "";
    return string_copy(text, strlen(text));
}

double member_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool is_report(const json_t *json)
{
    return json_is_array(json_object_get(json, "kernels"));
}

/* ---- Rows ---- */

/* A location is PATH:LINE:COLUMN, and the path may hold colons too. */
static SourceLine line_of(const char *location)
{
    const char *column = strrchr(location, ':');
    const char *line = column ? memrchr(location, ':', (size_t)(column - location)) : NULL;
    if (!line)
        return (SourceLine){0};
    return (SourceLine){string_copy(location, (size_t)(line - location)),
                        (int)strtol(line + 1, NULL, 10)};
}

static bool lines_equal(SourceLine a, SourceLine b)
{
    return a.line == b.line && string_equal(a.path, b.path);
}

static ProfileRow row_of_kernel(const json_t *kernel)
{
    ProfileRow row = {member_text(kernel, "name"), member_text(kernel, "location")};
    row.place = line_of(row.location);
    row.own = row.total =
        (ProfileCost){member_number(kernel, "launches"), member_number(kernel, "microseconds")};
    return row;
}

static ProfileRow row_of_probe(const json_t *probe)
{
    ProfileRow row = row_of_kernel(probe);
    double runs = member_number(probe, "runs");
    row.own = (ProfileCost){runs, member_number(probe, "own_microseconds"),
                            member_number(probe, "own_bytes")};
    row.total = (ProfileCost){runs, row.total.microseconds, member_number(probe, "bytes")};
    row.is_sampled = member_number(probe, "timed_runs") < runs;
    row.is_bound = json_is_true(json_object_get(probe, "bytes_are_a_bound"));
    const char *path;
    json_t *numbers;
    json_object_foreach (json_object_get(probe, "lines"), path, numbers)
        for (size_t i = 0; i < json_array_size(numbers); i++)
            PUSH(row.computed, {string_copy(path, strlen(path)),
                                (int)json_integer_value(json_array_get(numbers, i))});
    return row;
}

static ProfileRows rows_of(const json_t *list, ProfileRow (*row_of)(const json_t *))
{
    ProfileRows rows = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        PUSH(rows, row_of(json_array_get(list, i)));
    return rows;
}

static void cost_add(ProfileCost *cost, ProfileCost more)
{
    cost->runs += more.runs;
    cost->microseconds += more.microseconds;
    cost->bytes += more.bytes;
}

/* What the entry points have spent outside all probes. It has a place if there is only one. */
static ProfileRow row_of_rest(ProfileRows entries, ProfileRows probes)
{
    ProfileRow rest = entries.count == 1 ? entries.at[0] : (ProfileRow){.location = ""};
    rest.name = entries.count == 1 ? format("the rest of %s", rest.name) : "the rest";
    rest.own = (ProfileCost){0};
    EACH (entry, entries)
        cost_add(&rest.own, entry.own);
    EACH (probe, probes)
        rest.own.microseconds = fmax(rest.own.microseconds - probe.own.microseconds, 0);
    rest.total = rest.own;
    return rest;
}

/* ---- Profiles ---- */

static void rows_add(ProfileRows *rows, ProfileRow more)
{
    EACH_SLOT (row, *rows) {
        if (string_equal(row->location, more.location) && string_equal(row->name, more.name)) {
            cost_add(&row->own, more.own);
            cost_add(&row->total, more.total);
            row->is_sampled |= more.is_sampled;
            row->is_bound |= more.is_bound;
            return;
        }
    }
    PUSH(*rows, more);
}

static int compare_rows(const void *first, const void *second)
{
    const ProfileRow *a = first, *b = second;
    if (a->own.microseconds != b->own.microseconds)
        return a->own.microseconds > b->own.microseconds ? -1 : 1;
    return strcmp(a->location, b->location) ?: strcmp(a->name, b->name);
}

static void put_dearest_first(ProfileRows rows)
{
    if (rows.count > 0)
        qsort(rows.at, (size_t)rows.count, sizeof(ProfileRow), compare_rows);
}

void profile_add(Profile *p, const json_t *report)
{
    ProfileRows rows = rows_of(json_object_get(report, "kernels"), row_of_kernel);
    if (json_object_get(report, "probes")) {
        ProfileRows probes = rows_of(json_object_get(report, "probes"), row_of_probe);
        rows = CONCAT(probes, LIST(ProfileRows, row_of_rest(rows, probes)));
        p->threads = (int)fmin(fmax(member_number(report, "threads"), 1), INT32_MAX);
    }
    p->peak_bytes = fmax(p->peak_bytes, member_number(report, "peak_bytes"));
    p->bytes_per_second = fmax(p->bytes_per_second, member_number(report, "bytes_per_second"));
    EACH (row, rows) {
        rows_add(&p->rows, row);
        p->microseconds += row.own.microseconds;
        if (!row.place.path)
            continue;
        row.name = "";
        row.location = format("%s:%d", row.place.path, row.place.line);
        row.total = row.own;
        rows_add(&p->lines, row);
    }
    put_dearest_first(p->rows);
    put_dearest_first(p->lines);
}

const ProfileRow *profile_line(const Profile *p, SourceLine line)
{
    EACH_SLOT (row, p->lines)
        if (lines_equal(row->place, line))
            return row;
    return NULL;
}

static bool computes(const ProfileRow *row, SourceLine line)
{
    EACH (computed, row->computed)
        if (lines_equal(computed, line))
            return row->place.path && !lines_equal(row->place, line);
    return false;
}

/* A loop also has what was hoisted out of its nests, so those come first. */
const ProfileRow *profile_row_computing(const Profile *p, SourceLine line)
{
    const ProfileRow *loop = NULL;
    EACH_SLOT (row, p->rows) {
        if (!computes(row, line))
            continue;
        if (!string_ends_with(row->name, "loop"))
            return row;
        loop = loop ?: row;
    }
    return loop;
}

Strings profiled_source(const char *path)
{
    const Source *source = string_ends_with(path, ".fut") ? source_read(path) : NULL;
    return string_lines(source ? source->text : "");
}
