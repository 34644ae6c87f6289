/* `kenaz profile` turns the reports of profiled runs into tables and a page. */
#include "cli/command.h"
#include "support/file.h"
#include "support/json.h"
#include "support/map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The time spent in one kernel, or on one line. */
typedef struct {
    const char *name, *location;
    const char *path; /* with `line`; null if it has no place in the source */
    int line;
    long long launches;
    double microseconds;
} ProfileRow;

typedef VEC(ProfileRow) ProfileRows;

typedef struct {
    const char *title;
    const json_t *report;
    ProfileRows kernels, lines; /* the dearest first */
    double total;
} Profile;

/* ---- Reading a report ---- */

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key)) ?: "";
    return string_copy(text, strlen(text));
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* A location is PATH:LINE:COLUMN, and the path may hold colons too. */
static ProfileRow cost_of(const json_t *kernel)
{
    ProfileRow cost = {text_at(kernel, "name"), text_at(kernel, "location"),
                       .launches = json_integer_value(json_object_get(kernel, "launches")),
                       .microseconds = number_at(kernel, "microseconds")};
    const char *column = strrchr(cost.location, ':');
    const char *line =
        column ? memrchr(cost.location, ':', (size_t)(column - cost.location)) : NULL;
    if (line) {
        cost.path = string_copy(cost.location, (size_t)(line - cost.location));
        cost.line = (int)strtol(line + 1, NULL, 10);
    }
    return cost;
}

static ProfileRow *cost_on_line(ProfileRows lines, const char *path, int line)
{
    EACH_SLOT (cost, lines)
        if (cost->line == line && string_equal(cost->path, path))
            return cost;
    return NULL;
}

static int compare_costs(const void *first, const void *second)
{
    const ProfileRow *a = first, *b = second;
    if (a->microseconds != b->microseconds)
        return a->microseconds > b->microseconds ? -1 : 1;
    return strcmp(a->location, b->location) ?: strcmp(a->name, b->name);
}

static ProfileRows dearest_first(ProfileRows costs)
{
    if (costs.count > 0)
        qsort(costs.at, (size_t)costs.count, sizeof(ProfileRow), compare_costs);
    return costs;
}

static Profile profile_of(const char *title, const json_t *report)
{
    Profile p = {title, report};
    const json_t *kernels = json_object_get(report, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        ProfileRow cost = cost_of(json_array_get(kernels, i));
        PUSH(p.kernels, cost);
        p.total += cost.microseconds;
        if (!cost.path)
            continue;
        if (!cost_on_line(p.lines, cost.path, cost.line))
            PUSH(p.lines, {"", format("%s:%d", cost.path, cost.line), cost.path, cost.line});
        cost_on_line(p.lines, cost.path, cost.line)->launches += cost.launches;
        cost_on_line(p.lines, cost.path, cost.line)->microseconds += cost.microseconds;
    }
    p.kernels = dearest_first(p.kernels);
    p.lines = dearest_first(p.lines);
    return p;
}

/* None if the file is not where it was when the program was compiled. */
static Strings source_lines(const char *path)
{
    const Source *source = string_ends_with(path, ".fut") ? source_read(path) : NULL;
    return string_lines(source ? source->text : "");
}

static double share(const Profile *p, ProfileRow cost)
{
    return p->total > 0 ? 100 * cost.microseconds / p->total : 0;
}

/* ---- Text ---- */

static const char *row_text(const Profile *p, ProfileRow cost)
{
    return format("%5.1f%% %12.0f %9lld", share(p, cost), cost.microseconds, cost.launches);
}

static const char *summary_text(const Profile *p)
{
    Text text = {0};
    text_format(&text, "%s\n%.0f μs in all, and at most %.0f bytes in use\n", p->title, p->total,
                number_at(p->report, "peak_bytes"));
    text_put(&text, "\n share           μs  launches  kernel\n");
    EACH (cost, p->kernels)
        text_format(&text, "%s  %s%s%s\n", row_text(p, cost), cost.name, cost.path ? "  " : "",
                    cost.location);
    text_put(&text, "\n share           μs  launches  line\n");
    EACH (cost, p->lines) {
        Strings lines = source_lines(cost.path);
        const char *code = cost.line > 0 && cost.line <= lines.count ? lines.at[cost.line - 1] : "";
        text_format(&text, "%s  %s%s%s\n", row_text(p, cost), cost.location, *code ? "  " : "",
                    code + strspn(code, " \t"));
    }
    return text_string(&text);
}

static const char *timeline_text(const Profile *p)
{
    Text text = {0};
    text_put(&text, "   start, μs  duration, μs  event\n");
    const json_t *events = json_object_get(p->report, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        text_format(&text, "%12.0f %13.1f  %s  %s\n", number_at(event, "start"),
                    number_at(event, "duration"), text_at(event, "name"),
                    text_at(event, "location"));
    }
    return text_string(&text);
}

/* ---- The page ---- */

static const char *escaped(const char *string)
{
    Text text = {0};
    for (const char *c = string; *c; c++)
        text_format(&text, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
    return text_string(&text);
}

/* A row's bar shows its share. A line that took time has the anchor of its rank. */
static void write_row(Text *page, const Profile *p, const ProfileRow *cost, const char *cells)
{
    if (!cost)
        return text_format(page, "<tr><td><td><td>%s\n", cells);
    text_format(page, "<tr class=\"cost\" style=\"--share: %.1f%%\"><td>%.1f%%<td>%.0f<td>%lld%s\n",
                share(p, *cost), share(p, *cost), cost->microseconds, cost->launches, cells);
}

static void begin_table(Text *page, const char *title, const char *first, const char *second)
{
    text_format(page, "<h2>%s</h2>\n<table>\n<tr><th>share<th>μs<th>launches<th>%s<th>%s\n",
                escaped(title), first, second);
}

static void write_source(Text *page, const Profile *p, const char *path)
{
    Strings lines = source_lines(path);
    begin_table(page, path, "line", lines.count > 0 ? "" : "(the file was not found)");
    EACH_INDEX (i, lines) {
        const ProfileRow *cost = cost_on_line(p->lines, path, i + 1);
        const char *anchor = cost ? format(" id=\"line-%d\"", (int)(cost - p->lines.at)) : "";
        write_row(page, p, cost, format("<td%s>%d<td>%s", anchor, i + 1, escaped(lines.at[i])));
    }
    text_put(page, "</table>\n");
}

static const char *page_of(const Profile *p)
{
    Text page = {0};
    text_format(&page, "%s<title>%s</title>\n<h1>%s</h1>\n", embedded_file("src/cli/profile.html"),
                escaped(p->title), escaped(p->title));
    begin_table(&page, "Kernels", "name", "source");
    EACH_SLOT (cost, p->kernels) {
        const char *place = "";
        if (cost->path)
            place = format("<a href=\"#line-%d\">%s</a>",
                           (int)(cost_on_line(p->lines, cost->path, cost->line) - p->lines.at),
                           escaped(cost->location));
        write_row(&page, p, cost, format("<td>%s<td>%s", escaped(cost->name), place));
    }
    text_put(&page, "</table>\n");
    Strings shown = {0};
    EACH (cost, p->lines) {
        if (!strings_include(shown, cost.path))
            write_source(&page, p, cost.path);
        PUSH(shown, cost.path);
    }
    return text_string(&page);
}

/* ---- Files ---- */

/* A path in the directory that is new, whatever the name holds. */
static const char *path_for(const char *directory, const char *name)
{
    enum { LONGEST = 120 };
    static StringMap taken;
    char *plain = string_copy(name, strnlen(name, LONGEST));
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(c == plain ? "[" : "[].-+=,", *c))
            *c = '_';
    const char *path = format("%s/%s", directory, *plain ? plain : "_");
    while (string_map_get(&taken, path))
        path = format("%s_", path);
    string_map_put(&taken, path, path);
    return path;
}

static void write_profile(const char *stem, const char *title, const json_t *report)
{
    Profile p = profile_of(title, report);
    directory_make(path_beside(stem, "."));
    output_write(format("%s.summary", stem), summary_text(&p));
    output_write(format("%s.timeline", stem), timeline_text(&p));
    output_write(format("%s-index.html", stem), page_of(&p));
    printf("%s\n", summary_text(&p));
}

/* Gives the number of profiles. With several entry points, each has a directory. */
static int write_benchmarks(const char *directory, json_t *results)
{
    const char *program, *name;
    json_t *entry, *dataset;
    int count = 0;
    json_object_foreach (results, program, entry) {
        const char *home = json_object_size(results) > 1 ? path_for(directory, program) : directory;
        json_object_foreach (json_object_get(entry, "datasets"), name, dataset) {
            const json_t *report = json_object_get(dataset, "profiling");
            if (!json_object_get(report, "kernels"))
                continue;
            const char *stem = path_for(home, name);
            write_profile(stem, format("%s, %s", program, name), report);
            output_write(format("%s.log", stem), text_at(dataset, "stderr"));
            count++;
        }
    }
    return count;
}

static int profile(Strings operands)
{
    if (operands.count == 0)
        fatal_error("expected the JSON file of `kenaz bench --profile --json=FILE`; try --help");
    EACH (path, operands) {
        json_t *json = json_parse(source_require(path)->text, path);
        const char *directory = format("%s.prof", path_without_extension(path));
        if (json_is_array(json_object_get(json, "kernels")))
            write_profile(path_for(directory, "report"), path, json);
        else if (write_benchmarks(directory, json) == 0)
            fatal_error("%s holds no profile; `kenaz bench --profile --json=FILE` writes one",
                        path);
        printf("Wrote %s/\n", directory);
        json_decref(json);
    }
    return STATUS_OK;
}

const Command command_profile = {
    "profile",
    {"kenaz profile", "FILE.json...",
     "Show where profiled runs spent their time, by kernel and line",
     "kenaz bench --backend=opencl --profile --json=times.json dot.fut && kenaz profile times.json",
     (const KzOption *const[]){NULL}},
    profile,
};
