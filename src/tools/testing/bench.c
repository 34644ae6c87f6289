#include "tools/testing/bench.h"

#include "driver/output.h"
#include "support/json.h"
#include "tools/testing/statistics.h"
#include "tools/testing/subject.h"

#include <math.h>
#include <string.h>

typedef struct {
    Subject *subject;
    TestCases cases;
} Benchmark;

typedef VEC(Benchmark) Benchmarks;

static Benchmarks find_benchmarks(const BenchOptions *options, Strings paths)
{
    Benchmarks benchmarks = {0};
    EACH (path, suite_programs(paths)) {
        bool ignored = false;
        EACH (pattern, options->ignored_patterns)
            ignored |= pattern_matches(pattern, path);
        TestCases cases = ignored ? (TestCases){0} : suite_benchmarks(options->suite, path);
        if (cases.count > 0)
            PUSH(benchmarks, {subject_new(options->suite, path), cases});
    }
    if (benchmarks.count == 0)
        fatal_error("found no cases to time; a test block gives them, as in `-- input { 1 }`");
    return benchmarks;
}

static void compile_all(const Suite *suite, Benchmarks benchmarks)
{
    Pool compilers = {0};
    EACH (benchmark, benchmarks) {
        if (compilers.count == suite_concurrency(suite))
            require_compiled(pool_wait(&compilers));
        const char *path = benchmark.subject->path;
        printf("Compiling %s...\n", path);
        fflush(stdout);
        pool_start(&compilers, recipe_build(&suite->recipe, (Strings){0}, path), (Text){0}, path);
    }
    while (compilers.count > 0)
        require_compiled(pool_wait(&compilers));
}

/* ---- Timing ---- */

static Timings time_round(const Suite *suite, Invocation *invocation, double seconds)
{
    Timings timings = {0};
    double end = clock_seconds() + seconds;
    while (timings.count < (suite->runs ?: 10) || clock_seconds() < end)
        PUSH(timings, invocation_run(invocation).microseconds);
    if (suite->recipe.verbose)
        fprintf(stderr, "  %d runs: %.1f ± %.1f μs\n", timings.count,
                timings_estimate(timings).mean, timings_estimate(timings).margin);
    return timings;
}

/* Each round is twice as long as the last, replaces it, and is allowed a wider interval, so that a
 * noisy machine does not take forever. The clock itself counts whole microseconds. */
static Timings time_until_steady(const BenchOptions *options, Invocation *invocation)
{
    double start = clock_seconds();
    Timings timings = time_round(options->suite, invocation,
                                 options->skip_convergence && options->suite->runs ? 0 : 0.5);
    double end = clock_seconds() + (double)options->convergence_seconds;
    for (int percent = 2; !options->skip_convergence; percent++) {
        Estimate estimate = timings_estimate(timings);
        double now = clock_seconds(), latest = now - start;
        if (estimate.margin <= fmax(0.5, estimate.mean * percent / 100) || now + latest > end)
            break;
        start = now;
        timings = time_round(options->suite, invocation, fmin(2 * latest, end - now));
    }
    return timings;
}

typedef struct {
    const BenchOptions *options;
    Subject *subject;
    const TestCase *test;
    Timings timings;
    json_t *record; /* the case's part of the JSON file */
} Measurement;

static json_t *report_of(Server *server)
{
    return json_parse(string_join(ASK(server, "report"), "\n"), "the program's report");
}

/* Profiling waits for every kernel, so it gets a server of its own, and the timings none of it. */
static void add_profile(Measurement *m)
{
    server_stop(m->subject->server);
    Subject *profiled = subject_with(m->subject, LIST(Strings, "--profile", "--log"));
    Invocation *invocation = invocation_new(profiled, m->test, true);
    invocation_run(invocation);
    invocation_reset(invocation);
    json_decref(report_of(profiled->server));
    Strings log = invocation_run(invocation).log;
    json_object_set_new(m->record, "stderr", json_text(format("%s\n", string_join(log, "\n"))));
    json_object_set_new(m->record, "profiling", report_of(profiled->server));
    server_stop(profiled->server);
}

/* The first run warms up, and its result is checked. */
static void measure(void *argument)
{
    Measurement *m = argument;
    Server *server = m->subject->server;
    Invocation *invocation = invocation_new(m->subject, m->test, true);
    ASK(server, "clear");
    invocation_run(invocation);
    subject_check(m->subject, m->test, invocation);
    server_allow(server, (double)m->subject->suite->timeout);
    m->timings = time_until_steady(m->options, invocation);

    json_t *runtimes = json_array();
    EACH (timing, m->timings)
        json_array_append_new(runtimes, json_integer(timing));
    m->record = json_pack("{so sO?}", "runtimes", runtimes, "bytes",
                          json_object_get(report_of(server), "memory"));
    if (m->options->profiling)
        add_profile(m);
}

/* ---- Reporting ---- */

static void print_estimate(Timings timings)
{
    Estimate e = timings_estimate(timings);
    if (isinf(e.margin))
        printf("%10.0fμs (one run)\n", e.mean);
    else
        printf("%10.0fμs (95%% CI: [%10.1f, %10.1f])\n", e.mean, fmax(0, e.mean - e.margin),
               e.mean + e.margin);
}

static json_t *begin_entry(const Subject *subject, const char *entry, json_t *results)
{
    const char *path = subject->path, *tuning = suite_tuning_file(subject->suite, path);
    const char *title = string_equal(entry, "main") ? path : format("%s:%s", path, entry);
    printf("\n%s (%s):\n", title, tuning ? format("using %s", tuning) : "no tuning file");
    json_t *datasets = json_object();
    json_object_set_new(results, utf8_mended(title), json_pack("{so}", "datasets", datasets));
    return datasets;
}

/* Gives the number of failures. */
static int run_entry(const BenchOptions *options, Benchmark benchmark, const char *entry,
                     json_t *results)
{
    json_t *datasets = begin_entry(benchmark.subject, entry, results);
    int failures = 0;
    EACH_SLOT (test, benchmark.cases) {
        if (!string_equal(test->entry, entry))
            continue;
        printf("%-40s ", format("%s:", test->name));
        fflush(stdout);
        Measurement m = {options, benchmark.subject, test};
        const char *complaint = attempt_quietly(measure, &m);
        if (complaint)
            printf("\n%s\n", complaint);
        else
            print_estimate(m.timings);
        json_object_set_new(datasets, utf8_mended(test->name),
                            complaint ? json_text(complaint) : m.record);
        failures += complaint != NULL;
    }
    return failures;
}

static void stop(void *subject)
{
    subject_stop(subject);
}

static int run_benchmark(const BenchOptions *options, Benchmark benchmark, json_t *results)
{
    Strings done = {0};
    int failures = 0;
    EACH (test, benchmark.cases) {
        if (!strings_include(done, test.entry))
            failures += run_entry(options, benchmark, test.entry, results);
        PUSH(done, test.entry);
    }
    const char *complaint = attempt_quietly(stop, benchmark.subject);
    if (complaint)
        printf("%s\n", complaint);
    return failures + (complaint != NULL);
}

Status bench_run(const BenchOptions *options, Strings paths)
{
    if (options->profiling && !options->json_path)
        fatal_error("--profile needs --json=FILE, where the profile goes");
    heap_start_collecting();
    Benchmarks benchmarks = find_benchmarks(options, paths);
    output_check(options->json_path, CONCAT(paths, LIST(Strings, options->suite->spec_file)));
    if (!options->suite->recipe.precompiled)
        compile_all(options->suite, benchmarks);
    json_t *results = json_object();
    int failures = 0;
    EACH (benchmark, benchmarks)
        failures += run_benchmark(options, benchmark, results);
    if (options->json_path)
        output_write(options->json_path, json_print(results, JSON_COMPACT));
    return failures > 0 ? STATUS_FAULT : STATUS_OK;
}
