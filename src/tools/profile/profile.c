#include "tools/profile/profile.h"

#include "driver/output.h"
#include "support/file.h"
#include "support/map.h"
#include "tools/profile/page.h"
#include "tools/profile/tables.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* ---- Files of profiles ---- */

typedef struct {
    const char *program, *dataset; /* null for a report on its own */
    const json_t *report;
    const char *log;
} ProfiledRun;

typedef VEC(ProfiledRun) ProfiledRuns;

static ProfiledRuns runs_in(json_t *json, const char *path)
{
    if (is_report(json))
        return LIST(ProfiledRuns, {.report = json});
    ProfiledRuns runs = {0};
    const char *program, *name;
    json_t *entry, *dataset;
    json_object_foreach (json, program, entry) {
        json_object_foreach (json_object_get(entry, "datasets"), name, dataset) {
            const json_t *report = json_object_get(dataset, "profiling");
            if (is_report(report))
                PUSH(runs, {program, name, report, member_text(dataset, "stderr")});
        }
    }
    if (runs.count == 0)
        fatal_error("%s holds no profile; `kenaz bench --profile --json=FILE` writes one", path);
    return runs;
}

/* ---- `kenaz profile` ---- */

/* A path in the directory that is not yet taken, whatever the name holds. */
static const char *path_for(StringMap *taken, const char *directory, const char *name)
{
    enum { LONGEST = 120 };
    char *plain = string_copy(name, strnlen(name, LONGEST));
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(c == plain ? "[" : "[].-+=,", *c))
            *c = '_';
    const char *path = format("%s/%s", directory, *plain ? plain : "_");
    while (string_map_get(taken, path))
        path = format("%s_", path);
    string_map_put(taken, path, path);
    return path;
}

static void write_run(const char *stem, const char *title, ProfiledRun run)
{
    Profile p = {title};
    profile_add(&p, run.report);
    const char *summary = profile_summary(&p);
    directory_make(path_beside(stem, "."));
    output_write(format("%s.summary", stem), summary);
    output_write(format("%s.timeline", stem), report_timeline(run.report));
    output_write(format("%s-index.html", stem), profile_page(&p));
    if (run.log)
        output_write(format("%s.log", stem), run.log);
    printf("%s\n", summary);
}

/* With several entry points, each has a directory. */
void profiles_write(const char *path)
{
    json_t *json = json_parse(source_require(path)->text, path);
    const char *directory = format("%s.prof", path_without_extension(path));
    const char *home = directory, *program = NULL;
    StringMap taken = {0};
    EACH (run, runs_in(json, path)) {
        if (run.program != program && json_object_size(json) > 1)
            home = path_for(&taken, directory, run.program);
        program = run.program;
        write_run(path_for(&taken, home, run.dataset ?: "report"),
                  program ? format("%s, %s", program, run.dataset) : path, run);
    }
    printf("Wrote %s/\n", directory);
    json_decref(json);
}

/* ---- The page of `kenaz dev` ---- */

/* The program may have been compiled in another directory. */
static bool may_be_same_file(const char *path, const char *other)
{
    const char *a = format("/%s", normal_path(path)), *b = format("/%s", normal_path(other));
    return is_same_file(path, other) || string_ends_with(a, b) || string_ends_with(b, a);
}

/* The profile's own path for the file, or null. */
static const char *profiled_path(const Profile *p, const char *path)
{
    const char *likely = NULL;
    EACH (row, p->rows) {
        EACH (line, CONCAT(LIST(SourceLines, row.place), row.computed)) {
            if (line.path && string_equal(line.path, path))
                return path;
            if (line.path && !likely && may_be_same_file(line.path, path))
                likely = line.path;
        }
    }
    return likely;
}

const Profile *profile_of_program(const char *path, const char *program)
{
    json_t *json = json_parse(source_require(path)->text, path);
    Profile *sum = NEW(Profile, path);
    EACH (run, runs_in(json, path)) {
        Profile own = {0};
        profile_add(&own, run.report);
        if (profiled_path(&own, program))
            profile_add(sum, run.report);
    }
    json_decref(json);
    if (sum->rows.count == 0)
        fatal_error("%s has no time on any line of %s", path, program);
    return sum;
}

bool profile_is_of_cpu(const Profile *profile)
{
    return profile->threads > 0;
}

static const char *duration_text(double microseconds)
{
    return microseconds < 999.5    ? format("%.0f μs", microseconds)
           : microseconds < 999500 ? format("%.3g ms", microseconds / 1e3)
                                   : format("%.1f s", microseconds / 1e6);
}

static LineNotes notes_of(const void *profile, const char *shown)
{
    const Profile *p = profile;
    const char *path = profiled_path(p, shown);
    LineNotes notes = {0};
    int count = path ? profiled_source(shown).count : 0;
    for (SourceLine line = {path, 1}; line.line <= count; line.line++) {
        const ProfileRow *own = profile_line(p, line), *other = profile_row_computing(p, line);
        if (own)
            PUSH(notes,
                 {line.line, row_share(p, own),
                  format("%s %5.1f%%", duration_text(own->own.microseconds), row_share(p, own)),
                  line_details(p, line)});
        else if (other)
            PUSH(notes, {line.line, 0, format("in %s", other->name),
                         format("Its time is %s.", row_whereabouts(other, path))});
    }
    return notes;
}

void profile_annotate(const Profile *profile, Observer *page)
{
    page_annotate(page, notes_of, profile);
}
