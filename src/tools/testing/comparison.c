#include "tools/testing/comparison.h"

#include "support/excerpt.h"
#include "support/file.h"
#include "support/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Reading ---- */

typedef struct {
    const char *path;
    json_t *programs;
} BenchFile;

typedef struct {
    bool failed;
    double mean, deviation;
    json_t *bytes; /* by memory space */
} CaseTimes;

static Strings sorted_keys(json_t *object)
{
    Strings keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        PUSH(keys, json_object_iter_key(at));
    return strings_sorted(keys);
}

static json_t *cases_of(BenchFile file, const char *program)
{
    return json_object_get(json_object_get(file.programs, program), "datasets");
}

static BenchFile read_results(const char *path)
{
    BenchFile file = {path, json_parse(source_require(path)->text, path)};
    bool is_valid = json_is_object(file.programs);
    EACH (program, sorted_keys(file.programs))
        is_valid &= json_is_object(cases_of(file, program));
    if (!is_valid)
        fatal_error("%s is not a file of timings, as `kenaz bench --json` writes", path);
    return file;
}

/* A case that failed has its message instead. The clock counts whole microseconds, so a mean is
 * taken to be at least a half. */
static CaseTimes times_of(BenchFile file, const char *program, const char *name)
{
    json_t *record = json_object_get(cases_of(file, program), name), *time;
    json_t *runtimes = json_object_get(record, "runtimes");
    if (json_is_string(record))
        return (CaseTimes){.failed = true};
    double count = (double)json_array_size(runtimes), sum = 0, squares = 0;
    bool is_valid = count > 0;
    size_t i;
    json_array_foreach(runtimes, i, time)
    {
        is_valid &= json_is_number(time);
        sum += json_number_value(time);
    }
    if (!is_valid)
        fatal_error("%s: the case %s of %s has no list of run times", file.path, name, program);
    json_array_foreach(runtimes, i, time) squares += pow(json_number_value(time) - sum / count, 2);
    return (CaseTimes){false, fmax(0.5, sum / count), sqrt(squares / fmax(1, count - 1)),
                       json_object_get(record, "bytes")};
}

/* ---- Comparing ---- */

static const char TITLE[] = "1;95", BETTER[] = "92", WORSE[] = "91";

static const char *coloured(const char *colour, const char *string)
{
    if (!colour || !shows_colours(STDOUT_FILENO))
        return string;
    return format("\033[%sm%s\033[0m", colour, string);
}

/* A change of less than a hundredth has none. */
static const char *colour_of(double gain)
{
    return gain > 1.01 ? BETTER : gain < 0.99 ? WORSE : NULL;
}

typedef struct {
    const char *program;
    Text lines;
    int compared, significant, regressions;
    double logarithms, significant_logarithms; /* sums over the speedups */
    double merit;                              /* what it is ranked by */
} ProgramComparison;

static const char *memory_changes(json_t *before, json_t *after)
{
    Strings changes = {0};
    EACH (space, sorted_keys(before)) {
        double old = json_number_value(json_object_get(before, space));
        json_t *new = json_object_get(after, space);
        double ratio = json_number_value(new) / old;
        if (new &&old > 0 && colour_of(ratio))
            PUSH(changes, coloured(colour_of(1 / ratio), format("%.2fx@%s", ratio, space)));
    }
    return changes.count > 0 ? format(" (mem: %s)", string_join(changes, ", ")) : "";
}

static void compare_case(ProgramComparison *c, BenchFile a, BenchFile b, const char *name)
{
    CaseTimes before = times_of(a, c->program, name), after = times_of(b, c->program, name);
    text_format(&c->lines, "  %-64s", format("%s:", name));
    if (before.failed || after.failed) {
        const char *where = !after.failed ? a.path : !before.failed ? b.path : "both";
        text_format(&c->lines, "%s\n", coloured(WORSE, format(" failed in %s", where)));
        return;
    }
    double speedup = before.mean / after.mean;
    bool significant = fabs(before.mean - after.mean) > (before.deviation + after.deviation) / 2;
    text_format(&c->lines, "%s%s\n",
                coloured(significant ? colour_of(speedup) : NULL, format("%10.2fx", speedup)),
                memory_changes(before.bytes, after.bytes));
    c->compared++;
    c->logarithms += log(speedup);
    c->significant += significant;
    c->significant_logarithms += significant ? log(speedup) : 0;
    c->regressions += significant && colour_of(speedup) == WORSE;
}

static double merit_of(const ProgramComparison *c, BenchRanking ranking)
{
    switch (ranking) {
    case RANK_BY_REGRESSIONS:
        return -c->regressions;
    case RANK_BY_SIGNIFICANT_MEAN:
        return c->significant_logarithms / (c->significant ?: 1);
    case RANK_BY_MEAN:
        return c->logarithms / (c->compared ?: 1);
    default:
        return 0;
    }
}

static int compare_merits(const void *first, const void *second)
{
    const ProgramComparison *a = first, *b = second;
    return a->merit < b->merit ? -1 : a->merit > b->merit ? 1 : strcmp(a->program, b->program);
}

static void print_missing(BenchFile a, BenchFile b)
{
    EACH (program, sorted_keys(a.programs)) {
        const char *lead = format("In %s but not %s: program %s", a.path, b.path, program);
        if (!cases_of(b, program))
            puts(lead);
        else
            EACH (name, sorted_keys(cases_of(a, program)))
                if (!json_object_get(cases_of(b, program), name))
                    printf("%s dataset %s\n", lead, name);
    }
}

void bench_compare(const char *baseline, const char *candidate, BenchOrder order)
{
    BenchFile a = read_results(baseline), b = read_results(candidate);
    VEC(ProgramComparison) groups = {0};
    EACH (program, sorted_keys(a.programs)) {
        ProgramComparison c = {program};
        EACH (name, sorted_keys(cases_of(a, program)))
            if (json_object_get(cases_of(b, program), name))
                compare_case(&c, a, b, name);
        c.merit = (order.best_first ? -1 : 1) * merit_of(&c, order.ranking);
        if (c.lines.length > 0)
            PUSH(groups, c);
    }
    if (groups.count > 0)
        qsort(groups.at, (size_t)groups.count, sizeof *groups.at, compare_merits);
    print_missing(a, b);
    print_missing(b, a);
    EACH (group, groups)
        printf("\n%s\n%s", coloured(TITLE, group.program), group.lines.bytes);
}
